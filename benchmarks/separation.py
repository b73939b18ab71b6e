"""Speed and separation monitoring beside real recordings.

The generation stage drives the kinematic controller through takes of msr, at full speed. The
recorded people do not react to the robot. Their interpolated recording is the ground truth, and
the stage receives it 100 ms late.
"""

import time
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache
from itertools import islice

import numpy as np
from scipy.spatial.transform import Rotation

from benchmarks.protocol import MSR, UCLA, UTKINECT, load_clip
from benchmarks.support.contact_checker import ContactChecker, find_moving_shapes
from benchmarks.support.options import create_parser
from benchmarks.support.robots import build_motion_spec
from benchmarks.support.tables import Row, print_detail, print_table
from motorium.body import Joint, Motion
from motorium.generation.messages import PlanRequest, PlanResult
from motorium.generation.planning.plan import Plan
from motorium.generation.planning.trajectory_planner import TrajectoryPlanner
from motorium.generation.safety.separation_monitor import REACTION_TIME_S, SeparationConfig
from motorium.generation.stage import GenerationStage
from motorium.messages import Heartbeat, MotionSpec, MotionStatus, People
from motorium.robot.model import Robot
from motorium.robot.trajectory import Trajectory
from motorium.simulation.kinematic_controller import KinematicController
from motorium.translation import TranslationStage
from motorium.utils.array_math import FloatArray, interpolate_linear

_TIME_STEP_S = 0.02  # Joint states and people alternate, so each arrives at 25 Hz.
_TICK_STEP_COUNT = round(GenerationStage.TICK_PERIOD_S / _TIME_STEP_S)
_TRACKER_DELAY_S = 0.1
_MOTION_DURATION_S = 9.0  # A take is repeated for at most this long, which is one trajectory.
_MIN_WALK_DISTANCE_M = 1.2
_MAX_CLIP_DURATION_S = 3.5  # A walk and a reach then end before the robot's motion does.
_TRANSITION_S = 0.4  # From the last pose of a walk to the first of a reach.
_STANDING_GAP_M = 1.5  # Beyond the robot's reach.
_WORK_DISTANCES_M = (1.0, 1.5, 2.0, 2.5)  # From the robot's axis to a person's mean position.
_WALKS = ("walk", "carry", "walk_around")
_REACHES = ("push", "pull", "throw", "pick_up", "pick_up_one_hand", "drop_trash")
_STANDING_ACTIONS = ("wave_hands", "clap_hands")
_WRISTS = [Joint.LEFT_WRIST, Joint.RIGHT_WRIST]


@dataclass(frozen=True)
class RobotMotion:
    """A command, its plan from the home pose, and the reach of that plan in meters."""

    spec: MotionSpec
    plan: Plan
    reach_m: float


@dataclass(frozen=True)
class RunResult:
    """The joint positions at each time step, the last progress, and the stage's CPU time."""

    poses: FloatArray
    progress: float
    step_times_s: FloatArray


def iter_robot_motions(robot: Robot, checker: ContactChecker) -> Iterator[RobotMotion]:
    """Plan one take of each action of msr."""
    translation_stage, planner = TranslationStage(robot), TrajectoryPlanner(robot)
    for label in {label.action: label for label in MSR.test_labels}.values():
        spec = build_motion_spec(str(label), *translation_stage.retarget(load_clip(label)))
        repeat = max(int(_MOTION_DURATION_S / spec.duration), 1)
        spec = replace(
            spec, ticket=replace(spec.ticket, goal=1), request=replace(spec.request, repeat=repeat)
        )
        plan = planner.plan_trajectory(spec, robot.home)
        yield RobotMotion(spec, plan, checker.compute_reach(plan.positions))


def run_motion(
    robot: Robot, motion: RobotMotion, people: list[Motion], duration_s: float
) -> RunResult:
    """Simulate `motion` beside `people` for `duration_s`, or until it ends."""
    stage, controller = GenerationStage(robot, True, 1.0, epoch=0), KinematicController(robot)
    times = np.arange(0, duration_s, _TIME_STEP_S)
    tracked = np.array([sample_points(person, times - _TRACKER_DELAY_S) for person in people])
    person_ids = tuple(map(str, range(len(people))))
    poses, step_times_s, status = [], [], MotionStatus(motion.spec.ticket, "")
    for step, now in enumerate((times + 1).tolist()):  # A stamp of zero would mean no stamp.
        joint_state = controller.get_joint_state(now)
        poses.append(joint_state.positions)
        inputs: list = [joint_state] if step % 2 == 0 else []
        if people and (step % 2 or not step):
            inputs.append(People(now, person_ids, tracked[:, step]))
        inputs += [Heartbeat(0)] * (step % _TICK_STEP_COUNT == 0) + [motion.spec] * (not step)
        start_time = time.thread_time()
        outputs = [output for message in inputs for output in stage.handle(message, now)]
        step_times_s.append(time.thread_time() - start_time)
        if step % _TICK_STEP_COUNT == 0:
            outputs += stage.tick(now)
        for output in outputs:
            if isinstance(output, PlanRequest):
                outputs += stage.handle(PlanResult(output, motion.plan), now)
            elif isinstance(output, Trajectory):
                controller.set_trajectory(output.drop_elapsed_points(), now)
            elif isinstance(output, MotionStatus):
                assert output.error_code.name in ("OK", "BLOCKED"), output.message
                status = status if output.error_code else output
        if status.done:
            break
    return RunResult(np.array(poses), status.progress, np.array(step_times_s))


