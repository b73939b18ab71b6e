"""Substitute collision capsules for a robot's body parts, sized from its proportions."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from motorium.fitting.kinematic_tree import KinematicTree, compute_distance
from motorium.fitting.limb_detection import LimbChain
from motorium.fitting.morphology import Morphology
from motorium.utils.array_math import FloatArray, compute_norm, normalize

# A limb's radius follows from its inertia, within these fractions of its reach (human: 0.08).
_LIMB_RADIUS_RANGE = (0.09, 0.15)
_MAX_LEG_RADIUS_FRACTION = 0.12

# Fractions of the shoulder width.
_CHEST_RADIUS_RANGE = (0.15, 0.35)
_HEAD_RADIUS_RANGE = (0.26, 0.42)
_CHEST_DEPTH_FRACTION = 0.72  # From the front of the chest to its back.

_HEAD_RADIUS_FACTOR = 1.25  # Times the radius of the rod with the same inertia.
_CHASSIS_RADIUS_FACTOR = 1.3  # Times the radius of the circle through the wheels.
_MIN_CHEST_OFFSET_FRACTION = 0.1  # Of the radius. With less excess depth, one capsule suffices.
ARM_CLEARANCE_M = 0.02  # Lets a hanging arm swing past the chest without a collision.


@dataclass(frozen=True, eq=False)
class BodyCapsule:
    """A capsule on `body` that encloses `covered_bodies`, in the URDF's root frame at rest."""

    name: str
    body: int
    covered_bodies: Sequence[int]
    start: FloatArray
    end: FloatArray
    radius: float

    @property
    def volume(self) -> float:
        """The volume in cubic meters."""
        length = compute_distance(self.end, self.start)
        return np.pi * self.radius**2 * (length + 4 / 3 * self.radius)

    def get_links(self, tree: KinematicTree) -> list[str]:
        """Return the links of `body` and `covered_bodies`."""
        bodies = {self.body, *self.covered_bodies}
        return [link for body in bodies for link in tree.body_links[body]]


def iter_body_capsules(
    tree: KinematicTree, morphology: Morphology, waist: FloatArray, arm_clearance_m: float
) -> Iterator[BodyCapsule]:
    """Yield capsules for all body parts. The chest extends down to the height of `waist`."""
    for side, arm in morphology.arms_by_side.items():
        names = [f"{side} {part}" for part in ("upper arm", "forearm", "hand")]
        yield from _iter_limb_capsules(tree, arm, names, _estimate_limb_radius(tree, arm))
    for side, leg in zip(("left", "right"), morphology.legs or (), strict=False):
        names = [f"{side} {part}" for part in ("thigh", "shank", "foot")]
        radius = min(_estimate_limb_radius(tree, leg), _MAX_LEG_RADIUS_FRACTION * leg.reach)
        yield from _iter_limb_capsules(tree, leg, names, radius)
    # A single arm with nothing else that moves is assumed to be mounted on a table.
    if len(morphology.arms) == 2 or morphology.spine or morphology.neck or morphology.legs:
        yield from _iter_trunk_capsules(tree, morphology, waist, arm_clearance_m)
        yield _build_head_capsule(tree, morphology)


def _estimate_limb_radius(tree: KinematicTree, limb: LimbChain) -> float:
    edges = limb.edges[1 : limb.proximal_joint_count] or limb.edges[:1]
    heaviest = max(edges, key=lambda edge: tree.body_masses[edge.target_body])
    radius = tree.compute_equivalent_radius(heaviest.target_body)
    return float(np.clip(radius, *np.multiply(_LIMB_RADIUS_RANGE, limb.reach)))


