"""Leave-one-subject-out validation trials, for tuning. Only odd-numbered subjects are used."""

import math
import random
from collections.abc import Iterator
from dataclasses import dataclass, replace
from operator import attrgetter

from benchmarks.protocol import (
    MSRC12,
    PRECOG,
    UTKINECT,
    ActionDataset,
    load_clip,
    load_stream,
    load_take,
    scale_motion_speed,
)
from motorium.body import Motion
from motorium.utils.take_label import TakeLabel

_MAX_TAKE_COUNT = 8  # More takes of an action than one subject provides.
_TAKE_COUNTS = (3, 3, 1, 3, _MAX_TAKE_COUNT, 3, 1)
# Which actions are taught. "arms" is "half", with only the arms compared.
_KINDS = (
    "half",
    "all",
    "half",
    "few",
    "half",
    "all",
    "half",
    "half",
    "arms",
    "half",
    "half",
    "few",
)
_SINGLE_SUBJECT_PROBABILITY = 0.25  # Of a trial whose training takes are all from one subject.
_SPEED_CHANGE_PROBABILITY = 0.25  # Of a trial whose streams run at another speed.
_MAX_SPEED_OCTAVES = 0.8
# Results vary more between memories than between takes, so there are many short trials.
_CLIP_COUNT = 22
_STREAM_COUNTS = {UTKINECT: 1, PRECOG: 3, MSRC12: 8}
_DEFAULT_STREAM_COUNT = 14
_MAX_LABELS_PER_STREAM = 5
_STREAM_MARGIN_S = 1.5


@dataclass(frozen=True)
class Trial:
    """Training takes of some actions, and the shuffled labels of one held-out subject."""

    dataset: ActionDataset
    kind: str
    training_labels: tuple[TakeLabel, ...]
    validation_labels: tuple[TakeLabel, ...]
    speed_factor: float

    @property
    def untaught_ratio(self) -> float:
        """The number of untaught actions divided by the number of taught ones."""
        taught_count = len({label.action for label in self.training_labels})
        return len({label.action for label in self.dataset.labels}) / taught_count - 1

    def iter_clips(self) -> Iterator[tuple[Motion, TakeLabel]]:
        """Yield some validation clips, each with its label."""
        for label in self.validation_labels[:_CLIP_COUNT]:
            yield load_clip(label), label

    def iter_streams(self) -> Iterator[tuple[Motion, list[TakeLabel]]]:
        """Yield excerpts of some validation files at the trial's speed, each with its labels."""
        first_labels = list({label.file: label for label in self.validation_labels}.values())
        factor = self.speed_factor
        for first in first_labels[: _STREAM_COUNTS.get(self.dataset, _DEFAULT_STREAM_COUNT)]:
            motion, labels = self._crop_stream(first)
            scaled = [replace(x, start=x.start / factor, end=x.end / factor) for x in labels]
            yield scale_motion_speed(motion, factor), scaled

    def _crop_stream(self, label: TakeLabel) -> tuple[Motion, list[TakeLabel]]:
        """Return the part of the file of `label` that contains it, and that part's labels."""
        if not math.isfinite(label.end):
            start, end = load_take(label).times[[0, -1]]
            return load_clip(label), [replace(label, start=start, end=end)]
        labels = [other for other in self.validation_labels if other.file == label.file]
        labels.sort(key=attrgetter("start"))
        count = 1 if self.dataset is MSRC12 else _MAX_LABELS_PER_STREAM  # It repeats one action.
        first = labels.index(label) // count * count
        selected, earlier, later = labels[first:][:count], labels[:first], labels[first + count :]
        start = max([selected[0].start - _STREAM_MARGIN_S, *(other.end for other in earlier)])
        end = min([selected[-1].end + _STREAM_MARGIN_S, *(other.start for other in later)])
        return load_stream(label.file).crop(start, end), selected


def generate_trial(dataset: ActionDataset, seed: int) -> Trial:
    """Generate a trial. Successive seeds cycle through subjects, kinds and take counts."""
    rng = random.Random(f"{dataset.name}{seed}")
    [labels] = dataset.load_training_splits("all")
    actions = sorted({label.action for label in labels})
    subjects = sorted({label.subject for label in labels})
    subject, take_count, kind = (x[seed % len(x)] for x in (subjects, _TAKE_COUNTS, _KINDS))
    action_count = {"all": len(actions), "few": rng.randint(1, 3)}.get(kind, len(actions) // 2)
    taught_actions = rng.sample(actions, action_count)
    candidates = [
        label
        for label in rng.sample(labels, len(labels))
        if label.subject != subject and label.action in taught_actions
    ]
    if take_count < _MAX_TAKE_COUNT and rng.random() < _SINGLE_SUBJECT_PROBABILITY:
        candidates = [label for label in candidates if label.subject == candidates[0].subject]
    training_labels = tuple(
        label
        for action in taught_actions
        for label in [label for label in candidates if label.action == action][:take_count]
    )
    changes_speed = rng.random() < _SPEED_CHANGE_PROBABILITY
    speed_factor = 2 ** rng.uniform(-_MAX_SPEED_OCTAVES, _MAX_SPEED_OCTAVES) if changes_speed else 1
    validation_labels = [x for x in rng.sample(labels, len(labels)) if x.subject == subject]
    return Trial(dataset, kind, training_labels, tuple(validation_labels), speed_factor)
