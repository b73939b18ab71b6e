"""Routines and tasks as activation gradients, and their matching against observed steps.

The type parameter `Symbol` identifies a step.
"""

from collections import Counter
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from itertools import permutations
from math import inf, sqrt

# A step and the number of its earlier occurrences, so that each repetition is a separate node.
type SymbolOccurrence[Symbol] = tuple[Symbol, int]
type Similarity[Symbol] = Callable[[Symbol, Symbol], bool]  # True for confusable steps.
# The total weight, and the pairs (expected index, observed index).
type _Alignment = tuple[float, tuple[tuple[int, int], ...]]

_DECAY_RATE = 0.1  # The paper's alpha.
_PUBLISHED_THRESHOLD = 0.8  # The score above which the paper's rule accepts a match.
_TIE_TOLERANCE = 1e-9  # Alignment weights this close are equal.
# Tuned on the odd subjects of precog and Breakfast, and on subjects 1 and 3 of CAD-120.
_SIMILAR_STEP_WEIGHT = 0.7  # For a step that was recognized as a similar action.
_CERTAIN_CONFIDENCE = 0.8  # A step with this confidence is not a misrecognition of another.
_OVERLAP_WEIGHT = 0.1  # For which steps occur at all, as opposed to their order.
_MIN_MATCH_FRACTION = 0.6  # Of the steps that must match, and of the score.


def compute_activation_gradient[Symbol: Hashable](
    steps: Sequence[Symbol],
) -> dict[SymbolOccurrence[Symbol], float]:
    """Compute each step's final activation: 1 at first, decaying with each later step (eq. 8)."""
    counts: Counter[Symbol] = Counter()
    activations = {}
    for index, step in enumerate(steps):
        activations[step, counts[step]] = (1 - _DECAY_RATE) ** (len(steps) - 1 - index)
        counts[step] += 1
    return activations


@dataclass(frozen=True)
class SequenceMatch[Symbol: Hashable]:
    """The result of matching observed steps against a pattern.

    Attributes:
        score: In [0, 1], relative to all observed steps.
        confidence: The score relative to the observed steps from `first_index` to `last_index`,
            or zero if the match is rejected.
        matched_weight: The number of matched steps, where similar steps count fractionally.
        remaining_steps: The steps that should follow, in order.
        is_complete: Whether every step of the pattern was observed.
    """

    score: float
    confidence: float
    matched_weight: float
    first_index: int
    last_index: int
    remaining_steps: tuple[Symbol, ...]
    is_complete: bool = False


class SequencePattern[Symbol: Hashable]:
    """Accepts any order that satisfies the precedence constraints common to all `sequences`.

    Observed steps are aligned with the pattern, so a missed or spurious one does not affect others.
    """

    def __init__(self, sequences: Sequence[Sequence[Symbol]]) -> None:
        gradients = self._gradients = list(map(compute_activation_gradient, sequences))
        self._nodes = list(dict.fromkeys(node for gradient in gradients[::-1] for node in gradient))
        precedences = {
            (a, b)
            for gradient in gradients
            for a, b in permutations(gradient, 2)
            if gradient[a] < gradient[b]
        }
        self._predecessors = {
            b: {a for a in self._nodes if (a, b) in precedences and (b, a) not in precedences}
            for b in self._nodes
        }

    def recall_order(self, observed: Sequence[Symbol]) -> list[Symbol]:
        """Return the steps in the valid order closest to `observed`, the least active first.

        A step that is missing from any of the sequences is included only if it was observed.
        """
        activations = compute_activation_gradient(observed)
        pending = [
            node
            for node in self._nodes
            if node in activations or all(node in gradient for gradient in self._gradients)
        ]
        pending.sort(key=lambda node: activations.get(node, inf))
        steps = []
        while pending:
            ready = (node for node in pending if self._predecessors[node].isdisjoint(pending))
            next_node = next(ready, pending[0])
            pending.remove(next_node)
            steps.append(next_node[0])
        return steps

    def match(
        self, observed: Sequence[Symbol], weights: Sequence[float], are_similar: Similarity[Symbol]
    ) -> SequenceMatch[Symbol]:
        """Return the best match of the `observed` steps, each with its confidence in `weights`."""
        orders = [[step for step, _ in gradient] for gradient in self._gradients]
        if len(orders) > 1:
            orders.append(self.recall_order(observed))
        matches = (_match_order(order, observed, weights, are_similar) for order in orders if order)
        return max(matches, key=lambda match: match.score)


