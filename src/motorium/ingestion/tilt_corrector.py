"""Causal correction of a camera's tilt."""

import math
from collections import deque
from dataclasses import replace

import numpy as np

from motorium.body import Joint, camera_tilt, is_frame_tracked
from motorium.messages import Observation
from motorium.utils.array_math import FloatArray, compute_finite_median, normalize

_FIRST_SAMPLE_PERIOD_S = 0.25  # A person's first frames may be poorly tracked.
_MAX_SAMPLE_PERIOD_S = 1.0  # The period grows to this while the estimate is stable.
_SAMPLE_PERIOD_GROWTH = 1.25
_SAMPLE_COUNT = 60  # The median over a minute ignores gestures, and follows a moved camera.
_MIN_MEDIAN_SAMPLE_COUNT = 8  # Fewer may all be of one gesture, so the estimate is provisional.
_UPRIGHT_RATIO = 0.5  # Of the estimated tilt. A trunk with less suggests that it was a posture.
_MIN_BOW_COSINE = 0.5  # Between the turn of the trunk and the forward direction.
_MIN_UPRIGHT_SAMPLE_COUNT = 4  # So many in a row replace an estimate that is not provisional.
_HYSTERESIS_RAD = math.radians(3)  # The estimate is constant until the median moves this far.
_MAX_STEP_RAD = math.radians(4)  # Per sample, so that a new estimate does not look like a gesture.
_SETTLING_S = 3.0  # Among objects the correction is then fixed: a change would seem to move them.


class TiltEstimator:
    """Takes the median direction of a `reference` axis of the body as up.

    A person who leans looks like a tilted camera until that person straightens up. The earlier
    samples are then discarded.

    Attributes:
        tilt: The horizontal rotation vector, in rad, that levels the camera.
        upright_count: The number of consecutive samples so far that contradict `tilt`.
    """

    def __init__(self, reference: camera_tilt.TiltReference) -> None:
        self.tilt: FloatArray = np.zeros(2)
        self.upright_count = 0
        self._reference = reference
        self._median: FloatArray = np.zeros(2)
        self._trunk: FloatArray = np.zeros(3)  # Its direction when `_median` was set.
        self._samples: deque[FloatArray] = deque(maxlen=_SAMPLE_COUNT)

    @property
    def has_samples(self) -> bool:
        """Whether any frame has shown the reference axis."""
        return bool(self._samples)

    def add_sample(self, points: FloatArray) -> None:
        """Update `tilt` with one frame, of shape (len(Joint), 3), if it has the reference axis."""
        [direction] = self._reference.compute_directions(points[None])
        if not direction[2] >= math.cos(camera_tilt.MAX_TILT_RAD):
            return
        tilt = camera_tilt.compute_tilts(direction)
        is_upright = self._has_straightened_up(points, tilt)
        self.upright_count = self.upright_count + 1 if is_upright else 0
        is_provisional = len(self._samples) < _MIN_MEDIAN_SAMPLE_COUNT
        if self.upright_count >= (1 if is_provisional else _MIN_UPRIGHT_SAMPLE_COUNT):
            self._samples.clear()
            tilt = camera_tilt.compute_tilts(camera_tilt.compute_trunk_direction(points))
        self._samples.append(tilt)
        if 1 < len(self._samples) < _MIN_MEDIAN_SAMPLE_COUNT:
            return
        median = compute_finite_median(np.array(self._samples))
        if math.dist(median, self._median) > _HYSTERESIS_RAD:
            self._median, self._trunk = median, camera_tilt.compute_trunk_direction(points)
            self.tilt = median * np.interp(math.hypot(*median), self._reference.fade_rad, [0, 1])

    def _has_straightened_up(self, points: FloatArray, tilt: FloatArray) -> bool:
        """Return whether the trunk has turned to about +z, other than forward as in a bow."""
        estimate_rad = math.hypot(*self.tilt)
        if math.hypot(*tilt) > estimate_rad - _HYSTERESIS_RAD:
            return False
        trunk = camera_tilt.compute_trunk_direction(points)
        turn = trunk - self._trunk
        leftward = points[Joint.LEFT_SHOULDER] - points[Joint.RIGHT_SHOULDER]
        is_bow = normalize(turn) @ normalize(np.cross(leftward, trunk)) > _MIN_BOW_COSINE
        threshold_rad = _UPRIGHT_RATIO * estimate_rad
        return math.hypot(*trunk[:2]) < threshold_rad < math.hypot(*turn) and not is_bow


class TiltCorrector:
    """Levels one person's frames and their objects by the `stance_estimator` that all share.

    Until anyone has stood in full view, this person's trunk is the reference. It is none among
    objects, which need the true vertical: at a table, people lean by 30 degrees for minutes.
    """

    def __init__(self, stance_estimator: TiltEstimator) -> None:
        self._stance_estimator = stance_estimator
        self._trunk_estimator = TiltEstimator(camera_tilt.TRUNK_REFERENCE)
        self._first_object_stamp, self._sample_stamp = math.inf, -math.inf
        self._sample_period_s = _FIRST_SAMPLE_PERIOD_S
        self._tilt: FloatArray = np.zeros(2)
        self._rotation: FloatArray = np.eye(3)
        self._offset: FloatArray = np.zeros(3)
        self._is_identity = True

    def correct_observation(self, observation: Observation) -> Observation:
        """Return the leveled frame. One that is placed in the robot's scene is already level."""
        if observation.placed:
            return observation
        stamp, objects = observation.stamp, observation.objects
        has_first_objects = bool(objects.names) and stamp < self._first_object_stamp
        is_sample_due = has_first_objects or stamp - self._sample_stamp >= self._sample_period_s
        if is_sample_due and is_frame_tracked(observation.points):
            self._first_object_stamp = stamp if has_first_objects else self._first_object_stamp
            self._process_sample(observation)
        if self._is_identity:
            return observation
        objects = objects.transform(self._rotation, self._offset) if objects.names else objects
        points = observation.points @ self._rotation.T + self._offset
        return replace(observation, points=points, objects=objects)

    def _process_sample(self, observation: Observation) -> None:
        stamp, estimator = observation.stamp, self._stance_estimator
        estimator.add_sample(observation.points)
        if not estimator.has_samples and stamp < self._first_object_stamp:
            estimator = self._trunk_estimator
            estimator.add_sample(observation.points)
        is_fixed = observation.objects.names and stamp - self._first_object_stamp > _SETTLING_S
        is_changing = not is_fixed and math.dist(estimator.tilt, self._tilt) > 1e-9
        if is_changing:
            self._rotate_toward(estimator.tilt, np.array(observation.position or (0.0, 0.0, 0.0)))
        if is_changing or estimator.upright_count:
            self._sample_period_s = _FIRST_SAMPLE_PERIOD_S
        period_s = _SAMPLE_PERIOD_GROWTH * self._sample_period_s
        self._sample_stamp, self._sample_period_s = stamp, min(period_s, _MAX_SAMPLE_PERIOD_S)

    def _rotate_toward(self, tilt: FloatArray, pivot: FloatArray) -> None:
        """Take one step about `pivot`. The first correction, and its withdrawal, apply at once."""
        step = tilt - self._tilt
        if self._sample_stamp > -math.inf and tilt.any():
            step *= min(_MAX_STEP_RAD / math.hypot(*step), 1)
        self._tilt = self._tilt + step
        rotation = camera_tilt.build_tilt_rotation(self._tilt)
        self._offset += (self._rotation - rotation) @ pivot
        self._rotation, self._is_identity = rotation, False
