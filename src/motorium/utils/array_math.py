"""Array type aliases, and the array operations that all packages share."""

from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

type FloatArray = NDArray[np.floating[Any]]
type IndexArray = NDArray[np.intp]
type BoolArray = NDArray[np.bool_]

_MIN_NORM = 1e-9  # Avoids a division by zero.
_CYCLIC_AXES = np.array([1, 2, 0, 1])  # Slices of these give the terms of a cross product.

_MINIMUM_JERK_PEAK_SPEED = 1.875  # For unit distance and unit duration.
_MINIMUM_JERK_PEAK_ACCELERATION = 5.7735  # Likewise.


def compute_norm(vectors: FloatArray) -> FloatArray:
    """Compute the Euclidean norm along the last axis."""
    return np.sqrt(np.einsum("...i,...i->...", vectors, vectors))


def compute_cross(first: FloatArray, second: FloatArray) -> FloatArray:
    """Compute the cross product along the last axis. For a few vectors, `np.cross` is slower."""
    a, b = first.take(_CYCLIC_AXES, axis=-1), second.take(_CYCLIC_AXES, axis=-1)
    return a[..., :3] * b[..., 1:] - a[..., 1:] * b[..., :3]


def normalize(vectors: FloatArray) -> FloatArray:
    """Scale to unit norm along the last axis. A zero vector stays zero."""
    return vectors / np.maximum(compute_norm(vectors), _MIN_NORM)[..., None]


def interpolate_linear(
    query_times: FloatArray, times: FloatArray | IndexArray, values: FloatArray
) -> FloatArray:
    """Interpolate `values`, shape (len(times), ...), linearly; hold the first and last sample.

    Returns:
        Shape `query_times.shape + values.shape[1:]`.
    """
    index = np.interp(query_times, times, np.arange(len(times)))
    lower_index = index.astype(np.intp)
    fraction = (index - lower_index).reshape(index.shape + (1,) * (values.ndim - 1))
    lower = values.take(lower_index, axis=0)
    return lower + fraction * (values.take(lower_index + 1, axis=0, mode="clip") - lower)


def compute_minimum_jerk(phase: FloatArray) -> FloatArray:
    """Compute the rest-to-rest minimum-jerk profile, from 0 to 1, at `phase` in [0, 1]."""
    return phase**3 * (10 - 15 * phase + 6 * phase**2)


def compute_minimum_jerk_duration(
    displacements: FloatArray, max_speed: FloatArray, max_acceleration: FloatArray
) -> FloatArray:
    """Compute the least duration of each move, shape (..., joint_count), within the limits."""
    distances = np.abs(displacements)
    speed_bounds = _MINIMUM_JERK_PEAK_SPEED * distances / max_speed
    acceleration_bounds = np.sqrt(_MINIMUM_JERK_PEAK_ACCELERATION * distances / max_acceleration)
    return np.maximum(speed_bounds, acceleration_bounds).max(axis=-1)


def smooth_gaussian(values: FloatArray, sigma: float) -> FloatArray:
    """Filter along the first axis with a Gaussian of `sigma` samples and edge padding."""
    from scipy.ndimage import correlate1d  # Slow to import; `motorium list` never needs it.

    return correlate1d(values, _compute_gaussian_kernel(float(sigma)), axis=0, mode="nearest")


def compute_finite_median(values: FloatArray) -> FloatArray:
    """Compute the median along axis 0 of the entries that are all finite, or NaN if none is."""
    finite = values[np.isfinite(values).reshape(len(values), -1).all(axis=1)]
    if not len(finite):
        return values[0] * np.nan
    finite.sort(axis=0)  # For a few hundred entries, this is several times faster than `np.median`.
    return (finite[(len(finite) - 1) // 2] + finite[len(finite) // 2]) / 2


@lru_cache(maxsize=32)
def _compute_gaussian_kernel(sigma: float) -> FloatArray:
    """Return the kernel of SciPy's `gaussian_filter1d`, which spends half its time on it."""
    radius = int(4 * sigma + 0.5)
    weights = np.exp(-0.5 / sigma**2 * np.arange(-radius, radius + 1) ** 2)
    return weights / weights.sum()
