"""Logistic calibration of the read-out, with the weights in `config/calibration.csv`.

A match must satisfy two linear models at once, so that strong evidence of one kind cannot make up
for a lack of the other. `python -m benchmarks.calibrate --write` fits the weights.
"""

import csv
import math
from collections.abc import Mapping
from functools import cache

import numpy as np

from motorium import resources
from motorium.utils.array_math import FloatArray

# The evidence for an action, with the required sign of each weight (0 for unconstrained).
CALIBRATION_FEATURES: Mapping[str, int] = {
    "bias": 0,
    "action_score": 1,  # The read-out for the complete action.
    "first_half_score": 0,
    "second_half_score": 0,
    "runner_up_ratio": -1,  # The best other action's score, relative to the action's.
    "mean_distance": -1,  # To the action's takes, or to their mirror images if those are nearer.
    "cohort_distance": 0,  # To the nearest synthetic gestures.
    "distribution_distance": -1,  # To the action's takes, in which joints move.
    "take_dispersion": 1,  # The more the takes differ, the more the query may.
    "inverse_take_count": 0,
    "is_arms_only": 0,
    # Logarithms of the query's scale features.
    "amplitude": 0,
    "prior_speed": 0,
    "final_speed": 0,
    # How far a scale feature is below or above the mean of the action's takes.
    "duration_deficit": -1,
    "duration_excess": -1,
    "path_length_excess": -1,
    "displacement_excess": -1,
}
# The predictions: a clip is the action; a window is the complete action; it is in progress.
CALIBRATION_TARGETS = ("clip", "event", "guess")
MODEL_COUNT = 2  # For each target. A third did not improve on data sets that were left out.


def compute_log_odds(features: FloatArray, weights: FloatArray | None = None) -> FloatArray:
    """Compute the soft minimum of the linear models of `features` (CALIBRATION_FEATURES, queries).

    Args:
        weights: (..., MODEL_COUNT, CALIBRATION_FEATURES). The default is the configured weights,
            which give (CALIBRATION_TARGETS, queries).
    """
    weights = load_calibration_weights() if weights is None else weights
    return -np.logaddexp.reduce(-weights @ features, axis=-2)


@cache
def load_calibration_weights() -> FloatArray:
    """Load the weights (CALIBRATION_TARGETS, MODEL_COUNT, CALIBRATION_FEATURES)."""
    with resources.get_config_path("calibration.csv").open(encoding="utf-8") as file:
        rows = {row[0]: row[1:] for row in csv.reader(file)}
    weights = np.array([rows[name] for name in CALIBRATION_FEATURES], float)
    return weights.T.reshape(len(CALIBRATION_TARGETS), MODEL_COUNT, -1)


def log_odds_to_probability(log_odds: float) -> float:
    """Return the logistic function of `log_odds`, rounded to four decimals."""
    return round(0.5 + 0.5 * math.tanh(log_odds / 2), 4)
