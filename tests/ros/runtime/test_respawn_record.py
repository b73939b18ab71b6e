"""A respawned node allows no more motion than its launch did, or than it last did."""

import os
import signal
from pathlib import Path

import pytest
from geometry_msgs.msg import Point, Pose, Vector3
from visualization_msgs.msg import Marker, MarkerArray

from motorium.messages import ErrorCode
from motorium.ros.client import Client
from motorium.ros.runtime import respawn_record
from motorium.ros.runtime.respawn_record import RespawnRecord
from tests.ros.harness import get_child_pids
from tests.ros.observer import DEFAULT_TIMEOUT_S

NODE_NAME = "trajectory_generation"


@pytest.fixture
def record_path(monkeypatch):
    with respawn_record.create_record_directory() as directory:
        monkeypatch.setenv(respawn_record.RECORD_DIRECTORY_VARIABLE, directory)
        yield Path(directory, f"{NODE_NAME}.json")


@pytest.mark.usefixtures("record_path")
@pytest.mark.parametrize(
    ("name", "launch_value", "last_value", "expected"),
    [
        ("follow", True, False, False),
        ("imitate", False, True, False),
        ("start_enabled", True, True, True),
        ("speed", 1.0, 0.1, 0.1),
        ("speed", 0.25, 1.0, 0.25),
        ("person", "", "7", "7"),
    ],
)
def test_respawn_gets_the_more_restrictive_value(name, launch_value, last_value, expected):
    record = RespawnRecord(NODE_NAME)
    assert record.get_initial_value(name, launch_value) == launch_value
    record.store_value(name, last_value)
    assert RespawnRecord(NODE_NAME).get_initial_value(name, launch_value) == expected


@pytest.mark.parametrize("damage_record", [Path.unlink, lambda path: path.write_text('{"sp')])
def test_lost_record_disables_motion(record_path, damage_record):
    damage_record(record_path)
    record = RespawnRecord(NODE_NAME)
    for name in ("start_enabled", "follow", "imitate"):
        assert record.get_initial_value(name, True) is False


@pytest.mark.slow
def test_up_keeps_a_stop_and_restricted_parameters_through_a_respawn(harness, action_memory):
    supervisor = harness.start_graph(action_memory, "--follow", "--imitate")
    with Client(timeout=DEFAULT_TIMEOUT_S) as client:
        client.wait_until_ready()
        client.set(follow=False, speed=0.5)
        client.stop()
        harness.wait_until(lambda: not client.gate.enabled, "the stop")
        epoch = client.gate.epoch
        for pid in get_child_pids(supervisor.pid):
            os.kill(pid, signal.SIGKILL)
        harness.wait_until(lambda: client.gate.epoch != epoch, "the new gate")
        assert not client.gate.enabled
    harness.wait_for_diagnostic("basal_ganglia_sequencing", "OK")
    with Client(timeout=DEFAULT_TIMEOUT_S) as client:
        assert [client.get(name) for name in ("follow", "imitate", "speed")] == [False, True, 0.5]


@pytest.mark.slow
def test_client_repeats_a_stop_that_it_sends_during_a_respawn(harness, action_memory):
    supervisor = harness.start_graph(action_memory)
    with Client(timeout=DEFAULT_TIMEOUT_S) as client:
        client.stop()  # Discovers the server, which stays listed after it is killed.
        client.enable()
        os.kill(get_child_pids(supervisor.pid)[1], signal.SIGKILL)
        client.stop()
        harness.wait_for_diagnostic(NODE_NAME, "disabled")


@pytest.mark.slow
def test_furniture_reported_once_blocks_a_kick_after_a_respawn(harness, action_memory):
    supervisor, observer = harness.start_graph(action_memory), harness.observer
    publisher = observer.node.create_publisher(MarkerArray, "objects", 1)
    pose, size = Pose(position=Point(x=0.2, z=0.45)), Vector3(x=0.4, y=0.8, z=0.9)
    chair = Marker(ns="chair", type=Marker.CUBE, pose=pose, scale=size)
    chair.header.frame_id = "odom"  # The box reaches the legs, so no detour exists.

    def publish_until_received():
        publisher.publish(MarkerArray(markers=[chair]))
        return observer.objects.names

    harness.wait_until(publish_until_received, "the chair to enter the world state")
    assert "the obstacle chair" in harness.perform_and_wait("kick").message
    supervisor.send_signal(signal.SIGSTOP)  # Delays the respawn until sequencing misses the gate.
    try:
        os.kill(get_child_pids(supervisor.pid)[1], signal.SIGKILL)
        harness.wait_until(lambda: not observer.ready, "sequencing to lose the gate")
    finally:
        supervisor.send_signal(signal.SIGCONT)
    harness.wait_until(lambda: observer.ready, "sequencing to receive the new gate's epoch")
    result = harness.perform_and_wait("kick")
    assert result.error_code == ErrorCode.REFUSED
    assert "the obstacle chair" in result.message
