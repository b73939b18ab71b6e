"""Blocking wait for a condition that no event announces."""

import time
from collections.abc import Callable

from motorium.errors import SilenceError

_POLL_PERIOD_S = 0.02  # Short compared with DDS discovery and with process start-up.


def wait_until(
    condition: Callable[[], object],
    description: str,
    timeout_s: float,
    sleep: Callable[[float], object] = time.sleep,
) -> None:
    """Poll `condition` until it is true.

    Args:
        description: The awaited event, which completes "waiting for" in the error message.
        sleep: Called with _POLL_PERIOD_S between polls. It may return early, do work or raise.

    Raises:
        SilenceError: `condition` is still false after `timeout_s`.
    """
    deadline = time.monotonic() + timeout_s
    while not condition():
        if time.monotonic() > deadline:
            raise SilenceError(f"Timed out after {timeout_s:g} s waiting for {description}.")
        sleep(_POLL_PERIOD_S)
