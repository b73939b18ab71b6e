"""Delivery of windows to the robot's trajectory controllers."""

import math
import time
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np

from motorium.generation.execution.gripper_driver import MAX_STROKE_POINT_COUNT, GripperDriver
from motorium.generation.execution.point_selection import (
    ControllerTraits,
    select_points,
    select_window_traits,
)
from motorium.generation.messages import TrajectoryWindow
from motorium.robot.model import Robot
from motorium.robot.profile import RobotProfile
from motorium.robot.trajectory import Trajectory
from motorium.ros import topics
from motorium.ros.runtime.base_node import BaseNode
from motorium.ros.transport.controller_link import ControllerLink
from motorium.ros.transport.trajectory_serializer import (
    compute_max_point_count,
    replace_header_stamp,
    serialize_trajectory,
)

_MAX_MESSAGE_BYTES = 62_000  # One UDP datagram, with the middleware's headers.
_FINAL_HOLD_S = 1.0  # A stamped stop may be this late. Controllers reject an elapsed trajectory.
_MAX_REPORTED_POINT_COUNT = 4000  # A longer motion is thinned, so that it cannot delay a stop.


@dataclass(frozen=True)
class _Controller:
    link: ControllerLink
    joint_names: tuple[str, ...]  # Without those of the grippers.
    grippers: tuple[GripperDriver, ...]

    def find_error(self, now: float) -> str | None:
        for gripper in self.grippers:
            if not gripper.is_measured:
                return f"No state of the gripper joints {', '.join(gripper.joint_names)}."
        return self.link.find_error(now)


