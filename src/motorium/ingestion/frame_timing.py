"""Plausibility of the order and the unit of a stream's times."""

import math

from motorium.ingestion.stream_problem import Severity, StreamProblem
from motorium.messages import Observation, Skeleton
from motorium.utils.input_limits import MAX_FRAME_RATE_HZ

_MAX_FRAME_PERIOD_S = 0.9  # A tracker is faster.
_MIN_SKELETON_COUNT = 4  # Fewer show no trend.
_MIN_REWIND_COUNT = 3  # A restarted tracker or two joined sessions cause fewer.
_MAX_REWIND_FRACTION = 0.25  # Of all steps. Shuffled frames give 0.5, and reversed ones 1.
_MAX_QUIET_REWIND_FRACTION = 0.02  # Of all steps. A looping recording gives less.
_UNIT_ADVICE = (
    "time must be in seconds. For a CSV, name the column time_ms, time_us or time_ns, or give its"
    " unit in a layout, as in `columns: {time_unit: d}` for a spreadsheet's days."
)


class FrameTiming:
    """Counts the steps in the selected person's time, in constant memory.

    It also sees the skeletons that the selector drops for being early or too frequent.
    """

    def __init__(self) -> None:
        self._person_id: str | None = None
        self._source = ""
        self._skeleton_count, self._min_stamp, self._max_stamp = 0, math.inf, -math.inf
        self._step_count = self._rewind_count = self._long_step_count = 0
        self._last_stamp = math.nan

    def add_frame(self, skeleton: Skeleton, observation: Observation | None) -> None:
        """Count a skeleton, with its observation if the person is selected and tracked."""
        stamp = skeleton.stamp
        if observation and skeleton.person_id == self._person_id:
            self._step_count += 1
            self._long_step_count += abs(stamp - self._last_stamp) > _MAX_FRAME_PERIOD_S
            if stamp < self._last_stamp:
                self._rewind_count += 1
        if observation:
            self._person_id, self._last_stamp = skeleton.person_id, stamp
            self._source = skeleton.input_convention.time_source
        if skeleton.joint_names and skeleton.person_id == self._person_id:
            self._skeleton_count += 1
            self._min_stamp = min(self._min_stamp, stamp)
            self._max_stamp = max(self._max_stamp, stamp)

    def find_problems(self) -> list[StreamProblem]:
        """Return the problems of the frames so far."""
        problems = (self._find_order_problem(), self._find_rate_problem())
        return [problem for problem in problems if problem]

    def _find_order_problem(self) -> StreamProblem | None:
        fraction = self._rewind_count / max(self._step_count, 1)
        if self._rewind_count < _MIN_REWIND_COUNT or fraction <= _MAX_QUIET_REWIND_FRACTION:
            return None
        # The text has no counts, so that a live stream logs it once.
        message = (
            f"Time goes back repeatedly in {self._source}; the frames must be sorted by time,"
            " oldest first."
        )
        severity = Severity.ERROR if fraction > _MAX_REWIND_FRACTION else Severity.WARNING
        return StreamProblem("order", severity, message)

    def _find_rate_problem(self) -> StreamProblem | None:
        span_s = self._max_stamp - self._min_stamp
        count = self._skeleton_count
        if count >= _MIN_SKELETON_COUNT and count - 1 > 2 * MAX_FRAME_RATE_HZ * span_s:
            message = (
                f"Time does not advance in {self._source}: {count} frames span {span_s:.2g} s;"
                f" {_UNIT_ADVICE}"
            )
            return StreamProblem("rate", Severity.ERROR, message)
        if 2 * self._long_step_count <= self._step_count:
            return None
        message = (
            f"Frames are more than {_MAX_FRAME_PERIOD_S:g} s apart in {self._source};"
            f" {_UNIT_ADVICE}"
        )
        is_always_slow = self._long_step_count == self._step_count
        return StreamProblem(
            "rate", Severity.ERROR if is_always_slow else Severity.WARNING, message
        )
