"""Manifests whose references are broken, as a merge of two valid ones can be."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from motorium.errors import MotoriumError, StorageError
from motorium.memory import Memory, Plan, PlanStep
from motorium.memory.reference_validation import disable_invalid_entries

FETCH_DEPENDENTS = {"fetch", "tea", "when kettle boiled"}
GREET_DEPENDENTS = {"greet", "tea", "when wave"}


def replace_in_manifest(directory, old_text, new_text):
    path = directory / "manifest.yaml"
    path.write_text(path.read_text().replace(old_text, new_text, 1))


@pytest.mark.parametrize(
    ("old_text", "new_text", "expected_names", "expected_message"),
    [
        ("do: lift", "do: hoist", FETCH_DEPENDENTS, "'fetch' needs 'hoist'.*rename hoist NEW_NAME"),
        ("do: lift", "do: cheer", FETCH_DEPENDENTS, "is forgotten. Run: motorium restore cheer"),
        ("do: wave", "do: tea", GREET_DEPENDENTS, "contains itself: greet > tea > greet"),
        ("when: wave", "when: a b", {"when wave"}, "rename 'a b' NEW_NAME"),
        ("{do: greet}", "{do: greet, object: cup}", {"tea"}, "cannot take 'cup'"),
    ],
)
def test_broken_reference_disables_only_its_dependents(
    pipeline, memory_directory, caplog, old_text, new_text, expected_names, expected_message
):
    expected_types = pipeline.memory.entry_types
    replace_in_manifest(memory_directory, old_text, new_text)
    memory = pipeline.memory
    assert memory.entry_types == expected_types
    assert memory.disabled_entries.keys() == expected_names
    assert expected_names.isdisjoint([*memory.plans, *memory.responses])
    for name in expected_names:
        with pytest.raises(StorageError, match=f"'{name}' is disabled: .*{expected_message}"):
            pipeline.perform(name)
    assert pipeline.forget("stumble").disabled_entries == memory.disabled_entries
    assert len(caplog.records) == len(expected_names)


@pytest.mark.parametrize(
    "repair",
    [
        lambda pipeline: pipeline.rename("bow", "wave"),
        lambda pipeline: pipeline.rename("wave", "hi") and pipeline.rename("bow", "鞠躬"),
        lambda pipeline: pipeline.restore() and pipeline.rename("cheer", "bow"),
        lambda pipeline: pipeline.compose("greet", ["wave"]),
        lambda pipeline: pipeline.compose("bow", ["wave"]),
        lambda pipeline: pipeline.forget("greet", 1),
    ],
)
def test_repair_enables_all_dependents_and_can_be_undone(pipeline, memory_directory, repair):
    replace_in_manifest(memory_directory, "do: 鞠躬", "do: bow")
    assert not repair(pipeline).disabled_entries
    pipeline.undo()
    assert len(pipeline.memory.disabled_entries) == len(GREET_DEPENDENTS)


@pytest.mark.parametrize(
    ("edit", "expected_message"),
    [
        (lambda pipeline: pipeline.rename("bow", "typo"), "No action is named 'typo'"),
        (lambda pipeline: pipeline.rename("bow", "at_mouth"), "No action is named 'at_mouth'"),
        (lambda pipeline: pipeline.compose("new", ["greet"]), "'greet' needs 'bow'"),
        (lambda pipeline: pipeline.compose("greet", ["typo"]), "'greet' needs 'typo'"),
        (lambda pipeline: pipeline.forget("wave"), "is needed by 'greet'"),
    ],
)
def test_edit_cannot_add_a_broken_reference(pipeline, memory_directory, edit, expected_message):
    replace_in_manifest(memory_directory, "do: 鞠躬", "do: bow")
    with pytest.raises(MotoriumError, match=expected_message):
        edit(pipeline)


def test_entry_in_a_cycle_can_be_forgotten(pipeline, memory_directory):
    replace_in_manifest(memory_directory, "do: wave", "do: tea")
    for name in GREET_DEPENDENTS:
        pipeline.forget(name)
    assert not pipeline.memory.disabled_entries


STEP_LISTS = st.lists(
    st.sampled_from(["wave", "wave", "missing", *"abcde"]), min_size=1, max_size=2
)


@given(st.fixed_dictionaries(dict.fromkeys("abcde", STEP_LISTS)))
def test_plan_is_enabled_if_and_only_if_it_expands_to_actions(step_names):
    def expands_to_actions(name, depth=0):
        if name not in step_names or depth > len(step_names):
            return name == "wave"
        return all(expands_to_actions(step, depth + 1) for step in step_names[name])

    plans = {
        name: Plan("routine", (tuple(map(PlanStep, steps)),)) for name, steps in step_names.items()
    }
    memory = disable_invalid_entries(Memory(actions={"wave": ()}, plans=plans))
    assert list(memory.plans) == list(filter(expands_to_actions, step_names))
    assert memory.definitions == plans
