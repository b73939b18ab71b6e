"""How far ahead a change of motion must start, so that it reaches the controllers in time."""

from collections import deque
from collections.abc import Sequence

MAX_JOIN_DELAY_S = 0.4  # Bounds how much a slow host or link postpones a stop.
# Where nothing limits a step of the command, a change outlasts an unforeseen stall of this length.
LINK_STALL_MARGIN_S = 0.3

_SEND_SAMPLE_COUNT = 10  # The renewals of one second.
_MAX_RECENT_SEND_LATENCY_S = 0.06  # Bounds the effect of a stall that has passed.
_RETRY_FACTOR = 1.5  # Times the latency of a window that was retracted twice.
_DELIVERY_HISTORY_S = 5.0  # A link counts as slow for this long after a delayed window.
_DELIVERY_MARGIN_FACTOR = 2.0  # Delays are heavy-tailed, so the next may exceed all recent ones.
_HARMLESS_LATENESS_S = 0.005  # At 100 rad/s^2, a change that is this late steps by 1 mrad.
_FULL_SPEED_DELAY_S = 0.03  # On a slower link, the speed of live mirroring falls in proportion.
_MAX_MIRRORING_DELAY_S = MAX_JOIN_DELAY_S / _DELIVERY_MARGIN_FACTOR  # Beyond it, no margin remains.


class LatencyMonitor:
    """The recent latencies of the host and of the link. Without any, a change starts at once.

    The host's latency needs no margin, because the host retracts a window that it has delayed.

    Attributes:
        can_command_step: A late window would reach the joints as a step, since nothing limits it.
    """

    def __init__(self) -> None:
        self._send_latencies_s = deque([0.0], maxlen=_SEND_SAMPLE_COUNT)
        self._delivery_delays = deque[tuple[float, float]]()  # The time and the delay of each.
        self._retry_latency_s = self._delivery_delay_s = 0.0
        self.can_command_step = False

    def record_send_latency(self, latency_s: float) -> None:
        """Record how long the host took to compute and serialize a window."""
        self._send_latencies_s.append(latency_s)
        self._retry_latency_s = 0.0

    def record_repeated_retraction(self) -> None:
        """Record that a retry was also too late: the host is slow, and did not merely stall."""
        self._retry_latency_s = _RETRY_FACTOR * self._send_latencies_s[-1]

    def record_delivery_delays(self, delays_s: Sequence[float], now: float) -> None:
        """Record how long the controllers took to start windows after they were sent.

        An old delay applies until a new one replaces it. It then no longer holds live mirroring,
        whose windows measure the link again.
        """
        history = self._delivery_delays
        if delays_s:
            history.append((now, max(delays_s)))
        while len(history) > 1 and now - history[0][0] > _DELIVERY_HISTORY_S:
            history.popleft()
        self._delivery_delay_s = max((delay_s for _, delay_s in history), default=0.0)
        if history and now - history[-1][0] > _DELIVERY_HISTORY_S:
            self._delivery_delay_s = min(self._delivery_delay_s, _MAX_MIRRORING_DELAY_S)

    def get_join_delay_s(self, is_braking: bool = False) -> float:
        """Return for how long a window that is computed now must repeat the previous one.

        Args:
            is_braking: The window is the fastest stop, which does not wait for a possible stall.
        """
        recent_latency_s = min(max(self._send_latencies_s), _MAX_RECENT_SEND_LATENCY_S)
        send_latency_s = max(recent_latency_s, self._retry_latency_s)
        delivery_delay_s = _DELIVERY_MARGIN_FACTOR * self._delivery_delay_s
        if self.can_command_step and not is_braking:
            delivery_delay_s = max(delivery_delay_s, LINK_STALL_MARGIN_S)
        return min(send_latency_s + delivery_delay_s, MAX_JOIN_DELAY_S)

    def get_send_timeout_s(self, join_delay_s: float) -> float:
        """Return the host's latency beyond which a window with `join_delay_s` would be late."""
        delivery_delay_s = min(self._delivery_delay_s, _MAX_MIRRORING_DELAY_S)
        return join_delay_s - delivery_delay_s + _HARMLESS_LATENESS_S

    def get_mirroring_scale(self) -> float:
        """Return the factor for the speed of live mirroring, from 1 to 0 for a hold."""
        delay_s = max(self._delivery_delay_s, _FULL_SPEED_DELAY_S)
        return _FULL_SPEED_DELAY_S / delay_s if delay_s <= _MAX_MIRRORING_DELAY_S else 0.0
