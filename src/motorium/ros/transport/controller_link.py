"""The connection to one trajectory controller, by its topic or by its action."""

import math
import time
from contextlib import suppress
from typing import Any

from action_msgs.msg import GoalStatusArray
from rclpy.qos import qos_profile_action_status_default
from rclpy.serialization import deserialize_message

from motorium.generation.execution.latency_monitor import LINK_STALL_MARGIN_S
from motorium.generation.execution.point_selection import (
    MAX_UNSTAMPED_SPEED_SCALE,
    ControllerTraits,
)
from motorium.generation.messages import TrajectoryWindow
from motorium.parameters.command_limits import LIMITER_PARAMETER_NAME, describe_missing_limiter
from motorium.robot.profile import RobotProfile
from motorium.ros import topics
from motorium.ros.bringup.ros2_control import JOINT_STATE_BROADCASTER
from motorium.ros.runtime.base_node import BaseNode
from motorium.ros.transport.controller_probe import STATE_TYPE_NAME, ControllerProbe
from motorium.ros.transport.discovery_handshake import DiscoveryHandshake
from motorium.ros.transport.goal_sender import GoalSender
from motorium.ros.transport.goal_status_reader import GoalStatusReader
from motorium.ros.transport.graph_monitor import (
    OWN_CONTROLLER_NAMES,
    format_node_name,
    get_publications,
    is_controller,
    is_remote_controller,
)
from motorium.ros.transport.joint_state_reader import take_message

COPY_COUNT = 3  # Of a message whose loss would matter.

_ACTION_NAME = "follow_joint_trajectory"
_GAZEBO_BRIDGE_NAMES = ("gazebo_bridge", "ros_gz_bridge")  # Gazebo does not interpolate.
_FAULT_DURATION_S = 1.0  # A failed goal blocks motion this long, which ends the current command.


