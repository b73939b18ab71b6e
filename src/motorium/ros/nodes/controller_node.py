"""The `kinematic_controller` node, which is the built-in body."""

import time
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from rclpy.serialization import deserialize_message

from motorium.errors import MotionError
from motorium.messages import Grip, JointState
from motorium.robot.model import Robot
from motorium.robot.profile import RobotProfile
from motorium.ros import topics
from motorium.ros.runtime.base_node import BaseNode, get_receive_time
from motorium.ros.transport.message_conversion import ENCODER, from_message, to_message
from motorium.serialization.ros_codecs import decode_trajectory, decode_twist
from motorium.serialization.timestamps import NANOSECONDS_PER_SECOND, to_seconds
from motorium.simulation.kinematic_controller import KinematicController
from motorium.simulation.kinematic_world import KinematicWorld
from motorium.simulation.simulated_detector import DetectorConfig, SimulatedDetector

_IDLE_PERIOD_NS = NANOSECONDS_PER_SECOND // 10  # Of the joint states while nothing moves.
_SCENE_PERIOD_S = 0.05  # Of the objects and the grips.
_QUEUE_DEPTH = 10  # A bare depth gives reliable QoS, which robot_state_publisher may request.


class ControllerNode(BaseNode):
    """Tracks the trajectories of each controller without error, and publishes `joint_states`.

    With the `objects` parameter, it also simulates the object detector, the base and the grippers.
    """

    def __init__(self, name: str) -> None:
        super().__init__(name)
        robot = Robot.load(self.get_parameter_value("robot"))
        self._idle_message: Any = None  # Republished until the next trajectory.
        self._controllers: list[KinematicController] = []
        self._joint_names: tuple[str, ...] = ()
        for topic, joint_names in topics.get_controller_topics(robot.profile):
            controller = KinematicController(robot, joint_names)
            self._controllers.append(controller)
            self._joint_names += controller.get_joint_state(0).joint_names
            best_effort_topic = replace(topic, qos=topics.CONTROLLER_QOS)
            self.subscribe_raw(best_effort_topic, partial(self._on_trajectory, controller))
        self._model_order = [self._joint_names.index(joint) for joint in robot.joint_names]
        self._world: KinematicWorld | None = None
        if objects_file := self.get_parameter_value("objects"):
            from motorium.application.recording_loader import RecordingLoader  # Slow to import.

            objects = RecordingLoader(objects=objects_file).load_initial_objects()
            self._world = KinematicWorld(robot, objects)
            self._connect_world(robot.profile, self._world)
        topic = topics.JOINT_STATES
        self._state_publisher = self.create_publisher(topic.message_type, topic.name, _QUEUE_DEPTH)
        self._period_ns = round(NANOSECONDS_PER_SECOND / self.get_parameter_value("publish_rate"))
        self._timer = self.create_timer(self._period_ns / NANOSECONDS_PER_SECOND, self._on_timer)

    def _on_trajectory(
        self, controller: KinematicController, data: bytes, info: dict[str, Any]
    ) -> None:
        if self._idle_message:
            self._idle_message = None
            self._timer.timer_period_ns = self._period_ns
            self._timer.reset()
        now = get_receive_time(info)  # Deserialization would delay the start of a long trajectory.
        message = deserialize_message(data, topics.JOINT_TRAJECTORY.message_type)
        stamp = to_seconds(message.header.stamp)
        try:
            controller.set_trajectory(decode_trajectory(message), now, stamp)
        except MotionError as error:
            self.report_warning(error)

    def _connect_world(self, profile: RobotProfile, world: KinematicWorld) -> None:
        self._detector = SimulatedDetector(DetectorConfig.from_parameters(self.get_parameter_value))
        self._objects_publisher = self.create_topic_publisher(topics.OBJECTS)
        self._odom_publisher = self._grip_publisher = None
        if base := profile.base:
            odom_type = topics.ODOMETRY.message_type
            self._odom_publisher = self.create_publisher(odom_type, base.odometry, _QUEUE_DEPTH)
            self.subscribe(
                topics.CMD_VEL.with_name(base.cmd_vel),
                lambda twist: world.set_base_velocity(decode_twist(twist), time.time()),
            )
        if hands := profile.hands:
            self._grip_publisher = self.create_topic_publisher(topics.GRIP.with_name(hands.state))
            self.subscribe(
                topics.GRASP.with_name(hands.command),
                lambda grip: world.set_grip(from_message(Grip, grip)),
            )
        self.create_timer(_SCENE_PERIOD_S, lambda: self._publish_scene(world))

    def _publish_scene(self, world: KinematicWorld) -> None:
        for objects in self._detector.process_objects(world.objects):
            self._objects_publisher.publish(ENCODER.encode_objects(objects))
        if self._grip_publisher:
            for grip in world.grips:
                self._grip_publisher.publish(to_message(grip))

    def _on_timer(self) -> None:
        now = time.time()
        if self._idle_message:
            self._idle_message.header.stamp = ENCODER.encode_time(now)
            self._state_publisher.publish(self._idle_message)
            return
        states = [controller.get_joint_state(now) for controller in self._controllers]
        positions, velocities = np.hstack([(state.positions, state.velocities) for state in states])
        if self._world:
            self._world.advance(positions[self._model_order], now)
            if self._odom_publisher:
                self._odom_publisher.publish(ENCODER.encode_odometry(self._world.odometry))
        joint_state = JointState(now, self._joint_names, positions, velocities)
        message = ENCODER.encode_joint_state(joint_state)
        self._state_publisher.publish(message)
        if not self._world and all(controller.is_at_rest(now) for controller in self._controllers):
            self._idle_message = message
            self._timer.timer_period_ns = _IDLE_PERIOD_NS
