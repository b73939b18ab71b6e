"""The geometry and the text that RViz and the studio share."""

from dataclasses import replace

import numpy as np
import pytest

from motorium.messages import SeparationState
from motorium.rendering import scene_overlay
from motorium.robot.model import Robot
from motorium.robot.profile import KeepOutBox


def test_floor_box_is_the_floor_and_not_a_keep_out_box(robot):
    keep_out = {
        "wall": KeepOutBox((1.0, -1.0, 0.0), (1.2, 1.0, 2.0)),
        "floor": KeepOutBox((-2.0, -2.0, -0.5), (2.0, 2.0, -0.1)),
    }
    profile = replace(robot.profile, keep_out=keep_out, floor=None)
    np.testing.assert_allclose(
        scene_overlay.get_keep_out_boxes(profile), [[[1.1, 0, 1], [0.2, 2, 2]]]
    )
    assert scene_overlay.get_floor_height(profile) == -0.1


@pytest.mark.parametrize("floor", [None, -0.8])
def test_floor_height_is_that_of_the_profile(robot, floor):
    assert scene_overlay.get_floor_height(replace(robot.profile, keep_out={}, floor=floor)) == floor


@pytest.mark.parametrize(
    ("state", "expected"),
    [
        (SeparationState(1.0, "ann", 3.0), "Speed 100%"),
        (SeparationState(0.4, "ann", 0.82), "Speed 40%: person ann at 0.8 m"),
        (SeparationState(0.0, "7", -0.02), "Waiting for person 7 at 0.0 m"),
        (SeparationState(0.0), "Waiting for a person"),
    ],
)
def test_separation_text_names_scale_person_and_distance(state, expected):
    assert scene_overlay.format_separation_state(state) == expected


@pytest.mark.parametrize(("infers_floor", "expected"), [(True, 0.0), (False, None)])
def test_inferred_floor_is_drawn(robot, infers_floor, expected):
    profile = replace(robot.profile, keep_out={}, infers_floor=infers_floor)
    assert scene_overlay.find_floor_height(Robot(profile)) == pytest.approx(expected, abs=0.05)
