"""The profile entries that follow from a robot's morphology."""

from typing import Any

import numpy as np
import pinocchio as pin

from motorium.errors import ProfileError
from motorium.fitting.collision_capsules import ARM_CLEARANCE_M, BodyCapsule, iter_body_capsules
from motorium.fitting.kinematic_tree import JointEdge, KinematicTree, compute_distance
from motorium.fitting.morphology import Morphology
from motorium.fitting.profile_formatter import round_vector
from motorium.fitting.vendor_config import VendorConfig
from motorium.fitting.vendor_config.controllers import select_joint_controllers
from motorium.utils.array_math import FloatArray

ROTATION_NAMES = ("roll", "pitch", "yaw")  # About the axes forward, left and up.

# Velocity limit in rad/s and acceleration limit in rad/s^2: about half those of a fast human.
LIMB_LIMITS = {"torso": (1.5, 8), "head": (3, 20), "arm": (4, 30), "leg": (2, 12)}

_DEFAULT_RANGE_RAD = {"torso": 0.8, "head": 1.2, "arm": 3.0, "leg": 1.5}  # For continuous joints.
_LANDMARK_NAMES = {"arm": ("shoulder", "elbow", "wrist", "hand"), "leg": ("hip", "knee", "ankle")}
_LANDMARK_TOLERANCE_M = 5e-4  # A landmark this close to a link's origin is that link.


