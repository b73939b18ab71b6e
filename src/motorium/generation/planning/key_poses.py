"""Reduction of a trajectory to key poses, for a player that comes to rest at every point.

joint_trajectory_controller joins two points at rest by a quintic along the straight line.
"""

from itertools import pairwise

import numpy as np

from motorium.errors import MotionError
from motorium.generation.constants import SAMPLE_PERIOD_S
from motorium.generation.safety.trajectory_validator import TrajectoryValidator
from motorium.robot.model import Robot
from motorium.robot.trajectory import Trajectory
from motorium.utils.array_math import (
    FloatArray,
    compute_minimum_jerk,
    compute_minimum_jerk_duration,
)

_CANDIDATE_PERIOD_S = 0.05  # Between the poses that may become key poses.
_MAX_SEGMENT_CANDIDATE_COUNT = 40  # Makes the search linear in the duration.
_PATH_TOLERANCE_RAD = 0.15  # Of a straight line from the path. It is reduced where that collides.
_TOLERANCE_REDUCTION_FACTOR = 0.3  # Each reduction costs another search.
_MIN_PATH_TOLERANCE_RAD = 0.001  # Below this, even the lines between all candidates collide.
# A segment's cost is its squared position error integrated over time, plus these two.
_DELAY_COST_RAD2 = 0.1  # Per second by which the limits lengthen it.
_STOP_COST_RAD2_S = 0.002  # Keeps a slow motion from stopping at every candidate.
_LIMIT_FRACTION = 0.97  # Leaves room for the rounding of the file and for the validator's bounds.
_MIN_SEGMENT_SAMPLE_COUNT = 20  # Cubics through this many samples follow a quintic closely.


def select_key_poses(
    trajectory: Trajectory, robot: Robot, validator: TrajectoryValidator
) -> Trajectory:
    """Return poses of `trajectory`, timed so that the quintics between them pass `validator`.

    Raises:
        MotionError: The straight lines collide even at the least path tolerance.
    """
    start_time = trajectory.times[0]
    count = int(np.ceil((trajectory.duration - start_time) / _CANDIDATE_PERIOD_S)) + 1
    times = start_time + _CANDIDATE_PERIOD_S * np.arange(max(count, 2))
    poses = trajectory.sample(times)[0] if count > 1 else trajectory.positions[[0, 0]]
    tolerances_rad = np.full(len(poses), _PATH_TOLERANCE_RAD)
    safe_segments: set[tuple[int, int]] = set()
    while True:
        indices = _find_key_indices(poses, robot, tolerances_rad)
        for start, end in sorted(set(pairwise(indices)) - safe_segments):
            segment = _time_key_poses(times[[start, end]], poses[[start, end]], robot)
            try:
                validator.check_trajectory(interpolate_key_poses(segment))
                safe_segments.add((start, end))
            except MotionError:
                if tolerances_rad[start:end].max() < _MIN_PATH_TOLERANCE_RAD:
                    raise
                tolerances_rad[start:end] *= _TOLERANCE_REDUCTION_FACTOR
        if safe_segments.issuperset(pairwise(indices)):
            return _time_key_poses(times[indices], poses[indices], robot)


def interpolate_key_poses(key_poses: Trajectory) -> Trajectory:
    """Return the densely sampled motion that comes to rest at each of `key_poses`."""
    times, positions = [key_poses.times[:1]], [key_poses.positions[:1]]
    velocities = [0 * positions[0]]
    for (start_time, end_time), (start, end) in zip(
        pairwise(key_poses.times), pairwise(key_poses.positions), strict=True
    ):
        duration_s = end_time - start_time
        count = max(round(duration_s / SAMPLE_PERIOD_S), _MIN_SEGMENT_SAMPLE_COUNT)
        phase = np.arange(1, count + 1) / count
        times.append(start_time + duration_s * phase)
        positions.append(start + np.outer(compute_minimum_jerk(phase), end - start))
        velocities.append(np.outer(30 * (phase * (1 - phase)) ** 2, (end - start) / duration_s))
    arrays = map(np.concatenate, (times, positions, velocities))
    return Trajectory(key_poses.joint_names, *arrays)


def _time_key_poses(times: FloatArray, poses: FloatArray, robot: Robot) -> Trajectory:
    """Lengthen each interval of `times` that is too short for the limits."""
    durations_s = np.maximum(np.diff(times), _compute_min_durations(np.diff(poses, axis=0), robot))
    return Trajectory(
        robot.joint_names, np.append(times[0], durations_s).cumsum(), poses, 0 * poses
    )


def _find_key_indices(poses: FloatArray, robot: Robot, tolerances_rad: FloatArray) -> list[int]:
    """Return the indices of the key poses of least total cost, by dynamic programming."""
    segment_costs = [
        _compute_segment_costs(poses, length, robot, tolerances_rad)
        for length in range(1, min(_MAX_SEGMENT_CANDIDATE_COUNT + 1, len(poses)))
    ]
    best = [(0.0, 0)]  # For each pose, the least cost up to it and the key pose before it.
    for end in range(1, len(poses)):
        starts = range(max(end - len(segment_costs), 0), end)
        best.append(min((best[i][0] + segment_costs[end - i - 1][i], i) for i in starts))
    indices = [len(poses) - 1]
    while indices[-1]:
        indices.append(best[indices[-1]][1])
    return indices[::-1]


def _compute_segment_costs(
    poses: FloatArray, length: int, robot: Robot, tolerances_rad: FloatArray
) -> FloatArray:
    """Return the cost of going from each pose to the one `length` later, or inf if too inexact."""
    starts = poses[:-length]
    chords = poses[length:] - starts
    squared_lengths = np.maximum((chords**2).sum(axis=1), np.finfo(float).tiny)
    delays_s = _compute_min_durations(chords, robot) - length * _CANDIDATE_PERIOD_S
    costs = _STOP_COST_RAD2_S + _DELAY_COST_RAD2 * np.maximum(delays_s, 0)
    progress = np.zeros(len(starts))  # It never decreases, so a reversal counts as a deviation.
    for step, phase in enumerate(compute_minimum_jerk(np.arange(1, length) / length), 1):
        offsets = poses[step : step - length] - starts
        costs += _CANDIDATE_PERIOD_S * ((offsets - phase * chords) ** 2).sum(axis=1)
        progress = np.clip((offsets * chords).sum(axis=1) / squared_lengths, progress, 1)
        deviations = np.abs(offsets - progress[:, None] * chords).max(axis=1)
        costs[deviations > tolerances_rad[step : step - length]] = np.inf
    return costs


def _compute_min_durations(displacements: FloatArray, robot: Robot) -> FloatArray:
    limits = _LIMIT_FRACTION * robot.max_speed, _LIMIT_FRACTION * robot.max_acceleration
    return compute_minimum_jerk_duration(displacements, *limits)
