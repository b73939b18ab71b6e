"""The labelled data sets and their cross-subject train/test splits.

Odd-numbered subjects are the training set and even-numbered subjects the test set.
`MOTORIUM_DATA` names the directory that contains `actions/`.
"""

import json
import math
import os
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import cycle
from pathlib import Path

from motorium.application.recording_loader import RecordingLoader
from motorium.body import Motion
from motorium.formats.label_index import read_label_index
from motorium.messages import ActionEvent, Observation
from motorium.recognition import ActionSpotter, extract_motion_take
from motorium.utils.array_math import FloatArray
from motorium.utils.take_label import TakeLabel

DATA_DIRECTORY = Path(os.environ.get("MOTORIUM_DATA", Path(__file__).parents[2] / "shared/data"))
FRAME_RATE_HZ = 30.0  # The Kinect's rate, at which the benchmarks replay and resample.


@cache
def load_stream(path: Path) -> Motion:
    """Load all frames of a recording."""
    frames = list(RecordingLoader().iter_observations(path))
    return Motion.from_frames([frame.stamp for frame in frames], [frame.points for frame in frames])


def load_clip(label: TakeLabel) -> Motion:
    """Load the frames in the interval of `label`."""
    return load_stream(label.file).crop(label.start, label.end)


@cache
def load_take(label: TakeLabel) -> Motion:
    """Load the trimmed take that `motorium teach` would store for `label`."""
    return extract_motion_take(label.action, load_stream(label.file), label.start, label.end).motion


def load_takes_by_action(labels: Iterable[TakeLabel]) -> dict[str, list[Motion]]:
    """Load the takes of `labels`, grouped by action name."""
    takes_by_action = defaultdict(list)
    for label in labels:
        takes_by_action[label.action].append(load_take(label))
    return takes_by_action


def list_recording_paths(labels: Iterable[TakeLabel]) -> list[Path]:
    """Return the distinct recordings that `labels` refer to, sorted."""
    return sorted({label.file for label in labels})


def spot_events(spotter: ActionSpotter, motion: Motion) -> list[ActionEvent]:
    """Run `spotter` over a whole stream and return its events."""
    return list(spotter.iter_events(map(Observation, motion.times.tolist(), motion.points)))


def scale_motion_speed(motion: Motion, speed_factor: float) -> Motion:
    """Return `motion` with its times divided by `speed_factor`."""
    return Motion(motion.times / speed_factor, motion.points)


@dataclass(frozen=True)
class ActionDataset:
    """A labelled data set: one subdirectory of `actions/`."""

    name: str

    @cached_property
    def labels(self) -> list[TakeLabel]:
        """All rows of the label index."""
        return read_label_index(DATA_DIRECTORY / "actions" / self.name / "index.csv")

    @property
    def test_labels(self) -> list[TakeLabel]:
        """The labels of the even-numbered subjects."""
        return [label for label in self.labels if int(label.subject) % 2 == 0]

    def load_training_splits(self, takes_per_action: str) -> list[list[TakeLabel]]:
        """Return the training labels of each fixed split.

        Args:
            takes_per_action: "1" or "3" for the ten splits in `draws.json`, or "all" for one
                split with all labels of the odd-numbered subjects.
        """
        if takes_per_action == "all":
            return [[label for label in self.labels if int(label.subject) % 2]]
        splits = json.loads((DATA_DIRECTORY / "actions" / self.name / "draws.json").read_text())
        return [[self.labels[row] for row in rows] for rows in splits[takes_per_action]]


MSR = ActionDataset("msr")
UTKINECT = ActionDataset("utkinect")
FLORENCE = ActionDataset("florence")
PRECOG = ActionDataset("precog")
MSRC12 = ActionDataset("msrc12")
UCLA = ActionDataset("ucla")
DATASETS = (MSR, UTKINECT, FLORENCE, PRECOG)
ALL_DATASETS = (*DATASETS, MSRC12, UCLA)
DATASET_NAMES = tuple(dataset.name for dataset in DATASETS)


def select_labels(count: int, uses_odd_subjects: bool = False) -> list[TakeLabel]:
    """Return `count` labels, evenly spaced within each of DATASETS, of the test subjects or not."""
    labels_by_dataset = [
        dataset.load_training_splits("all")[0] if uses_odd_subjects else dataset.test_labels
        for dataset in DATASETS
    ]
    count_per_dataset = math.ceil(count / len(DATASETS))
    return [
        labels[index * (len(labels) // count_per_dataset)]
        for index in range(count_per_dataset)
        for labels in labels_by_dataset
    ][:count]


def iter_test_poses() -> Iterator[FloatArray]:
    """Yield the poses of precog's test streams in an endless loop, without idle periods."""
    paths = cycle(list_recording_paths(PRECOG.test_labels))
    return (points for path in paths for points in load_stream(path).points)
