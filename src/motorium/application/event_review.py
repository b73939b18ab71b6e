"""The motion of the latest events, and the storing of a wrong one as a lesson."""

from collections.abc import Iterable
from dataclasses import replace
from operator import attrgetter

from cachetools import LRUCache

from motorium.application.teaching import TeachResult, teach_action
from motorium.body import Motion, is_tracked
from motorium.errors import RecordingError, StorageError
from motorium.memory import Memory, MemoryStore, parse_name
from motorium.memory.names import MAX_NAME_LENGTH
from motorium.messages import ActionEvent, EventExplanation, Observation
from motorium.recognition import RecognitionModel, extract_motion_take
from motorium.recognition.streaming.frame_buffer import FrameBuffer
from motorium.recognition.training.take_extraction import MAX_TAKE_DURATION_S, TAKE_PADDING_S
from motorium.utils.input_limits import MAX_RECENT_EVENT_COUNT, MAX_RECOGNIZED_PERSON_COUNT

_STAMP_TOLERANCE_S = 1e-3  # Stamps are rounded in messages, and are farther apart than this.
_get_key = attrgetter("event.action", "event.person_id", "event.end")


class RecentEvents:
    """The last MAX_RECENT_EVENT_COUNT gesture events, in RAM only.

    One thread may add while another reads.

    Attributes:
        explanations: The newest first.
    """

    def __init__(self) -> None:
        self.explanations: tuple[EventExplanation, ...] = ()
        self._latest_event: ActionEvent | None = None

    def set_latest_event(self, event: ActionEvent) -> None:
        """Store the latest action, which has no explanation if it has an object."""
        self._latest_event = event

    def add_explanation(self, explanation: EventExplanation) -> None:
        """Add an event. It replaces the same event of an earlier pass of a looping recording."""
        others = (old for old in self.explanations if _get_key(old) != _get_key(explanation))
        self.explanations = (explanation, *others)[:MAX_RECENT_EVENT_COUNT]

    def find_explanation(self, selector: ActionEvent) -> EventExplanation:
        """Return the newest event with the action, person and end of `selector`, each if set.

        Raises:
            RecordingError: There is none, or that event is not a gesture.
        """
        latest = self._latest_event
        _check_reportable(latest if latest and _is_selected(latest, selector) else selector)
        for explanation in self.explanations:
            if _is_selected(explanation.event, selector):
                return explanation
        name = repr(selector.action) if selector.action else "event"
        raise RecordingError(
            f"No such {name} is among the last {MAX_RECENT_EVENT_COUNT} gesture events. Routines,"
            " tasks and actions with an object cannot be reported."
        )


class EventCapture:
    """Buffers each person's frames, from which it cuts the motion of an event."""

    def __init__(self) -> None:
        self._histories: LRUCache[str, FrameBuffer] = LRUCache(2 * MAX_RECOGNIZED_PERSON_COUNT)

    def process_frame(
        self, observation: Observation | None, events: Iterable[object]
    ) -> list[EventExplanation]:
        """Return the gestures among the `events` that a frame has finalized, with their motion."""
        gestures = [
            event
            for event in events
            if isinstance(event, ActionEvent) and event.kind == "action" and not event.object
        ]
        explanations = [item for event in gestures if (item := self._cut_motion(event))]
        if observation and len(observation.points):
            if (history := self._histories.get(observation.person_id)) is None:
                history = self._histories[observation.person_id] = FrameBuffer(MAX_TAKE_DURATION_S)
            elif observation.restarts_person(history.frames[-1]):
                history.clear()
            history.append(observation)
        return explanations

    def _cut_motion(self, event: ActionEvent) -> EventExplanation | None:
        history = self._histories.get(event.person_id) or FrameBuffer(0.0)
        motion = history.to_motion().crop(event.start - TAKE_PADDING_S, event.end + TAKE_PADDING_S)
        if is_tracked(motion.crop(event.start, event.end).points).sum() < 2:
            return None
        return EventExplanation(event, motion.times.copy(), motion.points.copy())


def explain_event(model: RecognitionModel, captured: EventExplanation) -> EventExplanation:
    """Add the take that matches best and the deciding limbs, unless the action was forgotten."""
    take_number, limbs = model.explain_match(get_event_motion(captured), captured.event.action)
    return replace(captured, take=take_number, limbs=limbs)


def get_event_motion(explanation: EventExplanation) -> Motion:
    """Return the frames from the event's start to its end."""
    event = explanation.event
    return Motion(explanation.times, explanation.points).crop(
        event.start - _STAMP_TOLERANCE_S, event.end + _STAMP_TOLERANCE_S
    )


def find_stored_name(memory: Memory, explanation: EventExplanation) -> str:
    """Return the action or counter-example that has the event's motion as a take, or ""."""
    bounds = tuple(get_event_motion(explanation).times[[0, -1]])
    entries = memory.takes_by_name.items()
    return next(
        (name for name, takes in entries if bounds in [(t.start, t.end) for t in takes]), ""
    )


def report_false_positive(
    store: MemoryStore, explanation: EventExplanation, action: str = ""
) -> TeachResult:
    """Store the event's motion as a take of `action`, or else of the counter-example "not NAME".

    Raises:
        MotoriumError: The name or the motion is invalid, or the motion is already stored.
    """
    memory, event = store.read(), explanation.event
    if stored_name := find_stored_name(memory, explanation):
        raise StorageError(f"The {event.action!r} event is already a take of {stored_name!r}.")
    name = parse_name(action or f"not {event.action}"[:MAX_NAME_LENGTH])
    is_counter_example = not action or name in memory.counter_examples
    recording = Motion(explanation.times, explanation.points)
    start, end = get_event_motion(explanation).times[[0, -1]].tolist()
    take = extract_motion_take(name, recording, start, end, counter_example=is_counter_example)
    return teach_action(store, [take])


def describe_report(result: TeachResult) -> str:
    """Return a summary for the user of the result of `report_false_positive`."""
    [(name, [take_number])] = result.take_numbers.items()
    summary = f"Stored as take {take_number} of the {result.memory.entry_types[name]} {name!r}."
    return " ".join([summary, *result.warnings, *result.notes])


def _is_selected(event: ActionEvent, selector: ActionEvent) -> bool:
    return (
        selector.action in ("", event.action)
        and selector.person_id in ("", event.person_id)
        and (not selector.end or abs(selector.end - event.end) < _STAMP_TOLERANCE_S)
    )


def _check_reportable(event: ActionEvent) -> None:
    """Raise `RecordingError` for an event on which a counter-example would have no effect."""
    if event.kind in ("routine", "task"):
        raise RecordingError(
            f"Cannot report the {event.kind} {event.action!r}: it is recognized by its steps."
            " Report the gesture that was wrong, or correct its steps."
        )
    if event.object:
        raise RecordingError(
            f"Cannot report {event.action!r} with the object {event.object!r}: it is recognized by"
            " the interaction, not by the body's motion. Teach it from more takes, or trim them."
        )
