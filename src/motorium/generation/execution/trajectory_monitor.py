"""Comparison of the measured joint state with the commanded trajectories."""

from dataclasses import replace

import numpy as np

from motorium.generation.constants import SAMPLE_PERIOD_S
from motorium.generation.execution.joint_state_monitor import JointStateMonitor
from motorium.generation.execution.latency_monitor import MAX_JOIN_DELAY_S, LatencyMonitor
from motorium.generation.messages import TrajectoryWindow
from motorium.generation.safety.braking import brake_from_state
from motorium.robot.model import Robot
from motorium.robot.profile import Tolerances
from motorium.robot.trajectory import Trajectory
from motorium.utils.array_math import FloatArray

_STEADY_STATE_ERROR_RAD = 0.02  # A joint at rest may sag this far from its command.
_MAX_LAG_S = 0.25  # A robot within the path tolerance may trail its command by this much,
_MAX_LEAD_S = 0.05  # or lead it by this much.
_WINDOW_SAMPLE_COUNT = 9  # Commanded positions that are compared, from the lag to the lead.
_CLOCK_JUMP_THRESHOLD_S = 1.0  # A larger step back is a simulation reset, not a late message.
_PAUSE_THRESHOLD_S = 0.2  # A clock that loses more time was paused; less is jitter.
_HISTORY_DURATION_S = 1.0  # For this long, a replaced trajectory still explains the measurements.


