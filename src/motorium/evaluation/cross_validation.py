"""Grouped cross-validation: each subject is tested with a recognizer trained on the others."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import chain, zip_longest
from math import isfinite
from random import Random

from motorium.application.recording_loader import RecordingLoader
from motorium.errors import RecordingError
from motorium.evaluation import object_actions
from motorium.evaluation.event_metrics import EventMetrics
from motorium.evaluation.open_set import OperatingPoint, TakeOutcome, compute_threshold_curve
from motorium.memory import NewTake
from motorium.messages import ActionEvent, Observation
from motorium.recognition import ActionSpotter, ColumnRecognizer, Recognizer
from motorium.recognition.training.repetitions import extract_templates
from motorium.utils.progress import track_progress
from motorium.utils.take_label import TakeLabel

_MAX_FOLD_COUNT = 10  # Bounds the run time. Further groups share a fold.


@dataclass(frozen=True)
class EvaluationResult:
    """Recognition performance on held-out takes.

    Attributes:
        held_out: "subject", or "file" or "take" if the labels name fewer than two subjects.
        confusion: The number of takes for each (true action, nearest action).
        accepted: The number of takes that were both accepted and classified correctly.
        events: Spotting metrics on the files whose takes have bounds, if there are any.
        threshold_curve: Spotting with half of the actions untaught, from the default confidence
            threshold up. It is empty unless both taught and untaught takes could be tested.
    """

    held_out: str
    actions: tuple[str, ...]
    confusion: Counter[tuple[str, str]]
    accepted: int
    events: EventMetrics | None
    threshold_curve: tuple[OperatingPoint, ...] = ()

    @property
    def takes(self) -> int:
        """The number of tested takes."""
        return self.confusion.total()

    @property
    def matrix(self) -> list[list[int]]:
        """The confusion matrix, with a row for each true action."""
        return [[self.confusion[row, column] for column in self.actions] for row in self.actions]

    @property
    def accuracy(self) -> float:
        """The fraction of takes whose nearest action is the true one."""
        return sum(self.confusion[action, action] for action in self.actions) / self.takes


def evaluate(
    labels: Sequence[TakeLabel],
    takes: int | None = None,
    recordings: RecordingLoader = RecordingLoader(),  # noqa: B008  It is frozen.
    recognizer_class: type[Recognizer] = ColumnRecognizer,
) -> EvaluationResult:
    """Test each label once, after training on at most `takes` takes per action by other subjects.

    An action whose takes mostly handle an object is tested by spotting in the whole recordings.

    Raises:
        RecordingError: A recording is unusable, or there are fewer than two labels.
    """
    held_out, folds = _assign_folds(labels)
    listed_labels = [label for label in labels if label.objects]
    interactions = object_actions.extract_interactions(listed_labels, recordings)
    other_labels = [label for label in labels if label not in interactions]
    new_takes = dict(zip(other_labels, recordings.load_takes(other_labels), strict=True))
    bag_labels = [label for label, take in new_takes.items() if take.objects and not label.objects]
    interactions |= object_actions.extract_interactions(bag_labels, recordings)

    pairs = list(zip(labels, folds, strict=True))
    samples = [
        (label, new_takes[label], fold) for label, fold in pairs if label not in interactions
    ]
    result = _evaluate_gestures(held_out, samples, takes, recordings, recognizer_class)
    object_folds = {label: fold for label, fold in pairs if label in interactions}
    for test_fold in sorted(set(object_folds.values())):
        training_set = [
            (label, interaction)
            for label, interaction in interactions.items()
            if interaction and object_folds[label] != test_fold
        ]
        test_labels = [label for label, fold in object_folds.items() if fold == test_fold]
        training_takes = _select_takes(training_set, takes)
        scores = object_actions.score_fold(training_takes, test_labels, [*object_folds], recordings)
        result = _add_object_scores(result, scores)
    return result


def _add_object_scores(
    result: EvaluationResult, scores: object_actions.ObjectActionScores
) -> EvaluationResult:
    confusion = result.confusion + scores.confusion
    actions = dict.fromkeys([*result.actions, *chain.from_iterable(confusion)])
    metrics = list(filter(None, [result.events, *scores.file_metrics]))
    return replace(
        result,
        actions=tuple(sorted(actions, key=object_actions.NO_EVENT.__eq__)),
        confusion=confusion,
        accepted=result.accepted + scores.accepted_count,
        events=sum(metrics, EventMetrics()) if metrics else None,
    )


def _evaluate_gestures(
    held_out: str,
    samples: Sequence[tuple[TakeLabel, NewTake, int]],
    takes: int | None,
    recordings: RecordingLoader,
    recognizer_class: type[Recognizer],
) -> EvaluationResult:
    """Cross-validate `samples`, each a label with its take and its fold index."""
    labels, folds = [label for label, _, _ in samples], [fold for _, _, fold in samples]
    actions = tuple(dict.fromkeys(label.action for label in labels))
    confusion: Counter[tuple[str, str]] = Counter()
    accepted_count, file_metrics = 0, []
    outcomes: list[TakeOutcome] = []
    for test_fold in track_progress(sorted(set(folds)), "Evaluating", "folds"):
        training_set = [(label, take.motion) for label, take, fold in samples if fold != test_fold]
        test_set = [(label, take) for label, take, fold in samples if fold == test_fold]
        training_takes = extract_templates(_select_takes(training_set, takes))
        if not training_takes:  # The other folds have only object actions.
            continue
        recognizer = recognizer_class(training_takes)
        for label, take in test_set:
            result = recognizer.recognize(take.motion)
            confusion[label.action, result.best] += 1
            accepted_count += result.action == label.action

        training_files = {label.file for label, _ in training_set}
        for file in sorted({label.file for label in labels} - training_files):
            file_labels = [label for label in labels if label.file == file]
            if all(isfinite(label.end - label.start) for label in file_labels):
                file_metrics.append(_evaluate_spotting(recognizer, recordings, file_labels))

        # Each fold teaches another half, and the one after it the complement.
        half = Random(test_fold // 2).sample(actions, len(actions))[test_fold % 2 :: 2]
        half_takes = {action: training_takes[action] for action in half if action in training_takes}
        if half_takes and len(actions) > 1:
            spotter = ActionSpotter(recognizer_class(half_takes))
            outcomes += [
                TakeOutcome.from_events(
                    label, label.action in half_takes, _spot_take(spotter, take)
                )
                for label, take in test_set
            ]

    events = sum(file_metrics, EventMetrics()) if file_metrics else None
    curve = compute_threshold_curve(outcomes)
    return EvaluationResult(held_out, actions, confusion, accepted_count, events, curve)


def _assign_folds(labels: Sequence[TakeLabel]) -> tuple[str, list[int]]:
    """Return the name of the grouping that is held out, and the fold index of each label."""
    groupings: dict[str, Sequence[object]] = {
        "subject": [label.subject for label in labels],
        "file": [label.file for label in labels],
        "take": range(len(labels)),
    }
    for name, keys in groupings.items():
        group_indices = {key: index for index, key in enumerate(dict.fromkeys(keys))}
        if len(group_indices) > 1:
            return name, [group_indices[key] % _MAX_FOLD_COUNT for key in keys]
    raise RecordingError(
        f"Evaluation needs at least two takes, one to train and one to test, got {len(labels)}."
    )


def _select_takes[Take](
    samples: list[tuple[TakeLabel, Take]], max_count: int | None
) -> dict[str, list[Take]]:
    """Select up to `max_count` takes per action, round-robin so that they cover many subjects."""
    groups: dict[str, dict[str, list[Take]]] = defaultdict(lambda: defaultdict(list))
    for label, take in samples:
        groups[label.action][label.subject].append(take)
    return {
        action: list(filter(None, chain(*zip_longest(*by_subject.values()))))[:max_count]
        for action, by_subject in groups.items()
    }


def _spot_take(spotter: ActionSpotter, take: NewTake) -> list[ActionEvent]:
    """Return the events in the recording of `take`, which includes a margin around its bounds."""
    frames = map(Observation, take.recording.times.tolist(), take.recording.points)
    return list(spotter.iter_events(frames))


def _evaluate_spotting(
    recognizer: Recognizer, recordings: RecordingLoader, labels: list[TakeLabel]
) -> EventMetrics:
    """Spot actions in the one file of `labels`, and score the events against them."""
    spotter, events = ActionSpotter(recognizer), []
    duration_s = previous_stamp = 0.0
    for observation in recordings.iter_observations(labels[0].file):
        events += spotter.process_observation(observation)
        duration_s += 0 if observation.restart else observation.stamp - previous_stamp
        previous_stamp = observation.stamp
    return EventMetrics.from_events(events + spotter.finish(), labels, duration_s)
