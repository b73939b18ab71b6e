"""Detection of a held object's use on a second object, such as pouring, stirring or wiping."""

import math
from collections import deque
from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from motorium.messages import ObjectPath
from motorium.scene.obstacles import is_furniture
from motorium.utils.array_math import FloatArray, compute_finite_median, compute_norm, normalize

_UP = np.array([0.0, 0.0, 1.0])
_DEFAULT_TARGET_SIZE_M = np.array([0.15, 0.15, 0.05])  # Of a bowl, for a target without a size.
_MAX_TARGET_DISTANCE_M = 0.25  # Horizontally from the target's box, which a carton's spout spans.
_MAX_TARGET_HEIGHT_M = 0.35  # Over the target's top.
_MIN_HOVER_HEIGHT_M = 0.08  # Over a neighbor's base. A lower object may stand on the same surface.
_MAX_CONTACT_DISTANCE_M = 0.1  # From the box of a surface to the center of what wipes it.
_SAMPLE_PERIOD_S = 0.03  # Paths have at most about 30 Hz.
_MAX_SAMPLE_COUNT = 1000  # Half a minute, the length of the longest take.
_EXIT_CHECK_SAMPLE_COUNT = 4  # The end of a use is looked for at every fourth sample.
_MIN_DURATION_S = 1.3  # A shorter stay at an object is a pause,
_MIN_TILT_DURATION_S = 0.5  # unless the held object is tilted.
_MIN_TILT_RAD = math.radians(30)  # A carried object tilts by less.
_MIN_AXIS_VARIATION = 1e-6  # A detector whose up axis varies by less does not measure it.
_SPREAD_RATIO = 1.5  # A circle and a stroke lie within this multiple of their median radius.
_REGION_MARGIN_M = 0.025  # Added to that radius.
_EXIT_MARGIN_M = 0.08  # This far outside that region, the use has ended.
_MIN_REST_DISTANCE_M = 0.08  # A stay this close to where the object rests is a lift or a release.
_STRIDE_S = 0.3  # Steps over this time are longer than noise, and shorter than a stroke.
_MIN_STROKE_SPEED_M_S = 0.06  # A hand that holds an object still moves more slowly.
_NOISE_SPEED_RATIO = 3.0  # In 1/s. The apparent speed of a resting object, relative to its noise.
_MAX_HOVER_SPEED_RATIO = 2.0  # Of the stroke speed. A faster object is on its way elsewhere.
_MIN_STROKE_RATIO = 3.0  # The length of a path of repeated strokes, relative to its extent.


class TargetBox(NamedTuple):
    """The center and the size of a possible target, in meters. An unknown size is zero."""

    position: FloatArray
    size: FloatArray

    def compute_gap(self, point: FloatArray) -> FloatArray:
        """Compute the vector from the nearest point of the box to `point`."""
        half_size = (self.size if self.size.any() else _DEFAULT_TARGET_SIZE_M) / 2
        offset = point - self.position
        return offset - offset.clip(-half_size, half_size)

    def is_near(self, point: FloatArray) -> bool:
        """Return whether an object at `point` may be in use on this target."""
        x, y, z = self.compute_gap(point).tolist()
        return math.hypot(x, y) <= _MAX_TARGET_DISTANCE_M and 0 <= z <= _MAX_TARGET_HEIGHT_M

    def is_below(self, height_m: float) -> bool:
        """Return whether this is a small object whose base is well below `height_m`."""
        base_m = self.position[2] - self.size[2] / 2
        return bool(not is_furniture(self.size) and height_m - base_m >= _MIN_HOVER_HEIGHT_M)


class DetectedPath(NamedTuple):
    """A path with the stamps of its first and last sample."""

    start: float
    end: float
    path: ObjectPath


@dataclass(frozen=True, eq=False)
class RestPose:
    """An object's position, rotation matrix and size before it was picked up."""

    position: FloatArray
    rotation: FloatArray
    size: FloatArray


