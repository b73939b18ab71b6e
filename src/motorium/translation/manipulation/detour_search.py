"""A sampled search for an arm path around obstacles: RRT-Connect, projected onto a constraint."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from motorium.utils.array_math import FloatArray, compute_norm

_STEP_RAD = 0.1  # Between two checked poses: about 5 cm at the hand.
_MAX_CHECK_COUNT = 2500  # Bounds the search to about a second.
_MAX_SAMPLE_COUNT = 600  # Bounds it where the projection fails before any check.
_MIN_DEVIATION_RAD = 0.3  # Standard deviation of the first samples from the direct path,
_MAX_DEVIATION_RAD = 2.0  # and that of the last.
_MAX_STEP_COUNT = 8  # Toward one sample.
_MIN_PROGRESS = 0.3  # Of a step. With less, the constraint or a joint limit bars the way.
_SHORTCUT_COUNT = 40  # Attempts to replace a part of the path by a direct one.


@dataclass
class DetourSearch:
    """Connects two poses. The result is deterministic.

    Attributes:
        joint_costs: The factor on each joint's travel, shape (joint_count,).
        project: Returns the nearest pose within the limits and the constraint, or None.
    """

    joint_costs: FloatArray
    project: Callable[[FloatArray], FloatArray | None]
    is_free: Callable[[FloatArray], bool]
    _check_count: int = 0

    def find_path(self, start: FloatArray, goal: FloatArray) -> FloatArray | None:
        """Return collision-free poses from `start` to `goal`, at most a step apart, or None."""
        generator = np.random.default_rng(0)
        trees = [_Tree(start), _Tree(goal)]
        deviations = np.linspace(_MIN_DEVIATION_RAD, _MAX_DEVIATION_RAD, _MAX_SAMPLE_COUNT)
        for index, deviation_rad in enumerate(deviations):
            if self._check_count > _MAX_CHECK_COUNT:
                break
            growing, other = trees[index % 2], trees[1 - index % 2]
            sample = start + generator.uniform() * (goal - start)
            sample += generator.normal(0, deviation_rad / self.joint_costs)
            if not self._extend_tree(growing, sample, _MAX_STEP_COUNT):
                continue
            newest = growing.poses[-1]
            if self._extend_tree(other, newest) and other.poses[-1] is newest:
                path = [*trees[0].trace_newest()[::-1], *trees[1].trace_newest()[1:]]
                return np.array(self._shorten_path(path, generator))
        return None

    def _extend_tree(self, tree: "_Tree", end: FloatArray, max_step_count: int = -1) -> bool:
        """Grow `tree` from its nearest pose toward `end`, and return whether it has grown."""
        parent = int(compute_norm((np.array(tree.poses) - end) * self.joint_costs).argmin())
        poses = self._advance(tree.poses[parent], end, max_step_count)
        for pose in poses:
            tree.poses.append(pose)
            tree.parents.append(parent)
            parent = len(tree.poses) - 1
        return bool(poses)

    def _advance(
        self, pose: FloatArray, end: FloatArray, max_step_count: int = -1
    ) -> list[FloatArray]:
        """Return the free poses after `pose` on the way to `end`, and `end` if it is reached."""
        poses: list[FloatArray] = []
        while len(poses) != max_step_count:
            distance = self._compute_distance(pose, end)
            if distance <= _STEP_RAD and max_step_count < 0:
                return [*poses, end]
            step = self.project(pose + (end - pose) * _STEP_RAD / max(distance, _STEP_RAD))
            if step is None or self._compute_distance(step, pose) > 2 * _STEP_RAD:
                break
            if self._compute_distance(step, end) > distance - _MIN_PROGRESS * _STEP_RAD:
                break
            self._check_count += 1
            if not self.is_free(step):
                break
            poses.append(pose := step)
        return poses

    def _shorten_path(
        self, path: list[FloatArray], generator: np.random.Generator
    ) -> list[FloatArray]:
        for _ in range(_SHORTCUT_COUNT):
            first, last = sorted(generator.integers(len(path), size=2))
            if self._compute_distance(path[first], path[last]) / _STEP_RAD + 2 > last - first:
                continue  # This part is nearly direct.
            shortcut = self._advance(path[first], path[last], -1)
            if shortcut and shortcut[-1] is path[last] and len(shortcut) < last - first:
                path = [*path[: first + 1], *shortcut, *path[last + 1 :]]
        return path

    def _compute_distance(self, start: FloatArray, end: FloatArray) -> float:
        return float(compute_norm((end - start) * self.joint_costs))


class _Tree:
    """Poses, and the index of each one's parent. The root has -1."""

    def __init__(self, root: FloatArray) -> None:
        self.poses, self.parents = [root], [-1]

    def trace_newest(self) -> list[FloatArray]:
        """Return the poses from the newest one back to the root."""
        indices = [len(self.poses) - 1]
        while indices[-1]:
            indices.append(self.parents[indices[-1]])
        return [self.poses[index] for index in indices]
