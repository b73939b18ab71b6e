"""Fault injection: nodes that are killed or suspended, and invalid messages and arguments."""

import os
import signal
import subprocess
import time
from contextlib import suppress

import numpy as np
import pytest
from motorium_interfaces import msg
from sensor_msgs.msg import JointState

from motorium.errors import MotoriumError
from motorium.messages import ErrorCode
from motorium.parameters.timeouts import GATE_STATE_PERIOD_S, GATE_STATE_TIMEOUT_S, MAX_EVENT_LAG_S
from motorium.ros import topics
from motorium.ros.bringup import process_specs
from motorium.ros.bringup.process_specs import EXIT_USAGE_ERROR, ProcessSpec
from motorium.ros.client import Client
from motorium.sequencing import stage as sequencing_stage
from motorium.serialization.timestamps import to_seconds
from tests.ros.gazebo_world import connect_to_world
from tests.ros.harness import (
    ALL_NODE_NAMES,
    format_simulation_arguments,
    get_child_pids,
    get_node_pid,
)
from tests.ros.observer import DEFAULT_TIMEOUT_S
from tests.ros.suspension import suspend_process
from tests.ros.tracker import FRAME_RATE_HZ, SyntheticTracker

pytestmark = pytest.mark.slow

RECOVERY_TIMEOUT_S = 90.0  # Covers a respawn, discovery and several failed goals.
REST_VELOCITY_RAD_PER_S = 0.05  # A simulated joint never reports exactly zero.
LIMIT_TOLERANCE_RAD = 0.05  # Gazebo's joint limits are slightly compliant.


def assert_comes_to_rest_within_limits(harness, robot):
    harness.observer.wait_for_joint_state(
        lambda state: abs(state.velocities).max() < REST_VELOCITY_RAD_PER_S,
        "the robot to come to rest",
    )
    states = harness.observer.joint_states
    joint_indices = [states[-1].joint_names.index(name) for name in robot.joint_names]
    positions = np.array([state.positions[joint_indices] for state in states])
    assert (positions >= robot.lower - LIMIT_TOLERANCE_RAD).all()
    assert (positions <= robot.upper + LIMIT_TOLERANCE_RAD).all()


def wait_for_recovery(harness, client):
    """Send goals until one succeeds."""

    def try_goal():
        with suppress(MotoriumError):
            goal = client.perform("kick", speed=3.0, wait=False)
            harness.wait_until(lambda: goal.done, "the goal to end")
            return goal.wait()

    harness.wait_until(try_goal, "a goal to succeed", RECOVERY_TIMEOUT_S)


def run_up_command(*argv, timeout_s=DEFAULT_TIMEOUT_S):
    command = process_specs.build_cli_command("up", *argv)
    return subprocess.run(command, capture_output=True, text=True, timeout=timeout_s)


def test_graph_recovers_after_each_node_is_killed_during_motion(harness, action_memory, robot):
    arguments = format_simulation_arguments(memory=str(action_memory), imitate=True)
    for name in np.random.default_rng(0).permutation(ALL_NODE_NAMES):
        harness.processes.start_process(ProcessSpec(name).build_command(arguments), respawn=True)
    observer = harness.observer
    observer.wait_for_graph()
    # Ingestion and recognition take no part in a goal, so they are killed together.
    node_groups = [ALL_NODE_NAMES[:2], *([name] for name in ALL_NODE_NAMES[2:])]
    client_timeout_s = GATE_STATE_TIMEOUT_S + GATE_STATE_PERIOD_S
    with Client(timeout=client_timeout_s) as client, SyntheticTracker(observer.node) as tracker:
        for node_names in node_groups:
            goal = client.perform("wave", wait=False)
            harness.wait_for_motion()
            for name in node_names:
                os.kill(get_node_pid(name, os.getpid()), signal.SIGKILL)
            harness.wait_until(lambda goal=goal: goal.done, "the goal to end")
            assert_comes_to_rest_within_limits(harness, robot)
            wait_for_recovery(harness, client)
        result_count = len(observer.results)
        tracker.queue_actions("bow")
        harness.wait_until(
            lambda: any(result.action == "bow" for result in observer.results[result_count:]),
            "the imitation",
        )
    assert observer.results[-1].error_code == ErrorCode.OK


def test_up_respawns_a_killed_process_with_the_robot_disabled(harness, action_memory):
    harness.start_nodes(["kinematic_controller"])
    supervisor = harness.start_graph(action_memory, "--body", "external")
    harness.call_trigger("enable")
    harness.wait_for_diagnostic("trajectory_generation", "OK")
    os.kill(get_child_pids(supervisor.pid)[1], signal.SIGKILL)
    harness.wait_for_diagnostic("trajectory_generation", "disabled; call the enable service")
    assert harness.processes.stop_process(supervisor, signal.SIGTERM) == 0


