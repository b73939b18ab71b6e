"""Changes of motion that a slow host or a slow link delays."""

from dataclasses import replace

import numpy as np
import pytest

from motorium.generation.execution.delivery_tracker import DeliveryTracker
from motorium.generation.execution.joint_state_monitor import JointStateMonitor
from motorium.generation.execution.latency_monitor import LINK_STALL_MARGIN_S
from motorium.generation.messages import ControllerStatus, TrajectoryWindow
from motorium.generation.planning.trajectory_planner import TrajectoryPlanner
from motorium.messages import Heartbeat, JointState, JointTarget
from motorium.robot.trajectory import Trajectory
from tests.generation.execution.test_windows import CYCLE_S, LinkHarness
from tests.generation.test_stage import SHOULDER_RAISE

SYSTEM_TIME = 1.8e9
HARDWARE_SPEED_SCALE = 0.25


class AcknowledgingHarness(LinkHarness):
    """Reports the delivery delays and retracts late windows, as the node does."""

    def __init__(self, robot, planner, delay_s=0.0, stall_period_s=np.inf, stall_s=0.0):
        self.delay_s, self.stall_period_s, self.stall_s = delay_s, stall_period_s, stall_s
        self.tracker, self.host_stalls_s, self.stall_end_time = DeliveryTracker(), [], 0.0
        super().__init__(robot, planner)
        if not (delay_s or stall_s):
            self.now += 6.0  # The delay that is assumed for the first window expires.
            self.stage.handle(ControllerStatus((), delivery_delays_s=(0.0,)), self.now)
            self.run(0.4)
        self.stage.record_latency(0.01)

    def sample_latency_s(self):
        periodic_stall_s = self.stall_s - self.now % self.stall_period_s
        return self.delay_s + max(periodic_stall_s, self.stall_end_time - self.now, 0.0)

    def send_windows(self, windows):
        if windows and windows[0].motion and self.host_stalls_s:
            stall_s = self.host_stalls_s.pop()
            self.run(stall_s, is_stalled=True)
            self.stage.record_latency(stall_s)
            assert stall_s > windows[0].send_timeout_s
            self.dispatch_outputs(self.stage.retract_window(windows[0], self.now))
            return
        for window in windows:
            self.tracker.record_window(window, window.start_time, self.now)
            self.stage.record_latency(0.01)
        super().send_windows(windows)

    def record_cycle(self, time):
        super().record_cycle(time)
        self.tracker.record_state(time, self.active_stamp)

    def send_message(self, message):
        if isinstance(message, JointState):
            delays_s = tuple(self.tracker.pop_delays_s(self.now))
            super().send_message(ControllerStatus((), None, None, self.traits.can_step, delays_s))
        super().send_message(message)

    def mirror_sine(self, duration_s):
        self.heartbeat = Heartbeat(0, follow_enabled=True)
        for _ in range(round(duration_s / self.time_step_s)):
            position = 1 + 0.7 * np.sin(8 * self.now)
            self.send_message(JointTarget(("left_elbow",), np.array([position])))
            self.run(self.time_step_s)

    def assert_no_step(self):
        accelerations = np.abs(np.diff(self.commands, 2, axis=0)) / CYCLE_S**2
        assert (accelerations <= 1.1 * self.robot.max_acceleration).all()


@pytest.fixture(scope="module")
def planner(robot):
    return TrajectoryPlanner(robot)


@pytest.mark.parametrize(
    "link", [{"delay_s": 0.1}, {"stall_period_s": 0.68, "stall_s": 0.15}], ids=["delay", "stalls"]
)
def test_mirroring_adapts_to_a_slow_link(robot, planner, link):
    harness = AcknowledgingHarness(robot, planner, **link)
    harness.mirror_sine(3.0)
    harness.stop()
    harness.run(0.8)
    assert 0.05 < harness.compute_peak_speed_ratio() <= 1
    harness.assert_no_step()


def test_mirroring_holds_while_the_link_is_too_slow(robot, planner):
    harness = AcknowledgingHarness(robot, planner, delay_s=0.3)
    harness.mirror_sine(0.6)
    window_count, harness.delay_s = len(harness.windows), 0.0
    harness.mirror_sine(2.0)
    assert len(harness.windows) == window_count
    assert "Live mirroring holds" in harness.stage.get_diagnostics(harness.now)[0]
    harness.mirror_sine(3.8)
    assert len(harness.windows) > window_count
    assert harness.windows[-1].join_delay_s < 0.02


def test_stop_on_a_slow_link_joins_without_a_step(robot, planner):
    harness = AcknowledgingHarness(robot, planner, delay_s=0.12)
    harness.send_command(speed=4.0, repeat=5)
    harness.run(1.2)
    harness.stop()
    harness.run(0.8)
    assert harness.error_codes == ["STOPPED"]
    harness.assert_no_step()


@pytest.mark.parametrize("clock_jump_s", [0.0, -50.0, 50.0])
def test_tracking_fault_does_not_repeat_a_command_that_a_joint_left(robot, planner, clock_jump_s):
    harness = AcknowledgingHarness(robot, planner, delay_s=0.12)
    harness.send_command()
    harness.run(0.6)
    measured, windows = harness.joint_states[-1], []
    while not any(window.motion for window in windows):
        harness.now += harness.time_step_s
        state = replace(measured, stamp=harness.now + clock_jump_s, velocities=0 * robot.home)
        windows = harness.stage.handle(state, harness.now)
    [stop] = windows
    assert stop.join_delay_s > 0.2
    assert np.abs(stop.positions - measured.positions).max() <= robot.profile.tolerances.goal


