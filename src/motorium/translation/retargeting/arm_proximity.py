"""Distances from the arms to the rest of the body, far cheaper than a whole collision check."""

from collections.abc import Sequence

import numpy as np
import pinocchio as pin

from motorium.robot.broad_phase import BroadPhase
from motorium.robot.contact import compute_point_gradients
from motorium.robot.geometry import load_collision_geometry, merge_polytopes
from motorium.robot.model import Robot
from motorium.utils.array_math import FloatArray, IndexArray, normalize

_SHOULDER_JOINT_COUNT = 1  # The link after only this one is adjacent to the body.


class ArmProximity:
    """Pairs each shape of an arm with those that this arm does not move.

    A hand is one convex hull, since an iteration cannot separate interlocked fingers.

    Args:
        arms: The joint indices of each arm, from the shoulder outward.
        min_home_distance_m: A pair that is closer at home is left to the planner.
    """

    def __init__(
        self, robot: Robot, arms: Sequence[IndexArray], min_home_distance_m: float
    ) -> None:
        self._robot, self._data = robot, robot.model.createData()
        hand_ids = [robot.joint_ids[joints[-1]] for joints in arms]
        self._geometry = geometry = merge_polytopes(load_collision_geometry(robot), hand_ids)
        shapes = list(geometry.geometryObjects)
        links = [robot.model.frames[shape.parentFrame].name for shape in shapes]
        rows = [robot.compute_support_mask(link) for link in links]
        masks = np.reshape(rows, (len(links), len(robot.joint_names)))
        is_paired = np.zeros((len(shapes), len(shapes)), bool)
        for joints in arms:
            depths = masks[:, joints].sum(axis=1)
            is_paired |= np.outer(depths > _SHOULDER_JOINT_COUNT, depths == 0)
        self._pairs = np.argwhere(np.triu(is_paired | is_paired.T))
        for first, second in self._pairs.tolist():
            geometry.addCollisionPair(pin.CollisionPair(first, second))
        self._results = geometry.createData()
        self._broad_phase = BroadPhase(geometry, self._pairs)
        self._signs = np.diff(masks[self._pairs], axis=1)[:, 0]
        candidates = np.flatnonzero(self._place_shapes(robot.home) < min_home_distance_m)
        self._is_checked = np.ones(len(self._pairs), bool)
        self._is_checked[candidates] = self._measure_pairs(candidates) >= min_home_distance_m

    def linearize_distances(
        self, positions: FloatArray, max_distance_m: float
    ) -> tuple[FloatArray, FloatArray]:
        """Return the signed distances below `max_distance_m`, and their joint gradients."""
        gaps = self._place_shapes(positions)
        (pairs,) = (self._is_checked & (gaps < max_distance_m)).nonzero()
        distances = self._measure_pairs(pairs)
        pairs, distances = pairs[distances < max_distance_m], distances[distances < max_distance_m]
        results = map(self._results.distanceResults.__getitem__, pairs.tolist())
        points = [(result.getNearestPoint1(), result.getNearestPoint2()) for result in results]
        first, second = np.array(points).reshape(-1, 2, 3).swapaxes(0, 1)
        normals = np.sign(distances)[:, None] * normalize(second - first)
        twists = self._robot.compute_twists(positions)
        return distances, self._signs[pairs] * compute_point_gradients(twists, first, normals)

    def _place_shapes(self, positions: FloatArray) -> FloatArray:
        """Place the shapes, and return a lower bound on the distance of each pair."""
        model, configuration = self._robot.model, self._robot.to_configuration(positions)
        geometry, results = self._geometry, self._results
        pin.updateGeometryPlacements(model, self._data, geometry, results, configuration)
        return self._broad_phase.compute_gaps(self._data, np.s_[:])

    def _measure_pairs(self, pairs: IndexArray) -> FloatArray:
        geometry, results = self._geometry, self._results
        distances = (pin.computeDistance(geometry, results, i) for i in pairs.tolist())
        return np.array([distance.min_distance for distance in distances])
