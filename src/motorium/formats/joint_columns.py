"""The position columns of a table that has a row for each skeleton."""

import re
from collections import Counter
from dataclasses import dataclass, field
from itertools import compress
from typing import Self

import numpy as np

from motorium.errors import RecordingError
from motorium.formats.csv_reader import CsvRow, find_column, normalize_column_name
from motorium.formats.frame_table import FrameTable
from motorium.formats.joint_naming import (
    check_joint_limit,
    check_shoulders,
    map_joint_names,
    select_layout,
)
from motorium.trackers.confidence_gate import ConfidenceGate
from motorium.trackers.input_config import InputConfig
from motorium.trackers.joint_layout import (
    METERS_PER_UNIT,
    MIN_LANDMARK_VISIBILITY,
    SHOULDER_NAMES,
    JointLayout,
)
from motorium.trackers.table_columns import JOINT_PLACEHOLDER
from motorium.utils.array_math import FloatArray

# Matches left_wrist_x, LeftWristX, left_wrist.position.x, joint_7_x and x7, with an optional unit.
_POSITION_COLUMN = re.compile(
    r"(?:(?P<joint>.+?)(?:_?pos|_?position)?_?(?P<axis>[xyz])"
    r"|(?P<leading_axis>[xyz])_?(?P<trailing_joint>.+?))"
    r"(?:_(?P<unit>[cm]m))?"
)
_ORIENTATION_COLUMN = re.compile(r".*(_q|quat|rot|rotation|orientation)_?[xyz]")
_COLUMNS_ADVICE = (
    " For numbered joints, or names that do not end in x, y and z, describe the `columns` there:"
    """ '{base: mediapipe_33, columns: {x: "L{joint}_x", y: "L{joint}_y", z: "L{joint}_z"}}'."""
)
_FIELDS = ("x", "y", "z", "visibility")
CONFIDENCE_KEYWORDS = ("confidence", "conf", "score")
_KEYS_BY_KEYWORD = dict.fromkeys(("visibility", "vis"), "visibility")
_KEYS_BY_KEYWORD |= dict.fromkeys(CONFIDENCE_KEYWORDS, "confidence")
_JOINT_TOKEN = "0joint0"  # Stands for `JOINT_PLACEHOLDER` while a name is normalized.

type _ColumnGroups = dict[str, dict[str, int]]  # By the file's joint name, then by `_FIELDS`.


@dataclass(frozen=True)
class JointColumns:
    """The columns of the joints that Motorium uses.

    Attributes:
        joint_names: The canonical names.
        position_columns: The indices of x, y and z of each joint in turn.
        visibility_columns: The column index by the joint's index, for the joints that have one.
        confidence_columns: Likewise.
    """

    layout: JointLayout
    joint_names: tuple[str, ...]
    position_columns: list[int]
    visibility_columns: dict[int, int]
    confidence_columns: dict[int, int]
    confidence_gate: ConfidenceGate = field(default_factory=ConfidenceGate)

    @classmethod
    def from_table(cls, table: FrameTable, config: InputConfig) -> Self:
        """Find the columns by the layout's description, or else by their default names.

        Raises:
            RecordingError: A column is missing or ambiguous.
        """
        groups = _group_described_columns(table, config.resolve_layout())
        groups = groups or _group_default_columns(table.header)
        check_joint_limit(len(groups))
        layout = select_layout([name for name in groups if set("xyz") <= set(groups[name])], config)
        joints = map_joint_names(groups, layout)
        for name in joints:
            if missing_axes := [axis for axis in "xyz" if axis not in groups[name]]:
                raise RecordingError(f"The file has no column {name}_{missing_axes[0]}.")
        check_shoulders(joints.values(), "The file has no column {joint}_x", _COLUMNS_ADVICE)
        used_groups = [groups[name] for name in joints]
        positions = [group[axis] for group in used_groups for axis in "xyz"]
        visibilities, confidences = (
            {index: group[key] for index, group in enumerate(used_groups) if key in group}
            for key in ("visibility", "confidence")
        )
        unit = config.unit or find_stated_unit(table.header, positions)
        layout = layout.with_overrides("", unit)
        return cls(layout, tuple(joints.values()), positions, visibilities, confidences)

    def parse_positions(self, row: CsvRow) -> FloatArray:
        """Return the canonical positions, shape (len(joint_names), 3), NaN where hidden."""
        positions = np.array(row.parse_numbers(self.position_columns)).reshape(-1, 3)
        if self.visibility_columns:
            visibilities = row.parse_numbers(list(self.visibility_columns.values()))
            for joint_index, visibility in zip(self.visibility_columns, visibilities, strict=True):
                if is_hidden(visibility):
                    positions[joint_index] = np.nan
        if self.confidence_columns:
            confidences = list(map(row.parse_confidence, self.confidence_columns.values()))
            is_uncertain = self.confidence_gate.find_hidden(confidences)
            positions[list(compress(self.confidence_columns, is_uncertain))] = np.nan
        return self.layout.to_canonical_positions(positions)


