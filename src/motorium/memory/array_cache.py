"""On-disk cache of arrays that are derived from a memory. It may be deleted at any time."""

import zlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import numpy as np

from motorium.utils.array_math import FloatArray

CACHE_DIRECTORY_NAME = "cache"
_CRC_BYTES = 4  # A CRC-32 follows the data, so that a partial write is detected.


def load_or_compute_array(
    directory: Path | None, key: str, compute_array: Callable[[], FloatArray]
) -> FloatArray:
    """Return the cached result of `compute_array`, read-only.

    A missing or damaged entry is recomputed. A read-only or full disk only costs time.

    Args:
        directory: The cache directory, or None to bypass the cache.
        key: File name of the entry.
        compute_array: Returns a flat array that depends only on `key`.
    """
    if directory:
        with suppress(OSError):
            data = (directory / key).read_bytes()
            if data[-_CRC_BYTES:] == _compute_crc(key, memoryview(data)[:-_CRC_BYTES]):
                return np.frombuffer(data, "<f8", len(data) // 8)
    data = compute_array().astype("<f8").tobytes()
    if directory:
        with suppress(OSError):
            if not (directory / ".gitignore").exists():
                directory.mkdir(exist_ok=True)
                (directory / ".gitignore").write_text("*\n")
            (directory / key).write_bytes(data + _compute_crc(key, data))
    return np.frombuffer(data, "<f8")


def _compute_crc(key: str, data: bytes | memoryview) -> bytes:
    return zlib.crc32(data, zlib.crc32(key.encode())).to_bytes(_CRC_BYTES, "little")
