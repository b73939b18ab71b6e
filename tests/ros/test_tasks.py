"""Objects, tasks and responses in a running graph, with the built-in controller."""

import shutil

import numpy as np
import pytest
from geometry_msgs.msg import TransformStamped, Twist, Vector3
from motorium_interfaces.action import Teach
from motorium_interfaces.msg import EnvironmentState
from tf2_msgs.msg import TFMessage
from visualization_msgs.msg import Marker, MarkerArray

from motorium.demo.kitchen import KITCHEN, KitchenDemonstrator
from motorium.formats.objects import format_objects
from motorium.messages import ErrorCode
from motorium.pipeline import Pipeline
from motorium.ros import topics
from tests.helpers.recordings import generate_skeletons, write_skeleton_csv
from tests.ros.harness import QUEUE_DEPTH, encode_span

pytestmark = pytest.mark.slow


def record_after_discovery(harness, topic):
    """Subscribe to `topic`, wait for a publisher, and return the list of received messages."""
    messages = []
    subscription = harness.observer.node.create_subscription(
        topic.message_type, topic.name, messages.append, QUEUE_DEPTH
    )
    harness.wait_until(subscription.get_publisher_count, f"a publisher of {topic.name!r}")
    return messages


def test_replay_matches_offline_events_and_teaches_a_task(harness, task_memory, tmp_path):
    memory = shutil.copytree(task_memory, tmp_path / "memory")
    demonstrator = KitchenDemonstrator(8).fetch("cup").fetch("teapot")
    bag = demonstrator.record_bag(tmp_path / "bag")
    observer = harness.observer
    harness.start_graph(memory)
    harness.wait_until(
        lambda: observer.node.count_publishers("action_event") == 2, "both event publishers"
    )
    expectations = record_after_discovery(harness, topics.EXPECTATION)
    harness.replay(bag)
    offline_events = list(Pipeline(memory).spot(bag))
    harness.wait_until(lambda: len(observer.events) >= len(offline_events), "all events")
    for events in (offline_events, observer.events):
        events.sort(key=lambda event: (event.kind, event.end))
    for event, expected in zip(observer.events, offline_events, strict=True):
        assert event.position == pytest.approx(expected.position)
        assert vars(event) | {"position": 0} == pytest.approx(vars(expected) | {"position": 0})
    assert offline_events[-1].action == "tea"
    expected_steps = [(message.kind, message.step, message.object) for message in expectations]
    assert ("task", "fetch", "teapot") in expected_steps

    span = encode_span(0, demonstrator.duration_s - 0.1)
    result = harness.teach_and_wait(name="again", kind="task", **span)
    assert result.message == "Taught 'again': fetch cup to tray, fetch teapot to tray."
    assert harness.teach_and_wait(name="x", kind="dance").error_code == Teach.Result.REFUSED


def test_fetch_drives_the_base_and_stop_zeroes_its_velocity(harness, task_memory, tmp_path):
    objects_file = tmp_path / "kitchen.csv"
    objects_file.write_text(format_objects([KITCHEN]))
    harness.start_graph(task_memory, "--objects", objects_file)
    harness.observer.wait_for_scene()
    twists = record_after_discovery(harness, topics.CMD_VEL.with_name("simulated/cmd_vel"))
    assert harness.perform_and_wait("fetch", object="kettle").error_code == ErrorCode.NO_OBJECT
    goal = harness.perform("fetch", object="cup")
    harness.wait_until(lambda: twists and twists[-1].linear.y > 0.1, "the base to move")
    harness.call_trigger("stop")
    assert harness.wait_for_result(goal).error_code == ErrorCode.STOPPED
    harness.wait_until(lambda: twists[-1] == Twist(), "a zero velocity command")
    harness.call_trigger("enable")
    assert harness.perform_and_wait("lift", object="cup").error_code == ErrorCode.OK
    harness.wait_until(lambda: harness.observer.objects.places["cup"][2] > 1, "the cup to rise")


def test_markers_become_objects_and_fetch_without_grippers_is_refused(harness, task_memory):
    harness.start_graph(task_memory, "--sensor-pose", "1 0 0 0 0 0")
    observer = harness.observer
    publisher = observer.node.create_publisher(MarkerArray, "objects", 1)

    def publish_marker():
        publisher.publish(MarkerArray(markers=[Marker(ns="cup")]))
        return observer.objects.names

    harness.wait_until(publish_marker, "the cup to enter the world state")
    np.testing.assert_allclose(observer.objects.places["cup"], [1, 0, 0])
    assert "on the topic 'grip'" in harness.perform_and_wait("fetch").message
    assert observer.trajectories == []


def test_response_taught_live_triggers_only_in_its_environment_state(
    harness, writable_memory, tmp_path
):
    harness.start_graph(writable_memory)
    observer = harness.observer
    publisher = observer.node.create_publisher(EnvironmentState, "environment", 10)
    harness.wait_until(lambda: publisher.get_subscription_count() == 2, "both subscribers")
    wave_file = write_skeleton_csv(tmp_path / "wave.csv", generate_skeletons(9, "wave"))
    publisher.publish(EnvironmentState(name="open", active=True))
    harness.replay(wave_file)
    result = harness.teach_and_wait(name="kick", kind="response", **encode_span(0.1, 4))
    assert result.message == "Taught: when wave and open, do kick."
    for active in (False, True):
        publisher.publish(EnvironmentState(name="open", active=active))
        harness.replay(wave_file)
    harness.wait_until(lambda: observer.results, "the response")
    outcomes = [(result.action, result.error_code) for result in observer.results]
    assert outcomes == [("kick", ErrorCode.OK)]
    assert (len(observer.events), len(observer.trajectories)) == (3, 1)


def test_object_is_placed_by_dynamic_tf_and_removed_by_clear_obstacles(harness, task_memory):
    harness.start_graph(task_memory, "--object-frames", "tag36h11:3")
    observer = harness.observer
    marker_publisher = observer.node.create_publisher(MarkerArray, "objects", 1)
    tf_publisher = observer.node.create_publisher(TFMessage, "/tf", 1)
    chair = Marker(ns="chair", type=Marker.CUBE, scale=Vector3(x=0.4, y=0.4, z=1.0))
    transform = TransformStamped(child_frame_id="camera_link")
    chair.header.frame_id, transform.header.frame_id = "camera_link", "odom"
    transform.transform.translation.x = 3.0

    def publish_chair():
        tf_publisher.publish(TFMessage(transforms=[transform]))
        marker_publisher.publish(MarkerArray(markers=[chair]))
        return observer.objects.names

    def clear_obstacles():
        assert harness.call_trigger("clear_obstacles").success
        return not observer.objects.names

    harness.wait_until(publish_chair, "the chair to enter the world state")
    np.testing.assert_allclose(observer.objects.places["chair"], [3, 0, 0])
    harness.wait_until(clear_obstacles, "the chair to leave the world state")

    tag = TransformStamped(child_frame_id="tag36h11:3")
    tag.header.frame_id, tag.transform.translation.y = "camera_link", 1.0

    def publish_tag():
        tf_publisher.publish(TFMessage(transforms=[transform, tag]))
        return "tag36h11:3" in observer.objects.names

    harness.wait_until(publish_tag, "the tag to enter the world state")
    np.testing.assert_allclose(observer.objects.places["tag36h11:3"], [3, 1, 0])