def sample_points(person: Motion, times: FloatArray) -> FloatArray:
    """Interpolate the joints at `times`. The first and the last pose are held."""
    return interpolate_linear(times.clip(0, person.duration), person.times, person.points)


@cache
def load_clips(actions: tuple[str, ...]) -> list[Motion]:
    """Load the clips of utkinect and ucla, from time zero and with the feet at height zero."""
    clips = []
    for label in (*UTKINECT.labels, *UCLA.labels):
        if label.action in actions:
            clip = load_clip(label)
            is_valid = np.isfinite(clip.points[:, [Joint.PELVIS, *_WRISTS]]).all(axis=(1, 2))
            times, points = clip.times[is_valid], clip.points[is_valid]
            if len(times) > 1:
                floor_m = np.median(np.nanmin(points[..., 2], axis=1))
                clip = Motion(times - times[0], points - [0, 0, floor_m])
                clips.append(clip.crop(0, _MAX_CLIP_DURATION_S))
    return clips


def place_clip(
    clip: Motion, anchor: FloatArray, direction: FloatArray, target: FloatArray, heading: float
) -> Motion:
    """Move `clip` horizontally: `anchor` to `target`, and `direction` to the angle `heading`."""
    rotation = Rotation.from_euler("z", heading - np.arctan2(direction[1], direction[0]))
    points = (clip.points - anchor * [1, 1, 0]) @ rotation.as_matrix().T + target * [1, 1, 0]
    return Motion(clip.times, points)


def build_encounter(target: FloatArray, generator: np.random.Generator) -> Motion:
    """Join a walk and a reach, whose most extended wrist is above or below `target`."""
    heading = generator.uniform(0.5, 1.5) * np.pi  # From the front or from a side.
    reach = load_clips(_REACHES)[generator.integers(len(load_clips(_REACHES)))]
    wrists = reach.points[:, _WRISTS].reshape(-1, 3)
    extensions = wrists - reach.points[:, Joint.PELVIS].repeat(len(_WRISTS), axis=0)
    index = np.linalg.norm(extensions[:, :2], axis=1).argmax()
    reach = place_clip(reach, wrists[index], extensions[index], target, heading)
    while True:
        walk = load_clips(_WALKS)[generator.integers(len(load_clips(_WALKS)))]
        start, end = walk.points[[0, -1], Joint.PELVIS]
        if np.linalg.norm((end - start)[:2]) >= _MIN_WALK_DISTANCE_M:
            break
    walk = place_clip(walk, end, end - start, reach.points[0, Joint.PELVIS], heading)
    times = np.append(walk.times, reach.times + walk.duration + _TRANSITION_S)
    return Motion(times, np.vstack([walk.points, reach.points]))


def place_bystander(clip: Motion, distance_m: float, generator: np.random.Generator) -> Motion:
    """Loop `clip` forward and backward, with its mean position `distance_m` from the robot."""
    bearing, heading = generator.uniform(-np.pi / 2, np.pi / 2), generator.uniform(0, 2 * np.pi)
    target = distance_m * np.array([np.cos(bearing), np.sin(bearing), 0])
    clip = place_clip(
        clip, clip.points[:, Joint.PELVIS].mean(axis=0), np.eye(3)[0], target, heading
    )
    times = np.arange(0, 3 * _MOTION_DURATION_S, _TIME_STEP_S)
    clip_times = np.abs((times + clip.duration) % (2 * clip.duration) - clip.duration)
    return Motion(times, sample_points(clip, clip_times))


def compute_axis_distances(person: Motion) -> FloatArray:
    """Return the nearest joint's distance from the robot's vertical axis, in each frame."""
    return np.nanmin(np.linalg.norm(person.points[..., :2], axis=-1), axis=1)


