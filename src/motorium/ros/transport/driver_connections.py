"""The topics of each kind of driver that `trajectory_streamer` supports."""

import time
from abc import ABC, abstractmethod
from functools import partial
from importlib.util import find_spec

import numpy as np
from rcl_interfaces.srv import GetParameters
from rclpy.publisher import Publisher
from rclpy.qos import QoSProfile
from rclpy.task import Future
from std_msgs.msg import Float64MultiArray, String

from motorium.drivers.driver_config import DriverConfig
from motorium.drivers.trajectory_streamer import Setpoint
from motorium.drivers.unitree import ArmSdkCodec
from motorium.errors import MotoriumError
from motorium.generation.messages import QueuedJointState
from motorium.messages import JointState
from motorium.robot.model import Robot
from motorium.ros import topics
from motorium.ros.runtime.base_node import BaseNode, get_receive_time
from motorium.ros.transport.joint_state_reader import read_latest_joint_states
from motorium.ros.transport.message_conversion import ENCODER, get_message_class

_COMMAND_QOS = QoSProfile(depth=1)  # Reliable matches every subscriber. Only the latest is resent.
_PARAMETER_POLL_PERIOD_S = 1.0  # Bounds the delay until a forward controller is usable.


class DriverConnection(ABC):
    """Reads a driver's joint states and writes setpoints to it."""

    def __init__(self, node: BaseNode, robot: Robot, config: DriverConfig) -> None:
        self._node, self._robot = node, robot
        self._publishers: list[Publisher] = []
        self._enable_messages = [
            (self._create_publisher(String, topic), String(data=text))
            for topic, text in config.enable_messages.items()
        ]
        self._state_subscription = node.create_polled_subscription(self._get_state_topic(config))

    def poll_states(self) -> list[QueuedJointState]:
        """Take the latest joint states."""
        return read_latest_joint_states(self._state_subscription)

    def find_problem(self) -> str:
        """Return why no setpoint can be delivered, or ""."""
        for publisher in self._publishers:
            if not publisher.get_subscription_count():
                return f"No driver subscribes to {publisher.topic_name}."
        return ""

    def start_streaming(self) -> None:
        """Prepare the driver for the first setpoint."""
        for publisher, message in self._enable_messages:
            publisher.publish(message)

    @abstractmethod
    def publish_setpoint(self, setpoint: Setpoint) -> None:
        """Send `setpoint` to the driver."""

    def _get_state_topic(self, config: DriverConfig) -> topics.Topic:
        return topics.JOINT_STATES.with_name(config.state_topic)

    def _create_publisher(self, message_type: type, topic: str) -> Publisher:
        self._publishers.append(self._node.create_publisher(message_type, topic, _COMMAND_QOS))
        return self._publishers[-1]


class JointStateConnection(DriverConnection):
    """A driver that takes the target positions as a JointState."""

    def __init__(self, node: BaseNode, robot: Robot, config: DriverConfig) -> None:
        super().__init__(node, robot, config)
        message_type = topics.JOINT_STATES.message_type
        self._publisher = self._create_publisher(message_type, config.command_topic)

    def publish_setpoint(self, setpoint: Setpoint) -> None:
        # No velocities: some drivers read them as speed limits.
        state = JointState(time.time(), self._robot.joint_names, setpoint.positions, np.empty(0))
        self._publisher.publish(ENCODER.encode_joint_state(state))


