"""Estimation of a tracker's unit, axes and handedness from the geometry of the tracked body."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np

from motorium.body import Joint, Motion, is_upright
from motorium.body.camera_tilt import compute_stance_directions
from motorium.body.proportions import BodyProportions
from motorium.body.tracking_validation import compute_midpoint, compute_neck_direction
from motorium.ingestion.stream_problem import Severity, StreamProblem
from motorium.messages import InputConvention
from motorium.trackers.joint_layout import (
    CANONICAL_AXES,
    METERS_PER_UNIT,
    OPTICAL_AXES,
    get_axes_rotation,
)
from motorium.utils.array_math import FloatArray, compute_finite_median, compute_norm, normalize

_ADULT_HEIGHT_M = 1.7
_SPAN_PER_SHOULDER_WIDTH = 2.5  # Used if the arm is hidden.
_MAX_SCALE_RATIO = 2.2  # A child or a poor tracker may differ from an adult by this factor.
_MIN_STATED_SCALE = 0.3  # In the stated unit. MediaPipe shrinks a person in a tiny image to 0.33.
_AXES_BY_UP_AXIS = {
    "+x": "up away left",
    "+y": "left up away",
    "+z": CANONICAL_AXES,
    "-x": "down away right",
    "-y": OPTICAL_AXES,
    "-z": "away right down",
}
_MIN_CONSISTENT_SCORE = 0.3  # The handedness score from which left and right count as correct.
_MAX_SWAPPED_SCORE = -0.45  # Clips of real people rarely score below -0.3.
_MIN_VOTE_WEIGHT = 2.5  # Per frame. With fewer visible parts, the score shrinks toward zero.
_MAX_HIP_OFFSET_RATIO = 0.02  # Relative to the span. No sensor is between a person's hips.
_MIN_RAISED_DURATION_S = 0.3  # One hand alone must be raised for this long,
_MIN_RAISED_DURATION_RATIO = 3.0  # and this many times as long as the other hand.
_MIN_RAISED_HEIGHT_RATIO = 0.5  # Shoulder widths above the shoulder. A punch stays below it.
_MIN_STANCE_FRAME_COUNT = 8  # Or half of all frames. In fewer, the tracker may have lost the legs.
_MIN_HANGING_COSINE = 0.5  # A hanging upper arm is within 60 degrees of the vertical.


@dataclass(frozen=True, eq=False)
class ConventionEstimate:
    """The apparent convention of frames that were decoded with `input_convention`.

    Attributes:
        up_vector: The unit vector along the body. NaN if it cannot be estimated.
        up_source: What it was estimated from, best first: "stance", "trunk", "neck" or "arms".
        is_upright: Whether it is consistent with +z, allowing for a tilted camera.
        handedness_score: In [-1, 1]: how well face, knees and feet agree with the forward
            direction that left and right imply.
        sensor_height_m: The distance from the ankles to the origin, along `up_vector`.
    """

    input_convention: InputConvention
    proportions: BodyProportions
    up_vector: FloatArray
    up_source: str
    is_upright: bool
    handedness_score: float
    sensor_height_m: float
    hip_centred: bool

    @classmethod
    def from_points(cls, points: FloatArray, convention: InputConvention) -> Self:
        """Estimate from tracked frames of shape (frame_count, len(Joint), 3)."""
        candidates = _compute_up_candidates(points)
        source = next((key for key, up in candidates.items() if np.isfinite(up).any()), "arms")
        up = normalize(compute_finite_median(candidates[source]))
        shoulder_axis = points[:, Joint.LEFT_SHOULDER] - points[:, Joint.RIGHT_SHOULDER]
        arm = [points[:, Joint[f"RIGHT_{name}"]] for name in ("SHOULDER", "ELBOW", "WRIST")]
        width = compute_finite_median(compute_norm(shoulder_axis))
        arm_length = compute_finite_median(compute_norm(np.diff(arm, axis=0)).sum(axis=0))
        span = _fill_missing(width + arm_length, width * _SPAN_PER_SHOULDER_WIDTH)
        spine = _fill_missing(candidates["trunk"], candidates["neck"])
        forward = normalize(np.cross(shoulder_axis, spine))
        hip_offset = compute_finite_median(compute_norm(compute_midpoint(points, "HIP")))
        return cls(
            convention,
            BodyProportions.from_points(points),
            up,
            source,
            not up[2] < _MIN_HANGING_COSINE if source == "arms" else is_upright(points),
            _compute_handedness_score(points, forward / max(float(span), 1e-9)),
            float(-compute_finite_median(compute_midpoint(points, "ANKLE") @ up)),
            bool(hip_offset < _MAX_HIP_OFFSET_RATIO * span),
        )

    @property
    def unit(self) -> str:
        """The tracker's apparent length unit. Empty if none fits."""
        if _MIN_STATED_SCALE < self.proportions.scale < _MAX_SCALE_RATIO:
            return self.input_convention.unit
        raw_scale = self.proportions.scale / METERS_PER_UNIT[self.input_convention.unit]
        for unit, meters in METERS_PER_UNIT.items():
            if 1 / _MAX_SCALE_RATIO < raw_scale * meters < _MAX_SCALE_RATIO:
                return unit
        return ""

    @property
    def up_axis(self) -> str:
        """The tracker's axis that is nearest to up, such as "-y". Empty if unknown."""
        up = self._tracker_up_vector
        return list(_AXES_BY_UP_AXIS)[np.argmax([*up, *-up])] if np.isfinite(up).all() else ""

    @property
    def roll_pitch_rad(self) -> tuple[float, float]:
        """The camera's roll and downward pitch, assuming that the person stands upright."""
        forward, left, up = self.up_vector
        if not self.is_upright:
            forward, left, up = get_axes_rotation(self.suggested_axes) @ self._tracker_up_vector
        return math.atan2(left, up), math.atan2(-forward, math.hypot(left, up))

    @property
    def tilt_deg(self) -> float:
        """The camera's apparent angle from level. NaN if it cannot be estimated."""
        if self.up_source not in ("stance", "trunk"):
            return math.nan
        roll, pitch = self.roll_pitch_rad
        return math.degrees(math.acos(math.cos(roll) * math.cos(pitch)))

    @property
    def sides_swapped(self) -> bool | None:
        """Whether the joints named left are on the body's right. None if inconclusive."""
        score = self.handedness_score
        return None if _MAX_SWAPPED_SCORE < score < _MIN_CONSISTENT_SCORE else score < 0

    @property
    def suggested_axes(self) -> str:
        """The axes with which the person would be upright, with left on the left."""
        axes = self.input_convention.axes or CANONICAL_AXES
        is_flipped = bool(self.sides_swapped)
        if not self.is_upright:
            is_flipped ^= bool(np.linalg.det(get_axes_rotation(axes)) < 0)
            axes = _AXES_BY_UP_AXIS[self.up_axis]
        swaps = {"left": "right", "right": "left"} if is_flipped else {}
        return " ".join(swaps.get(axis, axis) for axis in axes.lower().replace(",", " ").split())

    def find_problems(self, has_objects: bool) -> list[StreamProblem]:
        """Return what is wrong with the body. Only the distances to objects depend on the unit."""
        if bone := self.proportions.find_impossible_bone():  # No option corrects that.
            return [
                StreamProblem("proportions", Severity.FATAL, self._format_bone_diagnostic(bone))
            ]
        problems = []
        if not self.is_upright:  # Arms alone do not prove it.
            severity = Severity.WARNING if self.up_source == "arms" else Severity.ERROR
            problems.append(StreamProblem("up", severity, self._format_up_diagnostic()))
        if self.unit != self.input_convention.unit:
            severity = Severity.ERROR if has_objects else Severity.WARNING
            problems.append(StreamProblem("unit", severity, self._format_unit_diagnostic()))
        if self.sides_swapped:
            message = (
                "Left and right look swapped, since the person would be bending backwards;"
                f" check the layout, or give the axes '{self.suggested_axes}'."
            )
            problems.append(StreamProblem("sides", Severity.WARNING, message))
        if bone := self.proportions.find_collapsed_bone():
            message = self._format_bone_diagnostic(bone)
            problems.append(StreamProblem("proportions", Severity.WARNING, message))
        return problems

    def _format_bone_diagnostic(self, bone: str) -> str:
        return (
            f"The body's proportions are implausible: the {bone} is"
            f" {self.proportions.ratios[bone]:.1f} times as long as the other bones imply;"
            " check the layout, and that x, y and z have one unit."
        )

    def _format_unit_diagnostic(self) -> str:
        advice = f"give the unit {self.unit}" if self.unit else "no known unit fits"
        height_m = _ADULT_HEIGHT_M * self.proportions.scale
        height = np.format_float_positional(height_m, 2, fractional=False, trim="-")
        return f"The person would be {height} m tall; {advice}."

    def _format_up_diagnostic(self) -> str:
        advice = f"the axes '{self.suggested_axes}'"
        if self.up_source == "arms":
            cause = "Only the arms are visible, and they do not hang down"
            return f"{cause}; if up is {self.up_axis}, give {advice}."
        if frame := self.input_convention.frame:
            cause = f"The person is never upright in TF's frame {frame}"
            return f"{cause}; correct the transform, or give the tracker's axes to bypass TF."
        advice = advice if self.input_convention.layout else f"the tracker's layout or {advice}"
        return f"The person is never upright; up looks like {self.up_axis}, so give {advice}."

    @property
    def _tracker_up_vector(self) -> FloatArray:
        return self.up_vector @ get_axes_rotation(self.input_convention.axes)


