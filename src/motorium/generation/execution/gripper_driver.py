"""Conversion between grips and the joint positions of a gripper that the profile describes."""

import math
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from motorium.generation.constants import SAMPLE_PERIOD_S, UNKNOWN_OBJECT_NAME
from motorium.messages import Grip, JointState
from motorium.robot.profile import GripperConfig
from motorium.robot.trajectory import Trajectory
from motorium.utils.array_math import FloatArray

_STROKE_POINT_COUNT = 50  # Dense enough for a controller that does not interpolate.
_BRAKING_POINT_COUNT = 11  # Likewise.
MAX_STROKE_POINT_COUNT = _STROKE_POINT_COUNT + _BRAKING_POINT_COUNT
_CLOSURE_TOLERANCE = 0.02  # Of the stroke. A smaller difference is measurement noise.
_SETTLING_DURATION_S = 0.2  # Fingers that have not moved for this long are at rest.
_MAX_INITIAL_CLOSURE = 0.1  # Fingers that start more closed, without a record, may hold an object.
_BRAKING_DURATION_S = 0.1  # Of a stroke that is stopped.


class GripRecord(NamedTuple):
    """What a gripper holds or is grasping, and its `target`. It must survive a respawn."""

    object_name: str
    target: list[float]


class GripperDriver:
    """Tracks the commanded and the actual grip of one hand. Times are on the robot's clock.

    Fingers that stall on the way hold the commanded object. If they close fully, it was missed or
    has been dropped.

    Args:
        record: The last one of the process that this one replaces.

    Attributes:
        state: The object that the hand holds.
        target: The commanded position of each joint, in the order of `joint_names`.
    """

    def __init__(self, hand: str, config: GripperConfig, record: GripRecord | None = None) -> None:
        self.config, self.joint_names = config, tuple(config.open)
        self._open = np.array([config.open[name] for name in self.joint_names])
        self._closed = np.array([config.closed[name] for name in self.joint_names])
        self.state = self._command = Grip(hand)
        self.target = self._open
        self._positions = np.full(len(self.joint_names), np.nan)
        self._reference: FloatArray | None = None
        self._stroke: Trajectory | None = None
        self._is_pending = False
        self._initial_record = record
        self._start_closure = self._rest_closure = math.nan
        self._rest_start_time = math.inf

    @property
    def is_measured(self) -> bool:
        """Whether the position of each joint is known."""
        return bool(np.isfinite(self._positions).all())

    @property
    def is_commanded(self) -> bool:
        """Whether this process, or the one that it replaces, has commanded the gripper."""
        return self._stroke is not None

    def set_reference(self, positions: Mapping[str, float]) -> None:
        """Store what the controller is commanding, which applies until `is_commanded`."""
        reference = self._select_joints(positions)
        self._reference = reference if np.isfinite(reference).all() else None

    def create_record(self) -> GripRecord | None:
        """Return the record for a respawn, or None while no command is known."""
        object_name = self.state.object or (self._command.object if self._is_pending else "")
        return GripRecord(object_name, self.target.tolist()) if self._stroke else None

    def command_grip(self, grip: Grip, now: float) -> None:
        """Set `target` for `grip`, and start a minimum-jerk stroke to it."""
        self._command, self._is_pending = grip, True
        self.target = self._closed if grip.object or grip.closed else self._open
        self._start_closure, duration_s = self._compute_closure(), self.config.duration
        phase = np.linspace(0, 1, _STROKE_POINT_COUNT)[:, None]
        travel = self.target - self._positions
        positions = self.target - travel * (1 - phase**3 * (10 - 15 * phase + 6 * phase**2))
        velocities = travel / duration_s * 30 * (phase * (1 - phase)) ** 2
        times = now + duration_s * phase[:, 0]
        self._stroke = Trajectory(self.joint_names, times, positions, velocities)

    def stop_stroke(self, now: float) -> bool:
        """End a stroke in progress, and return whether the new `target` must be sent.

        Fingers that press on an object keep their force, and a release that has not yet moved
        them is reversed.
        """
        stroke, is_action = self._stroke, self.config.interface != "joint_trajectory"
        if not (stroke and self._is_pending) or (not is_action and now >= stroke.duration):
            return False
        has_moved = abs(self._compute_closure() - self._start_closure) > _CLOSURE_TOLERANCE
        if self.state.object and not has_moved:
            self._hold_positions(self._closed)
            self._command, self._is_pending = self.state, False
        elif is_action:
            if has_moved and now - self._rest_start_time > _SETTLING_DURATION_S:
                return False
            self._hold_positions(self._positions)
        else:
            self._stroke = _brake_stroke(stroke, now)
            self.target = self._stroke.positions[-1]
        return True

    def extend_trajectory(self, trajectory: Trajectory, start_time: float) -> Trajectory:
        """Add this gripper's joints to `trajectory`, and prolong it until their stroke has ended.

        The joints keep their last command, and so their force, while an arm moves.
        """
        hold_positions = self._positions if self._reference is None else self._reference
        stroke = self._stroke or Trajectory.from_pose(self.joint_names, hold_positions)
        stroke_times = stroke.times - start_time
        is_later = stroke_times > trajectory.duration + SAMPLE_PERIOD_S
        times = np.append(trajectory.times, stroke_times[is_later])
        rows = np.minimum(np.arange(len(times)), len(trajectory.times) - 1)
        positions, velocities = stroke.sample(start_time + times)
        velocities[-1] = 0
        return Trajectory(
            trajectory.joint_names + self.joint_names,
            times,
            np.hstack([trajectory.positions[rows], positions]),
            np.hstack([trajectory.velocities[rows], velocities]),
        )

    def on_joint_state(self, state: JointState, now: float) -> None:
        """Store the gripper's positions, if `state` has them, and update the grip."""
        positions = self._select_joints(dict(zip(state.joint_names, state.positions, strict=False)))
        if not np.isfinite(positions).all():
            return
        is_first_state, self._positions = not self.is_measured, positions
        closure = self._compute_closure()
        if is_first_state:
            self._restore_grip(closure)
        if not abs(closure - self._rest_closure) <= _CLOSURE_TOLERANCE:
            self._rest_closure, self._rest_start_time = closure, now
        is_fully_closed = closure > 1 - _CLOSURE_TOLERANCE
        is_open = closure < _CLOSURE_TOLERANCE and not self._is_pending
        if is_open or (is_fully_closed and self.config.detects_objects):
            self.state = Grip(self.state.hand)
        if self._is_pending and self._has_stroke_ended(now):
            error = min(max(closure, 0.0), 1.0) - self._compute_closure(self.target)
            is_at_target = abs(error) < _CLOSURE_TOLERANCE
            has_moved = abs(closure - self._start_closure) > _CLOSURE_TOLERANCE
            self.on_result(is_at_target, is_stalled=has_moved and not is_at_target)

    def on_result(self, has_reached_goal: bool, is_stalled: bool) -> None:
        """Update the grip at the end of a command. If neither flag is set, the command failed."""
        self._is_pending = False
        if has_reached_goal or (is_stalled and self._command.object):
            can_hold = self.target is self._closed and not self.config.detects_objects
            is_missed = has_reached_goal and not can_hold
            self.state = Grip(self.state.hand, "" if is_missed else self._command.object)

    def _restore_grip(self, closure: float) -> None:
        """Continue the recorded command. Without one, fingers that are not open may be loaded."""
        if record := self._initial_record:
            self._hold_positions(np.array(record.target))
            self.state = Grip(self.state.hand, record.object_name)
        elif closure > _MAX_INITIAL_CLOSURE:
            self.state = Grip(self.state.hand, UNKNOWN_OBJECT_NAME)

    def _select_joints(self, positions: Mapping[str, float]) -> FloatArray:
        return np.array([positions.get(name, np.nan) for name in self.joint_names])

    def _hold_positions(self, positions: FloatArray) -> None:
        self.target, self._stroke = positions, Trajectory.from_pose(self.joint_names, positions)

    def _has_stroke_ended(self, now: float) -> bool:
        """Return False for a gripper action, whose result reports the end."""
        if self.config.interface != "joint_trajectory" or not self._stroke:
            return False
        return now > max(self._stroke.duration, self._rest_start_time) + _SETTLING_DURATION_S

    def _compute_closure(self, positions: FloatArray | None = None) -> float:
        """Return how far `positions`, by default the measured ones, are from open (0) to closed."""
        positions = self._positions if positions is None else positions
        stroke = self._closed - self._open
        return float((positions - self._open) @ stroke / (stroke @ stroke))


def _brake_stroke(stroke: Trajectory, now: float) -> Trajectory:
    """Return `stroke` until `now`, followed by a constant deceleration along it."""
    phase = np.linspace(0, 1, _BRAKING_POINT_COUNT)
    positions, velocities = stroke.sample(now + _BRAKING_DURATION_S * (phase - phase**2 / 2))
    elapsed = stroke.select_points(stroke.times < now - SAMPLE_PERIOD_S)
    return Trajectory(
        stroke.joint_names,
        np.append(elapsed.times, now + _BRAKING_DURATION_S * phase),
        np.vstack([elapsed.positions, positions]),
        np.vstack([elapsed.velocities, velocities * (1 - phase)[:, None]]),
    )
