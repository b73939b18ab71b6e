"""Sequencing and blending of primitives."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from motorium.errors import MotionError
from motorium.generation import SharedLayer
from tests.generation.primitives.path_fixtures import (
    LAYERS,
    SHAPES,
    TIMES,
    assert_consistent_derivatives,
    train_network,
)

SEQUENCES = st.lists(st.sampled_from(list(SHAPES)), min_size=1, max_size=12)


@given(st.sampled_from(LAYERS), SEQUENCES, SEQUENCES, st.integers(1, 3))
def test_feedback_recalls_sequences_with_repeated_and_shared_primitives(
    layer, first, second, cycles
):
    network = train_network(layer)
    network.chain("first", first)
    network.chain("second", second)
    network.chain("both", ["first", "second"])
    for name, sequence in {"first": first, "second": second, "both": first + second}.items():
        steps = network.recall(name, cycles)
        assert [step.name for step in steps] == cycles * sequence
        for step in steps:
            demonstrated = SHAPES[step.name]
            np.testing.assert_allclose(step.start, demonstrated[0] - demonstrated[-1], atol=1e-7)


def test_each_step_starts_where_previous_ended():
    network, sequence = train_network(), ["arc", "loop", "arc", "line"]
    network.chain("A-B-A-C", sequence)
    rollout = network.rollout("A-B-A-C", samples=1601, cycles=2)
    deltas = np.vstack([[0, 0], *(np.diff(SHAPES[name], axis=0) for name in 2 * sequence)])
    assert rollout.times[-1] == 16
    assert np.abs(rollout.positions - deltas.cumsum(axis=0)).max() < 0.01
    assert_consistent_derivatives(network.rollout("A-B-A-C", [1, 1], [0, 0], samples=20_000))


@pytest.mark.parametrize("layer", LAYERS)
def test_start_affects_only_first_step(layer):
    network = train_network(layer)
    network.chain("path", ["arc", "line", "loop"])
    rollouts = network.rollout("path", start=[[0, 0], [0.2, 0], [0, -0.3]], samples=601).positions
    assert np.ptp(rollouts[:, 0], axis=0).min() > 0.1
    assert np.ptp(rollouts[:, 200:], axis=0).max() < 1e-9


def test_sequence_follows_refined_primitive():
    network = train_network()
    network.chain("twice", ["line", "line"])
    network.rollout("twice")
    network.learn("line", TIMES, 3 * SHAPES["line"])
    np.testing.assert_allclose(network.rollout("twice").positions[-1], [-4, 8], atol=1e-9)


@pytest.mark.parametrize("weight", [0, 0.3, 1])
def test_coactivation_gives_weighted_mean(weight):
    network = train_network()
    blended = network.rollout({"arc": 10 * weight, "loop": 10 * (1 - weight)}).positions
    arc, loop = network.rollout("arc").positions, network.rollout("loop").positions
    np.testing.assert_allclose(blended, weight * arc + (1 - weight) * loop, atol=1e-9)


def test_shared_layer_blends_nonlinearly():
    network = train_network(SharedLayer())
    blended = network.rollout({"arc": 1, "line": 1}).positions
    mean = (network.rollout("arc").positions + network.rollout("line").positions) / 2
    np.testing.assert_allclose(blended[[0, -1]], mean[[0, -1]], atol=1e-9)
    assert 1e-3 < np.abs(blended - mean).max() < 1


def test_oversized_sequence_and_mismatched_blend_are_rejected():
    network = train_network(SharedLayer(units=3))
    with pytest.raises(MotionError, match="too few units"):
        network.chain("long", 5 * ["arc", "line"])
    network.chain("short", ["arc", "line"])
    with pytest.raises(MotionError, match="equally many pieces"):
        network.rollout({"short": 1, "arc": 1})
