"""The buffer of recent events, and learning from a wrong one."""

from dataclasses import replace

import numpy as np
import pytest

from motorium.application import event_review
from motorium.application.event_detection import EventDetector
from motorium.errors import MotoriumError
from motorium.memory import MemoryStore
from motorium.messages import ActionEvent, EventExplanation
from motorium.recognition import ColumnRecognizer, RecognitionModel
from motorium.utils.input_limits import MAX_RECENT_EVENT_COUNT
from tests.helpers.recordings import generate_skeletons, read_directory_files, to_observations

pytestmark = pytest.mark.slow

FRAMES = to_observations(generate_skeletons(9, "kick"))
ANY_EVENT = ActionEvent("", 0, 0, 0, 0)


def explain_stream(directory):
    model = RecognitionModel.from_memory(MemoryStore(directory).read(), ColumnRecognizer)
    detector, capture = EventDetector(model, "columns"), event_review.EventCapture()
    captured = [
        c for f in FRAMES for c in capture.process_frame(f, detector.process_observation(f))
    ]
    return [event_review.explain_event(model, item) for item in captured]


def test_event_is_explained_in_ram_and_can_be_stored_once(writable_memory):
    store, files = MemoryStore(writable_memory), read_directory_files(writable_memory)
    [explanation] = explain_stream(writable_memory)
    assert explanation.take in (1, 2, 3)
    assert explanation.limbs[0].endswith("_leg")
    assert read_directory_files(writable_memory) == files

    result = event_review.report_false_positive(store, explanation)
    assert "take 1 of the counter-example 'not kick'" in event_review.describe_report(result)
    assert explain_stream(store.path) == []
    with pytest.raises(MotoriumError, match="already a take of 'not kick'"):
        event_review.report_false_positive(store, explanation, "bow")

    store.forget_entry("not kick", None)
    result = event_review.report_false_positive(store, explanation, "punt")
    assert list(result.take_numbers) == ["punt"]
    assert "punt" in result.memory.actions


def test_object_action_is_refused_and_no_earlier_gesture_is_reported_instead():
    gesture, recent = ActionEvent("wave", 1, 2, 1, 2), event_review.RecentEvents()
    recent.add_explanation(EventExplanation(gesture, np.empty(0), np.empty((0, 0, 3))))
    recent.set_latest_event(replace(gesture, action="lift", object="cup"))
    with pytest.raises(MotoriumError, match="Cannot report 'lift' with the object 'cup'"):
        recent.find_explanation(ANY_EVENT)
    with pytest.raises(MotoriumError, match="Cannot report the routine 'greet'"):
        recent.find_explanation(replace(gesture, action="greet", kind="routine"))
    assert recent.find_explanation(gesture).event == gesture


def test_buffer_is_bounded_and_selects_the_newest_match(action_memory):
    [explanation], recent = explain_stream(action_memory), event_review.RecentEvents()
    for index in [*range(1, 31), 30]:
        event = replace(explanation.event, end=float(index), person_id=str(index % 2))
        recent.add_explanation(replace(explanation, event=event))
    assert len({item.event for item in recent.explanations}) == MAX_RECENT_EVENT_COUNT
    for fields, expected_end in [({}, 30), ({"person_id": "1"}, 29), ({"end": 11.0}, 11)]:
        assert recent.find_explanation(replace(ANY_EVENT, **fields)).event.end == expected_end
    for fields in ({"end": 10.0}, {"action": "bow"}):
        with pytest.raises(MotoriumError, match="among the last 20"):
            recent.find_explanation(replace(ANY_EVENT, **fields))
