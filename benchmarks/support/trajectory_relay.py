"""A relay of trajectories that hides a controller from the gate.

python -m benchmarks.support.trajectory_relay INPUT_TOPIC OUTPUT_TOPIC
"""

import sys
from contextlib import suppress

import rclpy
from rclpy.executors import ExternalShutdownException

from motorium.ros import topics


def main() -> None:
    """Forward the serialized messages until a signal ends the process."""
    input_topic, output_topic = sys.argv[1:]
    topic = topics.JOINT_TRAJECTORY
    rclpy.init(args=[])
    node = rclpy.create_node("trajectory_relay")
    publisher = node.create_publisher(topic.message_type, output_topic, topic.qos)
    node.create_subscription(
        topic.message_type, input_topic, publisher.publish, topic.qos, raw=True
    )
    with suppress(KeyboardInterrupt, ExternalShutdownException):
        rclpy.spin(node)


if __name__ == "__main__":
    main()
