"""Clip classification on held-out subjects, against baselines."""

import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from benchmarks.protocol import (
    DATASETS,
    FLORENCE,
    MSRC12,
    UCLA,
    ActionDataset,
    load_clip,
    load_takes_by_action,
)
from benchmarks.support import recognition_peers as peers
from benchmarks.support.options import create_parser
from benchmarks.support.tables import Row, print_table
from motorium.body import CORE_JOINT_COUNT, Motion, impute_joints
from motorium.recognition import RECOGNIZER_CLASSES
from motorium.utils.array_math import FloatArray
from motorium.utils.take_label import TakeLabel

TIMING_ROUND_COUNT = 5
PEER_CLASSES = {"dtaidistance": peers.DtwClassifier, "MiniRocket": peers.MiniRocketClassifier}
FEATURE_EXTRACTORS = {
    "positions": peers.compute_joint_positions,
    "directions": peers.compute_bone_directions,
}


class Method(NamedTuple):
    """A classification method.

    Attributes:
        preprocess: Converts a clip to the method's input. It is not timed.
        train: Returns a function from such an input to an action name.
    """

    preprocess: Callable[[Motion], Any]
    train: Callable[[Sequence[TakeLabel]], Callable[[Any], str]]


def build_motorium_method(recognizer_name: str) -> Method:
    def train_recognizer(labels: Sequence[TakeLabel]) -> Callable[[Motion], str]:
        recognizer = RECOGNIZER_CLASSES[recognizer_name](load_takes_by_action(labels))
        return lambda motion: recognizer.recognize(motion).best

    return Method(lambda motion: motion, train_recognizer)


def build_peer_method(classifier_class: Any, extract_features: peers.FeatureExtractor) -> Method:
    def extract_core_points(motion: Motion) -> FloatArray:
        return impute_joints(motion, CORE_JOINT_COUNT).points

    def train_classifier(labels: Sequence[TakeLabel]) -> Callable[[FloatArray], str]:
        takes = defaultdict(list)
        for label in labels:
            takes[label.action].append(extract_core_points(load_clip(label)))
        return classifier_class(takes, extract_features).predict

    return Method(extract_core_points, train_classifier)


METHODS = {name: build_motorium_method(name) for name in RECOGNIZER_CLASSES} | {
    f"{peer_name}, {feature_name}": build_peer_method(classifier_class, extract_features)
    for peer_name, classifier_class in PEER_CLASSES.items()
    for feature_name, extract_features in FEATURE_EXTRACTORS.items()
}


def compute_accuracy(method: Method, dataset: ActionDataset, takes_per_action: str) -> float:
    """Return the top-1 accuracy in %, over all training splits."""
    clips = [(method.preprocess(load_clip(label)), label.action) for label in dataset.test_labels]
    predictors = map(method.train, dataset.load_training_splits(takes_per_action))
    outcomes = [predict(clip) == action for predict in predictors for clip, action in clips]
    return 100 * float(np.mean(outcomes))


def measure_clip_times_ms(dataset: ActionDataset, takes_per_action: str) -> dict[str, float]:
    """Return each method's mean CPU time per clip, in its fastest round. Rounds are interleaved."""
    split = dataset.load_training_splits(takes_per_action)[0]
    workloads = {}
    for name, method in METHODS.items():
        clips = [method.preprocess(load_clip(label)) for label in dataset.test_labels]
        workloads[name] = (method.train(split), clips)
    times_ms = dict.fromkeys(workloads, np.inf)
    for _ in range(TIMING_ROUND_COUNT):
        for name, (predict, clips) in workloads.items():
            start_time = time.process_time()
            for clip in clips:
                predict(clip)
            mean_ms = 1e3 * (time.process_time() - start_time) / len(clips)
            times_ms[name] = min(times_ms[name], mean_ms)
    return times_ms


def iter_accuracy_rows(
    datasets: Sequence[ActionDataset], method_names: Iterable[str], take_counts: Sequence[str]
) -> Iterator[Row]:
    for name in method_names:
        table = [
            [compute_accuracy(METHODS[name], dataset, take_count) for take_count in take_counts]
            for dataset in datasets
        ]
        columns = [*table, np.mean(table, axis=0)]
        yield name, *(" / ".join(f"{accuracy:.1f}" for accuracy in column) for column in columns)


def iter_time_rows(datasets: Sequence[ActionDataset]) -> Iterator[Row]:
    for dataset in datasets:
        times_ms = measure_clip_times_ms(dataset, "3")
        peer_time_ms = min(times_ms[name] for name in METHODS if name.startswith("MiniRocket"))
        cells = (f"{time_ms:.2f}" for time_ms in times_ms.values())
        yield dataset.name, *cells, f"{peer_time_ms / times_ms['columns']:.1f}"


def main() -> None:
    options = create_parser(__doc__).parse_args()
    timed_datasets = [FLORENCE] if options.quick else DATASETS
    tables = [(DATASETS, METHODS, ("1", "3", "all")), ((MSRC12, UCLA), ["columns"], ("1", "3"))]
    for datasets, names, take_counts in (
        [([FLORENCE], METHODS, ["all"])] if options.quick else tables
    ):
        print_table(
            f"Accuracy in % from {' / '.join(take_counts)} takes",
            ["Method", *(dataset.name for dataset in datasets), "Mean"],
            iter_accuracy_rows(datasets, names, take_counts),
        )
    print_table(
        "CPU time of a clip in ms, with three takes",
        ["Data set", *METHODS, "Speedup over MiniRocket"],
        iter_time_rows(timed_datasets),
    )


if __name__ == "__main__":
    main()
