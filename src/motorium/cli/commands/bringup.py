"""The commands that start ROS nodes. They import ROS only when they run."""

import sys
from argparse import Namespace
from importlib.util import find_spec
from pathlib import Path

from motorium.cli.command_registry import CommandRegistry
from motorium.cli.input_options import FORMAT_OPTIONS, RECORDING_HELP, format_flag
from motorium.errors import MotoriumError
from motorium.parameters.node_specs import TRACKER_PARAMETER_NAMES, load_node_specs
from motorium.parameters.ports import DEFAULT_STUDIO_PORT

_ROS_PACKAGES = ("rclpy", "motorium_interfaces")
# The options of `up` that set the node parameter of the same name, besides the tracker's.
_UP_PARAMETER_NAMES = (
    "recognizer",
    "objects",
    "imitate",
    "follow",
    "mirror",
    "camera",
    "record",
    "driver",
)
_REQUIRED_BODY_BY_OPTION = {"objects": "builtin", "gui": "gazebo", "driver": "external"}


def register_commands(commands: CommandRegistry) -> None:
    """Register `up`, `node`, `demo` and `replay`."""
    flags = map(format_flag, ("memory", "robot", "recognizer", *TRACKER_PARAMETER_NAMES))
    parser = commands.add_command("up", run_up, *flags)
    parser.add_argument("--objects", metavar="FILE", default="", help="the built-in body's objects")
    parser.add_argument("--world", default="", help="the Gazebo world: kitchen, or an SDF file")
    bodies = ["builtin", "gazebo", "external"]
    body_help = "the robot to drive; an external one starts slow and disabled (default: builtin)"
    parser.add_argument("--body", choices=bodies, default="builtin", help=body_help)
    driver_help = load_node_specs()["trajectory_streamer"].parameters["driver"].description
    parser.add_argument("--driver", metavar="NAME", default="", help=driver_help)
    parser.add_argument("--gui", action="store_true", help="open the Gazebo GUI")
    parser.add_argument("--imitate", action="store_true", help="perform each recognized action")
    parser.add_argument("--follow", action="store_true", help="track the person's pose live")
    parser.add_argument("--mirror", action="store_true", help="swap left and right in both modes")
    parser.add_argument(
        "--camera",
        nargs="?",
        const="0",
        default="",
        metavar="SOURCE",
        help="track with MediaPipe: a webcam index, a video file or an image topic",
    )
    parser.add_argument("--studio", action="store_true", help="also serve the studio")
    port_help = "the studio's TCP port; a free one is used if it is taken (default: %(default)s)"
    parser.add_argument(
        "--studio-port", type=int, default=DEFAULT_STUDIO_PORT, metavar="PORT", help=port_help
    )
    record_help = "write the person, the objects, the events, the goals and the joints to a new bag"
    parser.add_argument("--record", metavar="BAG", default="", help=record_help)
    parser.add_argument("--namespace", default="", help="the namespace of every node and topic")
    parser.add_argument("--topic", default="skeleton", help="tracker topic (default: %(default)s)")

    parser = commands.add_command("node", run_node)
    node_names = list(load_node_specs())
    parser.add_argument("names", nargs="+", choices=node_names, metavar="NAME", help="%(choices)s")

    parser = commands.add_command("demo", run_demo, "--robot")
    parser.add_argument("--out", type=Path, default=Path("out"), help="(default: %(default)s)")
    parser.add_argument("--task", action="store_true", help="run the tea task, with objects")
    parser.add_argument("--body", choices=["builtin", "gazebo"], default="builtin")
    parser.add_argument("--gui", action="store_true", help="open the Gazebo GUI")

    parser = commands.add_command("replay", run_replay, *FORMAT_OPTIONS, "--objects")
    parser.add_argument("recording", metavar="FILE", help=RECORDING_HELP)
    parser.add_argument("--rate", type=float, default=1.0, help="speed factor; 0 for the maximum")
    parser.add_argument("--loop", action="store_true", help="restart at the end")
    expect_help = "fail unless the graph matches this file from `test --update` or `spot --json`"
    parser.add_argument("--expect", metavar="PATH", default="", help=expect_help)


