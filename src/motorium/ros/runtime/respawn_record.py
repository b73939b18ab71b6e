"""The settings that a node had before it died, so that a respawn allows no more motion.

A back end creates one directory for each run of a graph, with an empty record for each node. A
record that is missing or unreadable therefore means a loss, and gives the most restrictive values.
"""

import json
import os
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from motorium.parameters.node_specs import ParameterValue, load_node_specs

RECORD_DIRECTORY_VARIABLE = "MOTORIUM_RESPAWN_DIRECTORY"
SCENE_RECORD_NAME = "planning_scene"
INSTANCE_RECORD_NAME = "object_instances"

# For these parameters a lower value allows less motion. These values apply if a record is lost.
_RESTRICTIVE_VALUES: Mapping[str, ParameterValue] = {
    "start_enabled": False,
    "imitate": False,
    "follow": False,
    "speed": 0.25,
}


def create_record_directory() -> TemporaryDirectory[str]:
    """Create the directory of one run. Its `name` is the value of RECORD_DIRECTORY_VARIABLE."""
    directory = TemporaryDirectory(prefix="motorium_respawn_", ignore_cleanup_errors=True)
    for record_name in (*load_node_specs(), SCENE_RECORD_NAME, INSTANCE_RECORD_NAME):
        Path(directory.name, f"{record_name}.json").write_text("{}")
    return directory


def get_record_path(record_name: str) -> Path | None:
    """Return the path of a record, or None in a process that no back end respawns."""
    directory = os.environ.get(RECORD_DIRECTORY_VARIABLE)
    return Path(directory, f"{record_name}.json") if directory else None


class RespawnRecord:
    """The last values of one node. It has no effect in a process that no back end respawns."""

    def __init__(self, node_name: str) -> None:
        self._path = get_record_path(node_name)
        self._values = _load_values(self._path) if self._path else {}

    def get_initial_value(self, name: str, launch_value: ParameterValue) -> ParameterValue:
        """Return the last value of a parameter, or `launch_value` if that allows less motion."""
        last_value = self._values.get(name, launch_value)
        return min(last_value, launch_value) if name in _RESTRICTIVE_VALUES else last_value

    def store_value(self, name: str, value: ParameterValue) -> None:
        """Record `value`. A failed or interrupted write leaves no readable record."""
        if not self._path or self._values.get(name) == value:
            return
        self._values[name] = value
        with suppress(OSError):
            self._path.unlink(missing_ok=True)
            self._path.write_text(json.dumps(self._values))


def _load_values(path: Path) -> dict[str, ParameterValue]:
    try:
        return dict(json.loads(path.read_text()))
    except (OSError, ValueError):
        return dict(_RESTRICTIVE_VALUES)
