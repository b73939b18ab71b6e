"""Atomic, durable writes that tolerate a killed process, a full disk and a power failure."""

import fcntl
import os
import time
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

from motorium.utils.progress import track_progress


@contextmanager
def lock_directory(directory: Path) -> Iterator[None]:
    """Create `directory` if necessary and lock it exclusively. The lock ends with the process."""
    _create_directory(directory)
    with _open_directory(directory) as descriptor:
        fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield


def commit_files(files: Mapping[Path, bytes], manifest_path: Path, manifest: bytes) -> None:
    """Write and sync `files`, then replace the manifest that references them.

    The caller must hold the directory lock. On failure, the newly created files are removed.
    """
    temporary_path = manifest_path.with_name(".draft")  # The lock makes a fixed name safe.
    new_paths = [path for path in files if not path.exists()]
    directories = {path.parent for path in files}
    try:
        for directory in directories:
            _create_directory(directory)
        for path, data in track_progress(files.items(), "Storing", "files"):
            _write_file(temporary_path, data)
            temporary_path.replace(path)
        for directory in directories:
            _sync_directory(directory)
        _write_file(temporary_path, manifest)
        # Readers detect changes by mtime, and the file system's own clock is too coarse for that.
        min_mtime_ns = manifest_path.stat().st_mtime_ns + 1000 if manifest_path.exists() else 0
        os.utime(temporary_path, ns=(max(time.time_ns(), min_mtime_ns),) * 2)
        temporary_path.replace(manifest_path)
    except OSError:
        for path in (temporary_path, *new_paths):
            with suppress(OSError):
                path.unlink()
        raise
    _sync_directory(manifest_path.parent)


def delete_files(paths: Collection[Path]) -> None:
    """Delete `paths` durably, so that a power failure does not bring them back."""
    for path in paths:
        path.unlink(missing_ok=True)
    for directory in {path.parent for path in paths}:
        _sync_directory(directory)


def _write_file(path: Path, data: bytes) -> None:
    path.unlink(missing_ok=True)  # A file left by a killed writer may belong to another user.
    with path.open("xb") as file:
        file.write(data)
        file.flush()
        os.fsync(file.fileno())


def _create_directory(directory: Path) -> None:
    if not directory.is_dir():
        _create_directory(directory.parent)
        directory.mkdir(exist_ok=True)
        _sync_directory(directory.parent)


def _sync_directory(directory: Path) -> None:
    with _open_directory(directory) as descriptor:
        os.fsync(descriptor)


@contextmanager
def _open_directory(directory: Path) -> Iterator[int]:
    descriptor = os.open(directory, os.O_RDONLY)
    try:
        yield descriptor
    finally:
        os.close(descriptor)
