"""Selection of one motion's obstacles: which objects are avoided, touched or held."""

import math
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace

import numpy as np

from motorium.messages import Objects
from motorium.scene.obstacles import Obstacle, extract_obstacles, is_furniture, is_graspable
from motorium.utils.array_math import FloatArray, compute_norm

SUPPORT_TOLERANCE_M = 0.03  # The height of a held object's underside, which may touch a support.

_SUPPORT_MARGIN_M = 0.02  # Above every clearance, so that a surface just beside is a support too.
_MAX_DROP_M = 0.15  # A placement is moved by up to this onto a surface: half of the tallest object.
_OVERLAP_TOLERANCE_M = 0.005  # A smaller overlap of two boxes is measurement noise.


def select_obstacles(
    objects: Objects,
    held_obstacles: Sequence[Obstacle],
    touched_names: Collection[str],
    support_names: Collection[str],
) -> tuple[Obstacle, ...]:
    """Return each object that has a size as a fixed obstacle, followed by `held_obstacles`.

    Args:
        touched_names: The objects that the robot may touch. One too large to grasp is avoided.
        support_names: The objects that the underside of a held object may touch.
    """
    held_names = {obstacle.name for obstacle in held_obstacles}
    fixed_obstacles = (
        replace(obstacle, is_support=True) if obstacle.name in support_names else obstacle
        for obstacle in extract_obstacles(objects)
        if obstacle.name not in held_names
        and (obstacle.name not in touched_names or not is_graspable(obstacle.size))
    )
    return (*fixed_obstacles, *held_obstacles)


def find_objects_near(objects: Objects, points: FloatArray, radius_m: float) -> set[str]:
    """Return the objects whose center is within `radius_m` of one of `points`, shape (n, 3)."""
    is_near = (compute_norm(objects.positions[:, None] - points) <= radius_m).any(axis=1)
    return {objects.names[index] for index in np.flatnonzero(is_near)}


def find_supports(objects: Objects, center: FloatArray, size: FloatArray) -> set[str]:
    """Return the objects on which an upright box with `center` and `size` rests.

    Surfaces just beside it count too, unless it is in the air: it would then be dragged over them.
    """
    bottom, radius_m = center[2] - size[2] / 2, math.hypot(*size[:2]) / 2 + _SUPPORT_MARGIN_M
    distances_m = {
        obstacle.name: obstacle.compute_distance(np.append(center[:2], obstacle.max_corner[2]))
        for obstacle in extract_obstacles(objects)
        if abs(obstacle.max_corner[2] - bottom) <= SUPPORT_TOLERANCE_M
    }
    if min(distances_m.values(), default=math.inf) > _SUPPORT_MARGIN_M:
        return set()
    return {name for name, distance_m in distances_m.items() if distance_m <= radius_m}


def compute_resting_position(objects: Objects, name: str, position: FloatArray) -> FloatArray:
    """Compute where the object `name` rests on the surface at or below `position` (3,).

    The demonstrated object may have had another height. Without a size, or a surface within
    _MAX_DROP_M, `position` is returned.
    """
    height_m, (x, y, z) = objects.sizes[objects.names.index(name), 2], position
    tops = [
        box.max_corner[2]
        for box in extract_obstacles(objects)
        if box.name != name
        and box.min_corner[0] <= x <= box.max_corner[0]
        and box.min_corner[1] <= y <= box.max_corner[1]
        and box.max_corner[2] < z + (SUPPORT_TOLERANCE_M if is_furniture(box.size) else 0)
    ]
    resting_z = max(tops, default=-math.inf) + height_m / 2
    return np.array([x, y, resting_z if height_m and resting_z > z - _MAX_DROP_M else z])


def find_placement_error(
    objects: Objects, name: str, destination: FloatArray, held_names: Collection[str]
) -> str:
    """Return which object occupies the `destination` of the object `name`, or "".

    An object whose top is below `destination` does not occupy it: `name` is put on top of it.
    """
    half_size = objects.sizes[objects.names.index(name)] / 2 - _OVERLAP_TOLERANCE_M
    for obstacle in extract_obstacles(objects):
        gaps = np.maximum(obstacle.min_corner - destination, destination - obstacle.max_corner)
        is_occupied = (gaps < half_size).all() and obstacle.max_corner[2] >= destination[2]
        if is_occupied and obstacle.name not in (name, *held_names):
            xyz = ", ".join(f"{value:.2f}" for value in destination)
            return f"Cannot put {name!r} at ({xyz}) m: {obstacle.name!r} occupies that position."
    return ""


def find_grasp_error(objects: Objects, name: str, held_names: Collection[str]) -> str:
    """Return which object would collide with the object `name` as soon as it is held, or ""."""
    index = objects.names.index(name)
    center, size = objects.positions[index], objects.sizes[index]
    ignored_names = {name, *held_names, *find_supports(objects, center, size)}
    for box in extract_obstacles(objects) if size.any() else ():
        gaps = np.maximum(box.min_corner - center, center - box.max_corner).clip(min=0)
        distance_m, radius_m = math.hypot(*gaps[:2]), math.hypot(*size[:2]) / 2
        if box.name not in ignored_names and gaps[2] < size[2] / 2 and distance_m < radius_m:
            return (
                f"Cannot grasp {name!r}: {box.name!r} is {distance_m:.3f} m from its axis,"
                f" within its radius of {radius_m:.3f} m."
            )
    return ""


def filter_nearby_obstacles(
    obstacles: Iterable[Obstacle], base_poses: FloatArray, radius_m: float
) -> tuple[Obstacle, ...]:
    """Return the held obstacles, and those within `radius_m` of one of `base_poses` in x and y."""
    points = base_poses[:, :2]
    return tuple(
        box
        for box in obstacles
        if box.attachment
        or compute_norm(points - points.clip(box.min_corner[:2], box.max_corner[:2])).min()
        <= radius_m
    )
