"""Local kernel ridge regression on the distances between action columns."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np

from motorium.recognition.classifiers import dtw, vector_blocks
from motorium.recognition.features.action_columns import ActionColumns
from motorium.utils.array_math import FloatArray, IndexArray
from motorium.utils.compilation import jit_compile

# Distances are 2 to 2.7 between two subjects' takes of one action, and 3 to 3.5 between actions.
_KERNEL_EXPONENT = 0.7
_KERNEL_WIDTH = 2.5
_RIDGE_PENALTY = 0.05
_MAX_CACHED_COLUMN_COUNT = 4096  # Bounds the cached kernel matrix to 64 MB, and nodes to 32 MB.


@dataclass(frozen=True, eq=False)
class NeighborSet:
    """The relation of some training columns to a batch of queries.

    Attributes:
        distances: (neighbors, queries).
        distribution_distances: (neighbors, queries), between the `motion_distribution` features.
        weights: (neighbors, queries) regression coefficients.
    """

    distances: FloatArray
    distribution_distances: FloatArray
    weights: FloatArray


class LocalKernelRegressor:
    """Kernel ridge regression over the training columns nearest to each query.

    There is no training phase: kernel entries are computed on demand and cached. So construction
    is immediate, and the cost of a query is nearly independent of the number of columns.
    """

    def __init__(self, batches: Sequence[ActionColumns]) -> None:
        self._nodes = [nodes for batch in batches for nodes in batch.nodes]
        self._summaries = np.concatenate([batch.summary for batch in batches])
        coarse_features = np.concatenate([batch.coarse_features for batch in batches])
        self._coarse_blocks = vector_blocks.pack_vectors(coarse_features)
        self._distributions = np.concatenate([batch.motion_distribution for batch in batches])
        cache_size = min(len(self._nodes), _MAX_CACHED_COLUMN_COUNT)
        self._kernel_cache = np.zeros((cache_size, cache_size), np.float32)  # Zero for unknown.
        block = self._pack_column(0)
        self._node_cache = np.empty((cache_size, *block.shape), block.dtype)
        self._cache_rows = np.full(len(self._nodes), -1)  # Per column; -1 for none.
        self._used_row_count = 0

    def compute_coarse_distances(self, queries: ActionColumns) -> FloatArray:
        """Compute unaligned squared distances (queries, columns), which rank the columns."""
        blocks = vector_blocks.pack_vectors(queries.coarse_features)
        squares = vector_blocks.compute_distance_matrix(blocks, self._coarse_blocks, len(queries))
        return np.ascontiguousarray(squares[:, : len(self._nodes)])

    def regress_queries(self, queries: ActionColumns, indices: IndexArray) -> NeighborSet:
        """Express each of `queries` as a combination of the columns at `indices`."""
        rows, shape = self._allocate_cache_rows(indices), (len(indices), len(queries))
        neighbors, query_indices = _list_pairs(*shape)
        blocks = vector_blocks.pack_vectors(queries.nodes.reshape(-1, queries.nodes.shape[2]))
        costs = vector_blocks.compute_pair_costs(
            self._node_cache, blocks, rows[neighbors], query_indices
        )
        pairs = indices[neighbors], query_indices
        squares = dtw.accumulate_costs(costs)
        squares += _compute_pair_squares(self._summaries, queries.summary, *pairs)
        distances = np.sqrt(squares).reshape(shape)
        weights = _solve_symmetric(self._load_kernel(indices, rows), _evaluate_kernel(distances))
        squares = _compute_pair_squares(self._distributions, queries.motion_distribution, *pairs)
        return NeighborSet(distances, np.sqrt(squares).reshape(shape), weights)

    def _load_kernel(self, indices: IndexArray, rows: IndexArray) -> FloatArray:
        """Return the regularized kernel matrix of the columns at `indices`, cached in `rows`."""
        kernel, i, j = _gather_kernel(self._kernel_cache, rows)
        if len(i):
            first, second, nodes, summaries = rows[i], rows[j], self._node_cache, self._summaries
            costs = vector_blocks.compute_pair_costs(nodes, nodes, first, second)
            squares = dtw.accumulate_costs(costs)
            squares += _compute_pair_squares(summaries, summaries, indices[i], indices[j])
            kernel[i, j] = kernel[j, i] = values = _evaluate_kernel(np.sqrt(squares))
            self._kernel_cache[first, second] = self._kernel_cache[second, first] = values
        return kernel

    def _allocate_cache_rows(self, indices: IndexArray) -> IndexArray:
        """Return the caches' rows for the columns at `indices`. A full cache is cleared."""
        rows = self._cache_rows[indices]
        if -1 not in rows.tolist():
            return rows
        new_indices = indices[rows < 0]
        if self._used_row_count + len(new_indices) > len(self._kernel_cache):
            self._kernel_cache.fill(0)
            self._cache_rows.fill(-1)
            self._used_row_count = 0
            new_indices = indices
        for index in new_indices.tolist():
            self._cache_rows[index] = self._used_row_count
            self._node_cache[self._used_row_count] = self._pack_column(index)
            self._used_row_count += 1
        return self._cache_rows[indices]

    def _pack_column(self, index: int) -> vector_blocks.BlockArray:
        # Without the copy, a read-only array would need another compilation.
        return vector_blocks.pack_vectors(self._nodes[index].copy())[0]


