"""The home pose and the reachability of a generated profile, found by inverse kinematics."""

import itertools
from collections.abc import Iterator

import numpy as np
from numpy.typing import ArrayLike

from motorium.robot.collision import CollisionChecker
from motorium.robot.floor import FLOOR_NAME, find_arm_links
from motorium.robot.model import Robot
from motorium.robot.nested_pairs import count_touching_pairs
from motorium.robot.safety_margins import (
    PATH_CLEARANCE_M,
    POSE_CLEARANCE_M,
    POSE_JOINT_LIMIT_MARGIN_RAD,
)
from motorium.translation.retargeting.limb_ik import build_limb_solvers
from motorium.utils.array_math import FloatArray, interpolate_linear, normalize

type ArmPosture = tuple[tuple[float, float], tuple[float, float]]

_ABDUCTION_TANGENTS = (0.14, 0.22, 0.3, 0.42, 0.55, 0.75)  # Candidates for the hanging arms.
_HOME_CLEARANCE_M = 1.5 * PATH_CLEARANCE_M  # Leaves a hanging arm room to swing.
_FLOOR_CLEARANCE_M = 0.05  # Leaves room for sag, and for a floor that is not level.
_MAX_EXCESS_ANGLE_RAD = 0.5  # Beyond the IK solution nearest to zero; more is a twisted arm.
_MIN_REPORTED_ERROR_DEG = 15.0
_LIFT_FRACTION = 0.8  # Of its travel. With a low lift, hanging arms meet the base or the floor.
_MIN_LIFT_AXIS_COSINE = 0.9  # A prismatic joint with a more horizontal axis is no lift.

# Directions of the upper arm and the forearm as (forward, up), from hanging to held level. Arms
# that are longer than the shoulders are high take the first that clears the floor.
_ARM_POSTURES = (
    ((0, -1), (0.35, -1)),
    ((0, -1), (1, -0.7)),
    ((0, -1), (1, 0)),
    ((0.7, -0.7), (1, 0)),
    ((1, 0), (1, 0.1)),
)

# Directions of the upper arm and the forearm, as (forward, outward, up).
_TEST_POSES = {
    "forward": ((1, 0.1, 0), (1, 0.1, 0.1)),
    "bent in front": ((0.2, 0.2, -1), (1, 0, 0.5)),
    "waving": ((0.3, 1, 0), (0.1, 0, 1)),
    "sideways": ((0.1, 1, 0), (0.2, 1, 0)),
    "overhead": ((0.2, 0.3, 1), (0.1, 0.2, 1)),
    "across the chest": ((0.8, -0.2, -0.5), (0.3, -1, 0.2)),
}
_COMMON_POSES = ("forward", "bent in front", "waving")


