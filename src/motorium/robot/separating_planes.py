"""Lower bounds on the distances of many pairs of convex shapes, from one separating plane each.

The first axis of each array is the coordinate, and the batch axes are last, for speed.
"""

from typing import Any

import numpy as np

from motorium.robot.pinocchio_compat import coal
from motorium.utils.array_math import FloatArray

_EPSILON = 1e-12  # Avoids a division by zero.


class RoundedBoxes:
    """Minkowski sums of a box and an ellipsoid, which include cylinders, capsules and spheres.

    Args:
        columns: The center and the three half axes of the bounding box, shape
            (4, 3, pose_count, box_count).
        round_fractions: The ellipsoid's share of each half axis, shape (3, 1, box_count).
    """

    def __init__(self, columns: FloatArray, round_fractions: FloatArray) -> None:
        self.center, self.axes, self._round_fractions = columns[0], columns[1:], round_fractions
        half_extents = np.linalg.norm(self.axes[:, :, :1], axis=1)
        self._axis_scales = 1 / (half_extents**2 + _EPSILON)
        radii = half_extents.min(axis=0) * round_fractions.any(axis=0)
        self.core_fractions = 1 - radii / (half_extents + _EPSILON)

    def project_points(self, points: FloatArray) -> FloatArray:
        """Return the nearest points of the core: the box less the radius of a round shape."""
        coordinates = self._compute_components(points - self.center) * self._axis_scales
        coordinates = coordinates.clip(-self.core_fractions, self.core_fractions)
        return self.center + np.einsum("ax...,a...->x...", self.axes, coordinates)

    def compute_extents(self, normals: FloatArray) -> FloatArray:
        """Return the distances from the center to the supporting planes with these `normals`."""
        components = np.abs(self._compute_components(normals))
        round_parts = components * self._round_fractions
        return (components - round_parts).sum(axis=0) + np.linalg.norm(round_parts, axis=0)

    def _compute_components(self, vectors: FloatArray) -> FloatArray:
        return np.einsum("ax...,x...->a...", self.axes, vectors)


def compute_round_fractions(solid: Any) -> tuple[float, float, float]:
    """Return the `round_fractions` with which a `RoundedBoxes` contains the coal `solid`."""
    if isinstance(solid, coal.Capsule):
        return 1, 1, solid.radius / (solid.radius + solid.halfLength)
    if isinstance(solid, coal.Cylinder):
        return 1, 1, 0
    return (1, 1, 1) if isinstance(solid, coal.Sphere) else (0, 0, 0)


def find_separating_planes(
    first: RoundedBoxes, second: RoundedBoxes
) -> tuple[FloatArray, FloatArray]:
    """Return the gaps in meters along normals from `first` to `second`, and those normals.

    A gap is a lower bound on the distance for any normal of at most unit length. These normals
    join the closest points of the cores if both are segments, and approximate that otherwise.
    """
    offset, u, v = second.center - first.center, first.axes[2], second.axes[2]
    uu, uv = _compute_dot(u, u), _compute_dot(u, v)
    determinant = np.abs(uu * _compute_dot(v, v) - uv**2) + _EPSILON
    # The point of axis v that is nearest to axis u starts two alternating projections.
    fraction = (uv * _compute_dot(u, offset) - uu * _compute_dot(v, offset)) / determinant
    limit = second.core_fractions[2]
    points = first.project_points(second.center + fraction.clip(-limit, limit) * v)
    normals = second.project_points(points) - points
    normals /= np.sqrt(_compute_dot(normals, normals) + _EPSILON)
    extents = first.compute_extents(normals) + second.compute_extents(normals)
    return _compute_dot(normals, offset) - extents, normals


def _compute_dot(first: FloatArray, second: FloatArray) -> FloatArray:
    return np.einsum("x...,x...->...", first, second)
