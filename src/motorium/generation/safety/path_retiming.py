"""Changes of speed along a validated trajectory, within the acceleration limits.

Path time is the time of the original trajectory. The speed scale is its rate: 1 is the original
speed, and 0 is rest.
"""

from bisect import bisect_right

import numpy as np

from motorium.generation.constants import SAMPLE_PERIOD_S
from motorium.robot.model import Robot
from motorium.robot.trajectory import Trajectory

_ACCELERATION_FRACTION = 0.95  # Of the limit. The remainder is for interpolation error.
_MIN_ACCELERATION_RESERVE = 0.02  # Of the limit, so that the speed scale can always change.
_MAX_SCALE_RATE_PER_S = 10.0  # Even a slow motion takes 0.1 s to stop, which limits the jerk.
_MIN_SPEED_RAD_S = 1e-9  # Avoids a division by zero for a joint at rest.
_BLOCK_SEGMENT_COUNT = 64  # A long path is analyzed in blocks, so that its start is not delayed.

type Schedule = list[tuple[float, float]]  # Path time and speed scale, SAMPLE_PERIOD_S apart.


class PathRetimer:
    """Computes schedules along `path`, and the trajectories that follow them."""

    def __init__(self, robot: Robot, path: Trajectory) -> None:
        self._robot, self.path = robot, path
        self._segment_times: list[float] = path.times[:-1].tolist()
        self._max_steps_by_block: dict[int, list[float]] = {}

    def compute_schedule(
        self, path_time: float, scale: float, target_scale: float, duration_s: float
    ) -> Schedule:
        """Approach `target_scale` for `duration_s`, then stop. Ends early with the path."""
        schedule, end_time = [(path_time, scale)], self.path.duration
        approach_step_count = duration_s / SAMPLE_PERIOD_S
        while True:
            target = target_scale if len(schedule) <= approach_step_count else 0.0
            max_step = 0.0 if target == scale else self._get_max_scale_step(path_time)
            next_scale = min(max(target, scale - max_step), scale + max_step)
            path_time += SAMPLE_PERIOD_S * (scale + next_scale) / 2
            scale = next_scale
            schedule.append((path_time, scale))
            if not scale or path_time >= end_time:
                return schedule

    def build_trajectory(self, schedule: Schedule) -> Trajectory:
        """Return the trajectory that follows `schedule`. It ends at rest."""
        path_times, scales = np.transpose(schedule)
        positions, velocities = self.path.sample(path_times)
        velocities *= scales[:, None]
        velocities[-1] = 0
        times = SAMPLE_PERIOD_S * np.arange(len(schedule), dtype=float)
        return Trajectory(self.path.joint_names, times, positions, velocities)

    def _get_max_scale_step(self, path_time: float) -> float:
        segment = bisect_right(self._segment_times, path_time) - 1
        block, index = divmod(segment, _BLOCK_SEGMENT_COUNT)
        if block not in self._max_steps_by_block:
            first = block * _BLOCK_SEGMENT_COUNT
            points = slice(first, first + _BLOCK_SEGMENT_COUNT + 3)  # With the next two segments.
            self._max_steps_by_block[block] = self._compute_max_scale_steps(points)
        return self._max_steps_by_block[block][index]

    def _compute_max_scale_steps(self, points: slice) -> list[float]:
        """Return the largest change of scale in a step that starts in each segment of `points`.

        A joint accelerates by `path acceleration * scale^2 + path velocity * scale rate`.
        """
        path, limits = self.path.select_points(points), self._robot.max_acceleration
        reserves = _ACCELERATION_FRACTION * limits - path.compute_peak_accelerations()
        reserves = np.maximum(reserves, _MIN_ACCELERATION_RESERVE * limits)
        rates = (reserves / np.maximum(path.compute_peak_speeds(), _MIN_SPEED_RAD_S)).min(axis=1)
        padded = np.append(rates, rates[[-1, -1]])  # A step may extend into the next two segments.
        rates = np.min([rates, padded[1:-1], padded[2:]], axis=0).clip(max=_MAX_SCALE_RATE_PER_S)
        max_steps: list[float] = (SAMPLE_PERIOD_S * rates).tolist()
        return max_steps


def sample_schedule(schedule: Schedule, elapsed_s: float) -> tuple[float, float]:
    """Return the path time and the speed scale at `elapsed_s` after the start of `schedule`."""
    index, fraction = divmod(max(elapsed_s, 0.0) / SAMPLE_PERIOD_S, 1)
    if index >= len(schedule) - 1:
        return schedule[-1]
    (path_time, start_scale), (_, end_scale) = schedule[int(index) : int(index) + 2]
    scale = start_scale + fraction * (end_scale - start_scale)
    return path_time + fraction * SAMPLE_PERIOD_S * (start_scale + scale) / 2, scale
