"""Selection of the person's arm that a robot with one arm imitates."""

from dataclasses import replace

import numpy as np

from motorium.body import LIMB_SEGMENTS, Motion, mirror_points
from motorium.body.limb_targets import compute_limb_targets
from motorium.messages import Observation
from motorium.robot.model import Robot
from motorium.utils.array_math import FloatArray, compute_norm, normalize

_ARMS = ("left_arm", "right_arm")
_HANGING_DIRECTION = (0.0, 0.0, -1.0)
_MOTION_WEIGHT = 3.0  # Relative to a held pose: a hand that waves outweighs one on the hip.
_MIN_ACTIVITY_RATIO = 1.25  # Below it both arms take part, and the robot's own side is kept.
# Heights of the wrist above the shoulder, in arm lengths. The gap between them is a hysteresis.
_MAX_RESTING_HEIGHT = -0.7
_MIN_RAISED_HEIGHT = -0.45


def select_source_side(robot: Robot, motion: Motion) -> Motion:
    """Return `motion`, mirrored if it mainly uses the arm that a one-armed `robot` lacks."""
    if not (arms := _find_own_and_missing_arm(robot)):
        return motion
    _, directions = compute_limb_targets(motion)
    own, missing = (_compute_activity(directions[arm]) for arm in arms)
    return motion.mirror() if missing > _MIN_ACTIVITY_RATIO * own else motion


class LiveSideSelector:
    """Changes to the person's other arm when that is raised and the followed one rests.

    Args:
        mirror: Whether the retargeter that receives the observations swaps left and right.
    """

    def __init__(self, robot: Robot, mirror: bool) -> None:
        arms = _find_own_and_missing_arm(robot)
        self._arms = arms[::-1] if mirror else arms  # The followed arm, then the other.
        self._is_swapped = False

    def update(self, observation: Observation) -> Observation:
        """Return `observation` with the followed arm on the robot's side. A change restarts."""
        if not self._arms:
            return observation
        followed, other = (_compute_wrist_height(observation.points, arm) for arm in self._arms)
        if other > _MIN_RAISED_HEIGHT and not followed > _MAX_RESTING_HEIGHT:  # NaN rests.
            self._arms, self._is_swapped = self._arms[::-1], not self._is_swapped
            observation = replace(observation, restart=True)
        if self._is_swapped:
            return replace(observation, points=mirror_points(observation.points))
        return observation


def _find_own_and_missing_arm(robot: Robot) -> tuple[str, ...]:
    """Return both limb names, or () unless the robot has exactly one arm."""
    has_left, has_right = (arm in robot.profile.limbs for arm in _ARMS)
    if has_left == has_right:
        return ()
    return _ARMS if has_left else _ARMS[::-1]


def _compute_activity(directions: FloatArray) -> float:
    """Score how far an arm's `directions` (frames, 2, 3) are from hanging, and how they vary."""
    pose = compute_norm(directions - _HANGING_DIRECTION).mean()
    motion = compute_norm(directions - directions.mean(axis=0)).mean()
    return float(pose + _MOTION_WEIGHT * motion)


def _compute_wrist_height(points: FloatArray, arm: str) -> float:
    """Return the mean vertical component of the arm's segments, or NaN if one is hidden."""
    segments = np.array([points[end] - points[start] for start, end in LIMB_SEGMENTS[arm]])
    return float(normalize(segments)[:, 2].mean())
