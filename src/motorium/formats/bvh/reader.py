"""Converts a BVH file to skeletons, inferring the unit and the up axis, which BVH omits."""

from collections.abc import Iterator, Mapping
from itertools import chain
from pathlib import Path

import numpy as np

from motorium.body import Joint
from motorium.body.hands import SIDE_PREFIXES
from motorium.errors import RecordingError, add_path_to_errors
from motorium.formats.bvh.hands import BvhHand
from motorium.formats.bvh.joint_mapping import (
    ARM_CHAINS,
    LEG_CHAINS,
    build_unmapped_joints_error,
    map_joints_to_bones,
)
from motorium.formats.bvh.kinematics import BonePose, BvhKinematics, find_nearest_axis
from motorium.formats.bvh.parser import Bone, BvhParser
from motorium.formats.line_reader import read_lines
from motorium.messages import Skeleton
from motorium.trackers.input_config import DEFAULT_INPUT_CONFIG, InputConfig
from motorium.trackers.joint_layout import JointLayout
from motorium.utils.array_math import FloatArray, compute_norm

_ADULT_ARM_LENGTH_M = 0.53  # From shoulder to wrist.
_ADULT_LEG_LENGTH_M = 0.83  # From hip to ankle.
# The metric units, the foot, the inch, and the unit of the CMU database.
_UNIT_LENGTHS_M = np.array([1, 0.1, 0.01, 0.001, 0.3048, 0.0254, 0.0254 / 0.45])
_MAX_SIZE_RATIO = 1.3  # A figure further from adult size in every unit is scaled to adult size.
_MAX_SEGMENT_RATIO = 2.2  # Between the two segments of a human limb.
_MAX_TRUNK_LENGTH_M = 1.1  # With the limbs scaled to adult size.
_HEAD_CENTER_HEIGHT_M = 0.09  # Above the head joint.
_EAR_OFFSET_M = 0.075  # To each side of the head's center.
_MIN_JUMP_M = 0.1  # A jump from a reference pose moves a joint more than this in one frame,
_MIN_JUMP_RATIO = 4.0  # and more than this multiple of the median displacement
_JUMP_WINDOW_FRAME_COUNT = 12  # over this many frames.
_STATIC_TOLERANCE_M = 1e-4  # A frame that moves less than this repeats the previous one.


def read_bvh(path: Path, config: InputConfig = DEFAULT_INPUT_CONFIG) -> Iterator[Skeleton]:
    """Yield one skeleton per frame, skipping a reference pose that precedes the motion.

    Raises:
        RecordingError: The file is unreadable or malformed, or its bone names are unknown.
    """
    layout = config.configured_layout
    with add_path_to_errors(path):
        yield from _iter_skeletons(BvhParser(read_lines(path, errors="replace")), layout)


def _iter_skeletons(parser: BvhParser, layout: JointLayout | None) -> Iterator[Skeleton]:
    bones_by_joint = map_joints_to_bones(parser.bones, layout)
    hands = [BvhHand(parser.bones, bones_by_joint, side) for side in SIDE_PREFIXES]
    hand_bones = [bone for hand in hands for bone in hand.bones]
    kinematics = BvhKinematics([*bones_by_joint.values(), *hand_bones])
    blocks = map(kinematics.compute_poses, parser.iter_frame_blocks(kinematics.channel_columns))
    if (first_block := next(blocks, None)) is None:
        raise RecordingError("The file has a hierarchy, but no frames.")
    normalizer = _SkeletonNormalizer(bones_by_joint, first_block, parser.bones, hands)
    first_frames = normalizer.compute_points(first_block)
    start_index = _count_reference_frames(first_frames[:, : normalizer.body_joint_count])
    later_frames = chain.from_iterable(map(normalizer.compute_points, blocks))
    for index, points in enumerate(chain(first_frames[start_index:], later_frames), start_index):
        yield Skeleton(index * parser.frame_period_s, normalizer.joint_names, points)


