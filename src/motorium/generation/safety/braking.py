"""Trajectories that replace one in mid-motion. Each starts at t = 0 from the robot's state."""

import numpy as np

from motorium.generation.constants import MAX_WINDOW_DURATION_S, SAMPLE_PERIOD_S
from motorium.generation.safety.trajectory_validator import TrajectoryValidator
from motorium.robot.model import Robot
from motorium.robot.trajectory import Trajectory
from motorium.utils.array_math import FloatArray

_BRAKING_DURATIONS_S = 0.04 * 1.3 ** np.arange(20)  # Candidates, in ascending order.
_MIN_SMOOTH_STOP_DURATION_S = 0.5  # Long enough to plan the next motion.
_BRAKING_ACCELERATION_FRACTION = 0.97  # Of the acceleration limit.
_BLEND_ACCELERATION_FRACTION = 0.85  # Of the limit. The remainder is reserved for a stop.


def brake_along_path(trajectory: Trajectory, robot: Robot, smooth_stop: bool = False) -> Trajectory:
    """Decelerate to rest along the path of `trajectory`, which is known to be collision-free.

    Stop as soon as the limits allow or, with `smooth_stop`, with continuous acceleration.
    """
    stopping_time_s = (np.abs(trajectory.velocities[0]) / robot.max_acceleration).max()
    min_duration_s = _MIN_SMOOTH_STOP_DURATION_S if smooth_stop else stopping_time_s
    max_acceleration = _BRAKING_ACCELERATION_FRACTION * robot.max_acceleration
    duration_range_s = min_duration_s, max(trajectory.duration, MAX_WINDOW_DURATION_S)
    for duration_s in _BRAKING_DURATIONS_S[
        slice(*_BRAKING_DURATIONS_S.searchsorted(duration_range_s))
    ]:
        step_count = int(duration_s / SAMPLE_PERIOD_S) + 1
        phase = np.arange(step_count + 1) / step_count
        scale = 1 - phase**2 * (3 - 2 * phase) if smooth_stop else 1 - phase
        scale_integral = phase - phase**3 + phase**4 / 2 if smooth_stop else phase - phase**2 / 2
        positions, velocities = trajectory.sample(duration_s * scale_integral)
        times = duration_s * phase
        braking = Trajectory(robot.joint_names, times, positions, velocities * scale[:, None])
        if (braking.compute_peak_accelerations() <= max_acceleration).all():
            return braking
    return trajectory  # It already decelerates at the limit.


def brake_from_state(positions: FloatArray, velocities: FloatArray, robot: Robot) -> Trajectory:
    """Stop each joint in minimum time, for a robot that has left the validated path."""
    velocities = np.clip(velocities, -robot.max_speed, robot.max_speed)
    max_speed_step = _BRAKING_ACCELERATION_FRACTION * robot.max_acceleration * SAMPLE_PERIOD_S
    step_counts = np.abs(velocities) // max_speed_step + 1
    min_step_count = _BRAKING_DURATIONS_S[0] / SAMPLE_PERIOD_S
    times = SAMPLE_PERIOD_S * np.arange(max(step_counts.max(), min_step_count) + 1)
    braking_times = np.minimum(times[:, None], SAMPLE_PERIOD_S * step_counts)
    scale = 1 - braking_times / (SAMPLE_PERIOD_S * step_counts)
    path = positions + velocities * braking_times * (1 + scale) / 2
    clipped = np.clip(path, robot.lower, robot.upper)
    return Trajectory(robot.joint_names, times, clipped, velocities * scale * (path == clipped))


def blend_trajectories(
    braking: Trajectory, plan: Trajectory, validator: TrajectoryValidator, velocity_scale: float
) -> Trajectory:
    """Superimpose `braking` on `plan`, which starts where it ends, so that the plan starts now.

    Raises:
        MotionError: The sum fails validation at `velocity_scale` times the speed limits.
    """
    extra_times = braking.times[braking.times > plan.duration + SAMPLE_PERIOD_S / 2]
    times = np.append(plan.times, extra_times)
    overlap = slice(int(times.searchsorted(braking.duration)) + 1)
    positions = np.pad(plan.positions, ((0, len(extra_times)), (0, 0)), "edge")
    velocities = np.pad(plan.velocities, ((0, len(extra_times)), (0, 0)), "edge")
    braking_positions, braking_velocities = braking.sample(times[overlap])
    positions[overlap] += braking_positions - plan.positions[0]
    velocities[overlap] += braking_velocities
    velocities[-1] = 0
    segment = Trajectory(plan.joint_names, times[overlap], positions[overlap], velocities[overlap])
    validator.check_segment(segment, velocity_scale, _BLEND_ACCELERATION_FRACTION)
    return Trajectory(plan.joint_names, times, positions, velocities)
