"""A tracker's faults: glitches, low confidence, guessed limbs and a tilted camera."""

import re
from dataclasses import replace
from itertools import compress

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from motorium import Pipeline
from motorium.application.recording_loader import RecordingLoader
from motorium.body import Joint, Motion, impute_joints
from motorium.body.camera_tilt import level_recording
from motorium.body.coordinate_frames import compute_chest_frame
from motorium.body.guessed_limbs import LegSupportMonitor, replace_guessed_limbs
from motorium.formats.skeleton_csv import format_skeleton_csv
from motorium.ingestion.tracking_corrector import TrackingCorrector
from motorium.messages import Objects
from motorium.trackers.confidence_gate import ConfidenceGate
from tests.helpers.recordings import generate_skeletons, to_motion, to_observations

SKELETONS = generate_skeletons(4, "wave", "kick", "bow")
FRAMES = to_observations(SKELETONS)
POINTS = np.array([frame.points for frame in FRAMES])
LOWER_LEGS = [Joint.LEFT_KNEE, Joint.LEFT_ANKLE, Joint.RIGHT_KNEE, Joint.RIGHT_ANKLE]


def compute_pitch_matrix(angle_deg):
    return Rotation.from_euler("y", angle_deg, degrees=True).as_matrix()


def correct_points(points, **fields):
    corrector = TrackingCorrector()
    frames = (replace(f, points=p, **fields) for f, p in zip(FRAMES, points, strict=True))
    return np.array([corrector.correct_observation(frame).points for frame in frames])


def list_moved_joints(pipeline, action):
    performance = pipeline.perform(action)
    return list(compress(performance.joint_names, np.ptp(performance.positions, axis=0) > 0.01))


def compute_trunk_error_deg(points):
    trunks = [p[:, Joint.NECK] - p[:, Joint.PELVIS] for p in (points, POINTS[: len(points)])]
    cosines = np.sum(np.prod([t / np.linalg.norm(t, axis=1)[:, None] for t in trunks], 0), axis=1)
    return np.degrees(np.arccos(np.nanmin(cosines).clip(max=1)))


@pytest.mark.parametrize("scale", [1, 1000])
def test_clean_level_stream_is_unchanged(scale):
    np.testing.assert_array_equal(correct_points(scale * POINTS), scale * POINTS)


@pytest.mark.parametrize("first_index", [0, 50])
@pytest.mark.parametrize("joint", [Joint.LEFT_WRIST, Joint.RIGHT_KNEE])
def test_impossible_bone_is_hidden(joint, first_index):
    points, glitch = POINTS.copy(), slice(first_index, first_index + 20)
    points[glitch, joint] += [1.5, 0, 0]
    actual = correct_points(points)
    assert np.isnan(actual[glitch, joint]).all()
    np.testing.assert_array_equal(actual[glitch.stop :], POINTS[glitch.stop :])


def test_jump_of_the_body_is_hidden_until_it_persists():
    points = POINTS.copy()
    points[50:53] += [3, 0, 0]
    points[100:] += [3, 0, 0]
    actual = correct_points(points)
    assert np.isnan(actual[[50, 51, 52, 100], Joint.NECK]).all()
    np.testing.assert_array_equal(actual[53:100], POINTS[53:100])
    np.testing.assert_array_equal(actual[110:], points[110:])


@pytest.mark.parametrize("angles_deg", [(0, 15), (0, -30), (20, 25)])
def test_tilt_is_corrected_from_the_first_frame_unless_the_person_is_placed(angles_deg):
    tilted = POINTS @ Rotation.from_euler("xy", angles_deg, degrees=True).as_matrix()
    assert compute_trunk_error_deg(correct_points(tilted)[:90]) < 10
    np.testing.assert_array_equal(correct_points(tilted, placed=True), tilted)
    stored = level_recording(Motion(np.arange(len(tilted)), tilted))
    assert compute_trunk_error_deg(stored.points[:90]) < 10


@pytest.mark.parametrize("hidden_joints", [[], LOWER_LEGS])
@pytest.mark.parametrize(("lean_frame_count", "delay_frame_count"), [(20, 15), (150, 60)])
def test_person_who_enters_leaning_is_level_soon_after_straightening_up(
    hidden_joints, lean_frame_count, delay_frame_count
):
    points = np.repeat(POINTS[:1], len(POINTS), axis=0)
    pelvis, upper_body = points[0, Joint.PELVIS], slice(Joint.NECK, Joint.LEFT_HIP)
    leaning_pose = (points[0, upper_body] - pelvis) @ compute_pitch_matrix(30) + pelvis
    points[:lean_frame_count, upper_body] = leaning_pose
    points[:, hidden_joints] = np.nan
    actual = correct_points(points)
    assert compute_trunk_error_deg(actual[:1]) < 25
    trunks = [p[:, Joint.NECK] - p[:, Joint.PELVIS] for p in (actual, points)]
    np.testing.assert_allclose(
        *(t[lean_frame_count + delay_frame_count :] for t in trunks), atol=1e-9
    )


@pytest.mark.parametrize("angle_deg", [-30, 30])
def test_waist_up_view_is_leveled_unless_there_are_objects(angle_deg):
    tilted = POINTS @ compute_pitch_matrix(angle_deg)
    tilted[:, LOWER_LEGS] = np.nan
    assert compute_trunk_error_deg(correct_points(tilted)) < 10
    stored = level_recording(Motion(np.arange(90), tilted[:90]))
    assert compute_trunk_error_deg(stored.points) < 10
    cup = Objects(0.0, ("cup",), np.ones((1, 3)), np.zeros((1, 3)))
    np.testing.assert_array_equal(correct_points(tilted, objects=cup), tilted)


