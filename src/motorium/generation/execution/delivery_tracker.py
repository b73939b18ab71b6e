"""Acknowledgment of stamped windows by the states of their controller."""

import math
from collections import deque
from typing import NamedTuple

from motorium.generation.messages import TrajectoryWindow

_STAMP_TOLERANCE_S = 1e-5  # Floating-point error of a system time.
_ACKNOWLEDGMENT_TIMEOUT_S = 1.0  # A window that has not started by then was lost or rejected.
_RETRANSMISSION_DELAY_S = 0.03  # Longer than a control cycle and a round trip on a good link.
_INITIAL_DELAY_S = 0.1  # Assumed for the first window, which nothing has measured.


class _SentWindow(NamedTuple):
    stamp: float
    send_time: float
    deadline: float  # When it leaves its predecessor. Infinite for a renewal.

    @property
    def is_change(self) -> bool:
        return math.isfinite(self.deadline)


class DeliveryTracker:
    """Matches the sent windows with the controller's states. Times are on the controller's clock.

    A lost change counts as delayed until a later window arrives. A lost renewal is harmless.
    """

    def __init__(self) -> None:
        self._unacknowledged = deque[_SentWindow]()
        self._last_state_time = -math.inf
        self._delays_s = [_INITIAL_DELAY_S]

    def record_window(self, window: TrajectoryWindow, stamp: float, send_time: float) -> None:
        """Record that `window` was sent with `stamp` in its header."""
        deadline = stamp + window.join_delay_s if window.motion else math.inf
        self._unacknowledged.append(_SentWindow(stamp, send_time, deadline))

    def needs_retransmission(self, now: float) -> bool:
        """Return whether the last window seems to be lost, and would still join without a step."""
        if not self._unacknowledged:
            return False
        window = self._unacknowledged[-1]
        return window.send_time + _RETRANSMISSION_DELAY_S < now < window.deadline

    def record_state(self, state_time: float, active_stamp: float) -> None:
        """Record that at `state_time` the controller executed the window with `active_stamp`."""
        windows = self._unacknowledged
        while windows and windows[0].stamp <= active_stamp + _STAMP_TOLERANCE_S:
            window = windows.popleft()
            if window.is_change or window.stamp >= active_stamp - _STAMP_TOLERANCE_S:
                self._delays_s.append(max(self._last_state_time - window.send_time, 0.0))
        self._last_state_time = state_time

    def pop_delays_s(self, now: float) -> list[float]:
        """Return the delays since the last call, and the age of each outstanding change."""
        windows = self._unacknowledged
        ages_s = [now - window.send_time for window in windows if window.is_change]
        while windows and now - windows[0].send_time > _ACKNOWLEDGMENT_TIMEOUT_S:
            windows.popleft()
        delays_s, self._delays_s = self._delays_s + ages_s, []
        return delays_s
