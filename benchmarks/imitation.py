"""Palms, contacts and tempo on makers' robots, against mink: python -m benchmarks.imitation

Each robot has the unedited profile of `motorium robot init`. Directions come from forward
kinematics of the URDF's XML, and distances from the collision shapes. `--tuning` selects the clips
on which the settings were chosen.
"""

import time
from collections import defaultdict
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pinocchio as pin
from scipy.signal import find_peaks
from scipy.spatial.transform import Rotation

from benchmarks.protocol import DATA_DIRECTORY, MSR, UTKINECT, load_clip, load_stream
from benchmarks.support.mink_peer import ARMS, MinkRetargeter
from benchmarks.support.options import create_parser
from benchmarks.support.robots import build_motion_spec, find_urdf
from benchmarks.support.tables import print_detail, print_table
from motorium.body import Motion
from motorium.body.contacts import find_contacts
from motorium.body.coordinate_frames import compute_chest_frame
from motorium.body.hands import HANDS, compute_palm_axes
from motorium.body.limb_targets import resample_for_retargeting
from motorium.errors import MotionError
from motorium.fitting import init_profile
from motorium.generation.planning.plan import Plan
from motorium.generation.planning.trajectory_planner import TrajectoryPlanner
from motorium.messages import JointPath
from motorium.robot.geometry import load_collision_geometry
from motorium.robot.model import Robot
from motorium.robot.pinocchio_compat import coal
from motorium.translation import TranslationStage
from motorium.utils.array_math import FloatArray, compute_norm
from tests.helpers import oracles
from tests.helpers.reference_kinematics import (
    compute_angles_deg,
    compute_arm_directions,
    compute_palm_rotations,
)

ROBOT_NAMES = ("g1_29dof_rev_1_0", "talos_reduced", "tiago_dual")
TUNING_BVH_NAMES = ("*1_bye_normal*", "*wave-both*001*", "*1_punch*", "jumping_jacks*")
TEST_BVH_NAMES = (
    "*byebye_happy*",
    "*guide_normal*",
    "*raise-up-both*002*",
    "131_03*",
    "*call_normal*",
    "*wave-right*002*",
    "*1_bye_happy*",
    "wave_hello*",
)
KINECT_ACTIONS = ("hand_clap", "clap_hands", "high_arm_wave", "forward_punch")
KINECT_CLIP_COUNT = 3  # Of each action, spread over the test subjects. Tuning used one.
MAX_CONTACT_DISTANCE_M = 0.1  # Between the tracked hands, in the closest frame of a clap.
MIN_PEAK_PROMINENCE_RAD = 0.2
MAX_PEAK_SHIFT_S = 0.1
REACH_SAMPLE_COUNT = 5000  # Wrist poses, of which the nearest to a shown palm tests its reach.
MAX_REACH_ERROR_DEG = 15.0

type Figures = dict[str, list[float]]


def load_clips(is_tuning: bool) -> dict[str, Motion]:
    """Return motion capture, and Kinect clips of each action, by name."""
    names = TUNING_BVH_NAMES if is_tuning else TEST_BVH_NAMES
    paths = [next((DATA_DIRECTORY / "bvh").rglob(name)) for name in names]
    clips = {path.stem: load_stream(path) for path in paths}
    for dataset in (MSR, UTKINECT):
        labels = dataset.load_training_splits("all")[0] if is_tuning else dataset.test_labels
        for action in KINECT_ACTIONS:
            if matches := [label for label in labels if label.action == action]:
                indices = np.linspace(1, len(matches) - 1, KINECT_CLIP_COUNT, dtype=int)
                for index in [0] if is_tuning else indices:
                    clips[f"{action}_{index}"] = load_clip(matches[index])
    return {name: resample_for_retargeting(clip) for name, clip in clips.items()}


