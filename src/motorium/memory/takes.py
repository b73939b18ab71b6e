"""Takes: recorded demonstrations of an action, before and after they are stored."""

import re
import zlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import numpy as np

from motorium.body import Joint, Motion, is_tracked
from motorium.body.camera_tilt import level_recording
from motorium.errors import RecordingError, StorageError
from motorium.formats.csv_reader import read_csv_table
from motorium.formats.objects import ObjectCsvPlayback, has_orientation_columns
from motorium.formats.skeleton_csv import format_skeleton_csv, read_skeleton_csv
from motorium.memory import array_cache, checksums
from motorium.messages import NO_OBJECTS, Objects, Observation
from motorium.scene import Interaction, ProximityCondition, extract_interaction
from motorium.scene.legacy_interaction import extract_legacy_interaction
from motorium.utils.array_math import FloatArray

TAKES_DIRECTORY_NAME = "takes"
TAKE_PATH_PATTERN = re.compile(rf"{TAKES_DIRECTORY_NAME}/[0-9a-f]{{16}}\.csv")
_JOINT_COLUMN = re.compile(r"q\d+")
_TIME_TOLERANCE_S = 1e-5  # A spreadsheet's rounding may move a frame across a take's bound.
# Includes a hash of the joint names, so that a release with other joints cannot misread the cache.
_CACHE_SUFFIX = f"{zlib.crc32(str([joint.name for joint in Joint]).encode()):x}.frames"


@dataclass(frozen=True)
class NewTake:
    """A take to store: `recording` demonstrates `action` from `start` to `end`, in seconds.

    For an object action, `objects` has one element for each frame of the recording. For a take in
    joint space, `recording` is the robot's skeleton, and `joints` has its positions in each frame.

    Attributes:
        object_name: The handled object or its target, if the label names it.
        is_among_objects: The take shows no interaction, although objects were detected.
    """

    action: str
    recording: Motion
    start: float
    end: float
    subject: str = ""
    is_counter_example: bool = False
    objects: tuple[Objects, ...] = ()
    joints: Mapping[str, FloatArray] = field(default_factory=dict)
    object_name: str = ""
    is_among_objects: bool = False

    @property
    def motion(self) -> Motion:
        """The frames from `start` to `end`."""
        return self.recording.crop(self.start, self.end)


