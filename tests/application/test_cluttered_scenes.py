"""Fetching among small and narrow obstacles, measured by the benchmark's independent checker."""

import numpy as np
import pytest

from benchmarks.scenes import CheckedSimulator
from motorium.demo.kitchen import KITCHEN, TEA_OFFSETS_M
from motorium.generation.planning.trajectory_planner import TrajectoryPlanner
from motorium.messages import ErrorCode, Objects
from motorium.pipeline import Pipeline
from motorium.sequencing import parse_request
from motorium.translation import TranslationStage

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def fetch_cup(robot, task_memory):
    stages, memory = (
        (TranslationStage(robot), TrajectoryPlanner(robot)),
        Pipeline(task_memory).memory,
    )

    def fetch_cup(name, position, size, kitchen_offset_m=0.0):
        positions = np.vstack([KITCHEN.positions + np.array([kitchen_offset_m, 0, 0]), position])
        objects = Objects(0, (*KITCHEN.names, name), positions, np.vstack([KITCHEN.sizes, size]))
        simulator = CheckedSimulator(*stages, memory, objects)
        simulator.start_checking()
        return simulator, simulator.run_request(parse_request(memory, "fetch", object_name="cup"))

    return fetch_cup


@pytest.mark.parametrize(
    "obstacle",
    [
        ("bottle", (0.8, 0.25, 1.025), (0.1, 0.1, 0.35)),
        ("pillar", (1.3, 0.3, 1.25), (0.24, 0.24, 2.5), 2.0),
    ],
    ids=lambda obstacle: obstacle[0],
)
def test_robot_and_held_cup_avoid_narrow_obstacle(fetch_cup, obstacle):
    simulator, status = fetch_cup(*obstacle)
    assert status.error_code is ErrorCode.OK, status.message
    assert obstacle[0] not in {name for _, name in simulator.depths_m}


def test_occupied_destination_is_refused_with_both_names_before_any_motion(fetch_cup):
    position = KITCHEN.places["tray"] + TEA_OFFSETS_M["cup"]
    simulator, status = fetch_cup("glass", position, (0.08, 0.08, 0.14))
    assert (status.error_code, simulator.sent_commands) == (ErrorCode.REFUSED, [])
    assert "Cannot put 'cup'" in status.message
    assert "'glass' occupies" in status.message


def test_cup_that_would_collide_once_held_is_not_grasped(fetch_cup):
    position = KITCHEN.places["cup"] + [0.06, 0, -0.05]
    simulator, status = fetch_cup("sugar", position, (0.02, 0.02, 0.04))
    assert "Cannot grasp 'cup': 'sugar'" in status.message
    assert not any(grip.object for grip in simulator.world.grips)
