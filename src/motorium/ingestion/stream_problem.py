"""A finding of the plausibility check."""

from dataclasses import dataclass
from enum import IntEnum, auto


class Severity(IntEnum):
    """What a problem does to a file and to a live stream. Every problem is reported."""

    WARNING = auto()  # Both are used.
    ERROR = auto()  # A file is rejected. A live stream is used, since the cause may be transient.
    FATAL = auto()  # The positions are no person's, so a live stream is also hidden.


@dataclass(frozen=True)
class StreamProblem:
    """One problem, of the `kind` order, rate, image, proportions, up, unit or sides."""

    kind: str
    severity: Severity
    message: str
