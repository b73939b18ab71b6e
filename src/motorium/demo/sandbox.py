"""A synthetic tracker and a simulated robot, so that the examples run without hardware."""

import subprocess
from contextlib import ExitStack
from functools import cached_property
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

from motorium.demo.synthetic_person import SYNTHETIC_ACTIONS, ActionKeyframes, SyntheticPerson

if TYPE_CHECKING:
    from motorium.ros.bringup.supervisor import ProcessSupervisor


class Sandbox(ExitStack):
    """Context manager that provides synthetic recordings and a graph isolated from real robots.

    Attributes:
        folder: A temporary directory, which is deleted on exit.
        memory: The memory directory of the graph.
    """

    def __init__(self) -> None:
        super().__init__()
        self.folder = Path(self.enter_context(TemporaryDirectory(prefix="motorium_")))
        self.memory = self.folder / "memory"
        self._seeds = count(1)

    def recording(
        self, *actions: str, pause: float = 1.0, repertoire: ActionKeyframes = SYNTHETIC_ACTIONS
    ) -> Path:
        """Write a bag in which a new synthetic person performs `actions`, `pause` seconds apart."""
        seed = next(self._seeds)
        path = self.folder / f"person_{seed}"
        return SyntheticPerson(seed).record_bag(path, actions, pause, repertoire)

    def up(self, *options: object) -> None:
        """Start `motorium up` with the built-in body. Any `Client` created later connects to it."""
        self._start_command("up", "--memory", self.memory, *options)

    def replay(self, recording: Path, *options: object) -> "subprocess.Popen[bytes]":
        """Start `motorium replay` as a substitute for a tracker."""
        return self._start_command("replay", recording, *options)

    def _start_command(self, *argv: object) -> "subprocess.Popen[bytes]":
        from motorium.ros.bringup import process_specs  # Some examples run without ROS.

        command = process_specs.build_cli_command(*map(str, argv))
        return self._supervisor.start_process([*command, "--ros-args", "--log-level", "error"])

    @cached_property
    def _supervisor(self) -> "ProcessSupervisor":
        from motorium.ros.bringup.domain_isolation import isolate_ros_domain
        from motorium.ros.bringup.supervisor import ProcessSupervisor

        isolate_ros_domain()
        return self.enter_context(ProcessSupervisor())
