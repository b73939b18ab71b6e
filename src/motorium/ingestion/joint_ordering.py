"""Reordering of a tracker's joints into the order of `Joint`."""

from functools import lru_cache

import numpy as np

from motorium.body import Joint, find_joint, is_visible
from motorium.errors import RecordingError
from motorium.messages import Skeleton
from motorium.utils.array_math import FloatArray, IndexArray

_POINTS_SHAPE = (len(Joint), 3)


def reorder_joints(skeleton: Skeleton) -> FloatArray:
    """Return points of shape (len(Joint), 3), NaN for a joint that is absent, not finite or zero.

    Raises:
        RecordingError: The numbers of joint names and of positions differ.
    """
    names, positions = skeleton.joint_names, skeleton.positions
    if len(names) != len(positions):
        counts = f"{len(names)} joint names but {len(positions)} positions"
        raise RecordingError(f"A skeleton has {counts}.")
    return reorder_positions(names, positions)


def reorder_positions(names: tuple[str, ...], positions: FloatArray) -> FloatArray:
    """Like `reorder_joints`, for any number of frames: `positions` is (..., len(names), 3)."""
    tracker_indices, absent_mask = _match_joint_names(names)
    if not names:
        return np.full(positions.shape[:-2] + _POINTS_SHAPE, np.nan)
    points = positions.take(tracker_indices, axis=-2) + absent_mask
    points[~is_visible(points)] = np.nan
    return points


@lru_cache(maxsize=64)
def _match_joint_names(names: tuple[str, ...]) -> tuple[IndexArray, FloatArray]:
    """Return each joint's index in `names`, and offsets that are NaN if it is absent, else 0."""
    indices = {joint: index for index, joint in enumerate(map(find_joint, names))}
    offsets = [[0.0 if joint in indices else np.nan] * 3 for joint in Joint]
    return np.array([indices.get(joint, 0) for joint in Joint]), np.array(offsets)
