"""CPU time and memory of the graph over a long real stream, replayed at maximum rate.

The memory has precog's actions, four routines and a task. All processes are counted.
`--interval 3600` covers eight hours.
"""

import time
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from benchmarks.protocol import FRAME_RATE_HZ, PRECOG, load_takes_by_action
from benchmarks.support.live_graph import (
    PROCESS_LAYOUTS,
    create_workspace,
    iter_skeletons,
    run_graph,
)
from benchmarks.support.options import create_parser
from benchmarks.support.process_usage import read_resource_usage
from benchmarks.support.tables import Row, print_table
from motorium.body import Motion
from motorium.formats.skeleton_csv import format_skeleton_csv
from motorium.memory import Definitions, MemoryStore, Plan, PlanStep
from motorium.messages import ErrorCode, MotionStatus
from motorium.ros.bringup import process_specs

INTERVAL_COUNT = 8
INTERVAL_S = 180
START_TIMEOUT_S = 60.0  # For the player, on a loaded machine.
END_MARGIN_RATIO = 1 / 60  # An interval is over once an event is in this last fraction of it.
USAGE_POLL_PERIOD_S = 0.2


def store_plans(store: MemoryStore) -> None:
    """Store four routines of three actions each, and a task that consists of them."""
    steps = tuple(map(PlanStep, store.read().actions))
    routines = {f"routine {i}": Plan("routine", (steps[i : i + 3],)) for i in range(4)}
    task = Plan("task", (tuple(map(PlanStep, routines)),))
    store.store_definitions(Definitions(plans=routines | {"task": task}))


def write_recording(path: Path, interval_s: int) -> None:
    """Write the recording one interval at a time, to bound memory use."""
    stream = iter_skeletons()
    with path.open("w") as file:
        for index in range(INTERVAL_COUNT):
            frames = list(islice(stream, round(interval_s * FRAME_RATE_HZ)))
            motion = Motion.from_frames(
                [frame.stamp for frame in frames], [frame.positions for frame in frames]
            )
            text = format_skeleton_csv(motion)
            file.write(text.partition("\n")[2] if index else text)  # Only one header.


def iter_rows(workspace: Path, interval_s: int) -> Iterator[Row]:
    store_plans(MemoryStore(workspace / "memory"))
    write_recording(recording_path := workspace / "recording.csv", interval_s)
    event_stamps: list[float] = []
    error_codes: list[ErrorCode] = []

    def on_status(status: MotionStatus) -> None:
        if status.done:
            error_codes.append(status.error_code)

    with run_graph(workspace, PROCESS_LAYOUTS["motorium up"]) as (client, supervisor):
        client.on_event(lambda event: event_stamps.append(event.announced))
        client.on_status(on_status)
        command = process_specs.build_cli_command("replay", str(recording_path), "--rate", "0")
        player = supervisor.start_process(command, allow_exit=True)
        for number in range(1, INTERVAL_COUNT + 1):
            start_cpu_s, memory_mb = read_resource_usage()
            end_cpu_s, end_stamp = start_cpu_s, (number - END_MARGIN_RATIO) * interval_s
            deadline = time.monotonic() + START_TIMEOUT_S + interval_s
            while player.poll() is None and not (event_stamps and event_stamps[-1] > end_stamp):
                supervisor.check_processes()
                if time.monotonic() > deadline:
                    raise TimeoutError(f"Interval {number} is replayed slower than real time.")
                end_cpu_s, memory_mb = read_resource_usage()
                time.sleep(USAGE_POLL_PERIOD_S)
            goals = f"{error_codes.count(ErrorCode.OK)} of {len(error_codes)}"
            cpu_time = f"{end_cpu_s - start_cpu_s:.1f} s"
            yield number, cpu_time, f"{memory_mb:.0f} MB", len(event_stamps), goals


def main() -> None:
    parser = create_parser(__doc__)
    parser.add_argument(
        "--interval", type=int, default=INTERVAL_S, help="seconds of the stream in each row"
    )
    options = parser.parse_args()
    interval_s = 5 if options.quick else options.interval
    with create_workspace(load_takes_by_action(PRECOG.load_training_splits("3")[0])) as workspace:
        print_table(
            f"Intervals of {interval_s} s of the stream",
            ["Interval", "CPU time", "Memory", "Events so far", "Goals succeeded so far"],
            iter_rows(workspace, interval_s),
        )


if __name__ == "__main__":
    main()
