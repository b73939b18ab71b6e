"""Online spotting of object actions by their sequences of predicate changes."""

import math
from collections import deque
from collections.abc import Sequence

from cachetools import LRUCache

from motorium.memory import Memory
from motorium.messages import NO_PLACEMENT, ActionEvent, Observation
from motorium.recognition.streaming import interaction_matching
from motorium.scene import PredicateChange, PredicateTracker
from motorium.scene.predicates import INCIDENTAL_PREDICATES
from motorium.utils.array_math import compute_norm

_HISTORY_LENGTH = 32  # Predicate changes per object.
_MAX_OBJECT_COUNT = 256  # The most recently changed. A detector may keep assigning new names.
_MAX_LEAD_TIME_S = 1.0  # From the start of an action to its first predicate change.
_EVENT_HOLD_S = 1.0  # A reported action still counts as in progress for this long.
_MIN_REPETITION_PERIOD_S = 0.5  # Two takes of one action may match one motion this far apart.


class InteractionSpotter:
    """Reports an action at its last predicate change. Of several matches, the longest wins.

    Actions with the same changes are distinguished by where they place the object, or by its path.
    """

    def __init__(self, memory: Memory) -> None:
        self._conditions = memory.conditions
        self._grip_distances: dict[str, float] = {}
        self._reset_state()
        self.set_memory(memory)

    def set_memory(self, memory: Memory) -> None:
        """Replace the takes. An interaction in progress continues unless the conditions changed."""
        self.set_takes({name: memory.interactions(name) for name in memory.object_action_names})
        if memory.conditions != self._conditions:
            self._conditions = memory.conditions
            self._reset_state()

    def set_takes(self, takes: interaction_matching.TakesByAction) -> None:
        """Replace the takes, and keep the conditions."""
        self._takes = interaction_matching.select_consistent_takes(takes)
        self._grip_distances = interaction_matching.compute_grip_distances(self._takes)
        self._tracker.grip_distances = self._grip_distances

    def _reset_state(self) -> None:
        self._tracker = PredicateTracker(list(self._conditions.values()))
        self._tracker.grip_distances = self._grip_distances
        self._histories: LRUCache[str, deque[PredicateChange]] = LRUCache(_MAX_OBJECT_COUNT)
        self._latest_history: Sequence[PredicateChange] = ()  # Of the object that changed last.
        self._first_stamp = self._now = math.inf
        self._last_event: ActionEvent | None = None

    @property
    def in_progress_confidences(self) -> dict[str, float]:
        """Per action, the fraction of its changes observed so far, or its event's confidence."""
        confidences: dict[str, float] = {}
        for name, takes in self._takes.items():
            for take in takes:
                length = len(take.signature)
                for count in range(1, length):
                    if interaction_matching.match_prefix(take, self._latest_history, count):
                        confidences[name] = max(confidences.get(name, 0.0), count / length)
        event = self._last_event
        if event and event.action in self._takes and self._now - event.announced < _EVENT_HOLD_S:
            confidences[event.action] = event.confidence
        return confidences

    def process_observation(self, observation: Observation) -> list[ActionEvent]:
        """Process one frame, and return the events that it finalizes."""
        self._now = observation.stamp
        self._first_stamp = min(self._first_stamp, self._now)
        return self._process_changes(self._tracker.process_observation(observation))

    def finish(self) -> list[ActionEvent]:
        """End the stream, and return the events whose changes were still being debounced."""
        events = self._process_changes(self._tracker.flush())
        self._reset_state()
        return events

    def _process_changes(self, changes: Sequence[PredicateChange]) -> list[ActionEvent]:
        events = []
        for change in changes:
            history = self._histories.setdefault(change.object_name, deque(maxlen=_HISTORY_LENGTH))
            history.append(change)
            self._latest_history = history
            is_relevant = change.predicate not in INCIDENTAL_PREDICATES or self._is_intentional(
                change
            )
            event = self._detect_event(history) if is_relevant else None
            if event and not self._is_duplicate(event):
                events.append(event)
                self._last_event = event
        return events

    def _is_intentional(self, change: PredicateChange) -> bool:
        """Reject side effects: approaching an object also brings its neighbors within reach."""
        positions, chest = self._tracker.object_positions, self._tracker.body.chest_position
        nearest = min(positions, key=lambda name: float(compute_norm(positions[name] - chest)))
        if any(self._tracker.get_predicate_values(name)["touching"] for name in positions):
            return False
        return change.predicate != "in_reach" or nearest == change.object_name

    def _detect_event(self, history: Sequence[PredicateChange]) -> ActionEvent | None:
        """Return the event that the last change in an object's `history` completes, or None."""
        if not (match := interaction_matching.find_best_match(self._takes, history)):
            return None
        last, onset = history[-1], match.changes[0].start_stamp
        lead_s = 0.0 if last.path else min(match.take.lead_time_s, _MAX_LEAD_TIME_S)
        return ActionEvent(
            match.action,
            max(onset - lead_s, self._first_stamp),
            max(last.stamp, onset, self._first_stamp),
            self._now,
            match.confidence,
            object=last.object_name,
            place=last.placement if match.take.placement.anchor else NO_PLACEMENT,
            target=last.path.target if last.path else "",
        )

    def _is_duplicate(self, event: ActionEvent) -> bool:
        last = self._last_event
        if not last or (last.action, last.object) != (event.action, event.object):
            return False
        return event.end - last.end < _MIN_REPETITION_PERIOD_S
