"""The banded linear systems of least-squares problems over a whole joint path."""

import numpy as np
from scipy.linalg.lapack import dpbsv

from motorium.utils.array_math import BoolArray, FloatArray


def solve_path_system(
    hessians: FloatArray,
    gradient: FloatArray,
    is_free: BoolArray,
    damping: float,
    velocity_weights: FloatArray,
    acceleration_weights: FloatArray | None = None,
) -> FloatArray:
    """Return the Newton step (frame_count, joint_count), to be subtracted from the path.

    Args:
        hessians: Of each frame's own cost, shape (frame_count, joint_count, joint_count).
        gradient: Of the whole cost. It and `hessians` must be zero where `is_free` is False.
        damping: Added to the diagonal.
        velocity_weights: The cost's curvature in each first difference, with frame_count - 1 rows.
        acceleration_weights: The same for the frame_count rows of `compute_differences`.
    """
    frame_count, joint_count = gradient.shape
    order = 1 if acceleration_weights is None else 2
    bands = np.zeros((frame_count, joint_count, order * joint_count + 1))
    for offset in range(joint_count):
        bands[:, : joint_count - offset, offset] = hessians.diagonal(offset, 1, 2)
    if acceleration_weights is not None:
        # With first differences u and v, (v - u)^2 = 2 u^2 + 2 v^2 - (u + v)^2.
        inner = acceleration_weights[1:-1]
        doubled = np.vstack([acceleration_weights[:1], 2 * inner, acceleration_weights[-1:]])
        velocity_weights = velocity_weights + doubled[:-1] + doubled[1:]
        _add_difference_weights(bands, -inner, is_free, 2)
    _add_difference_weights(bands, velocity_weights, is_free, 1)
    bands[..., 0] += damping
    step: FloatArray = dpbsv(bands.reshape(gradient.size, -1).T, gradient.ravel(), 1)[1]
    return step.reshape(gradient.shape)


def compute_differences(path: FloatArray) -> tuple[FloatArray, FloatArray]:
    """Return the first differences of `path`, and a second one per frame, from rest to rest."""
    velocities = path[1:] - path[:-1]
    return velocities, _subtract_neighbors(velocities)


def compute_difference_gradient(
    velocity_slopes: FloatArray, acceleration_slopes: FloatArray
) -> FloatArray:
    """Return a cost's gradient by the path, from its slopes by both `compute_differences`."""
    return _subtract_neighbors(np.diff(acceleration_slopes, axis=0) - velocity_slopes)


def _subtract_neighbors(rows: FloatArray) -> FloatArray:
    """Return the differences of `rows`, padded with a row of zeros at each end."""
    return np.concatenate([rows[:1], rows[1:] - rows[:-1], -rows[-1:]])


def _add_difference_weights(
    bands: FloatArray, weights: FloatArray, is_free: BoolArray, lag: int
) -> None:
    """Add the Hessian of the weighted squared differences between frames `lag` apart."""
    bands[lag:, :, 0] += weights
    bands[:-lag, :, 0] += weights
    bands[:-lag, :, lag * bands.shape[1]] -= weights * (is_free[:-lag] & is_free[lag:])
