"""The interface of the five stages."""

from collections.abc import Sequence
from typing import ClassVar, Protocol


class Stage[Input, Output](Protocol):
    """A state machine without ROS or I/O: messages and time go in, and messages come out.

    `now` is the time of receipt in seconds, on a monotonic clock. The host delivers each output
    according to its type.

    Attributes:
        TICK_PERIOD_S: The period at which the host calls `tick`.
    """

    TICK_PERIOD_S: ClassVar[float]

    def handle(self, message: Input, now: float) -> Sequence[Output]:
        """Process one input message."""

    def tick(self, now: float) -> Sequence[Output]:
        """Check the timeouts, and return the periodic outputs."""
