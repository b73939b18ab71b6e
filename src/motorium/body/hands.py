"""The orientation of the palms and the opening of the hands, from a tracker's points.

Each function takes points of shape (..., len(Joint), 3). Its result has an axis for the left and
the right hand, and is NaN for a hand whose points are missing.
"""

import numpy as np

from motorium.body.skeleton import Joint
from motorium.utils.array_math import BoolArray, FloatArray, compute_cross, compute_norm, normalize

SIDE_PREFIXES = ("LEFT", "RIGHT")

ELBOWS, WRISTS, HANDS, _TIPS, _THUMBS, _PINKIES = (
    np.array([Joint[f"{side}_{part}"] for side in SIDE_PREFIXES])
    for part in ("ELBOW", "WRIST", "HAND", "HANDTIP", "THUMB", "PINKY")
)
_SHOULDERS = np.array([Joint.LEFT_SHOULDER, Joint.RIGHT_SHOULDER])
_NORMAL_SIGNS = np.array([[-1.0], [1.0]])  # The hands are mirror images.
_MIN_PALM_AREA_M2 = 1e-4  # Spanned by the points. Trackers collapse those of a hidden hand.
_MIN_BEND_COSINE = np.cos(np.radians(100))  # Between the forearm and the fingers.
# The thumb's axis never points away from the side to which the elbow bends. This bounds the
# product of that cosine and the elbow's sine, so that it excludes nothing on a straight arm.
_MIN_ROLL_COSINE = -0.5


def compute_palm_axes(points: FloatArray) -> FloatArray:
    """Compute unit vectors (..., 2, 2, 3): along each hand's fingers, and out of its palm."""
    wrists, hands, thumbs, pinkies = (
        points.take(joints, axis=-2) for joints in (WRISTS, HANDS, _THUMBS, _PINKIES)
    )
    has_knuckles = np.isfinite(pinkies)  # They are rigid with the palm, unlike the thumb.
    fingers = np.where(has_knuckles, (hands + pinkies) / 2, hands) - wrists
    thumb_side = np.where(has_knuckles, hands - pinkies, thumbs - wrists)
    normals = _NORMAL_SIGNS * compute_cross(thumb_side, fingers)
    axes = normalize(np.stack([fingers, normals], axis=-2))
    is_valid = (compute_norm(normals) > _MIN_PALM_AREA_M2) & _is_plausible(points, axes)
    return np.where(is_valid[..., None, None], axes, np.nan)


def compute_finger_extensions(points: FloatArray) -> FloatArray:
    """Compute the distance (..., 2) from each wrist to its fingertip, in forearm lengths."""
    elbows, wrists, tips = (points.take(joints, axis=-2) for joints in (ELBOWS, WRISTS, _TIPS))
    forearm_lengths = compute_norm(wrists - elbows)
    return compute_norm(tips - wrists) / np.where(forearm_lengths > 0, forearm_lengths, np.nan)


def _is_plausible(points: FloatArray, axes: FloatArray) -> BoolArray:
    """Return whether a wrist can take each pose. Depth cameras often mistake the thumb's side."""
    shoulders, elbows, wrists = (points.take(j, axis=-2) for j in (_SHOULDERS, ELBOWS, WRISTS))
    upper_arms, forearms = normalize(elbows - shoulders), normalize(wrists - elbows)
    fingers = axes[..., 0, :]
    thumbs = _NORMAL_SIGNS * compute_cross(fingers, axes[..., 1, :])
    flexion_sides = compute_cross(compute_cross(upper_arms, forearms), fingers)
    is_bend_plausible = (forearms * fingers).sum(axis=-1) > _MIN_BEND_COSINE
    return is_bend_plausible & ((flexion_sides * thumbs).sum(axis=-1) > _MIN_ROLL_COSINE)
