"""What an arm must attain for each primitive, as searches that any base pose can be tried with."""

import math
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice

import pinocchio as pin

from motorium.messages import JointPath, ManipulationPrimitive, ManipulationTarget
from motorium.translation.manipulation import grasp_selection
from motorium.translation.manipulation.arm import COMFORTABLE_TORSO_RAD, Arm, ArmScene
from motorium.translation.manipulation.base_route_planner import list_ideal_scenes
from motorium.translation.manipulation.palm_kinematics import (
    POSITION_ONLY,
    VERTICAL,
    PalmConstraint,
)
from motorium.translation.manipulation.path_tracer import trace_path
from motorium.translation.manipulation.pose_search import (
    GRASP_HEIGHTS_M,
    find_repaired_pose,
    iter_free_poses,
)
from motorium.translation.manipulation.relative_path import RelativePath
from motorium.utils.array_math import FloatArray

# Returns the poses (pose_count, joint_count) to pass through, or None if the scene allows none.
type PoseSearch = Callable[[ArmScene], FloatArray | None]

_RELEASE_HEIGHT_M = 0.004  # Above the object's target position.
_MAX_CORRECTION_M = 0.15  # A palm this near to its target keeps its posture.
_MAX_GRASP_POSE_COUNT = 2  # For each grasp, that are checked against the following targets.
# Of one search, over all base poses, which offer much the same grasps. Bounds a refusal's time.
_MAX_UNSUITABLE_GRASP_COUNT = 20
_LEVEL_GRASP_COUNT = 3  # Without a wrist, driving is better than a steeper forearm.
_ROBUST_WORK_POINT_COUNT = 3  # Leaves the base a choice, since furniture bars some distances.
_PREDICTED_SEARCH_COUNT = 2  # The last search is a reserve for the detector's noise.


@dataclass(frozen=True, eq=False)
class ReachGoal:
    """A position in the scene frame, and the ways of reaching it.

    Attributes:
        searches: In order of preference.
        constraints: The loosest of them, one of which must be met. They explain a refusal.
        qualifier: How the position must be reached, as a phrase for that explanation.
    """

    position: FloatArray
    searches: Sequence[PoseSearch]
    constraints: Sequence[PalmConstraint]
    qualifier: str = ""


def build_goal(
    arm: Arm,
    target: ManipulationTarget,
    next_targets: Sequence[ManipulationTarget],
    style: JointPath | None,
) -> ReachGoal:
    """Build the goal of `target`, with poses near the end of `style` or else the current one.

    An empty hand chooses a grasp with which it can then attain `next_targets`.
    """
    state, pose = target.world_state, arm.get_pose(target.world_state)
    palm = arm.compute_palm(state, pose)
    if target.primitive in (ManipulationPrimitive.PLACE, ManipulationPrimitive.FOLLOW_PATH):
        upright = grasp_selection.compute_upright_constraint(arm, state)
        return _build_held_goal(arm, target, upright, palm, pose)
    is_correction = math.dist(palm.translation, target.position) < _MAX_CORRECTION_M
    seed = style.positions[-1] if style and not is_correction else pose
    return _build_grasp_goal(arm, target, next_targets, seed)


def find_unattainable_goal(
    arm: Arm,
    scene: ArmScene,
    grasp_pose: FloatArray,
    target: ManipulationTarget,
    next_targets: Sequence[ManipulationTarget],
    work_point_count: int = 1,
) -> ReachGoal | None:
    """Return the goal of the first of `next_targets` that this grasp of `target` cannot attain.

    A mobile robot must attain a goal at `work_point_count` distances, regardless of obstacles.
    """
    palm = arm.compute_palm(scene.state, grasp_pose)
    upright = grasp_selection.predict_upright_constraint(palm, target.position)
    for next_target in next_targets:
        goal = _build_held_goal(arm, next_target, upright, palm, grasp_pose)
        scenes = list_ideal_scenes(arm, scene, goal.position) if arm.robot.profile.base else [scene]
        searches = goal.searches[:_PREDICTED_SEARCH_COUNT]
        feasible = (s for s in scenes if any(search(s) is not None for search in searches))
        required_count = min(work_point_count, len(scenes))
        if len(list(islice(feasible, required_count))) < required_count:
            return goal
    return None


