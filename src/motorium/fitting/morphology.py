"""Inference of a humanoid's arms, legs, spine, neck and body axes from its kinematic tree."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from motorium.errors import ProfileError
from motorium.fitting.kinematic_tree import EdgePath, JointEdge, KinematicTree
from motorium.fitting.limb_classification import (
    LimbPair,
    classify_limbs,
    compute_lateral_axis,
    compute_midpoint,
    compute_width,
)
from motorium.fitting.limb_detection import LimbChain
from motorium.fitting.vendor_config.srdf import Srdf
from motorium.utils.array_math import FloatArray, compute_norm, normalize

_MAX_ARM_REACH_M = 5.0  # A longer arm is in other units, and every clearance would be wrong.
_SHOULDER_WIDTH_FRACTION = 0.6  # Of the reach, as in a person. Assumed for a robot with one arm.

_OVERRIDING_EVIDENCE = 3.0  # Geometric evidence of the forward axis that overrides joint names.
_CONCLUSIVE_EVIDENCE = 2.0  # With less, the forward axis is reported as a guess.
_FRAME_CONVENTION_EVIDENCE = 0.6  # For each frame whose x axis points forward.
_WORKSPACE_SAMPLE_COUNT = 300

# A body axis this close to a link's axis is aligned with it.
_LEFT_SNAP_DEG = 8
_UP_SNAP_DEG = 25
_LEGLESS_UP_SNAP_DEG = 45

_MAX_HEAD_DROP_FRACTION = 0.1  # Of an arm's reach: the head's center below the shoulders.
_MIN_MASS_OFFSET_FRACTION = 0.2  # Of an arm's reach. A closer center of mass does not indicate up.
_MAX_CENTERED_FRACTION = 0.1  # Of the shoulder width. A centered single arm is a right arm.
_MAX_HORIZONTAL_Z = 0.3  # For a unit vector, within 17 degrees of horizontal.
_MIN_LIFT_AXIS_Z = 0.5  # A prismatic joint with a smaller upward component is a rail.

_SIDE_PATTERNS = {
    side: re.compile(rf"(?i:{side})|(^|[\W_])[{side[0]}{side[0].upper()}]($|[\W_A-Z\d])")
    for side in ("left", "right")
}


@dataclass(frozen=True, eq=False)
class Morphology:
    """The parts of a humanoid. Pairs are ordered left, right.

    Attributes:
        axes: The unit vectors forward, left and up as rows, in the URDF's root frame.
        spine: The joints from the fixed `base_body` to `chest_body`.
        arm_sides: The side of each of the one or two `arms`.
        shoulder_midpoint: With one arm, at its shoulder's height above the chest's origin.
        laterality_source: What distinguished left from right, or None if that is a guess.
    """

    axes: FloatArray
    base_body: int
    chest_body: int
    spine: EdgePath
    neck: EdgePath
    arms: tuple[LimbChain, ...]
    arm_sides: tuple[str, ...]
    legs: LimbPair | None
    shoulder_midpoint: FloatArray
    shoulder_width: float
    laterality_source: str | None

    @property
    def arms_by_side(self) -> dict[str, LimbChain]:
        """The arms, by `left` and `right`."""
        return dict(zip(self.arm_sides, self.arms, strict=True))


def infer_morphology(tree: KinematicTree, srdf: Srdf) -> Morphology:
    """Identify the parts and the body axes of a humanoid. With one arm, x is forward and z up.

    Raises:
        ProfileError: The robot is not a humanoid, or its URDF is not in meters.
    """
    arms, legs = classify_limbs(tree, srdf)
    if arms[0].reach > _MAX_ARM_REACH_M:
        raise ProfileError(
            f"Arm length in {tree.urdf.path} is {arms[0].reach:.0f} m; the limit is"
            f" {_MAX_ARM_REACH_M:g} m. URDF lengths must be in meters."
        )
    chest = arms[0].edges[0].source_body
    if len(arms) == 2:
        shoulders, width = compute_midpoint(arms), compute_width(arms)
        lateral = compute_lateral_axis(arms)
        up = _infer_up_axis(tree, arms, legs, lateral)
        lateral = tree.snap_to_body_axis(lateral, [chest, 0], up, _LEFT_SNAP_DEG)
    else:
        shoulders = np.append(tree.get_link_origins(chest)[0][:2], arms[0].proximal_point[2])
        width, (_, lateral, up) = _SHOULDER_WIDTH_FRACTION * arms[0].reach, np.eye(3)

    limb_edges = [limb.edges[0] for limb in (*arms, *(legs or ()))]
    other_edges = [edge for edge in tree.get_edges(chest) if edge not in limb_edges]
    if legs:
        base = legs[0].edges[0].source_body
    else:
        base = _find_base_body(tree, other_edges, arms[0], shoulders, up)
    spine = tree.find_path(base, chest)
    min_head_height = -_MAX_HEAD_DROP_FRACTION * arms[0].reach
    neck_edges = [
        edge
        for edge in other_edges
        if not (spine and edge.name == spine[-1].name)
        and (tree.compute_subtree_center(edge) - shoulders) @ up > min_head_height
        and abs((edge.origin - shoulders) @ lateral) < width / 4
    ]
    neck = _trace_neck(tree, max(neck_edges, key=tree.compute_subtree_mass)) if neck_edges else ()

    axes = np.array([np.cross(lateral, up), lateral, up])
    sides: tuple[str, ...] = tuple(_SIDE_PATTERNS)
    if len(arms) == 2:
        evidence = _compute_forward_evidence(tree, arms, legs, neck, axes)
        sign, source = _infer_laterality(tree, arms, axes[0], evidence)
        axes = np.array([np.cross(sign * lateral, up), sign * lateral, up])
        if sign < 0:
            arms, legs = arms[::-1], legs and legs[::-1]
    else:
        offset = (arms[0].proximal_point - shoulders) @ lateral
        is_left = (_count_left_names(arms[0]) or offset / width - _MAX_CENTERED_FRACTION) > 0
        sides, source = ("left" if is_left else "right",), None
    return Morphology(axes, base, chest, spine, neck, arms, sides, legs, shoulders, width, source)


def _infer_up_axis(
    tree: KinematicTree, arms: Sequence[LimbChain], legs: LimbPair | None, lateral: FloatArray
) -> FloatArray:
    """Return the hips-to-shoulders direction. Without legs it is z, unless the mass disagrees."""
    chest, shoulders = arms[0].edges[0].source_body, compute_midpoint(arms)
    if legs:
        up, pelvis = shoulders - compute_midpoint(legs), legs[0].edges[0].source_body
        return tree.snap_to_body_axis(up, [pelvis, chest, 0], lateral, _UP_SNAP_DEG)
    arm_bodies = {body for arm in arms for body in tree.get_subtree_bodies(arm.edges[0])}
    center = tree.compute_center_of_mass(set(range(len(tree.body_links))) - arm_bodies)
    up = shoulders - (np.zeros(3) if center is None else center)
    is_mass_below = normalize(up)[2] > _MAX_HORIZONTAL_Z
    is_mass_centered = compute_norm(up) < _MIN_MASS_OFFSET_FRACTION * arms[0].reach
    if abs(lateral[2]) < _MAX_HORIZONTAL_Z and (is_mass_below or is_mass_centered):
        up = np.eye(3)[2]
    return tree.snap_to_body_axis(up, [0, chest], lateral, _LEGLESS_UP_SNAP_DEG)


def _find_base_body(
    tree: KinematicTree,
    chest_edges: list[JointEdge],
    arm: LimbChain,
    shoulders: FloatArray,
    up: FloatArray,
) -> int:
    """Return the lowest body of the column under the chest, above any wheels or rail."""
    arm_mass = tree.compute_subtree_mass(arm.edges[0])

    def is_support(edge: JointEdge) -> bool:
        """Return whether the subtree contains the URDF's root or is heavier than an arm."""
        return 0 in tree.get_subtree_bodies(edge) or tree.compute_subtree_mass(edge) > arm_mass

    body = chest = arm.edges[0].source_body
    edges = [e for e in chest_edges if (tree.compute_subtree_center(e) - shoulders) @ up < 0]
    if len(edges) > 1:
        edges = sorted(filter(is_support, edges), key=tree.compute_subtree_mass)[-1:]
    while len(edges) == 1:
        edge = edges[0]
        is_waist = body == chest and is_support(edge)
        is_wheel = edge.name in tree.urdf.continuous_joints and not is_waist
        if is_wheel or (edge.is_prismatic and abs(edge.axis @ up) < _MIN_LIFT_AXIS_Z):
            break
        body, edges = edge.target_body, tree.get_next_edges(edge)
    return body