class ControllerLink:
    """Sends trajectories to one controller, and finds out whether and how it follows them.

    Attributes:
        name: The resolved name of the topic or the action.
        traits: Changed only by `update_traits`.
    """

    def __init__(self, node: BaseNode, profile: RobotProfile, topic: topics.Topic) -> None:
        self._node, self._profile = node, profile
        self._sender: GoalSender | None = None
        if profile.controller_interface == "action":
            action_name = topic.name.removesuffix(topics.JOINT_TRAJECTORY.name) + _ACTION_NAME
            self._sender = GoalSender(node, "FollowJointTrajectory", action_name, self._on_result)
            self.name = self._sender.name
        else:
            self._publisher = node.create_topic_publisher(topic)
            self.name = self._publisher.topic_name
        self.traits = ControllerTraits(uses_stamps=False, interpolates=False)
        self.clock_offset_s = 0.0  # The controller's clock less the robot's.
        self._node_name = ""  # The controller's, with its namespace.
        self._handshake = DiscoveryHandshake(node)
        self._lacks_required_limiter = False
        self._probes: dict[str, ControllerProbe] = {}  # By node name.
        self._goal_statuses: dict[str, tuple[Any, GoalStatusReader]] = {}  # With the subscription.
        self._has_foreign_goal = False
        self._last_message = b""
        self._fault, self._fault_end_time = "", -math.inf

    @property
    def is_connected(self) -> bool:
        """Whether a controller, rather than only a recorder, receives the trajectories."""
        if self._sender:
            return bool(self._node_name) and self._sender.is_server_ready()
        is_matched = self._handshake.is_complete and self._publisher.get_subscription_count()
        return bool(self._node_name and is_matched)

    @property
    def max_speed_scale(self) -> float:
        """The fraction of full speed at which the controller's command keeps the speed limits."""
        is_bridging = self.traits.interpolates and not self.traits.uses_stamps
        return MAX_UNSTAMPED_SPEED_SCALE if is_bridging and not self._is_own_controller() else 1.0

    def find_error(self, now: float) -> str | None:
        """Describe why the controller would not follow a trajectory, or return None."""
        probe = self._probes.get(self._node_name)
        if probe and not probe.is_active:
            return f"Controller {self._node_name} is not active: it publishes no controller state."
        if probe and probe.is_awaiting_parameters:
            return f"Controller {self._node_name} has not reported its parameters."
        if self._lacks_required_limiter:  # A link can stall for any time.
            return describe_missing_limiter(self._node_name)
        if self._has_foreign_goal:
            return f"Controller {self._node_name} executes a goal of another client."
        return self._fault if now < self._fault_end_time else None

    def decode_reference(self) -> dict[str, float]:
        """Return the position that the controller commands for each joint, if it reports that."""
        probe = self._probes.get(self._node_name)
        return probe.decode_reference() if probe else {}

    def find_warning(self) -> str | None:
        """Describe a setting that degrades the motion, or return None."""
        if self._get_parameter("allow_trajectory_replacement"):
            return (
                f"{self._node_name} ignores stamps, which limits the speed to"
                f" {MAX_UNSTAMPED_SPEED_SCALE:.0%}; set allow_trajectory_replacement to false."
            )
        if self.traits.can_step and self._get_parameter(LIMITER_PARAMETER_NAME) is False:
            return (
                f"Motions on {self._node_name} start and change {LINK_STALL_MARGIN_S:g} s later;"
                f" set {LIMITER_PARAMETER_NAME} to true on the controller manager."
            )
        return None

    def update_from_discovery(self, is_at_rest: bool) -> None:
        """Identify the controller, and poll its state. Call it once a tick.

        Args:
            is_at_rest: No window is being sent, which a new subscriber's handshake would interrupt.
        """
        if self._sender:
            endpoints = self._node.get_publishers_info_by_topic(f"{self.name}/_action/status")
        else:
            endpoints = self._node.get_subscriptions_info_by_topic(self.name)
        is_identified = self._node_name in self._probes or self._is_own_controller()
        if not is_identified or self._node_name not in map(format_node_name, endpoints):
            self._identify_controller(endpoints)
        endpoints = [item for item in endpoints if format_node_name(item) == self._node_name]
        if is_at_rest and not self._sender:
            self._handshake.poll(self._node_name, endpoints)
        if probe := self._probes.get(self._node_name):
            probe.poll_state()
        self._lacks_required_limiter = not self._has_limiter() and any(
            is_remote_controller(self._node, endpoint) for endpoint in endpoints
        )
        if probe or self._sender:
            self._poll_goals(self.name if self._sender else f"{self._node_name}/{_ACTION_NAME}")
        self._has_foreign_goal &= probe.is_active if probe else bool(self._node_name)

    def update_traits(self, joint_state_sources: list[str], robot_clock_offset_s: float) -> None:
        """Choose `traits` for the next motion. The robot must be at rest.

        Args:
            robot_clock_offset_s: The clock of the joint states less the monotonic clock.
        """
        self.clock_offset_s, short_name = 0.0, self._node_name.rpartition("/")[2]
        if probe := self._probes.get(self._node_name):
            uses_stamps = not self._get_parameter("allow_trajectory_replacement")
            if joint_state_sources != [JOINT_STATE_BROADCASTER]:
                self.clock_offset_s = probe.clock.offset_s - robot_clock_offset_s
        else:
            is_clock_source = self._is_own_controller() and joint_state_sources == [short_name]
            uses_stamps = is_clock_source or joint_state_sources == [JOINT_STATE_BROADCASTER]
        methods = (
            self._profile.controller_interpolation,
            self._get_parameter("interpolation_method"),
        )
        interpolates = "none" not in methods and short_name not in _GAZEBO_BRIDGE_NAMES
        can_step = uses_stamps and not self._has_limiter()
        self.traits = ControllerTraits(uses_stamps, interpolates, can_step)

    def send_trajectory(self, serialized_message: bytes) -> None:
        """Send a JointTrajectory."""
        self._last_message = serialized_message
        if self._sender:
            goal, message_type = self._sender.create_goal(), topics.JOINT_TRAJECTORY.message_type
            goal.trajectory = deserialize_message(serialized_message, message_type)
            self._sender.send_goal(goal)
        else:
            self._publisher.publish(serialized_message)

    def send_copies(self, copy_count: int = COPY_COUNT - 1) -> None:
        """Send the last message again. The action is reliable, so it needs no copy."""
        for _ in range(0 if self._sender else copy_count):
            self._publisher.publish(self._last_message)

    def record_window(self, window: TrajectoryWindow) -> None:
        """Await the acknowledgment of `window`, which was sent just now."""
        if probe := self._find_acknowledging_probe():
            stamp = window.start_time + self.clock_offset_s
            probe.deliveries.record_window(window, stamp, probe.get_time())

    def poll_deliveries(self) -> list[float]:
        """Retransmit a lost window, and return the delays of the windows since the last call."""
        if not (probe := self._find_acknowledging_probe()):
            return []
        probe.read_states()
        if probe.deliveries.needs_retransmission(probe.get_time()):
            self.send_copies(COPY_COUNT)
        return probe.deliveries.pop_delays_s(probe.get_time())

    def _find_acknowledging_probe(self) -> ControllerProbe | None:
        return self._probes.get(self._node_name) if self.traits.uses_stamps else None

    def _identify_controller(self, endpoints: list[Any]) -> None:
        """Prefer a node that reports whether it is active. A node that only reads is none."""
        self._node_name = ""
        is_any_accepted = self._sender or not self._node.get_parameter_value("verify_controllers")
        for endpoint in endpoints:
            name, publications = format_node_name(endpoint), get_publications(self._node, endpoint)
            if state_topic := publications.get(STATE_TYPE_NAME):
                self._node_name = name
                self._create_probe(state_topic)
                break
            is_preferred = not self._node_name or endpoint.node_name in OWN_CONTROLLER_NAMES
            if is_preferred and (
                is_any_accepted or is_controller(endpoint.node_name, publications)
            ):
                self._node_name = name

    def _create_probe(self, state_topic: str) -> None:
        name, timeout_s = self._node_name, self._profile.tolerances.joint_state_timeout
        if name not in self._probes:
            with suppress(ImportError):  # Without control_msgs, the state cannot be read.
                self._probes[name] = ControllerProbe(self._node, name, state_topic, timeout_s)

    def _poll_goals(self, action_name: str) -> None:
        """Find out from the latest statuses whether another client has or just had a goal."""
        if action_name not in self._goal_statuses:
            qos = qos_profile_action_status_default
            topic = topics.Topic(f"{action_name}/_action/status", GoalStatusArray, qos)
            subscription = self._node.create_polled_subscription(topic)
            self._goal_statuses[action_name] = subscription, GoalStatusReader()
        subscription, reader = self._goal_statuses[action_name]
        if taken := take_message(subscription):
            goal_ids = reader.read_goal_ids(taken[0])
            self._has_foreign_goal = any(map(self._is_foreign_goal, goal_ids.active))
            if any(map(self._is_foreign_goal, goal_ids.transient)):  # A renewal has preempted it.
                self._set_fault(f"Controller {self._node_name} received a goal of another client.")

    def _is_foreign_goal(self, goal_id: bytes) -> bool:
        return not (self._sender and self._sender.is_own_goal(goal_id))

    def _on_result(self, result: Any, is_success: bool) -> None:
        if is_success:
            return
        if result is None:
            self._set_fault(f"Controller {self._node_name} rejected the trajectory; see its log.")
        else:
            reason = result.error_string.rstrip(".") or f"error_code {result.error_code}"
            self._set_fault(f"Controller {self._node_name} ended the trajectory: {reason}.")

    def _set_fault(self, message: str) -> None:
        self._fault, self._fault_end_time = message, time.monotonic() + _FAULT_DURATION_S

    def _has_limiter(self) -> bool:
        is_declared = self._profile.controller_limits_speed or self._is_own_controller()
        return is_declared or bool(self._get_parameter(LIMITER_PARAMETER_NAME))

    def _is_own_controller(self) -> bool:
        return self._node_name.rpartition("/")[2] in OWN_CONTROLLER_NAMES

    def _get_parameter(self, name: str) -> object:
        probe = self._probes.get(self._node_name)
        return probe.parameters.get(name) if probe else None
