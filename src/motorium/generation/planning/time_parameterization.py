"""Time parameterization: the demonstrated timing, slowed where it exceeds a limit."""

import math

import numpy as np
from scipy.interpolate import CubicSpline
from scipy.ndimage import maximum_filter1d

from motorium.generation.constants import SAMPLE_PERIOD_S
from motorium.robot.model import Robot
from motorium.robot.safety_margins import ACCELERATION_LIMIT_FRACTION, SPEED_LIMIT_FRACTION
from motorium.robot.trajectory import Trajectory
from motorium.utils.array_math import FloatArray, smooth_gaussian
from motorium.utils.path_system import compute_differences

_PATH_SIGMA_SAMPLES = 2  # Smooths corners, such as where a joint reaches its limit.
_SLOWDOWN_SIGMA_SAMPLES = 3  # Smooths the onset of a local slowdown.
_ENVELOPE_SAMPLES = 5  # A local slowdown covers this many samples.
_RELAXATION = 0.7  # The exponent on each slowdown. A full one overshoots, which nothing undoes.
_MAX_ITERATION_COUNT = 20  # Of local slowdown.
_MAX_RESIDUAL_SLOWDOWN = 1.005  # A smaller slowdown is applied to the whole trajectory.
_MAX_POINT_COUNT = 3000  # Velocity scaling adds no points beyond this: a large message is late.
_STATIONARY_RANGE_RAD = 1e-12  # A joint with a smaller range is held exactly constant.


def parameterize_path(
    path: FloatArray,
    robot: Robot,
    speed_factor: float,
    velocity_scale: float,
    is_shrunk: bool = False,
) -> tuple[Trajectory, FloatArray]:
    """Time-parameterize `path` within the velocity and acceleration limits of `robot`.

    Args:
        path: Joint positions in rad, shape (sample_count, joint_count), SAMPLE_PERIOD_S apart.
        speed_factor: Requested speed-up. Reduced locally where a limit is exceeded.
        velocity_scale: Factor in (0, 1] applied to all velocities afterwards.
        is_shrunk: `path` is within the limits at `speed_factor`, so it is smoothed at that pace.

    Returns:
        A trajectory that starts at t = 0, with zero initial and final velocity, and the time in
        seconds at which it passes each sample of `path`.
    """
    start, is_stationary = path[0], np.ptp(path, axis=0) < _STATIONARY_RANGE_RAD
    sigma = _PATH_SIGMA_SAMPLES * (max(speed_factor, 1) if is_shrunk else 1)
    padding = math.ceil(4 * sigma)  # The kernel's radius, so that both endpoints stay exact.
    path = smooth_gaussian(np.pad(path, ((padding, padding), (0, 0)), "edge"), sigma)
    samples = np.arange(len(path), dtype=float)
    curve = CubicSpline(samples, path, bc_type="clamped")
    tangent, curvature = curve(samples, 1), curve(samples, 2)

    periods_s = np.full(len(path), SAMPLE_PERIOD_S / speed_factor)
    for _ in range(_MAX_ITERATION_COUNT):
        velocities = tangent / periods_s[:, None]
        period_change = np.gradient(periods_s)[:, None]
        accelerations = (curvature - velocities * period_change) / periods_s[:, None] ** 2
        slowdown = _compute_slowdown(velocities, accelerations, robot)
        if slowdown.max() < _MAX_RESIDUAL_SLOWDOWN:
            break
        envelope = maximum_filter1d(slowdown, _ENVELOPE_SAMPLES)
        periods_s *= smooth_gaussian(envelope, _SLOWDOWN_SIGMA_SAMPLES) ** _RELAXATION
    periods_s /= velocity_scale

    sample_times = CubicSpline(samples, periods_s).antiderivative()(samples)
    dense_count = sample_times[-1] / SAMPLE_PERIOD_S
    point_count = int(min(dense_count, max(dense_count * velocity_scale, _MAX_POINT_COUNT))) + 2
    times = np.linspace(0, sample_times[-1], point_count)
    time_to_sample = CubicSpline(sample_times, samples)
    path_parameter = time_to_sample(times)
    positions = curve(path_parameter)
    velocities = curve(path_parameter, 1) * time_to_sample(times, 1)[:, None]
    positions[:, is_stationary] = start[is_stationary]
    velocities[:, is_stationary] = velocities[[0, -1]] = 0
    positions = np.clip(positions, robot.lower, robot.upper)
    trajectory = Trajectory(robot.joint_names, times, positions, velocities)
    speeds = trajectory.compute_peak_speeds() / velocity_scale
    accelerations = trajectory.compute_peak_accelerations() / velocity_scale**2
    residual = float(_compute_slowdown(speeds, accelerations, robot).max())
    return trajectory.scale_time(residual), residual * sample_times[padding:-padding]


def find_limiting_joint(path: FloatArray, robot: Robot, speed_factor: float) -> int:
    """Return the index of the joint whose limits add the most time to `path`."""
    steps, changes = compute_differences(smooth_gaussian(path, _PATH_SIGMA_SAMPLES))
    rate_hz = speed_factor / SAMPLE_PERIOD_S
    loads = _compute_loads(steps * rate_hz, changes[1:] * rate_hz**2, robot)
    excess = (loads.max(axis=1) - 1).clip(min=0)
    return int(np.bincount(loads.argmax(axis=1), excess).argmax())


def _compute_slowdown(
    velocities: FloatArray, accelerations: FloatArray, robot: Robot
) -> FloatArray:
    """Return for each sample the time scale, at least 1, that brings it within the limits."""
    return _compute_loads(velocities, accelerations, robot).max(axis=1, initial=1)


def _compute_loads(velocities: FloatArray, accelerations: FloatArray, robot: Robot) -> FloatArray:
    """Return for each sample and joint the time scale at which it just reaches a limit."""
    speed_ratios = np.abs(velocities) / (SPEED_LIMIT_FRACTION * robot.max_speed)
    acceleration_limits = ACCELERATION_LIMIT_FRACTION * robot.max_acceleration
    acceleration_ratios = np.abs(accelerations) / acceleration_limits
    return np.maximum(speed_ratios, np.sqrt(acceleration_ratios), dtype=np.float64)
