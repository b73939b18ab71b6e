"""The exceptions that Motorium raises.

Each passes all its constructor arguments to `Exception`, so that it survives pickling between
processes. Callers read the attributes and never parse a message.
"""

import reprlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

_MAX_SUGGESTION_COUNT = 20  # Keeps the message readable for a memory with many actions.
_MAX_COMPARED_NAME_LENGTH = 200  # Bounds the cost of fuzzy matching, which is quadratic.


class MotoriumError(Exception):
    """Base class of the errors that the user can correct."""


class InvalidArgumentError(MotoriumError):
    """An argument, option or goal field has an invalid value.

    Attributes:
        parameter: The name of the argument, as the caller spells it.
        value: The rejected value.
        requirement: The clause that completes "must be", with the limit or the valid choices.
    """

    def __init__(self, parameter: str, value: object, requirement: str) -> None:
        super().__init__(parameter, value, requirement)
        self.parameter, self.value, self.requirement = parameter, value, requirement

    def __str__(self) -> str:
        return f"{self.parameter} must be {self.requirement}, got {reprlib.repr(self.value)}."


class RecordingError(MotoriumError):
    """A recording, a tracker message or an index is unreadable or contains no usable motion.

    Attributes:
        message: The description of the problem, without its location.
        path: The file that has the problem, if known.
        line_number: The 1-based line in that file, if known.
    """

    def __init__(
        self, message: str, path: Path | None = None, line_number: int | None = None
    ) -> None:
        super().__init__(message, path, line_number)
        self.message, self.path, self.line_number = message, path, line_number

    def __str__(self) -> str:
        line = f"line {self.line_number}" if self.line_number else None
        location = ", ".join(str(part) for part in (self.path, line) if part)
        return f"{location}: {self.message}" if location else self.message


class StorageError(MotoriumError):
    """A memory is unreadable, or cannot store the given content."""


class ProfileError(MotoriumError):
    """A robot's profile or URDF is invalid."""


class MotionError(MotoriumError):
    """No safe trajectory can be generated for an action."""


class UnknownActionError(MotoriumError):
    """The memory has no action called `name`; it has `known_names`."""

    def __init__(self, name: str, known_names: Iterable[str]) -> None:
        self.name, self.known_names = name, tuple(known_names)
        super().__init__(name, self.known_names)

    def __str__(self) -> str:
        return f"No action is named {self.name!r}; {self.suggestion}."

    @property
    def suggestion(self) -> str:
        """A clause that lists the known names, or the most similar ones if there are many."""
        if len(self.known_names) <= _MAX_SUGGESTION_COUNT:
            return f"the known ones are: {', '.join(self.known_names) or 'none'}"
        from difflib import get_close_matches  # Slow to import.

        prefix = self.name[:_MAX_COMPARED_NAME_LENGTH]
        matches = get_close_matches(prefix, self.known_names, _MAX_SUGGESTION_COUNT, cutoff=0.0)
        return f"the nearest ones are: {', '.join(matches)}"


class GoalError(MotoriumError):
    """A goal of the live graph did not succeed. `code` names the ROS action's error code."""

    def __init__(self, message: str, code: str) -> None:
        super().__init__(message, code)
        self.message, self.code = message, code

    def __str__(self) -> str:
        return self.message


class BehaviorMismatchError(MotoriumError, AssertionError):
    """A replay's events or goals differ from its expectations. The message has the diff."""


class SilenceError(MotoriumError):
    """A request to the live graph timed out."""


@contextmanager
def add_path_to_errors(path: Path) -> Iterator[None]:
    """Attribute to `path` each `RecordingError` of the block that has no path yet."""
    try:
        yield
    except RecordingError as error:
        if error.path is not None:
            raise
        raise RecordingError(error.message, path, error.line_number) from None
