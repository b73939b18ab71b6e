"""The plausibility check of files, `check` and live streams. The person is synthetic."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from benchmarks.plausibility import JOINT_NAMES, hide_lower_body, swap_elbow_and_ankle
from motorium.application.recording_loader import RecordingLoader
from motorium.body import Joint, impute_joints, is_tracked
from motorium.cli import main
from motorium.errors import RecordingError
from motorium.ingestion import IngestionStage, PersonSelector
from motorium.ingestion.stage import LIVE_CONFIG
from motorium.ingestion.stream_validator import StreamValidator
from motorium.messages import Skeleton
from tests.helpers.recording_writers import write_wide_csv
from tests.helpers.recordings import generate_skeletons, to_motion
from tests.helpers.tracker_messages import OPTICAL_ROTATION

POINTS = impute_joints(to_motion(generate_skeletons(9, "wave"))).points[:90]
TIMES = np.arange(len(POINTS)) / 30
_HIPS = POINTS[:, [Joint.LEFT_HIP, Joint.RIGHT_HIP]].mean(axis=1, keepdims=True)
IMAGE_POINTS = (POINTS - _HIPS) @ OPTICAL_ROTATION.T * [0.3, 0.4, 0.6] + [0.5, 0.55, 0]
SHUFFLED_INDICES = np.random.default_rng(0).permutation(len(TIMES))
INVALID_RECORDINGS = {
    "image": (TIMES, IMAGE_POINTS, "image landmarks.*pose_world_landmarks"),
    "image_in_pixels": (TIMES, IMAGE_POINTS * [640, 480, 640], "image landmarks"),
    "image_without_depth": (TIMES, IMAGE_POINTS * [640, 480, 0], "image landmarks"),
    "image_of_upper_body": (TIMES, hide_lower_body(IMAGE_POINTS), "image landmarks"),
    "image_with_z_up": (TIMES, IMAGE_POINTS @ OPTICAL_ROTATION, "image landmarks"),
    "wrong_joint_order": (TIMES, swap_elbow_and_ankle(POINTS), "proportions are implausible"),
    "one_axis_in_cm": (TIMES, POINTS * [1, 1, 100], "proportions are implausible"),
    "y_up": (TIMES, POINTS[..., [1, 2, 0]], "never upright"),
    "newest_first": (TIMES[::-1], POINTS[::-1], "goes back repeatedly in the column 'time'"),
    "shuffled": (TIMES[SHUFFLED_INDICES], POINTS[SHUFFLED_INDICES], "sorted by time"),
    "days": (46_000 + TIMES / 86_400, POINTS, "not advance in the column 'time'.*time_unit: d"),
    "milliseconds": (1000 * TIMES, POINTS, "0.9 s apart in the column 'time'"),
}


def build_skeletons(times, points):
    return [Skeleton(t, JOINT_NAMES, p) for t, p in zip(times.tolist(), points, strict=True)]


def write_recording(directory, times, points):
    write_wide_csv(directory / "take.csv", build_skeletons(times, points))
    return directory / "take.csv"


@pytest.mark.parametrize("name", INVALID_RECORDINGS)
def test_loader_rejects_with_the_message_of_check(tmp_path, capsys, name):
    times, points, pattern = INVALID_RECORDINGS[name]
    path = write_recording(tmp_path, times, points)
    with pytest.raises(RecordingError, match=pattern) as raised:
        list(RecordingLoader().iter_observations(path))
    main(["check", str(path)])
    assert raised.value.message in "".join(capsys.readouterr())


def test_teaching_from_reversed_file_names_time_column(tmp_path):
    with pytest.raises(RecordingError, match="in the column 'time'"):
        RecordingLoader().load_motion(write_recording(tmp_path, TIMES[::-1], POINTS[::-1]))


@pytest.mark.parametrize(
    "options",
    [[], ["--unit", "cm"], ["--axes", "right down away"], ["--sensor-pose", "1 2 1 0 0.3 0"]],
)
def test_no_option_hides_image_landmarks_and_none_is_advised(tmp_path, capsys, options):
    main(["check", str(write_recording(tmp_path, TIMES, IMAGE_POINTS)), *options])
    output = capsys.readouterr().out
    assert "image landmarks" in output
    assert "give the" not in output and "--" not in output


@pytest.mark.parametrize(
    ("points", "expected"),
    [
        (1000 * POINTS[:20], "give the unit mm"),
        (np.concatenate([POINTS] * 4 + [POINTS[..., [1, 2, 0]]] * 14), "never upright"),
    ],
    ids=["short_file_in_mm", "lying_down_later"],
)
def test_loader_logs_each_lesser_problem_of_check(tmp_path, caplog, points, expected):
    path = write_recording(tmp_path, np.arange(len(points)) / 30, points)
    assert len(list(RecordingLoader().iter_observations(path))) == len(points)
    [problem] = RecordingLoader().compute_statistics(path).problems
    assert expected in problem.message and problem.message in caplog.text


def test_looping_recording_is_valid(tmp_path, caplog):
    path = write_recording(tmp_path, np.tile(TIMES, 4), np.concatenate([POINTS] * 4))
    assert len(list(RecordingLoader().iter_observations(path))) == 4 * len(TIMES)
    assert caplog.text == ""


@pytest.mark.parametrize("name", ["image", "wrong_joint_order"])
def test_live_person_is_hidden_until_stream_is_plausible(name):
    stage = IngestionStage(PersonSelector(1.0), LIVE_CONFIG)

    def count_tracked_frames(start_time, points):
        count = 0
        for index, skeleton in enumerate(build_skeletons(TIMES, points)):
            now = start_time + skeleton.stamp
            [observation] = stage.handle(replace(skeleton, stamp=now), now)
            count += is_tracked(observation.points)
            if index % 15 == 14:
                stage.tick(now)
        return count

    _, invalid_points, pattern = INVALID_RECORDINGS[name]
    assert count_tracked_frames(0, invalid_points) == 15
    assert pattern[:15] in stage.stream_diagnostics[0]
    assert count_tracked_frames(3, POINTS) == 0
    assert stage.stream_diagnostics == []
    assert count_tracked_frames(6, POINTS) == len(POINTS)


@settings(max_examples=40)
@given(
    scale=st.floats(0.45, 1.3),
    leg_scale=st.floats(0.6, 1.1),  # A toddler's legs are short for the trunk.
    heading_rad=st.floats(-3.2, 3.2),
    origin=st.tuples(*[st.floats(-3, 3)] * 3),
    noise_m=st.floats(0, 0.03),
    is_seated=st.booleans(),
    is_upper_body=st.booleans(),
)
def test_any_person_in_any_position_is_accepted(
    scale, leg_scale, heading_rad, origin, noise_m, is_seated, is_upper_body
):
    points = POINTS[:30].copy()
    for side in ("LEFT", "RIGHT"):
        hip, knee, ankle = (Joint[f"{side}_{name}"] for name in ("HIP", "KNEE", "ANKLE"))
        points[:, knee] = points[:, hip] + 0.42 * leg_scale * np.array(
            [is_seated, 0, is_seated - 1]
        )
        points[:, ankle] = points[:, knee] - [0, 0, 0.41 * leg_scale]
    points = hide_lower_body(points) if is_upper_body else points
    points = scale * points @ Rotation.from_euler("z", heading_rad).as_matrix() + origin
    validator, selector = StreamValidator(), PersonSelector(1.0)
    for skeleton in build_skeletons(TIMES[:30], np.random.default_rng(0).normal(points, noise_m)):
        validator.add_frame(skeleton, selector.process_skeleton(skeleton))
    validator.validate("Nobody is tracked.")
