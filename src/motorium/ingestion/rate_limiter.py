"""Admission control: rejection of stale messages and of message floods."""

import math

from motorium.parameters.timeouts import INGESTION_TICK_PERIOD_S
from motorium.utils.staleness import SuspensionDetector

_MAX_AGE_S = 0.5  # Time that a message may wait in the receive queue.
_CATCH_UP_MAX_AGE_S = 0.05  # The limit after a stale message, or the queue would never empty.
_CATCH_UP_DURATION_S = 1.0  # How long that lower limit applies.
_MAX_TICK_GAP_S = 2 * INGESTION_TICK_PERIOD_S  # A longer gap means a suspended process.
_DRAIN_DURATION_S = 0.2  # The transport then delivers its buffered messages within this time.
_MAX_RATE_HZ = 250.0  # The sustained frame rate that the later stages can process.
_MAX_BURST_FRAME_COUNT = 250.0  # What they can process at once.
_MAX_CPU_FRACTION = 0.3  # The fraction of one core that input processing may use.


class MessageAgeFilter:
    """Filters live messages by receipt time, so that the clocks of two hosts need not agree.

    A suspended process receives old messages as new ones; `record_tick` detects that.
    """

    def __init__(self, now: float) -> None:
        self._catch_up_end_time = -math.inf
        self._suspension = SuspensionDetector(_MAX_TICK_GAP_S, _DRAIN_DURATION_S)
        self.record_tick(now)

    def record_tick(self, now: float) -> None:
        """Record that the process ran at monotonic time `now`. Call at 2 Hz or more."""
        self._suspension.record_tick(now)
        self._now = now

    def accept_message(self, age_s: float) -> bool:
        """Return whether a message received `age_s` before the last tick may be used."""
        if age_s > (_CATCH_UP_MAX_AGE_S if self._now < self._catch_up_end_time else _MAX_AGE_S):
            self._catch_up_end_time = self._now + _CATCH_UP_DURATION_S
            return False
        return not self._suspension.is_recently_suspended(self._now)


class RateLimiter:
    """A token bucket, which keeps a flood from building a backlog."""

    def __init__(self) -> None:
        self._tokens, self._refill_time = _MAX_BURST_FRAME_COUNT, -math.inf

    def refill_tokens(self, now: float) -> float:
        """Refill the bucket up to monotonic time `now`, and return the frames that may pass."""
        new_tokens = (now - self._refill_time) * _MAX_RATE_HZ
        self._tokens = min(self._tokens + new_tokens, _MAX_BURST_FRAME_COUNT)
        self._refill_time = now
        return self._tokens

    def consume_tokens(self, frame_count: int, cpu_time_s: float) -> None:
        """Charge a message by the frames that it forwarded or its CPU time, whichever is more."""
        self._tokens -= max(frame_count, cpu_time_s * _MAX_RATE_HZ / _MAX_CPU_FRACTION)
