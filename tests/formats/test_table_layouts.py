"""Tables with a row for each joint, and tables that a layout describes. They are synthetic."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from motorium.errors import RecordingError
from motorium.formats.recording_reader import read_skeletons
from motorium.trackers.input_config import InputConfig
from motorium.trackers.joint_layout import JointLayout

JOINTS = "joints: [left_shoulder, right_shoulder]\n"
SHOULDER_COLUMNS = ",".join(f"{side}_shoulder_{axis}" for side in "lr" for axis in "xyz")
# A table, a layout and a frame rate. The last frame is at 0.5 s, at (1, 2, 3) and (4, 5, 6).
EQUIVALENT_TABLES = {
    "joint_rows": ("t,joint,x,y,z\n.5,LShoulder,1,2,3\n.5,RShoulder,4,5,6", "", None),
    "joint_rows_in_cm": (
        "frame;landmark_id;landmark_name;z (cm);y (cm);x (cm)\n"
        "5;0;l_shoulder;300;200;100\n5;1;r_shoulder;600;500;400",
        "",
        10,
    ),
    "numbered_joint_rows": ("time,keypoint,x,y,z\n.5,2,4,5,6\n.5,1,1,2,3", JOINTS, None),
    "own_time_in_each_row": (
        "frame,time,joint,x,y,z\n1,.5,l_shoulder,1,2,3\n1,.501,r_shoulder,4,5,6",
        "",
        None,
    ),
    "described_joint_rows": (
        "Zeit (ms),Teil,a,b,c\n500,0,1,2,3\n500,1,4,5,6",
        JOINTS + "columns: {time: Zeit (ms), joint: Teil, x: a, y: b, z: c}",
        None,
    ),
    "joint_rows_without_header": (
        "0,.5,1,2,3\n1,.5,4,5,6",
        JOINTS + "columns: {joint: 1, time: 2, x: 3, y: 4, z: 5}",
        None,
    ),
    "templates": (
        "time,j.SL.c[0],j.SL.c[1],j.SL.c[2],j.SR.c[0],j.SR.c[1],j.SR.c[2]\n.5,1,2,3,4,5,6",
        "names: {SL: left_shoulder, SR: right_shoulder}\n"
        "columns: {x: 'j.{joint}.c[0]', y: 'j.{joint}.c[1]', z: 'j.{joint}.c[2]'}",
        None,
    ),
    "stride": (
        "5000000,1,2,3,9,4,5,6,9",
        JOINTS + "columns: {time: 1, time_unit: 100ns, x: 2, y: 3, z: 4, stride: 4}",
        None,
    ),
    "planes_without_time": (
        "title\n0 0 0 0 0 0\n1  4 2 5 3 6",
        JOINTS + "columns: {x: 1, y: 3, z: 5, stride: 1, skip_lines: 1, delimiter: ' '}",
        2,
    ),
    "positions": (
        "tick,f,e,d,c,b,a\n1,6,5,4,3,2,1",
        "columns: {frame: tick, positions: {l_shoulder: [a, b, c], r_shoulder: [d, e, f]}}",
        2,
    ),
    "fps_selects_frame_column": (f"frame,timestamp,{SHOULDER_COLUMNS}\n1,77,1,2,3,4,5,6", "", 2),
}


def read_table(directory, text, layout="", fps=None):
    (directory / "take.csv").write_text(text)
    (directory / "layout.yaml").write_text(layout)
    config = InputConfig(layout=layout and directory / "layout.yaml", fps=fps)
    return list(read_skeletons(directory / "take.csv", config))


def get_shoulders(skeleton):
    indices = [skeleton.joint_names.index(f"{side}_shoulder") for side in ("left", "right")]
    return skeleton.positions[indices]


@pytest.mark.parametrize("name", EQUIVALENT_TABLES)
def test_equivalent_tables_give_one_skeleton(tmp_path, name):
    skeleton = read_table(tmp_path, *EQUIVALENT_TABLES[name])[-1]
    assert skeleton.stamp == pytest.approx(0.5)
    np.testing.assert_allclose(get_shoulders(skeleton), [[1, 2, 3], [4, 5, 6]])


def test_fps_without_frame_numbers_names_time_column(tmp_path, caplog):
    [skeleton] = read_table(tmp_path, f"timestamp,{SHOULDER_COLUMNS}\n7,1,2,3,4,5,6", fps=2)
    assert skeleton.stamp == 7
    assert "--fps has no effect, since the file has the time column 'timestamp'" in caplog.text


def test_joint_rows_of_several_people_with_hidden_joints(tmp_path):
    rows = [
        "time,person,joint,x,y,z,visibility",
        *("0,a,l_shoulder,1,1,1,1", "0,b,l_shoulder,2,2,2,1"),
        *("0,a,r_shoulder,3,3,3,0.1", "0,b,r_shoulder,4,4,4,1"),
        *("1,,,,,,", "2,a,r_shoulder,5,5,5,1"),
    ]
    skeletons = read_table(tmp_path, "\n".join(rows))
    assert [(s.stamp, s.person_id) for s in skeletons] == [(0, "a"), (0, "b"), (2, "a")]
    x_values = [get_shoulders(skeleton)[:, 0] for skeleton in skeletons]
    np.testing.assert_array_equal(x_values, [[1, np.nan], [2, 4], [np.nan, 5]])


def test_joint_that_first_appears_late_is_read(tmp_path):
    rows = [f"{time},{side}_shoulder,1,2,3" for time in range(400) for side in "lr"]
    skeletons = read_table(tmp_path, "\n".join(["time,joint,x,y,z", *rows, "399,nose,7,8,9"]))
    assert skeletons[-1].positions[skeletons[-1].joint_names.index("nose")].tolist() == [7, 8, 9]


@pytest.mark.parametrize("first_name", ["NOSE", "n0se"])
def test_joint_rows_select_layout_despite_one_odd_name(tmp_path, first_name):
    names = JointLayout.load("mediapipe_33").joint_names
    rows = "".join(f"\n{time},{name},1,2,3" for time in range(3) for name in names)
    skeletons = read_table(tmp_path, "time,joint,x,y,z" + rows.replace("nose", first_name, 1))
    assert skeletons[0].input_convention.layout == "mediapipe_33"


def test_base_layout_provides_defaults(tmp_path):
    (tmp_path / "layout.yaml").write_text("base: vnect_21\nunit: cm")
    layout, base = JointLayout.load(tmp_path / "layout.yaml"), JointLayout.load("vnect_21")
    assert (layout.canonical_names, layout.axes) == (base.canonical_names, base.axes)
    assert layout.unit == "cm"


@pytest.mark.parametrize(
    ("rows", "pattern"),
    [
        ("0,l_shoulder,1,2,3\n1,l_shoulder,1,2,3\n0,r_shoulder,1,2,3", "Sort the rows by time"),
        ("0,nose,1,2,3\n0,nose,4,5,6", "line 3: A second row for joint 'nose'"),
        ("0,0,1,2,3\n0,1,1,2,3", "give the tracker's layout"),
        ("\n".join(f"0,j{i},1,2,3" for i in range(1001)), "1001 joints; the limit is 1000"),
    ],
    ids=["sorted_by_joint", "two_people", "numbers", "limit"],
)
def test_malformed_joint_rows_error_names_cause(tmp_path, rows, pattern):
    with pytest.raises(RecordingError, match=pattern):
        read_table(tmp_path, f"time,joint,x,y,z\n{rows}")


@pytest.mark.parametrize(
    ("layout", "pattern"),
    [
        ("base: kinect", "base must be one of"),
        ("columns: {time: 1, x: a, y: b, z: c}", "all by name or all by number"),
        ("columns: {x: 1, y: 2}", "given together"),
        ("columns: {x: 1, y: 2, z: 3}", "either stride or joint"),
        ("columns: {x: a, y: b, z: c}", "must each contain {joint}"),
        ("columns: {skip_lines: 2}", "require column numbers"),
        ("columns: {time_unit: week}", "one of ns, 100ns"),
        ("columns: {x: 1, y: 2, z: 3, stride: 3}", "requires the order of 'joints'"),
        (JOINTS + "columns: {x: 1, y: 2, z: 3, stride: 2}", "column '3' for two coordinates"),
        (JOINTS + "columns: {x: 0, y: 1, z: 2, stride: 3}", "column '0'; the columns are 1 to 7"),
        (JOINTS + "columns: {x: 1, y: 2, z: 3, stride: 3}", "no time column; give --fps"),
        ("columns: {time: clock}", "no header row with a 'clock' column"),
    ],
)
def test_invalid_description_error_names_cause(tmp_path, layout, pattern):
    with pytest.raises(RecordingError, match=pattern):
        read_table(tmp_path, "0,1,2,3,4,5,6", layout)


@settings(max_examples=40)
@given(st.permutations(range(9)), st.sampled_from(",;\t |"), st.integers(0, 3))
def test_layout_describes_any_order_of_columns(tmp_path_factory, order, delimiter, skip_count):
    time, *numbers = (order.index(value) + 1 for value in range(7))
    positions = f"{{l_shoulder: {numbers[:3]}, r_shoulder: {numbers[3:]}}}"
    keys = f'time: {time}, delimiter: "{delimiter}", skip_lines: {skip_count}'
    text = "title\n" * skip_count + delimiter.join(map(str, order))
    layout = f"columns: {{{keys}, positions: {positions}}}"
    [skeleton] = read_table(tmp_path_factory.getbasetemp(), text, layout)
    assert (skeleton.stamp, get_shoulders(skeleton).ravel().tolist()) == (0, [1, 2, 3, 4, 5, 6])


@given(
    st.sampled_from([table for table in EQUIVALENT_TABLES.values() if table[1]]),
    st.integers(0, 150),
    st.integers(0, 6),
    st.text("{}[]:,'019 xyz-", max_size=4),
)
def test_corrupt_layout_gives_skeletons_or_recording_error(
    tmp_path_factory, table, offset, length, insertion
):
    text, layout, fps = table
    offset %= len(layout)
    layout = layout[:offset] + insertion + layout[offset + length :]
    try:
        assert len(read_table(tmp_path_factory.getbasetemp(), text, layout, fps)) <= 2
    except RecordingError as error:
        assert error.path
