"""The choice of where a mobile base stands for a target, and of a clear route to there."""

from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np

from motorium.errors import MotionError
from motorium.messages import WorldState
from motorium.robot.base_route import (
    compute_lead_distance,
    compute_pivot_pose,
    compute_pivot_waypoints,
    get_pivot,
    reverse_pose,
    sample_base_poses,
)
from motorium.robot.profile import MobileBaseConfig
from motorium.robot.route_clearance import RouteLimits, find_route_violation
from motorium.scene.planar_transforms import rotate_about_z
from motorium.translation.manipulation.arm import Arm, ArmScene
from motorium.translation.manipulation.base_placement import iter_base_placements
from motorium.translation.manipulation.checker_cache import CheckerCache
from motorium.translation.manipulation.palm_kinematics import POSITION_ONLY
from motorium.translation.manipulation.rest_pose import find_rest_positions
from motorium.utils.array_math import FloatArray, compute_norm

MAX_DRIVE_DISTANCE_M = 50.0  # Beyond one building's floor, and what odometry alone can find.
STANDOFFS = (0.75, 0.9, 1.05, 1.2, 0.55)  # Of a target ahead of the shoulder, in arm lengths.

_STANDOFF_COSTS_M = np.array([0.0, 0.1, 0.5, 1.2, 0.3])  # As equivalent driving distances.
_OVERREACH_M = 0.02  # The target must be reachable from this far back too: no base stops exactly.
_BACK_OFF_M = 0.3  # Driven straight from and to a table, where turning beside it is blocked.
_ROUTE_LIMITS = RouteLimits(0.056, 0.003)  # Stricter than the safety gate, which samples more.
_SAMPLES_PER_UNIT = 25  # Per meter or radian of a route.
_MAX_BLOCKED_ROUTE_COUNT = 12  # Bounds the search for a route that is clear.


def list_work_points(
    arm: Arm, state: WorldState, target: FloatArray, standoffs: tuple[float, ...] = STANDOFFS
) -> FloatArray:
    """Return where a base may put `target` in its root frame, shape (len(standoffs), 3)."""
    x, y, _ = arm.home_shoulder
    return np.array([[x + standoff * state.arm_length, y, target[2]] for standoff in standoffs])


def iter_routes(
    arm: Arm, scene: ArmScene, target: FloatArray, work_points: FloatArray, costs_m: FloatArray
) -> Iterator[FloatArray]:
    """Yield the routes that put `target` at one of `work_points`, the cheapest first."""
    assert arm.robot.profile.base
    fixed = [obstacle for obstacle in scene.obstacles if not obstacle.attachment]
    base_pose, base = scene.state.base_pose, arm.robot.profile.base
    return iter_base_placements(target, work_points, costs_m, base_pose, base, fixed)


def move_to_placement(arm: Arm, scene: ArmScene, base_pose: FloatArray) -> ArmScene:
    """Return the scene after a drive to `base_pose`, with the arms at rest."""
    state = replace(
        scene.state, joint_positions=find_rest_positions(arm.robot), base_pose=base_pose
    )
    return replace(scene, state=state)


def list_ideal_scenes(arm: Arm, scene: ArmScene, target: FloatArray) -> list[ArmScene]:
    """Return a scene without obstacles for each work point, with `target` at that point."""
    offsets = (target - list_work_points(arm, scene.state, target)) * [1, 1, 0]
    return [ArmScene(replace(scene.state, base_pose=pose), ()) for pose in offsets]


def find_base_route(
    arm: Arm,
    scene: ArmScene,
    target: FloatArray,
    search: Callable[[ArmScene], FloatArray | None],
    driving_scene: ArmScene | None,
) -> FloatArray | None:
    """Return the route to the cheapest base pose at which `search` succeeds, or None.

    Args:
        driving_scene: The scene on the way. A route that is clear in it is preferred. If None,
            any route will do.

    Raises:
        MotionError: `target` is farther away than MAX_DRIVE_DISTANCE_M.
    """
    _check_distance(target, scene.state.base_pose)
    work_points = list_work_points(arm, scene.state, target)
    is_reachable = [bool(arm.solve_poses(point, POSITION_ONLY)) for point in work_points]
    base = arm.robot.profile.base
    assert base
    departure = reverse_pose(scene.state.base_pose, _BACK_OFF_M + compute_lead_distance(base))
    blocked_routes = []
    for route in iter_routes(
        arm, scene, target, work_points[is_reachable], _STANDOFF_COSTS_M[is_reachable]
    ):
        base_poses = route[-1], reverse_pose(route[-1], _OVERREACH_M)
        if any(search(move_to_placement(arm, scene, pose)) is None for pose in base_poses):
            continue
        arrival = np.vstack([route[:-1], reverse_pose(route[-1], _BACK_OFF_M), route[-1]])
        for variant in (route, np.vstack([departure, route]), np.vstack([departure, arrival])):
            if not driving_scene or _is_route_clear(
                arm.route_checkers, base, driving_scene, variant
            ):
                return variant
        blocked_routes.append(route)
        if len(blocked_routes) == _MAX_BLOCKED_ROUTE_COUNT:
            break
    return next(iter(blocked_routes), None)  # The safety gate's refusal names the obstacle.


def find_turn_route(
    checkers: CheckerCache, base: MobileBaseConfig, scene: ArmScene, target: FloatArray
) -> FloatArray:
    """Return a turn on the spot toward `target` (3,), after backing off if that makes it clear."""
    routes = []
    for distance_m in (0.0, _BACK_OFF_M + compute_lead_distance(base)):
        start = reverse_pose(scene.state.base_pose, distance_m)
        end = compute_pivot_pose(start, base)
        end[2] = np.arctan2(*(target - end)[1::-1])
        end -= rotate_about_z(get_pivot(base), end[2])
        routes.append(np.array([start, end] if distance_m else [end]))
    return next((r for r in routes if _is_route_clear(checkers, base, scene, r)), routes[0])


def _check_distance(target: FloatArray, base_pose: FloatArray) -> None:
    if (distance_m := compute_norm((target - base_pose)[:2])) > MAX_DRIVE_DISTANCE_M:
        xyz = ", ".join(f"{value:.2f}" for value in target)
        raise MotionError(
            f"Position ({xyz}) m is {distance_m - MAX_DRIVE_DISTANCE_M:.0f} m beyond the longest"
            f" drive of {MAX_DRIVE_DISTANCE_M:g} m. Check that the objects are in meters."
        )


def _is_route_clear(
    checkers: CheckerCache, base: MobileBaseConfig, scene: ArmScene, route: FloatArray
) -> bool:
    """Return whether the links and held objects keep their clearance, or gain it steadily."""
    state = scene.state
    waypoints = compute_pivot_waypoints(state.base_pose, route, base)
    poses = sample_base_poses(waypoints, base, _SAMPLES_PER_UNIT)
    checker = checkers.load_checker(scene.obstacles, poses)
    positions, reach_m = state.joint_positions, checkers.reach_m
    return not find_route_violation(checker, poses, positions, reach_m, _ROUTE_LIMITS)
