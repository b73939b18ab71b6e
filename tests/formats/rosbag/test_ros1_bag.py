"""ROS 1 bags. They are synthetic."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from motorium.errors import RecordingError
from motorium.formats.recording_reader import read_skeletons
from motorium.trackers.input_config import InputConfig
from tests.helpers.recording_writers import write_ros1_bag
from tests.helpers.recordings import generate_skeletons

SKELETONS = [replace(s, stamp=s.stamp + 100) for s in generate_skeletons(2, "wave")[:3]]


@pytest.fixture(scope="module")
def bag(tmp_path_factory):
    """The path of a bag, and the options to read it."""
    directory = tmp_path_factory.mktemp("ros1")
    write_ros1_bag(directory / "take.bag", SKELETONS)
    (directory / "layout.yaml").write_text(f"joints: [{', '.join(SKELETONS[0].joint_names)}]")
    return directory / "take.bag", InputConfig(layout=directory / "layout.yaml")


def test_poses_and_header_stamps_are_read(bag):
    for actual, expected in zip(read_skeletons(*bag), SKELETONS, strict=True):
        assert actual.stamp == pytest.approx(expected.stamp)
        np.testing.assert_array_equal(actual.positions, expected.positions)


def test_unfinished_bag_error_advises_reindexing(bag, tmp_path):
    path, config = bag
    (tmp_path / "take.bag.active").write_bytes(path.read_bytes()[:6000])
    with pytest.raises(RecordingError, match=r"Cannot read the ROS 1 bag.*rosbag reindex"):
        list(read_skeletons(tmp_path / "take.bag.active", config))


@settings(max_examples=30)
@given(st.floats(0, 1), st.binary(min_size=1, max_size=4))
@pytest.mark.slow
def test_corrupt_bag_gives_skeletons_or_recording_error(bag, fraction, replacement):
    path, config = bag
    content, corrupt_path = bytearray(path.read_bytes()), path.with_stem("corrupt")
    offset = int(fraction * len(content))
    content[offset : offset + len(replacement)] = replacement
    corrupt_path.write_bytes(content)
    try:
        assert len(list(read_skeletons(corrupt_path, config))) <= len(SKELETONS)
    except RecordingError as error:
        assert error.path == corrupt_path
