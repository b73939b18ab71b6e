"""The smoothed motion of an object that a person may handle, and of that person's hands."""

import math
from collections import deque
from dataclasses import dataclass
from functools import cached_property
from itertools import takewhile

import numpy as np

from motorium.utils.array_math import FloatArray, compute_norm

SMOOTHING_TIME_CONSTANT_S = 0.1  # Short enough to keep a stirring motion of about 1 Hz.

_MEDIAN_WINDOW_S = 0.18  # A median over this time removes one false detection at 15 Hz.
_MIN_MEDIAN_SAMPLE_COUNT = 3
_HISTORY_S = 3.0  # Covers a slow reach and the start of the following lift.
_NOISE_SAMPLE_COUNT = 31
_MIN_NOISE_SAMPLE_COUNT = 3
_SECOND_DIFFERENCE_RATIO = 3.8  # The median norm of a second difference of unit noise in 3D.
_MIN_REST_RADIUS_M = 0.025  # A resting object stays within this radius,
_REST_RADIUS_RATIO = 3.0  # or within this many standard deviations of its noise.
_ARRIVAL_RADIUS_RATIO = 1.6  # Of the rest radius. A hand that lets go shifts a detection this far.
_MIN_OCCLUSION_STEP_M = 0.008  # Detections that stop after a larger step were interrupted.
_MIN_OCCLUSION_S = 0.15  # A shorter gap is the detector's period.
_REAPPEARANCE_RATIO = 4.0  # Of the rest radius. An object that reappears farther away has moved.
_MAX_OCCLUSION_S = 2.0  # After a longer gap, the object counts as resting where it was last seen.


@dataclass(frozen=True, eq=False)
class MotionSample:
    """The smoothed positions in meters of an object, (3,), and of both palms, (2, 3) or NaN."""

    stamp: float
    position: FloatArray
    hands: FloatArray

    @cached_property
    def hand_distances(self) -> FloatArray:
        """From the object's center to each palm, shape (2,)."""
        return compute_norm(self.hands - self.position)


class PointSmoother:
    """Filters points of shape (..., 3) by a short median and an exponential average.

    A point that is missing from most of the median's window is NaN.
    """

    def __init__(self) -> None:
        self._window: deque[tuple[float, FloatArray]] = deque()
        self._average: FloatArray | float = math.nan

    def process_points(self, stamp: float, points: FloatArray) -> FloatArray:
        """Add a measurement, and return the estimate."""
        window = self._window
        elapsed_s = stamp - window[-1][0] if window else math.inf
        window.append((stamp, points))
        while len(window) > _MIN_MEDIAN_SAMPLE_COUNT and window[0][0] < stamp - _MEDIAN_WINDOW_S:
            window.popleft()
        ordered = np.array([values for _, values in window])
        ordered.sort(axis=0)  # NaN sorts last.
        median = ordered[(len(window) - 1) // 2]
        gain = 1 - math.exp(-elapsed_s / SMOOTHING_TIME_CONSTANT_S)
        average = self._average + gain * (median - self._average)
        self._average = np.where(np.isnan(average), median, average)
        return self._average


class ObjectMotion:
    """Tells a moved object from a jittering one, and a resting object from an occluded one.

    A repeated position is not a new detection: buffers and files repeat the last one.

    Attributes:
        history: The samples of the last seconds, the newest last.
        noise_m: The measured standard deviation of each coordinate of a detection.
        stop: The sample since which the object has stayed within `rest_radius_m`.
    """

    def __init__(self, stamp: float, detection: FloatArray, hands: FloatArray) -> None:
        self._smoother = PointSmoother()
        self._detection, self._detection_stamp = detection, stamp
        self._step: FloatArray = np.zeros(3)
        self._second_differences: deque[float] = deque(maxlen=_NOISE_SAMPLE_COUNT)
        self.noise_m = 0.0
        self.stop = MotionSample(stamp, self._smoother.process_points(stamp, detection), hands)
        self.history = deque([self.stop])

    @property
    def latest(self) -> MotionSample:
        """The newest sample."""
        return self.history[-1]

    @property
    def rest_radius_m(self) -> float:
        """The largest displacement that may be noise."""
        return max(_MIN_REST_RADIUS_M, _REST_RADIUS_RATIO * self.noise_m)

    @property
    def rest_duration_s(self) -> float:
        """How long the object has been seen at rest."""
        return 0.0 if self.is_occluded else self.latest.stamp - self.stop.stamp

    @property
    def is_occluded(self) -> bool:
        """Whether the detections have stopped abruptly, and recently."""
        is_recent = _MIN_OCCLUSION_S < self.latest.stamp - self._detection_stamp < _MAX_OCCLUSION_S
        return is_recent and math.hypot(*self._step) > _MIN_OCCLUSION_STEP_M

    def add_frame(self, stamp: float, detection: FloatArray, hands: FloatArray) -> None:
        """Add the object's latest raw position, and the smoothed palms."""
        if detection.tolist() != self._detection.tolist():
            step = detection - self._detection
            if self.is_occluded and math.hypot(*step) > _REAPPEARANCE_RATIO * self.rest_radius_m:
                self._smoother = PointSmoother()  # Its lag would look like a rest.
            self._second_differences.append(math.dist(step, self._step))
            self._detection, self._detection_stamp, self._step = detection, stamp, step
            if (count := len(self._second_differences)) >= _MIN_NOISE_SAMPLE_COUNT:
                median = sorted(self._second_differences)[count // 2]
                self.noise_m = median / _SECOND_DIFFERENCE_RATIO
        sample = MotionSample(stamp, self._smoother.process_points(stamp, detection), hands)
        self.history.append(sample)
        while self.history[0].stamp < stamp - _HISTORY_S:
            self.history.popleft()
        if math.dist(sample.position.tolist(), self.stop.position.tolist()) > self.rest_radius_m:
            self.stop = sample

    def find_arrival_stamp(self) -> float:
        """Return when the object came to its position, ignoring later jolts within the noise."""
        radius_m, position = _ARRIVAL_RADIUS_RATIO * self.rest_radius_m, self.latest.position
        near = takewhile(
            lambda s: math.dist(s.position, position) <= radius_m, reversed(self.history)
        )
        return min(self.stop.stamp, *(sample.stamp for sample in near))

    def get_sample(self, age_s: float) -> MotionSample:
        """Return the newest sample that is at least `age_s` old, or else the oldest."""
        stamp = self.latest.stamp - age_s
        return next((s for s in reversed(self.history) if s.stamp <= stamp), self.history[0])
