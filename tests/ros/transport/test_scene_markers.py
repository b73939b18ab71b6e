"""The scene's RViz markers, and their publication by a running graph."""

import numpy as np
import pytest
from rclpy.serialization import serialize_message
from scipy.spatial.transform import Rotation
from visualization_msgs.msg import Marker

from motorium.body import Joint
from motorium.messages import Objects, People, SeparationState
from motorium.ros import topics
from motorium.ros.transport.message_conversion import to_message
from motorium.ros.transport.scene_markers import SceneMarkerBuilder
from motorium.serialization.ros_codecs import decode_points

CHAIR = Objects(0.0, ("chair",), np.array([[1.0, 4.0, 0.45]]), np.array([[0.4, 0.5, 0.9]]))


def make_people():
    """Return one person, of whom only a wrist is visible."""
    points = np.full((1, len(Joint), 3), np.nan)
    points[0, Joint.LEFT_WRIST] = [0.0, 2.0, 1.0]
    return People(0.0, ("ann",), points)


def get_marker_positions(marker):
    """Return a marker's points, or else its center, in the frame of its header."""
    q = marker.pose.orientation
    points = decode_points(marker.points) if marker.points else np.zeros((1, 3))
    rotation = Rotation.from_quat([q.x, q.y, q.z, q.w])
    return rotation.apply(points) + decode_points([marker.pose.position])


def test_markers_are_placed_in_the_root_link_frame(robot):
    base_pose, separation = np.array([1.0, 2.0, np.pi / 2]), SeparationState(0.0, "ann", 0.3)
    message = SceneMarkerBuilder(robot).build_markers(base_pose, CHAIR, make_people(), separation)
    assert serialize_message(message)
    deletion, *markers = message.markers
    assert deletion.action == Marker.DELETEALL
    assert len({(marker.ns, marker.id) for marker in message.markers}) == len(message.markers)
    assert {marker.header.frame_id for marker in markers} == {"world"}
    by_namespace = {marker.ns: marker for marker in markers}
    expected_positions = {
        "objects": [2, 0, 0.45],
        "people": [0, 1, 1],
        "keep_out": [-0.62, 0, 0.515],
        "floor": [0, 0, 0],
    }
    for namespace, expected in expected_positions.items():
        actual = get_marker_positions(by_namespace[namespace])
        np.testing.assert_allclose(actual, [expected], atol=0.006)
    assert by_namespace["speed"].text == "Waiting for person ann at 0.3 m"
    assert {marker.text for marker in markers if marker.ns == "labels"} == {"chair", "ann"}


@pytest.mark.slow
def test_inputs_are_subscribed_only_while_the_markers_are(harness, tmp_path):
    def publish_people_and_find_label():
        publisher.publish(to_message(make_people()))
        return any(marker.text == "ann" for message in messages for marker in message.markers)

    node, messages, topic = harness.observer.node, [], topics.SCENE_MARKERS
    publisher = node.create_publisher(topics.PEOPLE.message_type, topics.PEOPLE.name, 1)
    harness.start_nodes(["cerebellum_translation"], memory=str(tmp_path))
    harness.wait_until(lambda: node.count_publishers(topic.name), "the marker publisher")
    assert publisher.get_subscription_count() == 0
    subscription = node.create_subscription(topic.message_type, topic.name, messages.append, 1)
    harness.wait_until(publish_people_and_find_label, "the person's marker")
    node.destroy_subscription(subscription)
    harness.wait_until(lambda: not publisher.get_subscription_count(), "the unsubscription")
