"""Windows along a planned path, at the speed that separation from people allows."""

import math
from collections.abc import Iterator
from functools import partial

import numpy as np

from motorium.generation.constants import MAX_WINDOW_DURATION_S, SAMPLE_PERIOD_S
from motorium.generation.execution.trajectory_monitor import TrajectoryMonitor
from motorium.generation.messages import TrajectoryWindow
from motorium.generation.safety.braking import brake_along_path
from motorium.generation.safety.path_retiming import PathRetimer, Schedule, sample_schedule
from motorium.generation.safety.separation_monitor import (
    REACTION_TIME_S,
    SPEED_SCALES,
    Clearance,
    SeparationMonitor,
    StopCandidate,
)
from motorium.robot.model import Robot
from motorium.robot.trajectory import Trajectory
from motorium.utils.array_math import FloatArray

_MIN_CHECK_PERIOD_S = 0.02  # Inputs may arrive at 1 kHz, and a check takes about a millisecond.
_RENEWAL_PERIOD_S = 0.1  # So that several renewals in a row may be lost.
# A window brakes after the first of these that lets it end within MAX_WINDOW_DURATION_S, and near
# people after the last. Each outlasts a renewal period and a stall of 0.5 s.
_HORIZONS_S = (1.4, 1.2, 0.95, 0.7)
_POSE_COUNT = 10  # Poses at which the clearance is measured, from now until the robot can rest.


