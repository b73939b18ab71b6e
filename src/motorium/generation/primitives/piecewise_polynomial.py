"""Piecewise polynomial curves, which NumPy samples with one matrix product per segment.

A curve is an array (..., segment_count, COEFFICIENT_COUNT, dimensions) of coefficients, the lowest
power first. Each segment has a local time from -1/2 to 1/2, which keeps rounding errors small. The
breakpoints are the segment boundaries in normalized time, from 0 to 1.
"""

import math
from functools import lru_cache

import numpy as np

from motorium.utils.array_math import FloatArray

COEFFICIENT_COUNT = 12  # High, so that few segments are needed: each costs a call into NumPy.

type Breakpoints = tuple[float, ...]

_DEGREES = range(COEFFICIENT_COUNT)
_EXPONENTS = np.array(_DEGREES, float)
_EXPONENT_COLUMN = _EXPONENTS[:, None]
_FALLING_FACTORIALS = np.array([[math.perm(j, k) for j in _DEGREES] for k in range(3)], float)
_BINOMIALS = np.array([[math.comb(j, k) for j in _DEGREES] for k in _DEGREES], float)
_DERIVATIVE_EXPONENTS = np.maximum(_EXPONENTS - _EXPONENT_COLUMN, 0).astype(np.intp)
_STATE_EXPONENTS = _DERIVATIVE_EXPONENTS[:3]
_POWER_DOUBLINGS = [  # The powers 1 to k, times the power k, are the next k powers.
    (slice(1, min(k + 1, COEFFICIENT_COUNT - k)), k, slice(k + 1, 2 * k + 1)) for k in (1, 2, 4, 8)
]


def compute_state_matrix(local_time: float) -> FloatArray:
    """Return the matrix (3, COEFFICIENT_COUNT) from a segment to its value and two derivatives."""
    return _FALLING_FACTORIALS * (local_time**_EXPONENTS).take(_STATE_EXPONENTS)


def compute_substitution_matrix(offset: float, scale: float) -> FloatArray:
    """Return the square matrix that maps a segment p(u) to p(offset + scale u)."""
    return _BINOMIALS * (offset**_EXPONENTS).take(_DERIVATIVE_EXPONENTS) * scale**_EXPONENT_COLUMN


def differentiate_curve(curve: FloatArray, widths: FloatArray) -> FloatArray:
    """Return the derivative of `curve`, whose segments have `widths` (segment_count,)."""
    derivative = np.zeros_like(curve)
    derivative[..., :-1, :] = curve[..., 1:, :] * (_EXPONENTS[1:] / widths[:, None])[..., None]
    return derivative


def sample_curve(curve: FloatArray, breakpoints: Breakpoints, sample_count: int) -> FloatArray:
    """Return evenly spaced values (..., sample_count, dimensions), both ends included."""
    values = np.empty((*curve.shape[:-3], sample_count, curve.shape[-1]))
    for segment, (span, powers) in enumerate(_build_grid(breakpoints, sample_count)):
        np.matmul(powers, curve[..., segment, :, :], values[..., span, :])
    return values


@lru_cache(maxsize=8)
def _build_grid(breakpoints: Breakpoints, sample_count: int) -> list[tuple[slice, FloatArray]]:
    """Return the slice of each segment's samples, and their Vandermonde matrix."""
    edges = [time * (sample_count - 1) for time in breakpoints]
    offsets = [*map(math.ceil, edges[:-1]), sample_count]
    powers = np.empty((COEFFICIENT_COUNT, sample_count))
    powers[0] = 1.0
    sawtooth = sorted(edges + edges)[1:-1], [-0.5, 0.5] * (len(edges) - 1)  # The local time.
    powers[1] = np.interp(np.arange(float(sample_count)), *sawtooth)
    for lower, factor, higher in _POWER_DOUBLINGS:
        np.multiply(powers[lower], powers[factor], powers[higher])
    vandermonde = powers.T
    return [(span, vandermonde[span]) for span in map(slice, offsets, offsets[1:])]
