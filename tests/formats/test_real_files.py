"""Real files that other programs wrote."""

import numpy as np
import pytest

from motorium.application.recording_loader import RecordingLoader
from motorium.body import Joint
from motorium.errors import RecordingError

MONGO_LAYOUT = """
axes: left up away
unit: mm
names: {SHOL: left_shoulder, SHOR: right_shoulder, ELBL: left_elbow, ELBR: right_elbow,
        HIPL: left_hip, HIPR: right_hip}
columns:
  x: message.joints.{joint}.crd[0]
  y: message.joints.{joint}.crd[1]
  z: message.joints.{joint}.crd[2]
"""
KINECT_LAYOUT = """
base: kinect_v2_25
columns: {time: 1, time_unit: 100ns, x: 2, y: 3, z: 4, stride: 4}
"""
WIDE_IMAGE_LAYOUT = """
base: mediapipe_33
columns: {x: "L{joint}_x", y: "L{joint}_y", z: "L{joint}_z"}
"""
LONG_IMAGE_LAYOUT = """
base: mediapipe_33
columns: {joint: landmark_id, x: x_normalized, y: y_normalized, z: z_relative}
"""


@pytest.fixture
def load_file(data_directory, tmp_path):
    def load_observations(name, layout="", fps=None):
        (tmp_path / "layout.yaml").write_text(layout)
        loader = RecordingLoader(layout=layout and tmp_path / "layout.yaml", fps=fps)
        return list(loader.iter_observations(data_directory / "field" / name))

    return load_observations


@pytest.mark.parametrize(
    ("name", "layout", "fps", "duration_s"),
    [
        ("mediapipe_long_a_world.csv", "", 30, 110 / 30),
        ("trc_a_pose2sim.trc", "", None, 99 / 60),
        ("kinect2_a_headerless_wave.csv", KINECT_LAYOUT, None, 5.2),
        ("mongo_export_crd_columns.csv", MONGO_LAYOUT, None, 62.9),
    ],
    ids=["joint_rows", "trc", "no_header", "templates"],
)
def test_file_gives_upright_adult(load_file, caplog, name, layout, fps, duration_s):
    frames = load_file(name, layout, fps)
    assert frames[-1].stamp - frames[0].stamp == pytest.approx(duration_s, abs=0.05)
    heights = [f.points[Joint.LEFT_SHOULDER, 2] - f.points[Joint.LEFT_HIP, 2] for f in frames]
    assert 0.35 < np.nanmedian(heights) < 0.6
    assert caplog.text == ""


def test_ros1_bag_has_two_arm_raises(load_file):
    points = np.array([frame.points for frame in load_file("ros1_azure_b_arm_raises.bag")])
    wrists = points[:, [Joint.LEFT_WRIST, Joint.RIGHT_WRIST], 2].max(axis=1)
    is_raised = wrists > points[:, Joint.LEFT_SHOULDER, 2]
    assert np.count_nonzero(np.diff(is_raised.astype(int), prepend=0) == 1) == 2


@pytest.mark.parametrize(
    ("name", "layout", "fps", "pattern"),
    [
        ("mediapipe_image_a_L0_x.csv", WIDE_IMAGE_LAYOUT, 30, "image landmarks"),
        ("mediapipe_long_b_image.csv", LONG_IMAGE_LAYOUT, None, "image landmarks"),
        ("motive_a_skeleton.csv", "", None, "Unsupported format"),
        ("ntu_a_two_bodies.skeleton", "", None, "Unsupported format"),
    ],
    ids=["wide_image", "long_image", "motive", "ntu"],
)
def test_unusable_file_error_names_cause(load_file, name, layout, fps, pattern):
    with pytest.raises(RecordingError, match=pattern):
        load_file(name, layout, fps)


def test_advice_leads_to_a_layout_that_describes_the_file(load_file):
    with pytest.raises(RecordingError, match="describe the `columns`") as raised:
        load_file("mediapipe_image_a_L0_x.csv", fps=30)
    with pytest.raises(RecordingError, match="image landmarks"):
        load_file("mediapipe_image_a_L0_x.csv", str(raised.value).split("'")[-2], fps=30)
    with pytest.raises(RecordingError, match="`base: mediapipe_33`"):
        load_file("mediapipe_long_b_image.csv", LONG_IMAGE_LAYOUT.replace("base: mediapipe_33", ""))
