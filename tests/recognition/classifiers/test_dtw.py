import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist

from motorium.recognition.classifiers.dtw import (
    compute_dtw_distances,
    compute_dtw_pair_distances,
)
from motorium.recognition.classifiers.kernel_regression import (
    LocalKernelRegressor,
    _solve_symmetric,
    select_nearest,
)
from motorium.recognition.features.body_parts import WHOLE_BODY
from motorium.recognition.features.feature_cache import RAM_ONLY_CACHE
from tests.recognition.motion_fixtures import generate_take


def generate_column(seed, action):
    return RAM_ONLY_CACHE.load_features(generate_take(seed, action)).full_columns[WHOLE_BODY]


def compute_reference_dtw(a, b):
    total = np.full((len(a) + 1, len(b) + 1), np.inf)
    total[0, 0] = 0
    for (i, j), cost in np.ndenumerate(cdist(a, b, "sqeuclidean")):
        total[i + 1, j + 1] = cost + min(total[i, j] + cost, total[i, j + 1], total[i + 1, j])
    return total[-1, -1] / (len(a) + len(b))


@given(st.integers(0, 2**32), st.integers(1, 9))
def test_distances_match_reference_dtw(seed, node_count):
    queries, columns = np.split(np.random.default_rng(seed).normal(size=(5, node_count, 4)), [2])
    expected = [[compute_reference_dtw(query, column) for query in queries] for column in columns]
    actual = compute_dtw_distances(columns, queries)
    np.testing.assert_allclose(actual, expected)


@given(st.integers(0, 2**32), st.integers(1, 60), st.floats(0, 1))
def test_pair_distances_match_full_distance_matrix(seed, count, density):
    rng = np.random.default_rng(seed)
    columns = rng.normal(size=(count, 5, 4))
    pair_mask = rng.random((count, count)) < density
    pair_mask[-1, 0] = True
    expected = compute_dtw_distances(columns, columns)[pair_mask]
    actual = compute_dtw_pair_distances(columns, columns, *np.array(pair_mask.nonzero()))
    np.testing.assert_allclose(actual, expected, atol=1e-9)


@given(st.integers(0, 2**32), st.integers(1, 30))
def test_selection_matches_sorting(seed, count):
    distances = np.random.default_rng(seed).random((2, 30), np.float32)
    distances[distances > 0.6] = np.inf
    nearest = distances.min(axis=0)
    expected = [i for i in nearest.argsort() if 3 <= i < 25 and nearest[i] < np.inf]
    assert select_nearest(distances, count, 3, 25).tolist() == expected[:count]


def test_indefinite_kernel_matrix_is_solved():
    matrix = np.array([[1, 2], [2, 1]], np.float32)
    right_side = np.array([[1], [0]], np.float32)
    np.testing.assert_allclose(matrix @ _solve_symmetric(matrix, right_side), right_side, atol=1e-6)


def test_incrementally_cached_kernel_gives_same_weights_as_new_regressor():
    actions = ("wave", "bow", "kick")
    columns = [generate_column(seed, action) for action in actions for seed in range(4)]
    regressor = LocalKernelRegressor(columns)
    for query in columns:
        regressor.regress_queries(
            query, select_nearest(regressor.compute_coarse_distances(query), 5, 0, len(columns))
        )
    query = generate_column(9, "bow")
    actual = regressor.regress_queries(query, np.arange(12))
    np.testing.assert_allclose(
        actual.weights,
        LocalKernelRegressor(columns).regress_queries(query, np.arange(12)).weights,
        atol=1e-3,
    )
    assert actual.weights[4:8].sum() > 0.7
