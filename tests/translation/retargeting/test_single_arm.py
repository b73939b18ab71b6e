"""A robot with one arm imitates whichever arm the person uses."""

from dataclasses import replace

import numpy as np
import pytest

from motorium.body import mirror_points
from motorium.robot.model import Robot
from motorium.translation import TranslationStage
from motorium.translation.retargeting.live_mirroring import MirroringTargetGenerator
from tests.helpers.recordings import generate_skeletons, to_motion, to_observations


@pytest.fixture(params=["left_arm", "right_arm"])
def one_armed_robot(robot, request):
    limbs = {request.param: robot.profile.limbs[request.param]}
    return Robot(replace(robot.profile, limbs=limbs, hands=None))


def test_taught_wave_of_either_hand_gives_the_same_path(one_armed_robot):
    stage, wave = TranslationStage(one_armed_robot), to_motion(generate_skeletons(1, "wave"))
    right, left = (stage.retarget(motion)[1].positions for motion in (wave, wave.mirror()))
    np.testing.assert_allclose(left, right, atol=1e-6)
    assert np.ptp(left, axis=0).max() > 1


@pytest.mark.parametrize("mirror", [False, True])
def test_live_mirroring_changes_to_the_raised_arm(one_armed_robot, mirror):
    generator = MirroringTargetGenerator(one_armed_robot, mirror)
    frames = to_observations(generate_skeletons(1, "wave"))
    for convert_points in (np.copy, mirror_points):
        observations = (replace(frame, points=convert_points(frame.points)) for frame in frames)
        offset_s = 100.0 * (convert_points is mirror_points)
        observations = (replace(frame, stamp=frame.stamp + offset_s) for frame in observations)
        targets = [generator.update(frame, frame.stamp) for frame in observations]
        assert max(target.positions[-1] for target in targets if target) > 1  # The elbow.
