"""The network's output: a trajectory that can be evaluated at any time, sampled or replanned."""

import math
from bisect import bisect_left, bisect_right
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from motorium.generation.primitives.piecewise_polynomial import (
    COEFFICIENT_COUNT,
    Breakpoints,
    compute_state_matrix,
    compute_substitution_matrix,
    differentiate_curve,
    sample_curve,
)
from motorium.generation.primitives.validation import (
    PrimitiveArgumentError,
    validate_count,
    validate_positions,
)
from motorium.utils.array_math import FloatArray

MAX_SAMPLE_COUNT = 1_000_000
_MIN_REMAINING_PROGRESS = 0.1  # Of a coordinate. Less cannot absorb a whole shift of the goal.
# The Hermite quintics that start with a unit value, slope or curvature, and decay to zero at 1.
_QUINTICS = np.array([[2, 0, 0, -20, 30, -12], [0, 2, 0, -12, 16, -6], [0, 0, 1, -3, 3, -1]]) / 2
_DECAY_BASIS = np.eye(COEFFICIENT_COUNT, 6) @ _QUINTICS.T
_DERIVATIVE_ORDERS = np.arange(3.0)
_START_STATE_MATRIX = compute_state_matrix(-0.5)
_START_VALUE_ROW = _START_STATE_MATRIX[0]
_END_VALUE_ROW = compute_state_matrix(0.5)[0]


@dataclass(frozen=True, eq=False, slots=True)
class MovementState:
    """A movement at one instant. Each field is (..., dimensions); derivatives are per second."""

    position: FloatArray
    velocity: FloatArray
    acceleration: FloatArray