class HomePoseSolver:
    """Inverse kinematics for the arms of a robot whose profile has no home pose yet."""

    def __init__(self, robot: Robot) -> None:
        self._robot, self.collision_checker = robot, CollisionChecker(robot)
        self._arm_links = find_arm_links(robot)
        solvers = build_limb_solvers(robot)
        self._solvers = {
            n.removesuffix("_arm"): s for n, s in solvers.items() if n.endswith("_arm")
        }

    def compute_home_pose(self) -> FloatArray:
        """Return the lowest posture that clears the floor, or the hanging one if none does."""
        poses = map(self._solve_posture, _ARM_POSTURES)
        hanging_pose = next(poses)
        return next(
            filter(self.is_clear_of_floor, itertools.chain([hanging_pose], poses)), hanging_pose
        )

    def is_as_clear(self, pose: FloatArray, reference: FloatArray) -> bool:
        """Return whether `pose` has no contact, among links or with the floor, that is new."""
        find_close_pairs = self.collision_checker.find_close_pairs
        pairs, known_pairs = (set(find_close_pairs(p, POSE_CLEARANCE_M)) for p in (pose, reference))
        return pairs <= known_pairs

    def is_clear_of_floor(self, pose: FloatArray) -> bool:
        """Return whether the arms keep their distance from the floor at `pose`."""
        pairs = self.collision_checker.find_close_pairs(pose, _FLOOR_CLEARANCE_M)
        return not any(name == FLOOR_NAME and link in self._arm_links for link, name in pairs)

    def iter_reachability_warnings(self) -> Iterator[str]:
        """Yield a message for each test pose that the arms' joints or limits cannot reach."""
        for name, directions in _TEST_POSES.items():
            errors = {side: self._compute_error_deg(side, directions) for side in self._solvers}
            if sides := [side for side, error in errors.items() if error > _MIN_REPORTED_ERROR_DEG]:
                arms = "both arms" if len(sides) > 1 else f"the {sides[0]} arm"
                yield f"Pose {name!r} has an error of up to {max(errors.values()):.0f}° for {arms}."

    def _compute_error_deg(self, side: str, directions: ArrayLike) -> float:
        solver, targets = self._solvers[side], _to_root_frame(np.array([directions] * 3), side)
        reached = solver.chain.compute_directions(solver.solve(targets))[0]
        return float(np.degrees(np.arccos((reached * targets).sum(axis=2).clip(-1, 1).min())))

    def _solve_posture(self, posture: ArmPosture) -> FloatArray:
        """Return the pose with the least abducted arms among those with the fewest contacts."""
        poses = [self._solve_rest_pose(posture, tangent) for tangent in _ABDUCTION_TANGENTS]
        return min(poses, key=self._count_contacts)

    def _count_contacts(self, pose: FloatArray) -> tuple[int, int]:
        """Return the numbers of touching pairs, which cannot be checked, and of close pairs."""
        close_pairs = self.collision_checker.find_close_pairs(pose, _HOME_CLEARANCE_M)
        return count_touching_pairs(self._robot, pose), len(close_pairs)

    def _solve_rest_pose(self, posture: ArmPosture, abduction_tangent: float) -> FloatArray:
        """Return the IK solution for `posture` that connects smoothly to the common poses."""
        rest = [(forward, abduction_tangent, up) for forward, up in posture]
        waypoints = np.array([rest, rest, *map(_TEST_POSES.get, _COMMON_POSES), rest])
        count = len(waypoints)
        loop = interpolate_linear(np.arange(0, count - 1, 0.1), np.arange(count), waypoints)
        pose = _compute_lifted_pose(self._robot)
        for side, solver in self._solvers.items():
            chain = solver.chain
            # The search may start on a twisted IK branch, so the loop is also solved in reverse.
            paths = [solver.solve(_to_root_frame(targets, side)) for targets in (loop, loop[::-1])]
            candidates = np.vstack([path[[0, -1]] for path in paths])
            deviations = np.abs(candidates - chain.home).max(axis=1)
            angles = candidates[np.argmax(deviations < deviations.min() + _MAX_EXCESS_ANGLE_RAD)]
            margin = np.minimum(POSE_JOINT_LIMIT_MARGIN_RAD, (chain.upper - chain.lower) / 4)
            angles = angles.clip(chain.lower + margin, chain.upper - margin)
            pose[chain.joint_indices] = angles.round(2)
        return pose


def _compute_lifted_pose(robot: Robot) -> FloatArray:
    """Return the home pose, with each commanded lift that carries an arm raised."""
    twists, limbs = robot.compute_twists(robot.home), robot.profile.limbs
    is_lift = ~twists[:, 3:].any(axis=1) & (np.abs(twists[:, 2]) > _MIN_LIFT_AXIS_COSINE)
    shoulders = [limb.joints[0] for name, limb in limbs.items() if name.endswith("_arm")]
    masks = [robot.compute_support_mask(robot.urdf.get_joint_links(j)[1]) for j in shoulders]
    fractions = np.where(twists[:, 2] > 0, _LIFT_FRACTION, 1 - _LIFT_FRACTION)
    raised = (robot.lower + fractions * (robot.upper - robot.lower)).round(3)
    return np.where(is_lift & np.any(masks, axis=0), raised, robot.home)


def _to_root_frame(directions: FloatArray, side: str) -> FloatArray:
    """Convert (forward, outward, up) directions to unit vectors in the root frame."""
    return normalize(directions * [1, 1 if side == "left" else -1, 1])
