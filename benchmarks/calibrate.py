"""The calibration of confidence, on the odd-numbered subjects.

Each data set is scored with weights that are fitted on the other five, which estimates the
performance on other trackers and gestures. Choose features by those figures. After a change to the
action columns or the read-out, run it with --write to update `config/calibration.csv`.
"""

import csv
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, product

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, logit, softmax

from benchmarks.calibration_samples import (
    StreamSample,
    collect_clip_samples,
    collect_stream_samples,
)
from benchmarks.protocol import ALL_DATASETS, FLORENCE, UTKINECT, ActionDataset
from benchmarks.support.options import create_parser
from benchmarks.support.tables import Row, print_table
from benchmarks.trials import generate_trial
from motorium import resources
from motorium.evaluation.event_metrics import MIN_TEMPORAL_IOU, match_events_to_labels
from motorium.evaluation.open_set import TakeOutcome, compute_operating_point
from motorium.recognition.classifiers.calibration import (
    CALIBRATION_FEATURES,
    CALIBRATION_TARGETS,
    MODEL_COUNT,
    compute_log_odds,
)
from motorium.recognition.streaming.action_spotter import MIN_EVENT_CONFIDENCE
from motorium.utils.array_math import FloatArray

TRIAL_COUNT = 52  # For each data set.
MIN_POSITIVE_IOU = 0.7  # Windows between MIN_TEMPORAL_IOU and this are ambiguous, and left out.
L2_PENALTY = 1.5e-3  # On the weights of the standardized features.
UNTAUGHT_WINDOW_WEIGHT = 3.0  # Otherwise the many misaligned windows of taught actions dominate.
START_COUNT = 3  # Of each fit, since its loss has local minima.
MIN_EVENT_LOG_ODDS = -2.0  # Below the default, so that the fit also sees unlikely events.
MAX_CONFIDENCE = 0.9999  # Keeps the logit finite.
HIGH_CONFIDENCE = 0.9
# A clip's score must not depend on its speed, and a clip is not compared with halves of takes.
CLIP_EXCLUDED_PREFIXES = ("duration", "prior_speed", "final_speed", "first_half", "second_half")
BOUNDS_BY_SIGN = {None: (0, 0), 0: (None, None), 1: (0, None), -1: (None, 0)}


@dataclass(frozen=True, eq=False)
class DatasetSamples:
    """The samples of one data set. A table's rows are features, a weight and the ground truth."""

    name: str
    clips: FloatArray
    streams: list[StreamSample]

    @cached_property
    def tables(self) -> dict[str, FloatArray]:
        """The table of each of CALIBRATION_TARGETS.

        Samples are weighted as if at most half of all gestures were untaught, whatever the trial.
        """
        features = [window.features for stream in self.streams for window in stream.windows]
        iou, is_in_progress, is_untaught, untaught_ratios = np.transpose(
            [
                (*row, stream.trial.untaught_ratio)
                for stream in self.streams
                for row in stream.iter_ground_truth()
            ]
        )
        weights = np.where(is_untaught, UNTAUGHT_WINDOW_WEIGHT / np.maximum(untaught_ratios, 1), 1)
        is_complete = iou >= MIN_POSITIVE_IOU
        is_unambiguous = is_complete | (iou < MIN_TEMPORAL_IOU)
        clip_weights = 1 / np.maximum(self.clips[:, -1], 1)
        return {
            "clip": np.column_stack([self.clips[:, :-2], clip_weights, self.clips[:, -2]]),
            "event": np.column_stack([features, weights, is_complete])[is_unambiguous],
            "guess": np.column_stack([features, np.minimum(weights, 1), is_in_progress]),
        }

    @property
    def half_taught_streams(self) -> list[StreamSample]:
        """The streams of the trials in which half of the actions are taught."""
        return [stream for stream in self.streams if stream.trial.kind == "half"]


def collect_samples(dataset: ActionDataset) -> DatasetSamples:
    trials = [generate_trial(dataset, seed) for seed in range(TRIAL_COUNT)]
    clips = chain.from_iterable(map(collect_clip_samples, trials))
    streams = chain.from_iterable(map(collect_stream_samples, trials))
    return DatasetSamples(dataset.name, np.array(list(clips)), list(streams))


