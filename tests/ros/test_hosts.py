"""A tracker and a robot on separate hosts, which are simulated by network namespaces."""

import os
import secrets
import shutil
import subprocess
import sys
from contextlib import ExitStack

import pytest

from motorium.ros.bringup import process_specs
from tests.helpers.oracles import REPOSITORY_ROOT
from tests.helpers.profiles import write_profile_copy
from tests.helpers.recordings import skip_unless

pytestmark = pytest.mark.slow

ROBOT_ADDRESS = "192.0.2.1"  # TEST-NET-1, which is reserved and never routed.
TRACKER_ADDRESS = "192.0.2.2"
INTERFACE = "veth0"
IMITATION_TIMEOUT_S = 90.0  # Covers DDS discovery and several repetitions of the action.
HOME_SCRIPT = """
from motorium import Client
with Client(timeout=60) as client:
    client.wait_until_ready()
    client.enable()
    client.perform("home")
"""


def run_ip(*argv):
    subprocess.run(["ip", *argv], capture_output=True, check=True)


@pytest.fixture
def hosts():
    """The names of two network namespaces that are connected only to each other."""
    skip_unless(
        shutil.which("ip") and os.geteuid() == 0, "network namespaces need root and iproute2"
    )
    robot_host, tracker_host = (f"motorium_{secrets.token_hex(4)}" for _ in range(2))
    addresses = {robot_host: ROBOT_ADDRESS, tracker_host: TRACKER_ADDRESS}
    with ExitStack() as stack:
        for host in addresses:
            run_ip("netns", "add", host)
            stack.callback(run_ip, "netns", "delete", host)
        peer_arguments = ("peer", INTERFACE, "netns", tracker_host)
        run_ip("-n", robot_host, "link", "add", INTERFACE, "type", "veth", *peer_arguments)
        for host, address in addresses.items():
            run_ip("-n", host, "address", "add", f"{address}/24", "dev", INTERFACE)
            for interface in ("lo", INTERFACE):
                run_ip("-n", host, "link", "set", interface, "up")
        yield robot_host, tracker_host


def build_host_command(host, peer_address, command):
    """Wrap `command` to run on `host`, over UDP only, since the namespaces share memory."""
    variables = [f"ROS_STATIC_PEERS={peer_address}", "FASTDDS_BUILTIN_TRANSPORTS=UDPv4"]
    return ["ip", "netns", "exec", host, "env", *variables, *command]


def test_graph_survives_a_link_outage_and_ignores_actions_during_it(hosts, harness, action_memory):
    def play_action(action):
        print(action, file=tracker.stdin, flush=True)
        tracker.stdout.readline()

    def get_performed_actions():
        log_lines = harness.read_log().splitlines()
        return {line.split("'")[1] for line in log_lines if "Performed" in line}

    def repeat_until_imitated(action):
        harness.wait_until(
            lambda: action in get_performed_actions() or play_action(action),
            f"{action!r} to be imitated",
            IMITATION_TIMEOUT_S,
        )

    robot_host, tracker_host = hosts
    up_command = process_specs.build_cli_command("up", "--memory", str(action_memory), "--imitate")
    harness.processes.start_process(build_host_command(robot_host, TRACKER_ADDRESS, up_command))
    tracker_command = build_host_command(
        tracker_host, ROBOT_ADDRESS, [sys.executable, "-m", "tests.ros.tracker"]
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen(tracker_command, cwd=REPOSITORY_ROOT, **pipes) as tracker:
        repeat_until_imitated("kick")
        run_ip("-n", tracker_host, "link", "set", INTERFACE, "down")
        play_action("cheer")
        run_ip("-n", tracker_host, "link", "set", INTERFACE, "up")
        repeat_until_imitated("bow")
    assert get_performed_actions() == {"kick", "bow"}


@pytest.mark.parametrize("is_limited", [False, True], ids=["unlimited", "limited"])
def test_remote_controller_gets_motion_only_with_a_limiter(
    hosts, harness, action_memory, robot, tmp_path, is_limited
):
    robot_host, gate_host = hosts
    profile_path = tmp_path / "robot.yaml"
    write_profile_copy(robot, profile_path, controller_limits_speed=is_limited)
    controller = process_specs.ProcessSpec("kinematic_controller", remappings={"__node": "vendor"})
    up_arguments = ("--memory", str(action_memory), "--robot", str(profile_path), "--body=external")
    for host, peer_address, command in (
        (robot_host, TRACKER_ADDRESS, controller.build_command()),
        (gate_host, ROBOT_ADDRESS, process_specs.build_cli_command("up", *up_arguments)),
    ):
        harness.processes.start_process(build_host_command(host, peer_address, command))
    if is_limited:
        command = build_host_command(gate_host, ROBOT_ADDRESS, [sys.executable, "-c", HOME_SCRIPT])
        client = harness.processes.start_process(command, allow_exit=True)
        harness.wait_until(lambda: client.poll() == 0, "the goal", IMITATION_TIMEOUT_S)
    expected_text = "Performed 'home'" if is_limited else "/vendor may be on another host"
    harness.wait_until(
        lambda: expected_text in harness.read_log(), expected_text, IMITATION_TIMEOUT_S
    )


def test_gates_on_two_hosts_detect_each_other(hosts, harness, action_memory):
    up_command = process_specs.build_cli_command("up", "--memory", str(action_memory))
    for host, peer_address in zip(hosts, (TRACKER_ADDRESS, ROBOT_ADDRESS), strict=True):
        harness.processes.start_process(build_host_command(host, peer_address, up_command))
    harness.wait_until(
        lambda: harness.read_log().count("A second /trajectory_generation runs") >= len(hosts),
        "both gates to report the conflict",
        IMITATION_TIMEOUT_S,
    )
