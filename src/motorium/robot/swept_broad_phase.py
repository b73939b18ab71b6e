"""Culling of the intervals of a trajectory in which a plane separates two shapes.

Between two samples, each point of a shape stays within a known deviation from its chord. A plane
whose normal is interpolated between those of both samples therefore keeps the smaller of their two
gaps, less the deviations, less a quarter of the normal's change times the shapes' travel.
"""

from collections import defaultdict

import numpy as np
import pinocchio as pin

from motorium.robot.broad_phase import BroadPhase
from motorium.robot.kinematic_tree import KinematicTree
from motorium.robot.model import Robot
from motorium.robot.separating_planes import (
    RoundedBoxes,
    compute_round_fractions,
    find_separating_planes,
)
from motorium.robot.trajectory import Trajectory
from motorium.utils.array_math import FloatArray, IndexArray

_TARGET_DEVIATION_M = 0.003  # Sets the sample density. Well below the clearance of a planned path.
_MAX_STRIDE_POINT_COUNT = 16  # Between two samples. A long stride multiplies any acceleration.
_WINDOW_INTERVAL_COUNT = 8  # One axis-aligned bounding box covers a shape for this many intervals.
_BATCH_WINDOW_COUNT = 64  # Bounds the memory for a long trajectory.


class SweptBroadPhase(BroadPhase):
    """A broad phase that also tests a whole trajectory, in a few array operations.

    Attributes:
        lever_arms: Upper bound on each shape's speed per unit speed of each joint, in m/rad, shape
            (shape_count, joint_count).
    """

    def __init__(self, robot: Robot, geometry: pin.GeometryModel, pairs: IndexArray) -> None:
        super().__init__(geometry, pairs)
        self._joint_names, self._tree = robot.joint_names, KinematicTree(robot)
        self.lever_arms = self._tree.compute_lever_arms(self._boxes, self._parent_ids)
        fractions = [compute_round_fractions(shape.geometry) for shape in geometry.geometryObjects]
        self._round_fractions = np.reshape(fractions, (-1, 3)).T

    def find_close_intervals(
        self, trajectory: Trajectory, min_distance_m: float
    ) -> tuple[IndexArray, FloatArray]:
        """Return intervals outside of which each pair is farther apart than `min_distance_m`.

        Returns:
            The pair of each interval, and its start and end time, shape (2, interval_count).
        """
        samples, motion = self._sample_motion(trajectory)
        first_samples = np.arange(0, len(samples) - 1, _WINDOW_INTERVAL_COUNT)
        windows = np.arange(_WINDOW_INTERVAL_COUNT + 1)[:, None] + first_samples
        keys, point_count = [], len(trajectory.times)
        for first_window in range(0, len(first_samples), _BATCH_WINDOW_COUNT):
            batch = windows[:, first_window : first_window + _BATCH_WINDOW_COUNT]
            poses = trajectory.positions[samples[batch.ravel()]]
            boxes = self._tree.place_boxes(self._boxes, self._parent_ids, poses)
            boxes = boxes.reshape(-1, 4, 3, *batch.shape)
            pairs, *indices = self._cull_intervals(boxes, motion[..., batch[:-1]], min_distance_m)
            starts = batch[tuple(indices)]
            keys.append(pairs * point_count + samples[[starts, starts + 1]])
        pairs, points = np.divmod(_merge_intervals(np.hstack(keys)), point_count)
        return pairs[0], trajectory.times[points]

    def find_close_pairs(self, poses: FloatArray, min_distance_m: float) -> dict[int, list[int]]:
        """Return the pairs that may be within `min_distance_m`, by the index of each such pose.

        Along a path of at least two `poses`, this is faster and tighter than `compute_gaps`.
        """
        indices = np.arange(len(poses), dtype=float)
        path = Trajectory(self._joint_names, indices, poses, np.gradient(poses, axis=0))
        pairs, bounds = self.find_close_intervals(path, min_distance_m)
        pairs_by_pose = defaultdict[int, list[int]](list)
        for pair, first, last in zip(pairs.tolist(), *bounds.astype(int).tolist(), strict=True):
            for index in range(first, last + 1):
                pairs_by_pose[index].append(pair)
        return pairs_by_pose

    def _sample_motion(self, trajectory: Trajectory) -> tuple[IndexArray, FloatArray]:
        """Select the points to test, and bound the motion of each shape between them.

        Returns:
            The indices of the points, of which the last repeats to fill its window, and
            the deviation from the chord and the travel, shape (2, shape_count, interval_count).
        """
        speeds = trajectory.compute_peak_speeds()
        terms = self._tree.bound_accelerations(speeds, trajectory.compute_peak_accelerations())
        accelerations = self.lever_arms.dot(terms.T)
        starts = _select_segments(trajectory.times, accelerations.max(axis=0, initial=0))
        padding = -len(starts) % _WINDOW_INTERVAL_COUNT
        samples = np.append(starts, [len(speeds)] * (1 + padding))
        durations_s = np.diff(trajectory.times[samples[: len(starts) + 1]])
        motion = np.zeros((2, len(accelerations), len(samples) - 1))
        deviations, travel = motion[..., : len(starts)]
        deviations[:] = np.maximum.reduceat(accelerations, starts, axis=1) * durations_s**2 / 8
        travel[:] = self.lever_arms.dot(np.maximum.reduceat(speeds, starts).T * durations_s)
        return samples, motion

    def _cull_intervals(
        self, boxes: FloatArray, motion: FloatArray, min_distance_m: float
    ) -> tuple[IndexArray, IndexArray, IndexArray]:
        """Return the pair, the index in its window and the window of each close interval.

        Args:
            boxes: At the n samples of each window, shape (shape_count, 4, 3, n, window_count).
            motion: Deviation and travel in meters, shape (2, shape_count, n - 1, window_count).
        """
        centers, extents = boxes[:, 0], np.abs(boxes[:, 1:]).sum(axis=1)
        padding = motion[0].max(axis=1)[:, None] + min_distance_m / 2
        lower = (centers - extents).min(axis=2) - padding
        upper = (centers + extents).max(axis=2) + padding
        first, second = self._first, self._second
        is_separated = (lower[first] > upper[second]) | (lower[second] > upper[first])
        pairs, windows = (~is_separated.any(axis=1)).nonzero()

        def select_shapes(shapes: IndexArray) -> RoundedBoxes:
            columns = boxes[shapes, ..., windows].transpose(1, 2, 3, 0).copy()
            return RoundedBoxes(columns, self._round_fractions[:, None, shapes])

        first, second = first[pairs], second[pairs]
        gaps, normals = find_separating_planes(select_shapes(first), select_shapes(second))
        pair_motion = motion[:, first, :, windows] + motion[:, second, :, windows]
        deviations, travel = pair_motion.transpose(1, 2, 0)
        turns = np.linalg.norm(np.diff(normals, axis=1), axis=0)
        distances = np.minimum(gaps[:-1], gaps[1:]) - deviations - turns * travel / 4
        intervals, candidates = (~(distances > min_distance_m)).nonzero()  # Or NaN.
        return pairs[candidates], intervals, windows[candidates]


def _select_segments(times: FloatArray, accelerations: FloatArray) -> IndexArray:
    """Return the first segment of each interval, given each segment's acceleration in m/s^2."""
    densities = np.diff(times) * np.sqrt(accelerations / (8 * _TARGET_DEVIATION_M))
    counts = densities.clip(1 / _MAX_STRIDE_POINT_COUNT, 1).cumsum().astype(int)
    return np.append(0, 1 + np.diff(counts).nonzero()[0])


def _merge_intervals(intervals: IndexArray) -> IndexArray:
    """Join those of the non-overlapping `intervals`, shape (2, interval_count), that adjoin."""
    starts, ends = np.sort(intervals)
    is_boundary = np.ones(len(starts) + 1, bool)
    is_boundary[1:-1] = starts[1:] > ends[:-1]
    return np.array([starts[is_boundary[:-1]], ends[is_boundary[1:]]])
