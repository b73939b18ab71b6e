"""Reader of the manifest, the index of a memory. docs/memory.md specifies its format."""

import math
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from typing import Any

from motorium.errors import StorageError
from motorium.memory import array_cache, plans
from motorium.memory.fields import build_value_error, get_list, get_value, parse_number
from motorium.memory.names import MAX_NAME_LENGTH, parse_name
from motorium.memory.reference_validation import disable_invalid_entries
from motorium.memory.snapshot import Memory
from motorium.memory.takes import TAKE_PATH_PATTERN, TAKES_DIRECTORY_NAME, Take
from motorium.utils.yaml_io import format_yaml, parse_yaml

FORMAT_VERSION = 1
MAX_MANIFEST_BYTES = 8_000_000
MAX_TAKE_COUNT = 20_000

# The sections that hold named entries, with the type of their entries.
ENTRY_SECTIONS = {
    "actions": "action",
    "counter_examples": "counter-example",
    "routines": "routine",
    "tasks": "task",
    "responses": "response",
    "conditions": "condition",
}
_OPTIONAL_SECTIONS = ("counter_examples", "conditions", "forgotten")
_MAX_REASON_LENGTH = 500  # An error may quote arbitrarily long input.

type ManifestDocument = dict[str, Any]


def read_manifest(path: Path) -> bytes:
    """Return the manifest at `path`, or that of an empty memory if the file does not exist."""
    try:
        with path.open("rb") as file:
            return file.read(MAX_MANIFEST_BYTES + 1)
    except FileNotFoundError:
        sections: ManifestDocument = {key: [] for key in (*ENTRY_SECTIONS, *_OPTIONAL_SECTIONS)}
        return format_yaml({"format": FORMAT_VERSION, "revision": 0} | sections).encode()


def parse_stored_manifest(content: bytes, path: Path) -> ManifestDocument:
    """Parse the `content` that was read from `path`, and check its format.

    Raises:
        StorageError: The file is damaged, or its format is newer than FORMAT_VERSION.
    """
    with convert_schema_errors(f"{path} is damaged"):
        document = parse_manifest(content)
        version = get_value(document, "format")
        if type(version) is not int or version < 1:
            raise build_value_error("format", version, "a positive integer")
    if version > FORMAT_VERSION:
        raise StorageError(
            f"{path} has format {version}, and this release reads up to"
            f" format {FORMAT_VERSION}; upgrade Motorium."
        )
    return document


def parse_manifest(content: bytes) -> ManifestDocument:
    """Parse a manifest into plain data. Raise `ValueError` if it is malformed or too large."""
    if len(content) > MAX_MANIFEST_BYTES:
        raise ValueError(f"the manifest exceeds the limit of {MAX_MANIFEST_BYTES:,} bytes")
    if not isinstance(document := parse_yaml(content), dict):
        raise ValueError(f"the top level must be a mapping, got {type(document).__name__}")
    return document | {key: [] for key in _OPTIONAL_SECTIONS if key not in document}


def build_memory(document: ManifestDocument, directory: Path, previous: Memory) -> Memory:
    """Build the memory that `document` describes, reusing the takes that `previous` has loaded.

    Raises:
        ValueError: The document is malformed or has more than MAX_TAKE_COUNT takes.
        StorageError: A name is invalid.
    """
    entries = {
        section: [(parse_entry_name(entry), entry) for entry in get_list(document, section)]
        for section in ENTRY_SECTIONS
    }
    name_counts = Counter(name for section in entries.values() for name, _ in section)
    if duplicates := [name for name, count in name_counts.items() if count > 1]:
        raise ValueError(f"two entries are named {duplicates[0]!r}")
    take_sections = (entries["actions"], entries["counter_examples"])
    take_count = sum(len(get_list(entry, "takes")) for _, entry in chain(*take_sections))
    if take_count > MAX_TAKE_COUNT:
        raise ValueError(f"{take_count:,} takes exceed the limit of {MAX_TAKE_COUNT:,}")

    loaded = {take: take for take in chain(*previous.takes_by_name.values()) if take.is_loaded}

    def parse_takes(entry: Any) -> tuple[Take, ...]:
        takes = (_parse_take(take_entry, directory) for take_entry in entry["takes"])
        return tuple(loaded.get(take, take) for take in takes)

    actions, counter_examples = (
        {name: parse_takes(entry) for name, entry in section if entry["takes"]}
        for section in take_sections
    )
    forgotten = get_list(document, "forgotten")
    memory = Memory(
        parse_number("revision", get_value(document, "revision"), int),
        actions,
        counter_examples,
        {
            name: _parse_plan(plan_type, entry)
            for plan_type, section in plans.PLAN_SECTIONS.items()
            for name, entry in entries[section]
        },
        {name: plans.parse_response(entry) for name, entry in entries["responses"]},
        {name: plans.parse_condition(name, entry) for name, entry in entries["conditions"]},
        tuple(parse_entry_name(get_value(record, "item")) for record in forgotten),
        directory / array_cache.CACHE_DIRECTORY_NAME,
        selected_takes={
            name: take_number
            for name, entry in entries["actions"]
            for take_number, take in enumerate(entry["takes"], 1)
            if take.get("selected")
        },
    )
    return disable_invalid_entries(memory)


def parse_entry_name(entry: Any) -> str:
    """Return an entry's name. A response's name joins other names, so it may be longer."""
    name = str(get_value(entry, "name"))
    return parse_name(name, MAX_MANIFEST_BYTES if "do" in entry else MAX_NAME_LENGTH)


@contextmanager
def convert_schema_errors(context: str, *error_types: type[Exception]) -> Iterator[None]:
    """Re-raise `ValueError` and `error_types` as a `StorageError` that starts with `context`."""
    converted_types: tuple[type[Exception], ...] = (ValueError, *error_types)
    try:
        yield
    except converted_types as error:
        raise StorageError(f"{context}: {str(error)[:_MAX_REASON_LENGTH].rstrip('.')}.") from None


def _parse_plan(plan_type: str, entry: Any) -> plans.Plan:
    if not (step_sequences := get_list(entry, "showings")):
        raise ValueError(f"key 'showings' of {entry['name']!r} is empty")
    return plans.Plan(plan_type, tuple(map(plans.parse_steps, step_sequences)))


def _parse_take(entry: Any, directory: Path) -> Take:
    start = parse_number("start", get_value(entry, "start"), float)
    end = parse_number("end", get_value(entry, "end"), float)
    if not math.isfinite(end - start):
        raise ValueError(f"keys 'start' and 'end' must be finite, got {start} and {end}")
    skeleton_file = directory / _get_take_path(entry, "file")
    objects_file = directory / _get_take_path(entry, "objects") if "objects" in entry else None
    checksum = parse_number("sum", entry["sum"], float) if "sum" in entry else None
    joint_names = tuple(map(str, get_list(entry, "joints"))) if "joints" in entry else ()
    subject, object_name = (str(entry.get(key, "")) for key in ("subject", "object"))
    return Take(
        skeleton_file, start, end, subject, objects_file, checksum, joint_names, object_name
    )


def _get_take_path(entry: Any, key: str) -> str:
    path = get_value(entry, key)
    if not isinstance(path, str) or not TAKE_PATH_PATTERN.fullmatch(path):
        raise build_value_error(key, path, f"{TAKES_DIRECTORY_NAME}/<16 hex digits>.csv")
    return path
