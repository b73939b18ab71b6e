"""The recognition stage: from observations to action events."""

import math
from collections.abc import Iterable
from dataclasses import replace
from typing import ClassVar

from motorium.messages import ActionEvent, ActionGuess, Observation, RecognitionUpdate
from motorium.messages.signals import PendingAction
from motorium.parameters.timeouts import RECOGNITION_TICK_PERIOD_S, STREAM_TIMEOUT_S
from motorium.recognition.model import RecognitionModel
from motorium.recognition.streaming.person_spotter import PersonSpotter
from motorium.utils.input_limits import MAX_PERSON_COUNT, TRACK_RETENTION_S

type RecognitionOutput = RecognitionUpdate | ActionEvent | PendingAction


class RecognitionStage:
    """Spots the gestures and object actions of each person, with one shared model.

    A live stream goes through `handle` and `tick`. A recording has no receipt times, so it goes
    through `process_observation` and `finish`.
    """

    TICK_PERIOD_S: ClassVar[float] = RECOGNITION_TICK_PERIOD_S

    def __init__(self, model: RecognitionModel) -> None:
        self.model = model
        self._spotters: dict[str, PersonSpotter] = {}
        self._received_stamp, self._receipt_time = math.nan, math.inf
        self._is_teaching = False
        self._emitted_pending_action = ""

    @property
    def guess(self) -> ActionGuess:
        """The most confident estimate of any person's action in progress."""
        guesses = (spotter.guess for spotter in self._spotters.values())
        return max(guesses, key=lambda guess: guess.top_confidence, default=ActionGuess(0.0))

    def set_parameters(self, *, teaching: bool) -> None:
        """Pause recognition while `teaching`, so that a demonstration triggers no event."""
        self._is_teaching = teaching

    def set_model(self, model: RecognitionModel) -> None:
        """Continue the streams with the model of another memory revision."""
        self.model = model
        for spotter in self._spotters.values():
            spotter.set_model(model)

    def handle(self, message: Observation, now: float) -> list[RecognitionOutput]:
        """Process a live frame. One without points is a marker; its `restart` ends the streams."""
        if not len(message.points):
            return self._order_outputs(self.finish()) if message.restart else []
        if message.stamp != self._received_stamp:  # A frozen tracker times out like a silent one.
            self._received_stamp, self._receipt_time = message.stamp, now
        if self._is_teaching:
            return self._order_outputs([replace(update, events=()) for update in self.finish()])
        return self._order_outputs(self.process_observation(message))

    def tick(self, now: float) -> list[RecognitionOutput]:
        """Emit the pending events if there has been no new frame for STREAM_TIMEOUT_S."""
        if now - self._receipt_time <= STREAM_TIMEOUT_S:
            return []
        self._receipt_time = math.inf
        spotters = self._spotters.values()
        return self._order_outputs([update for spotter in spotters for update in spotter.flush()])

    def can_defer(self, outputs: Iterable[RecognitionOutput]) -> bool:
        """Return whether the host may delay `outputs`, so that the robot's response goes first.

        Sequencing publishes a routine at once, which must not overtake the routine's last action.
        """
        has_event = any(isinstance(output, ActionEvent) for output in outputs)
        return has_event and not self.model.memory.plans

    def poll_guesses(self) -> list[ActionGuess]:
        """Return each person's guess that changed since the last call. An empty one comes once."""
        return [guess for spotter in self._spotters.values() if (guess := spotter.poll_guess())]

    def process_observation(self, observation: Observation) -> list[RecognitionUpdate]:
        """Return the updates that one frame finalizes, for its person and for absent people."""
        if observation.person_id not in self._spotters:
            self._spotters[observation.person_id] = PersonSpotter(self.model, observation)
        updates = self._advance_other_people(observation) if len(self._spotters) > 1 else []
        return updates + self._spotters[observation.person_id].process_observation(observation)

    def finish(self) -> list[RecognitionUpdate]:
        """End every stream: emit the pending events and reset the spotters."""
        return [update for spotter in self._spotters.values() for update in spotter.finish()]

    def _advance_other_people(self, observation: Observation) -> list[RecognitionUpdate]:
        """Advance the clocks of the people who are absent, and delete those who have left."""
        updates = []
        for person_id, spotter in list(self._spotters.items()):
            if person_id == observation.person_id:
                continue
            has_left = abs(observation.stamp - spotter.observed_stamp) > TRACK_RETENTION_S
            if has_left or len(self._spotters) > MAX_PERSON_COUNT:
                updates += self._spotters.pop(person_id).finish()
            elif observation.stamp - spotter.stamp > STREAM_TIMEOUT_S:
                updates += spotter.advance_clock(observation.stamp)
        return updates

    def _order_outputs(self, updates: list[RecognitionUpdate]) -> list[RecognitionOutput]:
        """Put the updates first, since the robot's response waits only for them."""
        events = [event for update in updates for event in update.confirmed_events]
        pending_actions = (spotter.pending_action for spotter in self._spotters.values())
        pending_action = next(filter(None, pending_actions), "")
        if pending_action == self._emitted_pending_action:
            return [*updates, *events]
        self._emitted_pending_action = pending_action
        return [*updates, *events, PendingAction(pending_action)]
