"""Recognition of everyone in view, from a recording to the events."""

from dataclasses import replace

import numpy as np
import pytest

from motorium import Pipeline
from motorium.application.recording_loader import RecordingLoader
from motorium.body import Joint
from motorium.errors import InvalidArgumentError, RecordingError
from motorium.formats.rosbag.session_writer import SessionWriter
from motorium.ingestion import PersonSelector, SensorPose, Zone
from motorium.memory import MemoryStore, Plan, PlanStep
from motorium.messages import ActionEvent, RecognitionUpdate
from motorium.sequencing.group_plan_recognizer import GroupPlanRecognizer
from tests.helpers.recordings import generate_skeletons, to_observations, write_skeleton_bag

pytestmark = pytest.mark.slow

SPACING_M = 10.0  # Exceeds the random offset of a synthetic person.


def generate_person(index, *actions, **options):
    offset = np.array([0, SPACING_M * index, 0])
    return [
        replace(frame, positions=frame.positions + offset, person_id=str(index))
        for frame in generate_skeletons(20 + index, *actions, **options)
    ]


def merge_people(*people):
    return sorted((frame for person in people for frame in person), key=lambda frame: frame.stamp)


def summarize_events(events):
    return sorted((event.person_id, event.action) for event in events)


@pytest.fixture(scope="module")
def room_bag(tmp_path_factory):
    people = generate_person(0, "bow", pause=3), generate_person(1, "wave")
    return write_skeleton_bag(tmp_path_factory.mktemp("room") / "bag", merge_people(*people))


def test_each_person_gives_the_events_that_they_give_alone(action_memory, room_bag):
    events = list(Pipeline(action_memory).spot(room_bag))
    assert summarize_events(events) == [("0", "bow"), ("1", "wave")]
    for event in events:
        assert list(Pipeline(action_memory, person=event.person_id).spot(room_bag)) == [event]
        assert abs(event.position[1] - SPACING_M * int(event.person_id)) < SPACING_M / 2
        assert not event.placed


def test_zone_limits_who_counts(action_memory, room_bag, caplog):
    events = Pipeline(action_memory, zone="9 15 -9 5").spot(room_bag)
    assert summarize_events(events) == [("1", "wave")]
    assert not list(Pipeline(action_memory, zone="50 50 60 60").spot(room_bag))
    assert "inside the zone" in caplog.text


@pytest.mark.parametrize("text", ["1 2 3", "0 0 0 1", "a b c d", "0 0 1 nan"])
def test_malformed_zone_names_the_parameter(text):
    with pytest.raises(InvalidArgumentError, match="zone must be"):
        Zone.parse(text)


def test_hip_centred_skeleton_has_no_position(tmp_path):
    frames = to_observations(generate_skeletons(1, "wave"))
    hips = [frame.points[[Joint.LEFT_HIP, Joint.RIGHT_HIP]].mean(axis=0) for frame in frames]
    skeletons = [
        replace(skeleton, positions=skeleton.positions - hip + 1e-3)
        for skeleton, hip in zip(generate_skeletons(1, "wave"), hips, strict=True)
    ]
    assert {frame.position for frame in to_observations(skeletons)} == {()}
    bag = write_skeleton_bag(tmp_path / "bag", skeletons)
    with pytest.raises(RecordingError, match="hip-centred"):
        RecordingLoader(zone="-1 -1 1 1").load_observations(bag)


def test_sensor_pose_places_the_position():
    skeleton = generate_skeletons(1, "wave")[0]
    [unplaced] = to_observations([skeleton])
    selector = PersonSelector(1.0, sensor_pose=SensorPose.parse("1 0 0 0 0 0"))
    placed = selector.process_skeleton(skeleton)
    assert placed.placed
    np.testing.assert_allclose(np.subtract(placed.position, unplaced.position), [1, 0, 0])


def test_seventh_person_waits_for_a_vacancy():
    skeleton, selector = generate_skeletons(1, "wave")[0], PersonSelector(1.0)

    def observe_people(stamp, person_ids):
        skeletons = (replace(skeleton, stamp=stamp, person_id=name) for name in person_ids)
        return "".join(f.person_id for f in map(selector.observe_person, skeletons) if f)

    assert observe_people(0.0, "abcdefg") == "abcdef"
    assert observe_people(0.8, "gabcde") == "abcde"
    assert observe_people(1.6, "gabcde") == "gabcde"


def test_people_without_ids_are_distinguished_by_position():
    first, second = generate_person(0, "bow")[:30], generate_person(1, "wave")[:30]
    second = [replace(b, stamp=a.stamp) for a, b in zip(first, second, strict=True)]
    selector = PersonSelector(1.0)
    frames = [
        selector.observe_person(replace(s, person_id="")) for s in merge_people(first, second)
    ]
    assert [frame.person_id for frame in frames] == ["", "#2"] * 30


def test_gesture_survives_a_change_of_the_selected_person(action_memory, tmp_path):
    leaver, waver = generate_person(0, "bow")[:35], generate_person(1, "wave")[2:]
    bag = write_skeleton_bag(tmp_path / "bag", merge_people(leaver, waver))
    expected = list(Pipeline(action_memory, person="1").spot(bag))
    assert list(Pipeline(action_memory).spot(bag)) == expected != []


def test_recorder_stores_everyone(action_memory, room_bag, tmp_path):
    writer = SessionWriter(tmp_path / "session")
    for frame in RecordingLoader().iter_observations(room_bag, everyone=True):
        writer.write_observation(frame)
    writer.close()
    events = Pipeline(action_memory).spot(tmp_path / "session")
    assert summarize_events(events) == [("0", "bow"), ("1", "wave")]


@pytest.mark.parametrize(("second_person", "expected"), [("ann", [("ann", "greet")]), ("bob", [])])
def test_routine_needs_all_steps_from_one_person(action_memory, second_person, expected):
    plans = {"greet": Plan("routine", ((PlanStep("wave"), PlanStep("bow")),))}
    recognizer = GroupPlanRecognizer(replace(MemoryStore(action_memory).read(), plans=plans))
    events = []
    for time, action, person_id in [(1, "wave", "ann"), (3, "bow", second_person)]:
        step = ActionEvent(action, time, time + 1, time + 1, 0.9, person_id=person_id)
        events += recognizer.process_update(RecognitionUpdate(time + 1, (step,), False, person_id))
    assert summarize_events(events) == expected
