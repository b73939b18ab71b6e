"""Delivery of motions to ros2_control: arrival, continuity, and rest after the gate is killed.

    python -m benchmarks.delivery LINK [--durations S...] [--trials N]

LINK is `topic` or `action`, or one of three faulty links. `lossy` drops a tenth of the IP packets
between the gate and the controller manager, and needs root, iproute2 and nftables. `unstamped`
hides the controller and its clock behind a relay. `stalled` suspends a relay for 0.3 s as each
change is sent, at the hardware default speed.

It needs ros2_control. The humanoid's mock hardware tracks its command exactly, so its joint states
are the output of joint_trajectory_controller. The controller manager's command limits, which would
clamp a discontinuity, are disabled.
"""

import os
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import yaml
from rclpy.qos import QoSProfile

from benchmarks.support import packet_loss
from benchmarks.support.live_graph import create_workspace, drain_queue, subscribe_raw
from benchmarks.support.options import create_parser
from benchmarks.support.tables import Row, print_detail, print_table
from motorium import resources
from motorium.errors import GoalError
from motorium.messages import JointState
from motorium.robot.model import Robot
from motorium.robot.trajectory import Trajectory
from motorium.ros import topics
from motorium.ros.bringup import process_specs, ros2_control
from motorium.ros.bringup.supervisor import ProcessSupervisor
from motorium.ros.client import Client
from motorium.sequencing.request_parser import MIN_SPEED_FACTOR
from motorium.serialization.ros_codecs import decode_joint_state
from motorium.utils.array_math import BoolArray, FloatArray
from tests.helpers.profiles import write_profile_copy
from tests.helpers.recordings import generate_skeletons, to_motion, write_skeleton_bag
from tests.ros.harness import get_child_pids

RELAY_INPUT_TOPIC = topics.JOINT_TRAJECTORY.with_name("relayed")
CONTROLLER_TOPIC = topics.get_trajectory_topic("joint_trajectory_controller")
DURATIONS_BY_LINK_S = {
    "topic": [1, 15, 60],
    "action": [1, 15],
    "lossy": [1, 15, 600],
    "unstamped": [],
    "stalled": [],
}
LOSS_PERCENT = 10
RELAYED_LINKS = ("unstamped", "stalled")
STALL_DURATION_S = 0.3
HARDWARE_SPEED_SCALE = 0.25
SHORT_WAVE_AMPLITUDE = 0.15  # The limits allow no full wave in less than 2.2 s.
START_OFFSETS_S = np.arange(-0.5, 0.2, 0.0005)  # Searched for the start of a motion.
REST_OBSERVATION_S = 3.0
MAX_PERIOD_DEVIATION = 0.1  # Relative. A cycle beyond it was delayed, and is excluded.
TRIGGER_SPEED_FRACTION = 0.6  # Of the greatest joint speed, at which a motion is interrupted.
MEASUREMENT_DURATION_S = 1.0  # Longer than a join delay and a deceleration.
SETTLING_DELAY_S = 3.0  # For discovery, or for an earlier motion to end.
MIRRORING_DELAY_S = 8.0  # For the player to start, and live mirroring to reach full speed.
MIRRORING_TRIAL_FACTOR = 4  # Its trials are consecutive, and need no preparation.
MIN_MOVING_SPEED_RAD_S = 0.3  # Above the noise of a velocity.
MOTION_TIMEOUT_S = 60.0
STARTUP_TIMEOUT_S = 180.0  # On a loaded host, the nodes take a minute to start.
POLL_PERIOD_S = 0.005  # One control cycle.
HISTORY_LENGTH = 4  # Joint states from before an interruption, for the finite differences.
ARRIVAL_HEADER = ("Duration in s", "Result", "Deviation in mrad", "Messages", "Largest in kB")
CONTINUITY_HEADER = ("Take-over", "Trials", "Step in mrad, median / maximum", "Speed / limit")

type Interruption = Callable[[], object]


def write_controller_config(robot: Robot, path: Path) -> None:
    """Write the robot's controller configuration, with command limits disabled."""
    config = ros2_control.build_controller_config(robot.profile)
    config["/**/controller_manager"]["ros__parameters"]["enforce_command_limits"] = False
    path.write_text(yaml.safe_dump(config))


