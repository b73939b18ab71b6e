"""End-to-end tests of the graph over DDS, with the built-in controller."""

import os
import shutil
import signal
from pathlib import Path

import numpy as np
import pytest
from motorium_interfaces.action import Perform, Teach
from motorium_interfaces.msg import Share
from rclpy.qos import QoSProfile, ReliabilityPolicy

from motorium.memory import MemoryStore
from motorium.messages import ActionGuess, ErrorCode
from motorium.pipeline import Pipeline
from motorium.recognition import extract_motion_take
from motorium.ros import topics
from motorium.ros.transport.message_conversion import ENCODER, from_message
from tests.helpers.recordings import (
    generate_skeletons,
    to_motion,
    to_observations,
    write_skeleton_bag,
    write_skeleton_csv,
)
from tests.ros.harness import ALL_NODE_NAMES, encode_span, get_child_pids

pytestmark = pytest.mark.slow


def get_outcomes(observer):
    return [(result.action, result.error_code) for result in observer.results]


def is_running(pid):
    """Return whether the process exists and is not a zombie."""
    return Path(f"/proc/{pid}/exe").exists()


def test_error_codes_match_the_perform_action():
    assert all(getattr(Perform.Result, code.name) == code for code in ErrorCode)


def test_replay_at_any_rate_is_lossless_and_matches_offline_events(
    harness, action_memory, tmp_path
):
    frames = generate_skeletons(9, "wave", "kick", "bow", "cheer", pause=0.4)
    bag = write_skeleton_bag(tmp_path / "bag", frames)
    offline_events = list(Pipeline(action_memory).spot(bag))
    observer = harness.observer
    harness.start_nodes(ALL_NODE_NAMES, memory=str(action_memory))
    observer.wait_for_graph()
    for rate in (0, 10):
        harness.replay(bag, rate)
    expected_stamps = 2 * [frame.stamp for frame in to_observations(frames)]
    harness.wait_until(lambda: len(observer.observations) >= len(expected_stamps), "all frames")
    harness.wait_until(lambda: len(observer.events) >= 8, "all events")
    assert [frame.stamp for frame in observer.observations] == expected_stamps
    for event, expected in zip(observer.events, 2 * offline_events, strict=True):
        assert event.position == pytest.approx(expected.position)
        assert vars(event) | {"position": 0} == pytest.approx(vars(expected) | {"position": 0})
    assert observer.trajectories == []


@pytest.mark.parametrize("reliability", [ReliabilityPolicy.BEST_EFFORT, ReliabilityPolicy.RELIABLE])
def test_last_action_is_imitated_when_the_stream_times_out(harness, action_memory, reliability):
    harness.start_graph(action_memory, "--imitate")
    observer, skeleton_type = harness.observer, topics.SKELETON.message_type
    qos = QoSProfile(depth=200, reliability=reliability)
    publisher = observer.node.create_publisher(skeleton_type, "skeleton", qos)
    frames = generate_skeletons(9, "kick", pause=0.1)

    def publish_first_frame():
        publisher.publish(ENCODER.encode_skeleton(frames[0]))
        return observer.observations

    harness.wait_until(publish_first_frame, "the first observation")
    publisher.publish(skeleton_type(joint_names=["head"]))  # Malformed: it has no positions.
    for frame in frames[1:]:
        publisher.publish(ENCODER.encode_skeleton(frame))
    harness.wait_until(lambda: observer.results, "the imitation")
    assert get_outcomes(observer) == [("kick", ErrorCode.OK)]