def _trace_neck(tree: KinematicTree, first_edge: JointEdge) -> EdgePath:
    """Return the joints up to the head, where the chain forks to eyes or a jaw."""
    edges, continuous = [first_edge], tree.urdf.continuous_joints
    while len(next_edges := tree.get_next_edges(edges[-1])) == 1:
        if next_edges[0].name in continuous and first_edge.name not in continuous:
            break  # A rotating scanner.
        edges += next_edges
    return tuple(edges)


def _count_left_names(arm: LimbChain) -> int:
    """Return how many more of the arm's joint names say left than right."""
    left, right = _SIDE_PATTERNS["left"], _SIDE_PATTERNS["right"]
    return sum(bool(left.search(edge.name)) - bool(right.search(edge.name)) for edge in arm.edges)


def _infer_laterality(
    tree: KinematicTree, arms: Sequence[LimbChain], forward: FloatArray, evidence: float
) -> tuple[int, str | None]:
    """Return 1 if the robot faces `forward` and -1 otherwise, and the source of that decision."""
    name_votes = _count_left_names(arms[0]) - _count_left_names(arms[1])
    # By convention x is forward, in the root frame and the chest frame. That is only a prior.
    shoulder = arms[0].edges[0]
    links = {tag.attrib["link"] for tag in tree.urdf.joints[shoulder.name].findall("*[@link]")}
    [chest_link] = links.intersection(tree.body_links[shoulder.source_body])
    forward_in_chest = forward @ tree.link_placements[chest_link].rotation
    prior = _FRAME_CONVENTION_EVIDENCE * (forward[0].round() + forward_in_chest[0].round())

    if name_votes and (name_votes * evidence >= 0 or abs(evidence + prior) < _OVERRIDING_EVIDENCE):
        sign = int(np.sign(name_votes))
        return sign, "the joint names" if sign * evidence > -_CONCLUSIVE_EVIDENCE else None
    is_conclusive = abs(evidence) >= _CONCLUSIVE_EVIDENCE and not name_votes
    return 1 if evidence + prior >= 0 else -1, "the geometry" if is_conclusive else None


