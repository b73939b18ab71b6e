import numpy as np
import pytest

from motorium.demo.synthetic_person import SYNTHETIC_ACTIONS
from motorium.recognition import PublishedRecognizer
from motorium.recognition.classifiers.published_recognizer import compute_joint_angles
from motorium.recognition.features.joint_layer import JointLayer
from tests.recognition.motion_fixtures import (
    generate_motion,
    generate_static_pose,
    generate_take,
    spot_action_names,
    train_recognizer,
)


def test_joint_angles_are_in_units_of_pi():
    angles = compute_joint_angles(JointLayer(generate_static_pose(1, "t_pose"))).mean(axis=0)
    elevation, lateral_angle, elbow = angles[4:6], angles[8:10], angles[12:14]
    np.testing.assert_allclose(
        [elevation, lateral_angle, elbow], [[0.5] * 2, [0, 1], [0] * 2], atol=0.1
    )


def test_hebbian_rule_updates_only_moving_joints():
    wave = generate_take(1, "wave")
    once, twice = (PublishedRecognizer({"wave": [wave] * n})._columns[0] for n in (1, 2))
    assert np.unique(once).tolist() == [0, 0.3]
    assert twice.max() == pytest.approx(0.3 + (1 - 0.3) * 0.3)
    elbows = once[:, 12:14].any(axis=2).mean(axis=0)
    assert elbows[0] < 0.3 < 0.6 < elbows[1]


@pytest.mark.parametrize("frame_step", [6, None])
def test_training_takes_are_recognized(frame_step):
    takes = {action: [generate_take(1, action)] for action in SYNTHETIC_ACTIONS}
    recognizer = PublishedRecognizer(takes, frame_step=frame_step)
    actual = [recognizer.recognize(takes[action][0]).action for action in SYNTHETIC_ACTIONS]
    assert actual == list(SYNTHETIC_ACTIONS)


def test_recognizer_supports_spotting():
    recognizer = train_recognizer(
        *SYNTHETIC_ACTIONS, seeds=[1], recognizer_class=PublishedRecognizer
    )
    assert "cheer" in spot_action_names(recognizer, generate_motion(1, "cheer"))
