"""Live mirroring. The harness'state oracle checks each trajectory from the commanded state."""

from dataclasses import replace

import numpy as np
import pytest

from motorium.errors import MotionError
from motorium.messages import Heartbeat, JointTarget
from motorium.translation.retargeting.live_mirroring import MirroringTargetGenerator
from tests.generation.harness import GenerationHarness
from tests.helpers.recordings import generate_skeletons, to_observations

FOLLOW_HEARTBEAT = Heartbeat(0, follow_enabled=True)
ELBOW = ("left_elbow",)


@pytest.fixture
def harness(robot):
    harness = GenerationHarness(robot)
    harness.heartbeat = FOLLOW_HEARTBEAT
    harness.run(0.1)
    return harness


def send_targets(harness, names, poses, period_s=0.04, **options):
    for pose in poses:
        harness.send_message(JointTarget(names, np.atleast_1d(pose)))
        harness.run(period_s, **options)


def get_joint_history(harness, joint="left_elbow"):
    index = harness.robot.joint_names.index(joint)
    return np.array(
        [
            (state.stamp, state.positions[index], state.velocities[index])
            for state in harness.joint_states
        ]
    ).T


def test_robot_tracks_a_wave_with_small_lag(harness, robot):
    mirroring = MirroringTargetGenerator(robot, mirror=False)
    start_time, targets = harness.now, []
    for frame in to_observations(generate_skeletons(3, "wave", pause=2)):
        harness.time_step_s = max(start_time + frame.stamp - harness.now, 1e-3)
        harness.run(harness.time_step_s)
        if target := mirroring.update(frame, harness.now):
            harness.send_message(target)
            targets.append((harness.now, target.positions[target.joint_names.index("right_elbow")]))
    times, angles = np.transpose(targets)
    delayed_angles = np.interp(times + 0.12, *get_joint_history(harness, "right_elbow")[:2])
    assert np.ptp(angles) > 1
    assert np.median(np.abs(delayed_angles - angles)[angles > 0.5]) < 0.12
    assert np.ptp(delayed_angles) > 0.95 * np.ptp(angles)


def test_distant_target_is_approached_slowly_and_tracking_loss_ends_at_rest(harness, robot):
    send_targets(harness, ELBOW, [2.2] * 5)
    assert (
        0
        < get_joint_history(harness)[2].max()
        < 0.25 * robot.max_speed[robot.get_joint_indices(ELBOW)]
    )
    send_targets(harness, ELBOW, 1.2 + np.sin(np.arange(80) / 6))
    harness.joint_states.clear()
    harness.run(1)
    times, _, speeds = get_joint_history(harness)
    assert abs(speeds[0]) > 1 and speeds[-1] == 0
    assert np.abs(np.diff(speeds) / np.diff(times)).max() < 0.4 * 80


@pytest.mark.parametrize("seed", range(3))
def test_random_targets_cause_no_limit_violation_or_collision(harness, robot, seed):
    rng = np.random.default_rng(seed)
    harness.set_velocity_scale([1, 1, 0.4][seed])
    for _ in range(12):
        pose = 1.2 * rng.uniform(robot.lower, robot.upper)
        send_targets(
            harness, robot.joint_names, [pose] * rng.integers(1, 14), rng.uniform(0.03, 0.15)
        )
    harness.run(2)
    assert len(harness.trajectories) > 40
    assert set(harness.error_codes) == {"OK"}
    assert not harness.joint_states[-1].velocities.any()


def test_servo_requires_follow_heartbeat_and_enabled_gate(harness):
    harness.heartbeat = Heartbeat(0)
    harness.run(0.1)
    send_targets(harness, ELBOW, [1.0] * 3)
    harness.heartbeat = FOLLOW_HEARTBEAT
    harness.stop()
    send_targets(harness, ELBOW, [1.0] * 3)
    assert harness.trajectories == []


def test_stop_brakes_servo_and_goal_preempts_it(harness):
    send_targets(harness, ELBOW, [2.0] * 10)
    harness.stop()
    send_targets(harness, ELBOW, [2.0] * 3)
    assert get_joint_history(harness)[2, -1] == 0
    harness.enable()
    send_targets(harness, ELBOW, [2.0] * 5)
    harness.heartbeat = Heartbeat(0)
    harness.send_command(epoch=harness.gate_state.epoch)
    send_targets(harness, ELBOW, [2.0] * 100)
    assert harness.error_codes == ["STOPPED", "PREEMPTED", "OK"]


def test_blocked_joint_disables_the_robot(harness):
    harness.safety_check_enabled = False
    blocked = harness.joint_states[-1].positions
    send_targets(
        harness,
        ELBOW,
        [2.0] * 50,
        sensor=lambda state: replace(state, positions=blocked, velocities=0 * blocked),
    )
    assert harness.error_codes == ["TRACKING_ERROR"]
    assert not harness.gate_state.enabled


@pytest.mark.parametrize(("names", "pose"), [(ELBOW, [np.nan]), (ELBOW, [1, 1]), (("tail",), [1])])
def test_malformed_target_is_rejected(harness, names, pose):
    with pytest.raises(MotionError, match="joint target"):
        send_targets(harness, names, [np.array(pose, float)])
