"""The safety gate: validation of every planned motion against the limits and for collisions."""

import numpy as np

from motorium.errors import MotionError
from motorium.robot.collision import CollisionChecker
from motorium.robot.continuous_collision import find_first_collision
from motorium.robot.max_reach import compute_max_reach
from motorium.robot.model import Robot
from motorium.robot.route_clearance import RouteLimits, find_route_violation
from motorium.robot.trajectory import Trajectory
from motorium.scene import Obstacle
from motorium.scene.obstacle_selection import filter_nearby_obstacles
from motorium.utils.array_math import FloatArray, IndexArray

ROUTE_CLEARANCE_M = 0.05  # From obstacles while driving, and so also the base's path tolerance.

_CLEARANCE_HYSTERESIS_M = 0.005  # A base that starts too close may lose this much while leaving.
_MEASURED_LIMIT_TOLERANCE_RAD = 0.05  # A measured position may exceed its limit by this much.
_PLANNED_LIMIT_TOLERANCE_RAD = 1e-6  # Floating-point error.


class TrajectoryValidator:
    """Checks motion as a controller would interpolate it, between the points as well as at them.

    Each check raises `MotionError` for the first violation, naming the joint or the links.
    Not thread-safe.
    """

    def __init__(self, robot: Robot) -> None:
        self._robot, self.collision_checker = robot, CollisionChecker(robot)
        self._reach_m = compute_max_reach(robot)

    def set_obstacles(self, obstacles: tuple[Obstacle, ...], base_pose: FloatArray) -> None:
        """Set the obstacles and the base pose (x, y, heading) for the following checks."""
        nearby = filter_nearby_obstacles(obstacles, base_pose[None], self._reach_m)
        self.collision_checker = self.collision_checker.with_obstacles(nearby, base_pose)

    def check_route(
        self, base_poses: FloatArray, joint_positions: FloatArray, obstacles: tuple[Obstacle, ...]
    ) -> None:
        """Check that `base_poses` keep ROUTE_CLEARANCE_M, or move away if they start closer."""
        if not np.isfinite(base_poses).all():
            raise MotionError("The route contains a value that is not finite.")
        if not len(base_poses):
            return
        nearby = filter_nearby_obstacles(obstacles, base_poses, self._reach_m)
        checker = self.collision_checker = self.collision_checker.with_obstacles(
            nearby, base_poses[0]
        )
        limits = RouteLimits(ROUTE_CLEARANCE_M, _CLEARANCE_HYSTERESIS_M)
        violation = find_route_violation(
            checker, base_poses, joint_positions, self._reach_m, limits
        )
        if violation:
            (link, obstacle), clearance_m, min_clearance_m = violation
            raise MotionError(
                f"The route brings {link} too close to {obstacle}:"
                f" clearance {clearance_m:.3f} m, minimum {min_clearance_m:.3f} m."
            )

    def check_trajectory(self, trajectory: Trajectory) -> None:
        """Check that a controller accepts `trajectory`, and apply `check_segment` to all of it."""
        if reason := trajectory.find_rejection_reason(self._robot.joint_names):
            raise MotionError(f"A controller would reject the trajectory: {reason}.")
        self.check_segment(trajectory)

    def check_segment(
        self, trajectory: Trajectory, velocity_scale: float = 1.0, acceleration_scale: float = 1.0
    ) -> None:
        """Check the position limits, the scaled speed and acceleration limits, and collisions."""
        self._check_positions(trajectory.compute_control_points(), _PLANNED_LIMIT_TOLERANCE_RAD)
        speed_limits = velocity_scale * self._robot.max_speed
        self._check_peaks("speed", "rad/s", trajectory.compute_peak_speeds(), speed_limits)
        accelerations = trajectory.compute_peak_accelerations()
        acceleration_limits = acceleration_scale * self._robot.max_acceleration
        self._check_peaks("acceleration", "rad/s^2", accelerations, acceleration_limits)
        if links := find_first_collision(self.collision_checker, trajectory):
            raise MotionError("The trajectory brings {} into collision with {}.".format(*links))

    def check_start_state(self, measured: FloatArray, active_joints: IndexArray) -> FloatArray:
        """Check that `active_joints` may start from `measured`; return it clipped to the limits."""
        if names := self.collision_checker.find_joints_without_geometry(active_joints):
            raise MotionError(f"The links moved by {', '.join(names)} have no collision shape.")
        self._check_positions(measured[None], _MEASURED_LIMIT_TOLERANCE_RAD)
        start = np.clip(measured, self._robot.lower, self._robot.upper)
        stationary = Trajectory.from_pose(self._robot.joint_names, start)
        if links := find_first_collision(self.collision_checker, stationary):
            raise MotionError("The start state has {} in collision with {}.".format(*links))
        return start

    def _check_peaks(self, quantity: str, unit: str, peaks: FloatArray, limits: FloatArray) -> None:
        for name, peak, limit in zip(self._robot.joint_names, peaks.max(0), limits, strict=True):
            if peak > limit:
                raise MotionError(
                    f"Joint {name!r} exceeds its {quantity} limit: {peak:.2f} > {limit:g} {unit}."
                )

    def _check_positions(self, poses: FloatArray, tolerance: float) -> None:
        robot = self._robot
        is_within = (poses >= robot.lower - tolerance) & (poses <= robot.upper + tolerance)
        if not is_within.all():
            row, joint = np.argwhere(~is_within)[0]
            raise MotionError(
                f"Joint {robot.joint_names[joint]!r} at {poses[row, joint]:.3f} rad is outside its"
                f" position limits [{robot.lower[joint]:.3f}, {robot.upper[joint]:.3f}]."
            )
