from dataclasses import replace

import numpy as np
import pytest

from motorium.errors import InvalidArgumentError, RecordingError
from motorium.ingestion import IngestionStage, PersonSelector, SensorPose
from motorium.ingestion.stage import FILE_CONFIG, LIVE_CONFIG, ReplayChunk
from motorium.messages import NO_OBJECTS, InputConvention, Objects, Skeleton
from tests.helpers.recordings import generate_skeletons

SKELETON = generate_skeletons(1, "wave")[0]
CUP = Objects(0.0, ("cup",), np.array([[1.0, 0.0, 1.0]]), np.zeros((1, 3)))


@pytest.fixture
def stage():
    return IngestionStage(PersonSelector(1.0), LIVE_CONFIG)


def make_skeleton(stamp, **fields):
    return replace(SKELETON, stamp=stamp, **fields)


def make_chunk(sequence_number, *stamps, end_of_stream=False):
    frames = [(make_skeleton(stamp), NO_OBJECTS) for stamp in stamps]
    return ReplayChunk(sequence_number, frames, end_of_stream)


def make_inverted_skeletons(count):
    positions = SKELETON.positions * [1, -1, -1]
    return [make_skeleton(index / 30, positions=positions) for index in range(count)]


@pytest.mark.parametrize(("config", "expected"), [(LIVE_CONFIG, ()), (FILE_CONFIG, ("cup",))])
def test_object_expires_only_on_live_topic(config, expected):
    stage = IngestionStage(PersonSelector(1.0), config)
    stage.handle(CUP, 0.0)
    assert stage.handle(make_skeleton(0.0), 0.0)[0].objects.names == ("cup",)
    assert stage.handle(make_skeleton(6.0), 6.0)[0].objects.names == expected


def test_objects_are_output_in_scene_frame():
    selector = PersonSelector(1.0, sensor_pose=SensorPose.parse("0 2 0 0 0 0"))
    [objects] = IngestionStage(selector, LIVE_CONFIG).handle(CUP, 0.0)
    assert objects.positions.tolist() == [[1, 2, 1]]


def test_malformed_sensor_pose_names_parameter():
    with pytest.raises(InvalidArgumentError, match=r"sensor_pose must be .* got '1 2'"):
        SensorPose.parse("1 2")


def test_live_validation_reports_each_window_without_raising(stage):
    window_size = LIVE_CONFIG.validation_frame_count
    for skeleton in make_inverted_skeletons(window_size):
        assert stage.handle(skeleton, skeleton.stamp)
    stage.tick(3.0)
    assert "never upright" in stage.stream_diagnostics[0]
    for index in range(window_size):
        stage.handle(make_skeleton(3 + index / 30), 3 + index / 30)
    stage.tick(6.0)
    assert stage.stream_diagnostics == []


@pytest.mark.parametrize("frame_count", [10, FILE_CONFIG.validation_frame_count])
def test_file_validation_raises_at_end_of_window_or_file(frame_count):
    stage = IngestionStage(PersonSelector(1.0), FILE_CONFIG)
    *skeletons, last_skeleton = make_inverted_skeletons(frame_count)
    for skeleton in skeletons:
        stage.process_frame(skeleton, NO_OBJECTS)
    with pytest.raises(RecordingError, match="never upright"):
        stage.process_frame(last_skeleton, NO_OBJECTS)
        assert frame_count < FILE_CONFIG.validation_frame_count
        stage.finish()


def test_tf_frame_change_restarts_stream(stage):
    in_odom = InputConvention(axes="", frame="odom")
    skeletons = [make_skeleton(0.0), make_skeleton(0.1)]
    skeletons += [make_skeleton(stamp, input_convention=in_odom) for stamp in (0.2, 0.3)]
    restarts = [stage.handle(skeleton, skeleton.stamp)[0].restart for skeleton in skeletons]
    assert restarts == [True, False, True, False]


def test_repeated_stamp_counts_as_frozen_after_frame_timeout(stage):
    for now, expected in [(0.0, False), (1.5, False), (2.5, True)]:
        stage.handle(make_skeleton(7.0), now)
        assert stage.is_tracker_frozen(now) == expected
    assert not stage.is_tracker_frozen(5.0)  # No frames arrive any more.


def test_replay_has_priority_over_tracker(stage):
    assert len(stage.handle(make_chunk(1, 0.0, 0.1), 10.0)) == 2
    assert stage.handle(make_skeleton(50.0), 10.9) == []
    assert len(stage.handle(make_skeleton(50.1), 11.1)) == 1
    assert (stage.is_replaying(11.9), stage.is_replaying(12.1)) == (True, False)


def test_resent_chunk_is_processed_once(stage):
    assert len(stage.handle(make_chunk(1, 0.0, 1.0), 0.0)) == 2
    assert stage.handle(make_chunk(1, 0.0, 1.0), 0.5) == []


def test_end_of_replay_restarts_stream(stage):
    stage.handle(make_chunk(1, 0.0, end_of_stream=True), 0.0)
    assert stage.handle(make_chunk(2, 0.1), 0.1)[0].restart


def test_unselected_person_is_reported_but_empty_room_is_not(stage):
    stage.handle(Skeleton(0.0, (), np.empty((0, 3))), 0.0)
    assert stage.get_person_diagnostics(0.0) == []
    stage.set_parameters(person="7")
    assert stage.handle(make_skeleton(0.1, person_id="3"), 0.1) == []
    assert "'7' is not tracked" in stage.get_person_diagnostics(0.1)[0]
    assert stage.handle(make_skeleton(0.2, person_id="7"), 0.2)
    assert stage.get_person_diagnostics(0.2) == []
