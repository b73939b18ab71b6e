"""The launch files under the real `ros2 launch`, where it is installed."""

import os
import shutil
import signal
import subprocess
from importlib.util import find_spec

import pytest
from ament_index_python import get_packages_with_prefixes

from motorium.fitting import init_profile
from motorium.messages import ErrorCode
from motorium.pipeline import Pipeline
from motorium.ros.client import Client
from tests.helpers.recordings import generate_skeletons, write_skeleton_bag
from tests.ros.harness import get_node_pid
from tests.ros.observer import DEFAULT_TIMEOUT_S

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(not find_spec("launch_ros"), reason="launch_ros is not installed"),
]


def start_launch(harness, name, **arguments):
    assignments = [f"{key}:={value}" for key, value in arguments.items()]
    command = ["ros2", "launch", "motorium_bringup", f"{name}.launch.py", *assignments]
    return harness.processes.start_process(command, allow_exit=True)


def assert_exits_on_sigint(harness, process):
    assert harness.processes.stop_process(process, signal.SIGINT) == 0
    pgrep = ["pgrep", "--list-full", "--pgroup", str(process.pid)]
    harness.wait_until(lambda: subprocess.run(pgrep).returncode, "the process group to exit", 10)


@pytest.mark.parametrize(
    ("name", "arguments"),
    [("replay", {}), pytest.param("gazebo", {"gui": "false"}, marks=pytest.mark.gazebo)],
)
def test_replayed_action_is_imitated(harness, action_memory, tmp_path, name, arguments):
    if name == "gazebo" and not shutil.which("gz"):
        pytest.skip("Gazebo is not installed")
    bag = write_skeleton_bag(tmp_path / "bag", generate_skeletons(9, "kick"))
    process = start_launch(
        harness, name, memory=action_memory, bag=bag, imitate="true", rate=2, **arguments
    )
    harness.wait_until(lambda: harness.observer.results, "the imitation")
    results = [(result.action, result.error_code) for result in harness.observer.results]
    assert results == [("kick", ErrorCode.OK)]
    assert_exits_on_sigint(harness, process)


def test_robot_starts_and_respawns_disabled(harness, action_memory):
    process = start_launch(harness, "robot", memory=action_memory, body="builtin", speed=1)
    harness.observer.wait_for_graph()
    assert harness.wait_for_result(harness.perform("kick")).error_code == ErrorCode.DISABLED
    harness.call_trigger("enable")
    assert harness.wait_for_result(harness.perform("kick")).error_code == ErrorCode.OK

    os.kill(get_node_pid("trajectory_generation", process.pid), signal.SIGKILL)
    harness.wait_for_diagnostic("trajectory_generation", "disabled")
    harness.call_trigger("enable")
    harness.wait_until(  # Goals are STOPPED until sequencing receives the new gate state.
        lambda: harness.wait_for_result(harness.perform("kick")).error_code == ErrorCode.OK,
        "a goal to succeed",
    )
    assert_exits_on_sigint(harness, process)


def test_usage_error_shuts_the_launch_down(harness, action_memory):
    process = start_launch(harness, "replay", memory=action_memory, layout="nonesuch")
    assert process.wait(DEFAULT_TIMEOUT_S) == 1
    assert "nonesuch" in harness.log_path.read_text()


@pytest.mark.parametrize("has_response", [True, False])
def test_replay_with_expectations_ends_with_its_status(
    harness, writable_memory, tmp_path, has_response
):
    bag = write_skeleton_bag(tmp_path / "bag", generate_skeletons(9, "kick"))
    pipeline = Pipeline(writable_memory)
    rule = pipeline.bind("kick", "bow")
    pipeline.verify_recording(bag, update=True)
    if not has_response:
        pipeline.forget(str(rule))
    arguments = {"bag": bag, "rate": 0, "expect": f"{bag}.expected.yaml"}
    process = start_launch(harness, "replay", memory=writable_memory, **arguments)
    assert process.wait(DEFAULT_TIMEOUT_S) == (0 if has_response else 1)
    assert ("Expected the goal bow" in harness.read_log()) != has_response
    pgrep = ["pgrep", "--list-full", "--pgroup", str(process.pid)]
    assert subprocess.run(pgrep).returncode == 1


def test_missing_package_is_reported_before_any_process_starts(harness, action_memory):
    if "rviz2" in get_packages_with_prefixes():
        pytest.skip("RViz is installed")
    process = start_launch(harness, "replay", memory=action_memory, rviz="true")
    harness.wait_until(lambda: process.poll() is not None, "the launch to exit")
    assert "rviz2 is not installed" in harness.log_path.read_text()
    assert "process started" not in harness.log_path.read_text()


@pytest.mark.gazebo
def test_custom_robot_follows_in_gazebo_with_the_studio_running(
    harness, action_memory, data_directory, tmp_path
):
    if not shutil.which("gz"):
        pytest.skip("Gazebo is not installed")
    profile = tmp_path / "g1.yaml"
    init_profile(data_directory / "robots/unitree_g1_23dof.urdf", profile)
    bag = write_skeleton_bag(tmp_path / "bag", generate_skeletons(9, "cheer", pause=3))
    arguments = {"gui": "false", "follow": "true", "studio": "true"}
    process = start_launch(
        harness, "gazebo", memory=action_memory, robot=profile, bag=bag, **arguments
    )
    harness.wait_for_motion()
    harness.wait_until(lambda: "The studio is at" in harness.log_path.read_text(), "the studio")
    assert_exits_on_sigint(harness, process)


@pytest.mark.gazebo
def test_kitchen_world_supports_manipulation(harness, task_memory):
    if not shutil.which("gz"):
        pytest.skip("Gazebo is not installed")
    process = start_launch(harness, "gazebo", memory=task_memory, world="kitchen", gui="false")
    harness.observer.wait_for_scene()
    result = harness.wait_for_result(harness.perform("lift", object="teapot"))
    assert result.error_code == ErrorCode.OK
    assert harness.observer.objects.places["teapot"][2] > 1
    assert_exits_on_sigint(harness, process)


def test_respawn_keeps_a_stop_and_a_disabled_follow(harness, action_memory):
    process = start_launch(harness, "replay", memory=action_memory, follow="true")
    with Client(timeout=DEFAULT_TIMEOUT_S) as client:
        client.wait_until_ready()
        client.set(follow=False)
        client.stop()
        harness.wait_until(lambda: not client.gate.enabled, "the stop")
        epoch = client.gate.epoch
        for name in ("trajectory_generation", "basal_ganglia_sequencing"):
            os.kill(get_node_pid(name, process.pid), signal.SIGKILL)
        harness.wait_until(lambda: client.gate.epoch != epoch, "the new gate")
        assert not client.gate.enabled
    harness.wait_for_diagnostic("basal_ganglia_sequencing", "OK")
    with Client(timeout=DEFAULT_TIMEOUT_S) as client:
        assert client.get("follow") is False
    assert_exits_on_sigint(harness, process)
