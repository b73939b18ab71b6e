"""Generation of a profile from a URDF, verified by inverse kinematics and collision checks."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from motorium.errors import ProfileError
from motorium.fitting import srdf_entries
from motorium.fitting.base_entry import build_base_entry
from motorium.fitting.collision_capsules import ARM_CLEARANCE_M, BodyCapsule
from motorium.fitting.hand_detection import Hand, detect_hand
from motorium.fitting.hand_entries import build_hands_entry, build_palm_entry
from motorium.fitting.home_pose import HomePoseSolver
from motorium.fitting.joint_groups import JointGroups
from motorium.fitting.kinematic_tree import KinematicTree
from motorium.fitting.link_shapes import LinkShapes
from motorium.fitting.morphology import infer_morphology
from motorium.fitting.profile_formatter import format_profile, format_report
from motorium.fitting.profile_report import (
    iter_assumptions,
    iter_contact_assumptions,
    iter_missing_joint_warnings,
)
from motorium.fitting.vendor_config import VendorConfig
from motorium.robot.collision import CollisionChecker
from motorium.robot.floor import FLOOR_NAME, compute_support_height
from motorium.robot.geometry import load_collision_geometry
from motorium.robot.model import Robot
from motorium.robot.profile import RobotProfile
from motorium.robot.safety_margins import POSE_CLEARANCE_M
from motorium.robot.urdf import UrdfDocument

_ARM_CLEARANCE_FACTORS = (1, 1.75, 2.5, 4)  # Tried in order, for arms thicker than estimated.
_JOINT_CONTACT_DISTANCE_M = 0.06  # Closer shapes of one body part belong to the same joint.
_LINK_RADIUS_FRACTION = 1 / 12  # Of an arm's reach, for a link outside every body part.
_MIN_VOLUME_FRACTION = 0.25  # Of a part's capsule. Smaller URDF shapes cannot enclose the part.


@dataclass(frozen=True)
class GeneratedProfile:
    """A generated profile and its report.

    Attributes:
        text: The YAML document.
        limbs: The retargeted joints of each limb.
        assumed: Messages about assumptions that the user should verify.
        cannot: Messages about motions that the robot cannot reproduce.
    """

    text: str
    limbs: Mapping[str, tuple[str, ...]]
    assumed: tuple[str, ...]
    cannot: tuple[str, ...]


def build_profile(
    urdf: UrdfDocument, vendor: VendorConfig, output_path: Path, include_legs: bool, urdf_path: Path
) -> GeneratedProfile:
    """Generate the profile to be saved at `output_path`, which refers to `urdf` by `urdf_path`.

    Raises:
        ProfileError: The robot is not a humanoid, or `vendor` does not fit it.
    """
    tree = KinematicTree(urdf)
    morphology = infer_morphology(tree, vendor.srdf)
    if include_legs and not morphology.legs:
        raise ProfileError(f"Found no pair of legs in {urdf.path}.")
    groups = JointGroups(tree, morphology, include_legs, vendor)
    draft = _ProfileDraft(groups, output_path, _format_urdf_path(urdf_path, output_path))
    shapes = LinkShapes(tree, draft.bare_robot)
    hands = {side: detect_hand(tree, shapes, arm) for side, arm in morphology.arms_by_side.items()}
    draft.add_hands(hands)
    solver = draft.fit_capsules_and_home()
    draft.add_palms(hands)
    draft.add_remaining_entries()

    robot, document = draft.build_robot(), draft.document
    capsule_names = [capsule.name for capsule in draft.capsules]
    assumptions = (*iter_assumptions(groups, capsule_names, document), *draft.assumptions)
    limitations = (*iter_missing_joint_warnings(groups), *solver.iter_reachability_warnings())
    text = format_report(assumptions, limitations) + format_profile(document, capsule_names)
    limbs = {name: limb.joints for name, limb in robot.profile.limbs.items()}
    return GeneratedProfile(text, limbs, assumptions, limitations)


class _ProfileDraft:
    """A profile's `document`, extended in steps that each load the robot as it is so far."""

    def __init__(self, groups: JointGroups, output_path: Path, urdf_path: str) -> None:
        self._groups, self._tree, self._output_path = groups, groups.tree, output_path
        self.capsules: list[BodyCapsule] = []
        self.assumptions: list[str] = []
        self.document: dict[str, Any] = {"urdf": urdf_path, "floor": 0, "home": {}}
        self.document |= groups.build_profile_entries()
        self._hands_entry: dict[str, Any] = {}
        self.bare_robot = self.build_robot()  # Without capsules.
        try:
            load_collision_geometry(self.bare_robot)
        except ProfileError:
            self.document["meshes"] = False
            self.bare_robot = self.build_robot()

    def build_robot(self) -> Robot:
        """Store `capsules` in `document`, and load it."""
        self.document["capsules"] = list(map(self._groups.build_capsule_entry, self.capsules))
        try:
            profile = RobotProfile.parse(self.document, self._output_path)
        except ValueError as error:
            raise ProfileError(f"Cannot generate {self._output_path}: {error}.") from None
        return Robot(profile, UrdfDocument(str(self._tree.urdf), self._tree.urdf.path))

    def add_hands(self, hands: Mapping[str, Hand]) -> None:
        """Find the grippers, and open them at home, where collision checks see them widest."""
        vendor, selected = self._groups.vendor, self._groups.vendor_controllers
        claimed = {joint for controller in selected for joint in controller.joints}
        usable = (c for c in vendor.controllers if c in selected or claimed.isdisjoint(c.joints))
        self._hands_entry = build_hands_entry(
            self._tree, hands, replace(vendor, controllers=tuple(usable))
        )
        for side, hand in hands.items():
            gripper = self._hands_entry.get("grippers", {}).get(side)
            self.document["home"] |= gripper["open"] if gripper else hand.open or {}

    def fit_capsules_and_home(self) -> HomePoseSolver:
        """Add the capsules, the root's height, the home pose and the floor."""
        groups, document, bare_robot = self._groups, self.document, self.bare_robot
        pose_name, vendor_home = srdf_entries.find_home_pose(
            groups.vendor.srdf, self._tree.urdf, bare_robot
        )
        document["home"] = vendor_home | document["home"]
        for factor in _ARM_CLEARANCE_FACTORS:
            candidates = groups.build_capsules(ARM_CLEARANCE_M * factor)
            self.capsules = _select_required_capsules(self._tree, candidates, bare_robot)
            document["root"]["xyz"][2] = _compute_root_height(self.build_robot())
            solver = HomePoseSolver(robot := self.build_robot())
            home = solver.compute_home_pose()
            close_pairs = solver.collision_checker.find_close_pairs(home, POSE_CLEARANCE_M)
            if not _has_arm_trunk_contact(groups, self.capsules, close_pairs):
                break
        if not solver.is_clear_of_floor(home):
            document["floor"] = False
        if vendor_home:
            pose = np.where(np.isin(robot.joint_names, list(vendor_home)), robot.home, home)
            is_clear = solver.is_as_clear(pose, home)
            home = pose if is_clear else home
            exception = "" if is_clear else ", except for the arms, which would lack clearance"
            self.assumptions.append(f"Home is the SRDF's pose {pose_name!r}{exception}.")
        positions = document["home"] | dict(zip(robot.joint_names, home.tolist(), strict=True))
        document["home"] = {name: position for name, position in positions.items() if position}
        return solver

    def add_palms(self, hands: Mapping[str, Hand]) -> None:
        """Add each arm's wrist and palm, and the hands that refer to them."""
        robot = self.build_robot()
        for side, hand in hands.items():
            limb = self.document["limbs"][f"{side}_arm"]
            if wrist := [edge.name for edge in self._groups.wrist_edges[f"{side}_arm"]]:
                limb["wrist"] = wrist
            limb["palm"] = build_palm_entry(self._tree, hand, side, robot)
        self.document["hands"] = self._hands_entry

    def add_remaining_entries(self) -> None:
        """Add capsules for bare links, the allowed contacts, the named poses and the base."""
        groups, tree, vendor = self._groups, self._tree, self._groups.vendor
        self.capsules += _build_link_capsules(groups, self.build_robot())
        robot = self.build_robot()
        checker = CollisionChecker(robot)
        near_pairs = checker.find_close_pairs(robot.home, _JOINT_CONTACT_DISTANCE_M)
        part_links = [set(capsule.get_links(tree)) for capsule in self.capsules]
        pairs = checker.find_close_pairs(robot.home, POSE_CLEARANCE_M)
        pairs += [pair for pair in near_pairs if any(p.issuperset(pair) for p in part_links)]
        own_pairs = {frozenset(pair) for pair in pairs if FLOOR_NAME not in pair}
        vendor_pairs = srdf_entries.select_allowed_contacts(vendor.srdf, tree, near_pairs)
        self.assumptions += iter_contact_assumptions(own_pairs, vendor_pairs, vendor.srdf)
        self.document["allowed_contacts"] = sorted(map(sorted, own_pairs | vendor_pairs))
        self.document["poses"] = srdf_entries.build_pose_entries(vendor.srdf, tree.urdf, robot)
        shapes = LinkShapes(tree, robot)
        self.document["base"] = build_base_entry(
            tree, groups.morphology, shapes, vendor.controllers
        )