class PathDetector:
    """Finds where one held object stays at a target: tilted, in repeated strokes, or hovering.

    Hovering counts only without an orientation, where it is all that is seen of pouring.
    """

    def __init__(self, rest_pose: RestPose, noise_m: float) -> None:
        self._rest_pose = rest_pose
        self._min_stroke_speed = _MIN_STROKE_SPEED_M_S + _NOISE_SPEED_RATIO * noise_m
        self._own_up_axis = rest_pose.rotation.T @ _UP  # A tag's z axis need not point up.
        self._samples: deque[FloatArray] = deque(maxlen=_MAX_SAMPLE_COUNT)  # Stamp, center, axis.
        self._lowered_side: FloatArray = np.zeros(3)
        self._min_up_component = math.cos(_MIN_TILT_RAD)
        self._up_axis = _UP
        self._is_over_target = False

    @property
    def is_tilted(self) -> bool:
        """Whether the object was tilted when its orientation was last known."""
        return bool(self._up_axis[2] < math.cos(_MIN_TILT_RAD))

    @property
    def is_in_use(self) -> bool:
        """Whether the object is tilted or over a target, so that a pause is no release."""
        return self.is_tilted or self._is_over_target

    def add_pose(
        self,
        stamp: float,
        position: FloatArray,
        rotation: FloatArray,
        targets: Mapping[str, TargetBox],
        heading_frame: FloatArray,
    ) -> DetectedPath | None:
        """Add the object's pose, and return the path that it has just left, if any.

        Args:
            heading_frame: The demonstrator's axes (ahead, left, up) as rows.
        """
        if np.isfinite(up_axis := rotation @ self._own_up_axis).all():
            self._up_axis = up_axis
            if up_axis[2] < self._min_up_component:
                self._min_up_component = up_axis[2]
                self._lowered_side = normalize(up_axis[2] * self._own_up_axis - rotation.T @ _UP)
        if self._samples and stamp - self._samples[-1][0] < _SAMPLE_PERIOD_S:
            return None
        near_targets = [target for target in targets.values() if target.is_near(position)]
        bottom_m = position[2] - self._rest_pose.size[2] / 2
        self._is_over_target = any(target.is_below(bottom_m) for target in near_targets)
        is_near = bool(near_targets)
        if not is_near and not self._samples:
            return None
        self._samples.append(np.concatenate([[stamp], position, self._up_axis]))
        if is_near and len(self._samples) % _EXIT_CHECK_SAMPLE_COUNT:
            return None
        center, radius_m = _compute_region(np.array(self._samples)[:, 1:4])
        if is_near and (self.is_tilted or math.dist(position, center) < radius_m + _EXIT_MARGIN_M):
            return None
        detected = self._find_path(targets, heading_frame)
        if detected or not is_near:
            self._samples.clear()
        return detected

    def finish_path(
        self, targets: Mapping[str, TargetBox], heading_frame: FloatArray, end: float
    ) -> DetectedPath | None:
        """Return the use that a release at `end`, or the end of the stream, completes."""
        detected = self._find_path(targets, heading_frame, end)
        self._samples.clear()
        return detected

    def _find_path(
        self, targets: Mapping[str, TargetBox], heading_frame: FloatArray, end: float = math.inf
    ) -> DetectedPath | None:
        """Return the use that the samples up to `end` show, without the way there and back."""
        if not len(samples := np.array([s for s in self._samples if s[0] <= end])):
            return None
        last_position = self._samples[-1][1:4]
        is_tilted = samples[:, 6] < math.cos(_MIN_TILT_RAD)
        positions = samples[is_tilted, 1:4] if is_tilted.any() else samples[:, 1:4]
        center, radius_m = _compute_region(positions)
        indices = np.flatnonzero(is_tilted | (compute_norm(samples[:, 1:4] - center) <= radius_m))
        samples = samples[indices[0] : indices[-1] + 1]
        times, positions, up_axes = samples[:, 0], samples[:, 1:4], samples[:, 4:]
        duration_s, speed = times[-1] - times[0], compute_stroke_speed(times, positions)
        if duration_s < (_MIN_TILT_DURATION_S if is_tilted.any() else _MIN_DURATION_S):
            return None
        is_repetitive = speed * duration_s >= _MIN_STROKE_RATIO * np.ptp(positions, axis=0).max()
        has_strokes = bool(speed >= self._min_stroke_speed and is_repetitive)
        rest_positions = np.array([self._rest_pose.position, last_position])
        is_aloft = compute_norm(rest_positions - center).min() >= _MIN_REST_DISTANCE_M
        is_hovering = is_aloft and speed < _MAX_HOVER_SPEED_RATIO * self._min_stroke_speed
        has_orientation = np.ptp(up_axes, axis=0).max() > _MIN_AXIS_VARIATION
        if not (is_tilted.any() or has_strokes or (is_hovering and not has_orientation)):
            return None
        if not (name := _select_target(targets, center, bool(is_tilted.any()), has_strokes)):
            return None
        path = ObjectPath(
            name,
            times - times[0],
            (positions - targets[name].position) @ heading_frame.T,
            normalize(up_axes @ heading_frame.T),
            self._rest_pose.size,
            targets[name].size,
            self._lowered_side,
        )
        return DetectedPath(float(times[0]), float(times[-1]), path)


def compute_stroke_speed(times: FloatArray, positions: FloatArray) -> float:
    """Compute the median speed in m/s of a path, over steps that are longer than its noise."""
    ends = np.searchsorted(times, times + _STRIDE_S)
    starts = np.flatnonzero(ends < len(times))
    distances = compute_norm(positions[ends[starts]] - positions[starts])
    return float(np.median(distances)) / _STRIDE_S if len(starts) else 0.0


def _compute_region(positions: FloatArray) -> tuple[FloatArray, float]:
    """Compute the center and the radius of the ball in which a path spends most of its time."""
    center = compute_finite_median(positions)
    spread_m = float(compute_finite_median(compute_norm(positions - center)))
    return center, _SPREAD_RATIO * spread_m + _REGION_MARGIN_M


def _select_target(
    targets: Mapping[str, TargetBox], center: FloatArray, is_tilted: bool, has_strokes: bool
) -> str:
    """Return the nearest target, or "". Furniture is under everything, so it has to be touched."""
    ranks = {}
    for name, target in targets.items():
        distance_m = float(compute_norm(target.compute_gap(center)))
        is_touched = has_strokes and distance_m <= _MAX_CONTACT_DISTANCE_M
        is_underlying = is_furniture(target.size) and not is_touched
        if target.is_near(center) and (is_tilted or not is_underlying):
            ranks[name] = is_underlying, distance_m
    return min(ranks, key=ranks.__getitem__, default="")