def _build_grasp_goal(
    arm: Arm,
    target: ManipulationTarget,
    next_targets: Sequence[ManipulationTarget],
    seed: FloatArray,
) -> ReachGoal:
    name, position = target.object, target.position
    is_aligned = grasp_selection.requires_alignment(arm, target.world_state, name)
    unsuitable_counts = Counter[bool]()  # By `is_last`.

    def search(scene: ArmScene, max_torso_rad: float, is_last: bool) -> FloatArray | None:
        if unsuitable_counts[is_last] >= _MAX_UNSUITABLE_GRASP_COUNT:
            return None
        grasps = grasp_selection.select_grasps(arm, scene.state, name)
        if is_last:
            grasps += [POSITION_ONLY] * (not is_aligned)
        elif not arm.has_wrist:
            grasps = grasps[:_LEVEL_GRASP_COUNT]
        count = 1 if is_last else _ROBUST_WORK_POINT_COUNT
        for grasp in grasps:
            poses = iter_free_poses(
                arm, scene, position, grasp, seed, max_torso_rad, GRASP_HEIGHTS_M
            )
            for pose in islice(poses, _MAX_GRASP_POSE_COUNT):
                if not find_unattainable_goal(arm, scene, pose, target, next_targets, count):
                    return pose[None]
                unsuitable_counts[is_last] += 1
        return None

    searches = [
        partial(search, max_torso_rad=COMFORTABLE_TORSO_RAD, is_last=False),
        partial(search, max_torso_rad=math.inf, is_last=True),
    ]
    if not is_aligned:
        return ReachGoal(position, searches, [POSITION_ONLY])
    grasps = grasp_selection.select_grasps(arm, target.world_state, name)
    return ReachGoal(position, searches, grasps, " with the fingers across its narrow side")


def _build_held_goal(
    arm: Arm, target: ManipulationTarget, upright: PalmConstraint, palm: pin.SE3, seed: FloatArray
) -> ReachGoal:
    """Build the goal of a PLACE or FOLLOW_PATH `target`.

    Args:
        upright: The constraint that holds the object upright.
        palm: The palm's placement in the scene frame, with the object as in `target`'s state.
    """
    loosest = replace(upright, max_tilt_rad=arm.max_tilt_rad)
    if target.primitive is ManipulationPrimitive.FOLLOW_PATH:
        path = RelativePath.from_target(target)
        frames = path.list_tilt_frames(palm, upright)
        trace = partial(trace_path, arm, path, loosest, frames, seed)
        constraints = [path.build_constraint(loosest, frame, path.key_index) for frame in frames]
        qualifier = f" along the demonstrated path at {target.path.target!r}"
        return ReachGoal(path.key_position, [trace], constraints, qualifier)

    objects = target.world_state.objects
    radius_m = objects.sizes[objects.names.index(target.object)][:2].max() / 2

    def search(scene: ArmScene, max_tilt_rad: float, max_torso_rad: float) -> FloatArray | None:
        height_m = _RELEASE_HEIGHT_M + radius_m * math.sin(max_tilt_rad)  # Its rim dips by that.
        position = target.position + height_m * VERTICAL
        constraint = replace(upright, max_tilt_rad=max_tilt_rad)
        pose = next(iter_free_poses(arm, scene, position, constraint, seed, max_torso_rad), None)
        if pose is None and max_tilt_rad == arm.max_tilt_rad:
            pose = find_repaired_pose(arm, scene, position, constraint)
        return None if pose is None else pose[None]

    searches = [
        partial(search, max_tilt_rad=0.0, max_torso_rad=COMFORTABLE_TORSO_RAD),
        partial(search, max_tilt_rad=arm.max_tilt_rad / 2, max_torso_rad=math.inf),
        partial(search, max_tilt_rad=arm.max_tilt_rad, max_torso_rad=math.inf),
    ]
    return ReachGoal(target.position, searches, [loosest], " with the object upright")
