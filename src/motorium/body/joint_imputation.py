"""Imputation of occluded joints."""

import numpy as np

from motorium.body.coordinate_frames import compute_chest_frame
from motorium.body.skeleton import Joint, Motion
from motorium.body.tracking_validation import is_fully_tracked, is_tracked
from motorium.utils.array_math import FloatArray, compute_norm, interpolate_linear, normalize

_HIPS = [Joint.LEFT_HIP, Joint.RIGHT_HIP]
_EARS = [Joint.LEFT_EAR, Joint.RIGHT_EAR]

# Joint: (parent, offset from the parent in the neutral standing pose). Offsets are in the chest
# frame, in shoulder widths. Parents precede their children.
_NEUTRAL_OFFSETS = {
    Joint.LEFT_HIP: (Joint.NECK, (0, 0.275, -1.35)),
    Joint.RIGHT_HIP: (Joint.NECK, (0, -0.275, -1.35)),
    Joint.HEAD: (Joint.NECK, (0, 0, 0.7)),
    Joint.LEFT_EAR: (Joint.HEAD, (0, 0.2, 0)),
    Joint.RIGHT_EAR: (Joint.HEAD, (0, -0.2, 0)),
    Joint.LEFT_ELBOW: (Joint.LEFT_SHOULDER, (0, 0.1, -0.8)),
    Joint.RIGHT_ELBOW: (Joint.RIGHT_SHOULDER, (0, -0.1, -0.8)),
    Joint.LEFT_WRIST: (Joint.LEFT_ELBOW, (0.1, 0, -0.7)),
    Joint.RIGHT_WRIST: (Joint.RIGHT_ELBOW, (0.1, 0, -0.7)),
    Joint.LEFT_KNEE: (Joint.LEFT_HIP, (0, 0, -1.2)),
    Joint.RIGHT_KNEE: (Joint.RIGHT_HIP, (0, 0, -1.2)),
    Joint.LEFT_ANKLE: (Joint.LEFT_KNEE, (0, 0, -1.1)),
    Joint.RIGHT_ANKLE: (Joint.RIGHT_KNEE, (0, 0, -1.1)),
}


def impute_joints(motion: Motion, joint_count: int = len(Joint)) -> Motion:
    """Return the tracked frames of the first `joint_count` joints, with core joints and ears set.

    An occluded joint is interpolated relative to its parent. A joint that is never visible takes
    its neutral position. Trackers define the pelvis and the neck differently, so these become the
    midpoints of the hips and of the shoulders. At least one frame must be tracked.
    """
    times = motion.times
    points = motion.points[:, : max(joint_count, Joint.RIGHT_EAR + 1)].copy()  # Ears give the head.
    points[:, Joint.NECK] = (points[:, Joint.LEFT_SHOULDER] + points[:, Joint.RIGHT_SHOULDER]) / 2
    if not is_fully_tracked(points, joint_count):
        tracked = is_tracked(points)
        times, points = times[tracked], points[tracked]
        is_incomplete = np.isnan(points[:, :joint_count, 0].sum(axis=0))
        _fill_missing_joints(times, points, np.flatnonzero(is_incomplete).tolist())
    points[:, Joint.PELVIS] = (points[:, Joint.LEFT_HIP] + points[:, Joint.RIGHT_HIP]) / 2
    return Motion(times, points[:, :joint_count])


def _fill_missing_joints(times: FloatArray, points: FloatArray, joints: list[int]) -> None:
    """Fill in the missing positions of `joints` in `points`, in place."""
    if Joint.HEAD in joints and np.isnan(points[:, Joint.HEAD]).all():
        points[:, Joint.HEAD] = points[:, _EARS].mean(axis=1)
    chest_frame: FloatArray | None = None

    for joint, (parent, neutral) in _NEUTRAL_OFFSETS.items():
        if joint not in joints:
            continue
        visible = np.isfinite(points[:, joint, 0])
        if visible.any():
            missing = np.flatnonzero(~visible)
            measured_offsets = (points[:, joint] - points[:, parent]).compress(visible, axis=0)
            offsets = interpolate_linear(times[missing], times[visible], measured_offsets)
            points[missing, joint] = points[missing, parent] + offsets
            continue
        leftward = points[:, Joint.LEFT_SHOULDER] - points[:, Joint.RIGHT_SHOULDER]
        if joint in _HIPS:  # Without hips there is no chest frame, so assume a vertical trunk.
            offsets = neutral[1] * normalize(leftward) + [0, 0, neutral[2]]
        else:
            if chest_frame is None:
                points[:, Joint.PELVIS] = points[:, _HIPS].mean(axis=1)
                chest_frame = compute_chest_frame(points)
            offsets = np.array(neutral) @ chest_frame
        points[:, joint] = points[:, parent] + compute_norm(leftward).mean() * offsets
