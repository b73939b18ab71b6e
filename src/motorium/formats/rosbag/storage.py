"""Reads and writes rosbag2 recordings, in MCAP or sqlite3 storage, and reads ROS 1 bags."""

import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Final

import numpy as np
from rosbags import rosbag1
from rosbags.interfaces import Connection
from rosbags.rosbag2 import Reader, StoragePlugin, Writer

from motorium.errors import RecordingError, add_path_to_errors
from motorium.formats.rosbag.recovery import URI_RESERVED_CHARACTERS, open_bag_readers
from motorium.formats.rosbag.typestore import (
    create_deserializer,
    create_ros1_deserializer,
    get_bag_typestore,
)
from motorium.messages import BaseVelocity, Grip, JointState, Objects, Skeleton
from motorium.robot.trajectory import Trajectory
from motorium.serialization.ros_codecs import MessageEncoder
from motorium.serialization.timestamps import NANOSECONDS_PER_SECOND
from motorium.trackers.detection_decoders import DETECTION_DECODERS
from motorium.trackers.input_config import InputConfig
from motorium.trackers.message_converter import TrackerMessageConverter
from motorium.trackers.skeleton_decoders import (
    MSG_TYPES_BY_PRIORITY,
    ROS4HRI_LAYOUT_NAME,
    TRACKER_MSG_TYPES,
)
from motorium.trackers.transform_tree import TF_MSG_TYPE
from motorium.utils.atomic_output import stage_output
from motorium.utils.input_limits import MAX_MESSAGE_BYTES

_RECOVERY_HINT = "`mcap recover` or sqlite3's `.recover` may restore part of it"
_ROS1_RECOVERY_HINT = "`rosbag reindex` may restore part of it"
BAG_VERSION: Final = 8  # The oldest that `rosbags` writes, for the widest compatibility.

type _AnyReader = Reader | rosbag1.Reader


@dataclass(frozen=True)
class BagEntry:
    """One message to write, with its playback `time` in seconds."""

    topic: str
    time: float
    value: Skeleton | Objects | Trajectory | JointState | BaseVelocity | Grip


def read_bag(
    path: Path, config: InputConfig, objects_topic: str | None
) -> Iterator[Skeleton | Objects]:
    """Yield a bag's skeletons and object detections in recorded order.

    Args:
        config: Its `topic` may be empty if the bag has a single skeleton topic.
        objects_topic: The detections' topic; "" for any named `objects`; None to read none.

    Raises:
        RecordingError: The bag is unreadable, or the topic is missing, ambiguous or malformed.
    """
    converter = TrackerMessageConverter(config)
    with open_bag(path, is_ros1=False) as readers:
        yield from _convert_bag(readers, converter, config, objects_topic)


def read_ros1_bag(
    path: Path, config: InputConfig, objects_topic: str | None
) -> Iterator[Skeleton | Objects]:
    """Like `read_bag`, for a ROS 1 bag of format 2.0."""
    converter = TrackerMessageConverter(config)
    with open_bag(path, is_ros1=True) as readers:
        yield from _convert_bag(readers, converter, config, objects_topic)


@contextmanager
def open_bag(path: Path, is_ros1: bool) -> Iterator[Sequence[_AnyReader]]:
    """Yield a reader for each file of a bag. Any failure of the block is a `RecordingError`."""
    if is_ros1:
        with _translate_errors(path, "ROS 1 bag", _ROS1_RECOVERY_HINT), rosbag1.Reader(path) as bag:
            yield [bag]
    else:
        with _translate_errors(path, "rosbag2", _RECOVERY_HINT), open_bag_readers(path) as readers:
            yield readers


def write_bag(path: Path, entries: Iterable[BagEntry], storage: str = "mcap") -> None:
    """Write a new bag. `storage` is "mcap" or "sqlite3".

    Raises:
        RecordingError: `path` exists, or has characters that the storage does not support.
    """
    check_bag_absent(path)
    if storage == "sqlite3" and URI_RESERVED_CHARACTERS & set(str(path)):
        raise RecordingError("The path of a sqlite3 bag must not contain #, ? or %.", path)
    typestore = get_bag_typestore()
    encoder = MessageEncoder(typestore.types.__getitem__, np.ascontiguousarray)
    encoders_by_class: dict[type, Any] = {
        Skeleton: encoder.encode_skeleton,
        Trajectory: encoder.encode_trajectory,
        JointState: encoder.encode_joint_state,
        Objects: encoder.encode_objects,
        BaseVelocity: encoder.encode_twist,
        Grip: encoder.encode_grip,
    }
    connections = {}
    with _create_writer(path, StoragePlugin[storage.upper()]) as bag:
        for entry in entries:
            message = encoders_by_class[type(entry.value)](entry.value)
            topic, message_type = entry.topic, message.__msgtype__
            if topic not in connections:
                connections[topic] = bag.add_connection(topic, message_type, typestore=typestore)
            data = typestore.serialize_cdr(message, message_type)
            bag.write(connections[topic], round(entry.time * NANOSECONDS_PER_SECOND), data)


def check_bag_absent(path: Path) -> None:
    """Raise a RecordingError if anything exists at `path`, even a broken link."""
    if path.exists() or path.is_symlink():
        raise RecordingError("The path exists already, and a bag is never overwritten.", path)


