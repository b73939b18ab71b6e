import shutil
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from motorium.demo.kitchen import KITCHEN
from motorium.memory import MemoryStore
from motorium.messages import (
    NO_OBJECTS,
    ActionEvent,
    ErrorCode,
    GateState,
    Heartbeat,
    MotionCommand,
    MotionRequest,
    MotionStatus,
    Share,
    WorldState,
)
from motorium.sequencing import GoalArbiter
from tests.helpers.oracles import REPOSITORY_ROOT

ENABLED_GATE = GateState(enabled=True, robot_present=True, epoch=5)
LIFT_REQUEST = MotionRequest((Share("lift"),))
WORLD_STATE = WorldState(
    KITCHEN, np.zeros(1), np.zeros(3), np.zeros((5, 3)), 0.6, ("", ""), np.zeros((2, 3))
)


def create_event(action):
    return ActionEvent(action, 0, 1, 1, 0.9)


def select_outputs(output_type, outputs):
    return [output for output in outputs if isinstance(output, output_type)]


def complete_command(arbiter, command, now=0):
    status = MotionStatus.create_final(command, ErrorCode.OK, "")
    return select_outputs(MotionCommand, arbiter.on_status(status, now))


@pytest.fixture
def arbiter():
    arbiter = GoalArbiter(first_goal_id=1, queue_length=2, queue_timeout_s=5)
    arbiter.on_gate_state(ENABLED_GATE, 0)
    arbiter.imitation_enabled = True
    return arbiter


@pytest.fixture
def object_memory(tmp_path):
    """A memory with "lift", whose first command needs a world state."""
    directory = shutil.copytree(REPOSITORY_ROOT / "tests/memory/format_1", tmp_path / "memory")
    return MemoryStore(directory).read()


def test_imitation_is_disabled_by_default():
    arbiter = GoalArbiter(first_goal_id=1, queue_length=2, queue_timeout_s=5)
    assert arbiter.on_gate_state(ENABLED_GATE, 0) + arbiter.on_event(create_event("wave"), 0) == []


def test_imitation_queue_is_bounded_and_entries_expire(arbiter):
    [first] = select_outputs(MotionCommand, arbiter.on_event(create_event("a"), 0))
    assert [arbiter.on_event(create_event(action), 0) for action in "bcd"] == [[]] * 3
    [second] = complete_command(arbiter, first, now=1)
    assert str(second.request) == "c"
    assert complete_command(arbiter, second, now=6) == []


def test_user_goal_preempts_imitation_but_not_the_reverse(arbiter):
    [imitated] = select_outputs(MotionCommand, arbiter.on_event(create_event("a"), 0))
    arbiter.on_event(create_event("b"), 0)
    outputs = arbiter.submit_goal(MotionRequest((Share("user"),)), 0)
    assert [s.error_code for s in select_outputs(MotionStatus, outputs)] == [ErrorCode.PREEMPTED]
    assert arbiter.heartbeat == Heartbeat(imitated.ticket.goal, preempted=True)
    assert arbiter.on_event(create_event("c"), 0) == []
    [user_command] = select_outputs(MotionCommand, outputs)
    assert [str(command.request) for command in complete_command(arbiter, user_command)] == ["c"]


def test_events_before_or_during_a_stop_are_discarded(arbiter):
    [running] = select_outputs(MotionCommand, arbiter.on_event(create_event("a"), 0))
    arbiter.on_event(create_event("b"), 0)
    arbiter.on_gate_state(GateState(False, True, 6), 0)
    arbiter.on_event(create_event("c"), 0)
    arbiter.on_gate_state(GateState(True, True, 6), 0)
    assert complete_command(arbiter, running) == []


def test_stop_ends_a_goal_that_has_not_started(arbiter, object_memory):
    arbiter.memory = object_memory
    assert arbiter.submit_goal(LIFT_REQUEST, 0) == []
    outputs = arbiter.on_gate_state(GateState(False, True, 6), 0.1)
    outputs += arbiter.on_gate_state(GateState(True, True, 6), 0.2)
    outputs += arbiter.on_world_state(WORLD_STATE, 0.3)
    assert select_outputs(MotionCommand, outputs) == []
    [status] = select_outputs(MotionStatus, outputs)
    assert (status.done, status.error_code) == (True, ErrorCode.STOPPED)


