"""The ingestion node and `check` over DDS, with valid and faulty trackers of each message type."""

import itertools
import signal
import struct
import time
from importlib.util import find_spec

import numpy as np
import pytest
from diagnostic_msgs.msg import DiagnosticArray
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy
from rosgraph_msgs.msg import Clock

from motorium.body import Joint, impute_joints
from motorium.errors import SilenceError
from motorium.ingestion import rate_limiter
from motorium.messages import People
from motorium.ros import topics
from motorium.ros.transport.message_conversion import from_message, get_message_class
from motorium.serialization.timestamps import to_time_fields
from tests.helpers.recordings import generate_skeletons, to_motion
from tests.helpers.tracker_messages import (
    LIMB_JOINTS,
    MESSAGE_FACTORY,
    OPTICAL_ROTATION,
    to_tracker_layout,
)
from tests.ros.suspension import suspend_process

pytestmark = pytest.mark.slow

NODE_NAME = "pose_ingestion"
MOTION = impute_joints(to_motion(generate_skeletons(9, "kick", "bow", pause=0.4)))
POINTS = MOTION.points[0]
FRAME_PERIOD_S = 0.03
CDR_HEADER_BYTES = 4  # The stamp of a serialized skeleton follows it.
BEST_EFFORT_QOS = QoSProfile(depth=10, reliability=ReliabilityPolicy.BEST_EFFORT)


def has_limb_points(observation, expected_points):
    return np.allclose(observation.points[LIMB_JOINTS], expected_points[LIMB_JOINTS])


class FakeTracker:
    """Publishes tracker messages, and records the ingestion node's output and diagnostics.

    Attributes:
        stamp: The stamp of the latest message, in seconds.
    """

    def __init__(self, harness):
        self.stamp = 100.0
        self._harness = harness
        self._node = harness.observer.node
        self._publishers = {}
        self._diagnostic = ""
        self._node.create_subscription(DiagnosticArray, "/diagnostics", self._on_diagnostics, 50)

    @property
    def observations(self):
        return self._harness.observer.observations

    def advance_stamp(self):
        self.stamp += FRAME_PERIOD_S
        return self.stamp

    def build_next_skeleton(self, points=POINTS):
        return MESSAGE_FACTORY.build_skeleton(self.advance_stamp(), points)

    def publish(self, message, topic="skeleton", qos=BEST_EFFORT_QOS):
        if topic not in self._publishers:
            message_type = get_message_class(message.__msgtype__)
            self._publishers[topic] = self._node.create_publisher(message_type, topic, qos)
        self._publishers[topic].publish(MESSAGE_FACTORY.serialize_message(message))

    def publish_copies(self, skeleton, count):
        """Publish copies with advancing stamps. Serializing each would be too slow for a flood."""
        data = bytearray(MESSAGE_FACTORY.serialize_message(skeleton))
        for _ in range(count):
            stamp_fields = to_time_fields(self.advance_stamp()).values()
            struct.pack_into("<iI", data, CDR_HEADER_BYTES, *stamp_fields)
            self._publishers["skeleton"].publish(bytes(data))

    def destroy_publishers(self):
        for publisher in self._publishers.values():
            self._node.destroy_publisher(publisher)
        self._publishers.clear()

    def publish_until(self, condition, build_message, topic="skeleton"):
        """Publish `build_message()`, unless that is None, until `condition` is true.

        The rate is limited, since each response ends a poll early and would cause a busy loop.
        """
        next_publication_time = 0.0

        def publish_and_check():
            nonlocal next_publication_time
            if time.monotonic() >= next_publication_time and (message := build_message()):
                self.publish(message, topic)
                next_publication_time = time.monotonic() + FRAME_PERIOD_S
            return condition()

        try:
            self._harness.wait_until(publish_and_check, "the ingestion node")
        except SilenceError as error:
            error.add_note(f"Its last diagnostic was {self._diagnostic!r}.")
            raise

    def publish_until_diagnostic(self, text, build_message=lambda: None):
        self._diagnostic = ""
        self.publish_until(lambda: text in self._diagnostic, build_message)

    def publish_until_observed(self, build_message=None):
        """Return the first observation of a message that is published from now on."""
        min_stamp = self.stamp + FRAME_PERIOD_S / 3
        start_index = len(self.observations)

        def get_new_observations():
            return [frame for frame in self.observations[start_index:] if frame.stamp > min_stamp]

        self.publish_until(get_new_observations, build_message or self.build_next_skeleton)
        return get_new_observations()[0]

    def _on_diagnostics(self, report):
        if report.status[0].name == f"/{NODE_NAME}":
            self._diagnostic = report.status[0].message


@pytest.fixture
def tracker(harness):
    return FakeTracker(harness)


