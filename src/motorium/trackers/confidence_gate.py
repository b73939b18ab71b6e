"""Interpretation of a tracker's per-joint confidence, whose scale is not stated."""

import math
from collections.abc import Sequence

from motorium.trackers.joint_layout import MIN_LANDMARK_VISIBILITY

_MAX_LEVEL = 3  # Kinect and Azure Kinect report levels: none, guessed, and one or two for observed.
_MIN_OBSERVED_LEVEL = 2
_PERCENT = 100


class ConfidenceGate:
    """Infers the scale of one stream's confidences from the highest so far.

    They are fractions, levels or percentages. As long as all are zero, the field counts as unset.
    """

    def __init__(self) -> None:
        self._max_confidence = 0.0

    def find_hidden(self, confidences: Sequence[float]) -> list[bool]:
        """Return which joints are too uncertain to use. NaN means that none is given."""
        maximum = max([self._max_confidence, *filter(math.isfinite, confidences)])
        self._max_confidence = maximum
        if maximum > _MAX_LEVEL:
            threshold = _PERCENT * MIN_LANDMARK_VISIBILITY
        elif maximum in (_MIN_OBSERVED_LEVEL, _MAX_LEVEL):
            threshold = _MIN_OBSERVED_LEVEL
        else:
            threshold = MIN_LANDMARK_VISIBILITY if maximum else 0
        return [confidence < threshold for confidence in confidences]
