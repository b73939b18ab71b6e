"""Undo and redo. tests/memory/test_durability.py kills their writers."""

import re
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from motorium import Pipeline
from motorium.errors import MotoriumError, StorageError
from motorium.memory import Definitions, MemoryStore, Plan, PlanStep, history
from motorium.scene import ProximityCondition
from tests.helpers.recordings import read_directory_files
from tests.helpers.resource_limits import limit_file_size
from tests.memory.writer import create_random_take

NAMES = st.sampled_from(["wave", "鞠躬", "greet", "stumble", "when wave", "at_mouth", "new"])
STEP_NAMES = st.sampled_from(["wave", "鞠躬", "greet", "new"])
EDITS = {
    "teach": lambda store, name, _, number: store.add_takes([create_random_take(name, number)]),
    "trim": lambda store, name, _, number: store.trim_take(name, 1, 0.5, 2 + number / 10),
    "rename": lambda store, name, other, _: store.rename_entry(other, name),
    "forget": lambda store, name, *_: store.forget_entry(name),
    "forget take": lambda store, name, _, number: store.forget_entry(name, number),
    "restore": lambda store, *_: store.restore_entry(),
    "compose": lambda store, name, other, number: Pipeline(store.path).compose(
        name, [other] * number
    ),
    "demonstrate": lambda store, name, other, _: store.store_definitions(
        Definitions({name: Plan("routine", ((PlanStep(other),),))})
    ),
    "bind": lambda store, name, other, number: Pipeline(store.path).bind(
        name, other, priority=number
    ),
    "condition": lambda store, name, _, number: store.store_definitions(
        Definitions(conditions={name: ProximityCondition(name, "head", number / 10)})
    ),
}
OPERATIONS = st.tuples(
    st.sampled_from([*EDITS, "undo", "undo", "redo"]), NAMES, STEP_NAMES, st.integers(1, 2)
)


def read_manifest_text(directory):
    """Return the manifest without its revision, the only line that an undo does not revert."""
    return re.sub(r"(?m)^revision: \d+\n", "", (directory / "manifest.yaml").read_text())


def count_undoable_edits(directory):
    return len(Pipeline(directory).list_edits())


@settings(max_examples=20)
@given(st.lists(OPERATIONS, min_size=8, max_size=20))
@pytest.mark.slow
def test_random_edits_are_undone_in_order_and_exactly(tmp_path_factory, operations):
    directory = tmp_path_factory.mktemp("history") / "memory"
    shutil.copytree(Path(__file__).with_name("format_1"), directory)
    pipeline, original_files = Pipeline(directory), read_directory_files(directory / "takes")
    texts, index = [read_manifest_text(directory)], 0  # The model: a list with a cursor.
    for operation, *arguments in operations:
        revision = pipeline.memory.revision
        try:
            if operation in EDITS:
                EDITS[operation](MemoryStore(directory), *arguments)
                texts[index + 1 :] = [read_manifest_text(directory)]
            else:
                getattr(pipeline, operation)()
        except MotoriumError:
            assert operation in EDITS or index == (0 if operation == "undo" else len(texts) - 1)
        else:
            index += -1 if operation == "undo" else 1
            assert pipeline.memory.revision == revision + 1
        assert read_manifest_text(directory) == texts[index]
    assert count_undoable_edits(directory) == index
    for expected_text in reversed(texts[:index]):
        pipeline.undo()
        assert read_manifest_text(directory) == expected_text
    assert read_directory_files(directory / "takes").items() >= original_files.items()
    with pytest.raises(StorageError, match="Nothing is left to undo"):
        pipeline.undo()


def test_undo_of_a_replaced_routine_gives_only_the_old_one(pipeline):
    expected_plans = pipeline.memory.plans
    pipeline.compose("greet", ["wave", "wave"])
    assert pipeline.undo() == "Changed greet"
    assert pipeline.memory.plans == expected_plans