@jit_compile
def select_nearest(coarse_distances: FloatArray, count: int, start: int, stop: int) -> IndexArray:
    """Return up to `count` columns from `start` to `stop`, by their distance to the nearest query.

    Columns at an infinite distance are omitted.
    """
    indices, distances, size = np.empty(count + 1, np.intp), np.empty(count + 1), 0
    for column in range(start, stop):
        distance = np.inf
        for query in range(len(coarse_distances)):
            distance = min(distance, coarse_distances[query, column])
        if distance < np.inf:
            rank = size  # An insertion sort. Once the list is full, most columns stay behind it.
            while rank and distances[rank - 1] > distance:
                indices[rank], distances[rank] = indices[rank - 1], distances[rank - 1]
                rank -= 1
            indices[rank], distances[rank], size = column, distance, min(size + 1, count)
    return indices[:size]


def _solve_symmetric(matrix: FloatArray, right_side: FloatArray) -> FloatArray:
    """Solve by Cholesky factorization, which is five times as fast, wherever that is possible."""
    from scipy.linalg.lapack import sposv  # Slow to import.

    _, solution, status = sposv(matrix.T, right_side, lower=True)
    # DTW is not a metric, so its kernel matrix need not be positive definite.
    return np.ascontiguousarray(np.linalg.solve(matrix, right_side) if status else solution)


@jit_compile
def _gather_kernel(
    entries: FloatArray, rows: IndexArray
) -> tuple[FloatArray, IndexArray, IndexArray]:
    """Return the regularized submatrix of `entries` at `rows`, and the indices of its zeros."""
    kernel = np.empty((len(rows), len(rows)), np.float32)
    first, second, count = np.empty(kernel.size, np.intp), np.empty(kernel.size, np.intp), 0
    for i in range(len(rows)):
        kernel[i, i] = 1 + _RIDGE_PENALTY
        for j in range(i):
            kernel[i, j] = kernel[j, i] = entries[rows[i], rows[j]]
        for j in range(i):
            if kernel[i, j] == 0:
                first[count], second[count], count = i, j, count + 1
    return kernel, first[:count], second[:count]


@cache
def _list_pairs(first_count: int, second_count: int) -> tuple[IndexArray, IndexArray]:
    """Return the two indices of every pair, in row-major order."""
    return np.divmod(np.arange(first_count * second_count), second_count)


@jit_compile
def _compute_pair_squares(
    first: FloatArray, second: FloatArray, first_indices: IndexArray, second_indices: IndexArray
) -> FloatArray:
    """Compute the squared distance in each pair of vectors."""
    squares = np.empty(len(first_indices), np.float32)
    for pair in range(len(squares)):
        i, j, total = first_indices[pair], second_indices[pair], np.float32(0)
        for k in range(first.shape[1]):
            total += (first[i, k] - second[j, k]) ** 2
        squares[pair] = total
    return squares


def _evaluate_kernel(distances: FloatArray) -> FloatArray:
    return np.exp(distances**_KERNEL_EXPONENT / -_KERNEL_WIDTH)
