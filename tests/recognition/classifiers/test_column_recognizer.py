"""Classification of synthetic clips, and of real recordings."""

from functools import cache

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from benchmarks import robustness
from benchmarks.protocol import DATASETS, load_clip, load_takes_by_action, scale_motion_speed
from motorium.body import Joint, Motion
from motorium.demo.synthetic_person import SYNTHETIC_ACTIONS
from motorium.recognition import ColumnRecognizer
from tests.recognition.motion_fixtures import (
    generate_motion,
    generate_static_pose,
    generate_take,
    spot_action_names,
    to_seated_motion,
    to_walking_motion,
    train_recognizer,
)

pytestmark = pytest.mark.slow

TEST_SEEDS = range(10, 14)  # Synthetic subjects that are not in any training set.


@cache
def get_shared_recognizer():
    return train_recognizer(*SYNTHETIC_ACTIONS, "nod")


@given(st.floats(0.3, 3), st.floats(0, 360), st.floats(-500, 500), st.floats(0, 2e9))
def test_result_is_invariant_to_scale_heading_translation_and_time_offset(
    scale, heading, offset, time_offset
):
    motion = generate_motion(10, "wave")
    rotated = motion.points @ Rotation.from_euler("z", heading, degrees=True).as_matrix()
    result = get_shared_recognizer().recognize(
        Motion(motion.times + time_offset, scale * rotated + offset)
    )
    assert result.action == "wave"
    assert result.confidence == pytest.approx(
        get_shared_recognizer().recognize(motion).confidence, abs=0.01
    )


@given(
    st.sampled_from(list(SYNTHETIC_ACTIONS)),
    st.integers(10, 99),
    st.floats(5, 120),
    st.floats(0.5, 2),
)
def test_best_action_is_invariant_to_frame_rate_and_speed(action, seed, rate, speed):
    motion = scale_motion_speed(generate_motion(seed, action, rate=rate / speed), speed)
    assert get_shared_recognizer().recognize(motion).best == action


@given(st.integers(0, 2**32), st.floats(0, 0.9))
def test_noise_with_missing_joints_gives_low_confidence(seed, missing_fraction):
    rng = np.random.default_rng(seed)
    points = rng.normal(size=(12, len(Joint), 3)) * rng.choice([0, 1e-6, 1, 1e6])
    points[1:-1][rng.random((10, len(Joint))) < missing_fraction] = np.nan
    result = get_shared_recognizer().recognize(
        Motion(np.cumsum(rng.uniform(0.03, 0.5, 12)), points)
    )
    assert 0 <= result.confidence < 0.5


@pytest.mark.parametrize(
    "stance",
    [to_seated_motion, to_walking_motion, lambda motion: to_walking_motion(motion, speed=0)],
)
@pytest.mark.parametrize("training_seeds", [(1,), (1, 2, 3)])
def test_arm_gesture_is_recognized_in_other_stances(stance, training_seeds):
    recognizer = train_recognizer(*SYNTHETIC_ACTIONS, seeds=training_seeds)
    for seed in TEST_SEEDS:
        assert recognizer.recognize(stance(generate_motion(seed, "wave"))).action == "wave"
        stream = stance(generate_motion(seed, "wave", pause=4))
        assert spot_action_names(recognizer, stream) == ["wave"]


@pytest.mark.parametrize("training_seeds", [(1,), (1, 2, 3)])
def test_speed_variants_are_distinguished(training_seeds):
    touches = [generate_take(seed, "touch") for seed in training_seeds]
    slaps = [scale_motion_speed(generate_take(seed + 3, "touch"), 2.5) for seed in training_seeds]
    recognizer = ColumnRecognizer({"touch": touches, "slap": slaps})
    for seed in TEST_SEEDS:
        for name, speed in (("touch", 1), ("slap", 2.5)):
            motion = scale_motion_speed(generate_motion(seed, "touch"), speed)
            assert recognizer.recognize(motion).action == name
            assert spot_action_names(recognizer, motion) == [name]


@pytest.mark.parametrize("action", ["wave", "kick"])
def test_mirrored_actions_are_distinguished(action):
    recognizer = ColumnRecognizer(
        {"one": [generate_take(1, action)], "other": [generate_take(2, action).mirror()]}
    )
    for seed in TEST_SEEDS:
        for name, motion in (
            ("one", generate_motion(seed, action)),
            ("other", generate_motion(seed, action).mirror()),
        ):
            assert recognizer.recognize(motion).action == name
            assert spot_action_names(recognizer, motion) == [name]