class RobotBenchmark:
    """Collects the `figures` of one robot, by name."""

    def __init__(self, robot: Robot) -> None:
        self.robot, self.figures = robot, defaultdict(list)
        self._stage, self._planner = TranslationStage(robot), TrajectoryPlanner(robot)
        self._geometry = load_collision_geometry(robot)

    def measure_clip(self, name: str, clip: Motion) -> Plan:
        """Add the figures of the default and of `keep_tempo`. Return the default."""
        joint_names, path = self._stage.retarget(clip)
        limbs = self.robot.profile.limbs
        involved = [limb for limb in limbs if limbs[limb].joints[0] in joint_names]
        specs = {"default": build_motion_spec(name, joint_names, path)}
        request = replace(specs["default"].request, keep_tempo=True)
        specs["keep_tempo"] = replace(specs["default"], request=request)
        plans, figures = {}, defaultdict(list)
        for mode, spec in specs.items():
            start_time = time.process_time()
            plans[mode] = plan = self._planner.plan_trajectory(spec, self.robot.home)
            figures[f"{mode}: planning s"] = [time.process_time() - start_time]
            figures[f"{mode}: added s"] = [plan.tempo.added_duration]
            figures[f"{mode}: added %"] = [100 * plan.tempo.added_duration / clip.duration]
            poses = plan.positions[plan.times >= plan.approach_duration]
            self.measure_poses(figures, mode, clip, poses, [arm in involved for arm in ARMS])
        shifts_s = self._measure_peak_shifts(joint_names, path, plans["keep_tempo"])
        figures["keep_tempo: peak shift s"] = shifts_s
        figures["keep_tempo: late peaks %"] = [100 * (s > MAX_PEAK_SHIFT_S) for s in shifts_s]
        for key, values in figures.items():  # Only if every mode has passed the gate.
            self.figures[key] += values
        return plans["default"]

    def measure_poses(
        self, figures: Figures, mode: str, clip: Motion, poses: FloatArray, is_moved: list[bool]
    ) -> None:
        """Add the errors of `poses`. Each frame of `clip` is aligned by the arms' directions."""
        profile, names = self.robot.profile.path, self.robot.joint_names
        landmarks = oracles.compute_person_landmarks(clip)
        expected = np.stack([oracles.compute_segment_directions(landmarks, arm) for arm in ARMS], 1)
        performed = compute_arm_directions(profile, names, poses)
        if not any(is_moved):
            return
        costs = compute_angles_deg(expected[:, None, is_moved], performed[:, is_moved]).mean((2, 3))
        matches = align_frames(costs) if len(poses) != len(clip) else np.arange(len(clip))
        kind = "with" if find_contacts(clip.points) else "without"
        for key in (f"{mode}: arm error deg", f"{mode}: arm error {kind} contacts deg"):
            figures[key].append(costs[np.arange(len(clip)), matches].mean())

        axes = compute_palm_axes(clip.points) @ compute_chest_frame(clip.points).mT[:, None]
        for side in np.flatnonzero(is_moved & np.isfinite(axes).any(axis=(0, 2, 3))):
            frames = np.flatnonzero(np.isfinite(axes[:, side, 0, 0]))
            x, y = axes[frames, side].swapaxes(0, 1)
            targets = np.stack([x, y, np.cross(x, y)], axis=2)
            errors, is_reachable = self._measure_palm(side, targets, poses[matches[frames]])
            figures[f"{mode}: palm error deg"] += errors.tolist()
            figures[f"{mode}: palm error within reach deg"] += errors[is_reachable].tolist()

        distances = compute_norm(np.diff(clip.points[:, HANDS], axis=1))[:, 0]
        if distances.min() < MAX_CONTACT_DISTANCE_M:
            frame = distances.argmin()
            first, last = matches[np.clip([frame - 2, frame + 2], 0, len(clip) - 1)]
            nearby = poses[np.unique(np.linspace(first, last, 8).astype(int))]
            gap_m = min(map(self._measure_hand_gap, nearby))
            figures[f"{mode}: hand gap cm"].append(100 * abs(gap_m))
            figures[f"{mode}: hands intersect"].append(float(gap_m <= 0))

    def measure_peer(self, clips: list[Motion]) -> None:
        """Add mink's errors, and the speed of both solvers on the arms alone."""
        profile = self.robot.profile
        limbs = {arm: profile.limbs[arm] for arm in ARMS}
        arms = Robot(replace(profile, limbs=limbs, controllers={}))
        peer, stage = MinkRetargeter(arms), TranslationStage(arms)
        joints = self.robot.get_joint_indices(arms.joint_names)
        seconds, frame_counts = defaultdict(float), defaultdict(float)
        for clip in clips:
            stage.retarget(clip)  # Builds the solvers, as the peer's constructor does.
            start_time = time.process_time()
            joint_count = len(stage.retarget(clip)[0])
            middle_time = time.process_time()
            poses = np.tile(self.robot.home, (len(clip), 1))
            poses[:, joints] = peer.retarget_motion(clip)
            end_time = time.process_time()
            for kind in ("", " without contacts")[: 1 if find_contacts(clip.points) else 2]:
                seconds[f"default: frames/s{kind}"] += middle_time - start_time
                seconds[f"mink: frames/s{kind}"] += end_time - middle_time
                share = joint_count / len(joints)  # A frame of one arm counts as half.
                frame_counts[f"default: frames/s{kind}"] += share * len(clip)
                frame_counts[f"mink: frames/s{kind}"] += len(clip)
            self.measure_poses(self.figures, "mink", clip, poses, [True, True])
        for key, count in frame_counts.items():
            self.figures[key] = [count / seconds[key]]

    def _measure_palm(
        self, side: int, targets: FloatArray, poses: FloatArray
    ) -> tuple[FloatArray, FloatArray]:
        """Return the palm's errors, and whether any pose of the wrist is near each target."""
        robot = self.robot
        wrist = robot.get_joint_indices(robot.profile.limbs[ARMS[side]].wrist)

        def compute_rotations(positions: FloatArray) -> Rotation:
            matrices = compute_palm_rotations(robot.profile.path, robot.joint_names, positions)
            return Rotation.from_matrix(matrices[:, side])

        expected = Rotation.from_matrix(targets)
        errors = np.degrees((compute_rotations(poses).inv() * expected).magnitude())
        samples, straight = np.tile(robot.home, (REACH_SAMPLE_COUNT, 1)), poses.copy()
        straight[:, wrist] = robot.home[wrist]
        bounds = robot.lower[wrist], robot.upper[wrist]
        samples[1:, wrist] = np.random.default_rng(0).uniform(*bounds, samples[1:, wrist].shape)
        reach = compute_rotations(samples)
        needed = (compute_rotations(straight).inv() * expected).as_quat()
        cosines = np.abs(needed @ (reach[0].inv() * reach).as_quat().T).max(axis=1)
        return errors, cosines > np.cos(np.radians(MAX_REACH_ERROR_DEG) / 2)

    def _measure_hand_gap(self, pose: FloatArray) -> float:
        """Return the signed distance in meters between the hulls beyond the two wrists."""
        robot, geometry = self.robot, self._geometry
        model, results = robot.model, geometry.createData()
        pin.updateGeometryPlacements(
            model, model.createData(), geometry, results, robot.to_configuration(pose)
        )
        wrists = [model.getJointId(robot.profile.limbs[arm].wrist[-1]) for arm in ARMS]
        shapes = list(zip(geometry.geometryObjects, results.oMg, strict=True))
        left, right = ([s for s in shapes if s[0].parentJoint == wrist] for wrist in wrists)
        return min(
            coal.distance(
                a.geometry,
                a_pose,
                b.geometry,
                b_pose,
                coal.DistanceRequest(),
                coal.DistanceResult(),
            )
            for a, a_pose in left
            for b, b_pose in right
        )

    def _measure_peak_shifts(
        self, joint_names: tuple[str, ...], path: JointPath, plan: Plan
    ) -> list[float]:
        """Return how far each prominent peak of a retargeted joint is from one in `plan`."""
        shifts = []
        planned = plan.select_joints(joint_names).positions
        for sign in (1, -1):
            for expected, performed in zip(sign * path.positions.T, sign * planned.T, strict=True):
                peaks = find_peaks(expected, prominence=MIN_PEAK_PROMINENCE_RAD)[0]
                times = plan.times[find_peaks(performed)[0]] - plan.approach_duration
                shifts += [np.abs(times - time).min(initial=9) for time in path.times[peaks]]
        return shifts