def test_late_tilt_estimate_moves_neither_the_chest_nor_the_objects_against_the_body():
    rotation = compute_pitch_matrix(30)
    frames = to_observations(replace(s, positions=s.positions @ rotation) for s in SKELETONS)
    corrector, necks = TrackingCorrector(), []
    for index, frame in enumerate(frames[:150]):
        if index < 30:
            frame.points[Joint.LEFT_KNEE] = np.nan
        cup = Objects(frame.stamp, ("cup",), frame.points[[Joint.NECK]], np.zeros((1, 3)))
        actual = corrector.correct_observation(replace(frame, objects=cup))
        np.testing.assert_allclose(actual.objects.positions[0], actual.points[Joint.NECK])
        necks.append(actual.points[Joint.NECK])
    assert np.nanmax(np.linalg.norm(np.diff(necks, axis=0), axis=1)) < 0.06
    trunk = actual.points[Joint.NECK] - actual.points[Joint.PELVIS]
    assert trunk[2] > 0.98 * np.linalg.norm(trunk)


@pytest.mark.parametrize(
    ("confidences", "expected"),
    [
        ([0.9, 0.3, 0.1, 0, np.nan], [2, 3]),
        ([90, 30, 10], [2]),
        ([2, 1, 0], [1, 2]),
        ([0, 0], []),
        ([0.9, 0.1, np.inf], [1]),
    ],
)
def test_confidence_scale_is_inferred(confidences, expected):
    assert np.flatnonzero(ConfidenceGate().find_hidden(confidences)).tolist() == expected


@pytest.mark.parametrize(
    ("name", "high", "low"),
    [("score", 1, 0), ("confidence", "Medium", "Low"), ("conf", "93%", "5 %")],
)
def test_confidence_columns_hide_joints(tmp_path, name, high, low):
    sides = ("left_shoulder", "right_shoulder", "left_elbow")
    rows = [f"2,0.2,1.4,{high}", "2,-0.2,1.4,unknown", f"2,0.2,1.1,{low}"]
    wide = ",".join(["time", *(f"{j}_{key}" for j in sides for key in ("x", "y", "z", name))])
    wide += "".join(f"\n{time},{','.join(rows)}" for time in (0, 0.1))
    long = f"time,joint,x,y,z,{name}"
    long += "".join(
        f"\n{t},{j},{row}" for t in (0, 0.1) for j, row in zip(sides, rows, strict=True)
    )
    for text in (wide, long):
        (tmp_path / "take.csv").write_text(text)
        frame, _ = RecordingLoader().iter_observations(tmp_path / "take.csv")
        assert np.isfinite(frame.points[:, 0]).sum() == 2


@pytest.mark.parametrize(("hip_drop_m", "is_guessed"), [(0, True), (0.2, False)])
def test_feet_that_rise_under_still_hips_are_guessed_but_a_squat_is_not(hip_drop_m, is_guessed):
    motion = impute_joints(to_motion(SKELETONS[:90]))
    motion.points[40:, [Joint.LEFT_ANKLE, Joint.RIGHT_ANKLE], 2] += 0.2
    motion.points[40:, :, 2] -= hip_drop_m
    points = replace_guessed_limbs(motion).points
    leg_heights_m = points[:, Joint.LEFT_HIP, 2] - points[:, Joint.LEFT_ANKLE, 2]
    assert (np.ptp(leg_heights_m) < 0.01) == is_guessed
    live_points = np.array(list(map(LegSupportMonitor().filter_points, motion.points)))
    assert np.isnan(live_points[:, Joint.LEFT_KNEE, 0]).sum() == 50 * is_guessed


@pytest.mark.parametrize(("pivot", "is_guessed"), [(Joint.NECK, False), (Joint.HEAD, True)])
def test_face_that_rolls_in_place_is_guessed_but_a_head_tilt_is_not(pivot, is_guessed):
    motion = impute_joints(to_motion(SKELETONS[:90]))
    points, face = motion.points, [Joint.HEAD, Joint.LEFT_EAR, Joint.RIGHT_EAR, Joint.NOSE]
    forward = compute_chest_frame(points)[:, 0]
    points[:, Joint.NOSE] = points[:, Joint.HEAD] + 0.1 * forward
    rolls = Rotation.from_rotvec(0.3 * np.sin(3 * motion.times)[:, None] * forward)
    for joint in face:
        points[:, joint] = points[:, pivot] + rolls.apply(points[:, joint] - points[:, pivot])
    assert np.isnan(replace_guessed_limbs(motion).points[:, face]).all() == is_guessed


@pytest.mark.slow
def test_hidden_legs_do_not_move_with_the_trunk(tmp_path):
    motion = to_motion(generate_skeletons(1, "bow"))
    motion.points[10:, [Joint.LEFT_KNEE, Joint.LEFT_ANKLE]] = np.nan
    (tmp_path / "bow.csv").write_text(format_skeleton_csv(motion))
    pipeline = Pipeline(tmp_path / "memory")
    pipeline.teach("bow", tmp_path / "bow.csv")
    assert not [name for name in list_moved_joints(pipeline, "bow") if "hip" in name]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("file_name", "still_joints"),
    [("glitch.csv", "left_"), ("ros1_azure_b_arm_raises.bag", "hip|knee|ankle|waist|neck")],
)
def test_real_faults_move_no_idle_limb(data_directory, tmp_path, file_name, still_joints):
    pipeline = Pipeline(tmp_path)
    pipeline.teach("gesture", data_directory / "field" / file_name)
    moved_joints = list_moved_joints(pipeline, "gesture")
    assert "right_shoulder_pitch" in moved_joints
    assert not re.search(still_joints, " ".join(moved_joints))
