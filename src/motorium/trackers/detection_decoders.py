"""Decoders for each object detector's message type, for the classes of both rclpy and `rosbags`."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from motorium.scene import is_furniture, normalize_object_name
from motorium.scene.instance_tracker import Detection, DetectorId
from motorium.scene.object_buffer import MIN_IDENTITY_OVERLAP
from motorium.serialization.ros_codecs import MARKER_ADD, MARKER_ARRAY_MSG_TYPE, OBJECTS_MSG_TYPE
from motorium.serialization.timestamps import to_seconds
from motorium.trackers.skeleton_decoders import ZED_EXTRAPOLATING_STATES, ZED_MSG_TYPES
from motorium.trackers.transform_tree import quaternion_to_matrix
from motorium.utils.array_math import FloatArray

_SOLID_MARKER_TYPES = (1, 2, 3)  # CUBE, SPHERE and CYLINDER, whose scale is their size.
_SOLID_LIST_MARKER_TYPES = (6, 7)  # CUBE_LIST and SPHERE_LIST, with one solid at each point.
_MESH_MARKER_TYPE = 10  # MESH_RESOURCE, whose size is in a file.
_TRIANGLE_LIST_MARKER_TYPE = 11  # Its scale multiplies its points.
_MARKER_DELETE_ALL = 3  # The value of Marker.action that deletes every marker, or a namespace.
_DEFAULT_CLASS_NAME = "object"  # Of a detection that has a size and no name.
_MIN_TRACKING_OVERLAP = 0.01  # Furniture that a detector finds clear of its last box is another.
_IMAGE_BOX_DEPTH = 0.01  # Luxonis's driver gives this size.z to a box that is in pixels.
_ZED_PERSON_LABEL = "person"  # People come from body tracking. As furniture they would never leave.


@dataclass(frozen=True)
class DetectionMessage:
    """The content of a detector's message, with each detection in its own frame.

    Attributes:
        deletions: Each is a detector ID, or a prefix of the IDs to delete.
    """

    stamp: float
    detections: Sequence[Detection]
    deletions: Sequence[DetectorId | tuple[str] | tuple[()]] = ()

    def is_deleted(self, detector_id: DetectorId) -> bool:
        """Return whether the message deletes the earlier detection with `detector_id`."""
        return any(detector_id[: len(prefix)] == prefix for prefix in self.deletions)


def create_oriented_detection(box: Detection, position: Any, orientation: Any) -> Detection:
    """Place `box`, which is in the object's own frame, by a Point and a Quaternion message."""
    box = replace(box, size=np.abs(box.size), rotation=np.eye(3))
    return box.transform(quaternion_to_matrix(orientation), _decode_vector(position))


def _decode_objects(message: Any) -> DetectionMessage:
    names, positions = list(message.names), list(map(_decode_vector, message.positions))
    sizes = list(map(_decode_vector, message.sizes)) or [np.zeros(3)] * len(names)
    orientations = getattr(message, "orientations", ())  # Older bags have no such field.
    rotations = list(map(_decode_rotation, orientations)) or [None] * len(names)
    error = ""
    if len(rotations) != len(names):
        error = f"is in a message with {len(names)} names and {len(rotations)} orientations"
    if not len(names) == len(positions) == len(sizes):
        error = (
            f"is in a message with {len(names)} names, {len(positions)} positions and"
            f" {len(message.sizes)} sizes; the counts must be equal"
        )
    if error:
        names = names or [_DEFAULT_CLASS_NAME]
        rotations = [None] * len(names)
        positions = sizes = [np.full(3, np.nan)] * len(names)
    detections = [
        Detection(name, position, size, message.header.frame_id, error=error, rotation=rotation)
        for name, position, size, rotation in zip(names, positions, sizes, rotations, strict=True)
    ]
    return DetectionMessage(to_seconds(message.header.stamp), _apply_default_class(detections))


def _decode_markers(message: Any) -> DetectionMessage:
    """Apply the markers' actions in order. A label of a solid's class is no object of its own."""
    detections: list[Detection] = []
    deletions: list[DetectorId | tuple[str] | tuple[()]] = []
    for marker in message.markers:
        if marker.action == MARKER_ADD:
            detections.append(_decode_marker(marker))
            continue
        if marker.action == _MARKER_DELETE_ALL:
            deletions.append((marker.ns,) if marker.ns else ())
        else:
            deletions.append((marker.ns, marker.id))
        is_deleted = DetectionMessage(0.0, (), deletions[-1:]).is_deleted
        detections = [d for d in detections if not (d.detector_id and is_deleted(d.detector_id))]
    solid_classes = {normalize_object_name(d.class_name) for d in detections if d.size.any()}
    detections = [
        detection
        for detection in detections
        if detection.size.any() or normalize_object_name(detection.class_name) not in solid_classes
    ]
    stamp = max((to_seconds(marker.header.stamp) for marker in message.markers), default=0.0)
    return DetectionMessage(stamp, _apply_default_class(detections), deletions)


