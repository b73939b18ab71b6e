"""The compiled loops of the joint layer: resampling, path lengths and the poses of nodes.

Points have shape (frames, 3, CORE_JOINT_COUNT), with the pelvis as joint 0.
"""

import math

import numpy as np

from motorium.body import CORE_JOINT_COUNT
from motorium.utils.array_math import BoolArray, FloatArray, IndexArray
from motorium.utils.compilation import jit_compile

_ARC_LENGTH_WEIGHT = 0.85  # Nodes are spaced by path length with this weight, else by time.
_MIN_PATH_LENGTH_M = 1e-3  # The nodes of a stationary body are spaced by time.
_ONSET_FRACTION = 0.15  # At this fraction of its peak displacement, the body has left its pose.
_STEP_FRAMES = 3  # Path length is measured over this step, so that jitter does not accumulate.


@jit_compile
def resample_points(
    times: FloatArray, points: FloatArray, scale: float, frame_count: int
) -> tuple[FloatArray, FloatArray, FloatArray]:
    """Resample `points` (frames, joints, 3) uniformly, relative to the first pelvis position.

    Returns:
        The new times, the points times `scale`, and their integral over the frame index.
    """
    samples = np.empty((frame_count, 3, CORE_JOINT_COUNT), np.float32)
    sample_times, lower = np.empty(frame_count), 0
    for frame in range(frame_count):
        time = times[0] + (times[-1] - times[0]) * frame / (frame_count - 1)
        sample_times[frame] = time if frame < frame_count - 1 else times[-1]
        while lower + 2 < len(times) and times[lower + 1] < time:
            lower += 1
        upper = min(lower + 1, len(times) - 1)
        fraction = (time - times[lower]) / max(times[upper] - times[lower], 1e-9)
        for axis in range(3):
            for joint in range(CORE_JOINT_COUNT):
                first, second = points[lower, joint, axis], points[upper, joint, axis]
                value = first + fraction * (second - first) - points[0, 0, axis]
                samples[frame, axis, joint] = scale * value
    integral = np.zeros(samples.shape, np.float32)
    for frame in range(frame_count - 1):
        for axis in range(3):
            for joint in range(CORE_JOINT_COUNT):
                total = samples[frame, axis, joint] + samples[frame + 1, axis, joint]
                step = np.float32(0.5) * total
                integral[frame + 1, axis, joint] = integral[frame, axis, joint] + step
    return sample_times, samples, integral


@jit_compile
def smooth_points(integral: FloatArray, radius: int) -> FloatArray:
    """Compute the moving average of the points, over `radius` frames on each side."""
    points = np.empty(integral.shape, np.float32)
    for frame in range(len(integral)):
        first, last = max(frame - radius, 0), min(frame + radius, len(integral) - 1)
        weight = np.float32(1 / (last - first))
        for axis in range(3):
            for joint in range(integral.shape[2]):
                total = integral[last, axis, joint] - integral[first, axis, joint]
                points[frame, axis, joint] = weight * total
    return points


@jit_compile
def find_motion_onsets(points: FloatArray, rest_fraction: float) -> tuple[float, IndexArray]:
    """Find where the body leaves the first pose, and backward in time the last pose.

    Args:
        rest_fraction: A body is at rest below this speed, in peak displacements per frame.

    Returns:
        The largest joint displacement from either pose, and the number of idle frames at each end.
    """
    displacements, idle_counts, max_peak = np.empty(len(points)), np.empty(2, np.intp), 0.0
    for side in range(2):
        endpoint, peak = side * (len(points) - 1), 0.0
        for i in range(len(points)):
            frame, max_square = abs(endpoint - i), np.float32(0)
            for joint in range(CORE_JOINT_COUNT):
                square = np.float32(0)
                for axis in range(3):
                    square += (points[frame, axis, joint] - points[endpoint, axis, joint]) ** 2
                max_square = max(max_square, square)
            displacements[i] = math.sqrt(max_square)
            peak = max(peak, displacements[i])
        onset = 0  # The first clear displacement, from which the search goes back to the rest.
        while displacements[onset] < _ONSET_FRACTION * peak:
            onset += 1
        while onset and displacements[onset] - displacements[onset - 1] >= rest_fraction * peak:
            onset -= 1
        idle_counts[side], max_peak = max(onset - 1, 0), max(max_peak, peak)
    return max_peak, idle_counts


