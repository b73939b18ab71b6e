"""Base placement for reaching a target, with the shortest route in a visibility graph."""

from collections.abc import Iterator, Sequence
from itertools import pairwise, product

import numpy as np

from motorium.robot.base_route import (
    compute_lead_distance,
    compute_pivot_pose,
    compute_turning_radius,
    get_pivot,
    reverse_pose,
)
from motorium.robot.profile import MobileBaseConfig
from motorium.scene import Obstacle
from motorium.scene.planar_transforms import rotate_about_z, wrap_angle
from motorium.utils.array_math import BoolArray, FloatArray, IndexArray, compute_norm

_HEADING_COUNT = 24  # Directions from which the base may face a target.
_MIN_CLEARANCE_M = 0.07  # From the footprint to an obstacle.
_CORNER_CLEARANCE_M = 0.12  # The same, at the waypoints around an obstacle.
_TURN_COST_M_PER_RAD = 0.3  # As an equivalent driving distance.
_INFLATION_SIGNS = np.array([[-1], [1]])  # For a box's minimum and maximum corner.


def iter_base_placements(
    target: FloatArray,
    work_points: FloatArray,
    work_point_costs: FloatArray,
    start_pose: FloatArray,
    base: MobileBaseConfig,
    obstacles: Sequence[Obstacle],
) -> Iterator[FloatArray]:
    """Yield a route (pose_count, 3) from `start_pose` to each placement, the cheapest first.

    Args:
        target: Position in the scene frame, shape (3,).
        work_points: Candidate positions of the target in the root frame, shape (n, 3).
        work_point_costs: The cost of each as a driving distance in meters, shape (n,).
        start_pose: The base's x, y and heading in the scene frame.
    """
    headings = np.arange(_HEADING_COUNT) * 2 * np.pi / _HEADING_COUNT
    candidates = product(work_points, headings)
    poses = [np.append((target - rotate_about_z(point, yaw))[:2], yaw) for point, yaw in candidates]
    # A base that does not turn about its center turns at a distance, and then drives straight in.
    lead_m = compute_lead_distance(base)
    turning_poses = [reverse_pose(pose, lead_m) for pose in poses]
    start, *goals = (compute_pivot_pose(pose, base)[:2] for pose in (start_pose, *turning_poses))
    boxes = np.reshape([[box.min_corner[:2], box.max_corner[:2]] for box in obstacles], (-1, 2, 2))
    paths = _find_shortest_paths(start, np.reshape(goals, (-1, 2)), boxes, base)

    distances = {
        i: np.append(0, compute_norm(np.diff(p, axis=0)).cumsum()) for i, p in paths.items()
    }
    turns = np.array([wrap_angle(pose[2] - start_pose[2]) for pose in poses])
    costs = _TURN_COST_M_PER_RAD * np.abs(turns) + np.repeat(work_point_costs, _HEADING_COUNT)
    pivot = get_pivot(base)
    for index in sorted(paths, key=lambda index: costs[index] + distances[index][-1]):
        fractions = np.append(distances[index][1:-1] / distances[index][-1], 1)
        waypoints = zip(paths[index][1:], start_pose[2] + turns[index] * fractions, strict=True)
        route = [[*(xy - rotate_about_z(pivot, yaw)[:2]), yaw] for xy, yaw in waypoints]
        yield np.array(route + [[*poses[index][:2], route[-1][2]]] * (lead_m > 0))