def has_joint_columns(header: list[str]) -> bool:
    """Return whether there are columns by default names for at least two joints' positions."""
    groups = _group_default_columns(header).values()
    return sum(set("xyz") <= set(group) for group in groups) >= len(SHOULDER_NAMES)


def is_hidden(visibility: float) -> bool:
    """Return whether a joint's `visibility` is too low. Zero means that the field is unset."""
    return 0 < visibility < MIN_LANDMARK_VISIBILITY


def find_stated_unit(header: list[str], position_columns: list[int]) -> str:
    """Return the unit with which the columns' names end, if any.

    Raises:
        RecordingError: The columns state different units.
    """
    suffixes = (header[column].rpartition("_")[2] for column in position_columns)
    units = {suffix if suffix in METERS_PER_UNIT else "" for suffix in suffixes}
    if len(units) > 1:
        raise RecordingError(f"The joints must share one unit of {', '.join(METERS_PER_UNIT)}.")
    return units.pop()


def _group_default_columns(header: list[str]) -> _ColumnGroups:
    groups: _ColumnGroups = {}
    indices = {name: index for index, name in enumerate(header)}
    header_text = " ".join(header)
    keywords = [keyword for keyword in _KEYS_BY_KEYWORD if keyword in header_text]
    for column, name in enumerate(header):
        if _ORIENTATION_COLUMN.fullmatch(name) or not (match := _POSITION_COLUMN.fullmatch(name)):
            continue
        group = groups.setdefault(match["joint"] or match["trailing_joint"], {})
        group[match["axis"] or match["leading_axis"]] = column
        for keyword in keywords:
            other = re.sub("(pos_?|position_?)?x(_[cm]m)?$|^x", keyword, name)
            if name != other and other in indices:
                group[_KEYS_BY_KEYWORD[keyword]] = indices[other]
    return groups


def _group_described_columns(table: FrameTable, layout: JointLayout) -> _ColumnGroups:
    """Return the columns that the layout describes, which may be none."""
    columns, header = table.columns, table.header
    templates = {key: template for key in _FIELDS if (template := getattr(columns, key))}
    references = {
        name: dict(zip("xyz", xyz, strict=True)) for name, xyz in columns.positions.items()
    }
    if columns.stride:
        references = {
            name: {
                key: str(int(first) + index * columns.stride) for key, first in templates.items()
            }
            for index, name in enumerate(layout.joint_names)
        }
    elif templates:
        references = {
            name: {key: text.replace(JOINT_PLACEHOLDER, name) for key, text in templates.items()}
            for name in _find_joint_names(header, columns.x)
        }
    groups = {
        name: {key: find_column(header, reference) for key, reference in fields.items()}
        for name, fields in references.items()
    }
    counts = Counter(group[axis] for group in groups.values() for axis in "xyz")
    if repeated := [header[column] for column, count in counts.items() if count > 1]:
        raise RecordingError(f"The layout uses column {repeated[0]!r} for two coordinates.")
    return groups


def _find_joint_names(header: list[str], template: str) -> list[str]:
    """Return the text that replaces `JOINT_PLACEHOLDER` in each name that matches `template`."""
    normalized_template = normalize_column_name(template.replace(JOINT_PLACEHOLDER, _JOINT_TOKEN))
    pattern = re.compile(re.escape(normalized_template).replace(_JOINT_TOKEN, "(.+)", 1))
    names = [match[1] for match in map(pattern.fullmatch, header) if match]
    check_joint_limit(len(names))
    return names or [JOINT_PLACEHOLDER]  # Without a match, the lookup reports the template.
