"""Static poses. They have no direction of motion, so they are matched by limb directions."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import batched, compress
from typing import Self

import numpy as np

from motorium.body import CORE_JOINT_COUNT, LIMB_SEGMENTS
from motorium.recognition.features.body_normalization import remove_heading
from motorium.recognition.features.joint_layer import SAMPLE_RATE_HZ, JointLayer
from motorium.utils.array_math import BoolArray, FloatArray, normalize
from motorium.utils.compilation import jit_compile

MIN_HOLD_DURATION_S = 0.6  # A pose must be held this long to be detected.

# A take with motion is also a static pose if it holds one for this duration and fraction.
_MIN_DOMINANT_DURATION_S = 1.0
_MIN_DOMINANT_FRACTION = 0.4
_MIN_ENTIRE_FRACTION = 0.85  # From this fraction, the take is only a static pose.
# In a static pose, a joint may drift by the base plus a multiple of the jitter, up to the maximum.
_BASE_DRIFT_M = 0.05
_JITTER_FACTOR = 1.5
_MAX_DRIFT_M = 0.14
_LIMB_TOLERANCE_RAD = np.radians(28)  # The limb error at which the log odds are zero.
_LOG_ODDS_SCALE_RAD = np.radians(5)  # The limb error per unit of log odds.

# Per limb: its two segments, their neutral z direction, and the degrees from which it is active.
_LIMBS = {
    "left_arm": (LIMB_SEGMENTS["left_arm"], -1, 40),
    "right_arm": (LIMB_SEGMENTS["right_arm"], -1, 40),
    "left_leg": (LIMB_SEGMENTS["left_leg"], -1, 35),
    "right_leg": (LIMB_SEGMENTS["right_leg"], -1, 35),
    "torso": ((LIMB_SEGMENTS["torso"][0], LIMB_SEGMENTS["head"][0]), 1, 30),
}
_SEGMENTS, _NEUTRAL_Z, _MIN_ACTIVE_ANGLES_DEG = zip(*_LIMBS.values(), strict=True)
_START_JOINTS, _END_JOINTS = np.array(_SEGMENTS).transpose(2, 0, 1)
_NEUTRAL_DIRECTIONS = np.array([[(0, 0, z)] * 2 for z in _NEUTRAL_Z])
_MIN_ACTIVE_ANGLES_RAD = np.radians(_MIN_ACTIVE_ANGLES_DEG)


@dataclass(frozen=True, eq=False)
class StaticPose:
    """A pose held from `start` to `end` seconds. `directions` is (limbs, 2, 3), facing +x."""

    start: float
    end: float
    directions: FloatArray

    @classmethod
    def from_frame_range(cls, layer: JointLayer, first: int, last: int) -> Self:
        """Compute the mean pose of the frames `first` to `last`, inclusive."""
        points = layer.points[first : last + 1].sum(axis=0)
        remove_heading(points[None, None])
        directions = normalize(points.T.take(_END_JOINTS, 0) - points.T.take(_START_JOINTS, 0))
        return cls(float(layer.times[first]), float(layer.times[last]), directions)

    @property
    def duration(self) -> float:
        """The time for which the pose is held, in seconds."""
        return self.end - self.start

    def is_entire_motion(self, layer: JointLayer) -> bool:
        """Return whether `layer` contains almost nothing but this pose."""
        return bool(
            self.duration >= _MIN_ENTIRE_FRACTION * np.ptp(layer.span)
            and layer.max_displacement_m < 2 * _MAX_DRIFT_M
        )

    @property
    def active_limb_mask(self) -> BoolArray:
        """The limbs that clearly deviate from the neutral pose."""
        return _compute_limb_errors(self.directions, _NEUTRAL_DIRECTIONS) >= _MIN_ACTIVE_ANGLES_RAD

    @property
    def active_limbs(self) -> tuple[str, ...]:
        """The names of the limbs in `active_limb_mask`."""
        return tuple(compress(_LIMBS, self.active_limb_mask))


def compute_final_pose(layer: JointLayer) -> StaticPose:
    """Compute the pose at the end of `layer`. Its duration is zero if the body is moving."""
    end = len(layer.times) - 1
    ranges = _find_static_ranges(layer, final_only=True)
    return StaticPose.from_frame_range(layer, ranges[0][0] if ranges else end, end)


def find_longest_pose(layer: JointLayer) -> StaticPose | None:
    """Return the longest static pose that has an active limb, or None."""
    poses = [StaticPose.from_frame_range(layer, *bounds) for bounds in _find_static_ranges(layer)]
    active_poses = [pose for pose in poses if pose.active_limb_mask.any()]
    return max(active_poses, key=lambda pose: pose.duration, default=None)


def find_dominant_pose(layer: JointLayer) -> StaticPose | None:
    """Return the pose that is held throughout `layer`, or for long between two motions, or None."""
    pose = find_longest_pose(layer)
    if pose is None or pose.is_entire_motion(layer):
        return pose
    start, end = layer.span
    min_duration = max(_MIN_DOMINANT_DURATION_S, _MIN_DOMINANT_FRACTION * (end - start))
    return pose if start < pose.start and pose.end < end and pose.duration >= min_duration else None


def _find_static_ranges(layer: JointLayer, final_only: bool = False) -> list[tuple[int, int]]:
    """Return the first and last frame of each static range, or only of one that ends `layer`."""
    lag = min(round(MIN_HOLD_DURATION_S * SAMPLE_RATE_HZ), len(layer.times) - 1)
    is_static = _detect_static_intervals(layer.smoothed_points, lag, final_only)
    edges = (is_static[1:] != is_static[:-1]).nonzero()[0].tolist()
    return [(start, stop - 1 + lag) for start, stop in batched(edges, 2)]


@jit_compile
def _detect_static_intervals(points: FloatArray, lag: int, final_only: bool) -> BoolArray:
    """Return in which intervals of `lag` frames no joint moves beyond the jitter.

    The result is padded with False at both ends. With `final_only`, so is all before a motion.
    """
    is_static = np.zeros(len(points) - lag + 2, np.bool_)
    squared_drifts = np.empty(CORE_JOINT_COUNT)
    for frame in range(len(points) - lag - 1, -1, -1):
        max_square = 0.0
        for joint in range(CORE_JOINT_COUNT):
            middle_square = end_square = 0.0
            for axis in range(3):
                start = points[frame, axis, joint]
                middle_square += (points[frame + lag // 2, axis, joint] - start) ** 2
                end_square += (points[frame + lag, axis, joint] - start) ** 2
            squared_drifts[joint] = max(middle_square, end_square)
            max_square = max(max_square, squared_drifts[joint])
        # Jitter affects every joint and motion usually few, so most joints must show that jitter.
        required_jitter = max(math.sqrt(max_square) - _BASE_DRIFT_M, 0) / _JITTER_FACTOR
        jittering_count = 0
        for joint in range(CORE_JOINT_COUNT):
            jittering_count += squared_drifts[joint] >= required_jitter**2
        if max_square <= _MAX_DRIFT_M**2 and 2 * jittering_count > CORE_JOINT_COUNT:
            is_static[frame + 1] = True
        elif final_only:
            break
    return is_static


class StaticPoseMatcher:
    """A nearest-neighbor classifier over (action index, static pose) examples.

    A limb is compared only if it is active in all poses of an action. So a raised arm that was
    taught once standing and once sitting is recognized in both stances.
    """

    def __init__(self, examples: Sequence[tuple[int, StaticPose]]) -> None:
        self._actions = np.array([action for action, _ in examples])
        self._poses = [pose for _, pose in examples]
        self._directions = np.array([pose.directions for pose in self._poses])
        active = np.array([pose.active_limb_mask for pose in self._poses])
        common = np.array([active[self._actions == action].all(axis=0) for action in self._actions])
        limb_mask = np.where(common.any(axis=1, keepdims=True), common, active)
        # A query must be nearer to the taught pose than to the neutral pose.
        neutral_errors = _compute_limb_errors(self._directions, _NEUTRAL_DIRECTIONS)
        tolerances = np.minimum(neutral_errors / 2, _LIMB_TOLERANCE_RAD)
        self._tolerances = np.where(limb_mask, tolerances, np.inf)

    def match(self, query: StaticPose, excluded: StaticPose | None = None) -> tuple[int, float]:
        """Return the action index and log odds of the match that is nearest over all limbs."""
        errors = _compute_limb_errors(self._directions, query.directions)
        log_odds = (self._tolerances - errors).min(axis=1) / _LOG_ODDS_SCALE_RAD
        if excluded:
            log_odds[[pose is excluded for pose in self._poses]] = -np.inf
        best = log_odds.argmax()
        if log_odds[best] >= 0:
            best = np.where(log_odds >= 0, errors.sum(axis=1), np.inf).argmin()
        return int(self._actions[best]), float(log_odds[best])


def _compute_limb_errors(directions: FloatArray, reference: FloatArray) -> FloatArray:
    """Compute the RMS angle (..., limbs) between the segments of two poses, in rad."""
    cosines = np.einsum("...i,...i->...", directions, reference)
    squares = np.arccos(np.minimum(np.maximum(cosines, -1), 1)) ** 2
    return np.sqrt((squares[..., 0] + squares[..., 1]) / 2)
