"""Conversion of a robot and the scene's objects into solids for rendering."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import pinocchio as pin
from numpy.typing import NDArray

from motorium.messages import Objects
from motorium.rendering.rasterizer import TriangleMesh
from motorium.rendering.ray_caster import BOX, CYLINDER, SPHERE, Solid
from motorium.robot.geometry import load_visual_geometry
from motorium.robot.model import Robot
from motorium.robot.pinocchio_compat import coal
from motorium.scene import find_furniture_names
from motorium.scene.planar_transforms import compute_yaw_rotation
from motorium.utils.array_math import FloatArray

_OBSTACLE_RGB = np.array([0.76, 0.66, 0.52])
_OBJECT_RGBS = np.array([[0.9, 0.3, 0.25], [0.25, 0.65, 0.4], [0.95, 0.75, 0.2], [0.55, 0.4, 0.8]])
_DEFAULT_OBJECT_SIZE_M = 0.08  # For each dimension that the tracker does not report.


class RobotRenderGeometry:
    """A robot's visual geometry, or its collision geometry if the visuals cannot be loaded."""

    def __init__(self, robot: Robot) -> None:
        self._robot, self._visuals = robot, load_visual_geometry(robot)
        self._data, self._visual_data = robot.model.createData(), self._visuals.createData()
        self._local_solids = [
            list(_iter_shape_solids(visual.geometry, visual.meshColor[:3].copy()))
            for visual in self._visuals.geometryObjects
        ]

    def iter_solids(self, joint_positions: FloatArray, base_pose: FloatArray) -> Iterator[Solid]:
        """Yield the robot's solids in the scene frame, for a `base_pose` of (x, y, yaw)."""
        model, q = self._robot.model, self._robot.to_configuration(joint_positions)
        pin.updateGeometryPlacements(model, self._data, self._visuals, self._visual_data, q)
        base = pin.SE3(compute_yaw_rotation(base_pose[2]), base_pose * [1.0, 1.0, 0.0])
        for solids, placement in zip(self._local_solids, self._visual_data.oMg, strict=True):
            pose = base * placement
            for solid in solids:
                yield replace(solid, rotation=pose.rotation.copy(), center=pose.act(solid.center))


def iter_object_solids(objects: Objects) -> Iterator[Solid]:
    """Yield a box for each piece of furniture and a cylinder for each other object."""
    furniture_names = find_furniture_names(objects)
    for index, (name, position) in enumerate(objects.places.items()):
        size = np.where(objects.sizes[index] > 0, objects.sizes[index], _DEFAULT_OBJECT_SIZE_M)
        if name in furniture_names:
            yield Solid(BOX, size / 2, np.eye(3), position, _OBSTACLE_RGB * (1 - index % 3 / 5))
        else:
            color = _OBJECT_RGBS[index % len(_OBJECT_RGBS)]
            yield Solid(CYLINDER, size / 2, np.eye(3), position, color)


def extract_triangles(shape: Any) -> tuple[FloatArray, NDArray[np.int_]]:
    """Return the vertices (n, 3) and the faces' vertex indices (m, 3) of a coal mesh or hull."""
    if isinstance(shape, coal.BVHModelBase):
        vertices, faces = shape.vertices(), map(shape.tri_indices, range(shape.num_tris))
    else:
        vertices, faces = shape.points(), map(shape.polygons, range(shape.num_polygons))
    return np.array(vertices), np.array([[face[0], face[1], face[2]] for face in faces])


def _iter_shape_solids(shape: Any, color: FloatArray) -> Iterator[Solid]:
    """Yield the solids of a coal shape, in the shape's frame."""

    def build_solid(primitive: int, half_extents: Any, center: Any = (0, 0, 0)) -> Solid:
        return Solid(primitive, np.array(half_extents), np.eye(3), np.array(center, float), color)

    if isinstance(shape, coal.Box):
        yield build_solid(BOX, shape.halfSide)
    elif isinstance(shape, coal.Sphere):
        yield build_solid(SPHERE, [shape.radius] * 3)
    elif isinstance(shape, (coal.Cylinder, coal.Capsule)):
        yield build_solid(CYLINDER, [shape.radius, shape.radius, max(shape.halfLength, 1e-6)])
        if isinstance(shape, coal.Capsule):
            for z in (-shape.halfLength, shape.halfLength):
                yield build_solid(SPHERE, [shape.radius] * 3, (0, 0, z))
    else:
        vertices, faces = extract_triangles(shape)
        triangles = vertices[faces]
        lower, upper = triangles.min(axis=(0, 1)), triangles.max(axis=(0, 1))
        box = build_solid(BOX, (upper - lower) / 2, (upper + lower) / 2)
        yield replace(box, mesh=TriangleMesh(triangles - box.center))
