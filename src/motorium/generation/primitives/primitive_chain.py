"""A concatenation of recalled primitives that adapts to a new start and goal."""

from collections.abc import Sequence

import numpy as np

from motorium.generation.primitives.dynamics import (
    BOUNDARY_VALUE_COUNT,
    GOAL_INDEX,
    START_INDEX,
    PrimitiveDynamics,
)
from motorium.generation.primitives.hidden_layers import Activation, HiddenUnits
from motorium.generation.primitives.movement import Movement
from motorium.utils.array_math import FloatArray, compute_norm

_MIN_TRAVEL_RATIO = 0.2  # Of the largest travel. Below it, a coordinate follows overall progress.
_SETTLING_TIME_RATIO = 0.25  # Of a primitive's duration: about that of a spring-damper.


class PrimitiveChain:
    """The learned motion, and its sensitivity to a shift of the start or the goal.

    Each coordinate applies a shift in proportion to its own progress along its path. So a reach is
    scaled and does not overshoot a nearer goal, and a loop keeps its shape. The first
    demonstration of a sequence absorbs a shift of the start, and the last one a shift of the goal.

    Args:
        activations: The active primitives of each step.
        boundary: Boundary values, shape (step_count, BOUNDARY_VALUE_COUNT, dimensions).
        step_counts: The number of steps of each demonstration, in order.
        durations: The duration of each demonstration in seconds.
    """

    def __init__(
        self,
        dynamics: PrimitiveDynamics,
        units: HiddenUnits,
        activations: Sequence[Activation],
        boundary: FloatArray,
        step_counts: Sequence[int],
        durations: FloatArray,
    ) -> None:
        self._dynamics, self._units, self._activations = dynamics, units, activations
        self.duration = float(durations.sum())
        step_widths = np.repeat(durations / step_counts, step_counts) / self.duration
        offsets = step_widths[:, None] * np.subtract(dynamics.breakpoints[:-1], 1)
        segment_starts = step_widths.cumsum()[:, None] + offsets
        self._breakpoints = (0.0, *segment_starts.ravel()[1:].tolist(), 1.0)
        self._settling_fraction = _SETTLING_TIME_RATIO * float(step_widths.mean())

        self._start, self._goal = boundary[0, START_INDEX], boundary[-1, GOAL_INDEX]
        starts = boundary[:, START_INDEX] - boundary[:, GOAL_INDEX]
        shape_weights = list(map(units.compute_readout, activations, starts))
        self._weights = np.concatenate([boundary, shape_weights], axis=1)
        self._curve = _build_curve(dynamics, self._weights)
        first = last = _compute_progress(dynamics, self._weights[: step_counts[0]])
        if len(step_counts) > 1:
            last = _compute_progress(dynamics, self._weights[-step_counts[-1] :])
        self._start_gain, self._goal_gain = np.zeros((2, *self._curve.shape))
        self._start_gain[: len(first)], self._goal_gain[-len(last) :] = -first, last
        self._start_gain[: len(first), 0] += 1

    def build_movement(
        self, start: FloatArray | None, goal: FloatArray | None, duration: float
    ) -> Movement:
        """Return the movement from `start` to `goal` (..., dimensions). None means as learned."""
        curve = self._curve
        if self._units.depends_on_start:
            curve = self._recompute_curve(
                self._start if start is None else start, self._goal if goal is None else goal
            )
        else:
            if start is not None:
                curve = curve + self._start_gain * (start - self._start)[..., None, None, :]
            if goal is not None:
                curve = curve + self._goal_gain * (goal - self._goal)[..., None, None, :]
        settling_time_s = self._settling_fraction * duration
        return Movement(0.0, duration, self._breakpoints, curve, self._goal_gain, settling_time_s)

    def _recompute_curve(self, start: FloatArray, goal: FloatArray) -> FloatArray:
        """Return the curve for a hidden layer that generalizes to the shift by itself."""
        weights = self._weights + np.zeros_like(start + goal)[..., None, None, :]
        weights[..., 0, START_INDEX, :], weights[..., -1, GOAL_INDEX, :] = start, goal
        for step in (0, -1):
            relative_start = weights[..., step, START_INDEX, :] - weights[..., step, GOAL_INDEX, :]
            readout = self._units.compute_readout(self._activations[step], relative_start)
            weights[..., step, BOUNDARY_VALUE_COUNT:, :] = readout
        return _build_curve(self._dynamics, weights)


def _build_curve(dynamics: PrimitiveDynamics, weights: FloatArray) -> FloatArray:
    """Concatenate the primitives with `weights` (..., step_count, basis_count, dimensions)."""
    segments = dynamics.basis_coefficients @ weights[..., None, :, :]
    segment_count = len(dynamics.basis_coefficients) * weights.shape[-3]
    return segments.reshape(*weights.shape[:-3], segment_count, *segments.shape[-2:])


def _compute_progress(dynamics: PrimitiveDynamics, weights: FloatArray) -> FloatArray:
    """Return a curve of the fraction of its total travel that each coordinate has covered."""
    deltas = np.diff(dynamics.basis_values @ weights, axis=1).reshape(-1, weights.shape[-1])
    # A negligible bell-shaped speed defines the progress of a stationary motion.
    fallback_speed = np.sin(np.linspace(0, np.pi, len(deltas))) ** 2
    speed = compute_norm(deltas) + 1e-9 * np.abs(weights).max(initial=1) * fallback_speed
    travel = np.abs(deltas).sum(axis=0)
    scale = np.maximum(travel, _MIN_TRAVEL_RATIO * max(travel.max(), speed.sum() / len(travel)))
    deficit = 1 - (travel / scale) ** 2
    increments = np.abs(deltas) * travel / scale**2 + deficit * (speed / speed.sum())[:, None]
    progress = np.vstack([np.zeros_like(travel), increments.cumsum(axis=0)])
    progress_weights = np.concatenate(dynamics.fit_path(progress / progress[-1]), axis=1)
    return _build_curve(dynamics, progress_weights)
