"""Validation of the references of plans and responses, which a Git merge can break."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from functools import cache, partial
from graphlib import CycleError, TopologicalSorter
from typing import NamedTuple

from motorium.errors import StorageError
from motorium.memory.plan_expansion import check_object_argument, has_object_parameter
from motorium.memory.plans import Plan, ResponseRule, list_references, list_steps
from motorium.memory.snapshot import DisabledEntry, Memory

MAX_PLAN_DEPTH = 10
MAX_PLAN_ACTION_COUNT = 1000
_MAX_LISTED_CYCLE_LENGTH = 12  # Keeps a message to one line.


class _PlanSize(NamedTuple):
    action_count: int
    depth: int


class _Defect(NamedTuple):
    """The last two fields of a `DisabledEntry`."""

    reason: str
    missing_name: str = ""


def disable_invalid_entries(memory: Memory) -> Memory:
    """Move each unusable plan and response of `memory` to its `disabled_entries`.

    An entry is unusable if it references an undefined or unusable entry, contains itself, passes
    an object to a step that takes none, or exceeds MAX_PLAN_DEPTH or MAX_PLAN_ACTION_COUNT.
    """
    if not (defects := _DefectFinder(memory).find_defects()):
        return memory
    return replace(
        memory,
        plans={name: plan for name, plan in memory.plans.items() if name not in defects},
        responses={name: rule for name, rule in memory.responses.items() if name not in defects},
        disabled_entries={
            name: DisabledEntry(definition, *defects[name])
            for name, definition in memory.definitions.items()
            if name in defects
        },
    )


class _DefectFinder:
    """Checks each definition once, after those that it references."""

    def __init__(self, memory: Memory) -> None:
        self._memory = memory
        self._sizes = dict.fromkeys(
            [*memory.actions, *memory.built_in_names], _PlanSize(1, depth=0)
        )
        self._defects: dict[str, _Defect] = {}
        self._has_object_parameter = cache(partial(has_object_parameter, memory))

    def find_defects(self) -> dict[str, _Defect]:
        """Return the defect of each unusable entry. An entry inherits those of its references."""
        subplan_names = {
            name: [other for other in list_references(definition) if other in self._memory.plans]
            for name, definition in self._memory.definitions.items()
        }
        sorter = TopologicalSorter(subplan_names)
        with suppress(CycleError):  # The sorter still yields all that is outside the cycles.
            sorter.prepare()
        while ready_names := sorter.get_ready():
            for name in ready_names:
                if defect := self._check_definition(name, self._memory.definitions[name]):
                    self._defects[name] = defect
                del subplan_names[name]
            sorter.done(*ready_names)
        for name in subplan_names:
            self._record_cycle(name, subplan_names)
        return self._defects

    def _check_definition(self, name: str, definition: Plan | ResponseRule) -> _Defect | None:
        memory = self._memory
        trigger = definition.trigger_action if isinstance(definition, ResponseRule) else ""
        for other in list_references(definition):
            is_built_in_step = other in memory.built_in_names and other != trigger
            if other not in memory.actions and other not in memory.plans and not is_built_in_step:
                state = "forgotten" if other in memory.forgotten_names else "unknown"
                return _Defect(f"{name!r} needs {other!r}, which is {state}", other)
            if other in self._defects:
                return self._defects[other]
        for step in list_steps(definition):
            if step.object_name and not self._has_object_parameter(step.name):
                try:
                    check_object_argument(memory, step)
                except StorageError as error:
                    return _Defect(str(error).removesuffix("."))
        return self._check_size(name, definition) if isinstance(definition, Plan) else None

    def _check_size(self, name: str, plan: Plan) -> _Defect | None:
        sequences = [[self._sizes[step.name] for step in steps] for steps in plan.step_sequences]
        self._sizes[name] = action_count, depth = _PlanSize(
            max(sum(size.action_count for size in sequence) for sequence in sequences),
            1 + max(size.depth for sequence in sequences for size in sequence),
        )
        if action_count <= MAX_PLAN_ACTION_COUNT and depth <= MAX_PLAN_DEPTH:
            return None
        return _Defect(
            f"Plan {name!r} exceeds the limits: a plan may be {MAX_PLAN_DEPTH} levels deep"
            f" and {MAX_PLAN_ACTION_COUNT} actions long"
        )

    def _record_cycle(self, name: str, unsorted: Mapping[str, list[str]]) -> None:
        """Follow references from `name` into a cycle, and give all names on the way its defect.

        Args:
            unsorted: The subplans of each entry that is in a cycle or depends on one.
        """
        path: dict[str, None] = {}  # An ordered set.
        while name not in path and name not in self._defects:
            path[name] = None
            name = next(other for other in unsorted[name] if other in unsorted)
        if name in path:
            cycle = list(path)[list(path).index(name) :][:_MAX_LISTED_CYCLE_LENGTH]
            self._defects[name] = _Defect(f"{name!r} contains itself: {' > '.join([*cycle, name])}")
        self._defects |= dict.fromkeys(path, self._defects[name])
