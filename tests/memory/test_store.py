import shutil
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from itertools import pairwise

import numpy as np
import pytest
import yaml
from hypothesis import example, given
from hypothesis import strategies as st

from motorium.errors import MotoriumError, RecordingError, StorageError
from motorium.memory import Definitions, MemoryStore, NewTake, PlanStep, ResponseRule, parse_name
from tests.helpers.recordings import generate_skeletons, read_directory_files, to_motion

WAVE = to_motion(generate_skeletons(7, "wave"))


def create_take(name="wave"):
    return NewTake(name, WAVE, 1.0, 2.0, "7")


def test_take_round_trips_with_its_full_recording(tmp_path):
    MemoryStore(tmp_path).add_takes([create_take()])
    [take] = MemoryStore(tmp_path).read().get_action_takes("wave")
    np.testing.assert_array_equal(take.motion.points, WAVE.crop(1, 2).points)
    assert take.subject == "7"
    assert len(take.skeleton_file.read_text().splitlines()) == len(WAVE) + 1


@given(st.text(max_size=12))
@example("../x")
@example("=1+1")
@example("挥手")
@example("no")
@example("1e3")
@pytest.mark.slow
def test_any_name_is_stored_as_text_or_rejected(tmp_path_factory, name):
    directory = tmp_path_factory.mktemp("names") / "memory"
    try:
        MemoryStore(directory).add_takes([create_take(name)])
    except StorageError:
        assert not (name.strip() and name.strip().isprintable())
        assert not directory.exists()
    else:
        assert list(MemoryStore(directory).read().actions) == [parse_name(name)]
        assert {path.parent for path in read_directory_files(directory.parent)} == {
            directory,
            directory / "history",
            directory / "takes",
        }


def test_concurrent_threads_lose_no_take(tmp_path):
    with ThreadPoolExecutor(8) as pool:
        list(
            pool.map(
                lambda i: MemoryStore(tmp_path).add_takes([create_take(f"a{i % 2}")]), range(16)
            )
        )
    memory = MemoryStore(tmp_path).read()
    assert memory.revision == 16
    assert [len(takes) for takes in memory.actions.values()] == [8, 8]


def test_unknown_manifest_keys_survive_a_write(tmp_path):
    store = MemoryStore(tmp_path)
    manifest = tmp_path / "manifest.yaml"
    store.add_takes([create_take()])
    document = yaml.safe_load(manifest.read_text())
    document["moods"] = [{"name": "greet"}]
    document["actions"][0]["takes"][0]["sound"] = "takes/sound.wav"
    manifest.write_text(yaml.safe_dump(document))
    store.add_takes([create_take("bow")])
    after = yaml.safe_load(manifest.read_text())
    assert (after["moods"], after["actions"][0]) == (
        document["moods"],
        document["actions"][0],
    )


def test_unknown_keys_of_a_response_survive_its_replacement(tmp_path):
    store = MemoryStore(tmp_path)
    manifest = tmp_path / "manifest.yaml"
    store.add_takes([create_take()])
    response = ResponseRule(PlanStep("wave"), "wave")
    definitions = Definitions(responses={"greeting": response})
    store.store_definitions(definitions)
    document = yaml.safe_load(manifest.read_text())
    document["responses"][0].update(comment="at the door", states=["open"])
    manifest.write_text(yaml.safe_dump(document))
    assert store.store_definitions(definitions).responses == {"greeting": response}
    assert yaml.safe_load(manifest.read_text())["responses"][0]["comment"] == "at the door"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("format: 2", "upgrade Motorium"),
        ("format: 2\nactions: {wave: 1}", "has format 2"),
        ("format: two", "key 'format' must be a positive integer"),
        ("", "damaged"),
        ("format: 1", "missing"),
        ("{", "damaged"),
        ("format: 1\n<<<<<<< HEAD\nrevision: 2\n=======\nrevision: 3\n>>>>>>> b", "merge conflict"),
    ],
)
def test_unreadable_manifest_is_not_modified(tmp_path, text, cause):
    (tmp_path / "manifest.yaml").write_text(text)
    before = read_directory_files(tmp_path)
    with pytest.raises(StorageError, match=cause):
        MemoryStore(tmp_path).add_takes([create_take()])
    assert read_directory_files(tmp_path) == before


