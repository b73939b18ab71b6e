"""`robot.launch.py` against the real ros2_control on mock hardware, where it is installed."""

import os
import signal
import time
from itertools import chain
from pathlib import Path

import numpy as np
import pytest
import yaml
from ament_index_python import get_packages_with_prefixes

from motorium import resources
from motorium.messages import ErrorCode
from motorium.robot.model import Robot
from motorium.robot.trajectory import Trajectory
from motorium.ros import topics
from motorium.ros.transport.message_conversion import ENCODER
from motorium.serialization.timestamps import to_seconds
from tests.ros.bringup.test_launch import assert_exits_on_sigint, start_launch
from tests.ros.harness import MOTION_THRESHOLD_RAD_PER_S, get_node_pid
from tests.ros.suspension import suspend_process

HAS_ROS2_CONTROL = "controller_manager" in get_packages_with_prefixes()
pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(not HAS_ROS2_CONTROL, reason="ros2_control is not installed"),
]


@pytest.fixture
def split_profile(tmp_path):
    """The humanoid's profile, with a controller for each limb."""
    profile = yaml.safe_load(resources.get_config_path("humanoid.yaml").read_text())
    profile["urdf"] = str(resources.share() / "urdf/humanoid.urdf")
    profile["controllers"] = {name: limb["joints"] for name, limb in profile["limbs"].items()}
    profile_path = tmp_path / "limbs.yaml"
    profile_path.write_text(yaml.safe_dump(profile))
    return profile_path


@pytest.mark.parametrize("controller", ["joint_trajectory_controller", "right_arm"])
def test_controllers_accept_every_trajectory(harness, action_memory, split_profile, controller):
    arguments = {"robot": split_profile} if controller == "right_arm" else {}
    process = start_launch(
        harness, "robot", memory=action_memory, body="ros2_control", speed=1, **arguments
    )
    harness.wait_until(lambda: harness.observer.ready, "the controllers")
    trajectories = []
    topic = topics.JOINT_TRAJECTORY
    harness.observer.node.create_subscription(
        topic.message_type, f"{controller}/{topic.name}", trajectories.append, topic.qos
    )
    assert harness.perform_and_wait("wave").error_code == ErrorCode.DISABLED
    harness.call_trigger("enable")

    first_goal = harness.perform("wave", repeat=100)
    harness.wait_for_motion()
    assert harness.perform_and_wait("kick").error_code == ErrorCode.OK
    assert harness.wait_for_result(first_goal).error_code == ErrorCode.PREEMPTED

    last_goal = harness.perform("wave", repeat=100)
    harness.wait_for_motion()
    harness.call_trigger("stop")
    assert harness.wait_for_result(last_goal).error_code == ErrorCode.STOPPED
    states = harness.observer.joint_states
    harness.wait_for_zero_velocity()
    measured = dict(zip(states[-1].joint_names, states[-1].positions, strict=True))

    def is_at_commanded_pose():
        pose = [measured[name] for name in trajectories[-1].joint_names]
        return np.allclose(pose, trajectories[-1].points[-1].positions)

    harness.wait_until(lambda: trajectories and is_at_commanded_pose(), "the braking trajectory")
    assert all(to_seconds(message.header.stamp) for message in trajectories)
    assert "They start at once" in harness.read_log()  # The manager enforces the limits.
    log_lines = [line for line in harness.read_log().splitlines() if f"[{controller}]:" in line]
    assert log_lines
    assert all("[INFO]" in line for line in log_lines)
    assert_exits_on_sigint(harness, process)


