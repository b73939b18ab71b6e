"""The columns that every table of skeletons has: time or frame number, and person."""

import logging
import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from motorium.errors import InvalidArgumentError, RecordingError
from motorium.formats.csv_reader import (
    CsvRow,
    MissingHeaderError,
    find_column,
    normalize_column_name,
    read_csv_table,
    read_numbered_table,
)
from motorium.formats.time_column import TIME_COLUMN_TICK_RATES, TimeColumn
from motorium.messages import InputConvention
from motorium.trackers.joint_layout import JointLayout
from motorium.trackers.table_columns import SECONDS_PER_TIME_UNIT, TableColumns
from motorium.utils.input_limits import MAX_FRAME_RATE_HZ

_FRAME_COLUMNS = ("frame", "frame_index", "frame_idx", "frame_number", "frame_no", "frame_id")
_PERSON_COLUMN = re.compile("person|body|(person|body|track|tracking|user|skeleton)_?(id|index)")


class FrameTable:
    """An open table. The columns that `columns` does not set are found by their default names.

    Attributes:
        header: The normalized column names.
        frame_column: The index of the frame number, if any.
        person_column: The index of the person's ID, if any.

    Raises:
        RecordingError: The file is unreadable, or lacks a header or a column.
    """

    def __init__(self, path: Path, columns: TableColumns, fps: float | None) -> None:
        self.columns, self._fps = columns, fps
        self.header, self._rows = _open_table(path, columns)
        frame_name = next((name for name in _FRAME_COLUMNS if name in self.header), "")
        self.frame_column = self.find_optional_column(columns.frame or frame_name)
        person_name = next(filter(_PERSON_COLUMN.fullmatch, self.header), "")
        self.person_column = self.find_optional_column(columns.person or person_name)
        self._time_column = self._select_time_column(path, fps)

    def find_optional_column(self, reference: str) -> int | None:
        """Return the index of the column, or None if `reference` is empty."""
        return find_column(self.header, reference) if reference else None

    def list_value_columns(self) -> list[int]:
        """Return the indices of the named columns other than the time and the frame number."""
        key_names = (*TIME_COLUMN_TICK_RATES, *_FRAME_COLUMNS, "")
        return [index for index, name in enumerate(self.header) if name not in key_names]

    def get_person_id(self, row: CsvRow) -> str:
        """Return the person's ID, which is empty without such a column."""
        return "" if self.person_column is None else row.cells[self.person_column].strip()

    def get_convention(self, layout: JointLayout) -> InputConvention:
        """Return the convention of `layout`, with the column from which the times are read."""
        if self._time_column is None:
            return layout.input_convention
        name = self.header[self._time_column.column_index]
        return replace(layout.input_convention, time_source=f"the column {name!r}")

    def iter_stamped_rows(self) -> Iterator[tuple[float, CsvRow]]:
        """Yield each row after its time in seconds. Raise `RecordingError` if `fps` is missing."""
        if time_column := self._time_column:
            return ((time_column.parse_seconds(row), row) for row in self._rows)
        if (fps := self._fps) is None:
            content = "no" if self.frame_column is None else "frame numbers but no"
            raise RecordingError(f"The file has {content} time column; give --fps.")
        return ((index / fps, row) for index, row in enumerate(self._rows))

    def _select_time_column(self, path: Path, fps: float | None) -> TimeColumn | None:
        """Return the frame column if there is one and `fps` is given, or else the time column."""
        time_column = self._find_time_column()
        if fps is None:
            return None if self.columns.frame and not self.columns.time else time_column
        if not 0 < fps <= MAX_FRAME_RATE_HZ:
            raise InvalidArgumentError("fps", fps, f"above 0 and at most {MAX_FRAME_RATE_HZ:g}")
        if self.frame_column is not None:
            return TimeColumn(self.frame_column, fps)
        if time_column:
            logging.getLogger("motorium").warning(
                "%s: --fps has no effect, since the file has the time column %r and no frame"
                " numbers. If that column numbers the frames, give a layout with"
                " `columns: {frame: NAME}`.",
                path,
                self.header[time_column.column_index],
            )
        return time_column

    def _find_time_column(self) -> TimeColumn | None:
        columns = self.columns
        if columns.time:
            index = find_column(self.header, columns.time)
            time_column = TimeColumn.from_name(index, self.header[index])
        elif not (default_column := TimeColumn.from_header(self.header)):
            return None
        else:
            time_column = default_column
        if columns.time_unit:
            time_column.ticks_per_second = 1 / SECONDS_PER_TIME_UNIT[columns.time_unit]
        return time_column


def has_skeleton_header(path: Path) -> bool:
    """Return whether the file is text with a header that has a default time or frame column."""
    try:
        _open_table(path, TableColumns())
    except RecordingError:
        return False
    return True


def _open_table(path: Path, columns: TableColumns) -> tuple[list[str], Iterator[CsvRow]]:
    if columns.is_numbered:
        return read_numbered_table(path, columns.delimiter, columns.skip_lines)
    stated_name = normalize_column_name(columns.time or columns.frame)
    key_columns = [stated_name] if stated_name else [*TIME_COLUMN_TICK_RATES, *_FRAME_COLUMNS]
    try:
        return read_csv_table(path, *key_columns)
    except MissingHeaderError as error:
        advice = "For other names, or no header, give --layout a file that describes the `columns`."
        raise RecordingError(f"{error.message} {advice}", path) from None
