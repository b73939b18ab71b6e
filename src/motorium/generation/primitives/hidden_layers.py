"""The two hidden layers. Both are fixed, and only their linear read-out is learned."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from scipy.special import expit

from motorium.generation.primitives.dynamics import PrimitiveDynamics
from motorium.generation.primitives.online_ridge import OnlineRidge
from motorium.generation.primitives.validation import PrimitiveArgumentError
from motorium.utils.array_math import FloatArray

type Activation = Mapping[int, float]  # The paper's one-of-K code: a level per primitive index.

_GATED_RIDGE = 1e-12  # The gated problem is perfectly conditioned.
_MAX_INPUT_WEIGHT = 10.0  # As in the paper.
_MAX_BIAS = 1.0  # As in the paper.
_INPUT_AMPLITUDE = 0.25  # The first demonstration is scaled to it. Millimetres saturate every unit.


class HiddenUnits(Protocol):
    """An instantiated hidden layer with its read-out. A `start` is relative to its goal.

    Attributes:
        depends_on_start: Whether the result of `compute_readout` depends on `start`.
    """

    depends_on_start: bool

    def learn_primitive(self, primitive: int, start: FloatArray, weights: FloatArray) -> None:
        """Train on the shape `weights` (weight_count, dimensions) of one demonstration."""

    def compute_readout(self, activation: Activation, start: FloatArray) -> FloatArray:
        """Return the shape weights (weight_count, dimensions)."""

    def compute_final_state(
        self, context: FloatArray, primitive: int, start: FloatArray
    ) -> FloatArray:
        """Return the hidden state at phase zero, for the one-hot `context` of a step."""


@dataclass(frozen=True)
class GatedLayer:
    """Evenly spaced phase units for each primitive, gated by that primitive's activation.

    Primitives never interfere with each other, however many there are.
    """

    def build_units(self, dynamics: PrimitiveDynamics, dimensions: int) -> HiddenUnits:
        """Return an untrained instance of the layer."""
        return _GatedUnits()


@dataclass(frozen=True)
class SharedLayer:
    """The paper's layer: shared random units, with phase, start and primitive as inputs.

    Each learned primitive degrades the others, and a start far from the demonstrated ones can give
    an erratic path. It is for experiments, and must not drive a robot.

    Args:
        units: Number of hidden units, at least 1.
        ridge: Positive L2 penalty on the read-out, relative to the squared errors summed over all
            demonstrations.
        seed: Random seed of the input weights.
    """

    units: int = 140
    ridge: float = 1e-4
    seed: int = 0

    def build_units(self, dynamics: PrimitiveDynamics, dimensions: int) -> HiddenUnits:
        """Return an untrained instance of the layer."""
        if self.units < 1:
            raise PrimitiveArgumentError("units", self.units, "at least 1")
        if not self.ridge > 0:
            raise PrimitiveArgumentError("ridge", self.ridge, "positive")
        return _SharedUnits(self, dynamics, dimensions)


class _GatedUnits:
    """The shape functions are built from these units, so each unit corresponds to one weight."""

    depends_on_start = False

    def __init__(self) -> None:
        self._readouts: dict[int, OnlineRidge] = {}

    def learn_primitive(self, primitive: int, start: FloatArray, weights: FloatArray) -> None:
        if primitive not in self._readouts:
            self._readouts[primitive] = OnlineRidge(len(weights), len(start), _GATED_RIDGE)
        self._readouts[primitive].update(np.eye(len(weights)), weights)

    def compute_readout(self, activation: Activation, start: FloatArray) -> FloatArray:
        return np.sum([level * self._readouts[i].weights for i, level in activation.items()], 0)

    def compute_final_state(
        self, context: FloatArray, primitive: int, start: FloatArray
    ) -> FloatArray:
        return context


class _SharedUnits:
    """The paper's eq. 2 to 4, with an additional input for the context."""

    depends_on_start = True

    def __init__(self, layer: SharedLayer, dynamics: PrimitiveDynamics, dimensions: int) -> None:
        self._layer = layer
        self._readout = OnlineRidge(layer.units, dimensions, layer.ridge)
        self._force_to_weights = dynamics.compute_forcing_weights(np.eye(len(dynamics.knots)))
        self._phase_input = (1 - dynamics.knots)[:, None] * self._draw_weights("phase", 0)
        self._start_weights = np.array([self._draw_weights("start", i) for i in range(dimensions)])
        self._bias = self._draw_weights("bias", 0) * _MAX_BIAS / _MAX_INPUT_WEIGHT
        self._scale = 0.0

    def learn_primitive(self, primitive: int, start: FloatArray, weights: FloatArray) -> None:
        if not self._scale:
            amplitude = max(np.abs(start).max(), np.abs(weights).max())
            self._scale = float(amplitude or 1) / _INPUT_AMPLITUDE
        self._readout.update(self._compute_features({primitive: 1.0}, start), weights)

    def compute_readout(self, activation: Activation, start: FloatArray) -> FloatArray:
        return self._compute_features(activation, start) @ self._readout.weights

    def compute_final_state(
        self, context: FloatArray, primitive: int, start: FloatArray
    ) -> FloatArray:
        context_input = self._draw_weights("context", int(context.argmax()))
        return expit(self._sum_static_inputs({primitive: 1.0}, start) + context_input)

    def _compute_features(self, activation: Activation, start: FloatArray) -> FloatArray:
        """Return the shape weights (weight_count, unit_count) of each unit as a forcing term."""
        static_input = self._sum_static_inputs(activation, start)[..., None, :]
        return self._force_to_weights @ expit(self._phase_input + static_input)

    def _sum_static_inputs(self, activation: Activation, start: FloatArray) -> FloatArray:
        active = sum(level * self._draw_weights("primitive", i) for i, level in activation.items())
        return start / self._scale @ self._start_weights + active + self._bias

    def _draw_weights(self, input_name: str, index: int) -> FloatArray:
        """Return one input's fixed weights (unit_count,), seeded by name so that K can grow."""
        rng = np.random.default_rng([self._layer.seed, index, *input_name.encode()])
        return rng.uniform(-_MAX_INPUT_WEIGHT, _MAX_INPUT_WEIGHT, self._layer.units)
