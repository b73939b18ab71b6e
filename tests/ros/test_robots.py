"""Live mirroring, multiple controllers and multiple robots in a running graph."""

import numpy as np
import pytest
import yaml

from motorium import resources
from motorium.messages import ErrorCode
from motorium.ros import topics
from motorium.ros.client import Client
from motorium.serialization.ros_codecs import decode_trajectory
from motorium.serialization.timestamps import to_seconds
from tests.ros.tracker import SyntheticTracker

pytestmark = pytest.mark.slow


def get_joint_positions(states, joint_name):
    return np.array([state.positions[state.joint_names.index(joint_name)] for state in states])


def record_completed_actions(client):
    """Return a list to which the action of each final status is appended."""
    actions = []
    client.on_status(lambda status: status.done and actions.append(status.action))
    return actions


def test_mirroring_is_preempted_by_a_goal_and_stops_without_a_person(harness, action_memory):
    harness.start_graph(action_memory, "--follow", "--mirror")
    observer = harness.observer
    states, trajectories = observer.joint_states, observer.trajectories
    with SyntheticTracker(observer.node) as tracker:
        harness.wait_until(lambda: trajectories, "mirroring to start")
        assert harness.perform_and_wait("kick", speed=2.0).error_code == ErrorCode.OK
        trajectory_count = len(trajectories)
        harness.wait_until(lambda: len(trajectories) > trajectory_count + 20, "mirroring to resume")
        tracker.queue_actions("wave")
        harness.wait_until(lambda: get_joint_positions(states[-1:], "left_elbow") > 1, "the wave")
        tracker.is_publishing = False
        harness.wait_for_zero_velocity()
    assert get_joint_positions(states, "right_elbow").max() < 0.5
    assert [result.action for result in observer.results] == ["kick"]
    assert not any(trajectory.velocities[-1].any() for _, trajectory in trajectories)


def test_controllers_get_synchronized_trajectories_on_simulated_topics_only(
    harness, action_memory, robot, tmp_path
):
    profile = yaml.safe_load(resources.get_config_path("humanoid.yaml").read_text())
    controllers = {f"{name}_controller": limb["joints"] for name, limb in profile["limbs"].items()}
    profile |= {"urdf": str(robot.profile.urdf), "controllers": controllers}
    profile_path = tmp_path / "robot.yaml"
    profile_path.write_text(yaml.safe_dump(profile, sort_keys=False))

    def subscribe(namespace, messages):
        topic = topics.JOINT_TRAJECTORY
        return harness.observer.node.create_subscription(
            topic.message_type, f"{namespace}/{topic.name}", messages.append, 10
        )

    hardware_messages = []
    simulated_messages = {name: [] for name in controllers}
    subscriptions = []
    for name, messages in simulated_messages.items():
        subscribe(name, hardware_messages)
        subscriptions.append(subscribe(f"simulated/{name}", messages))
    harness.start_command("up", "--memory", action_memory, "--robot", profile_path)
    harness.wait_until(
        lambda: harness.observer.ready and all(s.get_publisher_count() for s in subscriptions),
        "the graph to start",
    )

    def perform_and_check_delivery():
        for messages in simulated_messages.values():
            messages.clear()
        assert harness.perform_and_wait("cheer", speed=2.0).error_code == ErrorCode.OK
        assert not hardware_messages
        return all(simulated_messages.values())

    # Retried, since a publisher may discover a subscription later than the reverse.
    harness.wait_until(perform_and_check_delivery, "a trajectory for every controller")

    def find_common_windows():
        windows = [
            {to_seconds(m.header.stamp): m for m in ms} for ms in simulated_messages.values()
        ]
        common_stamps = set.intersection(*map(set, windows))
        return common_stamps and [by_stamp[min(common_stamps)] for by_stamp in windows]

    harness.wait_until(find_common_windows, "a window with one stamp for every controller")
    trajectories = list(map(decode_trajectory, find_common_windows()))
    joint_groups = [list(trajectory.joint_names) for trajectory in trajectories]
    assert joint_groups == list(controllers.values())
    assert all((trajectory.times == trajectories[0].times).all() for trajectory in trajectories)


def test_namespaced_robots_share_a_tracker_and_are_otherwise_isolated(harness, action_memory):
    common_arguments = ("--memory", action_memory, "--topic", "/skeleton", "--imitate")
    for namespace in ("left", "right"):
        harness.start_command("up", "--namespace", namespace, *common_arguments)
    with (
        Client("left") as left_client,
        Client("right") as right_client,
        SyntheticTracker(harness.observer.node) as tracker,
    ):
        left_actions = record_completed_actions(left_client)
        right_actions = record_completed_actions(right_client)
        left_client.wait_until_ready()
        right_client.wait_until_ready()
        harness.wait_until(lambda: tracker.publisher.get_subscription_count() == 2, "discovery")
        tracker.queue_actions("kick", pause=1.0)
        harness.wait_until(lambda: left_actions and right_actions, "both imitations")
        left_client.stop()
        right_client.perform("bow", speed=3.0)
        harness.wait_until(lambda: len(right_actions) == 2, "the final status")
        assert (left_client.gate.enabled, right_client.gate.enabled) == (False, True)
    assert (left_actions, right_actions) == (["kick"], ["kick", "bow"])
    assert (harness.observer.joint_states, harness.observer.events) == ([], [])