def write_action_profile(robot: Robot, path: Path) -> None:
    """Write the humanoid's profile, with its controller commanded by FollowJointTrajectory."""
    controllers = {"joint_trajectory_controller": list(robot.joint_names)}
    write_profile_copy(robot, path, controllers=controllers, controller_interface="action")


def find_pid(executable_name: str, ancestor_pid: int) -> int:
    """Return the descendant that runs the executable: neither a wrapper nor a forked worker."""
    pids = [ancestor_pid]
    for pid in pids:
        pids += get_child_pids(pid)
    first_pids = {Path(f"/proc/{pid}/cmdline").read_bytes(): pid for pid in reversed(pids)}
    name = f"/{executable_name}".encode()
    return next(pid for command, pid in first_pids.items() if name in command)


def stack_positions(robot: Robot, states: list[JointState]) -> FloatArray:
    columns = [states[0].joint_names.index(name) for name in robot.joint_names]
    return np.array([state.positions[columns] for state in states])


def find_timely_cycles(states: list[JointState]) -> BoolArray:
    """Return for each pair of consecutive states whether they are one nominal period apart."""
    periods = np.diff([state.stamp for state in states])
    return np.abs(periods / np.median(periods) - 1) < MAX_PERIOD_DEVIATION


def compute_peak_speed(states: list[JointState]) -> float:
    """Return a high percentile, since a delayed cycle inflates the mock's velocities."""
    return float(np.percentile([np.abs(state.velocities).max() for state in states.copy()], 95))


def wait_for_speed(states: list[JointState], speed_rad_s: float) -> None:
    """Wait until a joint is as fast as `speed_rad_s`."""
    deadline = time.monotonic() + MOTION_TIMEOUT_S
    while not states or np.abs(states[-1].velocities).max() < speed_rad_s:
        if time.monotonic() > deadline:
            raise SystemExit(
                f"Timed out after {MOTION_TIMEOUT_S:g} s waiting for a joint speed of"
                f" {speed_rad_s:g} rad/s."
            )
        time.sleep(POLL_PERIOD_S)


def iter_goal_trials(
    client: Client, states: list[JointState], interruption: Interruption, trial_count: int
) -> Iterator[Interruption]:
    """Start a wave for each trial, and yield `interruption` once it reaches the trigger speed."""
    states.clear()
    client.perform("wave")
    trigger_speed_rad_s = TRIGGER_SPEED_FRACTION * compute_peak_speed(states)
    for _ in range(trial_count):
        goal = client.perform("wave", repeat=10, wait=False)
        wait_for_speed(states, trigger_speed_rad_s)
        yield interruption
        client.stop()
        with suppress(GoalError):
            goal.wait()
        client.enable()


def iter_mirroring_trials(
    client: Client,
    states: list[JointState],
    supervisor: ProcessSupervisor,
    workspace: Path,
    trial_count: int,
) -> Iterator[Interruption]:
    """Yield a no-op for each trial: while it mirrors a wave, the robot preempts continuously."""
    skeletons = generate_skeletons(2, "wave", pause=0.1)
    bag_path = write_skeleton_bag(workspace / f"bag{time.time_ns()}", skeletons)
    client.set(follow=True)
    command = process_specs.build_cli_command("replay", str(bag_path), "--loop")
    player = supervisor.start_process(command, allow_exit=True)
    time.sleep(MIRRORING_DELAY_S)
    for _ in range(MIRRORING_TRIAL_FACTOR * trial_count):
        yield lambda: None
    supervisor.stop_process(player, signal.SIGINT)
    client.set(follow=False)


def iter_start_trials(client: Client, trial_count: int) -> Iterator[Interruption]:
    """Yield the start of a wave from rest for each trial."""
    for _ in range(trial_count):
        yield partial(client.perform, "wave", wait=False)
        client.perform("home")


def add_stall(relay_pid: int, interruption: Interruption) -> Interruption:
    """Return `interruption` with the relay suspended for STALL_DURATION_S from its start."""

    def interrupt() -> None:
        os.kill(relay_pid, signal.SIGSTOP)
        threading.Timer(STALL_DURATION_S, os.kill, (relay_pid, signal.SIGCONT)).start()
        interruption()

    return interrupt


