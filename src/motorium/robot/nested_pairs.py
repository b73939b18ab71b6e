"""Collision checking on the exact meshes, for shapes whose convex hulls are too close at home.

An upper arm in the socket of a torso is inside the torso's hull, although the two are apart.
"""

import math
from functools import lru_cache
from itertools import combinations
from typing import Any

import numpy as np
import pinocchio as pin

from motorium.robot.contact import Contact, compute_point_gradients
from motorium.robot.geometry import load_collision_geometry, load_exact_geometry
from motorium.robot.model import Robot
from motorium.robot.pinocchio_compat import coal
from motorium.robot.safety_margins import POSE_CLEARANCE_M
from motorium.utils.array_math import FloatArray, normalize

type ShapePair = tuple[int, int]

MIN_GAP_M = 0.0005  # Meshes that are closer at home touch, within the accuracy of a mesh.

_MIN_HOME_GAP_M = 0.002  # A smaller gap slows every check, so a generated home pose avoids it.
_FULL_CLEARANCE_GAP_M = 0.04  # Twice the clearance of a repaired path, which so keeps half a gap.
_MAX_BISECTION_COUNT = 10  # Resolves 3 rad to 0.003 rad.
_MIN_DISTANCE_M = 1e-6  # Closer witness points do not define a direction.


class NestedPair:
    """Distance queries on the exact geometry of two of the robot's shapes. Not thread-safe.

    Attributes:
        home_distance: The distance at home in meters; at most zero if the shapes intersect.
        clearance_scale: The factor, at most 1, on every clearance that this pair must keep.
    """

    def __init__(self, robot: Robot, shape_indices: ShapePair) -> None:
        self._robot, self._geometry = robot, pin.GeometryModel()
        exact_geometry, masks = load_exact_geometry(robot), []
        for index in shape_indices:
            shape = exact_geometry.geometryObjects[index]
            self._geometry.addGeometryObject(shape)
            masks.append(robot.compute_support_mask(robot.model.frames[shape.parentFrame].name))
        self._geometry.addCollisionPair(pin.CollisionPair(0, 1))
        self._joint_signs = masks[1] - masks[0]
        self._data, self._geometry_data = robot.model.createData(), self._geometry.createData()
        self._last_separated_query: tuple[float, ...] = ()
        self._last_distance_query = b""
        self.home_distance = self.compute_distance(robot.home)
        self.clearance_scale = min(1.0, self.home_distance / _FULL_CLEARANCE_GAP_M)

    def compute_distance(self, positions: FloatArray) -> float:
        """Return the distance in meters at the joint `positions`; at most zero in collision."""
        return float(self._query_distance(positions).min_distance)

    def bound_distance(self, positions: FloatArray, sufficient_m: float) -> float:
        """Return `sufficient_m` if it is a lower bound on the distance, else the distance."""
        if math.isfinite(sufficient_m) and not self._is_within(positions, sufficient_m):
            return sufficient_m
        return self.compute_distance(positions)

    def compute_contact(self, positions: FloatArray, clearance: float) -> Contact | None:
        """Return the contact if the shapes are within the scaled `clearance`, else None.

        Its distance and gradient are divided by `clearance_scale`, so that a caller treats it as
        any other contact.
        """
        scale = self.clearance_scale
        if not self._is_within(positions, scale * clearance):
            return None
        distance = self.compute_distance(positions)
        if distance > _MIN_DISTANCE_M:
            return Contact(distance / scale, self._compute_gradient(positions) / scale)
        # Intersecting meshes have no penetration depth, so extrapolate from where they separate.
        boundary = self._find_boundary(positions, scale * clearance)
        gradient = self._compute_gradient(boundary)
        distance = self.compute_distance(boundary) + float(gradient @ (positions - boundary))
        return Contact(min(distance, 0.0) / scale, gradient / scale)

    def _is_within(self, positions: FloatArray, margin: float) -> bool:
        """Return whether the shapes are within `margin` meters. Faster than a distance query."""
        query = (margin, *positions[self._joint_signs != 0].tolist())
        if query == self._last_separated_query:  # The joints between the shapes hold still.
            return False
        self._update_placements(positions)
        self._geometry_data.collisionRequests[0].security_margin = margin
        is_within = bool(pin.computeCollision(self._geometry, self._geometry_data, 0))
        self._last_separated_query = () if is_within else query
        return is_within

    def _find_boundary(self, positions: FloatArray, tolerance: float) -> FloatArray:
        """Bisect toward home for a pose with the shapes apart by less than `tolerance` meters."""
        colliding, separated = positions, self._robot.home
        for _ in range(_MAX_BISECTION_COUNT):
            midpoint = (colliding + separated) / 2
            distance = self.compute_distance(midpoint)
            if distance <= _MIN_DISTANCE_M:
                colliding = midpoint
            elif distance < tolerance:
                return midpoint
            else:
                separated = midpoint
        return separated

    def _compute_gradient(self, positions: FloatArray) -> FloatArray:
        """Return the derivative of the distance in m/rad, at `positions` without collision."""
        result = self._query_distance(positions)
        point = result.getNearestPoint1()
        normal = normalize(result.getNearestPoint2() - point)
        twists = self._robot.compute_twists(positions)
        return self._joint_signs * compute_point_gradients(twists, point, normal)

    def _query_distance(self, positions: FloatArray) -> Any:
        if (query := positions.tobytes()) != self._last_distance_query:
            self._update_placements(positions)
            pin.computeDistance(self._geometry, self._geometry_data, 0)
            self._last_distance_query = query
        return self._geometry_data.distanceResults[0]

    def _update_placements(self, positions: FloatArray) -> None:
        model, configuration = self._robot.model, self._robot.to_configuration(positions)
        geometry, geometry_data = self._geometry, self._geometry_data
        pin.updateGeometryPlacements(model, self._data, geometry, geometry_data, configuration)


