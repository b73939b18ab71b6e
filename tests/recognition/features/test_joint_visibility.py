import numpy as np
import pytest

from motorium.body import Joint
from motorium.recognition import ColumnRecognizer
from motorium.recognition.features.joint_visibility import (
    JointVisibility,
    compute_visibility,
    mask_joints,
)
from tests.recognition.motion_fixtures import (
    generate_motion,
    generate_take,
    spot_action_names,
    to_walking_motion,
)

GESTURES = ("wave", "cheer", "beckon")
WITHOUT_LEGS = JointVisibility.HEAD | JointVisibility.HIPS | JointVisibility.ROOT_MOTION
PARTIAL_VISIBILITIES = [
    WITHOUT_LEGS,
    JointVisibility.HEAD | JointVisibility.ROOT_MOTION,
    JointVisibility.ROOT_MOTION,
    JointVisibility.ALL ^ JointVisibility.ROOT_MOTION,
]


def generate_masked_takes(visibility):
    return {
        action: [mask_joints(generate_take(seed, action), visibility) for seed in (1, 2)]
        for action in GESTURES
    }


@pytest.mark.parametrize("visibility", [JointVisibility.ALL, *PARTIAL_VISIBILITIES])
def test_visibility_is_recovered_from_masked_motion(visibility):
    assert compute_visibility(mask_joints(generate_motion(1, "bow"), visibility)) == visibility


def test_briefly_visible_legs_are_ignored():
    motion = generate_motion(1, "wave")
    motion.points[5:, [Joint.LEFT_KNEE, Joint.RIGHT_KNEE]] = np.nan
    assert compute_visibility(motion) == WITHOUT_LEGS


@pytest.mark.parametrize("visibility", PARTIAL_VISIBILITIES)
@pytest.mark.slow
def test_masking_takes_or_query_gives_same_result(visibility):
    full = ColumnRecognizer(generate_masked_takes(JointVisibility.ALL))
    partial = ColumnRecognizer(generate_masked_takes(visibility))
    for action in GESTURES:
        clip = generate_motion(9, action)
        result = full.recognize(mask_joints(clip, visibility))
        assert result.action == action
        assert result == partial.recognize(clip) == partial.recognize(mask_joints(clip, visibility))
    stream = generate_motion(9, *GESTURES)
    assert (
        spot_action_names(full, mask_joints(stream, visibility))
        == spot_action_names(partial, stream)
        == list(GESTURES)
    )


def test_leg_action_is_recognized_alongside_takes_without_legs():
    recognizer = ColumnRecognizer(
        generate_masked_takes(WITHOUT_LEGS) | {"kick": [generate_take(1, "kick")]}
    )
    assert spot_action_names(recognizer, generate_motion(9, "kick", "wave")) == ["kick", "wave"]
    assert recognizer.recognize(to_walking_motion(generate_motion(9, "wave"))).best == "wave"


def test_action_of_invisible_joints_gives_no_false_positive():
    recognizer = ColumnRecognizer(
        {"kick": [generate_take(1, "kick")], "wave": [generate_take(1, "wave")]}
    )
    stream = generate_motion(9, "wave", pause=4)
    assert spot_action_names(recognizer, mask_joints(stream, WITHOUT_LEGS)) == ["wave"]
