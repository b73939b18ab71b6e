"""Batched distances between action columns: Euclidean, and by dynamic time warping (DTW).

The read-out computes its costs with `vector_blocks`, which is faster for many columns.
"""

import numpy as np

from motorium.utils.array_math import FloatArray, IndexArray
from motorium.utils.compilation import jit_compile

_MAX_BATCH_PAIR_COUNT = 128  # Bounds the copied columns to 4 MB.


def compute_squared_distances(first: FloatArray, second: FloatArray) -> FloatArray:
    """Compute squared distances (..., first, second) between vectors (..., count, features)."""
    norms = np.square(first).sum(axis=-1)[..., None] + np.square(second).sum(axis=-1)[..., None, :]
    return np.abs(norms - 2 * first @ second.swapaxes(-1, -2))  # Rounding can make it negative.


def compute_dtw_distances(columns: FloatArray, queries: FloatArray) -> FloatArray:
    """Compute `compute_dtw_pair_distances` of all pairs, with shape (columns, queries)."""
    indices = np.divmod(np.arange(len(columns) * len(queries)), len(queries))
    return compute_dtw_pair_distances(columns, queries, *indices).reshape(len(columns), -1)


def compute_dtw_pair_distances(
    first: FloatArray, second: FloatArray, first_indices: IndexArray, second_indices: IndexArray
) -> FloatArray:
    """Compute the mean squared distance between the aligned nodes of each pair of columns.

    Args:
        first, second: (count, nodes, features).
        first_indices, second_indices: (pairs,) the columns of each pair.
    """
    distances = np.empty(len(first_indices), first.dtype)
    for start in range(0, len(distances), _MAX_BATCH_PAIR_COUNT):
        batch = slice(start, start + _MAX_BATCH_PAIR_COUNT)
        costs = compute_squared_distances(
            first[first_indices[batch]], second[second_indices[batch]]
        )
        distances[batch] = accumulate_costs(costs)
    return distances


@jit_compile
def accumulate_costs(costs: FloatArray) -> FloatArray:
    """Run the DTW recurrence on `costs` (pairs, nodes, nodes).

    A diagonal step counts twice, so every path has the same total weight.
    """
    pair_count, node_count, _ = costs.shape
    distances = np.empty(pair_count, costs.dtype)
    totals = np.full((node_count + 1, node_count + 1), np.inf, costs.dtype)
    totals[0, 0] = 0
    for pair in range(pair_count):
        for i in range(node_count):
            total = totals[i + 1, 0]
            for j in range(node_count):
                cost = costs[pair, i, j]
                total = cost + min(totals[i, j] + cost, totals[i, j + 1], total)
                totals[i + 1, j + 1] = total
        distances[pair] = totals[node_count, node_count] / (2 * node_count)
    return distances
