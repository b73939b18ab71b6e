import pytest

from motorium.recognition import ColumnRecognizer
from tests.recognition.motion_fixtures import generate_static_pose, generate_take


@pytest.mark.parametrize(
    ("action", "expected_limbs"),
    [("wave", {"right_arm"}), ("kick", {"left_leg"}), ("cheer", {"left_arm", "right_arm"})],
)
def test_explanation_names_nearest_take_and_moving_limbs(action, expected_limbs):
    takes = [generate_take(1, "bow"), generate_take(2, action), generate_take(3, "nod")]
    explanation = ColumnRecognizer({"a": takes}).explain_match(generate_take(10, action), "a")
    assert (explanation.take_index, set(explanation.limbs)) == (1, expected_limbs)


def test_explanation_of_bow_names_torso_before_the_arms_that_it_carries():
    recognizer = ColumnRecognizer({"bow": [generate_take(1, "bow")]})
    assert recognizer.explain_match(generate_take(10, "bow"), "bow").limbs[0] == "torso"


def test_explanation_of_static_pose_names_its_active_limbs():
    recognizer = ColumnRecognizer({"point": [generate_static_pose(1, "point")]})
    explanation = recognizer.explain_match(generate_static_pose(10, "point"), "point")
    assert explanation.limbs == ("right_arm",)