def iter_contact_rows(
    robot: Robot, motions: list[RobotMotion], checker: ContactChecker, seeds: range
) -> Iterator[Row]:
    rows = []
    for seed in seeds:
        generator, motion = np.random.default_rng(seed), motions[seed % len(motions)]
        placements = checker.compute_placements(motion.plan.positions[::10])
        centers = placements[1:][find_moving_shapes(placements)][:, :3, 3]
        person = build_encounter(generator.choice(centers), generator)
        poses = run_motion(robot, motion, [person], person.duration).poses
        times = _TIME_STEP_S * np.arange(len(poses))
        points, unmonitored_poses = sample_points(person, times), motion.plan.sample(times)[0]
        rows.append(
            [
                *checker.compute_min_distances(poses, points),
                *checker.compute_min_distances(unmonitored_poses, points),
            ]
        )
        if min(rows[-1][:2]) <= 0:
            steps_m = np.linalg.norm(np.diff(points[:, Joint.PELVIS], axis=0), axis=1)
            speed = steps_m.max() / _TIME_STEP_S  # Reveals a recording that jumps between people.
            print_detail(f"Contact in encounter {seed}. The pelvis moves at up to {speed:.1f} m/s.")
    counts = (np.array(rows) <= 0).sum(axis=0)
    yield "A moving link", counts[0], counts[2]
    yield "Any link, while one moves", counts[1], counts[3]


def measure_time_lost(robot: Robot, motions: list[RobotMotion]) -> Row:
    generator, clips = np.random.default_rng(0), load_clips(_STANDING_ACTIONS)
    step_counts = np.zeros(2)
    for motion in motions:
        distance_m = motion.reach_m + _STANDING_GAP_M
        person = place_bystander(clips[generator.integers(len(clips))], distance_m, generator)
        runs = [run_motion(robot, motion, people, person.duration) for people in ([person], [])]
        step_counts += [len(run.poses) for run in runs]
    lost = step_counts[0] / step_counts[1] - 1
    return f"Time lost with a person {_STANDING_GAP_M} m beyond the reach", f"{lost:.1%}"


def iter_throughput_rows(robot: Robot, motions: list[RobotMotion]) -> Iterator[Row]:
    """Compare with an ideal zone stop, which loses no time in braking or restarting."""
    generator, config = np.random.default_rng(0), SeparationConfig()
    clips = load_clips(_WALKS + _REACHES + _STANDING_ACTIONS)
    speeds = np.vstack([motion.plan.velocities for motion in motions])
    stop_time_s = REACTION_TIME_S + (np.abs(speeds) / robot.max_acceleration).max()
    radius_m = max(motion.reach_m for motion in motions) + config.separation_distance
    radius_m += config.human_speed * (config.tracker_delay + stop_time_s)
    means = []
    for distance_m in _WORK_DISTANCES_M:
        rows = []
        for motion in motions:
            person = place_bystander(clips[generator.integers(len(clips))], distance_m, generator)
            duration_s = motion.plan.duration
            is_clear = compute_axis_distances(person.crop(0, duration_s)) > radius_m
            rows.append([run_motion(robot, motion, [person], duration_s).progress, is_clear.mean()])
        means.append(np.mean(rows, axis=0))
        yield f"{distance_m} m", *(f"{share:.0%}" for share in means[-1])
    monitored, zone = np.mean(means, axis=0)
    yield "Mean", f"{monitored:.0%}", f"{zone:.0%}, with a radius of {radius_m:.2f} m"


def measure_cycle_time(robot: Robot, motions: list[RobotMotion]) -> Row:
    generator, clips, times_s = np.random.default_rng(0), load_clips(_REACHES), []
    for motion in motions:
        people = [
            place_bystander(clips[generator.integers(len(clips))], distance_m, generator)
            for distance_m in _WORK_DISTANCES_M[1:]
        ]
        step_times_s = run_motion(robot, motion, people, motion.plan.duration).step_times_s[2:]
        times_s += np.maximum(step_times_s[:-1:2], step_times_s[1::2]).tolist()
    median_ms, p99_ms = 1e3 * np.percentile(times_s, [50, 99])
    title = f"CPU time of a {2e3 * _TIME_STEP_S:.0f} ms cycle with three people, p50 / p99"
    return title, f"{median_ms:.2f} / {p99_ms:.2f} ms"


def main() -> None:
    parser = create_parser(__doc__)
    parser.add_argument("--seeds", type=int, nargs=2, default=(0, 200), metavar=("START", "STOP"))
    parser.add_argument("--motions", type=int, default=10, help="the first of msr's 20 actions")
    options = parser.parse_args()
    robot = Robot.load()
    checker = ContactChecker(robot.joint_names)
    motion_count = 1 if options.quick else options.motions
    motions = list(islice(iter_robot_motions(robot, checker), motion_count))
    seeds = range(2) if options.quick else range(*options.seeds)
    print_table(
        f"Contacts in {len(seeds)} encounters",
        ["Contact with", "Monitored", "Not monitored"],
        iter_contact_rows(robot, motions, checker, seeds),
    )
    print_table(
        f"Share of a motion completed in its planned duration, for {len(motions)} motions",
        ["Distance of the person", "Monitored", "Fixed zone"],
        iter_throughput_rows(robot, motions),
    )
    print_table(
        f"Cost of monitoring, for {len(motions)} motions",
        ["Measure", "Result"],
        (measure(robot, motions) for measure in (measure_time_lost, measure_cycle_time)),
    )


if __name__ == "__main__":
    main()
