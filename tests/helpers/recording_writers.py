"""Writers of the formats that Motorium only reads, for the benchmarks and the tests.

Each takes skeletons that share their joint names, in meters with z up.
"""

import struct
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from rosbags.rosbag1 import Writer
from rosbags.typesys import Stores, get_typestore

from motorium.messages import Skeleton
from motorium.serialization.timestamps import to_time_fields

C3D_BLOCK_BYTES = 512
_C3D_PARAMETER_BLOCK_COUNT = 8
_C3D_INTEL_PROCESSOR = 84
_UINT16_MAX = 0xFFFF


def write_wide_csv(path: Path, skeletons: Sequence[Skeleton], has_header: bool = True) -> None:
    names = skeletons[0].joint_names
    with path.open("w") as file:
        if has_header:
            print("time", *(f"{n}_{axis}" for n in names for axis in "xyz"), sep=",", file=file)
        for skeleton in skeletons:
            values = [skeleton.stamp, *skeleton.positions.ravel().tolist()]
            file.write(",".join(map(repr, values)) + "\n")


def write_joint_rows(path: Path, skeletons: Sequence[Skeleton]) -> None:
    with path.open("w") as file:
        file.write("time,joint,x,y,z\n")
        for skeleton in skeletons:
            for name, (x, y, z) in zip(
                skeleton.joint_names, skeleton.positions.tolist(), strict=True
            ):
                file.write(f"{skeleton.stamp},{name},{x},{y},{z}\n")


def write_trc(path: Path, skeletons: Sequence[Skeleton]) -> None:
    """Write millimeters with y up, and empty cells for a hidden marker."""
    names, count = skeletons[0].joint_names, len(skeletons)
    header = [
        f"PathFileType\t4\t(X/Y/Z)\t{path.name}",
        "DataRate\tCameraRate\tNumFrames\tNumMarkers\tUnits\tOrigDataRate\tOrigDataStartFrame"
        "\tOrigNumFrames",
        f"30\t30\t{count}\t{len(names)}\tmm\t30\t1\t{count}",
        "Frame#\tTime\t" + "".join(f"{name}\t\t\t" for name in names),
        "\t\t" + "\t".join(f"{axis}{i + 1}" for i in range(len(names)) for axis in "XYZ"),
    ]
    with path.open("w") as file:
        file.write("\n".join(header) + "\n\n")
        for number, skeleton in enumerate(skeletons, start=1):
            positions = skeleton.positions[:, [0, 2, 1]] * [1000, 1000, -1000]
            values = [number, skeleton.stamp, *positions.ravel().tolist()]
            file.write("\t".join(map(repr, values)).replace("nan", "") + "\n")


def write_c3d(path: Path, skeletons: Sequence[Skeleton], rate_hz: float = 30.0) -> None:
    """Write floats in millimeters. Like some cameras, state no length beyond 65,535 frames."""
    names, last_frame = skeletons[0].joint_names, min(len(skeletons), _UINT16_MAX)
    data_block, width = 2 + _C3D_PARAMETER_BLOCK_COUNT, max(map(len, names))
    header_fields = (len(names), 0, 1, last_frame, 0, -1.0, data_block, 0, rate_hz)
    header = struct.pack("<BB5HfHHf", 2, 0x50, *header_fields)
    labels = "".join(name.ljust(width) for name in names).encode()
    parameters = [  # The name, the element size (-1 for text), the dimensions, and the data.
        (b"USED", 2, [], struct.pack("<H", len(names))),
        (b"FRAMES", 2, [], struct.pack("<H", last_frame)),
        (b"DATA_START", 2, [], struct.pack("<H", data_block)),
        (b"SCALE", 4, [], struct.pack("<f", -1.0)),
        (b"RATE", 4, [], struct.pack("<f", rate_hz)),
        (b"UNITS", -1, [2], b"mm"),
        (b"LABELS", -1, [width, len(names)], labels),
    ]
    section = bytes([1, 0x50, _C3D_PARAMETER_BLOCK_COUNT, _C3D_INTEL_PROCESSOR])
    section += _pack_c3d_record(-1, b"POINT", b"")
    for name, element_size, dimensions, data in parameters:
        shape = struct.pack("bB", element_size, len(dimensions)) + bytes(dimensions)
        section += _pack_c3d_record(1, name, shape + data)
    with path.open("wb") as file:
        file.write(header.ljust(C3D_BLOCK_BYTES, b"\0"))
        file.write(section.ljust(_C3D_PARAMETER_BLOCK_COUNT * C3D_BLOCK_BYTES, b"\0"))
        for skeleton in skeletons:
            residuals = np.where(np.isnan(skeleton.positions[:, 0]), -1, 0)
            positions = 1000 * np.nan_to_num(skeleton.positions, nan=1.0)
            file.write(np.column_stack([positions, residuals]).astype("<f4").tobytes())


def write_ros1_bag(path: Path, skeletons: Sequence[Skeleton]) -> None:
    """Write a PoseArray for each skeleton, on the topic /poses."""
    store = get_typestore(Stores.ROS1_NOETIC)
    point, pose, pose_array, quaternion = (
        store.types[f"geometry_msgs/msg/{name}"]
        for name in ("Point", "Pose", "PoseArray", "Quaternion")
    )
    with Writer(path) as writer:
        connection = writer.add_connection("/poses", pose_array.__msgtype__, typestore=store)
        for index, skeleton in enumerate(skeletons):
            stamp = store.types["builtin_interfaces/msg/Time"](**to_time_fields(skeleton.stamp))
            header = store.types["std_msgs/msg/Header"](index, stamp, "")
            poses = [
                pose(point(*xyz), quaternion(0, 0, 0, 1)) for xyz in skeleton.positions.tolist()
            ]
            data = store.serialize_ros1(pose_array(header, poses), connection.msgtype)
            writer.write(connection, round(skeleton.stamp * 1e9), data)


def _pack_c3d_record(group_id: int, name: bytes, content: bytes) -> bytes:
    """Pack a group or a parameter, with an empty description."""
    prefix = struct.pack("bb", len(name), group_id) + name
    return prefix + struct.pack("<h", len(content) + 3) + content + b"\0"
