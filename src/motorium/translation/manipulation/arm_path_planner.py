"""Arm paths between two poses that imitate a demonstration and keep held objects upright."""

import math
from dataclasses import replace

import numpy as np

from motorium.errors import MotionError
from motorium.messages import JointPath, RetargetedAction, WorldState
from motorium.robot.safety_margins import GRASP_RADIUS_M, PATH_CLEARANCE_M
from motorium.scene import is_furniture
from motorium.scene.obstacle_selection import find_objects_near, find_supports
from motorium.translation.manipulation import path_deformation
from motorium.translation.manipulation.arm import Arm, ArmScene
from motorium.translation.manipulation.detour_search import DetourSearch
from motorium.translation.manipulation.grasp_selection import (
    compute_tilt,
    compute_upright_constraint,
    is_tilted,
)
from motorium.translation.manipulation.palm_kinematics import (
    POSITION_ONLY,
    VERTICAL,
    PalmConstraint,
)
from motorium.utils.array_math import FloatArray, compute_norm, normalize, smooth_gaussian

_TABLE_CLEARANCE_M = 0.16  # Of an empty hand.
_LOADED_TABLE_CLEARANCE_M = 0.2  # Of a hand that holds an object.
_LIFT_HEIGHT_M = 0.06  # A held object leaves and meets its support vertically, over this height.
_STANDOFF_M = (
    0.08  # An empty hand leaves and meets an object along its fingers, over this distance,
)
_STANDOFF_HEIGHT_M = 0.03  # while it rises or sinks by this much.
_MIN_STANDOFF_TRAVEL_M = 0.04  # A shorter correction goes straight to its goal.
_STANDOFF_ITERATION_COUNT = 15  # Of the IK, which stops short at a joint limit.
_RAISE_ITERATION_COUNT = 6  # Of the IK for each sample. Each moves the palm by at most 5 cm.
_MAX_SAMPLE_STEP_RAD = 0.35  # A larger step between two samples is a jump to another IK branch.
_CLEARANCE_M = PATH_CLEARANCE_M / 2  # Generation's collision repair adds the remainder.


def plan_arm_path(
    arm: Arm, scene: ArmScene, goal: FloatArray, style: JointPath | None = None
) -> JointPath:
    """Plan from the current pose to the pose `goal`, imitating `style`, which is of poses too.

    A held object tilts no more than at the two ends, or on a detour than `arm.max_tilt_rad`.

    Raises:
        MotionError: No path was found that keeps the held object upright.
    """
    state, start = scene.state, arm.get_pose(scene.state)
    ends = [_find_leveled_pose(arm, scene, start), goal]
    palms = [arm.compute_palm(state, pose).translation for pose in ends]
    if is_long := math.dist(*palms) > _MIN_STANDOFF_TRAVEL_M:
        ends = [_find_standoff_pose(arm, scene, pose) for pose in ends]
    direct = path_deformation.deform_path(style, *ends)
    path = _raise_path(arm, scene, direct, is_long)
    if path is None or not all(arm.is_free(scene, pose, _CLEARANCE_M) for pose in path[1:-1]):
        detour = _find_detour(arm, scene, *ends)
        if detour is not None:
            path = path_deformation.resample_path(detour)
        elif name := state.held_objects[arm.hand]:
            raise MotionError(
                f"The {arm.side} arm has no collision-free path with {name!r} upright."
            )
    # Generation repairs an empty hand's path that still collides, or names the obstacle.
    path = path_deformation.extend_path(direct if path is None else path, start, goal)
    return path_deformation.assign_path_times(path)


def prepend_entry(arm: Arm, scene: ArmScene, path: JointPath) -> JointPath:
    """Return `path` after a path from the current pose to its start."""
    entry = plan_arm_path(arm, scene, path.positions[0])
    times = np.append(entry.times[:-1], entry.times[-1] + path.times)
    positions = np.vstack([entry.positions[:-1], path.positions])
    return path_deformation.append_hold(JointPath(times, positions))


def level_other_arm(other: Arm, state: WorldState, action: RetargetedAction) -> RetargetedAction:
    """Add the joints of `other` to `action`, which keep its object upright as the torso moves."""
    [path], is_shared = action.takes, np.isin(other.joint_names, action.joint_names)
    columns = [action.joint_names.index(n) for n in other.joint_names if n in action.joint_names]
    constraint, pose = compute_upright_constraint(other, state), other.get_pose(state)
    start_tilt_rad = compute_tilt(other, pose, constraint)
    constraint = replace(constraint, max_tilt_rad=max(start_tilt_rad, other.max_tilt_rad))
    poses = []
    for shared_positions in path.positions[:, columns]:
        pose[is_shared] = shared_positions
        freedom = np.where(is_shared, 0, np.inf)
        kinematics = other.kinematics.with_limits(pose - freedom, pose + freedom)
        if (leveled := kinematics.solve_pose(pose, None, constraint)) is None:
            name = state.held_objects[other.hand]
            raise MotionError(f"The {other.side} arm cannot keep {name!r} upright meanwhile.")
        poses.append((pose := leveled)[~is_shared])
    names = action.joint_names + tuple(n for n in other.joint_names if n not in action.joint_names)
    return RetargetedAction("", names, (JointPath(path.times, np.hstack([path.positions, poses])),))


