from dataclasses import replace

import pytest

from motorium.body import Motion
from motorium.errors import RecordingError
from motorium.recognition import extract_motion_take
from tests.helpers.recordings import generate_skeletons, to_motion

FRAMES = generate_skeletons(7, "bow", pause=3)
BOW = to_motion(FRAMES)


def test_idle_frames_are_outside_bounds_but_remain_in_recording():
    take = extract_motion_take("bow", BOW)
    assert take.start == pytest.approx(3, abs=0.35)
    assert take.end == pytest.approx(BOW.times[-1] - 3, abs=0.35)
    assert len(take.recording) == len(BOW)


def test_explicit_bounds_are_not_trimmed():
    take = extract_motion_take("bow", BOW, 2, 7)
    assert (take.start, take.end) == pytest.approx((2, 7), abs=0.05)


@pytest.mark.parametrize(
    ("recording", "message"),
    [
        (BOW.crop(0, 2.5), r"Too little motion: .* m < 0\.08 m"),
        (BOW.crop(4, 4.1), r"must be 0\.2 to 120 s"),
        (BOW.crop(50, 60), "No person is tracked"),
        (replace(BOW, times=BOW.times * 1000), "in seconds"),
        (replace(BOW, points=BOW.points[..., [2, 1, 0]] * [1, 1, 0]), "z must point up"),
    ],
)
def test_invalid_take_is_rejected(recording, message):
    with pytest.raises(RecordingError, match=message):
        extract_motion_take("bow", recording)


def test_misplaced_first_frames_are_outside_the_bounds():
    points = BOW.points.copy()
    points[:4, :, 2] *= -1
    take, expected = (extract_motion_take("bow", x) for x in (Motion(BOW.times, points), BOW))
    assert (take.start, take.end) == pytest.approx((expected.start, expected.end), abs=0.1)
