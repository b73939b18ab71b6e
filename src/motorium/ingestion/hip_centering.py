"""Detection of a tracker that reports positions relative to the hips."""

import math

from motorium.body import is_hip_centred
from motorium.body.tracking_validation import compute_first_hip_x
from motorium.utils.array_math import FloatArray


def detect_hip_centering(points: FloatArray, origin: FloatArray | float, default: bool) -> bool:
    """Return whether the hips of one frame are at `origin`, or `default` if they are hidden."""
    return is_hip_centred(points, origin) if math.isfinite(compute_first_hip_x(points)) else default
