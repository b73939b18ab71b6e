"""Rejection of the frames in which MediaPipe confuses front and back, swapping left and right."""

import math

import numpy as np

from motorium.utils.array_math import FloatArray, normalize

# Both bound the rotation of the shoulder axis, and were tuned on the KTH clip.
_JITTER_RAD = np.radians(30)
_MAX_TURN_RATE_RAD_S = np.radians(400)


class FlipFilter:
    """Rejects implausibly fast rotations. A persistent one is accepted within 0.4 s."""

    def __init__(self) -> None:
        self._last_stamp = -math.inf
        self._last_direction: FloatArray = np.zeros(3)

    def accept_frame(self, stamp: float, shoulder_axis: FloatArray) -> bool:
        """Return whether `shoulder_axis` (right to left) is plausible, and store it if so."""
        if not np.isfinite(shoulder_axis).all():
            return True
        direction = normalize(shoulder_axis)
        angle_rad = np.arccos(np.clip(direction @ self._last_direction, -1, 1))
        if angle_rad > _JITTER_RAD + _MAX_TURN_RATE_RAD_S * abs(stamp - self._last_stamp):
            return False
        self._last_stamp, self._last_direction = stamp, direction
        return True