@contextmanager
def _create_writer(path: Path, plugin: StoragePlugin) -> Iterator[Writer]:
    """Yield a writer whose bag appears at `path` only if the block succeeds."""
    try:
        with (
            stage_output(path) as staged_path,
            Writer(staged_path, version=BAG_VERSION, storage_plugin=plugin) as writer,
        ):
            yield writer
    except sqlite3.OperationalError as error:  # Such as a full disk.
        raise RecordingError(f"Cannot write the bag: {error}.", path) from None


@contextmanager
def _translate_errors(path: Path, format_name: str, hint: str) -> Iterator[None]:
    """Raise each failure of the block as a `RecordingError` with `path`."""
    try:
        with add_path_to_errors(path):
            yield
    except RecordingError:
        raise
    except Exception as error:  # Corruption surfaces in sqlite, zstd, YAML or the CDR decoder.
        cause = " ".join(str(error).split()).rstrip(".") or "it is corrupt"
        raise RecordingError(f"Cannot read the {format_name}: {cause}; {hint}.", path) from None


def _convert_bag(
    readers: Sequence[_AnyReader],
    converter: TrackerMessageConverter,
    config: InputConfig,
    objects_topic: str | None,
) -> Iterator[Skeleton | Objects]:
    connections = [connection for reader in readers for connection in reader.connections]
    topic = _select_skeleton_topic(connections, config, objects_topic)
    for reader in readers:  # Static transforms apply from the start, whenever recorded.
        static_connections = list(filter(_is_static_tf, reader.connections))
        for *_, message in read_messages(reader, static_connections):
            converter.add_static_transforms(message)
    for reader in readers:
        yield from _convert_messages(reader, converter, topic, objects_topic)


def _select_skeleton_topic(
    connections: list[Connection], config: InputConfig, objects_topic: str | None
) -> str:
    types_by_topic = {
        connection.topic: connection.msgtype
        for connection in connections
        if connection.msgtype in TRACKER_MSG_TYPES and not _is_static_tf(connection)
    }
    if config.topic:
        matches = [topic for topic in types_by_topic if topic.strip("/") == config.topic.strip("/")]
    else:
        topics = [name for name in types_by_topic if not _matches_topic(name, objects_topic or "")]
        is_ros4hri = config.resolve_layout().name == ROS4HRI_LAYOUT_NAME
        tiers = [(TF_MSG_TYPE,)] if is_ros4hri else MSG_TYPES_BY_PRIORITY
        topics_by_tier = ([t for t in topics if types_by_topic[t] in tier] for tier in tiers)
        matches = next(filter(None, topics_by_tier), [])
    if len(matches) == 1:
        return matches[0]
    if not connections:
        raise RecordingError(f"The bag has no messages; if it is truncated, {_RECOVERY_HINT}.")
    if not types_by_topic:
        type_names = dict.fromkeys(name.rpartition("/")[2] for name in TRACKER_MSG_TYPES)
        raise RecordingError(f"The bag has no topic of a skeleton type: {', '.join(type_names)}.")
    raise RecordingError(f"Select one skeleton topic of: {', '.join(sorted(types_by_topic))}.")


def _convert_messages(
    reader: _AnyReader, converter: TrackerMessageConverter, topic: str, objects_topic: str | None
) -> Iterator[Skeleton | Objects]:
    connections = [
        c
        for c in reader.connections
        if (c.topic == topic and c.msgtype in TRACKER_MSG_TYPES)
        or (c.msgtype == TF_MSG_TYPE and not _is_static_tf(c))
        or (c.msgtype in DETECTION_DECODERS and _matches_topic(c.topic, objects_topic))
    ]
    for connection, receive_time, message in read_messages(reader, connections):
        try:
            if connection.topic == topic:
                skeletons = converter.convert_skeletons(connection.msgtype, message, receive_time)
                yield from converter.convert_static_frames() if objects_topic is not None else ()
                yield from skeletons
            elif connection.msgtype == TF_MSG_TYPE:
                converter.add_transforms(message)
            else:
                yield converter.convert_objects(connection.msgtype, message)
            if connection.msgtype == TF_MSG_TYPE and objects_topic is not None:
                yield from converter.convert_object_frames(message)
        except RecordingError as error:
            raise RecordingError(f"Topic {connection.topic}: {error}") from None


def read_messages(
    reader: _AnyReader, connections: list[Connection]
) -> Iterator[tuple[Connection, float, Any]]:
    """Yield the connection, the receive time in seconds and the deserialized message."""
    create = create_deserializer if isinstance(reader, Reader) else create_ros1_deserializer
    deserializers = {connection.id: create(connection) for connection in connections}
    # An empty filter would select every connection.
    for connection, time_ns, data in reader.messages(connections) if connections else ():
        if len(data) > MAX_MESSAGE_BYTES:
            raise RecordingError(
                f"Topic {connection.topic}: A message has {len(data):,} bytes; the limit is"
                f" {MAX_MESSAGE_BYTES:,}."
            )
        yield connection, time_ns / NANOSECONDS_PER_SECOND, deserializers[connection.id](data)


def _matches_topic(topic: str, objects_topic: str | None) -> bool:
    """Return whether `topic` is the `objects_topic`, as `read_bag` defines it."""
    return topic.rpartition("/")[2] == "objects" if objects_topic == "" else topic == objects_topic


def _is_static_tf(connection: Connection) -> bool:
    return connection.msgtype == TF_MSG_TYPE and connection.topic.endswith("tf_static")
