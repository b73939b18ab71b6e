"""The lower-body state during an arm gesture: standing, sitting or walking."""

import math
from collections.abc import Sequence
from itertools import chain
from typing import NamedTuple, Self

import numpy as np

from motorium.body import Joint
from motorium.recognition.features.joint_layer import JointLayer
from motorium.utils.array_math import BoolArray, FloatArray
from motorium.utils.compilation import jit_compile

_KNEE_DEPTH_TOLERANCE_M = 0.2  # Separates sitting from standing.
_ANKLE_MOTION_TOLERANCE_M = 0.12  # Separates walking from standing.
_PELVIS = Joint.PELVIS.value
_KNEES = Joint.LEFT_KNEE.value, Joint.RIGHT_KNEE.value
_ANKLES = Joint.LEFT_ANKLE.value, Joint.RIGHT_ANKLE.value


class Stance(NamedTuple):
    """The depth of the knees below the pelvis, and the RMS motion of the less mobile ankle."""

    knee_depth_m: float
    ankle_motion_m: float

    @classmethod
    def from_span(cls, layer: JointLayer, span: FloatArray) -> Self:
        """Measure the stance within `span`, in seconds."""
        first, last = layer.times.searchsorted(span).tolist()
        return cls(*_measure_stance(layer.points[first : last + 1]))


class TaughtStances:
    """The stances of the takes of each action."""

    def __init__(self, stances: Sequence[Sequence[Stance]]) -> None:
        self._action_count = len(stances)
        self._actions = np.repeat(range(len(stances)), [len(group) for group in stances])
        measurements = np.reshape(list(chain(*stances)), (-1, len(Stance._fields)))
        self._knee_depths_m, self._ankle_motions_m = measurements.T.copy()

    def match_actions(self, stance: Stance) -> BoolArray:
        """Return for each action whether some take's stance is within tolerance of `stance`."""
        is_similar = abs(self._knee_depths_m - stance.knee_depth_m) <= _KNEE_DEPTH_TOLERANCE_M
        is_similar &= (
            abs(self._ankle_motions_m - stance.ankle_motion_m) <= _ANKLE_MOTION_TOLERANCE_M
        )
        action_mask = np.zeros(self._action_count, bool)
        action_mask[self._actions[is_similar]] = True
        return action_mask


@jit_compile
def _measure_stance(points: FloatArray) -> tuple[float, float]:
    """Compute the fields of `Stance` from `points` (frames, 3, joints)."""
    knee_depth, min_variance = 0.0, math.inf
    for side in range(2):
        for frame in range(len(points)):
            knee_depth += (points[frame, 2, _PELVIS] - points[frame, 2, _KNEES[side]]) / 2
        variance = 0.0
        for axis in range(3):
            total = square = 0.0
            for frame in range(len(points)):
                value = np.float64(points[frame, axis, _ANKLES[side]])
                total, square = total + value, square + value**2
            variance += square / len(points) - (total / len(points)) ** 2
        min_variance = min(min_variance, variance)
    return knee_depth / len(points), math.sqrt(max(min_variance, 0))
