"""Each key of the profile's `tolerances` changes the outcome of a faulty execution."""

from dataclasses import replace

import numpy as np
import pytest

from motorium.robot.model import Robot
from motorium.robot.profile import Tolerances
from tests.generation.harness import GenerationHarness, build_retargeted_action

ELBOW_RAMP = build_retargeted_action(["left_elbow"], np.linspace(0, 1, 20))


def start_motion(robot, *actions, **tolerances):
    harness = GenerationHarness(Robot(replace(robot.profile, tolerances=Tolerances(**tolerances))))
    harness.safety_check_enabled = False
    harness.send_command(*actions)
    return harness


def create_saturating_sensor(max_position):
    return lambda state: replace(state, positions=state.positions.clip(max=max_position))


@pytest.mark.parametrize(
    ("tolerances", "expected"), [({}, "TRACKING_ERROR"), ({"goal": 0.15}, "OK")]
)
def test_goal_tolerance_decides_whether_a_final_error_succeeds(robot, tolerances, expected):
    harness = start_motion(robot, ELBOW_RAMP, **tolerances)
    harness.run(3.5, sensor=create_saturating_sensor(0.9))
    assert harness.error_codes == [expected]


@pytest.mark.parametrize(
    ("tolerances", "expected"), [({}, "TRACKING_ERROR"), ({"path": 0.6}, "OK")]
)
def test_path_tolerance_decides_whether_a_transient_error_aborts(robot, tolerances, expected):
    harness = start_motion(robot, **tolerances)
    harness.run(3, sensor=create_saturating_sensor(1.5))
    assert harness.error_codes == [expected]


@pytest.mark.parametrize(
    ("tolerances", "expected"), [({}, "OK"), ({"goal_time": 0.2}, "TRACKING_ERROR")]
)
def test_goal_time_decides_whether_late_settling_succeeds(robot, tolerances, expected):
    harness = start_motion(robot, ELBOW_RAMP, **tolerances)
    harness.run(2.2, sensor=create_saturating_sensor(0.9))
    harness.run(0.5)
    assert harness.error_codes == [expected]


@pytest.mark.parametrize(
    ("tolerances", "expected"), [({}, "NO_JOINT_STATES"), ({"joint_state_timeout": 1.0}, "OK")]
)
def test_joint_state_timeout_decides_whether_a_dropout_aborts(robot, tolerances, expected):
    harness = start_motion(robot, **tolerances)
    harness.run(0.3)
    harness.run(0.8, sensor=lambda _: None)
    harness.run(2)
    assert harness.error_codes == [expected]
