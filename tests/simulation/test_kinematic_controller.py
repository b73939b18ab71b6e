from dataclasses import replace

import numpy as np
import pytest
from scipy.interpolate import CubicHermiteSpline

from motorium.errors import MotionError
from motorium.robot.trajectory import Trajectory
from motorium.simulation.kinematic_controller import KinematicController


@pytest.fixture
def trajectory(robot):
    positions, velocities = np.random.default_rng(0).normal(size=(2, 3, 20))
    velocities[-1] = 0
    return Trajectory(robot.joint_names, np.array([0.5, 1, 2]), positions, velocities)


def test_interpolation_is_cubic_from_the_current_state_in_any_joint_order(robot, trajectory):
    times, positions, velocities = trajectory.times, trajectory.positions, trajectory.velocities
    controller = KinematicController(robot)
    reordered = Trajectory(robot.joint_names[::-1], times, positions[:, ::-1], velocities[:, ::-1])
    controller.set_trajectory(reordered, now=10)
    spline = CubicHermiteSpline([0, *times], [robot.home, *positions], [np.zeros(20), *velocities])
    for time in np.linspace(0, 3, 25):
        state = controller.get_joint_state(10 + time)
        np.testing.assert_allclose(state.positions, spline(min(time, 2)), atol=1e-9)
        np.testing.assert_allclose(state.velocities, spline(min(time, 2), 1), atol=1e-9)


def test_interpolation_is_linear_without_velocities(robot, trajectory):
    controller = KinematicController(robot)
    controller.set_trajectory(replace(trajectory, velocities=np.empty((3, 0))), now=0)
    expected = trajectory.positions[1:].mean(axis=0)
    np.testing.assert_allclose(controller.get_joint_state(1.5).positions, expected)


def test_invalid_trajectory_is_rejected_as_by_joint_trajectory_controller(robot, trajectory):
    controller = KinematicController(robot)
    for message, overrides in {
        "controller's joints by .'waist_yaw'": {"joint_names": trajectory.joint_names[1:]},
        "no points": {"times": np.empty(0)},
        r"shape \(3, 20\), got \(3, 19\)": {"positions": trajectory.positions[:, 1:]},
        "not finite": {"positions": trajectory.positions * np.nan},
        "strictly increasing": {"times": np.array([1, 1, 2])},
        "final velocity must be zero, got 4e-07": {"velocities": trajectory.velocities + 4e-7},
    }.items():
        with pytest.raises(MotionError, match=message):
            controller.set_trajectory(replace(trajectory, **overrides), now=0)
    with pytest.raises(MotionError, match=r"3\.000 s in the past"):
        controller.set_trajectory(trajectory, now=10, stamp=5)
    assert not controller.get_joint_state(20).positions.any()