def _find_leveled_pose(arm: Arm, scene: ArmScene, pose: FloatArray) -> FloatArray:
    """Return `pose` with a held object turned upright in place, as after an interrupted pour."""
    if not is_tilted(arm, scene.state):
        return pose
    upright = replace(compute_upright_constraint(arm, scene.state), max_tilt_rad=arm.max_tilt_rad)
    center = arm.kinematics.compute_placement(pose).act(upright.point)
    leveled = arm.kinematics.solve_pose(pose, center + _LIFT_HEIGHT_M * VERTICAL, upright)
    return pose if leveled is None or not arm.is_free(scene, leveled) else leveled


def _find_standoff_pose(arm: Arm, scene: ArmScene, pose: FloatArray) -> FloatArray:
    """Return the pose from which `pose` meets a support or an object, or `pose` if it does not."""
    state, objects = scene.state, scene.state.objects
    palm, scene_palm = arm.kinematics.compute_placement(pose), arm.compute_palm(state, pose)
    if name := state.held_objects[arm.hand]:
        center = scene_palm.act(compute_upright_constraint(arm, state).point)
        size = objects.sizes[objects.names.index(name)]
        is_needed = not size.any() or bool(find_supports(objects, center, size))
        offset = _LIFT_HEIGHT_M * VERTICAL
    else:
        is_needed = bool(find_objects_near(objects, scene_palm.translation[None], GRASP_RADIUS_M))
        offset = _STANDOFF_HEIGHT_M * VERTICAL
        offset -= _STANDOFF_M * palm.rotation @ arm.kinematics.approach_axis
    if not is_needed:
        return pose
    constraint = PalmConstraint(up_axis=VERTICAL @ palm.rotation)
    standoff = arm.kinematics.solve_nearest_pose(
        pose, palm.translation + offset, constraint, _STANDOFF_ITERATION_COUNT
    )
    return pose if standoff is None or not arm.is_free(scene, standoff) else standoff


def _raise_path(arm: Arm, scene: ArmScene, path: FloatArray, is_long: bool) -> FloatArray | None:
    """Raise `path` over the tables and level a held object on it. Return None if that fails."""
    state, kinematics = scene.state, arm.kinematics
    path = path.clip(kinematics.lower, kinematics.upper)
    is_loaded = bool(state.held_objects[arm.hand])
    tables = [box for box in scene.obstacles if not box.attachment and is_furniture(box.size)]
    offsets_m = path_deformation.compute_height_offsets(
        np.array([arm.compute_palm(state, pose).translation for pose in path]),
        tables if is_long else (),
        _LOADED_TABLE_CLEARANCE_M if is_loaded else _TABLE_CLEARANCE_M,
    )
    first_axis, last_axis = (kinematics.compute_placement(p).rotation[2] for p in path[[0, -1]])
    fractions = np.append(0, compute_norm(np.diff(path, axis=0)).cumsum())
    fractions /= fractions[-1] or 1
    corrections = np.zeros_like(path)
    for index in range(1, len(path) - 1):
        up_axis = normalize(first_axis + fractions[index] * (last_axis - first_axis))
        constraint = PalmConstraint(up_axis=up_axis) if is_loaded else POSITION_ONLY
        target = kinematics.compute_placement(path[index]).translation + offsets_m[index] * VERTICAL
        pose = kinematics.solve_nearest_pose(
            path[index], target, constraint, _RAISE_ITERATION_COUNT
        )
        if pose is None:
            return None
        corrections[index] = pose - path[index]
    if np.abs(np.diff(corrections, axis=0)).max() > _MAX_SAMPLE_STEP_RAD:
        return None
    return path + smooth_gaussian(corrections, 1)


def _find_detour(
    arm: Arm, scene: ArmScene, start: FloatArray, goal: FloatArray
) -> FloatArray | None:
    if not all(arm.is_free(scene, pose, 0.0) for pose in (start, goal)):
        return None
    constraint = POSITION_ONLY
    if scene.state.held_objects[arm.hand]:
        constraint = compute_upright_constraint(arm, scene.state)
        end_tilts = (compute_tilt(arm, pose, constraint) for pose in (start, goal))
        constraint = replace(constraint, max_tilt_rad=max(arm.max_tilt_rad, *end_tilts))
    return DetourSearch(
        arm.joint_costs,
        lambda pose: arm.kinematics.solve_pose(pose, None, constraint),
        lambda pose: arm.is_free(scene, pose, _CLEARANCE_M),
    ).find_path(start, goal)
