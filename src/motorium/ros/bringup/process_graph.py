"""The one definition of the process graph, for `motorium up`, the launch files and the demo.

`build_process_specs` starts nothing. Its result is run by one of two back ends: `supervisor` or
`launch_actions`.
"""

import sys
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from enum import StrEnum, auto
from typing import Any

from motorium.errors import InvalidArgumentError
from motorium.parameters.node_specs import ParameterValue, load_node_specs
from motorium.parameters.ports import DEFAULT_STUDIO_PORT, validate_port
from motorium.robot.profile import RobotProfile
from motorium.ros import topics
from motorium.ros.bringup import delayed_shutdown, display_frames, process_specs, ros2_control
from motorium.ros.bringup.dds_profile import build_hardware_gate_environment
from motorium.ros.bringup.gazebo_config import GazeboConfig
from motorium.ros.bringup.process_specs import CLI_EXECUTABLE, ExitPolicy, ProcessSpec

_GATE_NODE = "trajectory_generation"
_CONTROLLER_NODE = "kinematic_controller"
_DELAYED_SHUTDOWN_PREFIX = (sys.executable, "-P", "-m", delayed_shutdown.__name__)


class Body(StrEnum):
    """The system that executes the trajectories."""

    BUILTIN = auto()  # The kinematic controller.
    GAZEBO = auto()
    EXTERNAL = auto()  # Hardware whose controllers are already running.
    ROS2_CONTROL = auto()  # Hardware whose controllers start with the graph.


SIMULATED_BODIES = (Body.BUILTIN, Body.GAZEBO)


@dataclass(frozen=True)
class GraphConfig:
    """The options that determine the processes of a graph.

    Attributes:
        parameters: Each node receives those that it declares. A non-empty `camera` adds the camera
            node, `recording` the player, `record` the recorder, and `driver` the streamer of an
            external body.
        remappings: Topic remappings for all nodes.
        parameter_file: A ROS parameter file that overrides `parameters`.
        process_per_node: Do not group the nodes with `group_nodes_by_process`.
        start_disabled: Start and respawn a simulated body as hardware always does: slow and
            disabled.
        studio_port: The studio's preferred TCP port. If it is taken, a free one is used.
        rviz_file: The RViz configuration. Empty for no RViz.
        root_frame: The TF frame that is the robot's root frame, in which RViz draws.
        robot_description: The URDF text. Required for ros2_control and for RViz.
        controllers_file: The parameter file of ros2_control. Required for that body.
        gazebo: Required for that body.
    """

    body: Body
    profile: RobotProfile
    parameters: Mapping[str, ParameterValue] = field(default_factory=dict)
    remappings: Mapping[str, str] = field(default_factory=dict)
    namespace: str = ""
    parameter_file: str = ""
    process_per_node: bool = False
    start_disabled: bool = False
    studio: bool = False
    studio_port: int = DEFAULT_STUDIO_PORT
    rviz_file: str = ""
    root_frame: str = "world"
    robot_description: str = ""
    controllers_file: str = ""
    gazebo: GazeboConfig | None = None

    @property
    def is_simulated(self) -> bool:
        """Whether the body is a simulation, as opposed to hardware."""
        return self.body in SIMULATED_BODIES

    @property
    def driver(self) -> str:
        """The driver to stream to. Empty if the body has trajectory controllers."""
        return str(self.parameters.get("driver", "")) if self.body is Body.EXTERNAL else ""


def build_process_specs(config: GraphConfig) -> list[ProcessSpec]:
    """Return the processes of the graph in start order.

    Raises:
        MotoriumError: A ROS name or the port is invalid, or `expect` has no recording.
    """
    config = _apply_simulation_rule(config)
    for topic_name in config.remappings.values():
        topics.validate_ros_name(topic_name)
    if namespace := config.namespace.strip("/"):
        topics.validate_ros_name(f"/{namespace}")
    return [
        *(build_gazebo_specs(config) if config.body is Body.GAZEBO else ()),
        *(_build_ros2_control_specs(config) if config.body is Body.ROS2_CONTROL else ()),
        *(_build_rviz_specs(config) if config.rviz_file else ()),
        *_build_motorium_specs(config),
    ]


def group_nodes_by_process(with_kinematic_controller: bool) -> list[list[str]]:
    """Return the node names of each process of `motorium up`.

    The safety gate runs apart from the other stages, so that tracker input cannot delay a stop.
    """
    return [
        [name for name in process_specs.get_stage_names() if name != _GATE_NODE],
        [_GATE_NODE, _CONTROLLER_NODE] if with_kinematic_controller else [_GATE_NODE],
    ]


def build_gazebo_specs(config: GraphConfig) -> Iterator[ProcessSpec]:
    """Yield the simulator, its GUI, the bridge and the scene node. Gazebo's exit is fatal."""
    gazebo = config.gazebo
    assert gazebo, "Body.GAZEBO requires GraphConfig.gazebo."
    simulator = ProcessSpec("gz", package="", exit_policy=ExitPolicy.SHUTDOWN)
    yield replace(simulator, arguments=("sim", "-s", "-r", str(gazebo.world_file)))
    if gazebo.gui:
        yield replace(simulator, arguments=("sim", "-g"))
    parameters = {"config_file": str(gazebo.bridge_file)}
    bridge = _build_ros_spec(config, "gazebo_bridge", parameters=parameters)
    if gazebo.use_ros_gz_bridge:
        bridge = replace(bridge, executable="parameter_bridge", package="ros_gz_bridge")
    yield bridge
    if gazebo.with_scene_node:
        yield _build_node_spec(config, "gazebo_scene")


