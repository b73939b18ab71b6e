"""`motorium check` on files."""

import json
import re
import shlex

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from motorium.application.recording_loader import RecordingLoader
from motorium.body import MIRROR_INDICES, Joint, Motion, impute_joints
from motorium.cli import main
from motorium.errors import RecordingError
from motorium.formats.skeleton_csv import format_skeleton_csv
from motorium.utils.take_label import TakeLabel
from tests.helpers.recordings import generate_skeletons, to_motion
from tests.helpers.tracker_messages import MESSAGE_FACTORY, OPTICAL_ROTATION

WAVE = impute_joints(to_motion(generate_skeletons(9, "wave")))


@pytest.fixture
def run_check(tmp_path, capsys):
    def check_points(points, *argv, times=WAVE.times):
        (tmp_path / "take.csv").write_text(format_skeleton_csv(Motion(times, points)))
        assert main(["check", str(tmp_path / "take.csv"), *argv]) == 0
        output = capsys.readouterr().out
        return json.loads(output) if "--json" in argv else output

    return check_points


@pytest.fixture
def standing_points(data_directory):
    """Points of a real person who is standing in most frames."""
    frames = RecordingLoader().iter_observations(data_directory / "actions/utkinect/s01_e01.csv")
    return np.array([frame.points for frame in frames])[: 3 * len(WAVE) : 3]


def test_check_reports_rate_gaps_and_missing_joints(run_check):
    mask = (WAVE.times < 1) | (WAVE.times > 1.6)
    report = run_check(WAVE.points[mask], "--json", times=WAVE.times[mask])
    assert report["rate"] == pytest.approx(30, abs=1)
    assert report["gaps"] == pytest.approx([0.63], abs=0.05)
    assert (report["unit"], report["up"], report["problems"]) == ("m", "+z", [])
    upper = np.where(np.arange(len(Joint))[:, None] < 9, WAVE.points, np.nan)
    assert "never seen: left_hip, left_knee" in run_check(upper)
    assert "time must be in seconds" in run_check(WAVE.points, times=WAVE.times * 1000)


@pytest.mark.parametrize("handedness", [1, -1])
@pytest.mark.parametrize("up", ["+x", "-x", "+y", "-y", "-z"])
def test_suggested_axes_and_unit_correct_the_input(run_check, standing_points, up, handedness):
    target = np.eye(3)["xyz".index(up[1])] * int(up[0] + "1")
    rotation = Rotation.from_rotvec(
        np.cross([0, 0, 1], target) * np.pi / 2 + [np.pi * (up == "-z"), 0, 0]
    )
    points = 1000 * (standing_points * [1, handedness, 1]) @ rotation.as_matrix().T
    report = run_check(points, "--json")
    assert (report["up"], report["unit"], report["swapped"]) == (up, "mm", handedness < 0)
    [axes] = re.findall("axes '(.*)'", report["problems"][0])
    assert run_check(points, "--json", "--axes", axes, "--unit", "mm")["problems"] == []


def test_swapped_sides_are_detected(run_check, standing_points):
    assert "left and right fit the body" in run_check(standing_points)
    assert "Left and right look swapped" in run_check(standing_points[:, MIRROR_INDICES])


def test_suggested_sensor_pose_levels_tilted_camera(run_check):
    tilt = Rotation.from_euler("xy", [0.1, 0.45]).as_matrix()
    points = (WAVE.points - [0, 0, 1.8]) @ tilt
    [advice] = re.findall(r"tilted 2\d degrees down.* give (.*)", run_check(points))
    pose = np.array(shlex.split(advice)[1].split(), float)
    np.testing.assert_allclose(pose, [0, 0, 1.8, 0.1, 0.45, 0], atol=0.08)
    assert "looks level" in run_check(points, *shlex.split(advice))


def test_suggested_sensor_pose_keeps_skeleton_hip_centred(run_check):
    centred = WAVE.points - WAVE.points[:, :1]
    tilted = centred @ Rotation.from_euler("y", 0.45).as_matrix()
    [advice] = re.findall("give (--sensor-pose .*)", run_check(tilted))
    report = run_check(tilted, "--json", *shlex.split(advice))
    assert report["hip_centred"] and report["tilt"] < 3


