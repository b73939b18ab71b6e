"""Object actions and tasks of real people.

The subject with the highest number is tested. No setting was chosen on that subject.
"""

import tempfile
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np

from benchmarks.protocol import DATA_DIRECTORY
from benchmarks.support.options import create_parser
from benchmarks.support.tables import Row, print_table
from motorium import Pipeline
from motorium.errors import MotoriumError
from motorium.evaluation import EventMetrics
from motorium.formats.label_index import read_label_index
from motorium.formats.objects import format_objects, read_objects
from motorium.messages import Objects
from motorium.utils.take_label import TakeLabel

ACTIONS = ("reaching", "moving", "placing", "approach", "lift", "place", "pour", "stir")
DATASETS_BY_MODE = {
    "clean": ("cad120", "bimanual"),
    "noisy": ("cad120", "bimanual"),
    "tasks": ("cad120",),
}
SEED_COUNT = 3
TAKE_COUNT = 3  # Per action.
STEREO_NOISE_M = np.array([0.01, 0.02, 0.01])  # Standard deviations. The depth is along y.
DROPOUT_PROBABILITY = 0.1
OUTLIER_PROBABILITY = 0.01
OUTLIER_NOISE_RATIO = 5.0


def read_labels(dataset: str, directory: Path) -> list[TakeLabel]:
    """Read the labels that name an object, without the rows whose bounds are reversed."""
    source = DATA_DIRECTORY.resolve() / "objects" / dataset
    header, *lines = (source / "index.csv").read_text().splitlines()
    lines = [line for line in lines if float(line.split(",")[3]) < float(line.split(",")[4])]
    (index := directory / "index.csv").write_text("\n".join([header, *lines]))
    return [
        replace(label, file=source / label.file.name, objects=source / label.objects.name)
        for label in read_label_index(index)
        if label.action in ACTIONS and label.object_name and label.objects
    ]


def add_stereo_noise(labels: Sequence[TakeLabel], directory: Path) -> list[TakeLabel]:
    """Write copies of the recordings with noise on joints and objects, and return their labels."""
    rng = np.random.default_rng(0)
    for file, objects_file in sorted({(label.file, label.objects) for label in labels}):
        table = np.genfromtxt(file, delimiter=",", skip_header=1)
        noise_m = np.tile(STEREO_NOISE_M, table.shape[1] // 3)
        table[:, 1:] += rng.normal(0, noise_m, table[:, 1:].shape)
        header = file.read_text().partition("\n")[0]
        np.savetxt(directory / file.name, table, "%.4f", ",", header=header, comments="")
        detections = [sample_detections(objects, rng) for objects in read_objects(objects_file)]
        (directory / objects_file.name).write_text(format_objects(detections))
    return [
        replace(label, file=directory / label.file.name, objects=directory / label.objects.name)
        for label in labels
    ]


def sample_detections(objects: Objects, rng: np.random.Generator) -> Objects:
    """Return `objects` with noise, outliers and dropouts."""
    indices = np.flatnonzero(rng.random(len(objects.names)) >= DROPOUT_PROBABILITY)
    is_outlier = rng.random((len(indices), 1)) < OUTLIER_PROBABILITY
    noise = rng.normal(0, np.where(is_outlier, OUTLIER_NOISE_RATIO, 1) * STEREO_NOISE_M)
    names = tuple(objects.names[index] for index in indices)
    return Objects(objects.stamp, names, objects.positions[indices] + noise, objects.sizes[indices])


def split_labels(labels: Sequence[TakeLabel]) -> tuple[list[TakeLabel], list[TakeLabel]]:
    """Return the labels of the teachers, and those of the tested subject."""
    subject = max(label.subject for label in labels)
    teacher_labels = [label for label in labels if label.subject != subject]
    return teacher_labels, [label for label in labels if label.subject == subject]


def teach_actions(labels: Sequence[TakeLabel], memory: Path, rng: np.random.Generator) -> Pipeline:
    """Teach random takes of each action, without naming the object. A refused take is left out."""
    pipeline = Pipeline(memory)
    for action in sorted({label.action for label in labels}):
        candidates = [label for label in labels if label.action == action]
        for index in rng.permutation(len(candidates))[:TAKE_COUNT]:
            with suppress(MotoriumError):
                pipeline.teach_from_labels([replace(candidates[index], object_name="")])
    return pipeline


def compute_f1(labels: Sequence[TakeLabel], memory: Path, seed: int) -> float:
    """Compute the F1 of the events in the tested subject's whole recordings."""
    teacher_labels, test_labels = split_labels(labels)
    pipeline = teach_actions(teacher_labels, memory, np.random.default_rng(seed))
    metrics = EventMetrics()
    for file, objects in sorted({(label.file, label.objects) for label in test_labels}):
        file_labels = [label for label in test_labels if label.file == file]
        metrics += EventMetrics.from_events(list(pipeline.spot(file, objects)), file_labels, 0.0)
    return metrics.f1


def compute_task_accuracy(labels: Sequence[TakeLabel], memory: Path, seed: int) -> float:
    """Compute the fraction of recordings in which their task, and no other, is announced."""
    teacher_labels, test_labels = split_labels(labels)
    rng = np.random.default_rng(seed)
    pipeline = teach_actions(teacher_labels, memory, rng)
    recordings = sorted({(label.file, label.objects) for label in teacher_labels})
    for task in sorted({get_task_name(file) for file, _ in recordings}):
        candidates = [pair for pair in recordings if get_task_name(pair[0]) == task]
        file, objects = candidates[rng.integers(len(candidates))]
        pipeline.teach_plan(task, "task", file, objects=objects)
    results = [
        {e.action for e in pipeline.spot(file, objects) if e.kind == "task"}
        == {get_task_name(file)}
        for file, objects in sorted({(label.file, label.objects) for label in test_labels})
    ]
    return float(np.mean(results))


def get_task_name(file: Path) -> str:
    """Return the task in a file name such as `making_cereal_s1_2055.csv`."""
    return file.stem.rsplit("_", 2)[0]


def measure_mode(mode: str, dataset: str, seed_count: int) -> Row:
    compute_score = compute_task_accuracy if mode == "tasks" else compute_f1
    with tempfile.TemporaryDirectory() as name:
        directory = Path(name)
        labels = read_labels(dataset, directory)
        labels = add_stereo_noise(labels, directory) if mode == "noisy" else labels
        scores = [compute_score(labels, directory / str(seed), seed) for seed in range(seed_count)]
    recording_count = len({label.file for label in split_labels(labels)[1]})
    score_list = ", ".join(f"{score:.2f}" for score in scores)
    return mode, dataset, recording_count, f"{np.mean(scores):.3f}", score_list


def main() -> None:
    parser = create_parser(__doc__)
    parser.add_argument("modes", nargs="*", help=f"of {', '.join(DATASETS_BY_MODE)} (default: all)")
    options = parser.parse_args()
    modes = options.modes or DATASETS_BY_MODE
    cases = [(mode, dataset) for mode in modes for dataset in DATASETS_BY_MODE[mode]]
    cases, seed_count = (cases[:1], 1) if options.quick else (cases, SEED_COUNT)
    print_table(
        f"Event F1 of object actions, and accuracy of tasks; draws: {seed_count}",
        ["Mode", "Data set", "Test recordings", "Mean", "Each draw"],
        (measure_mode(*case, seed_count) for case in cases),
    )


if __name__ == "__main__":
    main()
