"""Thousands of rng goals, checked by an oracle that shares no code with the validator.

The oracle also checks the controllers' rules: a final velocity of exactly zero, and a positive
time for the first point.
"""

from collections import Counter

import numpy as np
import pytest

from motorium.generation.planning.trajectory_planner import TrajectoryPlanner
from motorium.messages import Heartbeat
from tests.generation.harness import EPOCH, GenerationHarness, build_retargeted_action
from tests.helpers.oracles import find_colliding_links

pytestmark = pytest.mark.slow

SESSION_COUNT = 20
GOAL_COUNT = 100


def sample_action(robot, rng):
    """Sample fast motion of up to two limbs, which often exceeds their limits."""
    limbs = rng.choice(list(robot.profile.limbs), rng.integers(1, 3), replace=False)
    names = [joint for limb in limbs for joint in robot.profile.limbs[limb].joints]
    joints, shape = robot.get_joint_indices(names), (rng.integers(2, 5), len(names))
    poses = rng.uniform(0.2, 1.2) * rng.uniform(robot.lower[joints], robot.upper[joints], shape)
    return build_retargeted_action(names, poses, duration_s=rng.uniform(0.2, 1.0))


def sample_start_positions(robot, rng):
    while True:
        start = 0.6 * rng.uniform(robot.lower, robot.upper)
        if not find_colliding_links(robot, [start]):
            return start


@pytest.fixture(scope="module")
def planner(robot):
    return TrajectoryPlanner(robot)


@pytest.mark.parametrize("seed", range(SESSION_COUNT))
def test_random_goals_preemptions_and_stops_violate_no_limit_and_never_collide(
    robot, planner, seed
):
    rng = np.random.default_rng(seed)
    harness, epoch = (
        GenerationHarness(robot, sample_start_positions(robot, rng), 0.05, planner),
        EPOCH,
    )
    harness.set_velocity_scale(rng.choice([1, 1, 1, 0.5]))
    for goal in range(1, GOAL_COUNT + 1):
        shares = rng.dirichlet([1] * rng.choice([1, 1, 1, 2]))
        options = {"speed": 2 ** rng.uniform(-0.5, 2), "repeat": rng.choice([1] * 7 + [2])}
        actions = [sample_action(robot, rng) for _ in shares]
        harness.planning_time_s, harness.time_step_s = rng.exponential(0.1), rng.uniform(0.03, 0.07)
        harness.send_command(*actions, shares=shares, goal=goal, epoch=epoch, **options)
        harness.run(rng.uniform(0.05, 1.6))
        interruption = rng.choice(["preempt", "cancel", "stop"], p=[0.7, 0.15, 0.15])
        if interruption != "stop" or rng.random() < 0.5:  # A stop may interrupt a deceleration.
            harness.heartbeat = Heartbeat(goal, preempted=interruption != "cancel")
        harness.run(rng.uniform(0, 0.15))
        if interruption == "stop":
            harness.stop()
            harness.enable()
            epoch += 1
    harness.run(3)

    assert sorted(status.ticket.goal for status in harness.statuses) == list(
        range(1, GOAL_COUNT + 1)
    )
    codes = Counter(harness.error_codes)
    assert codes["TRACKING_ERROR"] == 0
    assert codes["REFUSED"] < 0.1 * GOAL_COUNT
    assert len(harness.trajectories) > 1.3 * GOAL_COUNT
    assert not harness.joint_states[-1].velocities.any()
