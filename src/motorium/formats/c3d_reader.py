"""Streaming reader of C3D marker files.

It uses the `c3d` package, which streams. `ezc3d` loads a whole file, in native code.
"""

import logging
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count, islice, takewhile
from pathlib import Path

import c3d
import numpy as np

from motorium.errors import MotoriumError, RecordingError, add_path_to_errors
from motorium.formats.marker_set import MarkerSet
from motorium.messages import Skeleton
from motorium.trackers.input_config import InputConfig
from motorium.trackers.joint_layout import CANONICAL_AXES
from motorium.utils.array_math import FloatArray
from motorium.utils.input_limits import MAX_FRAME_RATE_HZ

_DEFAULT_UNIT = "mm"  # The specification's default.
_SATURATED_FRAME_NUMBER = 0xFFFF  # The header's field has 16 bits.
_UNKNOWN_FRAME_NUMBER = 1 << 62  # Reading continues to the end of the file.
_BLOCK_FRAME_COUNT = 256  # Vectorizes the conversion while it bounds memory.
_RESIDUAL_INDEX = 3  # After x, y and z. It is negative for a hidden marker.


class _LongFileReader(c3d.Reader):
    """Determines the frame range itself, for files that exceed the header's 16 bits.

    The library stops at the header's limit, and fails on two-dimensional TRIAL parameters.
    """

    @property
    def first_frame(self) -> int:
        return int(self.header.first_frame)

    @property
    def last_frame(self) -> int:
        start, end = (self._get_trial_frame(name) for name in ("START", "END"))
        if end > _SATURATED_FRAME_NUMBER:
            return self.first_frame + end - max(start, 1)
        number = int(self.header.last_frame)
        return _UNKNOWN_FRAME_NUMBER if number == _SATURATED_FRAME_NUMBER else number

    def _get_trial_frame(self, name: str) -> int:
        """Return a 32-bit frame number, which is stored as two words, or 0 if there is none."""
        parameter = self.get(f"TRIAL:ACTUAL_{name}_FIELD")
        words = [] if parameter is None else np.ravel(parameter.uint16_array).tolist()
        return sum(word << 16 * index for index, word in enumerate(words[:2]))


def read_c3d(path: Path, config: InputConfig) -> Iterator[Skeleton]:
    """Yield each person of each frame, from time 0. Log a warning if the file is truncated.

    Raises:
        RecordingError: The file is unreadable or malformed, or its markers are unknown.
    """
    with _translate_errors(path):
        file = path.open("rb")
    with file:
        with _translate_errors(path):
            reader = _LongFileReader(file)
            rate_hz, stated_count = float(reader.point_rate), reader.frame_count
            if not 0 < rate_hz <= MAX_FRAME_RATE_HZ:
                requirement = f"above 0 and at most {MAX_FRAME_RATE_HZ:g} Hz"
                raise RecordingError(f"POINT:RATE must be {requirement}, got {rate_hz:g}.")
            markers = MarkerSet(_get_labels(reader), _get_unit(reader), CANONICAL_AXES, config)
        frame_count = 0
        for positions in _iter_positions(path, reader, markers.marker_indices):
            yield from markers.build_skeletons(frame_count / rate_hz, positions)
            frame_count += 1
    if frame_count < stated_count and reader.last_frame != _UNKNOWN_FRAME_NUMBER:
        warning = "%s has %d frames, but its header states %d; it may be truncated."
        logging.getLogger("motorium").warning(warning, path, frame_count, stated_count)


def _iter_positions(path: Path, reader: c3d.Reader, indices: list[int]) -> Iterator[FloatArray]:
    """Yield each frame's markers at `indices`, shape (len(indices), 3), NaN where hidden."""
    frames = (points[indices] for _, points, _ in reader.read_frames(copy=False))
    while True:
        with _translate_errors(path):
            block = np.array(list(islice(frames, _BLOCK_FRAME_COUNT)), float)
        if not len(block):
            return
        block[block[..., _RESIDUAL_INDEX] < 0] = np.nan
        yield from block[..., :_RESIDUAL_INDEX]


def _get_labels(reader: c3d.Reader) -> list[str]:
    """Return the markers' labels, of which each parameter holds at most 255."""
    names = (f"POINT:LABELS{number if number > 1 else ''}" for number in count(1))
    parameters = takewhile(lambda parameter: parameter is not None, map(reader.get, names))
    labels = [str(label) for parameter in parameters for label in parameter.string_array]
    return [label.strip("\0 ") for label in labels[: reader.point_used]]


def _get_unit(reader: c3d.Reader) -> str:
    """Return the length unit. Some writers repeat it for each marker."""
    parameter = reader.get("POINT:UNITS")
    text = "" if parameter is None else parameter.string_value
    return next(iter(text.replace("\0", " ").split()), _DEFAULT_UNIT)


@contextmanager
def _translate_errors(path: Path) -> Iterator[None]:
    """Raise the library's failures as `RecordingError`, and silence its notes on analog data."""
    try:
        with add_path_to_errors(path), warnings.catch_warnings(action="ignore"):
            yield
    except MotoriumError:
        raise
    except Exception as error:  # Corruption surfaces in `struct`, NumPy or an assertion.
        cause = " ".join(str(error).split()).rstrip(".") or "it is corrupt"
        raise RecordingError(f"Cannot read the C3D file: {cause}.", path) from None
