"""Definitions of the message types that `rosbags` lacks, since Humble's bags embed none."""

from collections.abc import Callable, Mapping
from functools import cache
from typing import Any

from rosbags.interfaces import Connection, MessageDefinitionFormat
from rosbags.serde import SerdeError
from rosbags.typesys import Stores, get_types_from_msg, get_typestore
from rosbags.typesys.store import Typestore

from motorium.serialization.ros_codecs import OBJECTS_MSG_TYPE, SKELETON_MSG_TYPE
from motorium.trackers.skeleton_decoders import ZED_MSG_TYPES

SKELETON_MSG_DEFINITION = """
std_msgs/Header header
string person_id
string[] joint_names
geometry_msgs/Point[] positions
"""
_DEFINITIONS = {
    SKELETON_MSG_TYPE: SKELETON_MSG_DEFINITION,
    OBJECTS_MSG_TYPE: "std_msgs/Header header\nstring[] names\ngeometry_msgs/Point[] positions\n"
    "geometry_msgs/Vector3[] sizes",
    "motorium_interfaces/msg/Grip": "string hand\nstring object\nbool closed",
    "motorium_interfaces/msg/Place": "string anchor\nfloat64 ahead\nfloat64 left\nfloat64 up",
    "motorium_interfaces/msg/ActionEvent": "string kind\nstring action\n"
    "builtin_interfaces/Time start\nbuiltin_interfaces/Time end\n"
    "builtin_interfaces/Time announced\nfloat64 confidence\nstring object\nPlace place\n"
    "string target\nstring person_id\nfloat64[] position\nbool placed",
    "motorium_interfaces/msg/Ticket": "uint64 goal\nuint32 step\nuint64 epoch\nbool tentative",
    "motorium_interfaces/msg/MotionStatus": "Ticket ticket\nstring action\nfloat64 progress\n"
    "bool done\nuint8 error_code\nstring message\nbool interim\nstring[] steps\nuint32 step\n"
    "bool translating\nTempoReport tempo",
    "motorium_interfaces/msg/TempoReport": "float64 requested_duration\n"
    "float64 added_duration\n"
    "string limiting_joint\n"
    "float64 amplitude 1.0",
    "vision_msgs/msg/ObjectHypothesis": "string class_id\nfloat64 score",
    "vision_msgs/msg/ObjectHypothesisWithPose": "ObjectHypothesis hypothesis\n"
    "geometry_msgs/PoseWithCovariance pose",
    "vision_msgs/msg/BoundingBox3D": "geometry_msgs/Pose center\ngeometry_msgs/Vector3 size",
    "vision_msgs/msg/Detection3D": "std_msgs/Header header\nObjectHypothesisWithPose[] results\n"
    "BoundingBox3D bbox\nstring id",
    "vision_msgs/msg/Detection3DArray": "std_msgs/Header header\nDetection3D[] detections",
}
# ZED's wire format. Unused fields are merged into plain arrays, which are fast to skip.
_ZED_DEFINITIONS = {
    "ObjectsStamped": "std_msgs/Header header\nObject[] objects",
    "Keypoint3D": "float32[3] kp",
    "Skeleton3D": "Keypoint3D[70] keypoints",
    "BoundingBox3D": "Keypoint3D[8] corners",
    "Object": "string label\nint16 label_id\nstring sublabel\nfloat32 confidence\n"
    "float32[3] position\nfloat32[9] motion\n"
    "bool tracking_available\nint8 tracking_state\nint8 action_state\nuint32[8] image_box\n"
    "BoundingBox3D bounding_box_3d\nfloat32[3] dimensions_3d\n"
    "bool skeleton_available\nint8 body_format\nfloat32[175] head_and_image\n"
    "Skeleton3D skeleton_3d",
}
_ORIENTATIONS_FIELD = "\ngeometry_msgs/Quaternion[] orientations"  # Not in older bags' Objects.
_ZED_CONFIDENCE_FIELD = "\nfloat32[70] skeleton_keypoint_confidence"  # Only in forks.


@cache
def get_bag_typestore(is_variant: bool = False) -> Typestore:
    """Return all types that Motorium reads or writes. ROS's own are unchanged since Humble.

    Args:
        is_variant: Use ZED's type with confidences, and Objects without orientations.
    """
    zed_definitions = dict(_ZED_DEFINITIONS)
    definitions = dict(_DEFINITIONS)
    if is_variant:
        zed_definitions["Object"] += _ZED_CONFIDENCE_FIELD
    else:
        definitions[OBJECTS_MSG_TYPE] += _ORIENTATIONS_FIELD
    for package in (message_type.rpartition("/")[0] for message_type in ZED_MSG_TYPES):
        definitions |= {f"{package}/{name}": text for name, text in zed_definitions.items()}
    return _build_typestore(Stores.ROS2_JAZZY, definitions)


def create_deserializer(connection: Connection) -> Callable[[bytes], Any]:
    """Create a CDR deserializer that tries the built-in definition, and then a fallback.

    The fallback is the bag's embedded definition, or else the built-in variant. After a
    failure the two swap, so that the one that works is tried first.
    """
    message_type, embedded = connection.msgtype, connection.msgdef
    factories: list[Callable[[], Typestore]] = [get_bag_typestore, lambda: get_bag_typestore(True)]
    if embedded.format is MessageDefinitionFormat.MSG:
        factories[1] = cache(lambda: _build_typestore(Stores.EMPTY, {message_type: embedded.data}))

    def deserialize_message(data: bytes) -> Any:
        try:
            return factories[0]().deserialize_cdr(data, message_type)
        except (SerdeError, AssertionError):
            factories.reverse()
            return factories[0]().deserialize_cdr(data, message_type)

    return deserialize_message


def create_ros1_deserializer(connection: Connection) -> Callable[[bytes], Any]:
    """Create a deserializer from the definition that every connection of a ROS 1 bag embeds."""
    typestore = _build_typestore(Stores.EMPTY, {connection.msgtype: connection.msgdef.data})
    return lambda data: typestore.deserialize_ros1(data, connection.msgtype)


def _build_typestore(base: Stores, definitions: Mapping[str, str]) -> Typestore:
    typestore = get_typestore(base)
    for name, definition in definitions.items():
        typestore.register(get_types_from_msg(definition, name))
    return typestore
