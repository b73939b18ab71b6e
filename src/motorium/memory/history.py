"""The undo and redo history: earlier manifests, kept beside the current one and ignored by Git.

Each record is keyed by a hash of the manifest to which it applies, and is written before that
manifest. A crash therefore leaves at worst a record that no manifest selects. Likewise, a manifest
that Git or a text editor has changed selects no record, so an undo never discards such a change.
"""

import gzip
import zlib
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from enum import StrEnum
from itertools import accumulate
from pathlib import Path
from typing import NamedTuple

from motorium.memory import atomic_write
from motorium.memory.checksums import compute_content_hash
from motorium.memory.manifest import MAX_MANIFEST_BYTES

HISTORY_DIRECTORY_NAME = "history"
MAX_RECORD_COUNT = 100  # The number of edits that can be undone.
MAX_HISTORY_BYTES = 100_000_000  # Limits the record count only if a manifest has several MB.
_MAX_DESCRIPTION_LENGTH = 300  # One edit may name thousands of entries.
_MAX_RECORD_BYTES = MAX_MANIFEST_BYTES + 4 * _MAX_DESCRIPTION_LENGTH + 1  # Decompressed UTF-8.
_COMPRESSION_LEVEL = 1  # The fastest, since every edit compresses a manifest.
_SEQUENCE_DIGIT_COUNT = 9  # File names sort by age, without relying on a clock.


class Direction(StrEnum):
    """A direction in the history. Its value is the suffix of a record's file name."""

    UNDO = "undo"
    REDO = "redo"

    @property
    def opposite(self) -> "Direction":
        """The other direction."""
        return Direction.REDO if self is Direction.UNDO else Direction.UNDO


class HistoryRecord(NamedTuple):
    """The one-line `description` of an edit, and the `manifest` that undoes or redoes it."""

    description: str
    manifest: bytes


class EditHistory:
    """The records of one memory. The caller of a method that deletes must hold the write lock."""

    def __init__(self, memory_directory: Path) -> None:
        self._directory = memory_directory / HISTORY_DIRECTORY_NAME

    def read_record(self, manifest: bytes, direction: Direction) -> HistoryRecord | None:
        """Return the record that applies to `manifest`, or None if it is missing or damaged."""
        for path in self._list_paths(_format_key(manifest, direction)):
            with suppress(OSError, EOFError, zlib.error), gzip.open(path) as file:
                description, _, content = file.read(_MAX_RECORD_BYTES + 1).partition(b"\n")
                if content:
                    return HistoryRecord(description.decode(errors="replace"), content)
        return None

    def iter_records(self, manifest: bytes, direction: Direction) -> Iterator[HistoryRecord]:
        """Yield the records that repeated steps in `direction` would apply, in that order."""
        for _ in range(MAX_RECORD_COUNT):
            if not (record := self.read_record(manifest, direction)):
                return
            yield record
            manifest = record.manifest

    def encode_records(
        self, manifest: bytes, records: Mapping[Direction, HistoryRecord]
    ) -> dict[Path, bytes]:
        """Return the files to commit with `manifest`, so that `records` apply to it."""
        gitignore_path = self._directory / ".gitignore"
        files = {} if gitignore_path.exists() else {gitignore_path: b"*\n"}
        numbers = (int(path.name[:_SEQUENCE_DIGIT_COUNT]) for path in self._list_paths())
        prefix = f"{max(numbers, default=0) + 1:0{_SEQUENCE_DIGIT_COUNT}}"
        for direction, (description, content) in records.items():
            if len(description) > _MAX_DESCRIPTION_LENGTH:
                description = f"{description[: _MAX_DESCRIPTION_LENGTH - 1]}…"
            path = self._directory / f"{prefix}-{_format_key(manifest, direction)}"
            files[path] = gzip.compress(f"{description}\n".encode() + content, _COMPRESSION_LEVEL)
        return files

    def delete_record(self, manifest: bytes, direction: Direction) -> None:
        """Delete the record that applies to `manifest`, if there is one."""
        _delete_obsolete_files(self._list_paths(_format_key(manifest, direction)))

    def delete_redo_records(self) -> None:
        """Delete the records of undone edits, which a new edit makes unreachable."""
        _delete_obsolete_files(self._list_paths(f"*.{Direction.REDO}"))

    def prune_records(self) -> None:
        """Delete the oldest undo records beyond MAX_RECORD_COUNT or MAX_HISTORY_BYTES."""
        paths = self._list_paths(f"*.{Direction.UNDO}")
        with suppress(OSError):
            total_sizes = accumulate(path.stat().st_size for path in paths[:MAX_RECORD_COUNT])
            _delete_obsolete_files(paths[sum(size <= MAX_HISTORY_BYTES for size in total_sizes) :])

    def erase_records(self) -> None:
        """Delete the whole history. Raise `OSError` if any of it remains."""
        atomic_write.delete_files(self._list_paths())

    def _list_paths(self, key_pattern: str = "*") -> list[Path]:
        """Return the paths of the records whose key matches, the newest first."""
        pattern = f"{'[0-9]' * _SEQUENCE_DIGIT_COUNT}-{key_pattern}"
        return sorted(self._directory.glob(pattern), reverse=True)


def _format_key(manifest: bytes, direction: Direction) -> str:
    return f"{compute_content_hash(manifest)}.{direction}"


def _delete_obsolete_files(paths: Iterable[Path]) -> None:
    """Delete obsolete records. The edit is committed by now, so a failure must not be raised."""
    for path in paths:
        with suppress(OSError):
            path.unlink()
