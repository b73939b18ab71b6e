"""Rejection of joint positions that no body can have."""

import math
from statistics import median

import numpy as np

from motorium.body import Joint
from motorium.body.proportions import ADULT_BONE_LENGTHS_M
from motorium.utils.array_math import FloatArray, compute_norm

_MAX_BONE_RATIO = 2.2  # To the length that the frame's other bones imply. Builds differ by less.
_MIN_BONE_RATIO = 0.15  # A shorter bone has no usable direction.
_MAX_JUMP_M = 0.3  # A tracker's noise stays below this in a single frame.
_MAX_SPEED_M_S = 12.0  # A hand in a fast punch or throw.
_MAX_UNCHECKED_STEP_M = 0.1  # A frame this near to a checked one is valid, which saves most checks.
_UNSEEN_POSITION_M = 1e12  # Far from any joint, so that its first position is checked.

_START_JOINTS, _END_JOINTS = np.array(list(ADULT_BONE_LENGTHS_M)).T
_ADULT_LENGTHS_M = np.array(list(ADULT_BONE_LENGTHS_M.values()))


class GlitchFilter:
    """Hides one person's joints at the end of an impossible bone, or after an impossible jump.

    Lengths are relative to the body's size. A joint that stays where it has jumped to is accepted
    once it could have moved there.
    """

    def __init__(self) -> None:
        self._positions = np.full((len(Joint), 3), _UNSEEN_POSITION_M)  # The last checked ones.
        self._stamps = np.full(len(Joint), -math.inf)
        self._max_unchecked_step_m = 0.0
        self._unchecked_frame: tuple[float, FloatArray] | None = None

    def filter_points(self, stamp: float, points: FloatArray) -> FloatArray:
        """Return `points` (len(Joint), 3) itself, or a copy with NaN for the rejected joints."""
        if np.fmax.reduce(np.abs(points - self._positions), axis=None) < self._max_unchecked_step_m:
            self._unchecked_frame = stamp, points
            return points
        if self._unchecked_frame:
            self._accept_frame(*self._unchecked_frame)
        bones = points[_END_JOINTS] - points[_START_JOINTS]
        scales = compute_norm(bones) / _ADULT_LENGTHS_M
        known_scales = [scale for scale in scales.tolist() if scale > 0]
        if not known_scales:
            return points
        body_scale = median(known_scales)
        max_jumps_m = body_scale * (_MAX_JUMP_M + _MAX_SPEED_M_S * (stamp - self._stamps))
        is_glitch = compute_norm(points - self._positions) > max_jumps_m
        min_scale, max_scale = _MIN_BONE_RATIO * body_scale, _MAX_BONE_RATIO * body_scale
        if min(known_scales) < min_scale or max(known_scales) > max_scale:
            is_glitch[_END_JOINTS[(scales < min_scale) | (scales > max_scale)]] = True
        if np.count_nonzero(is_glitch):
            points = np.where(is_glitch[:, None], math.nan, points)
        self._max_unchecked_step_m = _MAX_UNCHECKED_STEP_M * body_scale
        self._accept_frame(stamp, points)
        return points

    def _accept_frame(self, stamp: float, points: FloatArray) -> None:
        is_visible = np.isfinite(points)
        np.copyto(self._positions, points, where=is_visible)
        np.copyto(self._stamps, stamp, where=is_visible[:, 0])
        self._unchecked_frame = None
