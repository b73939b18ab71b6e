"""A tolerant reader for CSV tables as spreadsheets and trackers save them.

The memory reads its stored takes through these heuristics, so they are part of its format.
"""

import csv
import math
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from textwrap import shorten

from motorium.errors import RecordingError
from motorium.formats.line_reader import read_lines
from motorium.trackers.table_columns import MAX_COLUMN_COUNT

_DELIMITERS = ",;\t|"
_MAX_HEADER_LINE_NUMBER = 50  # Title lines may precede the header.
_MAX_LISTING_LENGTH = 300  # Characters of column names in an error message.
_UNIT_NAMES = {"", "s", "sec", "seconds", "ms", "us", "ns", "m", "cm", "mm"}
_NUMERIC_NAME = re.compile(r"[\d_]+")  # Tells a title such as "Time, 12:30" from a header.
_CONFIDENCE_LEVELS = {"none": 0.0, "low": 1.0, "medium": 2.0, "high": 3.0}
_THOUSANDS_SEPARATOR = re.compile(r"(?<=\d)(\s(?=\d{3})|,(?=[\d,]+\.)|\.(?=[\d.]+,))")
_MISSING_VALUES = {"", "na", "n/a", "#n/a", "null", "none", "-"}


class MissingHeaderError(RecordingError):
    """A text file has no header row with a required column."""


@dataclass(frozen=True)
class CsvRow:
    """A data row, with one cell per header column, and its location."""

    path: Path
    line_number: int
    cells: list[str]

    def build_error(self, message: str) -> RecordingError:
        """Return an error with this row's location."""
        return RecordingError(message, self.path, self.line_number)

    def parse_numbers(self, columns: Sequence[int]) -> list[float]:
        """Parse the cells in `columns`, with a decimal point or comma. A missing value is NaN."""
        try:
            return [float(self.cells[column]) for column in columns]
        except ValueError:
            return [self._parse_localized_number(self.cells[column].strip()) for column in columns]

    def parse_confidence(self, column: int) -> float:
        """Parse a number, a percentage or one of Kinect's levels. Any other text is NaN."""
        name = self.cells[column].strip().lower().rpartition("_")[2]
        if name in _CONFIDENCE_LEVELS:
            return _CONFIDENCE_LEVELS[name]
        try:
            if name.endswith("%"):
                return self._parse_localized_number(name[:-1].strip()) / 100
            return self.parse_numbers([column])[0]
        except RecordingError:
            return math.nan

    def _parse_localized_number(self, text: str) -> float:
        if text.lower() in _MISSING_VALUES:
            return math.nan
        ungrouped_text = _THOUSANDS_SEPARATOR.sub("", text)
        try:
            return float(ungrouped_text.replace(",", ".").replace("\N{MINUS SIGN}", "-"))
        except ValueError:
            raise self.build_error(f"{text[:40]!r} is not a number.") from None


def read_csv_table(path: Path, *key_columns: str) -> tuple[list[str], Iterator[CsvRow]]:
    """Return the column names in snake case, and an iterator over the non-empty data rows.

    The header is the first line with one of the `key_columns`, and determines the delimiter.
    A row of units directly below it is appended to the names, as in `x_mm`.

    Raises:
        RecordingError: The file is unreadable or has no such header; or, during iteration, a row
            has the wrong length.
    """
    lines = read_lines(path)
    line_number, delimiter, header = _find_header(path, lines, key_columns)
    rows = iter_rows(path, lines, line_number, delimiter, header)
    first_rows = list(islice(rows, 1))
    if first_rows and _UNIT_NAMES.issuperset(map(normalize_column_name, first_rows[0].cells)):
        units = map(normalize_column_name, first_rows.pop().cells)
        header = [
            normalize_column_name("_".join(parts)) for parts in zip(header, units, strict=True)
        ]
    for name, count in Counter(header).items():
        if name and count > 1:
            raise RecordingError(f"The header has two columns named {name!r}.", path)
    return header, chain(first_rows, rows)


def read_numbered_table(
    path: Path, delimiter: str, skipped_line_count: int
) -> tuple[list[str], Iterator[CsvRow]]:
    """Like `read_csv_table`, but without a header: the columns are named "1", "2" and so on."""
    lines = islice(read_lines(path), skipped_line_count, None)
    rows = iter_rows(path, lines, skipped_line_count, delimiter, None)
    if (first_row := next(rows, None)) is None:
        raise RecordingError(f"The file has no rows after line {skipped_line_count}.", path)
    _check_column_count(path, len(first_row.cells))
    return [str(index + 1) for index in range(len(first_row.cells))], chain([first_row], rows)


def find_column(header: list[str], reference: str) -> int:
    """Return the index of the column that a layout refers to, or raise a `RecordingError`."""
    if (name := normalize_column_name(reference)) in header:
        return header.index(name)
    listing = shorten(", ".join(header), _MAX_LISTING_LENGTH)
    if reference.isdecimal():
        listing = f"1 to {len(header)}; check `skip_lines` and `delimiter`"
    raise RecordingError(f"The layout refers to column {reference!r}; the columns are {listing}.")


def _check_column_count(path: Path, column_count: int) -> None:
    if column_count > MAX_COLUMN_COUNT:
        raise RecordingError(f"The table has over {MAX_COLUMN_COUNT:,} columns.", path)


def _find_header(
    path: Path, lines: Iterator[str], key_columns: Sequence[str]
) -> tuple[int, str, list[str]]:
    """Consume `lines` through the header, and return its line number, delimiter and names."""
    for line_number, line in enumerate(islice(lines, _MAX_HEADER_LINE_NUMBER), start=1):
        for delimiter in _DELIMITERS:
            _check_column_count(path, line.count(delimiter) + 1)
            names = [normalize_column_name(cell) for cell in line.split(delimiter)]
            while names and not names[-1]:
                names.pop()
            has_key = not set(key_columns).isdisjoint(names)
            if has_key and len(names) >= 2 and not _NUMERIC_NAME.fullmatch(names[1]):
                return line_number, delimiter, names
    raise MissingHeaderError(f"The file has no header row with a {key_columns[0]!r} column.", path)


def normalize_column_name(name: str) -> str:
    """Convert a column name to snake case, and drop a default unit, as in "x (m)"."""
    snake_case_name = re.sub(r"[\W_]+", "_", name.lower()).strip("_")
    return re.sub("_(m|s|sec|seconds)$", "", snake_case_name)


def iter_rows(
    path: Path, lines: Iterator[str], line_offset: int, delimiter: str, header: list[str] | None
) -> Iterator[CsvRow]:
    """Yield the data rows, skipping blank rows and repetitions of the header.

    Args:
        line_offset: The number of lines of the file that precede `lines`.
        header: The column names. If None, the first row sets the number of columns.
    """
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    width = len(header or ())
    try:
        for cells in reader:
            if not any(map(str.strip, cells)):
                continue
            width = width or len(cells)
            row = CsvRow(path, line_offset + reader.line_num, cells[:width])
            if len(cells) < width or any(map(str.strip, cells[width:])):
                source = "header" if header else "first row"
                raise row.build_error(f"The {source} has {width} cells; this row has {len(cells)}.")
            if not header or cells[0][:1].isdigit() or not _is_header(cells, header):
                yield row
    except csv.Error as error:
        line_number = line_offset + reader.line_num
        raise RecordingError(f"Invalid CSV: {error}.", path, line_number) from None


def _is_header(cells: list[str], header: list[str]) -> bool:
    return all(map(str.__eq__, map(normalize_column_name, cells), header))
