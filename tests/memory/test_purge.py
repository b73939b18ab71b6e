"""Permanent erasure of recordings."""

import pytest

from motorium.errors import MotoriumError, StorageError
from motorium.memory import MemoryStore, manifest_editor
from motorium.recognition.features.feature_cache import FeatureCache
from tests.helpers.recordings import read_directory_files
from tests.memory.writer import create_random_take


def find_traces(directory, text):
    """Return the files that have `text` in their name or content."""
    paths = (path for path in directory.rglob("*") if path.is_file())
    return [path for path in paths if text in path.name or text.encode() in path.read_bytes()]


def test_purge_erases_one_take_with_its_cache_and_the_history(pipeline, memory_directory):
    kept_take, take = pipeline.trim("wave", 2, start=0.5).actions["wave"]
    FeatureCache.from_memory(pipeline.memory).load_features(take.motion)
    assert len(find_traces(memory_directory / "cache", take.skeleton_file.stem)) == 2
    assert pipeline.purge("wave", 2) == [take.skeleton_file]
    assert not find_traces(memory_directory, take.skeleton_file.stem)
    assert not find_traces(memory_directory, take.subject)
    assert [path.name for path in memory_directory.glob("history/*")] == [".gitignore"]
    assert find_traces(memory_directory / "cache", kept_take.skeleton_file.stem)
    memory = pipeline.restore("cheer")
    assert memory.actions["wave"] == (kept_take,)
    assert not any(
        take.load_error for take in MemoryStore(memory_directory).read().actions["cheer"]
    )


def test_purge_of_a_name_includes_its_forgotten_takes_and_object_files(pipeline, memory_directory):
    for name in ("when kettle boiled", "tea", "fetch", "when wave", "greet"):
        pipeline.forget(name)
    expected_paths = {take.skeleton_file for take in pipeline.memory.actions["wave"]}
    pipeline.forget("wave", 1)
    assert set(pipeline.purge("wave")) == expected_paths
    [take] = pipeline.memory.actions["lift"]
    pipeline.forget("lift")
    assert set(pipeline.purge("lift")) == {take.skeleton_file, take.objects_file}
    assert not {"wave", "lift"} & {*pipeline.memory.forgotten_names, *pipeline.memory.actions}


def test_purge_without_a_name_erases_all_that_no_entry_uses(pipeline, memory_directory):
    MemoryStore(memory_directory).add_takes([create_random_take("undone", 0)])
    pipeline.undo()
    pipeline.forget("stumble")
    (memory_directory / "takes/notes.csv").touch()
    assert len(pipeline.purge()) == 3
    memory = MemoryStore(memory_directory).read()
    assert memory.forgotten_names == ()
    assert memory.valid_takes_by_name == memory.takes_by_name
    assert (memory_directory / "takes/notes.csv").exists()


def test_shared_recording_is_erased_only_with_its_last_take(pipeline, memory_directory, caplog):
    store = MemoryStore(memory_directory)
    memory = store.add_takes([create_random_take(name, 0) for name in "abc"])
    path = memory.get_take("a", 1).skeleton_file
    pipeline.forget("c")
    assert path not in pipeline.purge()
    assert "take 1 of 'a' is the same recording" in caplog.text
    with pytest.raises(StorageError, match="take 1 of 'b' is the same recording"):
        pipeline.purge("a")
    pipeline.forget("b")
    assert pipeline.purge("a") == [path]
    assert not find_traces(memory_directory, path.stem)


@pytest.mark.parametrize(
    ("arguments", "expected_message"),
    [
        (("wave",), "is needed by"),
        (("wave", 3), "no take 3"),
        (("dance",), "No action is named 'dance'"),
        (("",), "No action is named ''"),
        (("cheer", 1), "No action is named 'cheer'"),
        ((None, 1), "name must be the entry that has take 1"),
    ],
)
def test_refused_purge_changes_nothing(pipeline, memory_directory, arguments, expected_message):
    pipeline.forget("stumble")
    expected_files = read_directory_files(memory_directory)
    with pytest.raises(MotoriumError, match=expected_message):
        pipeline.purge(*arguments)
    assert read_directory_files(memory_directory) == expected_files


@pytest.mark.parametrize("name", [None, "stumble"])
def test_purge_keeps_the_takes_of_a_stashed_manifest(pipeline, memory_directory, caplog, name):
    manifest_path = memory_directory / "manifest.yaml"
    committed_manifest = manifest_path.read_bytes()
    MemoryStore(memory_directory).add_takes([create_random_take("stashed", 0)])
    pipeline.undo()
    pipeline.redo()
    stashed_manifest = manifest_path.read_bytes()
    manifest_path.write_bytes(committed_manifest)  # Like `git stash`, which skips untracked files.
    assert pipeline.purge(name)
    manifest_path.write_bytes(stashed_manifest)
    take = MemoryStore(memory_directory).read().get_take("stashed", 1)
    assert take.load_error == ""
    assert take.skeleton_file.name in caplog.text


def test_purge_keeps_the_takes_of_a_memory_that_shares_the_directory(memory_directory, tmp_path):
    other_store = MemoryStore(tmp_path / "other")
    other_store.path.mkdir()
    (other_store.path / "takes").symlink_to(memory_directory / "takes")
    path = other_store.add_takes([create_random_take("a", 0)]).get_take("a", 1).skeleton_file
    expected_paths = set(other_store.path.glob("takes/*")) - {path}
    assert other_store.purge_entry("a") == [path]
    assert set(other_store.path.glob("takes/*")) == expected_paths


def test_purge_warns_that_the_target_of_a_symbolic_link_remains(pipeline, tmp_path, caplog):
    path = pipeline.memory.get_take("wave", 2).skeleton_file
    path.symlink_to(target_path := path.rename(tmp_path / "original.csv"))
    assert pipeline.purge("wave", 2) == [path]
    assert target_path.exists() and str(target_path) in caplog.text


def test_failed_purge_is_completed_by_the_next(pipeline, memory_directory):
    path = pipeline.memory.get_take("wave", 2).skeleton_file
    (cache_entry := memory_directory / "cache" / path.stem).mkdir(parents=True)  # Fails `unlink`.
    with pytest.raises(StorageError, match="Cannot write the memory"):
        pipeline.purge("wave", 2)
    cache_entry.rmdir()
    pipeline.purge("stumble")
    assert not find_traces(memory_directory, path.stem)


def test_purge_erases_a_take_that_left_the_archive(pipeline, memory_directory, monkeypatch):
    monkeypatch.setattr(manifest_editor, "MAX_FORGOTTEN_COUNT", 1)
    path = pipeline.memory.get_take("wave", 2).skeleton_file
    pipeline.forget("wave", 2)
    pipeline.forget("stumble")
    assert path in pipeline.purge()
    assert not find_traces(memory_directory, path.stem)