def align_frames(costs: FloatArray) -> FloatArray:
    """Return the column for each row of `costs`, in the monotone alignment of least cost."""
    totals = [np.zeros(costs.shape[1])]
    for row in costs:
        totals.append(np.minimum.accumulate(totals[-1]) + row)
    matches = [costs.shape[1] - 1]
    for total in totals[:0:-1]:
        matches.append(total[: matches[-1] + 1].argmin())
    return np.array(matches[:0:-1])


def print_figures(title: str, figures: Figures) -> None:
    rows = (
        [key, *(f"{reduce(values):.2f}" for reduce in (np.mean, np.median, max)), len(values)]
        for key in sorted(figures, key=lambda key: key.split(": ")[::-1])
        if (values := figures[key])
    )
    print_table(title, ["Measure", "Mean", "Median", "Maximum", "Count"], rows)


def main() -> None:
    parser = create_parser(__doc__)
    parser.add_argument("robots", nargs="*", default=ROBOT_NAMES, help="URDF names, without suffix")
    parser.add_argument("--tuning", action="store_true")
    arguments = parser.parse_args()
    clips, robot_names = load_clips(arguments.tuning), arguments.robots
    if arguments.quick:
        clips, robot_names = dict([clips.popitem()]), robot_names[:1]
    with TemporaryDirectory() as directory:
        for robot_name in robot_names:
            profile_path = Path(directory, f"{robot_name}.yaml")
            init_profile(find_urdf(robot_name), profile_path)
            benchmark = RobotBenchmark(Robot.load(profile_path))
            for name, clip in clips.items():
                try:
                    print_detail(f"{name}: {benchmark.measure_clip(name, clip).tempo}")
                except MotionError as error:
                    print_detail(f"{name}: refused. {error}")
            benchmark.measure_peer(list(clips.values()))
            print_figures(f"{robot_name}, {len(clips)} clips", benchmark.figures)


if __name__ == "__main__":
    main()
