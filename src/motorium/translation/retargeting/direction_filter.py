"""Causal filtering of a person's limb directions, which removes jitter and bridges short gaps."""

import math
from collections.abc import Sequence

import numpy as np

from motorium.body import LIMB_SEGMENTS, Joint, mirror_points
from motorium.body.hands import compute_palm_axes
from motorium.body.limbs import CHEST_FRAME_LIMBS, compute_head_up_axis
from motorium.utils.array_math import BoolArray, FloatArray, compute_norm, normalize

MAX_TRACKING_GAP_S = 0.5  # An occluded segment keeps its last direction for this long.

# A one-euro filter (Casiez, Roussel and Vogel, 2012): the cutoff rises with a limb's angular speed.
# The original's cutoff drops at each reversal of a wave and causes lag, so this one decays slowly.
_MIN_CUTOFF_HZ = 0.7  # At rest.
_MAX_CUTOFF_HZ = 12.0  # Above it there is only the tracker's noise.
_CUTOFF_GAIN = 10.0  # The boost in Hz per (rad/s)^2 of each segment.
_VELOCITY_CUTOFF_HZ = 0.4
_BOOST_TIME_CONSTANT_S = 0.3
_INITIAL_BOOST_HZ = 100.0  # A new person may be moving already.

_MAX_COORDINATE_M = 1e6  # A larger value is not a measurement.
_LEFT_TORSO_JOINTS = np.array([Joint.LEFT_HIP, Joint.LEFT_SHOULDER])
_RIGHT_TORSO_JOINTS = np.array([Joint.RIGHT_HIP, Joint.RIGHT_SHOULDER])
_FACE_JOINTS = np.array([Joint.LEFT_EAR, Joint.RIGHT_EAR, Joint.NOSE])
_TORSO_SEGMENTS = [
    (Joint.PELVIS, Joint.NECK),
    (Joint.RIGHT_SHOULDER, Joint.LEFT_SHOULDER),
    (Joint.RIGHT_HIP, Joint.LEFT_HIP),
]
_HIDDEN_PALM_AXES: FloatArray = np.full((2, 2, 3), np.nan)
_UP_AXIS = (0.0, 0.0, 1.0)
_LEFT_AXIS = (0.0, 1.0, 0.0)


