"""Opens a bag for reading, and recovers one that a killed recorder left unfinished.

Recovery relies on internals of `rosbags`: the path methods that it calls, and `messages_scan`.
"""

import io
import logging
import re
import shutil
import sqlite3
import struct
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, BinaryIO

from rosbags.rosbag2 import Reader

from motorium.errors import RecordingError

URI_RESERVED_CHARACTERS = set("#?%")  # `rosbags` passes a path to sqlite as an unquoted URI.

_STORAGE_SUFFIXES = (".mcap", ".db3")
_MCAP_MAGIC = b"\x89MCAP0\r\n"
_RECORD_HEADER = struct.Struct("<BQ")  # Opcode and content length.
_CHUNK_HEADER = struct.Struct("<28xI8x")  # Unpacks only the length of the compression's name.
_CHUNK_OPCODE = 0x06
_FOOTER_OPCODE = 0x02
_FOOTER_WITHOUT_INDEX = _RECORD_HEADER.pack(_FOOTER_OPCODE, 20) + bytes(20) + _MCAP_MAGIC
_MAX_PARTIAL_CHUNK_BYTES = 1 << 28  # Bounds the memory used for a truncated chunk.


@contextmanager
def open_bag_readers(bag_path: Path) -> Iterator[list[Reader]]:
    """Open readers for the bag's files, in order. Log a warning if the bag needs recovery.

    Raises:
        RecordingError: The directory contains no bag. Errors of `rosbags` also propagate.
    """
    files = [bag_path]
    if bag_path.is_dir():
        files = [file for file in bag_path.iterdir() if file.suffix in _STORAGE_SUFFIXES]
        files.sort(key=lambda file: list(map(int, re.findall(r"\d+", file.stem))))
    metadata = bag_path / "metadata.yaml"
    is_indexed = bag_path.is_file() or (metadata.is_file() and metadata.stat().st_size > 0)
    if not is_indexed and not files:
        raise RecordingError("Not a rosbag2: it has no metadata.yaml, .mcap or .db3.", bag_path)
    with ExitStack() as stack:
        paths = [_recover_file(file, stack) for file in files]
        is_intact = is_indexed and paths == files
        if not is_intact:
            warning = "%s was never closed; reading as much as was written."
            logging.getLogger("motorium").warning(warning, bag_path)
        if any(f.suffix == ".db3" and URI_RESERVED_CHARACTERS & set(str(f)) for f in files):
            paths = [_create_uri_safe_link(path, stack) for path in paths if path]
        elif is_intact:
            paths = [bag_path]
        readers = [stack.enter_context(Reader(path)) for path in paths if path]
        for reader in readers:
            storage: Any = reader.storage
            if isinstance(reader.path, _RecoveredMcapPath):
                storage.messages = storage.messages_scan  # A recorder's threads write out of order.
        yield readers


def _recover_file(file: Path, stack: ExitStack) -> Any:
    """Return `file` if it is intact, None if it is empty, or else a path-like repaired version."""
    if not file.stat().st_size:
        return None
    if file.suffix == ".mcap":
        return _recover_mcap(file)
    journals = [path for end in ("-wal", "-journal") if (path := Path(f"{file}{end}")).is_file()]
    if not any(journal.stat().st_size for journal in journals):
        return file
    directory = Path(stack.enter_context(TemporaryDirectory()))
    for path in (file, *journals):  # Opening a database applies its journal, so open a copy.
        shutil.copyfile(path, directory / path.name.replace(file.name, "bag.db3"))
    with closing(sqlite3.connect(directory / "bag.db3")) as database:
        database.execute("PRAGMA journal_mode = DELETE")
    return directory / "bag.db3"


def _create_uri_safe_link(file: Path, stack: ExitStack) -> Path:
    link = Path(stack.enter_context(TemporaryDirectory()), "bag.db3")
    link.symlink_to(file.resolve())
    return link


def _recover_mcap(file: Path) -> "Path | _RecoveredMcapPath":
    """Return `file`, or a view of its complete records with a footer if it is truncated."""
    size = file.stat().st_size
    with file.open("rb") as stream:
        is_mcap = stream.read(len(_MCAP_MAGIC)) == _MCAP_MAGIC
        stream.seek(max(size - len(_MCAP_MAGIC), len(_MCAP_MAGIC)))
        if not is_mcap or stream.read() == _MCAP_MAGIC:
            return file
        end_offset = _find_end_of_records(stream, len(_MCAP_MAGIC), size)
        stream.seek(end_offset)
        partial = stream.read(_MAX_PARTIAL_CHUNK_BYTES)
    # The records inside a truncated, uncompressed chunk are also valid at the top level.
    records = b""
    start = _RECORD_HEADER.size + _CHUNK_HEADER.size
    is_chunk = len(partial) > start and partial[0] == _CHUNK_OPCODE
    if is_chunk and not _CHUNK_HEADER.unpack_from(partial, _RECORD_HEADER.size)[0]:
        records = partial[start : _find_end_of_records(io.BytesIO(partial), start, len(partial))]
    return _RecoveredMcapPath(file, end_offset, records + _FOOTER_WITHOUT_INDEX)


def _find_end_of_records(stream: BinaryIO, offset: int, size: int) -> int:
    """Return the end offset of the last complete record, scanning from `offset`."""
    while offset + _RECORD_HEADER.size <= size:
        stream.seek(offset)
        opcode, length = _RECORD_HEADER.unpack(stream.read(_RECORD_HEADER.size))
        if opcode in (0, _FOOTER_OPCODE) or offset + _RECORD_HEADER.size + length > size:
            break
        offset += _RECORD_HEADER.size + length
    return offset


@dataclass(frozen=True)
class _RecoveredMcapPath:
    """A path-like view for `rosbags` of `file` up to `end_offset`, then `tail`, without a copy."""

    file: Path
    end_offset: int
    tail: bytes

    def __getattr__(self, name: str) -> Any:
        return getattr(self.file, name)

    def open(self, _mode: str) -> BinaryIO:
        return io.BufferedReader(_RecoveredMcapStream(self))


class _RecoveredMcapStream(io.FileIO):
    """The raw byte stream of a `_RecoveredMcapPath`."""

    def __init__(self, path: _RecoveredMcapPath) -> None:
        super().__init__(path.file)
        self._end_offset, self._tail = path.end_offset, path.tail

    def seek(self, offset: int, whence: int = io.SEEK_SET, /) -> int:
        if whence == io.SEEK_END:
            return super().seek(self._end_offset + len(self._tail) + offset)
        return super().seek(offset, whence)

    def readinto(self, buffer: Any, /) -> int:
        if (tail_offset := self.tell() - self._end_offset) < 0:
            return super().readinto(memoryview(buffer)[:-tail_offset]) or 0
        data = self._tail[tail_offset : tail_offset + len(buffer)]
        buffer[: len(data)] = data
        self.seek(len(data), io.SEEK_CUR)
        return len(data)

    def readall(self) -> bytes:
        return io.RawIOBase.readall(self)

    def read(self, size: int | None = -1, /) -> bytes:
        return io.RawIOBase.read(self, -1 if size is None else size) or b""
