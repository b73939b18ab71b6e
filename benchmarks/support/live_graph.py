"""Fixtures for benchmarks of a running graph: a memory, a skeleton stream, and subscriptions."""

import math
import time
from collections.abc import Callable, Container, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from itertools import islice
from pathlib import Path
from queue import SimpleQueue
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks.protocol import FRAME_RATE_HZ, iter_test_poses
from benchmarks.spotting import build_action_set
from motorium.body import Joint, Motion
from motorium.memory import MemoryStore, NewTake
from motorium.messages import Skeleton
from motorium.ros import topics
from motorium.ros.bringup import process_graph, process_specs
from motorium.ros.bringup.domain_isolation import isolate_ros_domain
from motorium.ros.bringup.supervisor import ProcessSupervisor
from motorium.ros.client import Client
from motorium.ros.runtime.base_node import get_receive_time
from motorium.ros.runtime.polling import wait_until
from motorium.ros.runtime.rclpy_compat import wrap_info_callback
from motorium.ros.transport.message_conversion import ENCODER

type ProcessLayout = Sequence[Sequence[str]]  # The node names in each process.
type MessageQueue = SimpleQueue[tuple[float, bytes]]  # Receive times and serialized messages.

DEFAULT_ACTION_COUNT = 50
PROCESS_LAYOUTS: dict[str, ProcessLayout] = {
    "motorium up": process_graph.group_nodes_by_process(with_kinematic_controller=True),
    "ros2 launch": [[name] for name in (*process_specs.get_stage_names(), "kinematic_controller")],
}
DISCOVERY_TIMEOUT_S = 30.0  # Includes the start of a process on a loaded machine.
_JOINT_NAMES = tuple(joint.name.lower() for joint in Joint)
_PERSON_OFFSET_FRAMES = 1000  # A few recordings, so that people act independently.
_PERSON_SPACING_M = 1.5


@contextmanager
def create_workspace(
    takes_by_action: Mapping[str, Sequence[Motion]] | None = None,
) -> Iterator[Path]:
    """Isolate the ROS domain, and yield a temporary directory with a `memory` of these takes.

    The default is DEFAULT_ACTION_COUNT real actions with three takes each.
    """
    isolate_ros_domain()
    with TemporaryDirectory() as directory:
        new_takes = [
            NewTake(action, take, *take.times[[0, -1]].tolist())
            for action, takes in (takes_by_action or build_action_set(DEFAULT_ACTION_COUNT)).items()
            for take in takes
        ]
        MemoryStore(Path(directory, "memory")).add_takes(new_takes)
        yield Path(directory)


@contextmanager
def run_graph(workspace: Path, layout: ProcessLayout) -> Iterator[tuple[Client, ProcessSupervisor]]:
    """Run a graph with the kinematic controller and with imitation enabled."""
    parameters = {
        **process_specs.SIMULATION_PARAMETERS,
        "memory": str(workspace / "memory"),
        "imitate": True,
    }
    ros_arguments = process_specs.format_ros_arguments(parameters)
    with ExitStack() as stack:
        log = stack.enter_context((workspace / "log").open("w"))
        supervisor = stack.enter_context(ProcessSupervisor(log))
        for node_names in layout:
            command = process_specs.build_cli_command("node", *node_names, *ros_arguments)
            supervisor.start_process(command)
        client = stack.enter_context(Client())
        client.wait_until_ready()
        yield client, supervisor


def compute_frame_stamp(frame_index: int) -> float:
    """Return a frame's stamp in seconds, rounded so that it is usable as a dictionary key."""
    return round(1 + frame_index / FRAME_RATE_HZ, 6)


def iter_skeletons(person_index: int = 0) -> Iterator[Skeleton]:
    """Yield an endless stream of real skeletons, stamped at FRAME_RATE_HZ.

    Each `person_index` has its own position, ID, and offset in the recordings.
    """
    poses = islice(iter_test_poses(), person_index * _PERSON_OFFSET_FRAMES, None)
    offset = np.array([0, person_index * _PERSON_SPACING_M, 0])
    person_id = str(person_index or "")
    for index, points in enumerate(poses):
        yield Skeleton(
            compute_frame_stamp(index), _JOINT_NAMES, points + offset, person_id=person_id
        )


def publish_skeletons(
    client: Client,
    period_s: float,
    is_done: Callable[[], object],
    trigger_stamps: Container[float] = (),
    person_count: int = 1,
    timeout_s: float = math.inf,
) -> dict[float, float]:
    """Publish a frame every `period_s` until `is_done()`. Return the publish time of each stamp.

    Only the frames with `trigger_stamps` have the `person_id` on which `relay.py` triggers.
    """
    topic = topics.SKELETON
    publisher = client.node.create_publisher(topic.message_type, topic.name, topic.qos)
    wait_until(publisher.get_subscription_count, "a skeleton subscriber", DISCOVERY_TIMEOUT_S)
    publish_times, deadline = {}, time.monotonic() + timeout_s
    for skeletons in zip(*map(iter_skeletons, range(person_count)), strict=True):
        stamp = skeletons[0].stamp
        if stamp in trigger_stamps:
            skeletons = (replace(skeletons[0], person_id="trigger"),)
        messages = list(map(ENCODER.encode_skeleton, skeletons))
        time.sleep(-time.time() % period_s)
        if is_done():
            break
        if time.monotonic() > deadline:
            raise TimeoutError(f"is_done is still false after timeout_s = {timeout_s:g} s.")
        publish_times[stamp] = time.time()
        for message in messages:
            publisher.publish(message)
    client.node.destroy_publisher(publisher)
    return publish_times


def subscribe_raw(client: Client, topic: topics.Topic) -> MessageQueue:
    queue: MessageQueue = SimpleQueue()
    callback = wrap_info_callback(lambda data, info: queue.put((get_receive_time(info), data)))
    client.node.create_subscription(topic.message_type, topic.name, callback, topic.qos, raw=True)
    return queue


def drain_queue[T](queue: SimpleQueue[T]) -> list[T]:
    return [queue.get() for _ in range(queue.qsize())]
