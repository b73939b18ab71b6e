"""Decoding of an action's goal statuses, which are thousands during live mirroring."""

import struct
from operator import itemgetter
from typing import NamedTuple

from action_msgs.msg import GoalStatus

_ACTIVE_STATUSES = (GoalStatus.STATUS_ACCEPTED, GoalStatus.STATUS_EXECUTING)
_LIST_HEADER = struct.Struct("4xI")  # The CDR header and the length.
_FIRST_STATUS = struct.Struct("=16siIb")  # A goal's ID, the stamp of its acceptance, its status.
_NEXT_STATUS = struct.Struct("=16s3xiIb")  # From the second on, padding aligns the stamp.
_get_stamp = itemgetter(1, 2)


class GoalIds(NamedTuple):
    """The goals that are unfinished, and those that began and ended between two messages."""

    active: list[bytes]
    transient: list[bytes]


class GoalStatusReader:
    """Reads one action's GoalStatusArray messages, of which some may be skipped."""

    def __init__(self) -> None:
        self._latest_stamp: tuple[int, int] | None = None

    def read_goal_ids(self, data: bytes) -> GoalIds:
        """Decode a serialized message. The first one has no transient goals."""
        (count,) = _LIST_HEADER.unpack_from(data)
        if not count:
            return GoalIds([], [])
        start = _LIST_HEADER.size + _FIRST_STATUS.size
        goals = [
            _FIRST_STATUS.unpack_from(data, _LIST_HEADER.size),
            *_NEXT_STATUS.iter_unpack(data[start : start + (count - 1) * _NEXT_STATUS.size]),
        ]
        previous_stamp, self._latest_stamp = self._latest_stamp, max(map(_get_stamp, goals))
        new_goals = [goal for goal in goals if previous_stamp and goal[1:3] > previous_stamp]
        return GoalIds(
            [goal_id for goal_id, _, _, status in goals if status in _ACTIVE_STATUSES],
            [goal_id for goal_id, _, _, status in new_goals if status not in _ACTIVE_STATUSES],
        )