def _find_shortest_paths(
    start: FloatArray, goals: FloatArray, boxes: FloatArray, base: MobileBaseConfig
) -> dict[int, FloatArray]:
    """Return the pivot's path (point_count, 2) to each of `goals` that is reachable, by index.

    The graph grows with the square of its boxes, so a box enters it only once it blocks a path.
    """
    from scipy.sparse.csgraph import dijkstra  # Slow to import, and only tasks need it.

    radius_m = compute_turning_radius(base)
    boxes = _remove_contained_boxes(boxes)
    inflated = boxes + _INFLATION_SIGNS * (radius_m + _MIN_CLEARANCE_M)
    is_active = np.zeros(len(boxes), bool)
    while True:
        corner_boxes = boxes[is_active] + _INFLATION_SIGNS * (radius_m + _CORNER_CLEARANCE_M)
        corners = [(x, y) for box in corner_boxes for x in box[:, 0] for y in box[:, 1]]
        nodes, first_goal = np.array([start, *corners, *goals]), 1 + len(corners)
        graph = _build_visibility_graph(
            nodes, first_goal, boxes[is_active], radius_m + _MIN_CLEARANCE_M
        )
        _, predecessors = dijkstra(graph, indices=0, return_predecessors=True)
        reachable = np.flatnonzero(predecessors[first_goal:] >= 0).tolist()
        paths = {index: _trace_path(predecessors, first_goal + index) for index in reachable}
        edges = list({edge for path in paths.values() for edge in pairwise(path)})
        starts, ends = nodes[np.array(edges, int).reshape(-1, 2).T]
        blocking = [
            index
            for index in np.flatnonzero(~is_active)
            if _intersect_boxes(starts, ends, inflated[index, None]).any()
        ]
        if not blocking:
            return {index: nodes[path] for index, path in paths.items()}
        is_active[blocking] = True


def _trace_path(predecessors: IndexArray, last_node: int) -> list[int]:
    """Return the nodes from node 0 to `last_node`."""
    nodes = [last_node]
    while nodes[0]:
        nodes.insert(0, int(predecessors[nodes[0]]))
    return nodes


def _remove_contained_boxes(boxes: FloatArray) -> FloatArray:
    """Remove each of `boxes` (box_count, 2, 2) that lies within another, like a cup on a table."""
    lower, upper = boxes[:, 0], boxes[:, 1]
    is_inside = ((lower[:, None] > lower) & (upper[:, None] < upper)).all(axis=2)
    return boxes[~is_inside.any(axis=1)]


def _build_visibility_graph(
    nodes: FloatArray, first_goal: int, boxes: FloatArray, radius: float
) -> FloatArray:
    """Return the lengths of the edges that clear `boxes` by `radius`, and zero for the others.

    Node 0 is the start. The nodes from index `first_goal` on have no outgoing edges.
    """
    inflated = boxes + _INFLATION_SIGNS * radius
    is_free = ~_intersect_boxes(nodes[:first_goal, None], nodes, inflated)
    # A base that starts too close to an obstacle may leave, as long as it comes no closer.
    gaps = np.maximum(boxes[:, 0] - nodes[0], nodes[0] - boxes[:, 1]).max(axis=1, initial=0) - 1e-6
    relaxed = boxes + _INFLATION_SIGNS * np.minimum(gaps, radius)[:, None, None]
    is_node_free = ~_intersect_boxes(nodes, nodes, inflated)
    is_free[0] = ~_intersect_boxes(nodes[0], nodes, relaxed) & is_node_free
    graph = np.zeros((len(nodes), len(nodes)))
    graph[:first_goal] = is_free * (compute_norm(nodes[:first_goal, None] - nodes) + 1e-9)
    return graph


def _intersect_boxes(starts: FloatArray, ends: FloatArray, boxes: FloatArray) -> BoolArray:
    """Return whether each segment intersects any of `boxes` (box_count, 2, 2), by the slab test."""
    origins, deltas = np.broadcast_arrays(starts, ends - starts)
    is_blocked = np.ones(deltas.shape[:-1], bool)
    deltas = np.where(np.abs(deltas) < 1e-12, 1e-12, deltas)
    # Rows are x and y. A blocked segment is dropped, since most are after the first few boxes.
    origins, deltas = origins.reshape(-1, 2).T, deltas.reshape(-1, 2).T
    free_indices = np.arange(is_blocked.size)
    for lower, upper in boxes[..., None]:
        first, second = (lower - origins) / deltas, (upper - origins) / deltas
        entries = np.maximum(*np.minimum(first, second)).clip(min=0)
        is_free = entries >= np.minimum(*np.maximum(first, second)).clip(max=1)
        free_indices = free_indices[is_free]
        origins, deltas = origins.compress(is_free, axis=1), deltas.compress(is_free, axis=1)
    is_blocked.flat[free_indices] = False
    return is_blocked
