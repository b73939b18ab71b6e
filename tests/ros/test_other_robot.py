"""Robots of other vendors in a running graph."""

from importlib.util import find_spec

import numpy as np
import pytest
from rclpy.qos import DurabilityPolicy, QoSProfile
from std_msgs.msg import String

from motorium.fitting import init_profile
from motorium.memory import MemoryStore
from motorium.memory.take_selection import select_representative_takes
from motorium.messages import ErrorCode
from motorium.robot.model import Robot
from motorium.robot.profile import RobotProfile
from motorium.ros import topics
from motorium.ros.client.robot_inspector import inspect_robot
from tests.helpers import oracles
from tests.helpers.reference_kinematics import compute_arm_directions
from tests.ros.bringup.test_launch import start_launch

pytestmark = pytest.mark.slow

SETTLING_TIME_S = 1.0  # Of simulation time, in which the robot reaches its home pose.


@pytest.mark.gazebo
@pytest.mark.usefixtures("require_gazebo")
def test_unitree_g1_waves_in_gazebo(harness, data_directory, action_memory, tmp_path):
    profile = tmp_path / "g1.yaml"
    init_profile(data_directory / "robots/unitree_g1_23dof.urdf", profile)
    harness.start_command("up", "--memory", action_memory, "--robot", profile, "--body", "gazebo")
    robot, states = Robot.load(profile), harness.observer.joint_states
    harness.wait_until(
        lambda: harness.observer.ready and states and states[-1].stamp > SETTLING_TIME_S,
        "the robot to settle",
    )
    joint_names = states[-1].joint_names
    home_positions = robot.home[robot.get_joint_indices(joint_names)]
    assert states[-1].positions == pytest.approx(home_positions, abs=0.01)

    result = harness.perform_and_wait("wave")
    assert result.error_code == ErrorCode.OK, result.message
    harness.observer.drain_joint_states()
    measured = np.array([state.positions for state in states if state.stamp > SETTLING_TIME_S])
    left_arm, right_arm = compute_arm_directions(profile, joint_names, measured).swapaxes(0, 1)
    takes = MemoryStore(action_memory).read().get_action_takes("wave")
    person = oracles.compute_person_landmarks(select_representative_takes(takes)[0].motion)
    demonstrated = oracles.compute_segment_directions(person, "right_arm")
    assert oracles.compute_aligned_error_deg(demonstrated, right_arm) < 8
    assert np.ptp(left_arm, axis=0).max() < 0.05


@pytest.mark.gazebo
@pytest.mark.usefixtures("require_gazebo")
@pytest.mark.skipif(not find_spec("launch_ros"), reason="launch_ros is not installed")
def test_pepper_bows_in_gazebo_under_launch(harness, data_directory, action_memory, tmp_path):
    profile = tmp_path / "pepper.yaml"
    init_profile(data_directory / "robots/pepper.urdf", profile)
    start_launch(harness, "gazebo", memory=action_memory, robot=profile, gui="false")
    harness.wait_until(lambda: harness.observer.ready, "the robot to be ready")
    result = harness.perform_and_wait("bow")
    assert result.error_code == ErrorCode.OK, result.message
    harness.observer.drain_joint_states()
    states = harness.observer.joint_states
    assert min(state.positions[state.joint_names.index("HipPitch")] for state in states) < -0.5


def test_robot_init_reads_the_urdf_from_a_topic(harness, tmp_path):
    latched_qos = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
    topic_name, profile = "/custom/robot_description", tmp_path / "robot.yaml"
    publisher = harness.observer.node.create_publisher(String, topic_name, latched_qos)
    publisher.publish(String(data=oracles.URDF_PATH.read_text()))
    process = harness.start_command("robot", "init", topic_name, "--out", profile)
    harness.wait_until(lambda: process.poll() == 0, "`robot init` to exit")
    assert "left_elbow" in Robot.load(profile).profile.limbs["left_arm"].joints


def test_robot_check_finds_the_controller_and_sends_no_command(harness):
    harness.start_nodes(["kinematic_controller"])
    commands = harness.record_messages(topics.JOINT_TRAJECTORY)  # A reader is no controller.
    harness.wait_until(lambda: harness.observer.joint_states, "joint states")
    snapshot = inspect_robot(RobotProfile.load())
    assert snapshot.controllers[""].node_name == "/kinematic_controller"
    assert snapshot.joint_state_sources == ["/kinematic_controller"]
    assert snapshot.get_published_types("joint_states") == {"sensor_msgs/msg/JointState"}
    assert not snapshot.get_published_types("joint_trajectory")
    assert not commands