@pytest.mark.parametrize("generate_example", [generate_static_pose, generate_take])
def test_static_poses_are_recognized_and_spotted(generate_example):
    poses = {pose: [generate_example(1, pose)] for pose in ("t_pose", "point")}
    recognizer = ColumnRecognizer({**poses, "wave": [generate_take(1, "wave")]})
    for seed in TEST_SEEDS:
        assert recognizer.recognize(generate_static_pose(seed, "point")).action == "point"
        assert recognizer.recognize(generate_motion(seed, "t_pose")).action == "t_pose"
        assert recognizer.recognize(generate_static_pose(seed, "hand_up")).action is None
    stream = generate_motion(10, "long_t_pose", "point", "t_pose", "t_pose")
    assert spot_action_names(recognizer, stream) == ["t_pose", "point", "t_pose", "t_pose"]
    seated = to_seated_motion(generate_motion(10, "point"))
    assert spot_action_names(recognizer, seated) == ["point"]


def test_counter_example_suppresses_false_positive_but_not_action():
    takes = {action: [generate_take(1, action)] for action in (*SYNTHETIC_ACTIONS, "touch")}
    stream = generate_motion(10, "lift")
    min_log_odds = -2  # The default threshold rejects this gesture even without a counter-example.
    assert spot_action_names(ColumnRecognizer(takes), stream, min_log_odds) == ["wave"]
    counter_example = generate_motion(4, "point", "lift", "nod", pause=3)
    recognizer = ColumnRecognizer(takes, [counter_example])
    assert spot_action_names(recognizer, stream, min_log_odds) == []
    assert recognizer.recognize(stream).action is None
    assert spot_action_names(recognizer, generate_motion(10, "touch", "wave")) == ["touch", "wave"]


def test_idle_motion_is_rejected():
    for seed in TEST_SEEDS:
        assert get_shared_recognizer().recognize(generate_motion(seed, pause=10)).action is None


def test_accuracy_on_real_data_increases_with_take_count(data_directory):
    def compute_accuracy(take_count):
        is_correct = []
        for dataset in DATASETS:
            takes = load_takes_by_action(dataset.load_training_splits(take_count)[0])
            recognizer = ColumnRecognizer(takes)
            for label in dataset.test_labels:
                is_correct.append(recognizer.recognize(load_clip(label)).best == label.action)
        return np.mean(is_correct)

    assert 0.72 <= compute_accuracy("1") < compute_accuracy("3") < compute_accuracy("all")
    assert compute_accuracy("3") >= 0.85


def test_unequal_take_counts_keep_accuracy_on_real_data(data_directory):
    single_take, three_takes = np.mean(
        [robustness.compute_imbalanced_accuracies(dataset, split_count=1) for dataset in DATASETS],
        axis=0,
    )
    assert single_take[0] >= 65 and three_takes[0] >= 80


@pytest.mark.parametrize("degradation", ["5 Hz", "10% joint dropout"])
def test_degraded_tracking_reduces_accuracy_by_at_most_five_points(data_directory, degradation):
    clean, degraded = (
        np.mean(
            robustness.compute_perturbed_accuracies(robustness.PERTURBATIONS[name], split_count=1)
        )
        for name in ("as recorded", degradation)
    )
    assert clean - degraded <= 5


def evaluate_open_set(dataset):
    """Train half of the actions, and classify all test clips.

    Returns:
        A row for each split and clip: (action is trained, top-1 is correct, confidence).
    """
    rows = []
    for seed, split in enumerate(dataset.load_training_splits("3")):
        trained_actions = robustness.sample_half_of_actions(dataset, seed)
        labels = [label for label in split if label.action in trained_actions]
        recognizer = ColumnRecognizer(load_takes_by_action(labels))
        for label in dataset.test_labels:
            result = recognizer.recognize(load_clip(label))
            is_trained = label.action in trained_actions
            rows.append((is_trained, result.best == label.action, result.confidence))
    return np.array(rows)


def test_confidence_is_calibrated_on_real_data(data_directory):
    _, is_correct, confidence = np.vstack([evaluate_open_set(dataset) for dataset in DATASETS]).T
    for low in (0, 1 / 3, 2 / 3):
        in_bin = (low <= confidence) & (confidence <= low + 1 / 3)
        assert is_correct[in_bin].mean() == pytest.approx(confidence[in_bin].mean(), abs=0.15)
