"""TRC and C3D files. They are synthetic."""

from dataclasses import replace

import c3d
import numpy as np
import pytest

from motorium.errors import RecordingError
from motorium.formats.recording_reader import read_skeletons
from motorium.messages import Skeleton
from motorium.trackers.input_config import InputConfig
from tests.helpers.recording_writers import write_c3d, write_trc

WRITERS = {"trc": write_trc, "c3d": write_c3d}


def write_markers(directory, suffix, labels, frame_count=3):
    """Write a file in which marker `i` is at (i + 1, 2, 3) m."""
    positions = np.array([[index + 1.0, 2, 3] for index in range(len(labels))])
    skeleton = Skeleton(0.0, tuple(labels), positions)
    path = directory / f"take.{suffix}"
    WRITERS[suffix](path, [replace(skeleton, stamp=index / 30) for index in range(frame_count)])
    return path


def get_x_by_joint(skeleton):
    return dict(zip(skeleton.joint_names, skeleton.positions[:, 0].round(6).tolist(), strict=True))


@pytest.mark.parametrize("suffix", WRITERS)
def test_prefix_identifies_person_and_props_are_ignored(tmp_path, suffix):
    labels = ["box:top", "Ana:LSHO", "Ben:RShoulder", "Ana:RSHO", "Ben:LShoulder", "Ana:T10"]
    ana, ben = read_skeletons(write_markers(tmp_path, suffix, labels, frame_count=1))
    assert (ana.person_id, ben.person_id) == ("Ana", "Ben")
    assert get_x_by_joint(ana) == {"left_shoulder": 2, "right_shoulder": 4}
    assert get_x_by_joint(ben) == {"right_shoulder": 3, "left_shoulder": 5}


@pytest.mark.parametrize("suffix", WRITERS)
def test_layout_overrides_default_marker_of_one_joint(tmp_path, suffix):
    (tmp_path / "layout.yaml").write_text("names: {LSJC: left_shoulder}\nunit: cm")
    path = write_markers(tmp_path, suffix, ["LSHO", "RSHO", "LSJC"])
    skeleton = next(read_skeletons(path, InputConfig(layout=tmp_path / "layout.yaml")))
    assert get_x_by_joint(skeleton) == {"right_shoulder": 2, "left_shoulder": 3}


@pytest.mark.parametrize("suffix", WRITERS)
@pytest.mark.parametrize(
    ("labels", "pattern"),
    [
        (["M1", "LSHO"], r"No marker is right_shoulder \(the markers are M1, LSHO\).*--layout"),
        (["LSHO", "RSHO", "LSHO"], "denote the joint left_shoulder"),
    ],
)
def test_missing_or_repeated_marker_is_named(tmp_path, suffix, labels, pattern):
    with pytest.raises(RecordingError, match=pattern):
        list(read_skeletons(write_markers(tmp_path, suffix, labels)))


@pytest.mark.parametrize("suffix", WRITERS)
def test_truncated_file_is_read_with_warning(tmp_path, suffix, caplog):
    path = write_markers(tmp_path, suffix, ["LSHO", "RSHO"])
    content = path.read_bytes()
    path.write_bytes(content[: content.rindex(b"\n3\t")] if suffix == "trc" else content[:-5])
    assert len(list(read_skeletons(path))) == 2
    assert "may be truncated" in caplog.text


@pytest.mark.parametrize(
    ("old", "new", "pattern"),
    [
        ("\tmm\t", "\tin\t", "unit must be one of m, cm, mm, got 'in'"),
        ("T10\t", "\t", "line 5: Expected X, Y and Z for each of the 2 markers"),
        ("Frame#", "Index", "line 4: Expected Frame# and Time"),
        ("\t3000.0\t", "\t", "line 7: The header has 11 cells; this row has 8"),
    ],
)
def test_malformed_trc_error_names_cause(tmp_path, old, new, pattern):
    path = write_markers(tmp_path, "trc", ["T10", "LSHO", "RSHO"])
    path.write_text(path.read_text().replace(old, new))
    with pytest.raises(RecordingError, match=pattern):
        list(read_skeletons(path))


def test_trc_may_be_separated_by_spaces(tmp_path):
    path = write_markers(tmp_path, "trc", ["LSHO", "RSHO"])
    path.write_text(path.read_text().replace("\t", "  "))
    assert get_x_by_joint(next(read_skeletons(path))) == {"left_shoulder": 1, "right_shoulder": 2}


def test_marker_count_is_limited(tmp_path):
    with pytest.raises(RecordingError, match="1001 joints; the limit is 1000"):
        list(read_skeletons(write_markers(tmp_path, "trc", [f"M{i}" for i in range(1001)])))


@pytest.mark.filterwarnings("ignore:No analog data")
def test_c3d_of_scaled_integers_is_read(tmp_path):
    writer = c3d.Writer(point_rate=50, point_scale=0.5, point_units="cm")
    points = np.array([[100, 20, 140, 0, 0], [100, -20, 140, -1, 0]], np.float32)
    writer.add_frames([(points, np.empty((0, 0)))] * 2)
    writer.set_point_labels(["LSHO", "RSHO"])
    with (tmp_path / "take.c3d").open("wb") as file:
        writer.write(file)
    _, skeleton = read_skeletons(tmp_path / "take.c3d")
    assert skeleton.stamp == 0.02
    np.testing.assert_allclose(skeleton.positions, [[1, 0.2, 1.4], [np.nan] * 3])


@pytest.mark.slow
def test_c3d_is_read_beyond_frame_limit_of_its_header(tmp_path, caplog):
    path = write_markers(tmp_path, "c3d", ["LSHO", "RSHO"], frame_count=1)
    content = bytearray(path.read_bytes())
    content[8:10] = b"\xff\xff"  # The header's last frame.
    path.write_bytes(content + content[-32:] * 65_999)
    assert sum(1 for _ in read_skeletons(path)) == 66_000
    assert caplog.text == ""
