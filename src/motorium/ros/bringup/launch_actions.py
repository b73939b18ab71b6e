"""The `ros2 launch` back end: launch arguments to a `GraphConfig`, and process specs to actions."""

import atexit
import shlex
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from ament_index_python import get_packages_with_prefixes
from launch import Action, LaunchContext, LaunchDescription
from launch.actions import DeclareLaunchArgument, ExecuteProcess, OpaqueFunction, Shutdown
from launch_ros.actions import Node

from motorium import resources
from motorium.errors import MotoriumError
from motorium.parameters.node_specs import TRACKER_PARAMETER_NAMES, ParameterValue, load_node_specs
from motorium.parameters.ports import DEFAULT_STUDIO_PORT, validate_port
from motorium.robot.profile import RobotProfile
from motorium.robot.resource_resolver import read_urdf_text
from motorium.ros.bringup import process_specs
from motorium.ros.bringup.display_frames import load_display_model
from motorium.ros.bringup.gazebo_config import build_gazebo_environment, resolve_gazebo_config
from motorium.ros.bringup.process_graph import (
    SIMULATED_BODIES,
    Body,
    GraphConfig,
    build_process_specs,
)
from motorium.ros.bringup.process_specs import ExitPolicy, ProcessSpec
from motorium.ros.bringup.ros2_control import build_mock_urdf, write_controller_config
from motorium.ros.bringup.supervisor import ProcessExitError
from motorium.ros.runtime.respawn_record import RECORD_DIRECTORY_VARIABLE, create_record_directory

# The argument `<topic>_topic` remaps each of these.
_REMAPPABLE_TOPICS = ("skeleton", "objects", "joint_trajectory", "joint_states")
_MODE_NAMES = ("imitate", "follow", "mirror")


def declare_argument(name: str, default: ParameterValue, description: str, **extra: Any) -> Action:
    """Declare a launch argument."""
    if isinstance(default, bool):
        default = str(default).lower()
        extra["choices"] = ["true", "false", "True", "False"]
    return DeclareLaunchArgument(name, default_value=str(default), description=description, **extra)


def declare_parameter_argument(name: str, node_name: str) -> Action:
    """Declare a launch argument with the default and the description of a node's parameter."""
    spec = load_node_specs()[node_name].parameters[name]
    return declare_argument(name, spec.default, spec.description)


def declare_replay_arguments() -> list[Action]:
    """Declare the player's arguments, apart from those that it shares with `pose_ingestion`."""
    excluded = {"recording", "wait_for_robot", *TRACKER_PARAMETER_NAMES}
    names = [key for key in load_node_specs()["skeleton_player"].parameters if key not in excluded]
    return [
        declare_argument("bag", "", "A rosbag2 or skeleton CSV to replay. Empty for live input."),
        *(declare_parameter_argument(name, "skeleton_player") for name in names),
    ]


def build_launch_description(arguments: Sequence[Action], body: Body | None = None) -> Any:
    """Return the launch description of a graph with `arguments` and the common arguments.

    Args:
        body: The simulated body. None for a launch file for hardware, which has a `body` argument,
            always starts disabled, and replays no bag.
    """
    common_arguments = [
        declare_parameter_argument("memory", "action_recognition"),
        declare_parameter_argument("recognizer", "action_recognition"),
        *(declare_parameter_argument(name, "pose_ingestion") for name in TRACKER_PARAMETER_NAMES),
        declare_parameter_argument("robot", "trajectory_generation"),
        *(declare_parameter_argument(name, "basal_ganglia_sequencing") for name in _MODE_NAMES),
        declare_argument("camera", "", "Input of MediaPipe: a webcam index, a video or a topic."),
        declare_argument("studio", False, "Serve the studio, a web UI for teaching."),
        declare_argument("studio_port", DEFAULT_STUDIO_PORT, "Its TCP port, unless that is taken."),
        declare_parameter_argument("record", "session_recorder"),
        declare_argument("rviz", False, "Display the person beside the robot in RViz."),
        declare_argument("namespace", "", "Namespace of every node and topic."),
        declare_argument("skeleton_topic", "skeleton", "Output topic of the tracker."),
        declare_argument("objects_topic", "objects", "Output topic of the object detector."),
        declare_argument("params_file", "", "ROS parameter file that overrides these arguments."),
    ]

    def create_actions(context: LaunchContext) -> list[Action]:
        config = _read_graph_config(context.launch_configurations, body)
        respawn_directory = create_record_directory()
        atexit.register(respawn_directory.cleanup)
        environment = build_gazebo_environment(config.namespace)
        environment[RECORD_DIRECTORY_VARIABLE] = respawn_directory.name
        return [_create_action(spec, environment) for spec in build_process_specs(config)]

    graph = OpaqueFunction(function=create_actions)
    return LaunchDescription([*arguments, *common_arguments, graph])


