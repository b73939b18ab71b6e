"""Other nodes on the gate's topics: a robot beside a simulation, a second gate, a stray driver."""

import pytest
from nav_msgs.msg import Odometry
from sensor_msgs.msg import JointState

from motorium.messages import ErrorCode, GateState
from motorium.ros import topics
from motorium.ros.bringup import process_specs
from motorium.ros.transport.message_conversion import to_message

pytestmark = pytest.mark.slow

GATE_NAME = "trajectory_generation"
SIMULATED_TRAJECTORY = topics.get_trajectory_topic("simulated")


def test_simulation_does_not_move_beside_a_robot(harness, action_memory):
    harness.start_graph(action_memory)
    node, windows = harness.observer.node, harness.record_messages(SIMULATED_TRAJECTORY)
    driver_commands = harness.record_messages(topics.JOINT_TRAJECTORY)  # It gives no feedback.
    for message_type, topic_name, expected in [
        (Odometry, "vendor/odom", "Controller /observer subscribes to /simulated/joint_trajectory"),
        (JointState, "joint_states", "/observer"),
    ]:
        publisher = node.create_publisher(message_type, topic_name, 1)
        harness.wait_for_diagnostic(GATE_NAME, expected)
        assert expected in harness.perform_and_wait("kick").message
        node.destroy_publisher(publisher)
        harness.wait_for_diagnostic(GATE_NAME, "OK")
    assert windows == harness.observer.trajectories == []
    assert harness.perform_and_wait("kick", speed=3.0).error_code == ErrorCode.OK
    assert driver_commands == []
    assert not any(map(node.count_publishers, ("joint_trajectory", "cmd_vel", "grasp")))


def test_simulation_sends_no_braking_to_a_robot_that_appears(harness, action_memory):
    harness.start_graph(action_memory)
    harness.record_messages(SIMULATED_TRAJECTORY)
    goal = harness.perform("wave", repeat=3, speed=0.5)
    harness.wait_until(lambda: harness.observer.trajectories, "the trajectory")
    harness.observer.node.create_publisher(JointState, "vendor/joint_states", 1)
    assert harness.wait_for_result(goal).error_code == ErrorCode.NO_JOINT_STATES
    harness.wait_for_diagnostic(GATE_NAME, "is not part of the simulation")
    assert len(harness.observer.trajectories) == 1


def test_second_gate_blocks_motion(harness, action_memory):
    harness.start_graph(action_memory)
    node, topic = harness.observer.node, topics.GATE_STATE
    publisher = node.create_publisher(topic.message_type, topic.name, topic.qos)
    message = to_message(GateState(True, True, 1))
    timer = node.create_timer(0.5, lambda: publisher.publish(message))
    harness.wait_for_diagnostic(GATE_NAME, f"A second /{GATE_NAME} runs")
    error_code = harness.perform_and_wait("kick").error_code
    assert error_code in (ErrorCode.NO_JOINT_STATES, ErrorCode.STOPPED)
    assert harness.observer.trajectories == []
    timer.cancel()
    harness.wait_for_diagnostic(GATE_NAME, "OK")

    remappings = {"__ns": "/other", "joint_trajectory": "/simulated/joint_trajectory"}
    harness.start_command("node", GATE_NAME, *process_specs.format_ros_arguments({}, remappings))
    harness.wait_for_diagnostic(
        GATE_NAME, f"/other/{GATE_NAME}, publishes /simulated/joint_trajectory"
    )


def test_slow_stray_publisher_blocks_motion(harness, action_memory, robot):
    harness.start_nodes(["kinematic_controller"])
    harness.start_graph(action_memory, "--body", "external")
    harness.call_trigger("enable")
    node = harness.observer.node
    publisher = node.create_publisher(JointState, "joint_states", 1)
    home_state = JointState(name=robot.joint_names, position=robot.home)
    node.create_timer(1.0, lambda: publisher.publish(home_state))
    harness.wait_for_diagnostic(GATE_NAME, "states come from kinematic_controller and observer")
    assert harness.perform_and_wait("kick").error_code == ErrorCode.NO_JOINT_STATES
    assert harness.observer.trajectories == []
