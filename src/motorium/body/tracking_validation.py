"""Visibility and plausibility checks on a tracker's output."""

import math

import numpy as np

from motorium.body.skeleton import CORE_JOINT_COUNT, Joint
from motorium.errors import RecordingError
from motorium.utils.array_math import BoolArray, FloatArray, normalize

_MAX_COORDINATE_SUM = 1e8  # Exceeds the coordinates of any map.
_ORIGIN_TOLERANCE_M = 0.02  # No sensor is located between a person's hips.
_ONES = np.ones(3)
_MIN_UPRIGHT_COSINE = np.cos(np.radians(55))  # Trunk to +z. Allows for a tilted camera.
_MIN_ALIGNED_COSINE = np.cos(np.radians(30))  # Legs to +z, or legs to trunk.
_MIN_TRUNK_FRAME_FRACTION = 0.25  # Frames in which the body must be straight, or upright.
_MIN_NECK_FRAME_FRACTION = 0.1  # Frames in which the neck must be upright, if there is no trunk.


def is_visible(positions: FloatArray) -> BoolArray:
    """Return which `positions` (joints, 3) are not a sentinel for occluded: zero, NaN or huge."""
    l1_norms = np.abs(positions).dot(_ONES)  # Faster than `@` for one frame.
    return (l1_norms > 0) & (l1_norms < _MAX_COORDINATE_SUM)


def is_tracked(points: FloatArray) -> BoolArray:
    """Return which frames of `points` (..., joints, 3) have both shoulders to locate the chest."""
    return np.isfinite(points[..., Joint.LEFT_SHOULDER, 0] + points[..., Joint.RIGHT_SHOULDER, 0])


def is_frame_tracked(points: FloatArray) -> bool:
    """Return `is_tracked` of one frame (joints, 3), without the overhead of array operations."""
    return math.isfinite(points.item(Joint.LEFT_SHOULDER, 0) + points.item(Joint.RIGHT_SHOULDER, 0))


def is_fully_tracked(points: FloatArray, joint_count: int = CORE_JOINT_COUNT) -> bool:
    """Return whether all frames have the first `joint_count` joints, except pelvis and neck."""
    return math.isfinite(np.add.reduce(points[:, Joint.HEAD : joint_count, 0], axis=None))


def compute_first_hip_x(points: FloatArray) -> float:
    """Compute x of the hips' midpoint in the first frame of `points` (..., joints, 3)."""
    return (points.item(3 * Joint.LEFT_HIP) + points.item(3 * Joint.RIGHT_HIP)) / 2


def is_hip_centred(points: FloatArray, origin: FloatArray | float = 0.0) -> bool:
    """Return whether `points` (..., joints, 3) has hips, and their midpoint stays at `origin`."""
    origin_x = origin if isinstance(origin, float) else origin.item(0)
    if abs(compute_first_hip_x(points) - origin_x) > _ORIGIN_TOLERANCE_M:
        return False  # The usual case, which needs no array operation.
    offsets = (points[..., Joint.LEFT_HIP, :] + points[..., Joint.RIGHT_HIP, :]) / 2 - origin
    return bool(np.fmax.reduce(np.abs(offsets), axis=None) <= _ORIGIN_TOLERANCE_M)


def compute_midpoint(points: FloatArray, pair: str) -> FloatArray:
    """Compute the midpoint (frames, 3) of the left and right joints of a `pair` such as "HIP"."""
    return (points[:, Joint[f"LEFT_{pair}"]] + points[:, Joint[f"RIGHT_{pair}"]]) / 2


def compute_neck_direction(points: FloatArray) -> FloatArray:
    """Compute unit vectors (frames, 3) from the shoulder midpoint to the head, or else the ears."""
    head = points[:, Joint.HEAD]
    head = np.where(np.isnan(head), compute_midpoint(points, "EAR"), head)
    return normalize(head - compute_midpoint(points, "SHOULDER"))


def is_upright(points: FloatArray) -> bool:
    """Return False if the trunk, or without one the neck, is always far from +z, except in a bow.

    With the wrong up axis, a bow resembles sitting up. So a body that is often straight must be
    upright in the frames where it is straight.
    """
    hips = compute_midpoint(points, "HIP")
    trunk = normalize(compute_midpoint(points, "SHOULDER") - hips)
    legs = normalize(hips - compute_midpoint(points, "ANKLE"))
    if not np.isfinite(trunk).any():
        cosines = compute_neck_direction(points)[:, 2]
        upright_count = (cosines >= _MIN_UPRIGHT_COSINE).sum()
        return bool(upright_count >= _MIN_NECK_FRAME_FRACTION * np.isfinite(cosines).sum())
    if np.mean(legs[:, 2] >= _MIN_ALIGNED_COSINE) >= 0.5:  # The person is standing.
        return True
    straight = (trunk * legs).sum(axis=1) >= _MIN_ALIGNED_COSINE
    upright = trunk[:, 2] >= _MIN_UPRIGHT_COSINE
    if straight.mean() >= _MIN_TRUNK_FRAME_FRACTION:
        return bool(upright[straight].mean() >= _MIN_TRUNK_FRAME_FRACTION)
    return bool(upright.any())


def check_upright(points: FloatArray) -> None:
    """Raise a `RecordingError` unless `is_upright(points)`."""
    if not is_upright(points):
        raise RecordingError("The person is never upright; z must point up.")
