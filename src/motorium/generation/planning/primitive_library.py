"""Movement primitives learned from retargeted actions."""

import math

import numpy as np

from motorium.generation.primitives.network import PrimitiveNetwork
from motorium.generation.primitives.time_alignment import align_path
from motorium.messages import MotionSpec, RetargetedAction
from motorium.robot.model import Robot
from motorium.utils.array_math import FloatArray, interpolate_linear

MAX_PRIMITIVE_COUNT = 500  # Teaching makes cache keys obsolete, and relearning a take needs 3 ms.

_WEIGHT_COUNT = 21  # Per piece, so at least 14 per second: enough for a punch, or a 3 Hz wave.
_MAX_PIECE_DURATION_S = 1.5
_ALIGNMENT_RATE_HZ = 100  # At which takes are resampled for comparison.
_EXTRA_SAMPLE_COUNT = 8  # So that the shortest take can be aligned too.
_MAX_TAKE_DEVIATION = 0.5  # Of the typical take's spread. An outlier would blur the mean.


class PrimitiveLibrary:
    """Learns actions on a cache miss, so a restart needs no handshake with translation."""

    def __init__(self, robot: Robot) -> None:
        self._robot = robot
        self._reset_network()

    def compute_path(
        self, motion_spec: MotionSpec, hold_positions: FloatArray, sample_period_s: float
    ) -> FloatArray:
        """Roll out the blend, as positions (sample_count, joint_count) `sample_period_s` apart.

        An action contributes `hold_positions` to the joints that it does not involve.
        """
        actions, joint_names = motion_spec.actions, self._robot.joint_names
        piece_count = math.ceil(motion_spec.duration / _MAX_PIECE_DURATION_S)
        if self._primitive_count >= MAX_PRIMITIVE_COUNT:
            self._reset_network()
        network, start = self._network, None
        if not actions[0].cache_key:  # A path to an object: used once, from the current pose.
            network = PrimitiveNetwork(len(joint_names), _WEIGHT_COUNT)
            start = hold_positions * np.isin(joint_names, actions[0].joint_names)
        weights: dict[str, float] = {}
        hold_weights = np.zeros_like(hold_positions)
        for action, component in zip(actions, motion_spec.request.blend, strict=True):
            name = f"{action.cache_key} in {piece_count}"
            if name not in network:
                self._learn_action(network, name, action, piece_count)
                self._primitive_count += piece_count if network is self._network else 0
            weights[name] = weights.get(name, 0.0) + component.share
            hold_weights += component.share * ~np.isin(joint_names, action.joint_names)
        movement = network.movement(weights, start)
        times = sample_period_s * np.arange(math.ceil(movement.ends / sample_period_s) + 1)
        positions = movement.rollout(len(times)).positions
        positions = interpolate_linear(times, np.linspace(0, movement.ends, len(times)), positions)
        return positions + hold_weights * hold_positions

    def _reset_network(self) -> None:
        """Discard all primitives: a blend needs its actions in one network, which cannot evict."""
        self._network = PrimitiveNetwork(len(self._robot.joint_names), _WEIGHT_COUNT)
        self._primitive_count = 0

    def _learn_action(
        self, network: PrimitiveNetwork, name: str, action: RetargetedAction, piece_count: int
    ) -> None:
        """Learn the typical take, and the takes that are close to it after time alignment."""
        joints = self._robot.get_joint_indices(action.joint_names)
        sample_count = math.ceil(np.ptp(action.takes[0].times) * _ALIGNMENT_RATE_HZ)
        phase = np.linspace(0, 1, sample_count + _EXTRA_SAMPLE_COUNT)
        paths = np.zeros((len(action.takes), len(phase), network.dimensions))
        for path, take in zip(paths, action.takes, strict=True):
            times = take.times[0] + phase * np.ptp(take.times)
            path[:, joints] = interpolate_linear(times, take.times, take.positions)
        typical = paths[0]
        spread = np.linalg.norm(typical - typical.mean(axis=0))
        for path, take in zip(paths, action.takes, strict=True):
            aligned = align_path(path, typical)
            if np.linalg.norm(aligned - typical) <= _MAX_TAKE_DEVIATION * spread:
                network.learn(name, phase * np.ptp(take.times), aligned, piece_count, align=False)
