"""Deformation of a demonstrated arm path to new endpoints, and over obstacles."""

from collections.abc import Sequence

import numpy as np

from motorium.messages import JointPath
from motorium.scene import Obstacle
from motorium.utils.array_math import (
    FloatArray,
    compute_minimum_jerk,
    compute_norm,
    interpolate_linear,
    smooth_gaussian,
)

_SAMPLE_COUNT = 48  # Per path, which lasts one or two seconds.
_MIN_DURATION_S = 0.7
_DURATION_S_PER_RAD = 0.55  # Added for the joint that travels farthest.
_FINAL_HOLD_S = 0.2  # Lets a detour added by the safety gate decay.
_OBSTACLE_MARGIN_M = 0.12  # The full clearance applies this far beside an obstacle.
_RAMP_SLOPE = 2.5  # Of the required height, beyond that margin.
_FADE_FRACTION = 0.25  # Of the path, at each end, over which an offset fades in or out.
_SMOOTHING_SIGMA_SAMPLES = 2  # Of the height offset.
_EXTENSION_SAMPLE_COUNT = 6  # At each end, in which only the short move takes place.


def deform_path(style: JointPath | None, start: FloatArray, end: FloatArray) -> FloatArray:
    """Return a path (sample_count, joint_count) from `start` to `end` that imitates `style`.

    It keeps the timing of `style`, and its deviation from a straight line.
    """
    phase = np.linspace(0, 1, _SAMPLE_COUNT)
    progress = compute_minimum_jerk(phase)
    deviation = np.zeros((_SAMPLE_COUNT, len(start)))
    if style:
        times = style.times[0] + np.ptp(style.times) * (phase + phase**2 * (3 - 2 * phase)) / 2
        reference = interpolate_linear(times, style.times, style.positions)
        arc_length = np.append(0, compute_norm(np.diff(reference, axis=0)).cumsum())
        progress = (progress + arc_length / arc_length[-1]) / 2 if arc_length[-1] else progress
        deviation = reference - reference[0] - progress[:, None] * (reference[-1] - reference[0])
        deviation *= min(1.0, float(compute_norm(end - start)) / (arc_length[-1] or 1))
    return start + progress[:, None] * (end - start) + deviation


def compute_height_offsets(
    points: FloatArray, obstacles: Sequence[Obstacle], clearance_m: float
) -> FloatArray:
    """Compute how far to raise the palm's `points` (sample_count, 3) to pass over `obstacles`.

    The offsets are smooth, and zero at both ends. All are in meters, in the scene frame.
    """
    min_heights = points[:, 2]
    for box in obstacles:
        if box.max_corner[2] < points[[0, -1], 2].max():  # One above both ends is not a table.
            gaps = np.maximum(box.min_corner - points, points - box.max_corner)
            distances = compute_norm(gaps[:, :2].clip(min=0))
            ramp = _RAMP_SLOPE * (distances - _OBSTACLE_MARGIN_M).clip(min=0)
            min_heights = np.maximum(min_heights, box.max_corner[2] + clearance_m - ramp)
    fade = _compute_fade_in(len(points))
    offsets = smooth_gaussian(min_heights - points[:, 2], _SMOOTHING_SIGMA_SAMPLES)
    return fade * fade[::-1] * offsets


def extend_path(path: FloatArray, start: FloatArray, end: FloatArray) -> FloatArray:
    """Blend short moves from `start` and to `end` into `path`, without a stop between them."""
    path = np.pad(path, [(_EXTENSION_SAMPLE_COUNT,) * 2, (0, 0)], "edge")
    weights = 1 - _compute_fade_in(len(path))[:, None]
    return path + weights * (start - path[0]) + weights[::-1] * (end - path[-1])


def resample_path(waypoints: FloatArray) -> FloatArray:
    """Return a rest-to-rest path through `waypoints` (count, joint_count), with rounded corners."""
    arc_lengths = np.append(0, (compute_norm(np.diff(waypoints, axis=0)) + 1e-9).cumsum())
    progress = arc_lengths[-1] * compute_minimum_jerk(np.linspace(0, 1, _SAMPLE_COUNT))
    return smooth_gaussian(interpolate_linear(progress, arc_lengths, waypoints), 1)


def assign_path_times(path: FloatArray) -> JointPath:
    """Time `path` uniformly by its largest joint travel, and append a final hold."""
    max_travel = np.abs(np.diff(path, axis=0)).sum(axis=0).max()
    duration = _MIN_DURATION_S + _DURATION_S_PER_RAD * max_travel
    return append_hold(JointPath(np.linspace(0, duration, len(path)), path))


def append_hold(path: JointPath) -> JointPath:
    """Return `path` with a final hold."""
    times = np.append(path.times, path.times[-1] + _FINAL_HOLD_S)
    return JointPath(times, np.vstack([path.positions, path.positions[-1]]))


def _compute_fade_in(sample_count: int) -> FloatArray:
    """Compute weights that rise smoothly from 0 to 1 over the first _FADE_FRACTION of a path."""
    phase = np.linspace(0, 1, sample_count)
    return np.sin(np.pi / 2 * (phase / _FADE_FRACTION).clip(max=1)) ** 2
