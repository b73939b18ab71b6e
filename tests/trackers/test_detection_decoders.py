"""Detector messages, from their decoding to the planning scene."""

from itertools import product
from types import SimpleNamespace

import numpy as np
import pytest

from motorium.formats.rosbag.typestore import get_bag_typestore
from motorium.scene.planning_scene import PlanningScene
from motorium.serialization.ros_codecs import MARKER_ARRAY_MSG_TYPE, OBJECTS_MSG_TYPE
from motorium.trackers.input_config import InputConfig
from motorium.trackers.message_converter import TrackerMessageConverter
from tests.helpers.tracker_messages import MESSAGE_FACTORY as FACTORY

CHAIR_SIZE_M = (0.4, 0.4, 1.0)
CUP_SIZE_M = (0.08, 0.08, 0.14)
DELETE, DELETE_ALL = 2, 3


class SceneHarness:
    def __init__(self):
        self.converter, self.scene = TrackerMessageConverter(InputConfig()), PlanningScene()

    def send_markers(self, *markers, now=0.0):
        message = FACTORY.build_message("visualization_msgs/MarkerArray", markers=list(markers))
        self.send_message(MARKER_ARRAY_MSG_TYPE, message, now)

    def send_message(self, message_type, message, now=0.0):
        self.scene.update_objects(self.converter.convert_objects(message_type, message), now)

    def get_x_by_name(self, now=0.0):
        return {name: position[0] for name, position in self.scene.advance_to(now).places.items()}


@pytest.fixture
def harness():
    return SceneHarness()


def build_marker(marker_id, x, frame="odom", size=CHAIR_SIZE_M, **fields):
    return FACTORY.build_message(
        "visualization_msgs/Marker",
        header=FACTORY.build_header(0, frame),
        id=marker_id,
        pose=FACTORY.build_pose([x, 0, 0.5]),
        scale=FACTORY.build_vector(size, "Vector3"),
        **{"ns": "chair", "type": 1} | fields,
    )


def test_markers_of_one_namespace_are_instances_with_stable_names(harness):
    harness.send_markers(build_marker(0, 1), build_marker(1, 2))
    harness.send_markers(build_marker(2, 3))
    harness.send_markers(build_marker(1, 5), build_marker(0, 4))
    assert harness.get_x_by_name(now=1e6) == {"chair": 4, "chair#2": 5, "chair#3": 3}


def test_markers_are_deleted_by_id_and_all_at_once(harness):
    harness.send_markers(build_marker(0, 1), build_marker(1, 2), build_marker(2, 3))
    harness.send_markers(build_marker(0, 0, action=DELETE))
    assert harness.get_x_by_name() == {"chair#2": 2, "chair#3": 3}
    harness.send_markers(build_marker(0, 0, ns="", action=DELETE_ALL), build_marker(9, 3.5))
    assert harness.get_x_by_name() == {"chair#3": 3.5}


def test_marker_expires_after_its_lifetime(harness):
    lifetime = FACTORY.build_message("builtin_interfaces/Duration", sec=5)
    harness.send_markers(build_marker(0, 1, lifetime=lifetime))
    assert (harness.get_x_by_name(now=4.9), harness.get_x_by_name(now=5.1)) == ({"chair": 1}, {})


@pytest.mark.parametrize("namespace_format", ["chair", "chair_{}"])
def test_changing_ids_leave_one_obstacle(harness, namespace_format):
    for index in range(50):
        harness.send_markers(build_marker(index, index / 100, ns=namespace_format.format(index)))
    assert list(harness.get_x_by_name().values()) == [0.49]


def test_each_marker_is_placed_by_its_own_frame_or_blocks_motion(harness):
    markers = build_marker(0, 1), build_marker(1, 1, "camera_link")
    harness.send_markers(*markers)
    assert harness.get_x_by_name(now=60) == {"chair": 1}
    assert "'chair#2' is in the frame 'camera_link'" in harness.scene.find_error()
    assert harness.converter.needs_tf
    edge = ("odom", "camera_link", [2, 0, 0], np.eye(3))
    harness.converter.add_transforms(FACTORY.build_tf_message(0, edge))
    harness.send_markers(*markers)
    assert harness.get_x_by_name() == {"chair": 1, "chair#2": 3}
    assert not harness.scene.find_error()


