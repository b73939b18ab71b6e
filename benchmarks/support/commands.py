"""The cost of a whole `motorium` process, and input files for it."""

import subprocess
import sys
from collections.abc import Sequence
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from benchmarks.protocol import FRAME_RATE_HZ, iter_test_poses
from benchmarks.spotting import build_action_set
from motorium.body import Motion
from motorium.formats.skeleton_csv import format_skeleton_csv

# A child inherits its parent's peak RSS, so this small process starts the command and measures it.
_MEASUREMENT_SCRIPT = """
import os, sys
arguments = [sys.executable, "-m", "motorium", *sys.argv[1:]]
_, status, usage = os.wait4(os.spawnv(os.P_NOWAIT, sys.executable, arguments), 0)
print(usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)
sys.exit(status > 0)
"""


class ResourceUsage(NamedTuple):
    """The cost of one command."""

    cpu_time_s: float
    peak_memory_mb: float

    def __str__(self) -> str:
        return f"{self.cpu_time_s:.2f} s, {self.peak_memory_mb:.0f} MB"


def measure_command(*arguments: object, python: Sequence[str] = (sys.executable,)) -> ResourceUsage:
    """Run `motorium` with `arguments` in the interpreter that the command `python` starts."""
    command = [*python, "-c", _MEASUREMENT_SCRIPT, *map(str, arguments)]
    output = subprocess.check_output(command)
    return ResourceUsage(*map(float, output.splitlines()[-1].split()))


def write_motion(path: Path, motion: Motion) -> Path:
    """Write `motion` as a skeleton CSV, and return `path`."""
    path.write_text(format_skeleton_csv(motion))
    return path


def write_recording(directory: Path, duration_s: int) -> Path:
    """Write precog's test streams end to end, for `duration_s`."""
    poses = list(islice(iter_test_poses(), round(duration_s * FRAME_RATE_HZ)))
    times = [index / FRAME_RATE_HZ for index in range(len(poses))]
    return write_motion(directory / f"{duration_s}.csv", Motion.from_frames(times, poses))


def write_label_index(directory: Path, action_count: int) -> Path:
    """Write three real takes of each of `action_count` actions, and return their index."""
    rows = ["file,action\n"]
    for action, takes in build_action_set(action_count).items():
        for index, take in enumerate(takes):
            take_path = write_motion(directory / f"{action} {index}.csv", take)
            rows.append(f"{take_path.name},{action}\n")
    index_path = directory / f"index {action_count}.csv"
    index_path.write_text("".join(rows))
    return index_path
