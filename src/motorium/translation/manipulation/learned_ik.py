"""IK for one arm: a neural network's seed, refined by damped least squares."""

from collections.abc import Iterator
from itertools import chain, pairwise

import numpy as np

from motorium.robot.kinematic_chain import KinematicChain
from motorium.robot.model import Robot
from motorium.translation.manipulation.palm_kinematics import (
    POSITION_ONLY,
    PalmConstraint,
    PalmKinematics,
)
from motorium.utils.array_math import FloatArray, IndexArray

_HIDDEN_UNIT_COUNT = 48  # Network and training are small, since a seed only has to be close.
_BATCH_SIZE = 128
_TRAINING_STEP_COUNT = 700
_WARMUP_STEP_COUNT = 50
_MAX_LEARNING_RATE = 0.01
_FIRST_MOMENT_RATE = 0.1  # Adam's 1 - beta1.
_SECOND_MOMENT_RATE = 0.01  # Adam's 1 - beta2.
_POSTURE_WEIGHT = 0.004  # Squared arm lengths per rad^2 from home. Resolves the redundancy.
_TABLE_SIZE = 4096  # Random poses with known palm positions.
_RESTART_COUNT = 24  # The nearest table poses that serve as seeds.
_TILT_WEIGHT_M2 = 0.15  # On one minus the cosine of a table pose's tilt, in selecting seeds.


class LearnedIkSolver:
    """Solves for the joint angles that put the link `palm` at a position in the root frame.

    Its three layers are trained through the forward kinematics, on reachable positions. The paper
    regresses the angles directly, but the mean of several solutions is not a solution.

    Args:
        margin: Distance to keep from the joint limits, in rad.
    """

    def __init__(
        self, robot: Robot, joint_indices: IndexArray, palm: str, margin: float = 0.0
    ) -> None:
        self.chain = KinematicChain.from_joints(robot, joint_indices, [("", palm)])
        self.kinematics = PalmKinematics(robot, joint_indices, palm, margin)
        self.lower, self.upper = self.kinematics.lower, self.kinematics.upper

        rng = np.random.default_rng(0)
        self._table_poses = rng.uniform(self.lower, self.upper, (_TABLE_SIZE, len(joint_indices)))
        palms = np.array(
            [self.kinematics.compute_placement(p).homogeneous for p in self._table_poses]
        )
        self._table_positions, self._table_up_axes = palms[:, :3, 3].copy(), palms[:, 2, :3].copy()
        self._input_mean = self._table_positions.mean(axis=0)
        self._input_scale = float(self._table_positions.std(axis=0).max())
        self._output_offset = (self.upper + self.lower) / 2
        self._output_scale = (self.upper - self.lower) / 2
        sizes = (3, _HIDDEN_UNIT_COUNT, _HIDDEN_UNIT_COUNT, len(joint_indices))
        self._layers = [
            [rng.normal(0, fan_in**-0.5, (fan_in, fan_out)), np.zeros(fan_out)]
            for fan_in, fan_out in pairwise(sizes)
        ]
        self._train_network(rng)

    def predict_seed(self, positions: FloatArray) -> FloatArray:
        """Return the network's angles (..., joint_count) for palm `positions` (..., 3)."""
        return self._output_offset + self._output_scale * self._compute_activations(positions)[-1]

    def solve(self, target: FloatArray) -> FloatArray | None:
        """Return angles that reach `target` (3,) within POSITION_TOLERANCE_M, or None."""
        return next(self.iter_solutions(target), None)

    def iter_solutions(
        self, target: FloatArray, warm_start: FloatArray | None = None
    ) -> Iterator[FloatArray]:
        """Yield the angles that reach `target` (3,), first those near `warm_start`."""
        warm_starts = [] if warm_start is None else [warm_start]
        for seed in chain(warm_starts, self.iter_seeds(target, POSITION_ONLY)):
            if (angles := self.kinematics.solve_pose(seed, target, POSITION_ONLY)) is not None:
                yield angles

    def iter_seeds(self, target: FloatArray, constraint: PalmConstraint) -> Iterator[FloatArray]:
        """Yield the network's angles, and then the table poses that come nearest to the goal."""
        yield self.predict_seed(target)
        costs = ((self._table_positions - target) ** 2).sum(axis=1)
        if constraint.up_axis is not None:
            costs -= _TILT_WEIGHT_M2 * self._table_up_axes.dot(constraint.up_axis)
        nearest = np.argpartition(costs, _RESTART_COUNT)[:_RESTART_COUNT]
        yield from self._table_poses[nearest[costs[nearest].argsort()]]

    def _compute_activations(self, positions: FloatArray) -> list[FloatArray]:
        activations = [(positions - self._input_mean) / self._input_scale]
        for weights, bias in self._layers:
            activations.append(np.tanh(activations[-1].dot(weights) + bias))
        return activations

    def _train_network(self, rng: np.random.Generator) -> None:
        """Minimize the squared position error with Adam."""
        parameters = [array for layer in self._layers for array in layer]
        moments = [(np.zeros_like(array), np.zeros_like(array)) for array in parameters]
        for step in range(_TRAINING_STEP_COUNT):
            batch = self._table_positions[rng.integers(0, _TABLE_SIZE, _BATCH_SIZE)]
            gradients = self._compute_gradients(batch)
            schedule = min((step + 1) / _WARMUP_STEP_COUNT, 1 - step / _TRAINING_STEP_COUNT)
            for array, gradient, (mean, square) in zip(parameters, gradients, moments, strict=True):
                mean += _FIRST_MOMENT_RATE * (gradient - mean)
                square += _SECOND_MOMENT_RATE * (gradient**2 - square)
                array -= _MAX_LEARNING_RATE * schedule * mean / (np.sqrt(square) + 1e-9)

    def _compute_gradients(self, targets: FloatArray) -> list[FloatArray]:
        """Backpropagate the position error through the chain's Jacobian, then the layers."""
        activations = self._compute_activations(targets)
        angles = self._output_offset + self._output_scale * activations[-1]
        positions, jacobians = self.chain.compute_vectors(angles)
        residuals = positions[:, 0] - targets
        delta = np.einsum("pjx,px->pj", jacobians[:, :, 0], residuals) / self._input_scale**2
        delta = (delta + _POSTURE_WEIGHT * (angles - self.chain.home)) * self._output_scale
        gradients: list[FloatArray] = []
        for i, (weights, _) in reversed(list(enumerate(self._layers))):
            delta = delta * (1 - activations[i + 1] ** 2)
            gradients = [activations[i].T @ delta, delta.sum(axis=0), *gradients]
            delta = delta @ weights.T
        return gradients