def test_unusable_marker_is_not_confused_with_another_of_its_class(harness):
    harness.send_markers(build_marker(0, 1))
    harness.send_markers(build_marker(1, np.nan))
    harness.send_markers(build_marker(2, 3))
    assert "'chair#2'" in harness.scene.find_error()
    harness.send_markers(build_marker(1, 2))
    assert harness.get_x_by_name() == {"chair": 1, "chair#2": 2, "chair#3": 3}


def test_cube_list_is_bounded_by_one_box(harness):
    points = [FACTORY.build_vector([x, 0, 0]) for x in (0, 2)]
    harness.send_markers(build_marker(0, 1, type=6, points=points))
    objects = harness.scene.advance_to(0)
    np.testing.assert_allclose([*objects.positions, *objects.sizes], [[2, 0, 0.5], [2.4, 0.4, 1]])


@pytest.mark.parametrize(
    ("markers", "expected_reason"),
    [
        ([build_marker(0, np.nan)], "which is not finite"),
        ([build_marker(0, 1, size=(np.inf, 1, 1))], "which is not finite"),
        ([build_marker(0, 1, size=(40, 40, 100))], "the unit is meters"),
        ([build_marker(0, 1, type=10)], "MESH_RESOURCE"),
        ([build_marker(index, index) for index in range(101)], "101 objects"),
    ],
)
def test_unusable_markers_block_motion_with_the_reason(harness, markers, expected_reason):
    harness.send_markers(*markers)
    harness.scene.advance_to(60)
    assert expected_reason in harness.scene.find_error()


def test_arrays_of_unequal_length_block_motion(harness):
    positions = [FACTORY.build_vector([1, 0, 0])]
    header = FACTORY.build_header(0)
    message = SimpleNamespace(
        header=header, names=["chair", "table"], positions=positions, sizes=[]
    )
    harness.send_message(OBJECTS_MSG_TYPE, message)
    assert "2 names, 1 positions" in harness.scene.find_error()


@pytest.mark.parametrize(("x", "size"), [(np.nan, CHAIR_SIZE_M), (1, (np.nan, 0.4, 1))])
def test_known_object_keeps_its_box_in_a_frame_that_is_not_finite(harness, x, size):
    harness.send_markers(build_marker(0, 1))
    harness.send_markers(build_marker(0, x, size=size))
    objects = harness.scene.advance_to(0)
    np.testing.assert_allclose([*objects.positions, *objects.sizes], [[1, 0, 0.5], CHAIR_SIZE_M])
    assert not harness.scene.find_error()


def test_small_object_without_a_position_is_undetected(harness):
    harness.send_markers(build_marker(0, np.nan, size=CUP_SIZE_M))
    assert (harness.get_x_by_name(), harness.scene.find_error()) == ({}, "")


def test_rejection_ends_with_the_lifetime_of_its_marker(harness):
    lifetime = FACTORY.build_message("builtin_interfaces/Duration", sec=5)
    harness.send_markers(build_marker(0, np.nan, lifetime=lifetime))
    harness.scene.advance_to(4.9)
    assert harness.scene.find_error()
    harness.scene.advance_to(5.1)
    assert not harness.scene.find_error()


def test_instances_keep_their_names_across_a_frame_without_positions(harness):
    for x_values in ([1, 2], [np.nan, np.nan], [2, 1]):
        positions = [FACTORY.build_vector([x, 0, 0]) for x in x_values]
        message = SimpleNamespace(
            header=FACTORY.build_header(0), names=["cup", "cup"], positions=positions, sizes=[]
        )
        harness.send_message(OBJECTS_MSG_TYPE, message)
    assert harness.get_x_by_name() == {"cup": 1, "cup#2": 2}


