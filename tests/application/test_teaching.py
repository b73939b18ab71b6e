"""Teaching, and that every host gets the same results. The people are synthetic."""

from functools import partial
from pathlib import Path

import pytest

from motorium import Pipeline
from motorium.application import event_detection, teaching
from motorium.cli import main
from motorium.errors import InvalidArgumentError, RecordingError
from motorium.memory import MemoryStore, PlanStep
from motorium.recognition import (
    ActionSpotter,
    QualityIssue,
    RecognitionModel,
    extract_take,
    get_recognizer_class,
)
from motorium.recognition.streaming import person_spotter
from motorium.sequencing.group_plan_recognizer import GroupPlanRecognizer
from motorium.utils.take_label import TakeLabel
from tests.helpers.recordings import generate_skeletons, to_observations, write_skeleton_csv

SUPPRESSION_WARNING = "suppress a take of 'kick'"


def generate_frames(seed, *actions):
    return to_observations(generate_skeletons(seed, *actions))


def create_take(name, action, seed=1, is_counter_example=False):
    frames = generate_frames(seed, action)
    return extract_take(TakeLabel(Path(), name), frames, [], is_counter_example)


def build_model(store):
    return RecognitionModel.from_memory(store.read(), get_recognizer_class("columns"))


@pytest.fixture
def store(writable_memory):
    return MemoryStore(writable_memory)


@pytest.fixture
def kick_store(tmp_path):
    """A memory with one take, of a kick."""
    store = MemoryStore(tmp_path / "memory")
    teaching.teach_action(store, [create_take("kick", "kick")])
    return store


@pytest.fixture
def recognizer_names(monkeypatch):
    """The recognizer name of each `GroupPlanRecognizer` that event detection creates."""
    names = []

    def create_plan_recognizer(memory, recognizer_name):
        names.append(recognizer_name)
        return GroupPlanRecognizer(memory, recognizer_name)

    monkeypatch.setattr(event_detection, "GroupPlanRecognizer", create_plan_recognizer)
    return names


def test_teach_action_numbers_and_assesses_only_the_new_takes(store):
    new_takes = [create_take("wave", "wave", 8), create_take("wave", "bow", 9)]
    result = teaching.teach_action(store, new_takes)
    assert (result.take_numbers, result.warnings) == ({"wave": range(4, 6)}, ())
    assert list(result.quality_reports) == [
        ("wave", store.read().get_take("wave", n)) for n in (4, 5)
    ]
    correct, mislabeled = result.quality_reports.values()
    assert not correct.flaws and QualityIssue.CONFUSABLE in mislabeled.flaws


def test_pipeline_teach_assesses_nothing(writable_memory, tmp_path, monkeypatch):
    for name in ("assess_takes", "find_suppressed_actions"):
        monkeypatch.setattr(teaching, name, lambda *_: pytest.fail("A take was assessed."))
    file = write_skeleton_csv(tmp_path / "wave.csv", generate_skeletons(9, "wave"))
    assert len(Pipeline(writable_memory).teach("wave", file).actions["wave"]) == 4


def test_only_a_suppressing_counter_example_has_a_warning(kick_store, caplog):
    unrelated_take = create_take("stretch", "cheer", is_counter_example=True)
    assert teaching.teach_action(kick_store, [unrelated_take]).warnings == ()
    result = teaching.teach_action(
        kick_store, [create_take("swing", "kick", is_counter_example=True)]
    )
    [warning] = result.warnings
    assert SUPPRESSION_WARNING in warning
    assert [(record.name, record.message) for record in caplog.records] == [("motorium", warning)]
    assert result.quality_reports == {}


def test_pipeline_logs_the_counter_example_warning(kick_store, tmp_path, caplog):
    file = write_skeleton_csv(tmp_path / "kick.csv", generate_skeletons(1, "kick"))
    Pipeline(kick_store.path).teach("swing", file, counter_example=True)
    assert SUPPRESSION_WARNING in caplog.text


