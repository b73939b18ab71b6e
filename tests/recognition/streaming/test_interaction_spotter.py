"""The in-progress confidence of object actions, on synthetic demonstrations."""

from dataclasses import replace
from itertools import groupby

import pytest

from motorium.demo.kitchen import KitchenDemonstrator
from motorium.pipeline import Pipeline
from motorium.recognition import ColumnRecognizer, RecognitionModel, RecognitionStage
from motorium.scene import ProximityCondition
from tests.helpers.recordings import to_scene_observations

pytestmark = pytest.mark.slow


@pytest.fixture
def pipeline(tmp_path):
    demonstrator, pipeline = KitchenDemonstrator(1).approach("cup"), Pipeline(tmp_path / "memory")
    start = demonstrator.duration_s
    pipeline.teach(
        "take", demonstrator.reach("cup").lift("cup").record_bag(tmp_path / "take", start)
    )
    return pipeline


def generate_query_frames():
    query = KitchenDemonstrator(2).approach("milk").reach("milk").lift("milk").wait(2)
    return to_scene_observations(query.generate_frames())


def process_until_confidence(stage, frames, expected_confidence):
    for frame in frames:
        stage.process_observation(frame)
        if stage.guess.confidence == expected_confidence:
            return
    pytest.fail(f"The confidence never reached {expected_confidence}.")


def test_confidence_increases_with_each_predicate_change_and_expires(pipeline):
    stage = RecognitionStage(RecognitionModel.from_memory(pipeline.memory, ColumnRecognizer))
    confidences = []
    for frame in generate_query_frames():
        stage.process_observation(frame)
        confidences.append(stage.guess.confidence)
    assert [confidence for confidence, _ in groupby(confidences)] == [0, 0.5, 1, 0]


def test_memory_reload_keeps_interaction_in_progress_unless_conditions_change(pipeline):
    memory = pipeline.memory
    conditions = {"near_head": ProximityCondition("near_head", "head", 0.2)}
    stage = RecognitionStage(RecognitionModel.from_memory(memory, ColumnRecognizer))
    frames = iter(generate_query_frames())
    process_until_confidence(stage, frames, 0.5)
    stage.set_model(replace(stage.model, memory=replace(memory)))
    assert stage.guess.confidence == 0.5
    updates = [update for frame in frames for update in stage.process_observation(frame)]
    assert [event.action for update in updates for event in update.events] == ["take"]

    process_until_confidence(stage, generate_query_frames(), 0.5)
    stage.set_model(replace(stage.model, memory=replace(memory, conditions=conditions)))
    assert not stage.guess.candidates


def test_renamed_action_is_removed_from_guess(pipeline):
    stage = RecognitionStage(RecognitionModel.from_memory(pipeline.memory, ColumnRecognizer))
    process_until_confidence(stage, generate_query_frames(), 1)
    stage.set_model(replace(stage.model, memory=pipeline.rename("take", "pick")))
    assert "take" not in [candidate.action for candidate in stage.guess.candidates]
