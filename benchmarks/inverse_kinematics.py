"""Inverse kinematics against pink: the arms' directions in real clips, and the palm's position.

Every solver has the same targets and joint limits. Errors come from forward kinematics of the
URDF's XML. `--odd` selects the subjects on which the settings were tuned.
"""

import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks.protocol import DATA_DIRECTORY, FRAME_RATE_HZ, load_clip, select_labels
from benchmarks.support.options import create_parser
from benchmarks.support.pink_peer import PinkDirectionSolver, PinkPositionSolver
from benchmarks.support.tables import Row, print_table
from motorium.body import Motion, impute_joints
from motorium.body.limb_targets import compute_limb_targets
from motorium.fitting import init_profile
from motorium.messages import Observation
from motorium.robot.model import Robot
from motorium.translation import OnlineRetargeter
from motorium.translation.manipulation.learned_ik import LearnedIkSolver
from motorium.translation.retargeting.limb_ik import build_limb_solvers
from motorium.utils.array_math import FloatArray
from tests.helpers import oracles
from tests.helpers.reference_kinematics import SIDES, compute_angles_deg, compute_arm_directions

ARMS = tuple(f"{side}_arm" for side in SIDES)
CLIP_COUNT = 32
JUMP_THRESHOLD_DEG = 30.0  # A jump is a frame in which a joint rotates by more than this,
MAX_SMOOTH_ROTATION_DEG = 10.0  # while every segment of the person's arms rotates by less.
TARGET_COUNT = 2000  # Of palm positions.
POSITION_TOLERANCE_M = 1e-3
JOINT_LIMIT_TOLERANCE_RAD = 1e-9  # For rounding errors.
PALM_FRAME = "right_palm"

type Solver = Callable[[Motion], FloatArray]  # Returns angles, shape (frame_count, joint_count).


def compute_target_directions(motion: Motion) -> FloatArray:
    """Return the translation stage's filtered unit vectors, shape (frame, side, segment, 3)."""
    _, directions = compute_limb_targets(motion)
    return np.stack([directions[arm] for arm in ARMS], axis=1)


def build_batch_solver(robot: Robot) -> Solver:
    """Return the solver that Motorium uses for whole takes."""
    limb_solvers = build_limb_solvers(robot)

    def solve_motion(motion: Motion) -> FloatArray:
        targets = compute_target_directions(motion)
        return np.hstack([limb_solvers[arm].solve(targets[:, i]) for i, arm in enumerate(ARMS)])

    return solve_motion


def build_streaming_solver(robot: Robot) -> Solver:
    """Return the causal solver that Motorium uses for live mirroring."""
    retargeter = OnlineRetargeter(robot)

    def solve_motion(motion: Motion) -> FloatArray:
        retargeter.reset()
        frames = map(Observation, motion.times.tolist(), motion.points)
        return np.array([retargeter.update(frame).positions for frame in frames])

    return solve_motion


def load_arms_only(profile_path: Path | str) -> Robot:
    """Load a robot whose only limbs are its arms, without wrists."""
    profile = Robot.load(profile_path).profile
    limbs = {arm: replace(profile.limbs[arm], wrist=()) for arm in ARMS}
    return Robot(replace(profile, limbs=limbs, controllers={}))


def build_pink_solver(robot: Robot) -> Solver:
    """Return pink, with the filtered directions that the solver for whole takes gets."""
    peer = PinkDirectionSolver(robot)
    return lambda motion: peer.solve(compute_target_directions(motion))


def measure_solver(robot: Robot, solver: Solver, motions: list[Motion]) -> tuple[float, int, float]:
    """Return the mean error in degrees, the number of jumps, and the frames per CPU second."""
    solver(motions[0])  # Loads compiled code.
    start_time = time.process_time()
    paths = [solver(motion) for motion in motions]
    frames_per_s = sum(map(len, paths)) / (time.process_time() - start_time)
    all_directions = compute_arm_directions(robot.profile.path, robot.joint_names, np.vstack(paths))
    directions_by_clip = np.split(all_directions, np.cumsum([len(path) for path in paths])[:-1])
    errors_deg, jump_count = [], 0
    for motion, path, robot_directions in zip(motions, paths, directions_by_clip, strict=True):
        landmarks = oracles.compute_person_landmarks(motion)
        person_directions = np.stack(
            [oracles.compute_segment_directions(landmarks, arm) for arm in ARMS], axis=1
        )
        errors_deg.append(compute_angles_deg(robot_directions, person_directions).mean())
        segment_steps_deg = compute_angles_deg(person_directions[1:], person_directions[:-1])
        is_smooth = segment_steps_deg.max(axis=(1, 2)) < MAX_SMOOTH_ROTATION_DEG
        joint_steps_deg = np.degrees(np.abs(np.diff(path, axis=0))).max(axis=1)
        jump_count += int((is_smooth & (joint_steps_deg > JUMP_THRESHOLD_DEG)).sum())
    return float(np.mean(errors_deg)), jump_count, frames_per_s


