"""The evidence that the read-out computes in a trial, recorded once for any calibration weights."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from benchmarks.protocol import load_takes_by_action, spot_events
from benchmarks.trials import Trial
from motorium.evaluation.event_metrics import compute_temporal_iou
from motorium.messages import ActionEvent
from motorium.recognition import ActionSpotter
from motorium.recognition.classifiers.base import WindowMatch
from motorium.recognition.classifiers.calibration import compute_log_odds, log_odds_to_probability
from motorium.recognition.classifiers.joint_subset_recognizer import (
    JointSubsetRecognizer,
)
from motorium.recognition.classifiers.readout import BodyPartReadout
from motorium.recognition.features.joint_layer import JointLayer
from motorium.recognition.streaming.match_selector import MIN_DELAY_S, is_after
from motorium.utils.array_math import BoolArray, FloatArray
from motorium.utils.take_label import TakeLabel

GUESS_MARGIN_S = 0.2  # An action counts as in progress for this long after its label ends.


class Window(NamedTuple):
    """A scored window of a stream, with its best action."""

    action: str
    start: float
    end: float
    prefix_delay_s: float
    features: FloatArray


@dataclass(frozen=True)
class StreamSample:
    """The labels of a stream, the taught actions, and the scored windows in order of their end."""

    trial: Trial
    taught_actions: tuple[str, ...]
    labels: list[TakeLabel]
    windows: list[Window] = field(default_factory=list)

    def iter_ground_truth(self) -> Iterator[tuple[float, bool, bool]]:
        """Yield a row for each window.

        It has the IoU with a label of its action; whether such a label is in progress; and whether
        the window's midpoint is in a label of an untaught action.
        """
        untaught = [label for label in self.labels if label.action not in self.taught_actions]
        for action, start, end, *_ in self.windows:
            labels = [label for label in self.labels if label.action == action]
            yield (
                max((compute_temporal_iou(start, end, label) for label in labels), default=0),
                any(label.start < end <= label.end + GUESS_MARGIN_S for label in labels),
                any(label.start <= (start + end) / 2 <= label.end for label in untaught),
            )

    def select_events(self, weights: FloatArray, min_log_odds: float) -> list[ActionEvent]:
        """Approximate the non-maximum suppression of `ActionSpotter` on the recorded windows."""
        events: list[ActionEvent] = []
        features = np.reshape([window.features for window in self.windows], (-1, weights.shape[1]))
        scores = compute_log_odds(features.T, weights).tolist()
        for (action, start, end, prefix_delay_s, _), log_odds in zip(
            self.windows, scores, strict=True
        ):
            if log_odds < min_log_odds:
                continue
            deadline = max(end + MIN_DELAY_S, start + prefix_delay_s)
            event = ActionEvent(action, start, end, deadline, log_odds_to_probability(log_odds))
            ends = [-math.inf, -math.inf, *(previous.end for previous in events[-2:])]
            if is_after(start, end, ends[-1]):
                events.append(event)
            elif is_after(start, end, ends[-2]) and end <= events[-1].announced:
                events[-1] = max(events[-1], event, key=lambda candidate: candidate.confidence)
        return events


class SampleCollector(JointSubsetRecognizer):
    """The recognizer of a trial. It records the windows of a stream, and returns no matches."""

    def __init__(self, trial: Trial) -> None:
        super().__init__(load_takes_by_action(trial.training_labels))
        self.is_arms_only = trial.kind == "arms"
        self.windows: list[Window] = []

    def iter_readouts(
        self, layer: JointLayer, span: FloatArray
    ) -> Iterator[tuple[BodyPartReadout, BoolArray]]:
        if self.is_arms_only:  # The data sets have few gestures in two stances.
            return ((readout, readout.eligible_mask) for readout in self._readouts[1:])
        return super().iter_readouts(layer, span)

    def match_windows(self, layer: JointLayer, starts: FloatArray) -> list[WindowMatch]:
        for scores in self.iter_window_scores(layer, starts):
            for i, features in enumerate(scores.calibration_features.T):
                action, (start, end) = self.actions[scores.action_indices[i]], scores.spans[i]
                delay_s = self._compute_prefix_delay(scores, i)
                self.windows.append(Window(action, start, end, delay_s, features))
        return []


def collect_clip_samples(trial: Trial) -> list[list[float]]:
    """Return a row for each clip and part.

    It has the features; whether the best action is right; and the untaught ratio if it is untaught.
    """
    recognizer = SampleCollector(trial)
    return [
        [
            *scores.calibration_features[:, 0],
            recognizer.actions[index] == label.action,
            trial.untaught_ratio * (label.action not in recognizer.actions),
        ]
        for clip, label in trial.iter_clips()
        for scores in recognizer.iter_clip_scores(JointLayer(clip))
        for index in scores.action_indices
    ]


def collect_stream_samples(trial: Trial) -> list[StreamSample]:
    collector, samples = SampleCollector(trial), []
    for motion, labels in trial.iter_streams():
        samples.append(StreamSample(trial, collector.actions, labels))
        collector.windows = samples[-1].windows
        spot_events(ActionSpotter(collector), motion)
    return samples
