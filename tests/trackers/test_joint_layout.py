import itertools
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.protocol import PRECOG
from benchmarks.robustness import compute_rates
from benchmarks.support.simulated_trackers import simulate_tracker
from motorium.application.recording_loader import RecordingLoader
from motorium.body import Joint, find_joint, impute_joints
from motorium.errors import InvalidArgumentError, RecordingError
from motorium.pipeline import Pipeline
from motorium.recognition import ColumnRecognizer
from motorium.resources import get_config_path
from motorium.trackers.input_config import InputConfig
from motorium.trackers.joint_layout import JointLayout, get_axes_rotation, get_builtin_layouts
from motorium.utils.yaml_io import format_yaml, parse_yaml
from tests.helpers.recordings import generate_skeletons, to_motion
from tests.helpers.tracker_messages import LIMB_JOINTS, REFERENCE_LAYOUTS, to_tracker_layout

WAVE = impute_joints(to_motion(generate_skeletons(9, "wave"))).crop(0, 0.5)
CUSTOM_LAYOUT = """\
Axes: [left, up, forward]
unit: CM
joints: [A, B, no, right_shoulder]
names: {a: left_shoulder, B: right shoulder, no: head}
"""


def write_csv(path, header, rows):
    path.write_text("\n".join(",".join(map(str, row)) for row in [header, *rows]))
    return path


def test_builtin_layouts_are_right_handed_with_expected_joint_count():
    assert set(get_builtin_layouts()) == {*REFERENCE_LAYOUTS, "ros4hri"}
    for name, (joint_count, *_) in REFERENCE_LAYOUTS.items():
        assert len(get_builtin_layouts()[name].joint_names) == joint_count
        assert np.linalg.det(get_axes_rotation(get_builtin_layouts()[name].axes)) == 1
    assert JointLayout.load("Kinect-V2-25") is get_builtin_layouts()["kinect_v2_25"]


@pytest.mark.parametrize("name", ["left_wrist", "WristLeft", "WRIST_LEFT", "l_wrist", "L Wrist"])
def test_tracker_spellings_resolve_to_joint(name):
    assert find_joint(name) is Joint.LEFT_WRIST


@pytest.mark.parametrize("name", get_builtin_layouts())
def test_builtin_layout_passes_file_validation(tmp_path, name):
    entries = parse_yaml(get_config_path("layouts.yaml").read_bytes(), as_text=True)
    (tmp_path / "custom.yaml").write_text(format_yaml(entries[name]))
    custom, builtin = JointLayout.load(tmp_path / "custom.yaml"), JointLayout.load(name)
    for field in ("joint_names", "joint_aliases", "axes", "unit"):
        assert getattr(custom, field) == getattr(builtin, field)


@pytest.mark.slow
def test_reading_with_builtin_layout_does_not_import_pydantic(tmp_path):
    names = [f"{axis}{index}" for index in range(17) for axis in "xyz"]
    path = write_csv(tmp_path / "take.csv", ["time", *names], [[0, *range(len(names))]])
    script = """import pathlib, sys
from motorium.formats.recording_reader import read_skeletons
from motorium.trackers.input_config import InputConfig
[_] = read_skeletons(pathlib.Path(sys.argv[1]), InputConfig(layout="coco_17"))
assert "pydantic" not in sys.modules"""
    subprocess.run([sys.executable, "-c", script, path], check=True)


@pytest.mark.parametrize("parameter", ["layout", "axes", "unit"])
def test_invalid_option_is_an_invalid_argument(parameter):
    with pytest.raises(InvalidArgumentError) as raised:
        InputConfig(**{parameter: "unknown"}).resolve_layout()
    assert (raised.value.parameter, raised.value.value) == (parameter, "unknown")


def test_custom_layout_maps_names_axes_and_unit(tmp_path):
    (tmp_path / "custom.yaml").write_text(CUSTOM_LAYOUT)
    layout = JointLayout.load(tmp_path / "custom.yaml")
    skeleton = layout.build_skeleton(0, np.array([[10.0, 150, 200]] * 4))
    assert skeleton.joint_names == ("left_shoulder", "right_shoulder", "head", "")
    np.testing.assert_allclose(skeleton.positions[0], [2, 0.1, 1.5])


