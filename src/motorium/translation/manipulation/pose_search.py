"""Collision-free poses for grasping, placing and carrying, from where the base stands."""

import math
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import chain, islice, product

import numpy as np

from motorium.errors import MotionError
from motorium.robot.safety_margins import POSE_CLEARANCE_M
from motorium.scene import KEY_POINT_NAMES
from motorium.scene.planar_transforms import transform_scene_to_base
from motorium.translation.manipulation.arm import COMFORTABLE_TORSO_RAD, Arm, ArmScene
from motorium.translation.manipulation.grasp_selection import compute_upright_constraint, is_tilted
from motorium.translation.manipulation.palm_kinematics import VERTICAL, PalmConstraint
from motorium.translation.manipulation.rest_pose import find_rest_positions
from motorium.utils.array_math import FloatArray, normalize

GRASP_HEIGHTS_M = (0.0, 0.02, 0.04, 0.055)  # Of the palm above a center, to clear a table.

_CARRY_DISTANCES = (0.25, 0.5, 0.7)  # Of a carried object ahead of the shoulder, in arm lengths.
_CARRY_DROP = 0.35  # Of that object below the shoulder, in arm lengths.
_CARRY_RAISES_M = (0.0, 0.15)  # Added to that height, where a table is in the way.
_MIN_LIFT_M = 0.12  # A carry pose raises the object this far, if its target is that high.
_LIFT_TOLERANCE_M = 0.05  # By which it may stay below a lower target.
_LOW_POSE_COST_M = 1.0  # Exceeds any other error, so that a lower pose is the last resort.
_CARRY_SEED_COUNT = 4  # The current pose, and others in case it leads to a joint limit.
_CARRY_TOLERANCE_M = 0.15  # A pose this near to its carry position ends the search.
_USUAL_TRAVEL_RAD = 3.0  # To a carry pose. A farther one is on another IK branch, or contorted,
_TRAVEL_COST_M_PER_RAD = 0.3  # and counts as missing its position by this for the excess.
_TUCK_TOLERANCE_RAD = 0.15
_TUCK_TOLERANCE_M = 0.08  # Of a held object from its position for driving.
_TUCK_HEIGHT_TOLERANCE_M = 0.03  # Below that position. More would use up a route's clearance.
_REPAIR_STEP_RAD = 0.15  # Moves a link by some millimeters to a few centimeters.
_REPAIR_STEP_COUNT = 8
_TILT_LIMITS_RAD = (0.0, 0.2, 0.4, 0.7, 1.1, math.pi)  # Tried in turn, where a tilt is allowed.
_BRING_FRACTIONS = np.linspace(0, 1, 6)  # Tried in turn, from a target to the carry position.


def iter_free_poses(
    arm: Arm,
    scene: ArmScene,
    target: FloatArray,
    constraint: PalmConstraint,
    seed: FloatArray,
    max_torso_rad: float = math.inf,
    heights_m: Sequence[float] = (0.0,),
) -> Iterator[FloatArray]:
    """Yield the collision-free poses at `target` (3,), which is in the scene frame.

    They are ordered by `heights_m` above `target`, and then by distance from the pose `seed`.
    """
    position = transform_scene_to_base(target, scene.state.base_pose)
    kinematics = arm.limit_torso(max_torso_rad)
    poses = arm.solve_poses(position, constraint, max_torso_rad)
    if poses and (nearby := kinematics.solve_pose(seed, position, constraint)) is not None:
        poses = [nearby, *poses]
    poses = sorted(poses, key=lambda pose: arm.compute_travel(seed, pose))
    for height_m, pose in product(heights_m, poses):
        raised = kinematics.solve_pose(pose, position + height_m * VERTICAL, constraint)
        if raised is not None and arm.is_free(scene, raised):
            yield raised


def find_repaired_pose(
    arm: Arm, scene: ArmScene, target: FloatArray, constraint: PalmConstraint
) -> FloatArray | None:
    """Move the colliding poses at `target` (3,) along the arm's redundancy until one is free."""
    position = transform_scene_to_base(target, scene.state.base_pose)
    for solution in arm.solve_poses(position, constraint):
        pose: FloatArray | None = solution
        for _ in range(_REPAIR_STEP_COUNT):
            if pose is None or arm.is_free(scene, pose):
                break
            joint_positions = arm.expand_pose(scene.state, pose)
            contacts = arm.load_checker(scene).compute_contacts(joint_positions, POSE_CLEARANCE_M)
            gradient = sum((c.gradient[arm.joint_indices] for c in contacts), np.zeros_like(pose))
            seed = pose + _REPAIR_STEP_RAD * normalize(gradient)
            pose = arm.kinematics.solve_pose(seed, position, constraint)
        if pose is not None and arm.is_free(scene, pose):
            return pose
    return None


def find_carry_pose(arm: Arm, scene: ArmScene, target: FloatArray) -> FloatArray:
    """Return a pose that holds the object upright, as near to `target` as the arm allows.

    Raises:
        MotionError: No such pose is collision-free.
    """
    position = _shift_to_home_shoulder(arm, scene, target)
    positions = [position, *_list_carry_positions(arm, scene, position[2])]
    center = scene.state.objects.places[scene.state.held_objects[arm.hand]]
    min_height_m = float(min(center[2] + _MIN_LIFT_M, position[2] - _LIFT_TOLERANCE_M))
    with suppress(MotionError):
        return _find_upright_pose(arm, scene, positions, min_height_m)
    # A taller person's position may be at the robot's head. The object is then only lifted.
    lifted = transform_scene_to_base(center + _MIN_LIFT_M * VERTICAL, scene.state.base_pose)
    return _find_upright_pose(
        arm, scene, [*_list_carry_positions(arm, scene), lifted], min_height_m
    )


