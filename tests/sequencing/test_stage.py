import pytest

from motorium.errors import MotionError
from motorium.memory import MemoryStore
from motorium.messages import (
    ActionEvent,
    GateState,
    Heartbeat,
    MotionCommand,
    MotionRequest,
    RecognitionUpdate,
    Share,
)
from motorium.messages.signals import PendingAction, Readiness, TeachingState
from motorium.parameters.timeouts import GATE_STATE_TIMEOUT_S
from motorium.sequencing import GoalArbiter, SequencingStage

OPEN_GATE = GateState(enabled=True, robot_present=True, epoch=1)
WAVE_REQUEST = MotionRequest((Share("wave"),))


@pytest.fixture
def stage(action_memory):
    stage = SequencingStage(GoalArbiter(1, 8, 15.0))
    stage.set_memory(MemoryStore(action_memory).read())
    return stage


def select_outputs(outputs, output_type):
    return [output for output in outputs if isinstance(output, output_type)]


def handle_wave(stage, stamp, now):
    """Return the commands that a recognized wave triggers."""
    update = RecognitionUpdate(stamp, (ActionEvent("wave", stamp - 1, stamp, stamp, 1.0),))
    return select_outputs(stage.handle(update, now), MotionCommand)


def test_readiness_follows_gate_state_and_is_output_on_change(stage):
    assert stage.tick(0.0) == [Heartbeat(0), Readiness(False)]
    assert select_outputs(stage.handle(OPEN_GATE, 0.1), Readiness) == [Readiness(True)]
    assert stage.handle(OPEN_GATE, 0.2) == []
    assert stage.tick(0.3) == [Heartbeat(0)]
    outputs = stage.handle(GateState(True, robot_present=False, epoch=1), 0.4)
    assert select_outputs(outputs, Readiness) == [Readiness(False)]


def test_gate_state_timeout_clears_readiness(stage):
    stage.handle(OPEN_GATE, 0.0)
    assert stage.get_connection_error(GATE_STATE_TIMEOUT_S) == ""
    now = GATE_STATE_TIMEOUT_S + 0.1
    assert "trajectory_generation" in stage.get_connection_error(now)
    assert select_outputs(stage.tick(now), Readiness) == [Readiness(False)]


def test_command_is_withheld_until_translation_is_connected(stage):
    stage.set_translation_connected(False)
    outputs = stage.handle(OPEN_GATE, 0.0) + stage.submit_goal(WAVE_REQUEST, 0.0)
    assert select_outputs(outputs, MotionCommand) == []
    assert "cerebellum_translation" in stage.get_connection_error(0.0)
    stage.set_translation_connected(True)
    [command] = select_outputs(stage.tick(0.2), MotionCommand)
    assert command.request == WAVE_REQUEST


def test_parameters_enable_imitation_and_live_mirroring(stage):
    stage.handle(OPEN_GATE, 0.0)
    assert handle_wave(stage, 0.0, 0.0) == []
    stage.set_parameters(imitate=True, follow=True, mirror=True)
    assert stage.tick(0.2) == [Heartbeat(0, follow_enabled=True, mirror=True)]
    [tentative_command] = stage.handle(PendingAction("wave"), 0.2)
    assert tentative_command.ticket.tentative
    [command] = handle_wave(stage, 0.3, 0.3)
    assert command.request.mirror


def test_teaching_pauses_imitation(stage):
    stage.set_parameters(imitate=True, follow=False, mirror=False)
    stage.handle(OPEN_GATE, 0.0)
    stage.handle(TeachingState(True), 0.0)
    assert handle_wave(stage, 0.0, 0.0) == []
    stage.handle(TeachingState(False), 0.1)
    assert len(select_outputs(stage.tick(0.2), MotionCommand)) == 1


def test_stale_event_triggers_no_command(stage):
    stage.set_parameters(imitate=True, follow=False, mirror=False)
    stage.handle(OPEN_GATE, 0.0)
    stage.handle(RecognitionUpdate(0.0), 0.0)
    assert handle_wave(stage, 0.1, 2.5) == []
    assert stage.is_input_stale


def test_goal_after_suspension_is_rejected(stage):
    stage.tick(0.0)
    with pytest.raises(MotionError, match="suspended"):
        stage.submit_goal(WAVE_REQUEST, 3.1)
