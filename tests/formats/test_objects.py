import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from rosbags.rosbag2 import Writer
from rosbags.typesys import Stores, get_types_from_msg, get_typestore
from rosbags.typesys.base import Nodetype

from motorium.errors import RecordingError
from motorium.formats.objects import format_objects, read_initial_objects, read_objects
from motorium.formats.recording_reader import read_frames
from motorium.formats.rosbag.typestore import SKELETON_MSG_DEFINITION
from motorium.messages import Objects
from motorium.serialization.ros_codecs import SKELETON_MSG_TYPE, MessageEncoder
from motorium.trackers.input_config import InputConfig
from motorium.trackers.message_converter import TrackerMessageConverter
from tests.helpers.recordings import generate_skeletons, write_skeleton_csv

VISION_MSG_DEFINITIONS = {
    "ObjectHypothesis": "string class_id\nfloat64 score",
    "ObjectHypothesisWithPose": "ObjectHypothesis hypothesis\n"
    "geometry_msgs/PoseWithCovariance pose",
    "BoundingBox3D": "geometry_msgs/Pose center\ngeometry_msgs/Vector3 size",
    "Detection3D": "std_msgs/Header header\nObjectHypothesisWithPose[] results\n"
    "BoundingBox3D bbox\nstring id",
    "Detection3DArray": "std_msgs/Header header\nDetection3D[] detections",
}
TYPESTORE = get_typestore(Stores.ROS2_JAZZY)
TYPESTORE.register(get_types_from_msg(SKELETON_MSG_DEFINITION, SKELETON_MSG_TYPE))
for _name, _definition in VISION_MSG_DEFINITIONS.items():
    TYPESTORE.register(get_types_from_msg(_definition, f"vision_msgs/msg/{_name}"))
OBJECT_NAMES = st.text(st.characters(categories=["L", "N", "P", "Sm"]), min_size=1)


def build_message(message_type, **fields):
    """Build a `rosbags` message whose other fields are zero or empty."""

    def build_default(node_type, detail):
        if node_type == Nodetype.BASE:
            return "" if detail[0] == "string" else 0
        if node_type == Nodetype.NAME:
            return build_message(detail)
        return np.zeros(detail[1], detail[0][1][0]) if detail[0][0] == Nodetype.BASE else []

    defaults = {key: build_default(*field) for key, field in TYPESTORE.fielddefs[message_type][1]}
    return TYPESTORE.types[message_type](**defaults | fields)


def set_xyz(vector, values):
    vector.x, vector.y, vector.z = values


def build_markers():
    solid = build_message("visualization_msgs/msg/Marker", ns="Cup", type=3)
    set_xyz(solid.pose.position, (1, 2, 3))
    set_xyz(solid.scale, (0.1, 0.2, 0.3))
    label = build_message("visualization_msgs/msg/Marker", text="cup", type=9)
    deleted = build_message("visualization_msgs/msg/Marker", ns="deleted", action=2)
    return build_message("visualization_msgs/msg/MarkerArray", markers=[solid, label, deleted])


def build_detections(position_in_bbox):
    results = [build_message("vision_msgs/msg/ObjectHypothesisWithPose") for _ in range(2)]
    for result, (name, score) in zip(results, [("bowl", 0.2), ("cup", 0.7)], strict=True):
        result.hypothesis.class_id, result.hypothesis.score = name, score
    detection = build_message("vision_msgs/msg/Detection3D", id="17", results=results)
    bbox = detection.bbox
    set_xyz(bbox.center.position if position_in_bbox else results[1].pose.pose.position, (1, 2, 3))
    set_xyz(bbox.size, (0.2, 0.1, 0.3))
    bbox.center.orientation.z = bbox.center.orientation.w = 0.5**0.5
    return build_message("vision_msgs/msg/Detection3DArray", detections=[detection])


def read_frames_with_objects(directory, objects_text, **options):
    objects_path = directory / "objects.csv"
    objects_path.write_text(objects_text)
    path = write_skeleton_csv(directory / "take.csv", generate_skeletons(1))
    return list(read_frames(path, InputConfig(objects=objects_path), **options))


@pytest.mark.parametrize(
    "objects_message", [build_markers(), build_detections(True), build_detections(False)]
)
def test_markers_and_detections_are_read_from_bag(tmp_path, objects_message):
    encoder = MessageEncoder(TYPESTORE.types.__getitem__, np.array)
    skeleton_message = encoder.encode_skeleton(generate_skeletons(1)[0])
    messages = {"/detections": objects_message, "/skeleton": skeleton_message}
    with Writer(tmp_path / "bag", version=9) as bag:
        for time_ns, (topic, message) in enumerate(messages.items()):
            connection = bag.add_connection(topic, message.__msgtype__, typestore=TYPESTORE)
            bag.write(connection, time_ns, TYPESTORE.serialize_cdr(message, message.__msgtype__))
    [(_, objects)] = read_frames(tmp_path / "bag", InputConfig(objects="/detections"))
    assert objects.names == ("cup",)
    np.testing.assert_allclose([*objects.positions, *objects.sizes], [[1, 2, 3], [0.1, 0.2, 0.3]])
    assert next(read_frames(tmp_path / "bag"))[1].names == ()


