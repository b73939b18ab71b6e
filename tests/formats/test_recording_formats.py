"""Format selection, and the properties that all readers share. The files are synthetic."""

import os
import threading
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from motorium.body import Joint
from motorium.errors import RecordingError
from motorium.formats.recording_reader import read_skeletons
from motorium.ingestion.joint_ordering import reorder_joints
from motorium.messages import Skeleton
from motorium.trackers.input_config import InputConfig
from tests.helpers import recording_writers as writers
from tests.helpers.recordings import generate_skeletons

SKELETONS = [
    replace(skeleton, stamp=index / 30)
    for index, skeleton in enumerate(generate_skeletons(3, "wave")[:4])
]
WRITERS = {
    "wide.csv": writers.write_wide_csv,
    "rows.csv": writers.write_joint_rows,
    "take.trc": writers.write_trc,
    "take.c3d": writers.write_c3d,
}
OTHER_JOINT_NAMES = [joint.name.lower() for joint in Joint if "SHOULDER" not in joint.name]


@pytest.mark.parametrize("file_name", WRITERS)
@settings(max_examples=25)
@given(data=st.data())
def test_written_skeletons_are_read_back(tmp_path_factory, file_name, data):
    others = data.draw(st.lists(st.sampled_from(OTHER_JOINT_NAMES), unique=True))
    names = tuple(data.draw(st.permutations(["left_shoulder", "right_shoulder", *others])))
    generator = np.random.default_rng(data.draw(st.integers(0, 1000)))
    positions = generator.uniform(-5, 5, (data.draw(st.integers(1, 5)), len(names), 3))
    positions[generator.random(positions.shape[:2]) < 0.2] = np.nan
    expected = [Skeleton(index / 30, names, frame) for index, frame in enumerate(positions)]
    path = tmp_path_factory.getbasetemp() / file_name
    WRITERS[file_name](path, expected)
    for actual, skeleton in zip(read_skeletons(path), expected, strict=True):
        assert actual.stamp == pytest.approx(skeleton.stamp)
        np.testing.assert_allclose(reorder_joints(actual), reorder_joints(skeleton), atol=1e-6)


@pytest.mark.parametrize("file_name", WRITERS)
@given(st.integers(0, 1200), st.integers(0, 8), st.binary(max_size=8), st.booleans())
def test_corrupt_file_gives_skeletons_or_recording_error(
    tmp_path_factory, file_name, offset, length, insertion, is_truncated
):
    path = tmp_path_factory.getbasetemp() / file_name
    WRITERS[file_name](path, SKELETONS)
    content = path.read_bytes()
    length = len(insertion) if file_name.endswith("c3d") else length  # Keeps the blocks aligned.
    tail = b"" if is_truncated else content[offset + length :]
    path.write_bytes(content[:offset] + insertion + tail)
    try:
        assert all(len(s.joint_names) == len(s.positions) for s in read_skeletons(path))
    except RecordingError as error:
        assert error.path == path


@pytest.mark.parametrize("new_name", ["renamed", "renamed.dat", "renamed.CSV"])
@pytest.mark.parametrize("file_name", WRITERS)
def test_content_selects_reader_whatever_the_suffix(tmp_path, file_name, new_name):
    WRITERS[file_name](tmp_path / new_name, SKELETONS)
    assert len(list(read_skeletons(tmp_path / new_name))) == len(SKELETONS)


def test_csv_is_read_from_pipe(tmp_path):
    os.mkfifo(path := tmp_path / "pipe")
    threading.Thread(target=writers.write_wide_csv, args=(path, SKELETONS), daemon=True).start()
    assert len(list(read_skeletons(path))) == len(SKELETONS)


@pytest.mark.parametrize(
    ("file_name", "content", "format_name"),
    [
        ("take.json", b'["time", "x"]', "JSON"),
        ("take.txt", b'[\n {"time": 0}]', "JSON"),
        ("take.csv", b'<?xml version="1.0"?>', "XML"),
        ("take.csv", b"PK\x03\x04\xff", "ZIP or Excel"),
        ("take.csv", b"Format Version,1.23\nFrame,Time (Seconds),X,X\n", "OptiTrack Motive CSV"),
        ("take.skeleton", b"50\n2\n", ".skeleton"),
        ("take.npy", b"\x93NUMPY", ".npy"),
        ("take", b"", "no suffix"),
    ],
)
def test_other_format_is_rejected_with_supported_ones(tmp_path, file_name, content, format_name):
    (tmp_path / file_name).write_bytes(content)
    pattern = rf"Unsupported format \({format_name}\).*CSV.*rosbag2.*ROS 1.*BVH.*TRC.*C3D.*video"
    with pytest.raises(RecordingError, match=pattern):
        list(read_skeletons(tmp_path / file_name))


def test_option_without_effect_is_reported(tmp_path, caplog):
    writers.write_trc(tmp_path / "take.trc", SKELETONS)
    list(read_skeletons(tmp_path / "take.trc", InputConfig(fps=25)))
    assert "--fps has no effect on the format TRC" in caplog.text
