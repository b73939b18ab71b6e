"""Retrieval of the URDF that a running robot publishes."""

from collections.abc import Sequence

from rclpy.exceptions import InvalidTopicNameException
from rclpy.qos import DurabilityPolicy, QoSProfile
from rclpy.task import Future
from std_msgs.msg import String

from motorium.errors import ProfileError
from motorium.ros.runtime.temporary_node import open_temporary_node

_DISCOVERY_TIMEOUT_S = 10.0  # The message is latched, so only discovery takes time.
_LATCHED_QOS = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)


def read_robot_description(topic: str, ros_arguments: Sequence[str] = ()) -> str:
    """Return the URDF text that robot_state_publisher latches on `topic`.

    Raises:
        ProfileError: `topic` is not a valid name, or no message arrived.
    """
    future = Future()
    with open_temporary_node("motorium_robot_init", ros_arguments) as node:
        try:
            node.create_subscription(String, topic, future.set_result, _LATCHED_QOS)
        except InvalidTopicNameException:
            raise ProfileError(f"'{topic}' is neither a file nor a valid topic name.") from None
        node.executor.spin_until_future_complete(future, _DISCOVERY_TIMEOUT_S)
    if not future.done():
        raise ProfileError(
            f"Timed out after {_DISCOVERY_TIMEOUT_S:g} s waiting for a message on '{topic}'; start"
            " robot_state_publisher, and check ROS_DOMAIN_ID."
        )
    return future.result().data
