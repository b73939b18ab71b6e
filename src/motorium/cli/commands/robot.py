"""The commands that generate a robot profile, and compare one with a running robot."""

import sys
from argparse import Namespace
from dataclasses import asdict
from pathlib import Path

from motorium.cli.command_registry import CommandRegistry
from motorium.cli.commands.bringup import check_ros_available
from motorium.cli.output import format_table, print_result
from motorium.errors import InvalidArgumentError, ProfileError

_URDF_TOPIC = "robot_description"
_EXIT_CHECK_FAILED = 1  # A usage error exits with 2.
_INIT_OPTION_NAMES = ("urdf", "out", "legs", "srdf", "joint_limits", "controllers")


def register_commands(commands: CommandRegistry) -> None:
    """Register `robot`."""
    parser = commands.add_command("robot", run_robot, "--robot", "--scene-frame", "--json")
    verb_help = "generate a profile, or check one against the running robot"
    parser.add_argument("verb", choices=["init", "check"], help=verb_help)
    group = parser.add_argument_group("init")
    urdf_help = f"a URDF or .xacro file, or a topic that ends in {_URDF_TOPIC}"
    group.add_argument("urdf", metavar="URDF", nargs="?", help=urdf_help)
    # The parser appends positional arguments that follow an option to `files`.
    group.add_argument("files", metavar="NAME:=VALUE", nargs="*", default=[], help="for xacro")
    group.add_argument("--out", metavar="PROFILE", help="the YAML file to write")
    group.add_argument("--legs", action="store_true", help="retarget the legs (robot on a stand)")
    group.add_argument("--srdf", metavar="FILE", help="MoveIt's SRDF, or its .xacro file")
    group.add_argument("--joint-limits", metavar="FILE", help="MoveIt's joint_limits.yaml")
    group.add_argument(
        "--controllers",
        metavar="FILE",
        nargs="+",
        action="extend",
        default=[],
        help="the YAML files of ros2_control's or MoveIt's controllers",
    )


def run_robot(options: Namespace) -> None:
    """Generate a robot's profile from its URDF, or check a running robot without moving it.

    Examples:
        motorium robot init g1.urdf --out g1.yaml
        motorium robot init talos.urdf.xacro head:=lidar --out talos.yaml
        motorium robot init /robot_description --srdf my.srdf --controllers my.yaml --out mine.yaml
        motorium robot check --robot mine.yaml
    """
    if options.urdf is None and options.files:  # argparse gives up on it at the first option.
        options.urdf = options.files.pop(0)
    if options.verb == "check":
        if any(getattr(options, name) for name in _INIT_OPTION_NAMES):
            options.exit_with_error("check takes its profile as --robot, and no argument of init")
        _run_check(options)
    elif options.urdf and options.out and not options.robot:
        _run_init(options)
    else:
        options.exit_with_error("init requires URDF and --out, and takes no --robot")


def _run_init(options: Namespace) -> None:
    from motorium.fitting import init_profile
    from motorium.fitting.profile_formatter import build_report_sections

    if malformed := [argument for argument in options.files if ":=" not in argument]:
        raise InvalidArgumentError("A xacro argument", malformed[0], "NAME:=VALUE")
    source, urdf_text = Path(options.urdf), None
    if source.name == _URDF_TOPIC and not source.is_file():
        try:
            from motorium.ros.client.robot_description import read_robot_description
        except ImportError:
            raise ProfileError(f"To read the topic {options.urdf}, source ROS 2 first.") from None
        urdf_text = read_robot_description(options.urdf, options.ros_arguments)
    profile = init_profile(
        source,
        options.out,
        options.legs,
        dict(argument.split(":=", 1) for argument in options.files),
        urdf_text,
        srdf=options.srdf,
        joint_limits=options.joint_limits,
        controllers=options.controllers,
    )

    lines = [f"Wrote {options.out}."]
    lines += [f"  {limb}: {', '.join(joints)}" for limb, joints in profile.limbs.items()]
    for heading, messages in build_report_sections(profile.assumed, profile.cannot).items():
        lines += [f"{heading}:", *(f"  {message}" for message in messages)]
    fields = {"limbs": dict(profile.limbs), "assumed": profile.assumed, "cannot": profile.cannot}
    print_result(options, {"profile": options.out, **fields}, "\n".join(lines))


def _run_check(options: Namespace) -> None:
    check_ros_available()
    from motorium.application.robot_check import check_robot
    from motorium.application.robot_check.records import Level
    from motorium.robot.model import Robot
    from motorium.ros.client.robot_inspector import inspect_robot

    robot = Robot.load(options.robot)
    snapshot = inspect_robot(robot.profile, options.ros_arguments)
    findings = check_robot(robot, snapshot, options.scene_frame)
    is_ready = all(finding.level is not Level.ERROR for finding in findings)
    rows = [(finding.level, finding.subject, finding.message) for finding in findings]
    fields = {"ready": is_ready, "findings": list(map(asdict, findings))}
    print_result(options, fields, format_table(("Result", "Subject", "Details"), rows))
    if not is_ready:
        sys.exit(_EXIT_CHECK_FAILED)
