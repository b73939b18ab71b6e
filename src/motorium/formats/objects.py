"""The objects CSV: `time,name,x,y,z` and optionally `size_x,size_y,size_z` and `qx,qy,qz,qw`."""

import csv
import io
import logging
import math
import re
from array import array
from collections.abc import Iterable, Sequence
from itertools import compress, pairwise, starmap
from pathlib import Path

import numpy as np

from motorium.errors import RecordingError
from motorium.formats.csv_reader import read_csv_table
from motorium.formats.time_column import TIME_COLUMN_TICK_RATES, TimeColumn
from motorium.messages import NO_OBJECTS, Objects
from motorium.scene import ObjectBuffer
from motorium.scene.instance_tracker import name_instances
from motorium.scene.object_validation import validate_objects
from motorium.utils.input_limits import MAX_OBJECT_COUNT, MAX_OBJECT_ROW_COUNT
from motorium.utils.rotations import convert_to_matrices, convert_to_quaternions

_SIZE_COLUMNS = ["size_x", "size_y", "size_z"]
_QUATERNION_COLUMNS = ["qx", "qy", "qz", "qw"]
_ORIENTATION_SYNONYMS = re.compile(r"^q_?[xyzw0-3]$|^(quat|orient|rot)|^(roll|pitch|yaw)")
_QUATERNION_DECIMAL_COUNT = 6  # A ten-thousandth of a degree.
_SIZE_SYNONYMS = re.compile(  # A column that states a size under another name.
    r"size|width|depth|height|length|^dim|extent|scale|radius|diameter|^[wdhl]$|^[sdl]_?[xyz]$"
)
_MAX_DISTANCE_M = 100.0  # Of a scene's object from the origin. A farther one has another unit.
_TIME_TOLERANCE_S = 0.005  # The skeleton and object files may round a frame's time differently.


def read_objects(path: Path) -> list[Objects]:
    """Read the detections, grouped by stamp and sorted by time.

    Raises:
        RecordingError: The file is unreadable, malformed or empty.
    """
    header, rows = read_csv_table(path, *TIME_COLUMN_TICK_RATES)
    if missing := [key for key in ("name", "x", "y", "z") if key not in header]:
        raise RecordingError(f"There is no {missing[0]!r} column; expected time,name,x,y,z.", path)
    size_keys = sorted(key for key in header if key.startswith("size"))
    if size_keys != _SIZE_COLUMNS and (keys := list(filter(_SIZE_SYNONYMS.search, header))):
        message = f"The size columns must be size_x,size_y,size_z, in meters; got {','.join(keys)}."
        raise RecordingError(message, path)
    quaternion_keys = _find_quaternion_keys(header, path)
    time_column = TimeColumn.from_header(header)
    assert time_column
    name_column = header.index("name")
    value_columns = [header.index(key) for key in ("x", "y", "z", *size_keys)]
    quaternion_columns = [header.index(key) for key in quaternion_keys]
    values, names = array("d"), []
    interned_names: dict[str, str] = {}
    for row in rows:
        numbers = row.parse_numbers(value_columns)
        values.extend([time_column.parse_seconds(row), *numbers])
        values.extend(row.parse_numbers(quaternion_columns) if quaternion_keys else ())
        if not all(map(math.isfinite, numbers[3:])) and not all(map(math.isnan, numbers[3:])):
            raise row.build_error("size_x, size_y and size_z must be all finite or all empty.")
        if not (name := row.cells[name_column].strip()):
            raise row.build_error("The name is missing.")
        names.append(interned_names.setdefault(name, name))
        if len(interned_names) > MAX_OBJECT_COUNT or len(names) > MAX_OBJECT_ROW_COUNT:
            raise row.build_error(
                f"The file exceeds {MAX_OBJECT_COUNT} objects or {MAX_OBJECT_ROW_COUNT:,} rows."
            )
    if not names:
        raise RecordingError("The file lists no objects.", path)

    table = np.reshape(values, (len(names), -1))
    order = table[:, 0].argsort(kind="stable")
    table, names = table[order], [names[i] for i in order.tolist()]
    sizes = np.nan_to_num(table[:, 4:7]) if size_keys else np.zeros((len(table), 3))
    has_rotations = quaternion_keys and table[:, -4:].any()
    rotations = convert_to_matrices(table[:, -4:]) if has_rotations else NO_OBJECTS.rotations
    stamps, start_indices = np.unique(table[:, 0], return_index=True)
    spans = starmap(slice, pairwise([*start_indices.tolist(), len(table)]))
    return [
        Objects(stamp, tuple(names[span]), table[span, 1:4], sizes[span], rotations=rotations[span])
        for stamp, span in zip(stamps.tolist(), spans, strict=True)
    ]


