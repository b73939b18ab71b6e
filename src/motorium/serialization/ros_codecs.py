"""Conversion between values and ROS messages, for the classes of both rclpy and `rosbags`."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from motorium.errors import MotionError
from motorium.messages import (
    BaseVelocity,
    Grip,
    InputConvention,
    JointState,
    Objects,
    Odometry,
    Skeleton,
)
from motorium.robot.trajectory import Trajectory
from motorium.serialization.timestamps import to_seconds, to_time_fields
from motorium.utils.array_math import FloatArray
from motorium.utils.rotations import convert_to_quaternions

SKELETON_MSG_TYPE = "motorium_interfaces/msg/Skeleton"
OBJECTS_MSG_TYPE = "motorium_interfaces/msg/Objects"
MARKER_ARRAY_MSG_TYPE = "visualization_msgs/msg/MarkerArray"
TRAJECTORY_MSG_TYPE = "trajectory_msgs/msg/JointTrajectory"
JOINT_STATE_MSG_TYPE = "sensor_msgs/msg/JointState"
MARKER_ADD = 0  # The value of Marker.action that shows a marker; the others delete markers.

_EMPTY_ARRAY = np.empty(0)


def decode_points(points: Iterable[Any]) -> FloatArray:
    """Decode Point messages to an array of shape (point_count, 3), unless they are one."""
    if isinstance(points, np.ndarray):
        return points
    return np.array([x for p in points for x in (p.x, p.y, p.z)], float).reshape(-1, 3)


def decode_skeleton(message: Any) -> Skeleton:
    """Decode a Skeleton message that TF has already transformed to its `frame_id`, if any."""
    stamp, positions = to_seconds(message.header.stamp), decode_points(message.positions)
    convention = InputConvention(frame=message.header.frame_id)
    return Skeleton(stamp, tuple(message.joint_names), positions, message.person_id, convention)


def decode_joint_state(message: Any) -> JointState:
    """Decode a JointState message."""
    stamp, names = to_seconds(message.header.stamp), tuple(message.name)
    return JointState(stamp, names, np.array(message.position), np.array(message.velocity))


def decode_odometry(message: Any) -> Odometry:
    """Decode an Odometry message to a planar pose and twist."""
    position, q = message.pose.pose.position, message.pose.pose.orientation
    heading = np.arctan2(2 * (q.w * q.z + q.x * q.y), 1 - 2 * (q.y**2 + q.z**2))
    pose = np.array([position.x, position.y, heading])
    return Odometry(to_seconds(message.header.stamp), pose, decode_twist(message.twist.twist).twist)


def decode_twist(message: Any) -> BaseVelocity:
    """Decode the planar components of a Twist message."""
    return BaseVelocity(np.array([message.linear.x, message.linear.y, message.angular.z]))


def decode_trajectory(message: Any) -> Trajectory:
    """Decode a JointTrajectory message, ignoring its stamp.

    Raises:
        MotionError: The points' arrays differ in length.
    """
    if len({(len(point.positions), len(point.velocities)) for point in message.points}) > 1:
        raise MotionError("Trajectory rejected: its positions or velocities differ in length.")
    return Trajectory(
        tuple(message.joint_names),
        np.array([to_seconds(point.time_from_start) for point in message.points]),
        np.array([point.positions for point in message.points]),
        np.array([point.velocities for point in message.points]),
    )


@dataclass(frozen=True)
class MessageEncoder:
    """Builds ROS messages from values.

    Attributes:
        class_resolver: Returns the message class for a type name such as `std_msgs/msg/Header`.
        sequence_factory: Converts an array to the type that those classes use for `float64[]`.
    """

    class_resolver: Callable[[str], Any]
    sequence_factory: Callable[[FloatArray], Any]

    def encode_time(self, seconds: float) -> Any:
        """Build a Time message."""
        return self.class_resolver("builtin_interfaces/msg/Time")(**to_time_fields(seconds))

    def encode_skeleton(self, skeleton: Skeleton) -> Any:
        """Build a Skeleton message."""
        point_class = self.class_resolver("geometry_msgs/msg/Point")
        return self.class_resolver(SKELETON_MSG_TYPE)(
            header=self._encode_header(skeleton.stamp, skeleton.input_convention.frame),
            person_id=skeleton.person_id,
            joint_names=list(skeleton.joint_names),
            positions=[point_class(x=x, y=y, z=z) for x, y, z in skeleton.positions.tolist()],
        )

    def encode_objects(self, objects: Objects) -> Any:
        """Build an Objects message."""
        quaternion_class = self.class_resolver("geometry_msgs/msg/Quaternion")
        quaternions = convert_to_quaternions(objects.rotations).tolist()
        return self.class_resolver(OBJECTS_MSG_TYPE)(
            header=self._encode_header(objects.stamp),
            names=list(objects.names),
            positions=[self._encode_xyz("Point", *row) for row in objects.positions.tolist()],
            sizes=[self._encode_xyz("Vector3", *row) for row in objects.sizes.tolist()],
            orientations=[quaternion_class(x=x, y=y, z=z, w=w) for x, y, z, w in quaternions],
        )

    def encode_twist(self, velocity: BaseVelocity) -> Any:
        """Build a Twist message."""
        linear_x, linear_y, angular_z = velocity.twist.tolist()
        return self.class_resolver("geometry_msgs/msg/Twist")(
            linear=self._encode_xyz("Vector3", linear_x, linear_y, 0.0),
            angular=self._encode_xyz("Vector3", 0.0, 0.0, angular_z),
        )

    def encode_odometry(self, odometry: Odometry) -> Any:
        """Build an Odometry message. It needs rclpy's classes, whose fields have defaults."""
        header = self._encode_header(odometry.stamp)
        message = self.class_resolver("nav_msgs/msg/Odometry")(header=header)
        pose = message.pose.pose
        pose.position.x, pose.position.y, heading = odometry.pose.tolist()
        pose.orientation.z, pose.orientation.w = math.sin(heading / 2), math.cos(heading / 2)
        message.twist.twist = self.encode_twist(BaseVelocity(odometry.velocity))
        return message

    def encode_grip(self, grip: Grip) -> Any:
        """Build a Grip message."""
        grip_class = self.class_resolver("motorium_interfaces/msg/Grip")
        return grip_class(hand=grip.hand, object=grip.object, closed=grip.closed)

    def encode_joint_state(self, state: JointState) -> Any:
        """Build a JointState message."""
        return self.class_resolver(JOINT_STATE_MSG_TYPE)(
            header=self._encode_header(state.stamp),
            name=list(state.joint_names),
            position=self.sequence_factory(state.positions),
            velocity=self.sequence_factory(state.velocities),
            effort=self.sequence_factory(_EMPTY_ARRAY),
        )

    def encode_trajectory(self, trajectory: Trajectory) -> Any:
        """Build a JointTrajectory message with a zero stamp, which controllers read as "now"."""
        point_class = self.class_resolver("trajectory_msgs/msg/JointTrajectoryPoint")
        duration_class = self.class_resolver("builtin_interfaces/msg/Duration")
        empty_sequence = self.sequence_factory(_EMPTY_ARRAY)
        points = [
            point_class(
                positions=self.sequence_factory(positions),
                velocities=self.sequence_factory(velocities),
                accelerations=empty_sequence,
                effort=empty_sequence,
                time_from_start=duration_class(**to_time_fields(time)),
            )
            for time, positions, velocities in zip(
                trajectory.times.tolist(), trajectory.positions, trajectory.velocities, strict=True
            )
        ]
        return self.class_resolver(TRAJECTORY_MSG_TYPE)(
            header=self._encode_header(0.0), joint_names=list(trajectory.joint_names), points=points
        )

    def _encode_xyz(self, type_name: str, x: float, y: float, z: float) -> Any:
        return self.class_resolver(f"geometry_msgs/msg/{type_name}")(x=x, y=y, z=z)

    def _encode_header(self, stamp: float, frame_id: str = "") -> Any:
        header_class = self.class_resolver("std_msgs/msg/Header")
        return header_class(stamp=self.encode_time(stamp), frame_id=frame_id)
