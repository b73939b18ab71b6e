"""Checks of an edit's result. An edit may keep a defect that a merge caused, but add none."""

from collections.abc import Iterable
from itertools import chain

from motorium.errors import StorageError, UnknownActionError
from motorium.memory.plan_expansion import get_target, has_placement
from motorium.memory.plans import Definitions, Plan, ResponseRule, list_steps
from motorium.memory.snapshot import Memory


def check_references(before: Memory, after: Memory, stored_names: Iterable[str]) -> None:
    """Raise `StorageError` if an entry that the edit stored, or that was usable, is disabled."""
    for name in (*stored_names, *before.plans, *before.responses):
        if entry := after.disabled_entries.get(name):
            advice = ""
            if entry.missing_name in after.forgotten_names:
                advice = "; restore that first"
            elif entry.missing_name:
                valid_names = after.performable_names
                advice = f"; {UnknownActionError(entry.missing_name, valid_names).suggestion}"
            raise StorageError(f"{entry.reason}{advice}.")


def check_step_arguments(definitions: Definitions, memory: Memory) -> None:
    """Raise `StorageError` if a step in `definitions` would ignore its placement or its target."""
    entries: list[Plan | ResponseRule] = [
        *definitions.plans.values(),
        *definitions.responses.values(),
    ]
    for step in chain.from_iterable(map(list_steps, entries)):
        target = get_target(memory, step)
        if step.target and not target:
            raise StorageError(
                f"Step {step.name!r} uses no second object, so key 'target' is not allowed."
            )
        is_target_anchor = step.name in memory.actions and step.placement.anchor == target
        if step.placement.anchor and not (is_target_anchor or has_placement(memory, step.name)):
            raise StorageError(f"Step {step.name!r} places no object, so key 'at' is not allowed.")


def check_interactions(before: Memory, after: Memory) -> None:
    """Raise `StorageError` if a take has lost the only condition whose value it changes."""
    previous_takes = set(chain.from_iterable(before.actions.values()))
    has_same_conditions = before.conditions == after.conditions
    for name, takes in after.actions.items():
        for take_number, take in enumerate(takes, 1):
            if take in previous_takes and (has_same_conditions or before.get_take_error(take)):
                continue
            if take.objects_file and not take.load_error and after.get_take_error(take):
                raise StorageError(
                    f"With the resulting conditions, take {take_number} of {name!r}"
                    " contains no object interaction."
                )
