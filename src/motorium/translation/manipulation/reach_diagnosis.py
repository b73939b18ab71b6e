"""The reason why a goal cannot be reached, with its shortfall in meters."""

import math
from collections.abc import Sequence
from itertools import islice, product

import numpy as np

from motorium.messages import ManipulationPrimitive, ManipulationTarget
from motorium.robot.safety_margins import GRASP_RADIUS_M, POSE_CLEARANCE_M
from motorium.scene.planar_transforms import transform_scene_to_base
from motorium.translation.manipulation import base_route_planner
from motorium.translation.manipulation.arm import Arm, ArmScene
from motorium.translation.manipulation.palm_kinematics import POSITION_ONLY
from motorium.translation.manipulation.reach_goals import ReachGoal
from motorium.translation.manipulation.relative_path import RelativePath
from motorium.utils.array_math import FloatArray

_FAR_STANDOFFS = tuple(np.geomspace(1.3, 8, 20))  # In arm lengths, for a base that is kept away.
_SEED_COUNT = 4  # For the pose that comes nearest to a target.
_MAX_PLACEMENT_COUNT = 8  # In which the pose with the least collision is sought.


def describe_unreachable_goal(
    arms: Sequence[Arm], scene: ArmScene, goals: Sequence[ReachGoal], name: str
) -> str:
    """Return why no search succeeds for the object `name`, of each arm's one of `goals`."""
    arm, goal = arms[0], goals[0]
    xyz = ", ".join(f"{value:.2f}" for value in goal.position)
    subject = f"Position ({xyz}) m for {name!r} is out of reach{goal.qualifier}"
    if not arm.robot.profile.base:
        position = transform_scene_to_base(goal.position, scene.state.base_pose)
        shortfalls = [_compute_shortfall(a, g, position) for a, g in zip(arms, goals, strict=True)]
        if shortfalls[index := int(np.argmin(shortfalls))]:
            return (
                f"{subject} by {shortfalls[index]:.3f} m, and the profile names no base to drive."
            )
        return f"{subject}: {_describe_collision(arms[index], [scene], goals[index])}."

    points = base_route_planner.list_work_points(arm, scene.state, goal.position)
    shortfalls_m = np.array([_compute_shortfall(arm, goal, point) for point in points])
    if shortfalls_m.all():
        relation = "high" if goal.position[2] > arm.home_shoulder[2] else "low"
        return f"{subject} by {shortfalls_m.min():.3f} m from any side: it is too {relation}."
    points = points[shortfalls_m == 0]
    routes = base_route_planner.iter_routes(arm, scene, goal.position, points, points[:, 0])
    scenes = [
        base_route_planner.move_to_placement(arm, scene, route[-1])
        for route in islice(routes, _MAX_PLACEMENT_COUNT)
    ]
    if scenes:
        return f"{subject} from any side: {_describe_collision(arm, scenes, goal)}."
    return subject + _describe_distant_base(arm, scene, goal)


def is_beyond_any_grasp(arm: Arm, scene: ArmScene, target: ManipulationTarget) -> bool:
    """Return whether the palm stays too far from a later `target`, however it holds the object."""
    objects, position = scene.state.objects, target.position
    if target.primitive is ManipulationPrimitive.FOLLOW_PATH:
        position = RelativePath.from_target(target).key_position
    points = transform_scene_to_base(position[None], scene.state.base_pose)
    if arm.robot.profile.base:
        points = base_route_planner.list_work_points(arm, scene.state, position)
    max_offset_m = GRASP_RADIUS_M + math.hypot(*objects.sizes[objects.names.index(target.object)])
    goal = ReachGoal(position, (), [POSITION_ONLY])
    return all(_compute_shortfall(arm, goal, point) > max_offset_m for point in points)


def _compute_shortfall(arm: Arm, goal: ReachGoal, position: FloatArray) -> float:
    """Compute how near in meters the hand comes to `position`, which is in the root frame."""
    if any(arm.solve_poses(position, constraint) for constraint in goal.constraints):
        return 0.0
    distances_m = [math.inf]
    for constraint in goal.constraints:
        for seed in islice(arm.solver.iter_seeds(position, constraint), _SEED_COUNT):
            if (pose := arm.kinematics.solve_nearest_pose(seed, position, constraint)) is not None:
                point = arm.kinematics.compute_placement(pose).act(constraint.point)
                distances_m.append(math.dist(point, position))
    return min(distances_m)


def _describe_distant_base(arm: Arm, scene: ArmScene, goal: ReachGoal) -> str:
    """Describe the nearest placement that the obstacles on the floor leave to the base."""
    standoffs = base_route_planner.STANDOFFS + _FAR_STANDOFFS
    points = base_route_planner.list_work_points(arm, scene.state, goal.position, standoffs)
    costs_m = points[:, 0] * base_route_planner.MAX_DRIVE_DISTANCE_M**2  # Outweighs any drive.
    route = next(base_route_planner.iter_routes(arm, scene, goal.position, points, costs_m), None)
    if route is None:
        return ": obstacles bar every route of the base to it."
    shortfall_m = _compute_shortfall(arm, goal, transform_scene_to_base(goal.position, route[-1]))
    midpoint = np.append((goal.position + route[-1])[:2] / 2, 0)
    fixed = [box for box in scene.obstacles if not box.attachment]
    nearest = min(fixed, key=lambda box: box.compute_distance(midpoint))
    return (
        f" by {shortfall_m:.3f} m from any side: the obstacle {nearest.name} keeps the base away."
    )


def _describe_collision(arm: Arm, scenes: list[ArmScene], goal: ReachGoal) -> str:
    """Describe the closest pair in the pose at `goal` that has the most clearance."""
    contacts = []
    for scene, constraint in product(scenes, goal.constraints):
        position = transform_scene_to_base(goal.position, scene.state.base_pose)
        for pose in arm.solve_poses(position, constraint):
            joint_positions = arm.expand_pose(scene.state, pose)
            contacts.append(arm.load_checker(scene).find_closest_pair(joint_positions))
    distance_m, (first, second) = max(contacts, default=(math.inf, ("", "")))
    if distance_m >= POSE_CLEARANCE_M:
        return "the arm attains it only at the edge of its workspace, or not along the whole way"
    return (
        f"in the best pose, {first} is {POSE_CLEARANCE_M - distance_m:.3f} m too close to {second}"
    )
