"""The features of one take, which are independent of the other takes in the memory."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from itertools import batched
from typing import Self

import numpy as np

from motorium.body import CORE_JOINT_COUNT, MIRROR_INDICES, Joint, Motion
from motorium.recognition.features.action_columns import ActionColumns
from motorium.recognition.features.body_parts import (
    BODY_PARTS,
    BOTH_ARMS,
    LEFT_ARM,
    MIRRORED_PARTS,
    RIGHT_ARM,
    WHOLE_BODY,
    BodyPart,
)
from motorium.recognition.features.joint_layer import JointLayer
from motorium.recognition.features.stance import Stance
from motorium.recognition.features.static_poses import StaticPose, find_dominant_pose
from motorium.utils.array_math import FloatArray, compute_norm

MIN_DISPLACEMENT_M = 0.08  # Some joint must move this far, on a body of standard size.

MIN_ACTIVE_RATIO = 0.4  # A limb is idle below this fraction of the more active arm's motion.
_FULL_AND_HALF_SPANS = np.array([(0, 1), (0, 0.5), (0.5, 1)])
# A counter-example can be a long recording of unrelated activity, so its windows count too.
_WINDOW_DURATIONS_S = (1.0, 2.0, 4.0)
_WINDOW_STRIDE_FRACTION = 1 / 3


@dataclass(frozen=True, eq=False)
class TakeFeatures:
    """The features by which a take is recognized.

    Attributes:
        part: The smallest body part that contains all moving joints.
        full_columns, mirrored_columns, half_columns: Its columns in each part that can identify it.
        motion_duration_s: The duration of motion, excluding pauses.
        static_pose: The pose that it holds for most of its duration, if any.
        max_displacement_m: The largest displacement of a joint from its initial or final position.
        has_motion: It contains a motion, and not only a static pose.
        is_asymmetric: Some limb moves much more than the contralateral limb.
    """

    part: BodyPart
    full_columns: Mapping[BodyPart, ActionColumns]
    mirrored_columns: Mapping[BodyPart, ActionColumns]
    half_columns: Mapping[BodyPart, ActionColumns]
    motion_duration_s: float
    stance: Stance
    static_pose: StaticPose | None
    max_displacement_m: float
    has_motion: bool
    is_asymmetric: bool

    @classmethod
    def from_arrays(cls, arrays: list[FloatArray]) -> Self:
        """Assemble the result of `extract_feature_arrays`."""
        scalars, part_indices, directions, *column_arrays = arrays
        duration, *stance, pose_duration, displacement, has_motion, is_asymmetric = scalars.tolist()
        active_part, *parts = (BODY_PARTS[int(index)] for index in part_indices.tolist())
        arrays_by_part = batched(column_arrays, len(fields(ActionColumns)))
        full, mirrored, halves = {}, {}, {}
        for part, part_arrays in zip(parts, arrays_by_part, strict=True):
            mirrored[MIRRORED_PARTS[part]] = ActionColumns(*[array[:1] for array in part_arrays])
            full[part] = ActionColumns(*[array[1:2] for array in part_arrays])
            halves[part] = ActionColumns(*[array[2:] for array in part_arrays])
        return cls(
            part=active_part,
            full_columns=full,
            mirrored_columns=mirrored,
            half_columns=halves,
            motion_duration_s=duration,
            stance=Stance(*stance),
            static_pose=StaticPose(0.0, pose_duration, directions) if directions.size else None,
            max_displacement_m=displacement,
            has_motion=has_motion > 0,
            is_asymmetric=is_asymmetric > 0,
        )


def extract_feature_arrays(take: Motion) -> list[FloatArray]:
    """Extract the features of `take` as plain arrays, which `FeatureCache` can store.

    Returns:
        The scalars, the body part indices, the static pose's directions, and for each part the
        fields of `ActionColumns` with four columns: mirrored, full, first half and second half.
    """
    layer, mirrored_layer = JointLayer(take), JointLayer(take.mirror())
    active_arms = _find_active_arms(layer)
    pose = find_dominant_pose(layer)
    joint_motion = _compute_joint_motion(layer, WHOLE_BODY)
    asymmetry = np.abs(joint_motion - joint_motion[MIRROR_INDICES[:CORE_JOINT_COUNT]]).max()
    scalars = [
        layer.compute_motion_duration(layer.compute_active_span()),
        *Stance.from_span(layer, layer.span),
        pose.duration if pose else 0,
        layer.max_displacement_m,
        has_significant_motion(layer, pose),
        asymmetry >= MIN_ACTIVE_RATIO * joint_motion.max(),
    ]
    parts = [part for part in BODY_PARTS if part in active_arms or part is WHOLE_BODY]
    active_part = _select_active_part(joint_motion, active_arms)
    part_indices = [BODY_PARTS.index(part) for part in (active_part, *parts)]
    directions = pose.directions if pose else np.empty(0)
    arrays = [np.array(scalars, float), np.array(part_indices, float), directions]
    spans = layer.span[0] + _FULL_AND_HALF_SPANS * np.ptp(layer.span)
    for part in parts:
        columns = vars(ActionColumns.from_spans(layer, spans, part))
        mirrored = vars(ActionColumns.from_spans(mirrored_layer, spans[:1], MIRRORED_PARTS[part]))
        arrays += [np.concatenate([mirrored[name], columns[name]]) for name in columns]
    return arrays


def has_significant_motion(layer: JointLayer, pose: StaticPose | None) -> bool:
    """Return whether `layer` has more motion than idle standing, or the jitter of its `pose`."""
    is_only_pose = pose is not None and pose.is_entire_motion(layer)
    return layer.max_displacement_m >= MIN_DISPLACEMENT_M and not is_only_pose


def compute_sliding_spans(layer: JointLayer) -> FloatArray:
    """Compute the spans (count, 2) of a counter-example: all of it, and much shorter windows."""
    first, last = layer.span
    windows = [
        (start, start + duration)
        for duration in _WINDOW_DURATIONS_S
        if 2 * duration <= last - first
        for start in np.arange(first, last - duration, _WINDOW_STRIDE_FRACTION * duration)
    ]
    return np.array([(first, last), *windows])


def _compute_joint_motion(layer: JointLayer, part: BodyPart) -> FloatArray:
    """Compute the RMS motion in meters of the pelvis, and of each other joint relative to it."""
    poses = layer.sample_poses(layer.span[None], part)[0]
    poses[:, :, Joint.PELVIS + 1 :] -= poses[:, :, Joint.PELVIS, None]
    return compute_norm(poses.std(axis=0).T)


def _find_active_arms(layer: JointLayer) -> set[BodyPart]:
    joint_motion = _compute_joint_motion(layer, BOTH_ARMS)
    threshold = MIN_ACTIVE_RATIO * joint_motion[BOTH_ARMS.joint_mask].max()
    arms = {arm for arm in (LEFT_ARM, RIGHT_ARM) if joint_motion[arm.joint_mask].max() >= threshold}
    return arms | {BOTH_ARMS} if len(arms) == 2 else arms


def _select_active_part(joint_motion: FloatArray, active_arms: set[BodyPart]) -> BodyPart:
    arm_mask = BOTH_ARMS.joint_mask
    if joint_motion[~arm_mask].max() >= MIN_ACTIVE_RATIO * joint_motion[arm_mask].max():
        return WHOLE_BODY
    return max(active_arms, key=BODY_PARTS.index)
