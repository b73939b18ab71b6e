from itertools import permutations

import pytest
from hypothesis import given
from hypothesis import strategies as st

from motorium.memory import Memory, Plan, PlanStep, ResponseRule
from motorium.messages import (
    ActionEvent,
    EnvironmentState,
    ErrorCode,
    GateState,
    MotionCommand,
    MotionRequest,
    MotionStatus,
    RecognitionUpdate,
    Share,
)
from motorium.sequencing import GoalArbiter, PlanRecognizer, SequencingStage
from motorium.sequencing.matching.sequence_patterns import (
    SequencePattern,
    compute_activation_gradient,
)


def create_plan(*orders, plan_type="routine"):
    return Plan(plan_type, tuple(tuple(map(PlanStep, order)) for order in orders))


def create_update(name, stamp):
    return RecognitionUpdate(stamp + 1, (ActionEvent(name, stamp, stamp + 0.9, stamp + 1, 0.9),))


def recognize_plans(stream, recognizer="", **plans):
    """Return command announced plan with the step count at that time, or None at the stream's end.

    Each character of `stream` is an action, and a space is a pause of one minute.
    """
    plan_recognizer = PlanRecognizer(Memory(plans=plans), recognizer)
    announcements = []
    stamp = 0
    for step_count, name in enumerate(stream, 1):
        stamp += 61 if name == " " else 1
        update = RecognitionUpdate(stamp) if name == " " else create_update(name, stamp)
        events = plan_recognizer.process_update(update)
        announcements += [(event.action, step_count) for event in events]
    events = plan_recognizer.process_update(RecognitionUpdate(stamp + 1, end_of_stream=True))
    return announcements + [(event.action, None) for event in events]


@given(st.text("abc", min_size=1, max_size=30))
def test_gradient_recalls_steps_in_order_with_repetitions(steps):
    activations = compute_activation_gradient(steps)
    assert [step for step, _ in sorted(activations, key=activations.get)] == list(steps)
    assert SequencePattern([steps]).recall_order("") == list(steps)


@pytest.mark.parametrize(
    ("stream", "expected"),
    [
        ("abcde", [("R", 5)]),
        ("abde ", [("R", 5)]),
        ("bcdex", [("R", 5)]),
        ("xabxcdey", [("R", 7)]),
        ("abcd ", [("R", 5)]),
        ("abcdabcde", [("R", 6), ("R", 9)]),
        ("acbdf", [("S", 5)]),
        ("abacad", [("T", 6)]),
        ("ab", []),
        ("ab de", []),
        ("edcba", []),
    ],
)
def test_routine_is_announced_once_despite_a_missed_or_spurious_step(stream, expected):
    assert (
        recognize_plans(
            stream, R=create_plan("abcde"), S=create_plan("acbdf"), T=create_plan("abacad")
        )
        == expected
    )


def test_prefix_of_a_longer_routine_is_deferred():
    plans = {"short": create_plan("ab"), "long": create_plan("abcd")}
    assert recognize_plans("abcd", **plans) == [("long", 4)]
    assert recognize_plans("ab", **plans) == [("short", None)]


def test_only_orders_consistent_with_the_demonstrations_are_accepted():
    accepted = {
        "".join(order)
        for order in permutations("abcd")
        if recognize_plans(order, R=create_plan("abcd", "cbad"))
    }
    assert accepted == {"".join(order) + "d" for order in permutations("abc")}


def test_task_is_recognized_from_routines():
    plans = {
        "R": create_plan("ab"),
        "S": create_plan("cd"),
        "job": create_plan(["R", "x", "S", "R"], plan_type="task"),
    }
    assert [name for name, _ in recognize_plans("abxcdab", **plans)] == ["R", "S", "R", "job"]


def test_published_matching_rule_is_selectable():
    assert recognize_plans("abcde", "published", R=create_plan("abcde")) == [("R", 5)]
    assert recognize_plans("abe", "published", R=create_plan("abcde")) == []


def test_next_step_is_predicted():
    recognizer = PlanRecognizer(Memory(plans={"R": create_plan("abc"), "S": create_plan("adef")}))
    predictions = []
    for stamp, name in enumerate("adef"):
        recognizer.process_update(create_update(name, stamp))
        predictions.append(
            (recognizer.expectations[0].step, round(recognizer.expectations[0].confidence, 1))
        )
    assert predictions == [("b", 0.5), ("e", 0.9), ("f", 1.0), ("", 0)]
    for stamp, name in enumerate("ad", 100):
        recognizer.process_update(create_update(name, stamp))
    routine, _ = recognizer.expectations
    assert (routine.seen, routine.remaining) == (("a", "d"), ("e", "f"))


def test_responses_to_actions_and_states_run_by_priority():
    responses = [
        ResponseRule(PlanStep("wave back"), "wave"),
        ResponseRule(PlanStep("salute"), "wave", frozenset({"parade"})),
        ResponseRule(PlanStep("duck"), "", frozenset({"alarm"}), priority=5),
    ]
    stage = SequencingStage(GoalArbiter(1, 8, 15), "")
    stage.set_memory(Memory(responses={str(rule): rule for rule in responses}))
    stage.arbiter.on_gate_state(GateState(True, True, 1), 0)

    def select_commands(outputs):
        return [output for output in outputs if isinstance(output, MotionCommand)]

    def complete_command(command):
        return select_commands(
            stage.arbiter.on_status(MotionStatus.create_final(command, ErrorCode.OK, ""), 0)
        )

    assert select_commands(stage.on_recognition_update(create_update("bow", 0), 0)) == []
    [wave_command] = select_commands(stage.on_recognition_update(create_update("wave", 1), 0))
    [duck_command] = select_commands(stage.on_environment_state(EnvironmentState("alarm", True), 0))
    assert (
        stage.on_environment_state(EnvironmentState("alarm", True), 0)
        + stage.on_environment_state(EnvironmentState("parade", True), 0)
        == []
    )
    assert select_commands(stage.on_recognition_update(create_update("wave", 2), 0)) == []
    [salute_command] = complete_command(duck_command)
    [user_command] = select_commands(stage.arbiter.submit_goal(MotionRequest((Share("user"),)), 0))
    stage.on_environment_state(EnvironmentState("alarm", False), 0)
    assert select_commands(stage.on_environment_state(EnvironmentState("alarm", True), 0)) == []
    assert [
        str(command.request)
        for command in (
            wave_command,
            duck_command,
            salute_command,
            user_command,
            *complete_command(user_command),
        )
    ] == [
        "wave back",
        "duck",
        "salute",
        "user",
        "duck",
    ]
