"""The motion of a mobile base along a route, which the planner and the controller share."""

import math
from itertools import pairwise

import numpy as np

from motorium.robot.profile import MobileBaseConfig
from motorium.scene.planar_transforms import rotate_about_z, wrap_angle
from motorium.utils.array_math import FloatArray

_MIN_DRIVE_M = 0.01  # A differential base does not turn toward a nearer waypoint.
_MIN_TURN_RAD = 0.005  # A smaller turn is left to the feedback on the next segment.
_MAX_REVERSE_M = 1.0  # A base rarely has sensors at its rear, so it only backs off.
_MIN_REVERSE_BEARING_RAD = 2.9  # A waypoint at a larger bearing is straight behind.


def get_pivot(base: MobileBaseConfig) -> FloatArray:
    """Return the point that the base turns about, in meters in the root frame, shape (3,).

    It is the footprint's center, or for a differential base the origin, midway between its wheels.
    """
    return np.zeros(3) if base.kind == "differential" else np.array([*base.centre, 0.0])


def compute_turning_radius(base: MobileBaseConfig) -> float:
    """Compute the radius in meters around the pivot that holds the footprint at any heading."""
    return base.radius + math.dist(get_pivot(base)[:2], base.centre)


def compute_lead_distance(base: MobileBaseConfig) -> float:
    """Compute how far in meters the base must be behind its nearest pose at a wall to turn."""
    offset = np.subtract(base.centre, get_pivot(base)[:2])
    return float(math.hypot(*offset) - offset[0])


def reverse_pose(base_pose: FloatArray, distance_m: float) -> FloatArray:
    """Return the base pose `distance_m` straight behind `base_pose`."""
    return base_pose - rotate_about_z(np.array([distance_m, 0, 0]), base_pose[2])


def compute_pivot_pose(base_pose: FloatArray, base: MobileBaseConfig) -> FloatArray:
    """Compute the pivot's x, y and heading in the scene frame."""
    return base_pose + rotate_about_z(get_pivot(base), base_pose[2])


def compute_pivot_waypoints(
    start_pose: FloatArray, route: FloatArray, base: MobileBaseConfig
) -> FloatArray:
    """Compute the pivot's poses (pose_count, 3), between which the base moves linearly.

    A differential base either turns on the spot or drives straight, and takes only the last
    heading from `route`. The headings are unwrapped.
    """
    waypoints = np.array([compute_pivot_pose(pose, base) for pose in (start_pose, *route)])
    if base.kind == "differential":
        waypoints = _insert_turns(waypoints)
    waypoints[:, 2] = np.unwrap(waypoints[:, 2])
    return waypoints


def sample_base_poses(
    waypoints: FloatArray, base: MobileBaseConfig, samples_per_unit: float
) -> FloatArray:
    """Sample the root's poses between the pivot's `waypoints`, per meter or radian of travel."""
    poses = [np.empty((0, 3))]
    for start, end in pairwise(waypoints):
        sample_count = int(samples_per_unit * np.abs(end - start).sum()) + 2
        poses.append(np.linspace(start, end, sample_count))
    x, y, heading = np.vstack(poses).T
    offsets = complex(*get_pivot(base)[:2]) * np.exp(1j * heading)
    return np.column_stack([x - offsets.real, y - offsets.imag, heading])


def _insert_turns(waypoints: FloatArray) -> FloatArray:
    poses = [waypoints[0].tolist()]
    for next_x, next_y, _ in waypoints[1:]:
        x, y, heading = poses[-1]
        if (distance_m := math.hypot(next_x - x, next_y - y)) < _MIN_DRIVE_M:
            continue
        turn = wrap_angle(math.atan2(next_y - y, next_x - x) - heading)
        if abs(turn) > _MIN_REVERSE_BEARING_RAD and distance_m <= _MAX_REVERSE_M:
            turn = wrap_angle(turn + math.pi)
        if abs(turn) > _MIN_TURN_RAD:
            poses.append([x, y, heading + turn])
        poses.append([next_x, next_y, heading + turn])
    return np.array([*poses, [*poses[-1][:2], waypoints[-1, 2]]])
