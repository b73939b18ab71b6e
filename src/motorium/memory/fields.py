"""Type-checked access to parsed YAML. A missing key or a wrong type raises `ValueError`.

Every command reads the manifest, so its reader uses these functions and does not import pydantic.
"""

import reprlib
from contextlib import suppress
from typing import Any

from motorium.errors import StorageError
from motorium.memory.names import MAX_NAME_LENGTH, parse_name


def build_value_error(key: str, value: object, requirement: str) -> ValueError:
    """Build the error for a `value` of `key` that violates `requirement`."""
    return ValueError(f"key {key!r} must be {requirement}, got {reprlib.repr(value)}")


def get_value(entry: object, key: str) -> Any:
    """Return the value of a required key."""
    if not isinstance(entry, dict):
        raise ValueError(f"expected a mapping with key {key!r}, got {reprlib.repr(entry)}")
    if key not in entry:
        raise ValueError(f"required key {key!r} is missing")
    return entry[key]


def get_list(entry: object, key: str) -> list[Any]:
    """Return the value of a required key that holds a list."""
    if not isinstance(value := get_value(entry, key), list):
        raise build_value_error(key, value, "a list")
    return value


def parse_number[T: (int, float)](key: str, value: Any, number_type: type[T]) -> T:
    """Convert the `value` of `key` to `number_type`."""
    try:
        return number_type(value)
    except (OverflowError, TypeError, ValueError):
        raise build_value_error(key, value, f"of type {number_type.__name__}") from None


def parse_name_value(key: str, value: object) -> str:
    """Convert the `value` of `key` to a name. A scalar such as `7` is taken as text."""
    with suppress(StorageError):
        if not isinstance(value, dict | list | None):
            return parse_name(str(value))
    raise build_value_error(key, value, f"a name of 1 to {MAX_NAME_LENGTH} printable characters")


def ensure_list(value: Any) -> list[Any]:
    """Return `value` if it is a list, else a list that contains it."""
    return value if isinstance(value, list) else [value]
