"""Fast deserialization of a stream of Skeleton messages.

rclpy creates an object for each position, which takes longer than all the rest of ingestion. One
person's messages differ only in the stamp and the positions, so NumPy reads those from the bytes.
"""

import struct
from collections import deque
from typing import Any, NamedTuple

import numpy as np
from rclpy.serialization import deserialize_message

from motorium.ros import topics
from motorium.serialization.ros_codecs import decode_points
from motorium.utils.array_math import FloatArray
from motorium.utils.input_limits import MAX_RECOGNIZED_PERSON_COUNT

_STAMP_FORMAT = struct.Struct("<4xiI")  # The CDR header, seconds and nanoseconds.
_LITTLE_ENDIAN_CDR_HEADER = b"\0\1\0\0"


class SkeletonFields(NamedTuple):
    """The fields of a Skeleton message, with `positions` as an array of shape (joint_count, 3)."""

    header: Any
    person_id: str
    joint_names: list[str]
    positions: FloatArray


class SkeletonDeserializer:
    """Reuses a recent message whose bytes between the stamp and the positions are the same."""

    def __init__(self) -> None:
        self._templates = deque[tuple[bytes, SkeletonFields]](maxlen=MAX_RECOGNIZED_PERSON_COUNT)

    def deserialize(self, data: bytes) -> SkeletonFields:
        """Return the fields of `data`. Their `header` is valid until the next call."""
        is_little_endian = data.startswith(_LITTLE_ENDIAN_CDR_HEADER)
        for middle, fields in self._templates if is_little_endian else ():
            offset = _STAMP_FORMAT.size + len(middle)
            has_same_size = len(data) == offset + fields.positions.nbytes
            if has_same_size and data.startswith(middle, _STAMP_FORMAT.size):
                stamp = fields.header.stamp
                stamp.sec, stamp.nanosec = _STAMP_FORMAT.unpack_from(data)
                view = np.frombuffer(data, np.float64, offset=offset).reshape(-1, 3)
                return fields._replace(positions=view.copy())
        message = deserialize_message(data, topics.SKELETON.message_type)
        positions = decode_points(message.positions)
        fields = SkeletonFields(message.header, message.person_id, message.joint_names, positions)
        if is_little_endian and positions.any() and data.endswith(positions.tobytes()):
            self._templates.append((data[_STAMP_FORMAT.size : -positions.nbytes], fields))
        return fields
