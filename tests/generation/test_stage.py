import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest

from motorium.messages import GateState, Heartbeat, Objects, SeparationState, WorldState
from motorium.parameters.timeouts import GATE_STATE_PERIOD_S
from tests.generation.harness import EPOCH, GenerationHarness, build_retargeted_action

PHASE = np.linspace(0, 1, 60)
SHOULDER_RAISE = build_retargeted_action(["left_shoulder_pitch"], 1.5 + PHASE**2 * (3 - 2 * PHASE))


@pytest.fixture
def harness(robot):
    return GenerationHarness(robot)


@pytest.fixture
def moving_harness(harness):
    """Return a harness whose elbow is moving at speed."""
    harness.send_command()
    harness.run(0.6)
    return harness


def assert_stopped_mid_motion(harness):
    assert not harness.joint_states[-1].velocities.any()
    assert harness.joint_states[-1].positions.max() > 0.2


def test_trajectory_is_sent_once_and_succeeds_at_the_goal(harness):
    harness.send_command()
    harness.run(2)
    assert harness.error_codes == []
    harness.run(0.5)
    assert (len(harness.trajectories), harness.error_codes) == (1, ["OK"])


def test_stop_brakes_invalidates_commands_and_blocks_until_enabled(moving_harness):
    harness = moving_harness
    harness.stop()
    assert harness.trajectories[-1].duration < 0.1
    harness.run(1)
    assert_stopped_mid_motion(harness)
    harness.send_command(goal=2, epoch=EPOCH + 1)
    harness.enable()
    harness.send_command(goal=3)
    harness.run(1)
    assert len(harness.trajectories) == 2
    harness.send_command(goal=4, epoch=EPOCH + 1)
    harness.run(4)
    assert harness.error_codes == ["STOPPED", "DISABLED", "STOPPED", "OK"]


def test_repeats_are_batched_and_reported_as_one_goal(harness):
    harness.send_command(repeat=12)
    for _ in range(30):
        harness.run(1)
        harness.tick()
    is_flexed = np.array([state.positions.max() > 1 for state in harness.joint_states])
    assert np.count_nonzero(np.diff(is_flexed)) == 24
    assert (len(harness.trajectories), harness.error_codes) == (3, ["OK"])
    assert harness.progress == sorted(harness.progress) and harness.progress[-1] > 0.9


def test_revoked_goal_brakes_and_is_rejected_when_resent(moving_harness):
    moving_harness.heartbeat = Heartbeat(1)
    moving_harness.run(1)
    moving_harness.send_command()
    moving_harness.run(1)
    assert_stopped_mid_motion(moving_harness)
    assert moving_harness.error_codes == ["CANCELLED"] * 2


def test_new_goal_blends_in_without_stopping(moving_harness):
    moving_harness.send_command(SHOULDER_RAISE, goal=2)
    moving_harness.joint_states.clear()
    moving_harness.run(3)
    assert moving_harness.error_codes == ["PREEMPTED", "OK"]
    velocities = np.array([state.velocities for state in moving_harness.joint_states[:55]])
    assert np.abs(velocities).max(axis=1).min() > 1
    assert np.abs(np.diff(velocities, axis=0)).max() / moving_harness.time_step_s < 25


def test_late_plan_starts_from_rest(moving_harness):
    moving_harness.planning_time_s = 2
    moving_harness.send_command(SHOULDER_RAISE, goal=2)
    moving_harness.run(1)
    assert_stopped_mid_motion(moving_harness)
    moving_harness.run(4)
    assert moving_harness.error_codes == ["PREEMPTED", "OK"]


def test_stop_interrupts_deceleration_and_invalidates_pending_command(moving_harness):
    moving_harness.send_command(SHOULDER_RAISE, goal=2)
    moving_harness.run(0.02)
    moving_harness.stop()
    moving_harness.run(2)
    assert [trajectory.duration < 0.1 for trajectory in moving_harness.trajectories] == [
        False,
        False,
        True,
    ]
    assert moving_harness.error_codes == ["STOPPED", "STOPPED"]


def test_lagging_robot_stays_within_tolerance_through_preemption(harness):
    def delay_state(state):
        return replace(
            harness.joint_states[max(len(harness.joint_states) - 21, 0)], stamp=state.stamp
        )

    harness.send_command(speed=2)
    harness.run(0.4, sensor=delay_state)
    harness.send_command(SHOULDER_RAISE, goal=2)
    harness.run(3, sensor=delay_state)
    assert harness.error_codes == ["PREEMPTED", "OK"]


@pytest.mark.parametrize(
    ("fault", "error_code"),
    [
        ({"heartbeat": False}, "TIMEOUT"),
        ({"sensor": lambda state: None}, "NO_JOINT_STATES"),
        (
            {"sensor": lambda state: replace(state, positions=state.positions * np.nan)},
            "NO_JOINT_STATES",
        ),
    ],
)
def test_input_timeout_brakes_and_blocks_new_commands(harness, fault, error_code):
    harness.send_command()
    harness.run(0.3)
    harness.run(2, **fault)
    harness.send_command(goal=2)
    harness.run(4, **fault)
    assert_stopped_mid_motion(harness)
    assert (len(harness.trajectories), harness.error_codes) == (2, [error_code, error_code])


