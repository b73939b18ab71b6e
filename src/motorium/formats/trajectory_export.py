"""The result of `perform`, and its export to a CSV file or a bag."""

import csv
import io
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from operator import itemgetter
from pathlib import Path
from typing import NamedTuple

import numpy as np

from motorium.errors import MotoriumError
from motorium.messages import NO_OBJECTS, UNCHANGED_TEMPO, BaseVelocity, Grip, Objects, TempoReport
from motorium.robot.trajectory import Trajectory
from motorium.scene import HAND_SIDES
from motorium.utils.array_math import FloatArray
from motorium.utils.atomic_output import write_outputs

EXPORT_SUFFIXES = (".yaml", ".yml", ".gif")
_COMMAND_HEADER = ["time", "ahead", "left", "turn", *(f"{hand}_holds" for hand in HAND_SIDES)]
_MAX_HEADER_LENGTH = 100_000  # Characters read from an existing file to compare its header.
_TIME_TOLERANCE_S = 1e-6  # Absorbs rounding in the snapshots' times.


class SceneSnapshot(NamedTuple):
    """The `base` pose (x and y in meters, heading in radians) and the `objects` at one time."""

    base: FloatArray
    objects: Objects


@dataclass(frozen=True, eq=False)
class Performance(Trajectory):
    """A joint trajectory, with its commands and scene states if it was simulated among objects.

    Attributes:
        commands: The base and gripper commands, each with its time in seconds.
        scenes: The scene snapshots, each with its time in seconds.
        tempo: What the robot's limits did to the timing of the gestures.
    """

    commands: tuple[tuple[float, BaseVelocity | Grip], ...] = ()
    scenes: tuple[tuple[float, SceneSnapshot], ...] = ()
    tempo: TempoReport = UNCHANGED_TEMPO

    @property
    def ends(self) -> float:
        """The time in seconds at which the joints, the base and the grippers have all finished."""
        return max([self.duration, *(time for time, _ in self.commands[-1:])])

    def scene(self, time: float) -> SceneSnapshot:
        """Return the latest snapshot at `time` seconds, or the first if `time` precedes all."""
        if not self.scenes:
            return SceneSnapshot(np.zeros(3), NO_OBJECTS)
        next_index = bisect_right(self.scenes, time + _TIME_TOLERANCE_S, key=itemgetter(0))
        return self.scenes[max(next_index - 1, 0)][1]


def write_performance(path: Path, performance: Performance, storage: str = "mcap") -> list[Path]:
    """Write a new bag or, if `path` ends in `.csv`, a `time` column and one column per joint.

    With a CSV, the commands go to a `.commands.csv` file in the same directory.

    Returns:
        The paths that were written.

    Raises:
        MotoriumError: `path` has one of the `EXPORT_SUFFIXES`, or exists with other content.
    """
    if path.suffix.lower() in EXPORT_SUFFIXES:
        raise MotoriumError(f"A trajectory needs a .csv or bag path; `export` writes {path.name}.")
    if path.suffix.lower() != ".csv":
        _write_bag(path, performance, storage)
        return [path]
    commands_path = path.with_suffix(".commands.csv")
    headers = {path: ["time", *performance.joint_names]}
    if performance.commands:
        headers[commands_path] = _COMMAND_HEADER
    for output_path, header in headers.items():
        if not _is_replaceable(output_path, header):
            raise MotoriumError(
                f"Refusing to overwrite {output_path}: its header does not match the expected"
                f" columns ({', '.join(header[:3])}, ...); delete it or choose another path."
            )
    table = np.column_stack([performance.times.round(9), performance.positions])
    rows = {path: table.tolist(), commands_path: list(_iter_command_rows(performance))}
    write_outputs({file: _encode_csv(header, rows[file]) for file, header in headers.items()})
    if not performance.commands and _is_replaceable(commands_path, _COMMAND_HEADER):
        commands_path.unlink(missing_ok=True)  # An earlier motion's commands would be stale.
    return list(headers)


def _write_bag(path: Path, motion: Performance, storage: str) -> None:
    from motorium.formats.rosbag.storage import BagEntry, write_bag  # Slow to import.

    trajectory = Trajectory(motion.joint_names, motion.times, motion.positions, motion.velocities)
    commands = (
        BagEntry("/grasp" if isinstance(command, Grip) else "/cmd_vel", time, command)
        for time, command in motion.commands
    )
    write_bag(path, [BagEntry("/joint_trajectory", 0.0, trajectory), *commands], storage)


def _iter_command_rows(performance: Performance) -> Iterator[list[float]]:
    """Yield the commanded state of the base and both grippers after each command."""
    velocity = [0.0] * 3
    is_holding = dict.fromkeys(HAND_SIDES, 0)
    for time, command in performance.commands:
        if isinstance(command, Grip):
            is_holding[command.hand] = int(bool(command.object) or command.closed)
        else:
            velocity = command.twist.tolist()
        yield [round(time, 9), *velocity, *is_holding.values()]


def _is_replaceable(path: Path, header: list[str]) -> bool:
    """Return whether `path` is missing, empty, or a CSV with this `header`."""
    if not path.is_file():
        return True
    with path.open(encoding="utf-8", errors="replace", newline="") as file:
        return next(csv.reader([file.readline(_MAX_HEADER_LENGTH)]), []) in ([], header)


def _encode_csv(header: list[str], rows: Iterable[list[float]]) -> bytes:
    buffer = io.StringIO()
    csv.writer(buffer, lineterminator="\n").writerows([header, *rows])
    return buffer.getvalue().encode()
