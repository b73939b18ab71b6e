"""CPU load and latency of `pose_ingestion` by input rate.

The node runs in its own process, on loopback. The person is synthetic.
"""

import time
from collections.abc import Iterator
from itertools import chain
from tempfile import TemporaryFile
from typing import Any

import numpy as np
from geometry_msgs.msg import Point, Pose
from visualization_msgs.msg import Marker, MarkerArray

from benchmarks.support.options import create_parser
from benchmarks.support.process_usage import read_cpu_time_s
from benchmarks.support.simulated_trackers import convert_to_layout
from benchmarks.support.tables import Row, print_table
from motorium.body import Motion
from motorium.demo.synthetic_person import SyntheticPerson
from motorium.ingestion import PersonSelector
from motorium.ros import topics
from motorium.ros.bringup.domain_isolation import isolate_ros_domain
from motorium.ros.bringup.process_specs import ProcessSpec
from motorium.ros.bringup.supervisor import ProcessSupervisor
from motorium.ros.transport.message_conversion import ENCODER
from motorium.serialization.timestamps import to_seconds
from tests.ros.observer import GraphObserver

MEASUREMENT_DURATION_S = 4.0  # At each rate.
DRAIN_DURATION_S = 1.0  # For the observations that are still queued afterwards.
POLL_PERIOD_S = 0.0005  # Half of the period of the highest rate.
FIRST_MARKER_ID = 100  # Azure Kinect's marker ID is 100 * body ID + joint index.
SKELETON = SyntheticPerson(1).generate_skeletons(["wave"])[0]


def build_azure_markers() -> MarkerArray:
    """Return SKELETON as the Azure Kinect driver would publish it."""
    observation = PersonSelector(person_timeout=1.0).process_skeleton(SKELETON)
    _, [positions] = convert_to_layout(Motion.from_frames([0.0], [observation.points]), "azure_32")
    markers = [
        Marker(id=marker_id, pose=Pose(position=Point(x=x, y=y, z=z)))
        for marker_id, (x, y, z) in enumerate(positions.tolist(), FIRST_MARKER_ID)
    ]
    return MarkerArray(markers=markers)


def iter_rows(message: Any, header: Any, rates_hz: list[float]) -> Iterator[Row]:
    """Publish `message` at each rate and yield the node's load. Its `header` gets the stamp."""
    isolate_ros_domain()
    with (
        TemporaryFile("w") as log,
        ProcessSupervisor(log) as supervisor,
        GraphObserver(supervisor.check_processes) as observer,
    ):
        process = supervisor.start_process(ProcessSpec("pose_ingestion").build_command([]))
        publisher = observer.node.create_publisher(type(message), "skeleton", topics.SKELETON.qos)
        latencies_s: list[float] = []
        for subscription in list(observer.node.subscriptions):
            observer.node.destroy_subscription(subscription)

        def on_observation(observation: Any, info: Any) -> None:
            latencies_s.append(info["source_timestamp"] / 1e9 - to_seconds(observation.stamp))

        def publish_message() -> None:
            header.stamp = ENCODER.encode_time(time.time())
            publisher.publish(message)

        def probe_node() -> bool:
            publish_message()
            return bool(latencies_s)

        topic = topics.OBSERVATION
        observer.node.create_subscription(topic.message_type, topic.name, on_observation, topic.qos)
        observer.wait_until(probe_node, "the first observation")
        for rate_hz in rates_hz:
            latencies_s.clear()
            start_time, start_cpu_s = time.monotonic(), read_cpu_time_s(process.pid)
            published_count = 0
            while (elapsed_s := time.monotonic() - start_time) < MEASUREMENT_DURATION_S:
                if published_count < rate_hz * elapsed_s:
                    publish_message()
                    published_count += 1
                else:
                    time.sleep(POLL_PERIOD_S)
            cpu_load = (read_cpu_time_s(process.pid) - start_cpu_s) / MEASUREMENT_DURATION_S
            deadline = start_time + MEASUREMENT_DURATION_S + DRAIN_DURATION_S
            observer.wait_until(
                lambda deadline=deadline: time.monotonic() > deadline, "the queue to drain"
            )
            p50_ms, p99_ms = 1e3 * np.quantile(latencies_s or [np.nan], [0.5, 0.99])
            yield (
                f"{type(message).__name__}, {published_count / MEASUREMENT_DURATION_S:.0f} Hz",
                f"{cpu_load:.1%}",
                f"{len(latencies_s) / MEASUREMENT_DURATION_S:.0f} Hz",
                f"{p50_ms:.1f} / {p99_ms:.1f} ms",
            )


def main() -> None:
    options = create_parser(__doc__).parse_args()
    rates_hz = [30.0] if options.quick else [30.0, 1000.0]
    skeleton, markers = ENCODER.encode_skeleton(SKELETON), build_azure_markers()
    rows = chain(
        iter_rows(skeleton, skeleton.header, rates_hz),
        iter_rows(markers, markers.markers[-1].header, rates_hz),
    )
    print_table("`pose_ingestion`", ["Input", "Share of a core", "Output", "p50 / p99"], rows)


if __name__ == "__main__":
    main()
