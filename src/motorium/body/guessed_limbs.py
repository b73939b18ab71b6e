"""Detection of limbs that a tracker only guesses, and that a robot must not imitate."""

import math

import numpy as np

from motorium.body.coordinate_frames import compute_chest_frame, transform_to_frame
from motorium.body.joint_imputation import impute_joints
from motorium.body.skeleton import PARENT_INDICES, Joint, Motion
from motorium.body.tracking_validation import compute_midpoint, is_tracked
from motorium.utils.array_math import FloatArray, normalize

_LEGS = [Joint.LEFT_KNEE, Joint.LEFT_ANKLE, Joint.RIGHT_KNEE, Joint.RIGHT_ANKLE]
_HEAD_JOINTS = [Joint.HEAD, Joint.LEFT_EAR, Joint.RIGHT_EAR, Joint.NOSE]
_SUPPORT_JOINTS = [Joint.LEFT_HIP, Joint.RIGHT_HIP, *_LEGS]
_LEG_SEGMENT_M = np.array([0, 0, -0.42])  # Only its direction is used.
_MIN_VISIBLE_FRACTION = 0.2  # Of the frames. With fewer, interpolation invents the joint's path.
_STANDING_FRACTION = 0.98  # Of the reference extension. A frame with more becomes the reference.
_MAX_HIP_DROP_FRACTION = 0.3  # Of the retraction. In a real squat the hips drop by all of it.
_MAX_LIVE_RETRACTION = 0.04  # Of the extension. It bends both knees by 30 degrees.
_MAX_TAKE_RETRACTION = 0.12  # Far above a tracker's noise, since the whole take loses its legs.
_MAX_FLIGHT_TIME_S = 0.8  # Nobody stays in the air longer.
_MIN_HIP_HEIGHT_RANGE_M = 0.005  # Less means a hip-centred skeleton, whose squat lifts the feet.
_MIN_HEAD_ROLL_RAD = math.radians(5)  # Standard deviation. Less is noise, and shows nothing.
_MIN_NECK_ROLL_RATIO = 0.4  # To the roll of the ears. In motion capture it is 0.44 to 1.2.


class LegSupportMonitor:
    """Detects that both feet leave the floor while the hips keep their standing height.

    A tracker that cannot see the legs reports that. The skeleton must not be hip-centred.
    """

    def __init__(self) -> None:
        self._standing_hip_height_m = self._standing_extension_m = 0.0

    def update_retraction(self, points: FloatArray) -> float:
        """Return the unexplained lift of the lower foot, as a fraction of the legs' extension."""
        left_hip, right_hip, knee, left_ankle, _, right_ankle = points[_SUPPORT_JOINTS].tolist()
        hip_height_m = (left_hip[2] + right_hip[2]) / 2
        extension_m = hip_height_m - min(left_ankle[2], right_ankle[2])
        if math.isnan(extension_m + right_ankle[2]):
            return 0.0
        if extension_m >= _STANDING_FRACTION * self._standing_extension_m:
            if left_hip[2] - knee[2] > math.dist(left_hip[:2], knee[:2]):  # Not seated.
                self._standing_hip_height_m = hip_height_m
                self._standing_extension_m = max(extension_m, self._standing_extension_m)
            return 0.0
        retraction_m = self._standing_extension_m - extension_m
        hip_drop_m = abs(self._standing_hip_height_m - hip_height_m)
        if not self._standing_extension_m or hip_drop_m > _MAX_HIP_DROP_FRACTION * retraction_m:
            return 0.0
        return retraction_m / self._standing_extension_m

    def filter_points(self, points: FloatArray) -> FloatArray:
        """Return one live frame, without the legs if they are guessed."""
        is_guessed = self.update_retraction(points) > _MAX_LIVE_RETRACTION
        return _hide_legs(points) if is_guessed else points


def replace_guessed_limbs(motion: Motion) -> Motion:
    """Return `motion` without rarely visible joints or a guessed head, and with stable legs.

    Hidden or guessed legs become vertical. Imputed ones would follow the trunk, and so move.
    """
    frame_counts = np.isfinite(motion.points[:, :, :1]).sum(axis=0)
    is_rare = frame_counts < _MIN_VISIBLE_FRACTION * np.count_nonzero(is_tracked(motion.points))
    points = np.where(is_rare, np.nan, motion.points)
    if _is_head_guessed(Motion(motion.times, points)):
        points[:, _HEAD_JOINTS] = np.nan
    if _are_legs_guessed(motion):  # Then the hips' heading is a guess too.
        points, hips = _hide_legs(points), compute_midpoint(points, "HIP")
        leftward = (points[:, Joint.LEFT_SHOULDER] - points[:, Joint.RIGHT_SHOULDER]) * [1, 1, 0]
        points[:, Joint.LEFT_HIP] = hips + leftward / 4
        points[:, Joint.RIGHT_HIP] = hips - leftward / 4
    for joint in _LEGS:
        if np.isnan(points[:, joint]).all():
            points[:, joint] = points[:, PARENT_INDICES[joint]] + _LEG_SEGMENT_M
    return Motion(motion.times, points)


def _is_head_guessed(motion: Motion) -> bool:
    """Return whether a camera's face rolls in place. A real head pivots about the neck's base."""
    if np.isnan(motion.points[:, Joint.NOSE]).all():
        return False
    points = impute_joints(motion).points
    vectors = points[:, [Joint.LEFT_EAR, Joint.RIGHT_EAR]] - points[:, Joint.NECK, None]
    left_ears, right_ears = transform_to_frame(vectors, compute_chest_frame(points)).swapaxes(0, 1)
    leftward, necks = normalize(left_ears - right_ears), normalize(left_ears + right_ears)
    ear_rolls = -leftward[:, 2]  # As sines, like `neck_rolls`.
    neck_rolls = (necks[:, :2] * normalize(leftward[:, :2])).sum(axis=1)
    if ear_rolls.std() < _MIN_HEAD_ROLL_RAD:
        return False
    return bool(np.polyfit(ear_rolls, neck_rolls, 1)[0] < _MIN_NECK_ROLL_RATIO)


def _are_legs_guessed(motion: Motion) -> bool:
    hip_heights_m = compute_midpoint(motion.points, "HIP")[:, 2]
    if not np.fmax.reduce(hip_heights_m) - np.fmin.reduce(hip_heights_m) > _MIN_HIP_HEIGHT_RANGE_M:
        return False
    monitor = LegSupportMonitor()
    retractions = np.array([monitor.update_retraction(points) for points in motion.points])
    is_airborne = retractions > _MAX_TAKE_RETRACTION
    edges = np.flatnonzero(np.diff(is_airborne, prepend=False, append=False)).reshape(-1, 2)
    durations_s = motion.times[edges[:, 1] - 1] - motion.times[edges[:, 0]]
    return bool((durations_s > _MAX_FLIGHT_TIME_S).any())


def _hide_legs(points: FloatArray) -> FloatArray:
    points = points.copy()
    points[..., _LEGS, :] = np.nan
    return points
