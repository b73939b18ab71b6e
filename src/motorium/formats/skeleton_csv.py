"""The skeleton CSV: `time` in seconds, then `<joint>_x`, `<joint>_y` and `<joint>_z` in meters."""

from collections.abc import Iterator, Mapping
from pathlib import Path

import numpy as np

from motorium.body import Joint, Motion, is_visible
from motorium.errors import add_path_to_errors
from motorium.formats.frame_table import FrameTable
from motorium.formats.joint_columns import JointColumns
from motorium.formats.joint_rows import JointRowReader, has_row_per_joint
from motorium.messages import Skeleton
from motorium.trackers.input_config import DEFAULT_INPUT_CONFIG, InputConfig
from motorium.trackers.joint_layout import SHOULDER_NAMES
from motorium.utils.array_math import FloatArray, compute_norm


def read_skeleton_csv(path: Path, config: InputConfig = DEFAULT_INPUT_CONFIG) -> Iterator[Skeleton]:
    """Yield the skeletons of a table with a row for each skeleton, or for each joint.

    Raises:
        RecordingError: The file is unreadable or malformed.
        InvalidArgumentError: A field of `config` is invalid.
    """
    with add_path_to_errors(path):
        table = FrameTable(path, config.resolve_layout().columns, config.fps)
        if has_row_per_joint(table):
            yield from JointRowReader(table, config).iter_skeletons()
        else:
            yield from _iter_row_skeletons(table, config)


def format_skeleton_csv(
    motion: Motion, extra_columns: Mapping[str, FloatArray] | None = None
) -> str:
    """Return `motion` as lossless CSV text, omitting the joints that are never visible."""
    joints = [joint for joint in Joint if np.isfinite(motion.points[:, joint]).any()]
    header = ["time", *(f"{joint.name.lower()}_{axis}" for joint in joints for axis in "xyz")]
    table = np.column_stack([motion.times, motion.points[:, joints].reshape(len(motion), -1)])
    if extra_columns:
        header, table = [*header, *extra_columns], np.column_stack([table, *extra_columns.values()])
    rows = (",".join(map(repr, row)).replace("nan", "") for row in table.tolist())
    return "\n".join([",".join(header), *rows, ""])


def _iter_row_skeletons(table: FrameTable, config: InputConfig) -> Iterator[Skeleton]:
    columns = JointColumns.from_table(table, config)
    convention, previous = table.get_convention(columns.layout), None
    for stamp, row in table.iter_stamped_rows():
        positions, person_id = columns.parse_positions(row), table.get_person_id(row)
        skeleton = Skeleton(stamp, columns.joint_names, positions, person_id, convention)
        if table.person_column is None and previous and _is_second_person(previous, skeleton):
            raise row.build_error(f"A second person at {stamp} s; name the ID column 'person'.")
        yield skeleton
        previous = skeleton


def _is_second_person(previous: Skeleton, current: Skeleton) -> bool:
    """Return whether both have the same stamp, but are more than a shoulder width apart.

    A coarse clock can repeat a stamp, but cannot explain such a displacement.
    """
    if previous.stamp != current.stamp:
        return False
    shoulder_indices = [current.joint_names.index(name) for name in SHOULDER_NAMES]
    first, second = previous.positions[shoulder_indices], current.positions[shoulder_indices]
    visible = is_visible(first).all() and is_visible(second).all()
    return bool(visible and compute_norm(second - first).min() > compute_norm(first[0] - first[1]))
