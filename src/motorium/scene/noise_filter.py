"""Estimation of resting objects' boxes, whose detection noise is as large as a path's clearance."""

from collections.abc import Container
from dataclasses import replace
from enum import IntEnum

import numpy as np

from motorium.messages import Objects
from motorium.scene.object_buffer import normalize_object_name
from motorium.scene.obstacles import MAX_NOISE_M
from motorium.utils.array_math import FloatArray
from motorium.utils.rotations import orthonormalize

_TRACK_TIMEOUT_S = 2.0  # After a longer gap, an object's average restarts.
_WINDOW_SAMPLE_COUNT = 50  # The average of this many samples has a tenth of their noise.
_PRIOR_VARIANCE_M2 = (MAX_NOISE_M / 4) ** 2  # Assumed until an object's noise is measured.
_MIN_NOISE_M = 0.002  # A detector with less noise is exact, and has no outliers.
_JUMP_THRESHOLD = 4.0  # Standard deviations from the average at which a sample is not noise.
_RECENT_SAMPLE_COUNT = 5  # Of the short average, which has a third of the samples' noise.
_DRIFT_THRESHOLD = 2.0  # Standard deviations between the two averages at which an object moved.
_ROTATION_SCALE_M = 0.1  # Converts the entries of a rotation matrix to meters.
_MAX_VALUE_M = 1e6  # A larger value is corrupt, and would overflow the variance.
_VALUE_COUNT = 15  # A sample is a position, a size and a scaled rotation matrix.


class _Row(IntEnum):
    """The rows of one object's state, whose columns are the values of a sample."""

    AVERAGE = 0
    RECENT_AVERAGE = 1
    LAST_SAMPLE = 2
    LAST_DIFFERENCE = 3  # Between the last two samples.
    VARIANCE = 4
    AVERAGE_COUNT = 5  # Samples since the object last moved.
    TOTAL_COUNT = 6
    OUTLIER_COUNT = 7  # Consecutive samples that were ignored.


class NoiseFilter:
    """Averages each object's detections since it last moved, given its measured noise.

    A displacement restarts the average: a jump at its second sample, since one alone may be a
    false detection, and a displacement within the noise as soon as it is significant.
    """

    def __init__(self) -> None:
        self._tracks: dict[str, tuple[float, FloatArray]] = {}  # The last time and the state.

    def start_track(self, name: str, position: FloatArray, now: float) -> None:
        """Start the average of `name` at a `position` (3,) that outweighs single detections."""
        state = _create_state(np.append(position, np.full(_VALUE_COUNT - 3, np.nan)))
        state[_Row.AVERAGE_COUNT] = _RECENT_SAMPLE_COUNT
        self._tracks[name] = now, state

    def filter_objects(
        self, objects: Objects, now: float, moving_names: Container[str] = ()
    ) -> Objects:
        """Return `objects` with the estimated boxes. Those of `moving_names` are unchanged."""
        self._tracks = {
            name: track
            for name, track in self._tracks.items()
            if 0 <= now - track[0] < _TRACK_TIMEOUT_S
            and name not in moving_names
            and name not in objects.deleted_names
        }
        if not 0 < len(objects.names) == len(objects.positions) == len(objects.sizes):
            return objects
        values = _pack_samples(objects)
        is_located = np.isfinite(objects.positions).all(axis=1)
        is_in_range = ~(np.abs(values) > _MAX_VALUE_M).any(axis=1)
        if not len(indices := np.flatnonzero(is_located & is_in_range)):
            return objects
        names = [normalize_object_name(objects.names[index]) for index in indices.tolist()]
        states = [
            self._tracks[name][1] if name in self._tracks else _create_state(sample)
            for name, sample in zip(names, values[indices], strict=True)
        ]
        updated = _update_states(np.stack(states, axis=1), values[indices])
        self._tracks |= {name: (now, updated[:, index]) for index, name in enumerate(names)}
        values[indices] = updated[_Row.AVERAGE]
        rotations = values[: len(objects.rotations), 6:].reshape(-1, 3, 3) / _ROTATION_SCALE_M
        sizes = np.nan_to_num(values[:, 3:6])
        return replace(
            objects, positions=values[:, :3], sizes=sizes, rotations=orthonormalize(rotations)
        )


def _pack_samples(objects: Objects) -> FloatArray:
    """Return shape (object_count, _VALUE_COUNT), with NaN for an unknown size or rotation."""
    has_size = np.isfinite(objects.sizes).all(axis=1) & objects.sizes.any(axis=1)
    sizes = np.where(has_size[:, None], np.abs(objects.sizes), np.nan)
    rotations = _ROTATION_SCALE_M * objects.padded_rotations[: len(sizes)].reshape(-1, 9)
    return np.hstack([objects.positions, sizes, rotations])


def _create_state(sample: FloatArray) -> FloatArray:
    state = np.zeros((len(_Row), _VALUE_COUNT))
    state[[_Row.AVERAGE, _Row.RECENT_AVERAGE, _Row.LAST_SAMPLE]] = sample
    return state


def _update_states(states: FloatArray, samples: FloatArray) -> FloatArray:
    """Return `states`, shape (len(_Row), object_count, _VALUE_COUNT), after one sample each."""
    samples = np.where(np.isnan(samples), states[_Row.AVERAGE], samples)
    states = np.where(np.isnan(states), samples, states)
    average, recent, last_sample, last_difference, variance, count, total, outliers = states
    total = total + 1
    noise = np.sqrt(variance + _PRIOR_VARIANCE_M2 / total)
    is_noisy = (variance > _MIN_NOISE_M**2).any(axis=1, keepdims=True)
    is_jump = (np.abs(samples - average) > _JUMP_THRESHOLD * noise).any(axis=1, keepdims=True)
    is_outlier = is_jump & is_noisy & (outliers == 0) & (count >= _RECENT_SAMPLE_COUNT)

    # A second difference has six times the variance of the noise, and none of a steady motion.
    difference = np.nan_to_num(samples - last_sample)
    error = np.fmin((difference - last_difference) ** 2 / 6, (_JUMP_THRESHOLD * noise) ** 2 / 2)
    variance = variance + (error - variance) / np.minimum(total, _WINDOW_SAMPLE_COUNT)

    count = np.where(is_jump & ~is_outlier, 1, count + ~is_outlier)
    weight = ~is_outlier / np.minimum(count, _WINDOW_SAMPLE_COUNT)
    average = average + weight * (samples - average)
    recent = recent + np.maximum(weight, ~is_outlier / _RECENT_SAMPLE_COUNT) * (samples - recent)
    has_drifted = (np.abs(recent - average) > _DRIFT_THRESHOLD * noise).any(axis=1, keepdims=True)
    average, count = np.where(has_drifted, samples, average), np.where(has_drifted, 1, count)
    recent = np.where(has_drifted, samples, recent)
    outliers = is_outlier * (outliers + 1)
    return np.stack([average, recent, samples, difference, variance, count, total, outliers])