class _SkeletonNormalizer:
    """Infers the unit, the up axis and the head's axes from the first block of `poses`."""

    def __init__(
        self,
        mapping: Mapping[Joint, Bone],
        poses: Mapping[Bone, BonePose],
        bones: list[Bone],
        hands: list[BvhHand],
    ) -> None:
        self._limb_bones = {joint: bone for joint, bone in mapping.items() if joint != Joint.HEAD}
        self._head_bone = mapping.get(Joint.HEAD)
        head_joints = (Joint.HEAD, Joint.LEFT_EAR, Joint.RIGHT_EAR) if self._head_bone else ()
        body_joints = [*self._limb_bones, *head_joints]
        self.body_joint_count = len(body_joints)
        self._hands = [hand for hand in hands if hand.infer_axes(poses)]
        hand_joints = [joint for hand in self._hands for joint in hand.joints]
        self.joint_names = tuple(joint.name.lower() for joint in body_joints + hand_joints)

        positions = {joint: poses[bone].position.T for joint, bone in mapping.items()}
        meters_per_unit = _infer_meters_per_unit(positions, bones)
        left_shoulder, right_shoulder = (positions[arm[0]] for arm in ARM_CHAINS)
        ankles = [positions[leg[-1]] for leg in LEG_CHAINS if leg[-1] in positions]
        root = poses[mapping[Joint.LEFT_SHOULDER].chain_from_root[0]].position.T
        upward = (left_shoulder + right_shoulder) / 2 - np.mean(ankles or [root], axis=0)
        z_axis = find_nearest_axis(upward)
        y_axis = np.roll(np.abs(z_axis), -1)
        rotation = np.column_stack([np.cross(y_axis, z_axis), y_axis, z_axis])
        self._file_to_world = meters_per_unit * rotation
        if self._head_bone:
            head_axes = np.array(poses[self._head_bone].axes)
            head_up, head_left = (
                find_nearest_axis(np.einsum("aif,fi->fa", head_axes, direction))
                for direction in (upward, left_shoulder - right_shoulder)
            )
            ear_offsets = np.outer([0, _EAR_OFFSET_M, -_EAR_OFFSET_M], head_left)
            self._head_offsets = (_HEAD_CENTER_HEIGHT_M * head_up + ear_offsets) / meters_per_unit

    def compute_points(self, poses: Mapping[Bone, BonePose]) -> FloatArray:
        """Compute joint positions in meters with z up, shape (frame_count, joint_count, 3)."""
        positions = [poses[bone].position for bone in self._limb_bones.values()]
        if self._head_bone:
            head = poses[self._head_bone]
            positions.extend(head.position + np.tensordot(self._head_offsets, head.axes, 1))
        for hand in self._hands:
            positions.extend(hand.compute_positions(poses))
        return np.array(positions).transpose(2, 0, 1) @ self._file_to_world


def _infer_meters_per_unit(positions: Mapping[Joint, FloatArray], bones: list[Bone]) -> float:
    """Infer the unit from the limb lengths. Raise a `RecordingError` for non-human proportions."""
    measured = expected = 0.0
    for limb in (limb for limb in (*ARM_CHAINS, *LEG_CHAINS) if limb[0] in positions):
        lengths = compute_norm(np.diff([positions[joint] for joint in limb], axis=0))
        lengths = lengths[:, np.isfinite(lengths).all(axis=0)]
        if not lengths.size:
            raise RecordingError("The first frames contain no finite pose.")
        shorter, longer = sorted(lengths.mean(axis=1))
        if not longer < _MAX_SEGMENT_RATIO * shorter:
            raise build_unmapped_joints_error(limb, bones)
        measured = measured + shorter + longer
        expected += _ADULT_ARM_LENGTH_M if limb in ARM_CHAINS else _ADULT_LEG_LENGTH_M
    shoulder_center = sum(positions[arm[0]] for arm in ARM_CHAINS) / 2
    hip_center = sum(positions.get(leg[0], np.nan) for leg in LEG_CHAINS) / 2
    trunk_lengths = compute_norm(np.atleast_2d(shoulder_center - hip_center)) * expected / measured
    if (trunk_lengths > _MAX_TRUNK_LENGTH_M).any():
        raise RecordingError(
            f"The shoulders drift more than {_MAX_TRUNK_LENGTH_M} m from the hips; export the file"
            " with rotations only."
        )
    log_errors = np.abs(np.log(_UNIT_LENGTHS_M * measured / expected))
    is_known_unit = log_errors.min() < np.log(_MAX_SIZE_RATIO)
    return _UNIT_LENGTHS_M[log_errors.argmin()] if is_known_unit else expected / measured


def _count_reference_frames(points: FloatArray) -> int:
    """Count the initial frames of a static pose, such as a T-pose, that end in a jump."""
    displacements = compute_norm(np.diff(points, axis=0)).max(axis=1)
    static_count = int(np.argmax(displacements > _STATIC_TOLERANCE_M)) if len(displacements) else 0
    window = displacements[static_count : static_count + _JUMP_WINDOW_FRAME_COUNT]
    if len(window) < 3:
        return 0
    threshold = max(_MIN_JUMP_M, _MIN_JUMP_RATIO * float(np.median(window)))
    jump_count = int(np.argmin(window > threshold))  # A filter may spread it over several frames.
    return static_count + jump_count if jump_count else 0