def _read_graph_config(arguments: Mapping[str, str], fixed_body: Body | None) -> GraphConfig:
    """Parse and validate the launch arguments, and load the files that they name."""
    body = fixed_body or Body(arguments["body"])
    paths = {name: process_specs.to_absolute_path(arguments[name]) for name in ("memory", "robot")}
    profile = RobotProfile.load(paths["robot"])
    parameters: dict[str, Any] = {**paths, "recording": arguments["bag"] if fixed_body else ""}
    for node_spec in load_node_specs().values():
        for name, spec in node_spec.parameters.items():
            if name in arguments and name not in parameters:
                parameters[name] = spec.parse_value(name, arguments[name])
    process_specs.validate_record_path(arguments["record"])
    parameter_file = arguments["params_file"]
    if parameter_file and not Path(parameter_file).is_file():  # launch_ros would only warn.
        raise MotoriumError(f"params_file '{parameter_file}' does not exist.")

    flags = {name for name, text in arguments.items() if text in ("true", "True")}
    needs_urdf = "rviz" in flags or body is Body.ROS2_CONTROL
    urdf = read_urdf_text(profile.urdf).decode() if needs_urdf else ""
    if "use_mock_hardware" in flags:
        if body is not Body.ROS2_CONTROL:  # The user would take a real robot for a mock.
            raise MotoriumError(
                f"use_mock_hardware requires body 'ros2_control', got '{body.value}'."
            )
        urdf = build_mock_urdf(profile)
    root_frame = GraphConfig.root_frame
    if "rviz" in flags:
        root_frame, simulated_urdf = load_display_model(profile)
        parameters["display_frame"] = root_frame
        urdf = simulated_urdf if body in SIMULATED_BODIES else urdf
    gazebo, controllers_file = None, ""
    if body is Body.GAZEBO:
        gazebo = resolve_gazebo_config(paths["robot"], arguments["world"], "gui" in flags)
    elif body is Body.ROS2_CONTROL:
        if "<ros2_control" not in urdf:  # The controller manager would wait indefinitely.
            raise MotoriumError(f"{profile.urdf} has no <ros2_control> tag to name its hardware.")
        controllers_file = arguments["controllers"] or write_controller_config(profile)
    topic_names = [name for name in _REMAPPABLE_TOPICS if f"{name}_topic" in arguments]
    return GraphConfig(
        body,
        profile,
        parameters,
        remappings={name: arguments[f"{name}_topic"] for name in topic_names},
        namespace=arguments["namespace"],
        parameter_file=parameter_file,
        process_per_node=True,
        start_disabled=fixed_body is None,
        studio="studio" in flags,
        studio_port=validate_port("studio_port", arguments["studio_port"]),
        rviz_file=str(resources.get_config_path("view.rviz")) if "rviz" in flags else "",
        root_frame=root_frame,
        robot_description=urdf,
        controllers_file=controllers_file,
        gazebo=gazebo,
    )


def _create_action(spec: ProcessSpec, env: dict[str, str]) -> Action:
    """Convert `spec` to the launch action that runs it."""
    on_exit = partial(_on_process_exit, spec.exit_policy)
    env = {**env, **spec.environment}
    options: dict[str, Any] = {"output": "screen", "additional_env": env, "on_exit": on_exit}
    if spec.exit_policy is ExitPolicy.RESPAWN:
        options |= {"respawn": True, "respawn_delay": process_specs.RESPAWN_DELAY_S}
    if not spec.package:
        return ExecuteProcess(cmd=spec.build_command(), **options)
    if spec.package not in get_packages_with_prefixes():  # launch would leave the rest running.
        raise MotoriumError(f"The ROS package {spec.package} is not installed.")
    return Node(
        package=spec.package,
        executable=spec.executable,
        namespace=spec.namespace or None,
        parameters=[source for source in (dict(spec.parameters), spec.parameter_file) if source],
        remappings=list(spec.remappings.items()),
        arguments=list(spec.arguments),
        prefix=shlex.join(spec.prefix) or None,
        **options,
    )


def _on_process_exit(policy: ExitPolicy, event: Any, context: LaunchContext) -> Action | None:
    is_fatal = {
        ExitPolicy.RESPAWN: event.returncode == process_specs.EXIT_USAGE_ERROR,
        ExitPolicy.SHUTDOWN: True,
        ExitPolicy.SHUTDOWN_ON_FAILURE: event.returncode != 0,
        ExitPolicy.IGNORE: False,
    }[policy]
    # A signal that ends a process during shutdown is no failure. An unfinished `expect` is one.
    is_usage_error = event.returncode == process_specs.EXIT_USAGE_ERROR
    if is_fatal and event.returncode and (is_usage_error or not context.is_shutdown):
        # `ros2 launch` shuts down with a non-zero status only after an exception.
        raise ProcessExitError(event.process_name, event.returncode)
    return Shutdown(reason="a process exited") if is_fatal and not context.is_shutdown else None
