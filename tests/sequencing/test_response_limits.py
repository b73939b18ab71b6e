"""The `min_confidence` and `cooldown` of a response."""

import math
import shutil

import pytest

from motorium import Pipeline
from motorium.errors import MotoriumError
from motorium.messages import ActionEvent, EnvironmentState, RecognitionUpdate
from motorium.sequencing import GoalArbiter, SequencingStage


@pytest.fixture
def pipeline(action_memory, tmp_path):
    return Pipeline(shutil.copytree(action_memory, tmp_path / "memory"))


def list_reactions(pipeline, timed_messages):
    """Return the time of each response or imitation that the arbiter receives."""
    stage = SequencingStage(GoalArbiter(1, 8, 15.0))
    stage.set_memory(pipeline.memory)
    times = []

    def record_reaction(_trigger, now, *_):
        times.append(now)
        return []

    stage.arbiter.on_response = stage.arbiter.on_event = record_reaction
    for now, message in timed_messages:
        stage.handle(message, now)
    return times


def make_wave(stamp, confidence=1.0, person_id=""):
    event = ActionEvent("wave", stamp - 1, stamp, stamp, confidence, person_id=person_id)
    return RecognitionUpdate(stamp, (event,), person_id=person_id)


def test_unconfident_event_is_neither_answered_nor_imitated(pipeline):
    pipeline.bind("wave", "bow", min_confidence=0.8)
    assert list_reactions(pipeline, [(1, make_wave(1, 0.79)), (2, make_wave(2, 0.8))]) == [2]


def test_cooldown_applies_to_everyone_and_is_not_extended(pipeline):
    pipeline.bind("wave", "bow", cooldown=3)
    waves = [(time, make_wave(time, person_id=str(time))) for time in range(1, 8)]
    assert list_reactions(pipeline, waves) == [1, 4, 7]


def test_cooldown_ends_in_a_fast_replay_and_in_a_loop(pipeline):
    pipeline.bind("wave", "bow", cooldown=1)
    assert list_reactions(pipeline, [(0, make_wave(1)), (0.1, make_wave(3))]) == [0, 0.1]
    assert list_reactions(pipeline, [(0, make_wave(1)), (1.5, make_wave(1))]) == [0, 1.5]


def test_written_cooldown_debounces_a_state(pipeline, tmp_path):
    (tmp_path / "plans.yaml").write_text("responses: [{states: door, do: bow, cooldown: 4}]")
    pipeline.write(tmp_path / "plans.yaml")
    states = [(time, EnvironmentState("door", time % 2 == 0)) for time in range(6)]
    assert list_reactions(pipeline, states) == [0, 4]


def test_limits_are_stored_and_replaced(pipeline):
    rule = pipeline.bind("wave", "bow", min_confidence=0.9, cooldown=2.5)
    assert pipeline.memory.responses == {"when wave": rule}
    pipeline.bind("wave", "bow")
    assert pipeline.memory.responses["when wave"].describe_limits() == ""


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("min_confidence", 90),
        ("min_confidence", math.nan),
        ("cooldown", -1),
        ("cooldown", math.inf),
    ],
)
def test_limit_out_of_range_is_rejected(pipeline, name, value):
    with pytest.raises(MotoriumError, match=f"{name} must be"):
        pipeline.bind("wave", "bow", **{name: value})