class SpeedGovernor:
    """Follows one planned path at a time, in windows that each end at rest.

    Each window is recorded in `monitor`. Its successor starts from the state that it commands, so
    a motion that came to rest for lack of a renewal resumes from there.

    Args:
        bounded_windows: If false, a window at full speed extends to the end of the path.
    """

    def __init__(
        self,
        robot: Robot,
        monitor: TrajectoryMonitor,
        separation: SeparationMonitor,
        bounded_windows: bool,
    ) -> None:
        self._bounded_windows = bounded_windows
        self._robot, self._monitor, self._separation = robot, monitor, separation
        self._retimer = PathRetimer(robot, Trajectory.from_pose(robot.joint_names, robot.home))
        self._schedule: Schedule | None = None  # Of the current window. None for the whole path.
        self._target_scale = 1.0
        self._last_check_time = -math.inf
        self._save_state()

    @property
    def is_path_end_sent(self) -> bool:
        """Whether the current trajectory ends where the path ends."""
        return not self._schedule or self._schedule[-1][0] >= self._retimer.path.duration

    @property
    def goal_positions(self) -> FloatArray:
        """The final positions of the path."""
        return self._retimer.path.positions[-1]

    def get_progress(self, now: float) -> float:
        """Return the completed fraction of the path, from 0 to 1."""
        return min(self._get_path_state(now)[0] / self._retimer.path.duration, 1.0)

    def get_remaining_path(self, now: float) -> Trajectory:
        """Return the remainder of the path at its original speed, including the unsent part."""
        return self._retimer.path.trim_start(self._get_path_state(now)[0])

    def start_path(
        self, path: Trajectory, now: float, join_time: float, is_moving: bool
    ) -> TrajectoryWindow:
        """Return the first window of `path`. If `is_moving`, it replaces one in mid-motion."""
        self._save_state()
        self._retimer, self._schedule = PathRetimer(self._robot, path), None
        self._separation.reset_speed_scale()
        scale, self._target_scale = 1.0, self._select_speed_scale(0.0, 1.0, join_time)
        if self._target_scale < 1 and not path.velocities[0].any():
            scale, self._target_scale = 0.0, self._select_speed_scale(0.0, 0.0, join_time)
        trajectory = path if self._is_unbounded() else self._compute_window(0.0, scale)
        return self._monitor.start_window(trajectory, now, join_time, path, is_moving)

    def undo_change(self) -> None:
        """Undo the last `start_path` or `update_speed`, whose window was not sent."""
        self._retimer, self._schedule, self._target_scale = self._saved_state

    def request_separation_check(self) -> None:
        """Make the next separation check due at once."""
        self._last_check_time = -math.inf

    def renew_window(self, measurement_time: float) -> TrajectoryWindow | None:
        """Return the successor of the current window, if it is due.

        Args:
            measurement_time: When the robot's clock was last read. A window that starts then is
                never in the controller's future, and none is sent without joint states.
        """
        is_due = self._monitor.get_elapsed_s(measurement_time) >= _RENEWAL_PERIOD_S
        if not is_due or not self._target_scale or self._is_unbounded():
            return None
        path_time, scale = self._get_path_state(measurement_time)
        if path_time >= self._retimer.path.duration:
            return None
        trajectory = self._compute_window(path_time, scale)
        return self._monitor.start_window(trajectory, measurement_time, measurement_time, None)

    def update_speed(self, now: float) -> Trajectory | None:
        """Check the separation, and return a replacement for the window if the speed changes."""
        if now - self._last_check_time < _MIN_CHECK_PERIOD_S:
            return None
        path_time, scale = self._get_path_state(now)
        if path_time >= self._retimer.path.duration:
            self._separation.reset_speed_scale()
            return None
        self._save_state()
        previous_scale = self._target_scale
        self._target_scale = self._select_speed_scale(path_time, scale, now)
        if self._target_scale == previous_scale:
            return None
        return self._compute_window(path_time, scale)

    def admit_trajectory(self, trajectory: Trajectory, now: float) -> bool:
        """Set the speed scale to 1 if `trajectory` may run until the next check, else to 0.

        This is for trajectories that are not retimed: live mirroring, smooth stops and blends.
        """
        if not self._separation.has_people(now):
            self._separation.reset_speed_scale()
            return True
        braking = brake_along_path(trajectory.trim_start(REACTION_TIME_S), self._robot)
        braking_poses, _ = braking.sample(np.linspace(0, braking.duration, _POSE_COUNT - 2))
        poses = np.vstack([trajectory.sample(np.array([0, REACTION_TIME_S / 2]))[0], braking_poses])
        clearances = self._separation.compute_path_clearances(poses, now)
        candidate = StopCandidate(1.0, REACTION_TIME_S + braking.duration, clearances[-1])
        return self._separation.select_speed_scale([candidate], now) > 0

    def brake_if_too_close(self, now: float) -> Trajectory | None:
        """Apply `admit_trajectory` to the current trajectory, and return a stop if it fails."""
        if now - self._last_check_time < _MIN_CHECK_PERIOD_S:
            return None
        if not self._separation.has_people(now) or self._monitor.is_finished(now):
            return None
        self._last_check_time = now
        remainder = self._monitor.get_remaining_trajectory(now)
        if self.admit_trajectory(remainder, now):
            return None
        braking = brake_along_path(remainder, self._robot)
        return braking if braking.duration < remainder.duration - SAMPLE_PERIOD_S else None

    def _save_state(self) -> None:
        self._saved_state = self._retimer, self._schedule, self._target_scale

    def _get_path_state(self, now: float) -> tuple[float, float]:
        """Return the commanded path time and speed scale."""
        elapsed_s = max(self._monitor.get_elapsed_s(now), 0.0)
        return sample_schedule(self._schedule, elapsed_s) if self._schedule else (elapsed_s, 1.0)

    def _select_speed_scale(self, path_time: float, scale: float, now: float) -> float:
        self._last_check_time = now
        if not self._separation.has_people(now):
            self._separation.reset_speed_scale()
            return 1.0
        return self._separation.select_speed_scale(
            self._iter_candidates(path_time, scale, now), now
        )

    def _iter_candidates(
        self, path_time: float, scale: float, now: float
    ) -> Iterator[StopCandidate]:
        """Yield a candidate for each of SPEED_SCALES. The first, the fastest, travels farthest."""
        clearances: list[Clearance] = []
        for target_scale in SPEED_SCALES:
            schedule = self._retimer.compute_schedule(
                path_time, scale, target_scale, REACTION_TIME_S
            )
            end_time, stop_time_s = schedule[-1][0], (len(schedule) - 1) * SAMPLE_PERIOD_S
            if not clearances:
                path_times = np.linspace(path_time, end_time, _POSE_COUNT)
                poses, _ = self._retimer.path.sample(path_times)
                clearances = self._separation.compute_path_clearances(poses, now)
            interval_index = int(path_times[1:-1].searchsorted(end_time))
            yield StopCandidate(target_scale, stop_time_s, clearances[interval_index])

    def _is_unbounded(self) -> bool:
        return self._target_scale == 1 and not self._bounded_windows

    def _compute_window(self, path_time: float, scale: float) -> Trajectory:
        """Approach the target scale until the horizon, and then brake."""
        compute_schedule = partial(
            self._retimer.compute_schedule, path_time, scale, self._target_scale
        )
        if self._is_unbounded():
            self._schedule = compute_schedule(math.inf)
        else:
            max_duration_s = MAX_WINDOW_DURATION_S - self._monitor.latency.get_join_delay_s()
            for horizon_s in _HORIZONS_S if self._target_scale == 1 else _HORIZONS_S[-1:]:
                self._schedule = compute_schedule(horizon_s)
                if len(self._schedule) * SAMPLE_PERIOD_S <= max_duration_s:
                    break
        assert self._schedule
        return self._retimer.build_trajectory(self._schedule)
