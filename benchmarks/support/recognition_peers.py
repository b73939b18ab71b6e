"""Baseline classifiers from other libraries, in their usual setup. Their input has no gaps."""

import warnings
from collections.abc import Callable, Mapping, Sequence

import numpy as np
from aeon.transformations.collection.convolution_based import MiniRocket
from dtaidistance import dtw_ndim
from sklearn.linear_model import RidgeClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from motorium.body import PARENT_INDICES, compute_heading_frame
from motorium.utils.array_math import FloatArray, compute_norm, interpolate_linear, normalize

# From points (frame_count, CORE_JOINT_COUNT, 3) to features (frame_count, feature_count).
type FeatureExtractor = Callable[[FloatArray], FloatArray]
type PointsByAction = Mapping[str, Sequence[FloatArray]]

_MINIROCKET_FRAME_COUNT = 32  # It needs series of equal length.
# It warns about the constant channels of stationary joints.
warnings.filterwarnings("ignore", "Data seen by instance of MiniRocket")


def compute_joint_positions(points: FloatArray) -> FloatArray:
    """Return joint positions relative to the pelvis, facing +x, over the total bone length."""
    body_size = compute_norm(points - points[:, PARENT_INDICES]).sum() / len(points)
    positions = (points[:, 1:] - points[:, :1]) @ compute_heading_frame(points.mean(axis=0)).T
    return positions.reshape(len(points), -1) / body_size


def compute_bone_directions(points: FloatArray) -> FloatArray:
    """Return the unit vector of each bone, with the person facing +x."""
    directions = normalize(points[:, 1:] - points[:, PARENT_INDICES[1:]])
    return (directions @ compute_heading_frame(points.mean(axis=0)).T).reshape(len(points), -1)


class DtwClassifier:
    """Nearest neighbour under dtaidistance's dynamic time warping, implemented in C."""

    def __init__(self, takes: PointsByAction, extract_features: FeatureExtractor) -> None:
        self._extract_features = extract_features
        self._templates = [
            (action, extract_features(take)) for action in takes for take in takes[action]
        ]

    def predict(self, points: FloatArray) -> str:
        features = self._extract_features(points)
        distances = [dtw_ndim.distance_fast(features, template) for _, template in self._templates]
        return self._templates[np.argmin(distances)][0]


class MiniRocketClassifier:
    """aeon's MiniRocket transform, followed by a ridge classifier."""

    def __init__(self, takes: PointsByAction, extract_features: FeatureExtractor) -> None:
        self._extract_features = extract_features
        self._transformer = MiniRocket(random_state=0, n_jobs=1)
        series = np.array([self._build_series(take) for action in takes for take in takes[action]])
        actions = [action for action in takes for _ in takes[action]]
        self._classifier = make_pipeline(StandardScaler(), RidgeClassifier())
        self._classifier.fit(self._transformer.fit_transform(series), actions)

    def predict(self, points: FloatArray) -> str:
        transformed = self._transformer.transform(self._build_series(points)[None])
        return self._classifier.predict(transformed)[0]

    def _build_series(self, points: FloatArray) -> FloatArray:
        """Return the resampled features, shape (feature_count, _MINIROCKET_FRAME_COUNT)."""
        sample_indices = np.linspace(0, len(points) - 1, _MINIROCKET_FRAME_COUNT)
        features = self._extract_features(points)
        return interpolate_linear(sample_indices, np.arange(len(points)), features).T
