"""Body-fixed coordinate frames: x forward, y to the person's left, z up.

A frame is an array (..., 3, 3) whose rows are its axes in world coordinates.
"""

import numpy as np

from motorium.body.skeleton import CORE_JOINT_COUNT, Joint, Motion
from motorium.utils.array_math import FloatArray, normalize

# A flattened upright frame is an affine function of its y axis: y[:2] @ matrix + offset.
_UPRIGHT_FRAME_MATRIX = np.array([[0.0, -1, 0, 1, 0, 0, 0, 0, 0], [1, 0, 0, 0, 1, 0, 0, 0, 0]])
_UPRIGHT_FRAME_OFFSET = np.array([0.0, 0, 0, 0, 0, 0, 0, 0, 1])
_LEFTWARD_WEIGHTS = np.zeros(CORE_JOINT_COUNT)
_LEFTWARD_WEIGHTS[[Joint.LEFT_HIP, Joint.LEFT_SHOULDER]] = 1
_LEFTWARD_WEIGHTS[[Joint.RIGHT_HIP, Joint.RIGHT_SHOULDER]] = -1


def compute_upright_frame(leftward: FloatArray) -> FloatArray:
    """Compute the upright frame whose y axis is the horizontal part of `leftward` (..., 3)."""
    axes = normalize(leftward[..., :2]) @ _UPRIGHT_FRAME_MATRIX + _UPRIGHT_FRAME_OFFSET
    return axes.reshape(*leftward.shape, 3)


def compute_heading_frame(points: FloatArray) -> FloatArray:
    """Compute the upright frame where hips and shoulders of `points` (..., joints, 3) face +x."""
    return compute_upright_frame(_LEFTWARD_WEIGHTS @ points[..., :CORE_JOINT_COUNT, :])


def compute_chest_frame(points: FloatArray) -> FloatArray:
    """Compute the chest frame: z along the spine, y toward the left shoulder."""
    up = normalize(points[:, Joint.NECK] - points[:, Joint.PELVIS])
    leftward = points[:, Joint.LEFT_SHOULDER] - points[:, Joint.RIGHT_SHOULDER]
    forward = normalize(np.cross(leftward, up))
    return np.stack([forward, np.cross(up, forward), up], axis=1)


def transform_to_frame(vectors: FloatArray, frame: FloatArray) -> FloatArray:
    """Express world `vectors` (..., count, 3) in `frame` (..., 3, 3)."""
    return vectors @ np.swapaxes(frame, -1, -2)


def normalize_pose(motion: Motion) -> FloatArray:
    """Return the points of an imputed `motion` with the pelvis at the origin, facing +x."""
    points = motion.points
    return transform_to_frame(points - points[:, Joint.PELVIS, None], compute_heading_frame(points))
