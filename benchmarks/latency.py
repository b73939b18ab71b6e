"""Latency of the graph against a baseline of relay nodes.

Each latency runs from a client's message or call to the trajectory's arrival at that client.
The relays publish messages that were recorded from the graph, in the same processes and order.
"""

import argparse
import random
import signal
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import Any, NamedTuple

import numpy as np
from std_srvs.srv import Trigger

from benchmarks.support import relay
from benchmarks.support.live_graph import (
    DISCOVERY_TIMEOUT_S,
    PROCESS_LAYOUTS,
    MessageQueue,
    ProcessLayout,
    compute_frame_stamp,
    create_workspace,
    drain_queue,
    publish_skeletons,
    run_graph,
    subscribe_raw,
)
from benchmarks.support.options import create_parser
from benchmarks.support.tables import Row, print_detail, print_table
from motorium.messages import ActionEvent
from motorium.ros import topics
from motorium.ros.bringup.supervisor import ProcessSupervisor
from motorium.ros.client import Client
from motorium.ros.runtime.polling import wait_until

FRAME_PERIOD_S = 1 / 90  # Three times real time, which leaves a third of the time to preplan.
FLOOD_PERIOD_S = 0.001
SAMPLE_COUNT = 40  # Of each latency.
MESSAGE_SAMPLE_COUNT = 3  # Messages from which the one of median size is chosen. Also a warm-up.
TRIGGER_INTERVAL_FRAMES = 20  # Between frames that pass through the whole relay chain.
STOP_DELAY_RANGE_S = (0.15, 0.35)  # From the start of a motion. It spans two window renewals.
SETTLING_DELAY_S = 0.15  # Keeps the messages of a stop out of the next sample.
REACTION_TIMEOUT_S = 2.0  # From an event to its trajectory.
SAMPLE_TIMEOUT_S = 20.0  # For an event in the stream, or for a planned trajectory.


class Sample(NamedTuple):
    """The wall-clock times of a cause and of its motion's arrival, and that serialized motion."""

    start_time: float
    end_time: float
    motion: bytes


type Measurement = Callable[[int], list[Sample]]  # Returns that many samples.


