"""Fetching a cup through random clutter.

Each scene has two to six objects on the table, and one to three on the floor before it. Four
scenes in five are feasible by construction: the cup and its destination are within reach of the
table's edge and have free space around them, and the floor along that edge is free. In the others,
objects only do not overlap, so the robot may refuse.

The checker reads the URDF itself, and shares no code with the safety gate.
"""

from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np
import pinocchio as pin

from benchmarks.support.options import create_parser
from benchmarks.support.tables import Row, print_detail, print_table
from motorium.application.offline_simulator import OfflineSimulator
from motorium.demo.kitchen import TEA_OFFSETS_M, teach_tea_task
from motorium.generation.planning.trajectory_planner import TrajectoryPlanner
from motorium.messages import Objects
from motorium.pipeline import Pipeline
from motorium.robot.model import Robot
from motorium.robot.pinocchio_compat import coal
from motorium.sequencing import parse_request
from motorium.translation import TranslationStage
from motorium.utils.array_math import FloatArray

type Box = tuple[FloatArray, FloatArray]  # Center and size in meters.
type Solid = tuple[str, coal.ShapeBase, float]  # Name, shape and bounding radius in meters.

URDF_PATH = str(Path(__file__).parents[1] / "urdf/humanoid.urdf")
SCENE_COUNT = 50
POSITION_TOLERANCE_M = 0.03  # A trial succeeds if the cup ends this near its destination.
PENETRATION_TOLERANCE_M = 0.001  # A resting object is at distance zero, within solver error.
UNCONSTRAINED_PERIOD = 5  # Every fifth scene is not feasible by construction.
FREE_RADIUS_M = 0.15  # From the center of the cup or its destination to any clutter, if feasible.
FREE_FLOOR_DEPTH_M = 1.4  # Before the table, if feasible. The base's diameter is 0.96 m.
TABLE_EDGE_X_M = 3.0
TABLE_HEIGHT_M = 0.85
CUP_SIZE_M = np.array([0.08, 0.08, 0.14])
SUPPORT_NAMES = ("table", "tray")


def sample_scene(rng: np.random.Generator, is_feasible: bool) -> Objects:
    """Return a table with a tray, a cup and clutter, and obstacles on the way to it."""

    def create_box(x: float, y: float, bottom: float, size: FloatArray) -> Box:
        return np.array([x, y, bottom + size[2] / 2]), size

    def compute_gap(first: Box, second: Box) -> float:
        return float((np.abs(first[0] - second[0]) - (first[1] + second[1]) / 2)[:2].max())

    edge, top, side = TABLE_EDGE_X_M, TABLE_HEIGHT_M, rng.choice([-1, 1])
    tray_xy = edge + rng.uniform(0.15, 0.25), side * rng.uniform(0.1, 0.5)
    cup_xy = edge + rng.uniform(0.08, 0.25), -side * rng.uniform(0.15, 0.6)
    boxes = {
        "table": create_box(edge + 0.3, 0, 0, np.array([0.6, 1.4, top])),
        "tray": create_box(*tray_xy, top, np.array([0.26, 0.3, 0.01])),
        "cup": create_box(*cup_xy, top, CUP_SIZE_M),
    }
    free_points = boxes["cup"][0], boxes["tray"][0] + TEA_OFFSETS_M["cup"]
    for index in range(rng.integers(2, 7)):
        while f"item_{index}" not in boxes:
            size = rng.uniform([0.04, 0.04, 0.03], [0.16, 0.16, 0.4])
            x, y = rng.uniform([edge + 0.08, -0.62], [edge + 0.52, 0.62])
            box = create_box(x, y, top, size)
            gaps = [compute_gap(box, other) for name, other in boxes.items() if name != "table"]
            free_radius_m = min(compute_gap(box, (point, np.zeros(3))) for point in free_points)
            if min(gaps) > 0 and (free_radius_m >= FREE_RADIUS_M or not is_feasible):
                boxes[f"item_{index}"] = box
    for index in range(rng.integers(1, 4)):
        size = rng.uniform([0.05, 0.05, 0.1], [0.5, 0.5, 2.0])
        max_x = edge - (FREE_FLOOR_DEPTH_M if is_feasible else 0) - size[0] / 2
        x, y = rng.uniform([0.7 + size[0] / 2, -1.2], [max_x, 1.2])
        boxes[f"furniture_{index}"] = create_box(x, y, 0, size)
    positions, sizes = map(np.array, zip(*boxes.values(), strict=True))
    return Objects(0.0, tuple(boxes), positions, sizes)


