"""Estimation of a camera's tilt from the people whom it sees."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from motorium.body.skeleton import Joint, Motion
from motorium.utils.array_math import FloatArray, compute_finite_median, compute_norm, normalize

MAX_TILT_RAD = math.radians(55)  # A straight body that is farther from +z is not standing.

_MIN_STRAIGHTNESS = 0.95  # Ankle-to-shoulder distance over path length. Sitting gives about 0.8.
_STORED_TILT_MARGIN_RAD = math.radians(2)  # Above the range in which ingestion leaves some tilt.
_SAMPLE_COUNT = 16  # Frames of a stored recording from which its tilt is estimated.
_LEFT_CHAIN, _RIGHT_CHAIN = (
    np.array([Joint[f"{side}_{name}"] for name in ("ANKLE", "KNEE", "HIP", "SHOULDER")])
    for side in ("LEFT", "RIGHT")
)


class TiltReference(NamedTuple):
    """An axis of the body that is usually vertical.

    Attributes:
        compute_directions: Maps points (frames, len(Joint), 3) to unit vectors (frames, 3), or NaN.
        fade_rad: The range of tilts over which the correction fades in. Less is posture.
    """

    compute_directions: Callable[[FloatArray], FloatArray]
    fade_rad: tuple[float, float]


def compute_stance_directions(points: FloatArray) -> FloatArray:
    """Compute unit vectors (frames, 3) from ankles to shoulders, or NaN if the body is bent."""
    segments = _compute_chain_segments(points)
    stances = segments.sum(axis=1)
    heights = compute_norm(stances)
    is_straight = heights > _MIN_STRAIGHTNESS * compute_norm(segments).sum(axis=1)
    return stances / np.where(is_straight, heights, np.nan)[:, None]


def compute_waist_up_directions(points: FloatArray) -> FloatArray:
    """Compute unit vectors (frames, 3) from hips to shoulders, or NaN if the legs are visible."""
    shins, _, trunks = _compute_chain_segments(points).swapaxes(0, 1)
    return np.where(np.isnan(shins), normalize(trunks), np.nan)


def compute_trunk_direction(points: FloatArray) -> FloatArray:
    """Compute the unit vector from hips to shoulders in one frame, of shape (len(Joint), 3)."""
    return normalize(_compute_chain_segments(points[None])[0, -1])


STANCE_REFERENCE = TiltReference(compute_stance_directions, (math.radians(6), math.radians(10)))
# On real recordings, the trunk is about 10 degrees from the stance.
TRUNK_REFERENCE = TiltReference(compute_waist_up_directions, (math.radians(15), math.radians(22)))


def compute_tilts(up_vectors: FloatArray) -> FloatArray:
    """Compute the horizontal rotation vectors (..., 2), in rad, that turn `up_vectors` to +z."""
    axes = up_vectors[..., 1::-1] * [1, -1]
    return normalize(axes) * np.arctan2(compute_norm(axes), up_vectors[..., 2])[..., None]


def build_tilt_rotation(tilt: FloatArray) -> FloatArray:
    """Build the matrix of a horizontal rotation vector, by Rodrigues' formula."""
    angle, (x, y) = math.hypot(*tilt), normalize(tilt)
    cross = np.array([[0, 0, y], [0, 0, -x], [-y, x, 0]])
    return np.eye(3) + math.sin(angle) * cross + (1 - math.cos(angle)) * cross @ cross


def level_recording(recording: Motion) -> Motion:
    """Return `recording` as a level camera would see it, or itself if it is about level.

    This serves the takes that were stored before ingestion corrected the tilt.
    """
    samples = recording.points[:: len(recording) // _SAMPLE_COUNT + 1]
    for reference in (STANCE_REFERENCE, TRUNK_REFERENCE):
        tilts = compute_tilts(reference.compute_directions(samples))
        if len(tilts := tilts[compute_norm(tilts) <= MAX_TILT_RAD]):
            break
    # A person who leans stands upright before or after, which a tilted camera never shows.
    min_tilt_rad = reference.fade_rad[1] + _STORED_TILT_MARGIN_RAD
    if not len(tilts) or compute_norm(tilts[[0, -1]]).min() < min_tilt_rad:
        return recording
    rotation = build_tilt_rotation(compute_finite_median(tilts))
    return Motion(recording.times, recording.points @ rotation.T)


def _compute_chain_segments(points: FloatArray) -> FloatArray:
    """Compute the shin, thigh and trunk vectors (frames, 3, 3), as the mean of both sides."""
    chain = (points.take(_LEFT_CHAIN, axis=1) + points.take(_RIGHT_CHAIN, axis=1)) / 2
    return chain[:, 1:] - chain[:, :-1]