def _format_urdf_path(urdf_path: Path, profile_path: Path) -> str:
    """Return a relative path if the files are close enough to be moved together, else absolute."""
    relative_path = os.path.relpath(urdf_path.resolve(), profile_path.resolve().parent)
    return str(urdf_path.resolve()) if relative_path.startswith("../../") else relative_path


def _compute_root_height(robot: Robot) -> float:
    """Return the height in meters of the fixed link at which the robot stands on z = 0."""
    assert robot.profile.root is not None  # Every generated profile has one.
    return round(robot.profile.root.xyz[2] - compute_support_height(robot), 3) or 0


def _select_required_capsules(
    tree: KinematicTree, capsules: list[BodyCapsule], robot: Robot
) -> list[BodyCapsule]:
    """Return the capsules of the parts whose mesh is missing or whose shapes are too small."""
    volumes = dict.fromkeys(tree.link_placements, 0.0)
    for shape in load_collision_geometry(robot).geometryObjects:
        volumes[robot.model.frames[shape.parentFrame].name] += abs(shape.geometry.computeVolume())

    def is_required(capsule: BodyCapsule) -> bool:
        links = capsule.get_links(tree)
        has_mesh = any(tree.urdf.links[link].findall("collision/geometry/mesh") for link in links)
        is_too_small = sum(volumes[link] for link in links) < _MIN_VOLUME_FRACTION * capsule.volume
        return is_too_small or (has_mesh and not robot.profile.meshes)

    return list(filter(is_required, capsules))