def test_few_straight_frames_of_a_bow_do_not_count_as_tilt(run_check):
    points, rotation = WAVE.points.copy(), Rotation.from_euler("y", 1.2).as_matrix()
    points[3:, [Joint.LEFT_ANKLE, Joint.RIGHT_ANKLE]] = np.nan
    points[:3] = points[:3] @ rotation
    assert run_check(points, "--json")["tilt"] < 10


@pytest.mark.parametrize("first_joint", [Joint.HEAD, Joint.LEFT_SHOULDER])
def test_upper_body_gives_up_axis_but_no_tilt(run_check, standing_points, first_joint):
    upper = np.full_like(standing_points, np.nan)
    upper[:, first_joint : Joint.LEFT_HIP] = standing_points[:, first_joint : Joint.LEFT_HIP]
    report = run_check(upper @ OPTICAL_ROTATION.T, "--json")
    assert (report["up"], report["tilt"]) == ("-y", None)
    assert "'right down away'" in report["problems"][0]
    assert (
        run_check(upper @ OPTICAL_ROTATION.T, "--json", "--axes", "right down away")["problems"]
        == []
    )


def test_sitting_is_not_tilt_and_two_raised_hands_give_no_side(run_check):
    seated = WAVE.points.copy()
    for side in ("LEFT", "RIGHT"):
        hip, knee, ankle = (Joint[f"{side}_{name}"] for name in ("HIP", "KNEE", "ANKLE"))
        seated[:, knee] = seated[:, hip] + [0.45, 0, 0]
        seated[:, ankle] = seated[:, knee] - [0, 0, 0.45]
    seated[:, Joint.LEFT_WRIST] = seated[:, Joint.LEFT_SHOULDER] + [0, 0, 0.05]
    report = run_check(seated, "--json")
    assert report["tilt"] < 10 and report["raised"] is None


def test_loader_warns_of_input_that_would_cause_missed_actions(tmp_path, standing_points, caplog):
    def read_warnings(points):
        caplog.clear()
        (tmp_path / "take.csv").write_text(format_skeleton_csv(Motion(WAVE.times, points)))
        assert list(RecordingLoader().iter_observations(tmp_path / "take.csv"))
        return caplog.text

    assert read_warnings(standing_points) == ""
    assert "look swapped" in read_warnings(standing_points[:, MIRROR_INDICES])
    assert read_warnings(WAVE.points @ Rotation.from_euler("y", 0.45).as_matrix()) == ""  # Leveled.
    scrambled = WAVE.points.copy()
    scrambled[:, Joint.LEFT_WRIST] = scrambled[:, Joint.RIGHT_ANKLE]
    with pytest.raises(RecordingError, match="check the layout"):
        read_warnings(scrambled)
    with pytest.raises(RecordingError, match="never upright"):
        read_warnings(
            np.where(
                np.arange(len(Joint))[:, None] < 9, standing_points @ OPTICAL_ROTATION.T, np.nan
            )
        )


def test_label_outside_recording_reports_file_time_range(tmp_path):
    file = tmp_path / "take.csv"
    file.write_text(format_skeleton_csv(Motion(WAVE.times - WAVE.times[0] + 1.7e9, WAVE.points)))
    with pytest.raises(RecordingError, match=r"no frame from 1\.00 .* runs from 1700000000\.00"):
        RecordingLoader().load_takes([TakeLabel(file, "wave", "", 1, 2)])


def test_check_reports_people_and_layout_of_bag(tmp_path, capsys):
    entries = []
    for stamp, points in zip(WAVE.times[:30], WAVE.points, strict=False):
        people = {4: points, 5: points + 1} if stamp > 0.5 else {4: points}
        entries.append(("/s", stamp, MESSAGE_FACTORY.build_azure_markers(stamp, people)))
    main(["check", str(MESSAGE_FACTORY.write_bag(tmp_path / "bag", entries)), "--json"])
    report = json.loads(capsys.readouterr().out)
    assert (report["layout"], report["up"], report["followed"]) == ("azure_32", "-y", "4")
    assert list(report["people"]) == ["4", "5"]