class TrajectoryPublisher:
    """Sends each controller the part of a window for its joints, and reports whole motions.

    Args:
        grippers: Those whose joints belong to a trajectory controller.
    """

    def __init__(
        self, node: BaseNode, robot: Robot, profile: RobotProfile, grippers: Sequence[GripperDriver]
    ) -> None:
        self._robot, self._logger = robot, node.get_logger()
        joints = {topic.name: names for topic, names in topics.get_controller_topics(profile)}
        gripper_topics = [topics.get_trajectory_topic(g.config.controller).name for g in grippers]
        self._controllers = [
            _Controller(
                ControllerLink(node, profile, topics.JOINT_TRAJECTORY.with_name(name)),
                joints.get(name, ()),
                tuple(
                    g for g, topic in zip(grippers, gripper_topics, strict=True) if topic == name
                ),
            )
            for name in dict.fromkeys([*joints, *gripper_topics])
        ]
        self._limb_controllers = self._controllers[: len(joints)]
        self._max_point_count = min(map(_compute_max_point_count, self._limb_controllers))
        self._motion_publisher = node.create_topic_publisher(topics.PLANNED_TRAJECTORY)

    def get_unsubscribed_topics(self) -> tuple[str, ...]:
        """Return the limbs' topics or actions that no controller serves."""
        return tuple(c.link.name for c in self._limb_controllers if not c.link.is_connected)

    def find_error(self, now: float) -> str | None:
        """Describe why a controller of the limbs would not follow a window, or return None."""
        return next(filter(None, (c.find_error(now) for c in self._limb_controllers)), None)

    def find_gripper_error(self, gripper: GripperDriver, now: float) -> str | None:
        """Describe why the controller of `gripper` would not follow a stroke, or return None."""
        controller = self._get_gripper_controller(gripper)
        if not controller.link.is_connected:
            return f"No controller subscribes to {controller.link.name}."
        return controller.find_error(now)

    def get_warnings(self) -> list[str]:
        """Return the controllers' settings that degrade the motion."""
        return [warning for c in self._controllers if (warning := c.link.find_warning())]

    def get_max_speed_scale(self) -> float:
        """Return the least `ControllerLink.max_speed_scale` of the limbs."""
        return min(c.link.max_speed_scale for c in self._limb_controllers)

    def can_command_step(self) -> bool:
        """Return whether a late window could reach any limb as a step."""
        return any(c.link.traits.can_step for c in self._limb_controllers)

    def poll_deliveries(self) -> tuple[float, ...]:
        """Apply `ControllerLink.poll_deliveries` to the limbs, and return all their delays."""
        return tuple(delay for c in self._limb_controllers for delay in c.link.poll_deliveries())

    def update_from_discovery(self, is_at_rest: bool) -> None:
        """Apply `ControllerLink.update_from_discovery` to each controller. Call it once a tick."""
        for controller in self._controllers:
            controller.link.update_from_discovery(is_at_rest)
            for gripper in (g for g in controller.grippers if not g.is_commanded):
                gripper.set_reference(controller.link.decode_reference())

    def update_traits(self, joint_state_sources: list[str], robot_clock_offset_s: float) -> None:
        """Apply `ControllerLink.update_traits` to each controller, and log the changes."""
        for link in (c.link for c in self._controllers if c.link.is_connected):
            previous_traits = link.traits
            link.update_traits(joint_state_sources, robot_clock_offset_s)
            if link.traits != previous_traits:
                stamps = "stamped" if link.traits.uses_stamps else "unstamped"
                points = "sparse" if link.traits.interpolates else "dense"
                timing = "with a margin for stalls" if link.traits.can_step else "at once"
                self._logger.info(
                    f"Trajectories on {link.name} are {stamps} and {points}, at up to"
                    f" {link.max_speed_scale:.0%} speed. They start {timing}."
                )

    def publish_window(
        self, window: TrajectoryWindow, robot_time: float, deadline: float = math.inf
    ) -> bool:
        """Send `window` to the limbs' controllers, and then report the motion that it starts.

        Return False, and send nothing, if it cannot be sent by the monotonic time `deadline`.
        """
        controllers = self._limb_controllers
        messages = self._serialize_window(window, robot_time, controllers)
        if time.monotonic() > deadline:
            return False
        _send_messages(controllers, messages, is_change=window.motion is not None)
        for controller in controllers:
            controller.link.record_window(window)
        if window.motion and self._motion_publisher.get_subscription_count():
            motion = window.motion.drop_elapsed_points()
            indices = np.arange(len(motion.times))[::-1]
            stride = len(indices) // _MAX_REPORTED_POINT_COUNT + 1
            thinned = motion.select_points(indices % stride == 0)
            self._motion_publisher.publish(serialize_trajectory(thinned))
        return True

    def publish_stroke(
        self, gripper: GripperDriver, window: TrajectoryWindow, robot_time: float
    ) -> None:
        """Send the stroke of `gripper`, while its controller's other joints follow `window`."""
        controllers = [self._get_gripper_controller(gripper)]
        messages = self._serialize_window(window, robot_time, controllers)
        _send_messages(controllers, messages, is_change=True)

    def _serialize_window(
        self, window: TrajectoryWindow, robot_time: float, controllers: Sequence[_Controller]
    ) -> list[bytes]:
        """Return all messages at once, so that the controllers keep in step."""
        delay_s = max(robot_time - window.start_time, 0.0)

        @cache
        def get_points(traits: ControllerTraits) -> Trajectory:
            return select_points(window, self._robot, traits, delay_s, self._max_point_count)

        messages = []
        for controller in controllers:
            link = controller.link
            traits = select_window_traits(window, self._robot, link.traits)
            start_time = window.start_time + (0 if traits.uses_stamps else delay_s)
            trajectory = get_points(traits).select_joints(controller.joint_names)
            for gripper in controller.grippers:
                trajectory = gripper.extend_trajectory(trajectory, start_time)
            if traits.uses_stamps:
                message = serialize_trajectory(trajectory.append_hold(_FINAL_HOLD_S))
                messages.append(replace_header_stamp(message, start_time + link.clock_offset_s))
            else:
                messages.append(serialize_trajectory(trajectory))
        return messages

    def _get_gripper_controller(self, gripper: GripperDriver) -> _Controller:
        return next(c for c in self._controllers if gripper in c.grippers)


def _send_messages(
    controllers: Sequence[_Controller], messages: Sequence[bytes], is_change: bool
) -> None:
    """Send each its message, and copies of a change. The loss of one renewal is harmless."""
    for controller, message in zip(controllers, messages, strict=True):
        controller.link.send_trajectory(message)
    for controller in controllers if is_change else ():
        controller.link.send_copies()


def _compute_max_point_count(controller: _Controller) -> int:
    """Return how many points of a window fit in a message beside the strokes and the final hold."""
    names = sum((gripper.joint_names for gripper in controller.grippers), controller.joint_names)
    reserved_count = MAX_STROKE_POINT_COUNT * len(controller.grippers) + 1
    return compute_max_point_count(names, _MAX_MESSAGE_BYTES) - reserved_count
