"""The limb directions that a robot imitates: uniformly sampled, and without tracker jitter."""

from collections.abc import Mapping

import numpy as np

from motorium.body.guessed_limbs import replace_guessed_limbs
from motorium.body.joint_imputation import impute_joints
from motorium.body.limbs import compute_head_up_axis, compute_limb_directions
from motorium.body.skeleton import Joint, Motion
from motorium.utils.array_math import (
    FloatArray,
    compute_norm,
    interpolate_linear,
    normalize,
    smooth_gaussian,
)

RETARGETING_RATE_HZ = 30.0  # The rate of most trackers.
_JITTER_SIGMA_FRAMES = 1.0  # Removes a tracker's jitter and preserves a punch.
SLOW_SIGMA_FRAMES = 2.5  # Additional smoothing for a slow limb.
_NOISE_RAD = np.radians(5)  # A limb is slow if that smoothing changes it by less than this.
_MIN_FACE_FRAME_FRACTION = 0.5  # With fewer frames of the nose, the neck gives the head's pitch.


def compute_limb_targets(motion: Motion) -> tuple[FloatArray, Mapping[str, FloatArray]]:
    """Return uniform times from zero, and each limb's segment directions without jitter."""
    uniform = resample_for_retargeting(motion)
    return uniform.times, compute_smooth_directions(uniform)


def resample_for_retargeting(motion: Motion) -> Motion:
    """Return `motion` imputed, and sampled at RETARGETING_RATE_HZ from time zero."""
    uniform = impute_joints(replace_guessed_limbs(motion)).resample(RETARGETING_RATE_HZ)
    return Motion(uniform.times - uniform.times[0], uniform.points)


def compute_smooth_directions(uniform: Motion) -> Mapping[str, FloatArray]:
    """Return each limb's segment directions in a result of `resample_for_retargeting`."""
    points = uniform.points[:, : Joint.NOSE + 1].copy()
    has_face = np.isfinite(points[:, Joint.NOSE, 0])
    if has_face.mean() >= _MIN_FACE_FRAME_FRACTION:
        head_axes = compute_head_up_axis(points[has_face])
        head_axes = interpolate_linear(uniform.times, uniform.times[has_face], head_axes)
        points[:, Joint.HEAD] = points[:, Joint.NECK] + head_axes
    smoothed = Motion(uniform.times, smooth_gaussian(points, _JITTER_SIGMA_FRAMES))
    directions = compute_limb_directions(smoothed)
    return {limb: _smooth_slow_motion(segments) for limb, segments in directions.items()}


def _smooth_slow_motion(directions: FloatArray) -> FloatArray:
    """Smooth a limb's directions further wherever the change is no larger than noise."""
    smoothed = smooth_gaussian(directions, SLOW_SIGMA_FRAMES)
    squared_change = compute_norm(directions - smoothed).max(axis=1) ** 2
    variance = smooth_gaussian(squared_change, SLOW_SIGMA_FRAMES)
    weights = np.exp(-((variance / _NOISE_RAD**2) ** 2))[:, None, None]
    return normalize(directions + weights * (smoothed - directions))
