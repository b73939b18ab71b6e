"""A snapshot of a running robot's graph, for `motorium robot check`. It sends no command."""

import os
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any

from rcl_interfaces.srv import GetParameters, ListParameters
from rclpy.node import Node
from rclpy.parameter import parameter_value_to_python
from rclpy.serialization import deserialize_message

from motorium.application.robot_check.controller_checks import CONTROLLER_PARAMETER_NAMES
from motorium.application.robot_check.records import ControllerStatus, GraphSnapshot
from motorium.errors import SilenceError
from motorium.messages import JointState, Odometry
from motorium.parameters.command_limits import LIMITER_PARAMETER_NAME
from motorium.robot.profile import RobotProfile
from motorium.ros import topics
from motorium.ros.runtime.base_node import get_receive_time
from motorium.ros.runtime.polling import wait_until
from motorium.ros.runtime.rclpy_compat import wrap_info_callback
from motorium.ros.runtime.temporary_node import open_temporary_node
from motorium.ros.transport.controller_probe import STATE_TYPE_NAME
from motorium.ros.transport.graph_monitor import (
    format_node_name,
    get_publications,
    is_controller,
    is_remote_controller,
)
from motorium.ros.transport.message_conversion import get_message_class
from motorium.ros.transport.skeleton_subscriber import STATIC_TF_QOS
from motorium.serialization.ros_codecs import decode_joint_state, decode_odometry
from motorium.trackers.transform_tree import TF_MSG_TYPE, TransformTree

_SAMPLE_DURATION_S = 2.0  # Ten periods of the slowest joint states that a profile's default allows.
_STREAMER_NAME = "trajectory_streamer"
_DISCOVERY_TIMEOUT_S = 8.0  # For topics, nodes and services, on a loaded host.
_RESPONSE_TIMEOUT_S = 2.0  # A request that precedes discovery is lost, and is then repeated.
_MAX_REQUEST_COUNT = 3


def inspect_robot(profile: RobotProfile, ros_arguments: Sequence[str] = ()) -> GraphSnapshot:
    """Wait for the robot of `profile` to be discovered, and sample its topics and parameters."""
    with open_temporary_node(f"motorium_robot_check_{os.getpid()}", ros_arguments) as node:
        return _RobotInspector(node, profile).take_snapshot()