def _decode_marker(marker: Any) -> Detection:
    """Classify a marker by its text, or else its namespace, and compute its bounding box."""
    center: FloatArray = np.zeros(3)
    size: FloatArray = np.zeros(3)
    scale, error = _decode_vector(marker.scale), ""
    if marker.type in _SOLID_MARKER_TYPES:
        size = scale
    elif marker.type in (*_SOLID_LIST_MARKER_TYPES, _TRIANGLE_LIST_MARKER_TYPE) and marker.points:
        points = np.array(list(map(_decode_vector, marker.points)))
        lower, upper = points.min(axis=0), points.max(axis=0)
        center, size = (lower + upper) / 2, upper - lower
        if marker.type == _TRIANGLE_LIST_MARKER_TYPE:
            center, size = center * scale, size * scale
        else:
            size = size + np.abs(scale)
    elif marker.type == _MESH_MARKER_TYPE:
        size = np.full(3, np.nan)
        error = "is a MESH_RESOURCE marker, whose size is unknown; publish a CUBE instead"
    box = Detection(
        marker.text or marker.ns,
        center,
        size,
        marker.header.frame_id,
        (marker.ns, marker.id),
        MIN_IDENTITY_OVERLAP if size.any() else 0.0,
        to_seconds(marker.lifetime),
        error,
    )
    return create_oriented_detection(box, marker.pose.position, marker.pose.orientation)


def _decode_detections(message: Any) -> DetectionMessage:
    """Classify each detection by its best hypothesis, or else its ID.

    Detectors put the position either in the bounding box or in the hypothesis. Luxonis's has a box
    in pixels, which gives no size, and a zero position where it measured no depth.
    """
    detections = []
    for detection in message.detections:
        best = max(detection.results, key=lambda result: result.hypothesis.score, default=None)
        position = _decode_vector(detection.bbox.center.position)
        rotation = quaternion_to_matrix(detection.bbox.center.orientation)
        size = np.abs(rotation) @ np.abs(_decode_vector(detection.bbox.size))
        hypothesis_position = _decode_vector(best.pose.pose.position) if best else np.zeros(3)
        if _is_image_box(detection.bbox):
            position = hypothesis_position if hypothesis_position.any() else np.full(3, np.nan)
            size = np.zeros(3)
        elif not position.any():
            position = hypothesis_position
            rotation = quaternion_to_matrix(best.pose.pose.orientation) if best else rotation
        detections.append(
            Detection(
                (best and best.hypothesis.class_id) or detection.id,
                position,
                size,
                detection.header.frame_id or message.header.frame_id,
                (detection.id, 0) if detection.id else None,
                _MIN_TRACKING_OVERLAP if is_furniture(size) else 0.0,
                rotation=rotation,
            )
        )
    return DetectionMessage(to_seconds(message.header.stamp), _apply_default_class(detections))


def _is_image_box(box: Any) -> bool:
    """Return whether a BoundingBox3D is flat, in the plane z = 0, and at least a pixel wide."""
    is_flat = box.center.position.z == 0 and 0 <= box.size.z <= _IMAGE_BOX_DEPTH
    return bool(is_flat and max(box.size.x, box.size.y) >= 1)


def _decode_zed_objects(message: Any) -> DetectionMessage:
    """Classify each observed object by its sublabel, or else its label, and bound its corners."""
    detections = []
    for item in message.objects:
        if item.tracking_state in ZED_EXTRAPOLATING_STATES:
            continue
        if item.skeleton_available or item.label.lower() == _ZED_PERSON_LABEL:
            continue
        corners = np.array([corner.kp for corner in item.bounding_box_3d.corners], float)
        lower, upper = corners.min(axis=0), corners.max(axis=0)
        detections.append(
            Detection(
                item.sublabel or item.label,
                (lower + upper) / 2 if corners.any() else np.array(item.position, float),
                upper - lower,
                message.header.frame_id,
                ("", item.label_id) if item.tracking_available else None,
                _MIN_TRACKING_OVERLAP if is_furniture(upper - lower) else 0.0,
            )
        )
    return DetectionMessage(to_seconds(message.header.stamp), _apply_default_class(detections))


def _decode_vector(point: Any) -> FloatArray:
    return np.array([point.x, point.y, point.z], float)


def _decode_rotation(quaternion: Any) -> FloatArray | None:
    """Return the matrix of a Quaternion message, or None if it is zero or not finite."""
    norm = math.hypot(quaternion.x, quaternion.y, quaternion.z, quaternion.w)
    return quaternion_to_matrix(quaternion) if 0 < norm < math.inf else None


def _apply_default_class(detections: Sequence[Detection]) -> list[Detection]:
    """Give a class to the unnamed detections that may be obstacles, and omit the other unnamed."""
    return [
        d if normalize_object_name(d.class_name) else replace(d, class_name=_DEFAULT_CLASS_NAME)
        for d in detections
        if normalize_object_name(d.class_name) or d.size.any() or d.error
    ]


DETECTION_DECODERS: Mapping[str, Callable[[Any], DetectionMessage]] = {
    OBJECTS_MSG_TYPE: _decode_objects,
    MARKER_ARRAY_MSG_TYPE: _decode_markers,
    "vision_msgs/msg/Detection3DArray": _decode_detections,
    **dict.fromkeys(ZED_MSG_TYPES, _decode_zed_objects),
}
