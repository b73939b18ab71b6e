"""Action spotting in the streams of held-out subjects."""

import math
from collections.abc import Sequence
from itertools import product

import numpy as np

from benchmarks.protocol import (
    DATASETS,
    PRECOG,
    UTKINECT,
    ActionDataset,
    list_recording_paths,
    load_stream,
    load_take,
    load_takes_by_action,
    spot_events,
)
from benchmarks.support.options import create_parser
from benchmarks.support.tables import Row, print_table
from motorium.body import Motion
from motorium.evaluation import EventMetrics
from motorium.recognition import RECOGNIZER_CLASSES, ActionSpotter, Recognizer
from motorium.utils.take_label import TakeLabel

SPLIT_COUNT = 5
DISTINCT_ACTION_COUNT = 47  # In the four data sets together.
SHEAR_STEP = 0.02  # Forward lean that is added in each repetition, so that no takes are equal.


def compute_event_metrics(recognizer: Recognizer, labels: Sequence[TakeLabel]) -> EventMetrics:
    """Spot actions in each whole recording that `labels` refer to, and sum the metrics."""
    metrics = EventMetrics()
    for path in list_recording_paths(labels):
        stream = load_stream(path)
        stream_labels = [label for label in labels if label.file == path]
        events = spot_events(ActionSpotter(recognizer), stream)
        metrics += EventMetrics.from_events(events, stream_labels, stream.duration)
    return metrics


def build_action_set(action_count: int) -> dict[str, list[Motion]]:
    """Return `action_count` actions with three takes each.

    Beyond DISTINCT_ACTION_COUNT, the actions are repeated from other splits, slightly sheared.
    """
    takes_by_action: dict[str, list[Motion]] = {}
    for repetition in range(math.ceil(action_count / DISTINCT_ACTION_COUNT)):
        shear = np.array([[1, 0, 0], [0, 1, 0], [SHEAR_STEP * repetition, 0, 1]])
        for dataset in DATASETS:
            splits = dataset.load_training_splits("3")
            for label in splits[repetition % len(splits)]:
                take = load_take(label)
                name = f"{dataset.name} {label.action} {repetition}"
                takes_by_action.setdefault(name, []).append(Motion(take.times, take.points @ shear))
    return dict(list(takes_by_action.items())[:action_count])


def measure_spotting(
    recognizer_name: str, dataset: ActionDataset, takes_per_action: str, split_count: int
) -> Row:
    recognizer_class = RECOGNIZER_CLASSES[recognizer_name]
    split_metrics = [
        compute_event_metrics(recognizer_class(load_takes_by_action(split)), dataset.test_labels)
        for split in dataset.load_training_splits(takes_per_action)[:split_count]
    ]
    total = sum(split_metrics, EventMetrics())
    return (
        recognizer_name,
        dataset.name,
        takes_per_action,
        f"{np.mean([metrics.f1 for metrics in split_metrics]):.3f}",
        f"{total.false_per_minute:.2f}",
        "" if total.delay is None else f"{total.delay:.2f} s",
    )


def main() -> None:
    options = create_parser(__doc__).parse_args()
    cases = list(product(RECOGNIZER_CLASSES, (PRECOG, UTKINECT), ("1", "3")))
    cases, split_count = (cases[:1], 1) if options.quick else (cases, SPLIT_COUNT)
    print_table(
        f"Events in whole streams, over {split_count} splits",
        ["Recognizer", "Data set", "Takes", "F1", "False positives a minute", "Median delay"],
        (measure_spotting(*case, split_count) for case in cases),
    )


if __name__ == "__main__":
    main()
