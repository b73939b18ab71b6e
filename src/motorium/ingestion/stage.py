"""The ingestion stage: from skeletons and object detections to observations and people."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np

from motorium.body import is_frame_tracked
from motorium.ingestion.people_locator import PeopleLocator
from motorium.ingestion.person_selector import PersonSelector
from motorium.ingestion.stream_problem import Severity
from motorium.ingestion.stream_validator import FILE_WINDOW_FRAME_COUNT, StreamValidator
from motorium.ingestion.tracking_corrector import TrackingCorrector
from motorium.messages import Objects, Observation, People, Skeleton
from motorium.parameters import timeouts
from motorium.scene import ObjectBuffer
from motorium.utils.input_limits import MAX_RECOGNIZED_PERSON_COUNT

_MIN_EARLY_FRAME_COUNT = 15  # From which a live stream is checked before its first window is full.
_CROWD_MESSAGE = (
    f"More than {MAX_RECOGNIZED_PERSON_COUNT} people are tracked, so those who arrived last are"
    " not recognized; set a zone."
)


@dataclass(frozen=True)
class IngestionConfig:
    """The settings in which a file and a live topic differ.

    Attributes:
        object_timeout_s: How long an object is retained after its last detection. The frames of
            a replay carry their objects, so they have the file's timeout.
        validation_frame_count: Tracked frames from which time, axes and unit are validated.
        is_strict: Validate the first frames and then the whole, and raise RecordingError.
            Otherwise validate each successive window of frames, report diagnostics, and hide a
            live person while the last window has a fatal problem.
    """

    object_timeout_s: float
    validation_frame_count: int
    is_strict: bool


FILE_CONFIG = IngestionConfig(
    object_timeout_s=math.inf, validation_frame_count=FILE_WINDOW_FRAME_COUNT, is_strict=True
)
LIVE_CONFIG = IngestionConfig(object_timeout_s=5.0, validation_frame_count=90, is_strict=False)


@dataclass(frozen=True)
class ReplayChunk:
    """Consecutive frames of a replay. The player resends a chunk until it is acknowledged."""

    sequence_number: int
    frames: Iterable[tuple[Skeleton, Objects]]
    end_of_stream: bool = False


class IngestionStage:
    """Separates the people, attaches the objects to each frame, validates and corrects them.

    Live input goes through `handle`, `flush_people` and `tick`. A file has no receipt times, so it
    goes through `process_frame` and `finish`. Without a `people_locator`, nobody is placed.

    Attributes:
        stream_diagnostics: The problems in the last validation window, if the config is not strict.
    """

    TICK_PERIOD_S: ClassVar[float] = timeouts.INGESTION_TICK_PERIOD_S

    def __init__(
        self,
        selector: PersonSelector,
        config: IngestionConfig,
        people_locator: PeopleLocator | None = None,
    ) -> None:
        self._selector, self._config = selector, config
        self._people_locator = people_locator or PeopleLocator()
        self._corrector = TrackingCorrector()
        self._object_buffer = ObjectBuffer(config.object_timeout_s)
        self._validator = StreamValidator(config.validation_frame_count)
        self._completed_validator: StreamValidator | None = None
        self.stream_diagnostics: list[str] = []
        self._is_first_window, self._has_fatal_problem = True, False
        self._sequence_number, self._tf_frame, self._stamp = 0, "", math.nan
        self._chunk_time = self._skeleton_time = self._tracked_time = -math.inf
        self._new_stamp_time = self._repeated_stamp_time = -math.inf

    def set_parameters(self, *, person: str) -> None:
        """Observe only the person with this tracker ID, or everyone if it is empty."""
        self._selector.person_id = person

    def handle(
        self, message: Skeleton | Objects | ReplayChunk, now: float
    ) -> list[Observation | Objects]:
        """Return the observations of a skeleton or a chunk, or objects in the scene frame."""
        if isinstance(message, Objects):
            self._object_buffer.enqueue_objects(message)
            return [self._selector.transform_objects(message)]
        if isinstance(message, ReplayChunk):
            observations = self._process_chunk(message, now)
        else:
            observations = self._process_live_skeleton(message, now)
            self._people_locator.enqueue_skeleton(message, now)
        if any(is_frame_tracked(observation.points) for observation in observations):
            self._tracked_time = now
        return [*observations]

    def flush_people(self) -> list[People]:
        """Return every placed person, if a live skeleton was handled since the last call.

        This is separate from `handle`, so that it delays no observation.
        """
        return self._people_locator.flush_people()

    def tick(self, now: float) -> list[People]:
        """Expire people, and evaluate the last validation window where it delays no observation."""
        if self._completed_validator:
            self._report_problems(self._completed_validator, Severity.WARNING)
            self._completed_validator, self._is_first_window = None, False
        elif self._is_first_window and self._validator.frame_count >= _MIN_EARLY_FRAME_COUNT:
            self._report_problems(self._validator, Severity.FATAL)
        return self._people_locator.expire_people(now)

    @property
    def unplaced_reason(self) -> str:
        """Why a tracked person is not placed in the robot's scene. Empty if everyone is."""
        return self._people_locator.unplaced_reason

    def process_frame(self, skeleton: Skeleton, objects: Objects) -> Observation | None:
        """Return the person's observation, or None if the frame is dropped.

        Raises:
            RecordingError: The skeleton is malformed, or strict validation failed.
        """
        observation = self._selector.observe_person(skeleton, objects)
        is_selected = observation and observation.selected
        if self._validator.add_frame(skeleton, observation if is_selected else None):
            if self._config.is_strict:
                self._validator.validate(self._selector.no_person_message)
            else:
                self._completed_validator = self._validator
                self._validator = StreamValidator(self._config.validation_frame_count)
        return observation and self._corrector.correct_observation(observation)

    def finish(self, allow_empty_zone: bool = False) -> list[str]:
        """Validate a file of any length at its end. Return warnings, or raise RecordingError."""
        selector = self._selector
        if allow_empty_zone and selector.is_anyone_outside_zone and not self._validator.frame_count:
            return [selector.no_person_message]
        warnings = self._validator.validate(selector.no_person_message)
        return [*warnings, _CROWD_MESSAGE] if selector.crowded_stamp > -math.inf else warnings

    def is_replaying(self, now: float) -> bool:
        """Return whether a chunk arrived recently, so that no live tracker is expected."""
        return now - self._chunk_time < timeouts.FRAME_TIMEOUT_S

    def is_tracker_frozen(self, now: float) -> bool:
        """Return whether the tracker has only repeated one stamp for FRAME_TIMEOUT_S."""
        return self._new_stamp_time < now - timeouts.FRAME_TIMEOUT_S < self._repeated_stamp_time

    def get_person_diagnostics(self, now: float) -> list[str]:
        """Return a message if people are ignored. An empty room or zone is valid."""
        selector = self._selector
        if now - self._skeleton_time >= timeouts.FRAME_TIMEOUT_S:
            return []
        if abs(self._stamp - selector.crowded_stamp) < timeouts.FRAME_TIMEOUT_S:
            return [_CROWD_MESSAGE]
        is_unselected = now - self._tracked_time > timeouts.FRAME_TIMEOUT_S
        is_valid = not is_unselected or selector.is_anyone_outside_zone
        return [] if is_valid else [selector.no_person_message]

    def _report_problems(self, validator: StreamValidator, min_severity: Severity) -> None:
        problems = [p for p in validator.find_problems() if p.severity >= min_severity]
        self.stream_diagnostics = [problem.message for problem in problems]
        self._has_fatal_problem = any(p.severity is Severity.FATAL for p in problems)

    def _restart_streams(self) -> None:
        self._selector.reset()
        self._corrector = TrackingCorrector()

    def _process_chunk(self, chunk: ReplayChunk, now: float) -> list[Observation]:
        frames = () if chunk.sequence_number == self._sequence_number else chunk.frames
        self._chunk_time = now
        observations = [self.process_frame(skeleton, objects) for skeleton, objects in frames]
        self._sequence_number = chunk.sequence_number
        if chunk.end_of_stream:
            self._restart_streams()
        return [observation for observation in observations if observation]

    def _process_live_skeleton(self, skeleton: Skeleton, now: float) -> list[Observation]:
        if now - self._chunk_time < timeouts.REPLAY_PRIORITY_TIMEOUT_S:
            return []
        if skeleton.joint_names:
            self._skeleton_time = now
            if skeleton.input_convention.frame != self._tf_frame:
                self._tf_frame = skeleton.input_convention.frame
                self._restart_streams()  # TF became available, so the person's position jumps.
        if skeleton.stamp == self._stamp:
            self._repeated_stamp_time = now
        else:
            self._stamp, self._new_stamp_time = skeleton.stamp, now
        observation = self.process_frame(skeleton, self._object_buffer.advance_to(skeleton.stamp))
        if observation and self._has_fatal_problem:
            return [replace(observation, points=np.full_like(observation.points, np.nan))]
        return [observation] if observation else []
