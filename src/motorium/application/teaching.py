"""Teaching by demonstration, shared by `Pipeline`, the commands, the studio and the ROS action."""

import logging
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from motorium.application.event_detection import EventDetector
from motorium.errors import InvalidArgumentError, RecordingError, add_path_to_errors
from motorium.memory import Memory, MemoryStore, NewTake, Take, parse_name
from motorium.memory.plans import MAX_STEP_COUNT, Definitions, Plan, PlanStep, ResponseRule
from motorium.memory.take_selection import find_performed_take_number
from motorium.messages import ActionEvent, Observation
from motorium.recognition import RecognitionModel, TakeQualityReport, assess_takes
from motorium.recognition.training.quality import find_suppressed_actions
from motorium.recognition.training.take_extraction import check_scene_frame
from motorium.sequencing.matching.tentative_steps import order_steps

MAX_DEMONSTRATION_DURATION_S = 900.0  # All frames of a routine or task are held in RAM.
# Of a tentative step. A routine's demonstration has only taught actions; a task's has other motion.
_MIN_STEP_CONFIDENCES = {"routine": 0.0, "task": 0.2}
_MIN_STEP_COUNTS = {"routine": 2, "task": 1}
_MAX_LISTED_STEP_COUNT = 5  # Keeps an error message to one line.


@dataclass(frozen=True, eq=False)
class TeachResult:
    """The outcome of one teaching transaction.

    Attributes:
        memory: The revision that the transaction created.
        take_numbers: By name, the 1-based numbers of the new takes or demonstrations.
            A response has the single number 1.
        warnings: Harmful side effects. They are also logged on the "motorium" logger.
        notes: A sentence for each action that is now performed from another take. Logged as info.
    """

    memory: Memory
    take_numbers: Mapping[str, range]
    warnings: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()

    @cached_property
    def quality_reports(self) -> Mapping[tuple[str, Take], TakeQualityReport]:
        """The report on each new take of a gesture. Computed on first access, since it is slow."""
        return assess_numbered_takes(self.memory, self.take_numbers)


def teach_action(store: MemoryStore, new_takes: Sequence[NewTake]) -> TeachResult:
    """Store takes of actions or counter-examples atomically.

    The result has a warning if takes of an object action are left out because they show no
    interaction, or if counter-examples were added and any action is now suppressed.
    """
    new_takes, failed_counts = _remove_failed_takes(store.read(), new_takes)
    memory = store.add_takes(new_takes)
    take_numbers = {
        name: _get_last_numbers(len(memory.takes_by_name[name]), count)
        for name, count in Counter(parse_name(take.action) for take in new_takes).items()
    }
    notes = tuple(_describe_performed_take_changes(memory, take_numbers))
    for note in notes:
        logging.getLogger("motorium").info(note)
    warnings = [
        f"{name!r} is an action with an object, so {count} of its takes, which show no"
        " interaction, are left out."
        for name, count in failed_counts.items()
    ]
    has_counter_example = any(take.is_counter_example for take in new_takes)
    if suppressed_names := find_suppressed_actions(memory) if has_counter_example else []:
        warnings.append(
            f"The counter-examples now suppress a take of {', '.join(map(repr, suppressed_names))}."
            " If the new recording shows that action, forget the recording."
        )
    for warning in warnings:
        logging.getLogger("motorium").warning(warning)
    return TeachResult(memory, take_numbers, tuple(warnings), notes)


def teach_plan(
    store: MemoryStore,
    model: RecognitionModel,
    recognizer_name: str,
    name: str,
    plan_type: str,
    demonstrations: Iterable[tuple[Path | None, Sequence[Observation]]],
) -> TeachResult:
    """Store the steps detected in each demonstration atomically.

    Args:
        plan_type: "routine", whose steps are actions, or "task", whose steps are routines and
            the actions outside them.
        demonstrations: Pairs of a source file, which error messages name, and its frames.

    Raises:
        InvalidArgumentError: `plan_type` is unknown, or there is no demonstration.
        RecordingError: A demonstration has too few or too many steps.
    """
    if plan_type not in _MIN_STEP_COUNTS:
        raise InvalidArgumentError("kind", plan_type, "'routine' or 'task'")
    name, sequences = parse_name(name), []
    for file, frames in demonstrations:
        with add_path_to_errors(file) if file else nullcontext():
            check_scene_frame(frames)
            detector = EventDetector(model, recognizer_name, include_tentative=True)
            sequences.append(_extract_steps(list(detector.iter_events(frames)), plan_type))
    if not sequences:
        raise InvalidArgumentError("recordings", (), f"at least one demonstration of {name!r}")
    memory = store.store_definitions(Definitions(plans={name: Plan(plan_type, tuple(sequences))}))
    total_count = len(memory.plans[name].step_sequences)
    return TeachResult(memory, {name: _get_last_numbers(total_count, len(sequences))})


