"""The generation stage's response to failing inputs, on a simulated clock."""

from dataclasses import replace

import numpy as np
import pytest

from motorium.generation.messages import ControllerStatus, PlanRequest
from motorium.generation.stage import GenerationStage
from motorium.messages import Heartbeat, Ticket
from tests.generation.harness import ELBOW_BEND, EPOCH, GenerationHarness, build_motion_spec


@pytest.fixture
def moving_harness(robot):
    harness = GenerationHarness(robot)
    harness.send_command()
    harness.run(0.3)
    return harness


def test_frozen_driver_ends_the_goal(moving_harness):
    frozen = moving_harness.joint_states[-1]
    moving_harness.run(2, sensor=lambda _: frozen)
    assert moving_harness.error_codes == ["NO_JOINT_STATES"]
    assert not moving_harness.joint_states[-1].velocities.any()


def test_paused_simulation_brakes_from_the_paused_state(moving_harness):
    harness = moving_harness
    [plan], paused = harness.trajectories, harness.joint_states[-1]
    harness.run(3, sensor=lambda _: None)
    [braking] = harness.stage.handle(replace(paused, stamp=paused.stamp + 1e-3), harness.now)
    assert harness.trajectories[-1].positions[0].max() > paused.positions.max() + 0.5
    np.testing.assert_allclose(braking.positions[0], paused.positions, atol=0.01)
    assert braking.positions.max() < paused.positions.max() + 0.1 < plan.positions.max()


@pytest.mark.parametrize("outlier", [np.nan, np.inf, 1e9, -2.0])
def test_single_outlier_measurement_is_ignored(moving_harness, outlier):
    moving_harness.run(0.01, sensor=lambda state: replace(state, positions=np.full(20, outlier)))
    moving_harness.run(3)
    assert (len(moving_harness.trajectories), moving_harness.error_codes) == (1, ["OK"])


def test_duplicate_command_is_executed_once(moving_harness):
    moving_harness.send_command()
    moving_harness.run(5)
    assert (len(moving_harness.trajectories), moving_harness.error_codes) == (1, ["OK"])


def test_no_motion_starts_while_a_controller_is_unsubscribed(robot):
    harness = GenerationHarness(robot)
    harness.send_message(ControllerStatus(unsubscribed_topics=("/head/joint_trajectory",)))
    harness.send_command()
    harness.run(4)
    assert (harness.trajectories, harness.error_codes) == ([], ["NO_JOINT_STATES"])
    assert "/head/joint_trajectory" in harness.statuses[0].message


def test_stop_brakes_a_trajectory_from_a_previous_process(moving_harness, robot):
    moving_harness.stage = GenerationStage(
        robot, enabled=False, velocity_scale=1.0, epoch=EPOCH + 100
    )
    moving_harness.run(0.2)
    moving_harness.stop()
    moving_harness.run(0.2)
    assert len(moving_harness.trajectories) == 2
    assert not moving_harness.joint_states[-1].velocities.any()


def test_command_queued_during_suspension_is_revoked_before_it_starts(robot):
    harness = GenerationHarness(robot)
    harness.planning_time_s = 0
    harness.now += 30
    harness.run(0.02)
    harness.send_command()
    harness.run(0.05)
    harness.heartbeat = Heartbeat(1)
    harness.run(1)
    assert (harness.trajectories, harness.error_codes) == ([], ["CANCELLED"])


def test_preplanned_command_starts_immediately_only_from_the_planned_pose(robot):
    harness = GenerationHarness(robot)
    tentative_command = replace(
        build_motion_spec(ELBOW_BEND), ticket=Ticket(0, 0, 0, tentative=True)
    )
    harness.send_message(tentative_command)
    harness.run(1)
    assert (harness.trajectories, harness.statuses) == ([], [])
    harness.send_command()
    assert len(harness.trajectories) == 1
    harness.run(0.6)
    harness.heartbeat = Heartbeat(1)
    harness.run(0.5)
    [request] = harness.stage.handle(build_motion_spec(ELBOW_BEND, goal=2), harness.now)
    assert isinstance(request, PlanRequest)


def test_braking_is_resent_if_the_controller_missed_it(robot):
    harness = GenerationHarness(robot)
    harness.send_command(repeat=3)
    harness.run(0.7)
    harness.safety_check_enabled = False
    harness.stage.stop(harness.now)  # The braking trajectory is not delivered.
    harness.run(0.6)
    rest_positions = harness.joint_states[-1].positions
    harness.run(1.0)
    assert all((state.positions == rest_positions).all() for state in harness.joint_states[-100:])
