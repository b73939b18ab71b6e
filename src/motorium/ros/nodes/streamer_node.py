"""The `trajectory_streamer` node."""

import time
from dataclasses import replace
from functools import partial
from typing import Any

from rclpy.subscription import Subscription
from std_srvs.srv import Trigger

from motorium.drivers.driver_config import DriverConfig
from motorium.drivers.trajectory_streamer import TrajectoryStreamer
from motorium.robot.model import Robot
from motorium.ros import topics
from motorium.ros.runtime.base_node import BaseNode
from motorium.ros.runtime.rclpy_compat import create_empty_event_callbacks
from motorium.ros.transport.driver_connections import create_connection
from motorium.ros.transport.message_conversion import ENCODER
from motorium.serialization.ros_codecs import decode_trajectory
from motorium.serialization.timestamps import to_seconds

_STATE_PERIOD_S = 0.02  # Of reading and republishing the joint states.
_QUEUE_DEPTH = 10  # A bare depth gives reliable QoS, which robot_state_publisher may request.


class StreamerNode(BaseNode):
    """Stands in for the profile's trajectory controllers. Provides `~/enable` and `~/disable`.

    It subscribes to trajectories only while it could execute them, so the gate sees it as absent
    otherwise.
    """

    def __init__(self, name: str) -> None:
        super().__init__(name)
        config = DriverConfig.load(self.get_parameter_value("driver"))
        robot = Robot.load(self.get_parameter_value("robot"))
        config.check_profile(robot.profile)
        self._streamer = TrajectoryStreamer(robot)
        self._connection = create_connection(self, robot, config)
        self._trajectory_topics = [
            topic for topic, _ in topics.get_controller_topics(robot.profile)
        ]
        self._trajectory_subscriptions: list[Subscription] = []
        self._state_topic = self.resolve_topic_name(config.state_topic)
        self._state_publisher = None
        output = topics.JOINT_STATES
        if self._state_topic != self.resolve_topic_name(output.name):
            self._state_publisher = self.create_publisher(
                output.message_type, output.name, _QUEUE_DEPTH
            )
        self._is_shutting_down = False
        # A robot keeps its last weight, so a respawn must continue from that.
        if self.respawn_record.get_initial_value("is_holding", False):
            self._streamer.enable(initial_weight=1.0)
        self._is_gate_enabled = self.respawn_record.get_initial_value("is_gate_enabled", False)
        self._follows_gate = self.get_parameter_value("enable_with_gate")
        if self._follows_gate:
            self.subscribe(topics.GATE_STATE, self._on_gate_state)
        self.create_service(Trigger, "~/enable", self._on_enable)
        self.create_service(Trigger, "~/disable", self._on_disable)
        self.create_timer(_STATE_PERIOD_S, self._poll)
        self._command_timer = self.create_timer(
            1 / config.rate, self._send_setpoint, autostart=False
        )

    @property
    def is_closing(self) -> bool:
        return self._streamer.is_streaming

    def close(self) -> None:
        self._is_shutting_down = True
        self._disable()
        super().close()

    def get_diagnostics(self) -> list[str]:
        problems = [self._find_problem(time.monotonic()), self._streamer.fault]
        if not self._streamer.is_enabled:
            service = "enable" if self._is_awaiting_gate() else "~/enable"
            problems.append(f"Disabled until {self.resolve_service_name(service)} is called.")
        return list(filter(None, problems))

    def _find_problem(self, now: float) -> str:
        if names := self._streamer.find_stale_joints(now):
            return f"{self._state_topic} has no recent state of joint {names[0]!r}."
        return self._connection.find_problem()

    def _is_awaiting_gate(self) -> bool:
        return self._follows_gate and not (self._is_gate_enabled or self._is_shutting_down)

    def _on_gate_state(self, message: Any) -> None:
        """Enable with the gate. A stop disables nothing: the robot brakes, and is then held."""
        if message.enabled and self._is_awaiting_gate():
            self._enable()
        self._is_gate_enabled = message.enabled
        self.respawn_record.store_value("is_gate_enabled", message.enabled)

    def _on_enable(self, _: Trigger.Request, __: Trigger.Response) -> Trigger.Response:
        problem = (
            "Shutting down." if self._is_shutting_down else self._find_problem(time.monotonic())
        )
        if not problem:
            self._enable()
        return Trigger.Response(success=not problem, message=problem or "Enabled.")

    def _on_disable(self, _: Trigger.Request, __: Trigger.Response) -> Trigger.Response:
        self._disable()
        return Trigger.Response(success=True, message="Braking, and then releasing the joints.")

    def _enable(self) -> None:
        if not self._streamer.is_enabled:
            self._streamer.enable()
            self._poll()

    def _disable(self) -> None:
        self._streamer.disable(time.monotonic())
        self.respawn_record.store_value("is_holding", False)

    def _on_trajectory(self, controller_index: int, message: Any) -> None:
        trajectory, stamp = decode_trajectory(message), to_seconds(message.header.stamp)
        self._streamer.set_trajectory(controller_index, trajectory, time.monotonic(), stamp)

    def _poll(self) -> None:
        """Read the joint states, and start to stream or to subscribe if that is now possible."""
        for queued in self._connection.poll_states():
            state = queued.state
            if self._state_publisher:
                state = replace(state, stamp=time.time() - queued.age_s)
                self._state_publisher.publish(ENCODER.encode_joint_state(state))
            self._streamer.update_joint_state(state, time.monotonic() - queued.age_s)
        streamer = self._streamer
        is_connected = not self._connection.find_problem()
        if is_connected and streamer.is_enabled and not streamer.is_streaming:
            self._send_setpoint()
        is_available = streamer.accepts_trajectories or self._is_awaiting_gate()
        self._set_subscribed(is_connected and is_available)

    def _send_setpoint(self) -> None:
        streamer = self._streamer
        was_streaming, previous_fault = streamer.is_streaming, streamer.fault
        if setpoint := streamer.advance_to(time.monotonic()):
            if not was_streaming:
                self._connection.start_streaming()
                self._command_timer.reset()
            self._connection.publish_setpoint(setpoint)
            is_holding = streamer.is_enabled and setpoint.weight == 1
            self.respawn_record.store_value("is_holding", is_holding)
        if not streamer.is_streaming:
            self._command_timer.cancel()
        if streamer.fault != previous_fault:
            self.get_logger().error(f"{streamer.fault} Releasing the joints.")

    def _set_subscribed(self, is_subscribed: bool) -> None:
        if is_subscribed == bool(self._trajectory_subscriptions):
            return
        for subscription in self._trajectory_subscriptions:
            self.destroy_subscription(subscription)
        self._trajectory_subscriptions = [
            self.subscribe(
                replace(topic, qos=topics.CONTROLLER_QOS),
                partial(self._on_trajectory, index),
                event_callbacks=create_empty_event_callbacks(),
            )
            for index, topic in enumerate(self._trajectory_topics if is_subscribed else ())
        ]
