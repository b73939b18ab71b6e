import numpy as np
import pytest

from motorium.body import Joint, Motion, impute_joints
from motorium.memory import MemoryStore
from motorium.recognition import ColumnRecognizer, QualityIssue, extract_motion_take
from motorium.recognition.training.quality import assess_take, find_suppressed_actions
from tests.helpers.recordings import generate_skeletons, to_motion
from tests.recognition.motion_fixtures import (
    generate_motion,
    generate_static_pose,
    generate_take,
    to_seated_motion,
)

WAVES = [generate_take(seed, "wave") for seed in (1, 2)]


def assess_new_take(name, take, **existing):
    takes = {**existing, name: [*existing.get(name, []), take]}
    return assess_take(ColumnRecognizer(takes), name, take, existing.get(name, []))


def generate_occluded_wave(joints):
    motion = generate_take(3, "wave")
    motion.crop(1.5, 2.3).points[:, joints] = np.nan
    return motion


@pytest.mark.parametrize(
    ("name", "take"),
    [
        ("wave", generate_take(3, "wave")),
        ("wave", to_seated_motion(generate_take(3, "wave"))),
        ("wave", generate_occluded_wave(Joint.LEFT_ANKLE)),
        ("left wave", generate_take(3, "wave").mirror()),
        ("bow", generate_take(3, "bow")),
        ("point", generate_static_pose(3, "point")),
    ],
)
def test_good_take_has_no_issue(name, take):
    assert str(assess_new_take(name, take, wave=WAVES)) == "good"


@pytest.mark.parametrize("take", [generate_take(3, "wave"), generate_static_pose(3, "point")])
def test_first_take_has_no_issue(take):
    assert str(assess_new_take("first", take)) == "good"


@pytest.mark.parametrize(
    ("joints", "expected_name"), [(Joint.RIGHT_WRIST, "right wrist"), (slice(None), "person")]
)
def test_tracking_dropout_names_joint_or_person(joints, expected_name):
    report = assess_new_take("wave", generate_occluded_wave(joints))
    assert str(report).startswith(f"tracking of the {expected_name} is lost for 0.")


def test_small_displacement_is_insufficient_motion():
    motion = generate_take(3, "wave").crop(1.1, 9)
    rest = impute_joints(motion).points[-1]
    small_motion = Motion(motion.times, rest + 0.11 * (motion.points - rest))
    assert list(assess_new_take("wave", small_motion).flaws) == [QualityIssue.INSUFFICIENT_MOTION]


def test_different_motion_with_same_name_is_outlier():
    assert list(assess_new_take("wave", generate_take(3, "kick"), wave=WAVES).flaws) == [
        QualityIssue.OUTLIER
    ]


def test_same_motion_or_pose_with_different_name_is_confusable():
    assert (
        str(assess_new_take("hello", generate_take(3, "wave"), wave=WAVES))
        == "confusable with 'wave'"
    )
    pose = assess_new_take(
        "there", generate_static_pose(3, "point"), point=[generate_static_pose(1, "point")]
    )
    assert str(pose) == "confusable with 'point'"


def test_take_with_additional_actions_is_outlier():
    recording = to_motion(generate_skeletons(4, "wave", "kick", "bow", "cheer", pause=2.2))
    waves = [to_motion(generate_skeletons(seed, "wave", pause=0.1)) for seed in (1, 2, 3)]
    assert QualityIssue.OUTLIER in assess_new_take("wave", recording, wave=waves).flaws


@pytest.mark.slow
def test_counter_examples_of_taught_action_suppress_only_that_action(writable_memory):
    store = MemoryStore(writable_memory)
    assert find_suppressed_actions(store.read()) == []
    counter_examples = [
        extract_motion_take("stretch", generate_motion(seed, "bow"), counter_example=True)
        for seed in (1, 2, 3)
    ]
    assert find_suppressed_actions(store.add_takes(counter_examples)) == ["bow"]