def find_bring_pose(arm: Arm, scene: ArmScene, target: FloatArray) -> FloatArray:
    """Return a pose with the held object at or near `target`, with the least tilt that reaches it.

    Raises:
        MotionError: No such pose is collision-free.
    """
    state, position = scene.state, _shift_to_home_shoulder(arm, scene, target)
    upright = compute_upright_constraint(arm, state)
    displacement = _list_carry_positions(arm, scene)[0] - position
    for fraction, max_tilt_rad in product(_BRING_FRACTIONS, _TILT_LIMITS_RAD):
        constraint = replace(upright, max_tilt_rad=max_tilt_rad)
        poses = arm.solve_poses(position + fraction * displacement, constraint, _TUCK_TOLERANCE_RAD)
        for pose in sorted(poses, key=lambda pose: arm.compute_travel(arm.get_pose(state), pose)):
            if arm.is_free(scene, pose):
                return pose
    return find_carry_pose(arm, scene, target)


def find_tuck_pose(
    arm: Arm, scene: ArmScene, min_height_m: float, keeps_torso: bool
) -> FloatArray | None:
    """Return the pose for driving, or None if the arm is in it already.

    An empty hand is at rest. A held object is upright near the body, and if possible at
    least `min_height_m` above the floor.

    Args:
        keeps_torso: An empty hand leaves the torso as it is, since the other hand needs it.
    """
    state, pose = scene.state, arm.get_pose(scene.state)
    if not state.held_objects[arm.hand]:
        tucked = np.where(arm.is_torso & keeps_torso, pose, get_rest_pose(arm, pose))
        return None if np.abs(tucked - pose).max() <= _TUCK_TOLERANCE_RAD else tucked
    tucked = _find_upright_pose(arm, scene, _list_carry_positions(arm, scene, min_height_m))
    palm, tucked_palm = (arm.kinematics.compute_placement(p).translation for p in (pose, tucked))
    is_torso_near = np.abs(tucked - pose)[arm.is_torso].max(initial=0) <= _TUCK_TOLERANCE_RAD
    is_near = is_torso_near and math.dist(palm, tucked_palm) <= _TUCK_TOLERANCE_M
    is_high = palm[2] >= tucked_palm[2] - _TUCK_HEIGHT_TOLERANCE_M
    return None if is_near and is_high and not is_tilted(arm, state) else tucked


def get_rest_pose(arm: Arm, pose: FloatArray) -> FloatArray:
    """Return the arm at rest, with the lift as in `pose`: it is slow, and both hands use it."""
    return np.where(arm.is_lift, pose, find_rest_positions(arm.robot)[arm.joint_indices])


def _find_upright_pose(
    arm: Arm, scene: ArmScene, positions: Sequence[FloatArray], min_height_m: float = -math.inf
) -> FloatArray:
    """Return a pose near the first of `positions` that allows one, if possible with no bow."""
    constraint, start = compute_upright_constraint(arm, scene.state), arm.get_pose(scene.state)
    for max_torso_rad in (0.0, COMFORTABLE_TORSO_RAD, math.inf):
        kinematics, misses = arm.limit_torso(max_torso_rad), []
        for position in positions:
            seeds = chain([start], arm.solver.iter_seeds(position, constraint))
            for seed in islice(seeds, _CARRY_SEED_COUNT):
                pose = kinematics.solve_nearest_pose(seed, position, constraint)
                if pose is None or not arm.is_free(scene, pose):
                    continue
                center = kinematics.compute_placement(pose).act(constraint.point)
                excess_rad = max(0, arm.compute_travel(start, pose) - _USUAL_TRAVEL_RAD)
                error_m = math.dist(center, position) + _TRAVEL_COST_M_PER_RAD * excess_rad
                error_m += _LOW_POSE_COST_M if center[2] < min_height_m else 0.0
                if error_m <= _CARRY_TOLERANCE_M:
                    return pose
                misses.append((error_m, pose))
        if misses:
            return min(misses, key=lambda miss: miss[0])[1]
    name = scene.state.held_objects[arm.hand]
    raise MotionError(f"The {arm.side} arm has no collision-free pose that holds {name!r} upright.")


def _list_carry_positions(
    arm: Arm, scene: ArmScene, min_height_m: float = -math.inf
) -> list[FloatArray]:
    """Return positions in front of the shoulder, in the root frame and in order of preference."""
    (x, y, z), arm_length = arm.home_shoulder, scene.state.arm_length
    height_m = max(z - _CARRY_DROP * arm_length, min_height_m)
    return [
        np.array([x + distance * arm_length, y, height_m + raise_m])
        for raise_m, distance in product(_CARRY_RAISES_M, _CARRY_DISTANCES)
    ]


def _shift_to_home_shoulder(arm: Arm, scene: ArmScene, target: FloatArray) -> FloatArray:
    """Return `target` in the root frame, moved as the shoulder is when the torso straightens."""
    state = scene.state
    shoulder = state.key_points[KEY_POINT_NAMES.index(f"{arm.side}_shoulder")]
    position, shoulder = transform_scene_to_base(np.array([target, shoulder]), state.base_pose)
    return position + (arm.home_shoulder - shoulder) * arm.is_torso.any()
