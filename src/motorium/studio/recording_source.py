"""The studio's data source for a recording, without ROS."""

import time
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from motorium.application.event_detection import EventDetector
from motorium.application.event_review import EventCapture, explain_event
from motorium.memory import Memory
from motorium.messages import ActionEvent, Observation
from motorium.recognition import RecognitionModel, get_recognizer_class
from motorium.studio.view_state import ViewState

_GROUP_SPAN_S = 0.25  # Each person who is tracked has a frame within this time.
_MAX_TIME_STEP_S = 0.5  # Playback does not catch up on time during which no page was open.


class RecordingSource:
    """Loops `frames` in real time through an `EventDetector`, and updates a `ViewState`.

    Attributes:
        duration_s, position_s: From the first frame. Monotonic even where the stamps go back.
        objects_source: The file or topic from which the objects were read.
    """

    def __init__(
        self,
        path: Path,
        objects_source: str,
        frames: Sequence[Observation],
        recognizer_name: str,
        view_state: ViewState,
    ) -> None:
        self.path, self.objects_source, self._frames = path, objects_source, frames
        self._recognizer_name, self._view_state = recognizer_name, view_state
        stamps = [frame.stamp for frame in frames]
        self._times = np.cumsum(np.maximum(np.diff(stamps, prepend=stamps[0]), 0))
        self.duration_s, self.position_s = float(self._times[-1]), 0.0
        self.is_playing = True
        self._last_advance_time = time.monotonic()
        self.set_model(self.build_model(Memory()))

    def build_model(self, memory: Memory) -> RecognitionModel:
        """Build the argument of `set_model`. This is slow, and safe on any thread."""
        return RecognitionModel.from_memory(memory, get_recognizer_class(self._recognizer_name))

    def set_model(self, model: RecognitionModel) -> None:
        """Restart detection at the current position with another revision of the memory."""
        self._model = model
        self.seek(self.position_s)

    def get_stamp(self, position_s: float) -> float:
        """Return the stamp of the frame at `position_s`."""
        return self._frames[self._get_frame_index(position_s)].stamp

    def seek(self, position_s: float) -> None:
        """Continue from `position_s`, as if the recording started there."""
        self.position_s = position_s
        self._next_index = self._get_frame_index(position_s)
        self._detector = EventDetector(self._model, self._recognizer_name)
        self._capture = EventCapture()
        self._update_view([])

    def advance(self) -> None:
        """Process the frames that became due since the previous call."""
        previous_time, self._last_advance_time = self._last_advance_time, time.monotonic()
        if self.is_playing:
            self.position_s += min(self._last_advance_time - previous_time, _MAX_TIME_STEP_S)
            first_index = self._next_index
            self._next_index = self._get_frame_index(self.position_s) + 1
            for frame in self._frames[first_index : self._next_index]:
                self._update_view(self._detector.process_observation(frame), frame)
        last_index = self._get_frame_index(self.position_s)
        first_index = self._get_frame_index(self._times[last_index] - _GROUP_SPAN_S)
        for frame in {f.person_id: f for f in self._frames[first_index : last_index + 1]}.values():
            self._view_state.on_observation(frame)
        if self.position_s > self.duration_s:
            self._update_view(self._detector.finish())
            self.seek(0.0)

    def _get_frame_index(self, position_s: float) -> int:
        return max(int(self._times.searchsorted(position_s, "right")) - 1, 0)

    def _update_view(self, events: list[ActionEvent], frame: Observation | None = None) -> None:
        for captured in self._capture.process_frame(frame, events):
            self._view_state.recent_events.add_explanation(explain_event(self._model, captured))
        for event in events:
            self._view_state.event.set(event)
        for expectation in self._detector.expectations:
            self._view_state.on_expectation(expectation)
        self._view_state.guess.set(self._detector.guess)
