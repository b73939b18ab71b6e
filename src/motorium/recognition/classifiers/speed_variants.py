"""Actions that differ only in speed, such as a touch and a slap, and so have equal columns."""

import math
from collections.abc import Sequence

import numpy as np

from motorium.recognition.classifiers import dtw
from motorium.recognition.classifiers.readout import ReadoutScores
from motorium.recognition.features.action_columns import ActionColumns, compute_coarse_moments
from motorium.recognition.features.body_parts import WHOLE_BODY
from motorium.recognition.features.joint_layer import JointLayer
from motorium.recognition.features.take_features import TakeFeatures

# Two actions' motion durations must differ by the minimum ratio, or by the smaller ratio if every
# take of one is slower than every take of the other by the gap. Less is variation between people.
_MIN_LOG_RATIO = np.log(1.8)
_MIN_SEPARATED_LOG_RATIO = np.log(1.5)
_MIN_LOG_GAP = np.log(1.15)
_SAME_SHAPE_DISTANCE = 2.0  # Two takes by one person are within this distance.
_SAME_SHAPE_RATIO = 1.08  # Or within this multiple of the distance among an action's own takes.
_DURATION_PENALTY = 0.3  # Score subtracted per squared log ratio of motion durations.


class SpeedVariantClassifier:
    """Finds the speed variants among the taught actions, and separates them by motion duration.

    Attributes:
        variant_matrix: (actions + 1, actions + 1), one where two actions differ at most in speed.
            The last index is for counter-examples.
    """

    def __init__(self, features: Sequence[Sequence[TakeFeatures]]) -> None:
        self.variant_matrix = np.eye(len(features) + 1)
        self._mean_log_durations = means = np.zeros(len(features) + 1)
        actions = [action for action, takes in enumerate(features) if takes]
        if not actions:
            return
        log_durations = [np.log([take.motion_duration_s for take in takes]) for takes in features]
        means[actions] = [log_durations[action].mean() for action in actions]
        columns = [[take.full_columns[WHOLE_BODY] for take in takes] for takes in features]
        moments = [compute_coarse_moments(columns[action]) for action in actions]
        centroids, variances = map(np.array, zip(*moments, strict=True))
        # The mean squared distance from each centroid to the takes of each action.
        distances = dtw.compute_squared_distances(centroids, centroids) + variances
        np.fill_diagonal(distances, np.inf)
        for a, nearest in zip(actions, distances.argmin(axis=1).tolist(), strict=True):
            b = actions[nearest]
            gaps = (log_durations[a][:, None] - log_durations[b]) * np.sign(means[a] - means[b])
            threshold = _MIN_SEPARATED_LOG_RATIO if gaps.min() >= _MIN_LOG_GAP else _MIN_LOG_RATIO
            if gaps.mean() >= threshold and _have_same_shape(columns[a], columns[b]):
                self.variant_matrix[a, b] = self.variant_matrix[b, a] = 1

    def select_action(self, scores: ReadoutScores, query: int, layer: JointLayer) -> int:
        """Return the best action of `query`, or its speed variant if that fits better."""
        action = int(scores.action_indices[query])
        variants = self.variant_matrix[action].nonzero()[0]
        if len(variants) == 1:
            return action
        log_duration = math.log(layer.compute_motion_duration(scores.spans[query]))
        penalties = _DURATION_PENALTY * (log_duration - self._mean_log_durations[variants]) ** 2
        return int(variants[(scores.action_scores[query, variants] - penalties).argmax()])


def _have_same_shape(first: Sequence[ActionColumns], second: Sequence[ActionColumns]) -> bool:
    """Return whether the takes are no farther apart between two actions than within each."""
    nodes = np.concatenate([take.nodes for take in (*first, *second)])
    rows, columns = np.tril_indices(len(nodes), -1)
    distances = np.sqrt(dtw.compute_dtw_pair_distances(nodes, nodes, rows, columns))
    is_between = (rows < len(first)) != (columns < len(first))
    within = distances[~is_between]
    relative_limit = _SAME_SHAPE_RATIO * within.mean() if within.size else 0
    return bool(distances[is_between].mean() <= max(relative_limit, _SAME_SHAPE_DISTANCE))
