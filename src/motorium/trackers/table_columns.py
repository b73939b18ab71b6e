"""A layout's description of the columns of a table."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

MAX_COLUMN_COUNT = 10_000  # Bounds the cost of normalizing a header.
JOINT_PLACEHOLDER = "{joint}"
SECONDS_PER_TIME_UNIT = {
    "ns": 1e-9,
    "100ns": 1e-7,  # The tick of Windows, .NET and the Kinect SDK.
    "us": 1e-6,
    "ms": 1e-3,
    "s": 1.0,
    "min": 60.0,
    "h": 3600.0,
    "d": 86_400.0,  # The serial dates of spreadsheets.
}


@dataclass(frozen=True)
class TableColumns:
    """Refers to columns either all by name, or all by number from 1. Empty selects the default.

    Attributes:
        time_unit: A key of `SECONDS_PER_TIME_UNIT`.
        joint: The column of the joint's name or number, in a table with a row for each joint.
        x: Like `y`, `z` and `visibility`: the column in such a table; or else a name that contains
            `JOINT_PLACEHOLDER`; or else the number of the first joint's column.
        stride: The difference between the column numbers of consecutive joints.
        positions: The x, y and z columns by the tracker's joint name, for irregular tables.
        skip_lines: The number of lines before the data, if the columns are numbered.
        delimiter: The cell separator, if the columns are numbered.
    """

    time: str = ""
    time_unit: str = ""
    frame: str = ""
    person: str = ""
    joint: str = ""
    x: str = ""
    y: str = ""
    z: str = ""
    visibility: str = ""
    stride: int = 0
    positions: Mapping[str, Sequence[str]] = field(default_factory=dict)
    skip_lines: int = 0
    delimiter: str = ","

    @property
    def references(self) -> list[str]:
        """Every column name or number that is set."""
        references = [self.time, self.frame, self.person, self.joint, self.visibility]
        references += [self.x, self.y, self.z]
        references += [column for columns in self.positions.values() for column in columns]
        return list(filter(None, references))

    @property
    def is_numbered(self) -> bool:
        """Whether the columns are referred to by number, so that no header is read."""
        return any(map(str.isdecimal, self.references))