def iter_direction_rows(clips: list[Motion], urdf_paths: list[Path]) -> Iterator[Row]:
    with TemporaryDirectory() as directory:
        profiles: dict[str, Path | str] = {"humanoid": ""}
        for urdf_path in urdf_paths:
            profiles[urdf_path.stem] = Path(directory, f"{urdf_path.stem}.yaml")
            init_profile(urdf_path, profiles[urdf_path.stem])
        for name, profile in profiles.items():
            robot = load_arms_only(profile)
            builders = (build_batch_solver, build_streaming_solver, build_pink_solver)
            errors_deg, jump_counts, rates = zip(
                *(measure_solver(robot, build(robot), clips) for build in builders), strict=True
            )
            yield (
                name,
                " / ".join(f"{error_deg:.1f}°" for error_deg in errors_deg),
                " / ".join(map(str, jump_counts)),
                " / ".join(f"{rate / rates[-1]:.1f}" for rate in rates[:-1]),
            )


def iter_position_rows(target_count: int) -> Iterator[Row]:
    """Solve for the palm's positions at uniformly sampled angles of the torso and the right arm."""
    robot, rng = Robot.load(), np.random.default_rng(1)
    limbs = robot.profile.limbs
    joint_indices = robot.get_joint_indices(limbs["torso"].joints + limbs["right_arm"].joints)
    lower, upper = robot.lower[joint_indices], robot.upper[joint_indices]

    def compute_palm_positions(angles: FloatArray) -> FloatArray:
        poses = np.zeros((len(angles), len(robot.joint_names)))
        poses[:, joint_indices] = angles
        return oracles.compute_link_origins(robot.joint_names, poses)[PALM_FRAME]

    target_angles, seeds = rng.uniform(lower, upper, (2, target_count, len(joint_indices)))
    targets = compute_palm_positions(target_angles)
    solver = LearnedIkSolver(robot, joint_indices, PALM_FRAME)
    for name, solve in (
        ("Motorium", lambda target, seed: seed if (q := solver.solve(target)) is None else q),
        ("pink", PinkPositionSolver(robot, joint_indices, PALM_FRAME).solve),
    ):
        start_time = time.process_time()
        angles = np.array(list(map(solve, targets, seeds)))
        mean_ms = 1e3 * (time.process_time() - start_time) / target_count
        violations_rad = np.maximum(lower - angles, angles - upper).max(axis=1)
        errors_m = np.linalg.norm(compute_palm_positions(angles) - targets, axis=1)
        is_solved = (violations_rad <= JOINT_LIMIT_TOLERANCE_RAD) & (
            errors_m <= POSITION_TOLERANCE_M
        )
        yield name, f"{is_solved.mean():.1%}", f"{mean_ms:.3f} ms"


def main() -> None:
    parser = create_parser(__doc__)
    parser.add_argument("--odd", action="store_true", help="use the odd-numbered subjects")
    options = parser.parse_args()
    limit = 1 if options.quick else None
    labels = select_labels(CLIP_COUNT, options.odd)[:limit]
    clips = [impute_joints(load_clip(label)).resample(FRAME_RATE_HZ) for label in labels]
    urdf_paths = sorted(DATA_DIRECTORY.glob("robots/*.urdf"))
    print_table(
        f"Arm directions in {len(clips)} clips: whole takes / streaming / pink",
        ["Robot", "Mean error", "Jumps", "Frame rate over pink's"],
        iter_direction_rows(clips, urdf_paths[:limit]),
    )
    target_count = 10 if options.quick else TARGET_COUNT
    print_table(
        f"{target_count} palm positions",
        ["Solver", "Within 1 mm", "Mean CPU time"],
        iter_position_rows(target_count),
    )


if __name__ == "__main__":
    main()