class ForwardPositionConnection(DriverConnection):
    """One forward position controller for each of the profile's controllers.

    Their arrays have no names, so the order is read from each controller's `joints` parameter.
    """

    def __init__(self, node: BaseNode, robot: Robot, config: DriverConfig) -> None:
        super().__init__(node, robot, config)
        names = robot.profile.controllers
        self._array_publishers = {
            name: self._create_publisher(Float64MultiArray, f"{name}/commands") for name in names
        }
        self._clients = {
            name: node.create_client(GetParameters, f"{name}/get_parameters") for name in names
        }
        self._joint_names: dict[str, list[str]] = {}
        self._requests: list[tuple[str, Future]] = []
        node.create_timer(_PARAMETER_POLL_PERIOD_S, self._request_joint_names)

    def find_problem(self) -> str:
        if problem := super().find_problem():
            return problem
        for name, expected in self._robot.profile.controllers.items():
            if name not in self._joint_names:
                return f"Controller {name} does not report its parameter 'joints'."
            if sorted(actual := self._joint_names[name]) != sorted(expected):
                return f"Controller {name} has the joints {actual}, the profile {list(expected)}."
        return ""

    def publish_setpoint(self, setpoint: Setpoint) -> None:
        for name, publisher in self._array_publishers.items():
            joint_names = self._joint_names.get(name, [])
            if sorted(joint_names) == sorted(self._robot.profile.controllers[name]):
                positions = setpoint.positions[self._robot.get_joint_indices(joint_names)]
                publisher.publish(Float64MultiArray(data=positions.tolist()))

    def _request_joint_names(self) -> None:
        """Ask each controller again, since it may have been reloaded with other joints."""
        for name, request in self._requests:
            self._clients[name].remove_pending_request(request)
        self._requests.clear()
        for name, client in self._clients.items():
            if not client.service_is_ready():
                self._joint_names.pop(name, None)
                continue
            request = client.call_async(GetParameters.Request(names=["joints"]))
            request.add_done_callback(partial(self._on_joint_names, name))
            self._requests.append((name, request))

    def _on_joint_names(self, name: str, request: Future) -> None:
        values = request.result().values
        self._joint_names[name] = list(values[0].string_array_value) if values else []


class ArmSdkConnection(DriverConnection):
    """Unitree's `/arm_sdk`, which moves the arms and the waist while the robot balances itself.

    Raises:
        MotoriumError: Unitree's messages are not installed, or the topic is `lowcmd`.
    """

    def __init__(self, node: BaseNode, robot: Robot, config: DriverConfig) -> None:
        topic = node.resolve_topic_name(config.command_topic)
        if "lowcmd" in topic.rpartition("/")[2].lower():
            raise MotoriumError(
                f"{topic} takes every motor, so the robot would fall; use /arm_sdk."
            )
        if not find_spec(config.interface):
            raise MotoriumError(
                f"Package {config.interface} is not installed; source unitree_ros2."
            )
        super().__init__(node, robot, config)
        command_type = get_message_class(f"{config.interface}/msg/LowCmd")
        self._publisher = self._create_publisher(command_type, config.command_topic)
        self._codec = ArmSdkCodec(robot, config, command_type())

    def poll_states(self) -> list[QueuedJointState]:
        subscription = self._state_subscription
        with subscription.handle:
            taken = subscription.handle.take_message(subscription.msg_type, False)
        if not taken:
            return []
        message, info = taken
        stamp = get_receive_time(info, subscription.topic_name)  # LowState has no header.
        return [QueuedJointState(self._codec.decode_state(message, stamp), time.time() - stamp)]

    def start_streaming(self) -> None:
        super().start_streaming()
        self._codec.start_holding()

    def publish_setpoint(self, setpoint: Setpoint) -> None:
        self._publisher.publish(self._codec.encode_command(setpoint))

    def _get_state_topic(self, config: DriverConfig) -> topics.Topic:
        state_type = get_message_class(f"{config.interface}/msg/LowState")
        return topics.Topic(config.state_topic, state_type, topics.CONTROLLER_QOS)


def create_connection(node: BaseNode, robot: Robot, config: DriverConfig) -> DriverConnection:
    """Create the publishers and subscriptions for the interface of `config`."""
    if config.is_unitree:
        return ArmSdkConnection(node, robot, config)
    if config.interface == "joint_state":
        return JointStateConnection(node, robot, config)
    return ForwardPositionConnection(node, robot, config)
