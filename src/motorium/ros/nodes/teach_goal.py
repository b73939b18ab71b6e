"""Conversion between the `teach` action's messages and `application.teaching`."""

from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Any

from motorium_interfaces.msg import TakeVerdict

from motorium.application import teaching
from motorium.errors import InvalidArgumentError, UnknownActionError
from motorium.memory import Memory, MemoryStore, PlanStep, parse_name
from motorium.messages import Observation
from motorium.recognition import QualityIssue, RecognitionModel, extract_take
from motorium.robot.trajectory import Trajectory
from motorium.scene import normalize_object_name
from motorium.serialization.timestamps import to_seconds
from motorium.utils.take_label import TakeLabel

_TEACH_KINDS = ("action", "routine", "task", "response")
_MAX_TAKE_COUNT = 20  # As Teach.action documents.
_MAX_COUNTDOWN_S = 60.0  # As Teach.action documents.


def validate_teach_goal(goal: Any) -> str:
    """Return the goal's normalized name. Raise a `MotoriumError` if a field is invalid."""
    if goal.kind not in _TEACH_KINDS:
        raise InvalidArgumentError("kind", goal.kind, f"one of {', '.join(_TEACH_KINDS)}")
    if goal.counter_example and goal.kind != "action":
        raise InvalidArgumentError("kind", goal.kind, "'action' for a counter-example")
    is_plain_action = goal.kind == "action" and not goal.counter_example
    if goal.joint_space and (to_seconds(goal.end) or not is_plain_action):
        requirement = "false for a counter-example, a span, or a kind other than 'action'"
        raise InvalidArgumentError("joint_space", goal.joint_space, requirement)
    if not 1 <= goal.takes <= _MAX_TAKE_COUNT:
        raise InvalidArgumentError("takes", goal.takes, f"from 1 to {_MAX_TAKE_COUNT}")
    if not 0 <= goal.countdown <= _MAX_COUNTDOWN_S:
        raise InvalidArgumentError("countdown", goal.countdown, f"from 0 to {_MAX_COUNTDOWN_S:g} s")
    if to_seconds(goal.end) and goal.takes > 1:
        raise InvalidArgumentError("takes", goal.takes, "1 for a span from start to end")
    if to_seconds(goal.end) and goal.countdown:
        raise InvalidArgumentError("countdown", goal.countdown, "0 for a span from start to end")
    return parse_name(goal.name)


def check_goal_name(goal: Any, memory: Memory) -> None:
    """Raise a `MotoriumError` if `memory` would refuse the goal's name after the recording."""
    name = parse_name(goal.name)
    if goal.kind != "response":
        memory.check_entry_type(name, "counter-example" if goal.counter_example else goal.kind)
    elif name not in memory.goal_names:
        memory.check_enabled(name)
        raise UnknownActionError(name, memory.performable_names)


def store_demonstration(
    goal: Any,
    frames: Sequence[Observation],
    states: Collection[str],
    store: MemoryStore,
    model: RecognitionModel,
    recognizer_name: str,
) -> TakeVerdict:
    """Store `frames` as the entry that `goal` describes, or raise a `MotoriumError`."""
    name = validate_teach_goal(goal)
    if goal.kind == "response":
        step = PlanStep(name, normalize_object_name(goal.object))
        result = teaching.teach_response(store, model, recognizer_name, step, frames, states)
        [rule_name] = result.take_numbers
        return TakeVerdict(kept=True, number=1, message=f"Taught: {rule_name}, do {step}.")
    if goal.kind == "action":
        conditions = list(model.memory.conditions.values())
        new_take = extract_take(TakeLabel(Path(), name), frames, conditions, goal.counter_example)
        return _encode_take_verdict(teaching.teach_action(store, [new_take]), name)
    result = teaching.teach_plan(store, model, recognizer_name, name, goal.kind, [(None, frames)])
    [number] = result.take_numbers[name]
    steps = ", ".join(map(str, result.memory.plans[name].step_sequences[number - 1]))
    return TakeVerdict(kept=True, number=number, message=f"Taught {name!r}: {steps}.")


def store_joint_take(
    goal: Any, recording: Trajectory, store: MemoryStore, profile_path: str
) -> TakeVerdict:
    """Store the robot's own motion as a take of the goal's action, or raise a `MotoriumError`."""
    # Slow to import, and most graphs never need them in this node.
    from motorium.robot.model import Robot
    from motorium.translation.joint_space import extract_joint_take

    name = validate_teach_goal(goal)
    new_take = extract_joint_take(TakeLabel(Path(), name), recording, Robot.load(profile_path))
    return _encode_take_verdict(teaching.teach_action(store, [new_take]), name)


def _encode_take_verdict(result: teaching.TeachResult, name: str) -> TakeVerdict:
    [number] = result.take_numbers[name]
    take = result.memory.get_take(name, number)
    summary = f"Taught {name!r} from {take.end - take.start:.1f} s of motion"
    issues = [QualityIssue.CONFUSABLE] if result.warnings else []
    if take.objects_file:
        summary += f", {result.memory.get_interaction(take)}"
    elif report := result.quality_reports.get((name, take)):
        summary += f": {report}"
        issues += report.flaws
    message = " ".join([f"{summary}.", *result.warnings, *result.notes])
    flaws = [issue.value for issue in issues]
    return TakeVerdict(kept=True, number=number, message=message, flaws=flaws)
