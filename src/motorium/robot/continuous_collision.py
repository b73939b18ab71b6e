"""Continuous collision detection. A fast hand travels 6 cm between two trajectory points."""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from motorium.robot.collision import CollisionChecker
from motorium.robot.trajectory import Trajectory
from motorium.utils.array_math import BoolArray, FloatArray, IndexArray, interpolate_linear

_CLEARANCE_M = 0.001  # Guaranteed at every instant, or half the initial distance if that is less.
_CONTACT_DISTANCE_M = 1e-4  # Shapes that start farther apart than this may separate.
_REJECTION_FACTOR = 1.5  # A motion fails below this multiple of the clearance; bounds the steps.
_EXPECTED_MARGIN_FRACTION = 0.8  # Inside an interval, of the mean margin at its ends.
_MAX_PREDICTION_TRAVEL_RATIO = 32  # To the expected margin. The ends of a longer interval mislead.


class Collision(NamedTuple):
    """Two links that are too close at `time`, in seconds."""

    time: float
    links: tuple[str, str]


class _Samples(NamedTuple):
    """Measurements of one shape pair each, at one instant each.

    Attributes:
        travel: An upper bound on the pair's relative motion since the start, in meters.
        margins: A lower bound on the pair's distance, less its rejection distance.
    """

    pairs: IndexArray
    times: FloatArray
    travel: FloatArray
    margins: FloatArray

    def select_rows(self, rows: BoolArray) -> "_Samples":
        return _Samples._make(column[rows] for column in self)

    def append_rows(self, other: "_Samples") -> "_Samples":
        return _Samples._make(map(np.concatenate, zip(self, other, strict=True)))


def find_first_collision(
    checker: CollisionChecker, trajectory: Trajectory
) -> tuple[str, str] | None:
    """Return the first pair of links that collides along `trajectory`, or None."""
    collisions = find_collisions(checker, trajectory, stop_at_first=True)
    return collisions[0].links if collisions else None


def find_collisions(
    checker: CollisionChecker, trajectory: Trajectory, stop_at_first: bool = False
) -> list[Collision]:
    """Return collisions in the order of time, including the start and the end of each contact.

    Args:
        stop_at_first: Do not search beyond a known collision, so later ones may be missing.
    """
    # A pair that starts farther apart than twice the clearance has to keep all of it.
    pairs, times = checker.broad_phase.find_close_intervals(trajectory, 2 * _CLEARANCE_M)
    if not len(pairs):
        return []
    contacts = _Bisection(checker, trajectory, pairs, times).iter_contacts(stop_at_first)
    return [Collision(time, checker.get_link_names(pair)) for time, pair in sorted(contacts)]


class _Bisection:
    """Adaptive bisection (Schwarzer, Saha and Latombe, 2005), one level of all intervals at a time.

    A pair is clear over an interval if the joints' travel cannot consume the distances at its ends.

    Args:
        pairs: The pair of each interval.
        times: The start and the end of each interval, shape (2, interval_count).
    """

    def __init__(
        self,
        checker: CollisionChecker,
        trajectory: Trajectory,
        pairs: IndexArray,
        times: FloatArray,
    ) -> None:
        self._checker, self._trajectory = checker, trajectory
        steps = trajectory.compute_peak_speeds() * np.diff(trajectory.times)[:, None]
        self._joint_travel = np.vstack([0 * trajectory.positions[0], steps.cumsum(axis=0)])
        pairs, end_times = np.concatenate([pairs, pairs]), times.ravel().astype(float)
        distances = self._bound_distances(pairs, end_times, np.full(len(pairs), np.inf))
        clearances = checker.clearance_scales * _CLEARANCE_M
        is_initial = end_times == trajectory.times[0]
        np.minimum.at(clearances, pairs[is_initial], distances[is_initial] / 2)
        clearances = clearances.clip(min=_CONTACT_DISTANCE_M / 2)
        self._rejection_distances = np.maximum(_REJECTION_FACTOR * clearances, _CONTACT_DISTANCE_M)
        # The travel that cannot reach the clearance from the rejection distance at both ends.
        self._free_travel = 2 * (self._rejection_distances - clearances)
        margins = distances - self._rejection_distances[pairs]
        self._endpoints = _Samples(pairs, end_times, self._bound_travel(pairs, end_times), margins)

    def iter_contacts(self, stop_at_first: bool) -> Iterator[tuple[float, int]]:
        """Yield the time and the pair of each sample within its rejection distance, unordered."""
        samples, horizon_s = self._endpoints, np.inf
        is_start = np.arange(len(samples.pairs)) < len(samples.pairs) / 2
        starts, ends = samples.select_rows(is_start), samples.select_rows(~is_start)
        while True:
            contacts = samples.select_rows(samples.margins < 0)
            yield from zip(contacts.times.tolist(), contacts.pairs.tolist(), strict=True)
            if stop_at_first:
                horizon_s = float(contacts.times.min(initial=horizon_s))
            margins = np.maximum(starts.margins + ends.margins, 0) + self._free_travel[ends.pairs]
            is_unresolved = (ends.travel - starts.travel > margins) & (starts.times < horizon_s)
            is_unresolved &= np.maximum(starts.margins, ends.margins) >= 0  # Not within a contact.
            if not is_unresolved.any():
                return
            starts, ends = starts.select_rows(is_unresolved), ends.select_rows(is_unresolved)
            samples = self._measure_midpoints(starts, ends)
            starts, ends = starts.append_rows(samples), samples.append_rows(ends)

    def _measure_midpoints(self, starts: _Samples, ends: _Samples) -> _Samples:
        """Measure each interval near its middle, on a binary grid, so that pairs share poses."""
        steps_s = 2 ** np.floor(np.log2((ends.times - starts.times) / 2))
        pairs, times = starts.pairs, np.rint((starts.times + ends.times) / 2 / steps_s) * steps_s
        travel, rejections = self._bound_travel(pairs, times), self._rejection_distances[pairs]
        # Confirming a margin on meshes is faster than measuring it, and more so for a small one.
        expected = _EXPECTED_MARGIN_FRACTION * (starts.margins + ends.margins) / 2
        is_predictable = ends.travel - starts.travel < _MAX_PREDICTION_TRAVEL_RATIO * expected
        required = np.maximum(
            travel - starts.travel - starts.margins, ends.travel - travel - ends.margins
        )
        sufficient = np.where(is_predictable, np.minimum(expected, required).clip(min=0), np.inf)
        distances = self._bound_distances(pairs, times, rejections + sufficient)
        return _Samples(pairs, times, travel, distances - rejections)

    def _bound_travel(self, pairs: IndexArray, times: FloatArray) -> FloatArray:
        joint_travel = interpolate_linear(times, self._trajectory.times, self._joint_travel)
        return np.einsum("pj,pj->p", self._checker.lever_arms.take(pairs, axis=0), joint_travel)

    def _bound_distances(
        self, pairs: IndexArray, times: FloatArray, sufficient_m: FloatArray
    ) -> FloatArray:
        """Apply `CollisionChecker.bound_distances` once for each distinct time."""
        order, distances = times.argsort(), np.empty(len(pairs))
        times, pairs, sufficient_m = times[order], pairs[order], sufficient_m[order]
        bounds = [0, *(1 + (times[1:] > times[:-1]).nonzero()[0]).tolist(), len(times)]
        poses = self._trajectory.sample(times[bounds[:-1]])[0]
        distances[order] = np.concatenate(
            [
                self._checker.bound_distances(pose, pairs[start:end], sufficient_m[start:end])
                for pose, (start, end) in zip(poses, pairwise(bounds), strict=True)
            ]
        )
        return distances
