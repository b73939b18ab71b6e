"""Suppression of the further cycles of a gesture that is still going on."""

import numpy as np

from motorium.messages import ActionEvent, Observation
from motorium.recognition.features.pose_signal import PoseSignal
from motorium.recognition.streaming.frame_buffer import FrameBuffer
from motorium.utils.array_math import BoolArray, FloatArray, compute_norm

_RETENTION_S = 12.0  # A pause is searched for this far back.
_JUNCTION_FRACTION = 0.25  # Of each detection, in which a pause counts as lying between the two.
_MAX_DISTANCE_FRACTION = 0.35  # Of the amplitude. Two poses this near count as the same.
_SHORT_PAUSE_S = 0.3  # This ends a gesture in a rest pose.
_LONG_PAUSE_S = 0.8  # This ends a gesture in any pose, and makes that pose a rest pose.


class CycleMerger:
    """Tells a cycle of a continuing gesture from a separate repetition, which follows a pause.

    A brief pause counts only in a pose in which the person is known to rest, because a slow wave
    also lingers where it reverses.
    """

    def __init__(self) -> None:
        self._history = FrameBuffer(_RETENTION_S)
        self._last_detection: ActionEvent | None = None
        self._rest_pose: FloatArray | None = None  # Of the last pause between two repetitions.

    def add_frame(self, observation: Observation) -> None:
        """Store a frame in which the person is tracked."""
        self._history.append(observation)

    def accept_detection(self, detection: ActionEvent) -> bool:
        """Record `detection`, and return False if it only continues the previous one."""
        previous, self._last_detection = self._last_detection, detection
        if not previous or previous.action != detection.action or len(self._history.times) < 2:
            return True
        signal = PoseSignal.from_motion(self._history.to_motion())
        if self._rest_pose is None:
            self._rest_pose = signal.poses[0]
        poses = signal.poses[signal.times >= previous.start]
        amplitude_m = float(compute_norm(poses - _get_pose(signal, previous.end)).max(initial=0))
        start, end = _get_core_span(previous)[1], _get_core_span(detection)[0]
        # A small oscillation must not count as a long pause, so that has half the tolerance.
        is_idle = signal.find_pauses(amplitude_m / 2, _LONG_PAUSE_S) & (signal.times <= end)
        is_between = (start <= signal.times) & (signal.times <= end)
        pauses = signal.poses[signal.find_pauses(amplitude_m, _SHORT_PAUSE_S) & is_between]
        rest_poses = np.vstack([self._rest_pose, signal.poses[is_idle]])
        rests = pauses[_is_near_any(pauses, rest_poses, amplitude_m)]
        if len(rests):
            self._rest_pose = rests.mean(axis=0)
            return True
        if detection.start - previous.end < detection.end - detection.start:
            return False
        # The spotter may miss cycles, but in them the person keeps to the gesture's poses.
        gap = signal.crop(previous.end, detection.start)
        cycle = signal.crop(*_get_core_span(detection))
        is_in_gesture = _is_near_any(gap.poses, cycle.poses, amplitude_m)
        return bool(2 * is_in_gesture.sum() <= len(is_in_gesture))


def _get_pose(signal: PoseSignal, time: float) -> FloatArray:
    return signal.poses[np.abs(signal.times - time).argmin()]


def _get_core_span(detection: ActionEvent) -> tuple[float, float]:
    """Return the span of `detection` without its ends, which a pause may overlap."""
    margin_s = _JUNCTION_FRACTION * (detection.end - detection.start)
    return detection.start + margin_s, detection.end - margin_s


def _is_near_any(poses: FloatArray, references: FloatArray, amplitude_m: float) -> BoolArray:
    """Return which of `poses` are the same pose as one of `references`."""
    squared_norms = (poses**2).sum(axis=1)[:, None] + (references**2).sum(axis=1)
    squared_distances = squared_norms - 2 * poses @ references.T
    return (squared_distances <= (_MAX_DISTANCE_FRACTION * amplitude_m) ** 2).any(axis=1)