def test_one_node_receives_best_effort_trackers_of_each_type_in_turn(harness, tracker):
    """A subscriber with the default QoS would receive nothing from a best-effort tracker."""
    harness.start_nodes([NODE_NAME], layout="azure_32")
    tracker.publish_until_diagnostic("Nothing publishes /skeleton")
    azure_points = to_tracker_layout(POINTS, "azure_32")
    message_builders = [
        lambda: MESSAGE_FACTORY.build_azure_markers(tracker.advance_stamp(), {1: POINTS}),
        lambda: MESSAGE_FACTORY.build_pose_array(tracker.advance_stamp(), azure_points),
        lambda: tracker.build_next_skeleton(POINTS @ OPTICAL_ROTATION.T),
    ]
    for build_message in message_builders:
        observation = tracker.publish_until_observed(build_message)
        np.testing.assert_allclose(observation.points[LIMB_JOINTS], POINTS[LIMB_JOINTS])
        tracker.destroy_publishers()


def test_reliable_qos_override_reports_an_incompatible_publisher(harness, tracker):
    override = {"qos_overrides./skeleton.subscription.reliability": "reliable"}
    harness.start_nodes([NODE_NAME], **override)
    tracker.publish_until_diagnostic("quality of service", tracker.build_next_skeleton)
    assert tracker.observations == []


def test_person_parameter_switches_the_tracked_person_at_runtime(harness, tracker):
    def build_two_people():
        people = {1: POINTS, 2: 2 * POINTS}
        return MESSAGE_FACTORY.build_azure_markers(tracker.advance_stamp(), people)

    def get_second_person_frames(selected=True):
        frames = [frame for frame in tracker.observations if frame.selected == selected]
        return [frame for frame in frames if has_limb_points(frame, 2 * POINTS)]

    harness.start_nodes([NODE_NAME])
    tracker.publish_until(lambda: get_second_person_frames(selected=False), build_two_people)
    assert not get_second_person_frames()
    assert harness.set_parameters(NODE_NAME, person="2") == [True]
    tracker.publish_until(get_second_person_frames, build_two_people)
    assert get_second_person_frames()[0].restart


def test_people_in_the_scene_frame_are_published_whoever_is_selected(harness, tracker):
    messages, person_ids = harness.record_messages(topics.PEOPLE), itertools.cycle(["ann", "bob"])
    harness.start_nodes([NODE_NAME], person="ann")
    tracker.publish_until(
        lambda: messages and sorted(messages[-1].person_ids) == ["ann", "bob"],
        lambda: MESSAGE_FACTORY.build_skeleton(
            tracker.advance_stamp(), POINTS, next(person_ids), "odom"
        ),
    )
    for points in from_message(People, messages[-1]).points:
        np.testing.assert_allclose(points[LIMB_JOINTS], POINTS[LIMB_JOINTS])


def test_unplaced_people_are_not_reported_in_simulation(harness, tracker):
    harness.start_nodes([NODE_NAME], simulated=True)
    tracker.publish_until_observed()
    tracker.publish_until_diagnostic("OK", tracker.build_next_skeleton)


def test_unplaced_people_are_reported_on_hardware(harness, tracker):
    def build_placed_skeleton():
        return MESSAGE_FACTORY.build_skeleton(tracker.advance_stamp(), POINTS, frame="odom")

    harness.start_nodes([NODE_NAME])
    warning = "The robot does not slow down or stop for people. "
    tracker.publish_until_diagnostic(f"{warning}TF has no transform", tracker.build_next_skeleton)
    tracker.publish_until_diagnostic("OK", build_placed_skeleton)
    frozen_skeleton = build_placed_skeleton()
    tracker.publish_until_diagnostic(f"{warning}No message on", lambda: frozen_skeleton)
    tracker.publish_until_diagnostic(f"{warning}No tracker data")


@pytest.mark.skipif(not find_spec("zed_msgs"), reason="zed_msgs is not installed")
def test_zed_objects_are_ingested(harness, tracker):
    harness.start_nodes([NODE_NAME])
    observation = tracker.publish_until_observed(
        lambda: MESSAGE_FACTORY.build_zed_objects(tracker.advance_stamp(), {1: POINTS})
    )
    np.testing.assert_allclose(observation.points[LIMB_JOINTS], POINTS[LIMB_JOINTS], atol=1e-6)