def test_delayed_braking_trajectory_respects_the_velocity_limits(harness, action_memory):
    start_launch(
        harness,
        "robot",
        memory=action_memory,
        body="ros2_control",
        speed=1,
        joint_trajectory_topic="delayed",
    )
    node, topic = harness.observer.node, topics.JOINT_TRAJECTORY
    trajectories = []
    relay = node.create_publisher(
        topic.message_type, f"joint_trajectory_controller/{topic.name}", 1
    )
    subscription = node.create_subscription(
        topic.message_type, "delayed", trajectories.append, topic.qos
    )
    harness.wait_until(
        lambda: (
            harness.observer.ready
            and relay.get_subscription_count()
            and subscription.get_publisher_count()
        ),
        "the controller",
    )
    harness.call_trigger("enable")
    harness.perform("wave", repeat=100)

    def relay_windows():
        while trajectories:
            relay.publish(trajectories.pop(0))
        states = harness.observer.joint_states
        return states and abs(states[-1].velocities).max() > MOTION_THRESHOLD_RAD_PER_S

    harness.wait_until(relay_windows, "the wave")
    harness.call_trigger("stop")
    harness.wait_until(
        lambda: trajectories and trajectories[-3:] == 3 * trajectories[-1:],
        "the braking trajectory and its copies",
    )
    time.sleep(0.3)  # The transport delay under test.
    braking = trajectories[-1]
    relay.publish(braking)

    states, robot = harness.observer.joint_states, Robot.load()

    def get_positions(state):
        return state.positions[[state.joint_names.index(name) for name in braking.joint_names]]

    harness.wait_until(
        lambda: np.allclose(get_positions(states[-1]), braking.points[-1].positions),
        "the end of the braking trajectory",
    )
    stamps = np.array([state.stamp for state in states])
    steps = np.abs(np.diff([get_positions(state) for state in states[1:]], axis=0))
    # A state reports the previous cycle's command, so a step may belong to either period.
    assert (steps / (stamps[2:] - stamps[:-2])[:, None] / robot.max_speed).max() <= 1


def test_sigint_brakes_the_robot_before_the_controller_exits(harness, action_memory):
    process = start_launch(harness, "robot", memory=action_memory, body="ros2_control", speed=1)
    harness.wait_until(lambda: harness.observer.ready, "the controllers")
    harness.call_trigger("enable")
    harness.perform("wave", repeat=100)
    harness.wait_for_motion()
    os.killpg(process.pid, signal.SIGINT)
    harness.wait_until(lambda: process.poll() is not None, "the launch to exit")
    assert not harness.observer.joint_states[-1].velocities.any()


def test_urdf_without_ros2_control_tag_is_rejected(harness, action_memory, split_profile, tmp_path):
    profile = yaml.safe_load(split_profile.read_text())
    urdf_file = tmp_path / "no_hardware.urdf"
    urdf_file.write_text(Path(profile["urdf"]).read_text().replace("ros2_control", "other"))
    split_profile.write_text(yaml.safe_dump(profile | {"urdf": str(urdf_file)}))
    process = start_launch(
        harness, "robot", memory=action_memory, body="ros2_control", robot=split_profile
    )
    harness.wait_until(lambda: process.poll() is not None, "the launch to exit")
    assert "no <ros2_control> tag" in harness.read_log()


def test_action_survives_a_stall_and_yields_to_other_clients(harness, action_memory, split_profile):
    from control_msgs.action import FollowJointTrajectory
    from controller_manager_msgs.srv import SwitchController

    profile = yaml.safe_load(split_profile.read_text())
    names = tuple(profile["controllers"].pop("head"))
    controllers = {"head": list(names), "body": [*chain(*profile["controllers"].values())]}
    profile |= {"controllers": controllers, "controller_interface": "action"}
    split_profile.write_text(yaml.safe_dump(profile))
    process = start_launch(
        harness, "robot", memory=action_memory, body="ros2_control", speed=1, robot=split_profile
    )
    harness.wait_until(lambda: harness.observer.ready, "the controllers")
    harness.call_trigger("enable")
    goal = harness.perform("wave", repeat=2)
    harness.wait_for_motion()
    suspend_process(gate_pid := get_node_pid("trajectory_generation", process.pid))
    time.sleep(0.5)  # The stall under test.
    os.kill(gate_pid, signal.SIGCONT)
    assert harness.wait_for_result(goal).error_code == ErrorCode.OK

    goal = harness.perform("wave", repeat=100)
    harness.wait_for_motion()
    hold = Trajectory.from_pose(names, np.zeros(len(names))).scale_time(200).drop_elapsed_points()
    foreign_goal = FollowJointTrajectory.Goal(trajectory=ENCODER.encode_trajectory(hold))
    harness.send_goal("head/follow_joint_trajectory", FollowJointTrajectory, foreign_goal)
    assert "Controller /head" in harness.wait_for_result(goal).message

    request = SwitchController.Request(deactivate_controllers=["head"], strictness=2)
    assert harness.call_service(
        SwitchController, "controller_manager/switch_controller", request
    ).ok
    harness.wait_for_diagnostic("trajectory_generation", "Controller /head is not active")
    assert harness.perform_and_wait("wave").error_code == ErrorCode.NO_JOINT_STATES
