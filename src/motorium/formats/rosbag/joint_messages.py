"""Reads a robot's motion from the JointState or JointTrajectory messages of a bag."""

from pathlib import Path

from motorium.errors import RecordingError
from motorium.formats.joint_samples import JointSamples
from motorium.formats.rosbag.storage import open_bag, read_messages
from motorium.robot.trajectory import Trajectory
from motorium.serialization import ros_codecs
from motorium.serialization.timestamps import to_seconds
from motorium.trackers.input_config import InputConfig
from motorium.trackers.skeleton_decoders import ROS4HRI_LAYOUT_NAME, TRACKER_MSG_TYPES
from motorium.trackers.transform_tree import TF_MSG_TYPE


def read_joint_bag(path: Path, is_ros1: bool, config: InputConfig) -> Trajectory | None:
    """Return the motion on the topic of `config`, or by default that of a bag without skeletons.

    Returns None if the bag is to be read as a person's skeleton.

    Raises:
        RecordingError: The bag is unreadable or malformed, or has several JointState topics.
    """
    with open_bag(path, is_ros1) as readers:
        types_by_topic = {c.topic: c.msgtype for reader in readers for c in reader.connections}
        if not (topics := _select_joint_topics(types_by_topic, config)):
            return None
        samples = JointSamples()
        for reader in readers:
            connections = [c for c in reader.connections if c.topic in topics]
            for connection, receive_time, message in read_messages(reader, connections):
                time = to_seconds(message.header.stamp) or receive_time
                if connection.msgtype == ros_codecs.JOINT_STATE_MSG_TYPE:
                    samples.add_state(time, message.name, message.position)
                elif len(message.points):
                    samples.add_trajectory(time, ros_codecs.decode_trajectory(message))
        return samples.build_trajectory()


def _select_joint_topics(types_by_topic: dict[str, str], config: InputConfig) -> list[str]:
    """Return the topic of the measured motion, else that of each controller's trajectories."""
    skeleton_types = set(TRACKER_MSG_TYPES)
    if config.resolve_layout().name != ROS4HRI_LAYOUT_NAME:
        skeleton_types.remove(TF_MSG_TYPE)
    if not config.topic and not skeleton_types.isdisjoint(types_by_topic.values()):
        return []
    candidates = [
        topic for topic in types_by_topic if config.topic.strip("/") in ("", topic.strip("/"))
    ]
    state_topics, trajectory_topics = (
        [topic for topic in candidates if types_by_topic[topic] == message_type]
        for message_type in (ros_codecs.JOINT_STATE_MSG_TYPE, ros_codecs.TRAJECTORY_MSG_TYPE)
    )
    if len(state_topics) > 1:
        raise RecordingError(f"Select one joint state topic of: {', '.join(sorted(state_topics))}.")
    return state_topics or trajectory_topics
