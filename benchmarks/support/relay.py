"""Baseline nodes that publish a prerecorded message for each message that they receive.

`python -m benchmarks.support.relay DIRECTORY NODE...` replaces the named nodes. The directory
contains one serialized message for each topic, recorded from the real graph.
"""

import sys
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

import rclpy
from rclpy.experimental import EventsExecutor
from rclpy.serialization import deserialize_message
from std_srvs.srv import Trigger

from motorium.ros import topics
from motorium.ros.bringup import process_specs
from motorium.ros.bringup.supervisor import install_shutdown_handlers
from motorium.ros.transport.controller_link import COPY_COUNT

# Stage i subscribes to topic i and publishes topic i + 1.
PIPELINE_TOPICS = (
    topics.SKELETON,
    topics.OBSERVATION,
    topics.RECOGNITION_UPDATE,
    topics.COMMAND,
    topics.MOTION_SPEC,
    topics.PLANNED_TRAJECTORY,
)
BASELINE_MOTION_TOPIC = topics.PLANNED_TRAJECTORY.with_name("baseline_motion")
BASELINE_WINDOW_TOPIC = topics.JOINT_TRAJECTORY.with_name("baseline_window")
BASELINE_STOP_SERVICE = "baseline_stop"
SHUTDOWN_POLL_PERIOD_S = 0.2


def get_window_path(directory: Path, motion_topic: topics.Topic) -> Path:
    """Return the file of the first window of the motion that is recorded for `motion_topic`."""
    return directory / f"{motion_topic.name}_window"


def create_gate(node: Any, directory: Path, motion_topic: topics.Topic) -> Callable[[], None]:
    """Return a function that publishes what the safety gate does for a change of motion.

    That is the copies of a window, and then the whole motion. Both are already serialized.
    """
    window_publisher, motion_publisher = (
        node.create_publisher(topic.message_type, topic.name, topic.qos)
        for topic in (BASELINE_WINDOW_TOPIC, motion_topic)
    )
    window = get_window_path(directory, motion_topic).read_bytes()
    motion = (directory / motion_topic.name).read_bytes()

    def publish_change() -> None:
        for _ in range(COPY_COUNT):
            window_publisher.publish(window)
        motion_publisher.publish(motion)

    return publish_change


def create_relay(node: Any, directory: Path, source: topics.Topic, sink: topics.Topic) -> None:
    """Relay `source` to `sink`.

    Every skeleton becomes an observation, but only a trigger frame passes the recognition stage.
    A trigger has a `person_id` as a skeleton, and `restart` set as an observation.
    """
    if sink is topics.PLANNED_TRAJECTORY:
        publish_change = create_gate(node, directory, sink)
        node.create_subscription(
            source.message_type, source.name, lambda _: publish_change(), source.qos
        )
        return
    output_message = deserialize_message((directory / sink.name).read_bytes(), sink.message_type)
    publisher = node.create_publisher(sink.message_type, sink.name, sink.qos)

    def on_message(input_message: Any) -> None:
        if source is topics.SKELETON:
            output_message.restart = bool(input_message.person_id)
        if source is not topics.OBSERVATION or input_message.restart:
            publisher.publish(output_message)

    node.create_subscription(source.message_type, source.name, on_message, source.qos)


def create_stop_service(node: Any, directory: Path) -> None:
    """Serve a baseline for `stop`, which publishes a prerecorded braking trajectory."""
    publish_change = create_gate(node, directory, BASELINE_MOTION_TOPIC)

    def on_request(_request: Any, response: Any) -> Any:
        publish_change()
        return response

    node.create_service(Trigger, BASELINE_STOP_SERVICE, on_request)


def create_controller(node: Any) -> None:
    """Receive the windows, so that the middleware delivers them."""
    topic = replace(BASELINE_WINDOW_TOPIC, qos=topics.CONTROLLER_QOS)
    node.create_subscription(topic.message_type, topic.name, lambda _: None, topic.qos, raw=True)


def main(directory: str, *node_names: str) -> None:
    shutdown_event = install_shutdown_handlers()
    rclpy.init(signal_handler_options=rclpy.SignalHandlerOptions.NO)
    executor = EventsExecutor()
    stage_names = process_specs.get_stage_names()
    nodes = {name: rclpy.create_node(f"baseline_{name}") for name in node_names}
    for name, node in nodes.items():
        if name == "stop":
            create_stop_service(node, Path(directory))
        elif name == "kinematic_controller":
            create_controller(node)
        else:
            index = stage_names.index(name)
            create_relay(node, Path(directory), *PIPELINE_TOPICS[index : index + 2])
        executor.add_node(node)
    while not shutdown_event.is_set():
        executor.spin_once(timeout_sec=SHUTDOWN_POLL_PERIOD_S)
    executor.shutdown()
    rclpy.shutdown()


if __name__ == "__main__":
    main(*sys.argv[1:])
