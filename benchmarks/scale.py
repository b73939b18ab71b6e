"""The cost of commands with ten times as many actions, or a recording ten times as long.

The takes and the recordings are real. Each cost is that of the whole process.
"""

from collections.abc import Iterator, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.protocol import PRECOG, load_clip
from benchmarks.support.commands import (
    measure_command,
    write_label_index,
    write_motion,
    write_recording,
)
from benchmarks.support.options import create_parser
from benchmarks.support.tables import Row, print_table

SCALE_FACTOR = 10
ACTION_COUNT = 50
RECORDING_DURATION_S = 360


def compare_commands(title: str, commands: Sequence[Sequence[object]]) -> Row:
    """Run the small and the large one of `commands`, and return their costs and ratios."""
    small, large = (measure_command(*command) for command in commands)
    time_ratio = large.cpu_time_s / small.cpu_time_s
    memory_ratio = large.peak_memory_mb / small.peak_memory_mb
    return title, small, large, f"{time_ratio:.1f} / {memory_ratio:.1f}"


def iter_rows(directory: Path, action_count: int, duration_s: int) -> Iterator[Row]:
    factors = (1, SCALE_FACTOR)
    memories = [f"--memory={directory / str(factor)}" for factor in factors]
    indices = [write_label_index(directory, factor * action_count) for factor in factors]
    recordings = [write_recording(directory, factor * duration_s) for factor in factors]
    clip = write_motion(directory / "clip.csv", load_clip(PRECOG.test_labels[0]))
    yield compare_commands(
        f"`teach --index`, {action_count} actions",
        [("teach", "--index", *pair) for pair in zip(indices, memories, strict=True)],
    )
    for command in (["list"], ["recognize", clip], ["spot", recordings[0]]):
        yield compare_commands(
            f"`{command[0]}`, {action_count} actions", [(*command, memory) for memory in memories]
        )
    yield compare_commands(
        f"`spot`, {duration_s} s", [("spot", path, memories[0]) for path in recordings]
    )


def main() -> None:
    options = create_parser(__doc__).parse_args()
    sizes = (2, 3) if options.quick else (ACTION_COUNT, RECORDING_DURATION_S)
    with TemporaryDirectory() as directory:
        print_table(
            "CPU time and peak memory",
            ["Command", "Small", f"{SCALE_FACTOR} times as large", "Ratio of time / memory"],
            iter_rows(Path(directory), *sizes),
        )


if __name__ == "__main__":
    main()
