"""Atomicity and durability of writes, with real process kills and a real full disk."""

import shutil
import subprocess
import sys

import numpy as np
import pytest

from motorium.errors import StorageError
from motorium.memory import MemoryStore
from motorium.memory.history import Direction
from tests.helpers.recordings import read_directory_files
from tests.helpers.resource_limits import limit_file_size
from tests.memory import writer
from tests.memory.writer import create_random_take

WRITER_COMMAND = [sys.executable, writer.__file__]
SEEDS_BEFORE_WRITE = {"old": [0]}
SEEDS_AFTER_WRITE = {"old": [0, 1], "new": [2]}


def read_verified_seeds(directory):
    """Assert that every take has the frames of its seed, and return the seeds by action."""
    actions = MemoryStore(directory).read().actions
    for takes in actions.values():
        for take in takes:
            expected = create_random_take("", int(take.subject)).recording.points
            np.testing.assert_array_equal(take.motion.points, expected)
    return {name: [int(take.subject) for take in takes] for name, takes in actions.items()}


def undo_all_edits(directory):
    """Undo each edit, and return the verified seeds after each undo."""
    store, seeds_by_step = MemoryStore(directory), []
    for _ in list(store.iter_history(Direction.UNDO)):
        store.apply_history(Direction.UNDO)
        seeds_by_step.append(read_verified_seeds(directory))
    return seeds_by_step


@pytest.mark.slow
def test_write_is_atomic_when_killed_at_any_line_or_byte(tmp_path):
    MemoryStore(tmp_path / "memory").add_takes([create_random_take("old", 0)])
    subprocess.run([*WRITER_COMMAND, "write_until_killed", tmp_path / "memory"], check=True)
    seeds_by_copy = {copy: read_verified_seeds(copy) for copy in tmp_path.glob("memory_*")}
    outcomes = list(seeds_by_copy.values())
    assert all(seeds in (SEEDS_BEFORE_WRITE, SEEDS_AFTER_WRITE) for seeds in outcomes)
    assert outcomes.count(SEEDS_BEFORE_WRITE) > 40
    assert outcomes.count(SEEDS_AFTER_WRITE) > 5
    for copy, seeds in seeds_by_copy.items():
        MemoryStore(copy).add_takes([create_random_take("later", 2)])
        assert read_verified_seeds(copy) == seeds | {"later": [2]}
        earlier_seeds = [SEEDS_BEFORE_WRITE] if seeds == SEEDS_AFTER_WRITE else []
        assert undo_all_edits(copy) == [seeds, *earlier_seeds, {}]


@pytest.mark.slow
def test_undo_is_atomic_when_killed_at_any_line(tmp_path):
    store = MemoryStore(tmp_path / "memory")
    store.add_takes([create_random_take("old", 0)])
    writer.add_two_takes(store)
    subprocess.run([*WRITER_COMMAND, "undo_until_killed", store.path], check=True)
    seeds_by_copy = {copy: read_verified_seeds(copy) for copy in tmp_path.glob("memory_*")}
    outcomes = list(seeds_by_copy.values())
    assert min(outcomes.count(SEEDS_BEFORE_WRITE), outcomes.count(SEEDS_AFTER_WRITE)) > 5
    for copy, seeds in seeds_by_copy.items():
        if seeds == SEEDS_BEFORE_WRITE:
            MemoryStore(copy).apply_history(Direction.REDO)
        assert read_verified_seeds(copy) == SEEDS_AFTER_WRITE
        assert undo_all_edits(copy) == [SEEDS_BEFORE_WRITE, {}]


@pytest.mark.slow
def test_concurrent_writers_keep_committed_takes_when_killed(tmp_path):
    command = [*WRITER_COMMAND, "write_forever", tmp_path]
    processes = {name: subprocess.Popen([*command, name], stdout=subprocess.PIPE) for name in "abc"}
    try:
        committed = {
            name: [int(process.stdout.readline()) for _ in range(8)]
            for name, process in processes.items()
        }
        read_verified_seeds(tmp_path)
    finally:
        for process in processes.values():
            process.kill()
    for name, process in processes.items():
        committed[name] += map(int, process.communicate()[0].split())
    for name, seeds in read_verified_seeds(tmp_path).items():
        reported_seeds = committed.pop(name)
        # A writer may be killed between its last commit and the report of it.
        assert seeds in (reported_seeds, [*reported_seeds, len(seeds) - 1])
    assert not committed


@pytest.mark.slow
def test_full_disk_fails_the_write_and_preserves_the_memory(tmp_path):
    mount_point = tmp_path / "disk"
    mount_point.mkdir()
    mount_script = 'mount -t tmpfs -o size=256k none "$0" && exec "$@"'
    prefix = ["unshare", "--map-root-user", "--mount", "sh", "-c", mount_script, mount_point]
    if not shutil.which("unshare") or subprocess.run([*prefix, "true"]).returncode:
        pytest.skip("unprivileged mount namespaces are not available")
    command = [*prefix, *WRITER_COMMAND, "write_to_full_disk", mount_point]
    errors = subprocess.check_output(command, text=True)
    copies = [tmp_path / f"disk_{index}" for index in range(errors.count("\n") + 1)]
    *failed_copies, successful_copy = copies
    assert errors.count("No space left on device.") == len(failed_copies) > 4
    for copy in failed_copies:
        assert read_verified_seeds(copy) == SEEDS_BEFORE_WRITE
        assert len(list(copy.glob("takes/*"))) == 1
    assert read_verified_seeds(successful_copy) == SEEDS_AFTER_WRITE


def test_truncated_write_leaves_all_files_unchanged(tmp_path):
    MemoryStore(tmp_path).add_takes([create_random_take("old", 0)])
    files_before = read_directory_files(tmp_path)
    with limit_file_size(1000), pytest.raises(StorageError, match="Cannot write the memory"):
        MemoryStore(tmp_path).add_takes([create_random_take("new", 1)])
    assert read_directory_files(tmp_path) == files_before


@pytest.mark.parametrize("corrupt", [lambda data: data[:-9], lambda data: bytes(len(data)), bytes])
def test_corrupt_cache_does_not_affect_takes(tmp_path, corrupt):
    MemoryStore(tmp_path).add_takes([create_random_take("old", 0), create_random_take("old", 1)])
    first_entry, second_entry = tmp_path.glob("cache/*.frames")
    second_entry.write_bytes(corrupt(first_entry.read_bytes()))
    assert read_verified_seeds(tmp_path) == {"old": [0, 1]}
    shutil.rmtree(tmp_path / "cache")
    (tmp_path / "cache").touch()
    assert read_verified_seeds(tmp_path) == {"old": [0, 1]}
