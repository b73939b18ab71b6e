"""RViz markers that display the planning scene, the placed people and the speed scale."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pinocchio as pin
from builtin_interfaces.msg import Duration
from geometry_msgs.msg import Point, Pose, Quaternion, Vector3
from std_msgs.msg import ColorRGBA, Header
from visualization_msgs.msg import Marker, MarkerArray

from motorium.body import BONES
from motorium.messages import Objects, People, SeparationState
from motorium.rendering import scene_overlay
from motorium.robot.model import Robot
from motorium.scene.planar_transforms import compute_yaw_rotation
from motorium.utils.array_math import FloatArray

_LIFETIME = Duration(sec=1)  # The markers vanish if their publisher ends.
_FLOOR_SIZE_M = np.array([6.0, 6.0, 0.01])  # Covers the robot's reach and the people near it.
_POINT_OBJECT_SIZE_M = 0.05  # For an object whose size is unknown.
_BONE_WIDTH_M = 0.03
_JOINT_DIAMETER_M = 0.06
_TEXT_HEIGHT_M = 0.1
_LABEL_OFFSET_M = 0.25  # From the highest joint of a person or of the robot to the label.
_FLOOR_COLOR = ColorRGBA(r=0.2, g=0.25, b=0.33, a=0.5)
_KEEP_OUT_COLOR = ColorRGBA(r=1.0, g=0.36, b=0.36, a=0.25)
_OBJECT_COLOR = ColorRGBA(r=0.53, g=0.58, b=0.66, a=0.7)
_PERSON_COLOR = ColorRGBA(r=0.96, g=0.55, b=0.2, a=1.0)
_LIMITING_COLOR = ColorRGBA(r=1.0, g=0.2, b=0.2, a=1.0)
_TEXT_COLOR = ColorRGBA(r=1.0, g=1.0, b=1.0, a=1.0)


class SceneMarkerBuilder:
    """Builds markers in the frame of the robot's root link, so RViz needs no TF to the scene."""

    def __init__(self, robot: Robot) -> None:
        self._robot, profile = robot, robot.profile
        links = [frame for frame in robot.model.frames if frame.type == pin.FrameType.BODY]
        root = next(link for link in links if not profile.root or link.name == profile.root.link)
        self._header, self._link_from_base = Header(frame_id=root.name), root.placement.inverse()
        landmarks = robot.compute_link_positions(robot.home, list(profile.landmarks.values()))
        self._speed_label_position = np.array([0, 0, landmarks[:, 2].max() + 2 * _LABEL_OFFSET_M])

    def build_markers(
        self,
        base_pose: FloatArray,
        objects: Objects,
        people: People | None,
        separation: SeparationState,
    ) -> MarkerArray:
        """Return markers that replace all earlier ones. `base_pose` is x, y and heading."""
        x, y, heading = base_pose
        scene_from_base = pin.SE3(compute_yaw_rotation(heading), np.array([x, y, 0.0]))
        link_from_scene = self._link_from_base * scene_from_base.inverse()
        markers = [
            *self._iter_robot_markers(separation),
            *_iter_object_markers(objects, link_from_scene),
            *(_iter_people_markers(people, separation, link_from_scene) if people else ()),
        ]
        for index, marker in enumerate(markers):
            marker.header, marker.id, marker.lifetime = self._header, index, _LIFETIME
        return MarkerArray(markers=[Marker(header=self._header, action=Marker.DELETEALL), *markers])

    def _iter_robot_markers(self, separation: SeparationState) -> Iterator[Marker]:
        """Yield the markers that move with the base."""
        transform = self._link_from_base
        if (floor_z := scene_overlay.find_floor_height(self._robot)) is not None:
            pose = _build_pose(transform, np.array([0, 0, floor_z - _FLOOR_SIZE_M[2] / 2]))
            yield _build_marker("floor", Marker.CUBE, pose, _FLOOR_SIZE_M, _FLOOR_COLOR)
        for center, size in scene_overlay.get_keep_out_boxes(self._robot.profile):
            pose = _build_pose(transform, center)
            yield _build_marker("keep_out", Marker.CUBE, pose, size, _KEEP_OUT_COLOR)
        color = _LIMITING_COLOR if separation.speed_scale < 1 else _TEXT_COLOR
        pose = _build_pose(transform, self._speed_label_position)
        yield _build_label("speed", scene_overlay.format_separation_state(separation), pose, color)


def _iter_object_markers(objects: Objects, transform: pin.SE3) -> Iterator[Marker]:
    for name, position, size in zip(objects.names, objects.positions, objects.sizes, strict=True):
        size = np.where(size > 0, size, _POINT_OBJECT_SIZE_M)
        pose = _build_pose(transform, position)
        yield _build_marker("objects", Marker.CUBE, pose, size, _OBJECT_COLOR)
        label_position = position + np.array([0, 0, size[2] / 2 + _TEXT_HEIGHT_M])
        yield _build_label("labels", name, _build_pose(transform, label_position), _TEXT_COLOR)


def _iter_people_markers(
    people: People, separation: SeparationState, transform: pin.SE3
) -> Iterator[Marker]:
    pose = _build_pose(transform, np.zeros(3))
    for person_id, points in zip(people.person_ids, people.points, strict=True):
        is_limiting = scene_overlay.is_limiting_person(separation, person_id)
        color = _LIMITING_COLOR if is_limiting else _PERSON_COLOR
        figure = scene_overlay.compute_figure_points(points)
        bones = figure[np.array(BONES)]
        visible_points = points[np.isfinite(points).all(axis=1)]
        shapes = [
            (Marker.LINE_LIST, _BONE_WIDTH_M, bones[np.isfinite(bones).all(axis=(1, 2))]),
            (Marker.SPHERE_LIST, _JOINT_DIAMETER_M, visible_points),
        ]
        for marker_type, size, positions in shapes:
            if len(positions):  # RViz reports an empty list as an error.
                vertices = [Point(x=x, y=y, z=z) for x, y, z in positions.reshape(-1, 3).tolist()]
                yield _build_marker("people", marker_type, pose, size, color, points=vertices)
        if len(visible_points):
            top = visible_points[visible_points[:, 2].argmax()] + np.array([0, 0, _LABEL_OFFSET_M])
            yield _build_label("labels", person_id, _build_pose(transform, top), color)


def _build_label(namespace: str, text: str, pose: Pose, color: ColorRGBA) -> Marker:
    return _build_marker(namespace, Marker.TEXT_VIEW_FACING, pose, _TEXT_HEIGHT_M, color, text=text)


def _build_marker(
    namespace: str,
    marker_type: int,
    pose: Pose,
    size: FloatArray | float,
    color: ColorRGBA,
    **fields: Any,
) -> Marker:
    x, y, z = np.broadcast_to(size, 3).astype(float).tolist()
    scale = Vector3(x=x, y=y, z=z)
    return Marker(ns=namespace, type=marker_type, pose=pose, scale=scale, color=color, **fields)


def _build_pose(transform: pin.SE3, position: FloatArray) -> Pose:
    """Return the pose of an axis-aligned shape at `position`, after `transform`."""
    x, y, z, qx, qy, qz, qw = pin.SE3ToXYZQUAT(transform * pin.SE3(np.eye(3), position)).tolist()
    return Pose(position=Point(x=x, y=y, z=z), orientation=Quaternion(x=qx, y=qy, z=qz, w=qw))
