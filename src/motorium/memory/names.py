"""Normalization and validation of entry names."""

import unicodedata

from motorium.errors import StorageError

MAX_NAME_LENGTH = 100
# The zero-width non-joiner and joiner are not printable, but occur in Persian and in emoji.
_JOINER_DELETIONS = dict.fromkeys((0x200C, 0x200D))


def normalize_name(text: str) -> str:
    """Return the canonical form of a name: stripped, in Unicode NFC."""
    return unicodedata.normalize("NFC", text.strip())


def parse_name(text: str, max_length: int = MAX_NAME_LENGTH) -> str:
    """Validate `text` as a name and return its canonical form.

    Raises:
        StorageError: The name is empty, longer than `max_length` or not printable.
    """
    name = normalize_name(text)
    if not 0 < len(name) <= max_length or not name.translate(_JOINER_DELETIONS).isprintable():
        raise StorageError(
            f"A name must be 1 to {max_length:,} printable characters,"
            f" got {text[:MAX_NAME_LENGTH]!r}."
        )
    return name


def build_name_conflict_error(name: str, entry_type: str) -> StorageError:
    """Build the error for a `name` that an entry of `entry_type` already has."""
    article = "an" if entry_type == "action" else "a"
    return StorageError(f"{name!r} is already the name of {article} {entry_type}.")
