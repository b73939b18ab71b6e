"""The operations of `Pipeline` that need only the memory."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from motorium.errors import (
    InvalidArgumentError,
    RecordingError,
    StorageError,
    UnknownActionError,
)
from motorium.memory import Definitions, Memory, MemoryStore, normalize_name, parse_name
from motorium.memory.history import Direction
from motorium.memory.manifest import convert_schema_errors
from motorium.memory.plan_correction import StepCorrection, parse_numbered_step
from motorium.memory.plan_file import read_plan_file
from motorium.memory.plans import Plan, PlanStep, ResponseRule, parse_steps, serialize_step
from motorium.recognition import (
    TakeQualityReport,
    assess_takes,
    extract_take,
)
from motorium.scene import normalize_object_name
from motorium.utils.take_label import TakeLabel


class MemoryEditor:
    """Defines, inspects and edits the entries of the memory in the directory `memory`."""

    def __init__(self, memory: str | Path) -> None:
        self._store = MemoryStore(memory)

    @property
    def memory(self) -> Memory:
        """The latest revision of the memory."""
        return self._get_existing_store().read()

    def write(self, file: str | Path) -> Definitions:
        """Store the plans, responses and conditions of a YAML file, replacing those so named."""
        definitions = read_plan_file(Path(file))
        self._store.store_definitions(definitions, replace=True)
        return definitions

    def compose(self, name: str, steps: Sequence[str | PlanStep], kind: str = "routine") -> Memory:
        """Define a "routine" or a "task" from taught steps, replacing any of the same name."""
        entries = [
            serialize_step(step) if isinstance(step, PlanStep) else step
            for step in to_name_list(steps)
        ]
        with convert_schema_errors(f"Cannot compose {name!r}"):
            definitions = Definitions({parse_name(name): Plan(kind, (parse_steps(entries),))})
        return self._get_existing_store().store_definitions(definitions, replace=True)

    def correct(
        self,
        name: str,
        take: int | None = None,
        *,
        insert: tuple[int, str | PlanStep] | None = None,
        drop: int | None = None,
        swap: tuple[int, int] | None = None,
        replace: tuple[int, str | PlanStep] | None = None,
    ) -> Memory:
        """Insert, drop, swap or replace a step of a routine or a task. Numbers start at 1.

        Args:
            take: The demonstration to correct, by default the last.
        """
        with convert_schema_errors(f"Cannot correct {name!r}"):
            correction = StepCorrection(
                parse_numbered_step(insert), drop, swap, parse_numbered_step(replace)
            )
        return self._get_existing_store().correct_steps(name, take, correction)

    def bind(
        self,
        gesture: str,
        action: str,
        states: Iterable[str] = (),
        object: str = "",
        priority: int = 0,
        min_confidence: float = 0.0,
        cooldown: float = 0.0,
    ) -> ResponseRule:
        """Add a rule that performs `action` when `gesture` is detected while `states` are active.

        It replaces any rule with the same gesture and states. It ignores an event below
        `min_confidence`, and any for `cooldown` seconds after it has fired.
        """
        step = PlanStep(parse_name(action), normalize_object_name(object))
        required_states = frozenset(map(parse_name, to_name_list(states)))
        trigger = normalize_name(gesture)
        with convert_schema_errors(f"Cannot bind {gesture!r}"):
            rule = ResponseRule(step, trigger, required_states, priority, min_confidence, cooldown)
        self._get_existing_store().store_definitions(Definitions(responses={str(rule): rule}))
        return rule

    def verdicts(self, action: str) -> list[TakeQualityReport | None]:
        """Return a quality report per take of `action`: None if it is damaged or has an object."""
        memory, name = self.memory, normalize_name(action)
        if name not in memory.actions:
            raise UnknownActionError(action, memory.actions)
        named_takes = [(name, take) for take in memory.actions[name]]
        reports = assess_takes(memory, named_takes)
        return [reports.get(named_take) for named_take in named_takes]

    def trim(
        self, name: str, take: int, start: float | None = None, end: float | None = None
    ) -> Memory:
        """Move the bounds of a take without deleting any frame.

        Args:
            take: The 1-based take number.
            start, end: The new bounds in seconds, on the take's own clock. None keeps a bound.
        """
        memory, name = self.memory, normalize_name(name)
        stored_take = memory.get_take(name, take)
        start = stored_take.start if start is None else start
        end = stored_take.end if end is None else end
        first_stamp, last_stamp = stored_take.recording.times[[0, -1]]
        clipped_start, clipped_end = max(start, first_stamp), min(end, last_stamp)
        if not clipped_start < clipped_end:
            raise RecordingError(
                f"Take {take} of {name!r} has no frames from {start:.2f} to {end:.2f} s;"
                f" it was recorded from {first_stamp:.2f} to {last_stamp:.2f} s."
            )
        if stored_take.joint_names:
            return self._store.trim_take(name, take, clipped_start, clipped_end)
        trimmed_take = extract_take(
            TakeLabel(stored_take.skeleton_file, name, start=clipped_start, end=clipped_end),
            stored_take.build_observations(stored_take.recording),
            list(memory.conditions.values()),
            name in memory.counter_examples,
        )
        if stored_take.objects_file and not trimmed_take.objects:
            raise RecordingError(
                f"Take {take} of {name!r} has no object interaction in {start:.2f} to {end:.2f} s."
            )
        return self._store.trim_take(name, take, trimmed_take.start, trimmed_take.end)

    def select(self, name: str, take: int | None) -> Memory:
        """Fix the 1-based take of an action that is performed. None chooses it automatically."""
        return self._get_existing_store().select_take(name, take)

    def rename(self, name: str, new_name: str) -> Memory:
        """Rename an entry and every reference to it.

        If only references to `name` remain, as after a Git merge, redirect them to `new_name`.
        """
        return self._get_existing_store().rename_entry(name, new_name)

    def forget(self, name: str, take: int | None = None) -> Memory:
        """Remove an entry that nothing depends on, or only its take with this 1-based number."""
        return self._get_existing_store().forget_entry(name, take)

    def restore(self, name: str = "") -> Memory:
        """Undo the last `forget`, or the last of `name`, regardless of later edits."""
        return self._get_existing_store().restore_entry(name)

    def purge(self, name: str | None = None, take: int | None = None) -> list[Path]:
        """Forget irreversibly, and return the paths of the erased recordings.

        Also erases their cache, the undo history, and the recordings of undone takes.

        Args:
            name: A current or forgotten entry, or None for all that is forgotten.
            take: Only the current take of `name` with this 1-based number.
        """
        if name is None and take is not None:
            raise InvalidArgumentError("name", name, f"the entry that has take {take}")
        return self._get_existing_store().purge_entry(name, take)

    def undo(self) -> str:
        """Undo the last edit exactly, whichever process made it, and return its description."""
        return self._get_existing_store().apply_history(Direction.UNDO)

    def redo(self) -> str:
        """Redo the last undone edit, and return its description."""
        return self._get_existing_store().apply_history(Direction.REDO)

    def list_edits(self, undone: bool = False) -> list[str]:
        """Describe the edits that `undo` would revert, in order; if `undone`, those of `redo`."""
        direction = Direction.REDO if undone else Direction.UNDO
        return list(self._get_existing_store().iter_history(direction))

    def _get_existing_store(self) -> MemoryStore:
        if not self._store.exists():
            raise StorageError(
                f"There is no memory at {self._store.path}; check the path, or teach an action."
            )
        return self._store


def to_name_list[Name](names: str | Iterable[Name]) -> list[str | Name]:
    """Treat a string as one name, not as a sequence of characters."""
    return [names] if isinstance(names, str) else list(names)
