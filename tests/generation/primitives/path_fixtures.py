"""Synthetic demonstrations of two seconds."""

import numpy as np

from motorium.generation import GatedLayer, PrimitiveNetwork, SharedLayer

TIMES = np.linspace(0, 2, 201)
LAYERS = [GatedLayer(), SharedLayer(200, ridge=1e-10)]


def compute_minimum_jerk(x):
    x = np.clip(x, 0, 1)
    return x**3 * (10 - 15 * x + 6 * x**2)


PROGRESS = compute_minimum_jerk(TIMES / 2)
SHAPES = {
    "loop": np.column_stack([np.sin(2 * np.pi * PROGRESS), 1 - np.cos(2 * np.pi * PROGRESS)]),
    "arc": np.column_stack([PROGRESS, np.sin(np.pi * PROGRESS)]),
    "line": np.outer(PROGRESS, [-1, 2]),
    "corner": np.column_stack([compute_minimum_jerk(TIMES), compute_minimum_jerk(TIMES - 1)]),
}


def train_network(layer=LAYERS[0], weights=20):
    network = PrimitiveNetwork(2, weights, layer)
    for name, positions in SHAPES.items():
        network.learn(name, TIMES, positions)
    return network


def assert_consistent_derivatives(rollout, tolerance=2e-3):
    """Check velocities and accelerations against finite differences, which excludes jumps."""
    dt = np.diff(rollout.times)[:, None]
    for value, derivative in [
        (rollout.positions, rollout.velocities),
        (rollout.velocities, rollout.accelerations),
    ]:
        mean = (derivative[1:] + derivative[:-1]) / 2
        np.testing.assert_allclose(
            np.diff(value, axis=0) / dt, mean, atol=tolerance * np.abs(derivative).max() + 1e-9
        )
