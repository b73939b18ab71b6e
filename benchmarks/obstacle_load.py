"""The cost of obstacles and of refusals, relative to a success of the same kind.

Each case runs once, after a warm-up run of the first. Peak memory is that of the process so far.
"""

import resource
import time
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from itertools import islice, product
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks.protocol import DATA_DIRECTORY, load_stream
from benchmarks.support.options import create_parser
from benchmarks.support.robots import build_motion_spec, find_urdf
from benchmarks.support.tables import Row, print_table
from motorium.application.offline_simulator import OfflineSimulator
from motorium.demo.kitchen import KITCHEN, teach_pouring, teach_tea_task
from motorium.errors import MotionError
from motorium.fitting import init_profile
from motorium.generation.planning.trajectory_planner import TrajectoryPlanner
from motorium.messages import Objects
from motorium.pipeline import Pipeline
from motorium.robot.model import Robot
from motorium.sequencing import parse_request
from motorium.translation import TranslationStage

HEADER = ("Case", "CPU time of one run", "Over the first", "Peak memory", "Result")
GRID_M = 2.0 + 0.7 * np.arange(10)  # Of boxes behind the robot and to its right.
CAGE = (  # Center and size of a lid and of three walls around the cup.
    ((0.95, 0.5, 1.06), (0.5, 0.6, 0.12)),
    ((0.85, 0.4, 0.92), (0.3, 0.04, 0.14)),
    ((0.85, 0.6, 0.92), (0.3, 0.04, 0.14)),
    ((0.76, 0.5, 0.92), (0.04, 0.16, 0.14)),
)
BOXES = [((-x, -y, 0.5), (0.4, 0.4, 1.0)) for x, y in islice(product(GRID_M, GRID_M), 90)]

type Cases = Mapping[str, Callable[[], str]]  # Each runs a case, and returns its final message.


def build_scene(boxes: list, cup_offset_m: tuple[float, float, float] = (0, 0, 0)) -> Objects:
    """Return the kitchen with `boxes`, each a center and a size, and with its cup displaced."""
    names = (*KITCHEN.names, *(f"box_{index}" for index in range(len(boxes))))
    positions = np.vstack([KITCHEN.positions, *(center for center, _ in boxes)])
    positions[names.index("cup")] += cup_offset_m
    return Objects(0.0, names, positions, np.vstack([KITCHEN.sizes, *(size for _, size in boxes)]))


def iter_task_cases(directory: Path) -> Iterator[tuple[str, Cases]]:
    """Yield the title and the cases of each task on the built-in humanoid."""
    robot, pipeline = Robot.load(), Pipeline(directory / "memory")
    teach_tea_task(pipeline, directory)
    teach_pouring(pipeline, directory)
    stages, memory = (TranslationStage(robot), TrajectoryPlanner(robot)), pipeline.memory

    def run_task(task: str, object_name: str, objects: Objects) -> str:
        request = parse_request(memory, task, object_name=object_name)
        return OfflineSimulator(*stages, memory, objects).run_request(request).message

    fetch_scenes = {
        "10 obstacles": build_scene(BOXES[:5]),
        "95 obstacles": build_scene(BOXES),
        "Too high": build_scene(BOXES[:5], (0, 0, 1.6)),
        "850 m away": build_scene(BOXES[:5], (850, 0, 0)),
        "Enclosed": build_scene([*BOXES[:1], *CAGE]),
    }
    pour_scenes = {
        f"Cup raised by {height_m} m": build_scene([], (0, 0, height_m))
        for height_m in (0, 0.4, 0.8)
    }
    for task, name, scenes in (("fetch", "cup", fetch_scenes), ("serve", "teapot", pour_scenes)):
        cases = {title: partial(run_task, task, name, scene) for title, scene in scenes.items()}
        yield f"`{task}` of the {name}", cases


def build_gesture_cases(directory: Path) -> Cases:
    """Return real gestures on the PR2, whose bulky arms need long collision repairs."""
    init_profile(find_urdf("pr2"), directory / "pr2.yaml")
    robot = Robot.load(directory / "pr2.yaml")
    translation_stage, planner = TranslationStage(robot), TrajectoryPlanner(robot)

    def plan_gesture(path: Path) -> str:
        spec = build_motion_spec(path.stem, *translation_stage.retarget(load_stream(path)))
        try:
            return f"Planned {planner.plan_trajectory(spec, robot.home).duration:.1f} s."
        except MotionError as error:
            return str(error)

    paths = sorted(DATA_DIRECTORY.glob("bvh/bandai_namco/*_bye_*.bvh"))
    return {path.stem: partial(plan_gesture, path) for path in paths}


def iter_rows(cases: Cases) -> Iterator[Row]:
    next(iter(cases.values()))()
    durations_s = []
    for title, run_case in cases.items():
        start_time = time.process_time()
        message = run_case()
        durations_s.append(time.process_time() - start_time)
        peak_mb = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024
        ratio = durations_s[-1] / durations_s[0]
        yield title, f"{durations_s[-1]:.2f} s", f"{ratio:.2f}", f"{peak_mb} MB", message


def main() -> None:
    case_count = 1 if create_parser(__doc__).parse_args().quick else None
    with TemporaryDirectory() as directory:
        for title, cases in iter_task_cases(Path(directory)):
            print_table(title, HEADER, islice(iter_rows(cases), case_count))
        rows = iter_rows(build_gesture_cases(Path(directory)))
        print_table("Gestures on the PR2", HEADER, islice(rows, case_count))


if __name__ == "__main__":
    main()
