"""An upper bound on the robot's extent, beyond which an obstacle needs no check."""

import numpy as np

from motorium.robot.geometry import load_collision_geometry
from motorium.robot.model import Robot

_MARGIN_M = 0.4  # Covers a held object, which is smaller than furniture, and a clearance.


def compute_max_reach(robot: Robot) -> float:
    """Bound the distance in meters from the root frame's z axis to any link or held object."""
    model = robot.model
    joint_radii = np.zeros(model.njoints)
    for joint_id in range(1, model.njoints):
        parent_id, offset = model.parents[joint_id], model.jointPlacements[joint_id].translation
        length_m = np.linalg.norm(offset if parent_id else offset[:2])
        joint_radii[joint_id] = joint_radii[parent_id] + length_m
        if model.joints[joint_id].shortname().startswith("JointModelP"):  # Prismatic.
            limits = model.lowerPositionLimit[joint_id - 1], model.upperPositionLimit[joint_id - 1]
            joint_radii[joint_id] += np.abs(limits).max()
    max_reach_m = 0.0
    for shape in load_collision_geometry(robot).geometryObjects:
        solid = shape.geometry
        solid.computeLocalAABB()
        radius_m = np.linalg.norm(shape.placement.act(solid.aabb_center)) + solid.aabb_radius
        max_reach_m = max(max_reach_m, float(joint_radii[shape.parentJoint] + radius_m))
    return max_reach_m + _MARGIN_M
