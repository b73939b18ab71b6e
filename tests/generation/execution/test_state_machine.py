"""The transition table, and the executor's use of it under random inputs."""

import logging
from itertools import product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from motorium.generation.execution.state_machine import (
    LEGAL_TRANSITIONS,
    LOGGER,
    ExecutionState,
    ExecutionStateMachine,
)
from motorium.generation.planning.trajectory_planner import TrajectoryPlanner
from motorium.messages import Grip, Heartbeat, JointTarget, MotionStatus, Objects
from tests.generation.harness import GenerationHarness, build_motion_spec, build_retargeted_action

STOP_STATES = [ExecutionState.DECELERATING, ExecutionState.BRAKING, ExecutionState.TRACKING_FAULT]
SHORT_BEND = build_retargeted_action(["left_elbow"], [0, 0.6, 0], duration_s=0.4)
EVENTS = ["command", "auxiliary", "cancel", "stop", "follow", "dropout", "no_heartbeat", "wait"]


def find_reachable_states(start):
    reachable = {start}
    for _ in ExecutionState:
        reachable = reachable.union(*(LEGAL_TRANSITIONS[state] for state in reachable))
    return reachable


@pytest.mark.parametrize("state", ExecutionState)
def test_every_state_is_reachable_from_every_other(state):
    assert find_reachable_states(state) == set(ExecutionState)


def test_a_stop_can_always_escalate_and_never_deescalate():
    for state in (ExecutionState.EXECUTING, ExecutionState.SERVOING):
        assert LEGAL_TRANSITIONS[state] >= set(STOP_STATES)
    for (severity, state), (next_severity, next_state) in product(enumerate(STOP_STATES), repeat=2):
        assert (next_state in LEGAL_TRANSITIONS[state]) == (next_severity > severity)


def test_illegal_transition_raises_and_keeps_the_state():
    machine = ExecutionStateMachine()
    with pytest.raises(RuntimeError, match="IDLE -> EXECUTING"):
        machine.transition_to(ExecutionState.EXECUTING, "No plan.")
    assert machine.state is ExecutionState.IDLE


def test_transitions_are_logged_with_their_reason(robot, caplog):
    harness = GenerationHarness(robot)
    with caplog.at_level(logging.DEBUG, LOGGER.name):
        harness.send_command()
        harness.run(0.3)
        harness.stop()
        harness.run(0.3)
    assert caplog.messages == [
        "Execution state IDLE -> PLANNING: Command admitted.",
        "Execution state PLANNING -> EXECUTING: Trajectory sent.",
        "Execution state EXECUTING -> BRAKING: Stopped.",
        "Execution state BRAKING -> IDLE: Stopped.",
    ]


@pytest.fixture(scope="module")
def planner(robot):
    return TrajectoryPlanner(robot)


@settings(max_examples=20, deadline=None)
@given(st.lists(st.tuples(st.sampled_from(EVENTS), st.sampled_from([0, 0.1, 0.3])), max_size=12))
def test_random_inputs_cause_only_legal_transitions_and_end_idle(robot, planner, events):
    """An illegal transition raises, and so fails this test."""
    harness = GenerationHarness(robot, time_step_s=0.1, planner=planner)
    harness.safety_check_enabled = False
    goal = 0
    for event, delay_s in events:
        match event:
            case "command" | "auxiliary":
                goal += 1
                actions = [SHORT_BEND] if event == "command" else []
                epoch = harness.gate_state.epoch
                harness.send_message(build_motion_spec(*actions, goal=goal, epoch=epoch))
            case "cancel":
                harness.heartbeat = Heartbeat(goal)
            case "stop":
                harness.stop()
                harness.enable()
            case "follow":
                harness.heartbeat = Heartbeat(goal, follow_enabled=True)
                harness.run(0.1)
                harness.send_message(JointTarget(("left_elbow",), np.ones(1)))
            case "dropout":
                harness.run(0.7, sensor=lambda _: None)
            case "no_heartbeat":
                harness.run(1.2, heartbeat=False)
        harness.run(delay_s)
    harness.run(3)

    goals = [status.ticket.goal for status in harness.statuses if isinstance(status, MotionStatus)]
    assert sorted(goals) == list(range(1, goal + 1))
    assert not harness.stage.is_motion_active()


def test_world_state_includes_an_occluded_held_object_and_keeps_it_on_release(robot):
    harness = GenerationHarness(robot)
    scene = harness.stage.scene_monitor
    harness.run(0.1)
    position = scene.get_world_state(harness.now).key_points[0] + [0.02, 0, 0]
    harness.send_message(Objects(0, ("cup",), position[None], np.full((1, 3), 0.05)))
    harness.send_message(Grip("left", "cup"))
    harness.run(2.5)
    state = scene.get_world_state(harness.now)
    np.testing.assert_allclose(state.objects.places["cup"], position, atol=1e-12)
    np.testing.assert_array_equal(state.objects.sizes, np.full((1, 3), 0.05))
    harness.send_message(Grip("left"))
    assert scene.get_world_state(harness.now).objects.names == ("cup",)
    np.testing.assert_allclose(scene.get_world_state(harness.now).objects.places["cup"], position)
