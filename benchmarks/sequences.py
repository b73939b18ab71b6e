"""One-shot recognition of routines and tasks, from true steps and from raw streams."""

import csv
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from benchmarks.protocol import DATA_DIRECTORY, PRECOG, list_recording_paths
from benchmarks.support.options import create_parser
from benchmarks.support.tables import Row, print_detail, print_table
from motorium.errors import RecordingError
from motorium.pipeline import Pipeline
from motorium.sequencing.matching.sequence_patterns import (
    PublishedSequencePattern,
    SequenceMatch,
    SequencePattern,
)

SPLIT_COUNT = 30
TRAINING_SUBJECTS = {"breakfast": range(1, 100, 2), "cad120": (1, 3)}
DEMONSTRATING_SUBJECTS = (1, 3, 5, 7, 9, 11)  # Of precog; one for each training split.

type Steps = Sequence[Any]


def match_steps(
    pattern_class: type[SequencePattern], demonstrated: Steps, observed: Steps
) -> SequenceMatch:
    """Match `observed` against one demonstration, with full confidence and no similar steps."""
    return pattern_class([demonstrated]).match(observed, [1.0] * len(observed), lambda *_: False)


def compute_match_score(
    pattern_class: type[SequencePattern], demonstrated: Steps, observed: Steps
) -> float:
    return match_steps(pattern_class, demonstrated, observed).score


def compute_edit_similarity(demonstrated: Steps, observed: Steps) -> float:
    """Return one minus the normalized Levenshtein distance."""
    row = list(range(len(observed) + 1))
    for i, expected_step in enumerate(demonstrated, 1):
        previous_row, row = row, [i]
        for j, observed_step in enumerate(observed):
            substitution_cost = previous_row[j] + (expected_step != observed_step)
            row.append(min(substitution_cost, previous_row[j + 1] + 1, row[j] + 1))
    return 1 - row[-1] / max(len(demonstrated), len(observed))


SIMILARITY_FUNCTIONS: dict[str, Callable[[Steps, Steps], float]] = {
    "Motorium": partial(compute_match_score, SequencePattern),
    "as published": partial(compute_match_score, PublishedSequencePattern),
    "edit distance": compute_edit_similarity,
}


def compute_step_accuracies(name: str, split_count: int) -> list[float]:
    """Train on one random video of each task, and classify all videos of the other subjects.

    Returns:
        The accuracy of each of SIMILARITY_FUNCTIONS.
    """
    training_steps: dict[tuple[str, str], list[str]] = defaultdict(list)
    test_steps: dict[tuple[str, str], list[str]] = defaultdict(list)
    with (DATA_DIRECTORY / f"steps/{name}.csv").open() as file:
        for row in csv.DictReader(file):
            steps = training_steps if int(row["subject"]) in TRAINING_SUBJECTS[name] else test_steps
            steps[row["video"], row["task"]].append(row["step"])
    training_videos = [(task, steps) for (_, task), steps in training_steps.items()]
    accuracies = []
    for compute_similarity in SIMILARITY_FUNCTIONS.values():
        rng = np.random.default_rng(0)
        outcomes = []
        for _ in range(split_count):
            # The last video of each task in a random order is its template.
            templates = dict(training_videos[i] for i in rng.permutation(len(training_videos)))
            for (_, expected_task), observed in test_steps.items():
                scores = {task: compute_similarity(templates[task], observed) for task in templates}
                outcomes.append(max(scores, key=scores.__getitem__) == expected_task)
        accuracies.append(float(np.mean(outcomes)))
    return accuracies


def parse_routine_name(path: Path) -> str:
    """Return the routine of a precog recording, from its file name."""
    return path.stem[:8]


def parse_subject(path: Path) -> int:
    """Return the subject of a precog recording, from its file name."""
    return int(path.stem[-2:])


def teach_routines(memory_path: Path, split_index: int) -> Pipeline:
    """Teach precog's actions from one split, and its routines from one subject's raw streams."""
    pipeline = Pipeline(memory_path)
    pipeline.teach_from_labels(PRECOG.load_training_splits("3")[split_index])
    for path in list_recording_paths(PRECOG.labels):
        if parse_subject(path) == DEMONSTRATING_SUBJECTS[split_index]:
            try:
                pipeline.teach_plan(parse_routine_name(path), "routine", path)
            except RecordingError as error:
                print_detail(str(error))
    return pipeline


def classify_stream(pipeline: Pipeline, path: Path) -> tuple[bool, bool]:
    """Return whether the most confident routine event is correct, and whether there is none."""
    events = [event for event in pipeline.spot(path) if event.kind == "routine"]
    if not events:
        return False, True
    return max(events, key=lambda event: event.confidence).action == parse_routine_name(path), False


def iter_stream_rows(subjects: Sequence[int], test_paths: list[Path]) -> Iterator[Row]:
    rates = []
    for split_index, subject in enumerate(subjects):
        with TemporaryDirectory() as directory:
            pipeline = teach_routines(Path(directory), split_index)
            rates.append(np.mean([classify_stream(pipeline, path) for path in test_paths], axis=0))
        yield subject, *(f"{rate:.1%}" for rate in rates[-1])
    yield "Mean", *(f"{rate:.1%}" for rate in np.mean(rates, axis=0))


def main() -> None:
    options = create_parser(__doc__).parse_args()
    split_count, limit = (1, 1) if options.quick else (SPLIT_COUNT, None)
    print_table(
        f"Tasks from true steps, in {split_count} splits",
        ["Data set", *SIMILARITY_FUNCTIONS],
        (
            (name, *(f"{accuracy:.1%}" for accuracy in compute_step_accuracies(name, split_count)))
            for name in TRAINING_SUBJECTS
        ),
    )
    test_paths = list_recording_paths(PRECOG.test_labels)[:limit]
    print_table(
        f"Routines in {len(test_paths)} raw streams of precog",
        ["Demonstrating subject", "Correct", "No routine event"],
        iter_stream_rows(DEMONSTRATING_SUBJECTS[:limit], test_paths),
    )


if __name__ == "__main__":
    main()
