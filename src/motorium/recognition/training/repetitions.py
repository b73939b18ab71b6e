"""Detection of the repetitions in a take, and their reduction to what one execution looks like."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import pairwise, product

import numpy as np

from motorium.body import Motion, is_tracked
from motorium.recognition.features.feature_cache import RAM_ONLY_CACHE, FeatureCache
from motorium.recognition.features.joint_layer import JointLayer
from motorium.recognition.features.pose_signal import PoseSignal
from motorium.utils.array_math import FloatArray, compute_norm, interpolate_linear

_MIN_REPETITION_S = 0.8  # A shorter stroke is a cycle within one gesture, such as clapping.
_MIN_UNPAUSED_COUNT = 4  # Fewer strokes without a pause are one gesture, such as a double nod.
_MIN_PAUSE_S = 0.6  # A slow wave lingers for less where it reverses.
_MIN_AMPLITUDE_M = 0.2  # In pose space. A tracker's jitter and a body's sway are smaller.
_AMPLITUDE_PERCENTILE = 90  # Of the distances from the rest pose. It ignores glitches.
_DEPARTURE_FRACTION = 0.6  # Of the amplitude. A repetition gets this far from the rest pose,
_RETURN_FRACTIONS = (0.25, 0.4)  # and then this near. The first ignores a return in passing.
_SHAPE_PHASES = np.linspace(0, 1, 12)  # By path length, at which two repetitions are compared.
_MAX_SHAPE_ERROR = 0.55  # The distance between two repetitions, relative to their size.
_MIN_SIMILAR_FRACTION = 0.7  # Of the strokes. With fewer, the gesture has different parts.
_MIN_PERIOD_FRAMES = 8  # Four cycles a second.
_MAX_PERIOD_FRAMES = 90  # One cycle in three seconds.
_MIN_CYCLE_CORRELATION = 0.7  # Between the velocities of successive cycles.
_MIN_CYCLE_COUNT = 5  # Of a long oscillation. Time warping matches fewer with two.
_MAX_TEMPLATE_COUNT = 5  # Each costs as much as a take, and more by one person add little.


@dataclass(frozen=True)
class Repetitions:
    """The executions of a gesture in one motion.

    Attributes:
        count: The number of repetitions, which is 1 for a single execution.
        templates: Up to _MAX_TEMPLATE_COUNT of them, the most typical first, each without the
            surplus cycles of a long oscillation. For most motions, only the motion itself.
        span: From the start of the first repetition to the end of the last, in seconds.
    """

    count: int
    templates: list[Motion]
    span: tuple[float, float]


def find_repetitions(motion: Motion, cache: FeatureCache = RAM_ONLY_CACHE) -> Repetitions:
    """Find the repetitions in `motion`. Every call returns the same templates.

    A repetition leaves the rest pose, which is the first or the last pose, and returns to it.
    """
    if Repetitions not in motion.derived_values:
        bounds = cache.load_array(motion, "repetitions", lambda: _find_bounds(motion).ravel())
        rows = bounds.reshape(-1, 4).tolist()
        templates = [_cut_template(motion, *row) for row in rows[:_MAX_TEMPLATE_COUNT]]
        motion.derived_values.setdefault(Repetitions, (bounds, templates))  # Threads may race.
    bounds, templates = motion.derived_values[Repetitions]
    times = bounds if templates else motion.times
    return Repetitions(
        len(bounds) // 4 or 1, templates or [motion], (float(times.min()), float(times.max()))
    )


def extract_templates(takes: Mapping[str, Sequence[Motion]]) -> dict[str, list[Motion]]:
    """Replace each action's takes by their templates, from which a recognizer learns."""
    return {
        name: [template for take in motions for template in find_repetitions(take).templates]
        for name, motions in takes.items()
    }


def split_strokes(clip: Motion) -> list[Motion]:
    """Return the repetitions in a query, even if they are too few to count as such in a take."""
    rows = _find_bounds(clip, min_unpaused_count=2).reshape(-1, 4).tolist()
    return [_cut_template(clip, *row) for row in rows[:_MAX_TEMPLATE_COUNT]]


def _find_bounds(motion: Motion, min_unpaused_count: int = _MIN_UNPAUSED_COUNT) -> FloatArray:
    """Return a row of `_cut_template`'s times for each repetition, or none for a plain motion."""
    if motion.duration < 2 * _MIN_REPETITION_S:
        return np.empty((0, 4))
    signal = PoseSignal.from_motion(motion)
    options = product(_RETURN_FRACTIONS, signal.poses[[0, -1]])
    candidates = (
        _find_repetition_spans(signal, pose, fraction, min_unpaused_count)
        for fraction, pose in options
    )
    clips = [motion.crop(*span) for span in max(candidates, key=len)]
    clips = [clip for clip in clips if is_tracked(clip.points).sum() >= 2]
    rows: list[tuple[float, ...]] = []
    for clip in clips:
        start, end = JointLayer(clip).compute_active_span()
        rows.append((start, *(_find_surplus_cycles(signal.crop(start, end)) or (end, end)), end))
    if not rows and (surplus := _find_surplus_cycles(signal)):
        rows.append((motion.times[0], *surplus, motion.times[-1]))
    return np.array(rows)


