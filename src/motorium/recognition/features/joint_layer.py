"""The joint layer: a motion normalized for body size and frame rate, queried by time span."""

from functools import cached_property

import numpy as np

from motorium.body import CORE_JOINT_COUNT, Motion, impute_joints
from motorium.recognition.features import pose_sampling
from motorium.recognition.features.body_normalization import normalize_proportions, remove_heading
from motorium.recognition.features.body_parts import BODY_PARTS, WHOLE_BODY, BodyPart
from motorium.utils.array_math import FloatArray, IndexArray

TEMPORAL_NODE_COUNT = 16
SAMPLE_RATE_HZ = 30.0  # Motion is resampled to this rate, whatever the tracker's.
MIN_SPAN_S = 0.2  # The shortest clip or window.

_SMOOTHING_RADIUS_FRAMES = 3  # Keeps jitter from being detected as the onset of an action.
_REST_FRACTION_PER_S = 0.1  # A body is at rest below this speed, in peak displacements.
_ACTIVE_SPAN_MARGIN_S = 0.05  # Rest that is retained before and after an action.

_PART_JOINT_MASKS = np.array([part.joint_mask for part in BODY_PARTS])


class JointLayer:
    """The core joints, uniformly sampled and scaled to a body of standard size.

    Attributes:
        times: (frames,) seconds.
        points: (frames, 3, CORE_JOINT_COUNT) meters, relative to the initial pelvis position.
        span: The first and the last tracked time, in seconds.
    """

    def __init__(self, motion: Motion) -> None:
        motion = impute_joints(motion, CORE_JOINT_COUNT)
        # Another array type would need another compilation.
        times, points = np.array(motion.times, float), np.ascontiguousarray(motion.points, float)
        scale = normalize_proportions(points)
        frame_count = max(round(motion.duration * SAMPLE_RATE_HZ), 1) + 1
        self.span = np.array([times[0], times[-1]])
        self.times, self.points, self._integral = pose_sampling.resample_points(
            times, points, scale, frame_count
        )
        path_lengths = pose_sampling.integrate_path_lengths(self.points, _PART_JOINT_MASKS)
        self._path_lengths = dict(zip(BODY_PARTS, path_lengths, strict=True))

    def compute_path_length(self, times: FloatArray, part: BodyPart) -> FloatArray:
        """Compute the cumulative path length of the joints of `part` at `times`, in meters."""
        return np.interp(times, self.times, self._path_lengths[part])

    def compute_motion_duration(self, span: FloatArray) -> float:
        """Compute the effective duration of motion within `span` in seconds, excluding pauses."""
        path_start, path_end = self.compute_path_length(span, WHOLE_BODY)
        squared_steps = np.diff(self._path_lengths[WHOLE_BODY], prepend=0) ** 2
        energy = np.interp(span, self.times, squared_steps.cumsum())
        frame_count = (path_end - path_start) ** 2 / (energy[1] - energy[0] + 1e-9) + 1
        return float(frame_count) / SAMPLE_RATE_HZ

    def sample_poses(self, spans: FloatArray, part: BodyPart) -> FloatArray:
        """Sample a mean pose for each temporal node in each of `spans` (count, 2), in seconds.

        Nodes are spaced by the path length of `part`, so that its pauses occupy few of them.

        Returns:
            (count, TEMPORAL_NODE_COUNT, 3, CORE_JOINT_COUNT), relative to each span's mean
            position and heading.
        """
        bounds = np.interp(spans, self.span, (0, len(self.times) - 1))
        centers = pose_sampling.locate_nodes(self._path_lengths[part], bounds, TEMPORAL_NODE_COUNT)
        poses = pose_sampling.average_poses(self._integral, centers)
        remove_heading(poses)
        return poses

    @cached_property
    def smoothed_points(self) -> FloatArray:
        """The moving average of `points`, which suppresses the tracker's jitter."""
        return pose_sampling.smooth_points(self._integral, _SMOOTHING_RADIUS_FRAMES)

    @cached_property
    def _motion_onsets(self) -> tuple[float, IndexArray]:
        rest_fraction = _REST_FRACTION_PER_S / SAMPLE_RATE_HZ
        return pose_sampling.find_motion_onsets(self.smoothed_points, rest_fraction)

    @property
    def max_displacement_m(self) -> float:
        """The largest displacement of any joint from its initial or its final position."""
        return self._motion_onsets[0]

    def compute_active_span(self) -> FloatArray:
        """Return `span` without the idle intervals at its start and its end."""
        leading_count, trailing_count = self._motion_onsets[1].tolist()
        start = self.times[leading_count] - _ACTIVE_SPAN_MARGIN_S
        end = self.times[-1 - trailing_count] + _ACTIVE_SPAN_MARGIN_S
        start, end = max(start, self.span[0]), min(end, self.span[1])
        return np.array([start, end]) if end - start >= MIN_SPAN_S else self.span
