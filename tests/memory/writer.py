"""Writer processes for the durability tests: `writer.py SCENARIO DIRECTORY [NAME]`."""

import os
import resource
import shutil
import signal
import sys
from itertools import count
from pathlib import Path

import numpy as np

from motorium.body import Joint, Motion
from motorium.errors import StorageError
from motorium.memory import MemoryStore, NewTake, atomic_write
from motorium.memory.history import Direction

FILE_SIZE_STEP_BYTES = 3000  # Less than a take file, so that each file is cut at several offsets.


def create_random_take(name, seed):
    """Create a take whose frames are determined by `seed`, which is stored as its subject."""
    points = np.random.default_rng(seed).normal(size=(5, len(Joint), 3))
    return NewTake(name, Motion(np.arange(5.0), points), 0, 4, str(seed))


def add_two_takes(store):
    store.add_takes([create_random_take("old", 1), create_random_take("new", 2)])


def kill_at_line(line_index):
    """Kill this process when it has executed `line_index` lines of `atomic_write`."""
    line_counter = count()

    def trace_line(frame, event, _):
        if event == "line" and next(line_counter) == line_index:
            os.kill(os.getpid(), signal.SIGKILL)
        return trace_line if frame.f_code.co_filename == atomic_write.__file__ else None

    sys.settrace(trace_line)


def kill_at_file_size(step_count):
    """Kill this process when a file exceeds `step_count` times FILE_SIZE_STEP_BYTES."""
    signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    resource.setrlimit(resource.RLIMIT_FSIZE, (FILE_SIZE_STEP_BYTES * step_count,) * 2)


def kill_writers(directory, write, inject_fault):
    """Call `write` on sibling copies of `directory`, killing each writer at a different point."""
    for index in count():
        copy = shutil.copytree(directory, f"{directory}_{inject_fault.__name__}_{index}")
        if not (child_pid := os.fork()):
            inject_fault(index)
            write(MemoryStore(copy))
            os._exit(0)
        if not os.WIFSIGNALED(os.waitpid(child_pid, 0)[1]):
            break


def write_until_killed(directory):
    for inject_fault in (kill_at_line, kill_at_file_size):
        kill_writers(directory, add_two_takes, inject_fault)


def undo_until_killed(directory):
    kill_writers(directory, lambda store: store.apply_history(Direction.UNDO), kill_at_line)


def write_forever(directory, name):
    """Add takes indefinitely, printing the seed of each after its commit."""
    for seed in count():
        MemoryStore(directory).add_takes([create_random_take(name, seed)])
        print(seed, flush=True)


def write_to_full_disk(mount_point):
    """Write with one more free page each time, and copy the memory off the disk after each."""
    store = MemoryStore(Path(mount_point, "memory"))
    store.add_takes([create_random_take("old", 0)])
    filler_path = Path(mount_point, "filler")
    for free_page_count in count():
        usage = os.statvfs(mount_point)
        filler_path.write_bytes(bytes((usage.f_bavail - free_page_count) * usage.f_frsize))
        try:
            add_two_takes(store)
        except StorageError as error:
            print(error)
        else:
            return
        finally:
            filler_path.unlink()
            shutil.copytree(store.path, f"{mount_point}_{free_page_count}")


if __name__ == "__main__":
    globals()[sys.argv[1]](*sys.argv[2:])
