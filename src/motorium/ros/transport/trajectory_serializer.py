"""Fast CDR serialization of a JointTrajectory, for `Publisher.publish`.

A trajectory that replaces another in mid-motion is valid only at the instant it was computed, and
rclpy takes 2 ms to serialize each second of it. All points have the same layout, so NumPy writes
them in one operation.
"""

import struct
import sys
from functools import cache

import numpy as np
from numpy.typing import NDArray
from rclpy.serialization import serialize_message

from motorium.robot.trajectory import Trajectory
from motorium.ros.transport.message_conversion import ENCODER
from motorium.serialization.timestamps import NANOSECONDS_PER_SECOND, to_time_fields

_CDR_HEADER_BYTES = 4  # CDR aligns each double to 8 bytes from the end of this header.


def serialize_trajectory(trajectory: Trajectory) -> bytes:
    """Serialize as rclpy would `ENCODER.encode_trajectory(trajectory)`. Requires velocities."""
    prefix, empty_point, (positions, velocities) = _build_template(trajectory.joint_names)
    point_count = len(trajectory.times)
    points = empty_point.repeat(point_count, axis=0)
    doubles = points.view(np.float64)
    doubles[:, positions], doubles[:, velocities] = trajectory.positions, trajectory.velocities
    nanoseconds = np.rint(trajectory.times * NANOSECONDS_PER_SECOND)
    points[:, -2], points[:, -1] = np.divmod(nanoseconds, NANOSECONDS_PER_SECOND)
    body = points.tobytes()
    if (len(prefix) - _CDR_HEADER_BYTES) % 8 == 0:  # The first array length needs no padding.
        body = body[:4] + body[8:]
    return prefix + point_count.to_bytes(4, sys.byteorder) + body


def compute_max_point_count(joint_names: tuple[str, ...], max_size_bytes: int) -> int:
    """Return how many points of `joint_names` fit in a message of `max_size_bytes`."""
    prefix, empty_point, _ = _build_template(joint_names)
    return (max_size_bytes - len(prefix) - 4) // empty_point.nbytes


def replace_header_stamp(serialized_message: bytes, start_time: float) -> bytes:
    """Set a serialized trajectory's stamp to `start_time`, in seconds on the controller's clock."""
    stamp = struct.pack("iI", *to_time_fields(start_time).values())
    stamp_end = _CDR_HEADER_BYTES + len(stamp)
    return serialized_message[:_CDR_HEADER_BYTES] + stamp + serialized_message[stamp_end:]


@cache
def _build_template(joint_names: tuple[str, ...]) -> tuple[bytes, NDArray[np.uint32], list[slice]]:
    """Return the bytes before the point count, an empty point as uint32, and its double slices.

    A point is two arrays, each after its padded length; two empty arrays; and the time.
    """
    count = len(joint_names)
    no_points = np.empty((0, count))
    message = ENCODER.encode_trajectory(Trajectory(joint_names, np.empty(0), no_points, no_points))
    empty_point = np.zeros((1, 4 * (count + 1) + 4), np.uint32)
    empty_point[0, [0, 2 * (count + 1)]] = count
    slices = [slice(1, count + 1), slice(count + 2, 2 * count + 2)]
    return serialize_message(message)[:-4], empty_point, slices