@given(st.lists(OBJECT_NAMES, min_size=1, max_size=4, unique=True))
def test_arbitrary_names_round_trip(tmp_path_factory, names):
    path = tmp_path_factory.getbasetemp() / "objects.csv"
    positions = np.random.default_rng(0).normal(size=(len(names), 3))
    path.write_text(format_objects([Objects(1.5, tuple(names), positions, 0 * positions)]))
    [objects] = read_objects(path)
    assert (objects.stamp, objects.names) == (1.5, tuple(names))
    assert objects.positions.tolist() == positions.tolist()


def test_unsorted_spreadsheet_rows_are_joined_by_time(tmp_path):
    text = "Objects\n\nName;Time;X;Y;Z\ncup;0,5;2,5;0;0\ncup;0;1;0;0\n"
    frames = read_frames_with_objects(tmp_path, text)
    states = {(skeleton.stamp > 0.495, objects.positions[0, 0]) for skeleton, objects in frames}
    assert states == {(False, 1), (True, 2.5)}


def test_object_expires_only_with_finite_timeout(tmp_path):
    text = "time,name,x,y,z\n0,cup,1,0,0\n"
    assert read_frames_with_objects(tmp_path, text)[-1][1].names == ("cup",)
    assert read_frames_with_objects(tmp_path, text, object_timeout_s=0.2)[-1][1].names == ()


@pytest.mark.parametrize(
    ("text", "pattern"),
    [
        ("time,x,y,z\n0,1,1,1", "no 'name' column"),
        ("time,name,x,y,z\n", "lists no objects"),
        ("time,name,x,y,z\n900,cup,1,1,1", "one clock"),
    ],
)
def test_unusable_file_error_names_cause(tmp_path, text, pattern):
    with pytest.raises(RecordingError, match=pattern):
        read_frames_with_objects(tmp_path, text)


def test_detected_furniture_is_tracked_by_overlap_whatever_its_id():
    converter = TrackerMessageConverter(InputConfig())

    def detect_names(detection_id, x):
        message = build_detections(position_in_bbox=True)
        [detection] = message.detections
        detection.id, detection.bbox.center.position.x = detection_id, x
        set_xyz(detection.bbox.size, (0.4, 0.4, 1))
        return converter.convert_objects(message.__msgtype__, message).names

    names = [detect_names(*args) for args in [("1", 1), ("2", 1.1), ("3", 3), ("3", 9), ("", 1)]]
    assert names == [("cup",), ("cup",), ("cup#2",), ("cup#2",), ("cup",)]


def test_rows_with_one_name_and_time_are_instances(tmp_path):
    rows = "0,chair,1,0,0\n0,chair,3,0,0\n0,chair,3,0,0\n0.1,chair,3.1,0,0\n"
    objects = read_frames_with_objects(tmp_path, "time,name,x,y,z\n" + rows)[-1][1]
    assert (objects.names, objects.positions[:, 0].tolist()) == (("chair", "chair#2"), [1, 3.1])
    assert read_initial_objects(tmp_path / "objects.csv").positions[:, 0].tolist() == [3, 1]


@pytest.mark.parametrize(
    ("size_columns", "row", "pattern"),
    [
        ("width,depth,height", "1,0,.5,.4,.4,1", "got width,depth,height"),
        ("size_x,size_y,size_z", "1,0,,.4,.4,1", "'chair' has no row with x, y and z"),
        ("size_x,size_y,size_z", "1,0,1,1,1,1\n0,chair,nan,0,1,1,1,1", "'chair#2' has no row"),
        ("size_x,size_y,size_z", "1,0,.5,.4,,1", "all finite or all empty"),
        ("size_x,size_y,size_z", "74,16,50,40,40,100", "the unit is meters"),
        ("size_x,size_y,size_z", "850,0,.5,.4,.4,1", "850 m from the origin"),
    ],
)
def test_scene_with_unusable_obstacle_is_rejected(tmp_path, size_columns, row, pattern):
    (tmp_path / "objects.csv").write_text(f"time,name,x,y,z,{size_columns}\n0,chair,{row}\n")
    with pytest.raises(RecordingError, match=pattern):
        read_initial_objects(tmp_path / "objects.csv")
