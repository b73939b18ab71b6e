"""The clearance between the robot and the obstacles while the base drives."""

from typing import NamedTuple

import numpy as np

from motorium.robot.collision import CollisionChecker
from motorium.utils.array_math import FloatArray, compute_norm


class RouteViolation(NamedTuple):
    """A link or held object that comes nearer to an obstacle than `min_clearance_m`."""

    names: tuple[str, str]
    clearance_m: float
    min_clearance_m: float


class RouteLimits(NamedTuple):
    """The clearance to keep, and how much of it a base that starts closer may lose on leaving."""

    clearance_m: float
    hysteresis_m: float


def find_route_violation(
    checker: CollisionChecker,
    base_poses: FloatArray,
    joint_positions: FloatArray,
    reach_m: float,
    limits: RouteLimits,
) -> RouteViolation | None:
    """Return the first violation of `limits` at `base_poses`, shape (pose_count, 3), or None.

    Moves the obstacles of `checker`. Skips the poses at which the robot, whose extent is at most
    `reach_m`, cannot yet have consumed the last measured clearance.
    """
    steps = np.diff(base_poses, axis=0, prepend=base_poses[:1])
    travel_m = (compute_norm(steps[:, :2]) + reach_m * np.abs(steps[:, 2])).cumsum()
    min_clearance_m, safe_travel_m = 0.0, -np.inf
    for pose, traveled_m in zip(base_poses, travel_m, strict=True):
        if traveled_m < safe_travel_m:
            continue
        checker.place_obstacles(pose)
        clearance_m, names = checker.find_nearest_obstacle(joint_positions)
        if clearance_m <= 0 or clearance_m < min_clearance_m:
            return RouteViolation(names, clearance_m, min_clearance_m)
        min_clearance_m = max(min_clearance_m, clearance_m - limits.hysteresis_m)
        min_clearance_m = min(min_clearance_m, limits.clearance_m)
        safe_travel_m = float(traveled_m) + clearance_m - limits.clearance_m
    return None
