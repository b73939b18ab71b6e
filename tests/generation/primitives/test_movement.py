"""Generalization, sampling and replanning of movements."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from motorium.generation import PrimitiveNetwork
from tests.generation.primitives.path_fixtures import (
    LAYERS,
    SHAPES,
    TIMES,
    assert_consistent_derivatives,
    train_network,
)

POINTS = st.tuples(st.floats(-5, 5), st.floats(-5, 5))
NETWORKS = st.sampled_from([train_network(layer) for layer in LAYERS])
NAMES = st.sampled_from(list(SHAPES))
NETWORK = train_network()


@given(NETWORKS, NAMES, POINTS, POINTS, st.floats(0.1, 100), st.integers(2, 500))
def test_rollout_runs_from_rest_at_start_to_rest_at_goal(
    network, name, start, goal, duration, samples
):
    rollout = network.rollout(name, start, goal, duration, samples)
    assert rollout.positions.shape == rollout.accelerations.shape == (samples, 2)
    assert rollout.times[[0, -1]].tolist() == [0, duration]
    np.testing.assert_allclose(rollout.positions[[0, -1]], [start, goal], rtol=0, atol=1e-9)
    np.testing.assert_allclose(rollout.velocities[0] * duration, 0, atol=1e-8)
    np.testing.assert_allclose(rollout.accelerations[[0, -1]] * duration**2, 0, atol=1e-5)
    assert not rollout.velocities[-1].any()


@pytest.mark.parametrize("weights", [1, 2, 10, 200])
def test_any_weight_count_reaches_goal_with_consistent_derivatives(weights):
    rollout = train_network(weights=weights).rollout(
        "arc", goal=[3, 1], duration=3, samples=100_000
    )
    np.testing.assert_allclose(rollout.positions[-1], [3, 1], rtol=0, atol=1e-9)
    assert_consistent_derivatives(rollout)


def test_acceleration_is_continuous_at_start():
    rollout = NETWORK.rollout("arc", start=[-3, 2], goal=[5, 5])
    accelerations = np.abs(np.diff(rollout.positions, 2, axis=0))
    assert accelerations[0].max() < 0.03 * accelerations.max()


@given(st.floats(0.01, 1000))
def test_shape_is_invariant_to_duration(duration):
    rollout, reference = NETWORK.rollout("loop", duration=duration), NETWORK.rollout("loop")
    np.testing.assert_allclose(rollout.positions, reference.positions, atol=1e-12)
    np.testing.assert_allclose(rollout.velocities * duration, reference.velocities * 2, atol=1e-9)


def test_closed_loop_keeps_shape_when_goal_moves():
    rollout = NETWORK.rollout("loop", goal=[0.05, 0], samples=201)
    assert np.abs(rollout.positions - SHAPES["loop"]).max() < 0.051


@pytest.mark.parametrize("goal", [(0.2, 1), (1, 0.1), (0.01, 0.01), (-1, 3)])
def test_coordinates_stay_between_start_and_goal(goal):
    positions = NETWORK.rollout("corner", goal=goal).positions
    overshoot = np.abs(positions - positions.clip(np.minimum(goal, 0), np.maximum(goal, 0)))
    assert overshoot.max() < 0.01


def test_stationary_coordinate_moves_smoothly_to_new_goal():
    network = PrimitiveNetwork(2)
    noise = np.random.default_rng(0).normal(0, 1e-3, len(TIMES))
    network.learn("reach", TIMES, np.column_stack([SHAPES["arc"][:, 0], noise]))
    network.learn("stay", TIMES, np.ones((len(TIMES), 2)))
    for name in ("reach", "stay"):
        velocities = network.rollout(name, start=[0, 0], goal=[1, 1]).velocities
        assert -0.05 < velocities.min() < velocities.max() < 1.1


@given(NETWORKS, st.integers(0, 2**32))
def test_batch_equals_individual_rollouts(network, seed):
    starts, goals = np.random.default_rng(seed).normal(size=(2, 3, 2))
    batch = network.rollout("arc", starts, goals, samples=30)
    for i in range(3):
        single = network.rollout("arc", starts[i], goals[i], samples=30)
        np.testing.assert_allclose(batch.positions[i], single.positions, atol=1e-8)
        np.testing.assert_allclose(batch.velocities[i], single.velocities, atol=1e-7)


def test_states_equal_rollout_samples_and_hold_at_goal():
    movement = NETWORK.movement("loop", goal=[1, 1], duration=3)
    rollout = movement.rollout(77)
    for i, time in enumerate([*rollout.times[:-1], 99]):
        state = movement.at(time)
        np.testing.assert_allclose(
            [state.position, state.velocity, state.acceleration],
            [rollout.positions[i], rollout.velocities[i], rollout.accelerations[i]],
            atol=1e-8,
        )


@given(NETWORKS, NAMES, st.floats(0, 1.99), POINTS, POINTS, POINTS)
def test_replan_starts_from_given_state(network, name, time, goal, position, velocity):
    movement = network.movement(name)
    planned_state = movement.at(time)
    replanned = movement.replan(time, goal, position, velocity).rollout(20_000)
    assert replanned.times[[0, -1]].tolist() == [time, 2]
    np.testing.assert_allclose(replanned.positions[[0, -1]], [position, goal], rtol=0, atol=1e-9)
    np.testing.assert_allclose(replanned.velocities[0], velocity, atol=1e-6)
    np.testing.assert_allclose(replanned.accelerations[0], planned_state.acceleration, atol=1e-3)
    assert_consistent_derivatives(replanned)
    np.testing.assert_array_equal(movement.at(time).position, planned_state.position)


def test_disturbance_decays_and_empty_replan_is_identity():
    movement = NETWORK.movement("loop")
    unchanged, disturbed = (
        movement.replan(0.3),
        movement.replan(0.3, position=[1, 1], velocity=[2, 0]),
    )
    np.testing.assert_allclose(unchanged.at(0.5).position, movement.at(0.5).position, atol=1e-9)
    np.testing.assert_allclose(disturbed.at(1.4).position, movement.at(1.4).position, atol=1e-9)


def test_moving_goal_is_tracked_smoothly():
    movement, positions = NETWORK.movement("arc"), []
    for time in np.arange(0, 2, 0.002):
        movement = movement.replan(time, goal=[1 + min(time, 1), 0])
        positions.append(movement.at(time).position)
    np.testing.assert_allclose(movement.at(2).position, [2, 0], atol=1e-9)
    assert np.abs(np.diff(positions, 2, axis=0)).max() / 0.002**2 < 12


def test_replan_does_not_overshoot_nearer_goal():
    replanned = NETWORK.movement("corner").replan(0.2, goal=[0.5, 0.5]).rollout()
    assert replanned.positions.max() < 0.51
