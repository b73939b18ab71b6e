"""Deletion of the recordings that edits have discarded, and of their cached data.

That the manifest does not reference a file is no reason to delete it: a Git stash, another branch
or another memory may. So each edit logs the files that it discards, and a purge deletes only those.
"""

import logging
import re
from collections.abc import Container
from pathlib import Path

from motorium.memory.array_cache import CACHE_DIRECTORY_NAME
from motorium.memory.atomic_write import delete_files
from motorium.memory.history import HISTORY_DIRECTORY_NAME
from motorium.memory.snapshot import Memory
from motorium.memory.takes import TAKE_PATH_PATTERN, TAKES_DIRECTORY_NAME

_DISCARD_LOG_PATH = f"{HISTORY_DIRECTORY_NAME}/discarded"  # One take path per line.
_CACHE_KEY_PATTERN = re.compile(r"[0-9a-f]{16}")  # A cache entry starts with its take's file stem.
_MAX_LISTED_FILE_COUNT = 10  # Keeps a warning short.


def describe_shared_files(skeleton_files: Container[Path], memory: Memory) -> list[str]:
    """Return a message for each take of `memory` that keeps one of `skeleton_files` in use."""
    return [
        f"Cannot erase {take.skeleton_file}: take {take_number} of {name!r} is the same recording;"
        " forget that first."
        for name, takes in memory.takes_by_name.items()
        for take_number, take in enumerate(takes, 1)
        if take.skeleton_file in skeleton_files
    ]


def encode_discard_log(directory: Path, manifest: bytes, new_manifest: bytes) -> dict[Path, bytes]:
    """Return the discard log to commit when `new_manifest` replaces `manifest`, if it changes."""
    logged = _read_discard_log(directory)
    discarded = (logged | _find_take_paths(manifest)) - _find_take_paths(new_manifest)
    content = "".join(f"{path}\n" for path in sorted(discarded)).encode()
    return {} if discarded == logged else {directory / _DISCARD_LOG_PATH: content}


def erase_discarded_takes(directory: Path, manifest: bytes) -> list[Path]:
    """Delete the discarded take files, and the cache entries that `manifest` does not need.

    Logs a warning for the recordings that remain although `manifest` does not reference them.

    Returns:
        The paths of the deleted take files.
    """
    referenced = _find_take_paths(manifest)
    stored = {
        f"{TAKES_DIRECTORY_NAME}/{p.name}" for p in directory.glob(f"{TAKES_DIRECTORY_NAME}/*")
    }
    unreferenced = set(filter(TAKE_PATH_PATTERN.fullmatch, stored)) - referenced
    discarded = unreferenced & _read_discard_log(directory)
    take_paths = [directory / path for path in sorted(discarded)]
    referenced_stems = {Path(path).stem for path in referenced}
    cache_paths = [
        path
        for path in directory.glob(f"{CACHE_DIRECTORY_NAME}/*")
        if (match := _CACHE_KEY_PATTERN.match(path.name)) and match[0] not in referenced_stems
    ]
    _log_remaining_files(
        [directory / path for path in sorted(unreferenced - discarded)],
        "no edit of this memory discarded them, so a Git stash or branch may reference them",
    )
    _log_remaining_files(
        [path.resolve() for path in take_paths if path.is_symlink() and path.exists()],
        "the memory had only symbolic links to them",
    )
    delete_files([*take_paths, *cache_paths])
    delete_files([directory / _DISCARD_LOG_PATH])  # Last, so that a failed purge can be completed.
    return take_paths


def _read_discard_log(directory: Path) -> set[str]:
    try:
        return _find_take_paths((directory / _DISCARD_LOG_PATH).read_bytes())
    except OSError:
        return set()


def _find_take_paths(content: bytes) -> set[str]:
    """Search the text, so that a path under an unknown key of a manifest is found too."""
    return set(TAKE_PATH_PATTERN.findall(content.decode(errors="replace")))


def _log_remaining_files(paths: list[Path], reason: str) -> None:
    if paths:
        listing = ", ".join(map(str, paths[:_MAX_LISTED_FILE_COUNT]))
        if len(paths) > _MAX_LISTED_FILE_COUNT:
            listing += f" and {len(paths) - _MAX_LISTED_FILE_COUNT} more"
        logging.getLogger("motorium").warning(
            "These recordings are not erased, since %s; delete them if unused: %s.", reason, listing
        )
