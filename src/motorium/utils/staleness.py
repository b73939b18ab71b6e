"""Detection of messages that were delayed in transit or by a suspended receiver."""

import math

_RECOVERY_DURATION_S = 1.0  # A stream that runs at its normal rate this long was only paused.


class LagEstimator:
    """Estimates a stream's lag from the differences of its stamps and of its receipt times.

    A frozen process or a cut link delays messages, and then delivers them in a burst. No clocks
    are compared, so the stream may come from another host, a simulation or a bag.
    """

    def __init__(self, max_lag_s: float) -> None:
        self._max_lag_s = max_lag_s
        self._last_stamp, self._last_receipt_time = math.inf, 0.0
        self._lag_s = self._steady_duration_s = 0.0

    def update_staleness(self, stamp: float, now: float) -> bool:
        """Record a message received at `now`, and return whether its lag exceeds `max_lag_s`."""
        stamp_step, receipt_step = stamp - self._last_stamp, now - self._last_receipt_time
        self._last_stamp, self._last_receipt_time = stamp, now
        if not stamp_step >= 0:  # A new stream, which lags only if it is part of the same burst.
            self._lag_s *= receipt_step < self._max_lag_s
        elif receipt_step - stamp_step > self._max_lag_s or receipt_step < stamp_step / 2:
            self._lag_s = max(self._lag_s + receipt_step - stamp_step, 0.0)
            self._steady_duration_s = 0.0
        else:
            self._steady_duration_s += stamp_step
            self._lag_s *= self._steady_duration_s < _RECOVERY_DURATION_S
        return self._lag_s > self._max_lag_s


class SuspensionDetector:
    """Detects that this process was suspended, so that newly received messages may be old.

    Args:
        max_tick_gap_s: A longer gap between ticks counts as a suspension.
        drain_duration_s: How long the transport then delivers the messages that it buffered.
    """

    def __init__(self, max_tick_gap_s: float, drain_duration_s: float) -> None:
        self._max_tick_gap_s, self._drain_duration_s = max_tick_gap_s, drain_duration_s
        self._tick_time, self._resume_time = math.inf, -math.inf

    def record_tick(self, now: float) -> None:
        """Record that the process ran at monotonic time `now`."""
        if now - self._tick_time > self._max_tick_gap_s:
            self._resume_time = now
        self._tick_time = now

    def is_recently_suspended(self, now: float) -> bool:
        """Return whether a message received at `now` may have waited through a suspension."""
        is_draining = now - self._resume_time < self._drain_duration_s
        return is_draining or now - self._tick_time > self._max_tick_gap_s