def fit_models(tables: list[FloatArray], signs: list[int | None]) -> FloatArray:
    """Return weights (MODEL_COUNT, features) of least L2-regularized cross entropy.

    Args:
        tables: Samples, with the bias in the first column. The positives of each table have the
            same total weight.
        signs: The required sign of each weight. 0 leaves it free, and None fixes it at zero.
    """
    sample_weights = np.concatenate([table[:, -2] / table[:, -1].sum() for table in tables])
    sample_weights /= len(tables)
    samples = np.concatenate(tables).T
    features, ground_truth = samples[:-2], samples[-1]
    mean, scale = features.mean(axis=1), features.std(axis=1) + 1e-3
    mean[0], scale[0] = 0, 1  # The bias is not standardized.
    features = np.ascontiguousarray((features - mean[:, None]) / scale[:, None])
    penalty_factors = L2_PENALTY * (np.arange(len(signs)) > 0)

    def compute_loss_and_gradient(parameters: FloatArray) -> tuple[float, FloatArray]:
        weights = parameters.reshape(MODEL_COUNT, -1)
        log_odds = compute_log_odds(features, weights)
        cross_entropy = np.logaddexp(0, log_odds) - ground_truth * log_odds
        errors = sample_weights * (expit(log_odds) - ground_truth)
        gradient = (errors * softmax(-weights @ features, axis=0)) @ features.T
        loss = sample_weights @ cross_entropy + (penalty_factors * weights**2).sum()
        return loss, (gradient + 2 * penalty_factors * weights).ravel()

    bounds = [BOUNDS_BY_SIGN[sign] for sign in signs] * MODEL_COUNT
    starts = np.random.default_rng(0).normal(0, 0.3, (START_COUNT, len(bounds)))
    solutions = [
        minimize(compute_loss_and_gradient, start, jac=True, bounds=bounds, tol=1e-5)
        for start in starts
    ]
    weights = min(solutions, key=lambda solution: solution.fun).x.reshape(MODEL_COUNT, -1) / scale
    weights[:, 0] -= weights @ mean
    return weights


def fit_weights(samples: Sequence[DatasetSamples], target: str) -> FloatArray:
    """Fit the weights of one of CALIBRATION_TARGETS, with equal weight for each data set."""
    signs = [
        None if target == "clip" and feature.startswith(CLIP_EXCLUDED_PREFIXES) else sign
        for feature, sign in CALIBRATION_FEATURES.items()
    ]
    weights = fit_models([dataset.tables[target] for dataset in samples], signs)
    if target == "event":  # An event is the maximum over many windows, so apply Platt scaling.
        log_odds, is_correct = np.vstack([build_event_table(x, weights) for x in samples]).T

        def compute_loss(parameters: FloatArray) -> float:
            scaled = parameters[0] + parameters[1] * log_odds
            return np.mean(np.logaddexp(0, scaled) - is_correct * scaled)

        offset, slope = minimize(compute_loss, [0, 1]).x
        weights *= slope
        weights[:, 0] += offset
    return weights


def build_event_table(dataset: DatasetSamples, weights: FloatArray) -> FloatArray:
    """Return (log odds, is a true positive) for each event of the half-taught trials."""
    rows = []
    for stream in dataset.half_taught_streams:
        events = stream.select_events(weights, MIN_EVENT_LOG_ODDS)
        for event, match in zip(events, match_events_to_labels(events, stream.labels), strict=True):
            rows.append((logit(min(event.confidence, MAX_CONFIDENCE)), match is not None))
    return np.array(rows)


def measure_left_out_dataset(dataset: DatasetSamples, samples: Sequence[DatasetSamples]) -> Row:
    """Score `dataset` with the weights that are fitted on the other `samples`."""
    weights, outcomes = fit_weights([x for x in samples if x is not dataset], "event"), []
    for stream in dataset.half_taught_streams:
        events = stream.select_events(weights, logit(MIN_EVENT_CONFIDENCE))
        outcomes += [
            TakeOutcome.from_events(label, label.action in stream.taught_actions, events)
            for label in stream.labels
        ]
    point = compute_operating_point(outcomes)
    log_odds, is_correct = build_event_table(dataset, weights).T
    is_confident = log_odds >= logit(HIGH_CONFIDENCE)
    rates = f"{point.recall:.2f}", f"{point.false_trigger_rate:.2f}"
    confident_cell = f"{is_correct[is_confident].sum():.0f} of {is_confident.sum()}"
    return dataset.name, len(outcomes), *rates, confident_cell


def write_weights(samples: Sequence[DatasetSamples]) -> None:
    """Fit the weights on all `samples`, and replace the configured ones."""
    table = np.vstack([fit_weights(samples, target) for target in CALIBRATION_TARGETS]).T
    with resources.get_config_path("calibration.csv").open("w", encoding="utf-8") as file:
        writer = csv.writer(file, lineterminator="\n")
        models = product(CALIBRATION_TARGETS, range(1, MODEL_COUNT + 1))
        writer.writerow(["feature", *(f"{target}_{number}" for target, number in models)])
        for feature, row in zip(CALIBRATION_FEATURES, table.round(3) + 0.0, strict=True):
            writer.writerow([feature, *row.tolist()])  # Adding 0.0 has turned -0.0 into 0.0.


def main() -> None:
    parser = create_parser(__doc__)
    parser.add_argument("--write", action="store_true", help="replace config/calibration.csv")
    options = parser.parse_args()
    if options.write and options.quick:
        parser.error("--write needs every data set, so omit --quick")
    samples = list(map(collect_samples, [UTKINECT, FLORENCE] if options.quick else ALL_DATASETS))
    print_table(
        "Each data set left out of the fit, with half of its actions untaught",
        ["Data set", "Takes", "Recall", "False triggers", f"Correct from {HIGH_CONFIDENCE}"],
        (measure_left_out_dataset(dataset, samples) for dataset in samples),
    )
    if options.write:
        write_weights(samples)


if __name__ == "__main__":
    main()