def detect_raised_hand(clip: Motion, up: FloatArray) -> str:
    """Return "left" or "right" if only that hand is clearly above its shoulder, else ""."""
    shoulders = clip.points[:, [Joint.LEFT_SHOULDER, Joint.RIGHT_SHOULDER]]
    left, right = ((clip.points[:, [Joint.LEFT_WRIST, Joint.RIGHT_WRIST]] - shoulders) @ up).T
    width = compute_finite_median(compute_norm(shoulders[:, 0] - shoulders[:, 1]))
    period_s = float(np.median(np.abs(np.diff(clip.times))))
    durations_s = {
        side: period_s * ((height > _MIN_RAISED_HEIGHT_RATIO * width) & ~(other_height > 0)).sum()
        for side, height, other_height in (("left", left, right), ("right", right, left))
    }
    side = max(durations_s, key=durations_s.__getitem__)
    required_s = max(_MIN_RAISED_DURATION_S, _MIN_RAISED_DURATION_RATIO * min(durations_s.values()))
    return side if durations_s[side] >= required_s else ""


def _compute_up_candidates(points: FloatArray) -> dict[str, FloatArray]:
    """Return roughly vertical unit vectors (frame_count, 3), best first, and NaN where hidden."""
    hips, shoulders = compute_midpoint(points, "HIP"), compute_midpoint(points, "SHOULDER")
    stance = compute_stance_directions(points)
    if np.isfinite(stance[:, 0]).sum() < min(_MIN_STANCE_FRAME_COUNT, len(points) / 2):
        stance[:] = np.nan
    return {
        "stance": stance,
        "trunk": normalize(shoulders - hips),
        "neck": compute_neck_direction(points),
        "arms": normalize(shoulders - compute_midpoint(points, "ELBOW")),
    }


def _compute_handedness_score(points: FloatArray, forward: FloatArray) -> float:
    """Return the mean vote of the parts that point forward. `forward` is divided by the span."""
    hips, knees, ankles = (compute_midpoint(points, name) for name in ("HIP", "KNEE", "ANKLE"))
    parts = [  # A vector, the forward offset in spans that gives a full vote, and a weight.
        (points[:, Joint.NOSE] - compute_midpoint(points, "EAR"), 0.05, 2.0),
        (compute_midpoint(points, "FOOT") - ankles, 0.05, 1.0),
        (knees - (hips + ankles) / 2, 0.05, 1.0),
        (compute_midpoint(points, "WRIST") - compute_midpoint(points, "ELBOW"), 0.08, 1.5),
    ]
    votes = np.clip([(part * forward).sum(axis=1) / offset for part, offset, _ in parts], -1, 1)
    weights = np.isfinite(votes) * [[weight] for *_, weight in parts]
    total_weight = max(weights.sum(), _MIN_VOTE_WEIGHT * len(points))
    return float((np.nan_to_num(votes) * weights).sum() / total_weight)


def _fill_missing(values: FloatArray, fallback: FloatArray) -> FloatArray:
    return np.where(np.isfinite(values), values, fallback)
