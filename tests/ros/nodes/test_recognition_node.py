"""The recognition node with a corrupt memory and invalid observations."""

import signal

import numpy as np
import pytest
from motorium_interfaces.srv import ReportFalsePositive

from motorium.memory import MemoryStore
from motorium.ros import topics
from tests.helpers.recordings import generate_skeletons, to_observations
from tests.ros.nodes.observation_publisher import ObservationPublisher
from tests.ros.observer import DEFAULT_TIMEOUT_S

pytestmark = pytest.mark.slow

NODE_NAME = "action_recognition"


def assert_event_can_be_reported(harness, memory_directory):
    """Subscribe after the event, as a studio does that is opened to look at it."""
    node, topic, explanations = harness.observer.node, topics.EVENT_EXPLANATION, []
    node.create_subscription(topic.message_type, topic.name, explanations.append, topic.qos)
    client = node.create_client(ReportFalsePositive, "report_false_positive")
    harness.wait_until(lambda: explanations and client.service_is_ready(), "the explanation")
    assert explanations[0].limbs[0] == "right_arm"
    request = ReportFalsePositive.Request(event=explanations[0].event)
    first, second = (harness.wait_for_future(client.call_async(request)) for _ in range(2))
    assert (first.success, first.name, first.take, second.success) == (True, "not wave", 1, False)
    assert "not wave" in MemoryStore(memory_directory).read().counter_examples


def test_node_reports_corrupt_memory_and_survives_invalid_frames(harness, writable_memory):
    observer = harness.observer
    MemoryStore(writable_memory).read().actions["bow"][1].skeleton_file.write_text("corrupt")
    manifest_path = writable_memory / "manifest.yaml"
    valid_manifest = manifest_path.read_bytes()
    manifest_path.write_text("[")
    [node] = harness.start_nodes([NODE_NAME], memory=str(writable_memory)).values()
    harness.wait_for_diagnostic(NODE_NAME, "manifest.yaml")
    manifest_path.write_bytes(valid_manifest)
    harness.wait_for_diagnostic(NODE_NAME, "Take 2 of 'bow' is damaged")

    source = ObservationPublisher(harness)
    frames = to_observations(generate_skeletons(9, "wave"))
    for index, value in enumerate([np.nan, np.inf, 1e300] * 5):
        frames[5 * index].points[index, index % 3] = value
    harness.wait_until(lambda: observer.node.count_publishers("action_event"), "discovery")
    source.publish_frames([frame for frame in frames for _ in range(3)])  # With repeated stamps.
    harness.wait_until(lambda: observer.events, "the event")
    assert [event.action for event in observer.events] == ["wave"]
    assert_event_can_be_reported(harness, writable_memory)
    source.publisher.publish(topics.OBSERVATION.message_type(points=[1.0] * 6))
    harness.wait_for_diagnostic(NODE_NAME, "points, got 2")

    result_future = harness.teach(name="interrupted").get_result_async()
    source.wait_for_acknowledgement()
    node.send_signal(signal.SIGINT)
    assert "shutting down" in harness.wait_for_future(result_future).result.message
    assert node.wait(DEFAULT_TIMEOUT_S) == 0
