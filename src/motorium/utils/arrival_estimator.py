"""The arrival time of a queued message, for a middleware that reports only when it was sent."""

import math

_WINDOW_DURATION_S = 1.0  # A step of either clock is forgotten after one or two windows.
_MAX_COUNTED_GAP_S = 0.1  # A stall of the reader must not end the window that reveals it.


class ArrivalEstimator:
    """Adds the least recent delay to each source time of one publisher.

    That delay includes the offset between the two hosts' clocks, so they need not agree.
    """

    def __init__(self) -> None:
        self._min_delay_s = self._previous_min_delay_s = math.inf
        self._window_duration_s = 0.0
        self._take_time = -math.inf

    def estimate_arrival_time(self, source_time: float, take_time: float) -> float:
        """Record a message, and return its arrival on the clock of `take_time`, in seconds."""
        self._window_duration_s += min(abs(take_time - self._take_time), _MAX_COUNTED_GAP_S)
        self._take_time = take_time
        if self._window_duration_s > _WINDOW_DURATION_S:
            self._previous_min_delay_s, self._min_delay_s = self._min_delay_s, math.inf
            self._window_duration_s = 0.0
        self._min_delay_s = min(self._min_delay_s, take_time - source_time)
        return source_time + min(self._min_delay_s, self._previous_min_delay_s)