def test_first_gate_state_does_not_end_a_waiting_goal(object_memory):
    arbiter = GoalArbiter(first_goal_id=1, queue_length=2, queue_timeout_s=5)
    arbiter.memory = object_memory
    assert arbiter.submit_goal(LIFT_REQUEST, 0) == []
    assert arbiter.on_gate_state(ENABLED_GATE, 0.1) == []
    assert arbiter.on_gate_state(ENABLED_GATE, 0.2) == []
    [command] = arbiter.on_world_state(WORLD_STATE, 0.3)
    assert command.ticket.epoch == ENABLED_GATE.epoch


def test_pause_defers_imitation(arbiter):
    arbiter.is_paused = True
    assert arbiter.on_event(create_event("a"), 0) == []
    arbiter.is_paused = False
    assert len(select_outputs(MotionCommand, arbiter.advance(1))) == 1


@given(
    st.lists(
        st.sampled_from(["perform", "event", "cancel", "complete", "gate", "wait"]), max_size=30
    )
)
def test_every_goal_gets_exactly_one_final_status(operations):
    arbiter = GoalArbiter(first_goal_id=1, queue_length=2, queue_timeout_s=5)
    arbiter.imitation_enabled = True
    outputs = []
    now = 0
    for operation in [*operations, "wait", "wait"]:
        now += 11 if operation == "wait" else 0.1
        if operation == "perform":
            outputs += arbiter.submit_goal(MotionRequest((Share("a"),)), now)
        elif operation == "event":
            outputs += arbiter.on_event(create_event("a"), now)
        elif operation == "cancel":
            outputs += arbiter.cancel_goal(arbiter.next_goal_id - 1)
        elif operation == "gate":
            outputs += arbiter.on_gate_state(ENABLED_GATE, now)
        elif operation == "complete" and (sent := select_outputs(MotionCommand, outputs)):
            outputs += arbiter.on_status(MotionStatus.create_final(sent[-1], ErrorCode.OK, ""), now)
        outputs += arbiter.advance(now)
    final_goal_ids = [status.ticket.goal for status in select_outputs(MotionStatus, outputs)]
    assert final_goal_ids == list(range(1, arbiter.next_goal_id))


def test_command_is_retransmitted_until_acknowledged(arbiter):
    [command] = select_outputs(
        MotionCommand, arbiter.submit_goal(MotionRequest((Share("wave"),)), 0)
    )
    assert select_outputs(MotionCommand, arbiter.advance(1)) == []
    assert select_outputs(MotionCommand, arbiter.advance(2)) == [command]
    arbiter.on_status(MotionStatus(command.ticket, "wave"), 2.1)
    assert arbiter.advance(5) == []
    [status] = select_outputs(MotionStatus, arbiter.advance(5.2))
    assert status.error_code is ErrorCode.TIMEOUT


def test_goal_waits_for_an_object_that_the_first_detections_miss(arbiter, object_memory):
    arbiter.memory, empty_state = object_memory, replace(WORLD_STATE, objects=NO_OBJECTS)
    assert arbiter.submit_goal(LIFT_REQUEST, 0) + arbiter.on_world_state(empty_state, 0.1) == []
    assert select_outputs(MotionCommand, arbiter.on_world_state(WORLD_STATE, 0.2))
    arbiter.submit_goal(LIFT_REQUEST, 1)
    [status] = select_outputs(MotionStatus, arbiter.on_world_state(empty_state, 3.1))
    assert status.error_code is ErrorCode.NO_OBJECT


def test_long_translation_is_reported_as_progress_and_does_not_time_out(arbiter):
    [command] = arbiter.submit_goal(MotionRequest((Share("wave"),)), 0)
    for now in range(2, 40, 2):
        assert arbiter.advance(now) == [command]
        [status] = arbiter.on_status(MotionStatus(command.ticket, "wave", translating=True), now)
        assert not status.done
    [status] = select_outputs(MotionStatus, arbiter.advance(49))
    assert status.error_code is ErrorCode.TIMEOUT


def test_following_is_suspended_by_a_goal_and_by_a_pause(arbiter):
    arbiter.following_enabled = True
    assert arbiter.heartbeat.follow_enabled
    [command] = select_outputs(MotionCommand, arbiter.on_event(create_event("wave"), 0))
    assert not arbiter.heartbeat.follow_enabled
    complete_command(arbiter, command)
    assert arbiter.heartbeat.follow_enabled
    arbiter.is_paused = True
    assert not arbiter.heartbeat.follow_enabled
