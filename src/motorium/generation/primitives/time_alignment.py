"""Dynamic time warping of demonstrations, since the mean of unaligned ones is blurred."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from motorium.utils.array_math import FloatArray, compute_norm, interpolate_linear, smooth_gaussian

_SAMPLES_PER_NODE = 4  # Of the reference. Timing varies more slowly than the motion does.
_MAX_NODE_COUNT = 256  # The cost is quadratic in it.
_CANDIDATES_PER_NODE = 6  # The oversampling of the path, relative to the nodes.
_MAX_WARP_SLOPE = 5  # The minimum is zero, a standstill.
_SLOPE_WEIGHT = 1e-4  # The cost of doubled speed, relative to squared distances in a unit path.
_MIN_SQUARED_ERROR = 1e-4  # A smaller mean squared distance is not worth aligning.
_MIN_EXPLAINED_FRACTION = 0.75  # Of that error, by timing. Otherwise the paths differ in shape.


def align_path(path: FloatArray, reference: FloatArray) -> FloatArray:
    """Return `path` with the timing of `reference`, or unchanged if they differ mainly in shape.

    Both are uniformly sampled, shape (sample_count, dimensions). Offset and scale are ignored, and
    the endpoints are preserved.
    """
    source, target = _normalize_path(path), _normalize_path(reference)
    error = ((source - target) ** 2).sum(axis=1).mean()
    if error < _MIN_SQUARED_ERROR:
        return path
    samples = np.arange(len(path), dtype=float)
    nodes = np.linspace(0, samples[-1], min(len(path) // _SAMPLES_PER_NODE, _MAX_NODE_COUNT) + 1)
    candidates = np.linspace(0, samples[-1], _CANDIDATES_PER_NODE * (len(nodes) - 1) + 1)
    matches = _match_nodes(
        interpolate_linear(nodes, samples, target), interpolate_linear(candidates, samples, source)
    )
    delays = smooth_gaussian(np.interp(samples, nodes, candidates[matches] - nodes), nodes[1] / 2)
    warp = samples + delays - np.linspace(delays[0], delays[-1], len(path))
    residual = ((interpolate_linear(warp, samples, source) - target) ** 2).sum(axis=1).mean()
    is_explained = residual <= (1 - _MIN_EXPLAINED_FRACTION) * error
    return interpolate_linear(warp, samples, path) if is_explained else path


def _normalize_path(path: FloatArray) -> FloatArray:
    offsets = path - path[0]
    return offsets / (compute_norm(offsets).max() or 1)


def _match_nodes(nodes: FloatArray, candidates: FloatArray) -> list[int]:
    """Return the index of each node's candidate on the optimal warping path."""
    costs = (nodes**2).sum(axis=1)[:, None] + (candidates**2).sum(axis=1) - 2 * nodes @ candidates.T
    max_stride = _MAX_WARP_SLOPE * _CANDIDATES_PER_NODE
    strides = np.arange(max_stride, -1, -1)
    penalties = _SLOPE_WEIGHT * (strides / _CANDIDATES_PER_NODE - 1) ** 2
    totals = np.full((len(nodes), max_stride + len(candidates)), np.inf)
    totals[0, max_stride] = 0
    predecessors = sliding_window_view(totals, len(candidates), axis=1)
    for i in range(1, len(nodes)):
        totals[i, max_stride:] = costs[i] + (predecessors[i - 1] + penalties[:, None]).min(axis=0)
    matches = [len(candidates) - 1]
    for previous in predecessors[-2::-1]:
        matches.append(matches[-1] - strides[(previous[:, matches[-1]] + penalties).argmin()])
    return matches[::-1]
