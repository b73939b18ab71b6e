"""Streaming reader of TRC marker files, as OpenSim, Pose2Sim, OpenCap and Cortex write them."""

import logging
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import numpy as np

from motorium.errors import RecordingError, add_path_to_errors
from motorium.formats.csv_reader import iter_rows
from motorium.formats.line_reader import read_lines
from motorium.formats.marker_set import MarkerSet
from motorium.formats.time_column import TimeColumn
from motorium.messages import Skeleton
from motorium.trackers.input_config import InputConfig

_DEFAULT_AXES = "away up right"  # OpenSim's. The format does not state its axes.
_HEADER_LINE_COUNT = 5  # File type, metadata keys, their values, marker labels, axis labels.
_LEADING_COLUMNS = ["frame#", "time"]


def read_trc(path: Path, config: InputConfig) -> Iterator[Skeleton]:
    """Yield each person of each frame. Log a warning if there are fewer frames than stated.

    Raises:
        RecordingError: The file is unreadable or malformed, or its markers are unknown.
    """
    lines = read_lines(path, errors="replace")  # The first line has a path in any encoding.
    header_lines = list(islice(lines, _HEADER_LINE_COUNT))
    with add_path_to_errors(path):
        delimiter, metadata, labels = _parse_header(header_lines)
        markers = MarkerSet(labels, metadata.get("units", ""), _DEFAULT_AXES, config)
    header = [*_LEADING_COLUMNS, *(label for label in labels for _ in "xyz")]
    offsets = [3 * index + axis for index in markers.marker_indices for axis in range(3)]
    columns = [len(_LEADING_COLUMNS) + offset for offset in offsets]
    time_column, frame_count = TimeColumn(header.index("time"), 1.0), 0
    for row in iter_rows(path, lines, _HEADER_LINE_COUNT, delimiter, header):
        positions = np.array(row.parse_numbers(columns)).reshape(-1, 3)
        yield from markers.build_skeletons(time_column.parse_seconds(row), positions)
        frame_count += 1
    stated_count = metadata.get("numframes", "")
    if stated_count.isdecimal() and frame_count < float(stated_count):
        warning = "%s has %d frames, but its NumFrames is %s; it may be truncated."
        logging.getLogger("motorium").warning(warning, path, frame_count, stated_count)


def _parse_header(lines: list[str]) -> tuple[str, dict[str, str], list[str]]:
    """Return the delimiter, the metadata with lower-case keys, and the marker labels."""
    if len(lines) < _HEADER_LINE_COUNT:
        raise RecordingError(f"A TRC header has {_HEADER_LINE_COUNT} lines, got {len(lines)}.")
    _, keys, values, names, axis_labels = lines
    delimiter = "\t" if "\t" in names else " "
    metadata = dict(zip(keys.lower().split(), values.split(), strict=False))
    cells = list(filter(None, (cell.strip() for cell in names.split(delimiter))))
    if [cell.lower() for cell in cells[: len(_LEADING_COLUMNS)]] != _LEADING_COLUMNS:
        message = f"Expected Frame# and Time, separated by tabs, got {names[:40].strip()!r}."
        raise RecordingError(message, line_number=4)
    labels = cells[len(_LEADING_COLUMNS) :]
    axes = "".join(label[0] for label in axis_labels.upper().split())
    if axes != "XYZ" * len(labels):  # Otherwise a missing label would shift all later markers.
        message = f"Expected X, Y and Z for each of the {len(labels)} markers of line 4,"
        raise RecordingError(f"{message} got {len(axes)} labels: {axes[:12]!r}.", line_number=5)
    return delimiter, metadata, labels
