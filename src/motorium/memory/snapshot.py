"""Immutable snapshot of one revision of a memory."""

import logging
import shlex
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain
from pathlib import Path

from motorium.errors import RecordingError, StorageError, UnknownActionError
from motorium.memory.built_in_goals import BUILT_IN_GOALS, HOME
from motorium.memory.names import build_name_conflict_error, normalize_name
from motorium.memory.plans import Plan, ResponseRule, list_references
from motorium.memory.takes import Take, check_take_number
from motorium.scene import Interaction, ProximityCondition


@dataclass(frozen=True)
class DisabledEntry:
    """A stored plan or response that cannot be used, typically after a Git merge.

    Attributes:
        reason: The root cause, which may be in an entry that `definition` references.
        missing_name: The undefined name, if that is the cause.
    """

    definition: Plan | ResponseRule
    reason: str
    missing_name: str = ""


@dataclass(frozen=True)
class Memory:
    """All entries, in the order in which they were taught. Names are unique across entry types.

    Takes are loaded on first use. A damaged take is logged once, and omitted everywhere except
    from `actions`, `counter_examples`, `takes_by_name` and `get_take`.

    Attributes:
        revision: Incremented by each write.
        forgotten_names: Names of the entries that can be restored, the most recent last.
        cache_directory: Directory for `array_cache.load_or_compute_array`.
        disabled_entries: The unusable plans and responses. `plans` and `responses` omit them.
        selected_takes: By action, the 1-based number of the take that the user chose to perform.
    """

    revision: int = 0
    actions: Mapping[str, tuple[Take, ...]] = field(default_factory=dict)
    counter_examples: Mapping[str, tuple[Take, ...]] = field(default_factory=dict)
    plans: Mapping[str, Plan] = field(default_factory=dict)
    responses: Mapping[str, ResponseRule] = field(default_factory=dict)
    conditions: Mapping[str, ProximityCondition] = field(default_factory=dict)
    forgotten_names: tuple[str, ...] = ()
    cache_directory: Path | None = field(default=None, compare=False)
    disabled_entries: Mapping[str, DisabledEntry] = field(default_factory=dict)
    selected_takes: Mapping[str, int] = field(default_factory=dict)
    _valid_takes: dict[str, tuple[Take, ...]] = field(
        default_factory=dict, init=False, compare=False
    )
    _take_errors: dict[Take, str] = field(default_factory=dict, init=False, compare=False)

    @cached_property
    def entry_types(self) -> Mapping[str, str]:
        """The type of each name: action, counter-example, routine, task, response or condition."""
        return (
            dict.fromkeys(self.actions, "action")
            | dict.fromkeys(self.counter_examples, "counter-example")
            | {
                name: definition.plan_type if isinstance(definition, Plan) else "response"
                for name, definition in self.definitions.items()
            }
            | dict.fromkeys(self.conditions, "condition")
        )

    @cached_property
    def definitions(self) -> Mapping[str, Plan | ResponseRule]:
        """All stored plans and responses, the disabled ones last."""
        disabled = {name: entry.definition for name, entry in self.disabled_entries.items()}
        return {**self.plans, **self.responses, **disabled}

    @cached_property
    def missing_names(self) -> list[str]:
        """The names that disabled entries reference, and that no entry has."""
        definitions = (entry.definition for entry in self.disabled_entries.values())
        names = dict.fromkeys(chain.from_iterable(map(list_references, definitions)))
        return [name for name in names if name not in (*self.entry_types, *self.built_in_names)]

    @cached_property
    def performable_names(self) -> list[str]:
        """The names of all actions, and of the routines and tasks that are not disabled."""
        return [*self.actions, *self.plans]

    @cached_property
    def built_in_names(self) -> list[str]:
        """The names of the built-in goals that no action, routine or task shadows."""
        taught_names = {*self.actions, *self.definitions}
        return [name for name in BUILT_IN_GOALS if name not in taught_names]

    @cached_property
    def goal_names(self) -> list[str]:
        """The names that a goal or a step may have."""
        return [*self.performable_names, *self.built_in_names]

    @cached_property
    def takes_by_name(self) -> Mapping[str, tuple[Take, ...]]:
        """The takes of the actions, followed by those of the counter-examples."""
        return {**self.actions, **self.counter_examples}

    @cached_property
    def valid_takes_by_name(self) -> Mapping[str, tuple[Take, ...]]:
        """The valid takes that people demonstrated, for each name that has any."""
        return {
            name: takes
            for name in self.takes_by_name
            if (takes := tuple(take for take in self.get_valid_takes(name) if not take.joint_names))
        }

    @cached_property
    def gesture_names(self) -> list[str]:
        """The names of the actions that have a valid take and no object."""
        names = (name for name in self.actions if not self.is_object_action(name))
        return list(filter(self.get_valid_takes, names))

    @cached_property
    def object_action_names(self) -> list[str]:
        """The names of the actions that have a valid take and an object."""
        return list(filter(self.get_valid_takes, filter(self.is_object_action, self.actions)))

    def is_object_action(self, name: str) -> bool:
        """Return whether `name` is an action that was taught with an object. Loads no take."""
        return any(take.objects_file for take in self.actions.get(name, ()))

    def is_aiming_goal(self, name: str) -> bool:
        """Return whether `name` is a built-in goal whose object argument is a target."""
        return name in self.built_in_names and name != HOME

    def describe_disabled_entry(self, name: str) -> str:
        """Return why `name`, a key of `disabled_entries`, is disabled, and how to repair it."""
        entry, remedy = self.disabled_entries[name], "Redefine or forget it."
        if entry.missing_name in self.forgotten_names:
            remedy = f"Run: motorium restore {_quote_name(entry.missing_name)}"
        elif entry.missing_name:
            command = f"motorium rename {_quote_name(entry.missing_name)} NEW_NAME"
            remedy = f"If that was renamed, run: {command}"
        return f"The {self.entry_types[name]} {name!r} is disabled: {entry.reason}. {remedy}"

    def check_enabled(self, name: str) -> None:
        """Raise `StorageError` if `name` is a disabled entry."""
        if name in self.disabled_entries:
            raise StorageError(self.describe_disabled_entry(name))

    def check_entry_type(self, name: str, entry_type: str) -> None:
        """Raise `StorageError` unless `name` is unused, or is an enabled entry of `entry_type`."""
        name = normalize_name(name)
        if (actual_type := self.entry_types.get(name, entry_type)) != entry_type:
            raise build_name_conflict_error(name, actual_type)
        self.check_enabled(name)

    def get_take_error(self, take: Take) -> str:
        """Return why `take` is damaged, or "". A merge may have changed a condition it needs."""
        if take.load_error or not take.objects_file:
            return take.load_error
        if take not in self._take_errors:
            try:
                self.get_interaction(take)
            except RecordingError as error:
                self._take_errors[take] = str(error)
        return self._take_errors.get(take, "")

    def get_load_errors(self, name: str) -> list[str]:
        """Return an error message for each damaged take of `name`."""
        return [
            f"Take {take_number} of {name!r} is damaged: {error}"
            for take_number, take in enumerate(self.takes_by_name.get(name, ()), 1)
            if (error := self.get_take_error(take))
        ]

    def get_valid_takes(self, name: str) -> tuple[Take, ...]:
        """Return the undamaged takes of `name`, or () if the name is unknown."""
        if name not in self._valid_takes:
            takes = self.takes_by_name.get(name, ())
            self._valid_takes[name] = tuple(take for take in takes if not self.get_take_error(take))
            for message in self.get_load_errors(name):
                logging.getLogger("motorium").warning("%s The take is ignored.", message)
        return self._valid_takes[name]

    def get_action_takes(self, action: str) -> tuple[Take, ...]:
        """Return the undamaged takes of `action`.

        Raises:
            UnknownActionError: No action has this name.
            RecordingError: All its takes are damaged.
        """
        if (name := normalize_name(action)) not in self.actions:
            raise UnknownActionError(action, self.actions)
        if self.actions[name] and all(map(self.get_take_error, self.actions[name])):
            raise RecordingError(self.get_load_errors(name)[-1])
        return self.get_valid_takes(name)

    def get_take(self, name: str, take_number: int) -> Take:
        """Return the take with the 1-based `take_number` of an action or a counter-example.

        Raises:
            UnknownActionError: No action or counter-example has this name.
            StorageError: `take_number` is out of range.
        """
        if (name := normalize_name(name)) not in self.takes_by_name:
            raise UnknownActionError(name, self.takes_by_name)
        check_take_number(name, take_number, len(self.takes_by_name[name]))
        return self.takes_by_name[name][take_number - 1]

    def interactions(self, action: str) -> list[Interaction]:
        """Return the interaction of each valid take of an object action."""
        return [self.get_interaction(take) for take in self.get_action_takes(action)]

    def get_interaction(self, take: Take) -> Interaction:
        """Return the object interaction that `take` demonstrates.

        Raises:
            RecordingError: The take is damaged, or a merge has changed its condition.
        """
        if interaction := take.get_interaction(tuple(self.conditions.values())):
            return interaction
        message = "The take contains no object interaction under the current conditions."
        raise RecordingError(message, take.skeleton_file)


def _quote_name(name: str) -> str:
    """Quote `name` as the first positional argument of a shell command."""
    return f"{'-- ' if name.startswith('-') else ''}{shlex.quote(name)}"