class CheckedSimulator(OfflineSimulator):
    """Measures penetration at every time step. A held cup is a box that is rigid with the palm.

    Attributes:
        depths_m: The maximum penetration, by link or "cup" and by object name.
    """

    def start_checking(self) -> None:
        self.depths_m: dict[tuple[str, str], float] = {}
        self._model = pin.buildModelFromUrdf(URDF_PATH)
        self._geometry = pin.buildGeomFromUrdf(self._model, URDF_PATH, pin.GeometryType.COLLISION)
        self._data, self._geometry_data = self._model.createData(), self._geometry.createData()
        self._cup_in_palm: pin.SE3 | None = None
        self._solids: list[Solid] = []
        for shape in self._geometry.geometryObjects:
            shape.geometry.computeLocalAABB()
            link = self._model.frames[shape.parentFrame].name
            self._solids.append((link, shape.geometry, shape.geometry.aabb_radius))

    def tick(self) -> None:
        super().tick()
        state, objects = self.controller.get_joint_state(self.now), self.world.objects
        order = [state.joint_names.index(name) for name in list(self._model.names)[1:]]
        pin.framesForwardKinematics(self._model, self._data, state.positions[order])
        pin.updateGeometryPlacements(self._model, self._data, self._geometry, self._geometry_data)
        x, y, heading = self.world.odometry.pose
        base = pin.SE3(pin.rpy.rpyToMatrix(0, 0, heading), np.array([x, y, 0]))
        solids, poses = list(self._solids), [base * pose for pose in self._geometry_data.oMg]
        if hand := next((grip.hand for grip in self.world.grips if grip.object), None):
            palm = base * self._data.oMf[self._model.getFrameId(f"{hand}_palm")]
            if self._cup_in_palm is None:
                self._cup_in_palm = palm.inverse() * pin.SE3(np.eye(3), objects.places["cup"])
            solids.append(("cup", coal.Box(*CUP_SIZE_M), float(np.linalg.norm(CUP_SIZE_M)) / 2))
            poses.append(palm * self._cup_in_palm)
        else:
            self._cup_in_palm = None
        self._measure_penetration(solids, poses)

    def _measure_penetration(self, solids: list[Solid], poses: list[pin.SE3]) -> None:
        objects, centers = self.world.objects, np.array([pose.translation for pose in poses])
        gaps = (np.abs(objects.positions - centers[:, None]) - objects.sizes / 2).max(axis=2)
        for solid_index, index in np.argwhere(gaps < [[radius_m] for *_, radius_m in solids]):
            if objects.names[index] == "cup":
                continue
            (name, solid, _), pose = solids[solid_index], poses[solid_index]
            box, box_pose = coal.Box(*objects.sizes[index]), pin.SE3.Identity()
            box_pose.translation = objects.positions[index]
            request, result = coal.DistanceRequest(), coal.DistanceResult()
            depth_m = -coal.distance(solid, pose, box, box_pose, request, result)
            key = name, objects.names[index]
            if depth_m > self.depths_m.get(key, PENETRATION_TOLERANCE_M):
                self.depths_m[key] = depth_m


class SceneResult(NamedTuple):
    """The outcome of one fetch."""

    is_feasible: bool
    has_succeeded: bool
    has_penetration: bool  # Of an obstacle, by a link or by the held cup.
    support_depth_m: float  # Of the held cup, in the table or the tray.


def iter_results(scene_count: int, seed: int, directory: Path) -> Iterator[SceneResult]:
    robot, pipeline = Robot.load(), Pipeline(directory / "memory")
    stages = TranslationStage(robot), TrajectoryPlanner(robot)
    teach_tea_task(pipeline, directory)
    memory = pipeline.memory
    for number in range(1, scene_count + 1):
        is_feasible = number % UNCONSTRAINED_PERIOD != 0
        objects = sample_scene(np.random.default_rng([seed, number]), is_feasible)
        simulator = CheckedSimulator(*stages, memory, objects)
        simulator.start_checking()
        status = simulator.run_request(parse_request(memory, "fetch", object_name="cup"))
        positions, depths_m = simulator.world.objects.places, simulator.depths_m
        error_m = np.linalg.norm(positions["cup"] - positions["tray"] - TEA_OFFSETS_M["cup"])
        has_succeeded = not status.error_code and bool(error_m <= POSITION_TOLERANCE_M)
        support_depth_m = max(depths_m.pop(("cup", name), 0.0) for name in SUPPORT_NAMES)
        print_detail(f"Scene {number}: {status.message} Penetration: {depths_m or 'none'}.")
        yield SceneResult(is_feasible, has_succeeded, bool(depths_m), support_depth_m)


def summarize_results(title: str, results: list[SceneResult]) -> Row:
    return (
        title,
        f"{sum(result.has_succeeded for result in results)} of {len(results)}",
        sum(result.has_penetration for result in results),
        f"{1e3 * max((result.support_depth_m for result in results), default=0):.0f} mm",
    )


def main() -> None:
    parser = create_parser(__doc__)
    parser.add_argument("--scenes", type=int, default=SCENE_COUNT)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    scene_count = 1 if options.quick else options.scenes
    with TemporaryDirectory() as directory:
        results = list(iter_results(scene_count, options.seed, Path(directory)))
    print_table(
        "Fetching through clutter",
        ["Scenes", "Succeeded", "With penetration", "Maximum depth of the cup in its support"],
        [
            summarize_results("Feasible", [result for result in results if result.is_feasible]),
            summarize_results("Others", [result for result in results if not result.is_feasible]),
        ],
    )


if __name__ == "__main__":
    main()
