"""The index of labeled takes: a CSV of `file,action[,subject,start,end,objects,object]`."""

import math
import re
from pathlib import Path

from motorium.errors import RecordingError
from motorium.formats.csv_reader import read_csv_table
from motorium.utils.input_limits import MAX_LABEL_COUNT
from motorium.utils.take_label import TakeLabel

_BOUND_KEYS = ("start", "end")  # Both column names and fields of `TakeLabel`.


def read_label_index(path: Path) -> list[TakeLabel]:
    """Read one label per row. Relative paths are resolved against the index's directory.

    Raises:
        RecordingError: The file is unreadable, malformed or empty.
    """
    header, rows = read_csv_table(path, "file")
    if "action" not in header:
        raise RecordingError("The index has no 'action' column.", path)
    header = [re.sub("^(start|end)_time$", r"\1", name) for name in header]
    for key in _BOUND_KEYS:
        similar_name = next((name for name in header if name.startswith(f"{key}_")), None)
        if similar_name and key not in header:
            message = f"The column {similar_name!r} is unsupported; give {key!r}, in seconds."
            raise RecordingError(message, path)
    bound_columns = {key: header.index(key) for key in _BOUND_KEYS if key in header}
    labels: list[TakeLabel] = []
    for row in rows:
        cells = dict(zip(header, map(str.strip, row.cells), strict=True))
        if not cells["file"] or not cells["action"]:
            raise row.build_error("The columns 'file' and 'action' must not be empty.")
        bounds = {key: row.parse_numbers([column])[0] for key, column in bound_columns.items()}
        bounds = {key: time for key, time in bounds.items() if not math.isnan(time)}
        file = path.parent / cells["file"]
        label = TakeLabel(
            file,
            cells["action"],
            cells.get("subject", ""),
            bounds.get("start", -math.inf),
            bounds.get("end", math.inf),
            path.parent / cells["objects"] if cells.get("objects") else None,
            cells.get("object", ""),
        )
        if label.start >= label.end:
            raise row.build_error(f"The end {label.end} s must be after the start {label.start} s.")
        if len(labels) == MAX_LABEL_COUNT:
            raise row.build_error(f"The index exceeds the limit of {MAX_LABEL_COUNT:,} takes.")
        labels.append(label)
    if not labels:
        raise RecordingError("The index lists no takes.", path)
    return labels
