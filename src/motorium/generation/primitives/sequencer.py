"""Output feedback, by which the network recalls the next primitive: the paper's eq. 4 to 6."""

from collections.abc import Iterator, Sequence
from itertools import islice

import numpy as np

from motorium.errors import MotionError
from motorium.generation.primitives.hidden_layers import HiddenUnits
from motorium.generation.primitives.online_ridge import OnlineRidge
from motorium.utils.array_math import FloatArray

_FEEDBACK_RIDGE = 1e-13  # A recalled start determines a goal, so it must not shrink.
_RECALL_TOLERANCE = 1e-6  # Of the largest output. A larger error would accumulate over the steps.


class PrimitiveSequencer:
    """The feedback weights of one cyclic sequence: its last step leads to its first.

    Each step has a context unit. Without it, a primitive could have only one successor, and
    A-B-A-C could not be learned.

    Args:
        primitives: The primitive index of each step.
        starts: The start of each step relative to its goal, shape (step_count, dimensions).

    Raises:
        MotionError: The layer has too few units to distinguish the steps.
    """

    def __init__(self, units: HiddenUnits, primitives: Sequence[int], starts: FloatArray) -> None:
        self._units, self._first_step = units, (primitives[0], starts[0])
        self._unique_primitives, codes = np.unique(primitives, return_inverse=True)
        self._contexts = np.eye(len(primitives))
        hidden = np.array(list(map(units.compute_final_state, self._contexts, primitives, starts)))
        steps = np.hstack([self._contexts, np.eye(len(self._unique_primitives))[codes], starts])
        successors = np.roll(steps, -1, axis=0)
        self._feedback = OnlineRidge(hidden.shape[1], steps.shape[1], _FEEDBACK_RIDGE)
        self._feedback.update(hidden, successors)
        recalled = hidden @ self._feedback.weights
        if not np.allclose(recalled, successors, atol=_RECALL_TOLERANCE * np.abs(steps).max()):
            raise MotionError(
                f"The layer has too few units ({hidden.shape[1]}) to recall {len(steps)} steps."
            )

    def __len__(self) -> int:
        return len(self._contexts)

    def iter_steps(self, cycle_count: int) -> Iterator[tuple[int, FloatArray]]:
        """Yield each step's primitive index and relative start, for `cycle_count` cycles."""
        return islice(self._run_feedback_loop(), cycle_count * len(self))

    def _run_feedback_loop(self) -> Iterator[tuple[int, FloatArray]]:
        context = self._contexts[0]
        primitive, start = self._first_step
        codes = slice(len(self), len(self) + len(self._unique_primitives))
        while True:
            # While the primitive runs, feedback is inhibited and these inputs are constant.
            yield primitive, start
            hidden = self._units.compute_final_state(context, primitive, start)
            output = hidden @ self._feedback.weights
            context = self._contexts[output[: codes.start].argmax()]
            primitive = int(self._unique_primitives[output[codes].argmax()])
            start = output[codes.stop :]
