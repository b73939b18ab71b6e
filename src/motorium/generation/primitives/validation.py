"""Validation of the arguments of the public primitives API."""

import math
from collections.abc import Mapping

import numpy as np
from numpy.typing import ArrayLike

from motorium.errors import InvalidArgumentError, MotionError
from motorium.utils.array_math import FloatArray


class PrimitiveArgumentError(InvalidArgumentError, MotionError):
    """An invalid argument of the primitives API, whose callers catch `MotionError`."""


def validate_positions(parameter: str, values: ArrayLike, dimensions: int) -> FloatArray:
    """Return `values` as a finite array (..., dimensions). A last axis of size 1 is optional."""
    array = _to_float_array(parameter, values)
    if array.shape[-1:] != (dimensions,):
        if dimensions > 1:
            raise PrimitiveArgumentError(parameter, array.shape, f"of shape (..., {dimensions})")
        array = array[..., None]
    if np.count_nonzero(np.isfinite(array)) < array.size:
        raise PrimitiveArgumentError(parameter, float(array[~np.isfinite(array)][0]), "finite")
    return array


def validate_demonstration(
    times: ArrayLike, positions: ArrayLike, dimensions: int
) -> tuple[FloatArray, FloatArray]:
    """Return `times` (samples,) and `positions` (samples, dimensions) as arrays."""
    times = _to_float_array("times", times)
    positions = validate_positions("positions", positions, dimensions)
    if positions.ndim != 2 or times.shape != positions.shape[:1]:
        requirement = f"of shape (samples, {dimensions}) to match times of shape {times.shape}"
        raise PrimitiveArgumentError("positions", positions.shape, requirement)
    is_increasing = len(times) >= 2 and (times[1:] > times[:-1]).all()
    if not (is_increasing and math.isfinite(times[-1] - times[0])):
        raise PrimitiveArgumentError("times", times, "two or more values that strictly increase")
    return times, positions


def validate_endpoints(
    start: ArrayLike | None, goal: ArrayLike | None, dimensions: int
) -> tuple[FloatArray | None, FloatArray | None]:
    """Return `start` and `goal` as arrays. If both are batches, their shapes must be equal."""
    start = None if start is None else validate_positions("start", start, dimensions)
    goal = None if goal is None else validate_positions("goal", goal, dimensions)
    if start is not None and goal is not None:
        is_batch_pair = start.ndim > 1 and goal.ndim > 1
        if is_batch_pair and start.shape != goal.shape:
            raise PrimitiveArgumentError("goal", goal.shape, f"of the shape of start {start.shape}")
    return start, goal


def validate_count(parameter: str, value: int, minimum: int, maximum: int) -> int:
    """Return `value` if it is an integer in [minimum, maximum]."""
    if not (isinstance(value, (int, np.integer)) and minimum <= value <= maximum):
        raise PrimitiveArgumentError(parameter, value, f"an integer from {minimum} to {maximum}")
    return value


def normalize_weights(weights: Mapping[str, float]) -> dict[str, float]:
    """Return the blend `weights` scaled to sum to one."""
    total = sum(weights.values())
    if not 0 < total < np.inf or min(weights.values()) < 0:
        requirement = "a mapping to finite, non-negative weights with a positive sum"
        raise PrimitiveArgumentError("name", weights, requirement)
    return {name: weight / total for name, weight in weights.items()}


def _to_float_array(parameter: str, values: ArrayLike) -> FloatArray:
    try:
        return np.asarray(values, float)
    except (TypeError, ValueError):
        raise PrimitiveArgumentError(parameter, values, "numbers in rows of equal length") from None