class DirectionFilter:
    """The causal counterpart of `body.compute_limb_directions`, for the given `limbs`.

    Attributes:
        palm_axes: The latest frame's unfiltered `compute_palm_axes`, in the chest frame.
    """

    def __init__(self, limbs: Sequence[str], mirror: bool, measures_palms: bool = False) -> None:
        self._mirror, self._measures_palms = mirror, measures_palms
        segments = _TORSO_SEGMENTS + [segment for limb in limbs for segment in LIMB_SEGMENTS[limb]]
        self._start_joints, self._end_joints = np.array(segments, np.intp).T.copy()
        # The reference frame of each limb: 0 for the chest, 1 for the hips.
        self._frame_indices = np.array([limb not in CHEST_FRAME_LIMBS for limb in limbs], int)
        self._head_index = limbs.index("head") if "head" in limbs else None
        self.reset()

    def reset(self) -> None:
        """Discard the filter's state."""
        limb_count = len(self._frame_indices)
        self.palm_axes = _HIDDEN_PALM_AXES
        self._ear_gap_s = np.inf
        self._spine: Sequence[float] = _UP_AXIS
        self._directions: FloatArray = np.zeros((limb_count, 2, 3))
        self._velocities = np.zeros_like(self._directions)
        self._boosts_hz: FloatArray = np.full((limb_count, 1, 1), _INITIAL_BOOST_HZ)
        self._gaps_s: FloatArray = np.full((limb_count, 2, 1), np.inf)

    def update(self, points: FloatArray, dt: float) -> tuple[FloatArray, BoolArray]:
        """Filter one frame.

        Args:
            points: Joint positions, shape (len(Joint), 3), NaN where occluded.
            dt: Seconds since the previous frame.

        Returns:
            Unit vectors (limb_count, 2, 3), and whether each limb was visible recently.
        """
        measured = self._measure_directions(points, dt)
        is_visible = np.isfinite(measured[..., :1])
        is_tracked = self._gaps_s <= MAX_TRACKING_GAP_S
        innovation = np.where(is_visible, measured - self._directions, 0)
        velocity_error = is_tracked * innovation / dt - self._velocities
        self._velocities += _compute_smoothing_factor(_VELOCITY_CUTOFF_HZ, dt) * velocity_error
        boosts = _CUTOFF_GAIN * (self._velocities**2).sum(axis=(1, 2), keepdims=True)
        decay = math.exp(-dt / _BOOST_TIME_CONSTANT_S)
        self._boosts_hz = np.maximum(self._boosts_hz * decay, boosts)
        cutoffs = np.minimum(_MIN_CUTOFF_HZ + self._boosts_hz, _MAX_CUTOFF_HZ)
        gains = np.where(is_tracked, _compute_smoothing_factor(cutoffs, dt), 1)
        self._directions = normalize(self._directions + gains * innovation)
        self._gaps_s = np.where(is_visible, 0, self._gaps_s + dt)
        return self._directions, self._gaps_s.max(axis=(1, 2)) <= MAX_TRACKING_GAP_S

    def _measure_directions(self, points: FloatArray, dt: float) -> FloatArray:
        """Return the unfiltered directions, NaN where occluded. Update the other state."""
        points = mirror_points(points) if self._mirror else points
        points = np.where(np.abs(points) < _MAX_COORDINATE_M, points, np.nan)
        midpoints = (points.take(_LEFT_TORSO_JOINTS, 0) + points.take(_RIGHT_TORSO_JOINTS, 0)) / 2
        points[: Joint.NECK + 1] = midpoints  # The pelvis and the neck.
        if self._head_index is not None and math.isfinite(points[_FACE_JOINTS, 0].sum()):
            points[Joint.HEAD] = points[Joint.NECK] + compute_head_up_axis(points)
        elif math.isnan(points[Joint.HEAD, 0]):
            points[Joint.HEAD] = (points[Joint.LEFT_EAR] + points[Joint.RIGHT_EAR]) / 2
        vectors = points.take(self._end_joints, 0) - points.take(self._start_joints, 0)
        lengths = compute_norm(vectors)[:, None]
        vectors /= np.where(lengths > 1e-6, lengths, np.nan)

        # Without hips, the spine keeps its last direction, which is upright at first.
        spine, shoulders, hips = vectors[:3].tolist()
        self._spine = spine if math.isfinite(spine[0]) else self._spine
        axes = np.array([_compute_axes(self._spine, shoulders), _compute_axes(_UP_AXIS, hips)])
        has_palms = self._measures_palms and np.isfinite(points[Joint.LEFT_THUMB :]).any()
        self.palm_axes = compute_palm_axes(points) @ axes[0].T if has_palms else _HIDDEN_PALM_AXES
        rotations = axes.swapaxes(1, 2).take(self._frame_indices, axis=0)
        directions = vectors[3:].reshape(-1, 2, 3) @ rotations
        if self._head_index is not None:  # Many trackers have no ears. The head then faces forward.
            has_ears = math.isfinite(directions[self._head_index, 1, 0])
            self._ear_gap_s = 0.0 if has_ears else self._ear_gap_s + dt
            if self._ear_gap_s > MAX_TRACKING_GAP_S / 2:
                directions[self._head_index, 1] = _LEFT_AXIS
        return directions


def _compute_smoothing_factor(cutoff_hz: FloatArray | float, dt: float) -> FloatArray | float:
    """Return the step response of a first-order low-pass filter after `dt` seconds."""
    return 1 - np.exp(-2 * np.pi * dt * cutoff_hz)


def _compute_axes(up: Sequence[float], left: Sequence[float]) -> list[Sequence[float]]:
    """Return the axes forward, left and up as floats: `np.cross` is slower than a whole update."""
    x, y, z = _compute_cross(left, up)
    norm = (x * x + y * y + z * z) ** 0.5 or 1.0
    forward = (x / norm, y / norm, z / norm)
    return [forward, _compute_cross(up, forward), up]


def _compute_cross(a: Sequence[float], b: Sequence[float]) -> tuple[float, float, float]:
    return a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]