def test_noise_of_a_small_object_is_averaged_and_a_displacement_is_not(harness):
    for index in range(20):
        x = 1 + 0.015 * (-1) ** index
        harness.send_markers(build_marker(index, x, size=CUP_SIZE_M), now=index / 10)
    assert harness.get_x_by_name(now=2) == {"chair": pytest.approx(1, abs=0.002)}
    for now, expected_x in ((2, 1), (2.1, 1.2)):  # One sample alone may be a false detection.
        harness.send_markers(build_marker(19, 1.2, size=CUP_SIZE_M), now=now)
        assert harness.get_x_by_name(now) == {"chair": pytest.approx(expected_x, abs=0.002)}


def test_headerless_delete_all_marker_does_not_change_the_frame(harness):
    clear = build_marker(0, 0, frame="", ns="", action=DELETE_ALL)
    harness.send_markers(clear, build_marker(0, 1.5))
    np.testing.assert_allclose(harness.scene.advance_to(0).positions, [[1.5, 0, 0.5]])


@pytest.mark.parametrize(
    ("optical_position", "expected"), [([0.1, 0, 1.2], {"41": 1.2}), ([0, 0, 0], {})]
)
def test_luxonis_box_in_pixels_is_not_read_as_meters(harness, optical_position, expected):
    header = FACTORY.build_header(0, "oak_rgb_camera_optical_frame")
    result = SimpleNamespace(
        hypothesis=SimpleNamespace(class_id="41", score=0.9),
        pose=SimpleNamespace(pose=FACTORY.build_pose(optical_position)),
    )
    box = SimpleNamespace(
        center=FACTORY.build_pose([180, 140, 0]), size=FACTORY.build_vector([40, 60, 0.01])
    )
    detection = SimpleNamespace(header=FACTORY.build_header(0), results=[result], bbox=box, id="")
    harness.converter = TrackerMessageConverter(InputConfig(scene_frame=header.frame_id))
    message = SimpleNamespace(header=header, detections=[detection])
    harness.send_message("vision_msgs/msg/Detection3DArray", message)
    assert harness.get_x_by_name() == pytest.approx(expected)
    assert not harness.scene.advance_to(0).sizes.any()
    assert not harness.scene.find_error()


def build_zed_object(label, sublabel, x, tracking_state=1):
    offsets = np.array(list(product((-0.5, 0.5), repeat=3))) * CUP_SIZE_M
    corners = [
        FACTORY.build_message("zed_msgs/Keypoint3D", kp=np.float32(offset + np.array([x, 0, 1])))
        for offset in offsets
    ]
    return FACTORY.build_message(
        "zed_msgs/Object",
        label=label,
        sublabel=sublabel,
        label_id=x,
        tracking_available=True,
        tracking_state=tracking_state,
        bounding_box_3d=FACTORY.build_message("zed_msgs/BoundingBox3D", corners=corners),
    )


def test_zed_objects_are_read_without_people_and_extrapolated_tracks(harness):
    objects = [
        build_zed_object("Fruit-Vegetable", "Apple", 1),
        build_zed_object("cup", "", 2),
        build_zed_object("Person", "Person", 3),
        build_zed_object("Bag", "Handbag", 4, tracking_state=2),
    ]
    header, message_type = FACTORY.build_header(0, "odom"), "zed_msgs/msg/ObjectsStamped"
    message = FACTORY.build_message("zed_msgs/ObjectsStamped", header=header, objects=objects)
    decoded = get_bag_typestore().deserialize_cdr(FACTORY.serialize_message(message), message_type)
    harness.send_message(message_type, decoded)
    assert harness.get_x_by_name() == pytest.approx({"apple": 1, "cup": 2})
    np.testing.assert_allclose(harness.scene.advance_to(0).sizes, [CUP_SIZE_M] * 2, atol=1e-6)
