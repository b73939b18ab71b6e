"""Causal retargeting of one palm's orientation."""

import math

import numpy as np

from motorium.translation.retargeting.direction_filter import MAX_TRACKING_GAP_S
from motorium.translation.retargeting.limb_ik import clamp_step_norms, linearize_cost
from motorium.translation.retargeting.wrist_ik import WristIkSolver
from motorium.utils.array_math import FloatArray, normalize

_TIME_CONSTANT_S = 0.08  # Of the low-pass filter on the palm's axes.
_RELAXATION_TIME_CONSTANT_S = 0.3  # Of the return to the natural pose.
_POSTURE_WEIGHT = 0.004  # Toward the natural pose. It resolves the singularity of a straight wrist.
_DAMPING = 0.05  # Bounds the step near that singularity.
_MAX_ITERATION_COUNT = 2  # Per frame.
_STEP_TOLERANCE_RAD = 0.15  # A smaller step ends the iteration.


class OnlineWrist:
    """Follows a palm while the tracker shows it, and otherwise returns to the natural pose."""

    def __init__(self, wrist: WristIkSolver) -> None:
        self._wrist = wrist
        self.reset()

    def reset(self) -> None:
        """Discard the state of the stream."""
        self._angles, self._axes = self._wrist.natural_angles, self._wrist.natural_axes
        self._gap_s = math.inf

    def update(self, palm_axes: FloatArray, arm_angles: FloatArray, dt: float) -> FloatArray:
        """Return the wrist's angles for `palm_axes` (2, 3) in the chest frame, NaN if not shown."""
        wrist, chain = self._wrist, self._wrist.solver.chain
        if math.isnan(palm_axes[0, 0]):
            self._gap_s += dt
            if self._gap_s > MAX_TRACKING_GAP_S:
                gain = -math.expm1(-dt / _RELAXATION_TIME_CONSTANT_S)
                self._angles = self._angles + gain * (wrist.natural_angles - self._angles)
                self._axes = self._axes + gain * (wrist.natural_axes - self._axes)
            return self._angles
        self._gap_s = 0.0
        measured = wrist.to_local_axes(palm_axes[None], arm_angles[None])[0]
        self._axes = self._axes - math.expm1(-dt / _TIME_CONSTANT_S) * (measured - self._axes)
        angles, targets = self._angles[None], normalize(self._axes)[None]
        diagonal = (_DAMPING + _POSTURE_WEIGHT) * np.eye(len(chain.home))
        for _ in range(_MAX_ITERATION_COUNT):
            gradient: FloatArray = _POSTURE_WEIGHT * (angles - wrist.natural_angles)
            hessians, gradient, _, _ = linearize_cost(chain, angles, targets, gradient)
            step = np.linalg.solve(hessians + diagonal, gradient[..., None])[..., 0]
            angles = (angles - clamp_step_norms(step)).clip(chain.lower, chain.upper)
            if np.abs(step).max() < _STEP_TOLERANCE_RAD:
                break
        self._angles = angles[0]
        return self._angles
