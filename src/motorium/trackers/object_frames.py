"""Objects that are published as TF frames, as AprilTag and ArUco nodes do."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from motorium.errors import InvalidArgumentError, RecordingError
from motorium.scene.instance_tracker import Detection
from motorium.serialization.timestamps import to_seconds
from motorium.trackers.detection_decoders import DetectionMessage, create_oriented_detection
from motorium.trackers.transform_tree import normalize_frame_id
from motorium.utils.input_limits import MAX_OBJECT_COUNT
from motorium.utils.yaml_io import parse_yaml

_FILE_SUFFIXES = (".yaml", ".yml")
_KEYS = ("frame", "size", "offset")
_MAX_FILE_BYTES = 100_000  # A kilobyte for each object.
_MAX_LENGTH_M = 10.0  # A larger size or offset has another unit.


@dataclass(frozen=True)
class ObjectFrame:
    """The object that a frame marks, with its size and its center in meters in that frame."""

    name: str
    size: tuple[float, ...] = (0.0, 0.0, 0.0)
    offset: tuple[float, ...] = (0.0, 0.0, 0.0)


def load_object_frames(source: str | Path) -> dict[str, ObjectFrame]:
    """Return the objects by TF frame, from a YAML file or from frame names separated by commas.

    Raises:
        InvalidArgumentError: There are too many frames.
        RecordingError: The file is unreadable or malformed.
    """
    if Path(source).suffix.lower() in _FILE_SUFFIXES:
        try:
            with Path(source).open("rb") as file:
                data = file.read(_MAX_FILE_BYTES + 1)
            if len(data) > _MAX_FILE_BYTES:
                raise ValueError(f"The file exceeds {_MAX_FILE_BYTES:,} bytes")
            frames = _parse_document(parse_yaml(data, as_text=True))
        except OSError as error:
            raise RecordingError(f"Cannot read the file: {error.strerror}.", Path(source)) from None
        except ValueError as error:
            raise RecordingError(f"{error}.", Path(source)) from None
    else:
        names = map(normalize_frame_id, str(source).replace(",", " ").split())
        frames = {name: ObjectFrame(name) for name in names}
    if len(frames) > MAX_OBJECT_COUNT:
        raise InvalidArgumentError(
            "object_frames", len(frames), f"at most {MAX_OBJECT_COUNT} frames"
        )
    return frames


def decode_object_frames(
    transforms: Iterable[Any], frames: Mapping[str, ObjectFrame]
) -> DetectionMessage:
    """Decode each TransformStamped whose child frame is among `frames`."""
    stamp, detections = 0.0, {}
    for transform in transforms:
        if marked := frames.get(normalize_frame_id(transform.child_frame_id)):
            stamp = max(stamp, to_seconds(transform.header.stamp))
            box = Detection(
                marked.name,
                np.array(marked.offset),
                np.array(marked.size),
                transform.header.frame_id,
            )
            pose = transform.transform
            detections[marked.name] = create_oriented_detection(
                box, pose.translation, pose.rotation
            )
    return DetectionMessage(stamp, list(detections.values()))


def _parse_document(document: Any) -> dict[str, ObjectFrame]:
    if not isinstance(document, dict) or not document:
        raise ValueError("Expected a mapping from object names to frame, size and offset")
    frames: dict[str, ObjectFrame] = {}
    for name, entry in document.items():
        if not isinstance(entry, dict) or not entry.keys() <= set(_KEYS):
            raise ValueError(
                f"Object {name!r} takes the keys {', '.join(_KEYS)}, got {entry!r:.80}"
            )
        frame = entry.get("frame", str(name))
        if not isinstance(frame, str) or normalize_frame_id(frame) in ("", *frames):
            raise ValueError(
                f"The frame of {name!r} must be a name that no other object has, got {frame!r:.80}"
            )
        size, offset = (
            _parse_vector(f"{key} of {name!r}", entry.get(key, [0] * 3)) for key in _KEYS[1:]
        )
        frames[normalize_frame_id(frame)] = ObjectFrame(str(name), size, offset)
    return frames


def _parse_vector(label: str, value: Any) -> tuple[float, ...]:
    with suppress(TypeError, ValueError):
        x, y, z = map(float, value if isinstance(value, list) else ())
        if all(abs(length_m) <= _MAX_LENGTH_M for length_m in (x, y, z)):
            return x, y, z
    raise ValueError(
        f"The {label} must be three numbers of at most {_MAX_LENGTH_M:g} m, got {value!r:.80}"
    )
