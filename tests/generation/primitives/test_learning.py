"""Fitting of primitives, and validation of the arguments."""

import pickle
import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.integrate import solve_ivp

from motorium.errors import InvalidArgumentError, MotionError, UnknownActionError
from motorium.generation import PrimitiveNetwork, SharedLayer
from motorium.generation.primitives.dynamics import get_dynamics
from motorium.generation.primitives.online_ridge import OnlineRidge
from tests.generation.primitives.path_fixtures import (
    LAYERS,
    PROGRESS,
    SHAPES,
    TIMES,
    assert_consistent_derivatives,
    compute_minimum_jerk,
    train_network,
)


def test_basis_matches_integrated_spring_damper():
    def compute_force(x):
        return np.sin(9 * x) * np.sin(np.pi * x) ** 4

    dynamics = get_dynamics(20)
    stiffness, damping = dynamics.stiffness, 2 * dynamics.stiffness**0.5
    expected = solve_ivp(
        lambda x, u: [u[1], stiffness * (compute_force(x) - u[0]) - damping * u[1]],
        (0, 1),
        [0, 0],
        t_eval=dynamics.knots,
        rtol=1e-9,
        atol=1e-9,
    )
    weights = dynamics.compute_forcing_weights(compute_force(dynamics.knots)[:, None])
    np.testing.assert_allclose(
        dynamics.basis_values[:, -20:] @ weights[:, 0], expected.y[0], atol=2e-3
    )


@given(st.integers(0, 2**32), st.sampled_from([1, 1e-4, 1e-10]))
def test_online_ridge_equals_batch_ridge(seed, ridge):
    rng = np.random.default_rng(seed)
    hidden = np.tanh(rng.normal(size=(60, 3)) @ rng.normal(size=(3, 25)))
    targets, online = rng.normal(size=(60, 2)), OnlineRidge(25, 2, ridge)
    for rows in np.array_split(rng.permutation(60), rng.integers(1, 30)):
        online.update(hidden[rows], targets[rows])
    stacked = np.vstack([hidden, ridge**0.5 * np.eye(25)]), np.vstack([targets, np.zeros((25, 2))])
    batch = np.linalg.lstsq(*stacked, rcond=None)[0]
    np.testing.assert_allclose(online.weights, batch, atol=1e-7 * np.abs(batch).max())


@pytest.mark.parametrize(("layer", "tolerance"), [(LAYERS[0], 0.01), (LAYERS[1], 0.1)])
def test_both_layers_reproduce_demonstrations(layer, tolerance):
    network = train_network(layer)
    for name, demonstrated in SHAPES.items():
        assert np.abs(network.rollout(name, samples=201).positions - demonstrated).max() < tolerance


def test_gated_primitives_do_not_interfere():
    rng, shared_network = np.random.default_rng(0), PrimitiveNetwork(20, 20)
    demonstrated = {str(i): np.sin(np.outer(PROGRESS, rng.uniform(1, 9, 20))) for i in range(200)}
    for name, positions in demonstrated.items():
        shared_network.learn(name, TIMES, positions)
    for name, positions in demonstrated.items():
        single_network = PrimitiveNetwork(20, 20)
        single_network.learn(name, TIMES, positions)
        np.testing.assert_allclose(
            shared_network.rollout(name, samples=50).positions,
            single_network.rollout(name, samples=50).positions,
        )


def test_memory_is_linear_in_dimensions():
    tracemalloc.start()
    PrimitiveNetwork(1000).learn("wide", TIMES, np.outer(TIMES, np.ones(1000)), pieces=10)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 60e6


def test_refinement_averages_amplitude_and_duration():
    network = PrimitiveNetwork(2, 20)
    network.learn("loop", TIMES, 0.5 * SHAPES["loop"])
    network.learn("loop", 7 + 2 * TIMES, 1.5 * SHAPES["loop"])
    assert network.rollout("loop").times[-1] == 3
    expected = train_network().rollout("loop").positions
    np.testing.assert_allclose(network.rollout("loop").positions, expected, atol=1e-9)


@pytest.mark.parametrize(
    ("align", "min_amplitude", "max_amplitude"), [(True, 0.95, 1.03), (False, 0, 0.7)]
)
def test_demonstrations_with_different_timing_are_aligned(align, min_amplitude, max_amplitude):
    network, x, rng = PrimitiveNetwork(1, 30), TIMES / 2, np.random.default_rng(0)
    for warped_time in (x, x**1.5, x**0.7, (x - 0.25) / 0.75):
        demonstrated = np.sin(6 * np.pi * compute_minimum_jerk(warped_time)) + rng.normal(
            0, 0.01, len(x)
        )
        network.learn("wave", TIMES, demonstrated, align=align)
    assert min_amplitude < np.abs(network.rollout("wave").positions[400:600]).max() < max_amplitude


