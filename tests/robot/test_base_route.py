"""The motion of a base along a route."""

from dataclasses import replace

import numpy as np
import pytest

from motorium.robot.base_route import compute_pivot_waypoints, sample_base_poses
from motorium.scene.planar_transforms import wrap_angle


@pytest.mark.parametrize("kind", ["holonomic", "differential"])
@pytest.mark.parametrize("seed", range(5))
def test_route_ends_at_its_goal_and_differential_base_never_slips(robot, kind, seed):
    base = replace(robot.profile.base, kind=kind)
    start, *route = np.random.default_rng(seed).uniform(-3, 3, (2 + seed, 3))
    poses = sample_base_poses(compute_pivot_waypoints(start, np.array(route), base), base, 25)
    for actual, expected in ((poses[0], start), (poses[-1], route[-1])):
        np.testing.assert_allclose(actual[:2], expected[:2], atol=1e-9)
        assert wrap_angle(actual[2] - expected[2]) == pytest.approx(0, abs=1e-9)
    steps, headings = np.diff(poses, axis=0), poses[1:, 2]
    sideways_m = np.abs(steps[:, 1] * np.cos(headings) - steps[:, 0] * np.sin(headings)).max()
    assert (sideways_m < 1e-3) == (kind == "differential")


def test_differential_base_backs_off_and_turns_on_the_spot_without_detour(robot):
    base = replace(robot.profile.base, kind="differential")
    for goal in ([-0.3, 0, 0], [0, 0, 1.0]):
        waypoints = compute_pivot_waypoints(np.zeros(3), np.array([goal]), base)
        np.testing.assert_allclose(
            np.abs(np.diff(waypoints, axis=0)).sum(0), np.abs(goal), atol=1e-9
        )
