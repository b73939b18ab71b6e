"""Teaching in joint space, and the choice of the take that is performed. All data is synthetic."""

import logging
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from motorium import Pipeline
from motorium.body import Joint, Motion
from motorium.body.camera_tilt import build_tilt_rotation
from motorium.demo.synthetic_person import SyntheticPerson
from motorium.errors import MotoriumError, RecordingError
from motorium.formats.joint_recording import read_joint_recording
from motorium.formats.joint_samples import JointSamples
from motorium.formats.rosbag.storage import BagEntry, write_bag
from motorium.formats.trajectory_export import write_performance
from motorium.memory import MemoryStore
from motorium.memory.take_selection import find_performed_take_number
from motorium.messages import JointState
from motorium.recognition import ColumnRecognizer, RecognitionModel
from motorium.recognition.training.repetitions import find_repetitions
from motorium.robot.model import Robot
from motorium.robot.trajectory import Trajectory
from motorium.robot.urdf import UrdfDocument
from motorium.trackers.input_config import InputConfig
from motorium.translation import TranslationStage
from motorium.translation.joint_space import extract_joint_take, find_joint_path
from motorium.utils.array_math import normalize
from motorium.utils.take_label import TakeLabel
from tests.helpers.oracles import compute_playback_error

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def takes(tmp_path_factory):
    directory = tmp_path_factory.mktemp("takes")
    return [SyntheticPerson(seed).record_bag(directory / str(seed), ["wave"]) for seed in (1, 2)]


@pytest.fixture
def pipeline(tmp_path, takes):
    pipeline = Pipeline(tmp_path / "memory")
    pipeline.teach("wave", takes[0])
    return pipeline


def write_joint_states(path, motion):
    """Write each half of the joints in its own messages, on a clock far from zero."""
    names, entries = motion.joint_names, []
    for time in np.arange(-1, motion.duration + 1, 0.02):
        for half in (slice(10), slice(10, None)):
            state = JointState(1e9 + time, names[half], motion.sample(time)[0][half], np.empty(0))
            entries.append(BagEntry("/joint_states", time + 1, state))
    write_bag(path, entries)


@pytest.mark.parametrize("file_name", ["joints.csv", "trajectory", "states"])
def test_recorded_joints_are_played_back_within_5_mrad(pipeline, tmp_path, file_name):
    expected = pipeline.perform("wave", speed=0.6)
    (write_joint_states if file_name == "states" else write_performance)(
        tmp_path / file_name, expected
    )
    pipeline.teach("copy", tmp_path / file_name)
    assert compute_playback_error(expected, pipeline.perform("copy")) < 0.005


def test_joint_take_blends_and_chains_and_is_not_recognized(pipeline, tmp_path, takes):
    write_performance(tmp_path / "joints.csv", pipeline.perform("wave"))
    expected = pipeline.recognize(takes[1])
    pipeline.teach("copy", tmp_path / "joints.csv")
    assert pipeline.recognize(takes[1]) == expected
    pipeline.compose("both", ["copy", "wave"])
    assert [event.action for event in pipeline.spot(takes[1])] == ["wave"]
    peak = np.ptp(pipeline.perform("wave").positions, axis=0).max()
    for goal in ("both", "copy 0.5, wave 0.5"):
        assert np.ptp(pipeline.perform(goal).positions, axis=0).max() > 0.8 * peak


def test_joint_column_may_state_degrees(tmp_path):
    (tmp_path / "bend.csv").write_text("time,right_elbow (deg),left_elbow (rad)\n0,0,0\n2,90,1\n")
    names = ["right_elbow", "left_elbow"]
    recording = read_joint_recording(tmp_path / "bend.csv", InputConfig(), lambda: names)
    np.testing.assert_allclose(recording.positions[-1], [np.pi / 2, 1])


def test_joint_take_is_not_corrected_for_a_camera_tilt(tmp_path, robot):
    recording = Trajectory(("left_elbow",), np.arange(11) / 10, np.ones((11, 1)), np.empty((11, 0)))
    take = extract_joint_take(TakeLabel(tmp_path, "lean"), recording, robot)
    points = take.recording.points @ build_tilt_rotation(np.array([0, 0.4])).T
    leaning = replace(take, recording=Motion(take.recording.times, points))
    stored = MemoryStore(tmp_path / "memory").add_takes([leaning]).get_take("lean", 1)
    np.testing.assert_allclose(stored.motion.points, leaning.motion.points, atol=1e-3)


def test_event_names_its_take_after_joint_takes_and_repetitions(tmp_path, takes):
    (tmp_path / "joints.csv").write_text("time,left_elbow\n0,0\n1,1\n")
    repeated = SyntheticPerson(3).record_bag(tmp_path / "repeated", ["wave"] * 3)
    memory = Pipeline(tmp_path / "memory").teach(
        "wave", tmp_path / "joints.csv", repeated, takes[0]
    )
    model = RecognitionModel.from_memory(memory, ColumnRecognizer)
    for take_number, template_count in ((2, 3), (3, 1)):
        templates = find_repetitions(memory.get_take("wave", take_number).motion).templates
        assert len(templates) == template_count
        assert model.explain_match(templates[-1], "wave")[0] == take_number


