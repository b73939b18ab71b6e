"""The JSON lines that `motorium spot --json` prints, read as the expected result of a replay."""

import json
from collections.abc import Iterable
from itertools import zip_longest
from pathlib import Path
from typing import Any

from motorium.errors import RecordingError
from motorium.formats.line_reader import read_lines
from motorium.messages import ActionEvent

_TEXT_FIELDS = ("kind", "action")
_NUMERIC_FIELDS = ("start", "end", "announced", "confidence")
_MAX_DIFFERENCE = 1e-3  # Of times in s and of confidences; rounding errors are far smaller.


def read_events(path: Path) -> list[ActionEvent]:
    """Read one event per non-empty line.

    Raises:
        RecordingError: The file is unreadable or malformed.
    """
    events = []
    for line_number, line in enumerate(read_lines(path), start=1):
        try:
            if line.strip():
                record = json.loads(line)
                fields: dict[str, Any] = {key: str(record[key]) for key in _TEXT_FIELDS}
                fields |= {key: float(record[key]) for key in _NUMERIC_FIELDS}
                events.append(ActionEvent(**fields, object=str(record.get("object", ""))))
        except (ValueError, LookupError, TypeError, OverflowError, RecursionError):
            message = "The line is not an event as `motorium spot --json` prints it."
            raise RecordingError(message, path, line_number) from None
    return events


def difference(expected: Iterable[ActionEvent], seen: Iterable[ActionEvent]) -> str:
    """Describe the first mismatch between the `expected` and the `seen` events, or return "".

    Actions, routines and tasks come from different nodes, so order matters only within a kind.
    """
    sorted_events = (sorted(events, key=lambda event: event.kind) for events in (expected, seen))
    for reference, actual in zip_longest(*sorted_events):
        if not (reference and actual and _is_matching(reference, actual)):
            return f"Expected {_describe_event(reference)}, but saw {_describe_event(actual)}."
    return ""


def _is_matching(a: ActionEvent, b: ActionEvent) -> bool:
    return all(getattr(a, key) == getattr(b, key) for key in (*_TEXT_FIELDS, "object")) and all(
        abs(getattr(a, key) - getattr(b, key)) <= _MAX_DIFFERENCE for key in _NUMERIC_FIELDS
    )


def _describe_event(event: ActionEvent | None) -> str:
    return f"{event} at {event.announced:.2f} s" if event else "no more events"
