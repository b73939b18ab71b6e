"""The joint groups that a tracker provides. Two motions are compared in those that both have."""

from enum import Flag

import numpy as np

from motorium.body import Joint, Motion, is_hip_centred, is_tracked
from motorium.body.tracking_validation import is_fully_tracked
from motorium.utils.array_math import interpolate_linear

_MIN_VISIBLE_FRACTION = 0.25  # A visible joint group is in this fraction of the tracked frames.


class JointVisibility(Flag):
    """What a motion contains besides the arms. `ROOT_MOTION` is the translation of the hips."""

    ARMS_ONLY = 0
    HEAD = 1
    HIPS = 2
    LEGS = 4
    ROOT_MOTION = 8
    ALL = HEAD | HIPS | LEGS | ROOT_MOTION


_HIPS = [Joint.LEFT_HIP, Joint.RIGHT_HIP]
_KNEES = [Joint.LEFT_KNEE, Joint.RIGHT_KNEE]
_FEET = [Joint.LEFT_ANKLE, Joint.RIGHT_ANKLE, Joint.LEFT_FOOT, Joint.RIGHT_FOOT]
_JOINT_GROUPS = {
    JointVisibility.HEAD: [Joint.HEAD, Joint.NOSE, Joint.LEFT_EAR, Joint.RIGHT_EAR],
    JointVisibility.HIPS: [*_HIPS, Joint.PELVIS, Joint.SPINE],
    JointVisibility.LEGS: [*_KNEES, *_FEET],
}


def compute_visibility(motion: Motion) -> JointVisibility:
    """Return the joint groups that are visible in `motion`."""
    if is_fully_tracked(motion.points) and not is_hip_centred(motion.points):
        return JointVisibility.ALL  # The usual case, which needs no counts.
    frame_counts = np.isfinite(motion.points[:, :, 0]).sum(axis=0).tolist()
    min_count = _MIN_VISIBLE_FRACTION * np.count_nonzero(is_tracked(motion.points))
    visibility = JointVisibility.ROOT_MOTION
    if max(frame_counts[joint] for joint in _JOINT_GROUPS[JointVisibility.HEAD]) >= min_count:
        visibility |= JointVisibility.HEAD
    if min(frame_counts[joint] for joint in _HIPS) >= min_count:
        visibility |= JointVisibility.HIPS
        if max(frame_counts[joint] for joint in _KNEES) >= min_count:
            visibility |= JointVisibility.LEGS
        if is_hip_centred(motion.points):
            visibility ^= JointVisibility.ROOT_MOTION
    return visibility


def mask_joints(motion: Motion, visibility: JointVisibility) -> Motion:
    """Return `motion` as a tracker that is limited to `visibility` would report it."""
    if visibility is JointVisibility.ALL:
        return motion
    points = motion.points.copy()
    root = points[:, _HIPS].mean(axis=1, keepdims=True)
    has_root = np.isfinite(root[:, 0, 0])
    if not visibility & JointVisibility.ROOT_MOTION and has_root.any():
        points -= interpolate_linear(motion.times, motion.times[has_root], root[has_root])
    for group, joints in _JOINT_GROUPS.items():
        if not visibility & group:
            points[:, joints] = np.nan
    return Motion(motion.times, points)
