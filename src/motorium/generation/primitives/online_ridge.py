"""Online sequential ridge regression."""

import numpy as np
from scipy.linalg.lapack import dtpmqrt, dtpqrt, dtrtrs

from motorium.utils.array_math import FloatArray

_QR_BLOCK_SIZE = 8  # Columns that LAPACK processes at once.


class OnlineRidge:
    """A linear read-out that is trained incrementally, and always equals the batch solution.

    It updates the triangular QR factor of all examples. The paper's eq. 7 and 8 update the inverse
    of their Gram matrix, which is numerically unstable for a small ridge.

    Attributes:
        weights: The minimizer of |H W - T|^2 + ridge |W|^2, shape (input_count, output_count).
    """

    def __init__(self, input_count: int, output_count: int, ridge: float) -> None:
        self._factor = np.eye(input_count, order="F") * ridge**0.5
        self._targets = np.zeros((input_count, output_count), order="F")  # Q^T T.
        self.weights: FloatArray = np.zeros((input_count, output_count))

    def update(self, features: FloatArray, targets: FloatArray) -> None:
        """Add n examples, given as `features` (n, input_count) and `targets` (n, output_count)."""
        block_size = min(_QR_BLOCK_SIZE, len(self._factor))
        self._factor, reflectors, blocks, _ = dtpqrt(0, block_size, self._factor, features)
        self._targets = dtpmqrt(0, reflectors, blocks, self._targets, targets, "L", "T")[0]
        self.weights = dtrtrs(self._factor, self._targets)[0]
