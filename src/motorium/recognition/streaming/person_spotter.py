"""Spotting of gestures and object actions in the frames of one person."""

import math
from dataclasses import replace

import numpy as np

from motorium.messages import ActionEvent, ActionGuess, Observation, RecognitionUpdate
from motorium.recognition.model import RecognitionModel
from motorium.recognition.streaming.action_spotter import ActionSpotter
from motorium.recognition.streaming.interaction_spotter import InteractionSpotter

_UPDATE_PERIOD_S = 0.5  # In stream time. An update without events advances sequencing's clock.


class PersonSpotter:
    """Holds one person's history, and attributes each event and guess to that person.

    Attributes:
        stamp: Of the latest frame, or -inf if the stream has ended.
        observed_stamp: Of the latest frame that was not an `advance_clock`.
    """

    def __init__(self, model: RecognitionModel, first_frame: Observation) -> None:
        self._action_spotter: ActionSpotter | None = None
        self._interaction_spotter: InteractionSpotter | None = None
        self._frame = self._located_frame = first_frame
        self.stamp = self.observed_stamp = self._update_stamp = -math.inf
        self._polled_guess, self._polled_stamp = ActionGuess(0.0), math.nan
        self.set_model(model)

    @property
    def guess(self) -> ActionGuess:
        """The current estimate of the gesture or object action in progress."""
        spotter = self._action_spotter
        guess = spotter.guess if spotter else ActionGuess(max(self.stamp, 0.0))
        if self._interaction_spotter:
            interactions = self._interaction_spotter.in_progress_confidences
            gestures = {candidate.action: candidate.confidence for candidate in guess.candidates}
            guess = ActionGuess.from_confidences(guess.stamp, gestures | interactions)
        frame = self._located_frame
        return replace(guess, person_id=frame.person_id, position=frame.position)

    @property
    def pending_action(self) -> str:
        """The gesture that will be reported next unless a better match follows; empty for none."""
        return self._action_spotter.pending_action if self._action_spotter else ""

    def set_model(self, model: RecognitionModel) -> None:
        """Continue the stream with the model of another memory revision."""
        if model.recognizer and self._action_spotter:
            self._action_spotter.set_recognizer(model.recognizer)
        elif model.recognizer:
            self._action_spotter = ActionSpotter(model.recognizer, report_tentative=True)
        else:
            self._action_spotter = None
        if not model.memory.object_action_names:
            self._interaction_spotter = None
        elif self._interaction_spotter:
            self._interaction_spotter.set_memory(model.memory)
        else:
            self._interaction_spotter = InteractionSpotter(model.memory)

    def process_observation(self, observation: Observation) -> list[RecognitionUpdate]:
        """Return the updates that one frame finalizes."""
        restart = observation.restarts_person(self._frame)
        if observation.stamp == self.stamp and not restart:
            return []
        updates = self.finish() if restart or observation.stamp < self.stamp else []
        self._frame, self.observed_stamp = observation, observation.stamp
        if observation.position or restart:
            self._located_frame = observation
        if observation.restart:  # Either handled above, or only a change of the selected person.
            observation = replace(observation, restart=False)
        return updates + self._spot_events(observation)

    def advance_clock(self, stamp: float) -> list[RecognitionUpdate]:
        """Return the updates that are due at `stamp`, at which the person is not observed."""
        return self._spot_events(Observation(stamp, np.full_like(self._frame.points, np.nan)))

    def poll_guess(self) -> ActionGuess | None:
        """Return the guess if it changed since the last call. An empty one is returned once."""
        if self.stamp == self._polled_stamp:
            return None
        previous, guess = self._polled_guess, self.guess
        self._polled_guess, self._polled_stamp = guess, self.stamp
        has_changed = (guess.stamp, guess.candidates) != (previous.stamp, previous.candidates)
        return guess if has_changed and (guess.candidates or previous.candidates) else None

    def flush(self) -> list[RecognitionUpdate]:
        """Emit the pending gesture because no more frames are expected, but keep the history."""
        self._polled_stamp = math.nan
        return self._end_stream(self._action_spotter.flush() if self._action_spotter else [])

    def finish(self) -> list[RecognitionUpdate]:
        """End the stream: emit its pending events and reset the spotters."""
        spotters = (self._action_spotter, self._interaction_spotter)
        events = [event for spotter in spotters if spotter for event in spotter.finish()]
        updates = self._end_stream(events)
        self.stamp = self.observed_stamp = -math.inf
        return updates

    def _spot_events(self, observation: Observation) -> list[RecognitionUpdate]:
        self.stamp = observation.stamp
        events: list[ActionEvent] = []
        for spotter in (self._action_spotter, self._interaction_spotter):
            events += spotter.process_observation(observation) if spotter else []
        if not events and self.stamp - self._update_stamp < _UPDATE_PERIOD_S:
            return []
        self._update_stamp = self.stamp
        return [self._build_update(events, end_of_stream=False)]

    def _end_stream(self, events: list[ActionEvent]) -> list[RecognitionUpdate]:
        if not events and self._update_stamp == -math.inf:
            return []
        self._update_stamp = -math.inf
        return [self._build_update(events, end_of_stream=True)]

    def _build_update(self, events: list[ActionEvent], end_of_stream: bool) -> RecognitionUpdate:
        frame = self._located_frame
        attributed_events = tuple(event.attribute_to(frame) for event in events)
        return RecognitionUpdate(self.stamp, attributed_events, end_of_stream, frame.person_id)
