"""The planning scene, as the safety gate applies it."""

from dataclasses import replace

import numpy as np
import pytest

from motorium.errors import MotionError
from motorium.generation.safety.trajectory_validator import TrajectoryValidator
from motorium.messages import NO_OBJECTS, Grip, Objects
from motorium.robot.collision import CollisionChecker
from tests.generation.harness import GenerationHarness

CUP_SIZE_M = (0.08, 0.08, 0.3)


@pytest.fixture
def harness(robot):
    harness = GenerationHarness(robot)
    harness.run(0.1)
    return harness


@pytest.fixture
def palm_position(robot):
    return robot.compute_link_positions(robot.home, ["right_palm"])[0]


def build_object(name, position, size):
    return Objects(0, (name,), np.array([position], float), np.array([size], float))


def get_obstacle_names(harness):
    return [obstacle.name for obstacle in harness.stage.scene_monitor.obstacles]


def test_small_object_expires_and_furniture_remains(harness):
    harness.send_message(build_object("cup", (3, 0, 1), CUP_SIZE_M))
    harness.send_message(build_object("pillar", (3, 1, 1), (0.2, 0.2, 2)))
    assert get_obstacle_names(harness) == ["cup", "pillar"]
    harness.run(2.1)
    harness.tick()
    assert get_obstacle_names(harness) == ["pillar"]


@pytest.mark.parametrize("is_cleared", [False, True])
def test_refusal_names_the_obstacle_until_it_is_removed(harness, palm_position, is_cleared):
    harness.send_message(build_object("cart", palm_position, (0.3, 0.3, 0.3)))
    harness.send_command()
    harness.run(1)
    assert "the obstacle cart" in harness.statuses[-1].message
    if is_cleared:
        harness.stage.clear_obstacles(harness.now)
    else:
        harness.send_message(replace(NO_OBJECTS, deleted_names=("cart",)))
    harness.send_command(goal=2)
    harness.run(3)
    assert harness.error_codes == ["REFUSED", "OK"]


def test_unusable_object_brakes_and_blocks_until_cleared(harness):
    harness.send_command()
    harness.run(0.6)
    harness.send_message(build_object("chair", (1, 0, np.nan), (0.4, 0.4, 1)))
    harness.run(1)
    harness.send_command(goal=2)
    harness.run(3.5)
    assert (harness.error_codes, len(harness.trajectories)) == (["REFUSED", "REFUSED"], 2)
    assert "'chair' has the position (1, 0, nan)" in harness.statuses[-1].message
    assert harness.stage.get_diagnostics(harness.now) == [harness.statuses[-1].message]
    harness.stage.clear_obstacles(harness.now)
    assert harness.stage.get_diagnostics(harness.now) == []


@pytest.mark.parametrize(("overlap_m", "is_allowed"), [(0.0, True), (0.05, False)])
def test_held_object_may_rest_on_a_support_but_not_penetrate_it(
    harness, robot, palm_position, overlap_m, is_allowed
):
    harness.send_message(build_object("cup", palm_position, CUP_SIZE_M))
    harness.send_message(Grip("right", "cup"))
    harness.stage.clear_obstacles(harness.now)
    saucer_position = palm_position - [0, 0, CUP_SIZE_M[2] / 2 + 0.01 - overlap_m]
    harness.send_message(build_object("saucer", saucer_position, (0.04, 0.04, 0.02)))
    monitor, validator = harness.stage.scene_monitor, TrajectoryValidator(robot)
    monitor.allow_contacts(None, harness.now)
    validator.set_obstacles(monitor.obstacles, np.zeros(3))
    if is_allowed:
        validator.check_start_state(robot.home, np.arange(0))
    else:
        with pytest.raises(MotionError, match=r"the held object cup .* the obstacle saucer"):
            validator.check_start_state(robot.home, np.arange(0))


def test_held_object_is_checked_against_the_links(harness, robot, palm_position):
    harness.send_message(build_object("cup", palm_position, CUP_SIZE_M))
    harness.send_message(Grip("right", "cup"))
    empty = CollisionChecker(robot)
    loaded = CollisionChecker(robot, harness.stage.scene_monitor.obstacles)
    assert not loaded.compute_contacts(robot.home, 0.0)
    arm = robot.get_joint_indices(robot.profile.limbs["right_arm"].joints)
    pose, generator, links = robot.home.copy(), np.random.default_rng(0), set()
    for _ in range(200):
        pose[arm] = generator.uniform(robot.lower[arm], robot.upper[arm])
        if not empty.compute_contacts(pose, 0.0) and loaded.compute_contacts(pose, 0.0):
            links.update(*loaded.find_close_pairs(pose, 0.0))
    assert {"the held object cup", "head"} <= links
