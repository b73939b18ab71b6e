"""The pose in which a robot's empty arms rest between objects and while it drives."""

from functools import lru_cache, partial

import numpy as np

from motorium.robot.collision import CollisionChecker
from motorium.robot.model import Robot
from motorium.robot.safety_margins import POSE_CLEARANCE_M, POSE_JOINT_LIMIT_MARGIN_RAD
from motorium.utils.array_math import FloatArray

_MAX_OVERHANG_M = 0.05  # Of a link's origin beyond the footprint, for home to be kept.
_DEVIATIONS_RAD = np.geomspace(1.2, 0.1, 8)  # Of the samples in each round of the search.
_SAMPLE_COUNT = 150  # In each round.
_POSTURE_COST_M_PER_RAD = 0.01  # For the distance from home.


@lru_cache(maxsize=4)
def find_rest_positions(robot: Robot) -> FloatArray:
    """Return home, but with each arm that overhangs a mobile base folded over its footprint."""
    positions, base = robot.home.copy(), robot.profile.base
    for side in robot.profile.palms if base else ():
        limb = robot.profile.limbs[f"{side}_arm"]
        indices = robot.get_joint_indices(limb.joints + limb.wrist)
        is_moved = (robot.compute_support_mask(link)[indices].any() for link in robot.urdf.links)
        links = [link for link, moved in zip(robot.urdf.links, is_moved, strict=True) if moved]
        compute_cost = partial(_compute_cost, robot, links)
        if compute_cost(positions) <= _MAX_OVERHANG_M:
            continue
        generator, checker = np.random.default_rng(0), CollisionChecker(robot)
        margin = 2 * POSE_JOINT_LIMIT_MARGIN_RAD
        for deviation_rad in _DEVIATIONS_RAD:
            samples = np.tile(positions, (_SAMPLE_COUNT, 1))
            angles = generator.normal(samples[:, indices], deviation_rad)
            limits = robot.lower[indices] + margin, robot.upper[indices] - margin
            samples[:, indices] = angles.clip(*limits)
            positions = next(
                sample
                for sample in sorted([positions, *samples], key=compute_cost)
                if sample is positions or not checker.has_contact(sample, POSE_CLEARANCE_M)
            )
    return positions


def _compute_cost(robot: Robot, links: list[str], positions: FloatArray) -> float:
    """Compute how far `links` overhang the footprint in meters, plus the cost of the posture."""
    assert robot.profile.base
    offsets = robot.compute_link_positions(positions, links)[:, :2] - robot.profile.base.centre
    overhang_m = max(0.0, np.hypot(*offsets.T).max() - robot.profile.base.radius)
    return float(overhang_m + _POSTURE_COST_M_PER_RAD * np.linalg.norm(positions - robot.home))
