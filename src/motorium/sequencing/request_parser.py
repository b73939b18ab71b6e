"""Parsing and validation of a user's motion request."""

import math
import re
from collections.abc import Iterable

from motorium.errors import InvalidArgumentError, MotionError, UnknownActionError
from motorium.memory import Memory, PlanStep, normalize_name
from motorium.memory.plan_expansion import check_object_argument
from motorium.messages import MotionRequest, Share
from motorium.scene import normalize_object_name

MIN_SPEED_FACTOR = 0.05
MAX_SPEED_FACTOR = 10.0
MIN_AMPLITUDE = 0.1
MAX_AMPLITUDE = 2.0
MAX_REPEAT_COUNT = 100
MAX_BLEND_COMPONENT_COUNT = 8

_COMPONENT_PATTERN = re.compile(r"(.*\S)\s+([-+]?(?:\d+\.?\d*|\.\d+))(%?)")  # Name, weight, unit.


def parse_request(
    memory: Memory,
    action: str | Iterable[Share],
    speed: float = 1.0,
    repeat: int = 1,
    mirror: bool = False,
    object_name: str = "",
    keep_tempo: bool = False,
    amplitude: float = 1.0,
) -> MotionRequest:
    """Build a validated request whose blend weights sum to one.

    `action` is a name, a blend such as "wave 0.7, salute 0.3", or the components of a blend.

    Raises:
        UnknownActionError: `memory` does not contain an action.
        InvalidArgumentError: `speed`, `repeat`, `amplitude` or a weight is out of range.
        MotionError: The blend is malformed, or contains a plan or an object action.
        StorageError: A plan is disabled, or an action has no parameter for `object_name`.
    """
    if not MIN_SPEED_FACTOR <= speed <= MAX_SPEED_FACTOR:
        valid_range = f"from {MIN_SPEED_FACTOR:g} to {MAX_SPEED_FACTOR:g}"
        raise InvalidArgumentError("speed", speed, valid_range)
    if not MIN_AMPLITUDE <= amplitude <= MAX_AMPLITUDE:
        valid_range = f"from {MIN_AMPLITUDE:g} to {MAX_AMPLITUDE:g}"
        raise InvalidArgumentError("amplitude", amplitude, valid_range)
    if repeat not in range(1, MAX_REPEAT_COUNT + 1):
        raise InvalidArgumentError("repeat", repeat, f"an integer from 1 to {MAX_REPEAT_COUNT}")
    components = _parse_blend(normalize_name(action), memory) if isinstance(action, str) else action
    weights: dict[str, float] = {}
    for component in components:
        name = normalize_name(component.action)
        memory.check_enabled(name)
        if name not in memory.goal_names:
            raise UnknownActionError(name, memory.performable_names)
        if not 0 <= component.share < math.inf:
            raise InvalidArgumentError(f"share of {name!r}", component.share, "finite and >= 0")
        weights[name] = weights.get(name, 0.0) + component.share
    total = sum(weights.values())
    blend = tuple(Share(name, weight / total) for name, weight in weights.items() if weight)
    if not 0 < len(blend) <= MAX_BLEND_COMPONENT_COUNT or total == math.inf:
        raise MotionError(
            f"A blend needs 1 to {MAX_BLEND_COMPONENT_COUNT} actions with a share above zero and a"
            f" finite sum, got {len(blend)} with sum {total:g}."
        )
    for name in (component.action for component in blend):
        check_object_argument(memory, PlanStep(name, object_name))
        is_gesture = name in memory.actions and not memory.is_object_action(name)
        if (keep_tempo or amplitude != 1) and not (is_gesture or name in memory.plans):
            raise MotionError(f"keep_tempo and amplitude apply only to gestures, got {name!r}.")
        if len(blend) > 1 and not is_gesture:
            raise MotionError(f"Only actions without objects can be blended, got {name!r}.")
    object_name = normalize_object_name(object_name)
    return MotionRequest(
        blend, float(speed), int(repeat), mirror, object_name, keep_tempo, float(amplitude)
    )


def _parse_blend(text: str, memory: Memory) -> list[Share]:
    """Split `text` into components. A taught name is never split, nor is a single "wave 2".

    The latter is more likely a mistyped name than a blend with one component.
    """
    names = memory.performable_names
    parts = [part.strip() for part in text.split(",")]
    if text in names or len(parts) == 1:
        return [Share(text)]
    matches = [None if part in names else _COMPONENT_PATTERN.fullmatch(part) for part in parts]
    if not any(matches):
        return [Share(part) for part in parts]
    if not all(matches):
        raise MotionError(f"Give each action of {text!r} a share, as in 'wave 0.7, salute 0.3'.")
    groups = (match.groups() for match in matches if match)
    return [Share(name, float(weight) / (100 if unit else 1)) for name, weight, unit in groups]
