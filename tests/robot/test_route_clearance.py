"""Route checks with skipped poses and reused checkers, against exhaustive checks on new ones."""

import numpy as np
import pytest

from motorium.robot.collision import CollisionChecker
from motorium.robot.max_reach import compute_max_reach
from motorium.robot.route_clearance import RouteLimits, find_route_violation
from motorium.scene import Obstacle

LIMITS = RouteLimits(clearance_m=0.05, hysteresis_m=0.005)


def sample_obstacles(rng):
    center, half_size = rng.uniform([1.2, -1, 0], [2, 1, 1.5]), rng.uniform(0.02, 0.3, 3)
    return (Obstacle("box", tuple(center - half_size), tuple(center + half_size)),)


@pytest.mark.parametrize("seed", range(12))
def test_reused_checker_finds_the_first_violation_of_an_exhaustive_check(robot, seed):
    rng = np.random.default_rng(seed)
    obstacles, poses = sample_obstacles(rng), np.linspace([0, 0, 0], [2, 0, rng.normal()], 100)
    reference = CollisionChecker(robot, obstacles)
    clearances = (
        reference.with_obstacles(obstacles, pose).find_nearest_obstacle(robot.home)[0]
        for pose in poses
    )
    expected = next((value for value in clearances if value < LIMITS.clearance_m), None)

    checker = CollisionChecker(robot, sample_obstacles(rng))
    checker.find_nearest_obstacle(robot.home)
    assert checker.with_obstacles(obstacles, poses[0]) is checker
    violation = find_route_violation(checker, poses, robot.home, compute_max_reach(robot), LIMITS)
    assert (violation and violation.clearance_m) == pytest.approx(expected, abs=1e-4)


def test_resized_obstacle_has_the_contacts_of_a_new_one(robot):
    small, large = ((Obstacle("box", (x, -1, 0), (2, 1, 2)),) for x in (1.9, 0.0))
    checker = CollisionChecker(robot, small)
    assert not checker.compute_contacts(robot.home, 0.01)
    contacts = checker.with_obstacles(large, np.zeros(3)).compute_contacts(robot.home, 0.01)
    assert (
        len(contacts) == len(CollisionChecker(robot, large).compute_contacts(robot.home, 0.01)) > 0
    )
