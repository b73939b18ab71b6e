"""Closed-loop route tracking for the mobile base."""

import numpy as np

from motorium.errors import MotionError
from motorium.generation.execution.scene_monitor import SENSOR_TIMEOUT_S, SceneMonitor
from motorium.generation.messages import Outcome
from motorium.generation.safety.separation_monitor import (
    REACTION_TIME_S,
    SPEED_SCALES,
    SeparationMonitor,
    StopCandidate,
)
from motorium.generation.safety.trajectory_validator import ROUTE_CLEARANCE_M, TrajectoryValidator
from motorium.messages import BaseVelocity, ErrorCode
from motorium.robot import base_route
from motorium.robot.profile import MobileBaseConfig
from motorium.scene.planar_transforms import rotate_about_z, wrap_angle
from motorium.utils.array_math import FloatArray, compute_norm

_LIMIT_FRACTION = 0.8  # Of the base's limits. The remainder is for feedback.
_GAIN_PER_S = 3.0  # A tick of 0.1 s corrects less than a third of an error.
_STEERING_GAIN_PER_M2 = 20.0  # Steers out a sideways error within about half a meter.
_GOAL_TOLERANCE_M = 0.005  # At the edge of the footprint.
_SETTLING_TIMEOUT_S = 2.0  # To reach the goal tolerance after the reference has ended.
_SEGMENT_PADDING_S = 0.1  # Added to each segment, so that none is shorter than a tick.
_CHECKS_PER_UNIT = 50  # Per meter or radian: steps of 2 cm for a limb with a reach of 1 m.