def test_taught_action_is_recognized_and_performed(harness, tmp_path):
    memory = tmp_path / 'a: "new" #memory'  # Needs quoting as a ROS parameter.
    harness.start_graph(memory)
    kick_file = write_skeleton_csv(tmp_path / "kick.csv", generate_skeletons(1, "kick", pause=2))
    goal = harness.teach(name="kick", duration=4.5)
    assert harness.teach_and_wait(name="other").error_code == Teach.Result.BUSY
    harness.replay(kick_file)
    assert harness.wait_for_result(goal).examples == 1

    result = harness.teach_and_wait(name="kick", **encode_span(1, 5))
    assert (result.examples, result.flaws) == (2, [])
    result = harness.teach_and_wait(name="duplicate", **encode_span(1, 5))
    assert result.flaws == ["confusable"]
    assert "with 'kick'" in result.message
    Pipeline(memory).forget("duplicate")
    result = harness.teach_and_wait(name="idle", **encode_span(0.1, 1.5))
    assert result.error_code == Teach.Result.REFUSED
    assert "Too little motion" in result.message
    goal = harness.teach(name="cancelled")
    goal.cancel_goal_async()
    assert harness.wait_for_result(goal).error_code == Teach.Result.CANCELLED

    progress = []
    result = harness.perform_and_wait(
        "kick", lambda message: progress.append(message.feedback.progress)
    )
    assert result.error_code == ErrorCode.OK
    assert progress == sorted(progress)
    assert 0 < progress[-1] <= 1

    bow_file = write_skeleton_csv(tmp_path / "bow.csv", generate_skeletons(1, "bow"))
    Pipeline(memory).teach("bow", bow_file)
    held_out_frames = generate_skeletons(9, "kick", "bow")
    harness.replay(write_skeleton_csv(tmp_path / "held_out.csv", held_out_frames))
    harness.wait_until(lambda: len(harness.observer.events) >= 2, "both events")
    assert [event.action for event in harness.observer.events] == ["kick", "bow"]


def test_mirrored_action_is_guessed_before_its_event(harness, tmp_path):
    memory, observer = tmp_path / "memory", harness.observer
    right_wave = to_motion(generate_skeletons(1, "wave"))
    left_wave = to_motion(generate_skeletons(2, "wave")).mirror()
    MemoryStore(memory).add_takes(
        [extract_motion_take("right", right_wave), extract_motion_take("left", left_wave)]
    )
    messages = []
    subscription = observer.node.create_subscription(
        topics.ACTION_GUESS.message_type, topics.ACTION_GUESS.name, messages.append, 100
    )
    harness.start_graph(memory, "--mirrored")
    harness.wait_until(subscription.get_publisher_count, "discovery")
    recording = write_skeleton_csv(tmp_path / "wave.csv", generate_skeletons(9, "wave"))
    harness.replay(recording, rate=4)
    harness.wait_until(
        lambda: observer.events and messages and not messages[-1].action,
        "the event and an empty guess",
    )
    [event] = observer.events
    guesses = [from_message(ActionGuess, message) for message in messages if message.action]
    assert event.action == guesses[0].action == "left"
    assert guesses[0].stamp < event.end - 0.5

    result = harness.teach_and_wait(name="stretch", counter_example=True, **encode_span(0.5, 4))
    assert result.examples == 1
    assert list(Pipeline(memory).memory.counter_examples) == ["stretch"]


def test_goals_are_refused_cancelled_preempted_and_stopped(harness, action_memory):
    harness.start_graph(action_memory)
    goal = harness.perform("cheer", repeat=20)
    result = harness.perform_and_wait("dance")
    assert result.error_code == ErrorCode.UNKNOWN_ACTION
    assert "wave, bow, kick, cheer" in result.message
    harness.wait_for_motion()
    goal.cancel_goal_async()
    assert harness.wait_for_result(goal).error_code == ErrorCode.CANCELLED

    feedback = []
    first_goal = harness.perform("wave", repeat=20)
    second_goal = harness.perform("bow", feedback.append, repeat=20)
    assert harness.wait_for_result(first_goal).error_code == ErrorCode.PREEMPTED
    harness.wait_until(lambda: feedback and feedback[-1].feedback.progress, "the bow to start")
    assert harness.call_trigger("stop").success
    assert harness.wait_for_result(second_goal).error_code == ErrorCode.STOPPED
    assert harness.perform_and_wait("kick").error_code == ErrorCode.DISABLED
    assert harness.call_trigger("enable").success
    assert harness.perform_and_wait("kick").error_code == ErrorCode.OK


def test_goal_applies_blend_speed_repeat_and_mirror(harness, action_memory):
    harness.start_graph(action_memory)
    options = {"speed": 1.5, "repeat": 2, "mirror": True, "keep_tempo": True, "amplitude": 1.5}
    blend = [Share(action="wave", share=7.0), Share(action="kick", share=3.0)]
    result = harness.perform_and_wait(blend=blend, **options)
    assert result.error_code == ErrorCode.OK
    expected = Pipeline(action_memory).perform("wave 0.7, kick 0.3", **options)
    assert result.tempo.limiting_joint == expected.tempo.limiting_joint
    assert result.tempo.requested_duration == pytest.approx(expected.tempo.requested_duration)
    _, trajectory = harness.observer.trajectories[0]
    np.testing.assert_allclose(trajectory.positions[-99:], expected.positions[-99:])
    result = harness.perform_and_wait("wave 0.7, kick 0.3")
    assert result.message == "Performed 'wave 0.7, kick 0.3'."

    for invalid_fields in ({"speed": float("nan")}, {"repeat": 0}, {"blend": blend}):
        assert harness.perform_and_wait("wave", **invalid_fields).error_code == ErrorCode.REFUSED
    assert len(harness.observer.trajectories) == 2


