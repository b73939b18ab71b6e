"""Routines, tasks, responses and user-defined conditions, and their stored form.

The parsers raise `ValueError` for malformed data.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Self

from motorium.memory.fields import ensure_list, get_value, parse_name_value, parse_number
from motorium.messages import NO_PLACEMENT, ActionEvent, Place
from motorium.scene import ProximityCondition, normalize_object_name
from motorium.scene.predicates import BUILT_IN_PREDICATES

MAX_STEP_COUNT = 200
PLAN_SECTIONS = {"routine": "routines", "task": "tasks"}


@dataclass(frozen=True)
class PlanStep:
    """A reference to an action, routine or task, with an optional object and placement.

    Attributes:
        target: The object on which the held one is used, such as the cup that is poured into.
    """

    name: str
    object_name: str = ""
    placement: Place = NO_PLACEMENT
    target: str = ""

    @classmethod
    def from_event(cls, event: ActionEvent) -> Self:
        """Create the step that repeats `event`."""
        return cls(event.action, event.object, event.place, event.target)

    def __str__(self) -> str:
        anchor = self.placement.anchor
        destination = f" to {anchor}" if anchor not in ("", self.object_name) else ""
        target = f" over {self.target}" if self.target else ""
        return f"{self.name} {self.object_name}".strip() + target + destination


@dataclass(frozen=True)
class Plan:
    """A "routine" or a "task", with one step sequence for each demonstrated or written order."""

    plan_type: str
    step_sequences: tuple[tuple[PlanStep, ...], ...]


@dataclass(frozen=True)
class ResponseRule:
    """Perform `step` when `trigger_action` is recognized while `required_states` are active.

    Without a `trigger_action`, the rule fires when the last of `required_states` becomes active.
    `str(rule)` is its name in the manifest.

    Attributes:
        min_confidence: An event with a lower confidence does not trigger the rule.
        cooldown_s: For this long after it has fired, the rule ignores its trigger from anyone.

    Raises:
        ValueError: `min_confidence` or `cooldown_s` is out of range.
    """

    step: PlanStep
    trigger_action: str = ""
    required_states: frozenset[str] = frozenset()
    priority: int = 0
    min_confidence: float = 0.0
    cooldown_s: float = 0.0

    def __post_init__(self) -> None:
        if not 0 <= self.min_confidence <= 1:
            raise ValueError(f"min_confidence must be from 0 to 1, got {self.min_confidence:g}")
        if not 0 <= self.cooldown_s < math.inf:
            raise ValueError(f"cooldown must be finite and >= 0 s, got {self.cooldown_s:g}")

    def describe_limits(self) -> str:
        """Return a clause, with a leading comma, for each of the two limits that is set."""
        text = f", from confidence {self.min_confidence:g}" if self.min_confidence else ""
        return text + (f", at most every {self.cooldown_s:g} s" if self.cooldown_s else "")

    def __str__(self) -> str:
        triggers = filter(None, [self.trigger_action, *sorted(self.required_states)])
        return f"when {' and '.join(triggers)}"


@dataclass(frozen=True)
class Definitions:
    """Plans, responses and conditions to store, by name."""

    plans: Mapping[str, Plan] = field(default_factory=dict)
    responses: Mapping[str, ResponseRule] = field(default_factory=dict)
    conditions: Mapping[str, ProximityCondition] = field(default_factory=dict)


def list_steps(definition: Plan | ResponseRule) -> list[PlanStep]:
    """Return the steps of all step sequences of a plan, or the step of a response."""
    if isinstance(definition, ResponseRule):
        return [definition.step]
    return [step for steps in definition.step_sequences for step in steps]


def list_references(definition: Plan | ResponseRule) -> list[str]:
    """Return the distinct names of the entries that `definition` needs."""
    trigger = definition.trigger_action if isinstance(definition, ResponseRule) else ""
    names = [trigger, *(step.name for step in list_steps(definition))]
    return list(dict.fromkeys(filter(None, names)))


def expand_step_shorthand(entry: Any) -> dict[str, Any]:
    """Return the mapping form of a step, which may be given as a bare name."""
    return entry if isinstance(entry, dict) else {"do": entry}


def parse_step(entry: Mapping[str, Any]) -> PlanStep:
    """Parse a step from the form that `serialize_step` returns."""
    name = parse_name_value("do", get_value(entry, "do"))
    object_name, target, anchor = (
        normalize_object_name(parse_name_value(key, entry[key])) if key in entry else ""
        for key in ("object", "target", "at")
    )
    offset = [parse_number("offset", item, float) for item in ensure_list(entry.get("offset", []))]
    if len(offset) != 3 * bool(anchor) or not math.isfinite(sum(offset)):
        raise ValueError("'at' and 'offset' ([ahead, left, up] in meters) must be given together")
    return PlanStep(name, object_name, Place(anchor, *offset), target)


def parse_steps(entries: Any) -> tuple[PlanStep, ...]:
    """Parse a list of step names or step mappings."""
    if not isinstance(entries, list) or not 0 < len(entries) <= MAX_STEP_COUNT:
        actual = len(entries) if isinstance(entries, list) else type(entries).__name__
        raise ValueError(f"expected a list of 1 to {MAX_STEP_COUNT} steps, got {actual}")
    return tuple(parse_step(expand_step_shorthand(entry)) for entry in entries)


def serialize_step(step: PlanStep) -> dict[str, Any]:
    """Return the stored form of a step."""
    entry = {"do": step.name, "object": step.object_name, "target": step.target}
    entry["at"] = step.placement.anchor
    offset = {"offset": step.placement.offset.tolist()} if step.placement.anchor else {}
    return {key: value for key, value in entry.items() if value} | offset


def parse_response(entry: Mapping[str, Any]) -> ResponseRule:
    """Parse a response from its stored form."""
    states = ensure_list(entry.get("states") or [])
    response = ResponseRule(
        parse_step(entry),
        parse_name_value("when", entry["when"]) if entry.get("when") else "",
        frozenset(parse_name_value("states", state) for state in states),
        parse_number("priority", entry.get("priority") or 0, int),
        parse_number("min_confidence", entry.get("min_confidence") or 0, float),
        parse_number("cooldown", entry.get("cooldown") or 0, float),
    )
    if not response.trigger_action and not response.required_states:
        raise ValueError("a response needs 'when' or 'states'")
    return response


def serialize_response(response: ResponseRule) -> dict[str, Any]:
    """Return the stored form of a response."""
    triggers = {"when": response.trigger_action, "states": sorted(response.required_states)}
    entry: dict[str, Any] = {key: value for key, value in triggers.items() if value}
    entry |= serialize_step(response.step) | {"priority": response.priority}
    limits = {"min_confidence": response.min_confidence, "cooldown": response.cooldown_s}
    return entry | {key: float(value) for key, value in limits.items() if value}


def parse_condition(name: str, entry: Mapping[str, Any]) -> ProximityCondition:
    """Parse the condition `name` from its stored form."""
    if name in BUILT_IN_PREDICATES:
        raise ValueError(f"condition {name!r} needs a name of its own: that predicate is built in")
    anchor = normalize_object_name(parse_name_value("near", get_value(entry, "near")))
    max_distance_m = parse_number("within", get_value(entry, "within"), float)
    if not 0 < max_distance_m < math.inf:
        raise ValueError(f"key 'within' of {name!r} must be finite and > 0, got {max_distance_m}")
    return ProximityCondition(name, anchor, max_distance_m)
