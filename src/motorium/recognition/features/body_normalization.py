"""The compiled loops that remove differences between trackers, body sizes and headings."""

import math

import numpy as np

from motorium.body import CORE_JOINT_COUNT, PARENT_INDICES, Joint
from motorium.utils.array_math import FloatArray
from motorium.utils.compilation import jit_compile

_STANDARD_SKELETON_LENGTH_M = 4.0  # The total bone length to which every person is scaled.
# Lengths relative to shoulder width plus arm length. Kinect skeletons are within both bounds.
_MAX_TRUNK_RATIO = 0.5
_MIN_NECK_RATIO = 0.26
_BONE_SAMPLE_COUNT = 12  # Frames over which bone lengths are averaged.

_PELVIS, _NECK, _HEAD = Joint.PELVIS.value, Joint.NECK.value, Joint.HEAD.value
_LEFT_HIP, _RIGHT_HIP = Joint.LEFT_HIP.value, Joint.RIGHT_HIP.value
_LEFT_SHOULDER, _RIGHT_SHOULDER = Joint.LEFT_SHOULDER.value, Joint.RIGHT_SHOULDER.value
# The weight in shoulder width plus arm length, of the bone that ends at each joint.
_SIZE_WEIGHTS = np.zeros(CORE_JOINT_COUNT)
_SIZE_WEIGHTS[[Joint.LEFT_SHOULDER, Joint.RIGHT_SHOULDER]] = 1
_SIZE_WEIGHTS[[Joint.LEFT_ELBOW, Joint.LEFT_WRIST, Joint.RIGHT_ELBOW, Joint.RIGHT_WRIST]] = 0.5


@jit_compile
def normalize_proportions(points: FloatArray) -> float:
    """Move the hips and the head of imputed `points`, in place, to where the Kinect reports them.

    Other trackers put the hips up to 13 cm lower, and the head at the ears or on top of the neck.

    Returns:
        The factor that scales the resulting body to the standard size.
    """
    frames = range(0, len(points), len(points) // _BONE_SAMPLE_COUNT + 1)
    lengths = np.empty(CORE_JOINT_COUNT)

    def measure_bones() -> tuple[float, float]:
        """Update `lengths`, and return their sum and the shoulder width plus arm length."""
        skeleton_length = body_size = 0.0
        for joint in range(CORE_JOINT_COUNT):
            parent, total = PARENT_INDICES[joint], 0.0
            for frame in frames:
                square = 0.0
                for axis in range(3):
                    square += (points[frame, joint, axis] - points[frame, parent, axis]) ** 2
                total += math.sqrt(square)
            lengths[joint] = total / len(frames)
            skeleton_length += lengths[joint]
            body_size += _SIZE_WEIGHTS[joint] * lengths[joint]
        return skeleton_length, body_size

    _, body_size = measure_bones()
    trunk_excess = max(1 - _MAX_TRUNK_RATIO * body_size / (lengths[_NECK] + 1e-9), 0)
    neck_deficit = max(_MIN_NECK_RATIO * body_size / (lengths[_HEAD] + 1e-9) - 1, 0)
    for frame in range(len(points)):
        for axis in range(3):
            neck = points[frame, _NECK, axis]
            shift = trunk_excess * (neck - points[frame, _PELVIS, axis])
            for joint in (_PELVIS, _LEFT_HIP, _RIGHT_HIP):
                points[frame, joint, axis] += shift
            points[frame, _HEAD, axis] += neck_deficit * (points[frame, _HEAD, axis] - neck)
    skeleton_length, _ = measure_bones()
    return _STANDARD_SKELETON_LENGTH_M / max(skeleton_length, 1e-9)


@jit_compile
def remove_heading(poses: FloatArray) -> None:
    """Rotate each span of `poses` (spans, nodes, 3, joints) in place, to face +x on average."""
    span_count, node_count, _, joint_count = poses.shape
    leftward = np.empty(2)
    for span in range(span_count):
        for axis in range(2):
            leftward[axis] = 0
            for node in range(node_count):
                row = poses[span, node, axis]
                leftward[axis] += row[_LEFT_HIP] - row[_RIGHT_HIP]
                leftward[axis] += row[_LEFT_SHOULDER] - row[_RIGHT_SHOULDER]
        norm = max(math.hypot(leftward[0], leftward[1]), 1e-9)
        cosine, sine = leftward[1] / norm, -leftward[0] / norm
        for node in range(node_count):
            for joint in range(joint_count):
                x, y = poses[span, node, 0, joint], poses[span, node, 1, joint]
                poses[span, node, 0, joint] = cosine * x + sine * y
                poses[span, node, 1, joint] = cosine * y - sine * x