def test_teach_plan_appends_demonstrations_atomically(store):
    def teach_routine(*demonstrations):
        model = build_model(store)
        return teaching.teach_plan(store, model, "columns", "greet", "routine", demonstrations)

    valid = (None, generate_frames(9, "wave", "bow"))
    assert teach_routine(valid).take_numbers == {"greet": range(1, 2)}
    with pytest.raises(RecordingError, match=r"short\.csv: .* 2 to 200 .* detected 1: bow"):
        teach_routine(valid, (Path("short.csv"), generate_frames(9, "bow")))
    result = teach_routine(valid)
    assert result.take_numbers == {"greet": range(2, 3)}
    assert result.memory.plans["greet"].step_sequences == ((PlanStep("wave"), PlanStep("bow")),) * 2


def test_teach_plan_rejects_invalid_arguments_before_reading_or_writing(writable_memory):
    pipeline = Pipeline(writable_memory)
    revision = pipeline.compose("greet", ["wave", "bow"]).revision
    with pytest.raises(InvalidArgumentError, match="at least one demonstration of 'greet'"):
        pipeline.teach_plan("greet", "routine")
    with pytest.raises(InvalidArgumentError, match="kind must be 'routine' or 'task', got 'dance'"):
        pipeline.teach_plan("greet", "dance", "absent.csv")
    assert pipeline.memory.revision == revision


def test_teach_response_needs_one_trigger_or_a_state(store):
    def teach_rule(frames, states=()):
        model = build_model(store)
        return teaching.teach_response(store, model, "columns", PlanStep("kick"), frames, states)

    assert list(teach_rule(generate_frames(9, "bow")).take_numbers) == ["when bow"]
    assert list(teach_rule([], ["open"]).memory.responses) == ["when bow", "when open"]
    with pytest.raises(RecordingError, match="detected 2: bow, wave"):
        teach_rule(generate_frames(9, "wave", "bow"))
    with pytest.raises(RecordingError, match="detected 0"):
        teach_rule([])


def test_pipeline_and_command_teach_with_the_chosen_recognizer(
    writable_memory, tmp_path, recognizer_names
):
    file = write_skeleton_csv(tmp_path / "bow.csv", generate_skeletons(1, "bow"))
    pipeline = Pipeline(writable_memory, recognizer="published")
    pipeline.teach_plan("opening", "task", file)
    pipeline.teach_response("kick", states="open")
    list(pipeline.spot(file))
    flags = ["--task", "--recognizer", "published", "--memory", str(writable_memory)]
    assert main(["teach", "opening", str(file), *flags]) == 0
    assert recognizer_names == ["published"] * 4


@pytest.mark.ros
def test_ros_action_reports_the_warning_and_uses_the_recognizer(kick_store, recognizer_names):
    teach_action = pytest.importorskip("motorium_interfaces.action").Teach
    from motorium.ros.nodes.teach_goal import store_demonstration

    def store_goal(**fields):
        goal, model = teach_action.Goal(**fields), build_model(kick_store)
        frames = generate_frames(1, "kick")
        return store_demonstration(goal, frames, set(), kick_store, model, "published")

    assert store_goal(name="kick", kind="response").message == "Taught: when kick, do kick."
    assert store_goal(name="opening", kind="task").message == "Taught 'opening': kick."
    assert recognizer_names == ["published"] * 2
    verdict = store_goal(name="swing", counter_example=True)
    assert (verdict.kept, verdict.number, list(verdict.flaws)) == (True, 1, ["confusable"])
    assert SUPPRESSION_WARNING in verdict.message


def test_demonstration_does_not_use_the_threshold_of_live_events(writable_memory, monkeypatch):
    store, frames = MemoryStore(writable_memory), generate_frames(9, "kick", "bow")
    strict_spotter = partial(ActionSpotter, min_log_odds=100.0)
    monkeypatch.setattr(person_spotter, "ActionSpotter", strict_spotter)
    model = build_model(store)
    assert not list(event_detection.EventDetector(model, "columns").iter_events(frames))
    result = teaching.teach_plan(store, model, "columns", "both", "routine", [(None, frames)])
    assert result.memory.plans["both"].step_sequences == ((PlanStep("kick"), PlanStep("bow")),)
