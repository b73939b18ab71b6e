"""`trajectory_streamer` between the gate and a stand-in for each kind of driver."""

import os
import signal
import time
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pytest
import yaml
from sensor_msgs.msg import JointState
from std_msgs.msg import Float64MultiArray, String

from motorium import resources
from motorium.fitting import init_profile
from motorium.messages import ErrorCode
from motorium.robot.model import Robot
from motorium.robot.trajectory import Trajectory
from motorium.ros import topics
from motorium.ros.bringup.process_specs import format_ros_arguments
from motorium.ros.transport.message_conversion import ENCODER, get_message_class
from tests.helpers import oracles, unitree
from tests.ros.harness import get_child_pids

pytestmark = pytest.mark.slow

STATE_PERIOD_S = 0.02


def write_profile(path, **changes):
    """Write the humanoid's profile with `changes`, and tolerances for a loaded machine."""
    document = yaml.safe_load(resources.get_config_path("humanoid.yaml").read_text())
    document |= {
        "urdf": str(oracles.URDF_PATH),
        "tolerances": {"path": 3, "goal_time": 30, "joint_state_timeout": 5},
    }
    path.write_text(yaml.safe_dump(document | changes))
    return path


def start_graph(harness, memory, profile, driver):
    arguments = ("--memory", memory, "--robot", profile, "--body=external", "--driver", driver)
    process = harness.start_command("up", *arguments)
    harness.wait_until(lambda: harness.observer.ready, "the robot to be ready")
    return process


def find_streamer_pids(parent_pid):
    commands = {pid: Path(f"/proc/{pid}/cmdline").read_text() for pid in get_child_pids(parent_pid)}
    return [pid for pid, command in commands.items() if "trajectory_streamer" in command]


def publish_states(node, topic, positions):
    """Publish the current content of the dictionary `positions`, while the test waits."""
    publisher = node.create_publisher(JointState, topic, 10)

    def publish_state():
        message = JointState(name=list(positions), position=list(positions.values()))
        message.header.stamp = ENCODER.encode_time(time.time())
        publisher.publish(message)

    node.create_timer(STATE_PERIOD_S, publish_state)


def test_op3_driver_is_silent_until_the_gate_is_enabled_and_then_waves(
    harness, action_memory, robot, tmp_path
):
    node, commands = harness.observer.node, []
    positions = dict(zip(robot.joint_names, robot.home.tolist(), strict=True))
    publish_states(node, "/robotis/present_joint_states", positions)

    def on_command(message):
        commands.append(message.position)
        positions.update(zip(message.name, message.position, strict=True))

    node.create_subscription(JointState, "/robotis/set_joint_states", on_command, 10)
    modes = harness.record_messages(topics.Topic("/robotis/set_control_mode", String, None))
    profile = write_profile(tmp_path / "robot.yaml")
    start_graph(harness, action_memory, profile, "robotis_op3")
    assert not commands and not modes
    assert harness.set_parameters("trajectory_generation", speed=1.0) == [True]
    harness.call_trigger("enable")
    harness.wait_until(lambda: commands and modes, "the first setpoint")
    result = harness.perform_and_wait("wave")
    assert result.error_code == ErrorCode.OK, result.message
    assert [mode.data for mode in modes] == ["DirectControlMode"]
    assert np.ptp(commands, axis=0).max() > 1


