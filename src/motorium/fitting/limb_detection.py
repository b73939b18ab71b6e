"""Detection of the limbs in a kinematic tree, and of their anatomical landmarks."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np

from motorium.fitting.kinematic_tree import EdgePath, JointEdge, KinematicTree, compute_distance
from motorium.utils.array_math import FloatArray, compute_norm, normalize

_MIN_BRANCH_FRACTION = 0.1  # Of the robot's longest path. Fingers and casters are shorter.
_COMPARED_JOINT_COUNT = 4  # Beyond these, two arms may carry different tools.
_FOREARM_SNAP_DEG = 15  # An estimated forearm this close to a link axis is aligned with it.
_WRIST_DISTANCE_FRACTION = 0.9  # Of the farthest joint's distance; the first beyond is the wrist.

# Fractions of the limb's length.
_MAX_ASYMMETRY_FRACTION = 0.12  # Difference between the link lengths of two paired limbs.
_MIN_ELBOW_LEVER_FRACTION = 0.12  # Distance from the middle joint's axis to each end.
_MAX_FINGER_FRACTION = 0.35  # A fork or gripper with less beyond it belongs to the hand.
_MIN_HAND_FRACTION = 0.05  # A shorter hand does not mark the limb's end.
_MAX_WRIST_LINK_FRACTION = 0.4  # A longer link is a limb segment, and not part of the wrist.

# Multiples of the upper arm's length.
_MIN_FOREARM_RATIO = 0.4
_MIN_HAND_RATIO = 0.3
_HAND_LINK_RATIO_RANGE = (0.6, 2.5)  # Distance from the elbow at which a link marks the hand.
_MAX_ESTIMATED_FOREARM_RATIO = 1.6  # For a forearm and hand whose end no link marks.


@dataclass(frozen=True, eq=False)
class LimbChain:
    """An arm or a leg.

    Attributes:
        edges: From the trunk to the last joint before any fingers.
        proximal_joint_count: The joints that orient both segments: up to the elbow or knee.
        proximal_point, middle_point, distal_point, tip_point: The shoulder, elbow, wrist and
            fingertips, or the hip, knee, ankle and toe.
        landmark_bodies: The body to which each of those four points is fixed.
        has_middle_joint: Whether the limb has an elbow or a knee.
        is_end_estimated: Whether the URDF lacks a joint or link at the distal point.
    """

    edges: EdgePath
    proximal_joint_count: int
    proximal_point: FloatArray
    middle_point: FloatArray
    distal_point: FloatArray
    tip_point: FloatArray
    landmark_bodies: tuple[int, int, int, int]
    has_middle_joint: bool
    is_end_estimated: bool

    @property
    def reach(self) -> float:
        """The summed length of both segments, in meters."""
        upper_length = compute_distance(self.middle_point, self.proximal_point)
        return upper_length + compute_distance(self.distal_point, self.middle_point)


def find_symmetric_branches(tree: KinematicTree) -> list[tuple[JointEdge, JointEdge]]:
    """Return the first edges of each pair of long, similar branches that leave the same body."""
    edges_by_body = [tree.get_edges(body) for body in range(len(tree.body_links))]
    lengths = {e: tree.compute_longest_path(e)[0] for edges in edges_by_body for e in edges}
    min_length = _MIN_BRANCH_FRACTION * max(lengths.values(), default=0)
    pairs = []
    for edges in edges_by_body:
        unpaired = [edge for edge in edges if lengths[edge] > min_length]
        unpaired = [edge for edge in unpaired if tree.get_next_edges(edge)]
        costs = {p: compute_branch_dissimilarity(tree, *p) for p in combinations(unpaired, 2)}
        for a, b in sorted(costs, key=costs.__getitem__):
            if a in unpaired and b in unpaired and costs[a, b] < 1:
                pairs.append((a, b))
                unpaired = [edge for edge in unpaired if edge not in (a, b)]
    return pairs


def compute_branch_dissimilarity(tree: KinematicTree, a: JointEdge, b: JointEdge) -> float:
    """Compare two branches by link lengths, independent of pose. Below 1 means symmetric."""
    length_a, path_a = tree.compute_longest_path(a)
    length_b, path_b = tree.compute_longest_path(b)
    path_a, path_b = path_a[: _COMPARED_JOINT_COUNT + 1], path_b[: _COMPARED_JOINT_COUNT + 1]
    if len(path_a) != len(path_b) and min(len(path_a), len(path_b)) < _COMPARED_JOINT_COUNT:
        return np.inf
    origins = np.array([(i.origin, j.origin) for i, j in zip(path_a, path_b, strict=False)])
    link_lengths = compute_norm(np.diff(origins, axis=0))
    difference = np.ptp(link_lengths, axis=1).sum() + abs(length_a - length_b) / 3
    return float(difference / (_MAX_ASYMMETRY_FRACTION * max(length_a, length_b)))


def build_limb_chain(tree: KinematicTree, first_edge: JointEdge) -> LimbChain:
    """Locate the landmarks of the limb that starts at `first_edge`. Names are those of an arm."""
    edges = _find_path_without_fingers(tree, first_edge)
    origins = np.array([edge.origin for edge in edges])
    start, far_end = origins[min(1, len(edges) - 2)], _estimate_far_end(tree, edges)
    if elbow_index := _find_elbow_index(edges, start, far_end):
        upper_edges, count = edges[:elbow_index], elbow_index + 1
        middle = origins[elbow_index]
    else:
        is_proximal = compute_norm(origins - start) <= compute_norm(far_end - start) / 3
        upper_edges = edges[: is_proximal.nonzero()[0][-1] + 1]
        count = len(upper_edges)
        middle = (upper_edges[-1].origin + far_end) / 2

    # The shoulder is the last joint that displaces the elbow, rather than only twisting the arm.
    min_lever_arm = max(compute_distance(middle, edge.origin) for edge in upper_edges) / 2
    swing_edges = [edge for edge in upper_edges if edge.compute_lever_arm(middle) > min_lever_arm]
    shoulder = swing_edges[-1] if swing_edges else upper_edges[0]
    elbow = edges[count - 1]
    distances = compute_norm(origins[count - 1 :] - middle)
    is_distal = distances >= _WRIST_DISTANCE_FRACTION * distances.max()
    wrist = edges[count - 1 + int(np.argmax(is_distal))]
    upper_length = compute_distance(middle, shoulder.origin)
    if elbow_index and compute_distance(wrist.origin, middle) > _MIN_FOREARM_RATIO * upper_length:
        end, is_estimated = wrist.origin, False
        direction, hand_length = normalize(end - middle), _MIN_HAND_RATIO * upper_length
        has_hand = (far_end - end) @ direction > hand_length
        tip = far_end if has_hand else end + hand_length * direction
    else:
        end, is_estimated = _find_forearm_end(tree, elbow, middle, upper_length, far_end)
        wrist, tip = elbow, end
    points = (shoulder.origin, middle, end, tip)
    bodies = (shoulder.target_body, elbow.target_body, wrist.target_body, edges[-1].target_body)
    return LimbChain(edges, count, *points, bodies, bool(elbow_index), is_estimated)


def _find_elbow_index(edges: EdgePath, start: FloatArray, far_end: FloatArray) -> int:
    """Return the joint with most effect on the distance between the limb's ends, or 0 for none.

    A twist joint has one of the ends on its axis. The last joint serves as the distal end, since it
    is more reliable than `far_end`, unless that joint is the elbow itself.
    """
    lengths = compute_norm(np.diff([start, *(edge.origin for edge in edges[1:]), far_end], axis=0))
    for end, limb_length in ((edges[-1].origin, 2 * lengths[:-1].sum()), (far_end, lengths.sum())):
        lever_arms = [min(e.compute_lever_arm(start), e.compute_lever_arm(end)) for e in edges[1:]]
        if max(lever_arms) > _MIN_ELBOW_LEVER_FRACTION * limb_length + 1e-3:
            return int(np.argmax(lever_arms)) + 1
    return 0


def _find_path_without_fingers(tree: KinematicTree, first_edge: JointEdge) -> EdgePath:
    """Return the longest path from `first_edge`, cut at a fork or gripper joint near its end."""
    length, edges = tree.compute_longest_path(first_edge)
    mimics = tree.urdf.mimic_sources
    for index, edge in enumerate(edges[3:], 3):
        is_gripper = edge.is_prismatic or edge.name in mimics or edge.name in mimics.values()
        is_fork = len(tree.get_next_edges(edges[index - 1])) > 1
        is_near_end = tree.compute_longest_path(edge)[0] < _MAX_FINGER_FRACTION * length
        if (is_gripper or is_fork) and is_near_end:
            return edges[:index]
    return edges


def _estimate_far_end(tree: KinematicTree, edges: EdgePath) -> FloatArray:
    """Return the hand's farthest link origin, or twice the offset of its center of mass."""
    origin, bodies = edges[-1].origin, tree.get_subtree_bodies(edges[-1])
    points = [point for body in bodies for point in tree.get_link_origins(body)]
    if (center := tree.compute_center_of_mass(bodies)) is not None:
        points.append(2 * center - origin)
    lengths = compute_norm(np.diff([edge.origin for edge in edges], axis=0))
    # More distant links are frames for aiming a tool.
    max_distance = 2 * lengths.sum() + 3 * tree.compute_longest_path(edges[-1])[0]
    points = [point for point in points if compute_distance(point, origin) < max_distance]
    far_end = max([origin, *points], key=lambda point: compute_distance(point, origin))
    is_unmarked = compute_distance(far_end, origin) < _MIN_HAND_FRACTION * lengths.sum()
    if is_unmarked and lengths[-1] > _MAX_WRIST_LINK_FRACTION * lengths.sum():
        return 2 * origin - edges[-2].origin  # Assume that the limb is straight at rest.
    return far_end


def _find_forearm_end(
    tree: KinematicTree, elbow: JointEdge, middle: FloatArray, upper_length: float, end: FloatArray
) -> tuple[FloatArray, bool]:
    """Return the hand position of a wristless arm, and whether it is estimated from `end`."""
    origins = tree.get_link_origins(elbow.target_body)
    farthest = max(origins, key=lambda point: compute_distance(point, elbow.origin))
    min_distance, max_distance = np.multiply(_HAND_LINK_RATIO_RANGE, upper_length)
    if min_distance < compute_distance(farthest, elbow.origin) < max_distance:
        return farthest, False
    axis = tree.snap_to_body_axis(end - middle, [elbow.target_body], elbow.axis, _FOREARM_SNAP_DEG)
    max_length = _MAX_ESTIMATED_FOREARM_RATIO * upper_length
    return middle + axis * np.clip(compute_distance(end, middle), upper_length, max_length), True