class JointGroups:
    """Assigns joints to limbs and controllers, and places the landmarks and capsules.

    Attributes:
        controller_edges: For each limb, the joints of its controller.
        retargeted_edges: For each limb, those of its controller's joints that are retargeted.
        wrist_edges: For each arm, its controller's joints that orient the palm.
        vendor_controllers: Those of the vendor's controllers that drive the limbs.

    Raises:
        ProfileError: An arm has no joint to retarget, or the vendor's controllers lack one.
    """

    def __init__(
        self, tree: KinematicTree, morphology: Morphology, include_legs: bool, vendor: VendorConfig
    ) -> None:
        self.tree, self.morphology, self.vendor = tree, morphology, vendor
        arms = {f"{side}_arm": arm for side, arm in morphology.arms_by_side.items()}
        legs = dict(zip(("left_leg", "right_leg"), morphology.legs or (), strict=False))
        self._chains = arms | legs if include_legs else arms
        limb_edges = {"torso": morphology.spine, "head": morphology.neck}
        limb_edges |= {limb: chain.edges for limb, chain in (arms | legs).items()}

        # A joint that drives a mimic joint in any limb cannot be retargeted independently.
        mimics = tree.urdf.mimic_sources
        coupled = {mimics.get(edge.name) for edges in limb_edges.values() for edge in edges}
        passive = mimics.keys() | vendor.srdf.passive_joints
        self.controller_edges = {
            limb: [edge for edge in edges if edge.name not in passive and edge.lower < edge.upper]
            for limb, edges in limb_edges.items()
            if limb not in legs or include_legs
        }
        joints = {edge.name for edges in self.controller_edges.values() for edge in edges}
        self.vendor_controllers = select_joint_controllers(vendor.controllers, joints, tree.urdf)
        if vendor.controllers:
            self._remove_uncontrolled_edges()
        self.retargeted_edges: dict[str, list[JointEdge]] = {}
        self.wrist_edges: dict[str, list[JointEdge]] = {}
        for limb, edges in self.controller_edges.items():
            free = [edge for edge in edges if not edge.is_prismatic and edge.name not in coupled]
            if chain := self._chains.get(limb):
                eligible = chain.edges[: chain.proximal_joint_count]
            else:  # For each rotation axis, the joint nearest to the chest.
                toward_chest = free if limb == "torso" else free[::-1]
                eligible = tuple({self.classify_rotation(e): e for e in toward_chest}.values())
            if selected := [edge for edge in free if edge in eligible]:
                self.retargeted_edges[limb] = selected
            elif limb in arms:
                raise ProfileError(f"{limb} of {tree.urdf.path} has no revolute joint to retarget.")
            if limb in arms:
                self.wrist_edges[limb] = [edge for edge in free if edge not in selected]

    def classify_rotation(self, edge: JointEdge) -> str:
        """Return the entry of ROTATION_NAMES for a joint of the torso or the neck."""
        return ROTATION_NAMES[int(np.abs(self.morphology.axes @ edge.axis).argmax())]

    def build_profile_entries(self) -> dict[str, Any]:
        """Return the profile keys that need no inverse kinematics or collision checking."""
        entries: dict[str, Any] = {"limbs": {}, "ranges": {}, "limits": {}}
        for limb, edges in self.retargeted_edges.items():
            speed, acceleration = LIMB_LIMITS[get_limb_type(limb)]
            limit = _DEFAULT_RANGE_RAD[get_limb_type(limb)]
            names = [edge.name for edge in edges]
            entries["limbs"][limb] = {"joints": names, "speed": speed, "acceleration": acceleration}
            for edge in (*edges, *self.wrist_edges.get(limb, ())):
                if edge.name in self.tree.urdf.continuous_joints:
                    entries["ranges"][edge.name] = [-limit, limit]
        entries |= self._build_controller_entries()
        commanded = [joint for joints in entries["controllers"].values() for joint in joints]
        for joint in commanded:
            limits = self.vendor.joint_limits.get(joint)
            entries["limits"] |= {joint: limits.rates} if limits and limits.rates else {}
            position_limits = self.vendor.get_position_limits(self.tree.urdf, joint)
            if position_limits != self.tree.urdf.get_position_limits(joint):
                entries["ranges"][joint] = list(position_limits)
        return {"root": self._build_root_entry(), **entries, "landmarks": self._build_landmarks()}

    def build_capsules(self, arm_clearance_m: float = ARM_CLEARANCE_M) -> list[BodyCapsule]:
        """Return capsules for all body parts, with `arm_clearance_m` between chest and arms."""
        waist = self._find_pivot("torso")
        return list(iter_body_capsules(self.tree, self.morphology, waist, arm_clearance_m))

    def build_capsule_entry(self, capsule: BodyCapsule) -> dict[str, Any]:
        """Return the profile entry of `capsule`, in the frame of its body's first link."""
        link = self.tree.body_links[capsule.body][0]
        placement = self.tree.link_placements[link]
        start, end = (round_vector(placement.actInv(p)) for p in (capsule.start, capsule.end))
        return {"link": link, "from": start, "to": end, "radius": round(capsule.radius, 3)}

    def _remove_uncontrolled_edges(self) -> None:
        """Keep the joints of `vendor_controllers`, which must include each limb to its elbow."""
        controlled = {joint for c in self.vendor_controllers for joint in c.joints}
        for limb, edges in self.controller_edges.items():
            self.controller_edges[limb] = [edge for edge in edges if edge.name in controlled]
            chain = self._chains.get(limb)
            required = chain.edges[: chain.proximal_joint_count] if chain else ()
            if missing := [e.name for e in edges if e in required and e.name not in controlled]:
                names = ", ".join(controller.name for controller in self.vendor.controllers)
                raise ProfileError(
                    f"No trajectory or position controller has the joint {missing[0]!r} of {limb}."
                    f" Give the files that hold its 'type' and its 'joints'. Found: {names}."
                )

    def _build_controller_entries(self) -> dict[str, Any]:
        """Return the vendor's controllers, or else one for each limb that has a joint."""
        if not (selected := self.vendor_controllers):
            joints = {
                limb: [e.name for e in edges] for limb, edges in self.controller_edges.items()
            }
            return {"controllers": {f"{limb}_controller": j for limb, j in joints.items() if j}}
        has_actions = all(controller.kind == "joint_trajectory" for controller in selected)
        is_stepped = any(c.parameters.get("interpolation_method") == "none" for c in selected)
        return {
            "controllers": {controller.name: list(controller.joints) for controller in selected},
            **({"controller_interface": "action"} if has_actions else {}),
            **({"controller_interpolation": "none"} if is_stepped else {}),
        }

    def _build_root_entry(self) -> dict[str, Any]:
        """Place the fixed link so that the robot is upright. Its height depends on the shapes."""
        axes, placements = self.morphology.axes, self.tree.link_placements
        link = self.tree.body_links[self.morphology.base_body][0]
        rpy = pin.rpy.matrixToRpy(axes @ placements[link].rotation)
        return {"link": link, "xyz": [0, 0, 0], "rpy": round_vector(rpy, 5)}

    def _find_pivot(self, limb: str) -> FloatArray:
        """Return the point about which the torso or head tilts, or else the shoulder midpoint."""
        edges = self.retargeted_edges.get(limb, [])
        edges = [edge for edge in edges if self.classify_rotation(edge) != "yaw"] or edges
        return edges[0].origin if edges else self.morphology.shoulder_midpoint

    def _build_landmarks(self) -> dict[str, Any]:
        morphology, neck = self.morphology, self._find_pivot("head")
        _, left, up = morphology.axes
        spacing_m = round(morphology.arms[0].reach / 4, 2)
        landmarks = {}
        if self.retargeted_edges.keys() & {"torso", "head"}:
            landmarks["neck"] = self._build_landmark(neck, morphology.chest_body)
        if "torso" in self.retargeted_edges:
            height = max((neck - self._find_pivot("torso")) @ up, spacing_m)
            landmarks["pelvis"] = self._build_landmark(neck - height * up, morphology.base_body)
        if "head" in self.retargeted_edges:
            for name, offset in (("head", 0), ("left_ear", spacing_m), ("right_ear", -spacing_m)):
                point = neck + spacing_m * up + offset * left
                landmarks[name] = self._build_landmark(point, morphology.neck[-1].target_body)
        for limb, chain in self._chains.items():
            side, limb_type = limb.split("_")
            names = _LANDMARK_NAMES[limb_type]
            points = (chain.proximal_point, chain.middle_point, chain.distal_point, chain.tip_point)
            for name, point, body in zip(names, points, chain.landmark_bodies, strict=False):
                landmarks[f"{side}_{name}"] = self._build_landmark(point, body)
        return landmarks

    def _build_landmark(self, point: FloatArray, body: int) -> str | dict[str, Any]:
        """Return the link of `body` whose origin is at `point`, or an offset on its first link."""
        links, placements = self.tree.body_links[body], self.tree.link_placements
        for link in links:
            if compute_distance(placements[link].translation, point) < _LANDMARK_TOLERANCE_M:
                return link
        return {"link": links[0], "xyz": round_vector(placements[links[0]].actInv(point), 4)}


def get_limb_type(limb: str) -> str:
    """Return the name of `limb` without its side."""
    return limb.rpartition("_")[2]
