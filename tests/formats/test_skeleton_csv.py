import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from motorium.body import Joint
from motorium.errors import InvalidArgumentError, RecordingError
from motorium.formats.recording_reader import read_skeletons
from motorium.formats.skeleton_csv import format_skeleton_csv
from motorium.trackers.input_config import InputConfig
from motorium.trackers.joint_layout import JointLayout
from tests.helpers.recordings import generate_skeletons, to_motion

WAVE = to_motion(generate_skeletons(7, "wave")).crop(0, 2)
CSV_TEXT = format_skeleton_csv(WAVE)
HEADER, BODY = CSV_TEXT.split("\n", 1)
SHOULDER_COLUMNS = ",".join(f"{side}_shoulder_{axis}" for side in "lr" for axis in "xyz")
DIALECTS = {
    "canonical": CSV_TEXT,
    "bom_and_crlf": "\ufeff" + CSV_TEXT.replace("\n", "\r\n"),
    "tabs": CSV_TEXT.replace(",", "\t"),
    "spaces": CSV_TEXT.replace(",", ", "),
    "decimal_comma": CSV_TEXT.replace(",", ";").replace(".", ","),
    "empty_cells_and_rows": CSV_TEXT.replace("\n", ",,\n\n,,,\n"),
    "title": "Take 3, by the window\n\n" + CSV_TEXT,
    "upper_case": HEADER.upper().replace("_", " ") + "\n" + BODY,
    "quoted": "\n".join('"' + line.replace(",", '","') + '"' for line in CSV_TEXT.splitlines()),
    "reversed": "\n".join(",".join(line.split(",")[::-1]) for line in CSV_TEXT.splitlines()),
    "metadata_rows": "Time,12:30\nFrame,30\n" + CSV_TEXT,
    "unit_row": f"{HEADER}\ns{',(m)' * HEADER.count(',')}\n{BODY}",
    "field_paths": re.sub("_([xyz])\\b", r".position.\1", HEADER) + "\n" + BODY,
}


def read_motion(directory, text, **options):
    path = directory / "take.csv"
    path.write_bytes(text.encode())
    return to_motion(read_skeletons(path, InputConfig(**options)))


@pytest.mark.parametrize("dialect", DIALECTS)
def test_dialects_give_identical_motion(tmp_path, dialect):
    motion = read_motion(tmp_path, DIALECTS[dialect])
    np.testing.assert_array_equal(motion.times, WAVE.times)
    np.testing.assert_array_equal(motion.points, WAVE.points)


@pytest.mark.parametrize(
    ("column_name", "times"),
    [
        ("timestamp", ("1700000000000", "1700000000250")),
        ("%time", ("1700000000000000000", "1700000000250000000")),
        ("timestamp_usec", ("1700000000000000", "1700000000250000")),
        ("time", ("2023-11-14 22:13:20", "2023-11-14T22:13:20.250Z")),
        ("time", ("1700000000", "2023-11-14T23:13:20.250+01:00")),
    ],
)
def test_unix_times_are_read_in_any_unit(tmp_path, column_name, times):
    rows = [f"{column_name},{SHOULDER_COLUMNS}", *(f"{time},0,1,1,0,-1,1" for time in times)]
    motion = read_motion(tmp_path, "\n".join(rows))
    assert motion.times == pytest.approx([1.7e9, 1.7e9 + 0.25], abs=1e-6)


def test_layout_is_inferred_despite_orientation_and_id_columns(tmp_path):
    fields = ("x", "y", "z", "qx", "qy", "qz", "qw")
    joint_names = JointLayout.load("azure_32").joint_names
    columns = [f"{joint}_{field}" for joint in joint_names for field in fields]
    (tmp_path / "take.csv").write_text(f"t,BodyId,{','.join(columns)}\n0,7{',1' * len(columns)}")
    [skeleton] = read_skeletons(tmp_path / "take.csv")
    assert (skeleton.input_convention.layout, skeleton.person_id) == ("azure_32", "7")


def test_landmark_with_low_visibility_is_masked(tmp_path):
    visibilities = [0.9, 0.1, 0, ""]
    rows = (f"{time},0,1,1,0,-1,1,0,0,2,{value}" for time, value in enumerate(visibilities))
    header = f"time,{SHOULDER_COLUMNS},nose_x,nose_y,nose_z,nose_visibility"
    motion = read_motion(tmp_path, "\n".join([header, *rows]))
    np.testing.assert_array_equal(motion.points[:, Joint.NOSE, 2], [2, np.nan, 2, 2])


@pytest.mark.parametrize(
    ("text", "pattern"),
    [
        ("", "no header row"),
        (CSV_TEXT.replace("left_wrist_z", "other"), "no column left_wrist_z"),
        (CSV_TEXT.replace("left_wrist_z", "left_wrist_y"), "two columns named"),
        (f"{HEADER}\n0.1,2\n", "this row has 2"),
        (f"{HEADER}\nsoon{BODY[BODY.index(',') :]}", "line 2: 'soon' is not a number"),
        (f"{HEADER}\n{BODY[BODY.index(',') :]}", "line 2: The time is missing"),
        ("time,joint,x,y,z\n0,nose,1,2,3\n", "a row for each joint"),
        (
            f"time,who,{SHOULDER_COLUMNS}\n0,a,2,1,1,2,0,1\n0,b,4,1,1,4,0,1\n",
            "line 3: A second person",
        ),
    ],
    ids=range(8),
)
def test_malformed_file_error_names_cause_and_path_once(tmp_path, text, pattern):
    with pytest.raises(RecordingError, match=pattern) as raised:
        read_motion(tmp_path, text)
    assert raised.value.path == tmp_path / "take.csv"
    assert str(raised.value).count("take.csv") == 1


def test_fps_out_of_range_is_an_invalid_argument(tmp_path):
    with pytest.raises(InvalidArgumentError, match=r"fps must be above 0 .*, got -1"):
        read_motion(tmp_path, f"frame,{SHOULDER_COLUMNS}\n0,0,1,1,0,-1,1", fps=-1)


@given(st.integers(0, 3000), st.integers(0, 40), st.text(max_size=8))
def test_corrupt_file_gives_frames_or_recording_error(tmp_path_factory, offset, length, insertion):
    text = CSV_TEXT[:offset] + insertion + CSV_TEXT[offset + length :]
    try:
        motion = read_motion(tmp_path_factory.getbasetemp(), text)
    except RecordingError as error:
        assert "take.csv" in str(error)
    else:
        assert len(motion) >= len(WAVE) - 2
