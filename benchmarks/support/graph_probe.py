"""Time one start of `motorium up`, and the first goal for each action.

Usage: python -m benchmarks.support.graph_probe MEMORY ACTION...

It prints both costs as JSON. It uses only the public interface, so it also runs in an earlier
release's environment. The caller isolates the ROS domain.
"""

import json
import signal
import subprocess
import sys
import time
from collections.abc import Sequence
from queue import SimpleQueue

import numpy as np

from benchmarks.support.process_usage import read_resource_usage
from motorium import Client

TRAJECTORY_TIMEOUT_S = 60.0
SETTLING_DELAY_S = 2.0  # Keeps the work of start-up out of the first goal.
GOAL_SPEED_FACTOR = 2.0  # Shortens the wait for each result.
PARENT_DEATH_PREFIX = ("setpriv", "--pdeathsig", "TERM", "--")  # In case this probe is killed.


def read_clocks_s() -> np.ndarray:
    """Return the monotonic time, and the CPU time of the graph's processes."""
    return np.array([time.monotonic(), read_resource_usage()[0]])


def measure_goals_s(client: Client, actions: Sequence[str]) -> np.ndarray:
    """Return the median wall and CPU time from a `perform` call at rest to its trajectory."""
    arrivals: SimpleQueue[np.ndarray] = SimpleQueue()
    client.on_trajectory(lambda _: arrivals.put(read_clocks_s()))
    time.sleep(SETTLING_DELAY_S)
    costs_s = []
    for action in actions:
        start = read_clocks_s()
        client.perform(action, speed=GOAL_SPEED_FACTOR)
        while (arrival := arrivals.get(timeout=TRAJECTORY_TIMEOUT_S))[0] < start[0]:
            pass  # It belongs to the previous goal.
        costs_s.append(arrival - start)
    return np.median(costs_s, axis=0)


def main(memory_path: str, *actions: str) -> None:
    command = [
        *PARENT_DEATH_PREFIX,
        sys.executable,
        "-m",
        "motorium",
        "up",
        "--memory",
        memory_path,
    ]
    with Client() as client:
        start = read_clocks_s()
        with subprocess.Popen(command, stdout=sys.stderr) as graph:
            try:
                client.wait_until_ready()
                costs_s = [*(read_clocks_s() - start), *measure_goals_s(client, actions)]
            finally:
                graph.send_signal(signal.SIGINT)
    print(json.dumps(costs_s))


if __name__ == "__main__":
    main(*sys.argv[1:])
