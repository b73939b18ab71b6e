"""The definition of the process graph. No test here starts a process."""

import sys
from dataclasses import replace
from itertools import batched
from pathlib import Path

import pytest

from motorium.cli import main
from motorium.errors import MotoriumError
from motorium.robot.profile import LinkMount, RobotProfile
from motorium.ros.bringup import gazebo_config, supervisor
from motorium.ros.bringup.display_frames import load_display_model
from motorium.ros.bringup.gazebo_config import GazeboConfig
from motorium.ros.bringup.process_graph import Body, GraphConfig, build_process_specs
from motorium.ros.bringup.process_specs import ExitPolicy, ProcessSpec, get_stage_names

GAZEBO = GazeboConfig(Path("world.sdf"), Path("bridge.yaml"))
HARDWARE_REMAPPINGS = {"joint_trajectory": "/hardware/joint_trajectory"}


def build_specs(body, **fields):
    """Return the specs for a robot whose profile names the controller `/arm`."""
    profile = RobotProfile.load("")
    profile = replace(profile, controllers={"/arm": profile.joint_names})
    return build_process_specs(GraphConfig(body, profile, **{"gazebo": GAZEBO} | fields))


def build_specs_by_executable(body, **fields):
    return {spec.executable: spec for spec in build_specs(body, process_per_node=True, **fields)}


@pytest.mark.parametrize(
    ("body", "expected_gate_nodes"),
    [
        (Body.BUILTIN, ("trajectory_generation", "kinematic_controller")),
        (Body.EXTERNAL, ("trajectory_generation",)),
    ],
)
def test_safety_gate_runs_apart_from_the_other_stages(body, expected_gate_nodes):
    stages, gate = build_specs(body)
    assert stages.arguments == ("node", *get_stage_names()[:4])
    assert gate.arguments == ("node", *expected_gate_nodes)
    assert stages.exit_policy is gate.exit_policy is ExitPolicy.RESPAWN


def test_only_a_hardware_gate_limits_its_datagrams_and_never_instead_of_the_user(monkeypatch):
    stages, gate = build_specs(Body.EXTERNAL)
    [profile_path] = (value for key, value in gate.environment.items() if "PROFILES" in key)
    assert "max_message_size" in Path(profile_path).read_text()
    assert not stages.environment
    assert not any(spec.environment for spec in build_specs(Body.BUILTIN))
    monkeypatch.setenv("FASTDDS_DEFAULT_PROFILES_FILE", "own.xml")
    assert not any(spec.environment for spec in build_specs(Body.EXTERNAL))


def test_hardware_gate_uses_udp_unless_the_user_selects_transports(monkeypatch):
    _, gate = build_specs(Body.EXTERNAL)
    assert gate.environment["FASTDDS_BUILTIN_TRANSPORTS"] == "UDPv4"
    monkeypatch.setenv("FASTDDS_BUILTIN_TRANSPORTS", "LARGE_DATA")
    _, gate = build_specs(Body.EXTERNAL)
    assert "FASTDDS_BUILTIN_TRANSPORTS" not in gate.environment


def test_each_node_receives_only_the_parameters_that_it_declares():
    parameters = {"memory": "m", "layout": "coco_17", "objects": "objects.csv"}
    specs = build_specs_by_executable(Body.EXTERNAL, parameters=parameters, parameter_file="p.yaml")
    assert list(specs) == get_stage_names()
    assert specs["pose_ingestion"].parameters == {"layout": "coco_17"}
    assert specs["action_recognition"].parameters == {"memory": "m"}
    assert {spec.parameter_file for spec in specs.values()} == {"p.yaml"}


@pytest.mark.parametrize("body", [Body.BUILTIN, Body.GAZEBO])
@pytest.mark.parametrize("process_per_node", [False, True])
@pytest.mark.parametrize("start_disabled", [False, True])
def test_simulation_never_publishes_to_hardware(body, process_per_node, start_disabled):
    specs = build_specs(
        body,
        remappings=HARDWARE_REMAPPINGS | {"/arm/joint_trajectory": "/arm/joint_trajectory"},
        process_per_node=process_per_node,
        start_disabled=start_disabled,
    )
    remappings = [spec.remappings for spec in specs if spec.package]
    expected = {"/arm/joint_trajectory": "simulated/arm/joint_trajectory"}
    expected |= {"cmd_vel": "simulated/cmd_vel", "grasp": "simulated/grasp"}
    assert remappings and remappings == [expected] * len(remappings)