def test_tracking_fault_joins_the_other_joints_without_a_step(robot, planner):
    harness = AcknowledgingHarness(robot, planner, delay_s=0.12)
    harness.send_command()
    harness.run(0.6)
    knee_offset = 0.3 * (np.array(robot.joint_names) == "left_knee")
    state = harness.controller.get_joint_state(harness.now + CYCLE_S)
    harness.send_message(replace(state, positions=state.positions + knee_offset))
    harness.run(1.0)
    assert harness.error_codes == ["TRACKING_ERROR"]
    harness.commands = np.array(harness.commands) * (knee_offset == 0)
    harness.assert_no_step()


@pytest.mark.parametrize("change", ["start", "deceleration", "blend", "stop"])
def test_retracted_change_is_computed_again(robot, planner, change):
    def stall_at(name):
        harness.host_stalls_s = [0.12] * (name == change)

    harness = AcknowledgingHarness(robot, planner)
    harness.planning_time_s = 0.15
    stall_at("start")
    harness.send_command(speed=4.0, repeat=5)
    harness.run(0.8)
    stall_at("deceleration")
    harness.send_command(SHOULDER_RAISE, goal=2)
    stall_at("blend")
    harness.run(0.8)
    assert not harness.host_stalls_s
    stall_at("stop")
    harness.stop()
    harness.run(0.6)
    assert harness.error_codes == ["PREEMPTED", "STOPPED"]
    harness.assert_no_step()


@pytest.mark.parametrize("change", ["start", "preemption", "stop", "mirroring"])
@pytest.mark.parametrize("can_step", [True, False], ids=["declared", "undeclared"])
def test_first_stall_keeps_the_speed_limits_without_a_limiter(robot, planner, change, can_step):
    def stall_at(name):
        if name == change:
            harness.stall_end_time = harness.now + LINK_STALL_MARGIN_S

    harness = AcknowledgingHarness(robot, planner)
    harness.traits = harness.traits._replace(can_step=can_step)
    harness.set_velocity_scale(HARDWARE_SPEED_SCALE)
    harness.run(0.1)
    if change == "mirroring":
        harness.mirror_sine(2.0)
        stall_at("mirroring")
        harness.mirror_sine(0.8)
    else:
        stall_at("start")
        harness.send_command(speed=4.0, repeat=5)
        harness.run(1.0)
        stall_at(change.replace("start", ""))
        harness.stop() if change == "stop" else harness.send_command(SHOULDER_RAISE, goal=2)
        harness.run(0.8)
    assert (harness.compute_peak_speed_ratio() <= 1) == can_step


def test_stop_does_not_wait_for_the_stall_margin(robot, planner):
    harness = AcknowledgingHarness(robot, planner)
    harness.traits = harness.traits._replace(can_step=True)
    harness.mirror_sine(1.0)
    assert harness.windows[-1].join_delay_s >= LINK_STALL_MARGIN_S
    harness.stop()
    assert harness.windows[-1].is_braking
    assert harness.windows[-1].join_delay_s < 0.02


def test_stop_follows_a_stall_of_the_host_at_once(robot, planner):
    harness = AcknowledgingHarness(robot, planner)
    harness.send_command(speed=4.0, repeat=5)
    harness.run(0.8)
    harness.host_stalls_s = [0.32]
    harness.stop()
    assert harness.windows[-1].is_braking
    assert harness.windows[-1].join_delay_s < 0.07


def test_retracted_mirroring_window_is_skipped(robot, planner):
    harness = AcknowledgingHarness(robot, planner)
    for _ in range(3):
        harness.host_stalls_s = [0.2]
        harness.mirror_sine(0.8)
    assert harness.compute_peak_speed_ratio() > 0.1
    harness.assert_no_step()


@pytest.mark.parametrize("is_change", [False, True])
def test_lost_window_is_retransmitted_until_it_would_step(robot, is_change):
    hold = Trajectory.from_pose(robot.joint_names, robot.home)
    renewal = TrajectoryWindow.from_trajectory(hold, 0.0, None)
    window = replace(renewal, motion=hold, join_delay_s=0.08) if is_change else renewal
    tracker = DeliveryTracker()
    tracker.pop_delays_s(0.0)
    tracker.record_window(window, 1.0, 1.0)
    assert list(map(tracker.needs_retransmission, (1.01, 1.05, 1.09))) == [0, 1, not is_change]
    tracker.record_window(renewal, 1.1, 1.1)
    tracker.record_state(1.1, active_stamp=0.5)
    tracker.record_state(1.105, active_stamp=1.1)
    assert not tracker.needs_retransmission(1.15)
    assert max(tracker.pop_delays_s(1.15)) == pytest.approx(0.1 * is_change)


@pytest.mark.parametrize(
    ("start_time", "lag_s", "expected_lag_s"),
    [(SYSTEM_TIME, 0.1, 0.0), (SYSTEM_TIME, 2.0, 2.0), (5.0, 0.1, 0.1)],
    ids=["late state", "clock set back", "slow simulation"],
)
def test_robot_clock_ignores_only_a_late_state(robot, start_time, lag_s, expected_lag_s):
    joints = JointStateMonitor(robot)
    for now, delay_s in [(0.0, 0.0), (0.15, lag_s), (0.2, lag_s)]:
        stamp = start_time + now - delay_s
        joints.update(JointState(stamp, robot.joint_names, robot.home, 0 * robot.home), now)
    assert joints.get_robot_time(0.2) - start_time == pytest.approx(0.2 - expected_lag_s, abs=1e-5)
    assert joints.get_time_range()[1] == pytest.approx(stamp, abs=1e-5)
