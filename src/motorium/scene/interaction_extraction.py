"""Extraction of the object interaction that a take demonstrates."""

import math
from collections.abc import Sequence, Set
from dataclasses import replace
from itertools import product
from typing import NamedTuple

import numpy as np

from motorium.messages import NO_OBJECTS, Observation
from motorium.scene.interaction import Interaction
from motorium.scene.interaction_builder import FrameState, build_interaction
from motorium.scene.obstacles import find_furniture_names
from motorium.scene.predicate_tracker import PredicateChange, PredicateTracker
from motorium.scene.predicates import (
    AT_TARGET,
    HYSTERESIS_M,
    INCIDENTAL_PREDICATES,
    MOVING,
    ProximityCondition,
)
from motorium.utils.array_math import compute_norm

_MIN_PATH_OVERLAP = 0.6  # The fraction of a path that a take must contain to demonstrate it.
_BOUND_TOLERANCE_S = 0.7  # By which a person's label may miss the change that it means.
_MAX_GRASP_DELAY_S = 2.0  # From the end of a reach to the first visible motion of its object.
_CONTEXT_PERIOD_S = 0.06  # About 15 Hz, the rate of a typical detector.
_MIN_HAND_TRAVEL_M = 0.1  # A hand that moves this far toward an object reaches for it,
_MAX_GRIP_DISTANCE_M = 0.25  # if it ends within this distance of the center.


class _Phase(NamedTuple):
    """The typical motion around a change, and the prior weight that a take is about it."""

    lead_s: float
    lag_s: float
    weight: float


_DEFAULT_PHASE = _Phase(0.8, 0.5, 0.6)
_PHASES = {
    ("touching", True): _Phase(0.8, 0.3, 0.9),
    ("touching", False): _Phase(0.4, 0.4, 0.2),
    ("held", True): _Phase(0.5, 0.7, 1.0),
    ("held", False): _Phase(0.6, 0.8, 1.0),
    (MOVING, True): _Phase(0.5, 0.7, 1.0),
    (AT_TARGET, True): _Phase(0.0, 0.0, 1.0),
}


def extract_interaction(
    frames: Sequence[Observation],
    conditions: Sequence[ProximityCondition],
    start: float = -math.inf,
    end: float = math.inf,
    object_name: str = "",
    accept_ongoing_contact: bool = False,
) -> Interaction | None:
    """Extract the interaction from `start` to `end` seconds, or None if no predicate changes.

    The frames outside those bounds are context: they show what is already held, which object a
    reach was meant for, and what the other hand does meanwhile.

    Args:
        object_name: The handled object or its target, if known. It is preferred to the others.
        accept_ongoing_contact: Without a change, use a grasp or a touch that began in the context.
    """
    tracker, states, changes = PredicateTracker(conditions), [], []
    for frame in _backfill_objects(_thin_context(frames, start, end)):
        changes += tracker.process_observation(frame)
        if start <= frame.stamp <= end and (positions := tracker.object_positions):
            values = {name: tracker.get_predicate_values(name) for name in positions}
            states.append(
                FrameState(frame.stamp, tracker.body, tracker.heading_frame, positions, values)
            )
    changes += tracker.flush()
    if not states:
        return None
    start, end = max(start, frames[0].stamp), min(end, frames[-1].stamp)
    furniture_names = find_furniture_names(frames[-1].objects)
    tool_names = {c.object_name for c in changes if c.path and c.path.target == object_name}
    all_names = states[-1].positions.keys()
    for preferred in filter(None, [all_names & {object_name, *tool_names}, all_names]):
        candidates = [change for change in changes if change.object_name in preferred]
        selected = _select_changes(candidates, states, start, end)
        if selected := selected or _find_reach(states, preferred - furniture_names):
            return build_interaction(selected, states, conditions)
    selected = _find_ongoing_contact(states[-1]) if accept_ongoing_contact else []
    return build_interaction(selected, states, conditions) if selected else None


def _thin_context(frames: Sequence[Observation], start: float, end: float) -> list[Observation]:
    """Return the frames from `start` to `end`, and only as many others as the context needs."""
    kept = list(frames[:1])
    for frame in frames[1:]:
        is_due = frame.stamp - kept[-1].stamp >= _CONTEXT_PERIOD_S
        if start <= frame.stamp <= end or (is_due and frame.stamp <= end + _MAX_GRASP_DELAY_S):
            kept.append(frame)
    return kept


def _backfill_objects(frames: Sequence[Observation]) -> list[Observation]:
    """Assume that an object which is detected late, as in a stack, was at that position before."""
    filled, later_objects = [], NO_OBJECTS
    for frame in reversed(frames):
        is_complete = set(later_objects.names) <= set(frame.objects.names)
        later_objects = frame.objects if is_complete else later_objects.merge(frame.objects)
        filled.append(frame if is_complete else replace(frame, objects=later_objects))
    return filled[::-1]


