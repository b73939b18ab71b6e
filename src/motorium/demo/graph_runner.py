"""The output directory of a demo, and its ROS graph, which is isolated from any real robot."""

import shutil
import signal
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from motorium.errors import MotoriumError
from motorium.robot.profile import RobotProfile
from motorium.ros.bringup.domain_isolation import isolate_ros_domain
from motorium.ros.bringup.gazebo_config import resolve_gazebo_config
from motorium.ros.bringup.process_graph import Body, GraphConfig, build_process_specs
from motorium.ros.bringup.supervisor import ProcessSupervisor
from motorium.ros.client import Client
from motorium.ros.runtime import polling

_MARKER_FILE = "SYNTHETIC.txt"  # Identifies a directory that the demo may delete.
_MARKER_TEXT = "The people recorded here are synthetic. Each demo run replaces this directory.\n"
_GRAPH_TIMEOUT_S = 60.0  # Gazebo is slow to start on a loaded machine.


def reset_output_directory(directory: Path) -> None:
    """Create `directory`, replacing the output of an earlier demo run.

    Raises:
        MotoriumError: `directory` exists and was not created by the demo.
    """
    if (directory / _MARKER_FILE).exists():
        shutil.rmtree(directory)
    elif directory.exists():
        raise MotoriumError(f"'{directory}' exists and is not demo output; choose another --out.")
    directory.mkdir(parents=True)
    (directory / _MARKER_FILE).write_text(_MARKER_TEXT, encoding="utf-8")


@dataclass(frozen=True)
class DemoGraph:
    """A running graph and a client that is connected to it."""

    client: Client
    processes: ProcessSupervisor

    def wait_until(self, condition: Callable[[], object], event: str, timeout_s: float) -> None:
        """Supervise the processes until `condition` is true. `event` names it in a timeout.

        Raises:
            MotoriumError: A required process has exited, or `timeout_s` has elapsed.
        """
        polling.wait_until(condition, event, timeout_s, self._supervise_for)

    def _supervise_for(self, duration_s: float) -> None:
        self.processes.check_processes()
        time.sleep(duration_s)


@contextmanager
def run_demo_graph(
    directory: Path, parameters: Mapping[str, Any], gazebo: bool, gui: bool, world: str = ""
) -> Iterator[DemoGraph]:
    """Run the graph of `motorium up` on the memory in `directory`, and yield it when ready."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # Unwind, which stops the nodes.
    isolate_ros_domain()
    profile = parameters.get("robot", "")
    config = GraphConfig(
        Body.GAZEBO if gazebo else Body.BUILTIN,
        RobotProfile.load(profile),
        {"memory": str(directory / "memory"), **parameters},
        gazebo=resolve_gazebo_config(profile, world, gui) if gazebo else None,
    )
    log_path = directory / "nodes.log"
    with (
        log_path.open("w") as log_file,
        ProcessSupervisor(log_file) as processes,
        Client(timeout=_GRAPH_TIMEOUT_S) as client,
    ):
        processes.start_processes(build_process_specs(config))
        graph = DemoGraph(client, processes)
        graph.wait_until(lambda: client.ready, f"the graph; see {log_path}", _GRAPH_TIMEOUT_S)
        client.wait_until_ready()
        yield graph
