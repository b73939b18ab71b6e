"""The speed of this checkout against the one that `--release` names, in one run.

Each version teaches its own memory and writes its own robot profile. Their runs alternate.
The `graph` table needs `make setup` in both checkouts, because their ROS messages differ.
"""

import json
import subprocess
import sys
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from operator import methodcaller
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np

from benchmarks.protocol import DATA_DIRECTORY
from benchmarks.spotting import build_action_set
from benchmarks.support.commands import measure_command, write_label_index, write_recording
from benchmarks.support.options import create_parser
from benchmarks.support.requirements import SETUP_SCRIPT
from benchmarks.support.robots import find_urdf
from benchmarks.support.tables import Row, print_table
from tests.helpers.oracles import REPOSITORY_ROOT

GOAL_COUNT = 3  # In each start of the graph, each for another action.
# Runs of each version, by table. The commands take a minute, and their CPU time varies little.
ROUND_COUNTS = {"commands": 1, "graph": 3}
PROBE_TIMEOUT_S = 180.0  # For one start of the graph and its goals, on a loaded machine.
GRAPH_MEASURES = (
    "`motorium up` until ready, wall time",
    "`motorium up` until ready, CPU time",
    "An action's first goal to its trajectory, wall time",
    "An action's first goal to its trajectory, CPU time",
)
HEADER = ("Measure", "Release", "This checkout", "Speedup")


class Workload(NamedTuple):
    """The inputs of the commands. The robot has collision meshes."""

    action_count: int
    recording_duration_s: int
    bvh_name: str
    robot_name: str


FULL_WORKLOAD = Workload(50, 120, "cmu/131_03.bvh", "tiago_dual")  # A dance of 9.2 s.
QUICK_WORKLOAD = Workload(
    2, 3, "bandai_namco/dataset-2_raise-up-left-hand_normal_002.bvh", "g1_29dof_rev_1_0"
)


@dataclass(frozen=True)
class Version:
    """A version of Motorium: the command that starts its Python, and its working directory."""

    python: Sequence[str]
    directory: Path

    @classmethod
    def from_checkout(cls, checkout: Path, directory: Path) -> "Version":
        """Use the checkout's own environment if it has one, and otherwise that of this process."""
        script, python = 'PYTHONPATH="$0/src:$PYTHONPATH" exec "$@"', sys.executable
        if checkout != REPOSITORY_ROOT and (checkout / SETUP_SCRIPT).is_file():
            script, python = f'source "$0/{SETUP_SCRIPT}" && {script}', "python"
        directory.mkdir()
        return cls(("bash", "-c", script, str(checkout), python), directory)

    def measure_command_s(self, *arguments: object) -> float:
        """Return the CPU time of `motorium`. Relative paths are in the working directory."""
        python = ("env", "--chdir", str(self.directory), *self.python)
        return measure_command(*arguments, python=python).cpu_time_s

    def measure_graph_s(self, actions: Sequence[str]) -> list[float]:
        """Return each of GRAPH_MEASURES, in a new ROS domain."""
        from motorium.ros.bringup.domain_isolation import isolate_ros_domain

        isolate_ros_domain()
        probe = ("-m", "benchmarks.support.graph_probe", self.directory / "actions", *actions)
        command = [*self.python, *probe]
        output = subprocess.check_output(command, cwd=REPOSITORY_ROOT, timeout=PROBE_TIMEOUT_S)
        return json.loads(output)


def format_comparison(title: str, release_s: float, current_s: float) -> Row:
    return title, f"{release_s:.3g} s", f"{current_s:.3g} s", f"{release_s / current_s:.2f}"


def measure_medians(
    versions: Sequence[Version], measure: Callable[[Version], object], round_count: int
) -> np.ndarray:
    """Return the median of `measure` for each version, over alternating runs."""
    return np.median([list(map(measure, versions)) for _ in range(round_count)], axis=0)


def iter_command_rows(
    versions: Sequence[Version], workload: Workload, directory: Path, round_count: int
) -> Iterator[Row]:
    recording_path = write_recording(directory, workload.recording_duration_s)
    bvh_path, urdf_path = DATA_DIRECTORY / "bvh" / workload.bvh_name, find_urdf(workload.robot_name)
    for version in versions:
        version.measure_command_s("teach", "dance", bvh_path.resolve(), "--memory=dance")
        version.measure_command_s("robot", "init", urdf_path, "--out=robot.yaml")
    dance = ("dance", "--memory=dance", "--robot=robot.yaml")
    commands = {
        f"`spot` of {workload.recording_duration_s} s": (
            "spot",
            recording_path,
            "--memory=actions",
        ),
        f"`perform` of {bvh_path.stem} on {workload.robot_name}": (
            "perform",
            *dance,
            "--out=dance.csv",
        ),
        "`export` of its GIF": ("export", *dance, "--out=dance.gif"),
    }
    for title, command in commands.items():
        measure = methodcaller("measure_command_s", *command)
        yield format_comparison(title, *measure_medians(versions, measure, round_count))


def iter_graph_rows(
    versions: Sequence[Version], actions: Sequence[str], round_count: int
) -> Iterator[Row]:
    medians_s = measure_medians(versions, methodcaller("measure_graph_s", actions), round_count)
    return map(format_comparison, GRAPH_MEASURES, *medians_s)


def main() -> None:
    parser = create_parser(__doc__)
    parser.add_argument("table", choices=ROUND_COUNTS)
    parser.add_argument("--rounds", type=int, help="runs of each version")
    options = parser.parse_args()
    if not options.release:
        parser.error("--release is required")
    workload = QUICK_WORKLOAD if options.quick else FULL_WORKLOAD
    round_count = 1 if options.quick else options.rounds or ROUND_COUNTS[options.table]
    action_count = workload.action_count
    with TemporaryDirectory() as workspace:
        directory = Path(workspace)
        versions = [
            Version.from_checkout(options.release.resolve(), directory / "release"),
            Version.from_checkout(REPOSITORY_ROOT, directory / "current"),
        ]
        index_path = write_label_index(directory, action_count)
        for version in versions:
            version.measure_command_s("teach", "--index", index_path, "--memory=actions")
        if options.table == "commands":
            title = f"CPU time with {action_count} actions"
            rows = iter_command_rows(versions, workload, directory, round_count)
        else:
            title = f"The graph with {action_count} actions"
            actions = list(build_action_set(action_count))[:GOAL_COUNT]
            rows = iter_graph_rows(versions, actions, round_count)
        print_table(title, HEADER, rows)


if __name__ == "__main__":
    main()
