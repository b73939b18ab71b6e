"""A maker's robot on ros2_control's mock hardware: `robot check`, a wave and a gripper command.

The profile is the unedited result of `motorium robot init` on the maker's packages, which must be
sourced. Unless the URDF names the mock hardware, that replaces its own, starting at home. A
synthetic person waves with the left hand, and then closes and opens both.
"""

import subprocess
import sys
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from string import Template

import numpy as np
import yaml
from ament_index_python import get_package_prefix

from benchmarks.support.live_graph import create_workspace
from benchmarks.support.makers import MAKER_FILES, MakerFiles, find_shared_paths
from benchmarks.support.options import create_output_path, create_parser
from benchmarks.support.tables import Row, print_detail, print_table
from motorium.body import Joint, Motion, impute_joints
from motorium.robot.model import Robot
from motorium.ros.bringup import process_specs
from motorium.ros.bringup.ros2_control import (
    JOINT_STATE_BROADCASTER,
    build_mock_urdf,
    get_controller_names,
)
from motorium.utils.array_math import normalize
from tests.helpers import oracles
from tests.helpers.recordings import generate_skeletons, to_motion
from tests.ros.harness import GraphHarness

OPEN_EXTENSION = 0.7  # From the wrist to the fingertip, in forearm lengths.
CLOSED_EXTENSION = 0.3
TIMEOUT_S = 120.0  # Meshes load slowly.


def set_finger_extension(motion: Motion, extension: float) -> Motion:
    points = motion.points.copy()
    for side in ("LEFT", "RIGHT"):
        elbow, wrist = (points[:, Joint[f"{side}_{name}"]] for name in ("ELBOW", "WRIST"))
        points[:, Joint[f"{side}_HANDTIP"]] = wrist + extension * (wrist - elbow)
    return Motion(motion.times, points)


def write_profile(files: MakerFiles, path: Path) -> None:
    [urdf, srdf, joint_limits] = find_shared_paths(files.urdf, files.srdf, files.joint_limits)
    arguments = [urdf, *files.xacro_arguments, "--srdf", srdf, "--joint-limits", joint_limits]
    arguments += ["--controllers", *find_shared_paths(*files.controllers), "--out", path]
    command = process_specs.build_cli_command("robot", "init", *map(str, arguments))
    subprocess.run(command, stdout=sys.stderr, check=True)


def write_parameter_files(files: MakerFiles, directory: Path) -> list[Path]:
    """Write the controllers' parameter files with their substitutions, and return their paths."""
    sources = find_shared_paths(*files.controllers)
    paths = [directory / source.name for source in sources]
    for source, path in zip(sources, paths, strict=True):
        path.write_text(Template(source.read_text()).safe_substitute(dict(files.substitutions)))
    return paths


def start_ros2_control(
    harness: GraphHarness, robot: Robot, parameter_files: list[Path], workspace: Path
) -> None:
    """Start the mock hardware with the maker's controllers, and wait until they are active."""
    urdf = robot.profile.urdf.read_text()
    if "mock_components" not in urdf:
        urdf = build_mock_urdf(robot.profile)
    broadcaster = {"type": "joint_state_broadcaster/JointStateBroadcaster"}
    nodes = {
        "robot_state_publisher": {"robot_description": urdf},
        "controller_manager": {JOINT_STATE_BROADCASTER: broadcaster},
    }
    own_file = workspace / "mock.yaml"
    own_file.write_text(yaml.safe_dump({n: {"ros__parameters": p} for n, p in nodes.items()}))

    def build_command(package: str, executable: str, *arguments: str) -> list[str]:
        return [f"{get_package_prefix(package)}/lib/{package}/{executable}", *arguments]

    files = ["--ros-args"]
    for path in (own_file, *parameter_files):
        files += ["--params-file", str(path)]
    for package, executable in (
        ("robot_state_publisher", "robot_state_publisher"),
        ("controller_manager", "ros2_control_node"),
    ):
        harness.processes.start_process(build_command(package, executable, *files))
    names = (JOINT_STATE_BROADCASTER, *get_controller_names(robot.profile))
    options = [f"--param-file={path}" for path in parameter_files]
    command = build_command("controller_manager", "spawner", *names, *options)
    spawner = harness.processes.start_process(command, allow_exit=True)
    harness.wait_until(lambda: spawner.poll() == 0, "the controllers", TIMEOUT_S)


