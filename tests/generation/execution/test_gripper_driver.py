from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest

from motorium.generation.constants import UNKNOWN_OBJECT_NAME
from motorium.generation.execution.grip_scheduler import get_opening_grips
from motorium.generation.execution.gripper_driver import GripperDriver
from motorium.messages import Grip, JointState
from motorium.robot.profile import GripperConfig
from motorium.robot.trajectory import Trajectory
from tests.generation.harness import ELBOW_BEND, build_motion_spec

FINGERS = ("upper", "lower")
CONFIG = GripperConfig(
    "joint_trajectory", "gripper", {"upper": 0.04, "lower": -0.04}, dict.fromkeys(FINGERS, 0.0)
)
ARM_HOLD = Trajectory.from_pose(("elbow",), np.ones(1))


def measure_gap(driver, gap_m, start_time, duration_s=1.5):
    for now in start_time + np.arange(0, duration_s, 0.1):
        driver.on_joint_state(JointState(now, FINGERS, np.array([gap_m, -gap_m]), np.zeros(2)), now)


def start_grasp(config=CONFIG):
    driver = GripperDriver("left", config)
    measure_gap(driver, 0.04, 8.0)
    driver.command_grip(Grip("left", "cup"), 10.0)
    return driver


@pytest.mark.parametrize(
    ("gap_m", "detects_objects", "expected_object"),
    [(0.02, True, "cup"), (0.0, True, ""), (0.0, False, "cup"), (0.04, False, "")],
)
def test_fingers_hold_an_object_only_if_it_stops_them(gap_m, detects_objects, expected_object):
    driver = start_grasp(replace(CONFIG, detects_objects=detects_objects))
    measure_gap(driver, gap_m, 10.0, duration_s=1.0)
    assert driver.state == Grip("left")
    measure_gap(driver, gap_m, 11.0)
    assert driver.state == Grip("left", expected_object)


@pytest.mark.parametrize(("gap_m", "expected_object"), [(0.04, ""), (0.02, "cup")])
def test_object_is_released_only_once_the_fingers_have_opened(gap_m, expected_object):
    driver = start_grasp()
    measure_gap(driver, 0.02, 10.0)
    driver.command_grip(Grip("left"), 12.0)
    measure_gap(driver, gap_m, 12.0)
    assert driver.state.object == expected_object


def test_dropped_object_is_noticed():
    driver = start_grasp()
    measure_gap(driver, 0.02, 10.0)
    measure_gap(driver, 0.0, 12.0, duration_s=0.1)
    assert driver.state == Grip("left")


@pytest.mark.parametrize(
    ("gap_m", "detects_objects", "is_empty"),
    [(0.04, True, True), (0.0, True, True), (0.02, True, False), (0.0, False, False)],
)
def test_fingers_without_a_record_may_hold_an_object(gap_m, detects_objects, is_empty):
    driver = GripperDriver("left", replace(CONFIG, detects_objects=detects_objects))
    measure_gap(driver, gap_m, 0.0)
    assert driver.state == Grip("left", "" if is_empty else UNKNOWN_OBJECT_NAME)


@pytest.mark.parametrize("grasp_duration_s", [0.1, 1.5])
@pytest.mark.parametrize(("gap_m", "expected_object"), [(0.02, "cup"), (0.04, ""), (0.0, "")])
def test_respawn_keeps_the_object_and_the_force(grasp_duration_s, gap_m, expected_object):
    driver = start_grasp()
    measure_gap(driver, 0.02, 10.0, grasp_duration_s)
    respawned = GripperDriver("left", CONFIG, driver.create_record())
    measure_gap(respawned, gap_m, 20.0)
    assert respawned.state == Grip("left", expected_object)
    assert (respawned.extend_trajectory(ARM_HOLD, 22.0).positions == [1, 0, 0]).all()


