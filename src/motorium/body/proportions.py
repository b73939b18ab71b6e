"""Bone lengths, compared with an adult's."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from motorium.body.skeleton import Joint
from motorium.body.tracking_validation import compute_midpoint
from motorium.utils.array_math import FloatArray, compute_finite_median, compute_norm

# The joints at the ends of each limb bone, and its length in an adult, in meters.
_LIMB_BONES = {
    "upper arm": ("SHOULDER", "ELBOW", 0.29),
    "forearm": ("ELBOW", "WRIST", 0.26),
    "thigh": ("HIP", "KNEE", 0.42),
    "shin": ("KNEE", "ANKLE", 0.41),
}
ADULT_BONE_LENGTHS_M = {
    (Joint[f"{side}_{start}"], Joint[f"{side}_{end}"]): length_m
    for side in ("LEFT", "RIGHT")
    for start, end, length_m in _LIMB_BONES.values()
}
_ADULT_SHOULDER_WIDTH_M = 0.36
_ADULT_HIP_WIDTH_M = 0.22
_ADULT_TRUNK_LENGTH_M = 0.48  # From the midpoint of the hips to that of the shoulders.
_MAX_RATIO = 2.8  # Real recordings give up to 2.1.
_MIN_RATIO = 0.3  # For the trunk and the arms, where real recordings give at least 0.48.
_MIN_COLLAPSED_RATIO = 0.12  # Trackers shrink hidden legs, and widths in a side view, to 0.18.


@dataclass(frozen=True)
class BodyProportions:
    """The median length of each visible bone.

    Attributes:
        scale: The body's size, read as meters, divided by an adult's. NaN if no bone is visible.
        ratios: By the bone's name: its length, divided by that in an adult of this `scale`.
    """

    scale: float
    ratios: dict[str, float]

    @classmethod
    def from_points(cls, points: FloatArray) -> Self:
        """Measure frames of shape (frame_count, len(Joint), 3)."""
        vectors = {
            "shoulder line": _get_bone(points, "LEFT_SHOULDER", "RIGHT_SHOULDER")
            / _ADULT_SHOULDER_WIDTH_M,
            "hip line": _get_bone(points, "LEFT_HIP", "RIGHT_HIP") / _ADULT_HIP_WIDTH_M,
            "trunk": (compute_midpoint(points, "SHOULDER") - compute_midpoint(points, "HIP"))
            / _ADULT_TRUNK_LENGTH_M,
        }
        for side in ("LEFT", "RIGHT"):
            for name, (start, end, adult_length_m) in _LIMB_BONES.items():
                bone = _get_bone(points, f"{side}_{start}", f"{side}_{end}")
                vectors[f"{side.lower()} {name}"] = bone / adult_length_m
        medians = {name: compute_finite_median(compute_norm(v)) for name, v in vectors.items()}
        scales = {name: float(median) for name, median in medians.items() if np.isfinite(median)}
        scale = float(compute_finite_median(np.array(list(medians.values()))))
        return cls(scale, {name: value / max(scale, 1e-9) for name, value in scales.items()})

    def find_impossible_bone(self) -> str:
        """Return the name of a bone whose length no person or tracking error explains, or ""."""
        too_long = [name for name, ratio in self.ratios.items() if ratio > _MAX_RATIO]
        too_short = [
            name
            for name, ratio in self.ratios.items()
            if (name.endswith(("trunk", "arm")) and ratio < _MIN_RATIO)
            or (name == "shoulder line" and ratio < _MIN_COLLAPSED_RATIO)
        ]
        return next(iter(too_long + too_short), "")

    def find_collapsed_bone(self) -> str:
        """Return the name of a bone that has almost no length, or ""."""
        return next((n for n, ratio in self.ratios.items() if ratio < _MIN_COLLAPSED_RATIO), "")


def _get_bone(points: FloatArray, start: str, end: str) -> FloatArray:
    return points[:, Joint[end]] - points[:, Joint[start]]
