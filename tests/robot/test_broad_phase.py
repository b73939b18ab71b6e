"""The culled queries agree with measuring every pair."""

import numpy as np
import pytest

from motorium.robot.collision import CollisionChecker
from motorium.scene import Obstacle
from motorium.utils.array_math import interpolate_linear


@pytest.mark.parametrize("seed", range(4))
def test_culled_queries_agree_with_exact_distances(robot, seed):
    rng = np.random.default_rng(seed)
    checker, contact_count = CollisionChecker(robot), 0
    for pose in rng.uniform(robot.lower, robot.upper, (15, len(robot.home))):
        corner = rng.uniform([0, -0.5, 0.5], [0.4, 0.3, 1.3])
        box = Obstacle("box", tuple(corner), tuple(corner + rng.uniform(0.01, 0.4, 3)))
        checker = checker.with_obstacles((box,), rng.normal(0, [0.1, 0.1, 1]))
        pairs = np.arange(len(checker.lever_arms))
        checker.update_placements(pose)
        distances = np.array([checker.compute_distance(pair) for pair in pairs.tolist()])

        bounds = checker.bound_distances(pose, pairs)
        assert (bounds <= distances + 1e-5).all()
        np.testing.assert_allclose(bounds[bounds < 0.003], distances[bounds < 0.003], atol=1e-5)
        contacts = [contact.distance for contact in checker.compute_contacts(pose, 0.03)]
        np.testing.assert_allclose(contacts, distances[distances < 0.03], atol=1e-5)
        assert checker.has_contact(pose, 0.03) == bool(contacts)
        contact_count += len(contacts)
    assert contact_count > 20


@pytest.mark.parametrize("seed", range(4))
def test_close_pairs_of_a_path_include_every_contact(robot, seed):
    rng, checker = np.random.default_rng(seed), CollisionChecker(robot)
    waypoints = rng.uniform(robot.lower, robot.upper, (8, len(robot.home)))
    poses = interpolate_linear(np.linspace(0, 7, 150), np.arange(8.0), waypoints)
    pairs_by_pose = checker.broad_phase.find_close_pairs(poses, 0.03)
    pair_count, contact_count = len(checker.lever_arms), 0
    for index, pose in enumerate(poses):
        candidates = pairs_by_pose.get(index, [])
        checker.update_placements(pose)
        close_pairs = {pair for pair in range(pair_count) if checker.compute_distance(pair) < 0.03}
        assert close_pairs <= set(candidates)
        assert checker.has_contact(pose, 0.03, candidates) == checker.has_contact(pose, 0.03)
        contact_count += len(close_pairs)
    assert 0 < contact_count <= sum(map(len, pairs_by_pose.values())) < len(poses) * pair_count / 4