class _RobotInspector:
    """Subscribes and reads parameters. It has no publisher of commands."""

    def __init__(self, node: Node, profile: RobotProfile) -> None:
        self._node, self._profile = node, profile
        self._joint_states: list[tuple[float, bytes]] = []  # Decoding at 1 kHz would lag.
        self._odometry: Odometry | None = None
        self._transforms = TransformTree()
        self._controllers: dict[str, str] = {}  # The node's name, by the profile's name.
        self._remote_node_names: set[str] = set()
        self._activity: dict[str, bool | None] = {}  # By the name of a node with a state topic.
        sensor_qos = topics.SKELETON.qos  # Best effort, and deep enough for a stall.
        callback = wrap_info_callback(self._on_joint_state)
        states = topics.JOINT_STATES
        node.create_subscription(states.message_type, states.name, callback, sensor_qos, raw=True)
        if base := profile.base:
            odometry = topics.ODOMETRY
            node.create_subscription(
                odometry.message_type, base.odometry, self._on_odometry, odometry.qos
            )
        with suppress(ImportError):  # Without tf2_msgs, no node uses TF.
            for name, qos in (("/tf", sensor_qos), ("/tf_static", STATIC_TF_QOS)):
                node.create_subscription(get_message_class(TF_MSG_TYPE), name, self._on_tf, qos)

    def take_snapshot(self) -> GraphSnapshot:
        """Return what the graph shows once it is complete, or after the discovery timeout."""
        self._spin_until(self._discover_robot, _DISCOVERY_TIMEOUT_S)
        parameters = {
            name: self._read_parameters(name, CONTROLLER_PARAMETER_NAMES) for name in self._activity
        }
        namespaces = (name.rpartition("/")[0] for name in self._activity)
        manager = next((f"{namespace}/controller_manager" for namespace in namespaces), None)
        settings = self._read_parameters(manager, [LIMITER_PARAMETER_NAME]) if manager else {}
        joint_states = self._sample_joint_states()
        publishers = self._node.get_publishers_info_by_topic(
            self._resolve(topics.JOINT_STATES.name)
        )
        return GraphSnapshot(
            duration_s=_SAMPLE_DURATION_S,
            joint_states=joint_states,
            joint_state_sources=sorted(map(format_node_name, publishers)),
            controllers={
                name: ControllerStatus(
                    node,
                    self._activity.get(node),
                    parameters.get(node, {}),
                    node in self._remote_node_names,
                )
                for name, node in self._controllers.items()
            },
            subscribed_types=self._list_types(self._node.get_subscriptions_info_by_topic),
            published_types=self._list_types(self._node.get_publishers_info_by_topic),
            manager_parameters=settings,
            odometry=self._odometry,
            transforms=self._transforms,
            namespace=self._node.get_namespace(),
        )

    def _sample_joint_states(self) -> list[tuple[float, JointState]]:
        """Return the latest _SAMPLE_DURATION_S of states, or [] if no more arrive.

        They end with the last one that was taken, since this process may lag behind the queue.
        """
        states, previous_count = self._joint_states, len(self._joint_states)
        end_time = time.time() + _SAMPLE_DURATION_S
        timeout_s = _SAMPLE_DURATION_S + _RESPONSE_TIMEOUT_S
        self._spin_until(lambda: states and states[-1][0] >= end_time, timeout_s)
        if len(states) == previous_count:
            return []
        start_time = states[-1][0] - _SAMPLE_DURATION_S
        message_type = topics.JOINT_STATES.message_type
        return [
            (receive_time, decode_joint_state(deserialize_message(data, message_type)))
            for receive_time, data in states
            if receive_time >= start_time
        ]

    def _discover_robot(self) -> bool:
        """Identify the controllers, and return whether the whole robot has been heard from."""
        names = self._profile.trajectory_joints
        for name in names:
            topic = topics.get_trajectory_topic(name) if name else topics.JOINT_TRAJECTORY
            for endpoint in self._node.get_subscriptions_info_by_topic(self._resolve(topic.name)):
                node_name, publications = (
                    format_node_name(endpoint),
                    get_publications(self._node, endpoint),
                )
                if is_remote_controller(self._node, endpoint):
                    self._remote_node_names.add(node_name)
                if state_topic := publications.get(STATE_TYPE_NAME):
                    self._controllers[name] = node_name
                    self._watch_activity(node_name, state_topic)
                elif is_controller(endpoint.node_name, publications):
                    self._controllers.setdefault(name, node_name)
        streamer = _STREAMER_NAME, self._node.get_namespace()
        if streamer in self._node.get_node_names_and_namespaces():  # It subscribes once enabled.
            self._controllers = dict.fromkeys(names, self._resolve(streamer[0])) | self._controllers
        has_base = bool(self._odometry or not self._profile.base)
        is_active = False not in self._activity.values()
        return (
            bool(self._joint_states)
            and len(self._controllers) == len(names)
            and has_base
            and is_active
        )

    def _watch_activity(self, node_name: str, state_topic: str) -> None:
        """Subscribe to a controller's state, which it publishes only while it is active."""

        def record_activity(_: bytes) -> None:
            self._activity[node_name] = True
            self._node.destroy_subscription(subscription)  # It may run at 1 kHz.

        if node_name not in self._activity:
            self._activity[node_name] = None
            with suppress(ImportError):
                state_type, qos = get_message_class(STATE_TYPE_NAME), topics.CONTROLLER_QOS
                subscription = self._node.create_subscription(
                    state_type, state_topic, record_activity, qos, raw=True
                )
                self._activity[node_name] = False

    def _read_parameters(self, node_name: str, names: Sequence[str]) -> dict[str, object]:
        """Return those of `names` that the node has: an unknown one would empty the response."""
        listing = self._call_service(ListParameters, f"{node_name}/list_parameters")
        listed_names = [name for name in names if listing and name in listing.result.names]
        response = listed_names and self._call_service(
            GetParameters, f"{node_name}/get_parameters", names=listed_names
        )
        values = map(parameter_value_to_python, response.values) if response else ()
        return dict(zip(listed_names, values, strict=False))

    def _call_service(self, service_type: Any, name: str, **fields: object) -> Any:
        """Return the response, or None if there is none."""
        client = self._node.create_client(service_type, name)
        for _ in range(_MAX_REQUEST_COUNT):
            if self._spin_until(client.service_is_ready, _RESPONSE_TIMEOUT_S):
                future = client.call_async(service_type.Request(**fields))
                if self._spin_until(future.done, _RESPONSE_TIMEOUT_S):
                    return future.result()
        return None

    def _list_types(self, get_endpoints: Callable[[str], list[Any]]) -> dict[str, set[str]]:
        """Return the types of other nodes' endpoints on each topic."""
        own_name = self._node.get_name()
        return {
            topic: {e.topic_type for e in get_endpoints(topic) if e.node_name != own_name}
            for topic, _ in self._node.get_topic_names_and_types()
        }

    def _resolve(self, topic: str) -> str:
        return str(self._node.resolve_topic_name(topic))

    def _spin_until(self, condition: Callable[[], object], timeout_s: float) -> bool:
        """Run callbacks until `condition` is true, and return False if that times out."""

        def spin(duration_s: float) -> None:
            end_time = time.monotonic() + duration_s
            while time.monotonic() < end_time:
                # With a varying timeout, rclpy would serve only the first of the ready topics.
                self._node.executor.spin_once(timeout_sec=duration_s)

        try:
            wait_until(condition, "the robot", timeout_s, spin)
        except SilenceError:
            return False
        return True

    def _on_joint_state(self, data: bytes, info: dict[str, Any]) -> None:
        self._joint_states.append((get_receive_time(info), data))

    def _on_odometry(self, message: Any) -> None:
        self._odometry = decode_odometry(message)

    def _on_tf(self, message: Any) -> None:
        for transform in message.transforms:
            self._transforms.add_transform(transform)
