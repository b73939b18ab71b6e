import numpy as np

from motorium.trackers.video.flip_filter import FlipFilter

FRAME_RATE_HZ = 25


def filter_headings(headings_deg):
    flip_filter = FlipFilter()
    angles = np.radians(headings_deg)
    axes = np.column_stack([np.cos(angles), np.sin(angles), 0 * angles])
    return [flip_filter.accept_frame(i / FRAME_RATE_HZ, axis) for i, axis in enumerate(axes)]


def test_transient_flip_is_rejected():
    assert filter_headings([0, 5, 175, 170, 0]) == [True, True, False, False, True]


def test_continuous_rotation_is_accepted():
    assert all(filter_headings(np.arange(0, 360, 25)))


def test_persistent_flip_is_eventually_accepted():
    assert filter_headings([0, *[180] * 11])[-1]
