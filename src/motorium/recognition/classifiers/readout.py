"""The read-out: action scores and calibration features from the columns of one body part."""

from collections.abc import Sequence
from dataclasses import dataclass
from operator import itemgetter
from statistics import fmean

import numpy as np

from motorium.recognition.classifiers.calibration import CALIBRATION_FEATURES
from motorium.recognition.classifiers.kernel_regression import LocalKernelRegressor, select_nearest
from motorium.recognition.classifiers.neighbor_evidence import (
    NEIGHBOR_FEATURES,
    summarize_neighbors,
)
from motorium.recognition.classifiers.training_columns import (
    ROLE_TARGETS,
    build_training_entries,
    compute_gains,
)
from motorium.recognition.features.action_columns import (
    SCALE_FEATURES,
    ActionColumns,
    compute_take_dispersion,
)
from motorium.recognition.features.body_parts import MIRRORED_PARTS, WHOLE_BODY, BodyPart
from motorium.recognition.features.joint_layer import JointLayer
from motorium.recognition.features.take_features import TakeFeatures
from motorium.utils.array_math import BoolArray, FloatArray, IndexArray
from motorium.utils.compilation import jit_compile

_NEIGHBORS_PER_TAKE = 12  # Times the mean take count per action, within the following range.
_NEIGHBOR_COUNT_RANGE = (48, 128)
_COHORT_NEIGHBOR_COUNT = 16  # Cohort columns that take part in each regression.
_ALIGNED_WINDOW_COUNT = 2  # Windows that pass from the coarse comparison to DTW.
_MAX_BODY_COARSE_DISTANCE = 5.5  # True matches rarely exceed these two.
_MAX_ARM_COARSE_DISTANCE = 2.5
_DURATION_PENALTY = 1.0  # Distance added per squared log ratio of window to column duration.
_MIN_PATH_FRACTION = 0.3  # A window with less of the shortest taught path is not scored.
_DURATION_INDEX = SCALE_FEATURES.index("duration")
_PATH_LENGTH_INDEX = SCALE_FEATURES.index("path_length")
_get_calibration_row = itemgetter(*CALIBRATION_FEATURES)


@dataclass(frozen=True, eq=False)
class ReadoutScores:
    """The read-out of one body part for a batch of queries.

    Attributes:
        spans: (queries, 2) seconds.
        action_indices: (queries,) the best action.
        action_scores: (queries, actions + 1) for complete actions, and last for counter-examples.
        first_half_scores: (queries, actions + 1).
        amplitude_deficits: (queries,) the log ratio of the best action's amplitude to the query's.
        calibration_features: (CALIBRATION_FEATURES, queries).
    """

    part: BodyPart
    spans: FloatArray
    action_indices: IndexArray
    action_scores: FloatArray
    first_half_scores: FloatArray
    amplitude_deficits: list[float]
    calibration_features: FloatArray


