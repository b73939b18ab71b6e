"""Decoders for each body tracker's message type, for the classes of both rclpy and `rosbags`."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import cache, lru_cache
from typing import Any, NamedTuple

import numpy as np

from motorium.errors import RecordingError
from motorium.serialization.ros_codecs import (
    MARKER_ADD,
    MARKER_ARRAY_MSG_TYPE,
    SKELETON_MSG_TYPE,
    decode_points,
)
from motorium.serialization.timestamps import to_seconds
from motorium.trackers.confidence_gate import ConfidenceGate
from motorium.trackers.id_association import PersonIdAssigner
from motorium.trackers.input_config import InputConfig
from motorium.trackers.joint_layout import SHOULDER_NAMES, JointLayout, get_builtin_layouts
from motorium.trackers.ros4hri import Ros4HriAssembler
from motorium.trackers.transform_tree import TF_MSG_TYPE, TransformTree
from motorium.utils.array_math import FloatArray
from motorium.utils.input_limits import MAX_JOINT_COUNT, check_person_count

_POSE_ARRAY_MSG_TYPE = "geometry_msgs/msg/PoseArray"
# The package was renamed from zed_interfaces to zed_msgs in 2024.
ZED_MSG_TYPES = ("zed_msgs/msg/ObjectsStamped", "zed_interfaces/msg/ObjectsStamped")
# For selecting a topic: types that can only be skeletons precede the generic ones.
MSG_TYPES_BY_PRIORITY = (
    (SKELETON_MSG_TYPE,),
    ZED_MSG_TYPES,
    (_POSE_ARRAY_MSG_TYPE, MARKER_ARRAY_MSG_TYPE),
    (TF_MSG_TYPE,),
)
TRACKER_MSG_TYPES = tuple(name for tier in MSG_TYPES_BY_PRIORITY for name in tier)
ROS4HRI_LAYOUT_NAME = "ros4hri"

_MARKER_IDS_PER_BODY = 100  # The Azure Kinect driver's marker ID is 100 * body ID + joint index.
_AZURE_HEAD_INDEX = 26  # Markers that end before the head are from another tracker.
_ZED_LAYOUT_BY_BODY_FORMAT = {0: "zed_18", 1: "zed_34", 2: "zed_38"}
ZED_EXTRAPOLATING_STATES = (2, 3)  # Tracking states in which the person is not observed.


class RawSkeleton(NamedTuple):
    """One person's `positions`, shape (joint_count, 3), in `frame_id` and `layout`'s convention."""

    stamp: float
    frame_id: str
    layout: JointLayout
    joint_names: tuple[str, ...]
    positions: FloatArray
    person_id: str = ""


class SkeletonDecoder:
    """Decodes one stream of messages. A skeleton without joints means that nobody is detected."""

    def __init__(self, config: InputConfig, tree: TransformTree) -> None:
        self._config = config
        self._layout = config.resolve_layout()
        # The configured layout overrides a tracker's default, but not one that a message states.
        self._select_layout = cache(lambda name: config.resolve_layout(get_builtin_layouts()[name]))
        self._get_stated_layout = cache(
            lambda name: get_builtin_layouts()[name].with_overrides(config.axes, config.unit)
        )
        self._to_canonical_names = lru_cache(maxsize=16)(self._layout.to_canonical_names)
        self._id_assigner = PersonIdAssigner()
        self._confidence_gate = ConfidenceGate()
        self._assembler = Ros4HriAssembler(tree)
        self._decoders: dict[str, Callable[[Any], Iterator[RawSkeleton]]] = {
            SKELETON_MSG_TYPE: self._decode_skeleton,
            _POSE_ARRAY_MSG_TYPE: self._decode_pose_array,
            MARKER_ARRAY_MSG_TYPE: self._decode_markers,
            TF_MSG_TYPE: self._decode_ros4hri,
        } | dict.fromkeys(ZED_MSG_TYPES, self._decode_zed)

    def decode(self, message_type: str, message: Any) -> list[RawSkeleton]:
        """Return the skeletons in a message of one of the `TRACKER_MSG_TYPES`.

        Raises:
            RecordingError: The message is malformed, or does not match the layout.
        """
        return list(self._decoders[message_type](message))

    def _decode_skeleton(self, message: Any) -> Iterator[RawSkeleton]:
        if (count := max(len(message.positions), len(message.joint_names))) > MAX_JOINT_COUNT:
            raise RecordingError(f"A skeleton has {count} joints; the limit is {MAX_JOINT_COUNT}.")
        positions = decode_points(message.positions)
        names = self._to_canonical_names(tuple(message.joint_names))
        if len(positions) and not names:
            self._layout.check_joint_count(len(positions))
            names = self._layout.canonical_names
        if len(names) != len(positions):
            raise RecordingError(
                f"A skeleton has {len(names)} joint names but {len(positions)} positions."
            )
        stamp, frame_id = _decode_header(message)
        yield RawSkeleton(stamp, frame_id, self._layout, names, positions, message.person_id)

    def _decode_pose_array(self, message: Any) -> Iterator[RawSkeleton]:
        stamp, frame_id = _decode_header(message)
        layout = self._layout
        if not message.poses:
            yield RawSkeleton(stamp, frame_id, layout, (), decode_points([]))
            return
        layout.check_joint_count(len(message.poses))
        positions = decode_points([pose.position for pose in message.poses])
        shoulders = positions[[layout.canonical_names.index(name) for name in SHOULDER_NAMES]]
        person_id = self._id_assigner.assign_person_id(stamp, shoulders * layout.meters_per_unit)
        yield RawSkeleton(stamp, frame_id, layout, layout.canonical_names, positions, person_id)

    def _decode_markers(self, message: Any) -> Iterator[RawSkeleton]:
        """Decode one marker per joint. An empty array has no stamp, so it yields nothing."""
        layout = self._select_layout("azure_32")
        names = layout.canonical_names
        markers_by_body: dict[int, dict[int, Any]] = defaultdict(dict)
        for marker in message.markers:
            if marker.action == MARKER_ADD:
                body_id, joint_index = divmod(marker.id, _MARKER_IDS_PER_BODY)
                markers_by_body[body_id][joint_index] = marker
        check_person_count(len(markers_by_body))
        for body_id, markers in markers_by_body.items():
            max_index = max(markers)
            if not self._config.layout and not _AZURE_HEAD_INDEX <= max_index < len(names):
                raise RecordingError(
                    f"The marker IDs end at joint index {max_index}, which does not match Azure"
                    " Kinect's 32 joints; give the tracker's layout."
                )
            layout.check_joint_count(max(max_index + 1, len(names)))
            positions = np.full((len(names), 3), np.nan)
            positions[list(markers)] = decode_points([m.pose.position for m in markers.values()])
            stamp, frame_id = _decode_header(markers[max_index])
            yield RawSkeleton(stamp, frame_id, layout, names, positions, str(body_id))

    def _decode_zed(self, message: Any) -> Iterator[RawSkeleton]:
        stamp, frame_id = _decode_header(message)
        bodies = [
            body
            for body in message.objects
            if body.skeleton_available and body.tracking_state not in ZED_EXTRAPOLATING_STATES
        ]
        check_person_count(len(bodies))
        if not bodies:
            yield RawSkeleton(stamp, frame_id, self._layout, (), decode_points([]))
        for body in bodies:
            layout_name = _ZED_LAYOUT_BY_BODY_FORMAT.get(body.body_format)
            layout = self._get_stated_layout(layout_name) if layout_name else self._layout
            if not (names := layout.canonical_names):
                raise RecordingError(f"Unknown ZED body_format {body.body_format}; give a layout.")
            keypoints = body.skeleton_3d.keypoints[: len(names)]
            layout.check_joint_count(len(keypoints))
            positions = np.array([keypoint.kp for keypoint in keypoints], float)
            confidences = getattr(body, "skeleton_keypoint_confidence", ())[: len(names)]
            if len(confidences) == len(names):  # A proposed field, which only forks have.
                positions[self._confidence_gate.find_hidden(list(confidences))] = np.nan
            yield RawSkeleton(stamp, frame_id, layout, names, positions, str(body.label_id))

    def _decode_ros4hri(self, message: Any) -> Iterator[RawSkeleton]:
        layout = self._select_layout(ROS4HRI_LAYOUT_NAME)
        skeletons = self._assembler.assemble_skeletons(message, layout)
        for stamp, frame_id, positions, person_id in skeletons:
            yield RawSkeleton(stamp, frame_id, layout, layout.canonical_names, positions, person_id)


def _decode_header(message: Any) -> tuple[float, str]:
    return to_seconds(message.header.stamp), message.header.frame_id
