"""The studio's client of the `teach` action, for hands-free teaching."""

import math
import threading
from typing import TYPE_CHECKING, Any

from motorium.errors import GoalError, SilenceError
from motorium.studio.take_status import TakeStatus, decode_take_status
from motorium.studio.view_state import ExpiringValue, StatusCaption

if TYPE_CHECKING:
    from motorium.ros.client import Client
    from motorium.ros.client.goal_handle import Goal

_RESULT_DISPLAY_DURATION_S = 6.0  # The result covers the robot's view for this long.


class TeachingSession:
    """Sends a `teach` goal, and converts its feedback to prompts for a person far from the screen.

    Attributes:
        take_statuses: One per take of the last goal, then one for the cause of an early end.
    """

    def __init__(self, client: "Client") -> None:
        self.take_statuses: list[TakeStatus] = []
        self._client = client
        self._is_joint_space = False
        self._goal: Goal | None = None
        self._feedback_prompt = StatusCaption("", "", "", "")
        self._result_prompt = ExpiringValue[StatusCaption](_RESULT_DISPLAY_DURATION_S)

    @property
    def is_active(self) -> bool:
        """Whether a goal is active."""
        return self._goal is not None

    @property
    def needs_person(self) -> bool:
        """Whether the active goal records a person, and not the robot's joints."""
        return self.is_active and not self._is_joint_space

    @property
    def prompt(self) -> StatusCaption | None:
        """The prompt for the active goal, or for one that has just finished."""
        return self._feedback_prompt if self.is_active else self._result_prompt.value

    @property
    def progress(self) -> float:
        """The recorded fraction of the current take."""
        goal = self._goal
        return goal.progress if goal and self._feedback_prompt.severity == "recording" else 0.0

    def start(self, name: str, take_count: int, **goal_fields: Any) -> None:
        """Send a goal unless one is active. `goal_fields` are keywords of `Client.teach`."""
        if self.is_active:
            return
        goal = self._client.teach(name, takes=take_count, wait=False, **goal_fields)
        self._feedback_prompt = _build_feedback_prompt(name, take_count, goal.feedback)
        self.take_statuses = []
        self._goal, self._is_joint_space = goal, goal_fields.get("joint_space", False)
        threading.Thread(target=self._monitor_goal, args=(name, take_count, goal)).start()

    def cancel(self) -> None:
        """Cancel the goal. The takes already stored remain."""
        if goal := self._goal:
            goal.cancel()

    def dismiss_result(self) -> None:
        """Stop displaying the last goal's result."""
        self._result_prompt.set(None)

    def _monitor_goal(self, name: str, take_count: int, goal: "Goal") -> None:
        try:
            self._process_feedback(name, take_count, goal)
        finally:
            self._goal = None

    def _process_feedback(self, name: str, take_count: int, goal: "Goal") -> None:
        try:
            for feedback in goal.follow():
                self._feedback_prompt = _build_feedback_prompt(name, take_count, feedback)
                self.take_statuses = list(map(decode_take_status, feedback.verdicts))
            result_message = goal.result.message
        except (GoalError, SilenceError) as error:
            result_message = str(error)
        verdicts = (goal.result or goal.feedback).verdicts
        statuses = list(map(decode_take_status, verdicts))
        if len(statuses) != take_count:
            statuses.append(TakeStatus("Aborted", result_message, "error"))
        self.take_statuses = statuses
        if stored_count := sum(verdict.kept for verdict in verdicts):
            has_issues = any(status.severity != "success" for status in statuses)
            detail = f"{stored_count} of {take_count} stored"
            prompt = StatusCaption(name, "Learned", detail, "warning" if has_issues else "success")
        else:
            prompt = StatusCaption(name, "Rejected", "", "error")
        self._result_prompt.set(prompt)


def _build_feedback_prompt(name: str, take_count: int, feedback: Any) -> StatusCaption:
    detail = f"Take {feedback.take} of {take_count}" if feedback.take else "Waiting for the graph"
    if feedback.phase == feedback.LEARNING:
        return StatusCaption(name, "Relax", detail, "neutral")
    if feedback.phase == feedback.RECORDING:
        return StatusCaption(name, "Go", detail, "recording")
    return StatusCaption(name, str(math.ceil(feedback.countdown) or "…"), detail, "countdown")
