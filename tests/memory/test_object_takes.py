"""Which object and target the takes and steps of a synthetic person refer to."""

import shutil
from dataclasses import replace
from pathlib import Path

import pytest

from motorium.application.teaching import teach_action
from motorium.body import Joint
from motorium.errors import StorageError
from motorium.formats.objects import format_objects
from motorium.memory import MemoryStore, Plan, PlanStep
from motorium.memory.plan_expansion import get_default_object, iter_step_paths
from motorium.memory.plans import Definitions
from motorium.messages import ActionEvent, Place, RecognitionUpdate
from motorium.recognition.training.take_extraction import extract_take
from motorium.sequencing.execution.manipulation_step import ManipulationStep
from motorium.sequencing.matching.plan_recognizer import PlanRecognizer
from motorium.utils.take_label import TakeLabel
from tests.scene.test_interaction_extraction import GRIP_OFFSET_M, build_frames

TRAY = Place("tray", 0, 0, 0.1)
SERVE = Plan("routine", ((PlanStep("reach"), PlanStep("pour")),))


def create_take(action, start, end, object_name=""):
    """Extract a take in which the spoon stirs from 2 to 7 s, and the jug pours from 3.5 to 5.5."""
    with pytest.MonkeyPatch.context() as patch:  # The person has only shoulders and hands.
        patch.setattr("motorium.recognition.training.take_extraction.check_upright", lambda _: None)
        label = TakeLabel(Path(), action, "", start, end, object_name=object_name)
        return extract_take(label, build_frames(), ())


@pytest.fixture(scope="module")
def taught_directory(tmp_path_factory):
    """A memory whose take of `pour` also puts the jug down."""
    store = MemoryStore(tmp_path_factory.mktemp("objects"))
    store.add_takes([create_take("reach", 0.1, 1), create_take("pour", 2, 7.5, "Jug")])
    store.store_definitions(Definitions({"serve": SERVE}))
    return store.path


@pytest.fixture
def store(taught_directory, tmp_path):
    return MemoryStore(shutil.copytree(taught_directory, tmp_path / "memory"))


def get_last_step(memory, step):
    *_, path = iter_step_paths(memory, step)
    return ManipulationStep(memory, path[-1], {})


def test_label_decides_between_two_handled_objects(store):
    memory = store.add_takes([create_take("pour", 2, 7.5, "spoon")])
    assert [take.object_name for take in memory.interactions("pour")] == ["jug", "spoon"]
    assert get_default_object(store.select_take("pour", 1), "pour") == "jug"


@pytest.mark.parametrize("name", ["pour", "serve"])
def test_target_and_placement_are_independent(store, name):
    memory = store.read()
    step = get_last_step(memory, PlanStep(name, placement=TRAY))
    assert (step.target_name, step.placement) == ("bowl", TRAY)
    step = get_last_step(memory, PlanStep(name, target="mug"))
    assert (step.target_name, step.placement.anchor) == ("mug", "bowl")


def test_task_keeps_the_target_with_which_its_routine_was_shown(store):
    events = (
        ActionEvent("reach", 0, 1, 1, 1, object="jug"),
        ActionEvent("pour", 1, 2, 2, 1, object="jug", target="mug"),
    )
    [routine] = PlanRecognizer(store.read()).process_update(RecognitionUpdate(2, events))
    task = Plan("task", ((PlanStep.from_event(routine),),))
    memory = store.store_definitions(Definitions({"tea": task}))
    assert get_last_step(memory, PlanStep("tea")).target_name == "mug"


def test_target_of_a_step_without_one_is_refused(store):
    task = Plan("task", ((PlanStep("reach", target="mug"),),))
    with pytest.raises(StorageError, match="'reach' uses no second object"):
        store.store_definitions(Definitions({"tea": task}), replace=True)


@pytest.mark.parametrize("is_batch", [False, True])
def test_take_without_an_interaction_does_not_block_later_ones(tmp_path, is_batch):
    store, take = MemoryStore(tmp_path), create_take("grab", 0.1, 1)
    failed_take = replace(take, objects=(), is_among_objects=True)
    if not is_batch:
        teach_action(store, [failed_take])
    result = teach_action(store, [failed_take] * is_batch + [take])
    assert len(result.memory.interactions("grab")) == len(result.memory.actions["grab"]) == 1
    assert "1 of its takes" in result.warnings[0]


def test_object_take_does_not_replace_a_gesture(tmp_path):
    store, take = MemoryStore(tmp_path), create_take("wave", 0.1, 1)
    store.add_takes([replace(take, objects=())])
    with pytest.raises(StorageError, match="was taught with no object"):
        store.add_takes([take])


def test_batch_does_not_drop_a_gesture_take_without_detected_objects(tmp_path):
    take = create_take("wave", 0.1, 1)
    gesture_take = replace(take, objects=())
    new_takes = [gesture_take, replace(gesture_take, is_among_objects=True), take]
    with pytest.raises(StorageError, match="was taught with no object"):
        teach_action(MemoryStore(tmp_path), new_takes)


def test_take_of_release_0_1_keeps_its_meaning(tmp_path, monkeypatch):
    """The expected text is what that release prints for the same files."""
    take = create_take("use", 2, 7.5)
    take.recording.points[:, [Joint.LEFT_HAND, Joint.RIGHT_HAND]] -= 0.5 * GRIP_OFFSET_M
    [current] = MemoryStore(tmp_path / "current").add_takes([take]).interactions("use")
    monkeypatch.setattr("motorium.memory.store.format_objects", lambda o, **_: format_objects(o))
    [legacy] = MemoryStore(tmp_path / "legacy").add_takes([take]).interactions("use")
    assert str(legacy) == "with jug, put +0.00 ahead, +0.30 left and +0.00 m up from bowl"
    assert current.object_path