def test_workers_are_replaced_if_killed_awaited_if_slow_and_exit_with_their_node(
    harness, action_memory
):
    supervisor = harness.start_graph(action_memory)

    def get_worker_pids():
        node_pids = get_child_pids(supervisor.pid)
        return [pid for node_pid in node_pids for pid in get_child_pids(node_pid)]

    killed_pids = get_worker_pids()
    for pid in killed_pids:
        os.kill(pid, signal.SIGKILL)
    harness.wait_until(lambda: not any(map(is_running, killed_pids)), "the workers to exit")
    assert harness.perform_and_wait("kick", speed=3.0).error_code == ErrorCode.OK
    new_pids = get_worker_pids()
    for pid in new_pids:  # The client gets feedback however long translation takes.
        os.kill(pid, signal.SIGSTOP)
    feedback = []
    goal = harness.perform("wave", feedback.append, speed=3.0)
    harness.wait_until(lambda: feedback, "feedback during translation")
    for pid in new_pids:
        os.kill(pid, signal.SIGCONT)
    assert harness.wait_for_result(goal).error_code == ErrorCode.OK
    harness.processes.stop_process(supervisor, signal.SIGKILL)
    harness.wait_until(lambda: not any(map(is_running, new_pids)), "the new workers to exit")


def test_external_robot_starts_disabled_at_quarter_speed(harness, action_memory):
    harness.start_nodes(["kinematic_controller"])
    harness.start_graph(action_memory, "--body", "external")
    assert harness.perform_and_wait("kick").error_code == ErrorCode.DISABLED
    harness.call_trigger("enable")
    harness.perform("kick")
    harness.wait_until(lambda: harness.observer.trajectories, "the trajectory")
    full_speed_duration_s = Pipeline(action_memory).perform("kick").duration
    _, trajectory = harness.observer.trajectories[0]
    assert trajectory.duration == pytest.approx(4 * full_speed_duration_s, rel=0.02)

    assert harness.set_parameters("trajectory_generation", speed=0.5) == [True]
    accepted = harness.set_parameters("trajectory_generation", speed=2.0, start_enabled=True)
    assert accepted == [False, False]  # Out of range, and read-only.


@pytest.mark.parametrize(
    ("node_name", "signal_number"),
    [("trajectory_generation", signal.SIGTERM), ("basal_ganglia_sequencing", signal.SIGKILL)],
)
def test_robot_brakes_when_a_node_exits(harness, action_memory, node_name, signal_number):
    nodes = harness.start_nodes(ALL_NODE_NAMES, memory=str(action_memory), speed=0.25)
    trajectories = harness.observer.trajectories
    harness.observer.wait_for_graph()
    harness.perform("wave")
    harness.wait_until(lambda: trajectories, "the trajectory")
    harness.processes.stop_process(nodes[node_name], signal_number)
    harness.wait_until(lambda: len(trajectories) == 2, "a braking trajectory")
    _, braking_trajectory = trajectories[1]
    assert braking_trajectory.duration < 0.5


def test_robots_own_motion_is_taught_from_its_joint_states(harness, action_memory, tmp_path):
    memory = shutil.copytree(action_memory, tmp_path / "memory")
    harness.start_graph(memory)
    goal = harness.perform("wave", repeat=100)  # Stands in for a person who guides the robot.
    harness.wait_for_motion()
    result = harness.teach_and_wait(name="copy", duration=1.5, joint_space=True)
    assert result.error_code == Teach.Result.OK, result.message
    assert "right_elbow" in MemoryStore(memory).read().get_take("copy", 1).joint_names
    goal.cancel_goal_async()
    harness.wait_for_result(goal)
    for name, target in (("copy", ""), ("point_at", "2 -1 1.5"), ("home", "")):
        result = harness.perform_and_wait(name, object=target)
        assert result.error_code == ErrorCode.OK, result.message
