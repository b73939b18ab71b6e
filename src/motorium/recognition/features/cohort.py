"""The cohort: seeded random gestures that represent everything that was not taught.

As in speaker verification, a query is evidence for an action only to the extent that it is nearer
to the action's takes than to the cohort. Tracker noise increases both distances alike. The cohort
is synthetic; no person was recorded.
"""

from functools import cache
from itertools import product

import numpy as np

from motorium.body import CORE_JOINT_COUNT, MIRROR_INDICES, PARENT_INDICES, Joint, Motion
from motorium.recognition.features.action_columns import ActionColumns
from motorium.recognition.features.body_parts import BodyPart
from motorium.recognition.features.joint_layer import (
    SAMPLE_RATE_HZ,
    TEMPORAL_NODE_COUNT,
    JointLayer,
)
from motorium.recognition.features.joint_visibility import JointVisibility, mask_joints
from motorium.utils.array_math import FloatArray, compute_norm, interpolate_linear, normalize

_DIRECTION_SIGMA = 0.5  # Of a unit bone vector. Results are equal from 0.3, and for other seeds.
_KEY_POSE_COUNTS = (1, 1, 2, 2, 3, 3)  # Between the initial and the final rest pose.

# For the bone that ends at each joint: its rest vector in meters, and the mean displacement of its
# direction in a gesture, both as (forward, left, up).
_BONES = {
    Joint.NECK: ((0, 0, 0.45), (0.6, 0, 0)),
    Joint.HEAD: ((0, 0, 0.22), (0.6, 0, 0)),
    Joint.LEFT_SHOULDER: ((0, 0.17, 0), (0, 0, 0)),
    Joint.LEFT_ELBOW: ((0, 0.04, -0.28), (0.6, 0.3, 0.7)),
    Joint.LEFT_WRIST: ((0.05, 0.02, -0.25), (0.5, -0.1, 1.4)),
    Joint.LEFT_HIP: ((0, 0.09, 0), (0, 0, 0)),
    Joint.LEFT_KNEE: ((0, 0, -0.45), (0.7, 0.2, 0.4)),
    Joint.LEFT_ANKLE: ((0, 0, -0.38), (0, 0.1, 0.2)),
}
_ARM = [Joint.LEFT_ELBOW, Joint.LEFT_WRIST]
_LEG = [Joint.LEFT_KNEE, Joint.LEFT_ANKLE]
_TRUNK = [Joint.NECK, Joint.HEAD]
# The bones that move in a gesture, and whether the right side mirrors the left.
_PATTERNS = (
    *[(_ARM, False)] * 3,
    *[(_ARM, True)] * 2,
    (_LEG, False),
    (_TRUNK + _LEG, True),
    (_TRUNK + _ARM, True),
)
_REFLECTION = np.array([1, -1, 1])


@cache
def compute_cohort_columns(part: BodyPart, visibility: JointVisibility) -> ActionColumns:
    """Compute a column of `part` for each cohort gesture, masked to `visibility`."""
    layer = JointLayer(mask_joints(generate_cohort_motion(), visibility))
    spans = layer.times.reshape(-1, TEMPORAL_NODE_COUNT).take([0, -1], axis=1)
    return ActionColumns.from_spans(layer, spans, part)


@cache
def generate_cohort_motion() -> Motion:
    """Generate all gestures and their mirror images, each of TEMPORAL_NODE_COUNT frames."""
    rng = np.random.RandomState(0)  # Unlike `default_rng`, it is the same in all NumPy releases.
    rest_bones = np.zeros((CORE_JOINT_COUNT, 3))
    for joint, (vector, _) in _BONES.items():
        rest_bones[joint], rest_bones[MIRROR_INDICES[joint]] = vector, vector * _REFLECTION
    displacements = [
        _generate_displacements(rng, joints, is_symmetric, key_pose_count)
        for (joints, is_symmetric), key_pose_count in product(_PATTERNS, _KEY_POSE_COUNTS)
    ]
    directions = normalize(normalize(rest_bones) + np.concatenate(displacements))
    points = np.full((len(directions), len(Joint), 3), np.nan)
    points[:, :CORE_JOINT_COUNT] = directions * compute_norm(rest_bones)[:, None]
    for index in range(1, CORE_JOINT_COUNT):
        points[:, index] += points[:, PARENT_INDICES[index]]
    points -= points[:, [Joint.RIGHT_ANKLE]]  # The supporting foot.
    points = np.concatenate([points, points[:, MIRROR_INDICES] * _REFLECTION])
    return Motion(np.arange(len(points)) / SAMPLE_RATE_HZ, points)


def _generate_displacements(
    rng: np.random.RandomState, joints: list[Joint], is_symmetric: bool, key_pose_count: int
) -> FloatArray:
    """Generate one gesture as displacements (frames, CORE_JOINT_COUNT, 3) of bone directions."""
    center = rng.normal([_BONES[joint][1] for joint in joints], _DIRECTION_SIGMA)
    key_poses = np.zeros((key_pose_count + 2, CORE_JOINT_COUNT, 3))
    size = key_pose_count, *center.shape
    key_poses[1:-1, joints] = rng.normal(center, _DIRECTION_SIGMA / 2, size)
    if is_symmetric:
        key_poses[:, MIRROR_INDICES[joints]] = key_poses[:, joints] * _REFLECTION
    phases = np.linspace(0, key_pose_count + 1, TEMPORAL_NODE_COUNT)
    return interpolate_linear(phases, np.arange(len(key_poses)), key_poses)
