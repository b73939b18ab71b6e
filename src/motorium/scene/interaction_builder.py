"""Construction of an interaction from the changes that define it, and the tracked frames."""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from motorium.messages import Place
from motorium.scene.interaction import Interaction
from motorium.scene.predicate_tracker import PredicateChange, create_place
from motorium.scene.predicates import AT_TARGET, MOVING, BodyKeyPoints, ProximityCondition
from motorium.utils.array_math import FloatArray, compute_norm

_RETURN_TOLERANCE_M = 0.05  # An object this close to its initial position was put back.


class FrameState(NamedTuple):
    """The tracker's state after one frame. The mappings are by object name."""

    stamp: float
    body: BodyKeyPoints
    heading_frame: FloatArray
    positions: Mapping[str, FloatArray]
    values: Mapping[str, Mapping[str, bool]]

    def compute_place(self, anchor: str, position: FloatArray) -> Place:
        """Express `position` relative to a body anchor or an object, in the person's axes."""
        origin = self.body.get_anchor_positions(self.positions)[anchor]
        return create_place(anchor, self.heading_frame @ (position - origin))

    def compute_hand_distances(self, name: str) -> FloatArray:
        """Compute the distance from each palm to an object's center, shape (2,)."""
        return compute_norm(self.body.hand_positions - self.positions[name])


def build_interaction(
    changes: Sequence[PredicateChange],
    states: Sequence[FrameState],
    conditions: Sequence[ProximityCondition],
) -> Interaction:
    """Build the interaction that `changes`, which are of one object, define within `states`."""
    name, hand_index = changes[0].object_name, changes[-1].hand_index
    states = [state for state in states if name in state.positions]
    last = states[-1]
    before = {**states[0].values[name], **{c.predicate: not c.value for c in reversed(changes)}}
    after = {**last.values[name], **{change.predicate: change.value for change in changes}}
    for values in (before, after):
        values["out_of_reach"] = not values["in_reach"]
    relevant = {c.predicate for c in changes} - {MOVING, AT_TARGET} | {"in_reach", "out_of_reach"}
    start_predicates = frozenset(key for key in relevant if before[key] and not after[key])
    stop_predicates = frozenset(key for key in relevant if after[key] and not before[key])
    is_reach = {change.predicate for change in changes} == {"touching"}
    if after["held"] and not is_reach:
        anchor = next((c.anchor for c in conditions if c.name in stop_predicates), "chest")
        final_position = last.compute_place(anchor, last.positions[name])
    else:
        palm = last.body.hand_positions[hand_index]
        final_position = last.compute_place(
            name, np.where(np.isnan(palm), last.positions[name], palm)
        )
    path = next((change.path for change in reversed(changes) if change.path), None)
    is_touched = after["touching"]
    return Interaction(
        name,
        hand_index,
        tuple(changes),
        start_predicates,
        stop_predicates,
        final_position,
        () if path else _compute_waypoints(changes, states, conditions, stop_predicates),
        max(changes[0].start_stamp - states[0].stamp, 0.0),
        path,
        float(last.compute_hand_distances(name)[hand_index]) if is_touched else math.nan,
    )


def _compute_waypoints(
    changes: Sequence[PredicateChange],
    states: Sequence[FrameState],
    conditions: Sequence[ProximityCondition],
    stop_predicates: frozenset[str],
) -> tuple[Place, ...]:
    """Compute `Interaction.waypoints`."""
    name, anchors = changes[0].object_name, {c.name: c.anchor for c in conditions}
    waypoints = []
    for change in changes:
        if change.value and change.predicate in anchors.keys() - stop_predicates:
            placements = [
                state.compute_place(anchors[change.predicate], state.positions[name])
                for state in states
                if state.values[name]["held"]
                and state.values[name][change.predicate]
                and anchors[change.predicate] in state.body.get_anchor_positions(state.positions)
            ]
            waypoints += sorted(placements, key=lambda place: math.hypot(*place.offset))[:1]
    distances = [math.dist(s.positions[name], states[0].positions[name]) for s in states]
    if not waypoints and distances[-1] <= _RETURN_TOLERANCE_M < max(distances):
        farthest = states[int(np.argmax(distances))]
        return (farthest.compute_place("chest", farthest.positions[name]),)
    return tuple(waypoints)
