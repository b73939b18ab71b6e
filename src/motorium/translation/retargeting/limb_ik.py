"""Direction IK for one limb, solved over a whole motion at once.

Solving each frame independently jitters, and flips between IK branches. So a Viterbi search over a
table of poses first selects one continuous path, and Gauss-Newton steps then refine it.
"""

import numpy as np

from motorium.body.limb_targets import RETARGETING_RATE_HZ
from motorium.robot.kinematic_chain import KinematicChain
from motorium.robot.model import Robot
from motorium.utils.array_math import BoolArray, FloatArray, compute_norm, interpolate_linear
from motorium.utils.path_system import solve_path_system

# Costs are in rad^2 of direction error, for frames at RETARGETING_RATE_HZ.
POSTURE_WEIGHT = 0.0002  # On the distance from home. Resolves the redundancy.
_SMOOTHNESS_WEIGHT = 0.02  # On the change from frame to frame.
_REST_WEIGHT = 0.2  # Added while the person's limb rests. Holds the twist of a straight limb.
_REST_SPEED_RAD_S = 0.5  # The limb speed at which that weight is halved.
_EXCESS_WEIGHT = 10.0  # On the fourth power of a joint's excess rotation. Rules out flips.
_MAX_ROTATION_RATIO = 1.5  # Of a joint's rotation to the person's limb's. More is excess.
_DAMPING = 0.004  # Bounds the step near a singularity.
_HUBER_THRESHOLD_RAD = 0.15  # A larger error is penalized linearly instead of quadratically.

_TABLE_SIZE = 4096  # Poses about 25 degrees apart on four joints, so that Gauss-Newton converges.
_CANDIDATE_COUNT = 48  # The best table entries per frame: enough to cover every IK branch.
_SEARCH_STRIDE_FRAMES = 4  # The search needs less resolution than the result.
_SEARCH_QUADRATIC_WEIGHT = 0.1  # On the joint distance between consecutive poses.
_SEARCH_QUARTIC_WEIGHT = 0.03  # On the same distance.
_SEARCH_POSTURE_WEIGHT = 0.001  # Of two IK branches, it selects the one that contains home.
_INITIAL_POSTURE_FACTOR = 15  # More of that weight in the first frame: the robot starts at home.
_MAX_STEP_RAD = 0.5
_MAX_ITERATION_COUNT = 16
_CONVERGENCE_TOLERANCE_RAD = 2e-3  # On the change of the mean error in one iteration.


class LimbIkSolver:
    """Inverse kinematics from segment directions for one chain."""

    def __init__(self, chain: KinematicChain, table_size: int = _TABLE_SIZE) -> None:
        self.chain = chain
        shape = (table_size, len(chain.joint_indices))
        poses = np.random.default_rng(0).uniform(chain.lower, chain.upper, shape)
        self._table_poses = poses.astype(np.float32)
        directions = chain.compute_directions(poses)[0].reshape(table_size, -1)
        self._score_matrix = (2 * directions.T).astype(np.float32)
        squared_distances = ((poses - chain.home) ** 2).sum(axis=1)
        self._posture_costs = (_SEARCH_POSTURE_WEIGHT * squared_distances).astype(np.float32)

    def solve(self, targets: FloatArray) -> FloatArray:
        """Return angles (n, joint_count) within the limits, for unit `targets` (n, 2, 3)."""
        chain, frames = self.chain, np.arange(len(targets), dtype=float)
        seed_path = self._search_seed_path(targets[::_SEARCH_STRIDE_FRAMES]).astype(float)
        angles = interpolate_linear(frames, frames[::_SEARCH_STRIDE_FRAMES], seed_path)
        limb_rotations = compute_norm(np.diff(targets, axis=0)).max(axis=1, keepdims=True)
        previous_error, previous_step = np.inf, np.zeros_like(angles)
        for _ in range(_MAX_ITERATION_COUNT):
            step, error, max_excess = self._compute_step(angles, targets, limb_rotations)
            if np.vdot(step, previous_step) < 0:  # Overshoot, as in the twist of a straight limb.
                step = step / 2
            angles = np.minimum(np.maximum(angles - step, chain.lower), chain.upper)
            has_converged = abs(previous_error - error) < _CONVERGENCE_TOLERANCE_RAD
            if has_converged and max_excess < _MAX_STEP_RAD / 2:
                break
            previous_error, previous_step = error, step
        return angles

    def solve_pose(self, target: FloatArray) -> FloatArray:
        """Return the angles (joint_count,) for one stationary `target` (2, 3)."""
        return self.solve(np.array([target, target]))[0]

    def find_seed(self, target: FloatArray) -> FloatArray:
        """Return the table pose that best matches `target` (2, 3), preferring those near home."""
        costs = _INITIAL_POSTURE_FACTOR * self._posture_costs - self._compute_scores(target)
        return self._table_poses[costs.argmin()]

    def _compute_scores(self, targets: FloatArray) -> FloatArray:
        """Return a constant minus each table entry's squared error, (frame_count, table_size)."""
        return targets.reshape(-1, 6).astype(np.float32) @ self._score_matrix

    def _search_seed_path(self, targets: FloatArray) -> FloatArray:
        """Return the minimum-cost sequence of table poses, by the Viterbi algorithm."""
        frames = np.arange(len(targets))
        costs = self._posture_costs - self._compute_scores(targets)
        candidates = np.argpartition(costs, _CANDIDATE_COUNT, axis=1)[:, :_CANDIDATE_COUNT]
        costs, poses = costs[frames[:, None], candidates], self._table_poses[candidates]
        # One product gives the squared distances between the candidates of consecutive frames.
        squared_norms = (poses**2).sum(axis=2, keepdims=True)
        ones = np.ones_like(squared_norms)
        successors = np.concatenate([-2 * poses, squared_norms, ones], axis=2)[1:]
        predecessors = np.concatenate([poses, ones, squared_norms], axis=2)[:-1]
        transitions = successors @ predecessors.swapaxes(1, 2)
        transitions *= _SEARCH_QUADRATIC_WEIGHT + _SEARCH_QUARTIC_WEIGHT * transitions

        totals = costs[0] + _INITIAL_POSTURE_FACTOR * self._posture_costs[candidates[0]]
        for path_costs, frame_costs in zip(transitions, costs[1:], strict=True):
            path_costs += totals  # In place, for the backtracking below.
            totals = frame_costs + path_costs.min(axis=1)
        indices = [totals.argmin()]
        for path_costs in transitions[::-1]:
            indices.append(path_costs[indices[-1]].argmin())
        return poses[frames, indices[::-1]]

    def _compute_step(
        self, angles: FloatArray, targets: FloatArray, limb_rotations: FloatArray
    ) -> tuple[FloatArray, float, float]:
        """Return the step for all frames, and the mean error and largest excess before it."""
        deltas = angles[1:] - angles[:-1]
        excess = np.maximum(np.abs(deltas) - _MAX_ROTATION_RATIO * limb_rotations, 0)
        weights = compute_smoothness_weight(limb_rotations, 1 / RETARGETING_RATE_HZ)
        slopes = weights * deltas + np.copysign(_EXCESS_WEIGHT * excess * excess * excess, deltas)
        curvatures = weights + 3 * _EXCESS_WEIGHT * excess * excess
        gradient = np.zeros_like(angles)
        gradient[1:] = slopes
        gradient[:-1] -= slopes
        hessians, gradient, is_free, errors = linearize_cost(self.chain, angles, targets, gradient)

        step = solve_path_system(hessians, gradient, is_free, POSTURE_WEIGHT + _DAMPING, curvatures)
        step = clamp_step_norms(step)
        return step, float(errors.mean()), float(excess.max(initial=0))


