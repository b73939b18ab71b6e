"""The validator alone, on trajectories whose points are individually within the limits."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from motorium.errors import MotionError
from motorium.generation.safety.trajectory_validator import TrajectoryValidator
from motorium.robot.continuous_collision import find_first_collision
from motorium.robot.model import Robot
from motorium.robot.profile import KeepOutBox
from motorium.robot.trajectory import Trajectory
from tests.helpers.oracles import build_controller_spline, find_colliding_links


@pytest.fixture(scope="module")
def validator(robot):
    return TrajectoryValidator(robot)


def build_trajectory(robot, joint, times, angles, speeds):
    mask = np.array(robot.joint_names) == joint
    return Trajectory(
        robot.joint_names, np.array(times), np.outer(angles, mask), np.outer(speeds, mask)
    )


@pytest.mark.parametrize(
    ("times", "angles", "speeds", "pattern"),
    [
        ([0, 1, 2], [0, 0, 0], [0, 2, 0], "'left_elbow' at .* outside its position limits"),
        ([0, 0.3], [0, 2.4], [0, 0], "'left_elbow' exceeds its speed limit"),
        ([0, 0.02], [0, 0.01], [0, 0], "'left_elbow' exceeds its acceleration limit"),
        ([0, 1], [0, 1], [0, 4e-7], "final velocity must be zero"),
        ([0, 1, 1], [0, 1, 1], [0, 0, 0], "strictly increasing"),
        ([0, 1], [0, np.nan], [0, 0], "not finite"),
    ],
)
def test_violation_between_points_or_of_controller_rules_is_named(
    robot, validator, times, angles, speeds, pattern
):
    with pytest.raises(MotionError, match=pattern):
        validator.check_trajectory(build_trajectory(robot, "left_elbow", times, angles, speeds))


def test_thin_obstacle_between_two_points_is_detected(robot):
    sheet = {"sheet": KeepOutBox((0.4, 0.1, 1.3), (0.7, 0.4, 1.301))}
    restricted_robot = Robot(replace(robot.profile, keep_out=sheet))
    trajectory = build_trajectory(robot, "left_shoulder_pitch", [0, 2], [0, 3], [0, 0])
    assert not find_colliding_links(restricted_robot, trajectory.positions)
    with pytest.raises(MotionError, match=r"left_\w+ into collision with the keep-out box sheet"):
        TrajectoryValidator(restricted_robot).check_trajectory(trajectory)


@pytest.mark.slow
@given(st.integers(0, 2**32))
def test_continuous_check_finds_every_collision_of_dense_sampling(robot, validator, seed):
    rng = np.random.default_rng(seed)
    poses = rng.uniform(0.2, 0.7) * rng.uniform(robot.lower, robot.upper, (2, 20))
    assume(not find_colliding_links(robot, poses))
    trajectory = Trajectory(robot.joint_names, np.array([0.0, 1]), poses, rng.normal(0, 1, (2, 20)))
    dense_poses = build_controller_spline(
        trajectory.drop_elapsed_points(), poses[0], trajectory.velocities[0]
    )(np.linspace(0, 1, 500))
    if find_colliding_links(robot, dense_poses):
        assert find_first_collision(validator.collision_checker, trajectory)
    elif find_first_collision(validator.collision_checker, trajectory):
        assert any(
            validator.collision_checker.compute_contacts(pose, 0.003) for pose in dense_poses
        )
