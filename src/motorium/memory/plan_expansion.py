"""Expansion of tasks into routines and of routines into actions."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

from motorium.errors import RecordingError, StorageError
from motorium.memory.plans import PlanStep, list_references
from motorium.memory.snapshot import Memory
from motorium.memory.take_selection import get_performed_interaction
from motorium.scene import Interaction

# The steps from the root of a plan down to one action.
type StepPath = tuple[PlanStep, ...]


def has_object_parameter(memory: Memory, name: str) -> bool:
    """Return whether `name` is an action or a routine with exactly one, substitutable object."""
    if name not in memory.plans:
        return memory.is_object_action(name)
    sequences = memory.plans[name].step_sequences
    object_names = (
        {step.object_name for step in steps if step.name not in memory.built_in_names} - {""}
        for steps in sequences
    )
    return (
        memory.plans[name].plan_type == "routine"
        and all(len(names) <= 1 for names in object_names)
        and any(has_object_parameter(memory, step.name) for step in sequences[-1])
    )


def get_default_object(memory: Memory, name: str) -> str:
    """Return the object of the performed demonstration of `name`, which has an object parameter."""
    if name not in memory.plans:
        interaction = _find_interaction(memory, name)
        return interaction.object_name if interaction else ""
    steps = memory.plans[name].step_sequences[-1]
    object_steps = [step for step in steps if has_object_parameter(memory, step.name)]
    object_names = [step.object_name for step in object_steps if step.object_name]
    return object_names[0] if object_names else get_default_object(memory, object_steps[0].name)


def has_placement(memory: Memory, name: str) -> bool:
    """Return whether an action, or any action of a plan, places an object."""
    if name in memory.plans:
        steps = memory.plans[name].step_sequences[-1]
        return any(has_placement(memory, step.name) for step in steps)
    interaction = _find_interaction(memory, name)
    return bool(interaction and interaction.placement.anchor)


def get_target(memory: Memory, step: PlanStep) -> str:
    """Return the last object on which `step` uses a held one, as in pouring, or "" if none."""
    if step.name in memory.plans:
        targets = (get_target(memory, substep) for substep in reversed(get_substeps(memory, step)))
        return next(filter(None, targets), "")
    interaction = _find_interaction(memory, step.name)
    if not interaction or not interaction.object_path:
        return ""
    anchor = "" if interaction.placement.anchor else step.placement.anchor  # `at` has no other use.
    return step.target or anchor or interaction.object_path.target


def is_demonstrable(memory: Memory, name: str) -> bool:
    """Return whether a person can show an action, or every step of a plan, for recognition."""
    if plan := memory.plans.get(name):
        return all(is_demonstrable(memory, other) for other in list_references(plan))
    takes = memory.actions.get(name, ())
    is_joint_space = bool(takes) and all(take.joint_names for take in takes)
    return not (is_joint_space or name in memory.built_in_names)


def get_substeps(memory: Memory, step: PlanStep, sequence_index: int = -1) -> list[PlanStep]:
    """Return the steps of the plan that `step` names, with its arguments applied."""
    substeps = list(memory.plans[step.name].step_sequences[sequence_index])
    if has_object_parameter(memory, step.name):
        object_name = step.object_name or get_default_object(memory, step.name)
        for index, substep in enumerate(substeps):
            if has_object_parameter(memory, substep.name):
                substeps[index] = _substitute_object(substep, object_name)
    if step.target:
        targets = [get_target(memory, substep) for substep in substeps]
        last_target = next(filter(None, reversed(targets)), None)
        substeps = [
            replace(substep, target=step.target) if target == last_target else substep
            for substep, target in zip(substeps, targets, strict=True)
        ]
    if step.placement.anchor:
        indices = [i for i, substep in enumerate(substeps) if has_placement(memory, substep.name)]
        if indices:
            substeps[indices[-1]] = replace(substeps[indices[-1]], placement=step.placement)
    return substeps


def iter_step_paths(memory: Memory, step: PlanStep) -> Iterator[StepPath]:
    """Yield the path to each action of `step` in order, using each plan's last step sequence."""
    if step.name not in memory.plans:
        yield (step,)
        return
    for substep in get_substeps(memory, step):
        for path in iter_step_paths(memory, substep):
            yield (step, *path)


def check_object_argument(memory: Memory, step: PlanStep) -> None:
    """Raise `StorageError` if `step` passes an object to an entry without an object parameter."""
    needs_parameter = step.name in memory.performable_names
    if step.object_name and needs_parameter and not has_object_parameter(memory, step.name):
        raise StorageError(
            f"{step.name!r} has no single object parameter, so it cannot take {step.object_name!r}."
        )


def _substitute_object(step: PlanStep, object_name: str) -> PlanStep:
    """Replace the object of `step`, also as the anchor of a placement relative to that object."""
    placement = step.placement
    if placement.anchor and placement.anchor == step.object_name:
        placement = replace(placement, anchor=object_name)
    return replace(step, object_name=object_name, placement=placement)


def _find_interaction(memory: Memory, name: str) -> Interaction | None:
    """Return the performed interaction, or None unless `name` is a valid object action."""
    with suppress(RecordingError):
        return get_performed_interaction(memory, name) if memory.is_object_action(name) else None
    return None
