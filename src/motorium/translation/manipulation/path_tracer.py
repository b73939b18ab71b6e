"""The poses that take a held object along a relative path."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

import numpy as np

from motorium.robot.safety_margins import PATH_CLEARANCE_M
from motorium.scene.planar_transforms import rotate_about_z, transform_scene_to_base
from motorium.translation.manipulation.arm import Arm, ArmScene
from motorium.translation.manipulation.palm_kinematics import PalmConstraint
from motorium.translation.manipulation.pose_search import iter_free_poses
from motorium.translation.manipulation.relative_path import RelativePath
from motorium.utils.array_math import FloatArray

_MAX_KEY_POSE_COUNT = 3  # For each tilt direction, from which a path is traced.
_MAX_GUIDE_COUNT = 2  # Upright poses toward which a pour is traced, if it fails without.
_MAX_ERROR_M = 0.01  # From the path, where the arm cannot follow it exactly.
_MAX_UPRIGHT_ERROR_M = 0.08  # The same, before and after the tilt of a pour.
_MIN_POURING_TILT_RAD = 0.3  # Below this tilt, nothing is assumed to run out.
_MAX_STEP_RAD = 0.6  # Between two samples. More is a jump to another IK branch.
_ITERATION_COUNT = 8  # Of the IK, for a sample that is out of reach.


@dataclass(frozen=True, eq=False)
class _Sample:
    """A position in the root frame, with its constraint and its tolerance."""

    position: FloatArray
    constraint: PalmConstraint
    tolerance_m: float


def trace_path(
    arm: Arm,
    path: RelativePath,
    upright: PalmConstraint,
    tilt_frames: Sequence[FloatArray],
    seed: FloatArray,
    scene: ArmScene,
) -> FloatArray | None:
    """Return a collision-free pose for each sample of `path`, or None.

    It is traced both ways from a pose at its key sample, if possible one near the pose `seed`.
    """
    candidates = []
    if path.heading is not None:  # A tool may touch its target, but a pour would tip it over.
        scene = scene.without_obstacle(path.target)
    for frame in tilt_frames:
        constraint = path.build_constraint(upright, frame, path.key_index)
        poses = iter_free_poses(arm, scene, path.key_position, constraint, seed)
        candidates += [(pose, frame) for pose in islice(poses, _MAX_KEY_POSE_COUNT)]
    for pose, frame in sorted(candidates, key=lambda pair: arm.compute_travel(seed, pair[0])):
        up_axis = arm.compute_palm(scene.state, pose).rotation @ frame[:, 2]
        heading = math.atan2(up_axis[1], up_axis[0]) if path.heading is None else path.heading
        samples = list(_iter_samples(path, upright, frame, heading, scene.state.base_pose))
        before = _trace_half(arm, scene, pose, samples[path.key_index :: -1])
        if before and (after := _trace_half(arm, scene, pose, samples[path.key_index :])):
            return np.array([*before[::-1], *after[1:]])
    return None


def _iter_samples(
    path: RelativePath,
    upright: PalmConstraint,
    tilt_frame: FloatArray,
    heading: float,
    base_pose: FloatArray,
) -> Iterator[_Sample]:
    positions = path.origin + rotate_about_z(path.positions, heading)
    for index, position in enumerate(transform_scene_to_base(positions, base_pose)):
        is_upright = path.verticals[index, 2] > math.cos(_MIN_POURING_TILT_RAD)
        tolerance_m = _MAX_UPRIGHT_ERROR_M if path.heading is None and is_upright else _MAX_ERROR_M
        yield _Sample(position, path.build_constraint(upright, tilt_frame, index), tolerance_m)


def _trace_half(
    arm: Arm, scene: ArmScene, key_pose: FloatArray, samples: Sequence[_Sample]
) -> list[FloatArray]:
    """Return a pose for each of `samples`, which start at `key_pose`, or an empty list.

    An arm without a wrist tilts by its whole posture, and the smallest steps may lead it into a
    joint limit. It is then guided toward a pose at the end.
    """
    if poses := _trace_samples(arm, scene, key_pose, samples, None):
        return poses
    guides = arm.solve_poses(samples[-1].position, samples[-1].constraint)
    for guide in sorted(guides, key=lambda g: arm.compute_travel(key_pose, g))[:_MAX_GUIDE_COUNT]:
        if poses := _trace_samples(arm, scene, key_pose, samples, guide):
            return poses
    return []


def _trace_samples(
    arm: Arm,
    scene: ArmScene,
    key_pose: FloatArray,
    samples: Sequence[_Sample],
    guide: FloatArray | None,
) -> list[FloatArray]:
    """Solve each sample from the last pose, moved toward `guide` in step with the tilt."""
    kinematics, poses = arm.kinematics, [key_pose]
    up_axes = np.array([sample.constraint.up_axis for sample in samples])
    turns = np.linalg.norm(np.diff(up_axes, axis=0, prepend=up_axes[:1]), axis=1) + 1e-9
    fractions = turns / turns[::-1].cumsum()[::-1]
    for sample, fraction in zip(samples, fractions, strict=True):
        last, goal = poses[-1], (sample.position, sample.constraint)
        seed = last if guide is None else last + fraction * (guide - last)
        pose = kinematics.solve_pose(seed, *goal)
        if pose is None or np.abs(pose - last).max() > _MAX_STEP_RAD:
            pose = kinematics.solve_nearest_pose(seed, *goal, _ITERATION_COUNT)
        if pose is None or np.abs(pose - last).max() > _MAX_STEP_RAD:
            return []
        point = kinematics.compute_placement(pose).act(sample.constraint.point)
        is_near = math.dist(point, sample.position) <= sample.tolerance_m
        if not is_near or not arm.is_free(scene, pose, PATH_CLEARANCE_M / 2):
            return []
        poses.append(pose)
    return poses[1:]
