"""The reader of MoveIt's semantic robot description (SRDF)."""

import xml.etree.ElementTree as ET
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from motorium.fitting.vendor_config.parameter_file import parse_number, report_errors
from motorium.robot.resource_resolver import read_urdf_text
from motorium.robot.urdf import UrdfDocument, parse_xml

_FILE_TYPE = "SRDF"
_MAX_GROUP_COUNT = 200  # Far above a real SRDF. Bounds the cost of resolving subgroups.


@dataclass(frozen=True)
class Srdf:
    """The parts of an SRDF that apply to the moving joints and the links of a URDF.

    Attributes:
        groups: The joints of each group, including those of its chains, links and subgroups.
        end_effector_groups: The names of the groups that are hands.
        poses: The joint positions of each name, merged over the groups that use it.
        disabled_pairs: The reason, in lower case, for each pair of links that MoveIt skips.
    """

    groups: Mapping[str, frozenset[str]] = field(default_factory=dict)
    end_effector_groups: frozenset[str] = frozenset()
    passive_joints: frozenset[str] = frozenset()
    poses: Mapping[str, Mapping[str, float]] = field(default_factory=dict)
    disabled_pairs: Mapping[frozenset[str], str] = field(default_factory=dict)


def read_srdf(path: Path, urdf: UrdfDocument, arguments: Mapping[str, str] | None) -> Srdf:
    """Read an SRDF file, or expand a xacro file with `arguments`.

    Names that `urdf` lacks are skipped, as MoveIt does, since one SRDF serves several variants.

    Raises:
        ProfileError: The file is unreadable or invalid, or has no name in common with `urdf`.
    """
    root = parse_xml(_FILE_TYPE, read_urdf_text(path, arguments, _FILE_TYPE), path)
    with report_errors(_FILE_TYPE, path):
        if root.tag != "robot":
            raise ValueError(f"expected <robot>, got <{root.tag}>")
        srdf = Srdf(
            _parse_groups(root, urdf),
            frozenset(_get_attributes(root, "end_effector", "group")),
            frozenset(_get_attributes(root, ".//passive_joint", "name")),
            _parse_poses(root, urdf),
            _parse_disabled_pairs(root, urdf),
        )
        if not (any(srdf.groups.values()) or srdf.poses or srdf.disabled_pairs):
            raise ValueError(f"no group, group_state or disable_collisions applies to {urdf.path}")
    return srdf


def _get_attributes(element: ET.Element, tag: str, key: str) -> list[str]:
    return [child.get(key, "") for child in element.findall(tag)]


def _parse_groups(root: ET.Element, urdf: UrdfDocument) -> dict[str, frozenset[str]]:
    elements = {group.get("name", ""): group for group in root.findall("group")}
    if len(elements) > _MAX_GROUP_COUNT:
        raise ValueError(f"it has {len(elements)} groups; the limit is {_MAX_GROUP_COUNT}")
    parent_joints = {urdf.get_joint_links(name)[1]: name for name in urdf.joints}

    def find_ancestor_joints(link: str) -> set[str]:
        joints = set()
        while joint := parent_joints.get(link):
            joints.add(joint)
            link = urdf.get_joint_links(joint)[0]
        return joints

    joints_by_group = {}
    for name, group in elements.items():
        joints = set(_get_attributes(group, "joint", "name"))
        joints |= {parent_joints.get(link, "") for link in _get_attributes(group, "link", "name")}
        for chain in group.findall("chain"):
            base, tip = chain.get("base_link", ""), chain.get("tip_link", "")
            joints |= find_ancestor_joints(tip) - find_ancestor_joints(base)
        joints_by_group[name] = joints & urdf.moving_joints
    subgroups = {name: set(_get_attributes(g, "group", "name")) for name, g in elements.items()}
    groups = {}
    for name in elements:
        members = [name]
        for member in members:
            members += (subgroups[member] & elements.keys()) - set(members)
        groups[name] = frozenset[str]().union(*(joints_by_group[member] for member in members))
    return groups


def _parse_poses(root: ET.Element, urdf: UrdfDocument) -> dict[str, dict[str, float]]:
    poses: dict[str, dict[str, float]] = {}
    moving_joints = urdf.moving_joints
    for state in root.findall("group_state"):
        name = state.get("name", "")
        for element in state.findall("joint"):
            if (joint := element.get("name", "")) in moving_joints:
                position = parse_number(f"{joint} of group_state {name!r}", element.get("value"))
                poses.setdefault(name, {})[joint] = position
    return poses


def _parse_disabled_pairs(root: ET.Element, urdf: UrdfDocument) -> dict[frozenset[str], str]:
    def get_links(element: ET.Element) -> frozenset[str]:
        return frozenset(urdf.links.keys() & {element.get("link1", ""), element.get("link2", "")})

    enabled_pairs = set(map(get_links, root.findall("enable_collisions")))
    return {
        links: element.get("reason", "").lower()
        for element in root.findall("disable_collisions")
        if len(links := get_links(element)) == 2 and links not in enabled_pairs
    }
