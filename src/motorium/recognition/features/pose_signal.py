"""A motion as a curve in pose space, on which repetitions and pauses are found."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from motorium.body import CORE_JOINT_COUNT, Joint, Motion, impute_joints, normalize_pose
from motorium.recognition.features.joint_layer import SAMPLE_RATE_HZ
from motorium.utils.array_math import BoolArray, FloatArray, compute_norm, smooth_gaussian

_SIGMA_FRAMES = 1.5  # Suppresses a tracker's jitter, and preserves 4 cycles a second.
_MAX_PAUSE_DRIFT_FRACTION = 0.12  # Of the motion's amplitude, from the middle of a pause.
_JITTER_DRIFT_M = 0.04  # A body at rest may drift this far, however small the motion.


@dataclass(frozen=True, eq=False)
class PoseSignal:
    """The smoothed core joints at SAMPLE_RATE_HZ, without heading and horizontal position.

    Attributes:
        poses: In meters, shape (len(times), 3 * CORE_JOINT_COUNT).
    """

    times: FloatArray
    poses: FloatArray

    @classmethod
    def from_motion(cls, motion: Motion) -> Self:
        """Convert a motion that has at least two tracked frames."""
        motion = impute_joints(motion, CORE_JOINT_COUNT).resample(SAMPLE_RATE_HZ)
        points = normalize_pose(motion)
        points[:, Joint.PELVIS, 2] = motion.points[:, Joint.PELVIS, 2]
        return cls(motion.times, smooth_gaussian(points.reshape(len(points), -1), _SIGMA_FRAMES))

    def crop(self, start: float, end: float) -> "PoseSignal":
        """Return the frames from `start` to `end` seconds."""
        is_inside = (start <= self.times) & (self.times <= end)
        return PoseSignal(self.times[is_inside], self.poses[is_inside])

    def find_pauses(self, amplitude_m: float, duration_s: float) -> BoolArray:
        """Return which frames are the middle of a pause in a motion of `amplitude_m`."""
        radius, indices = round(duration_s * SAMPLE_RATE_HZ / 2), np.arange(len(self.times))
        offsets = np.array([[-radius], [-radius // 2], [radius // 2], [radius]])
        neighbors = self.poses.take(indices + offsets, axis=0, mode="clip")
        drifts_m = compute_norm(neighbors - self.poses).max(axis=0)
        return drifts_m <= max(_MAX_PAUSE_DRIFT_FRACTION * amplitude_m, _JITTER_DRIFT_M)
