"""Spheres that contain the robot's collision shapes, for fast distance queries."""

from collections.abc import Sequence
from copy import copy
from itertools import product
from typing import Self

import numpy as np
import pinocchio as pin

from motorium.robot.geometry import load_collision_geometry
from motorium.robot.model import Robot
from motorium.robot.pinocchio_compat import coal, get_parent_joint
from motorium.scene import Obstacle
from motorium.utils.array_math import FloatArray

_MAX_CELL_SIZE_M = 0.2  # Each sphere contains one cell. Smaller cells fit closer and cost more.


class BoundingSpheres:
    """Covers the bounding box of each collision shape with a grid of spheres.

    Attributes:
        radii: In meters, shape (sphere_count,).
    """

    def __init__(self, robot: Robot) -> None:
        self._robot, self._data = robot, robot.model.createData()
        spheres = [
            (shape.parentJoint, [*shape.placement.act(center), 1.0], radius)
            for shape in load_collision_geometry(robot).geometryObjects
            for center, radius in _cover_shape(shape)
        ]
        self._joint_ids = np.array([joint_id for joint_id, _, _ in spheres], np.intp)
        self._local_centers = np.reshape([center for _, center, _ in spheres], (-1, 4))
        self.radii: FloatArray = np.array([radius for _, _, radius in spheres])

    def with_held_objects(self, obstacles: Sequence[Obstacle]) -> Self:
        """Return a copy with one more sphere for each of `obstacles` that is attached to a link."""
        model, spheres = self._robot.model, copy(self)
        for obstacle in obstacles:
            if attachment := obstacle.attachment:
                frame = model.frames[model.getFrameId(attachment.link, pin.FrameType.BODY)]
                center = [*frame.placement.act(np.array(attachment.center)), 1.0]
                spheres._joint_ids = np.append(spheres._joint_ids, get_parent_joint(frame))
                spheres._local_centers = np.vstack([spheres._local_centers, center])
                spheres.radii = np.append(spheres.radii, np.linalg.norm(obstacle.size) / 2)
        return spheres

    def compute_centers(self, poses: FloatArray) -> FloatArray:
        """Compute the centers in the root frame at `poses`: (pose_count, sphere_count, 3)."""
        placements = []
        for configuration in self._robot.to_configuration(poses):
            pin.forwardKinematics(self._robot.model, self._data, configuration)
            placements.append([placement.homogeneous for placement in self._data.oMi])
        transforms = np.array(placements)[:, self._joint_ids, :3]
        return np.einsum("psij,sj->psi", transforms, self._local_centers)


def _cover_shape(shape: pin.GeometryObject) -> list[tuple[FloatArray, float]]:
    """Return the center, in the shape's frame, and the radius of each sphere."""
    solid = shape.geometry
    if isinstance(solid, coal.Sphere):
        return [(np.zeros(3), solid.radius)]
    solid.computeLocalAABB()
    lower, upper = np.array(solid.aabb_local.min_), np.array(solid.aabb_local.max_)
    cell_counts = ((upper - lower) // _MAX_CELL_SIZE_M).astype(int) + 1
    cell_size = (upper - lower) / cell_counts
    radius = float(np.linalg.norm(cell_size)) / 2
    cells = product(*map(range, cell_counts))
    return [(lower + np.add(cell, 0.5) * cell_size, radius) for cell in cells]