def test_file_as_memory_path_fails_read_and_write(tmp_path):
    (tmp_path / "wave.csv").touch()
    store = MemoryStore(tmp_path / "wave.csv")
    for operation in (store.read, store.restore_entry):
        with pytest.raises(StorageError, match="is a file, not a directory"):
            operation()


def test_missing_take_file_is_named_in_the_error(tmp_path):
    MemoryStore(tmp_path).add_takes([create_take()])
    [take] = MemoryStore(tmp_path).read().actions["wave"]
    take.skeleton_file.unlink()
    with pytest.raises(RecordingError, match=take.skeleton_file.name):
        _ = take.motion


@pytest.mark.parametrize(
    ("separator", "decimal_mark", "digit_count"), [(",", ".", 9), (";", ",", 15)]
)
@pytest.mark.slow
def test_takes_reformatted_by_a_spreadsheet_remain_valid(
    task_memory, tmp_path, separator, decimal_mark, digit_count
):
    def format_cell(cell):
        with suppress(ValueError):
            return f"{float(cell):.{digit_count}G}".replace(".", decimal_mark)
        return f'"{cell}"'

    shutil.copytree(task_memory, tmp_path / "copy", ignore=shutil.ignore_patterns("cache"))
    for path in tmp_path.glob("copy/takes/*"):
        rows = [map(format_cell, line.split(",")) for line in path.read_text().splitlines()]
        path.write_text("\r\n".join(map(separator.join, rows)), encoding="utf-8-sig")
    before, after = MemoryStore(task_memory).read(), MemoryStore(tmp_path / "copy").read()
    assert after.object_action_names == before.object_action_names != []
    for name in before.actions:
        for old, new in zip(
            before.get_action_takes(name), after.get_action_takes(name), strict=True
        ):
            np.testing.assert_allclose(new.motion.points, old.motion.points, atol=1e-7)
            assert (
                after.get_interaction(new).stop_predicates
                == before.get_interaction(old).stop_predicates
            )


EDIT_TYPES = st.sampled_from(["add", "add", "rename", "forget"])


@given(st.lists(st.tuples(EDIT_TYPES, *[st.sampled_from("abc")] * 2), min_size=4, max_size=8))
@pytest.mark.slow
def test_edit_sequence_matches_dictionary_model(tmp_path_factory, edits):
    store = MemoryStore(tmp_path_factory.mktemp("edits"))
    model = {}
    for index, (edit, name, new_name) in enumerate(edits):
        with suppress(MotoriumError):
            if edit == "add":
                store.add_takes([NewTake(name, WAVE.crop(1, 1.2), 1.0, 2.0, str(index))])
            elif edit == "rename":
                store.rename_entry(name, new_name)
            else:
                store.forget_entry(name, take_number=1)
        if edit == "add":
            model.setdefault(name, []).append(str(index))
        elif edit == "rename" and name in model and new_name not in model:
            model[new_name] = model.pop(name)
        elif edit == "forget" and model.get(name):
            del model[name][0]
        model = {key: takes for key, takes in model.items() if takes}
        stored = MemoryStore(store.path).read().actions
        assert {key: [take.subject for take in takes] for key, takes in stored.items()} == model

    while store.read().forgotten_names:
        store.restore_entry()
    restored = [int(take.subject) for takes in store.read().actions.values() for take in takes]
    assert sorted(restored) == [index for index, edit in enumerate(edits) if edit[0] == "add"]


def test_manifest_is_reloaded_only_when_it_changes(tmp_path):
    writer, reader = MemoryStore(tmp_path), MemoryStore(tmp_path)
    writer.add_takes([create_take("a")])
    for old, new in pairwise("abcdefgh"):
        assert reader.read() is reader.read()
        writer.rename_entry(old, new)
        assert list(reader.read().actions) == [new]


def test_new_revision_reuses_loaded_takes(tmp_path):
    store = MemoryStore(tmp_path)
    before = store.add_takes([create_take()]).get_action_takes("wave")[0].motion
    assert store.add_takes([create_take("bow")]).get_action_takes("wave")[0].motion is before
