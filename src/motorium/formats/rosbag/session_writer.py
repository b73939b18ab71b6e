"""Writes a live session to a rosbag2 that remains readable if the process is killed."""

import os
import time
from pathlib import Path
from typing import Any

import numpy as np
from cachetools import LRUCache
from rosbags.rosbag2 import StoragePlugin, Writer

from motorium.body import Joint
from motorium.errors import RecordingError
from motorium.formats.rosbag.storage import BAG_VERSION, check_bag_absent
from motorium.formats.rosbag.typestore import get_bag_typestore
from motorium.messages import Observation, Skeleton
from motorium.serialization import ros_codecs
from motorium.utils.input_limits import MAX_PERSON_COUNT

_SKELETON_TOPIC = "skeleton"
_OBJECTS_TOPIC = "objects"
_TYPES_BY_TOPIC = {
    _SKELETON_TOPIC: ros_codecs.SKELETON_MSG_TYPE,
    _OBJECTS_TOPIC: ros_codecs.OBJECTS_MSG_TYPE,
    "action_event": "motorium_interfaces/msg/ActionEvent",
    "performance": "motorium_interfaces/msg/MotionStatus",
    "joint_states": ros_codecs.JOINT_STATE_MSG_TYPE,
}
_JOINT_NAMES = tuple(joint.name.lower() for joint in Joint)


def check_bag_creatable(path: Path) -> None:
    """Raise a RecordingError if `path` exists, or its nearest existing parent is not writable."""
    check_bag_absent(path)
    parent = next(parent for parent in path.absolute().parents if os.path.lexists(parent))
    if not parent.is_dir() or not os.access(parent, os.W_OK | os.X_OK):
        raise RecordingError(f"Cannot create the bag: {parent} is not a writable directory.", path)


class SessionWriter:
    """Appends to a new MCAP bag. Each method raises OSError if the disk is full.

    The skeletons are ingestion's output, so a replay needs none of the tracker's options.

    Raises:
        RecordingError: The bag cannot be created at `path`.
    """

    def __init__(self, path: Path) -> None:
        check_bag_creatable(path)
        self._typestore = typestore = get_bag_typestore()
        self._encoder = ros_codecs.MessageEncoder(typestore.types.__getitem__, np.ascontiguousarray)
        self._bag = Writer(path, version=BAG_VERSION, storage_plugin=StoragePlugin.MCAP)
        self._bag.open()
        self._connections = {
            topic: self._bag.add_connection(f"/{topic}", message_type, typestore=typestore)
            for topic, message_type in _TYPES_BY_TOPIC.items()
        }
        self._last_time_ns = 0
        self._streams: LRUCache[str, tuple[Observation, int]] = LRUCache(MAX_PERSON_COUNT)
        self.flush_messages()

    def write_observation(self, observation: Observation) -> None:
        """Write a frame's objects and skeleton. A restart adds "/2", "/3"... to the person ID."""
        previous, stream_number = self._streams.get(observation.person_id, (None, 1))
        stream_number += previous is not None and observation.restarts_person(previous)
        self._streams[observation.person_id] = observation, stream_number
        if observation.objects.names:
            self._write_message(_OBJECTS_TOPIC, self._encoder.encode_objects(observation.objects))
        person_id = observation.person_id + (f"/{stream_number}" if stream_number > 1 else "")
        skeleton = Skeleton(observation.stamp, _JOINT_NAMES, observation.points, person_id)
        self._write_message(_SKELETON_TOPIC, self._encoder.encode_skeleton(skeleton))

    def write_serialized(self, topic: str, data: bytes | memoryview) -> None:
        """Write a CDR message of `action_event`, `performance` or `joint_states`."""
        # Readers sort by this time, so it must increase even if the wall clock is set back.
        self._last_time_ns = max(time.time_ns(), self._last_time_ns + 1)
        self._bag.write(self._connections[topic], self._last_time_ns, data)

    def flush_messages(self) -> None:
        """Pass every message so far to the operating system.

        `rosbags` buffers a megabyte and has no public flush, so this uses its MCAP writer directly.
        """
        storage: Any = self._bag.storage
        if storage.chunk.bio.tell():
            storage.close_chunk()
        storage.bio.flush()

    def close(self) -> None:
        """Write the index and the metadata."""
        self._bag.close()

    def _write_message(self, topic: str, message: Any) -> None:
        self.write_serialized(topic, self._typestore.serialize_cdr(message, _TYPES_BY_TOPIC[topic]))