@pytest.mark.parametrize("body", Body)
@pytest.mark.parametrize("start_disabled", [False, True])
def test_only_a_simulation_starts_enabled(body, start_disabled):
    specs = build_specs_by_executable(body, start_disabled=start_disabled)
    is_enabled = body in (Body.BUILTIN, Body.GAZEBO) and not start_disabled
    expected = {"start_enabled": True, "speed": 1.0} if is_enabled else {}
    expected |= {"simulated": True} if body in (Body.BUILTIN, Body.GAZEBO) else {}
    assert specs["trajectory_generation"].parameters == expected


@pytest.mark.parametrize("body", [Body.EXTERNAL, Body.ROS2_CONTROL])
def test_hardware_keeps_its_remappings(body):
    specs = build_specs_by_executable(body, remappings=HARDWARE_REMAPPINGS)
    assert specs["trajectory_generation"].remappings == HARDWARE_REMAPPINGS


def test_gazebo_is_required_and_its_bridge_respawns():
    gazebo = replace(GAZEBO, gui=True, use_ros_gz_bridge=True, with_scene_node=True)
    server, gui, bridge, scene, *_ = build_specs(Body.GAZEBO, gazebo=gazebo, namespace="left")
    assert server.build_command(["--ros-args"]) == ["gz", "sim", "-s", "-r", "world.sdf"]
    assert gui.build_command() == ["gz", "sim", "-g"]
    assert server.exit_policy is gui.exit_policy is ExitPolicy.SHUTDOWN
    assert (bridge.package, bridge.executable) == ("ros_gz_bridge", "parameter_bridge")
    assert (bridge.parameters, bridge.namespace) == ({"config_file": "bridge.yaml"}, "left")
    assert bridge.exit_policy is ExitPolicy.RESPAWN
    assert scene.arguments == ("node", "gazebo_scene")


def test_controller_manager_has_delayed_shutdown_and_no_remappings():
    remappings = {"joint_states": "measured"}
    specs = build_specs_by_executable(
        Body.ROS2_CONTROL, controllers_file="controllers.yaml", remappings=remappings
    )
    manager, spawner = specs["ros2_control_node"], specs["spawner"]
    assert manager.prefix[-1] == "motorium.ros.bringup.delayed_shutdown"
    assert (manager.parameter_file, manager.remappings) == ("controllers.yaml", {})
    assert spawner.arguments[:2] == ("joint_state_broadcaster", "arm")
    assert spawner.arguments[-1] == "--controller-ros-args=-r joint_states:=measured"
    assert (spawner.prefix, spawner.exit_policy) == ((), ExitPolicy.SHUTDOWN_ON_FAILURE)


@pytest.mark.parametrize("body", Body)
def test_rviz_gets_one_robot_description_unless_the_robot_is_external(body):
    specs = build_specs(body, rviz_file="view.rviz", robot_description="<robot/>")
    [rviz] = [spec for spec in specs if spec.package == "rviz2"]
    assert rviz.parameters == {"use_sim_time": body is Body.GAZEBO}
    assert rviz.exit_policy is ExitPolicy.IGNORE
    descriptions = [spec.parameters for spec in specs if spec.package == "robot_state_publisher"]
    assert descriptions == ([] if body is Body.EXTERNAL else [{"robot_description": "<robot/>"}])


@pytest.mark.parametrize("body", Body)
def test_only_an_external_body_gets_the_streamer(body):
    specs = build_specs_by_executable(body, parameters={"driver": "unitree_g1"})
    assert ("trajectory_streamer" in specs) == (body is Body.EXTERNAL)


