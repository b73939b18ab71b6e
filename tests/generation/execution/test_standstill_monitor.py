"""A stop halts a trajectory that the gate did not send, and sends nothing to a robot at rest."""

from dataclasses import replace

import numpy as np
import pytest

from motorium.generation.stage import GenerationStage
from motorium.robot.trajectory import Trajectory
from tests.generation.harness import EPOCH, GenerationHarness

SENSORS = {
    "reported": lambda state: state,
    "missing": lambda state: replace(state, velocities=np.zeros(0)),
    "nan": lambda state: replace(state, velocities=state.velocities * np.nan),
    "zero": lambda state: replace(state, velocities=state.velocities * 0),
}


def start_unknown_trajectory(robot, speed_rad_s, pause_s=0.01):
    """Return a harness whose controller bends the elbow by 2 rad, unknown to a new stage."""
    harness = GenerationHarness(robot)
    harness.safety_check_enabled = False
    harness.stage = GenerationStage(robot, False, 1.0, EPOCH + 100)
    positions = np.tile(robot.home, (2, 1))
    positions[1, robot.joint_names.index("left_elbow")] += 2
    times = np.array([pause_s, pause_s + 2 / speed_rad_s])
    trajectory = Trajectory(robot.joint_names, times, positions, np.zeros((2, 0)))
    harness.controller.set_trajectory(trajectory, harness.now)
    return harness


def measure_travel(harness, duration_s, sensor=SENSORS["reported"]):
    """Run the harness, and return the largest displacement of a joint in rad."""
    start = harness.controller.get_joint_state(harness.now).positions
    harness.run(duration_s, sensor=sensor)
    return np.abs(harness.joint_states[-1].positions - start).max()


@pytest.mark.parametrize("velocities", SENSORS)
@pytest.mark.parametrize("speed_rad_s", [0.03, 0.15, 1.0])
def test_stop_halts_an_unknown_trajectory(robot, speed_rad_s, velocities):
    harness = start_unknown_trajectory(robot, speed_rad_s)
    harness.run(0.2, sensor=SENSORS[velocities])
    harness.stop()
    assert measure_travel(harness, 2, SENSORS[velocities]) < 0.05
    assert len(harness.trajectories) == 1


def test_braking_starts_at_the_estimated_velocity_if_none_is_reported(robot):
    harness = start_unknown_trajectory(robot, speed_rad_s=1.0)
    harness.run(0.2, sensor=SENSORS["missing"])
    [braking, _] = harness.stage.stop(harness.now)
    np.testing.assert_allclose(braking.velocities[0], harness.joint_states[-1].velocities, atol=0.1)


def test_stop_before_the_first_joint_state_halts_the_robot(robot):
    harness = start_unknown_trajectory(robot, speed_rad_s=0.15)
    harness.stop()
    assert measure_travel(harness, 2) < 0.02


def test_stop_during_a_pause_halts_the_rest_of_the_trajectory(robot):
    harness = start_unknown_trajectory(robot, speed_rad_s=0.15, pause_s=4)
    harness.run(0.1)
    harness.stop()
    assert measure_travel(harness, 5) < 0.02


def test_immediate_enable_does_not_undo_a_stop(robot):
    harness = start_unknown_trajectory(robot, speed_rad_s=0.05)
    harness.run(0.1)
    harness.stop()
    harness.enable()
    assert measure_travel(harness, 2) < 0.02


def test_missed_braking_of_a_slow_trajectory_is_resent(robot):
    harness = start_unknown_trajectory(robot, speed_rad_s=0.15)
    harness.stop()
    for _ in range(20):  # The braking trajectory is not delivered.
        harness.now += 0.01
        harness.stage.handle(harness.controller.get_joint_state(harness.now), harness.now)
    harness.run(2)
    assert measure_travel(harness, 1) == 0


@pytest.mark.parametrize("velocities", SENSORS)
def test_stop_sends_nothing_to_a_robot_at_rest_with_sag_and_noise(robot, velocities):
    generator = np.random.default_rng(0)

    def measure_state(state):
        errors = generator.uniform(-0.002, 0.002, len(state.positions)) - 0.03
        return SENSORS[velocities](replace(state, positions=state.positions + errors))

    harness = GenerationHarness(robot)
    for _ in range(3):
        harness.run(0.5, sensor=measure_state)
        harness.stop()
    assert harness.trajectories == []


def test_other_commander_is_not_braked_after_enable(robot):
    harness = start_unknown_trajectory(robot, speed_rad_s=1.0, pause_s=4)
    harness.stop()
    harness.enable()
    assert measure_travel(harness, 5) > 0.9
