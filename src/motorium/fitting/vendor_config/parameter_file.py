"""Reading of a ROS parameter file, and of the values in it."""

import math
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from motorium.errors import ProfileError
from motorium.robot.resource_resolver import read_description_file
from motorium.utils.yaml_io import parse_yaml

type Parameters = Mapping[str, Any]


@contextmanager
def report_errors(file_type: str, path: Path) -> Iterator[None]:
    """Convert a ValueError into a ProfileError that names the file."""
    try:
        yield
    except ValueError as error:
        raise ProfileError(f"Invalid {file_type} {path}: {error}.") from None


def read_sections(file_type: str, path: Path) -> list[tuple[str, Parameters]]:
    """Return every mapping of the YAML file with its key, without a namespace, outermost first.

    A node's `ros__parameters` take the node's name, and keys such as `a.b` are nested.
    """
    with report_errors(file_type, path):
        sections = [("", _nest_keys(parse_yaml(read_description_file(file_type, path))))]
        if not isinstance(sections[0][1], dict):
            raise ValueError("expected a mapping of ROS parameters")
    for parent_name, section in sections:
        sections += [
            (parent_name if key == "ros__parameters" else key.rpartition("/")[2], value)
            for key, value in section.items()
            if isinstance(value, dict)
        ]
    return sections


def parse_number(name: str, value: object) -> float:
    """Return `value` as a finite number. YAML 1.1 parses `1e-3` as a string."""
    with suppress(OverflowError, ValueError):
        if math.isfinite(number := float(str(value))):
            return number
    raise ValueError(f"{name} must be a finite number, got {value!r}")


def _nest_keys(value: Any) -> Any:
    if not isinstance(value, dict):
        return value
    nested: dict[str, Any] = {}
    for key, item in value.items():
        *parents, name = str(key).split(".")
        if name == "ros__parameters" and not isinstance(item, dict | None):
            raise ValueError(f"ros__parameters must be a mapping, got {item!r}")
        section = nested
        for parent in parents:
            if not isinstance(section := section.setdefault(parent, {}), dict):
                raise ValueError(f"key {key!r} conflicts with the value of {parent!r}")
        section[name] = _nest_keys(item)
    return nested
