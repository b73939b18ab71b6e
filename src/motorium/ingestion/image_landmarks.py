"""Detection of image landmarks: x and y in the image, and z as depth relative to the hips."""

import numpy as np

from motorium.body import Joint
from motorium.body.tracking_validation import compute_midpoint, compute_neck_direction
from motorium.messages import InputConvention
from motorium.trackers.joint_layout import METERS_PER_UNIT, OPTICAL_AXES, get_axes_rotation
from motorium.utils.array_math import FloatArray, compute_finite_median, compute_norm, normalize

IMAGE_LANDMARKS_MESSAGE = (
    "These are image landmarks, not positions in space: x and y are image coordinates, so the"
    " body's proportions are distorted, and no unit or axes correct that. Record world landmarks"
    " instead: MediaPipe's pose_world_landmarks, not pose_landmarks. Or give Motorium the video."
)

_MAX_HIP_DEPTH_RATIO = 0.003  # To the trunk's length. Real image landmarks give 0.0003.
_MIN_HIP_OFFSET_RATIO = 0.05  # To the trunk's length. World landmarks have the hips at the origin.
_MAX_SHOULDER_DEPTH = 0.2  # In image widths. In a camera's frame, a person is farther in meters.
_MIN_UP_COSINE = 0.1  # To the image's up. It is low, because the depth is exaggerated.
_MAX_DEPTH_COSINE = 0.5  # Above this, z is the up axis and not a depth.


def are_image_landmarks(points: FloatArray, convention: InputConvention) -> bool:
    """Return whether `points` (frame_count, len(Joint), 3), read by `convention`, are in an image.

    A publisher or a replay may already have converted the axes, so that is tested too.
    """
    if convention.frame:  # TF has moved the origin.
        return False
    points = points / METERS_PER_UNIT[convention.unit]
    tracker_points = points @ get_axes_rotation(convention.axes)
    if np.isnan(compute_midpoint(points, "HIP")).all():
        return _is_upper_body_in_image(tracker_points)
    return _is_body_in_image(tracker_points) or _is_body_in_image(
        points @ get_axes_rotation(OPTICAL_AXES)
    )


def _is_body_in_image(points: FloatArray) -> bool:
    """Test for hips at zero depth and positive x and y, whether normalized or in pixels."""
    hips = compute_midpoint(points, "HIP")
    trunks = compute_midpoint(points, "SHOULDER") - hips
    trunk_length = compute_finite_median(compute_norm(trunks))
    return bool(
        compute_finite_median(np.abs(hips[:, 2])) < _MAX_HIP_DEPTH_RATIO * trunk_length
        and compute_finite_median(hips[:, :2]).min() > _MIN_HIP_OFFSET_RATIO * trunk_length
        and compute_finite_median(compute_midpoint(points, "SHOULDER")[:, :2]).min() > 0
        and _points_up_in_image(trunks)
    )


def _is_upper_body_in_image(points: FloatArray) -> bool:
    """Test for shoulders in the unit square, too near to be in front of a camera."""
    shoulders = compute_midpoint(points, "SHOULDER")
    x, y, depth = compute_finite_median(shoulders)
    is_in_image = 0 < x < 1 and 0 < y < 1 and depth < _MAX_SHOULDER_DEPTH
    directions = (compute_neck_direction(points), points[:, Joint.NOSE] - shoulders)
    return bool(is_in_image and any(map(_points_up_in_image, directions)))


def _points_up_in_image(vectors: FloatArray) -> bool:
    _, down, depth = normalize(compute_finite_median(vectors))
    return bool(-down > _MIN_UP_COSINE and depth < _MAX_DEPTH_COSINE)