def measure_discontinuity(
    robot: Robot, states: list[JointState], interrupt: Interruption
) -> tuple[float, float] | None:
    """Call `interrupt`, and return the maximum step in mrad and the maximum speed over its limit.

    A step is the distance of a cycle's command from the constant-velocity extrapolation of the
    previous cycle. Return None if too many cycles were delayed to compute one.
    """
    del states[:-HISTORY_LENGTH]
    interrupt()
    time.sleep(MEASUREMENT_DURATION_S)
    samples = states.copy()
    positions = stack_positions(robot, samples)
    periods = np.diff([state.stamp for state in samples])
    nominal_period = np.median(periods)
    # A joint state is the previous cycle's command, so that cycle's period applies.
    velocities = np.diff(positions[1:], axis=0) / periods[:-1, None]
    is_on_time = find_timely_cycles(samples)
    velocities[~(is_on_time[:-1] & is_on_time[1:])] = np.nan
    steps = np.abs(np.diff(velocities, axis=0)) * nominal_period
    if np.isnan(steps).all():
        return None
    return 1000 * np.nanmax(steps), np.nanmax(np.abs(velocities) / robot.max_speed)


def iter_arrival_rows(
    robot: Robot, client: Client, states: list[JointState], durations_s: list[float], link: str
) -> Iterator[Row]:
    """Perform one wave of each duration, and compare the controller's output with its plan."""
    plans: list[tuple[float, Trajectory]] = []
    client.on_trajectory(lambda plan: plans.append((time.time(), plan)))
    messages = subscribe_raw(
        client, RELAY_INPUT_TOPIC if link in RELAYED_LINKS else CONTROLLER_TOPIC
    )
    time.sleep(SETTLING_DELAY_S)
    client.perform("wave")
    wave_duration_s = plans[-1][1].duration
    for duration_s in durations_s:
        speed = wave_duration_s / duration_s
        amplitude = SHORT_WAVE_AMPLITUDE if speed > 2 else 1.0
        client.set(speed=min(speed / max(speed, MIN_SPEED_FACTOR), 1.0))
        drain_queue(messages)
        states.clear()
        try:
            client.perform("wave", speed=max(speed, MIN_SPEED_FACTOR), amplitude=amplitude)
        except GoalError as error:
            yield f"{duration_s:g}", error, "", "", ""
            continue
        (plan_time, plan), samples, windows = plans[-1], states.copy(), drain_queue(messages)
        start_time = windows[0][0] if windows else plan_time  # A long plan arrives late.
        print_detail(f"The plan arrived {plan_time - start_time:.2f} s after the first window.")
        times = np.array([state.stamp for state in samples]) - start_time
        positions, stride = stack_positions(robot, samples), len(samples) // 200 + 1
        offset_s = min(
            START_OFFSETS_S,
            key=lambda s: np.abs(plan.sample(times[::stride] + s)[0] - positions[::stride]).mean(),
        )
        # A joint state is the command of the previous cycle, for one nominal period later.
        command_times = times[:-1] + np.median(np.diff(times)) + offset_s
        deviation = np.abs(plan.sample(command_times)[0] - positions[1:])[
            find_timely_cycles(samples)
        ].max()
        sizes = [len(data) for _, data in windows]
        max_size_kb = f"{max(sizes, default=0) / 1000:.1f}"
        yield f"{plan.duration:.1f}", "OK", f"{1000 * deviation:.1f}", len(sizes), max_size_kb
    client.set(speed=1.0)


def iter_discontinuity_rows(
    robot: Robot, states: list[JointState], scenarios: dict[str, Iterator[Interruption]]
) -> Iterator[Row]:
    """Yield the steps and the greatest speed of each scenario's trials."""
    for scenario, trials in scenarios.items():
        results = [measure_discontinuity(robot, states, trial) for trial in trials]
        valid_results = [result for result in results if result]
        steps, speed_ratios = np.transpose(valid_results or [(np.nan, np.nan)])
        step_cell = f"{np.median(steps):.1f} / {steps.max():.1f}"
        yield scenario, len(valid_results), step_cell, f"{speed_ratios.max():.2f}"


