from dataclasses import replace

import numpy as np
import pytest

from motorium.body import Joint
from motorium.errors import RecordingError
from motorium.ingestion import PersonSelector
from motorium.messages import Skeleton
from tests.helpers.recordings import to_observations


def make_skeleton(stamp, person_id="a", wrist=(1.0, 2.0, 3.0)):
    names = ("Right Shoulder", "tail", "left_wrist", "left_shoulder")
    positions = np.array([(1, 0, 1), (9, 9, 9), wrist, (1, 1, 1)], float)
    return Skeleton(stamp, names, positions, person_id)


def get_stamps_and_restarts(frames):
    return [(frame.stamp, frame.restart) for frame in frames]


def test_joints_are_ordered_by_name():
    [frame] = to_observations([make_skeleton(0)])
    assert frame.points[Joint.LEFT_WRIST].tolist() == [1, 2, 3]
    assert np.isfinite(frame.points[:, 0]).sum() == 3


@pytest.mark.parametrize("wrist", [(0, 0, 0), (1, np.nan, 1), (np.inf, 1, 1), (1e30, 0, 0)])
def test_invalid_positions_become_nan(wrist):
    [frame] = to_observations([make_skeleton(0, wrist=wrist)])
    assert np.isnan(frame.points[Joint.LEFT_WRIST]).all()


def test_second_person_is_selected_only_after_person_timeout():
    frames = to_observations(map(make_skeleton, [0, 0, 0.5, 1.2, 2], "ababb"))
    assert get_stamps_and_restarts(frames) == [(0, True), (0.5, False), (2, True)]


def test_repeated_stamp_is_dropped_and_earlier_stamp_restarts():
    frames = to_observations(map(make_skeleton, [5, 5, 6, 1]))
    assert get_stamps_and_restarts(frames) == [(5, True), (6, False), (1, True)]


def test_empty_frame_advances_time():
    frames = to_observations([make_skeleton(0), Skeleton(0.1, (), np.empty((0, 3)))])
    assert frames[1].stamp == 0.1
    assert np.isnan(frames[1].points).all()


def test_unequal_name_and_position_counts_are_rejected():
    with pytest.raises(RecordingError, match="1 joint names but 4 positions"):
        PersonSelector(1.0).process_skeleton(replace(make_skeleton(0), joint_names=("head",)))


def test_reordered_message_does_not_restart_stream():
    frames = to_observations(map(make_skeleton, [5, 5.1, 5, 5.2]))
    assert get_stamps_and_restarts(frames) == [(5, True), (5.1, False), (5.2, False)]


def test_person_id_selects_that_person_immediately_and_exclusively():
    selector = PersonSelector(1.0)
    assert selector.process_skeleton(make_skeleton(0))
    selector.person_id = "b"
    assert selector.process_skeleton(make_skeleton(0.1, "b")).restart
    assert selector.process_skeleton(make_skeleton(60)) is None
