from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

from motorium.memory import MemoryStore
from motorium.memory import takes as take_module


def test_threads_that_load_a_take_at_once_get_the_same_motion(writable_memory, monkeypatch):
    take, barrier = MemoryStore(writable_memory).read().get_take("wave", 1), Barrier(2, timeout=60)

    def level_together(recording):
        barrier.wait()
        return recording

    monkeypatch.setattr(take_module, "level_recording", level_together)
    with ThreadPoolExecutor(2) as executor:
        first, second = executor.map(lambda _: take.motion, range(2))
    assert first is second is take.motion
