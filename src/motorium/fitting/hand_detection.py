"""Inference of a hand's palm frame, and of the joints that open and close it."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from itertools import product
from typing import Self

import numpy as np
import pinocchio as pin

from motorium.fitting.kinematic_tree import EdgePath, KinematicTree, compute_distance
from motorium.fitting.limb_detection import LimbChain
from motorium.fitting.link_shapes import LinkShapes
from motorium.utils.array_math import FloatArray, compute_norm, normalize

_MIN_SNAP_COSINE = np.cos(np.radians(30))  # A direction this close to a link's axis is that axis.
_MAX_GRIPPER_JOINT_COUNT = 2  # With more actuated joints, a grasp does not follow from the limits.
_MIN_LONG_FINGER_FRACTION = 0.7  # Of the longest finger's reach. Shorter: a thumb or a linkage.
_MIN_FLEXION_FRACTION = 0.1  # Of the hand's length. Less offset of the pads: a symmetric gripper.
_MIN_HAND_OFFSET_M = 0.02  # A hand whose center is closer to its joint has no direction.
_MIN_STROKE_M = 0.005  # Joints that move the fingers less are dummies of a transmission.

# Where an object is held.
_GRASP_HEIGHT_FRACTION = 0.45  # Of the fingers' length, above the knuckles of a dexterous hand.
_PALM_INSET_FRACTION = 0.4  # Of a fingerless hand's length, back from its tip.
_MAX_PALM_INSET_FRACTION = 0.15  # Of the arm's reach, for a hand that includes the forearm.


@dataclass(frozen=True, eq=False)
class Hand:
    """A hand on `body`, in the URDF's root frame at rest.

    Attributes:
        center: The center of a grasp.
        direction: The unit vector along the fingers.
        normal_candidates: The unit vectors, as rows, that the geometry allows as the palm's normal.
        finger_joints: All joints beyond `body`.
        open, closed: The positions of a gripper's actuated joints. None for other hands.
        opening: How much farther apart a gripper's fingers are when open, in meters.
    """

    body: int
    center: FloatArray
    direction: FloatArray
    normal_candidates: FloatArray
    finger_joints: tuple[str, ...] = ()
    open: Mapping[str, float] | None = None
    closed: Mapping[str, float] | None = None
    opening: float | None = None

    def compute_palm_placement(self, expected_normal: FloatArray) -> pin.SE3:
        """Return the palm frame, whose y axis is the candidate nearest to `expected_normal`."""
        normal = max(self.normal_candidates, key=expected_normal.dot)
        axes = [self.direction, normal, np.cross(self.direction, normal)]
        return pin.SE3(np.column_stack(axes), self.center)


@dataclass(frozen=True, eq=False)
class _Finger:
    """The joints from the hand to a leaf body, and the point on that body that touches objects."""

    edges: EdgePath
    pad: FloatArray

    def move(self, tree: KinematicTree, positions: Mapping[str, float]) -> Self:
        """Return this finger with its pad at the actuated joints' `positions`."""
        pad, positions = self.pad, tree.urdf.add_mimic_positions(positions)
        for edge in reversed(self.edges):
            if edge.name in positions:
                rest = tree.urdf.get_position_limits(edge.name)[0] - edge.lower
                change = positions[edge.name] - rest
                pad = edge.rotate_point(pad, change) + edge.is_prismatic * change * edge.axis
        return replace(self, pad=pad)


def detect_hand(tree: KinematicTree, shapes: LinkShapes, arm: LimbChain) -> Hand:
    """Locate the palm at the end of `arm`, and find how a gripper there opens."""
    wrist = arm.edges[-1]
    body, finger_edges = wrist.target_body, tree.get_subtree_edges(wrist)[1:]
    link_axes = tree.link_placements[tree.body_links[body][0]].rotation.T
    leaves = [edge.target_body for edge in finger_edges if not tree.get_next_edges(edge)]
    leaves = list(filter(shapes.has_shape, leaves)) or leaves
    centers = [shapes.compute_center([leaf], link_axes) for leaf in leaves]
    if not leaves:
        return _detect_fingerless_hand(shapes, arm, link_axes)
    tip = np.mean(centers, axis=0)
    direction = _snap_direction(normalize(tip - wrist.origin), link_axes)
    fingers = []
    for leaf, center in zip(leaves, centers, strict=True):
        half_length = shapes.compute_extent([leaf], direction) - center @ direction
        fingers.append(_Finger(tree.find_path(body, leaf), center + half_length / 2 * direction))
    normal = _find_closing_axis(fingers, direction, link_axes)
    normals = np.outer(_find_normal_signs(tree, fingers, normal, wrist.origin), normal)
    hand = Hand(body, tip, direction, normals, tuple(edge.name for edge in finger_edges))
    hand = _add_grasp(tree, hand, fingers, wrist.origin)
    is_opening_known = len(normals) == 2 and all(map(shapes.has_shape, leaves))
    return hand if is_opening_known else replace(hand, opening=None)


