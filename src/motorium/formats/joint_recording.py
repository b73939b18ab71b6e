"""Reads a robot's own motion: a table of joint positions, or a bag of joint messages."""

import re
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np

from motorium.errors import RecordingError, add_path_to_errors
from motorium.formats.csv_reader import normalize_column_name
from motorium.formats.frame_table import FrameTable
from motorium.formats.joint_columns import has_joint_columns
from motorium.formats.joint_rows import has_row_per_joint
from motorium.formats.joint_samples import JointSamples
from motorium.formats.recording_formats import TABLE_FORMAT, select_format
from motorium.robot.trajectory import Trajectory
from motorium.trackers.input_config import InputConfig

_ANGLE_UNIT = re.compile("_(rad|radians|deg|degrees)$")


def read_joint_recording(
    path: Path, config: InputConfig, get_joint_names: Callable[[], Sequence[str]]
) -> Trajectory | None:
    """Return the recorded joint positions, or None if the file holds a person's skeleton instead.

    Args:
        get_joint_names: Returns the robot's joints. Not called for a skeleton, since it is slow.

    Raises:
        RecordingError: The file is unreadable or malformed.
    """
    columns = config.resolve_layout().columns
    recording_format = select_format(path, columns)
    if recording_format.is_bag:
        from motorium.formats.rosbag.joint_messages import read_joint_bag  # Slow to import.

        return read_joint_bag(path, recording_format.is_ros1, config)
    if recording_format is not TABLE_FORMAT or columns.references or not path.is_file():
        return None
    with add_path_to_errors(path):
        table = FrameTable(path, columns, None)
        if has_joint_columns(table.header) or has_row_per_joint(table):
            return None
        return _read_joint_table(FrameTable(path, columns, config.fps), get_joint_names())


def _read_joint_table(table: FrameTable, joint_names: Sequence[str]) -> Trajectory:
    """Read the columns that name one of `joint_names`, in any letter case, and ignore others."""
    spellings = {normalize_column_name(name): name for name in joint_names}
    names = {
        index: _ANGLE_UNIT.sub("", table.header[index]) for index in table.list_value_columns()
    }
    if spellings.keys().isdisjoint(names.values()):
        raise RecordingError(
            "The file has no column left_shoulder_x of a skeleton, and none for a joint of the"
            " robot; give --layout, or the recorded robot's profile with --robot."
        )
    joints = {column: spellings[name] for column, name in names.items() if name in spellings}
    if 2 * len(joints) < len(names):
        raise RecordingError(
            f"Only {len(joints)} of the {len(names)} columns are joints of the robot; give the"
            " recorded robot's profile with --robot."
        )
    is_degrees = [table.header[column].endswith(("_deg", "_degrees")) for column in joints]
    scales, samples = np.where(is_degrees, np.pi / 180, 1), JointSamples()
    for stamp, row in table.iter_stamped_rows():
        positions = scales * row.parse_numbers(list(joints))
        samples.add_state(stamp, joints.values(), positions.tolist())
    return samples.build_trajectory()