def select_median_message(messages: Sequence[bytes]) -> bytes:
    """Return the message of median size."""
    return sorted(messages, key=len)[len(messages) // 2]


def start_relays(supervisor: ProcessSupervisor, workspace: Path, layout: ProcessLayout) -> None:
    for names in layout:
        supervisor.start_process(
            [sys.executable, "-m", "benchmarks.support.relay", str(workspace), *names]
        )


def record_messages(workspace: Path, motion_topic: topics.Topic, measure: Measurement) -> None:
    """Store a message of median size from each topic during `measure`, for the relays.

    The motion of a sample is stored for `motion_topic`, with the window that arrived with it.
    """
    with Client() as client:  # Its subscriptions end with it, so they slow no later sample.
        queues = {topic.name: subscribe_raw(client, topic) for topic in relay.PIPELINE_TOPICS[1:-1]}
        window_queue = subscribe_raw(client, topics.JOINT_TRAJECTORY)
        client.wait_until_ready()
        samples = measure(MESSAGE_SAMPLE_COUNT)
    for name, queue in queues.items():
        if messages := [data for _, data in drain_queue(queue)]:
            (workspace / name).write_bytes(select_median_message(messages))
    windows = drain_queue(window_queue)
    first_windows = [min(windows, key=lambda w: abs(w[0] - s.end_time))[1] for s in samples]
    relay.get_window_path(workspace, motion_topic).write_bytes(select_median_message(first_windows))
    motion = select_median_message([sample.motion for sample in samples])
    (workspace / motion_topic.name).write_bytes(motion)


def measure_reactions(client: Client, trajectories: MessageQueue, count: int) -> list[Sample]:
    """Return a sample from each frame that completes a recognition to its trajectory.

    Each motion is stopped at once, so that the robot is idle, in a new pose, for the next event.
    """
    events: SimpleQueue[ActionEvent] = SimpleQueue()
    client.on_event(events.put)
    arrivals: dict[float, tuple[float, bytes]] = {}  # By the stamp of the frame.

    def record_arrivals() -> None:
        while len(arrivals) < count and time.monotonic() < deadline:
            time.sleep(SETTLING_DELAY_S)
            client.enable()
            drain_queue(trajectories)
            drain_queue(events)
            event = events.get(timeout=SAMPLE_TIMEOUT_S)
            try:
                arrivals[round(event.announced, 6)] = trajectories.get(timeout=REACTION_TIMEOUT_S)
            except Empty:
                print_detail(f"No trajectory within {REACTION_TIMEOUT_S:g} s of event {event}.")
            time.sleep(STOP_DELAY_RANGE_S[0])
            client.stop()

    deadline = time.monotonic() + count * SAMPLE_TIMEOUT_S
    with ThreadPoolExecutor(1) as pool:
        recorder = pool.submit(record_arrivals)
        publish_times = publish_skeletons(client, FRAME_PERIOD_S, recorder.done)
        recorder.result()
    return [Sample(publish_times[stamp], *arrival) for stamp, arrival in arrivals.items()]


def measure_baseline_reactions(workspace: Path, layout: ProcessLayout, count: int) -> list[Sample]:
    """Return a sample from each trigger frame to its trajectory, through the relay nodes."""
    with ProcessSupervisor() as supervisor, Client() as client:
        start_relays(supervisor, workspace, layout)
        trajectories = subscribe_raw(client, topics.PLANNED_TRAJECTORY)
        frame_count = round(DISCOVERY_TIMEOUT_S / FRAME_PERIOD_S) + count * TRIGGER_INTERVAL_FRAMES
        trigger_stamps = set(
            map(compute_frame_stamp, range(0, frame_count, TRIGGER_INTERVAL_FRAMES))
        )
        publish_times = publish_skeletons(
            client,
            FRAME_PERIOD_S,
            lambda: trajectories.qsize() >= MESSAGE_SAMPLE_COUNT + count,
            trigger_stamps,
            timeout_s=frame_count * FRAME_PERIOD_S,
        )
    trigger_times = [publish_times[stamp] for stamp in trigger_stamps & set(publish_times)]
    return [
        Sample(max(start for start in trigger_times if start < end_time), end_time, motion)
        for end_time, motion in drain_queue(trajectories)[MESSAGE_SAMPLE_COUNT:]
    ]


def measure_stops(
    client: Client, supervisor: ProcessSupervisor, workspace: Path, count: int
) -> tuple[list[Sample], list[Sample]]:
    """Return the samples of `stop` and of the baseline service.

    They are called alternately, in mid-motion, while a tracker publishes at 1 kHz.
    """
    stop_service = client.node.create_client(Trigger, "stop")
    baseline_service = client.node.create_client(Trigger, relay.BASELINE_STOP_SERVICE)
    trajectories = subscribe_raw(client, topics.PLANNED_TRAJECTORY)
    baseline_trajectories = subscribe_raw(client, relay.BASELINE_MOTION_TOPIC)
    client.set(imitate=False)
    client.stop()
    flood_process = supervisor.start_process(
        [sys.executable, "-m", "benchmarks.latency", "--flood"]
    )

    def measure_stop(service: Any, queue: MessageQueue) -> Sample:
        wait_until(service.service_is_ready, service.srv_name, DISCOVERY_TIMEOUT_S)
        time.sleep(SETTLING_DELAY_S)
        client.enable()
        drain_queue(trajectories)
        client.perform("msr high_arm_wave 0", wait=False)
        trajectories.get(timeout=SAMPLE_TIMEOUT_S)
        time.sleep(random.uniform(*STOP_DELAY_RANGE_S))
        call_time = time.time()
        service.call_async(Trigger.Request())
        sample = Sample(call_time, *queue.get(timeout=SAMPLE_TIMEOUT_S))
        client.stop()
        return sample

    record_messages(
        workspace,
        relay.BASELINE_MOTION_TOPIC,
        lambda count: [measure_stop(stop_service, trajectories) for _ in range(count)],
    )
    start_relays(supervisor, workspace, [["stop", "kinematic_controller"]])
    samples, baseline_samples = [], []
    for _ in range(1 + count):  # The first pair waits for discovery, so it is discarded.
        samples.append(measure_stop(stop_service, trajectories))
        baseline_samples.append(measure_stop(baseline_service, baseline_trajectories))
    supervisor.stop_process(flood_process, signal.SIGKILL)
    return samples[1:], baseline_samples[1:]


def flood_skeletons() -> None:
    """Publish skeletons at 1 kHz until the process is killed."""
    with Client() as client:
        publish_skeletons(client, FLOOD_PERIOD_S, lambda: False)


def format_latencies(title: str, *sample_lists: Sequence[Sample]) -> Row:
    graph_ms, baseline_ms = (
        1e3 * np.percentile([sample.end_time - sample.start_time for sample in samples], [50, 99])
        for samples in sample_lists
    )
    pairs = graph_ms, baseline_ms, graph_ms / baseline_ms
    return title, *(f"{p50:.1f} / {p99:.1f}" for p50, p99 in pairs)


def iter_rows(workspace: Path, layout_names: list[str], sample_count: int) -> Iterator[Row]:
    for name in layout_names:
        layout = PROCESS_LAYOUTS[name]
        with run_graph(workspace, layout) as (client, _):
            measure = partial(
                measure_reactions, client, subscribe_raw(client, topics.PLANNED_TRAJECTORY)
            )
            record_messages(workspace, topics.PLANNED_TRAJECTORY, measure)
            samples = measure(sample_count)
        yield format_latencies(
            f"Reaction, in the processes of `{name}`",
            samples,
            measure_baseline_reactions(workspace, layout, sample_count),
        )
    with run_graph(workspace, PROCESS_LAYOUTS["motorium up"]) as graph:
        yield format_latencies("`stop`", *measure_stops(*graph, workspace, sample_count))


def main() -> None:
    parser = create_parser(__doc__)
    parser.add_argument("--flood", action="store_true", help=argparse.SUPPRESS)
    parser.add_argument("--samples", type=int, default=SAMPLE_COUNT, help="for each latency")
    options = parser.parse_args()
    if options.flood:
        flood_skeletons()
        return
    sample_count = 2 if options.quick else options.samples
    with create_workspace() as workspace:
        print_table(
            f"Latency in ms, p50 / p99 of {sample_count} samples",
            ["Measure", "Motorium", "Bare rclpy", "Ratio"],
            iter_rows(
                workspace, list(PROCESS_LAYOUTS)[: 1 if options.quick else None], sample_count
            ),
        )


if __name__ == "__main__":
    main()