def test_each_binding_is_undone(pipeline):
    pipeline.forget("when wave")
    pipeline.bind("wave", "鞠躬")
    pipeline.bind("wave", "wave")
    for expected_names in (["鞠躬"], [], ["greet"]):
        pipeline.undo()
        rules = [rule for rule in pipeline.memory.responses.values() if rule.trigger_action]
        assert [rule.step.name for rule in rules] == expected_names


def test_restore_replaces_a_newer_rule_and_continues_with_older_entries(pipeline):
    pipeline.forget("when wave")
    pipeline.bind("wave", "鞠躬")
    assert pipeline.restore().responses["when wave"].step.name == "greet"
    assert "cheer" in pipeline.restore().actions


def test_first_edit_is_undone_to_an_empty_memory(tmp_path):
    expected_actions = MemoryStore(tmp_path).add_takes([create_random_take("wave", 0)]).actions
    pipeline = Pipeline(tmp_path)
    assert pipeline.undo() == "Taught a take of wave"
    assert not pipeline.memory.entry_types
    pipeline.redo()
    assert pipeline.memory.valid_takes_by_name == expected_actions


def test_history_keeps_the_newest_edits_within_its_limits(pipeline, memory_directory, monkeypatch):
    monkeypatch.setattr(history, "MAX_RECORD_COUNT", 3)
    for number in range(5):
        pipeline.compose(f"routine {number}", ["wave"])
    assert pipeline.list_edits() == [f"Defined routine {number}" for number in (4, 3, 2)]
    record_paths = list(memory_directory.glob("history/*.undo"))
    assert len(record_paths) == 3
    monkeypatch.setattr(history, "MAX_HISTORY_BYTES", 1.5 * record_paths[0].stat().st_size)
    pipeline.forget("stumble")
    assert pipeline.list_edits() == ["Forgot stumble"]


def test_undo_and_redo_do_not_grow_the_history(pipeline, memory_directory):
    pipeline.forget("stumble")
    pipeline.forget("at_mouth")
    for _ in range(3):
        for step in (pipeline.undo, pipeline.undo, pipeline.redo, pipeline.redo):
            step()
            assert len(list(memory_directory.glob("history/*do"))) == 2


def test_undo_never_discards_a_change_by_another_program(pipeline, memory_directory):
    pipeline.forget("stumble")
    path = memory_directory / "manifest.yaml"
    path.write_bytes(path.read_bytes().replace(b"\n", b"\r\n"))
    assert count_undoable_edits(memory_directory) == 1
    path.write_text(path.read_text().replace("within: 0.25", "within: 0.3"))
    with pytest.raises(StorageError, match="another program, such as Git"):
        pipeline.undo()
    pipeline.forget("at_mouth")
    pipeline.undo()
    assert pipeline.memory.conditions["at_mouth"].max_distance_m == 0.3


@pytest.mark.parametrize(
    "corrupt", [lambda data: data[:-9], lambda data: data[:99] + b"??" + data[101:], lambda _: b""]
)
def test_damaged_record_is_not_applied_and_blocks_no_edit(pipeline, memory_directory, corrupt):
    pipeline.forget("stumble")
    [path] = memory_directory.glob("history/*.undo")
    path.write_bytes(corrupt(path.read_bytes()))
    with pytest.raises(StorageError, match="Nothing is left to undo"):
        pipeline.undo()
    pipeline.restore()
    assert pipeline.undo() == "Restored stumble"


def test_failed_undo_changes_nothing(pipeline, memory_directory):
    pipeline.forget("stumble")
    expected_files = read_directory_files(memory_directory)
    with limit_file_size(1000), pytest.raises(StorageError, match="Cannot write the memory"):
        pipeline.undo()
    assert read_directory_files(memory_directory) == expected_files


def test_concurrent_undos_each_revert_one_edit(pipeline, memory_directory):
    expected_text = read_manifest_text(memory_directory)
    for number in range(8):
        pipeline.compose(f"routine {number}", ["wave"])
    with ThreadPoolExecutor(8) as pool:
        descriptions = set(pool.map(lambda _: Pipeline(memory_directory).undo(), range(8)))
    assert (len(descriptions), read_manifest_text(memory_directory)) == (8, expected_text)