def measure_rest_delay_s(client: Client, states: list[JointState], launch_pid: int) -> float:
    """Kill the gate in mid-motion, and return the seconds until the last change of a position."""
    time.sleep(SETTLING_DELAY_S)
    gate_pid = find_pid("trajectory_generation", launch_pid)
    client.perform("wave", repeat=10, wait=False)
    states.clear()
    wait_for_speed(states, MIN_MOVING_SPEED_RAD_S)
    os.kill(gate_pid, signal.SIGKILL)
    kill_time = time.time()
    time.sleep(REST_OBSERVATION_S)
    samples = states.copy()
    moving = [state for state in samples if (state.positions != samples[-1].positions).any()]
    return moving[-1].stamp - kill_time


def main() -> None:
    """Print the measurements for one link to the controller."""
    parser = create_parser(__doc__)
    parser.add_argument("link", choices=DURATIONS_BY_LINK_S)
    parser.add_argument("--durations", nargs="*", type=float, help="of the waves that must arrive")
    parser.add_argument("--trials", type=int, default=3)
    options, robot = parser.parse_args(), Robot.load()
    if options.durations is None:
        options.durations = DURATIONS_BY_LINK_S[options.link]
    if options.quick:
        options.durations, options.trials = [1], 1
    if options.link == "lossy":
        packet_loss.enter_network_namespace()
    states: list[JointState] = []
    wave = to_motion(generate_skeletons(1, "wave", pause=0.1))
    with (
        create_workspace({"wave": [wave]}) as workspace,
        ProcessSupervisor(sys.stderr) as supervisor,
        Client() as client,
    ):
        write_controller_config(robot, workspace / "controllers.yaml")
        arguments = ["body:=ros2_control", "speed:=1", f"memory:={workspace / 'memory'}"]
        arguments.append(f"controllers:={workspace / 'controllers.yaml'}")
        if options.link == "action":
            write_action_profile(robot, workspace / "robot.yaml")
            arguments.append(f"robot:={workspace / 'robot.yaml'}")
        elif options.link in RELAYED_LINKS:
            names = [RELAY_INPUT_TOPIC.name, CONTROLLER_TOPIC.name]
            relay = supervisor.start_process(
                [sys.executable, "-m", "benchmarks.support.trajectory_relay", *names]
            )
            arguments.append(f"joint_trajectory_topic:={RELAY_INPUT_TOPIC.name}")
        launch_file = str(resources.share() / "launch/robot.launch.py")
        launch = supervisor.start_process(["ros2", "launch", launch_file, *arguments])
        topic = replace(topics.JOINT_STATES, qos=QoSProfile(depth=1000))  # Loses no cycle.
        if options.link == "unstamped":  # A second publisher makes the clock ambiguous.
            client.node.create_publisher(topic.message_type, topic.name, 1)
        client.wait_until_ready(STARTUP_TIMEOUT_S)
        client.enable()
        client.listen(topic, lambda message: states.append(decode_joint_state(message)))
        if options.link == "lossy":
            names = ["trajectory_generation", "ros2_control_node"]
            packet_loss.drop_packets(*(find_pid(name, launch.pid) for name in names), LOSS_PERCENT)
        rows = iter_arrival_rows(robot, client, states, options.durations, options.link)
        print_table("Arrival", ARRIVAL_HEADER, rows)
        if trial_count := options.trials:
            preempt = partial(client.perform, "wave", wait=False)
            scenarios = {
                "A start": iter_start_trials(client, trial_count),
                "A renewal": iter_goal_trials(client, states, lambda: None, trial_count),
                "A new goal": iter_goal_trials(client, states, preempt, trial_count),
                "`stop`": iter_goal_trials(client, states, client.stop, trial_count),
                "Live mirroring": iter_mirroring_trials(
                    client, states, supervisor, workspace, trial_count
                ),
            }
            if options.link == "stalled":
                client.set(speed=HARDWARE_SPEED_SCALE)
                stall = partial(add_stall, relay.pid)
                scenarios = {name: map(stall, trials) for name, trials in scenarios.items()}
            rows = iter_discontinuity_rows(robot, states, scenarios)
            print_table("Continuity", CONTINUITY_HEADER, rows)
        print(f"At rest {measure_rest_delay_s(client, states, launch.pid):.2f} s after a kill.")
        if options.link == "lossy":
            print("Of {} packets, {} were dropped.".format(*packet_loss.read_packet_counts()))


if __name__ == "__main__":
    main()
