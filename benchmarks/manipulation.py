"""Fetch or pour on any robot: python -m benchmarks.manipulation TASK ROBOT [BODY [TRIALS [SEED]]]

TASK is `fetch` or `pour`. ROBOT is `humanoid`, `g1` on a fixed base, `tiago` on its differential
drive, or a profile's path. BODY is `builtin` or `gazebo`. The detector has 1 cm of noise, 10%
dropouts and 100 ms of delay, and each trial is judged by the true poses.

Fetching is taught by a real person of CAD-120, from one labeled reach, move and placement. With
the built-in body, each trial takes the next recording. Pouring is taught by a synthetic person.
"""

import csv
import xml.etree.ElementTree as ET
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import replace
from itertools import chain, combinations, groupby
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np

from benchmarks.protocol import DATA_DIRECTORY
from benchmarks.support.options import create_parser
from benchmarks.support.robots import find_urdf
from benchmarks.support.tables import Row, print_detail, print_table
from motorium.application.offline_simulator import OfflineSimulator
from motorium.demo.kitchen import compute_spout_offset, teach_pouring, teach_tea_task
from motorium.errors import MotoriumError
from motorium.fitting.profile_writer import init_profile
from motorium.generation.planning.trajectory_planner import TrajectoryPlanner
from motorium.messages import Objects
from motorium.pipeline import Pipeline
from motorium.robot.model import Robot
from motorium.sequencing import parse_request
from motorium.simulation.kitchen_layout import fit_kitchen
from motorium.simulation.simulated_detector import NOISY_DETECTOR
from motorium.translation import TranslationStage
from motorium.utils.take_label import TakeLabel

TRIAL_COUNT = 10
URDF_NAMES = {"g1": "g1_29dof_rev_1_0", "tiago": "tiago"}
FETCH_STEPS = ["reaching", "moving", "placing"]
CUP_OFFSET_M = (-0.04, 0.0, 0.075)  # The cup's destination, from the tray's center.
FETCH_PLANS = f"""
routines: {{fetch: {FETCH_STEPS}}}
tasks: {{trial: [{{do: fetch, object: cup, at: tray, offset: {list(CUP_OFFSET_M)}}}]}}
"""
POUR_PLANS = "tasks: {trial: [{do: serve, object: teapot}]}"
CLUTTER_SIZES_M = {"bottle": (0.06, 0.06, 0.24), "box": (0.14, 0.1, 0.08)}
TOLERANCE_M = 0.03  # Of the cup from its destination, and of the spout from the cup's axis.
MIN_POUR_TILT_DEG = 30.0  # The spout is judged from this tilt on.
MIN_PEAK_TILT_DEG = 55.0  # A pour must reach this. The person tilts by 66 degrees.
MIN_GAP_M = 0.1  # Between two boxes, which leaves room for a hand.
MAX_DEPTH_M = 0.4  # Of the tray and what is handled, from the table's edge, for a mobile robot.
FIXED_REACH_M = (0.2, 0.32)  # The same for a fixed robot, and their limit to either side.


class Trial(NamedTuple):
    """The goal's final message, and the true objects during the goal."""

    succeeded: bool
    message: str
    history: list[Objects]


class RecordingSimulator(OfflineSimulator):
    """Keeps the true objects of every time step in `history`."""

    history: list[Objects]

    def tick(self) -> None:
        super().tick()
        objects = self.world.objects
        arrays = {"positions": objects.positions.copy(), "rotations": objects.rotations.copy()}
        self.history.append(replace(objects, **arrays))


def create_profile(robot_name: str, directory: Path) -> str:
    """Return the path of the profile from `robot init`, with hands added if it has none."""
    if robot_name not in URDF_NAMES:
        return "" if robot_name == "humanoid" else robot_name
    path = directory / f"{robot_name}.yaml"
    init_profile(find_urdf(URDF_NAMES[robot_name]), path)
    if "\nhands:" not in (text := path.read_text()):
        path.write_text(text + "hands: {command: grasp, state: grip}\n")
    return str(path)


