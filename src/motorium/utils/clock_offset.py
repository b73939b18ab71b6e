"""Estimation of the offset of a remote clock from the stamps of its messages."""

from collections import deque

_SAMPLE_COUNT = 50  # Enough for one message to be on time, and too few for the clocks to drift.
_MAX_DELAY_S = 0.5  # An offset that falls by more indicates that the remote clock was set back.
_MIN_SYSTEM_TIME_S = 1e9  # Simulation time starts at zero, and system time started in 1970.


class ClockOffsetEstimator:
    """Takes the offset from the recent message with the least delay.

    Args:
        follows_simulation: Take only the latest message if it is stamped in simulation time,
            which may run slowly or pause.
    """

    def __init__(self, follows_simulation: bool = True) -> None:
        self._follows_simulation = follows_simulation
        self._offsets_s = deque[float](maxlen=_SAMPLE_COUNT)

    @property
    def offset_s(self) -> float:
        """The remote clock less the local clock. Zero before the first message."""
        return max(self._offsets_s, default=0.0)

    def record_stamp(self, stamp: float, receive_time: float) -> None:
        """Record a message's `stamp` on the remote clock, and its local `receive_time`."""
        is_simulated = self._follows_simulation and stamp < _MIN_SYSTEM_TIME_S
        if is_simulated or stamp - receive_time < self.offset_s - _MAX_DELAY_S:
            self._offsets_s.clear()
        self._offsets_s.append(stamp - receive_time)
