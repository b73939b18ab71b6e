"""Limb directions, which are invariant to the person's size, position and heading."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from motorium.body.coordinate_frames import (
    compute_chest_frame,
    compute_upright_frame,
    transform_to_frame,
)
from motorium.body.skeleton import Joint, Motion
from motorium.utils.array_math import FloatArray, normalize, smooth_gaussian


class LimbSegment(NamedTuple):
    """The vector from one joint to another."""

    start_joint: Joint
    end_joint: Joint


def _build_segments(*joints: Joint) -> tuple[LimbSegment, LimbSegment]:
    return LimbSegment(*joints[:2]), LimbSegment(*joints[-2:])


# The two segments whose directions determine each limb's pose.
LIMB_SEGMENTS: Mapping[str, tuple[LimbSegment, LimbSegment]] = {
    "torso": _build_segments(Joint.PELVIS, Joint.NECK, Joint.RIGHT_SHOULDER, Joint.LEFT_SHOULDER),
    "head": _build_segments(Joint.NECK, Joint.HEAD, Joint.RIGHT_EAR, Joint.LEFT_EAR),
    "left_arm": _build_segments(Joint.LEFT_SHOULDER, Joint.LEFT_ELBOW, Joint.LEFT_WRIST),
    "right_arm": _build_segments(Joint.RIGHT_SHOULDER, Joint.RIGHT_ELBOW, Joint.RIGHT_WRIST),
    "left_leg": _build_segments(Joint.LEFT_HIP, Joint.LEFT_KNEE, Joint.LEFT_ANKLE),
    "right_leg": _build_segments(Joint.RIGHT_HIP, Joint.RIGHT_KNEE, Joint.RIGHT_ANKLE),
}
CHEST_FRAME_LIMBS = {"head", "left_arm", "right_arm"}
_HEADING_SIGMA_S = 0.08  # The hips are close together, so the line between them is noisy.
_NOSE_DEPRESSION_RAD = np.radians(10)  # Seen from the ears, the nose is this far below the gaze.


def compute_head_up_axis(points: FloatArray) -> FloatArray:
    """Compute the head's up axis (..., 3) from the nose and the ears. NaN if one is missing.

    The gaze is normal to it. The line from the neck to the head hardly shows a nod.
    """
    left_ear, right_ear = points[..., Joint.LEFT_EAR, :], points[..., Joint.RIGHT_EAR, :]
    leftward = normalize(left_ear - right_ear)
    up = normalize(np.cross(points[..., Joint.NOSE, :] - left_ear, leftward))
    return normalize(up - np.tan(_NOSE_DEPRESSION_RAD) * np.cross(leftward, up))


def compute_limb_directions(motion: Motion) -> Mapping[str, FloatArray]:
    """Compute unit vectors (frames, 2, 3) along each limb's segments.

    `motion` must be imputed and uniformly sampled. The head and the arms are expressed in the
    chest frame; the torso and the legs in the upright frame that turns with the hips.
    """
    points = motion.points
    hip_line = points[:, Joint.LEFT_HIP] - points[:, Joint.RIGHT_HIP]
    sigma_frames = _HEADING_SIGMA_S * (len(motion) - 1) / motion.duration
    hip_frame = compute_upright_frame(smooth_gaussian(hip_line, sigma_frames))
    chest_frame = compute_chest_frame(points)
    directions = {}
    for limb, segments in LIMB_SEGMENTS.items():
        vectors = np.stack([points[:, end] - points[:, start] for start, end in segments], axis=1)
        frame = chest_frame if limb in CHEST_FRAME_LIMBS else hip_frame
        directions[limb] = transform_to_frame(normalize(vectors), frame)
    return directions