def test_array_follows_the_controllers_joint_order_and_not_the_profiles(harness, robot, tmp_path):
    node = harness.observer.node
    names = robot.joint_names
    node.declare_parameter("joints", list(names[::-1]))  # The observer stands in as the controller.
    profile = write_profile(tmp_path / "robot.yaml", controllers={node.get_name(): list(names)})
    publish_states(node, "joint_states", dict(zip(names, robot.home.tolist(), strict=True)))
    topic = topics.Topic(f"{node.get_name()}/commands", Float64MultiArray, None)
    commands = harness.record_messages(topic)
    arguments = format_ros_arguments({"robot": str(profile), "driver": "forward_position"})
    harness.start_command("node", "trajectory_streamer", *arguments)
    harness.wait_until(lambda: node.count_publishers(topic.name), "the streamer")
    assert not commands
    while not harness.call_trigger("trajectory_streamer/enable").success:
        harness.wait_for_diagnostic("trajectory_streamer", "Disabled")

    [(trajectory_topic, _)] = topics.get_controller_topics(Robot.load(profile).profile)
    publisher = node.create_publisher(trajectory_topic.message_type, trajectory_topic.name, 1)
    target = robot.home + 0.1 * ((robot.lower + robot.upper) / 2 - robot.home)
    message = ENCODER.encode_trajectory(Trajectory.from_pose(names, target))
    node.create_timer(0.2, lambda: publisher.publish(message))
    harness.wait_until(
        lambda: commands and np.allclose(commands[-1].data, target[::-1]), "the target"
    )


def test_lowcmd_is_refused(start_unsupervised_command, robot, tmp_path):
    motors = {name: {"index": i, "kp": 1, "kd": 1} for i, name in enumerate(robot.joint_names)}
    (driver := tmp_path / "driver.yaml").write_text(
        yaml.safe_dump({"base": "unitree_g1", "motors": motors})
    )
    arguments = format_ros_arguments({"driver": str(driver)}, {"/arm_sdk": "/lowcmd"})
    process = start_unsupervised_command("node", "trajectory_streamer", *arguments)
    assert "the robot would fall" in process.stdout.read()
    assert process.wait() == 2


@pytest.mark.parametrize(
    ("driver", "package", "urdf_name", "motor_indices", "weight_index"),
    [
        ("unitree_g1", "unitree_hg", "unitree_g1_23dof", unitree.G1_MOTOR_INDICES, 29),
        ("unitree_h1", "unitree_go", "unitree_h1", unitree.H1_MOTOR_INDICES, 9),
    ],
)
def test_unitree_waves_and_is_handed_back_at_shutdown(
    harness, request, tmp_path, driver, package, urdf_name, motor_indices, weight_index
):
    if not find_spec(package):
        pytest.skip(f"{package} is not installed")
    memory, data_directory = map(request.getfixturevalue, ("action_memory", "data_directory"))
    init_profile(data_directory / f"robots/{urdf_name}.urdf", profile := tmp_path / "robot.yaml")
    robot, node = Robot.load(profile), harness.observer.node
    state = get_message_class(f"{package}/msg/LowState")()
    for name, position in zip(robot.joint_names, robot.home.tolist(), strict=True):
        state.motor_state[motor_indices[name]].q = position
    publisher = node.create_publisher(type(state), "/lowstate", 10)
    node.create_timer(STATE_PERIOD_S, lambda: publisher.publish(state))
    weights = []

    def on_command(command):
        weights.append(command.motor_cmd[weight_index].q)
        for index in motor_indices.values():
            state.motor_state[index].q = command.motor_cmd[index].q

    node.create_subscription(get_message_class(f"{package}/msg/LowCmd"), "/arm_sdk", on_command, 10)
    process = start_graph(harness, memory, profile, driver)
    assert not weights
    harness.set_parameters("trajectory_generation", speed=0.5)
    harness.call_trigger("enable")
    result = harness.perform_and_wait("wave")
    assert result.error_code == ErrorCode.OK, result.message
    assert weights[0] < 0.5 and weights[-1] == 1

    [killed_pid] = find_streamer_pids(process.pid)
    os.kill(killed_pid, signal.SIGKILL)
    harness.wait_until(lambda: set(find_streamer_pids(process.pid)) - {killed_pid}, "a respawn")
    weights.clear()
    harness.wait_until(lambda: len(weights) > 50, "the respawned streamer's commands")
    assert set(weights) == {1}
    process.send_signal(signal.SIGINT)
    harness.wait_until(lambda: process.poll() == 0 and weights[-1] == 0, "the ramp-out")
    assert np.diff(weights).min() > -0.5
