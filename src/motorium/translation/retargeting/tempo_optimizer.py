"""Trades a little direction error for a path that the speed and acceleration limits slow less.

The planner slows all joints wherever one exceeds a limit. Much of that is avoidable: tracker
noise, the twist of a nearly straight limb, or a swing around a singularity. So the time that the
limits add becomes a cost beside the direction error, and its weight grows until the error has
grown by its budget.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.ndimage import maximum_filter1d

from motorium.body.limb_targets import RETARGETING_RATE_HZ
from motorium.robot.kinematic_chain import KinematicChain
from motorium.robot.model import Robot
from motorium.robot.safety_margins import ACCELERATION_LIMIT_FRACTION, SPEED_LIMIT_FRACTION
from motorium.translation.retargeting.limb_ik import (
    clamp_step_norms,
    compute_smoothness_weight,
    linearize_cost,
)
from motorium.utils.array_math import FloatArray, compute_norm, smooth_gaussian
from motorium.utils.path_system import (
    compute_difference_gradient,
    compute_differences,
    solve_path_system,
)

_ITERATION_COUNT = 5
_MAX_WEIGHT_GROWTH = 2.4  # Per iteration.
_TARGET_USAGE = 0.85  # Of the budget, so that the iteration settles within it.
_MIN_GROWTH_RATIO = 0.12  # By which any error may grow, as where a pose is out of reach.
_MAX_LAG_FRAMES = 2.0  # A fast limb may exceed the peak budget by lagging or leading this much.
_PEAK_WINDOW_FRAMES = 9  # Around a frame that nears the peak budget, the weight stops growing.
_ACCEPTANCE_SIGMA_FRAMES = 2.0  # Blends a rejected stretch of a path with its neighbors.
_ONSET_LOAD = 0.95  # The cost's slope rises from zero at this load, where 1 is a limit,
_ONSET_WIDTH = 0.6  # to its full value over this range.
_CURVATURE_FACTOR = 3.0  # On the cost's secant, which underestimates its curvature.
_CURVATURE_DECAY = 0.6  # Per iteration. A joint that was just relieved must not spring back.
_DAMPING = 0.002  # Bounds the step near a singularity.


class ErrorBudget(NamedTuple):
    """Bounds on a limb's direction error, in rad.

    Attributes:
        mean: On the growth of its mean.
        peak: On its value in any frame. An error that starts above this may grow a little.
        time_weight: The initial cost of an added frame, in rad^2 of direction error.
    """

    mean: float
    peak: float
    time_weight: float


class LimbPath(NamedTuple):
    """The `angles` (frame_count, joint_count) of `chain` for `targets` (frame_count, 2, 3)."""

    chain: KinematicChain
    targets: FloatArray
    angles: FloatArray


def optimize_tempo(
    robot: Robot,
    paths: Sequence[LimbPath],
    budget: ErrorBudget,
    time_scales: FloatArray | float = 1.0,
) -> list[LimbPath]:
    """Return simultaneous `paths` at RETARGETING_RATE_HZ, with less load above the limits.

    Args:
        time_scales: For each frame, the slowdown that other joints force anyway.
    """
    limbs = [_LimbOptimizer(robot, path, budget, time_scales) for path in paths]
    if _combine_loads(limbs).max() > 1:
        for _ in range(_ITERATION_COUNT):
            total_loads = _combine_loads(limbs)
            for limb in limbs:
                limb.take_step(total_loads)
    return [limb.finish_path() for limb in limbs]


def estimate_time_scales(robot: Robot, paths: Sequence[LimbPath]) -> FloatArray:
    """Return for each frame about the factor, at least 1, by which the limits slow `paths`."""
    limbs = [_LimbOptimizer(robot, path, ErrorBudget(0, 0, 0), 1.0) for path in paths]
    return np.maximum(_combine_loads(limbs), 1)


class _LimbOptimizer:
    """The Gauss-Newton iteration of one limb.

    Attributes:
        loads: The slowdown that each joint needs, shape (2, frame_count, joint_count): for its
            speed toward the next frame, and for its acceleration.
    """

    def __init__(
        self, robot: Robot, path: LimbPath, budget: ErrorBudget, time_scales: FloatArray | float
    ) -> None:
        self._path = path
        self._best_path = path  # Around each frame, the latest that was within the budget there.
        self._budget, joints = budget, path.chain.joint_indices
        periods_s = np.reshape(time_scales, (-1, 1)) / RETARGETING_RATE_HZ
        max_steps = SPEED_LIMIT_FRACTION * robot.max_speed[joints] * periods_s
        max_changes = ACCELERATION_LIMIT_FRACTION * robot.max_acceleration[joints] * periods_s**2
        self._limits = np.array([max_steps, max_changes])
        rotations = compute_norm(np.diff(path.targets, axis=0)).max(axis=1, keepdims=True)
        lag_errors = _MAX_LAG_FRAMES * np.vstack([rotations, rotations[-1:]])
        self._max_errors = np.maximum(budget.peak, lag_errors)
        self._smoothness_weights = compute_smoothness_weight(rotations, 1 / RETARGETING_RATE_HZ)
        self._time_weights = np.full((len(path.angles), 1), budget.time_weight)
        self._curvatures: FloatArray | float = 0.0
        self._initial_errors: FloatArray | None = None
        self._update_loads()

    def take_step(self, total_loads: FloatArray) -> None:
        """Check the path against the budget, and reduce this limb's share of `total_loads`."""
        total = np.maximum(total_loads, _ONSET_LOAD)[:, None]
        slopes = np.minimum((total - _ONSET_LOAD) / _ONSET_WIDTH, 1)
        if self.loads.max() < _ONSET_LOAD and self._initial_errors is None:
            return
        # The derivative of the time by each normalized difference, divided by that difference.
        speed_shares, acceleration_shares = (self.loads / total) ** 2
        secants = np.array([speed_shares**2 / total, acceleration_shares / (2 * total**3)])
        secants *= self._time_weights * slopes / self._limits**2
        secants[0, :-1] += self._smoothness_weights
        speed_slopes, acceleration_slopes = secants * self._differences
        gradient = compute_difference_gradient(speed_slopes[:-1], acceleration_slopes)
        chain, targets, angles = self._path
        hessians, gradient, is_free, errors = linearize_cost(chain, angles, targets, gradient)
        self._update_time_weights(errors)
        curvatures = np.maximum(_CURVATURE_FACTOR * secants, _CURVATURE_DECAY * self._curvatures)
        step = solve_path_system(
            hessians, gradient, is_free, _DAMPING, curvatures[0, :-1], curvatures[1]
        )
        angles = (angles - clamp_step_norms(step)).clip(chain.lower, chain.upper)
        self._path, self._curvatures = LimbPath(chain, targets, angles), curvatures
        self._update_loads()

    def finish_path(self) -> LimbPath:
        """Check the last step against the budget, and return the result."""
        if self._initial_errors is not None:
            chain, targets, angles = self._path
            self._update_time_weights(compute_norm(chain.compute_directions(angles)[0] - targets))
        return self._best_path

    def _update_time_weights(self, errors: FloatArray) -> None:
        """Keep the path where its `errors` are within the budget, and steer toward that bound."""
        if self._initial_errors is None:
            self._initial_errors = errors
            return
        growth = errors - self._initial_errors
        allowances = np.maximum(
            self._max_errors - self._initial_errors, _MIN_GROWTH_RATIO * self._initial_errors
        )
        peaks = maximum_filter1d((growth / allowances).max(axis=1), _PEAK_WINDOW_FRAMES)
        usages = np.maximum(peaks, growth.mean() / self._budget.mean)
        acceptance = smooth_gaussian((usages <= 1).astype(float), _ACCEPTANCE_SIGMA_FRAMES)[:, None]
        best_angles = acceptance * self._path.angles + (1 - acceptance) * self._best_path.angles
        best_angles = best_angles.clip(self._path.chain.lower, self._path.chain.upper)
        self._best_path = self._path._replace(angles=best_angles)
        usages = usages.clip(_TARGET_USAGE / _MAX_WEIGHT_GROWTH, _MAX_WEIGHT_GROWTH)
        self._time_weights *= _TARGET_USAGE / usages[:, None]

    def _update_loads(self) -> None:
        steps, changes = compute_differences(self._path.angles)
        self._differences = np.array([np.vstack([steps, 0 * steps[:1]]), changes])
        self.loads: FloatArray = np.abs(self._differences) / self._limits
        self.loads[1] **= 0.5


def _combine_loads(limbs: Sequence[_LimbOptimizer]) -> FloatArray:
    """Return each frame's 6-norm of all loads, which is a smooth maximum."""
    squares = np.concatenate([limb.loads for limb in limbs], axis=2) ** 2
    return np.einsum("kfj,kfj,kfj->f", squares, squares, squares) ** (1 / 6)
