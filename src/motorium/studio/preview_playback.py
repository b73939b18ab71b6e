"""Looping clips that the page plays locally: a stored take, or the preview of a trajectory."""

import time
from bisect import bisect_left
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Self

from motorium.formats.trajectory_export import Performance
from motorium.messages import Observation
from motorium.studio.view_state import RobotViewState

_FINAL_HOLD_S = 0.7  # Makes the end of each loop visible.


@dataclass(frozen=True, eq=False)
class LoopingClip[Frame]:
    """A clip that loops from its construction on.

    Attributes:
        sample_frame: Returns the frame at a time in [0, duration_s].
        note: A sentence for the caption, or empty.
    """

    title: str
    duration_s: float
    sample_frame: Callable[[float], Frame]
    note: str = ""
    _start_time: float = field(default_factory=time.monotonic)

    @property
    def elapsed_s(self) -> float:
        """The time within the current loop."""
        loop_period_s = self.duration_s + _FINAL_HOLD_S
        return min((time.monotonic() - self._start_time) % loop_period_s, self.duration_s)

    @property
    def current_frame(self) -> Frame:
        """The frame at `elapsed_s`."""
        return self.sample_frame(self.elapsed_s)

    def freeze_at(self, time_s: float) -> Self:
        """Return a clip that always has the frame at `time_s`."""
        return replace(self, sample_frame=lambda _: self.sample_frame(time_s))


def build_person_clip(title: str, frames: Sequence[Observation]) -> LoopingClip[Observation]:
    """Return a clip of `frames`, with time measured from the first one."""
    times = [frame.stamp - frames[0].stamp for frame in frames]
    return LoopingClip(
        title, times[-1], lambda time_s: frames[bisect_left(times, time_s, hi=len(times) - 1)]
    )


def build_robot_clip(title: str, performance: Performance) -> LoopingClip[RobotViewState]:
    """Return a clip of the robot executing `performance`."""

    def sample_state(time_s: float) -> RobotViewState:
        return RobotViewState(performance.sample(time_s)[0], *performance.scene(time_s))

    return LoopingClip(title, performance.ends, sample_state, str(performance.tempo))