class PublishedSequencePattern[Symbol: Hashable](SequencePattern[Symbol]):
    """The paper's eq. 12: the mean agreement between stored and current activations."""

    def match(
        self, observed: Sequence[Symbol], weights: Sequence[float], are_similar: Similarity[Symbol]
    ) -> SequenceMatch[Symbol]:
        activations = compute_activation_gradient(observed)

        def compute_agreement(stored: dict[SymbolOccurrence[Symbol], float]) -> float:
            errors = (abs(level - activations.get(node, 0)) for node, level in stored.items())
            return sum(1 - error for error in errors) / len(stored)

        stored = max(self._gradients, key=compute_agreement)
        score = compute_agreement(stored)
        confidence = score if score > _PUBLISHED_THRESHOLD else 0.0
        indices = [index for index, node in enumerate(activations) if node in stored] or [0]
        remaining = tuple(node[0] for node in stored if node not in activations)
        first, last = indices[0], indices[-1]
        weight = score * len(stored)
        return SequenceMatch(score, confidence, weight, first, last, remaining, not remaining)


def _align_steps[Symbol: Hashable](
    expected: Sequence[Symbol],
    observed: Sequence[Symbol],
    weights: Sequence[float],
    are_similar: Similarity[Symbol],
) -> _Alignment:
    """Compute the maximum-weight common subsequence of equal or similar steps."""
    # Each cell holds the best alignment of two prefixes, the earliest in a tie.
    row: list[_Alignment] = [(0.0, ())] * (len(observed) + 1)
    for i, step in enumerate(expected):
        previous_row, row = row, [row[0]]
        for j, other in enumerate(observed):
            best = previous_row[j + 1] if previous_row[j + 1][0] > row[j][0] else row[j]
            is_substitute = weights[j] < _CERTAIN_CONFIDENCE and are_similar(step, other)
            similarity = 1.0 if step == other else _SIMILAR_STEP_WEIGHT * is_substitute
            total = previous_row[j][0] + similarity * (1 + weights[j])
            if similarity and total > best[0] + _TIE_TOLERANCE:
                best = (total, (*previous_row[j][1], (i, j)))
            row.append(best)
    return row[-1]


def _match_order[Symbol: Hashable](
    expected: Sequence[Symbol],
    observed: Sequence[Symbol],
    weights: Sequence[float],
    are_similar: Similarity[Symbol],
) -> SequenceMatch[Symbol]:
    """Match `observed` against one order of a pattern's steps."""
    total, pairs = _align_steps(expected, observed, weights, are_similar)
    if not pairs:
        return SequenceMatch(0.0, 0.0, 0.0, 0, 0, tuple(expected))

    step_count = len(expected)
    expected_set, observed_set = set(expected), set(observed)
    overlap = len(expected_set & observed_set) / sqrt(len(expected_set) * len(observed_set))
    score = (1 - _OVERLAP_WEIGHT) * total / (step_count + sum(weights)) + _OVERLAP_WEIGHT * overlap
    first, last = pairs[0][1], pairs[-1][1]
    exact_count = sum(expected[i] == observed[j] for i, j in pairs)
    matched_weight = exact_count + _SIMILAR_STEP_WEIGHT * (len(pairs) - exact_count)
    span_score = total / (step_count + sum(weights[first : last + 1]))
    is_complete = exact_count == step_count
    # Exactly these steps in another order are a different plan, not a recognition error.
    is_permutation = not is_complete and Counter(expected) == Counter(observed)
    is_sufficient = min(matched_weight / step_count, span_score) >= _MIN_MATCH_FRACTION
    is_accepted = exact_count >= min(step_count, 2) and is_sufficient and not is_permutation
    confidence = span_score if is_accepted else 0.0
    remaining = tuple(expected[pairs[-1][0] + 1 :])
    return SequenceMatch(score, confidence, matched_weight, first, last, remaining, is_complete)
