"""The slowdown report, `keep_tempo`, `amplitude`, and the grips of a gesture."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.signal import find_peaks

from motorium.generation.constants import UNKNOWN_OBJECT_NAME
from motorium.generation.planning.trajectory_planner import TrajectoryPlanner
from motorium.messages import Grip, Heartbeat, JointTarget
from motorium.utils.path_system import (
    compute_difference_gradient,
    compute_differences,
    solve_path_system,
)
from tests.generation.harness import (
    ELBOW_BEND,
    SeparationHarness,
    build_motion_spec,
    build_retargeted_action,
)
from tests.helpers.oracles import assert_trajectory_safe

TIMES = np.linspace(0, 2, 201)
FIST = replace(ELBOW_BEND, grip_times=(0.0, 1.0), grips=(Grip("left"), Grip("left", closed=True)))


@pytest.fixture(scope="module")
def planner(robot):
    return TrajectoryPlanner(robot)


def build_fast_wave(seed=0):
    """Return an action beyond the elbow's limits, with uneven strokes, and its elbow's path."""
    rng = np.random.default_rng(seed)
    phase = 2 * np.pi * rng.uniform(2, 2.8) * TIMES
    elbow = 1 - 0.9 * np.cos(phase + rng.uniform(0, 0.5) * np.sin(phase))
    path = np.column_stack([0.5 + 0.05 * np.sin(phase), elbow])
    return build_retargeted_action(["left_shoulder_roll", "left_elbow"], path, duration_s=2), elbow


def plan_action(planner, action, **options):
    plan = planner.plan_trajectory(build_motion_spec(action, **options), planner.robot.home)
    assert_trajectory_safe(planner.robot, plan.drop_elapsed_points(), planner.robot.home)
    return plan, plan.positions[:, plan.joint_names.index("left_elbow")]


def test_slowdown_is_reported_with_its_joint(planner):
    plan, _ = plan_action(planner, build_fast_wave()[0])
    assert plan.tempo.limiting_joint == "left_elbow"
    assert plan.tempo.added_duration == pytest.approx(
        plan.duration - plan.approach_duration - 2, abs=0.2
    )
    assert "left_elbow" in str(plan.tempo)


@pytest.mark.parametrize("options", [{}, {"keep_tempo": True}, {"speed": 0.5}, {"repeat": 2}])
def test_motion_within_the_limits_reports_nothing(planner, options):
    plan, elbow = plan_action(planner, ELBOW_BEND, **options)
    assert str(plan.tempo) == ""
    assert elbow.max() == pytest.approx(2, abs=0.02)


@pytest.mark.parametrize(("seed", "speed"), [(0, 1), (1, 1), (2, 2), (3, 0.8), (4, 3)])
def test_keep_tempo_keeps_the_duration_and_every_peak(planner, seed, speed):
    action, demonstrated = build_fast_wave(seed)
    plan, elbow = plan_action(planner, action, keep_tempo=True, speed=speed)
    assert plan.tempo.added_duration < 0.02 * 2 / speed
    assert plan.tempo.amplitude < 0.95
    peak_times = plan.times[find_peaks(elbow)[0]] - plan.approach_duration
    for time in TIMES[find_peaks(demonstrated)[0]] / speed:
        assert np.abs(peak_times - time).min() < 0.05


@pytest.mark.parametrize("amplitude", [0.1, 0.5, 2.0])
def test_amplitude_scales_the_motion_within_the_position_limits(planner, robot, amplitude):
    _, elbow = plan_action(planner, ELBOW_BEND, amplitude=amplitude)
    upper = robot.upper[robot.joint_names.index("left_elbow")]
    assert elbow.max() == pytest.approx(min(2 * amplitude, upper), abs=0.03)


def test_path_to_an_object_ignores_both_options(planner):
    action = replace(ELBOW_BEND, cache_key="")
    _, elbow = plan_action(planner, action, amplitude=0.5, keep_tempo=True, speed=5)
    assert elbow.max() == pytest.approx(2, abs=0.1)


def test_fist_closes_on_the_path_and_opens_for_the_next_motion(robot, planner):
    harness = SeparationHarness(robot, planner)
    harness.send_command(FIST)
    harness.run_with_people(0.9, None)
    assert harness.get_outputs(Grip) == []
    harness.run_with_people(2, None)
    assert harness.get_outputs(Grip) == [Grip("left", closed=True)]
    assert harness.statuses[0].tempo.requested_duration == pytest.approx(2, abs=0.02)
    harness.send_command(goal=2)
    harness.run_with_people(0.2, None)
    assert harness.get_outputs(Grip)[1:] == [Grip("left")]


@pytest.mark.parametrize("cause", ["stop", "held object"])
def test_fist_is_not_commanded(robot, planner, cause):
    harness = SeparationHarness(robot, planner)
    harness.send_command(FIST)
    harness.run(0.5)
    if cause == "stop":
        harness.stop()
    for _ in range(10):
        harness.send_message(Grip("left", "" if cause == "stop" else "cup"))
        harness.run(0.1)
    assert harness.get_outputs(Grip) == []


def test_fist_is_not_commanded_without_a_grip_state(robot, planner):
    harness = SeparationHarness(robot, planner)
    harness.send_command(FIST)
    harness.run(2)
    assert harness.get_outputs(Grip) == []


@pytest.mark.parametrize("is_following", [False, True])
def test_live_fist_needs_mirroring(robot, planner, is_following):
    harness, fist = SeparationHarness(robot, planner), Grip("right", closed=True)
    harness.heartbeat = Heartbeat(0, follow_enabled=is_following)
    for _ in range(3):
        harness.run(0.04)
        harness.send_message(Grip("right"))
        harness.send_message(JointTarget(("left_elbow",), np.ones(1), grips=(fist,)))
    assert harness.get_outputs(Grip) == [replace(fist, object=UNKNOWN_OBJECT_NAME)] * is_following


@pytest.mark.parametrize("frame_count", [2, 3, 9])
def test_newton_step_minimizes_a_quadratic_path_cost(frame_count):
    rng = np.random.default_rng(frame_count)
    path, weights = rng.normal(size=(frame_count, 2)), rng.random((2, frame_count, 2))

    def compute_gradient(positions):
        steps, changes = compute_differences(positions)
        return (
            positions
            - 1
            + compute_difference_gradient(weights[0, 1:] * steps, weights[1] * changes)
        )

    hessians, is_free = np.tile(np.eye(2), (frame_count, 1, 1)), np.ones(path.shape, bool)
    step = solve_path_system(
        hessians, compute_gradient(path), is_free, 0, weights[0, 1:], weights[1]
    )
    np.testing.assert_allclose(path - step, 1)
