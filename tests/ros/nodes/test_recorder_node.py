"""`up --record`, and the options of `up` whose faults must not end the graph."""

import os
import signal
import socket
from pathlib import Path

import pytest
from rosbags.highlevel import AnyReader

from motorium.formats.recording_reader import read_skeletons
from motorium.pipeline import Pipeline
from tests.helpers.recordings import generate_skeletons, write_skeleton_bag
from tests.ros.harness import get_child_pids

pytestmark = pytest.mark.slow


def read_messages(bag, topic):
    """Decode with the bag's embedded definitions, independently of Motorium's reader."""
    with AnyReader([bag]) as reader:
        return [
            reader.deserialize(data, connection.msgtype)
            for connection, _, data in reader.messages()
            if connection.topic == topic
        ]


def test_recorded_session_replays_with_the_same_events_and_goals(
    harness, writable_memory, tmp_path
):
    pipeline, session = Pipeline(writable_memory), tmp_path / "session"
    rule = pipeline.bind("kick", "bow")
    visit = write_skeleton_bag(tmp_path / "visit", generate_skeletons(9, "kick"))
    pipeline.verify_recording(visit, update=True)
    expect = f"{visit}.expected.yaml"
    graph = harness.start_graph(writable_memory, "--record", session)
    harness.wait_for_diagnostic("session_recorder", "OK")
    player = harness.start_command("replay", visit, "--rate", 0, "--expect", expect)
    harness.wait_until(lambda: player.poll() == 0, "the replay to match")
    assert harness.processes.stop_process(graph, signal.SIGINT) == 0

    pipeline.verify_recording(session, expect, tolerance=0.0)
    assert [event.action for event in read_messages(session, "/action_event")] == ["kick"]
    results = [status for status in read_messages(session, "/performance") if status.done]
    assert [(status.action, status.error_code) for status in results] == [(rule.step.name, 0)]
    assert max(abs(state.velocity).max() for state in read_messages(session, "/joint_states")) > 0.1


def test_graph_outlives_a_killed_recorder_and_a_taken_port(harness, tmp_path):
    pytest.importorskip("nicegui")
    session, skeletons = tmp_path / "session", generate_skeletons(9, "kick")
    with socket.create_server(("127.0.0.1", 0)) as listener:
        port = listener.getsockname()[1]
        options = ("--record", session, "--studio", "--studio-port", port)
        graph = harness.start_graph(tmp_path / "mistyped", *options)
        harness.wait_until(lambda: "The studio is at" in harness.read_log(), "the studio")
    assert f"Port {port} is unavailable" in harness.read_log()
    assert "mistyped. That memory does not exist" in harness.read_log()

    harness.wait_for_diagnostic("session_recorder", "OK")
    harness.replay(write_skeleton_bag(tmp_path / "visit", skeletons))
    harness.wait_until(lambda: len([*read_skeletons(session)]) == len(skeletons), "the flush")
    [pid] = [
        pid
        for pid in get_child_pids(graph.pid)
        if b"session_recorder" in Path(f"/proc/{pid}/cmdline").read_bytes()
    ]
    os.kill(pid, signal.SIGKILL)
    harness.wait_until(lambda: "continuing" in harness.read_log(), "the recorder's exit")
    assert len([*read_skeletons(session)]) == len(skeletons)
    assert harness.processes.stop_process(graph, signal.SIGINT) == 0
