"""Integrity checks of take files that tolerate reformatting by Git or a spreadsheet."""

import csv
import hashlib
import math
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np

from motorium.errors import RecordingError
from motorium.formats.csv_reader import read_csv_table

MAX_TAKE_FILE_BYTES = 200_000_000  # Two minutes of every joint at 1 kHz.
_CHECKSUM_TOLERANCE = 1e-4  # In meters and seconds. A spreadsheet keeps at least 9 digits.


def compute_content_hash(content: bytes) -> str:
    """Return 16 hex digits of the SHA-256. It ignores line endings, which Git may convert."""
    normalized = content.replace(b"\r\n", b"\n") if b"\r" in content else content
    return hashlib.sha256(normalized).hexdigest()[:16]


def compute_file_name(content: bytes) -> str:
    """Return the content-addressed name of a take file."""
    return f"{compute_content_hash(content)}.csv"


def compute_checksum(*csv_texts: str) -> float:
    """Compute the weighted sum of the numeric cells in the CSV files of a new take."""
    readers = (csv.reader(text.splitlines(keepends=True)) for text in csv_texts if text)
    return round(sum(_compute_weighted_sum(_parse_rows(next(rows), rows)) for rows in readers), 6)


def matches_file_name(path: Path) -> bool:
    """Return whether the content of a take file still has the hash in its name.

    Raises:
        RecordingError: The file is unreadable, empty or larger than MAX_TAKE_FILE_BYTES.
    """
    try:
        if not 0 < (size := path.stat().st_size) <= MAX_TAKE_FILE_BYTES:
            raise RecordingError(
                f"The file size must be 1 to {MAX_TAKE_FILE_BYTES:,} bytes, got {size:,}.", path
            )
        return compute_file_name(path.read_bytes()) == path.name
    except OSError as error:
        raise RecordingError(f"Cannot read the file: {error.strerror}.", path) from None


def matches_checksum(paths: Sequence[Path], checksum: float | None) -> bool:
    """Return whether the numeric cells of `paths` still sum to `checksum`, up to rounding."""
    return checksum is not None and math.isclose(
        sum(map(_compute_file_sum, paths)), checksum, rel_tol=1e-15, abs_tol=_CHECKSUM_TOLERANCE
    )


def _compute_file_sum(path: Path) -> float:
    header, rows = read_csv_table(path, "time")
    columns = _find_numeric_columns(header)
    return _compute_weighted_sum(row.parse_numbers(columns) for row in rows)


def _parse_rows(header: list[str], rows: Iterable[list[str]]) -> Iterable[list[float]]:
    columns = _find_numeric_columns(header)
    return ([float(row[column] or 0) for column in columns] for row in rows)


def _find_numeric_columns(header: list[str]) -> list[int]:
    return [column for column, key in enumerate(header) if key != "name"]


def _compute_weighted_sum(rows: Iterable[list[float]]) -> float:
    """Sum all finite values, with weights that increase by row so that reordering is detected."""
    row_sums = np.array([sum(filter(math.isfinite, row)) for row in rows])
    with np.errstate(all="ignore"):  # The values of a damaged file may overflow.
        return float(np.sum(row_sums * np.linspace(1, 2, len(row_sums))))