def _select_changes(
    changes: Sequence[PredicateChange], states: Sequence[FrameState], start: float, end: float
) -> list[PredicateChange]:
    """Return the changes that define the take: those of the object that fits its bounds best.

    Without a contact, it is the nearest object with an incidental change.
    """
    positions, chest = states[-1].positions, states[-1].body.chest_position
    names = sorted(positions, key=lambda name: math.dist(positions[name], chest))
    histories = [[change for change in changes if change.object_name == name] for name in names]
    if candidates := list(filter(None, (_select_contact(h, start, end) for h in histories))):
        return max(candidates, key=lambda candidate: _compute_fit(candidate, start, end))
    for change in changes:  # A hand that already rests on an object may still reach for its grip.
        name = change.object_name
        is_imminent = change.key == ("held", True) and 0 < change.stamp - end <= _MAX_GRASP_DELAY_S
        if is_imminent and name in positions and states[-1].values[name]["touching"]:
            return [PredicateChange(name, "touching", True, end, change.hand_index)]
    for predicate, history in product(INCIDENTAL_PREDICATES, histories):
        toggles = [c for c in history if c.predicate == predicate and _is_inside(c, start, end)]
        if len(toggles) % 2:
            return toggles[-1:]
    return []


def _select_contact(
    history: Sequence[PredicateChange], start: float, end: float
) -> list[PredicateChange]:
    """Return one object's significant changes within the bounds, or else one just outside."""
    history = [change for change in history if change.predicate not in INCIDENTAL_PREDICATES]
    inside = [change for change in history if _is_inside(change, start, end)]
    significant = [change for change in inside if change.predicate != MOVING]
    if len(significant) > 1 and significant[0].key == ("touching", False):
        del significant[0]  # It ends the previous action.
    nearby = [
        change
        for change in history
        if change.key in (("touching", True), ("held", True), ("held", False))
        and _compute_time_gap(change, start, end) <= _BOUND_TOLERANCE_S
    ]
    nearby.sort(key=lambda change: _compute_time_gap(change, start, end))
    if not significant and inside and not _is_jolt(inside[0], nearby):
        return inside[:1]
    return significant or nearby[:1]


def _is_jolt(onset: PredicateChange, nearby: Sequence[PredicateChange]) -> bool:
    """Return whether the motion from `onset` only ends a placement."""
    releases = (change for change in nearby if change.key == ("held", False))
    return any(0 <= change.stamp - onset.stamp <= _BOUND_TOLERANCE_S for change in releases)


def _is_inside(change: PredicateChange, start: float, end: float) -> bool:
    overlap_s = min(end, change.stamp) - max(start, change.start_stamp)
    return overlap_s >= _MIN_PATH_OVERLAP * (change.stamp - change.start_stamp)


def _compute_time_gap(change: PredicateChange, start: float, end: float) -> float:
    return max(start - change.stamp, change.stamp - end)


def _compute_fit(changes: Sequence[PredicateChange], start: float, end: float) -> float:
    """Compute the weighted intersection over union of the take and one object's activity."""
    phases = [_PHASES.get(change.key, _DEFAULT_PHASE) for change in changes]
    first_stamp = changes[0].start_stamp - phases[0].lead_s
    last_stamp = changes[-1].stamp + phases[-1].lag_s
    intersection_s = min(end, last_stamp) - max(start, first_stamp)
    union_s = max(end, last_stamp) - min(start, first_stamp)
    return intersection_s / union_s * max(phase.weight for phase in phases)


def _find_reach(states: Sequence[FrameState], names: Set[str]) -> list[PredicateChange]:
    """Return a touch of the one of `names` that a hand came nearest to, outside its radius."""
    first, last = states[0], states[-1]
    travels_m = compute_norm(last.body.hand_positions - first.body.hand_positions)
    reaches = []
    for name in first.positions.keys() & names:
        distances_m = last.compute_hand_distances(name)
        is_near = distances_m < np.minimum(first.compute_hand_distances(name), _MAX_GRIP_DISTANCE_M)
        hand_indices = np.flatnonzero(is_near & (travels_m >= _MIN_HAND_TRAVEL_M)).tolist()
        reaches += [(distances_m[hand_index], name, hand_index) for hand_index in hand_indices]
    return [
        PredicateChange(name, "touching", True, last.stamp, hand_index)
        for _, name, hand_index in sorted(reaches)[:1]
    ]


def _find_ongoing_contact(state: FrameState) -> list[PredicateChange]:
    """Return a change for an object that is held in `state`, or else for one at a hand."""
    distances_m = {
        n: float(np.fmin.reduce(state.compute_hand_distances(n))) for n in state.positions
    }
    names = sorted(distances_m, key=distances_m.__getitem__)
    for predicate, name in product(("held", "touching"), names):
        is_near = distances_m[name] <= state.body.touch_radius + HYSTERESIS_M
        if state.values[name][predicate] or (predicate == "touching" and is_near):
            hand_index = state.body.find_nearest_hand(state.positions[name])
            return [PredicateChange(name, predicate, True, state.stamp, hand_index)]
    return []
