"""Base and gripper commands that the robot's profile cannot execute, or that are empty."""

from dataclasses import replace

import numpy as np
import pytest

from motorium.messages import Grip
from motorium.robot.model import Robot
from tests.generation.harness import GenerationHarness, build_motion_spec


@pytest.fixture
def fixed_base_harness(robot):
    harness = GenerationHarness(Robot(replace(robot.profile, base=None)))
    harness.send_message(Grip("left"))
    return harness


def test_route_is_refused_without_a_base(fixed_base_harness):
    fixed_base_harness.send_message(replace(build_motion_spec(), route=np.array([[1.0, 0, 0]])))
    assert fixed_base_harness.error_codes == ["REFUSED"]
    assert "no 'base'" in fixed_base_harness.statuses[0].message
    assert not fixed_base_harness.stage.is_motion_active()


def test_empty_command_succeeds_without_a_base(fixed_base_harness):
    fixed_base_harness.send_message(build_motion_spec())
    assert fixed_base_harness.error_codes == ["OK"]