@pytest.mark.parametrize(
    ("argument", "expected_message"),
    [
        ("--robot=none.yaml", "none.yaml: No such file"),
        ("--topic=body-tracking", "a ROS name of letters, digits, _ and /, got 'body-tracking'"),
        ("--namespace=robot 1", "a ROS name of letters, digits, _ and /, got '/robot 1'"),
    ],
)
def test_up_reports_an_invalid_argument_once_and_exits(argument, expected_message):
    process = run_up_command("--body", "external", argument)
    assert process.returncode == 2
    assert "Traceback" not in process.stderr
    assert process.stderr.count(expected_message) == 1


def test_import_error_is_reported_without_a_respawn(tmp_path, monkeypatch):
    (tmp_path / "pinocchio.py").write_text("import a_missing_library")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=os.pathsep)
    process = run_up_command()
    assert process.returncode == 2
    assert "Traceback" not in process.stderr
    assert "No module named 'a_missing_library'" in process.stderr


def test_event_delayed_by_suspended_recognition_is_not_imitated(harness, action_memory):
    nodes = harness.start_nodes(ALL_NODE_NAMES, memory=str(action_memory), imitate=True)
    observer = harness.observer
    observer.wait_for_graph()

    def wait_for_stream_duration(duration_s):
        frame_count = len(observer.observations) + duration_s * FRAME_RATE_HZ
        harness.wait_until(
            lambda: len(observer.observations) > frame_count, f"{duration_s:g} s of frames"
        )

    with SyntheticTracker(observer.node) as tracker:
        wait_for_stream_duration(1.0)
        suspend_process(nodes["action_recognition"].pid)
        tracker.queue_actions("kick")
        harness.wait_until(lambda: not tracker.pending_frames, "the kick to end")
        wait_for_stream_duration(1.5 * MAX_EVENT_LAG_S)
        nodes["action_recognition"].send_signal(signal.SIGCONT)
        harness.wait_for_diagnostic(
            "basal_ganglia_sequencing", f"arrived over {MAX_EVENT_LAG_S:g} s late"
        )
        tracker.queue_actions("bow", pause=1.0)
        harness.wait_until(lambda: observer.results, "the imitation of the new action")
    assert [event.action for event in observer.events] == ["kick", "bow"]
    assert [result.action for result in observer.results] == ["bow"]


def test_goal_sent_to_suspended_sequencing_is_refused(harness, action_memory):
    nodes = harness.start_nodes(ALL_NODE_NAMES, memory=str(action_memory), use_sim_time=True)
    states = harness.observer.joint_states
    with Client(timeout=DEFAULT_TIMEOUT_S) as client:
        client.wait_until_ready()
        suspend_process(nodes["basal_ganglia_sequencing"].pid)
        goal = client.perform("kick", wait=False)
        resume_time = time.time() + sequencing_stage._MAX_TICK_GAP_S + 0.5
        harness.wait_until(lambda: states and states[-1].stamp > resume_time, "the resume time")
        nodes["basal_ganglia_sequencing"].send_signal(signal.SIGCONT)
        with pytest.raises(MotoriumError, match="suspended"):
            goal.wait()
        assert harness.observer.trajectories == []
        wait_for_recovery(harness, client)


def test_sigint_brakes_the_robot_before_shutdown(harness, action_memory):
    harness.start_nodes(["kinematic_controller"])
    supervisor = harness.start_graph(action_memory, "--body", "external")
    harness.call_trigger("enable")
    result_future = harness.perform("wave").get_result_async()
    harness.wait_until(lambda: harness.observer.trajectories, "the trajectory")
    assert harness.processes.stop_process(supervisor, signal.SIGINT) == 0
    harness.wait_until(lambda: len(harness.observer.trajectories) == 2, "a braking trajectory")
    result = harness.wait_for_future(result_future).result
    assert result.error_code in (ErrorCode.STOPPED, ErrorCode.CANCELLED)


@pytest.mark.parametrize("publisher_name", ["joint_state_broadcaster", "vendor_driver"])
def test_trajectories_are_stamped_only_on_a_known_clock(
    harness, action_memory, robot, publisher_name
):
    remapping = f"__node:={publisher_name}"
    harness.start_command("node", "kinematic_controller", "--ros-args", "-r", remapping)
    arguments = format_simulation_arguments(memory=str(action_memory))
    harness.start_command("node", *process_specs.get_stage_names(), *arguments)
    windows = harness.record_messages(topics.JOINT_TRAJECTORY)
    harness.observer.wait_for_graph()
    assert harness.perform_and_wait("kick", speed=3.0).error_code == ErrorCode.OK
    harness.perform("wave", repeat=5)
    harness.wait_for_motion()
    harness.call_trigger("stop")
    harness.wait_until(lambda: len(harness.observer.trajectories) >= 3, "a braking trajectory")
    assert_comes_to_rest_within_limits(harness, robot)
    start_time = to_seconds(windows[0].header.stamp)  # A slow stop is unstamped on any clock.
    states = harness.observer.joint_states
    if publisher_name == "joint_state_broadcaster":
        assert states[0].stamp < start_time < states[-1].stamp
    else:
        assert start_time == 0
    assert "rejected" not in harness.read_log()


