"""Corrections of one demonstrated or written step sequence of a routine or a task."""

from collections.abc import Sequence
from dataclasses import dataclass

from motorium.errors import InvalidArgumentError, StorageError
from motorium.memory.plans import MAX_STEP_COUNT, PlanStep, parse_step, serialize_step


@dataclass(frozen=True)
class StepCorrection:
    """One edit, with steps numbered from 1. Exactly one of the attributes is set.

    Attributes:
        insert: The number that the new step will have, and that step.
        drop: The number of the step to remove.
        swap: The numbers of two steps that exchange their positions.
        replace: The number of a step, and the step that takes its position.
    """

    insert: tuple[int, PlanStep] | None = None
    drop: int | None = None
    swap: tuple[int, int] | None = None
    replace: tuple[int, PlanStep] | None = None

    def __post_init__(self) -> None:
        if len(names := [name for name, value in vars(self).items() if value is not None]) != 1:
            raise InvalidArgumentError("correction", names, "one of insert, drop, swap and replace")

    @property
    def new_steps(self) -> tuple[PlanStep, ...]:
        """The step that the correction adds, if any."""
        return tuple(step for _, step in filter(None, [self.insert, self.replace]))

    def apply_to(self, original_steps: Sequence[PlanStep]) -> list[PlanStep]:
        """Return the corrected steps.

        Raises:
            InvalidArgumentError: A step number is out of range.
            StorageError: No step would remain, or there would be too many.
        """
        steps = list(original_steps)
        if self.insert:
            steps.insert(_to_index("insert", self.insert[0], len(steps) + 1), self.insert[1])
        elif self.replace:
            steps[_to_index("replace", self.replace[0], len(steps))] = self.replace[1]
        elif self.swap:
            first, second = (_to_index("swap", number, len(steps)) for number in self.swap)
            steps[first], steps[second] = steps[second], steps[first]
        elif self.drop is not None:
            del steps[_to_index("drop", self.drop, len(steps))]
        if not 0 < len(steps) <= MAX_STEP_COUNT:
            message = f"The step count must be 1 to {MAX_STEP_COUNT}, but would be {len(steps)}."
            raise StorageError(message)
        return steps


def parse_numbered_step(pair: tuple[int, str | PlanStep] | None) -> tuple[int, PlanStep] | None:
    """Validate and normalize a step, or its name, with its number. Raises `ValueError`."""
    if pair is None:
        return None
    number, step = pair
    return number, parse_step(serialize_step(step) if isinstance(step, PlanStep) else {"do": step})


def _to_index(parameter: str, number: int, count: int) -> int:
    if not 1 <= number <= count:
        raise InvalidArgumentError(parameter, number, f"a step number from 1 to {count}")
    return number - 1
