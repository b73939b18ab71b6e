"""The table of recording formats, and the selection of one by a file's signature or suffix."""

import re
from dataclasses import dataclass
from pathlib import Path

from motorium.errors import RecordingError
from motorium.formats.frame_table import has_skeleton_header
from motorium.trackers.table_columns import TableColumns

_SIGNATURE_BYTES = 64  # Covers each signature, after some white space.
_TEXT_START = rb"(?:\xef\xbb\xbf)?\s*"  # An optional byte order mark and white space.


@dataclass(frozen=True)
class RecordingFormat:
    """One file format.

    Attributes:
        reader: The `module:function` that takes a path and an `InputConfig`, and is imported on
            first use. Empty for a format that is only recognized in order to reject it.
        signature: A pattern for the first bytes of the file. Empty if there is none.
        is_bag: Whether the reader also takes the topic of the objects.
        ignored_options: The fields of `InputConfig` that the format has no use for.
    """

    name: str
    reader: str
    suffixes: tuple[str, ...]
    signature: bytes = b""
    is_bag: bool = False
    ignored_options: tuple[str, ...] = ("fps",)

    @property
    def is_ros1(self) -> bool:
        """Whether this is ROS 1's bag format."""
        return ".bag" in self.suffixes


TABLE_FORMAT = RecordingFormat(
    "CSV",
    "motorium.formats.skeleton_csv:read_skeleton_csv",
    (".csv", ".tsv", ".txt"),
    ignored_options=(),
)
_ROSBAG2 = RecordingFormat(
    "rosbag2", "motorium.formats.rosbag.storage:read_bag", (".mcap", ".db3"), is_bag=True
)
RECORDING_FORMATS = (
    TABLE_FORMAT,
    _ROSBAG2,
    RecordingFormat(
        "ROS 1 bag", "motorium.formats.rosbag.storage:read_ros1_bag", (".bag",), b"#ROSBAG V", True
    ),
    RecordingFormat(
        "BVH",
        "motorium.formats.bvh:read_bvh",
        (".bvh",),
        _TEXT_START + rb"HIERARCHY\s+ROOT",
        ignored_options=("fps", "axes", "unit"),
    ),
    RecordingFormat(
        "TRC", "motorium.formats.trc_reader:read_trc", (".trc",), _TEXT_START + b"PathFileType"
    ),
    RecordingFormat("C3D", "motorium.formats.c3d_reader:read_c3d", (".c3d",), rb"\x02\x50"),
    RecordingFormat(
        "video",
        "motorium.trackers.video:read_video",
        (".mp4", ".avi", ".mov", ".mkv", ".webm", ".m4v", ".mpg", ".mpeg", ".wmv", ".gif"),
        ignored_options=("fps", "axes", "unit"),
    ),
    RecordingFormat("JSON", "", (".json", ".jsonl"), _TEXT_START + rb'[\[\s]*\{\s*"'),
    RecordingFormat("XML", "", (".xml",), _TEXT_START + rb"<\?xml"),
    RecordingFormat("ZIP or Excel", "", (".zip", ".xlsx"), rb"PK\x03\x04"),
    RecordingFormat("OptiTrack Motive CSV", "", (), _TEXT_START + b"Format Version,"),
)


def select_format(path: Path, columns: TableColumns) -> RecordingFormat:
    """Return the format with the file's signature, or else with its suffix.

    Any other file is a table if `columns` describes one, or if it has a skeleton CSV's header.

    Raises:
        RecordingError: The file is missing or unreadable, or its format is not supported.
    """
    if not path.exists():
        raise RecordingError("The recording does not exist.", path)
    if path.is_dir():
        return _ROSBAG2
    prefix = _read_prefix(path) if path.is_file() else b""  # A pipe can be read only once.
    matches = [f for f in RECORDING_FORMATS if f.signature and re.match(f.signature, prefix)]
    matches += [f for f in RECORDING_FORMATS if path.suffix.lower() in f.suffixes]
    if matches and matches[0].reader:
        return matches[0]
    if columns.references or (not matches and (not path.is_file() or has_skeleton_header(path))):
        return TABLE_FORMAT
    name = matches[0].name if matches else path.suffix or "no suffix"
    supported = (f"{f.name} ({' '.join(f.suffixes)})" for f in RECORDING_FORMATS if f.reader)
    raise RecordingError(
        f"Unsupported format ({name}). The supported formats are {', '.join(supported)}. Any"
        " other table of text can be read with a --layout file that describes its `columns`.",
        path,
    )


def _read_prefix(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            return file.read(_SIGNATURE_BYTES)
    except OSError as error:
        raise RecordingError(f"Cannot read the file: {error.strerror}.", path) from None