class BaseController:
    """Tracks a route as straight segments of the base's pivot, each from rest to rest.

    Near a person, the reference advances along the route more slowly, or waits.

    Attributes:
        outcome: None until the route has ended.

    Raises:
        MotionError: The route is obstructed.
    """

    def __init__(
        self,
        route: FloatArray,
        base: MobileBaseConfig,
        scene_monitor: SceneMonitor,
        validator: TrajectoryValidator,
        separation: SeparationMonitor,
        joint_positions: FloatArray,
        velocity_scale: float,
    ) -> None:
        self._base, self._scene, self._validator = base, scene_monitor, validator
        self._separation, self._joint_positions = separation, joint_positions
        self.outcome: Outcome | None = None
        self._pivot = base_route.get_pivot(base)
        self._body_radius_m = separation.compute_body_radius(joint_positions, self._pivot)
        self._max_speed = velocity_scale * base.speed
        self._max_turn_rate = velocity_scale * base.turn_rate
        start_pose = scene_monitor.odometry.pose
        self._waypoints = base_route.compute_pivot_waypoints(start_pose, route, base)
        self._times = np.append(0, self._compute_segment_durations().cumsum())
        self._last_robot_time: float | None = None
        self._route_time_s = 0.0  # Advances at `_speed_scale` times the robot's clock.
        self._speed_scale, self._reference_speed = 1.0, 0.0
        self._last_twist: FloatArray = np.zeros(3)
        self._check_remaining_route(0.0)

    def advance(self, now: float) -> list[BaseVelocity]:
        """Run one control step, and return the velocity command, if the odometry is new."""
        if not self._scene.has_fresh_odometry(now):
            message = f"No odometry on {self._base.odometry!r} within {SENSOR_TIMEOUT_S:g} s."
            return self._end_route(ErrorCode.TRACKING_ERROR, message)
        odometry = self._scene.odometry
        robot_time = odometry.stamp or now
        step_s = 0.0 if self._last_robot_time is None else robot_time - self._last_robot_time
        self._last_robot_time = robot_time
        if not step_s:
            return []
        self._route_time_s = elapsed_s = self._route_time_s + self._speed_scale * step_s
        if self._scene.obstacles is not self._checked_obstacles:
            try:
                self._check_remaining_route(elapsed_s)
            except MotionError as obstruction:
                return self._end_route(ErrorCode.REFUSED, str(obstruction))

        reference_pose, feedforward = self._sample_reference(elapsed_s)
        error: FloatArray = reference_pose - base_route.compute_pivot_pose(
            odometry.pose, self._base
        )
        error[2] = wrap_angle(error[2])
        error = rotate_about_z(error, -odometry.pose[2])
        error_m = _compute_rim_norm(error, self._base.radius)
        # At rest, a differential base cannot correct a sideways error. The arm makes up for it.
        correctable = error * [1, self._base.kind == "holonomic", 1]
        correctable_m = _compute_rim_norm(correctable, self._base.radius)
        overdue_s = elapsed_s - self._times[-1]
        if violation := _find_violation(step_s, error_m, overdue_s):
            message = f"The base is {error_m:.3f} m from its reference pose: {violation}."
            return self._end_route(ErrorCode.TRACKING_ERROR, message)
        if overdue_s >= 0 and correctable_m <= _GOAL_TOLERANCE_M:
            return self._end_route(ErrorCode.OK, "")

        self._update_speed_scale(feedforward, step_s, now)
        if blocked := self._separation.find_timeout(now):
            return self._end_route(*blocked)
        twist = self._speed_scale * rotate_about_z(feedforward, -odometry.pose[2])
        twist += _GAIN_PER_S * correctable * (self._speed_scale > 0)
        twist[:2] -= np.cross([0, 0, twist[2]], self._pivot)[:2]
        if self._base.kind == "differential":
            twist[1:] = 0, twist[2] + _STEERING_GAIN_PER_M2 * twist[0] * error[1]
        self._last_twist = self._limit_twist(twist, step_s)
        return [BaseVelocity(self._last_twist)]

    def abort(self) -> list[BaseVelocity]:
        """Return the command that stops the base."""
        return [BaseVelocity(np.zeros(3))]

    def _end_route(self, error_code: ErrorCode, message: str) -> list[BaseVelocity]:
        self.outcome = Outcome(error_code, message)
        return self.abort()

    def _update_speed_scale(self, feedforward: FloatArray, step_s: float, now: float) -> None:
        """Approach the scale that separation allows, within the acceleration limit."""
        target_scale = self._select_speed_scale(feedforward, now)
        speed = _compute_rim_norm(feedforward, self._base.radius)
        if not speed or self._speed_scale == target_scale == 1:
            self._speed_scale = target_scale
        else:
            max_change = _LIMIT_FRACTION * self._base.acceleration * step_s
            lower, upper = self._reference_speed - max_change, self._reference_speed + max_change
            self._speed_scale = min(max(target_scale, lower / speed), upper / speed, 1.0)
        self._reference_speed = self._speed_scale * speed

    def _select_speed_scale(self, feedforward: FloatArray, now: float) -> float:
        """Return the highest scale from which the base stops in time, in whichever direction."""
        separation, base = self._separation, self._base
        if not separation.has_people(now):
            separation.reset_speed_scale()
            return 1.0
        _, next_feedforward = self._sample_reference(self._route_time_s + REACTION_TIME_S)
        velocity = np.abs(np.array([feedforward, next_feedforward], float)).max(axis=0)
        braking_time_s = _compute_rim_norm(velocity, base.radius) / base.acceleration
        braking_time_s /= _LIMIT_FRACTION
        link_speed = _compute_rim_norm(velocity, self._body_radius_m)
        clearance = separation.compute_body_clearance(self._joint_positions, now)
        candidates = []
        for scale in SPEED_SCALES:
            travel_m = scale * link_speed * (REACTION_TIME_S + scale * braking_time_s / 2)
            remaining = clearance._replace(aged_distance_m=clearance.aged_distance_m - travel_m)
            stop_time_s = REACTION_TIME_S + scale * braking_time_s
            candidates.append(StopCandidate(scale, stop_time_s, remaining))
        return separation.select_speed_scale(candidates, now)

    def _compute_segment_durations(self) -> FloatArray:
        """Return the durations in seconds at which the half-cosine profile is within the limits."""
        base, segments = self._base, np.diff(self._waypoints, axis=0)
        turns = np.abs(segments[:, 2])
        distances = compute_norm(segments[:, :2]) + compute_norm(self._pivot) * turns
        at_max_speed = np.maximum(distances / self._max_speed, turns / self._max_turn_rate)
        accelerating = np.pi * np.sqrt((distances + base.radius * turns) / 2 / base.acceleration)
        min_durations = np.maximum(np.pi / 2 * at_max_speed, accelerating)
        return min_durations / _LIMIT_FRACTION + _SEGMENT_PADDING_S

    def _limit_twist(self, twist: FloatArray, step_s: float) -> FloatArray:
        """Scale `twist` to the speed limits, then its change to the acceleration limit."""
        speed_ratio = float(compute_norm(twist[:2])) / self._max_speed
        change = twist / max(1, speed_ratio, abs(twist[2]) / self._max_turn_rate) - self._last_twist
        speed_change = max(compute_norm(change[:2]), self._base.radius * abs(change[2]))
        acceleration_ratio = speed_change / (self._base.acceleration * step_s)
        return self._last_twist + change / max(1, acceleration_ratio)

    def _check_remaining_route(self, elapsed_s: float) -> None:
        self._checked_obstacles = obstacles = self._scene.obstacles
        reference_pose, _ = self._sample_reference(elapsed_s)
        waypoints = np.vstack([reference_pose, self._waypoints[self._times > elapsed_s]])
        poses = base_route.sample_base_poses(waypoints, self._base, _CHECKS_PER_UNIT)
        self._validator.check_route(poses, self._joint_positions, obstacles)

    def _sample_reference(self, elapsed_s: float) -> tuple[FloatArray, FloatArray]:
        """Return the pivot's pose and velocity, with a half-cosine profile on each segment."""
        times = self._times
        index = int(np.clip(times.searchsorted(elapsed_s, "right") - 1, 0, len(times) - 2))
        duration_s = times[index + 1] - times[index]
        displacement = self._waypoints[index + 1] - self._waypoints[index]
        phase = np.pi * np.clip((elapsed_s - times[index]) / duration_s, 0, 1)
        velocity = displacement * np.pi * np.sin(phase) / (2 * duration_s)
        return self._waypoints[index] + displacement * (1 - np.cos(phase)) / 2, velocity


def _compute_rim_norm(motion: FloatArray, radius_m: float) -> float:
    """Return the largest speed or displacement within `radius_m` of a `motion` (x, y, yaw)."""
    return float(compute_norm(motion[:2]) + radius_m * abs(motion[2]))


def _find_violation(step_s: float, error_m: float, overdue_s: float) -> str | None:
    if step_s < 0:
        return f"the odometry stamp went back by {-step_s:.3f} s"
    if error_m > ROUTE_CLEARANCE_M:
        return f"the path tolerance is {ROUTE_CLEARANCE_M:g} m"
    if overdue_s > _SETTLING_TIMEOUT_S:
        return f"it did not settle to {_GOAL_TOLERANCE_M:g} m within {_SETTLING_TIMEOUT_S:g} s"
    return None
