"""Only a deliberate release opens a hand that may hold an object."""

from dataclasses import replace

import pytest

from motorium.generation.constants import UNKNOWN_OBJECT_NAME
from motorium.generation.planning.trajectory_planner import TrajectoryPlanner
from motorium.messages import Grip, Heartbeat, JointTarget
from tests.generation.harness import SeparationHarness

OPEN, FIST = Grip("left"), Grip("left", closed=True)
OPERATOR_GRASP = replace(FIST, object=UNKNOWN_OBJECT_NAME)


def mirror_grip(harness, grip, held_object=""):
    target = JointTarget(("left_elbow",), harness.robot.home[:1], grips=(grip,))
    harness.run_with_people(0.08, None, target, held_object=held_object)


@pytest.fixture(scope="module")
def planner(robot):
    return TrajectoryPlanner(robot)


@pytest.fixture
def harness(robot, planner):
    """A harness whose operator has just made a fist."""
    harness = SeparationHarness(robot, planner)
    harness.heartbeat = Heartbeat(0, follow_enabled=True)
    mirror_grip(harness, FIST)
    assert harness.get_outputs(Grip) == [OPERATOR_GRASP]
    harness.outputs.clear()
    return harness


@pytest.mark.parametrize(("held_object", "expected"), [(UNKNOWN_OBJECT_NAME, []), ("", [OPEN])])
def test_next_motion_opens_a_fist_only_once_it_proves_empty(harness, held_object, expected):
    harness.send_command(repeat=2)
    harness.run_with_people(1.0, None)
    assert harness.get_outputs(Grip) == []
    harness.run_with_people(2.2, None, held_object=held_object)
    assert harness.get_outputs(Grip) == expected


@pytest.mark.parametrize(("held_object", "expected"), [(UNKNOWN_OBJECT_NAME, [OPEN]), ("cup", [])])
def test_operator_releases_only_an_unknown_object(harness, held_object, expected):
    mirror_grip(harness, OPEN, held_object)
    assert harness.get_outputs(Grip) == expected


def test_hand_that_has_lost_its_object_is_empty_at_once(harness):
    harness.run_with_people(0.1, None, held_object=UNKNOWN_OBJECT_NAME)
    harness.send_command()
    harness.run_with_people(0.8, None)
    assert harness.get_outputs(Grip) == [OPEN]


def test_open_hand_after_a_tracking_gap_is_no_release(harness):
    harness.run_with_people(0.6, None, held_object=UNKNOWN_OBJECT_NAME)
    for grip in (OPEN, FIST):
        mirror_grip(harness, grip, UNKNOWN_OBJECT_NAME)
    assert harness.get_outputs(Grip) == []
    mirror_grip(harness, OPEN, UNKNOWN_OBJECT_NAME)
    assert harness.get_outputs(Grip) == [OPEN]


def test_release_objects_needs_an_enabled_gate(harness):
    harness.run_with_people(0.1, None, held_object=UNKNOWN_OBJECT_NAME)
    assert "release_objects" in harness.stage.get_diagnostics(harness.now)[0]
    harness.stop()
    assert harness.stage.release_objects(harness.now) == []
    harness.enable()
    assert harness.stage.release_objects(harness.now) == [OPEN]