class BodyPartReadout:
    """Scores queries against the training columns of one body part.

    Args:
        features: For each action, the takes that contain motion.
        counter_examples: Motions of no action. Their class index follows the last action's.
        variant_matrix: (actions + 1, actions + 1), one where two actions differ at most in speed.
        cohort: Synthetic gestures. They absorb the regression weight of motion that is not taught.

    Attributes:
        eligible_mask: (actions,) those that have a take which is restricted to the part.
    """

    def __init__(
        self,
        part: BodyPart,
        features: Sequence[Sequence[TakeFeatures]],
        counter_examples: Sequence[JointLayer],
        variant_matrix: FloatArray,
        cohort: ActionColumns,
    ) -> None:
        self.part, self._variant_matrix = part, variant_matrix
        eligible = [
            any(part in (WHOLE_BODY, take.part, MIRRORED_PARTS[take.part]) for take in takes)
            for takes in features
        ]
        self.eligible_mask = np.array(eligible)

        full_entries, half_entries = build_training_entries(part, features, counter_examples)
        entries = full_entries + half_entries
        self._regressor = LocalKernelRegressor([*(entry.columns for entry in entries), cohort])
        self._roles = np.concatenate([entry.roles for entry in entries])
        self._actions = np.array([entry.action for entry in entries for _ in entry.roles])
        self._takes = np.array([entry.take for entry in full_entries for _ in entry.roles], object)
        self._take_counts = np.array([len(takes) for takes in features])
        self._gains = compute_gains(self._take_counts)

        scales = np.concatenate([entry.columns.scale_features for entry in entries])
        self._log_durations = scales[:, _DURATION_INDEX].astype(np.float32)
        weights, class_count = ROLE_TARGETS[0, self._roles], len(variant_matrix)
        self._mean_scales = np.zeros((class_count, len(SCALE_FEATURES)))
        np.add.at(self._mean_scales, self._actions, weights[:, None] * scales)
        self._mean_scales /= np.bincount(self._actions, weights, class_count)[:, None] + 1e-9
        log_path_lengths = self._mean_scales[:-1][eligible, _PATH_LENGTH_INDEX]
        self._min_path_length = _MIN_PATH_FRACTION * np.exp(log_path_lengths.min())

        columns_by_action = [
            [take.full_columns[part] for take in takes if part in take.full_columns]
            for takes in features
        ]
        self._take_dispersions = list(map(compute_take_dispersion, columns_by_action))
        self._inverse_take_counts = [1 / max(len(columns), 1) for columns in columns_by_action]
        count = round(_NEIGHBORS_PER_TAKE * self._take_counts.mean())
        self._neighbor_count = int(np.clip(count, *_NEIGHBOR_COUNT_RANGE))

    def has_sufficient_motion(self, layer: JointLayer, spans: FloatArray) -> BoolArray:
        """Return in which of `spans` the part's path is long enough for any of its actions."""
        path_lengths = layer.compute_path_length(spans, self.part)
        return path_lengths[:, 1] - path_lengths[:, 0] >= self._min_path_length

    def score_clip(
        self,
        layer: JointLayer,
        spans: FloatArray,
        action_mask: BoolArray,
        excluded_take: TakeFeatures | None,
    ) -> ReadoutScores | None:
        """Score one span against the full takes except `excluded_take`; None if no other exists."""
        clip, gains = ActionColumns.from_spans(layer, spans, self.part), self._gains
        distances = self._regressor.compute_coarse_distances(clip)
        distances[:, len(self._takes) : len(self._roles)] = np.inf
        if excluded_take:
            excluded = np.flatnonzero(self._takes == excluded_take)
            if len(excluded) == len(self._takes):
                return None
            distances[:, excluded] = np.inf
            is_excluded = np.isin(range(len(self._take_counts)), self._actions[excluded])
            gains = compute_gains(self._take_counts - is_excluded)
        return self._compute_scores(spans, clip, distances, action_mask, gains)

    def score_windows(
        self, layer: JointLayer, spans: FloatArray, action_mask: BoolArray
    ) -> ReadoutScores | None:
        """Score the most likely `spans` against full takes and halves; None if all are distant."""
        windows = ActionColumns.from_spans(layer, spans, self.part)
        distances = self._regressor.compute_coarse_distances(windows)
        min_distance, full_take_distances = _penalize_durations(
            distances,
            windows.scale_features[:, _DURATION_INDEX].astype(np.float32),
            self._log_durations,
            len(self._takes),
        )
        limit = _MAX_BODY_COARSE_DISTANCE if self.part is WHOLE_BODY else _MAX_ARM_COARSE_DISTANCE
        if min_distance > limit:
            return None
        best = full_take_distances.argsort()[:_ALIGNED_WINDOW_COUNT]
        return self._compute_scores(
            spans.take(best, 0), windows[best], distances.take(best, 0), action_mask, self._gains
        )

    def _compute_scores(
        self,
        spans: FloatArray,
        queries: ActionColumns,
        coarse_distances: FloatArray,
        action_mask: BoolArray,
        gains: FloatArray,
    ) -> ReadoutScores:
        """Select the best action in `action_mask` for each query, and gather the evidence."""
        taught_count = len(self._roles)  # The cohort's columns follow the taught ones.
        indices = select_nearest(coarse_distances, self._neighbor_count, 0, taught_count)
        cohort = select_nearest(
            coarse_distances, _COHORT_NEIGHBOR_COUNT, taught_count, coarse_distances.shape[1]
        )
        neighbors = self._regressor.regress_queries(queries, np.concatenate([indices, cohort]))
        actions, scores, evidence = summarize_neighbors(
            neighbors.weights,
            (neighbors.distances, neighbors.distribution_distances),
            self._actions[indices],
            self._roles[indices],
            ROLE_TARGETS,
            gains,
            action_mask,
            self._variant_matrix,
        )
        rows, deficits = [], []
        cohort_distances = neighbors.distances[len(indices) :].T.tolist()
        for query, action in enumerate(actions.tolist()):
            scales = queries.scale_features[query]
            errors = _map_by_name(SCALE_FEATURES, scales - self._mean_scales[action])
            features = {
                **_map_by_name(SCALE_FEATURES, scales),
                **_map_by_name(NEIGHBOR_FEATURES, evidence[query]),
                "bias": 1,
                "cohort_distance": fmean(sorted(cohort_distances[query])[: len(cohort) // 4]),
                "take_dispersion": self._take_dispersions[action],
                "inverse_take_count": self._inverse_take_counts[action],
                "is_arms_only": float(self.part is not WHOLE_BODY),
                "duration_deficit": max(-errors["duration"], 0),
                "duration_excess": max(errors["duration"], 0),
                "path_length_excess": max(errors["path_length"], 0),
                "displacement_excess": max(errors["displacement"], 0),
            }
            rows.append(_get_calibration_row(features))
            deficits.append(-errors["amplitude"])
        return ReadoutScores(
            self.part, spans, actions, scores[0], scores[1], deficits, np.array(rows).T
        )


@jit_compile
def _penalize_durations(
    distances: FloatArray, window_logs: FloatArray, column_logs: FloatArray, full_take_count: int
) -> tuple[float, FloatArray]:
    """Add the penalty for unequal log durations to `distances` (windows, columns), in place.

    Returns:
        The least distance of all, and each window's to the first `full_take_count` columns.
    """
    min_distance, full_take_distances = np.float32(np.inf), np.empty(len(distances), np.float32)
    for window in range(len(distances)):
        nearest = np.float32(np.inf)
        for column in range(len(column_logs)):
            log_ratio = column_logs[column] - window_logs[window]
            distances[window, column] += np.float32(_DURATION_PENALTY) * log_ratio**2
            nearest = min(nearest, distances[window, column])
            if column < full_take_count:
                full_take_distances[window] = nearest
        min_distance = min(min_distance, nearest)
    return float(min_distance), full_take_distances


def _map_by_name(names: Sequence[str], values: FloatArray) -> dict[str, float]:
    return dict(zip(names, values.tolist(), strict=True))
