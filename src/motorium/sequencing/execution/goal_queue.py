"""Priority queue of the responses and imitations that wait for the active goal to end."""

import math
from dataclasses import dataclass
from operator import attrgetter

from motorium.memory import PlanStep
from motorium.messages import ActionEvent

IMITATION_PRIORITY = -math.inf  # Below the priority of any response.


@dataclass(frozen=True)
class QueuedGoal:
    """A requested step. `enqueue_time` is its time of receipt, in seconds, and `trigger` the
    event that requested it, if any.
    """

    priority: float
    enqueue_time: float
    step: PlanStep
    trigger: ActionEvent | None = None


class GoalQueue:
    """A bounded priority queue, first in first out among equal priorities.

    Args:
        max_length: Capacity. On overflow, the oldest goal of the lowest priority is dropped.
        timeout_s: Maximum time that a goal may wait.
    """

    def __init__(self, max_length: int, timeout_s: float) -> None:
        self._max_length = max_length
        self._timeout_s = timeout_s
        self._goals: list[QueuedGoal] = []

    def __len__(self) -> int:
        return len(self._goals)

    def push_goal(self, goal: QueuedGoal) -> None:
        """Add `goal` to the queue."""
        self._goals.append(goal)
        if len(self._goals) > self._max_length:
            self._goals.remove(min(self._goals, key=attrgetter("priority")))

    def clear(self) -> None:
        """Remove all goals."""
        self._goals.clear()

    def remove_expired(self, now: float, imitation_enabled: bool) -> None:
        """Remove the goals that have timed out, and all imitations unless `imitation_enabled`."""
        self._goals = [
            goal
            for goal in self._goals
            if now - goal.enqueue_time <= self._timeout_s
            and (imitation_enabled or goal.priority > IMITATION_PRIORITY)
        ]

    def pop_goal(self, active_priority: float | None) -> QueuedGoal | None:
        """Remove and return the highest-priority goal, the oldest among equals.

        Return None if the queue is empty or no priority exceeds `active_priority`, which is None
        when no goal is active.
        """
        goal = max(self._goals, key=attrgetter("priority"), default=None)
        if goal is None or (active_priority is not None and goal.priority <= active_priority):
            return None
        self._goals.remove(goal)
        return goal
