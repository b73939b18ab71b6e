"""Delivery of the gate's commands to the limbs, the base and the hands."""

import json
from dataclasses import replace
from functools import partial
from typing import Any

from geometry_msgs.msg import TwistStamped

from motorium.generation.execution.gripper_driver import GripperDriver, GripRecord
from motorium.generation.messages import ControllerStatus, TrajectoryWindow
from motorium.messages import BaseVelocity, Grip, JointState
from motorium.robot.model import Robot
from motorium.ros import topics
from motorium.ros.runtime.base_node import BaseNode
from motorium.ros.transport.goal_sender import GoalSender
from motorium.ros.transport.message_conversion import ENCODER, to_message
from motorium.ros.transport.trajectory_publisher import TrajectoryPublisher

_CMD_VEL_STAMPED = replace(topics.CMD_VEL, message_type=TwistStamped)
_GRIPPER_ACTION_TYPES = {
    "gripper_command": "GripperCommand",
    "parallel_gripper_command": "ParallelGripperCommand",
}


class CommandPublisher:
    """Sends each command by the interface that the profile chooses.

    A simulated body takes trajectory topics, Twist and grips, whatever the real robot takes.

    Attributes:
        trajectories: Serves the trajectory controllers.
        driver_hands: The hands, if a driver exchanges grips with the gate on their topics.
    """

    def __init__(self, node: BaseNode, robot: Robot, is_simulated: bool) -> None:
        self._node, profile = node, robot.profile
        if is_simulated:
            profile = replace(profile, controller_interface="topic")
        configs = {} if is_simulated else profile.grippers
        self._grippers = {
            hand: GripperDriver(hand, config, self._load_record(hand))
            for hand, config in configs.items()
        }
        self._gripper_actions = {
            hand: GoalSender(
                node,
                _GRIPPER_ACTION_TYPES[config.interface],
                f"{config.controller}/gripper_cmd",
                partial(self._on_gripper_result, hand),
            )
            for hand, config in configs.items()
            if config.interface in _GRIPPER_ACTION_TYPES
        }
        stroked = [g for hand, g in self._grippers.items() if hand not in self._gripper_actions]
        self.trajectories = TrajectoryPublisher(node, robot, profile, stroked)
        self.driver_hands = None if configs else profile.hands
        if hands := self.driver_hands:
            self._grasp = node.create_topic_publisher(topics.GRASP.with_name(hands.command))
        self._is_stamped = bool(profile.base and profile.base.stamped and not is_simulated)
        self._cmd_vel: Any = None
        if profile.base:
            topic = _CMD_VEL_STAMPED if self._is_stamped else topics.CMD_VEL
            self._cmd_vel = node.create_topic_publisher(topic.with_name(profile.base.cmd_vel))

    def get_status(self, conflict_message: str | None, now: float) -> ControllerStatus:
        """Return which commands would not arrive. `conflict_message` precedes any other fault."""
        fault = conflict_message or self.trajectories.find_error(now)
        unsubscribed_topics = self.trajectories.get_unsubscribed_topics()
        can_step = self.trajectories.can_command_step()
        return ControllerStatus(unsubscribed_topics, fault, self._find_base_error(), can_step)

    def get_warnings(self, now: float) -> list[str]:
        """Return the problems that do not prevent a gesture."""
        errors = (self._find_gripper_error(hand, now) for hand in self._grippers)
        return self.trajectories.get_warnings() + [error for error in errors if error]

    def get_grips(self, now: float) -> list[Grip]:
        """Return the state of each gripper, or none unless all of them can be commanded."""
        if any(self._find_gripper_error(hand, now) for hand in self._grippers):
            return []
        return [gripper.state for gripper in self._grippers.values()]

    def on_joint_state(self, state: JointState, robot_time: float) -> None:
        """Pass a measurement to the grippers."""
        for hand, gripper in self._grippers.items():
            gripper.on_joint_state(state, robot_time)
            self._store_record(hand)

    def publish_velocity(self, velocity: BaseVelocity, stamp: float) -> None:
        """Command the base. `stamp` must be on its clock, since it discards an old command."""
        message = ENCODER.encode_twist(velocity)
        if self._is_stamped:
            message = TwistStamped(twist=message)
            message.header.stamp = ENCODER.encode_time(stamp)
        self._cmd_vel.publish(message)

    def publish_grip(
        self, grip: Grip, window: TrajectoryWindow, robot_time: float, now: float
    ) -> None:
        """Open or close a hand. `window` is the limbs' current command."""
        if self.driver_hands:
            self._grasp.publish(to_message(grip))
        elif grip.hand in self._grippers and not self._find_gripper_error(grip.hand, now):
            self._grippers[grip.hand].command_grip(grip, robot_time)
            self._send_gripper_target(grip.hand, window, robot_time)

    def stop_grippers(self, window: TrajectoryWindow, robot_time: float) -> None:
        """End each stroke in progress. `window` is the limbs' current command."""
        for hand, gripper in self._grippers.items():
            if gripper.stop_stroke(robot_time):
                self._send_gripper_target(hand, window, robot_time)

    def _send_gripper_target(self, hand: str, window: TrajectoryWindow, robot_time: float) -> None:
        gripper = self._grippers[hand]
        self._store_record(hand)
        if action := self._gripper_actions.get(hand):
            action.send_goal(_fill_gripper_goal(action.create_goal(), gripper))
        else:
            self.trajectories.publish_stroke(gripper, window, robot_time)

    def _store_record(self, hand: str) -> None:
        if record := self._grippers[hand].create_record():
            self._node.respawn_record.store_value(f"{hand}_grip", json.dumps(record))

    def _load_record(self, hand: str) -> GripRecord | None:
        text = str(self._node.respawn_record.get_initial_value(f"{hand}_grip", ""))
        return GripRecord(*json.loads(text)) if text else None

    def _on_gripper_result(self, hand: str, result: Any, _: bool) -> None:
        """A controller aborts a goal that stalls unless `allow_stalling` is set, but holds on."""
        if result is None:
            self._node.report_warning(f"{self._gripper_actions[hand].name} rejected the goal.")
        else:
            self._grippers[hand].on_result(result.reached_goal, result.stalled)

    def _find_gripper_error(self, hand: str, now: float) -> str | None:
        if action := self._gripper_actions.get(hand):
            return None if action.is_server_ready() else f"No server of the action {action.name}."
        return self.trajectories.find_gripper_error(self._grippers[hand], now)

    def _find_base_error(self) -> str | None:
        """A subscriber of the other message type is not counted."""
        if not self._cmd_vel or self._cmd_vel.get_subscription_count():
            return None
        return (
            f"No base subscribes to {self._cmd_vel.topic_name} with type"
            f" {self._cmd_vel.msg_type.__name__}; check the profile's 'base.stamped'."
        )


def _fill_gripper_goal(goal: Any, gripper: GripperDriver) -> Any:
    command, max_effort = goal.command, gripper.config.max_effort
    if gripper.config.interface == "gripper_command":
        command.position, command.max_effort = float(gripper.target[0]), max_effort
    else:
        command.name, command.position = list(gripper.joint_names), gripper.target.tolist()
        command.effort = [max_effort] if max_effort else []
    return goal
