"""The DMP's transformation and canonical systems, solved once for each weight count.

With the phase s falling from 1 to 0, a primitive from u0 to g obeys the paper's

    u'' = K (g - u) - D u' - K s (g - u0) + K f(s),    D = 2 sqrt(K),

where primes are derivatives by normalized time, and the forcing term f is a sum of sigmoid units.
The system is linear, so every primitive is a weighted sum of fixed basis functions. Six boundary
functions set the position, velocity and acceleration at both ends. The shape functions, one per
weight, leave these boundary values unchanged, so the goal is reached whatever was learned.
"""

import math
from collections.abc import Callable
from functools import cache, partial

import numpy as np
from scipy.linalg import null_space
from scipy.special import expit

from motorium.generation.primitives.piecewise_polynomial import (
    COEFFICIENT_COUNT,
    Breakpoints,
    compute_state_matrix,
    differentiate_curve,
    sample_curve,
)
from motorium.utils.array_math import FloatArray, interpolate_linear

BOUNDARY_VALUE_COUNT = 6  # Position, velocity and acceleration at the start, then at the goal.
START_INDEX = 0
GOAL_INDEX = 3

# Times, slopes and frequencies are relative to the spacing of the units, so that all weight counts
# behave alike. The first four were tuned on every second LASA shape.
_NATURAL_FREQUENCY = 4.0  # sqrt(K). High enough to pass the detail of the forcing term.
_SIGMOID_SLOPE = 0.8  # Shallow sigmoids overlap widely, which gives smooth paths.
_SIGMOID_LEAD = 0.3  # Compensates for the lag of the spring-damper.
_TERMINAL_SLOPES = (7.0, 14.0)  # Two steep units at the end brake a stroke that arrives at speed.
_KNOTS_PER_UNIT = 10
_SEGMENT_WIDTH = 4.6
_FIRST_SEGMENT_WIDTH = 2.0  # The end segments are shorter, since the basis changes fast there.
_LAST_SEGMENT_WIDTH = 0.8
_JUNCTION_SMOOTHING = 0.25  # Shorter detail counts as noise where two primitives join.


