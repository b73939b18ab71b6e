"""The player node: replay of each tracker's bags, and comparison with expected events."""

import json
import signal
from dataclasses import asdict

import pytest
from rclpy.qos import QoSProfile, ReliabilityPolicy
from rosgraph_msgs.msg import Clock

from motorium.body import Motion, impute_joints
from motorium.pipeline import Pipeline
from motorium.ros.bringup.process_specs import EXIT_USAGE_ERROR
from tests.helpers.recordings import generate_skeletons, to_motion, write_skeleton_bag
from tests.helpers.tracker_messages import LAYOUT_BY_TRACKER, MESSAGE_FACTORY

pytestmark = pytest.mark.slow

START_TIME_S = 1.7e9  # A realistic Unix time.


def write_events(path, events):
    path.write_text("\n".join(json.dumps(asdict(event)) for event in events))
    return path


def wait_for_exit(harness, process):
    harness.wait_until(lambda: process.poll() is not None, "the player to exit")
    return process.returncode


def test_each_trackers_bag_matches_offline_events_without_publishing_clock(
    harness, start_unsupervised_command, action_memory, tmp_path
):
    """Commonly, a replayed /clock disrupts a simulation, and a looped bag is ignored."""
    harness.start_nodes(["pose_ingestion", "action_recognition"], memory=str(action_memory))
    clock_messages = []
    best_effort_qos = QoSProfile(depth=10, reliability=ReliabilityPolicy.BEST_EFFORT)
    harness.observer.node.create_subscription(
        Clock, "/clock", clock_messages.append, best_effort_qos
    )
    motion = impute_joints(to_motion(generate_skeletons(9, "kick", "bow", pause=0.4)))
    motion = Motion(motion.times[::2] + START_TIME_S, motion.points[::2])
    clock_entry = ("/clock", START_TIME_S, MESSAGE_FACTORY.build_message("rosgraph_msgs/Clock"))
    player = None
    for (tracker, layout), rate in zip(LAYOUT_BY_TRACKER.items(), (0, 20, 0, 300, 0), strict=True):
        entries = [clock_entry, *MESSAGE_FACTORY.build_stream(tracker, motion)]
        bag = MESSAGE_FACTORY.write_bag(tmp_path / tracker, entries, humble=True)
        offline_events = list(Pipeline(action_memory, layout=layout).spot(bag))
        assert [event.action for event in offline_events] == ["kick", "bow"]
        events_file = write_events(tmp_path / f"{tracker}.jsonl", offline_events)
        argv = ["replay", bag, "--layout", layout, "--rate", rate, "--expect", events_file]
        if player:  # The previous bag has been playing while this one was written.
            assert wait_for_exit(harness, player) == 0, player.stdout.read()
        if tracker == "ros4hri":  # The last one.
            player = harness.start_command(*argv, "--loop")
        else:
            player = start_unsupervised_command(*argv)

    harness.wait_until(lambda: harness.read_log().count("2 expected events") >= 3, "three loops")
    assert harness.observer.node.count_publishers("/clock") == 0
    assert clock_messages == []
    harness.processes.stop_process(player, signal.SIGINT)

    events_file.write_text(events_file.read_text().replace("bow", "wave"))
    player = start_unsupervised_command(*argv)
    assert wait_for_exit(harness, player) == 2
    output = player.stdout.read()
    assert "Expected wave from" in output
    assert "player_node.py" not in output


def test_replay_with_expected_events_fails_if_terminated_early(harness, action_memory, tmp_path):
    bag = write_skeleton_bag(tmp_path / "bag", generate_skeletons(9, "kick"))
    events_file = write_events(tmp_path / "events.jsonl", Pipeline(action_memory).spot(bag))
    player = harness.start_command("replay", bag, "--expect", events_file)
    harness.wait_for_diagnostic("skeleton_player", "is the graph running?")
    assert harness.processes.stop_process(player, signal.SIGTERM) == EXIT_USAGE_ERROR
    assert "before its events were compared" in harness.read_log()