@pytest.mark.parametrize(
    ("text", "pattern"),
    [
        ("", "at least one of the keys"),
        ("joint: [a]", "unknown key 'joint'"),
        ("joints: a", "key 'joints': .* list"),
        ("joints: [head]", "must include left_shoulder"),
        ("joints: [head, Head]", "two entries for head"),
        ("names: {a: tail}", "key 'names.a': input should be one of .*, got 'tail'"),
        ("axes: up down left", "one each of"),
        ("unit: feet", "one of m, cm, mm"),
        (f"joints: [{'a,' * 1001}]", "at most 1000"),
        ("joints: " + "[" * 50, "nested"),
        ("#" * 200_000, "the limit is 100,000"),
    ],
    ids=range(11),
)
def test_malformed_layout_error_names_cause(tmp_path, text, pattern):
    (tmp_path / "custom.yaml").write_text(text)
    with pytest.raises(RecordingError, match=f"custom.yaml: .*{pattern}"):
        JointLayout.load(tmp_path / "custom.yaml")


@given(
    st.integers(0, len(CUSTOM_LAYOUT)), st.integers(0, 20), st.text("[]{}:,-?&*! \nab", max_size=6)
)
def test_corrupt_file_gives_layout_or_recording_error(tmp_path_factory, offset, length, insertion):
    path = tmp_path_factory.getbasetemp() / "custom.yaml"
    path.write_text(CUSTOM_LAYOUT[:offset] + insertion + CUSTOM_LAYOUT[offset + length :])
    try:
        layout = JointLayout.load(path)
    except RecordingError as error:
        assert "custom.yaml" in str(error)
    else:
        assert len(layout.canonical_names) == len(layout.joint_names)


@pytest.mark.parametrize(
    ("template", "start", "time_column", "tick_rate"),
    [("{1}{0}", 0, "frame", 30), ("joint_{0}_{1}", 1, "Time (ms)", 1000), ("kp{0}.{1}", 0, "t", 1)],
)
def test_csv_with_numbered_joints_needs_layout(tmp_path, template, start, time_column, tick_rate):
    names = itertools.starmap(template.format, itertools.product(range(start, start + 21), "xyz"))
    frames = zip(WAVE.times * tick_rate, WAVE.points, strict=True)
    rows = [[time, *to_tracker_layout(points, "vnect_21").flat] for time, points in frames]
    file = write_csv(tmp_path / "take.csv", [time_column, *names], rows)
    motion = RecordingLoader(layout="vnect_21", fps=30).load_motion(file)
    np.testing.assert_allclose(motion.times, WAVE.times)
    np.testing.assert_allclose(motion.points[:, LIMB_JOINTS], WAVE.points[:, LIMB_JOINTS])
    with pytest.raises(RecordingError, match="give the tracker's layout"):
        RecordingLoader(fps=30).load_motion(file)


def test_csv_with_person_column_and_unit_suffix_is_read(tmp_path):
    names = [f"{joint.name} {axis} (mm)" for joint in LIMB_JOINTS for axis in "xyz"]
    rows = [
        [time, person_id, *(1000 * points[LIMB_JOINTS] + 1000 * person_id).flat]
        for time, points in zip(WAVE.times, WAVE.points, strict=True)
        for person_id in (0, 1)
    ]
    file = write_csv(tmp_path / "take.csv", ["time", "person", *names], rows)
    for person_id in (0, 1):
        motion = RecordingLoader(person="1" * person_id).load_motion(file)
        np.testing.assert_allclose(
            motion.points[:, LIMB_JOINTS], WAVE.points[:, LIMB_JOINTS] + person_id
        )


def test_mediapipe_landmark_files_need_only_fps(data_directory, tmp_path):
    directory = data_directory / "mediapipe"
    pipeline = Pipeline(tmp_path, fps=25)
    with pytest.raises(RecordingError, match="give --fps"):
        Pipeline(tmp_path).teach("wave", directory / "wave1_1.csv")
    for action in ("wave1", "wave2"):
        # MediaPipe has the first frames of wave2_1.csv upside down.
        pipeline.teach(action, directory / f"{action}_1.csv")
    assert pipeline.recognize(directory / "wave2_2.csv").best == "wave2"
    assert pipeline.recognize(directory / "wave2_4.csv").action == "wave2"


@pytest.mark.usefixtures("data_directory")
@pytest.mark.slow
def test_recognition_accuracy_transfers_across_layouts():
    def compute_accuracy(train_layout, test_layout):
        def train_recognizer(takes_by_action):
            return ColumnRecognizer(
                {
                    action: [simulate_tracker(take, train_layout) for take in takes]
                    for action, takes in takes_by_action.items()
                }
            )

        return compute_rates(
            PRECOG, lambda clip: simulate_tracker(clip, test_layout), 1, train_recognizer
        )[0]

    baseline = compute_accuracy("", "")
    layout_pairs = [("", "mediapipe_33"), ("smpl_24", "h36m_17"), ("zed_18", "")]
    for train_layout, test_layout in layout_pairs:
        assert compute_accuracy(train_layout, test_layout) > baseline - 5