def test_refusal_names_conflicting_joint_state_publishers(harness, action_memory, robot):
    harness.start_nodes(ALL_NODE_NAMES, memory=str(action_memory))
    harness.observer.wait_for_graph()
    node = harness.observer.node
    publisher = node.create_publisher(JointState, "joint_states", 10)
    home_state = JointState(name=robot.joint_names, position=robot.home)

    def publish_home_state():
        home_state.header.stamp = node.get_clock().now().to_msg()
        publisher.publish(home_state)

    node.create_timer(0.004, publish_home_state)
    harness.wait_until(lambda: publisher.get_subscription_count() > 1, "generation to subscribe")
    result = harness.perform_and_wait("wave", speed=0.1)
    assert result.error_code == ErrorCode.NO_JOINT_STATES
    assert "kinematic_controller" in result.message
    assert node.get_name() in result.message


def test_flood_of_invalid_messages_does_not_abort_a_motion(harness, action_memory, robot):
    harness.start_nodes(ALL_NODE_NAMES, memory=str(action_memory), follow=True)
    harness.observer.wait_for_graph()
    names, nan = list(robot.joint_names), [float("nan")]
    invalid_messages = [
        (topics.JOINT_STATES, JointState()),
        (topics.JOINT_STATES, JointState(name=names, position=[0.0])),
        (topics.JOINT_STATES, JointState(name=names, position=20 * nan, velocity=nan)),
        (topics.JOINT_STATES, JointState(name=["wheel"], position=[1.0])),
        (topics.SKELETON, msg.Skeleton(joint_names=["head"])),
        (topics.OBSERVATION, msg.Observation(points=nan)),
        (topics.SCENE_OBJECTS, msg.ObjectStates(names=["cup"], positions=nan)),
        (topics.JOINT_TARGET, msg.JointTarget(joint_names=names, positions=20 * nan)),
        (topics.MOTION_STATUS, msg.MotionStatus(done=True, error_code=200)),
    ]
    publications = [
        (harness.observer.node.create_publisher(topic.message_type, topic.name, 1), message)
        for topic, message in invalid_messages
    ]
    harness.wait_until(
        lambda: all(publisher.get_subscription_count() for publisher, _ in publications),
        "discovery",
    )
    with Client() as client:
        goal = client.perform("kick", wait=False)
        while not goal.done:
            for publisher, message in publications:
                publisher.publish(message)
                time.sleep(0.001)  # Sets the rate of the flood.
        goal.wait()
    harness.check_processes()


def test_joint_state_timeout_aborts_the_goal_and_is_diagnosed(harness, action_memory, robot):
    nodes = harness.start_nodes(ALL_NODE_NAMES, memory=str(action_memory))
    harness.observer.wait_for_graph()
    goal = harness.perform("wave", repeat=5)
    harness.wait_for_motion()
    suspend_process(nodes["kinematic_controller"].pid)
    assert harness.wait_for_result(goal).error_code == ErrorCode.NO_JOINT_STATES
    harness.wait_for_diagnostic("trajectory_generation", "No fresh state of any joint")
    nodes["kinematic_controller"].send_signal(signal.SIGCONT)
    assert_comes_to_rest_within_limits(harness, robot)
    assert harness.perform_and_wait("kick", speed=3.0).error_code == ErrorCode.OK
    harness.processes.stop_process(nodes["trajectory_generation"], signal.SIGKILL)
    harness.wait_for_diagnostic(
        "basal_ganglia_sequencing", "trajectory_generation sent no gate state"
    )


@pytest.mark.gazebo
@pytest.mark.usefixtures("require_gazebo")
def test_graph_recovers_after_gazebo_is_paused_or_reset(harness, action_memory, robot):
    harness.start_graph(action_memory, "--body", "gazebo")
    world = connect_to_world(harness)
    with Client() as client:
        for fault_fields in ({"pause": True}, {"reset": {"all": True}}):
            goal = client.perform("wave", repeat=50, wait=False)
            harness.wait_for_motion()
            assert world.control_world(**fault_fields)
            harness.wait_until(lambda goal=goal: goal.done, "the goal to end")
            assert goal.result.error_code in (ErrorCode.NO_JOINT_STATES, ErrorCode.TRACKING_ERROR)
            assert world.control_world(pause=False)
            assert_comes_to_rest_within_limits(harness, robot)
            wait_for_recovery(harness, client)


def test_second_graph_is_refused_and_the_first_keeps_running(harness, action_memory):
    harness.start_graph(action_memory)
    process = run_up_command("--memory", str(action_memory), timeout_s=2 * DEFAULT_TIMEOUT_S)
    assert process.returncode == EXIT_USAGE_ERROR
    assert "already runs in ROS_DOMAIN_ID" in process.stderr
    assert harness.perform_and_wait("kick").error_code == ErrorCode.OK