def list_real_demonstrations() -> list[list[dict[str, str]]]:
    """Return the rows of the first reach, move and placement of one object in each recording."""
    with (DATA_DIRECTORY / "objects/cad120/index.csv").open() as file:
        recordings = [list(rows) for _, rows in groupby(csv.DictReader(file), lambda r: r["file"])]
    demonstrations = []
    for rows in recordings:
        triples = (rows[start : start + 3] for start in range(len(rows)))
        demonstrations += [
            triple
            for triple in triples
            if [row["action"] for row in triple] == FETCH_STEPS
            and {row["object"] for row in triple} == {triple[0]["object"]} != {""}
        ][:1]
    return demonstrations


def teach_trial(task: str, number: int, directory: Path) -> Pipeline:
    """Teach the task `trial` to a new memory in `directory`."""
    directory.mkdir()
    pipeline = Pipeline(directory / "memory")
    if task == "pour":
        teach_tea_task(pipeline, directory)
        teach_pouring(pipeline, directory)
    else:
        demonstrations, data = list_real_demonstrations(), DATA_DIRECTORY / "objects/cad120"
        for row in demonstrations[number % len(demonstrations)]:
            span = float(row["start"]), float(row["end"])
            label = TakeLabel(data / row["file"], row["action"], row["subject"], *span)
            pipeline.teach_from_labels([label], objects=data / row["objects"])
    (directory / "plans.yaml").write_text(POUR_PLANS if task == "pour" else FETCH_PLANS)
    pipeline.write(directory / "plans.yaml")
    return pipeline


def sample_layout(robot: Robot, task: str, rng: np.random.Generator) -> Objects:
    """Return the robot's kitchen with clutter, and everything anywhere on the table."""
    kitchen = fit_kitchen(robot)
    names, sizes = (
        (*kitchen.names, *CLUTTER_SIZES_M),
        np.vstack([kitchen.sizes, *CLUTTER_SIZES_M.values()]),
    )
    table_min, table_max = kitchen.positions[0] + np.outer([-0.5, 0.5], kitchen.sizes[0])
    lower, upper = table_min[:2] + sizes[1:, :2] / 2 + 0.02, table_max[:2] - sizes[1:, :2] / 2
    handled = slice(3 if task == "pour" else 2)  # The tray, the cup and the teapot.
    upper[handled, 0] = table_min[0] + (MAX_DEPTH_M if robot.profile.base else FIXED_REACH_M[0])
    if not robot.profile.base:
        lower[handled, 1], upper[handled, 1] = -FIXED_REACH_M[1], FIXED_REACH_M[1]
    min_gaps_m = np.full(len(lower), MIN_GAP_M)
    min_gaps_m[0] = 0.02  # The tray is flat.
    while True:
        points = rng.uniform(lower, upper)
        if all(
            (np.abs(points[a] - points[b]) - (sizes[1 + a, :2] + sizes[1 + b, :2]) / 2).max()
            >= min_gaps_m[a]
            for a, b in combinations(range(len(points)), 2)
        ):
            positions = np.column_stack([points, table_max[2] + sizes[1:, 2] / 2])
            return Objects(0.0, names, np.vstack([kitchen.positions[0], positions]), sizes)


def run_builtin_trials(
    task: str, robot: Robot, layouts: list[Objects], seed: int, directory: Path
) -> Iterator[Trial]:
    stages, memory = (TranslationStage(robot), TrajectoryPlanner(robot)), None
    for number, objects in enumerate(layouts, seed):
        try:
            if task == "fetch" or not memory:
                memory = teach_trial(task, number, directory / str(number)).memory
        except MotoriumError as error:
            yield Trial(False, f"Teaching failed: {error}", [objects])
            continue
        config = replace(NOISY_DETECTOR, seed=number)
        simulator = RecordingSimulator(*stages, memory, objects, detector_config=config)
        simulator.history = []
        status = simulator.run_request(parse_request(memory, "trial"))
        yield Trial(not status.error_code, status.message, simulator.history)


