"""The shapes that a motion must avoid, and the classification of objects by size."""

from dataclasses import dataclass

import numpy as np

from motorium.messages import Objects
from motorium.utils.array_math import FloatArray

MAX_NOISE_M = 0.04  # Four standard deviations of a depth camera's detector.

_MIN_FURNITURE_WIDTH_M = 0.25  # Width or depth from which an object is too large to grasp.
_MIN_FURNITURE_HEIGHT_M = 0.5  # A pillar or a floor lamp is narrow, but taller than a bottle.
# The narrower side, the wider side and the height. A book is furniture by its length, but fits.
MAX_GRASPABLE_SIZE_M = (_MIN_FURNITURE_WIDTH_M, _MIN_FURNITURE_HEIGHT_M, _MIN_FURNITURE_HEIGHT_M)


@dataclass(frozen=True)
class Attachment:
    """The pose of a held object: its center in meters and its up axis, in the frame of `link`."""

    link: str
    center: tuple[float, ...]
    up_axis: tuple[float, ...]


@dataclass(frozen=True)
class Obstacle:
    """An axis-aligned box, with corners in meters in the scene frame.

    Attributes:
        is_support: The underside of a held object may touch the box.
        attachment: Set if the object is held. The corners then define only its size.
    """

    name: str
    min_corner: tuple[float, ...]
    max_corner: tuple[float, ...]
    is_support: bool = False
    attachment: Attachment | None = None

    @property
    def size(self) -> FloatArray:
        """The extent in meters along x, y and z."""
        return np.subtract(self.max_corner, self.min_corner)

    def compute_distance(self, point: FloatArray) -> float:
        """Compute the distance in meters from `point` (3,) to the box, which is zero inside."""
        return float(np.linalg.norm(point - point.clip(self.min_corner, self.max_corner)))


def is_furniture(size: FloatArray) -> bool:
    """Return whether an object of `size` (3,), in meters, is large enough to stay put."""
    width, depth, height = size.tolist()
    return bool(max(width, depth) >= _MIN_FURNITURE_WIDTH_M or height >= _MIN_FURNITURE_HEIGHT_M)


def is_graspable(size: FloatArray) -> bool:
    """Return whether the robot may handle an object of `size` (3,), in meters."""
    width, depth, height = size.tolist()
    max_width, max_length, max_height = MAX_GRASPABLE_SIZE_M
    return min(width, depth) < max_width and max(width, depth) < max_length and height < max_height


def extract_obstacles(objects: Objects) -> tuple[Obstacle, ...]:
    """Return the bounding boxes of the objects that have a size."""
    min_corners = (objects.positions - objects.sizes / 2).tolist()
    max_corners = (objects.positions + objects.sizes / 2).tolist()
    return tuple(
        Obstacle(name, tuple(lower), tuple(upper))
        for name, lower, upper in zip(objects.names, min_corners, max_corners, strict=True)
        if lower != upper
    )


def find_furniture_names(objects: Objects) -> set[str]:
    """Return the names of the objects that are too large to grasp."""
    sizes = zip(objects.names, objects.sizes, strict=True)
    return {name for name, size in sizes if is_furniture(size)}


def is_same_box(
    position: FloatArray,
    size: FloatArray,
    other_position: FloatArray,
    other_size: FloatArray,
    min_overlap: float,
) -> bool:
    """Return whether two boxes overlap by `min_overlap`, or overlap and differ only by noise."""
    if is_furniture(size):  # A tray or a panel may be thinner than the noise.
        size, other_size = np.maximum([size, other_size], MAX_NOISE_M)
    overlap = compute_overlap_ratio(position, size, other_position, other_size)
    is_noise = overlap > 0 and np.abs(position - other_position).max() <= MAX_NOISE_M
    return bool(is_noise or overlap >= min_overlap)


def compute_overlap_ratio(
    position: FloatArray, size: FloatArray, other_position: FloatArray, other_size: FloatArray
) -> float:
    """Compute the intersection over union of two boxes. It is zero if one has no volume."""
    extents = (size + other_size) / 2 - np.abs(position - other_position)
    intersection = np.minimum(extents, np.minimum(size, other_size)).clip(min=0).prod()
    if not intersection > 0:
        return 0.0
    return float(intersection / (size.prod() + other_size.prod() - intersection))
