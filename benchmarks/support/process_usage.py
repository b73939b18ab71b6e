"""CPU time and memory of running processes. It is independent of Motorium's version."""

import os
from collections.abc import Iterator
from pathlib import Path


def read_cpu_time_s(pid: int) -> float:
    """Return the CPU time of a process, summed over its threads."""
    paths = Path(f"/proc/{pid}/task").glob("*/schedstat")
    return sum(int(path.read_text().split()[0]) for path in paths) / 1e9


def read_resource_usage() -> tuple[float, float]:
    """Return the CPU time in seconds and the resident memory in MB of all descendant processes.

    File-backed pages are excluded, because the kernel evicts those that are unused.
    """
    cpu_time_s, page_count = 0.0, 0
    for pid in _iter_descendant_pids(os.getpid()):
        cpu_time_s += read_cpu_time_s(pid)
        resident, file_backed = map(int, Path(f"/proc/{pid}/statm").read_text().split()[1:3])
        page_count += resident - file_backed
    return cpu_time_s, page_count * os.sysconf("SC_PAGE_SIZE") / 1e6


def _iter_descendant_pids(pid: int) -> Iterator[int]:
    for path in Path(f"/proc/{pid}/task").glob("*/children"):
        for child_pid in map(int, path.read_text().split()):
            yield child_pid
            yield from _iter_descendant_pids(child_pid)
