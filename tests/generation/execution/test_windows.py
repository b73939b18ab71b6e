"""Windows on their way to a controller, over a link that delays and loses them."""

import heapq

import numpy as np
import pytest

from motorium.generation.execution.point_selection import (
    ControllerTraits,
    select_points,
    select_window_traits,
)
from motorium.generation.messages import TrajectoryWindow
from motorium.generation.planning.trajectory_planner import TrajectoryPlanner
from motorium.messages import Heartbeat, JointTarget
from tests.generation.harness import ELBOW_BEND, GenerationHarness, build_motion_spec
from tests.generation.test_stage import SHOULDER_RAISE
from tests.helpers.oracles import build_controller_spline

MAX_POINT_COUNT = 170
STAMPED = ControllerTraits(uses_stamps=True, interpolates=True)
UNSTAMPED = ControllerTraits(uses_stamps=False, interpolates=True)
CYCLE_S = 0.002


class LinkHarness(GenerationHarness):
    """Loses a fraction of the renewals, and records the controller's command at each cycle."""

    def __init__(self, robot, planner, traits=STAMPED, loss=0.0, max_latency_s=0.0):
        self.traits, self.loss, self.max_latency_s = traits, loss, max_latency_s
        self.rng, self.active_stamp = np.random.default_rng(0), 0.0
        self.windows, self.commands, self._in_flight = [], [], []
        super().__init__(robot, time_step_s=0.04, planner=planner, bounded_windows=True)

    def dispatch_outputs(self, outputs):
        windows = [output for output in outputs if isinstance(output, TrajectoryWindow)]
        super().dispatch_outputs([output for output in outputs if output not in windows])
        self.send_windows(windows)

    def send_windows(self, windows):
        for window in windows:
            self.windows.append(window)
            if window.motion or self.rng.random() >= self.loss:
                arrival_time = self.now + self.sample_latency_s()
                traits = select_window_traits(window, self.robot, self.traits)
                points = select_points(window, self.robot, traits, 0.0, MAX_POINT_COUNT)
                points = points.append_hold(1.0) if traits.uses_stamps else points
                stamp = window.start_time * traits.uses_stamps
                heapq.heappush(self._in_flight, (arrival_time, len(self.windows), points, stamp))

    def sample_latency_s(self):
        return self.rng.uniform(0, self.max_latency_s)

    def run(self, duration_s, is_stalled=False):
        for _ in range(round(duration_s / self.time_step_s)):
            for time in self.now + np.arange(0, self.time_step_s - 1e-9, CYCLE_S):
                while self._in_flight and self._in_flight[0][0] <= time:
                    arrival_time, _, points, stamp = heapq.heappop(self._in_flight)
                    self.controller.set_trajectory(points, arrival_time, stamp)
                    self.active_stamp = stamp or arrival_time
                self.record_cycle(time)
            if is_stalled:
                self.now += self.time_step_s
            else:
                super().run(self.time_step_s)

    def record_cycle(self, time):
        self.commands.append(self.controller.get_joint_state(time).positions)

    def compute_peak_speed_ratio(self):
        return (np.abs(np.diff(self.commands, axis=0)) / CYCLE_S / self.robot.max_speed).max()


@pytest.fixture(scope="module")
def planner(robot):
    return TrajectoryPlanner(robot)


def test_motion_arrives_whole_although_half_of_the_renewals_are_lost(robot, planner):
    harness = LinkHarness(robot, planner, loss=0.5, max_latency_s=0.03)
    harness.send_command(repeat=2)
    harness.run(5)
    assert harness.error_codes == ["OK"]
    first, *renewals = harness.windows
    assert not any(window.motion for window in renewals)
    assert all(w.duration <= 1.8 and not w.velocities[-1].any() for w in harness.windows)
    states = [state for state in harness.joint_states if state.stamp > first.start_time + 0.1]
    expected, _ = first.motion.sample(np.array([s.stamp for s in states]) - first.start_time)
    np.testing.assert_allclose([state.positions for state in states], expected, atol=2e-4)


