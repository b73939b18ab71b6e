"""Reads a recording in any supported format, together with its objects."""

import logging
import math
from collections.abc import Iterator
from pathlib import Path
from pkgutil import resolve_name

from motorium.errors import RecordingError
from motorium.formats.objects import ObjectCsvPlayback
from motorium.formats.recording_formats import select_format
from motorium.messages import Objects, Skeleton
from motorium.scene import ObjectBuffer
from motorium.trackers.input_config import DEFAULT_INPUT_CONFIG, InputConfig
from motorium.trackers.joint_layout import CANONICAL_AXES, get_axes_rotation


def read_skeletons(path: Path, config: InputConfig = DEFAULT_INPUT_CONFIG) -> Iterator[Skeleton]:
    """Yield the skeletons of `read_frames`, without the objects."""
    return (skeleton for skeleton, _ in read_frames(path, config))


def read_frames(
    path: Path, config: InputConfig = DEFAULT_INPUT_CONFIG, object_timeout_s: float = math.inf
) -> Iterator[tuple[Skeleton, Objects]]:
    """Yield each skeleton of a recording, with the objects as of its stamp.

    Args:
        path: A file of one of the `RECORDING_FORMATS`, or the directory of a rosbag2.
        config: Its `objects` is a CSV file, or a bag's topic with a leading slash. By default,
            a bag's topic named `objects` is used.
        object_timeout_s: The time after its last detection at which a small object expires.

    Raises:
        RecordingError: The recording is missing, malformed or of an unsupported format.
    """
    recording_format = select_format(path, config.resolve_layout().columns)
    for option in recording_format.ignored_options:
        if getattr(config, option):
            warning = "%s: --%s has no effect on the format %s."
            logging.getLogger("motorium").warning(warning, path, option, recording_format.name)
    is_bag, objects_source = recording_format.is_bag, str(config.objects)
    is_topic = is_bag and objects_source.startswith("/") and not Path(objects_source).is_file()
    is_csv = bool(objects_source) and not is_topic
    playback = ObjectCsvPlayback(Path(objects_source), object_timeout_s) if is_csv else None
    bag_arguments = [None if is_csv else objects_source] if is_bag else []
    read_messages = resolve_name(recording_format.reader)
    messages: Iterator[Skeleton | Objects] = read_messages(path, config, *bag_arguments)

    buffer = ObjectBuffer(object_timeout_s)
    has_objects, axes = False, CANONICAL_AXES
    for message in messages:
        if isinstance(message, Objects):
            buffer.enqueue_objects(message)
            continue
        objects = (playback or buffer).advance_to(message.stamp)
        axes = message.input_convention.axes if message.joint_names else axes
        if playback and axes != CANONICAL_AXES:
            objects = objects.transform(get_axes_rotation(axes))
        has_objects |= bool(objects.names)
        yield message, objects
    if objects_source and not has_objects:
        raise RecordingError(
            f"{objects_source} has no object during the recording; both must use one clock.", path
        )
