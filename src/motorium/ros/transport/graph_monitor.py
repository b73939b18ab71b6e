"""Detection of other nodes in the ROS graph that make it unsafe for the gate to command motion."""

import math
from collections.abc import Iterable
from typing import Any

from rclpy.node import Node, NodeNameNonExistentError

from motorium.generation.execution.publisher_conflict_detector import PublisherConflictDetector
from motorium.messages import GateState
from motorium.parameters.timeouts import GATE_STATE_TIMEOUT_S
from motorium.robot.profile import RobotProfile
from motorium.ros import topics
from motorium.ros.runtime.base_node import BaseNode

OWN_CONTROLLER_NAMES = ("kinematic_controller", "gazebo_bridge", "trajectory_streamer")

_SIMULATOR_NODE_NAMES = ("kinematic_controller", "gazebo_bridge", "gazebo_scene", "ros_gz_bridge")
# A subscriber that publishes one of these types drives a robot, or relays commands to one.
_CONTROLLER_TYPE_PREFIXES = (
    "control_msgs/",
    "geometry_msgs/msg/Twist",
    "motorium_interfaces/msg/Grip",
    "nav_msgs/msg/Odometry",
    "sensor_msgs/msg/JointState",
    "trajectory_msgs/",
)
_HOST_PREFIX_BYTES = 4  # Fast DDS starts a GID with a vendor ID and a host ID.


class GraphMonitor:
    """Finds a second gate, conflicting joint states, and a real robot on a simulation's topics.

    Args:
        is_simulated: The gate's own body is a simulation.
        initial_epoch: The first epoch of the gate in `node`.

    Attributes:
        conflict_detector: Must receive the joint states.
        joint_state_sources: The names of the nodes that publish joint states.
        has_foreign_robot: A simulation shares its topics with a robot, so it must publish nothing.
    """

    def __init__(
        self, node: BaseNode, profile: RobotProfile, is_simulated: bool, initial_epoch: int
    ) -> None:
        self._node, self._is_simulated, self._initial_epoch = node, is_simulated, initial_epoch
        timeout_s = profile.tolerances.joint_state_timeout
        self.conflict_detector = PublisherConflictDetector(profile.joint_names, timeout_s)
        self.joint_state_sources: list[str] = []
        self.has_foreign_robot = False
        self._graph_conflict: str | None = None
        self._second_gate_time = -math.inf
        commands = topics.get_command_topic_names(profile)
        feedback = [topics.JOINT_STATES.name]
        if profile.base:
            feedback.append(profile.base.odometry)
        if profile.hands:
            feedback.append(profile.hands.state)
        self._command_topics = list(map(node.resolve_topic_name, commands))
        self._feedback_topics = list(map(node.resolve_topic_name, feedback))

    def on_gate_state(self, state: GateState, current_epoch: int, now: float) -> None:
        """Record a gate state with an epoch that this gate never had.

        Discovery cannot show a gate of the same name, since it lists a killed node for some time.
        """
        if not self._initial_epoch <= state.epoch <= current_epoch:
            self._second_gate_time = now

    def update_from_discovery(self) -> None:
        """Read the current publishers and subscribers of the robot's topics."""
        publishers = self._node.get_publishers_info_by_topic(self._feedback_topics[0])
        self.joint_state_sources = sorted(publisher.node_name for publisher in publishers)
        foreign_robot = self._find_foreign_robot() if self._is_simulated else None
        self.has_foreign_robot = foreign_robot is not None
        self._graph_conflict = foreign_robot or self._find_gate_in_other_namespace()

    def find_conflict(self, now: float) -> str | None:
        """Describe why no motion may be commanded, or return None."""
        if now - self._second_gate_time < GATE_STATE_TIMEOUT_S:
            name = self._node.get_fully_qualified_name()
            return f"A second {name} runs in this ROS domain; shut one graph down."
        if joint_name := self.conflict_detector.find_conflicting_joint(now):
            sources = " and ".join(self.joint_state_sources)
            return f"Several publishers report joint {joint_name!r}; states come from {sources}."
        return self._graph_conflict

    def _find_gate_in_other_namespace(self) -> str | None:
        node = self._node
        for topic in self._command_topics:
            for publisher in node.get_publishers_info_by_topic(topic):
                is_gate = publisher.node_name == node.get_name()
                if is_gate and publisher.node_namespace != node.get_namespace():
                    return f"A second gate, {format_node_name(publisher)}, publishes {topic}."
        return None

    def _find_foreign_robot(self) -> str | None:
        """Describe a robot that a simulation would command, or return None.

        A node that only reads a command topic, such as a recorder, is not a robot.
        """
        advice = "and is not part of the simulation; use body 'external', or another ROS_DOMAIN_ID"
        for topic in self._command_topics:
            for subscriber in self._node.get_subscriptions_info_by_topic(topic):
                if not self._is_simulator(subscriber) and is_controller(
                    subscriber.node_name, get_publications(self._node, subscriber)
                ):
                    return (
                        f"Controller {format_node_name(subscriber)} subscribes to {topic} {advice}."
                    )
        for topic in self._feedback_topics:
            for publisher in self._node.get_publishers_info_by_topic(topic):
                if not _is_node_known(publisher):
                    return f"Waiting for discovery to identify a publisher of {topic}."
                if not self._is_simulator(publisher):
                    return f"Node {format_node_name(publisher)} publishes {topic} {advice}."
        return None

    def _is_simulator(self, endpoint: Any) -> bool:
        is_local = endpoint.node_namespace == self._node.get_namespace()
        return is_local and endpoint.node_name in _SIMULATOR_NODE_NAMES


def get_publications(node: BaseNode, endpoint: Any) -> dict[str, str]:
    """Return a topic for each type that the node of `endpoint` publishes."""
    if not _is_node_known(endpoint):
        return {}
    name, namespace = endpoint.node_name, endpoint.node_namespace
    try:
        publications = node.get_publisher_names_and_types_by_node(name, namespace)
    except NodeNameNonExistentError:
        return {}
    return {type_name: topic for topic, type_names in publications for type_name in type_names}


def is_controller(node_name: str, published_type_names: Iterable[str]) -> bool:
    """Return whether a subscriber of commands that publishes these types is more than a reader.

    A streamer for forward controllers publishes only plain arrays, so its name identifies it.
    """
    return node_name in OWN_CONTROLLER_NAMES or any(
        name.startswith(_CONTROLLER_TYPE_PREFIXES) for name in published_type_names
    )


def is_remote_controller(node: Node, endpoint: Any) -> bool:
    """Return whether `endpoint` may belong to a foreign controller on another host than `node`.

    Only Fast DDS identifies hosts, so with another middleware every such controller is remote.
    """
    if endpoint.node_name in OWN_CONTROLLER_NAMES + _SIMULATOR_NODE_NAMES:
        return False
    return not any(
        own.endpoint_gid[:_HOST_PREFIX_BYTES] == endpoint.endpoint_gid[:_HOST_PREFIX_BYTES]
        for own in node.get_publishers_info_by_topic("/parameter_events")  # Every node has one.
        if format_node_name(own) == node.get_fully_qualified_name()
    )


def format_node_name(endpoint: Any) -> str:
    """Return the fully qualified name of the node of `endpoint`."""
    return f"{endpoint.node_namespace.rstrip('/')}/{endpoint.node_name}"


def _is_node_known(endpoint: Any) -> bool:
    """Return False for an endpoint that was discovered before its node."""
    return bool(endpoint.node_namespace.startswith("/"))