@pytest.mark.parametrize("speed", [0.05, 1.0, 3.0])
def test_robot_rests_within_two_seconds_of_the_last_window(robot, planner, speed):
    harness = LinkHarness(robot, planner)
    harness.send_command(repeat=4, speed=speed)
    harness.run(0.6)
    harness.run(2.0, is_stalled=True)
    assert (harness.commands[-1] == harness.commands[-50]).all()
    assert harness.commands[-1].any()
    assert harness.compute_peak_speed_ratio() <= 1


@pytest.mark.parametrize("stall_s", [0.52, 0.76])
def test_stall_neither_fails_nor_disturbs_the_motion(robot, planner, stall_s):
    harness = LinkHarness(robot, planner)
    harness.send_command()
    harness.run(0.4)
    harness.run(stall_s, is_stalled=True)
    harness.send_message(harness.heartbeat)  # It is handled before the queued joint states.
    harness.run(2.4 - stall_s)
    assert harness.error_codes == ["OK"]


def test_stall_does_not_hide_a_silent_driver(robot, planner):
    harness = GenerationHarness(robot, planner=planner)
    harness.send_command()
    harness.run(0.2)
    harness.now += 0.5
    harness.run(0.8, sensor=lambda _: None)
    assert harness.error_codes == ["NO_JOINT_STATES"]


@pytest.mark.parametrize("traits", [STAMPED, UNSTAMPED])
def test_renewals_preemption_and_stop_keep_the_speed_limits(robot, planner, traits):
    harness = LinkHarness(robot, planner, traits, loss=0.1, max_latency_s=0.01)
    harness.send_command(speed=4.0, repeat=5)
    harness.run(1.8)
    harness.send_command(SHOULDER_RAISE, goal=2)
    harness.run(0.8)
    harness.stop()
    harness.run(0.4)
    assert harness.error_codes == ["PREEMPTED", "STOPPED"]
    assert 0.5 < harness.compute_peak_speed_ratio() <= 1


@pytest.mark.parametrize("is_latency_known", [False, True])
def test_changes_on_a_slow_host_join_without_a_step(robot, planner, is_latency_known):
    harness = LinkHarness(robot, planner, max_latency_s=0.05)
    harness.stage.record_latency(0.05 * is_latency_known)
    harness.heartbeat = Heartbeat(0, follow_enabled=True)
    for index in range(40):
        harness.send_message(JointTarget(("left_elbow",), np.array([2.0 * (index // 5 % 2)])))
        harness.run(0.08)
    harness.stop()
    harness.run(0.4)
    commands = harness.commands[round(0.6 / CYCLE_S) :]  # After the start from rest.
    accelerations = np.abs(np.diff(commands, 2, axis=0)) / CYCLE_S**2
    assert (accelerations <= 1.5 * robot.max_acceleration).all() == is_latency_known


@pytest.mark.parametrize("speed", [0.1, 1.0, 4.0])
def test_knots_are_sparse_and_match_the_validated_path(robot, planner, speed):
    plan = planner.plan_trajectory(build_motion_spec(ELBOW_BEND, speed=speed), robot.home)
    knots = select_points(plan, robot, STAMPED, 0.0, max_point_count=10_000)
    spline = build_controller_spline(knots.select_points(slice(1, None)), robot.home)
    np.testing.assert_allclose(spline(plan.times), plan.positions, atol=1e-4)
    assert (np.abs(spline(plan.times, 2)) <= robot.max_acceleration).all()
    assert len(knots.times) < 0.6 * len(plan.times)


@pytest.mark.parametrize(("max_point_count", "max_period_s"), [(1000, 0.0101), (100, 0.025)])
def test_points_are_dense_without_interpolation(robot, planner, max_point_count, max_period_s):
    plan = planner.plan_trajectory(build_motion_spec(ELBOW_BEND), robot.home)
    traits = STAMPED._replace(interpolates=False)
    points = select_points(plan, robot, traits, 0.0, max_point_count)
    assert len(points.times) <= max_point_count
    assert np.diff(points.times).max() <= max_period_s
    np.testing.assert_allclose(points.positions[-1], plan.positions[-1])
