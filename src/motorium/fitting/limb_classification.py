"""Selection of a robot's arms and legs among the branches of its kinematic tree."""

import re
from collections.abc import Iterable, Sequence
from itertools import chain

import numpy as np

from motorium.errors import ProfileError
from motorium.fitting.kinematic_tree import JointEdge, KinematicTree, compute_distance
from motorium.fitting.limb_detection import (
    LimbChain,
    build_limb_chain,
    compute_branch_dissimilarity,
    find_symmetric_branches,
)
from motorium.fitting.vendor_config.srdf import Srdf
from motorium.utils.array_math import FloatArray, compute_norm, normalize

type LimbPair = tuple[LimbChain, LimbChain]

_MIN_PAIR_REACH_FRACTION = 0.4  # Of the longest pair's reach. A shorter pair is not a limb pair.
_ARM_VOTE_WEIGHTS = (1.3, 1, 0.8, 0.9)  # Wider, lighter, shorter, higher. No two tie the others.
_MAX_QUADRUPED_DISSIMILARITY = 0.1  # Two pairs that differ by less are a quadruped's legs.
_MIN_SEPARATION_FRACTION = 0.05  # Of a limb's reach. Closer first joints define no direction.
_MIN_SINGLE_ARM_JOINT_COUNT = 4  # An unpaired branch with fewer could be a neck or a spine.

_LEG_PATTERN = re.compile("hip|knee|leg|ankle|thigh", re.IGNORECASE)
_TRUNK_PATTERN = re.compile("waist|torso|spine|neck|head", re.IGNORECASE)
_ARM_GROUP_PATTERN = re.compile("arm|manipulator", re.IGNORECASE)


def classify_limbs(
    tree: KinematicTree, srdf: Srdf
) -> tuple[tuple[LimbChain, ...], LimbPair | None]:
    """Return the one or two arms, and the legs in the same order. The SRDF's groups come first.

    Raises:
        ProfileError: The robot has no arm.
    """
    branches = find_symmetric_branches(tree)
    branches.sort(key=lambda branch: -tree.compute_longest_path(branch[0])[0])
    pairs = [(build_limb_chain(tree, a), build_limb_chain(tree, b)) for a, b in branches]
    pairs = [pair for pair in pairs if pair[0].reach > _MIN_PAIR_REACH_FRACTION * pairs[0][0].reach]
    arms = _find_group_arms(tree, srdf, pairs) or _select_arm_pair(tree, pairs)
    arms = arms or _find_single_arm(tree, pairs)
    if not arms:
        raise ProfileError(
            f"Found no arm in {tree.urdf.path}: expected two symmetric branches of at least 2"
            f" moving joints that leave one link and are not legs, or one branch of at least"
            f" {_MIN_SINGLE_ARM_JOINT_COUNT} with an elbow. An arm whose joints are all in its"
            " shoulder needs a mass, or a link at its hand."
        )
    other_pairs = [pair for pair in pairs if not _get_joint_names(pair) & _get_joint_names(arms)]
    if len(other_pairs) != 1:
        return arms, None
    [legs] = other_pairs
    lateral = compute_lateral_axis(arms) if len(arms) == 2 else np.eye(3)[1]
    return arms, legs if compute_lateral_axis(legs) @ lateral > 0 else legs[::-1]


def compute_midpoint(pair: Sequence[LimbChain]) -> FloatArray:
    """Return the point halfway between the shoulders or the hips."""
    return (pair[0].proximal_point + pair[1].proximal_point) / 2


def compute_width(pair: Sequence[LimbChain]) -> float:
    """Return the distance between the shoulders or the hips, in meters."""
    return compute_distance(pair[0].proximal_point, pair[1].proximal_point)


def compute_lateral_axis(pair: Sequence[LimbChain]) -> FloatArray:
    """Return the direction from the second limb to the first, by pose-independent points if any."""
    offset = pair[0].edges[0].origin - pair[1].edges[0].origin
    if compute_norm(offset) > _MIN_SEPARATION_FRACTION * pair[0].reach:
        return normalize(offset)
    return normalize(pair[0].proximal_point - pair[1].proximal_point)