@pytest.mark.parametrize(("obstacle_gap_m", "expected_object"), [(0.0, ""), (0.03, "cup")])
def test_stop_ends_a_closing_stroke_without_a_step(obstacle_gap_m, expected_object):
    driver = start_grasp()
    stroke = driver.extend_trajectory(ARM_HOLD, 10.5)
    assert driver.stop_stroke(10.5)
    braking = driver.extend_trajectory(ARM_HOLD, 10.5)
    np.testing.assert_allclose(braking.sample(0.0), stroke.sample(0.0), atol=1e-9)
    assert braking.duration == pytest.approx(0.1)
    commanded_gap_m = braking.positions[-1, 1]
    assert 0.015 < commanded_gap_m < 0.02
    measure_gap(driver, max(commanded_gap_m, obstacle_gap_m), 10.6)
    assert driver.state == Grip("left", expected_object)
    assert not driver.stop_stroke(12.5)


@pytest.mark.parametrize("interface", ["joint_trajectory", "gripper_command"])
def test_stop_reverses_a_release_that_has_not_moved_the_fingers(interface):
    driver = start_grasp(replace(CONFIG, interface=interface))
    measure_gap(driver, 0.02, 10.0)
    driver.on_result(has_reached_goal=False, is_stalled=True)
    driver.command_grip(Grip("left"), 12.0)
    assert driver.stop_stroke(12.05)
    measure_gap(driver, 0.02, 12.1)
    assert (driver.state, driver.target.tolist()) == (Grip("left", "cup"), [0, 0])


@pytest.mark.parametrize(("rest_duration_s", "expected_gap_m"), [(0.1, 0.03), (0.5, 0.0)])
def test_stop_holds_a_gripper_action_unless_it_has_stalled(rest_duration_s, expected_gap_m):
    driver = start_grasp(replace(CONFIG, interface="gripper_command"))
    measure_gap(driver, 0.03, 10.0, rest_duration_s)
    assert driver.stop_stroke(10.0 + rest_duration_s) == bool(expected_gap_m)
    assert driver.target[0] == expected_gap_m


def test_shared_controller_gets_the_stroke_and_then_keeps_the_force():
    driver = start_grasp()
    stroke = driver.extend_trajectory(ARM_HOLD, 10.0)
    assert stroke.find_rejection_reason(("elbow", *FINGERS)) is None
    np.testing.assert_allclose(stroke.positions[[0, -1]], [[1, 0.04, -0.04], [1, 0, 0]], atol=1e-9)
    assert stroke.duration == pytest.approx(CONFIG.duration)
    measure_gap(driver, 0.02, 10.0)
    np.testing.assert_allclose(
        driver.extend_trajectory(ARM_HOLD, 15).positions[:, 1:], 0, atol=1e-9
    )


def test_uncommanded_fingers_stay_where_they_are():
    driver = GripperDriver("left", CONFIG)
    assert not driver.is_measured
    measure_gap(driver, 0.01, 0.0)
    assert (driver.extend_trajectory(ARM_HOLD, 5.0).positions == [1, 0.01, -0.01]).all()


def test_fingers_that_another_process_closed_keep_their_force():
    driver = GripperDriver("left", CONFIG)
    measure_gap(driver, 0.02, 0.0)
    driver.set_reference(dict.fromkeys(FINGERS, 0.0))
    assert (driver.extend_trajectory(ARM_HOLD, 5.0).positions == [1, 0, 0]).all()


def test_only_the_reaching_gripper_opens_and_only_if_it_is_empty(robot):
    hands = replace(robot.profile.hands, grippers={"left": CONFIG, "right": CONFIG})
    scene = SimpleNamespace(profile=replace(robot.profile, hands=hands), held_objects=["", ""])
    gesture = build_motion_spec(ELBOW_BEND)
    reach = replace(gesture, handled_object="cup")
    assert get_opening_grips(gesture, scene) == []
    assert get_opening_grips(reach, scene) == [Grip("left")]
    scene.held_objects[0] = "cup"
    assert get_opening_grips(reach, scene) == []