def test_stalled_joint_is_named_and_released_while_others_brake(harness):
    knee, elbow = harness.robot.get_joint_indices(["left_knee", "left_elbow"])
    is_free = np.arange(20) != knee
    harness.safety_check_enabled = False
    harness.send_command(
        build_retargeted_action(["left_elbow", "left_knee"], np.outer(PHASE, [2, 2]), duration_s=2)
    )
    harness.run(
        2,
        sensor=lambda state: replace(
            state, positions=state.positions * is_free, velocities=np.empty(0)
        ),
    )
    assert harness.error_codes == ["TRACKING_ERROR"]
    assert "left_knee" in harness.statuses[0].message
    assert not harness.trajectories[-1].positions[:, knee].any()
    assert (
        np.abs(np.diff([state.velocities[elbow] for state in harness.joint_states])).max()
        <= 80 * harness.time_step_s
    )
    assert_stopped_mid_motion(harness)


def test_goal_tolerance_violation_is_a_tracking_error(harness):
    harness.safety_check_enabled = False
    harness.send_command(SHOULDER_RAISE)
    harness.run(5, sensor=lambda state: replace(state, positions=state.positions.clip(max=2.4)))
    assert harness.error_codes == ["TRACKING_ERROR"]
    assert harness.statuses[0].message == (
        "Joint 'left_shoulder_pitch' exceeds the goal tolerance:"
        " position error 0.100 rad > 0.05 rad."
    )


def test_steady_state_error_does_not_accumulate_and_displaced_robot_starts_from_measurement(
    harness,
):
    is_neck = np.array(harness.robot.joint_names) == "neck_pitch"
    harness.send_command(SHOULDER_RAISE)
    harness.run(3)
    for goal in (2, 3, 4):
        harness.send_command(SHOULDER_RAISE, goal=goal)
        harness.run(
            3, sensor=lambda state: replace(state, positions=state.positions + 0.01 * is_neck)
        )
    assert not harness.trajectories[-1].positions[:, is_neck].any()

    harness.safety_check_enabled = False
    displaced = replace(
        harness.joint_states[-1],
        positions=harness.joint_states[-1].positions + 0.3 * is_neck,
        stamp=0,
    )
    harness.send_command(goal=5)
    harness.run(0.2, sensor=lambda _: displaced)
    np.testing.assert_allclose(
        harness.trajectories[-1].positions[0], displaced.positions, atol=1e-3
    )


def test_command_is_refused_if_robot_keeps_drifting(harness):
    harness.planning_time_s = 0.5
    harness.send_command()
    harness.run(
        5,
        sensor=lambda state: replace(state, positions=state.positions + 0.1 * (harness.now - 100)),
    )
    assert (harness.trajectories, harness.error_codes) == ([], ["REFUSED"])


@pytest.mark.parametrize(("distance", "error_code"), [(3, "OK"), (0.4, "REFUSED")])
def test_jittering_obstacle_refuses_only_an_obstructed_motion(harness, distance, error_code):
    def jitter_obstacle(state):
        position = np.array([[distance + 0.02 * (len(harness.joint_states) % 2), 0.2, 1.1]])
        harness.send_message(Objects(0, ("cart",), position, np.full((1, 3), 0.4)))
        return state

    harness.send_command()
    harness.run(3, sensor=jitter_obstacle)
    assert (harness.error_codes, len(harness.trajectories)) == ([error_code], error_code == "OK")


def test_gate_state_is_reported_on_change_and_periodically(harness):
    stage = harness.stage
    assert stage.tick(harness.now) == [SeparationState(), GateState(True, True, EPOCH)]
    harness.run(GATE_STATE_PERIOD_S - 0.1)
    assert stage.tick(harness.now) == []
    harness.run(0.2)
    assert stage.tick(harness.now) == [SeparationState(), GateState(True, True, EPOCH)]
    assert stage.stop(harness.now) == [GateState(False, True, EPOCH + 1)]
    assert stage.enable(harness.now) == [GateState(True, True, EPOCH + 1)]


@pytest.mark.parametrize("is_needed", [False, True])
def test_world_state_is_reported_if_needed_or_after_the_first_object(harness, is_needed):
    def count_world_states():
        return sum(isinstance(output, WorldState) for output in harness.stage.tick(harness.now))

    harness.run(0.1)
    harness.send_message(Heartbeat(0, needs_world_state=is_needed))
    assert count_world_states() == is_needed
    harness.send_message(Objects(0, ("cup",), np.ones((1, 3)), np.zeros((1, 3))))
    assert count_world_states() == 1


def test_stage_imports_neither_scipy_nor_primitives():
    script = (
        "import sys\n"
        "from motorium.generation.stage import GenerationStage\n"
        "from motorium.robot.model import Robot\n"
        "GenerationStage(Robot.load(), True, 1.0, 1)\n"
        "print(*sys.modules)"
    )
    module_names = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert "motorium.generation.stage" in module_names
    assert not {"scipy", "motorium.generation.primitives"} & set(module_names)