@dataclass(frozen=True)
class Take:
    """A stored take, loaded on first use. Its files are immutable and named by content hash.

    Attributes:
        checksum: Sum of the numeric cells, to distinguish reformatted from damaged files.
        joint_names: For a take in joint space, the robot's joints in the columns `q1`, `q2`...
        object_name: The handled object or its target, if the label named it.
    """

    skeleton_file: Path
    start: float
    end: float
    subject: str = ""
    objects_file: Path | None = None
    checksum: float | None = None
    joint_names: tuple[str, ...] = ()
    object_name: str = ""
    _interactions: dict[tuple[ProximityCondition, ...], Interaction | None] = field(
        default_factory=dict, init=False, repr=False, compare=False
    )

    @property
    def cache_key(self) -> str:
        """A key that identifies the frames and the bounds."""
        return f"{self.skeleton_file.stem}-{self.start!r}-{self.end!r}"

    @property
    def is_loaded(self) -> bool:
        """Whether `motion` has been loaded successfully."""
        return "motion" in vars(self)

    @cached_property
    def is_legacy(self) -> bool:
        """Whether release 0.1 stored this object take: later ones have orientation columns."""
        return bool(self.objects_file and not has_orientation_columns(self.objects_file))

    @cached_property
    def load_error(self) -> str:
        """The reason why the take cannot be loaded, or "" if it is valid."""
        try:
            _ = self.motion
        except RecordingError as error:
            return str(error)
        return ""

    @cached_property
    def recording(self) -> Motion:
        """All stored frames, including those outside the bounds.

        Raises:
            RecordingError: A file is missing or damaged.
        """
        cache_directory = self.skeleton_file.parent.with_name(array_cache.CACHE_DIRECTORY_NAME)
        values = array_cache.load_or_compute_array(
            None if self._is_reformatted else cache_directory,
            f"{self.skeleton_file.stem}.{_CACHE_SUFFIX}",
            self._read_packed_frames,
        )
        frame_count = len(values) // (1 + 3 * len(Joint))
        times, points = values[:frame_count], values[frame_count:]
        return Motion(times, points.reshape(frame_count, len(Joint), 3))

    @cached_property
    def motion(self) -> Motion:
        """The frames from `start` to `end`, leveled if they were stored with a tilt.

        Raises:
            RecordingError: A file is missing or damaged, or fewer than two frames are tracked.
        """
        tolerance_s = _TIME_TOLERANCE_S if self._is_reformatted else 0.0
        is_level = self.objects_file or self.joint_names
        recording = self.recording if is_level else level_recording(self.recording)
        motion = recording.crop(self.start - tolerance_s, self.end + tolerance_s)
        if is_tracked(motion.points).sum() < 2:
            message = f"Fewer than 2 frames are tracked from {self.start} to {self.end} s."
            raise RecordingError(message, self.skeleton_file)
        # Motions are compared by identity, and `cached_property` lets two threads compute one.
        shared_motion: Motion = vars(self).setdefault("motion", motion)
        return shared_motion

    def read_joint_positions(self) -> FloatArray:
        """Read the positions of `joint_names` in rad in each frame of `motion`.

        Raises:
            RecordingError: The file is missing or damaged.
        """
        frames = self.recording.times.searchsorted(self.motion.times)
        header, rows = read_csv_table(self.skeleton_file, "time")
        columns = [index for index, name in enumerate(header) if _JOINT_COLUMN.fullmatch(name)]
        if len(columns) != len(self.joint_names):
            message = f"Expected {len(self.joint_names)} joint columns, got {len(columns)}."
            raise RecordingError(message, self.skeleton_file)
        return np.array([row.parse_numbers(columns) for row in rows])[frames]

    def build_observations(self, motion: Motion) -> list[Observation]:
        """Pair each frame of `motion`, this take's `motion` or `recording`, with its objects."""
        player = ObjectCsvPlayback(self.objects_file) if self.objects_file else None
        return [
            Observation(stamp, points, objects=player.advance_to(stamp) if player else NO_OBJECTS)
            for stamp, points in zip(motion.times.tolist(), motion.points, strict=True)
        ]

    def get_interaction(self, conditions: tuple[ProximityCondition, ...]) -> Interaction | None:
        """Return the interaction under `conditions`, if any. Later revisions reuse the result.

        Raises:
            RecordingError: A file is missing or damaged.
        """
        if conditions not in self._interactions:
            self._interactions[conditions] = self._extract_interaction(conditions)
        return self._interactions[conditions]

    def _extract_interaction(self, conditions: Sequence[ProximityCondition]) -> Interaction | None:
        start, end = self.motion.times[[0, -1]].tolist()
        frames = self.build_observations(self.motion) if self.is_legacy else []
        return extract_legacy_interaction(frames, conditions) or extract_interaction(
            self.build_observations(self.recording),
            conditions,
            start,
            end,
            self.object_name,
            accept_ongoing_contact=True,
        )

    @cached_property
    def _is_reformatted(self) -> bool:
        """Whether a file's text has changed. Raises `RecordingError` if its values have too."""
        paths = [path for path in (self.skeleton_file, self.objects_file) if path]
        modified = [path for path in paths if not checksums.matches_file_name(path)]
        if modified and not checksums.matches_checksum(paths, self.checksum):
            raise RecordingError("The file has changed since it was stored.", modified[0])
        return bool(modified)

    def _read_packed_frames(self) -> FloatArray:
        """Read the skeleton file into one flat array: all times, then all joint positions."""
        frames = list(read_skeleton_csv(self.skeleton_file))
        points = np.full((len(frames), len(Joint), 3), np.nan)
        if frames:
            joints = [Joint[name.upper()] for name in frames[0].joint_names]
            points[:, joints] = [frame.positions for frame in frames]
        return np.concatenate([[frame.stamp for frame in frames], points.ravel()])


def format_take_csv(take: NewTake) -> str:
    """Return the text of the take's file: the skeleton's columns, then `q1`, `q2` and so on."""
    columns = {f"q{number}": column for number, column in enumerate(take.joints.values(), 1)}
    return format_skeleton_csv(take.recording, columns)


def check_take_number(name: str, take_number: int, take_count: int) -> None:
    """Raise `StorageError` unless `take_number` is in the range from 1 to `take_count`."""
    if not 1 <= take_number <= take_count:
        valid_range = f"takes 1 to {take_count}" if take_count > 1 else "one take"
        raise StorageError(f"{name!r} has {valid_range}, and no take {take_number}.")
