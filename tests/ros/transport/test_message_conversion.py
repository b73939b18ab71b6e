"""Bags and trajectories against the middleware's serialization, which `ros2 bag` also uses."""

import numpy as np
import pytest
from rclpy.serialization import deserialize_message, serialize_message
from rosbags.rosbag2 import Reader, Writer

from motorium.formats.recording_reader import read_skeletons
from motorium.formats.rosbag.typestore import SKELETON_MSG_DEFINITION
from motorium.robot.trajectory import Trajectory
from motorium.ros import topics
from motorium.ros.transport.message_conversion import ENCODER
from motorium.ros.transport.trajectory_serializer import replace_header_stamp, serialize_trajectory
from motorium.serialization.ros_codecs import SKELETON_MSG_TYPE, decode_skeleton
from tests.helpers.recordings import generate_skeletons, write_skeleton_bag

FRAMES = generate_skeletons(7, "kick")[:20]


def summarize_skeletons(skeletons):
    return [
        (frame.stamp, frame.person_id, frame.joint_names, frame.positions.tobytes())
        for frame in skeletons
    ]


def test_rclpy_deserializes_written_bags(tmp_path):
    with Reader(write_skeleton_bag(tmp_path / "bag", FRAMES)) as bag:
        decoded = [
            deserialize_message(bytes(data), topics.SKELETON.message_type)
            for *_, data in bag.messages()
        ]
    assert summarize_skeletons(map(decode_skeleton, decoded)) == summarize_skeletons(FRAMES)


def test_bag_reader_decodes_rclpy_serialization(tmp_path):
    with Writer(tmp_path / "bag", version=9) as bag:
        topic = bag.add_connection(
            "/skeleton", SKELETON_MSG_TYPE, msgdef=SKELETON_MSG_DEFINITION, rihs01="RIHS01_"
        )
        for time, frame in enumerate(FRAMES):
            bag.write(topic, time, serialize_message(ENCODER.encode_skeleton(frame)))
    assert summarize_skeletons(read_skeletons(tmp_path / "bag")) == summarize_skeletons(FRAMES)


@pytest.mark.parametrize("name_length", range(1, 9))
@pytest.mark.parametrize(("point_count", "joint_count"), [(1, 1), (2, 3), (300, 20)])
def test_rclpy_deserializes_serialized_trajectories(name_length, point_count, joint_count):
    generator = np.random.default_rng(0)
    names = tuple(f"{i:0{name_length}}" for i in range(joint_count))
    times = generator.uniform(0, 0.1, point_count).cumsum()
    trajectory = Trajectory(names, times, *generator.normal(size=(2, point_count, joint_count)))
    decoded = deserialize_message(
        serialize_trajectory(trajectory), topics.JOINT_TRAJECTORY.message_type
    )
    assert decoded == ENCODER.encode_trajectory(trajectory)
    assert (decoded.header.stamp.sec, decoded.header.stamp.nanosec) == (0, 0)
    restamped = deserialize_message(
        replace_header_stamp(serialize_trajectory(trajectory), 1.8e9 + 0.25), type(decoded)
    )
    decoded.header.stamp = ENCODER.encode_time(1.8e9 + 0.25)
    assert restamped == decoded
