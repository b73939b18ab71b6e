"""Validation of the objects that enter the robot's scene."""

import math
from collections.abc import Container
from dataclasses import replace

import numpy as np

from motorium.messages import Objects, RejectedObject
from motorium.scene.object_buffer import normalize_object_name
from motorium.scene.obstacles import is_furniture

_MAX_THICKNESS_M = 3.0  # Of the smallest extent. A thicker box is in centimeters or millimeters.
_MAX_EXTENT_M = 100.0  # Longer than a wall.


def validate_objects(objects: Objects, known_names: Container[str] = ()) -> Objects:
    """Return `objects` with a rejection added for each box that is unusable as an obstacle.

    A box that is not finite is a missed detection, and is not rejected, if the object is among
    `known_names`, which have an earlier box, or is not furniture, or has no finite value at all.
    """
    rejections = {rejection.name: rejection for rejection in objects.rejections}
    rows = zip(objects.names, objects.positions.tolist(), objects.sizes.tolist(), strict=False)
    for raw_name, position, size in rows:
        name = normalize_object_name(raw_name)
        if _is_missed_detection(position, size, name in known_names):
            continue
        if error := _find_box_error(name, position, size):
            rejections.setdefault(name, RejectedObject(name, f"Object {name!r} {error}."))
    return replace(objects, rejections=tuple(rejections.values()))


def remove_rejected_objects(objects: Objects) -> Objects:
    """Return `objects` with a NaN position for each rejected one, which a buffer then skips."""
    if not objects.rejections or len(objects.names) != len(objects.positions):
        return objects
    rejected_names = [rejection.name for rejection in objects.rejections]
    is_rejected = np.isin(list(map(normalize_object_name, objects.names)), rejected_names)
    return replace(objects, positions=np.where(is_rejected[:, None], np.nan, objects.positions))


def _is_missed_detection(position: list[float], size: list[float], is_known: bool) -> bool:
    if all(map(math.isfinite, position + size)):
        return False
    is_small = all(map(math.isfinite, size)) and not is_furniture(np.abs(size))
    return is_known or is_small or all(map(math.isnan, position + size))


def _find_box_error(name: str, position: list[float], size: list[float]) -> str:
    if not any(size):
        return ""
    if not all(map(math.isfinite, position)):
        return f"has the position {_format_vector(position)}, which is not finite"
    if not all(map(math.isfinite, size)):
        return f"has the size {_format_vector(size)}, which is not finite"
    if min(map(abs, size)) > _MAX_THICKNESS_M or max(map(abs, size)) > _MAX_EXTENT_M:
        return (
            f"has the size {_format_vector(size)}, but the smallest extent must be at most"
            f" {_MAX_THICKNESS_M:g} m and the largest {_MAX_EXTENT_M:g} m; the unit is meters"
        )
    return "" if name else f"at {_format_vector(position)} has no name"


def _format_vector(values: list[float]) -> str:
    return "({:g}, {:g}, {:g})".format(*values)
