"""Minimal, smooth deformation of a joint-space path out of collision."""

import math

import numpy as np

from motorium.robot.collision import CollisionChecker
from motorium.robot.model import Robot
from motorium.robot.safety_margins import JOINT_LIMIT_MARGIN_RAD, PATH_CLEARANCE_M
from motorium.utils.array_math import (
    BoolArray,
    FloatArray,
    IndexArray,
    interpolate_linear,
    smooth_gaussian,
)

_TARGET_CLEARANCE_M = 0.02  # Above PATH_CLEARANCE_M, so that a repair converges quickly.
_MAX_STEP_RAD = 0.05  # No limb can tunnel through another within one step.
_MAX_CORRECTION_RAD = 3 * _MAX_STEP_RAD  # Must exceed the step that caused the contact.
_OFFSET_DECAY = 0.85  # The fraction of an avoidance offset that remains after two samples.
# Of an offset, between two checks. Less than one step, so a blocked limb costs few queries.
_MAX_RECOVERY_RAD = 0.8 * _MAX_STEP_RAD
_MIN_OFFSET_RAD = 1e-3  # A smaller offset has fully decayed.
_ROUNDOFF_RAD = 1e-9  # A smaller offset is floating-point error.
_MAX_ITERATION_COUNT = 20  # The validator rejects a path that still collides.
_RETRY_RADIUS_SAMPLES = 20  # Around a collision that an earlier repair has left.
# A retry's collision queries, relative to the first repair's. Bounds the time to a refusal.
_RETRY_QUERY_RATIO = 0.6
_MIN_RETRY_QUERY_COUNT = 1000  # About 0.1 s.
_SMOOTHING_SAMPLES = 4  # On each side of a correction.
_DAMPING = 2e-3  # (m/rad)^2. Bounds a correction near a singular configuration.


