"""Tilted cameras, bystanders and repeated takes: python -m benchmarks.room"""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cache, partial
from pathlib import Path

import numpy as np
from scipy.spatial.transform import Rotation

from benchmarks.protocol import (
    PRECOG,
    UTKINECT,
    ActionDataset,
    list_recording_paths,
    load_stream,
    load_takes_by_action,
)
from benchmarks.spotting import compute_event_metrics
from benchmarks.support.options import create_parser
from benchmarks.support.tables import Row, print_table
from motorium.application.event_detection import EventDetector
from motorium.evaluation import EventMetrics
from motorium.formats.recording_reader import read_skeletons
from motorium.ingestion import IngestionStage, PersonSelector
from motorium.ingestion.stage import FILE_CONFIG
from motorium.memory import Memory
from motorium.messages import NO_OBJECTS, Skeleton
from motorium.recognition import ColumnRecognizer, RecognitionModel, Recognizer
from motorium.recognition.training.repetitions import extract_templates
from motorium.utils.take_label import TakeLabel

MSRC12 = ActionDataset("msrc12")
BYSTANDER_SPACING_M = 1.5
BYSTANDER_LEAD_S = 0.1  # They are seen first, so one of them is the selected person.
QUICK_RECORDING_COUNT = 3  # A subject and two bystanders.

type StreamBuilder = Callable[[Path, Sequence[Path]], list[Skeleton]]


@cache
def load_skeletons(path: Path) -> list[Skeleton]:
    """Load a recording as the tracker reported it."""
    return list(read_skeletons(path))


def tilt_camera(angle_deg: float, path: Path, _others: Sequence[Path]) -> list[Skeleton]:
    """Pitch the camera, about the data sets' lateral axis."""
    rotation = Rotation.from_euler("x", angle_deg, degrees=True).as_matrix()
    return [
        replace(frame, positions=frame.positions @ rotation.T) for frame in load_skeletons(path)
    ]


def hide_legs(angle_deg: float, path: Path, others: Sequence[Path]) -> list[Skeleton]:
    """Pitch the camera, and hide the joints below the hips."""
    frames = tilt_camera(angle_deg, path, others)
    is_hidden = [[name.endswith(("knee", "ankle", "foot"))] for name in frames[0].joint_names]
    return [replace(f, positions=np.where(is_hidden, np.nan, f.positions)) for f in frames]


def add_bystanders(path: Path, others: Sequence[Path]) -> list[Skeleton]:
    """Add the people of two other recordings, who do their own actions, beside the subject."""
    frames = list(load_skeletons(path))
    start = frames[0].stamp - BYSTANDER_LEAD_S
    for index, other in enumerate(map(load_skeletons, others[:2]), 1):
        delay_s, offset = start - other[0].stamp, np.array([0, index * BYSTANDER_SPACING_M, 0])
        frames += [
            replace(
                f, stamp=f.stamp + delay_s, positions=f.positions + offset, person_id=f"b{index}"
            )
            for f in other
        ]
    return sorted(frames, key=lambda frame: frame.stamp)


def compute_f1(recognizer: Recognizer, labels: Sequence[TakeLabel], build: StreamBuilder) -> float:
    """Run ingestion and recognition on each changed recording, and score its subject's events."""
    metrics, paths = EventMetrics(), list_recording_paths(labels)
    for index, path in enumerate(paths):
        stage = IngestionStage(PersonSelector(1.0), FILE_CONFIG)
        skeletons = build(path, paths[index + 1 :] + paths[:index])
        frames = filter(None, (stage.process_frame(frame, NO_OBJECTS) for frame in skeletons))
        detector = EventDetector(RecognitionModel(Memory(), recognizer), "columns")
        events = [event for event in detector.iter_events(frames) if not event.person_id]
        stream_labels = [label for label in labels if label.file == path]
        metrics += EventMetrics.from_events(events, stream_labels, load_stream(path).duration)
    return metrics.f1


def select_test_labels(dataset: ActionDataset, is_quick: bool) -> list[TakeLabel]:
    """Return the labels of the test recordings, or of the first few."""
    paths = list_recording_paths(dataset.test_labels)[: QUICK_RECORDING_COUNT if is_quick else None]
    return [label for label in dataset.test_labels if label.file in paths]


def measure_room_conditions(draw_count: int, is_quick: bool) -> Iterator[Row]:
    """Yield each condition's mean F1 on each data set, taught by a level camera in full view."""
    conditions: dict[str, StreamBuilder] = {
        **{f"Tilted by {angle}°": partial(tilt_camera, angle) for angle in (0, 15, 30)},
        **{f"Waist-up, tilted by {angle}°": partial(hide_legs, angle) for angle in (0, 30)},
        "Two bystanders": add_bystanders,
    }
    for dataset in (PRECOG, UTKINECT):
        splits = dataset.load_training_splits("3")[:draw_count]
        models = [ColumnRecognizer(extract_templates(load_takes_by_action(s))) for s in splits]
        labels = select_test_labels(dataset, is_quick)
        for name, build in conditions.items():
            f1 = np.mean([compute_f1(model, labels, build) for model in models])
            yield dataset.name, name, f"{f1:.3f}"


def measure_repeated_takes(seed: int, is_quick: bool) -> Row:
    """Teach each gesture from one odd subject's file of four repetitions, whole or cut apart."""
    training_labels = defaultdict(list)
    for label in MSRC12.load_training_splits("all")[0]:
        training_labels[label.action].append(label)
    generator, whole, cut = np.random.default_rng(seed), [], []
    for action, labels in training_labels.items():
        path = labels[generator.integers(len(labels))].file
        whole.append(TakeLabel(path, action))
        cut += [label for label in labels if label.file == path]
    models = (ColumnRecognizer(extract_templates(load_takes_by_action(s))) for s in (cut, whole))
    labels = select_test_labels(MSRC12, is_quick)
    return [seed + 1, *(f"{compute_event_metrics(model, labels).f1:.3f}" for model in models)]


def main() -> None:
    parser = create_parser(__doc__)
    parser.add_argument("--draws", type=int, default=2, help="draws of the takes (default: 2)")
    options = parser.parse_args()
    draw_count = 1 if options.quick else options.draws
    rows = measure_room_conditions(draw_count, options.quick)
    print_table("Stream F1 from 3 takes", ["Data set", "Condition", "F1"], rows)
    rows = (measure_repeated_takes(seed, options.quick) for seed in range(draw_count))
    print_table("msrc12 from one file: stream F1", ["Draw", "Cut apart", "Whole"], rows)


if __name__ == "__main__":
    main()