def _detect_fingerless_hand(shapes: LinkShapes, arm: LimbChain, link_axes: FloatArray) -> Hand:
    """Return a hand whose palm may face along any link axis that is across the hand."""
    origin, body, tip = arm.edges[-1].origin, arm.edges[-1].target_body, arm.tip_point
    offset = shapes.compute_center([body], link_axes) - origin
    has_wrist = len(arm.edges) > arm.proximal_joint_count
    is_offset_usable = has_wrist and compute_norm(offset) > _MIN_HAND_OFFSET_M
    direction = _snap_direction(normalize(offset if is_offset_usable else tip - origin), link_axes)
    if has_wrist:
        extent = max(float(tip @ direction), shapes.compute_extent([body], direction))
        length = extent - float(origin @ direction)
        inset = min(_PALM_INSET_FRACTION * length, _MAX_PALM_INSET_FRACTION * arm.reach)
        tip = origin + (length - inset) * direction
    normal = _project_direction(min(link_axes, key=lambda axis: abs(axis @ direction)), direction)
    normals = np.array([normal, np.cross(direction, normal)])
    return Hand(body, tip, direction, np.vstack([normals, -normals]))


def _snap_direction(direction: FloatArray, axes: FloatArray) -> FloatArray:
    """Return the signed row of `axes` that is near `direction`, or else `direction`."""
    nearest = max(np.vstack([axes, -axes]), key=direction.dot)
    return nearest if nearest @ direction > _MIN_SNAP_COSINE else direction


def _project_direction(vector: FloatArray, normal: FloatArray) -> FloatArray:
    return normalize(vector - (vector @ normal) * normal)


def _find_closing_axis(
    fingers: list[_Finger], direction: FloatArray, link_axes: FloatArray
) -> FloatArray:
    """Return the axis along which the pads mostly move, with an arbitrary sign."""
    velocities = np.array(
        [
            edge.axis if edge.is_prismatic else np.cross(edge.axis, direction)
            for finger in fingers
            for edge in finger.edges
        ]
    )
    velocities -= np.outer(velocities @ direction, direction)
    # A finger that only spins about `direction` defines no axis, so the link's axes break the tie.
    tie_breakers = 1e-3 * np.cross(link_axes, direction)
    principal_axis = np.linalg.svd(np.vstack([velocities, tie_breakers]))[2][0]
    return _project_direction(_snap_direction(principal_axis, link_axes), direction)


def _find_normal_signs(
    tree: KinematicTree, fingers: list[_Finger], axis: FloatArray, wrist: FloatArray
) -> list[float]:
    """Return the side of `axis` to which half-closed fingers bend, or both for a gripper."""
    joints = _find_actuated_joints(tree, fingers) & tree.urdf.moving_joints
    midpoints = {joint: sum(tree.urdf.get_position_limits(joint)) / 2 for joint in joints}
    offsets = [(finger.move(tree, midpoints).pad - wrist) @ axis for finger in fingers]
    offset = (max(offsets) + min(offsets)) / 2
    length = max(compute_distance(finger.pad, wrist) for finger in fingers)
    return [float(np.sign(offset))] if abs(offset) > _MIN_FLEXION_FRACTION * length else [1, -1]


def _find_actuated_joints(tree: KinematicTree, fingers: list[_Finger]) -> set[str]:
    mimics = tree.urdf.mimic_sources
    return {mimics.get(edge.name, edge.name) for finger in fingers for edge in finger.edges}


def _add_grasp(tree: KinematicTree, hand: Hand, fingers: list[_Finger], wrist: FloatArray) -> Hand:
    """Return `hand` with the center of its grasp, and a gripper's open and closed positions."""
    normal = hand.normal_candidates[0]
    reaches = np.array([(finger.pad - wrist) @ hand.direction for finger in fingers])
    is_long = reaches >= reaches.max() - (1 - _MIN_LONG_FINGER_FRACTION) * abs(reaches.max())
    long_fingers = [finger for finger, keep in zip(fingers, is_long, strict=True) if keep]
    joints = sorted(_find_actuated_joints(tree, long_fingers))
    is_bounded = tree.urdf.moving_joints - tree.urdf.continuous_joints >= set(joints)
    if len(joints) > _MAX_GRIPPER_JOINT_COUNT or not is_bounded:
        knuckle = np.mean([finger.edges[0].origin for finger in long_fingers], axis=0)
        length = np.mean([compute_distance(f.pad, f.edges[0].origin) for f in long_fingers])
        has_thumb = len(hand.normal_candidates) == 1
        offset = _GRASP_HEIGHT_FRACTION * length * (normal if has_thumb else hand.direction)
        return replace(hand, center=knuckle + offset)

    def compute_pads(positions: Mapping[str, float], moved: list[_Finger]) -> FloatArray:
        """Return the pads, with a fixed jaw in line with the wrist if only one finger moves."""
        pads = [finger.move(tree, positions).pad for finger in moved]
        fixed_jaw = wrist + reaches.max() * hand.direction
        return np.array(pads if len(fingers) > 1 else [*pads, fixed_jaw])

    def compute_gap(positions: Mapping[str, float]) -> float:
        return float(np.ptp(compute_pads(positions, fingers) @ normal))

    corners = product(*map(tree.urdf.get_position_limits, joints))
    states = sorted((dict(zip(joints, c, strict=True)) for c in corners), key=compute_gap)
    closed, opened = states[0], states[-1]
    half_open = {joint: (opened[joint] + closed[joint]) / 2 for joint in joints}
    pads = compute_pads(half_open, long_fingers)
    offsets = pads @ normal  # The center is between the jaws, however many pads each has.
    center = pads.mean(axis=0) + ((offsets.max() + offsets.min()) / 2 - offsets.mean()) * normal
    if (opening := compute_gap(opened) - compute_gap(closed)) < _MIN_STROKE_M:
        return replace(hand, center=center)
    return replace(hand, center=center, open=opened, closed=closed, opening=opening)