def run_up(options: Namespace) -> None:
    """Run the five stages and a body, and respawn any process that exits.

    Examples:
        motorium up --imitate
        motorium up --body gazebo --gui --follow --mirror
        # A physical robot starts slow, and disabled.
        motorium up --body external --robot my_robot.yaml
        motorium up --body external --robot g1.yaml --driver unitree_g1
    """
    check_ros_available()
    from motorium.robot.profile import RobotProfile
    from motorium.ros.bringup.gazebo_config import resolve_gazebo_config
    from motorium.ros.bringup.process_graph import Body, GraphConfig, build_process_specs
    from motorium.ros.bringup.process_specs import to_absolute_path, validate_record_path
    from motorium.ros.bringup.supervisor import supervise_processes

    if options.world and options.body != Body.GAZEBO:
        raise MotoriumError(f"--world requires --body gazebo, got --body {options.body}.")
    _warn_about_ignored_options(options)
    validate_record_path(options.record)
    profile = RobotProfile.load(options.robot)
    names = (*_UP_PARAMETER_NAMES, *TRACKER_PARAMETER_NAMES)
    parameters = {name: getattr(options, name) for name in names}
    parameters |= {name: to_absolute_path(getattr(options, name)) for name in ("memory", "robot")}
    gazebo = None
    if options.body == Body.GAZEBO:
        gazebo = resolve_gazebo_config(options.robot, options.world, options.gui)
    config = GraphConfig(
        Body(options.body),
        profile,
        parameters,
        remappings={"skeleton": options.topic},
        namespace=options.namespace,
        studio=options.studio,
        studio_port=options.studio_port,
        gazebo=gazebo,
    )
    supervise_processes(build_process_specs(config), config.namespace, options.ros_arguments)


def run_node(options: Namespace) -> None:
    """Run one or more nodes in this process.

    Examples:
        motorium node pose_ingestion --ros-args -p mirrored:=true
    """
    check_ros_available()
    from motorium.ros.runtime.node_runner import run_nodes

    run_nodes(options.names, options.ros_arguments)


def run_demo(options: Namespace) -> None:
    """Teach from synthetic people, then imitate another one or run the tea task.

    Examples:
        motorium demo
        motorium demo --task --body gazebo
        motorium demo --task --robot tiago.yaml
    """
    check_ros_available()
    from motorium.demo import imitation_demo, task_demo
    from motorium.ros.bringup.process_specs import to_absolute_path

    _warn_about_ignored_options(options)
    arguments = options.out, options.body == "gazebo", options.gui
    if options.task:
        task_demo.run_task_demo(*arguments, to_absolute_path(options.robot))
    elif options.robot:
        raise MotoriumError(f"--robot requires --task, got --robot {options.robot} without it.")
    else:
        imitation_demo.run_imitation_demo(*arguments)


def run_replay(options: Namespace) -> None:
    """Play a recording into a running graph, without dropping a frame.

    Examples:
        motorium replay session/ --loop
        # As a regression test:
        motorium replay session/ --rate 0 --expect session.expected.yaml
    """
    check_ros_available()
    from motorium.ros.bringup.process_specs import format_ros_arguments
    from motorium.ros.runtime.node_runner import run_nodes

    declared = load_node_specs()["skeleton_player"].parameters
    parameters = {name: getattr(options, name) for name in declared if name in options}
    parameters |= {"recorded_objects": options.objects, "fps": options.fps or 0.0}
    run_nodes(["skeleton_player"], format_ros_arguments(parameters) + options.ros_arguments)


def check_ros_available() -> None:
    """Raise `MotoriumError` unless rclpy and `motorium_interfaces` can be imported."""
    # The unbuilt interfaces of a checkout are found too, as a namespace package without an origin.
    if not all(spec and spec.origin for spec in map(find_spec, _ROS_PACKAGES)):
        raise MotoriumError(
            "This command needs ROS 2 and Motorium's ROS packages; in a checkout, run"
            " `make setup` and `source .venv/setup.bash`."
        )


def _warn_about_ignored_options(options: Namespace) -> None:
    for name, body in _REQUIRED_BODY_BY_OPTION.items():
        if getattr(options, name, None) and options.body != body:
            warning = f"--{name} has no effect with --body {options.body}; it needs --body {body}."
            print(f"motorium: {warning}", file=sys.stderr)
