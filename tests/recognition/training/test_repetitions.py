"""Repetitions in a take, and cycles in a stream."""

import pytest

from motorium import Pipeline
from motorium.recognition import ColumnRecognizer
from motorium.recognition.training.repetitions import extract_templates, find_repetitions
from tests.helpers.recordings import generate_skeletons, write_skeleton_csv
from tests.recognition.motion_fixtures import (
    generate_motion,
    generate_take,
    spot_action_names,
    train_recognizer,
)


@pytest.mark.parametrize("action", ["wave", "bow", "kick", "cheer"])
@pytest.mark.parametrize(("count", "pause"), [(1, 1.0), (2, 1.0), (4, 0.05), (7, 0.5)])
def test_repetitions_are_counted(action, count, pause):
    motion = generate_motion(count, *[action] * count, pause=pause)
    assert find_repetitions(motion).count == count


@pytest.mark.parametrize("actions", [["nod"], ["beckon"], ["wave", "bow"], ["wave", "kick"] * 2])
def test_compound_gesture_is_its_own_template(actions):
    motion = generate_motion(3, *actions)
    assert find_repetitions(motion).templates == [motion]


def test_long_oscillation_teaches_a_short_one_and_is_one_event():
    recognizer = ColumnRecognizer(extract_templates({"wave": [generate_take(1, "long_wave")]}))
    assert spot_action_names(recognizer, generate_motion(10, "wave", "long_wave")) == ["wave"] * 2


@pytest.mark.parametrize("pause", [0.3, 3.0])
def test_separate_repetitions_are_separate_events(pause):
    stream = generate_motion(10, *["bow"] * 3, pause=pause)
    assert spot_action_names(train_recognizer("bow", "wave"), stream) == ["bow"] * 3


@pytest.mark.slow
def test_long_take_of_repetitions_is_one_take_that_matches_any_number(tmp_path):
    def record_bows(count):
        return write_skeleton_csv(
            tmp_path / "bows.csv", generate_skeletons(count, *["bow"] * count)
        )

    pipeline = Pipeline(tmp_path / "memory")
    [take] = pipeline.teach("bow", record_bows(12)).actions["bow"]
    assert take.end - take.start > 30
    assert [(r.repetition_count, str(r)) for r in pipeline.verdicts("bow")] == [(12, "good")]
    for count in (1, 3):
        assert pipeline.recognize(record_bows(count)).action == "bow"
        assert len(list(pipeline.spot(tmp_path / "bows.csv"))) == count


@pytest.mark.slow
def test_real_jumping_jacks_match_any_number_and_are_one_event(data_directory, tmp_path):
    files = [data_directory / f"field/mocopi_{count}_jumping_jacks.bvh" for count in (11, 2)]
    pipeline = Pipeline(tmp_path)
    pipeline.teach("jacks", files[0])
    assert pipeline.verdicts("jacks")[0].repetition_count == 11
    for file in files:
        assert pipeline.recognize(file).action == "jacks"
        [event] = pipeline.spot(file)
        assert event.announced < 4


@pytest.mark.slow
def test_real_wave_is_one_event_and_is_seen_beside_a_bystander(data_directory, tmp_path):
    pipeline = Pipeline(tmp_path)
    pipeline.teach("wave", *(data_directory / f"actions/msr/a11_s0{n}_e01.csv" for n in (1, 3, 5)))
    for name in ("bystander", "long_wave"):
        events = pipeline.spot(data_directory / f"field/{name}.csv")
        assert [event.action for event in events] == ["wave"]
