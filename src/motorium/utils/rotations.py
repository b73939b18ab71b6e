"""Conversion between rotation matrices and quaternions (x, y, z, w). NaN stands for unknown."""

from collections.abc import Sequence

import numpy as np

from motorium.utils.array_math import FloatArray, compute_norm

_MIN_QUATERNION_NORM = 1e-4  # A quaternion of zeros was never set.


def convert_to_matrices(quaternions: FloatArray) -> FloatArray:
    """Convert shape (count, 4) to (count, 3, 3). A zero or non-finite quaternion gives NaN."""
    from scipy.spatial.transform import Rotation  # Slow to import, and most objects need none.

    matrices = np.full((len(quaternions), 3, 3), np.nan)
    norms = compute_norm(quaternions)
    if (is_known := np.isfinite(norms) & (norms > _MIN_QUATERNION_NORM)).any():
        matrices[is_known] = Rotation.from_quat(quaternions[is_known]).as_matrix()
    return matrices


def convert_to_quaternions(matrices: FloatArray) -> FloatArray:
    """Convert shape (count, 3, 3) to (count, 4). An unknown rotation gives zeros."""
    quaternions = np.zeros((len(matrices), 4))
    if (is_known := np.isfinite(matrices).all(axis=(1, 2))).any():
        from scipy.spatial.transform import Rotation

        quaternions[is_known] = Rotation.from_matrix(matrices[is_known]).as_quat(canonical=True)
    return quaternions


def stack_rotations(rotations: Sequence[FloatArray | None]) -> FloatArray:
    """Stack matrices, with NaN for each None. The result is empty if all are None."""
    if all(rotation is None for rotation in rotations):
        return np.empty((0, 3, 3))
    return np.array([np.full((3, 3), np.nan) if r is None else r for r in rotations])


def orthonormalize(matrices: FloatArray) -> FloatArray:
    """Return the nearest rotation to each average of similar rotations, shape (count, 3, 3)."""
    rotations = matrices.copy()
    if (is_known := np.isfinite(matrices).all(axis=(1, 2))).any():
        left, _, right = np.linalg.svd(matrices[is_known])
        left[..., 2] *= np.linalg.det(left @ right)[:, None]
        rotations[is_known] = left @ right
    return rotations
