"""The taught columns of a read-out, and their regression targets."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from motorium.recognition.features.action_columns import ActionColumns
from motorium.recognition.features.body_parts import BodyPart
from motorium.recognition.features.joint_layer import JointLayer
from motorium.recognition.features.take_features import TakeFeatures, compute_sliding_spans
from motorium.utils.array_math import FloatArray, IndexArray

_MIRROR_WEIGHT = 0.36  # People use either hand, yet left and right can be separate actions.
_MAX_HALVED_TAKE_COUNT = 3  # Per action. The halves of further takes only add cost.
# A score grows about as this power of the action's take count, up to the maximum. Uncorrected, an
# action with few takes would lose to any with more. Tuned on the odd subjects of the benchmark.
_TAKE_COUNT_EXPONENT = 0.75
_MAX_EFFECTIVE_TAKE_COUNT = 8

# The roles of a column. Users give no negative examples, so the halves of an action serve as such.
_FULL, _MIRRORED, _FIRST_HALF, _SECOND_HALF = range(4)
# The regression target of each role, for the scores of the action, its first and its second half.
ROLE_TARGETS = np.array([[1, _MIRROR_WEIGHT, 0, 0], [0, 0, 1, 0], [0, 0, 0, 1]])


class TrainingEntry(NamedTuple):
    """Training columns, with their action index and the role of each."""

    columns: ActionColumns
    action: int
    roles: Sequence[int]
    take: TakeFeatures | None = None


def compute_gains(take_counts: IndexArray) -> FloatArray:
    """Compute factors (3, actions + 1) on the three scores that balance unequal `take_counts`.

    Their mean over all takes is one, so equal counts change nothing. The last is for one take.
    """
    limits = [[_MAX_EFFECTIVE_TAKE_COUNT], [_MAX_HALVED_TAKE_COUNT], [_MAX_HALVED_TAKE_COUNT]]
    counts = np.minimum(take_counts, limits)
    gains = np.ones((len(counts), len(take_counts) + 1))
    if take_counts.any():
        factors = np.maximum(counts, 1) ** -_TAKE_COUNT_EXPONENT
        gains[:, :-1] = factors
        gains /= np.average(factors, axis=1, weights=counts, keepdims=True)
    return gains


def build_training_entries(
    part: BodyPart, features: Sequence[Sequence[TakeFeatures]], negatives: Sequence[JointLayer]
) -> tuple[list[TrainingEntry], list[TrainingEntry]]:
    """Return the entries in `part` for full takes and `negatives`, and those for halves."""
    full, halves = [], []
    for action, takes in enumerate(features):
        for index, take in enumerate(takes):
            for by_part, role in ((take.full_columns, _FULL), (take.mirrored_columns, _MIRRORED)):
                if part in by_part:
                    full.append(TrainingEntry(by_part[part], action, [role], take))
            if part in take.half_columns and index < _MAX_HALVED_TAKE_COUNT:
                columns = take.half_columns[part]
                halves.append(TrainingEntry(columns, action, [_FIRST_HALF, _SECOND_HALF]))
    for layer in negatives:
        columns = ActionColumns.from_spans(layer, compute_sliding_spans(layer), part)
        full.append(TrainingEntry(columns, len(features), [_FULL] * len(columns)))
    return full, halves
