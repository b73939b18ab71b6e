"""Loading of a robot's collision and visual geometry."""

import xml.etree.ElementTree as ET
from collections import defaultdict
from collections.abc import Collection
from functools import lru_cache
from itertools import product

import numpy as np
import pinocchio as pin

from motorium.errors import ProfileError
from motorium.robot.model import Robot
from motorium.robot.pinocchio_compat import coal, create_geometry_object, get_parent_joint
from motorium.robot.profile import Capsule
from motorium.utils.array_math import FloatArray

_CAPSULE_RGBA = (0.75, 0.77, 0.8, 1.0)
_BOX_CORNERS = np.array(list(product((-1.0, 1.0), repeat=3)))


def load_collision_geometry(robot: Robot) -> pin.GeometryModel:
    """Return a copy of the URDF's collision shapes and the profile's capsules, on `robot.model`.

    This is the geometry that collision checks use. Each mesh is replaced by its convex hull.

    Raises:
        ProfileError: A mesh is missing or unreadable.
    """
    return _build_collision_geometry(robot).copy()


@lru_cache(maxsize=4)
def load_exact_geometry(robot: Robot) -> pin.GeometryModel:
    """Return the URDF's collision shapes, indexed as in `load_collision_geometry`, not as hulls.

    The result is shared between callers, and must not be modified.
    """
    return _load_urdf_geometry(robot, "collision")


def load_visual_geometry(robot: Robot) -> pin.GeometryModel:
    """Return the URDF's visuals on `robot.model` if all load, else the collision geometry."""
    try:
        geometry = _load_urdf_geometry(robot, "visual")
    except ProfileError:
        return load_collision_geometry(robot)
    return geometry if geometry.ngeoms else load_collision_geometry(robot)


def merge_polytopes(geometry: pin.GeometryModel, joint_ids: Collection[int]) -> pin.GeometryModel:
    """Return `geometry` with one convex hull around all boxes and hulls on each of `joint_ids`."""
    merged, groups = pin.GeometryModel(), defaultdict(list)
    for shape in geometry.geometryObjects:
        if shape.parentJoint in joint_ids and isinstance(shape.geometry, coal.Box | coal.Convex):
            groups[shape.parentJoint].append(shape)
        else:
            merged.addGeometryObject(shape)
    for shapes in groups.values():
        merged.addGeometryObject(_create_hull(list(map(_compute_vertices, shapes)), shapes[0]))
    return merged


@lru_cache(maxsize=4)
def build_stroke_hulls(robot: Robot) -> list[pin.GeometryObject]:
    """Return for each gripper the convex hull of its fingers during the whole stroke."""
    hulls = []
    for stroke in robot.finger_strokes:
        vertices, fingers = [], _build_collision_geometry(robot).geometryObjects
        fingers = [s for s in fingers if robot.model.frames[s.parentFrame].name in stroke]
        for finger in fingers:
            frame, points = robot.model.frames[finger.parentFrame], _compute_vertices(finger)
            for offset in stroke[frame.name]:
                motion = frame.placement * offset * frame.placement.inverse()
                vertices.append(points @ motion.rotation.T + motion.translation)
        if fingers:
            hulls.append(_create_hull(vertices, fingers[0]))
    return hulls


def _create_hull(vertices: list[FloatArray], template: pin.GeometryObject) -> pin.GeometryObject:
    """Create the convex hull of `vertices`, on the joint and the link of `template`."""
    points, mesh = np.vstack(vertices), coal.BVHModelOBBRSS()
    mesh.beginModel(0, len(points))
    mesh.addVertices(points)
    mesh.buildConvexHull(True, "QJ")
    joint_id, frame_id = template.parentJoint, template.parentFrame
    placement = pin.SE3.Identity()
    return create_geometry_object(
        template.name, mesh.convex, placement, joint_id, parent_frame=frame_id
    )


def _compute_vertices(shape: pin.GeometryObject) -> FloatArray:
    """Return the vertices of a convex hull, or else of a bounding box, in its joint's frame."""
    if isinstance(solid := shape.geometry, coal.Convex):
        vertices = solid.points()
    else:  # A primitive is centered on its origin.
        solid.computeLocalAABB()
        vertices = _BOX_CORNERS * solid.aabb_local.max_
    return vertices @ shape.placement.rotation.T + shape.placement.translation


def _compute_capsule_placement(capsule: Capsule) -> tuple[pin.SE3, float]:
    """Return the placement on the link, with z along the capsule, and the cylinder's length."""
    start, end = np.array(capsule.start), np.array(capsule.end)
    length = float(np.linalg.norm(end - start))
    rotation = np.eye(3)
    if length:
        rotation = pin.Quaternion.FromTwoVectors(np.eye(3)[2], end - start).matrix()
    return pin.SE3(rotation, (start + end) / 2), length


@lru_cache(maxsize=4)
def _build_collision_geometry(robot: Robot) -> pin.GeometryModel:
    geometry = _load_urdf_geometry(robot, "collision")
    for shape in geometry.geometryObjects:
        if isinstance(shape.geometry, coal.BVHModelBase):
            shape.geometry.buildConvexHull(True, "QJ")  # Qhull's joggle gives flat meshes a hull.
            shape.geometry = shape.geometry.convex
    for index, capsule in enumerate(robot.profile.capsules):
        frame_id = robot.model.getFrameId(capsule.link, pin.FrameType.BODY)
        frame = robot.model.frames[frame_id]
        placement, length = _compute_capsule_placement(capsule)
        shape = create_geometry_object(
            f"capsule_{index}",
            coal.Capsule(capsule.radius, length),
            frame.placement * placement,
            get_parent_joint(frame),
            parent_frame=frame_id,
        )
        shape.meshColor = np.array(_CAPSULE_RGBA)
        geometry.addGeometryObject(shape)
    return geometry


def _load_urdf_geometry(robot: Robot, tag: str) -> pin.GeometryModel:
    """Load the links' `visual` or `collision` elements."""
    urdf = robot.urdf
    if missing_meshes := urdf.resolve_mesh_paths(tag):
        raise ProfileError(
            f"Mesh {missing_meshes[0]} of {urdf.path} was not found. Source its package, or run"
            " `motorium robot init` to replace it with capsules."
        )
    xml = ET.tostring(urdf.build_reduced_xml("inertial", tag), "unicode")
    try:
        return pin.buildGeomFromUrdfString(robot.model, xml, getattr(pin.GeometryType, tag.upper()))
    except (ValueError, RuntimeError) as error:
        reason = " ".join(str(error).split())
        raise ProfileError(f"Cannot load the {tag} geometry of {urdf.path}: {reason}") from None