def test_nonuniform_sample_times_are_respected():
    indices = np.unique([0, *np.random.default_rng(0).integers(0, 201, 80), 200])
    network = PrimitiveNetwork(2)
    network.learn("arc", TIMES[indices], SHAPES["arc"][indices])
    assert np.abs(network.rollout("arc", samples=201).positions - SHAPES["arc"]).max() < 0.02


def test_split_demonstration_is_smooth_at_junctions():
    times = np.linspace(0, 20, 2001)
    angle = 40 * compute_minimum_jerk(times / 20)
    demonstrated, network = np.column_stack([np.cos(angle), np.sin(angle)]), PrimitiveNetwork(2, 12)
    network.learn("stir", times, demonstrated, pieces=10)
    assert [step.piece for step in network.recall("stir")] == list(range(10))
    assert np.abs(network.rollout("stir", samples=2001).positions - demonstrated).max() < 0.005
    assert_consistent_derivatives(network.rollout("stir", goal=[3, 3], samples=20_000))
    for junction_time in range(2, 20, 2):
        speed = np.linalg.norm(network.movement("stir").at(junction_time).velocity)
        assert speed == pytest.approx(np.gradient(angle, times)[100 * junction_time], rel=0.02)


@pytest.mark.parametrize(
    ("invalid_call", "message"),
    [
        (lambda net: net.learn("x", TIMES[::-1], SHAPES["arc"]), "strictly increase"),
        (lambda net: net.learn("x", TIMES[:1], SHAPES["arc"][:1]), "two or more"),
        (
            lambda net: net.learn("x", TIMES[1:], SHAPES["arc"]),
            r"positions .* match times of shape \(200,\)",
        ),
        (lambda net: net.learn("x", TIMES, SHAPES["arc"].T), "shape"),
        (lambda net: net.learn("x", TIMES, SHAPES["arc"] * np.nan), "finite"),
        (
            lambda net: net.learn("arc", TIMES, SHAPES["arc"], pieces=2),
            "pieces must be 1 to refine 'arc', got 2",
        ),
        (lambda net: net.rollout("arc", goal=[1, 2, 3]), "shape"),
        (
            lambda net: net.rollout("arc", np.ones((2, 2)), np.ones((3, 2))),
            r"shape of start \(2, 2\), got \(3, 2\)",
        ),
        (lambda net: net.rollout("arc", duration=0), "positive"),
        (lambda net: net.rollout("arc", samples=10**9), "from 2 to"),
        (lambda net: net.rollout("arc", cycles=10**9), "from 1 to"),
        (lambda net: net.rollout({"arc": -1, "line": 2}), "non-negative"),
        (lambda net: net.chain("arc", ["line"]), "name of a demonstration"),
        (lambda net: net.chain("x", []), "from 1 to"),
        (lambda net: net.movement("arc").replan(2.0), r"time must be in \[0, 2\) s, got 2.0"),
        (lambda net: net.rollout(["arc", "line"]), "see chain"),
        (lambda net: net.rollout("arc", goal=[[1, 2], [3]]), "rows of equal length"),
        (lambda net: net.movement("arc").at(np.nan), "number"),
        (lambda _: PrimitiveNetwork(2, 10**6), "from 1 to"),
        (
            lambda _: PrimitiveNetwork(2, layer=SharedLayer(0)),
            "units must be at least 1, got 0",
        ),
        (lambda _: PrimitiveNetwork(2, layer=SharedLayer(ridge=0)), "ridge must be positive"),
    ],
)
def test_invalid_argument_raises_and_leaves_network_unchanged(invalid_call, message):
    network = train_network()
    with pytest.raises(MotionError, match=message):
        invalid_call(network)
    with pytest.raises(UnknownActionError, match=r"known ones are: loop, arc, line, corner\."):
        network.rollout("x")


def test_argument_error_carries_parameter_and_value():
    with pytest.raises(InvalidArgumentError) as raised:
        train_network().rollout("arc", duration=-1)
    error = pickle.loads(pickle.dumps(raised.value))
    assert isinstance(error, MotionError)
    assert (error.parameter, error.value) == ("duration", -1)