def read_initial_objects(path: Path) -> Objects:
    """Read each instance at the position of its first detection, as the robot's scene.

    Raises:
        RecordingError: The file is unreadable, or an object is unusable as an obstacle.
    """
    buffer = ObjectBuffer()
    for detections in reversed(_read_instances(path)):
        buffer.update_objects(detections, 0.0)
    objects = validate_objects(buffer.advance_to(0.0))
    if objects.rejections:
        raise RecordingError(objects.rejections[0].reason, path)
    for name, position in objects.places.items():
        if (distance_m := math.hypot(*position)) > _MAX_DISTANCE_M:
            message = f"Object {name!r} is {distance_m:.0f} m from the origin"
            raise RecordingError(f"{message}; the limit is {_MAX_DISTANCE_M:g} m.", path)
    return objects


class ObjectCsvPlayback:
    """Forward-only playback of an objects CSV. `timeout_s` is passed to its `ObjectBuffer`."""

    def __init__(self, path: Path, timeout_s: float = math.inf) -> None:
        self._pending = _read_instances(path)[::-1]
        self._buffer = ObjectBuffer(timeout_s)

    def advance_to(self, stamp: float) -> Objects:
        """Apply the detections up to `stamp`, and return the objects as of that time."""
        while self._pending and self._pending[-1].stamp <= stamp + _TIME_TOLERANCE_S:
            self._buffer.update_objects(self._pending.pop(), stamp)
        return self._buffer.advance_to(stamp)


def has_orientation_columns(path: Path) -> bool:
    """Return whether the header has `qx,qy,qz,qw`. Raises `RecordingError` if it is unreadable."""
    header, _ = read_csv_table(path, *TIME_COLUMN_TICK_RATES)
    return set(_QUATERNION_COLUMNS) <= set(header)


def format_objects(sightings: Iterable[Objects], force_orientation: bool = False) -> str:
    """Return the CSV text, with a row only where an object's pose or size has changed.

    Args:
        force_orientation: Write `qx,qy,qz,qw` even if they are all zero, which means unknown.
    """
    sightings, text = list(sightings), io.StringIO()
    last_values: dict[str, list[float]] = {}
    has_rotations = force_orientation or any(
        np.isfinite(objects.rotations).any() for objects in sightings
    )
    writer = csv.writer(text, lineterminator="\n")
    quaternion_keys = _QUATERNION_COLUMNS if has_rotations else []
    writer.writerow(["time", "name", "x", "y", "z", *_SIZE_COLUMNS, *quaternion_keys])
    for objects in sightings:
        columns = [objects.positions, objects.sizes]
        if has_rotations:
            quaternions = convert_to_quaternions(objects.padded_rotations)
            columns.append(quaternions.round(_QUATERNION_DECIMAL_COUNT))
        table = np.hstack(columns).tolist()
        for name, values in zip(objects.names, table, strict=True):
            if last_values.get(name) != values:
                last_values[name] = values
                writer.writerow([objects.stamp, name, *values])
    return text.getvalue()


def _find_quaternion_keys(header: Sequence[str], path: Path) -> list[str]:
    """Return the quaternion's columns, or [] if the file has no orientation."""
    if set(_QUATERNION_COLUMNS) <= set(header):
        return _QUATERNION_COLUMNS
    if keys := ",".join(filter(_ORIENTATION_SYNONYMS.search, header)):
        warning = "%s: The columns %s are ignored; an orientation needs qx,qy,qz,qw."
        logging.getLogger("motorium").warning(warning, path, keys)
    return []


def _read_instances(path: Path) -> list[Objects]:
    """Read the detections with a name for each instance, which must have a position in some row."""
    sightings = name_instances(read_objects(path))
    names = [name for objects in sightings for name in objects.names]
    is_located = np.isfinite(np.vstack([objects.positions for objects in sightings])).all(axis=1)
    if unlocated_names := set(names).difference(compress(names, is_located.tolist())):
        raise RecordingError(f"Object {min(unlocated_names)!r} has no row with x, y and z.", path)
    return sightings