def _get_joint_names(limbs: Iterable[LimbChain]) -> set[str]:
    return {edge.name for limb in limbs for edge in limb.edges}


def _get_outward_edges(tree: KinematicTree) -> list[JointEdge]:
    """Return the edges that lead away from the URDF's root, each after its ancestors."""
    return [edge for first in tree.get_edges(0) for edge in tree.get_subtree_edges(first)]


def _find_group_arms(
    tree: KinematicTree, srdf: Srdf, pairs: list[LimbPair]
) -> tuple[LimbChain, ...]:
    """Return the arms that the SRDF's smallest arm groups name, or () if they are no humanoid's."""
    hand_joints = {
        joint for name in srdf.end_effector_groups for joint in srdf.groups.get(name, ())
    }
    groups = {j - hand_joints for name, j in srdf.groups.items() if _ARM_GROUP_PATTERN.search(name)}
    groups = {joints for joints in groups if len(joints) > 1}
    groups = {joints for joints in groups if not any(other < joints for other in groups)}
    first_edges = []
    for joints in sorted(groups, key=sorted):
        own_joints = joints.difference(*(groups - {joints}))  # Without a shared torso.
        edges = (edge for edge in _get_outward_edges(tree) if not edge.is_prismatic)
        first_edges += [edge for edge in edges if edge.name in own_joints][:1]
    if not all(map(tree.get_next_edges, first_edges)):
        return ()
    arms = tuple(build_limb_chain(tree, edge) for edge in first_edges)
    if len(arms) == 1:  # The SRDF may plan for only one arm of a pair.
        return () if _get_joint_names(arms) & _get_joint_names(chain(*pairs)) else arms
    return arms if len(arms) == 2 and len({edge.source_body for edge in first_edges}) == 1 else ()


def _select_arm_pair(tree: KinematicTree, pairs: list[LimbPair]) -> tuple[LimbChain, ...]:
    """Return the pair that is wider, lighter, shorter and higher, or () if all pairs are legs."""

    def compute_features(pair: LimbPair) -> FloatArray:
        mass = tree.compute_subtree_mass(pair[0].edges[0])
        return np.array([compute_width(pair), -mass, -pair[0].reach, compute_midpoint(pair)[2]])

    def compute_arm_score(pair: LimbPair) -> float:
        differences = (compute_features(pair) - compute_features(other) for other in pairs)
        votes = sum(np.sign(difference.round(3)) for difference in differences)
        return float(np.dot(votes, _ARM_VOTE_WEIGHTS))

    if not pairs:
        return ()
    arms, *others = sorted(pairs, key=compute_arm_score, reverse=True)
    edges = arms[0].edges
    costs = (compute_branch_dissimilarity(tree, edges[0], a.edges[0]) for a, _ in others)
    is_quadruped = any(cost < _MAX_QUADRUPED_DISSIMILARITY for cost in costs)
    has_only_legs = not others and sum(bool(_LEG_PATTERN.search(e.name)) for e in edges) > 1
    return () if is_quadruped or has_only_legs else arms


def _find_single_arm(tree: KinematicTree, leg_pairs: list[LimbPair]) -> tuple[LimbChain, ...]:
    """Return the unbranched chain of revolute joints with an elbow and the most joints, if any."""

    def is_arm(limb: LimbChain) -> bool:
        is_branched = any(len(tree.get_next_edges(edge)) > 1 for edge in limb.edges[:-1])
        has_other_joint = any(
            edge.is_prismatic or _LEG_PATTERN.search(edge.name) or _TRUNK_PATTERN.search(edge.name)
            for edge in limb.edges
        )
        is_long = len(limb.edges) >= _MIN_SINGLE_ARM_JOINT_COUNT and limb.has_middle_joint
        return is_long and not (is_branched or has_other_joint)

    leg_joints = _get_joint_names(chain(*leg_pairs))
    edges = [edge for edge in _get_outward_edges(tree) if edge.name not in leg_joints]
    limbs = [build_limb_chain(tree, edge) for edge in edges if tree.get_next_edges(edge)]
    return tuple(sorted(filter(is_arm, limbs), key=lambda limb: -len(limb.edges))[:1])