def linearize_cost(
    chain: KinematicChain, angles: FloatArray, targets: FloatArray, extra_gradient: FloatArray
) -> tuple[FloatArray, FloatArray, BoolArray, FloatArray]:
    """Return the Gauss-Newton model of each pose's cost, with `extra_gradient` added.

    Returns:
        The Hessians (pose_count, joint_count, joint_count) and gradients of the free joints, the
        mask of those joints, and the direction errors (pose_count, 2). A joint is free unless the
        gradient pushes it against a limit.
    """
    directions, derivatives = chain.compute_directions(angles)
    residuals = np.subtract(directions, targets, directions)  # In place, for the memory order.
    errors = compute_norm(residuals)
    weights = _HUBER_THRESHOLD_RAD / np.sqrt(errors * errors + _HUBER_THRESHOLD_RAD**2)
    weighted = derivatives * weights[:, None, :, None]
    gradient = extra_gradient + POSTURE_WEIGHT * (angles - chain.home)
    gradient += np.einsum("pjsx,psx->pj", weighted, residuals)
    is_free = np.where(gradient > 0, angles > chain.lower, angles < chain.upper)
    hessians = np.einsum("pisx,pjsx->pij", weighted, derivatives)
    if not is_free.all():
        hessians *= is_free[:, None] & is_free[..., None]
    return hessians, gradient * is_free, is_free, errors


def compute_smoothness_weight[T: (float, FloatArray)](limb_rotation: T, dt: float) -> T:
    """Return the weight on a joint's change while the limb turns `limb_rotation` rad in `dt` s."""
    rest_weight = _REST_WEIGHT / (1 + (limb_rotation / (_REST_SPEED_RAD_S * dt)) ** 2)
    return (_SMOOTHNESS_WEIGHT + rest_weight) / (RETARGETING_RATE_HZ * dt)


def clamp_step_norms(steps: FloatArray) -> FloatArray:
    """Scale `steps` (pose_count, joint_count) into the trust region of the linearization."""
    return steps / np.maximum(compute_norm(steps) / _MAX_STEP_RAD, 1)[:, None]


def build_limb_solver(robot: Robot, limb: str) -> LimbIkSolver | None:
    """Return the solver for `limb`, or None if the profile lacks that limb or its landmarks."""
    return LimbIkSolver(chain) if (chain := KinematicChain.from_limb(robot, limb)) else None


def build_limb_solvers(robot: Robot) -> dict[str, LimbIkSolver]:
    """Return the solvers of all limbs that have landmarks, by limb name."""
    solvers = {limb: build_limb_solver(robot, limb) for limb in robot.profile.limbs}
    return {limb: solver for limb, solver in solvers.items() if solver}