@dataclass(eq=False, slots=True)
class Movement:
    """A trajectory from `begins` to `ends` seconds, continuous in acceleration, that ends at rest.

    Leading axes, written `...`, are batch axes. No public method modifies the movement.
    """

    begins: float
    ends: float
    _breakpoints: Breakpoints = field(repr=False)
    _curve: FloatArray = field(repr=False)
    _progress: FloatArray = field(repr=False)  # A curve of each coordinate's progress, 0 to 1.
    _settling_time_s: float = field(repr=False)  # Within which a disturbance decays.

    def at(self, time: float) -> MovementState:
        """Return the state at `time`, for one step of a control loop.

        Args:
            time: Seconds. Values outside [begins, ends] are clamped to that range.
        """
        segment, local_time, width = self._locate_segment(time)
        rows = compute_state_matrix(local_time) @ self._curve[..., segment, :, :]
        return MovementState(rows[..., 0, :], rows[..., 1, :] / width, rows[..., 2, :] / width**2)

    def rollout(self, samples: int = 1000) -> "Rollout":
        """Sample the movement at evenly spaced times, both ends included.

        Args:
            samples: Number of samples, from 2 to MAX_SAMPLE_COUNT.
        """
        return Rollout(self, validate_count("samples", samples, 2, MAX_SAMPLE_COUNT))

    def replan(
        self,
        time: float,
        goal: ArrayLike | None = None,
        position: ArrayLike | None = None,
        velocity: ArrayLike | None = None,
    ) -> "Movement":
        """Return the remainder of the movement from a state at `time`, on the same clock.

        Omitted values stay as planned, and the acceleration is continuous. A shift of the goal is
        applied in proportion to the remaining progress, and a state offset decays quickly.

        Args:
            time: Seconds, in [begins, ends).
            goal: New final position, shape (dimensions,), or (..., dimensions) for a batch.
            position: Position at `time`, shaped like `goal`.
            velocity: Velocity at `time` in position units per second, shaped like `goal`.

        Raises:
            MotionError: `time` is out of range, or an argument has the wrong shape.
        """
        if not self.begins <= time < self.ends:
            raise PrimitiveArgumentError("time", time, f"in [{self.begins:g}, {self.ends:g}) s")
        segment, local_time, _ = self._locate_segment(time)
        truncation = compute_substitution_matrix((local_time + 0.5) / 2, 0.5 - local_time)
        curve, progress = self._curve[..., segment:, :, :].copy(), self._progress[segment:].copy()
        first_segment, constant_terms = curve[..., 0, :, :], curve[..., 0, :]  # Views of `curve`.
        first_segment[:], progress[0] = truncation @ first_segment, truncation.dot(progress[0])
        elapsed = (time - self.begins) / (self.ends - self.begins)
        shifted = [(t - elapsed) / (1 - elapsed) for t in self._breakpoints[segment + 1 :]]
        width = shifted[0] * (self.ends - time)

        state = _START_STATE_MATRIX @ first_segment
        if position is not None:
            state[..., 0, :] = self._validate_point("position", position)
        if velocity is not None:
            state[..., 1, :] = self._validate_point("velocity", velocity) * width
        if goal is not None:
            shift = self._validate_point("goal", goal) - _END_VALUE_ROW @ curve[..., -1, :, :]
            remaining = np.maximum(1.0 - _START_VALUE_ROW.dot(progress[0]), _MIN_REMAINING_PROGRESS)
            gain = shift / remaining
            curve += progress * gain[..., None, None, :]
            constant_terms += (shift - gain)[..., None, :]

        result = Movement(time, self.ends, (0.0, *shifted), curve, progress, self._settling_time_s)
        result._add_transient(state - _START_STATE_MATRIX @ first_segment)
        return result

    def _add_transient(self, offset: FloatArray) -> None:
        """Add a decaying state `offset` (..., 3, dimensions), in the first segment's local time."""
        breakpoints = self._breakpoints
        settling_time = self._settling_time_s / (self.ends - self.begins)
        segment_count = bisect_left(breakpoints, settling_time, 1, len(breakpoints) - 1)
        span = breakpoints[segment_count]
        transient = (_DECAY_BASIS * (span / breakpoints[1]) ** _DERIVATIVE_ORDERS) @ offset
        for segment in range(segment_count):
            start, end = breakpoints[segment] / span, breakpoints[segment + 1] / span
            coefficients = self._curve[..., segment, :, :]
            coefficients += compute_substitution_matrix((start + end) / 2, end - start) @ transient

    def _locate_segment(self, time: float) -> tuple[int, float, float]:
        """Return the segment index at `time`, the local time in it, and its width in seconds."""
        breakpoints, duration = self._breakpoints, self.ends - self.begins
        elapsed = (time - self.begins) / duration
        if not 0 <= elapsed <= 1:
            if math.isnan(elapsed):
                raise PrimitiveArgumentError("time", time, "a number")
            elapsed = float(elapsed > 1)
        segment = bisect_right(breakpoints, elapsed, 1, len(breakpoints) - 1) - 1
        width = breakpoints[segment + 1] - breakpoints[segment]
        return segment, (elapsed - breakpoints[segment]) / width - 0.5, width * duration

    def _validate_point(self, parameter: str, values: ArrayLike) -> FloatArray:
        point = validate_positions(parameter, values, self._curve.shape[-1])
        if point.ndim > 1 and point.shape[:-1] != self._curve.shape[:-3]:
            shape = (*self._curve.shape[:-3], point.shape[-1])
            raise PrimitiveArgumentError(parameter, point.shape, f"of the movement's shape {shape}")
        return point

    def _sample(self, sample_count: int, derivative_order: int) -> FloatArray:
        curve, duration = self._curve, self.ends - self.begins
        for _ in range(derivative_order):
            curve = differentiate_curve(curve, np.diff(self._breakpoints) * duration)
        return sample_curve(curve, self._breakpoints, sample_count)


class Rollout:
    """A movement sampled at evenly spaced times. All but `positions` are computed on first access.

    Attributes:
        positions: Shape (..., samples, dimensions), as are the velocities and accelerations.
    """

    def __init__(self, movement: Movement, sample_count: int) -> None:
        self._movement, self._sample_count = movement, sample_count
        self.positions = movement._sample(sample_count, 0)

    @cached_property
    def times(self) -> FloatArray:
        """The sample times in seconds, shape (samples,)."""
        return np.linspace(self._movement.begins, self._movement.ends, self._sample_count)

    @cached_property
    def velocities(self) -> FloatArray:
        """In position units per second. The last sample is exactly zero, as controllers require."""
        velocities = self._movement._sample(self._sample_count, 1)
        velocities[..., -1, :] = 0
        return velocities

    @cached_property
    def accelerations(self) -> FloatArray:
        """In position units per second squared."""
        return self._movement._sample(self._sample_count, 2)
