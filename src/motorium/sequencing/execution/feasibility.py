"""Look-ahead over a plan: which targets must be attainable, and which steps can be skipped."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import repeat

import numpy as np

from motorium.errors import MotionError
from motorium.messages import ManipulationPrimitive, ManipulationTarget, WorldState
from motorium.scene.obstacle_selection import find_placement_error
from motorium.sequencing.execution.manipulation_step import (
    GRASPING_PRIMITIVES,
    ManipulationStep,
    predict_held_targets,
)

_CHECK = ManipulationPrimitive.CHECK_REACHABILITY
_CHECKED_PRIMITIVES = (*GRASPING_PRIMITIVES, ManipulationPrimitive.PLACE)


def list_feasibility_targets(
    steps: Sequence[ManipulationStep], state: WorldState, is_first_motion: bool
) -> list[ManipulationTarget]:
    """Return a CHECK_REACHABILITY target for each position that a hand must reach.

    The target of each grasp is followed by those to which its object is taken until its release.

    Args:
        is_first_motion: No motion precedes `steps`, so the first grasp is checked by planning it.

    Raises:
        MotionError: A destination is occupied, or an object is its own target.
        ObjectNotFoundError: An object is not detected.
    """
    positions = {}  # By position in whole millimeters, so that each is checked once.
    grasps: list[ManipulationTarget] = []
    grasped_names = {steps[0].object_name} if is_first_motion else set()
    for index, step in enumerate(steps):
        name = step.object_name
        if not step.is_satisfied(state):
            for primitive, resolve_target in step.iter_primitives(repeat(state).__next__):
                if primitive in _CHECKED_PRIMITIVES:
                    target = step.build_target(_CHECK, resolve_target(state), state)
                    positions[target.position.round(3).tobytes()] = target
            held_targets = list(predict_held_targets(steps[index:], name, state))
            if held_targets and name not in grasped_names:
                grasp = step.build_target(_CHECK, step.get_object_position(state), state)
                grasps += [grasp, *held_targets]
            grasped_names.add(name)
        if step.placement.anchor:
            grasped_names.discard(name)
            state = _predict_placement(step, state)
    return [*positions.values(), *grasps]


def count_satisfied_steps(
    steps: Mapping[int, ManipulationStep], first_index: int, state: WorldState
) -> int:
    """Count the steps to skip from `first_index`: up to a satisfied one that the others prepare."""
    index, count = first_index, 0
    while (step := steps.get(index)) and step.object_name == steps[first_index].object_name:
        is_skippable = index == first_index or step.placement.anchor or step.is_preparatory
        index += 1
        if is_skippable and step.is_satisfied(state):
            count = index - first_index
        if not step.is_preparatory:
            break
    return count


def _predict_placement(step: ManipulationStep, state: WorldState) -> WorldState:
    """Return `state` with the object of `step` released at its destination."""
    name, destination = step.object_name, step.compute_destination(state)
    error = find_placement_error(state.objects, name, destination, state.held_objects)
    if error and not step.is_satisfied(state):
        raise MotionError(error)
    positions = np.array(list((state.objects.places | {name: destination}).values()))
    held_objects = tuple("" if held == name else held for held in state.held_objects)
    objects = replace(state.objects, positions=positions)
    return replace(state, objects=objects, held_objects=held_objects)