def teach_response(
    store: MemoryStore,
    model: RecognitionModel,
    recognizer_name: str,
    step: PlanStep,
    frames: Sequence[Observation],
    states: Iterable[str],
) -> TeachResult:
    """Store a rule that performs `step` on the trigger in `frames` while `states` are active.

    The trigger is the highest-level event detected: a task, else a routine, else an action.

    Raises:
        RecordingError: There are several triggers, or neither a trigger nor a state.
    """
    events = list(EventDetector(model, recognizer_name).iter_events(frames))
    event_types = {event.kind for event in events}
    top_level = next((level for level in ("task", "routine") if level in event_types), "action")
    triggers = sorted({event.action for event in events if event.kind == top_level})
    rule = ResponseRule(step, "".join(triggers), frozenset(map(parse_name, states)))
    if len(triggers) > 1 or not (triggers or rule.required_states):
        raise RecordingError(
            "A response needs exactly one taught action as its trigger, or states;"
            f" detected {len(triggers)}: {', '.join(triggers) or 'none'}."
        )
    memory = store.store_definitions(Definitions(responses={str(rule): rule}))
    return TeachResult(memory, {str(rule): range(1, 2)})


def assess_numbered_takes(
    memory: Memory, take_numbers: Mapping[str, range]
) -> Mapping[tuple[str, Take], TakeQualityReport]:
    """Return a quality report for each valid gesture take among the 1-based `take_numbers`."""
    names = [name for name in take_numbers if name in memory.actions]
    takes = [(name, memory.get_take(name, n)) for name in names for n in take_numbers[name]]
    return assess_takes(memory, takes)


def _remove_failed_takes(
    memory: Memory, new_takes: Sequence[NewTake]
) -> tuple[list[NewTake], Counter[str]]:
    """Remove the takes without an interaction from each action that has as many with one.

    The second result counts them by action, with the stored ones, which the store replaces.
    """
    object_counts = Counter(parse_name(take.action) for take in new_takes if take.objects)
    counts = Counter(parse_name(take.action) for take in new_takes if take.is_among_objects)
    counts = Counter({name: n for name, n in counts.items() if n <= object_counts[name]})
    kept_takes = [
        t for t in new_takes if not (t.is_among_objects and parse_name(t.action) in counts)
    ]
    gesture_names = (name for name in object_counts if not memory.is_object_action(name))
    return kept_takes, counts + Counter({n: len(memory.actions.get(n, ())) for n in gesture_names})


def _describe_performed_take_changes(
    memory: Memory, new_numbers: Mapping[str, range]
) -> Iterator[str]:
    for name, numbers in new_numbers.items():
        previous_number = find_performed_take_number(memory, name, numbers.start - 1)
        number = previous_number and find_performed_take_number(memory, name)
        if number != previous_number:
            yield (
                f"The robot now performs take {number} of {name!r} instead of take"
                f" {previous_number}; `motorium select` fixes the choice."
            )


def _extract_steps(events: Sequence[ActionEvent], plan_type: str) -> tuple[PlanStep, ...]:
    routines = [event for event in events if event.kind == "routine" and plan_type == "task"]
    min_confidence = _MIN_STEP_CONFIDENCES[plan_type]
    actions = [
        event
        for event in events
        if event.kind == "action" or (event.is_tentative and event.confidence >= min_confidence)
    ]
    standalone_actions = [
        event
        for event in order_steps(actions)
        if not any(routine.start <= event.end <= routine.end for routine in routines)
    ]
    steps = sorted(routines + standalone_actions, key=lambda event: event.end)
    min_step_count = _MIN_STEP_COUNTS[plan_type]
    if not min_step_count <= len(steps) <= MAX_STEP_COUNT:
        names = ", ".join(event.action for event in steps[:_MAX_LISTED_STEP_COUNT]) or "none"
        raise RecordingError(
            f"A {plan_type} needs {min_step_count} to {MAX_STEP_COUNT} taught steps;"
            f" detected {len(steps)}: {names}."
        )
    return tuple(map(PlanStep.from_event, steps))


def _get_last_numbers(total_count: int, count: int) -> range:
    """Return the last `count` of the numbers from 1 to `total_count`."""
    return range(total_count - count + 1, total_count + 1)
