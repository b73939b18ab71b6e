"""The streamer on a simulated clock, with a robot that follows its setpoints."""

from dataclasses import replace

import numpy as np
import pytest

from motorium.drivers.trajectory_streamer import TrajectoryStreamer
from motorium.errors import MotionError
from motorium.messages import JointState
from motorium.robot.model import Robot
from motorium.robot.trajectory import Trajectory

PERIOD_S = 0.01
ROBOT_CLOCK_OFFSET_S = 1000.0


class StreamerHarness:
    def __init__(self, robot):
        self.robot, self.streamer = robot, TrajectoryStreamer(robot)
        self.start = self.pose = (robot.lower + robot.upper) / 2
        self.now, self.is_following = 10.0, True

    def run_for(self, duration_s):
        """Return the setpoints that are sent within `duration_s`."""
        setpoints = []
        for _ in range(round(duration_s / PERIOD_S)):
            self.now += PERIOD_S
            stamp = self.now + ROBOT_CLOCK_OFFSET_S
            state = JointState(stamp, self.robot.joint_names, self.pose, np.empty(0))
            self.streamer.update_joint_state(state, self.now)
            if setpoint := self.streamer.advance_to(self.now):
                setpoints.append(setpoint)
                self.pose = setpoint.positions if self.is_following else self.pose
        return setpoints

    def build_move(self, displacement, duration_s):
        positions = np.array([self.start, self.start + displacement])
        times = np.array([0, duration_s])
        return Trajectory(self.robot.joint_names, times, positions, np.zeros_like(positions))


@pytest.fixture
def harness(robot):
    harness = StreamerHarness(robot)
    harness.streamer.enable()
    harness.run_for(1)
    return harness


def get_positions(setpoints):
    return np.array([setpoint.positions for setpoint in setpoints])


def test_nothing_is_sent_until_enabled_and_then_the_weight_rises_at_the_measured_pose(robot):
    harness = StreamerHarness(robot)
    assert not harness.run_for(0.1)
    with pytest.raises(MotionError, match="disabled"):
        harness.streamer.set_trajectory(0, harness.build_move(0.1, 1), harness.now)
    harness.streamer.enable()
    setpoints = harness.run_for(1)
    weights = np.array([setpoint.weight for setpoint in setpoints])
    assert (weights[0], weights[-1]) == (0, 1)
    assert 0 <= np.diff(weights).min() < np.diff(weights).max() < 0.03
    assert (get_positions(setpoints) == harness.start).all()


@pytest.mark.parametrize(("age_s", "position"), [(1.0, 0.0), (0.0, np.nan)])
def test_nothing_is_sent_without_a_usable_state_of_every_joint(robot, age_s, position):
    streamer = TrajectoryStreamer(robot)
    streamer.enable()
    positions = np.append(robot.home[:-1], position)
    streamer.update_joint_state(JointState(0, robot.joint_names, positions, np.empty(0)), 0)
    assert streamer.advance_to(age_s) is None


def test_stamped_trajectory_runs_on_the_robots_clock_and_its_end_is_held(harness):
    trajectory = harness.build_move(0.2, 1)
    harness.streamer.set_trajectory(0, trajectory, harness.now, harness.now + ROBOT_CLOCK_OFFSET_S)
    setpoints = harness.run_for(3)
    expected, _ = trajectory.sample(PERIOD_S * np.arange(1, 301))
    np.testing.assert_allclose(get_positions(setpoints), expected, atol=1e-6)
    assert setpoints[-1].weight == 1 and not setpoints[-1].velocities.any()


def test_each_controller_moves_only_its_joints(robot):
    names = robot.joint_names
    controllers = {"odd": names[1::2][::-1], "even": names[::2]}
    harness = StreamerHarness(Robot(replace(robot.profile, controllers=controllers)))
    harness.streamer.enable()
    harness.run_for(0.1)
    displacement = np.linspace(0.01, 0.1, len(names))
    trajectory = harness.build_move(displacement, 0.5).select_joints(names[1::2])
    harness.streamer.set_trajectory(0, trajectory, harness.now)
    harness.run_for(1)
    displacement[::2] = 0
    np.testing.assert_allclose(harness.pose - harness.start, displacement, atol=1e-9)


def test_setpoints_stay_within_the_limits_for_any_input_and_after_stalls(harness, robot):
    rng, setpoints = np.random.default_rng(0), []
    for _ in range(30):
        trajectory = harness.build_move(rng.normal(0, 3, len(robot.home)), rng.uniform(0.01, 1))
        harness.streamer.set_trajectory(0, trajectory, harness.now)
        harness.now += rng.choice([0, 0.4])
        setpoints += harness.run_for(0.2)
    positions = get_positions(setpoints)
    assert (positions >= robot.lower - 1e-9).all() and (positions <= robot.upper + 1e-9).all()
    assert (np.abs(np.diff(positions, axis=0)) <= 0.0501 * robot.max_speed).all()


def test_disable_brakes_along_the_path_before_the_weight_falls(harness):
    harness.streamer.set_trajectory(0, harness.build_move(0.2, 4), harness.now)
    harness.run_for(2)
    harness.streamer.disable(harness.now)
    setpoints = harness.run_for(4)
    weights = np.array([setpoint.weight for setpoint in setpoints])
    progress = get_positions(setpoints) - harness.start
    assert np.ptp(progress, axis=1).max() < 1e-9 and progress.max() < 0.13
    assert np.abs(np.diff(progress, 2, axis=0)).max() / PERIOD_S**2 < 0.3
    assert np.ptp(progress[weights < 1]) < 1e-9
    assert weights[-1] == 0 and np.diff(weights).min() > -0.006
    assert not harness.streamer.is_streaming


def test_robot_that_leaves_its_setpoint_is_released_and_taken_over_where_it_is(harness):
    harness.pose, harness.is_following = harness.start + 0.5, False
    harness.run_for(4)
    assert "position error 0.50 rad" in harness.streamer.fault
    assert not harness.run_for(0.1)
    harness.streamer.enable()
    assert (get_positions(harness.run_for(0.1)) == harness.pose).all()
