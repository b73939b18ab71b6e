"""The plausibility check of files and live topics: time, proportions, up axis, unit and sides."""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import groupby
from typing import NamedTuple

import numpy as np

from motorium.body import is_frame_tracked
from motorium.errors import RecordingError
from motorium.ingestion.convention_estimator import ConventionEstimate
from motorium.ingestion.frame_timing import FrameTiming
from motorium.ingestion.image_landmarks import IMAGE_LANDMARKS_MESSAGE, are_image_landmarks
from motorium.ingestion.joint_ordering import reorder_positions
from motorium.ingestion.stream_problem import Severity, StreamProblem
from motorium.messages import InputConvention, Observation, Skeleton
from motorium.utils.array_math import FloatArray

FILE_WINDOW_FRAME_COUNT = 300  # A file is rejected this early, whatever its length.

_MAX_SAMPLE_COUNT = 4000  # Evenly spaced frames that are retained, however long the stream.
_MAX_RAW_SAMPLE_COUNT = 60  # Suffices to detect image landmarks, and bounds the cost.


class _Frame(NamedTuple):
    """An observation, and what the checks need of its skeleton, which is slower to copy."""

    observation: Observation
    joint_names: tuple[str, ...]
    positions: FloatArray
    convention: InputConvention


class StreamValidator:
    """Checks the first `window_frame_count` tracked frames, and a sample of the whole stream.

    Attributes:
        frame_count: The number of tracked frames so far.
    """

    def __init__(self, window_frame_count: int = FILE_WINDOW_FRAME_COUNT) -> None:
        self.frame_count = 0
        self._window_frame_count = window_frame_count
        self._window = _FrameSet()
        self._samples: list[_Frame] = []
        self._stride = 1
        self._timing = FrameTiming()

    def add_frame(self, skeleton: Skeleton, observation: Observation | None) -> bool:
        """Collect a skeleton and its observation, if any; return whether it fills the window."""
        if not observation or not is_frame_tracked(observation.points):
            self._timing.add_frame(skeleton, None)
            return False
        self._timing.add_frame(skeleton, observation)
        positions = skeleton.positions.copy()  # A view would retain its reader's whole block.
        frame = _Frame(observation, skeleton.joint_names, positions, skeleton.input_convention)
        if self.frame_count < self._window_frame_count:
            self._window = _FrameSet((*self._window.frames, frame))
        if self.frame_count % self._stride == 0:
            self._samples.append(frame)
            if len(self._samples) == _MAX_SAMPLE_COUNT:
                self._samples, self._stride = self._samples[::2], 2 * self._stride
        self.frame_count += 1
        return self.frame_count == self._window_frame_count

    @property
    def samples(self) -> list[Observation]:
        """Evenly spaced tracked frames of the whole stream."""
        return [frame.observation for frame in self._samples]

    def estimate_convention(self) -> ConventionEstimate:
        """Estimate from the `samples`, of which there must be at least one."""
        return _FrameSet(tuple(self._samples)).estimate

    def find_problems(self) -> list[StreamProblem]:
        """Return the problems so far, at most one of each kind, and the most severe first."""
        problems = [*self._timing.find_problems(), *self._window.problems]
        if self.frame_count > self._window_frame_count:
            for problem in _FrameSet(tuple(self._samples)).problems:
                if problem.kind == "up":  # The person was upright at first, and may have lain down.
                    problem = replace(problem, severity=Severity.WARNING)
                if all(problem.kind != other.kind for other in problems):
                    problems.append(problem)
        return sorted(problems, key=lambda problem: -problem.severity)

    def validate(self, no_person_message: str) -> list[str]:
        """Return the messages of the warnings.

        Raises:
            RecordingError: A problem is more severe, or fewer than two frames are tracked.
        """
        problems = self.find_problems()
        if problems and problems[0].severity > Severity.WARNING:
            raise RecordingError(problems[0].message)
        if self.frame_count < 2:
            raise RecordingError(no_person_message)
        return [problem.message for problem in problems]


@dataclass(frozen=True)
class _FrameSet:
    """Tracked frames, which are analyzed on first use."""

    frames: tuple[_Frame, ...] = ()

    @cached_property
    def estimate(self) -> ConventionEstimate:
        points = np.array([frame.observation.points for frame in self.frames])
        return ConventionEstimate.from_points(points, self.frames[-1].convention)

    @cached_property
    def problems(self) -> list[StreamProblem]:
        if not self.frames:
            return []
        last_frame = self.frames[-1]
        # These are not yet mirrored or moved by a sensor pose, which would hide the evidence.
        raw_frames = self.frames[:: len(self.frames) // _MAX_RAW_SAMPLE_COUNT + 1]
        batches = [
            reorder_positions(names, np.array([frame.positions for frame in frames]))
            for names, frames in groupby(raw_frames, lambda frame: frame.joint_names)
        ]
        if are_image_landmarks(np.concatenate(batches), last_frame.convention):
            return [StreamProblem("image", Severity.FATAL, IMAGE_LANDMARKS_MESSAGE)]
        return self.estimate.find_problems(bool(last_frame.observation.objects.names))
