"""Real clips through retargeting, planning and the safety gate, on robots with collision shapes.

Each maker's robot, from `example-robot-data`, has the unedited profile of `motorium robot init`.
Each clip starts from the home pose. The arm error and the contacts come from independent code.
Pinocchio tests only hulls. The continuous check also measures the meshes of links whose hulls are
too close at home, which dominates its time on Romeo, iCub and the PR2.
"""

import time
from collections.abc import Iterator, Sequence
from itertools import combinations
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np
import pinocchio as pin

from benchmarks.protocol import load_clip, select_labels
from benchmarks.support.mesh_checker import MeshChecker
from benchmarks.support.options import create_parser
from benchmarks.support.robots import build_motion_spec, find_urdf
from benchmarks.support.tables import Row, print_detail, print_table
from motorium.body import Motion, impute_joints
from motorium.errors import MotionError
from motorium.fitting import init_profile
from motorium.generation.planning.trajectory_planner import TrajectoryPlanner
from motorium.robot.collision import CollisionChecker
from motorium.robot.continuous_collision import find_first_collision
from motorium.robot.geometry import load_collision_geometry
from motorium.robot.model import Robot
from motorium.robot.trajectory import Trajectory
from motorium.translation import TranslationStage
from motorium.utils.take_label import TakeLabel
from tests.helpers import oracles
from tests.helpers.reference_kinematics import SIDES, compute_arm_directions

BUILTIN_ROBOT_NAME = "humanoid"
# One URDF of each two-armed robot that has collision meshes.
MESH_ROBOT_NAMES = (
    "g1_29dof_rev_1_0",
    "talos_reduced",
    "tiago_dual",
    "tiago_pro",
    "romeo",
    "alex_nub_hands",
    "centauro",
    "baxter",
    "icub",
    "pr2",
)
CLIP_COUNT = 8
DENSE_PERIOD_S = 0.002  # At 4 rad/s, a joint moves less than the mesh checker's step in this time.
PEER_PERIOD_S = 0.01  # Between the poses that Pinocchio checks.
HEADER = (
    "Robot",
    "Planned",
    "With contact",
    "Mean arm error",
    "Planning, median / maximum",
    "Continuous check",
    "Pinocchio every 10 ms",
    "Speedup",
)


class ClipResult(NamedTuple):
    """The measurements of one planned clip. Times are CPU times."""

    has_contact: bool
    arm_error_deg: float
    planning_s: float
    continuous_check_s: float
    sampled_check_s: float


class CollisionTimer:
    """Times the gate's continuous check, and Pinocchio's check of the same hulls and link pairs."""

    def __init__(self, robot: Robot) -> None:
        self._robot, self._checker = robot, CollisionChecker(robot)
        link_pairs = set(map(self._checker.get_link_names, range(len(self._checker.lever_arms))))
        self._geometry = geometry = load_collision_geometry(robot)
        links = [robot.model.frames[shape.parentFrame].name for shape in geometry.geometryObjects]
        for first, second in combinations(range(len(links)), 2):
            if (links[first], links[second]) in link_pairs:
                geometry.addCollisionPair(pin.CollisionPair(first, second))
        self._data, self._geometry_data = robot.model.createData(), geometry.createData()

    def measure_checks_s(self, trajectory: Trajectory) -> tuple[float, float]:
        """Return the CPU time of the continuous check, and that of the sampled one."""
        poses = trajectory.sample(np.arange(0, trajectory.duration, PEER_PERIOD_S))[0]
        configurations = list(map(self._robot.to_configuration, poses))
        arguments = self._robot.model, self._data, self._geometry, self._geometry_data
        start_time = time.process_time()
        find_first_collision(self._checker, trajectory)
        middle_time = time.process_time()
        for configuration in configurations:
            pin.computeCollisions(*arguments, configuration, False)
        return middle_time - start_time, time.process_time() - middle_time


def compute_arm_error_deg(
    robot: Robot, clip: Motion, retargeted_joints: tuple[str, ...], trajectory: Trajectory
) -> float:
    """Return the mean time-aligned direction error of the retargeted arms, or NaN if none is."""
    landmarks = oracles.compute_person_landmarks(impute_joints(clip))
    directions = compute_arm_directions(robot.profile.path, robot.joint_names, trajectory.positions)
    errors_deg = [
        oracles.compute_aligned_error_deg(
            oracles.compute_segment_directions(landmarks, f"{side}_arm"), directions[:, index]
        )
        for index, side in enumerate(SIDES)
        if robot.profile.limbs[f"{side}_arm"].joints[0] in retargeted_joints
    ]
    return float(np.mean(errors_deg)) if errors_deg else np.nan


def iter_results(
    robot: Robot, urdf_path: Path, labels: Sequence[TakeLabel]
) -> Iterator[ClipResult]:
    """Yield the result of each clip that is not refused."""
    translation_stage, planner = TranslationStage(robot), TrajectoryPlanner(robot)
    checker = MeshChecker(urdf_path, Path(robot.profile.path), robot.joint_names)
    timer = CollisionTimer(robot)
    for label in labels:
        clip, title = load_clip(label), f"{urdf_path.stem}, {label.file.name}, {label.action}"
        try:
            joint_names, path = translation_stage.retarget(clip)
            start_time = time.process_time()
            plan = planner.plan_trajectory(
                build_motion_spec(str(label), joint_names, path), robot.home
            )
        except MotionError as error:
            print_detail(f"{title}: {error}")
            continue
        planning_s = time.process_time() - start_time
        contact = checker.find_contact(plan.sample(np.arange(0, plan.duration, DENSE_PERIOD_S))[0])
        if contact:
            print_detail(f"{title}: contact of {contact}")
        arm_error_deg = compute_arm_error_deg(robot, clip, joint_names, plan)
        yield ClipResult(bool(contact), arm_error_deg, planning_s, *timer.measure_checks_s(plan))


def measure_robot(name: str, labels: Sequence[TakeLabel]) -> Row:
    """Return the row of the robot whose URDF is `name`.urdf."""
    with TemporaryDirectory() as directory:
        if name == BUILTIN_ROBOT_NAME:
            robot, urdf_path = Robot.load(), oracles.URDF_PATH
        else:
            urdf_path, profile_path = find_urdf(name), Path(directory, "robot.yaml")
            init_profile(urdf_path, profile_path)
            robot = Robot.load(profile_path)
        results = list(iter_results(robot, urdf_path, labels))
    if not results:
        return name, f"0 of {len(labels)}"
    contacts, errors_deg, planning_s, continuous_s, sampled_s = np.transpose(results)
    return (
        name,
        f"{len(results)} of {len(labels)}",
        np.count_nonzero(contacts),
        f"{np.nanmean(errors_deg):.1f}°",
        f"{np.median(planning_s):.2f} / {planning_s.max():.2f} s",
        f"{1e3 * continuous_s.mean():.1f} ms",
        f"{1e3 * sampled_s.mean():.1f} ms",
        f"{sampled_s.sum() / continuous_s.sum():.1f}",
    )


def main() -> None:
    parser = create_parser(__doc__)
    parser.add_argument("robots", nargs="*", help="URDF names, without suffix (default: all)")
    parser.add_argument("--clips", type=int, default=CLIP_COUNT, help="clips for each robot")
    options = parser.parse_args()
    names = [BUILTIN_ROBOT_NAME, *MESH_ROBOT_NAMES[: 1 if options.quick else None]]
    labels = select_labels(1 if options.quick else options.clips)
    rows = (measure_robot(name, labels) for name in options.robots or names)
    print_table("Planning from the home pose, in CPU time", HEADER, rows)


if __name__ == "__main__":
    main()
