"""The compiled loop that turns regression weights into action scores and evidence."""

import numpy as np

from motorium.utils.array_math import BoolArray, FloatArray, IndexArray
from motorium.utils.compilation import jit_compile

# The calibration features that `summarize_neighbors` returns.
NEIGHBOR_FEATURES = (
    "action_score",
    "first_half_score",
    "second_half_score",
    "runner_up_ratio",
    "mean_distance",
    "distribution_distance",
)
_SELECTION_WEIGHTS = (1.0, 0.3, 0.3)  # Of the scores of an action and of its halves.
_MIN_ACTION_SCORE = 0.05  # Keeps ratios to a score finite.
_DEFAULT_DISTANCE = 4.0  # Assumed for an action with no column among the neighbors.
_FULL_TAKE_ROLE_COUNT = 2  # The first roles are those of a full take, and of its mirror image.


@jit_compile
def summarize_neighbors(
    weights: FloatArray,
    distances: tuple[FloatArray, FloatArray],
    labels: IndexArray,
    roles: IndexArray,
    role_targets: FloatArray,
    gains: FloatArray,
    action_mask: BoolArray,
    variant_matrix: FloatArray,
) -> tuple[IndexArray, FloatArray, FloatArray]:
    """Select the best action in `action_mask` for each query, and gather the evidence for it.

    Args:
        weights, distances: The arrays of a `NeighborSet`, which begins with the taught columns.
        labels, roles: (taught neighbors,) the action index and the role of each.
        role_targets: (3, roles) for the scores of an action, its first and its second half.
        gains: (3, actions + 1) factors on those scores.

    Returns:
        The actions (queries,), the scores (3, queries, actions + 1), and the evidence
        (queries, NEIGHBOR_FEATURES).
    """
    query_count, action_count = weights.shape[1], len(action_mask)
    actions = np.zeros(query_count, np.intp)
    scores = np.zeros((3, query_count, action_count + 1))
    evidence = np.zeros((query_count, len(NEIGHBOR_FEATURES)))
    has_neighbor = np.zeros(action_count + 1, np.intp)
    for query in range(query_count):
        negative_sum = negative_max = 0.0
        for i in range(len(labels)):
            label, weight = labels[i], weights[i, query]
            has_neighbor[label] |= roles[i] < _FULL_TAKE_ROLE_COUNT
            for k in range(3):
                scores[k, query, label] += gains[k, label] * role_targets[k, roles[i]] * weight
            if label == action_count:
                negative_sum, negative_max = negative_sum + weight, max(negative_max, weight)
        # A counter-example competes like an action of one take, and several like their sum.
        scores[0, query, action_count] = max(gains[0, action_count] * negative_max, negative_sum)

        best_total = -np.inf
        for action in range(action_count):
            total = 0.0 if has_neighbor[action] else -_DEFAULT_DISTANCE
            for k in range(3):
                total += _SELECTION_WEIGHTS[k] * scores[k, query, action]
            if action_mask[action] and total > best_total:
                actions[query], best_total = action, total

        variants, runner_up_score = variant_matrix[actions[query]], 0.0
        for action in range(action_count):
            for k in range(3):
                evidence[query, k] += variants[action] * scores[k, query, action]
            if not variants[action]:
                runner_up_score = max(runner_up_score, scores[0, query, action])
        evidence[query, 3] = runner_up_score / max(evidence[query, 0], _MIN_ACTION_SCORE)

        # The mean distances to the action's takes, or to their mirror images if those are nearer.
        for k in range(2):
            evidence[query, 4 + k] = np.inf
            for role in range(_FULL_TAKE_ROLE_COUNT):
                total, count = 0.0, 0
                for i in range(len(labels)):
                    if roles[i] == role and variants[labels[i]]:
                        total, count = total + distances[k][i, query], count + 1
                mean = total / count if count else _DEFAULT_DISTANCE
                evidence[query, 4 + k] = min(evidence[query, 4 + k], mean)
    return actions, scores, evidence
