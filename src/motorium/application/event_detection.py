"""Action recognition joined to plan recognition, in one process and without ROS."""

from collections.abc import Iterable, Iterator

from motorium.messages import ActionEvent, ActionGuess, Expectation, Observation, RecognitionUpdate
from motorium.recognition import RecognitionModel, RecognitionStage
from motorium.sequencing.group_plan_recognizer import GroupPlanRecognizer


class EventDetector:
    """Detects each person's actions, routines and tasks, in the live graph's order.

    Args:
        recognizer_name: "columns" or "published". It selects the sequence matcher.
        include_tentative: Return the tentative events too.
    """

    def __init__(
        self, model: RecognitionModel, recognizer_name: str, include_tentative: bool = False
    ) -> None:
        self._include_tentative = include_tentative
        self._stage = RecognitionStage(model)
        self._plan_recognizer = GroupPlanRecognizer(model.memory, recognizer_name)

    @property
    def guess(self) -> ActionGuess:
        """The running confidences of the actions that may be in progress."""
        return self._stage.guess

    @property
    def expectations(self) -> list[Expectation]:
        """The predicted next step of a routine, and that of a task."""
        return self._plan_recognizer.expectations

    def process_observation(self, observation: Observation) -> list[ActionEvent]:
        """Return the events that this frame finalizes."""
        return self._collect_events(self._stage.process_observation(observation))

    def finish(self) -> list[ActionEvent]:
        """End the stream, and return the pending events."""
        return self._collect_events(self._stage.finish())

    def iter_events(self, observations: Iterable[Observation]) -> Iterator[ActionEvent]:
        """Yield the events of a complete stream."""
        for observation in observations:
            yield from self.process_observation(observation)
        yield from self.finish()

    def _collect_events(self, updates: list[RecognitionUpdate]) -> list[ActionEvent]:
        events: list[ActionEvent] = []
        for update in updates:
            events += update.events if self._include_tentative else update.confirmed_events
            events += self._plan_recognizer.process_update(update)
        return events
