"""The `People` output of the ingestion stage."""

from dataclasses import replace

import numpy as np
import pytest

from motorium.body import Joint
from motorium.ingestion import IngestionStage, PeopleLocator, PersonSelector, SensorPose
from motorium.ingestion.stage import LIVE_CONFIG, ReplayChunk
from motorium.messages import NO_OBJECTS, InputConvention, Skeleton

JOINT_NAMES = ("left_shoulder", "right_shoulder", "left_hip", "right_hip")
POSITIONS = np.array([[0, 0.2, 1.4], [0, -0.2, 1.4], [0, 0.1, 0.9], [0, -0.1, 0.9]])
HIP_CENTRED_POSITIONS = POSITIONS - [0, 0, 0.9]


def make_stage(scene_frame="odom", mirrored=False, sensor_pose=""):
    locator = PeopleLocator(scene_frame, mirrored, SensorPose.parse(sensor_pose))
    return IngestionStage(PersonSelector(1.0), LIVE_CONFIG, locator)


def make_skeleton(stamp, person_id="ann", x=1.0, frame="odom", positions=POSITIONS):
    convention = InputConvention(frame=frame)
    return Skeleton(stamp, JOINT_NAMES, positions + np.array([x, 0, 0]), person_id, convention)


def make_empty_skeleton(stamp):
    return Skeleton(stamp, (), np.empty((0, 3)))


def locate_people(stage, *skeletons):
    for skeleton in skeletons:
        stage.handle(skeleton, skeleton.stamp)
    [people] = stage.flush_people()
    return people


@pytest.mark.parametrize("selected_id", ["", "ann", "absent"])
def test_every_person_is_output_whoever_is_selected(selected_id):
    stage = make_stage()
    stage.set_parameters(person=selected_id)
    people = locate_people(stage, make_skeleton(3.0), make_skeleton(3.0, "bob", x=2.0))
    assert (people.stamp, people.person_ids, people.unplaced_reason) == (3.0, ("ann", "bob"), "")
    assert people.points[:, Joint.LEFT_SHOULDER].tolist() == [[1, 0.2, 1.4], [2, 0.2, 1.4]]
    assert np.isnan(people.points[:, Joint.HEAD]).all()
    assert stage.flush_people() == []


def test_person_is_retained_between_messages_and_then_expires():
    stage = make_stage()
    locate_people(stage, make_skeleton(0.0))
    assert locate_people(stage, make_skeleton(0.02, "bob")).person_ids == ("ann", "bob")
    assert locate_people(stage, make_skeleton(0.2, "bob")).person_ids == ("bob",)


def test_people_without_ids_are_distinguished():
    stage = make_stage()
    for stamp in (0.0, 0.03):
        people = locate_people(stage, make_skeleton(stamp, ""), make_skeleton(stamp, "", x=2.0))
        assert people.person_ids == ("#1", "#2")


@pytest.mark.parametrize("person_id", ["", "ann"])
def test_adjacent_people_with_the_same_id_are_both_output(person_id):
    skeletons = [make_skeleton(0.0, person_id, x) for x in (1.0, 1.35)]
    people = locate_people(make_stage(), *skeletons)
    assert len(set(people.person_ids)) == 2
    assert people.points[:, Joint.LEFT_HIP, 0].tolist() == [1.0, 1.35]


def test_person_with_one_visible_joint_is_output():
    skeleton = replace(make_skeleton(0.0), joint_names=("left_wrist",), positions=np.ones((1, 3)))
    assert locate_people(make_stage(), skeleton).points[0, Joint.LEFT_WRIST].tolist() == [1, 1, 1]


def test_empty_frame_removes_only_people_who_were_output():
    stage = make_stage()
    assert locate_people(stage, make_skeleton(0.0), make_empty_skeleton(0.0)).person_ids == ("ann",)
    people = locate_people(stage, make_empty_skeleton(0.03))
    assert (people.person_ids, people.points.shape) == ((), (0, len(Joint), 3))


def test_people_expire_once_after_frame_timeout():
    stage = make_stage()
    locate_people(stage, make_skeleton(0.0))
    outputs = [[people.person_ids for people in stage.tick(now)] for now in (1.5, 2.5, 3.0)]
    assert outputs == [[], [()], []]


def test_expiry_is_not_reported_as_an_empty_scene():
    stage = make_stage()
    locate_people(stage, make_skeleton(0.0))
    [people] = stage.tick(2.5)
    assert "No skeleton" in people.unplaced_reason
    assert not locate_people(stage, make_empty_skeleton(3.0)).unplaced_reason


def test_replay_is_not_output_and_does_not_suppress_live_people():
    stage = make_stage()
    stage.handle(ReplayChunk(1, [(make_skeleton(0.0, "recorded"), NO_OBJECTS)]), 0.0)
    assert stage.flush_people() == []
    assert locate_people(stage, make_skeleton(0.1)).person_ids == ("ann",)


def test_mirrored_person_is_placed_by_sensor_pose():
    stage = make_stage("", mirrored=True, sensor_pose=f"3 0 0 0 0 {np.pi}")
    positions = POSITIONS + np.array([0, 1, 0])
    people = locate_people(stage, make_skeleton(0.0, frame="", positions=positions))
    np.testing.assert_allclose(people.points[0, Joint.RIGHT_SHOULDER], [2, 1.2, 1.4])


@pytest.mark.parametrize(
    ("scene_frame", "skeleton", "expected"),
    [
        ("odom", make_skeleton(0.0, frame=""), "frame_id to scene_frame 'odom'"),
        ("odom", make_skeleton(0.0, frame="camera"), "'camera' to scene_frame 'odom'"),
        ("", make_skeleton(0.0, frame=""), "set sensor_pose"),
        ("odom", make_skeleton(0.0, x=0.0, positions=HIP_CENTRED_POSITIONS), "hip-centred"),
        ("odom", replace(make_skeleton(0.0), joint_names=tuple("abcd")), "set layout"),
    ],
)
def test_unplaced_person_is_omitted_with_reason(scene_frame, skeleton, expected):
    stage = make_stage(scene_frame)
    people = locate_people(stage, skeleton)
    assert people.person_ids == ()
    assert expected in people.unplaced_reason
    assert stage.unplaced_reason == people.unplaced_reason


def test_hip_centred_skeleton_is_not_placed_by_tf():
    skeleton = make_skeleton(0.0, x=2.0, positions=HIP_CENTRED_POSITIONS)
    skeleton = replace(skeleton, sensor_origin=np.array([2.0, 0, 0]))
    assert "hip-centred" in locate_people(make_stage(), skeleton).unplaced_reason


def test_hip_centred_skeleton_is_not_placed_by_sensor_pose_while_hips_are_hidden():
    stage = make_stage("", sensor_pose="1 0 1 0 0 0")
    skeleton = make_skeleton(0.0, x=0.0, frame="", positions=HIP_CENTRED_POSITIONS)
    upper_body = replace(skeleton, joint_names=JOINT_NAMES[:2], positions=skeleton.positions[:2])
    assert [locate_people(stage, frame).person_ids for frame in (skeleton, upper_body)] == [(), ()]
