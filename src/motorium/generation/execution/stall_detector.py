"""Detection of a stall of this process, which must not be taken for a sensor's timeout."""

import math

from motorium.parameters.timeouts import HEARTBEAT_TIMEOUT_S, STATUS_PERIOD_S

_MIN_STALL_S = 2 * STATUS_PERIOD_S  # The stage is called at least once in each period.
_RECOVERY_DURATION_S = 0.5  # For the messages that were queued in a stall.


class StallDetector:
    """Extends timeouts by the duration of a stall, until its queued messages have been read.

    A stall beyond HEARTBEAT_TIMEOUT_S ends the motion in any case, and extends nothing.
    """

    def __init__(self) -> None:
        self._last_call_time = self._recovery_end_time = -math.inf
        self._stall_duration_s = 0.0

    def record_call(self, now: float) -> None:
        """Record that the stage runs at `now`."""
        if _MIN_STALL_S < (gap_s := now - self._last_call_time) < HEARTBEAT_TIMEOUT_S:
            total_s = self.extend_timeout(gap_s, self._last_call_time)  # With an unrecovered stall.
            self._stall_duration_s = min(total_s, HEARTBEAT_TIMEOUT_S)
            self._recovery_end_time = now + _RECOVERY_DURATION_S
        self._last_call_time = now

    def extend_timeout(self, timeout_s: float, now: float) -> float:
        """Return the timeout that applies at `now` instead of `timeout_s`."""
        return timeout_s + (self._stall_duration_s if now < self._recovery_end_time else 0.0)
