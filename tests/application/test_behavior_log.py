"""The comparison of a replay with its expectations, and the round trip of their file."""

from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from motorium.application.behavior_log import BehaviorLog
from motorium.errors import RecordingError
from motorium.formats.expectations import Expectations, format_expectations, read_expectations
from motorium.messages import ActionEvent, ErrorCode, MotionStatus, Ticket

EVENTS = [ActionEvent(name, 5 * i, 5 * i + 2, 5 * i + 3, 0.9) for i, name in enumerate("aaba")]
ROUTINE = ActionEvent("r", 0, 12, 13, 0.9, "routine")
PROGRESS = MotionStatus(Ticket(1, 0, 0), "lift", steps=("lift cup",))
RESULT = MotionStatus(Ticket(1, 0, 0), "lift", done=True)


def build_log(*messages):
    log = BehaviorLog()
    for message in messages:
        log.add_message(message)
    return log


def build_expectations(*messages):
    return build_log(*messages).build_expectations(Expectations(events=(), goals=()))


def list_changed_lines(mismatch):
    return [line for line in mismatch.splitlines()[3:] if line[0] in "+-"]


@pytest.mark.parametrize(("shift_s", "is_match"), [(0.9, True), (-0.9, True), (1.1, False)])
@pytest.mark.parametrize("bound", ["start", "end"])
def test_times_are_compared_within_the_tolerance(bound, shift_s, is_match):
    events = [replace(e, confidence=0.6, **{bound: getattr(e, bound) + shift_s}) for e in EVENTS]
    mismatch = build_log(ROUTINE, *events).describe_mismatch(build_expectations(*EVENTS, ROUTINE))
    assert (not mismatch) == is_match


@pytest.mark.parametrize("index", range(len(EVENTS)))
def test_one_missing_or_extra_event_changes_one_line(index):
    remaining = EVENTS[:index] + EVENTS[index + 1 :]
    for expected, actual, sign in ((EVENTS, remaining, "-"), (remaining, EVENTS, "+")):
        shifted = [replace(event, end=event.end + 0.5) for event in actual]
        mismatch = build_log(*shifted).describe_mismatch(build_expectations(*expected))
        [line] = list_changed_lines(mismatch)
        assert line.startswith(f"{sign}- {{action: {EVENTS[index].action}, start: {5.0 * index}")


@pytest.mark.parametrize(
    "messages",
    [
        [],
        [replace(PROGRESS, steps=("lift teapot",)), RESULT],
        [PROGRESS, replace(RESULT, error_code=ErrorCode.REFUSED)],
        [PROGRESS, RESULT, replace(RESULT, ticket=Ticket(2, 0, 0))],
    ],
)
def test_goals_must_match_unless_they_are_omitted(messages):
    assert "goal" in build_log(*messages).describe_mismatch(build_expectations(PROGRESS, RESULT))
    assert not build_log(*messages).describe_mismatch(Expectations(events=()))


@given(
    name=st.text(st.characters(exclude_categories=["Cs"])) | st.sampled_from(["no", "1.0", "~"]),
    start=st.floats(-1e10, 1e10),
)
def test_file_round_trip(tmp_path_factory, name, start):
    event = ActionEvent(name, start, start + 1, start + 2, 0.9, object=name)
    expectations = build_expectations(event, replace(PROGRESS, steps=(name,)), RESULT)
    path = tmp_path_factory.getbasetemp() / "round_trip.yaml"
    path.write_text(format_expectations(expectations))
    assert read_expectations(path) == expectations


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("events: []\ngoal: []", "unknown key 'goal'"),
        ("events: []\ngoals: [{action: a, result: fine}]", "one of OK"),
        ("events: [{action: a, start: nan, end: 1}]", "finite"),
        ("events: []\ntolerance: -1", "greater than or equal to 0"),
        ("goals: []", "'events' is missing"),
        ('{"action": "a"}', "line 1"),
    ],
)
def test_malformed_file_is_refused_with_its_cause(tmp_path, text, cause):
    (tmp_path / "expected.yaml").write_text(text)
    with pytest.raises(RecordingError, match=cause):
        read_expectations(tmp_path / "expected.yaml")