def test_robot_with_the_same_names_and_other_axes_is_retargeted(pipeline, tmp_path, robot):
    write_performance(tmp_path / "joints.csv", pipeline.perform("wave"))
    take = pipeline.teach("copy", tmp_path / "joints.csv").get_take("copy", 1)
    urdf = UrdfDocument.read(robot.profile.urdf)
    for name in robot.profile.limbs["right_arm"].joints:
        axis, (lower, upper) = urdf.joints[name].find("axis"), urdf.get_position_limits(name)
        axis.set("xyz", " ".join(str(-float(value)) for value in axis.get("xyz").split()))
        urdf.get_limit_element(name).attrib.update(lower=str(-upper), upper=str(-lower))
    other = Robot(replace(robot.profile, home={}), urdf)
    assert find_joint_path(take, robot) and not find_joint_path(take, other)
    names, path = TranslationStage(other).retarget(take.motion)
    pose, middle = other.home.copy(), len(path.times) // 2
    pose[other.get_joint_indices(names)] = path.positions[middle]
    joints = [Joint.RIGHT_SHOULDER, Joint.RIGHT_ELBOW, Joint.RIGHT_WRIST]
    actual = other.compute_link_positions(pose, [robot.profile.landmarks[j] for j in joints])
    expected = take.motion.points[len(take.motion) // 2, joints]
    directions = [normalize(np.diff(points, axis=0)) for points in (actual, expected)]
    np.testing.assert_allclose(*directions, atol=0.15)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("time,right_elbow\n0,0\n1,-90\n", "check that positions are in radians"),
        ("time,right_elbow,a,b\n0,0,0,0\n1,-1,0,0\n", "Only 1 of the 3 columns"),
        ("time,a,b\n0,0,0\n1,1,1\n", "none for a joint of the robot"),
        ("time,right_elbow\n1,0\n0,-1\n", "Time goes back"),
        ("time,right_elbow\n0,0\n1000,-1\n", "exceeds 120 s"),
        ("time,waist_yaw\n0,0\n1,0\n", "leaves the home pose"),
        ("time,right_elbow\n0,-1\n", "fewer than 2"),
    ],
)
def test_unusable_table_is_refused_with_its_cause(tmp_path, text, message):
    (tmp_path / "joints.csv").write_text(text)
    with pytest.raises(RecordingError, match=message):
        Pipeline(tmp_path / "memory").teach("move", tmp_path / "joints.csv")


@settings(max_examples=20)
@given(st.lists(st.floats(0.05, 0.9), min_size=1, max_size=5))
def test_later_trajectory_replaces_the_rest_of_an_earlier_one(gaps):
    samples, starts = JointSamples(), np.cumsum([0, *gaps])
    for start in starts:  # Each is valid for one second, and then wrong.
        positions = start + np.array([[0.0], [1.0], [1.0 if start == starts[-1] else -50.0]])
        samples.add_trajectory(
            start, Trajectory(("a",), np.arange(3.0), positions, np.empty((3, 0)))
        )
    result = samples.build_trajectory()
    expected = np.minimum(result.times, starts[-1] + 1)
    np.testing.assert_allclose(result.positions[:, 0], expected, atol=0.01)


def test_change_of_the_performed_take_is_reported_unless_one_is_selected(pipeline, takes, caplog):
    caplog.set_level(logging.INFO, "motorium")
    first = pipeline.perform("wave").positions
    pipeline.teach("wave", takes[1])
    assert "now performs take 2 of 'wave' instead of take 1" in caplog.text
    assert not np.array_equal(pipeline.perform("wave").positions, first)
    caplog.clear()
    pipeline.select("wave", 1)
    pipeline.teach("wave", takes[1])
    assert not caplog.text
    np.testing.assert_array_equal(pipeline.perform("wave").positions, first)


def test_selection_follows_its_take_through_edits(pipeline, takes):
    pipeline.teach("wave", *takes)
    pipeline.select("wave", 2)
    assert pipeline.forget("wave", 1).selected_takes == {"wave": 1}
    assert pipeline.rename("wave", "hello").selected_takes == {"hello": 1}
    assert pipeline.forget("hello", 1).selected_takes == {}
    pipeline.select("hello", 1)
    assert pipeline.restore().selected_takes == {"hello": 2}
    assert pipeline.select("hello", None).selected_takes == {}
    pipeline.undo()
    assert find_performed_take_number(pipeline.memory, "hello") == 2
    with pytest.raises(MotoriumError, match="no take 7"):
        pipeline.select("hello", 7)


def test_damaged_selected_take_is_not_replaced_by_another(pipeline, tmp_path, takes):
    pipeline.teach("wave", takes[1])
    pipeline.select("wave", 1).get_take("wave", 1).skeleton_file.unlink()
    with pytest.raises(RecordingError, match="take 1 of 'wave' is damaged"):
        Pipeline(tmp_path / "memory").perform("wave")