def build_nested_pairs(robot: Robot, pairs: list[ShapePair]) -> dict[int, NestedPair]:
    """Return, by index in `pairs`, those whose hulls are too close at home and meshes are apart."""
    shape_count = load_exact_geometry(robot).ngeoms  # The profile's capsules come after these.
    close_pairs = {p for p in _find_close_hulls(robot, tuple(robot.home)) if p[1] < shape_count}
    candidates = {i: NestedPair(robot, pair) for i, pair in enumerate(pairs) if pair in close_pairs}
    return {index: pair for index, pair in candidates.items() if pair.home_distance >= MIN_GAP_M}


def count_touching_pairs(robot: Robot, positions: FloatArray) -> int:
    """Count the URDF's non-adjacent shape pairs within _MIN_HOME_GAP_M at `positions`."""
    shape_count = load_exact_geometry(robot).ngeoms
    pairs = (pair for pair in _find_close_hulls(robot, tuple(positions)) if pair[1] < shape_count)
    return sum(
        NestedPair(robot, pair).compute_distance(positions) < _MIN_HOME_GAP_M for pair in pairs
    )


@lru_cache(maxsize=4)
def find_required_pairs(robot: Robot) -> frozenset[ShapePair]:
    """Return the shape pairs that are checked although their links are an allowed contact.

    Links whose hulls or capsules are too close at home must be allowed, or the robot could not
    move. That does not exempt a mesh of one that is apart from a shape of the other.
    """
    frames, shapes = robot.model.frames, load_collision_geometry(robot).geometryObjects
    links = [frames[shape.parentFrame].name for shape in shapes]
    close_pairs = _find_close_hulls(robot, tuple(robot.home))
    close_links = {frozenset((links[first], links[second])) for first, second in close_pairs}
    allowed_links = close_links & robot.profile.allowed_contacts
    exact_shapes = load_exact_geometry(robot).geometryObjects
    is_mesh = [isinstance(shape.geometry, coal.BVHModelBase) for shape in exact_shapes]
    return frozenset(
        (first, second)
        for first, second in combinations(range(len(is_mesh)), 2)
        if {links[first], links[second]} in allowed_links
        and (is_mesh[first] or is_mesh[second])
        and NestedPair(robot, (first, second)).home_distance >= MIN_GAP_M
    )


@lru_cache(maxsize=4)
def _find_close_hulls(robot: Robot, positions: tuple[float, ...]) -> frozenset[ShapePair]:
    """Return the non-adjacent shape pairs whose hulls are within POSE_CLEARANCE_M."""
    model, geometry = robot.model, load_collision_geometry(robot)
    joint_ids = [shape.parentJoint for shape in geometry.geometryObjects]
    for first, second in combinations(range(geometry.ngeoms), 2):
        a, b = joint_ids[first], joint_ids[second]
        if a not in (b, model.parents[b]) and b != model.parents[a]:
            geometry.addCollisionPair(pin.CollisionPair(first, second))
    data, configuration = geometry.createData(), robot.to_configuration(np.array(positions))
    pin.updateGeometryPlacements(model, model.createData(), geometry, data, configuration)
    return frozenset(
        (pair.first, pair.second)
        for index, pair in enumerate(geometry.collisionPairs)
        if pin.computeDistance(geometry, data, index).min_distance < POSE_CLEARANCE_M
    )