def run_gazebo_trials(
    task: str, profile: str, layouts: list[Objects], seed: int, directory: Path
) -> Iterator[Trial]:
    """Run the trials in one Gazebo, which is restarted after a failure."""
    from motorium.ros.bringup.domain_isolation import isolate_ros_domain
    from motorium.ros.gazebo.sdf_generator import build_kitchen_sdf
    from tests.ros.harness import GraphHarness
    from tests.ros.kitchen import GazeboKitchen

    teach_trial(task, seed, directory / "lesson")
    robot = Robot.load(profile)
    remaining_layouts, world = iter(layouts), directory / "kitchen.sdf"
    for first_layout in remaining_layouts:
        isolate_ros_domain()
        sdf = build_kitchen_sdf(first_layout, robot if profile else None)
        ET.ElementTree(sdf).write(world)
        with ExitStack() as stack:
            harness = GraphHarness(stack, directory / "log")
            kitchen = GazeboKitchen(harness, directory / "lesson/memory", str(world), profile)
            for objects in chain([first_layout], remaining_layouts):
                kitchen.set_object_positions(objects)
                result, history = kitchen.perform_and_record("trial", objects)
                yield Trial(not result.error_code, result.message, history)
                if result.error_code:
                    break
                # The next layout must not be put into an arm that is still over the table.
                if robot.profile.base:
                    kitchen.set_object_position("robot", (0, 0, 0))
                elif harness.perform_and_wait("home").error_code:
                    break


def measure_trial(task: str, history: list[Objects]) -> tuple[float, float]:
    """Return the error in meters, and the largest tilt in degrees of the handled object."""
    name = "teapot" if task == "pour" else "cup"
    rotations = np.array([objects.get_rotation(name) for objects in history])
    tilts_deg, last = np.degrees(np.arccos(rotations[:, 2, 2].clip(-1, 1))), history[-1]
    if task == "fetch":
        error = last.places["cup"] - last.places["tray"] - CUP_OFFSET_M
        return float(np.linalg.norm(error)), tilts_deg.max()
    offsets = np.array([objects.places[name] - objects.places["cup"] for objects in history])
    offsets += rotations @ compute_spout_offset(history[0].sizes[last.names.index(name)])
    errors_m = np.hypot(*offsets.T[:2])[tilts_deg >= MIN_POUR_TILT_DEG]
    return errors_m.max() if tilts_deg.max() >= MIN_PEAK_TILT_DEG else np.inf, tilts_deg.max()


def measure_task(task: str, robot_name: str, body: str, trial_count: int, seed: int) -> Row:
    """Return the number of successes, and the errors and tilts of those."""
    results = []
    with TemporaryDirectory() as workspace:
        directory = Path(workspace)
        profile = create_profile(robot_name, directory)
        robot, numbers = Robot.load(profile), range(seed, seed + trial_count)
        layouts = [sample_layout(robot, task, np.random.default_rng(n)) for n in numbers]
        if body == "gazebo":
            trials = run_gazebo_trials(task, profile, layouts, seed, directory)
        else:
            trials = run_builtin_trials(task, robot, layouts, seed, directory)
        for number, (succeeded, message, history) in zip(numbers, trials, strict=True):
            error_m, tilt_deg = measure_trial(task, history)
            if succeeded and error_m <= TOLERANCE_M:
                results.append((error_m, tilt_deg))
            print_detail(
                f"Trial {number}: error {100 * error_m:.1f} cm, tilt {tilt_deg:.1f}°. {message}"
            )
    errors_m, tilts_deg = np.transpose(results or [(np.nan, np.nan)])
    return (
        f"{len(results)} of {trial_count}",
        f"{100 * np.median(errors_m):.1f} / {100 * errors_m.max():.1f} cm",
        f"{np.median(tilts_deg):.1f}° / {tilts_deg.max():.1f}°",
    )


def main() -> None:
    parser = create_parser(__doc__)
    parser.add_argument("task", choices=["fetch", "pour"])
    parser.add_argument("robot")
    parser.add_argument("body", nargs="?", choices=["builtin", "gazebo"], default="builtin")
    parser.add_argument("trials", nargs="?", type=int, default=TRIAL_COUNT)
    parser.add_argument("seed", nargs="?", type=int, default=1)
    options = parser.parse_args()
    trial_count = 1 if options.quick else options.trials
    print_table(
        "Successful trials",
        [f"Within {100 * TOLERANCE_M:g} cm", "Error, median / maximum", "Tilt, median / maximum"],
        [measure_task(options.task, options.robot, options.body, trial_count, options.seed)],
    )


if __name__ == "__main__":
    main()
