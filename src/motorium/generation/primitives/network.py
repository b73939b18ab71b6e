"""One flat network that stores any number of movement primitives, and sequences of them."""

import math
from collections import defaultdict
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from cachetools import LRUCache
from numpy.typing import ArrayLike

from motorium.errors import MotionError, UnknownActionError
from motorium.generation.primitives import validation
from motorium.generation.primitives.dynamics import (
    BOUNDARY_VALUE_COUNT,
    GOAL_INDEX,
    START_INDEX,
    get_dynamics,
)
from motorium.generation.primitives.hidden_layers import GatedLayer, SharedLayer
from motorium.generation.primitives.movement import Movement, Rollout
from motorium.generation.primitives.primitive_chain import PrimitiveChain
from motorium.generation.primitives.sequencer import PrimitiveSequencer
from motorium.generation.primitives.time_alignment import align_path
from motorium.generation.primitives.validation import PrimitiveArgumentError, validate_count
from motorium.utils.array_math import FloatArray, interpolate_linear

MAX_DIMENSION_COUNT = 1000
MAX_WEIGHT_COUNT = 200
MAX_STEP_COUNT = 1000  # Primitives in one movement, with all its cycles.
_MAX_CACHED_CHAIN_COUNT = 256
_DEFAULT_LAYER = GatedLayer()

type PrimitiveSelection = str | Mapping[str, float]


@dataclass(frozen=True, eq=False)
class RecalledPrimitive:
    """One step of a recalled sequence.

    Attributes:
        name: The demonstration that the primitive belongs to.
        piece: Its index among that demonstration's primitives.
        start: Its start minus its goal, shape (dimensions,).
    """

    name: str
    piece: int
    start: FloatArray


@dataclass(eq=False)
class _DemonstrationSummary:
    """The primitives of one name, and running means over its demonstrations."""

    primitive_indices: range
    boundary_values: FloatArray
    duration: float
    demonstration_count: int = 1


