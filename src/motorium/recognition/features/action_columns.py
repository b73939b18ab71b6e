"""Action columns: a time span of motion, encoded as a fixed number of temporal nodes."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from motorium.recognition.features import node_encoding
from motorium.recognition.features.body_parts import BodyPart
from motorium.recognition.features.joint_layer import JointLayer
from motorium.utils.array_math import FloatArray, IndexArray
from motorium.utils.compilation import jit_compile

SCALE_FEATURES = (
    "duration",
    "amplitude",
    "path_length",
    "displacement",
    "prior_speed",
    "final_speed",
)
_SCALE_FEATURE_FLOORS = np.array([0, 0.02, 0.02, 0.5, 0.2, 0.2])
# Added to (start, start, end, end): the intervals of the speed before a span, and at its end.
_SPEED_INTERVALS_S = np.array([-0.2, 0, -0.1, 0])
_SPEED_FLOOR_M_S = 0.05  # Keeps the ratios finite for stationary limbs.


@dataclass(frozen=True, eq=False)
class ActionColumns:
    """A batch of columns of one body part. The first three arrays are padded with zeros.

    Attributes:
        nodes: (count, TEMPORAL_NODE_COUNT, features), compared after time warping.
        summary: (count, features), compared directly.
        coarse_features: (count, features), whose distances approximate the order of the exact ones.
        motion_distribution: (count, features), each feature vector's fraction of the motion.
        scale_features: (count, SCALE_FEATURES), logarithms of the scales that were normalized out.
    """

    nodes: FloatArray
    summary: FloatArray
    coarse_features: FloatArray
    motion_distribution: FloatArray
    scale_features: FloatArray

    @classmethod
    def from_spans(cls, layer: JointLayer, spans: FloatArray, part: BodyPart) -> Self:
        """Compute a column for each of `spans` (count, 2), in seconds."""
        poses = layer.sample_poses(spans, part)
        coordinates, head_distances = part.compute_coordinates(poses)
        means, summary, distribution, extents = node_encoding.summarize_nodes(
            coordinates, poses, part.height_joint_indices
        )
        nodes, coarse = node_encoding.encode_nodes(coordinates, means, head_distances, summary)
        paths = layer.compute_path_length(spans.repeat(2, axis=1) + _SPEED_INTERVALS_S, part)
        scale = _compute_scale_features(spans, extents, paths)
        return cls(nodes, summary, coarse, distribution, scale)

    def __len__(self) -> int:
        return len(self.nodes)

    def __getitem__(self, indices: IndexArray) -> "ActionColumns":
        return ActionColumns(*(array.take(indices, axis=0) for array in vars(self).values()))


def compute_coarse_moments(takes: Sequence[ActionColumns]) -> tuple[FloatArray, float]:
    """Compute the mean of the coarse features, and their mean squared distance from it."""
    features = np.concatenate([take.coarse_features for take in takes])
    mean = features.mean(axis=0)
    return mean, float(np.square(features - mean).sum()) / len(features)


def compute_take_dispersion(takes: Sequence[ActionColumns]) -> float:
    """Compute the RMS coarse distance between two different takes; zero for a single take."""
    if len(takes) < 2:
        return 0.0
    _, variance = compute_coarse_moments(takes)
    return math.sqrt(2 * variance * len(takes) / (len(takes) - 1))


@jit_compile
def _compute_scale_features(
    spans: FloatArray, extents: FloatArray, paths: FloatArray
) -> FloatArray:
    """Compute (count, SCALE_FEATURES). `paths` are the path lengths at _SPEED_INTERVALS_S."""
    features = np.empty((len(spans), len(_SCALE_FEATURE_FLOORS)))
    for i in range(len(spans)):
        duration, length = spans[i, 1] - spans[i, 0], paths[i, 3] - paths[i, 1]
        mean_speed = length / duration + _SPEED_FLOOR_M_S
        prior_speed = (paths[i, 0] - paths[i, 1]) / (_SPEED_INTERVALS_S[0] * mean_speed)
        final_speed = (paths[i, 2] - paths[i, 3]) / (_SPEED_INTERVALS_S[2] * mean_speed)
        features[i, 0], features[i, 1], features[i, 2] = duration, extents[i, 0], length
        features[i, 3], features[i, 4], features[i, 5] = extents[i, 1], prior_speed, final_speed
        for k in range(features.shape[1]):
            features[i, k] = math.log(features[i, k] + _SCALE_FEATURE_FLOORS[k])
    return features
