"""Tables with a row for each joint, such as `time,joint,x,y,z`."""

import math
import re
import unicodedata
from collections import Counter
from collections.abc import Iterator
from functools import lru_cache
from itertools import chain, groupby, islice
from typing import NamedTuple

import numpy as np

from motorium.body import normalize_joint_name
from motorium.errors import RecordingError
from motorium.formats.csv_reader import CsvRow, find_column
from motorium.formats.frame_table import FrameTable
from motorium.formats.joint_columns import (
    CONFIDENCE_KEYWORDS,
    find_stated_unit,
    has_joint_columns,
    is_hidden,
)
from motorium.formats.joint_naming import (
    check_joint_limit,
    check_shoulders,
    map_joint_names,
    select_layout,
)
from motorium.messages import Skeleton
from motorium.trackers.confidence_gate import ConfidenceGate
from motorium.trackers.input_config import InputConfig
from motorium.trackers.joint_layout import JointLayout
from motorium.utils.input_limits import MAX_JOINT_COUNT, check_person_count

_JOINT_COLUMN = re.compile("(joint|landmark|keypoint|marker)(_?(name|id|index))?|name")
_AXIS_COLUMN = re.compile("[xyz](_[cm]m)?")
_LOOKAHEAD_SKELETON_COUNT = 300  # Their names select the layout, since hidden joints may be absent.
_HIDDEN_POSITION = [math.nan] * 3


class _RawSkeleton(NamedTuple):
    stamp: float
    person_id: str
    positions_by_name: dict[str, list[float]]


def has_row_per_joint(table: FrameTable) -> bool:
    """Return whether the layout names a joint column, or the header has one by a default name."""
    if table.columns.joint or table.columns.x or table.columns.positions:
        return bool(table.columns.joint)
    return any(map(_JOINT_COLUMN.fullmatch, table.header)) and not has_joint_columns(table.header)


class JointRowReader:
    """Assembles skeletons from adjacent rows with the same frame number, or else the same time.

    Raises:
        RecordingError: A column is missing, or the rows are malformed.
    """

    def __init__(self, table: FrameTable, config: InputConfig) -> None:
        self._table, self._config = table, config
        columns, header = table.columns, table.header
        axis_names = {name[0]: name for name in filter(_AXIS_COLUMN.fullmatch, header)}
        references = [getattr(columns, axis) or axis_names.get(axis) for axis in "xyz"]
        if not all(references):
            raise RecordingError(
                "The table has a row for each joint, but no columns x, y and z; give --layout a"
                " file such as `columns: {joint: NAME, x: NAME, y: NAME, z: NAME}`."
            )
        self._position_columns = [find_column(header, str(name)) for name in references]
        joint_name = columns.joint or min(filter(_JOINT_COLUMN.fullmatch, header), key=_rank_column)
        self._joint_column = find_column(header, joint_name)
        visibility_name = columns.visibility or ("visibility" if "visibility" in header else "")
        self._visibility_column = table.find_optional_column(visibility_name)
        confidence_name = next((name for name in CONFIDENCE_KEYWORDS if name in header), "")
        self._confidence_column = table.find_optional_column(confidence_name)
        self._confidence_gate = ConfidenceGate()

    def iter_skeletons(self) -> Iterator[Skeleton]:
        """Yield each person of each frame."""
        raw_skeletons = self._iter_raw_skeletons()
        lookahead = list(islice(raw_skeletons, _LOOKAHEAD_SKELETON_COUNT))
        if len(lookahead) > 1 and all(len(raw.positions_by_name) == 1 for raw in lookahead):
            raise RecordingError(
                "Each frame has only one joint; the rows of a frame must be adjacent, and share a"
                " frame number or a time. Sort the rows by time."
            )
        names = dict.fromkeys(name for raw in lookahead for name in raw.positions_by_name)
        check_joint_limit(len(names))
        layout = self._select_layout(lookahead)
        joints = map_joint_names(names, layout)
        check_shoulders(joints.values(), "The table has a row for each joint, but none for {joint}")
        convention = self._table.get_convention(layout)
        for stamp, person_id, positions_by_name in chain(lookahead, raw_skeletons):
            if not positions_by_name.keys() <= names.keys():
                names |= dict.fromkeys(positions_by_name)
                check_joint_limit(len(names))
                joints = map_joint_names(names, layout)
            positions = np.array([positions_by_name.get(name, _HIDDEN_POSITION) for name in joints])
            points = layout.to_canonical_positions(positions)
            yield Skeleton(stamp, tuple(joints.values()), points, person_id, convention)

    def _select_layout(self, skeletons: list[_RawSkeleton]) -> JointLayout:
        """Select by all names, or else by the usual ones, so that one wrong name has no effect."""
        counts = Counter(name for skeleton in skeletons for name in skeleton.positions_by_name)
        layout = select_layout(counts, self._config)
        if not layout.name:
            usual_names = [name for name, count in counts.items() if 2 * count > len(skeletons)]
            layout = select_layout(usual_names, self._config)
        unit = self._config.unit or find_stated_unit(self._table.header, self._position_columns)
        return layout.with_overrides("", unit)

    def _iter_raw_skeletons(self) -> Iterator[_RawSkeleton]:
        stamped_rows = self._table.iter_stamped_rows()
        for _, frame_rows in groupby(stamped_rows, lambda item: self._get_frame_key(*item)):
            people: dict[str, _RawSkeleton] = {}
            for stamp, row in frame_rows:
                if not (label := row.cells[self._joint_column].strip()):
                    continue  # Nobody was detected.
                if (person_id := self._table.get_person_id(row)) not in people:
                    people[person_id] = _RawSkeleton(stamp, person_id, {})
                    check_person_count(len(people))
                positions_by_name = people[person_id].positions_by_name
                if (name := _normalize_label(label)) in positions_by_name:
                    raise row.build_error(
                        f"A second row for joint {label[:40]!r} at {stamp} s; if it is another"
                        " person's, name the ID column 'person'."
                    )
                positions_by_name[name] = self._parse_position(row)
                check_joint_limit(len(positions_by_name))
            yield from people.values()

    def _get_frame_key(self, stamp: float, row: CsvRow) -> float | str:
        column = self._table.frame_column
        return stamp if column is None else row.cells[column]

    def _parse_position(self, row: CsvRow) -> list[float]:
        column = self._visibility_column
        if column is not None and is_hidden(*row.parse_numbers([column])):
            return _HIDDEN_POSITION
        column, gate = self._confidence_column, self._confidence_gate
        if column is not None and any(gate.find_hidden([row.parse_confidence(column)])):
            return _HIDDEN_POSITION
        return row.parse_numbers(self._position_columns)


@lru_cache(maxsize=MAX_JOINT_COUNT)
def _normalize_label(label: str) -> str:
    return normalize_joint_name(unicodedata.normalize("NFKC", label))


def _rank_column(name: str) -> tuple[bool, bool]:
    """Rank joint names before joint numbers, and a bare `name`, which may be a person's, last."""
    return name == "name", name.endswith(("id", "index"))
