"""Clip accuracy with degraded input, hidden joints, unequal take counts and other trackers.

The recordings are real. In the first table, the changes to them are synthetic.
"""

import random
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import cache, partial

import numpy as np

from benchmarks.protocol import (
    DATA_DIRECTORY,
    DATASETS,
    FLORENCE,
    MSR,
    ActionDataset,
    load_clip,
    load_take,
    load_takes_by_action,
    scale_motion_speed,
)
from benchmarks.support.options import create_parser
from benchmarks.support.simulated_trackers import BODY_MODELS, simulate_tracker
from benchmarks.support.tables import Row, print_table
from motorium.application.recording_loader import RecordingLoader
from motorium.body import Joint, Motion, is_tracked
from motorium.errors import RecordingError
from motorium.recognition import ColumnRecognizer, Recognizer
from motorium.recognition.classifiers.base import TakesByAction
from motorium.utils.array_math import FloatArray
from motorium.utils.take_label import TakeLabel

LOW_FRAME_RATE_HZ = 5
DROPOUT_PROBABILITY = 0.1  # For each joint in each frame.
SPLIT_COUNT = 1
LEG_SUFFIXES = ("KNEE", "ANKLE", "FOOT")
TRUNK_SUFFIXES = ("HIP", "PELVIS", "SPINE", "NECK", "HEAD")
MSR_CODES = {"wave1": "a01", "wave2": "a11", "bend": "a13"}  # By the equivalent Weizmann action.
MSR_TRAINING_SUBJECTS = (1, 3, 5)
WEIZMANN_RATE_HZ = 25
RNG = np.random.default_rng(0)

type Perturbation = Callable[[Motion], Motion]
type RecognizerFactory = Callable[[TakesByAction], Recognizer]


