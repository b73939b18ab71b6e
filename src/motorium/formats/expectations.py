"""The expectations file: the events that a recording must yield, and the robot's goals."""

from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import Field

from motorium.errors import RecordingError
from motorium.formats.events import read_events
from motorium.formats.line_reader import read_lines
from motorium.messages import ActionEvent, ErrorCode
from motorium.utils.schema import Schema, require_value
from motorium.utils.yaml_io import format_yaml, parse_yaml

DEFAULT_TOLERANCE_S = 1.0  # Further takes seldom move a confident event's bounds this far.
_TIME_DECIMAL_COUNT = 2  # Finer than a tracker's frame period.
_MAX_FILE_LENGTH = 20_000_000  # In characters. A day of events takes a tenth of this.
_RESULT_NAMES = tuple(code.name for code in ErrorCode)

type _ResultName = Annotated[
    str, require_value(f"one of {', '.join(_RESULT_NAMES)}", _RESULT_NAMES.__contains__)
]


class EventRecord(Schema):
    """The compared fields of an event. Its bounds are in seconds on the recording's clock."""

    kind: Literal["action", "routine", "task"] = "action"
    action: str
    object: str = ""
    start: float
    end: float

    @classmethod
    def from_event(cls, event: ActionEvent) -> Self:
        """Drop the confidence and the time of detection, which change with every take."""
        names = {"kind": event.kind, "action": event.action, "object": event.object}
        bounds = {key: round(getattr(event, key), _TIME_DECIMAL_COUNT) for key in ("start", "end")}
        return cls.validate_document(names | bounds)

    def __str__(self) -> str:
        label = self.action if self.kind == "action" else f"the {self.kind} {self.action}"
        label += f" with {self.object}" if self.object else ""
        return f"{label} from {self.start:.2f} to {self.end:.2f} s"


class GoalRecord(Schema):
    """One goal of the robot. Only a successful routine, task or object action has `steps`."""

    action: str
    result: _ResultName
    steps: tuple[str, ...] = ()

    def __str__(self) -> str:
        steps = f" ({', '.join(self.steps)})" if self.steps else ""
        return f"the goal {self.action}{steps} with result {self.result}"


class Expectations(Schema):
    """The outcome of one replay.

    Attributes:
        tolerance: The maximum difference of an event's start or end, in seconds.
        goals: In the order in which they started. None if they are not compared.
    """

    tolerance: Annotated[float, Field(ge=0)] = DEFAULT_TOLERANCE_S
    events: tuple[EventRecord, ...]
    goals: tuple[GoalRecord, ...] | None = None


def read_expectations(path: Path) -> Expectations:
    """Read an expectations file, or the JSON lines of `motorium spot`, which have no goals.

    Raises:
        RecordingError: The file is unreadable, malformed or too long.
    """
    lines, length = [], 0
    for line in read_lines(path):
        lines.append(line)
        if (length := length + len(line)) > _MAX_FILE_LENGTH:
            raise RecordingError(f"The file exceeds {_MAX_FILE_LENGTH:,} characters.", path)
    text = "".join(lines)
    try:
        if text.lstrip()[:1] in ("", "{"):
            return Expectations(events=tuple(map(EventRecord.from_event, read_events(path))))
        return Expectations.validate_document(parse_yaml(text.encode(), as_text=True))
    except ValueError as error:
        raise RecordingError(f"Invalid expectations: {error}.", path) from None


def format_expectations(expectations: Expectations) -> str:
    """Serialize `expectations` as YAML, with one line for each event."""
    lists = expectations.model_dump(mode="json", exclude_defaults=True, exclude={"tolerance"})
    return format_yaml({"tolerance": expectations.tolerance, **lists})
