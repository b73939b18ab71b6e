"""Matching of an object's predicate changes against the takes of object actions."""

import math
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from statistics import median
from typing import NamedTuple

import numpy as np

from motorium.messages import ObjectPath
from motorium.scene import Interaction, PredicateChange
from motorium.scene.object_buffer import get_class_name
from motorium.scene.path_detector import compute_stroke_speed
from motorium.scene.predicates import INCIDENTAL_PREDICATES
from motorium.utils.array_math import FloatArray, compute_norm

type TakesByAction = Mapping[str, Sequence[Interaction]]

# A cost is a negative log-likelihood ratio: each scale is the difference that costs 1.
_PLACEMENT_SCALE_M = 0.15
_ANCHOR_MISMATCH_COST = 6.0  # Of a placement at another reference object.
_SPEED_FLOOR_M_S = 0.03  # Added to a path's speed before the logarithm, since it may be noise.
_PATH_SCALES = np.array([0.4, 0.8, 0.15, 0.15, 0.4])  # Of `_compute_path_features`.
_CLASS_MISMATCH_COST = 1.0  # Of a path with another kind of held object than the take's.
_MAX_PATH_COST = 5.0  # A path that differs more from every take is not a taught action.


class InteractionMatch(NamedTuple):
    """A take whose predicate `changes` have just been observed."""

    action: str
    take: Interaction
    changes: list[PredicateChange]
    cost: float
    confidence: float = 1.0


def select_consistent_takes(takes_by_action: TakesByAction) -> TakesByAction:
    """Return the takes that end with their action's most frequent change.

    In the others, the bounds include part of the next action, or the other hand's action. In a
    tie, a change is left to the action that has it in most of its takes.
    """
    counts = {action: Counter(t.ending for t in takes) for action, takes in takes_by_action.items()}
    owned = {end for count in counts.values() for end in count if 2 * count[end] > count.total()}
    selected = {}
    for action, takes in takes_by_action.items():
        ranks = {end: (count, end not in owned) for end, count in counts[action].items()}
        selected[action] = [take for take in takes if ranks[take.ending] == max(ranks.values())]
    return selected


def compute_grip_distances(takes_by_action: TakesByAction) -> dict[str, float]:
    """Compute the median distance from a touching palm to the center, by object class."""
    distances = defaultdict(list)
    for takes in takes_by_action.values():
        for take in takes:
            if take.signature == (("touching", True),) and math.isfinite(take.grip_distance_m):
                distances[get_class_name(take.object_name)].append(take.grip_distance_m)
    return {class_name: median(values) for class_name, values in distances.items()}


def match_prefix(
    take: Interaction, history: Sequence[PredicateChange], count: int
) -> list[PredicateChange]:
    """Return the last `count` changes relevant to `take` if they are its prefix, else []."""
    predicates = {predicate for predicate, _ in take.signature}
    if take.signature[0][0] not in INCIDENTAL_PREDICATES:
        predicates.add("held")
    changes = [change for change in history if change.predicate in predicates][-count:]
    signature = tuple(change.key for change in changes)
    return changes if signature == take.signature[:count] else []


def find_best_match(
    takes_by_action: TakesByAction, history: Sequence[PredicateChange]
) -> InteractionMatch | None:
    """Return the longest and then most similar take that the last of `history` completes."""
    last = history[-1]
    matches = [
        InteractionMatch(action, take, changes, _compute_cost(take, last))
        for action, takes in takes_by_action.items()
        for take in takes
        if (changes := match_prefix(take, history, len(take.signature))) and changes[-1] is last
    ]
    matches = [match for match in matches if not last.path or match.cost <= _MAX_PATH_COST]
    if not matches:
        return None
    best = min(matches, key=lambda match: (-len(match.changes), match.cost))
    likelihoods: dict[str, float] = defaultdict(float)
    for match in matches:
        if len(match.changes) == len(best.changes):
            likelihood = math.exp(best.cost - match.cost)
            likelihoods[match.action] = max(likelihoods[match.action], likelihood)
    return best._replace(confidence=1 / sum(likelihoods.values()))


def _compute_cost(take: Interaction, change: PredicateChange) -> float:
    if take.object_path and change.path:
        difference = _compute_path_features(take.object_path) - _compute_path_features(change.path)
        is_other_class = get_class_name(take.object_name) != get_class_name(change.object_name)
        distance = compute_norm(np.nan_to_num(difference) / _PATH_SCALES)
        return float(distance) + _CLASS_MISMATCH_COST * is_other_class
    error_m = math.dist(take.placement.offset, change.placement.offset)
    is_other_anchor = take.placement.anchor != change.placement.anchor
    return error_m / _PLACEMENT_SCALE_M + _ANCHOR_MISMATCH_COST * is_other_anchor


def _compute_path_features(path: ObjectPath) -> FloatArray:
    """Compute log speed, log duration, distance and height in meters, and largest tilt in rad."""
    ahead, left, height_m = np.median(path.offsets, axis=0)
    speed = compute_stroke_speed(path.times, path.offsets) + _SPEED_FLOOR_M_S
    has_orientation = not np.allclose(path.up_axes[:, :2], 0.0, atol=1e-6)
    tilt_rad = np.arccos(path.up_axes[:, 2].min().clip(-1, 1)) if has_orientation else math.nan
    logarithms = np.log([speed, path.times[-1]])
    return np.array([*logarithms, math.hypot(ahead, left), height_m, tilt_rad])
