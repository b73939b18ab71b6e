"""A robot's visual shapes, attached to its joints, in the format that viewport.js renders."""

from typing import Any

import numpy as np
import pinocchio as pin

from motorium.rendering.robot_geometry import extract_triangles
from motorium.robot.geometry import load_visual_geometry
from motorium.robot.model import Robot
from motorium.scene.planar_transforms import compute_yaw_rotation
from motorium.studio.view_state import RobotViewState

_DECIMAL_COUNT = 4  # 0.1 mm: enough to draw, and it keeps the JSON short.


class RobotMeshes:
    """The shapes of any robot. A pose is x, y, z in meters, then a quaternion's x, y, z, w.

    Attributes:
        floor_z_m, height_m: The lowest z of the robot in its home pose, and its height above that.
    """

    def __init__(self, robot: Robot) -> None:
        self._robot, self._data = robot, robot.model.createData()
        shapes = load_visual_geometry(robot).geometryObjects
        self.shapes = [
            {
                "body": shape.parentJoint,
                "pose": pin.SE3ToXYZQUAT(shape.placement).tolist(),
                "color": shape.meshColor[:3].tolist(),
                **_serialize_geometry(shape.geometry),
            }
            for shape in shapes
        ]
        pin.forwardKinematics(robot.model, self._data, robot.to_configuration(robot.home))
        z_ranges = [
            _compute_z_range(shape.geometry, self._data.oMi[shape.parentJoint] * shape.placement)
            for shape in shapes
        ]
        self.floor_z_m, self.height_m = float(np.min(z_ranges)), float(np.ptp(z_ranges))

    def compute_body_poses(self, state: RobotViewState) -> list[list[float]]:
        """Return each body's pose in the scene frame."""
        configuration = self._robot.to_configuration(state.joint_positions)
        pin.forwardKinematics(self._robot.model, self._data, configuration)
        x, y, heading = state.base_pose
        scene_from_base = pin.SE3(compute_yaw_rotation(heading), np.array([x, y, 0.0]))
        poses = [pin.SE3ToXYZQUAT(scene_from_base * body) for body in self._data.oMi]
        return np.round(poses, _DECIMAL_COUNT).tolist()


def _serialize_geometry(geometry: Any) -> dict[str, Any]:
    """Return the name and the arguments of a geometry factory of viewport.js."""
    shape_type = type(geometry).__name__.lower()
    if shape_type == "box":
        arguments = (2 * geometry.halfSide).tolist()
    elif shape_type == "sphere":
        arguments = [geometry.radius]
    elif shape_type in ("cylinder", "capsule"):
        arguments = [geometry.radius, 2 * geometry.halfLength]
    else:
        shape_type = "mesh"
        vertices, faces = extract_triangles(geometry)
        arguments = [vertices.round(_DECIMAL_COUNT).ravel().tolist(), faces.ravel().tolist()]
    return {"type": shape_type, "args": arguments}


def _compute_z_range(geometry: Any, placement: pin.SE3) -> tuple[float, float]:
    """Return the minimum and maximum z of the geometry's bounding box at `placement`."""
    geometry.computeLocalAABB()
    box = geometry.aabb_local
    center_z = placement.act((box.min_ + box.max_) / 2)[2]
    half_height = np.abs(placement.rotation[2]) @ (box.max_ - box.min_) / 2
    return center_z - half_height, center_z + half_height
