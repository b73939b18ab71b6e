"""Grasps by an object's shape, and the pose of an object in the hand."""

import math

import numpy as np
import pinocchio as pin

from motorium.errors import MotionError
from motorium.messages import Objects, WorldState
from motorium.scene.obstacles import MAX_GRASPABLE_SIZE_M, is_graspable
from motorium.scene.planar_transforms import rotate_about_z
from motorium.translation.manipulation.arm import Arm
from motorium.translation.manipulation.palm_kinematics import VERTICAL, PalmConstraint
from motorium.utils.array_math import FloatArray

_SLOPES_RAD = np.radians([0, 22, 45, 68, 90])  # Of the fingers, from level to straight down.
_SLOPE_TOLERANCE_RAD = 0.2  # Half of the step between two slopes.
_FLAT_HEIGHT_RATIO = 0.6  # An object lower than this fraction of its length is grasped from above.
_ELONGATION_RATIO = 1.5  # Of length to width, from which the fingers close across the width.
_MAX_UPRIGHT_TILT_RAD = 0.3  # More than any carried object's.
_MIN_LEVEL_LENGTH = 0.95  # Of a unit axis's horizontal part, for the axis to count as level.


def select_grasps(arm: Arm, state: WorldState, name: str) -> list[PalmConstraint]:
    """Return the grasps of the object `name` from `state`'s base pose, the best first.

    A tall object is grasped from the side and a flat one from above, across its narrow side. An
    arm without a wrist prefers a level forearm, with which it can lift the object upright.
    """
    size = state.objects.sizes[state.objects.names.index(name)]
    width_m, length_m, across = _measure_footprint(state.objects, name)
    is_flat = size[2] < _FLAT_HEIGHT_RATIO * length_m
    is_elongated = length_m > _ELONGATION_RATIO * width_m
    closing_direction = None
    if (arm.has_wrist and is_elongated) or requires_alignment(arm, state, name):
        closing_direction = rotate_about_z(across, -state.base_pose[2])
    approach = arm.kinematics.approach_axis
    normal = np.cross(approach, arm.kinematics.closing_axis)
    # The side of the hand that faces up or forward at home is its top. A wrist can turn it over.
    normal *= math.copysign(
        1, (arm.kinematics.compute_placement(arm.home).rotation @ normal)[::2].sum()
    )
    return [
        PalmConstraint(
            up_axis=math.cos(slope) * sign * normal - math.sin(slope) * approach,
            max_tilt_rad=_SLOPE_TOLERANCE_RAD,
            closing_direction=closing_direction,
        )
        for slope in (_SLOPES_RAD[::-1] if is_flat and arm.has_wrist else _SLOPES_RAD)
        for sign in ((1, -1) if arm.has_wrist and slope < _SLOPES_RAD[-1] else (1,))
    ]


def requires_alignment(arm: Arm, state: WorldState, name: str) -> bool:
    """Return whether the object `name` fits between the fingers only across its narrow side."""
    hands, (width_m, length_m, _) = arm.robot.profile.hands, _measure_footprint(state.objects, name)
    return bool(hands and hands.opening and width_m <= hands.opening < length_m)


def check_object_fits(objects: Objects, name: str, opening_m: float | None) -> None:
    """Raise `MotionError` if the object `name` is too large for a hand that opens `opening_m`."""
    size = objects.sizes[objects.names.index(name)]
    if not is_graspable(size):
        actual, limit = (" x ".join(f"{x:.2f}" for x in s) for s in (size, MAX_GRASPABLE_SIZE_M))
        raise MotionError(
            f"{name!r} is furniture: it is too large to grasp. Its size is {actual} m, and must be"
            f" under {limit} m."
        )
    width_m, _, _ = _measure_footprint(objects, name)
    if opening_m and width_m > opening_m:
        raise MotionError(
            f"{name!r} is {width_m - opening_m:.3f} m too wide to grasp: its narrow side is"
            f" {width_m:.3f} m, and 'hands.opening' is {opening_m:g} m."
        )


def compute_upright_constraint(arm: Arm, state: WorldState) -> PalmConstraint:
    """Compute the constraint that puts the held object's center at a target, upright."""
    center = state.objects.places[state.held_objects[arm.hand]]
    palm = arm.compute_palm(state, arm.get_pose(state))
    return PalmConstraint(palm.actInv(center), state.held_up_axes[arm.hand])


def compute_tilt(arm: Arm, pose: FloatArray, upright: PalmConstraint) -> float:
    """Compute the held object's angle from upright at `pose`, in rad."""
    assert upright.up_axis is not None
    up_axis = arm.kinematics.compute_placement(pose).rotation @ upright.up_axis
    return math.atan2(math.hypot(*up_axis[:2]), up_axis[2])


def is_tilted(arm: Arm, state: WorldState) -> bool:
    """Return whether `arm` holds an object that is not upright, as after an interrupted pour."""
    if not state.held_objects[arm.hand]:
        return False
    tilt_rad = compute_tilt(arm, arm.get_pose(state), compute_upright_constraint(arm, state))
    return tilt_rad > _MAX_UPRIGHT_TILT_RAD


def predict_upright_constraint(palm: pin.SE3, center: FloatArray) -> PalmConstraint:
    """Predict that constraint for a grasp of the object at `center`, both in the scene frame."""
    return PalmConstraint(palm.actInv(center), VERTICAL @ palm.rotation)


def _measure_footprint(objects: Objects, name: str) -> tuple[float, float, FloatArray]:
    """Return an object's horizontal width and length in meters, and the direction of its width.

    A rotation, if known, gives the object's own sides instead of those of its bounding box.
    """
    extents, directions = objects.sizes[objects.names.index(name)][:2], np.eye(2)
    axes = objects.get_rotation(name).T[:, :2]
    level_axes = axes[np.hypot(*axes.T) > _MIN_LEVEL_LENGTH]
    # Near 45 degrees, the bounding box is the same for all footprints of one perimeter.
    if len(level_axes) == 2 and abs(np.linalg.det(np.abs(level_axes))) > math.cos(math.pi / 2.5):
        extents, directions = np.linalg.solve(np.abs(level_axes).T, extents).clip(min=0), level_axes
    narrow = int(extents.argmin())
    return float(extents[narrow]), float(extents.max()), np.append(directions[narrow], 0)
