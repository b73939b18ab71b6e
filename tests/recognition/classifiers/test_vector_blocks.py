import numpy as np
import pytest
from scipy.spatial.distance import cdist

from motorium.recognition.classifiers.vector_blocks import (
    BLOCK_SIZE,
    compute_distance_matrix,
    compute_pair_costs,
    pack_vectors,
)
from motorium.recognition.features.joint_layer import TEMPORAL_NODE_COUNT

DISTANCE_TOLERANCE = 0.002


def generate_vectors(count, size):
    """Generate vectors of about a node's norm."""
    return np.random.default_rng(count).normal(0, 3 / size**0.5, (count, size)).astype(np.float32)


@pytest.mark.parametrize(
    ("row_count", "column_count", "size"), [(1, 2, 2), (7, 16, 64), (16, 33, 248), (37, 5, 696)]
)
def test_distance_matrix_matches_floating_point(row_count, column_count, size):
    rows, columns = generate_vectors(row_count, size), generate_vectors(column_count, size)
    squares = compute_distance_matrix(pack_vectors(rows), pack_vectors(columns), row_count)
    distances = np.sqrt(squares[:, :column_count])
    np.testing.assert_allclose(distances, cdist(rows, columns), atol=DISTANCE_TOLERANCE)


def test_pair_costs_match_floating_point():
    nodes = generate_vectors(3 * TEMPORAL_NODE_COUNT, 248)
    blocks, columns = pack_vectors(nodes), nodes.reshape(3, BLOCK_SIZE, -1)
    first, second = np.array([[2, 0, 1], [0, 1, 1]])
    expected = [cdist(columns[i], columns[j]) for i, j in zip(first, second, strict=True)]
    costs = compute_pair_costs(blocks, blocks, first, second)
    np.testing.assert_allclose(np.sqrt(costs), expected, atol=DISTANCE_TOLERANCE)


def test_long_vectors_do_not_overflow():
    vectors = np.array([[1e9, 0], [-40, 0], [0, 1], [np.nan, 1]], np.float32)
    blocks = pack_vectors(vectors)
    squares = compute_distance_matrix(blocks, blocks, 1)
    assert squares[0, :4].tolist() == [0, 40**2, 20**2 + 1, 20**2]