@jit_compile
def integrate_path_lengths(points: FloatArray, joint_masks: BoolArray) -> FloatArray:
    """Compute the path length (masks, frames) up to each frame, of the joints in each mask.

    The pelvis moves in the world, and every other joint relative to the pelvis.
    """
    frame_count = len(points)
    lengths = np.zeros((len(joint_masks), frame_count))
    squares = np.empty((CORE_JOINT_COUNT, frame_count), np.float32)
    for frame in range(1, frame_count):
        first, last = max(frame - 2, 0), min(frame + _STEP_FRAMES - 2, frame_count - 1)
        for joint in range(CORE_JOINT_COUNT):
            square = np.float32(0)
            for axis in range(3):
                step = points[last, axis, joint] - points[first, axis, joint]
                if joint:
                    step -= points[last, axis, 0] - points[first, axis, 0]
                square += step**2
            squares[joint, frame] = square
    for mask in range(len(joint_masks)):
        for joint in range(CORE_JOINT_COUNT):
            if joint_masks[mask, joint]:
                for frame in range(1, frame_count):
                    lengths[mask, frame] += squares[joint, frame]
        total = 0.0
        for frame in range(1, frame_count):
            total += math.sqrt(lengths[mask, frame]) / _STEP_FRAMES
            lengths[mask, frame] = total
    return lengths


@jit_compile
def locate_nodes(path_lengths: FloatArray, bounds: FloatArray, node_count: int) -> FloatArray:
    """Return the fractional frame indices (spans, nodes) within each of `bounds` (spans, 2)."""
    centers = np.empty((len(bounds), node_count))
    last_frame = len(path_lengths) - 2

    def interpolate_path(index: float) -> float:
        frame = min(int(index), last_frame)
        step = path_lengths[frame + 1] - path_lengths[frame]
        return path_lengths[frame] + (index - frame) * step

    for span in range(len(bounds)):
        start, end = bounds[span, 0], bounds[span, 1]
        path_start, path_end = interpolate_path(start), interpolate_path(end)
        time_weight = (1 - _ARC_LENGTH_WEIGHT) / (end - start)
        path_weight = _ARC_LENGTH_WEIGHT / max(path_end - path_start, _MIN_PATH_LENGTH_M)
        low = time_weight * start + path_weight * path_start
        high = time_weight * end + path_weight * path_end
        frame = min(int(start), last_frame)
        for node in range(node_count):
            phase = low + (high - low) * node / (node_count - 1)
            while True:
                lower = time_weight * frame + path_weight * path_lengths[frame]
                upper = time_weight * (frame + 1) + path_weight * path_lengths[frame + 1]
                if upper >= phase or frame == last_frame:
                    break
                frame += 1
            centers[span, node] = frame + (phase - lower) / (upper - lower)
    return centers


@jit_compile
def average_poses(integral: FloatArray, centers: FloatArray) -> FloatArray:
    """Average the points around each of `centers`, relative to each span's mean pelvis position.

    Returns:
        (spans, nodes, 3, joints). A bin is a node's share of the span, and at least one frame.
    """
    span_count, node_count = centers.shape
    frame_count, _, joint_count = integral.shape
    poses = np.zeros((span_count, node_count, 3, joint_count), np.float32)
    for span in range(span_count):
        start, end = centers[span, 0], centers[span, -1]
        radius = max((end - start) / node_count, 1) / 2
        for node in range(node_count):
            low, high = max(centers[span, node] - radius, start), centers[span, node] + radius
            high = min(high, end)
            for edge, weight in ((low, -1 / (high - low)), (high, 1 / (high - low))):
                # An empty span has NaN edges, and compiled code does not check an index.
                frame = min(int(edge), frame_count - 2) if edge > 0 else 0
                for axis in range(3):
                    for joint in range(joint_count):
                        value = integral[frame, axis, joint]
                        value += (edge - frame) * (integral[frame + 1, axis, joint] - value)
                        poses[span, node, axis, joint] += weight * value
        for axis in range(3):
            mean = 0.0
            for node in range(node_count):
                mean += poses[span, node, axis, 0] / node_count
            for node in range(node_count):
                for joint in range(joint_count):
                    poses[span, node, axis, joint] -= mean
    return poses