class CollisionRepairer:
    """Repairs paths that begin at `start_positions`, by moving only `active_joints`."""

    def __init__(
        self,
        robot: Robot,
        collision_checker: CollisionChecker,
        start_positions: FloatArray,
        active_joints: IndexArray,
    ) -> None:
        self._collision_checker = collision_checker
        self._query_count, self._retry_query_count = 0, math.inf
        lower = np.minimum(robot.lower + JOINT_LIMIT_MARGIN_RAD, start_positions)
        upper = np.maximum(robot.upper - JOINT_LIMIT_MARGIN_RAD, start_positions)
        self._lower, self._upper = start_positions.copy(), start_positions.copy()
        self._lower[active_joints] = lower[active_joints]
        self._upper[active_joints] = upper[active_joints]

    def clip_to_limits(self, positions: FloatArray) -> FloatArray:
        """Clip `positions` (..., joint_count) to the limit margin, or to a start that is nearer."""
        return positions.clip(self._lower, self._upper)

    def repair_path(
        self, path: FloatArray, stride: float, collision_samples: FloatArray | None = None
    ) -> FloatArray:
        """Return `path` deformed out of collision as far as possible, with the same start.

        Args:
            path: Joint positions in rad, shape (sample_count, joint_count).
            stride: Samples between two collision checks. May be fractional.
            collision_samples: For a retry, the fractional indices at which `path` still collides.
        """
        from scipy.ndimage import maximum_filter1d, minimum_filter1d  # Live mirroring omits SciPy.

        samples = np.arange(len(path), dtype=float)
        width = round(_SMOOTHING_SAMPLES / stride)
        checked = np.append(np.arange(0, samples[-1], stride), samples[-1])
        fade_in = 1 - np.exp(-((samples / _SMOOTHING_SAMPLES) ** 2))[:, None]
        poses = interpolate_linear(checked, samples, path)
        self._query_count = 0
        if collision_samples is None:
            is_suspect = self._find_obstructed_poses(poses)
        else:
            is_suspect = np.zeros(len(poses), bool)
            is_suspect[checked.searchsorted(collision_samples.clip(max=checked[-1]))] = True
            is_suspect = maximum_filter1d(is_suspect, round(2 * _RETRY_RADIUS_SAMPLES / stride))
        offsets = self._compute_avoidance_offsets(poses, is_suspect, _OFFSET_DECAY ** (stride / 2))
        for _ in range(_MAX_ITERATION_COUNT):
            if not offsets.any():
                break
            offsets = smooth_gaussian(offsets, width)
            deformation = fade_in * interpolate_linear(samples, checked, offsets)
            path = self.clip_to_limits(path + deformation)
            if self._query_count > self._retry_query_count:
                break

            poses = interpolate_linear(checked, samples, path)
            corrections = np.zeros_like(offsets)
            for index in width + np.flatnonzero(offsets[width:].any(axis=1)):
                corrections[index] = self._compute_correction(poses[index])
            offsets = maximum_filter1d(corrections.clip(min=0), 2 * width + 1, axis=0)
            offsets += minimum_filter1d(corrections.clip(max=0), 2 * width + 1, axis=0)
        if collision_samples is None:
            query_count = _RETRY_QUERY_RATIO * self._query_count
            self._retry_query_count = max(query_count, _MIN_RETRY_QUERY_COUNT)
        return path

    def step_toward_goal(self, positions: FloatArray, goal_positions: FloatArray) -> FloatArray:
        """Step from the collision-free `positions` toward the goal, sliding along contacts."""
        displacement = goal_positions - positions
        step_count = int(_count_steps(displacement))
        for _ in range(step_count):
            positions = self.clip_to_limits(positions + displacement / step_count)
            positions += self._compute_correction(positions)
        return positions

    def _find_obstructed_poses(self, poses: FloatArray) -> BoolArray:
        """Return a mask of the `poses` toward which a step from the previous one has a contact."""
        step_counts = _count_steps(np.diff(poses, axis=0))
        pose_steps = np.append(0, step_counts.cumsum())
        steps = interpolate_linear(np.arange(pose_steps[-1] + 1), pose_steps, poses)
        checker, is_obstructed = self._collision_checker, np.zeros(len(poses), bool)
        for step, pairs in checker.broad_phase.find_close_pairs(steps, PATH_CLEARANCE_M).items():
            if not is_obstructed[index := pose_steps.searchsorted(step)]:
                is_obstructed[index] = checker.has_contact(steps[step], PATH_CLEARANCE_M, pairs)
        self._query_count += int(step_counts[~is_obstructed[1:]].sum())  # The others come later.
        return is_obstructed

    def _compute_avoidance_offsets(
        self, path: FloatArray, is_suspect: BoolArray, decay: float
    ) -> FloatArray:
        """Return the offsets from `path` of a pose that tracks it and slides along contacts.

        Correcting each pose independently would send a limb to both sides of an obstacle. The
        fraction `decay` of an offset carries over from one pose to the next. A pose without an
        offset is only checked if it `is_suspect`.
        """
        offsets, pose = np.zeros_like(path), path[0]
        for index in range(1, len(path)):
            previous = offsets[index - 1]
            size_rad = np.abs(previous).max()
            residual = np.zeros_like(previous)
            if size_rad > _MIN_OFFSET_RAD:
                residual = previous * max(decay, 1 - _MAX_RECOVERY_RAD / size_rad)
            if is_suspect[index] or residual.any():
                pose = self.step_toward_goal(pose, path[index] + residual)
            else:
                pose = path[index]
            offsets[index] = pose - path[index]
        return np.where(np.abs(offsets) > _ROUNDOFF_RAD, offsets, 0)

    def _compute_correction(self, pose: FloatArray) -> FloatArray:
        """Return the damped least-squares change of `pose` that clears every contact."""
        self._query_count += 1
        contacts = self._collision_checker.compute_contacts(pose, PATH_CLEARANCE_M)
        if not contacts:
            return np.zeros_like(pose)
        jacobian = np.array([contact.gradient for contact in contacts])
        jacobian *= np.where(jacobian > 0, pose < self._upper, pose > self._lower)  # At a limit.
        errors = _TARGET_CLEARANCE_M - np.array([contact.distance for contact in contacts])
        damped_gram = jacobian @ jacobian.T + _DAMPING * np.eye(len(errors))
        correction = np.linalg.solve(damped_gram, errors) @ jacobian
        return correction * min(1, _MAX_CORRECTION_RAD / (np.abs(correction).max() + 1e-12))


def _count_steps(displacements: FloatArray) -> IndexArray:
    """Return into how many steps each of `displacements` (..., joint_count) is divided."""
    return (np.abs(displacements).max(axis=-1) / _MAX_STEP_RAD).astype(np.intp) + 1
