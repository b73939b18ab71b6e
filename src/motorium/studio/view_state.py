"""The latest values received from the graph or a recording."""

import math
import time
from dataclasses import dataclass

from motorium.application.event_review import RecentEvents
from motorium.body import is_tracked
from motorium.messages import (
    ActionEvent,
    ActionGuess,
    Expectation,
    MotionStatus,
    Objects,
    Observation,
    People,
    SeparationState,
)
from motorium.utils.array_math import FloatArray

NO_GRAPH_MESSAGE = "No response from the ROS graph. Start one with: motorium up"
_OBSERVATION_TIMEOUT_S = 2.0  # The person is hidden after this long without a tracked frame.
_GROUP_TIMEOUT_S = 0.7  # Shorter, so that a person whose ID changes is not shown twice for long.
_DISPLAY_DURATION_S = 4.0  # Long enough to look up and read an event or a status.


class ExpiringValue[Value]:
    """Holds the last value for `lifetime_s`. One thread may write while another reads."""

    def __init__(self, lifetime_s: float = math.inf) -> None:
        self._lifetime_s = lifetime_s
        self._value_and_deadline: tuple[Value | None, float] = (None, 0.0)

    def set(self, value: Value | None) -> None:
        """Replace the value, and restart its lifetime."""
        self._value_and_deadline = (value, time.monotonic() + self._lifetime_s)

    @property
    def value(self) -> Value | None:
        """The value, or None once it has expired."""
        value, deadline = self._value_and_deadline
        return value if time.monotonic() < deadline else None


@dataclass(frozen=True)
class StatusCaption:
    """A large `headline`, between an `overline` and a line of `detail`.

    Attributes:
        severity: The class in studio.css that colors the headline.
    """

    overline: str
    headline: str
    detail: str = ""
    severity: str = "neutral"


@dataclass(frozen=True, eq=False)
class RobotViewState:
    """A robot and its objects.

    Attributes:
        joint_positions: In rad, shape (joint_count,).
        base_pose: The base's x and y in m and its heading in rad, in the scene frame.
    """

    joint_positions: FloatArray
    base_pose: FloatArray
    objects: Objects


class ViewState:
    """The displayed state of the people and of the robot's goal."""

    def __init__(self) -> None:
        self.observation = ExpiringValue[Observation](_OBSERVATION_TIMEOUT_S)
        self._observations_by_id: dict[str, ExpiringValue[Observation]] = {}
        self.people = ExpiringValue[People](_OBSERVATION_TIMEOUT_S)
        self.separation = SeparationState()
        self.guess = ExpiringValue[ActionGuess]()
        self.event = ExpiringValue[ActionEvent](_DISPLAY_DURATION_S)
        self.recent_events = RecentEvents()
        self.status = ExpiringValue[MotionStatus](_DISPLAY_DURATION_S)
        self._expectations = {"task": Expectation(), "routine": Expectation()}

    def on_observation(self, observation: Observation) -> None:
        """Store a frame. One without a tracked person leaves the previous frame displayed."""
        if not is_tracked(observation.points):
            return
        if observation.selected:
            self.observation.set(observation)
        entries = {key: entry for key, entry in self._observations_by_id.items() if entry.value}
        entries.setdefault(observation.person_id, ExpiringValue(_GROUP_TIMEOUT_S)).set(observation)
        self._observations_by_id = entries  # Replaced, since another thread iterates over it.

    def on_guess(self, guess: ActionGuess) -> None:
        """Store a guess, unless the displayed one is of another person and more confident."""
        displayed = self.guess.value or guess
        if (
            guess.person_id == displayed.person_id
            or guess.top_confidence >= displayed.top_confidence
        ):
            self.guess.set(guess)

    def on_separation(self, separation: SeparationState) -> None:
        """Store the speed scale and the person who limits it."""
        self.separation = separation

    def on_expectation(self, expectation: Expectation) -> None:
        """Store the predicted next step of a routine or a task."""
        self._expectations[expectation.kind] = expectation

    @property
    def observations(self) -> list[Observation]:
        """The latest frame of each tracked person, sorted by ID."""
        entries = sorted(self._observations_by_id.items())
        return [value for _, entry in entries if (value := entry.value)]

    @property
    def active_motion(self) -> MotionStatus | None:
        """The status of the robot's goal, while it is active."""
        status = self.status.value
        return status if status and not status.done else None

    @property
    def expectations(self) -> list[Expectation]:
        """The task and the routine that the tracked person has partly demonstrated, if any."""
        expectations = self._expectations.values() if self.observation.value else ()
        return [expectation for expectation in expectations if expectation.name]

    @property
    def confidences(self) -> dict[str, float]:
        """By name, the confidence of each action that may be in progress."""
        guess = self.observation.value and self.guess.value
        candidates = guess.candidates if guess else ()
        return {candidate.action: candidate.confidence for candidate in candidates}
