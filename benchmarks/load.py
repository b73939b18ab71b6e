"""CPU load of the graph of `motorium up`, with 50 actions and real streams at 30 Hz.

All processes are counted, including the kinematic controller and the workers.
"""

import time
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

from benchmarks.protocol import FRAME_RATE_HZ
from benchmarks.support.live_graph import (
    DISCOVERY_TIMEOUT_S,
    PROCESS_LAYOUTS,
    create_workspace,
    publish_skeletons,
    run_graph,
)
from benchmarks.support.options import create_parser
from benchmarks.support.process_usage import read_resource_usage
from benchmarks.support.tables import Row, print_table
from motorium.messages import ActionEvent
from motorium.ros import topics
from motorium.ros.client import Client
from motorium.ros.runtime.polling import wait_until
from motorium.ros.transport.message_conversion import ENCODER

MEASUREMENT_DURATION_S = 10
SETTLING_DELAY_S = 2  # Keeps start-up, or the previous scenario, out of the next one.
PERSON_COUNT = 6  # The most that recognition tracks.
JOINT_STATE_PERIOD_S = 0.001  # As from a fast driver.


def publish_joint_states(client: Client, deadline: float) -> None:
    """Republish the stationary robot's joint state at 1 kHz until `deadline`."""
    topic = topics.JOINT_STATES
    messages: list[Any] = []
    client.listen(topic, messages.append)
    publisher = client.node.create_publisher(topic.message_type, topic.name, 10)
    wait_until(lambda: messages, "a joint state", DISCOVERY_TIMEOUT_S)
    message = messages[-1]
    while time.monotonic() < deadline:
        message.header.stamp = ENCODER.encode_time(time.time())
        publisher.publish(message)
        time.sleep(-time.time() % JOINT_STATE_PERIOD_S)
    client.node.destroy_publisher(publisher)


def publish_people(client: Client, deadline: float, person_count: int = 1) -> None:
    publish_skeletons(
        client, 1 / FRAME_RATE_HZ, lambda: time.monotonic() > deadline, person_count=person_count
    )


def wait_until_deadline(_client: Client, deadline: float) -> None:
    time.sleep(deadline - time.monotonic())


# Each scenario's parameters, and its workload until a monotonic deadline.
SCENARIOS: dict[str, tuple[dict[str, bool], Callable[[Client, float], None]]] = {
    "Idle": ({}, wait_until_deadline),
    "Recognizing one person": ({}, publish_people),
    f"Recognizing {PERSON_COUNT} people": ({}, partial(publish_people, person_count=PERSON_COUNT)),
    "Imitating one person": ({"imitate": True}, publish_people),
    "Live mirroring": ({"follow": True}, publish_people),
    # Last, because a second publisher of joint states blocks motion.
    "Idle, with joint states at 1 kHz": ({}, publish_joint_states),
}


def iter_rows(client: Client, duration_s: float) -> Iterator[Row]:
    events: list[ActionEvent] = []
    client.on_event(events.append)
    for name, (parameters, run_workload) in SCENARIOS.items():
        client.set(**{"imitate": False, "follow": False} | parameters)
        time.sleep(SETTLING_DELAY_S)
        events.clear()
        start_time, (start_cpu_s, _) = time.monotonic(), read_resource_usage()
        run_workload(client, start_time + duration_s)
        end_cpu_s, memory_mb = read_resource_usage()
        load = (end_cpu_s - start_cpu_s) / (time.monotonic() - start_time)
        person_count = len({event.person_id for event in events})
        yield name, f"{load:.1%}", f"{memory_mb:.0f} MB", len(events), person_count


def main() -> None:
    parser = create_parser(__doc__)
    parser.add_argument(
        "--duration", type=int, default=MEASUREMENT_DURATION_S, help="seconds for each scenario"
    )
    options = parser.parse_args()
    duration_s = 2 if options.quick else options.duration
    with (
        create_workspace() as workspace,
        run_graph(workspace, PROCESS_LAYOUTS["motorium up"]) as (client, _),
    ):
        print_table(
            f"The graph over {duration_s} s",
            ["Scenario", "Share of a core", "Memory", "Events", "People with events"],
            iter_rows(client, duration_s),
        )


if __name__ == "__main__":
    main()