def _cut_template(
    motion: Motion, start: float, cut_start: float, cut_end: float, end: float
) -> Motion:
    """Return the frames from `start` to `end`, without the time from `cut_start` to `cut_end`."""
    clip = motion.crop(start, end)
    is_late = clip.times >= cut_end
    is_kept = is_late | (clip.times < cut_start)
    times = clip.times - is_late * (cut_end - cut_start)
    return Motion(times[is_kept], clip.points[is_kept])


def _find_surplus_cycles(signal: PoseSignal) -> tuple[float, float] | None:
    """Return the span in seconds of all but two cycles of a long oscillation, if there is one."""
    velocities = np.diff(signal.poses, axis=0)
    max_period = min(len(velocities) // _MIN_CYCLE_COUNT, _MAX_PERIOD_FRAMES)
    periods = range(_MIN_PERIOD_FRAMES, max_period + 1)
    runs = dict(zip(periods, _iter_periodic_runs(velocities, periods), strict=True))
    period = max(runs, key=lambda period: len(runs[period]) / period, default=0)
    if not runs.get(period):
        return None
    # The run has the first frames of pairs of cycles, so two more cycles follow its end.
    cut_start, nominal_end = runs[period][0] + period, runs[period][-1] + period
    ends = np.arange(nominal_end - period // 2, nominal_end + period // 2 + 1)
    states = np.hstack([signal.poses[1:], velocities * period / (2 * np.pi)])
    cut_end = ends[compute_norm(states[ends] - states[cut_start]).argmin()]
    return float(signal.times[cut_start]), float(signal.times[cut_end])


def _find_repetition_spans(
    signal: PoseSignal, rest_pose: FloatArray, return_fraction: float, min_unpaused_count: int
) -> list[tuple[float, float]]:
    """Return the spans in seconds of the similar strokes from `rest_pose`, if they are several."""
    distances = compute_norm(signal.poses - rest_pose)
    amplitude_m = float(np.percentile(distances, _AMPLITUDE_PERCENTILE))
    if amplitude_m < _MIN_AMPLITUDE_M:
        return []
    strokes = _find_strokes(distances / amplitude_m, return_fraction)
    if len(strokes) < 2:
        return []
    shapes = np.array([_sample_shape(signal.poses[first : last + 1]) for first, last in strokes])
    shapes = (shapes - rest_pose).reshape(len(strokes), -1)
    errors = np.array([compute_norm(shapes - shape) / compute_norm(shape) for shape in shapes])
    medoid_errors = errors[np.median(errors, axis=1).argmin()]
    similar_count = np.count_nonzero(medoid_errors <= _MAX_SHAPE_ERROR)
    spans = signal.times[np.array(strokes)[medoid_errors.argsort()[:similar_count]]]
    is_paused = signal.find_pauses(amplitude_m, _MIN_PAUSE_S)[
        [first for first, _ in strokes[1:]]
    ].any()
    is_repeated = (
        (is_paused or len(strokes) >= min_unpaused_count)
        and similar_count >= _MIN_SIMILAR_FRACTION * len(strokes)
        and np.median(np.diff(spans)) >= _MIN_REPETITION_S
    )
    return list(map(tuple, spans.tolist())) if is_repeated else []


def _find_strokes(distances: FloatArray, return_fraction: float) -> list[tuple[int, int]]:
    """Return the frames that bound each departure from the rest pose, by relative `distances`."""
    indices = np.flatnonzero((distances < return_fraction) | (distances > _DEPARTURE_FRACTION))
    is_away = distances[indices] > _DEPARTURE_FRACTION
    runs = np.split(indices, np.flatnonzero(np.diff(is_away)) + 1)
    rests = [run for run in runs if distances[run[0]] < return_fraction]
    # The middle of a rest, weighted by its depth, is robust against jitter.
    depths = return_fraction - distances
    return list(pairwise(round(np.average(run, weights=depths[run] ** 2)) for run in rests))


def _sample_shape(poses: FloatArray) -> FloatArray:
    """Sample `poses` at equal steps of path length, so that speed and pauses do not count."""
    lengths = np.cumsum(compute_norm(np.diff(poses, axis=0, prepend=poses[:1])) + 1e-9)
    return interpolate_linear(_SHAPE_PHASES * lengths[-1], lengths, poses)


def _iter_periodic_runs(velocities: FloatArray, periods: range) -> Iterator[range]:
    """Yield for each period the longest run of frames from which two similar cycles follow.

    A run that is too short for _MIN_CYCLE_COUNT cycles is replaced by an empty one.
    """
    speeds, positions = compute_norm(velocities), np.cumsum(velocities, axis=0)
    for period in periods:
        sum_cycles = partial(np.convolve, v=np.ones(period), mode="valid")
        energies = sum_cycles(speeds**2)
        products = sum_cycles(np.einsum("ij,ij->i", velocities[:-period], velocities[period:]))
        mean_energies = (energies[:-period] + energies[period:]) / 2
        is_periodic = products > _MIN_CYCLE_CORRELATION * mean_energies
        min_length = (_MIN_CYCLE_COUNT - 2) * period
        if np.count_nonzero(is_periodic) < min_length:
            yield range(0)
            continue
        # A cycle returns to its start, which a steady motion does not.
        displacements = compute_norm(positions[period:] - positions[:-period])[: len(products)]
        is_periodic &= displacements < sum_cycles(speeds)[: len(products)] / 2
        edges = np.flatnonzero(np.diff(is_periodic, prepend=False, append=False)).reshape(-1, 2)
        runs = (range(*edge) for edge in edges.tolist())
        yield max((run for run in runs if len(run) >= min_length), key=len, default=range(0))
