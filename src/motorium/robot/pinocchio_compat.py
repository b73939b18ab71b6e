"""Workarounds for the supported versions of Pinocchio and its collision library.

With NumPy 1.26 (ROS 2 Jazzy), pip installs Pinocchio 2.7 and hpp-fcl 2.4. With NumPy 2 it installs
Pinocchio 3 or later and coal 3. Each workaround names the version that needs it.
"""

import math
from typing import Any

import pinocchio as pin

from motorium.utils.array_math import FloatArray

try:
    import coal
except ImportError:  # hpp-fcl < 3.0: the library was renamed to coal in 3.0.
    import hppfcl as coal

__all__ = ["coal", "compute_contact_normal", "create_geometry_object", "get_parent_joint"]

_MIN_WITNESS_DISTANCE_M = 1e-6  # Closer witness points do not define a direction.


def get_parent_joint(frame: pin.Frame) -> int:
    """Return the ID of the joint that supports `frame`.

    Pinocchio < 3.0 names the attribute `parent`, which later versions deprecate.
    """
    return frame.parentJoint if hasattr(frame, "parentJoint") else frame.parent


def create_geometry_object(
    name: str, shape: Any, placement: pin.SE3, joint_id: int, **options: int
) -> pin.GeometryObject:
    """Attach a coal `shape` to a joint at `placement`. `options` may hold `parent_frame`.

    Pinocchio < 3.0 orders the constructor's arguments differently, so all are passed by keyword.
    """
    return pin.GeometryObject(
        name=name, parent_joint=joint_id, placement=placement, collision_geometry=shape, **options
    )


def compute_contact_normal(distance_result: Any, collision_result: Any) -> FloatArray:
    """Return the unit direction in which the second shape of a pair separates from the first.

    hpp-fcl < 3.0 reverses the contact normal of two overlapping capsules, so that normal is used
    only where the witness points coincide.
    """
    offset = distance_result.getNearestPoint2() - distance_result.getNearestPoint1()
    length, distance = math.hypot(*offset.tolist()), distance_result.min_distance
    if min(abs(distance), length) < _MIN_WITNESS_DISTANCE_M:
        return collision_result.getContact(0).normal
    return offset / math.copysign(length, distance)
