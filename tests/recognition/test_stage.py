from dataclasses import replace

import numpy as np
import pytest

from motorium.memory import MemoryStore, Plan, PlanStep
from motorium.messages import ActionEvent, Observation, RecognitionUpdate
from motorium.messages.signals import PendingAction
from motorium.parameters.timeouts import STREAM_TIMEOUT_S
from motorium.recognition import ColumnRecognizer, RecognitionModel, RecognitionStage
from tests.helpers.recordings import generate_skeletons, to_observations

FRAMES = to_observations(generate_skeletons(9, "wave"))
END_OF_STREAM = Observation(0.0, np.empty((0, 3)), restart=True)


@pytest.fixture(scope="module")
def model(action_memory):
    return RecognitionModel.from_memory(MemoryStore(action_memory).read(), ColumnRecognizer)


@pytest.fixture
def stage(model):
    return RecognitionStage(model)


def handle_frames(stage, frames):
    return [output for frame in frames for output in stage.handle(frame, frame.stamp)]


def handle_until_pending(stage):
    """Return the frame at which the wave becomes the pending action."""
    return next(frame for frame in FRAMES if PendingAction("wave") in handle_frames(stage, [frame]))


def get_actions(outputs):
    return [output.action for output in outputs if isinstance(output, ActionEvent)]


def test_live_stream_gives_same_updates_as_file(stage, model):
    outputs = handle_frames(stage, [*FRAMES, END_OF_STREAM])
    updates = [output for output in outputs if isinstance(output, RecognitionUpdate)]
    file_stage = RecognitionStage(model)
    expected = [update for frame in FRAMES for update in file_stage.process_observation(frame)]
    assert updates == expected + file_stage.finish()
    assert get_actions(outputs) == ["wave"]


@pytest.mark.parametrize("is_frozen", [False, True])
def test_stream_timeout_emits_pending_event_once(stage, is_frozen):
    frame = handle_until_pending(stage)
    deadline = frame.stamp + STREAM_TIMEOUT_S
    if is_frozen:
        assert stage.handle(frame, deadline - 0.01) == []
    assert stage.tick(deadline - 0.01) == []
    update, event, pending_action = stage.tick(deadline + 0.01)
    assert (update.events, update.end_of_stream) == ((event,), True)
    assert (event.action, pending_action) == ("wave", PendingAction(""))
    assert stage.tick(deadline + 5) == []


def test_teaching_discards_pending_event_and_pauses_recognition(stage):
    handle_until_pending(stage)
    stage.set_parameters(teaching=True)
    update, pending_action = handle_frames(stage, FRAMES)
    assert (update.events, update.end_of_stream, pending_action.action) == ((), True, "")
    stage.set_parameters(teaching=False)
    assert get_actions(handle_frames(stage, [*FRAMES, END_OF_STREAM])) == ["wave"]


def test_events_may_be_deferred_only_if_memory_has_no_plans(stage, model):
    event = ActionEvent("wave", 0.0, 1.0, 1.0, 1.0)
    assert stage.can_defer([event])
    assert not stage.can_defer([PendingAction("wave")])
    plans = {"greet": Plan("routine", ((PlanStep("wave"), PlanStep("bow")),))}
    stage.set_model(replace(model, memory=replace(model.memory, plans=plans)))
    assert not stage.can_defer([event])


def test_guess_is_returned_only_when_it_changes(stage):
    assert stage.poll_guesses() == []
    handle_until_pending(stage)
    assert [guess.candidates[0].action for guess in stage.poll_guesses()] == ["wave"]
    assert stage.poll_guesses() == []
    stage.handle(END_OF_STREAM, 0.0)
    assert [guess.candidates for guess in stage.poll_guesses()] == [()]
    assert stage.poll_guesses() == []