def get_positions(harness: GraphHarness, names: list[str], start_index: int) -> np.ndarray:
    states = harness.observer.joint_states[start_index:]
    return np.array([s.positions[[s.joint_names.index(name) for name in names]] for s in states])


def perform_action(harness: GraphHarness, name: str) -> None:
    future = harness.perform(name).get_result_async()
    harness.wait_until(future.done, name, TIMEOUT_S)
    print_detail(f"{name}: {future.result().result.message}")


def iter_wave_rows(harness: GraphHarness, robot: Robot, wave: Motion) -> Iterator[Row]:
    harness.observer.drain_joint_states()
    states, names = harness.observer.joint_states, list(robot.joint_names)
    start_index = len(states) - 1
    perform_action(harness, "wave")
    harness.observer.drain_joint_states()
    positions = get_positions(harness, names, start_index)
    side = "left" if "left_arm" in robot.profile.limbs else "right"
    person = oracles.compute_person_landmarks(
        impute_joints(wave if side == "left" else wave.mirror())
    )
    expected = oracles.compute_segment_directions(person, f"{side}_arm")
    joints = (Joint[f"{side}_{part}".upper()] for part in ("shoulder", "elbow", "wrist"))
    links = [robot.profile.landmarks[joint] for joint in joints]
    points = np.array([robot.compute_link_positions(pose, links) for pose in positions])
    actual = normalize(np.diff(points, axis=1))
    error_deg = oracles.compute_aligned_error_deg(expected, actual)
    yield f"Error of the {side} arm", f"{error_deg:.1f}°"
    gap_s = np.diff([state.stamp for state in states[start_index:]]).max()
    yield "Longest gap in the observed states, which adds to that error", f"{gap_s:.2f} s"


def iter_grip_rows(harness: GraphHarness, robot: Robot, state: str) -> Iterator[Row]:
    """Perform the action named `state`, and wait until every gripper is in that state."""
    perform_action(harness, state)
    for side, gripper in robot.profile.grippers.items():
        names, expected = zip(*getattr(gripper, state).items(), strict=True)
        harness.wait_until(
            lambda n=names, e=expected: np.allclose(get_positions(harness, n, -1), e, atol=1e-3),
            f"the {side} gripper to be {state}",
        )
        yield f"The {side} gripper, {state}", get_positions(harness, names, -1)[0].round(3)


def main() -> None:
    parser = create_parser(__doc__)
    parser.add_argument("robot", choices=MAKER_FILES)
    parser.add_argument("--speed", type=float, default=1.0, help="fraction of full speed")
    options = parser.parse_args()
    files, wave = MAKER_FILES[options.robot], to_motion(generate_skeletons(1, "wave")).mirror()
    cheer = to_motion(generate_skeletons(1, "cheer"))
    takes = {
        "wave": [wave],
        "open": [set_finger_extension(cheer, OPEN_EXTENSION)],
        "closed": [set_finger_extension(cheer, CLOSED_EXTENSION)],
    }
    with create_workspace(takes) as workspace, ExitStack() as stack:
        write_profile(files, profile_path := workspace / "robot.yaml")
        robot = Robot.load(profile_path)
        harness = GraphHarness(stack, create_output_path(options, f"{options.robot}_graph.log"))
        start_ros2_control(harness, robot, write_parameter_files(files, workspace), workspace)
        arguments: tuple[str, ...] = ("--robot", str(profile_path))
        command = process_specs.build_cli_command("robot", "check", *arguments)
        subprocess.run(command, stdout=sys.stderr, check=False)
        arguments += ("--body=external", "--ros-args", "-p", f"speed:={options.speed}")
        harness.start_command("up", "--memory", workspace / "memory", *arguments)
        harness.wait_until(lambda: harness.observer.ready, "the graph", TIMEOUT_S)
        harness.call_trigger("enable")
        rows = list(iter_wave_rows(harness, robot, wave))
        for state in ("closed", "open"):  # A gesture opens only a hand that one has closed.
            rows += iter_grip_rows(harness, robot, state)
    print_table(f"{options.robot}, one trial", ["Measure", "Result"], rows)


if __name__ == "__main__":
    main()
