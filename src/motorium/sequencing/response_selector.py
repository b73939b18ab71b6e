"""Selection of the response to a recognized action or to a change of the environment."""

import math
from collections.abc import Iterable

from motorium.memory import ResponseRule, normalize_name
from motorium.messages import EnvironmentState

_MAX_ACTIVE_STATE_COUNT = 1000  # A publisher may send an unbounded number of names.


class ResponseSelector:
    """Tracks the environment's states and the cooldowns, and selects the applicable response.

    Attributes:
        active_states: The names of the states that are active.
    """

    def __init__(self) -> None:
        self.active_states: set[str] = set()
        self._trigger_times: dict[str, tuple[float, float]] = {}  # (now, stamp) by rule name.

    def on_environment_state(
        self, state: EnvironmentState, responses: Iterable[ResponseRule]
    ) -> ResponseRule | None:
        """Record `state`, and return the response without a trigger action that it enables."""
        name = normalize_name(state.name)
        if not state.active:
            self.active_states.discard(name)
        elif name not in self.active_states and len(self.active_states) < _MAX_ACTIVE_STATE_COUNT:
            self.active_states.add(name)
            candidates = (rule for rule in responses if name in rule.required_states)
            return self.find_response("", candidates)
        return None

    def find_response(
        self, trigger: str, responses: Iterable[ResponseRule], confidence: float = 1.0
    ) -> ResponseRule | None:
        """Return the applicable response to the action, routine or task `trigger`, if any.

        Responses rank by priority, and then by their number of required states.
        """
        rules = [
            rule
            for rule in responses
            if rule.trigger_action == trigger
            and rule.required_states <= self.active_states
            and rule.min_confidence <= confidence
        ]
        return max(rules, key=lambda rule: (rule.priority, len(rule.required_states)), default=None)

    def start_cooldown(self, rule: ResponseRule, now: float, stamp: float = 0.0) -> bool:
        """Start the cooldown of `rule` and return True, unless the previous one is still running.

        A cooldown ends on either clock: `stamp` serves a fast replay, and `now` a looping one.
        """
        last_now, last_stamp = self._trigger_times.get(str(rule), (-math.inf, -math.inf))
        if rule.cooldown_s and max(now - last_now, stamp - last_stamp) < rule.cooldown_s:
            return False
        self._trigger_times[str(rule)] = now, stamp
        return True