def downsample_motion(motion: Motion) -> Motion:
    """Keep the first tracked frame in each period of LOW_FRAME_RATE_HZ, and the last frame."""
    tracked_indices = np.flatnonzero(is_tracked(motion.points))
    elapsed_s = motion.times[tracked_indices] - motion.times[0]
    _, first_indices = np.unique((elapsed_s * LOW_FRAME_RATE_HZ + 1e-6) // 1, return_index=True)
    indices = np.union1d(tracked_indices[first_indices], tracked_indices[-1])
    return Motion(motion.times[indices], motion.points[indices])


def drop_random_joints(motion: Motion) -> Motion:
    is_missing = RNG.random(motion.points.shape[:2]) < DROPOUT_PROBABILITY
    return Motion(motion.times, np.where(is_missing[..., None], np.nan, motion.points))


def hide_joints(motion: Motion, suffixes: tuple[str, ...]) -> Motion:
    """Hide the joints whose names end with one of `suffixes`."""
    is_hidden = np.array([joint.name.endswith(suffixes) for joint in Joint])
    return Motion(motion.times, np.where(is_hidden[:, None], np.nan, motion.points))


PERTURBATIONS: dict[str, Perturbation] = {
    "as recorded": lambda motion: motion,
    "5 Hz": downsample_motion,
    "10% joint dropout": drop_random_joints,
    "half speed": partial(scale_motion_speed, speed_factor=0.5),
    "double speed": partial(scale_motion_speed, speed_factor=2),
    "legs hidden": partial(hide_joints, suffixes=LEG_SUFFIXES),
    "arms only": partial(hide_joints, suffixes=LEG_SUFFIXES + TRUNK_SUFFIXES),
} | {name: partial(simulate_tracker, layout_name=name) for name in BODY_MODELS}


@cache
def build_recognizer(factory: RecognizerFactory, labels: tuple[TakeLabel, ...]) -> Recognizer:
    return factory(load_takes_by_action(labels))


def compute_rates(
    dataset: ActionDataset,
    perturb: Perturbation,
    split_count: int,
    factory: RecognizerFactory = ColumnRecognizer,
) -> FloatArray:
    """Return the top-1 accuracy and the rate of correct acceptances in %, from three takes."""
    clips = [(perturb(load_clip(label)), label.action) for label in dataset.test_labels]
    outcomes = []
    for split in dataset.load_training_splits("3")[:split_count]:
        recognizer = build_recognizer(factory, tuple(split))
        for clip, action in clips:
            result = recognizer.recognize(clip)
            outcomes.append((result.best == action, result.action == action))
    return 100 * np.mean(outcomes, axis=0)


def compute_perturbed_accuracies(
    perturb: Perturbation, split_count: int, factory: RecognizerFactory = ColumnRecognizer
) -> list[float]:
    """Return the top-1 accuracy in % on each of DATASETS."""
    return [compute_rates(dataset, perturb, split_count, factory)[0] for dataset in DATASETS]


def sample_half_of_actions(dataset: ActionDataset, seed: int) -> list[str]:
    actions = sorted({label.action for label in dataset.labels})
    return random.Random(seed).sample(actions, len(actions) // 2)


def compute_imbalanced_accuracies(dataset: ActionDataset, split_count: int) -> FloatArray:
    """Train half of the actions on one take and the others on three.

    Returns:
        Shape (2, 2). The rows are the actions with one take and with three. The columns are the
        top-1 accuracy and the rate of correct acceptances, in %.
    """
    one_shot_outcomes, three_shot_outcomes = [], []
    for seed, split in enumerate(dataset.load_training_splits("3")[:split_count]):
        one_shot_actions = sample_half_of_actions(dataset, seed)
        recognizer = ColumnRecognizer(
            {
                action: takes[:1] if action in one_shot_actions else takes
                for action, takes in load_takes_by_action(split).items()
            }
        )
        for label in dataset.test_labels:
            result = recognizer.recognize(load_clip(label))
            outcome = (result.best == label.action, result.action == label.action)
            if label.action in one_shot_actions:
                one_shot_outcomes.append(outcome)
            else:
                three_shot_outcomes.append(outcome)
    return 100 * np.array(
        [np.mean(one_shot_outcomes, axis=0), np.mean(three_shot_outcomes, axis=0)]
    )


def format_rates(title: str, rates: Sequence[FloatArray]) -> Row:
    """Format each data set's top-1 accuracy and rate of correct acceptances, and their means."""
    cells = (f"{top1:.1f} / {accepted:.1f}" for top1, accepted in [*rates, np.mean(rates, axis=0)])
    return title, *cells


def iter_perturbation_rows(datasets: Sequence[ActionDataset], split_count: int) -> Iterator[Row]:
    for name, perturb in PERTURBATIONS.items():
        yield format_rates(name, [compute_rates(data, perturb, split_count) for data in datasets])
    rates = np.array([compute_imbalanced_accuracies(dataset, split_count) for dataset in datasets])
    yield format_rates("unequal take counts: one take", rates[:, 0])
    yield format_rates("unequal take counts: three takes", rates[:, 1])


def load_weizmann_clips(action: str) -> list[Motion]:
    """Load the usable landmark clips of `action`, mirrored to MSR's waving hand."""
    loader, clips = RecordingLoader(fps=WEIZMANN_RATE_HZ), []
    for path in sorted(DATA_DIRECTORY.glob(f"mediapipe/{action}_*.csv")):
        with suppress(RecordingError):
            clips.append(loader.load_motion(path).mirror())
    return clips


def iter_mediapipe_rows() -> Iterator[Row]:
    """Train on MSR's Kinect takes, and test on MediaPipe's landmarks of Weizmann's subjects."""
    labels = {
        action: [label for label in MSR.labels if code in label.file.name]
        for action, code in MSR_CODES.items()
    }
    recognizer = ColumnRecognizer(
        {
            action: [
                load_take(label)
                for label in labels[action]
                if label.file.stem.endswith("e01")  # The subject's first repetition.
                and int(label.subject) in MSR_TRAINING_SUBJECTS
            ]
            for action in labels
        }
    )
    for action in labels:
        results = [recognizer.recognize(clip) for clip in load_weizmann_clips(action)]
        top1_count = sum(result.best == action for result in results)
        yield action, len(results), top1_count, sum(result.action == action for result in results)


def main() -> None:
    parser = create_parser(__doc__)
    parser.add_argument("--draws", type=int, default=SPLIT_COUNT, help="draws of the takes")
    options = parser.parse_args()
    datasets, split_count = ([FLORENCE], 1) if options.quick else (DATASETS, options.draws)
    print_table(
        f"Top-1 / accepted and correct, in %, from three takes; draws: {split_count}",
        ["Test clips", *(f"{data.name} ({len(data.test_labels)})" for data in datasets), "Mean"],
        iter_perturbation_rows(datasets, split_count),
    )
    print_table(
        "Kinect takes, MediaPipe clips",
        ["Action", "Clips", "Top-1", "Accepted and correct"],
        iter_mediapipe_rows(),
    )


if __name__ == "__main__":
    main()