@pytest.mark.skipif(not find_spec("tf2_msgs"), reason="tf2_msgs is not installed")
@pytest.mark.parametrize("layout", ["", "ros4hri"])
def test_tf_is_applied_even_after_time_jumps_back(harness, tracker, layout):
    """A standard TF buffer ignores new transforms after a bag loops."""
    sensor_frame = "color_optical_frame" if layout else "depth_camera_link"
    sensor_transform = ("base", sensor_frame, [0, 0, 1], OPTICAL_ROTATION.T)
    static_qos = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
    tracker.publish(MESSAGE_FACTORY.build_tf_message(0, sensor_transform), "/tf_static", static_qos)
    harness.start_nodes([NODE_NAME], layout=layout)

    def publish_until_transformed(base_x_m):
        base_transform = ("odom", "base", [base_x_m, 0, 0], np.eye(3))
        expected_points = POINTS + np.array([base_x_m, 0, 1])

        def publish_transforms_and_build_person():
            stamp = tracker.advance_stamp()
            tracker.publish(MESSAGE_FACTORY.build_tf_message(stamp, base_transform), "/tf")
            if not layout:
                return MESSAGE_FACTORY.build_azure_markers(stamp, {1: POINTS})
            body_message, joints_message = MESSAGE_FACTORY.build_ros4hri_transforms(stamp, POINTS)
            tracker.publish(body_message, "/tf")
            return joints_message

        def is_transformed():
            observations = tracker.observations
            return observations and has_limb_points(observations[-1], expected_points)

        topic = "/tf" if layout else "skeleton"
        tracker.publish_until(is_transformed, publish_transforms_and_build_person, topic)

    publish_until_transformed(base_x_m=1)
    tracker.stamp = 50.0
    publish_until_transformed(base_x_m=2)


def test_node_diagnoses_and_drops_faulty_input_and_recovers(harness, tracker):
    [node] = harness.start_nodes([NODE_NAME]).values()
    # The node has then discovered the older subscription too, so its first observation arrives.
    tracker.publish_until_diagnostic("Nothing publishes /skeleton")
    assert tracker.publish_until_observed().restart
    last_stamp = tracker.stamp
    rng = np.random.default_rng(0)
    truncated = MESSAGE_FACTORY.build_skeleton(last_stamp + 5, POINTS)
    truncated.positions = truncated.positions[:3]
    tracker.publish_until_diagnostic(f"{len(Joint)} joint names but 3 positions", lambda: truncated)
    tracker.publish_until_diagnostic(
        "repeats one stamp",
        lambda: MESSAGE_FACTORY.build_skeleton(last_stamp, POINTS + rng.random()),
    )
    assert max(frame.stamp for frame in tracker.observations) <= last_stamp + 1e-6
    tracker.publish_until_diagnostic(
        "Nobody is tracked", lambda: tracker.build_next_skeleton(POINTS * np.nan)
    )
    tracker.publish_until_diagnostic("has a publisher, but no message has arrived for")
    tracker.stamp = 10.0
    assert tracker.publish_until_observed().restart

    stale_points = POINTS + 7
    suspend_process(node.pid)
    try:
        resume_time = time.monotonic() + 1.2 * rate_limiter._MAX_TICK_GAP_S
        for _ in range(5):
            tracker.publish(tracker.build_next_skeleton(stale_points))
        harness.wait_until(lambda: time.monotonic() > resume_time, "the frames to become stale")
    finally:
        node.send_signal(signal.SIGCONT)
    tracker.publish_until_observed()
    assert not any(has_limb_points(frame, stale_points) for frame in tracker.observations)

    def publish_burst():
        tracker.publish_copies(tracker.build_next_skeleton(), 100)
        return tracker.build_next_skeleton()

    tracker.publish_until_diagnostic("exceeds the rate limit", publish_burst)
    tracker.publish_until_observed()
    harness.processes.stop_process(node, signal.SIGKILL)
    tracker.advance_stamp()
    harness.start_nodes([NODE_NAME])
    tracker.publish_until_observed()


def test_check_describes_a_live_topic_and_diagnoses_unusable_ones(
    harness, tracker, start_unsupervised_command
):
    frames = itertools.cycle(MOTION.points)
    harness.observer.node.create_publisher(Clock, "other", 1)
    processes = [
        start_unsupervised_command("check", topic, "--seconds", 1.5)
        for topic in ("/bodies", "/b", "/other")
    ]
    tracker.publish_until(
        lambda: all(process.poll() is not None for process in processes),
        lambda: MESSAGE_FACTORY.build_azure_markers(tracker.advance_stamp(), {1: next(frames)}),
        "bodies",
    )
    live_output, missing_output, wrong_type_output = (
        process.stdout.read() for process in processes
    )
    assert [process.returncode for process in processes] == [0, 2, 2]
    assert "/bodies (visualization_msgs/msg/MarkerArray)" in live_output
    assert "azure_32" in live_output
    assert "Nothing publishes /b; skeletons may be on /bodies" in missing_output
    assert "/other is a rosgraph_msgs/msg/Clock" in wrong_type_output