def _apply_simulation_rule(config: GraphConfig) -> GraphConfig:
    """Keep a simulation's commands off the hardware's topics, and let it start enabled."""
    if not config.is_simulated:
        return config
    remappings = dict(config.remappings)
    remappings.pop(topics.JOINT_TRAJECTORY.name, None)  # Its target is a hardware controller.
    remappings |= topics.build_simulation_remappings(config.profile)
    presets = {} if config.start_disabled else process_specs.SIMULATION_PARAMETERS
    parameters = {**config.parameters, **presets, "simulated": True}
    return replace(config, remappings=remappings, parameters=parameters)


def _build_motorium_specs(config: GraphConfig) -> Iterator[ProcessSpec]:
    """Yield the recorder, the stages, the controller, the camera, the studio and the player."""
    if config.parameters.get("record"):  # A respawn could not continue the bag.
        yield replace(_build_node_spec(config, "session_recorder"), exit_policy=ExitPolicy.IGNORE)
    for node_names in group_nodes_by_process(config.body is Body.BUILTIN):
        if config.process_per_node:
            yield from (_build_node_spec(config, name) for name in node_names)
        else:
            yield _build_node_spec(config, *node_names)
    if config.driver:  # In its own process, so that it holds the joints if the gate dies.
        streamer = _build_node_spec(config, "trajectory_streamer")
        yield replace(streamer, parameters={**streamer.parameters, "enable_with_gate": True})
    if config.parameters.get("camera"):
        yield _build_node_spec(config, "pose_camera")
    if config.studio:
        options = [f"--{name}={config.parameters[name]}" for name in ("memory", "robot")]
        options += [f"--port={validate_port('studio_port', config.studio_port)}", "--port-fallback"]
        yield _build_ros_spec(config, CLI_EXECUTABLE, arguments=("studio", *options))
    if config.parameters.get("recording"):
        player = _build_node_spec(config, "skeleton_player")
        parameters = {**player.parameters, "wait_for_robot": True}
        is_test = bool(parameters.get("expect"))
        policy = ExitPolicy.SHUTDOWN if is_test else ExitPolicy.SHUTDOWN_ON_FAILURE
        yield replace(player, parameters=parameters, exit_policy=policy)
    elif config.parameters.get("expect"):
        raise InvalidArgumentError("bag", "", "a recording when expect is given")


def _build_ros2_control_specs(config: GraphConfig) -> Iterator[ProcessSpec]:
    """Yield the URDF's publisher, the controller manager, and the spawner of its controllers."""
    yield _build_state_publisher_spec(config)
    manager = _build_ros_spec(config, "ros2_control_node", package="controller_manager")
    manager = replace(manager, exit_policy=ExitPolicy.SHUTDOWN_ON_FAILURE)
    file = config.controllers_file
    # Remappings on the manager are deprecated, so the spawner passes one to the controllers.
    yield replace(manager, parameter_file=file, remappings={}, prefix=_DELAYED_SHUTDOWN_PREFIX)
    joint_states = config.remappings.get(topics.JOINT_STATES.name, topics.JOINT_STATES.name)
    arguments = (
        ros2_control.JOINT_STATE_BROADCASTER,
        *ros2_control.get_controller_names(config.profile),
        *("--activate-as-group", "--param-file", file),
        f"--controller-ros-args=-r joint_states:={joint_states}",
    )
    yield replace(manager, executable="spawner", arguments=arguments)


def _build_rviz_specs(config: GraphConfig) -> Iterator[ProcessSpec]:
    """Yield RViz, and the publishers of the transforms that the body lacks."""
    parameters = {"use_sim_time": config.body is Body.GAZEBO}
    rviz = _build_ros_spec(config, "rviz2", package="rviz2", parameters=parameters)
    arguments = ("-d", config.rviz_file, "-f", config.root_frame)
    yield replace(rviz, arguments=arguments, exit_policy=ExitPolicy.IGNORE)
    if config.is_simulated or (config.driver and display_frames.lacks_tf(config.driver)):
        yield _build_state_publisher_spec(config)
    if config.profile.root and not config.is_simulated:
        publisher = _build_ros_spec(config, "static_transform_publisher", package="tf2_ros")
        yield replace(
            publisher, arguments=display_frames.format_root_transform(config.profile.root)
        )


def _build_state_publisher_spec(config: GraphConfig) -> ProcessSpec:
    name, parameters = "robot_state_publisher", {"robot_description": config.robot_description}
    publisher = _build_ros_spec(config, name, package=name, parameters=parameters)
    return replace(publisher, exit_policy=ExitPolicy.SHUTDOWN_ON_FAILURE)


def _build_node_spec(config: GraphConfig, *node_names: str) -> ProcessSpec:
    """Return one process for these nodes of `nodes.yaml`, with the parameters that they declare."""
    declared = {key for name in node_names for key in load_node_specs()[name].parameters}
    parameters = {key: value for key, value in config.parameters.items() if key in declared}
    spec = _build_ros_spec(config, node_names[0], parameters=parameters)
    if not config.process_per_node:
        spec = replace(spec, executable=CLI_EXECUTABLE, arguments=("node", *node_names))
    if _GATE_NODE in node_names and not config.is_simulated:
        spec = replace(spec, environment=build_hardware_gate_environment())
    return replace(spec, parameter_file=config.parameter_file)


def _build_ros_spec(config: GraphConfig, executable: str, **fields: Any) -> ProcessSpec:
    """Return a process in the graph's namespace and with its remappings."""
    spec = ProcessSpec(executable, **fields)
    return replace(spec, namespace=config.namespace, remappings=config.remappings)