class PrimitiveDynamics:
    """The basis functions of primitives with `weight_count` weights per dimension.

    There are basis_count = BOUNDARY_VALUE_COUNT + weight_count of them, boundary functions first.

    Attributes:
        breakpoints: The segment boundaries, in normalized time.
        knots: The normalized times at which demonstrations are sampled, shape (knot_count,).
        basis_coefficients: The basis as one curve, (segment_count, COEFFICIENT_COUNT, basis_count).
        basis_values: The basis at the knots, shape (knot_count, basis_count). The shape functions
            are orthogonal and have unit RMS.
    """

    def __init__(self, weight_count: int) -> None:
        unit_count = weight_count + 1
        first = min(_FIRST_SEGMENT_WIDTH, unit_count / 2) / unit_count
        last = 1 - _LAST_SEGMENT_WIDTH / unit_count
        inner_count = math.ceil((last - first) * unit_count / _SEGMENT_WIDTH) + 1
        self.breakpoints: Breakpoints = (0.0, *np.linspace(first, last, inner_count).tolist(), 1.0)
        self.knots = np.linspace(0, 1, _KNOTS_PER_UNIT * unit_count + 1)
        self.stiffness = (_NATURAL_FREQUENCY * unit_count) ** 2

        initial_state = np.eye(2, BOUNDARY_VALUE_COUNT + unit_count)
        responses = self._integrate(initial_state, partial(_compute_inputs, unit_count))
        self.basis_coefficients = self._compute_basis(responses)
        self.basis_values = self._sample_knots(self.basis_coefficients)
        self._boundary_basis = self.basis_values[:, :BOUNDARY_VALUE_COUNT]
        self._projection = self.basis_values[:, BOUNDARY_VALUE_COUNT:].T / len(self.knots)

        # Jacobians of a primitive's fit residual and jerk, by its samples and its boundary values.
        jerk_scale = (_JUNCTION_SMOOTHING / unit_count) ** 3
        jerks = self._sample_knots(self.basis_coefficients, 3) * jerk_scale
        by_basis = np.vstack([self.basis_values, jerks])
        by_samples = by_basis[:, BOUNDARY_VALUE_COUNT:] @ self._projection
        by_boundary = by_basis[:, :BOUNDARY_VALUE_COUNT] - by_samples @ self._boundary_basis
        self._junction_hessian = by_boundary.T @ by_boundary
        self._junction_gain = by_boundary[: len(self.knots)].T - by_boundary.T @ by_samples

    def fit_path(self, path: FloatArray) -> tuple[FloatArray, FloatArray]:
        """Fit a rest-to-rest motion with primitives of equal duration.

        Args:
            path: Positions (sample_count, dimensions) at the knots of consecutive primitives. The
                last knot of a primitive is the first of the next.

        Returns:
            The boundary values (primitive_count, BOUNDARY_VALUE_COUNT, dimensions), equal at each
            junction, and the least-squares weights (primitive_count, weight_count, dimensions).
        """
        stride = len(self.knots) - 1
        pieces = np.array([path[i : i + stride + 1] for i in range(0, len(path) - 1, stride)])
        boundary = np.zeros((len(pieces), BOUNDARY_VALUE_COUNT, path.shape[1]))
        boundary[0, START_INDEX], boundary[-1, GOAL_INDEX] = path[0], path[-1]
        if len(pieces) > 1:
            junction_states = self._solve_junctions(pieces, boundary)
            boundary[:-1, GOAL_INDEX:] = boundary[1:, :GOAL_INDEX] = junction_states
        return boundary, self._projection @ (pieces - self._boundary_basis @ boundary)

    def compute_forcing_weights(self, forces: FloatArray) -> FloatArray:
        """Return the weights (weight_count, n) of the responses to `forces` (knot_count, n)."""
        at_rest = np.array([forces[0], np.zeros_like(forces[0])])
        responses = self._integrate(at_rest, lambda t: interpolate_linear(t, self.knots, forces))
        return self.fit_path(self._sample_knots(responses))[1][0]

    def _solve_junctions(self, pieces: FloatArray, boundary: FloatArray) -> FloatArray:
        """Return the states (junction_count, 3, dimensions) that minimize residual and jerk."""
        piece_rhs = self._junction_gain @ pieces - self._junction_hessian @ boundary
        rhs = piece_rhs[:-1, GOAL_INDEX:] + piece_rhs[1:, :GOAL_INDEX]
        hessian = np.zeros((3 * len(rhs) + BOUNDARY_VALUE_COUNT,) * 2)
        for offset in range(0, 3 * len(pieces), 3):
            block = slice(offset, offset + BOUNDARY_VALUE_COUNT)
            hessian[block, block] += self._junction_hessian
        states = np.linalg.solve(hessian[3:-3, 3:-3], rhs.reshape(3 * len(rhs), -1))
        return states.reshape(rhs.shape)

    def _integrate(
        self, state: FloatArray, compute_input: Callable[[FloatArray], FloatArray]
    ) -> FloatArray:
        """Solve u'' = K (input - u) - D u' from `state`, an initial position and velocity.

        Each segment of the curve is found by collocation at the Chebyshev-Lobatto points.
        """
        points = -np.cos(np.linspace(0, np.pi, COEFFICIENT_COUNT - 2)) / 2
        state_matrices = np.array([compute_state_matrix(point) for point in points])
        frequency = math.sqrt(self.stiffness)
        segments = []
        for start, width in zip(self.breakpoints, np.diff(self.breakpoints), strict=False):
            rows = state_matrices / width ** np.arange(3)[:, None]
            equation = rows[:, 0] + 2 * rows[:, 1] / frequency + rows[:, 2] / self.stiffness
            rhs = np.vstack([state, compute_input(start + width * (points + 0.5))])
            segments.append(np.linalg.solve(np.vstack([rows[0, :2], equation]), rhs))
            state = rows[-1, :2] @ segments[-1]
        return np.array(segments)

    def _compute_basis(self, responses: FloatArray) -> FloatArray:
        """Combine `responses` linearly into the boundary functions, then the shape functions."""
        # The last constraint sets the coefficient of the ramp to g - u0.
        constraints = np.vstack([self._sample_boundary(responses), np.eye(responses.shape[-1])[2]])
        targets = np.vstack([np.eye(BOUNDARY_VALUE_COUNT), [-1, 0, 0, 1, 0, 0]])
        scales = np.abs(constraints).max(axis=1, keepdims=True)
        constraints, targets = constraints / scales, targets / scales
        boundary = responses @ np.linalg.lstsq(constraints, targets, rcond=None)[0]
        shapes = responses @ null_space(constraints)
        qr_factor = np.linalg.qr(self._sample_knots(shapes)).R / math.sqrt(len(self.knots))
        shapes = shapes @ np.linalg.inv(qr_factor)
        # A boundary function is only determined up to the shape functions. Minimize its jerk.
        jerks = self._sample_knots(shapes, 3), self._sample_knots(boundary, 3)
        boundary -= shapes @ np.linalg.lstsq(*jerks, rcond=None)[0]

        # Shallow sigmoids are nearly collinear, so there are rounding errors to remove.
        basis = np.concatenate([boundary, shapes], axis=-1)
        residual = self._sample_boundary(basis) - np.eye(BOUNDARY_VALUE_COUNT, basis.shape[-1])
        basis -= boundary @ residual
        basis[..., START_INDEX] = np.eye(COEFFICIENT_COUNT)[0] - basis[..., GOAL_INDEX]
        return basis

    def _sample_boundary(self, curve: FloatArray) -> FloatArray:
        return np.array([self._sample_knots(curve, k)[end] for end in (0, -1) for k in range(3)])

    def _sample_knots(self, curve: FloatArray, derivative_order: int = 0) -> FloatArray:
        for _ in range(derivative_order):
            curve = differentiate_curve(curve, np.diff(self.breakpoints))
        return sample_curve(curve, self.breakpoints, len(self.knots))


@cache
def get_dynamics(weight_count: int) -> PrimitiveDynamics:
    """Return the shared `PrimitiveDynamics` for `weight_count`."""
    return PrimitiveDynamics(weight_count)


def _compute_inputs(unit_count: int, times: FloatArray) -> FloatArray:
    """Return the inputs of the spring-damper at normalized `times`, one per column.

    The first two are zero, for the free responses to the initial position and velocity. The goal's
    ramp, a bias and the sigmoid units follow.
    """
    unit_times = unit_count * times[:, None]
    uniform = expit(_SIGMOID_SLOPE * (unit_times + _SIGMOID_LEAD - np.arange(unit_count)))
    terminal = expit((unit_times - unit_count) * _TERMINAL_SLOPES)
    zeros = np.zeros((len(times), 2))
    return np.column_stack([zeros, times, np.ones_like(times), uniform, terminal])