class TrajectoryMonitor:
    """Checks the path and goal tolerances of the trajectories that were sent.

    Attributes:
        tracking_error: The violation that `update_tracking_error` last found, if any.
        latency: Determines when a change of motion takes effect.
    """

    def __init__(self, joint_monitor: JointStateMonitor, tolerances: Tolerances) -> None:
        self._joints, self._tolerances = joint_monitor, tolerances
        self._history: list[TrajectoryWindow] = []
        self._previous_history: list[TrajectoryWindow] = []  # Before the last start from rest.
        self.tracking_error: str | None = None
        self.latency = LatencyMonitor()

    @property
    def goal_positions(self) -> FloatArray:
        """The final positions of the current trajectory."""
        return self.current_window.positions[-1]

    @property
    def current_window(self) -> TrajectoryWindow:
        """The window that was sent last."""
        return self._history[-1]

    def start_window(
        self,
        trajectory: Trajectory,
        now: float,
        join_time: float,
        motion: Trajectory | None,
        is_moving: bool = True,
        previous: TrajectoryWindow | None = None,
        is_braking: bool = False,
    ) -> TrajectoryWindow:
        """Record and return a window that repeats the current command, and then `trajectory`.

        Args:
            join_time: Time zero of `trajectory`.
            motion, is_braking: See `TrajectoryWindow`.
            is_moving: The window replaces another in mid-motion.
            previous: The command to repeat in mid-motion. By default, the current window.
        """
        start_time = self._joints.get_robot_time(now)
        window = TrajectoryWindow.from_trajectory(
            trajectory, start_time + (join_time - now), motion
        )
        if is_moving:
            previous = previous or self.current_window
        else:
            hold = Trajectory.from_pose(trajectory.joint_names, trajectory.positions[0])
            previous = TrajectoryWindow.from_trajectory(hold, start_time, None)
            self._previous_history, self._history = self._history, []
        window = replace(window.extend_back(previous, start_time), is_braking=is_braking)
        if delay_s := window.join_delay_s:
            window = replace(window, send_timeout_s=self.latency.get_send_timeout_s(delay_s))
        expiry_time = start_time - _HISTORY_DURATION_S
        expired_count = sum(sent.start_time < expiry_time for sent in self._history[1:])
        self._history, self.tracking_error = [*self._history[expired_count:], window], None
        return window

    def discard_windows(self, first_window: TrajectoryWindow) -> list[TrajectoryWindow]:
        """Remove and return `first_window` and its successors, none of which was sent."""
        index = self._history.index(first_window)
        discarded_windows = self._history[index:]
        self._history = self._history[:index] or self._previous_history
        return discarded_windows

    def rewind_after_pause(self, now: float) -> Trajectory | None:
        """Discard trajectories sent while the robot's clock was paused, if there are any.

        They start from a state that the robot has not reached, so they must be replaced.

        Returns:
            The remainder of the trajectory that was paused, or None if nothing was discarded.
        """
        robot_time = self._joints.get_robot_time(now)
        cutoff_time = robot_time + _PAUSE_THRESHOLD_S
        started = [sent for sent in self._history if sent.start_time < cutoff_time]
        if not started or len(started) == len(self._history):
            return None
        remainder = started[-1].trim_start(max(robot_time - started[-1].start_time, 0.0))
        if np.abs(remainder.positions[0] - self._joints.positions).max() > self._tolerances.path:
            return None
        self._history = started
        return remainder

    def get_join_time(self, now: float, is_moving: bool) -> float:
        """Return when a change that is computed `now` can take effect without a step.

        That is when it reaches the controllers, and not before the previous change takes effect.
        """
        previous_delay_s = min(-self.get_elapsed_s(now), MAX_JOIN_DELAY_S) if is_moving else 0.0
        return now + max(self.latency.get_join_delay_s(), previous_delay_s)

    def get_elapsed_s(self, now: float) -> float:
        """Return the seconds on the robot's clock since the current window left its predecessor."""
        return self._get_window_time(now) - self.current_window.join_delay_s

    def is_finished(self, now: float) -> bool:
        """Return whether the current window has elapsed, or the clock was reset."""
        window_time = self._get_window_time(now)
        return not -_CLOCK_JUMP_THRESHOLD_S < window_time < self.current_window.duration

    def get_remaining_trajectory(self, now: float) -> Trajectory:
        """Return the remainder of the current window, from the commanded state at `now`."""
        return self.current_window.trim_start(max(self._get_window_time(now), 0.0))

    def has_reached_goal(self) -> bool:
        """Return whether all joints were measured within the goal tolerance after the end time."""
        end_time = self.current_window.start_time + self.current_window.duration
        return self._joints.get_time_range()[0] >= end_time and bool(
            np.abs(self.goal_positions - self._joints.positions).max() <= self._tolerances.goal
        )

    def get_rest_positions(self) -> FloatArray:
        """Return the measured positions less their steady-state error, which would accumulate."""
        measured = self._joints.positions
        commanded = self.goal_positions if self._history else measured
        is_settled = np.abs(commanded - measured) <= _STEADY_STATE_ERROR_RAD
        return np.where(is_settled, commanded, measured)

    def estimate_command(self, robot: Robot, now: float) -> TrajectoryWindow:
        """Return the command for a join delay from `now`, after a tracking error.

        A joint that tracks continues the current window. Any other brakes from its measured state
        at once, since that window would push it against an obstacle, or make it step.
        """
        joints, tolerances = self._joints, self._tolerances
        commanded = self._sample_commands(np.array(joints.get_time_range()[1:]))[0]
        is_tracking = np.abs(commanded - joints.positions) <= min(tolerances.goal, tolerances.path)
        times = SAMPLE_PERIOD_S * np.arange(MAX_JOIN_DELAY_S / SAMPLE_PERIOD_S + 2)
        continued = self.current_window.sample(self._get_window_time(now) + times)
        braked = brake_from_state(joints.positions, joints.velocities, robot).sample(times)
        positions, velocities = np.where(is_tracking, continued, braked)
        command = Trajectory(robot.joint_names, times, positions, velocities)
        return TrajectoryWindow.from_trajectory(command, joints.get_robot_time(now), None)

    def update_tracking_error(self) -> None:
        """Compare the measurements with the commands at the time of measurement."""
        self.tracking_error = self._find_tracking_error()

    def _get_window_time(self, now: float) -> float:
        return self._joints.get_robot_time(now) - self.current_window.start_time

    def _find_tracking_error(self) -> str | None:
        start_time, trajectory = self.current_window.start_time, self.current_window
        oldest, newest = self._joints.get_time_range()
        if newest < start_time - _CLOCK_JUMP_THRESHOLD_S:
            return f"The joint state stamps jumped back by more than {_CLOCK_JUMP_THRESHOLD_S:g} s."
        window = np.linspace(oldest - _MAX_LAG_S, newest + _MAX_LEAD_S, _WINDOW_SAMPLE_COUNT)
        commanded, measured = self._sample_commands(window), self._joints.positions
        errors = np.maximum(commanded.min(axis=0) - measured, measured - commanded.max(axis=0))
        is_overdue = oldest > start_time + trajectory.duration + self._tolerances.goal_time
        tolerance = self._tolerances.goal if is_overdue else self._tolerances.path
        if errors.max() <= tolerance:
            return None
        return (
            f"Joint {trajectory.joint_names[errors.argmax()]!r} exceeds the"
            f" {'goal' if is_overdue else 'path'} tolerance:"
            f" position error {errors.max():.3f} rad > {tolerance:g} rad."
        )

    def _sample_commands(self, times: FloatArray) -> FloatArray:
        """Return the commanded positions (time_count, joint_count) at ascending robot `times`."""
        start_times = [window.start_time for window in self._history]
        indices = np.maximum(np.searchsorted(start_times, times, "right") - 1, 0)
        positions = [
            self._history[index].sample(times[indices == index] - start_times[index])[0]
            for index in np.unique(indices)
        ]
        return np.vstack(positions)
