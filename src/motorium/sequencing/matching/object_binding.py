"""Substitution of observed objects for those of a task, so that it is recognized with others.

Instances of a class stand for each other. A task that involves only one class, such as stacking
plates, also accepts any other single class. The objects must be placed as in the task.
"""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from statistics import fmean

from motorium.messages import Place
from motorium.scene.object_buffer import get_class_name

type Placements = Mapping[str, Place]  # The last placement of each object, in the order of use.

MIN_PLACEMENT_AGREEMENT = (
    0.55  # Of a task with other objects. Chosen on CAD-120's subjects 1 and 3.
)

_MAX_STACK_OFFSET_M = 0.15  # An object this near to another one, horizontally, is on or in it.
_SCALE_M = 0.3  # Smaller lengths differ by chance. Larger ones are compared by their ratio.


def collect_placements(steps: Iterable[tuple[str, Place]]) -> dict[str, Place]:
    """Collect pairs of an object and a placement. Objects that are never placed come last."""
    steps = [(name, placement) for name, placement in steps if name]
    placements = {name: placement for name, placement in steps if placement.anchor}
    return placements | {name: placement for name, placement in steps if name not in placements}


def bind_objects(expected: Placements, observed: Placements) -> dict[str, str]:
    """Return the observed object that stands for each expected one, where there is any."""
    if len(expected) == 1 < len(observed):  # It would match a part of any longer task.
        return {}
    if is_single_class(expected) and is_single_class(observed):
        return dict(
            zip(expected, _select_recent(observed, list(observed), len(expected)), strict=False)
        )
    binding: dict[str, str] = {}
    observed_by_class = _group_by_class(observed)
    for class_name, names in _group_by_class(expected).items():
        substitutes = _select_recent(observed, observed_by_class.get(class_name, []), len(names))
        binding |= dict(zip(names, substitutes, strict=False))
    return binding


def is_single_class(placements: Placements) -> bool:
    """Return whether all objects, and all at which they are placed, are of one class."""
    anchors = (placement.anchor for placement in placements.values() if placement.anchor)
    return len(set(map(get_class_name, [*placements, *anchors]))) == 1


def compute_placement_agreement(
    expected: Placements, observed: Placements, binding: Mapping[str, str]
) -> float:
    """Compute how alike the bound objects are placed, from 0 to 1. It is 1 without evidence."""
    agreements = [
        _compare_placements((name, expected[name]), (other, observed[other]))
        for name, other in binding.items()
        if other in observed and expected[name].anchor and observed[other].anchor
    ]
    return fmean(agreements or [1.0])


def _select_recent(observed: Placements, names: Sequence[str], count: int) -> Sequence[str]:
    """Return the last `count` placed objects of `names`, filled up with the others."""
    placed_count = sum(bool(observed[name].anchor) for name in names)
    return names[max(placed_count - count, 0) :][:count]


def _group_by_class(names: Iterable[str]) -> dict[str, list[str]]:
    groups = defaultdict(list)
    for name in names:
        groups[get_class_name(name)].append(name)
    return groups


def _compare_placements(*pairs: tuple[str, Place]) -> float:
    """Compare two objects' placements regardless of direction, which depends on the layout."""
    distances_m = [math.hypot(placement.ahead, placement.left) for _, placement in pairs]
    are_stacked = {
        placement.anchor != name and distance_m <= _MAX_STACK_OFFSET_M
        for (name, placement), distance_m in zip(pairs, distances_m, strict=True)
    }
    if len(are_stacked) > 1:
        return 0.0
    if len({placement.anchor == name for name, placement in pairs}) > 1:
        distances_m = [0.0, 0.0]  # A displacement is not comparable to a distance from an object.
    heights_m = [placement.up for _, placement in pairs]
    return math.exp(
        -sum(abs(a - b) / (_SCALE_M + abs(a) + abs(b)) for a, b in (distances_m, heights_m))
    )
