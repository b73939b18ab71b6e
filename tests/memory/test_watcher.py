import pytest

from motorium.errors import StorageError
from motorium.memory import MemoryStore
from motorium.memory.watcher import MemoryWatcher


@pytest.fixture
def watcher(writable_memory):
    return MemoryWatcher(MemoryStore(writable_memory))


def test_write_by_another_store_is_detected_once(watcher, writable_memory):
    memory = watcher.poll_memory()
    assert watcher.poll_memory() is memory
    assert not watcher.poll_change()
    MemoryStore(writable_memory).forget_entry("bow")
    assert watcher.poll_memory().revision == memory.revision + 1
    assert [watcher.poll_change(), watcher.poll_change()] == [True, False]


def test_last_readable_revision_is_kept_until_manifest_is_repaired(watcher, writable_memory):
    memory, manifest = watcher.poll_memory(), writable_memory / "manifest.yaml"
    content = manifest.read_text()
    manifest.write_text("actions: [")
    assert watcher.poll_memory() is memory
    assert isinstance(watcher.load_error, StorageError)
    assert str(watcher.load_error) in watcher.get_diagnostics()[0]
    manifest.write_text(content)
    assert watcher.poll_memory().revision == memory.revision
    assert (watcher.load_error, watcher.get_diagnostics()) == (None, [])


def test_consumer_error_is_raised_and_recorded(watcher):
    def reject_memory(_):
        raise StorageError("Unusable.")

    with pytest.raises(StorageError) as raised:
        watcher.load_memory(reject_memory)
    assert (watcher.load_error, watcher.memory.revision) == (raised.value, 0)
    assert "wave" in watcher.load_memory(lambda memory: memory.actions)
    assert watcher.load_error is None
