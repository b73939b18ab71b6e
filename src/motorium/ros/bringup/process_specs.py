"""Back-end-independent description of a process, and the command lines that run it."""

import json
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from pathlib import Path

from ament_index_python import get_package_prefix

from motorium.parameters.node_specs import ParameterValue, load_node_specs

BRINGUP_PACKAGE = "motorium_bringup"
CLI_EXECUTABLE = "motorium"
EXIT_USAGE_ERROR = 2  # Exit status for invalid input, which a respawn would not fix.
RESPAWN_DELAY_S = 0.5  # Limits the restart rate of a process that crashes at start-up.
# A simulated robot is no hazard, so it starts enabled and at full speed.
SIMULATION_PARAMETERS: Mapping[str, ParameterValue] = {"start_enabled": True, "speed": 1.0}


class ExitPolicy(Enum):
    """The reaction of a back end to the exit of a process."""

    RESPAWN = auto()  # Restart it, but shut the graph down on EXIT_USAGE_ERROR.
    SHUTDOWN = auto()
    SHUTDOWN_ON_FAILURE = auto()
    IGNORE = auto()


@dataclass(frozen=True)
class ProcessSpec:
    """One process of the graph.

    Attributes:
        package: The ROS package of `executable`. Empty for a non-ROS program on the PATH.
        parameter_file: A ROS parameter file, which overrides `parameters`.
        prefix: A wrapper command that runs the process.
        environment: Variables in addition to those of the graph.
    """

    executable: str
    package: str = BRINGUP_PACKAGE
    parameters: Mapping[str, ParameterValue] = field(default_factory=dict)
    parameter_file: str = ""
    arguments: Sequence[str] = ()
    namespace: str = ""
    remappings: Mapping[str, str] = field(default_factory=dict)
    exit_policy: ExitPolicy = ExitPolicy.RESPAWN
    prefix: Sequence[str] = ()
    environment: Mapping[str, str] = field(default_factory=dict)

    def build_command(self, ros_arguments: Sequence[str] = ()) -> list[str]:
        """Return the command line. `ros_arguments` are appended for a ROS executable only."""
        if not self.package:
            return [*self.prefix, self.executable, *self.arguments]
        if self.executable == CLI_EXECUTABLE:
            program = build_cli_command()
        else:
            install_prefix = get_package_prefix(self.package)
            program = [str(Path(install_prefix, "lib", self.package, self.executable))]
        remappings = dict(self.remappings)
        if namespace := self.namespace.strip("/"):
            remappings["__ns"] = f"/{namespace}"
        own_arguments = format_ros_arguments(self.parameters, remappings)
        if self.parameter_file:
            own_arguments += ["--ros-args", "--params-file", self.parameter_file, "--"]
        return [*self.prefix, *program, *self.arguments, *own_arguments, *ros_arguments]


def get_stage_names() -> list[str]:
    """Return the node names of the five stages, in data-flow order."""
    return [name for name, spec in load_node_specs().items() if spec.is_stage]


def build_cli_command(*argv: str) -> list[str]:
    """Return a `motorium` command line that keeps the working directory out of `sys.path`."""
    return [sys.executable, "-c", "import sys; del sys.path[0]; import motorium.__main__", *argv]


def format_ros_arguments(
    parameters: Mapping[str, ParameterValue], remappings: Mapping[str, str] | None = None
) -> list[str]:
    """Return ROS arguments that set `parameters` on every node that declares them.

    Strings are quoted, so that ROS does not parse them as numbers or Booleans.
    """
    argv = ["--ros-args"]
    for name, value in parameters.items():
        argv += ["-p", f"{name}:={json.dumps(value, ensure_ascii=False)}"]
    for source, target in (remappings or {}).items():
        argv += ["-r", f"{source}:={target}"]
    return [*argv, "--"]


def validate_record_path(path: str) -> None:
    """Raise a RecordingError if the recorder could not create its bag. Empty is for no recorder."""
    if path:
        from motorium.formats.rosbag.session_writer import check_bag_creatable  # Slow to import.

        check_bag_creatable(Path(path).expanduser())


def to_absolute_path(path: str) -> str:
    """Return `path` independent of the working directory. An empty path stays empty."""
    return path and str(Path(path).expanduser().absolute())
