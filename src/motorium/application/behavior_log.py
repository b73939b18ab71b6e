"""The events and goals of a replay, and their comparison with an expectations file.

The offline simulator and the live player both use it, so they compare in the same way.
"""

from collections import defaultdict, deque
from collections.abc import Iterable, Iterator
from difflib import unified_diff
from itertools import zip_longest

from motorium.formats.expectations import (
    EventRecord,
    Expectations,
    GoalRecord,
    format_expectations,
)
from motorium.messages import ActionEvent, ErrorCode, MotionStatus


class BehaviorLog:
    """Accumulates what recognition and sequencing publish.

    Attributes:
        events: In the order of receipt.
        final_statuses: The result of each goal that has ended, by goal ID.
    """

    def __init__(self) -> None:
        self.events: list[ActionEvent] = []
        self.final_statuses: dict[int, MotionStatus] = {}
        self._steps_by_goal: dict[int, tuple[str, ...]] = {}

    def add_message(self, message: ActionEvent | MotionStatus) -> None:
        """Record an event, or the progress or result of a goal."""
        if isinstance(message, ActionEvent):
            self.events.append(message)
        elif message.done:
            self.final_statuses[message.ticket.goal] = message
        else:
            self._steps_by_goal[message.ticket.goal] = message.steps

    def build_expectations(self, reference: Expectations) -> Expectations:
        """Return the log in the terms of `reference`, so that only real differences remain.

        An event within the tolerance takes its counterpart's times. Goals are omitted if
        `reference` omits them.
        """
        events = _sort_by_kind(map(EventRecord.from_event, self.events))
        return Expectations(
            tolerance=reference.tolerance,
            events=tuple(_align_events(events, reference)),
            goals=None if reference.goals is None else tuple(self._iter_goals()),
        )

    def describe_mismatch(self, expected: Expectations) -> str:
        """Return the first difference from `expected` and a unified diff, or "" if none exists."""
        expected = expected.model_copy(update={"events": _sort_by_kind(expected.events)})
        actual = self.build_expectations(expected)
        summary = _describe_first_difference(expected.events, actual.events, "events")
        summary = summary or _describe_first_difference(expected.goals, actual.goals, "goals")
        if not summary:
            return ""
        lines = [format_expectations(side).splitlines() for side in (expected, actual)]
        diff = unified_diff(lines[0], lines[1], "expected", "actual", lineterm="")
        return "\n".join([summary, *diff])

    def _iter_goals(self) -> Iterator[GoalRecord]:
        for goal_id, status in sorted(self.final_statuses.items()):
            # Whether an unsuccessful goal reported its steps first depends on timing.
            is_success = status.error_code is ErrorCode.OK
            steps = self._steps_by_goal.get(goal_id, ()) if is_success else ()
            yield GoalRecord(action=status.action, result=status.error_code.name, steps=steps)


def _sort_by_kind(events: Iterable[EventRecord]) -> tuple[EventRecord, ...]:
    """Actions, routines and tasks come from different nodes, so only each kind has an order."""
    return tuple(sorted(events, key=lambda event: event.kind))


def _align_events(events: Iterable[EventRecord], reference: Expectations) -> Iterator[EventRecord]:
    """Replace each event by the next one of `reference` that has its names and similar times."""
    queues = defaultdict[tuple[str, str, str], deque[EventRecord]](deque)
    for event in reference.events:
        queues[event.kind, event.action, event.object].append(event)
    for event in events:
        queue, aligned_event = queues[event.kind, event.action, event.object], event
        while queue and queue[0].start - event.start <= reference.tolerance:
            candidate = queue.popleft()
            offsets_s = (candidate.start - event.start, candidate.end - event.end)
            if max(map(abs, offsets_s)) <= reference.tolerance:
                aligned_event = candidate
                break
        yield aligned_event


def _describe_first_difference(
    expected: Iterable[object] | None, actual: Iterable[object] | None, noun: str
) -> str:
    for left, right in zip_longest(expected or (), actual or (), fillvalue=f"no more {noun}"):
        if left != right:
            return f"Expected {left}, but saw {right}."
    return ""
