"""Single-value messages, which ROS carries as the `data` field of a `std_msgs` type."""

from typing import NamedTuple


class PendingAction(NamedTuple):
    """The gesture that recognition is about to emit. Empty for none."""

    action: str


class TeachingState(NamedTuple):
    """Whether a `teach` goal is active."""

    is_active: bool


class Readiness(NamedTuple):
    """Whether a command would reach a connected robot."""

    is_ready: bool