def _has_arm_trunk_contact(
    groups: JointGroups, capsules: list[BodyCapsule], close_pairs: list[tuple[str, str]]
) -> bool:
    """Return whether a trunk capsule is close to an arm link beyond the shoulder."""
    tree, morphology = groups.tree, groups.morphology
    trunk_bodies = (morphology.chest_body, morphology.base_body)
    trunk_links = {tree.body_links[c.body][0] for c in capsules if c.body in trunk_bodies}
    edges = [edge for arm in morphology.arms for edge in arm.edges[arm.proximal_joint_count - 2 :]]
    arm_links = {link for edge in edges for link in tree.body_links[edge.target_body]}
    return any(trunk_links & set(pair) and arm_links & set(pair) for pair in close_pairs)


def _build_link_capsules(groups: JointGroups, robot: Robot) -> list[BodyCapsule]:
    """Return capsules for the remaining links without geometry, which could not be moved safely."""
    tree, morphology = groups.tree, groups.morphology
    joint_indices = robot.get_joint_indices(robot.profile.retargeted_joints)
    uncovered_joints = CollisionChecker(robot).find_joints_without_geometry(joint_indices)
    radius = morphology.arms[0].reach * _LINK_RADIUS_FRACTION
    return [
        BodyCapsule(f"link after {edge.name}", edge.target_body, [], edge.origin, end, radius)
        for base_edge in tree.get_edges(morphology.base_body)
        for edge in tree.get_subtree_edges(base_edge)
        if edge.name in uncovered_joints
        for end in [child.origin for child in tree.get_next_edges(edge)] or [edge.origin]
    ]
