"""Gestures below the event threshold, as steps of a routine. Capital letters are tentative."""

import itertools

import pytest
from hypothesis import given
from hypothesis import strategies as st

from motorium.memory import Memory
from motorium.messages import ActionEvent, RecognitionUpdate
from motorium.messages.perception import TENTATIVE_KIND
from motorium.sequencing import GoalArbiter, PlanRecognizer, SequencingStage
from motorium.sequencing.matching.tentative_steps import order_steps
from tests.sequencing.matching.test_plan_recognizer import create_plan


def create_event(letter, start):
    confidence, kind = (0.2, TENTATIVE_KIND) if letter.isupper() else (0.9, "action")
    return ActionEvent(letter.lower(), start, start + 0.9, start + 1, confidence, kind)


def recognize_routines(stream, *routines):
    """Return each announced routine with its time. A letter or a dot of `stream` lasts 1 s."""
    recognizer = PlanRecognizer(Memory(plans={name: create_plan([*name]) for name in routines}))
    updates = [
        RecognitionUpdate(time + 1, () if letter == "." else (create_event(letter, time),))
        for time, letter in enumerate(stream + "." * 12)
    ]
    return [(e.action, e.announced) for u in updates for e in recognizer.process_update(u)]


@pytest.mark.parametrize(
    ("stream", "routines", "expected"),
    [
        ("aBCdE", ["abcde"], [("abcde", 5)]),
        ("abXd", ["abcd", "abxd"], [("abxd", 4)]),
        ("aB", ["ab"], []),
        ("ABC", ["abc"], []),
        ("abXYXYc", ["abc"], [("abc", 7)]),
        ("a....X....Y....b", ["ab"], []),
    ],
    ids=["completes", "decides", "one confirmed", "none confirmed", "interrupts", "prolongs"],
)
def test_tentative_steps_count_only_beside_confirmed_ones(stream, routines, expected):
    assert recognize_routines(stream, *routines) == expected


def test_tentative_event_is_not_imitated():
    arbiter = GoalArbiter(first_goal_id=1, queue_length=1, queue_timeout_s=1.0)
    arbiter.on_event = lambda event, now: [event]
    stage = SequencingStage(arbiter)
    events = (create_event("A", 0), create_event("b", 1))
    assert stage.handle(RecognitionUpdate(2, events), 2) == [events[1]]


@given(st.lists(st.tuples(st.sampled_from("abAB"), st.floats(0, 5)), max_size=8))
def test_ordering_keeps_each_confirmed_step_and_no_duplicate(samples):
    events = [create_event(*sample) for sample in samples]
    steps = order_steps(events)
    assert [step.end for step in steps] == sorted(step.end for step in steps)
    assert all(event in steps for event in events if not event.is_tentative)
    for first, second in itertools.pairwise(steps):
        if first.is_tentative or second.is_tentative:
            assert first.action != second.action
            assert first.end - second.start < 0.3