def _compute_forward_evidence(
    tree: KinematicTree,
    arms: Sequence[LimbChain],
    legs: LimbPair | None,
    neck: EdgePath,
    axes: FloatArray,
) -> float:
    """Score the geometric evidence that the robot faces `axes[0]`: about 1 per agreeing limb."""
    forward, left, _ = axes
    reach = arms[0].reach
    offsets = map(_compute_workspace_offset, arms)
    evidence = sum(np.clip(5 * offset @ forward / reach, -1, 1) for offset in offsets)
    for leg in legs or ():  # Knees bend backward, and feet point forward.
        knee = leg.edges[leg.proximal_joint_count - 1]
        ankle = knee.rotate_point(leg.distal_point, (knee.lower + knee.upper) / 2)
        thigh, shank = leg.middle_point - leg.proximal_point, ankle - leg.middle_point
        evidence += np.cross(normalize(thigh), normalize(shank)) @ left
        foot = tree.compute_center_of_mass([leg.edges[-1].target_body])
        if foot is not None and not leg.is_end_estimated:
            evidence += np.clip(15 * (foot - leg.distal_point) @ forward / leg.reach, -0.5, 0.5)
    if neck:  # Camera links are at the front of the head.
        face = np.mean(tree.get_link_origins(neck[-1].target_body), axis=0)
        evidence += np.clip(10 * (face - neck[-1].origin) @ forward / reach, -0.7, 0.7)
    return float(evidence)


def _compute_workspace_offset(arm: LimbChain) -> FloatArray:
    """Return the offset from the shoulder to the mean wrist position over random poses."""
    rng = np.random.default_rng(0)
    points = []
    for _ in range(_WORKSPACE_SAMPLE_COUNT):
        point = arm.distal_point
        for edge in reversed(arm.edges[: arm.proximal_joint_count]):
            point = edge.rotate_point(point, rng.uniform(edge.lower, edge.upper))
        points.append(point)
    return np.mean(points, axis=0) - arm.proximal_point
