"""The `gazebo_bridge` node, which replaces ros_gz_bridge where that is not installed."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import yaml
from rclpy.qos import QoSProfile
from rosgraph_msgs.msg import Clock

from motorium.errors import MotionError, MotoriumError
from motorium.messages import JointState, Odometry
from motorium.robot.trajectory import Trajectory
from motorium.ros import topics
from motorium.ros.gazebo import bindings
from motorium.ros.gazebo.bindings import gz_time_to_seconds
from motorium.ros.runtime.base_node import BaseNode
from motorium.ros.transport.message_conversion import ENCODER, get_message_class
from motorium.serialization.ros_codecs import decode_trajectory, decode_twist
from motorium.serialization.timestamps import to_seconds, to_time_fields

_QUEUE_DEPTH = 10  # As in ros_gz_bridge.


class GazeboBridgeNode(BaseNode):
    """Forwards the topics listed in `config_file` between ROS and Gazebo."""

    def __init__(self, name: str) -> None:
        super().__init__(name)
        self._gz_node = bindings.import_gz_bindings()[0].Node()
        self._trajectory_publishers: list[Any] = []
        self._joint_states: Any = None  # The latest message, whose stamp is Gazebo's time.
        for entry in yaml.safe_load(Path(self.get_parameter_value("config_file")).read_bytes()):
            direction, gz_name = entry["direction"], entry["gz_type_name"].removeprefix("gz.msgs.")
            if (direction, gz_name) not in _CONVERTERS:
                raise MotoriumError(f"Bridging {gz_name} {direction} requires ros_gz_bridge.")
            ros_type = get_message_class(entry["ros_type_name"])
            gz_type = bindings.get_gz_message_class(gz_name)
            bridge = self._bridge_to_gazebo if direction == "ROS_TO_GZ" else self._bridge_to_ros
            bridge(entry, ros_type, gz_type, _CONVERTERS[direction, gz_name])

    def close(self) -> None:
        bindings.unsubscribe_all(self._gz_node)
        super().close()

    def _bridge_to_gazebo(
        self, entry: dict[str, str], ros_type: Any, gz_type: Any, convert: Callable[..., Any]
    ) -> None:
        publisher = self._gz_node.advertise(entry["gz_topic_name"], gz_type)
        qos: QoSProfile | int = _QUEUE_DEPTH
        if ros_type is topics.JOINT_TRAJECTORY.message_type:
            self._trajectory_publishers.append(publisher)
            qos, convert = topics.CONTROLLER_QOS, partial(self._accept_trajectory, convert)

        def forward_message(message: Any) -> None:
            try:
                publisher.publish(convert(message, gz_type()))
            except MotionError as error:
                self.report_warning(error)

        self.create_subscription(ros_type, entry["ros_topic_name"], forward_message, qos)

    def _accept_trajectory(self, convert: Callable[..., Any], message: Any, gz_message: Any) -> Any:
        """Apply joint_trajectory_controller's rules, which Gazebo lacks, and then `convert`.

        Gazebo starts a trajectory on arrival, so the time since its stamp is removed.
        """
        trajectory, stamp = decode_trajectory(message), to_seconds(message.header.stamp)
        has_clock = stamp and self._joint_states
        elapsed_s = to_seconds(self._joint_states.header.stamp) - stamp if has_clock else 0.0
        trajectory.check_acceptance(trajectory.joint_names, elapsed_s)
        return convert(trajectory.drop_elapsed_points(elapsed_s), gz_message)

    def _bridge_to_ros(
        self, entry: dict[str, str], ros_type: Any, gz_type: Any, convert: Callable[..., Any]
    ) -> None:
        publisher = self.create_publisher(ros_type, entry["ros_topic_name"], _QUEUE_DEPTH)

        def forward_message(message: Any) -> None:
            # The robot must not appear connected before trajectories can reach it.
            if all(other.has_connections() for other in self._trajectory_publishers):
                ros_message = convert(message)
                if ros_type is topics.JOINT_STATES.message_type:
                    self._joint_states = ros_message
                publisher.publish(ros_message)

        topic, max_rate_hz = entry["gz_topic_name"], self.get_parameter_value("publish_rate")
        bindings.subscribe_throttled(self._gz_node, gz_type, topic, forward_message, max_rate_hz)


def _convert_trajectory(trajectory: Trajectory, gz_message: Any) -> Any:
    gz_message.joint_names.extend(trajectory.joint_names)
    columns = trajectory.times, trajectory.positions, trajectory.velocities
    for time, positions, velocities in zip(*(column.tolist() for column in columns), strict=True):
        seconds, nanoseconds = to_time_fields(time).values()
        time_from_start = {"sec": seconds, "nsec": nanoseconds}
        gz_message.points.add(
            positions=positions, velocities=velocities, time_from_start=time_from_start
        )
    return gz_message


def _convert_joint_state(model: Any) -> Any:
    stamp = gz_time_to_seconds(model.header.stamp)
    joint_names = tuple(joint.name for joint in model.joint)
    states = np.array([(joint.axis1.position, joint.axis1.velocity) for joint in model.joint])
    return ENCODER.encode_joint_state(JointState(stamp, joint_names, *states.T))


def _convert_twist(message: Any, gz_message: Any) -> Any:
    gz_message.linear.x, gz_message.linear.y, gz_message.angular.z = decode_twist(message).twist
    return gz_message


def _convert_odometry(odometry: Any) -> Any:
    stamp = gz_time_to_seconds(odometry.header.stamp)
    position, quaternion = odometry.pose.position, odometry.pose.orientation
    pose = np.array([position.x, position.y, 2 * np.arctan2(quaternion.z, quaternion.w)])
    return ENCODER.encode_odometry(Odometry(stamp, pose, decode_twist(odometry.twist).twist))


def _convert_clock(clock: Any) -> Clock:
    return Clock(clock=ENCODER.encode_time(gz_time_to_seconds(clock.sim)))


_CONVERTERS: dict[tuple[str, str], Callable[..., Any]] = {
    ("ROS_TO_GZ", "JointTrajectory"): _convert_trajectory,
    ("GZ_TO_ROS", "Model"): _convert_joint_state,
    ("ROS_TO_GZ", "Twist"): _convert_twist,
    ("GZ_TO_ROS", "Odometry"): _convert_odometry,
    ("GZ_TO_ROS", "Clock"): _convert_clock,
}
