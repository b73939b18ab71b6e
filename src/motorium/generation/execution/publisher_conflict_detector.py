"""Detection of joints whose state has more than one publisher."""

import math
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from motorium.messages import JointState

_MIN_CONFLICT_DURATION_S = 2.0  # Longer than the period of a publisher at 1 Hz.
_MAX_CONFLICT_DURATION_S = 60.0  # Bounds the delay after a slow publisher has ended.
_CONFLICT_DURATION_FACTOR = 2.0  # Times the last interval, so that a slow publisher leaves no gap.


class MessageOrigin(NamedTuple):
    """What the middleware reports about a message. It may omit either identifier."""

    publisher_id: bytes | None
    sequence_number: int | None  # Increases with each message of one publisher.
    receive_time: float  # On the monotonic clock.


class PublisherConflictDetector:
    """Detects that a joint's publisher changes while its last measurement is still fresh.

    Publishers of disjoint joints do not conflict, and neither does a driver that restarts.

    Args:
        timeout_s: The time since receipt after which a measurement is stale.
    """

    def __init__(self, joint_names: Iterable[str], timeout_s: float) -> None:
        self._timeout_s = timeout_s
        self._origins = dict.fromkeys(joint_names, MessageOrigin(None, None, -math.inf))
        self._joint_name = ""
        self._detection_time = self._end_time = -math.inf

    def record_message(self, state: JointState, origin: MessageOrigin) -> None:
        """Record the origin of each valid measurement in `state`, in order of receipt."""
        if len(state.positions) != len(state.joint_names):
            return
        is_finite = np.isfinite(state.positions).tolist()
        for name, is_valid in zip(state.joint_names, is_finite, strict=True):
            if is_valid and (previous := self._origins.get(name)):
                is_fresh = origin.receive_time - previous.receive_time <= self._timeout_s
                if is_fresh and _has_publisher_changed(previous, origin):
                    self._extend_conflict(name, origin.receive_time)
                self._origins[name] = origin

    def find_conflicting_joint(self, now: float) -> str | None:
        """Return the name of a joint that has several publishers, or None."""
        return self._joint_name if now < self._end_time else None

    def _extend_conflict(self, joint_name: str, now: float) -> None:
        duration_s = _CONFLICT_DURATION_FACTOR * (now - self._detection_time)
        if not _MIN_CONFLICT_DURATION_S < duration_s <= _MAX_CONFLICT_DURATION_S:
            duration_s = _MIN_CONFLICT_DURATION_S
        self._joint_name, self._detection_time = joint_name, now
        self._end_time = max(self._end_time, now + duration_s)


def _has_publisher_changed(previous: MessageOrigin, current: MessageOrigin) -> bool:
    if previous.publisher_id or previous.sequence_number is None or current.sequence_number is None:
        return previous.publisher_id != current.publisher_id
    return current.sequence_number <= previous.sequence_number