def _iter_limb_capsules(
    tree: KinematicTree, limb: LimbChain, names: list[str], radius: float
) -> Iterator[BodyCapsule]:
    """Yield the capsules of the upper segment, the lower segment and any hand or foot."""

    def shorten_segment(start: FloatArray, end: FloatArray) -> FloatArray:
        """Return `end` moved toward `start`, to allow for the capsule's cap."""
        return end - normalize(end - start) * min(radius / 2, compute_distance(end, start))

    bodies = [edge.target_body for edge in limb.edges]
    hand_bodies = tree.get_subtree_bodies(limb.edges[-1])
    elbow = limb.proximal_joint_count - 1
    middle, distal = limb.middle_point, limb.distal_point
    upper_body = bodies[elbow - 1] if limb.has_middle_joint else bodies[elbow]
    yield BodyCapsule(names[0], upper_body, bodies[:elbow], limb.proximal_point, middle, radius)
    has_hand = bodies[-1] != bodies[elbow]
    end = distal if has_hand else shorten_segment(middle, distal)
    yield BodyCapsule(names[1], bodies[elbow], bodies[elbow:-1] or hand_bodies, middle, end, radius)
    if has_hand:
        tip = shorten_segment(distal, limb.tip_point)
        yield BodyCapsule(names[2], bodies[-1], hand_bodies, distal, tip, radius)


def _iter_trunk_capsules(
    tree: KinematicTree, morphology: Morphology, waist: FloatArray, arm_clearance_m: float
) -> Iterator[BodyCapsule]:
    """Yield the capsules of the chest, the pelvis or column, and any wheeled chassis."""
    forward, _, up = morphology.axes
    arm, legs, spine = morphology.arms[0], morphology.legs, morphology.spine
    base, chest, width = morphology.base_body, morphology.chest_body, morphology.shoulder_width
    radius = width / 2 - _estimate_limb_radius(tree, arm) - arm_clearance_m
    radius = float(np.clip(radius, *np.multiply(_CHEST_RADIUS_RANGE, width)))
    top = morphology.shoulder_midpoint - up * radius / 2
    if (center := tree.compute_center_of_mass([chest])) is not None:
        top = top + forward * np.clip((center - top) @ forward, -radius / 2, radius / 2)

    if legs:
        bottom = (legs[0].proximal_point + legs[1].proximal_point) / 2 + up * radius / 2
    else:  # Assume a support that extends at least as far down as the hands reach.
        lowest = min([top - up * arm.reach, *(edge.origin for edge in spine)], key=up.dot)
        bottom = top + up * ((lowest - top) @ up)
    chest_fraction = np.clip((waist - top) @ up / ((bottom - top) @ up), 0, 1) if spine else 1
    middle = top + chest_fraction * (bottom - top)
    # The arms bound the chest's width but not its depth, so a deep chest gets two capsules.
    excess_depth = _CHEST_DEPTH_FRACTION * width / 2 - radius
    is_deep = excess_depth > _MIN_CHEST_OFFSET_FRACTION * radius
    for offset in (forward * excess_depth, -forward * excess_depth) if is_deep else (0,):
        yield BodyCapsule("chest", chest, [chest], top + offset, middle + offset, radius)
    if spine:
        bodies = [edge.source_body for edge in spine]
        yield BodyCapsule("pelvis" if legs else "column", base, bodies, middle, bottom, radius)
    wheels = [e.origin for e in tree.get_edges(base) if e.name in tree.urdf.continuous_joints]
    if not legs and len(wheels) > 1:
        center = np.mean(wheels, axis=0)
        radius = _CHASSIS_RADIUS_FACTOR * float(compute_norm(np.array(wheels) - center).max())
        yield BodyCapsule("chassis", base, [base], center, center, radius)


def _build_head_capsule(tree: KinematicTree, morphology: Morphology) -> BodyCapsule:
    """Return a sphere around the head. A robot without a neck is assumed to have a head too."""
    neck, up = morphology.neck, morphology.axes[2]
    body = neck[-1].target_body if neck else morphology.chest_body
    bodies = tree.get_subtree_bodies(neck[0]) if neck else [body]
    radius = _HEAD_RADIUS_FACTOR * tree.compute_equivalent_radius(body) if neck else 0
    radius = float(np.clip(radius, *np.multiply(_HEAD_RADIUS_RANGE, morphology.shoulder_width)))
    center = tree.compute_center_of_mass([body]) if neck else None
    if center is None:
        neck_top = neck[-1].origin if neck else morphology.shoulder_midpoint + up * radius
        center = neck_top + up * radius * 0.7
    return BodyCapsule("head", body, bodies, center, center, radius)