def test_rviz_frame_is_connected_to_a_robot_without_a_world_link():
    profile = replace(RobotProfile.load(""), root=LinkMount("pelvis", (0, 0, 0.8)))
    root_frame, urdf = load_display_model(profile)
    assert f'<link name="{root_frame}"' in urdf
    config = GraphConfig(
        Body.EXTERNAL, profile, {"driver": "unitree_g1"}, rviz_file="view", root_frame=root_frame
    )
    specs = {spec.package: spec for spec in build_process_specs(config)}
    assert specs["rviz2"].arguments[-2:] == ("-f", root_frame)
    options = dict(batched(specs["tf2_ros"].arguments, 2))
    assert (options["--frame-id"], options["--child-frame-id"]) == ("pelvis", root_frame)
    assert float(options["--z"]) == -0.8
    assert "robot_state_publisher" in specs


def test_camera_studio_and_player_are_added_on_request():
    parameters = {"memory": "m", "robot": "", "camera": "0", "recording": "bag"}
    specs = build_specs_by_executable(Body.BUILTIN, parameters=parameters, studio=True)
    assert specs["pose_camera"].parameters == {"camera": "0"}
    studio_options = ("--memory=m", "--robot=", "--port=8765", "--port-fallback")
    assert specs["motorium"].arguments == ("studio", *studio_options)
    assert "session_recorder" not in specs
    assert specs["skeleton_player"].parameters == {"recording": "bag", "wait_for_robot": True}
    assert specs["skeleton_player"].exit_policy is ExitPolicy.SHUTDOWN_ON_FAILURE


def test_replay_with_expectations_ends_the_graph_and_needs_a_recording():
    specs = build_specs_by_executable(Body.BUILTIN, parameters={"recording": "b", "expect": "e"})
    assert specs["skeleton_player"].exit_policy is ExitPolicy.SHUTDOWN
    with pytest.raises(MotoriumError, match="bag must be"):
        build_specs(Body.BUILTIN, parameters={"expect": "e"})


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("--world kitchen", "--world requires --body gazebo"),
        ("--studio --studio-port 65536", "--studio-port must be from 0 to 65535"),
        ("--record .", "never overwritten"),
        ("--record file/bag", "not a writable directory"),
    ],
)
def test_up_refuses_unusable_options(arguments, cause, monkeypatch, capsys, tmp_path):
    monkeypatch.setattr(supervisor, "supervise_processes", lambda *_: None)
    monkeypatch.chdir(tmp_path)
    Path("file").touch()
    assert main(["up", *arguments.split()]) == 2
    assert cause in capsys.readouterr().err


@pytest.mark.parametrize("fields", [{"namespace": "a b"}, {"remappings": {"skeleton": "a b"}}])
def test_invalid_ros_name_is_rejected(fields):
    with pytest.raises(MotoriumError, match="a b"):
        build_specs(Body.BUILTIN, **fields)


def test_command_line_ends_with_the_overrides():
    spec = ProcessSpec(
        "motorium", parameters={"person": "3"}, parameter_file="p.yaml", namespace="left/"
    )
    command = spec.build_command(["--ros-args", "-p", "person:=4"])
    assert command[0] == sys.executable
    assert " ".join(command[3:]) == (
        '--ros-args -p person:="3" -r __ns:=/left -- --ros-args --params-file p.yaml --'
        " --ros-args -p person:=4"
    )


@pytest.mark.parametrize(
    ("arguments", "expected_flags"),
    [
        ("--objects objects.csv", []),
        ("--body gazebo --gui --world kitchen", []),
        ("--gui", ["--gui"]),
        ("--body gazebo --objects objects.csv", ["--objects"]),
        ("--body external --objects objects.csv --gui", ["--objects", "--gui"]),
    ],
)
def test_up_warns_about_options_without_effect(arguments, expected_flags, monkeypatch, capsys):
    monkeypatch.setattr(supervisor, "supervise_processes", lambda *_: None)
    monkeypatch.setattr(gazebo_config, "resolve_gazebo_config", lambda *_: GAZEBO)
    assert main(["up", *arguments.split()]) == 0
    warnings = capsys.readouterr().err.splitlines()
    assert [warning.split()[1] for warning in warnings] == expected_flags
    assert all("has no effect with --body" in warning for warning in warnings)
