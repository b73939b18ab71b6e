"""Shrinks a path until it is within the speed and acceleration limits at its own timing."""

import numpy as np

from motorium.robot.model import Robot
from motorium.robot.safety_margins import ACCELERATION_LIMIT_FRACTION, SPEED_LIMIT_FRACTION
from motorium.utils.array_math import FloatArray, IndexArray
from motorium.utils.path_system import (
    compute_difference_gradient,
    compute_differences,
    solve_path_system,
)

_LIMIT_FRACTION = 0.96  # Of the planner's limits, so that its interpolation needs no slowdown.
_MAX_STEP_RATIO = 1.5  # To the original step. A joint that hurries to catch up blurs the rhythm.
_MIN_STEP_RATIO = 0.6  # To the step of a uniformly shrunk path, so that no small peak vanishes.
_ANCHOR_WEIGHT = 1e5  # On an anchor's squared error, against 1 for each other sample.
_MAX_LOAD = 1.02  # A joint that was shrunk before reaches its limits plus the slack.
_SLACK_FRACTION = 0.01  # Of the largest second difference. Gives each pair of bounds an interior.
_BARRIER_WEIGHTS = np.geomspace(1e-1, 1e-7, 30)  # One for each iteration, in rad^2.
_BOUNDARY_FRACTION = 0.99  # Of the distance to the nearest bound, for one step.


def shrink_path(path: FloatArray, robot: Robot, period_s: float, anchors: IndexArray) -> FloatArray:
    """Return the nearest path within the limits whose joints turn in time.

    Each joint moves in the same direction as before at every sample, so each of its peaks keeps
    its time. A joint that is within its limits is unchanged.

    Args:
        path: Joint positions in rad, shape (sample_count, joint_count), `period_s` apart.
        anchors: The samples that keep their pose, as far as the limits allow.
    """
    max_steps = _LIMIT_FRACTION * SPEED_LIMIT_FRACTION * robot.max_speed * period_s
    max_changes = _LIMIT_FRACTION * ACCELERATION_LIMIT_FRACTION * robot.max_acceleration
    max_changes = max_changes * period_s**2
    steps, changes = compute_differences(path)
    loads = np.maximum(abs(steps).max(axis=0) / max_steps, abs(changes).max(axis=0) / max_changes)
    shrunk, weights = path.copy(), np.ones((len(path), 1))
    weights[anchors] = _ANCHOR_WEIGHT
    for joint in np.flatnonzero(loads > _MAX_LOAD):
        limits = max_steps[joint], max_changes[joint]
        shrunk[:, [joint]] = _shrink_joint_path(
            path[:, [joint]], weights, *limits, 1 / loads[joint]
        )
    return shrunk


def _shrink_joint_path(
    reference: FloatArray,
    weights: FloatArray,
    max_step: float,
    max_change: float,
    feasible_scale: float,
) -> FloatArray:
    """Solve the quadratic program of one joint, by a primal-dual interior-point method.

    Args:
        reference: Shape (sample_count, 1). Scaled by `feasible_scale`, it is at a limit.
    """
    steps, ones = np.diff(reference, axis=0), np.ones_like(reference)
    step_bounds = np.sort(
        [_MIN_STEP_RATIO * feasible_scale * steps, _MAX_STEP_RATIO * steps], axis=0
    )
    step_bounds = step_bounds.clip(-max_step, max_step)
    slack = _SLACK_FRACTION * max_change
    lower = np.vstack([reference.min() * ones, step_bounds[0], -max_change * ones]) - slack
    upper = np.vstack([reference.max() * ones, step_bounds[1], max_change * ones]) + slack
    sections, signs = [len(ones), 2 * len(ones) - 1], np.array([1, -1])[:, None, None]

    def apply_constraints(path: FloatArray) -> FloatArray:
        return np.vstack([path, *compute_differences(path)])

    center = np.average(reference, weights=weights)
    path = center + (1 + _MIN_STEP_RATIO) / 2 * feasible_scale * (reference - center)
    slacks = signs * (apply_constraints(path) - [lower, upper])
    duals = _BARRIER_WEIGHTS[0] / slacks
    for barrier_weight in _BARRIER_WEIGHTS:
        slopes = np.split(-(signs * barrier_weight / slacks).sum(axis=0), sections)
        curvatures = np.split((duals / slacks).sum(axis=0), sections)
        gradient = weights * (path - reference) + slopes[0]
        gradient += compute_difference_gradient(*slopes[1:])
        hessians = (weights + curvatures[0])[..., None]
        step = -solve_path_system(hessians, gradient, ones > 0, 0.0, *curvatures[1:])
        slack_steps = signs * apply_constraints(step)
        dual_steps = (barrier_weight - duals * slack_steps) / slacks - duals
        length = _find_step_length(slacks, slack_steps)
        path, slacks = path + length * step, slacks + length * slack_steps
        duals += _find_step_length(duals, dual_steps) * dual_steps
    return path


def _find_step_length(values: FloatArray, steps: FloatArray) -> float:
    """Return the fraction of `steps`, at most 1, that keeps all `values` positive."""
    return _BOUNDARY_FRACTION / max(float((-steps / values).max()), _BOUNDARY_FRACTION)