class PrimitiveNetwork:
    """Dynamic movement primitives on one fixed hidden layer, with a linear read-out.

    Positions may have any unit, and times are in seconds. Every method raises `UnknownActionError`
    for a name that was not learned, and `MotionError` for an argument of the wrong shape or out of
    range. If one argument is the cause, that error is also an `InvalidArgumentError`.

    Args:
        dimensions: Number of coordinates in a position, from 1 to MAX_DIMENSION_COUNT.
        weights: Number of learned weights per dimension and primitive, from 1 to MAX_WEIGHT_COUNT.
            A `SharedLayer` has its own read-out, so there it only bounds the detail of a path.
        layer: The hidden layer.
    """

    def __init__(
        self, dimensions: int, weights: int = 10, layer: GatedLayer | SharedLayer = _DEFAULT_LAYER
    ) -> None:
        self.dimensions = validate_count("dimensions", dimensions, 1, MAX_DIMENSION_COUNT)
        self.weights = validate_count("weights", weights, 1, MAX_WEIGHT_COUNT)
        self._dynamics = get_dynamics(weights)
        self._units = layer.build_units(self._dynamics, dimensions)
        self._summaries: dict[str, _DemonstrationSummary] = {}
        self._labels: list[tuple[str, int]] = []  # Each primitive's name and piece index.
        self._sequences: dict[str, tuple[str, ...]] = {}  # A demonstration is a sequence of itself.
        self._chain_cache: LRUCache[Hashable, PrimitiveChain] = LRUCache(_MAX_CACHED_CHAIN_COUNT)

    def __contains__(self, name: str) -> bool:
        return name in self._sequences

    def learn(
        self,
        name: str,
        times: ArrayLike,
        positions: ArrayLike,
        pieces: int | None = None,
        align: bool = True,
    ) -> None:
        """Fit a rest-to-rest demonstration.

        Args:
            name: Learning a name again refines it to the least-squares fit of all its
                demonstrations.
            times: Strictly increasing seconds, shape (samples,), with at least 2 samples.
            positions: Finite positions, shape (samples, dimensions).
            pieces: Number of primitives to split a long demonstration into, from 1 to
                MAX_STEP_COUNT. They are chained without a stop. The default is 1 for a new name,
                and a refinement keeps the previous number.
            align: Whether to time-warp a further demonstration onto the learned motion, if they
                differ mainly in timing. It is scaled to the same duration in either case.
        """
        times, positions = validation.validate_demonstration(times, positions, self.dimensions)
        summary = self._summaries.get(name)
        if name in self and not summary:
            raise MotionError(f"Cannot learn {name!r}: it is a sequence; refine its steps instead.")
        default_pieces = len(summary.primitive_indices) if summary else 1
        pieces = default_pieces if pieces is None else pieces
        validate_count("pieces", pieces, 1, MAX_STEP_COUNT)
        if summary and pieces != default_pieces:
            raise PrimitiveArgumentError("pieces", pieces, f"{default_pieces} to refine {name!r}")

        duration = float(times[-1] - times[0])
        interval_count = pieces * (len(self._dynamics.knots) - 1)
        knot_times = times[0] + np.arange(interval_count + 1) * (duration / interval_count)
        path = interpolate_linear(knot_times, times, positions)
        path[-1] = positions[-1]
        if summary and align:
            path = align_path(path, self.rollout(name, samples=len(path)).positions)
        boundary, weights = self._dynamics.fit_path(path)

        if summary:
            summary.demonstration_count += 1
            count = summary.demonstration_count
            summary.boundary_values += (boundary - summary.boundary_values) / count
            summary.duration += (duration - summary.duration) / count
        else:
            indices = range(len(self._labels), len(self._labels) + pieces)
            self._labels += [(name, piece) for piece in range(pieces)]
            summary = self._summaries[name] = _DemonstrationSummary(indices, boundary, duration)
            self._sequences[name] = (name,)
        for piece, primitive in enumerate(summary.primitive_indices):
            start = boundary[piece, START_INDEX] - boundary[piece, GOAL_INDEX]
            self._units.learn_primitive(primitive, start, weights[piece])
        self._chain_cache.clear()

    def chain(self, name: str, steps: Sequence[str]) -> None:
        """Learn a sequence in which each step starts where the previous one ended.

        Args:
            name: Name of the sequence, which no demonstration may have.
            steps: Learned names, which may repeat and may be sequences themselves.
        """
        if name in self._summaries:
            raise PrimitiveArgumentError("name", name, "other than the name of a demonstration")
        if isinstance(steps, str):
            raise PrimitiveArgumentError("steps", steps, "a list of names")
        members = tuple(member for step in steps for member in self._get_members(step))
        self._train_sequencer(members)  # Raises if the layer cannot store the sequence.
        self._sequences[name] = members
        self._chain_cache.clear()

    def recall(self, name: str, cycles: int = 1) -> list[RecalledPrimitive]:
        """Return the primitives that the network's output feedback activates, in order.

        Args:
            name: A demonstration or a sequence.
            cycles: Number of repetitions. The result has at most MAX_STEP_COUNT primitives.
        """
        steps = self._recall_steps(name, cycles)
        return [RecalledPrimitive(*self._labels[primitive], start) for primitive, start in steps]

    def movement(
        self,
        name: PrimitiveSelection,
        start: ArrayLike | None = None,
        goal: ArrayLike | None = None,
        duration: float | None = None,
        cycles: int = 1,
    ) -> Movement:
        """Generate a rest-to-rest movement. Omitted values are as demonstrated.

        Args:
            name: A demonstration or a sequence, or a mapping from several to non-negative weights,
                which are normalized and blended by co-activation. All need equally many primitives.
            start: Initial position, shape (dimensions,), or (..., dimensions) for a batch.
            goal: Final position, likewise. Two batches must have the same shape.
            duration: Total duration in seconds, positive.
            cycles: Number of repetitions. Each starts where the previous one ended.
        """
        start, goal = validation.validate_endpoints(start, goal, self.dimensions)
        if duration is not None and not 0 < duration < math.inf:
            raise PrimitiveArgumentError("duration", duration, "positive and finite")
        if isinstance(name, str):
            key: Hashable = (name, cycles)
        elif isinstance(name, Mapping):
            key = (*name.items(), cycles)
        else:
            requirement = "a string or a mapping of names to weights (see chain for sequences)"
            raise PrimitiveArgumentError("name", name, requirement)
        if not (chain := self._chain_cache.get(key)):
            chain = self._chain_cache[key] = self._build_chain(name, cycles)
        return chain.build_movement(start, goal, duration or chain.duration)

    def rollout(
        self,
        name: PrimitiveSelection,
        start: ArrayLike | None = None,
        goal: ArrayLike | None = None,
        duration: float | None = None,
        samples: int = 1000,
        cycles: int = 1,
    ) -> Rollout:
        """Generate a `movement` and sample it at evenly spaced times, both ends included.

        Args:
            name: A demonstration, a sequence or a blend, as for `movement`.
            start: Initial position, shape (dimensions,), or (..., dimensions) for a batch.
            goal: Final position, likewise.
            duration: Total duration in seconds, positive.
            samples: Number of samples, from 2 to MAX_SAMPLE_COUNT.
            cycles: Number of repetitions.

        Returns:
            A rollout with positions of shape (..., samples, dimensions).
        """
        return self.movement(name, start, goal, duration, cycles).rollout(samples)

    def _build_chain(self, selection: PrimitiveSelection, cycles: int) -> PrimitiveChain:
        blend = {selection: 1.0} if isinstance(selection, str) else selection
        blend = validation.normalize_weights(blend)
        summaries = {name: [self._summaries[m] for m in self._get_members(name)] for name in blend}
        pieces = {name: [len(s.primitive_indices) for s in summaries[name]] for name in blend}
        piece_counts, *others = pieces.values()
        if any(other != piece_counts for other in others):
            raise MotionError(f"Blended names must be learned in equally many pieces: {pieces}.")
        recalled = {name: self._recall_steps(name, cycles) for name in blend}

        step_count = cycles * sum(piece_counts)
        activations: list[dict[int, float]] = [defaultdict(float) for _ in range(step_count)]
        boundary = np.zeros((step_count, BOUNDARY_VALUE_COUNT, self.dimensions))
        starts = np.zeros((step_count, self.dimensions))
        durations = np.zeros(cycles * len(piece_counts))
        for name, weight in blend.items():
            for activation, (primitive, _) in zip(activations, recalled[name], strict=True):
                activation[primitive] += weight
            boundary += weight * np.array([self._get_boundary(i) for i, _ in recalled[name]])
            starts += weight * np.array([start for _, start in recalled[name]])
            durations += weight * np.tile([summary.duration for summary in summaries[name]], cycles)
        # A recalled start is relative to its goal, so it determines that goal.
        boundary[:, GOAL_INDEX] = boundary[0, START_INDEX] - starts.cumsum(axis=0)
        boundary[1:, START_INDEX] = boundary[:-1, GOAL_INDEX]
        return PrimitiveChain(
            self._dynamics, self._units, activations, boundary, piece_counts * cycles, durations
        )

    def _recall_steps(self, name: str, cycles: int) -> list[tuple[int, FloatArray]]:
        sequencer = self._train_sequencer(self._get_members(name))
        validate_count("cycles", cycles, 1, MAX_STEP_COUNT // len(sequencer))
        return list(sequencer.iter_steps(cycles))

    def _train_sequencer(self, members: Sequence[str]) -> PrimitiveSequencer:
        """Train the output feedback on the current primitives, so that it follows a refinement."""
        primitives = [i for name in members for i in self._summaries[name].primitive_indices]
        validate_count("The number of primitives in steps", len(primitives), 1, MAX_STEP_COUNT)
        boundary = np.array([self._get_boundary(primitive) for primitive in primitives])
        starts = boundary[:, START_INDEX] - boundary[:, GOAL_INDEX]
        return PrimitiveSequencer(self._units, primitives, starts)

    def _get_members(self, name: str) -> tuple[str, ...]:
        if name not in self._sequences:
            raise UnknownActionError(name, self._sequences)
        return self._sequences[name]

    def _get_boundary(self, primitive: int) -> FloatArray:
        name, piece = self._labels[primitive]
        return self._summaries[name].boundary_values[piece]
