"""Gripper commands from a person's open or closed hands."""

import math
from typing import NamedTuple

import numpy as np

from motorium.body import Motion, is_tracked
from motorium.body.hands import WRISTS, compute_finger_extensions
from motorium.messages import Grip
from motorium.robot.model import Robot
from motorium.scene import HAND_SIDES
from motorium.utils.array_math import FloatArray

# From the wrist to the fingertip, in forearm lengths. In between, a hand keeps its state.
_MIN_CLOSED_EXTENSION = 0.25  # A fingertip that is nearer is lost, and not curled.
_MAX_CLOSED_EXTENSION = 0.42
_MIN_OPEN_EXTENSION = 0.54
_CONFIRMATION_S = 0.4  # A shorter state is noise.
_MAX_CLOSING_TRAVEL_M = 0.06  # In that time. Depth cameras lose the fingers of a moving hand.


class _Candidate(NamedTuple):
    """A hand's unconfirmed state, and the time and the wrist's position at its onset."""

    grip: Grip | None
    stamp: float
    wrist: FloatArray


class HandClosureDetector:
    """Debounces the state of each hand for which the robot has a gripper.

    Attributes:
        grips: The latest confirmed state of each hand that has had one, by side.
    """

    def __init__(self, robot: Robot) -> None:
        self._sides = robot.profile.palms.keys()
        self.grips: dict[str, Grip] = {}
        self._candidates: dict[str, _Candidate] = {}

    def update(self, points: FloatArray, stamp: float) -> list[tuple[float, Grip]]:
        """Take one frame's `points` (len(Joint), 3), and return each change with its onset."""
        changes, extensions = [], compute_finger_extensions(points).tolist()
        for side, extension, wrist in zip(HAND_SIDES, extensions, points[WRISTS], strict=True):
            if side not in self._sides or math.isnan(extension):
                continue
            is_closed = _MIN_CLOSED_EXTENSION <= extension <= _MAX_CLOSED_EXTENSION
            is_clear = is_closed or extension >= _MIN_OPEN_EXTENSION
            grip = Grip(side, closed=is_closed) if is_clear else None
            current = _Candidate(grip, stamp, wrist)
            first = self._candidates.setdefault(side, current)
            has_moved = is_closed and math.dist(wrist, first.wrist) > _MAX_CLOSING_TRAVEL_M
            if grip != first.grip or has_moved:
                self._candidates[side] = current
            elif grip and grip != self.grips.get(side) and stamp - first.stamp >= _CONFIRMATION_S:
                self.grips[side] = grip
                changes.append((first.stamp, grip))
        return changes


def find_grips(robot: Robot, motion: Motion) -> tuple[tuple[float, ...], tuple[Grip, ...]]:
    """Return the seconds from the first tracked frame at which a hand changes, and its states."""
    extensions, detector = compute_finger_extensions(motion.points), HandClosureDetector(robot)
    stamps = (motion.times - motion.times[is_tracked(motion.points).argmax()]).tolist()
    frames = np.flatnonzero(np.isfinite(extensions).any(axis=1))
    changes = [change for i in frames for change in detector.update(motion.points[i], stamps[i])]
    changes.sort(key=lambda change: change[0])
    return tuple(time for time, _ in changes), tuple(grip for _, grip in changes)
