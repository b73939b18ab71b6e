import pytest

from motorium.errors import InvalidArgumentError, RecordingError
from motorium.recognition import TakeRecorder
from tests.helpers.recordings import generate_skeletons, to_motion, to_observations

FRAMES = generate_skeletons(7, "bow", pause=3)
BOW = to_motion(FRAMES)


def process_skeletons(recorder, skeletons):
    for frame in to_observations(skeletons):
        recorder.process_observation(frame, now=0)


def test_take_is_extracted_from_buffer_by_timestamp():
    recorder = TakeRecorder()
    process_skeletons(recorder, FRAMES)
    recorder.start_take(duration_s=4, start_time=2.5, now=0)
    stamps = [frame.stamp for frame in recorder.pop_completed_take(now=0)]
    assert stamps == BOW.crop(2.5, 6.5).times.tolist()


def test_frame_timeout_or_restart_aborts_take():
    recorder = TakeRecorder()
    recorder.start_take(duration_s=5, start_time=None, now=0)
    process_skeletons(recorder, FRAMES[:100])
    assert recorder.pop_completed_take(now=1) is None
    with pytest.raises(RecordingError, match="Timed out after 10 s waiting for a skeleton frame"):
        recorder.pop_completed_take(now=11)
    recorder.start_take(duration_s=5, start_time=1.0, now=0)
    process_skeletons(recorder, FRAMES)
    with pytest.raises(RecordingError, match="timestamp decreased"):
        recorder.pop_completed_take(now=0)


def test_repeated_frame_does_not_reset_timeout():
    recorder = TakeRecorder()
    frame = to_observations(generate_skeletons(1, "wave"))[1]
    recorder.start_take(2.0, None, now=0.0)
    for now in range(12):
        recorder.process_observation(frame, now)
    with pytest.raises(RecordingError, match="Timed out after 10 s waiting for a skeleton frame"):
        recorder.pop_completed_take(11)


@pytest.mark.parametrize(
    ("duration_s", "start_time", "parameter"),
    [(0.1, None, "duration"), (61, None, "duration"), (2, -1, "start"), (2, 100, "start")],
)
def test_span_out_of_range_is_rejected(duration_s, start_time, parameter):
    recorder = TakeRecorder()
    process_skeletons(recorder, FRAMES)
    with pytest.raises(InvalidArgumentError) as error:
        recorder.start_take(duration_s, start_time, now=0)
    assert error.value.parameter == parameter
