"""Parsing, normalization and editing of a URDF document."""

import copy
import xml.etree.ElementTree as ET
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Self
from xml.parsers import expat

import numpy as np
import pinocchio as pin

from motorium.errors import ProfileError
from motorium.robot.resource_resolver import find_mesh_file, read_urdf_text

ROOT_LINK = "motorium_root"  # The link that `set_root` adds.

_CONTINUOUS_JOINT_LIMIT_RAD = 1000.0  # Substitute limit for a joint that has none.
_MAX_LINK_COUNT = 2000  # Bounds the cost of the tree check, which is quadratic.
_LIMIT_ATTRIBUTES = ("lower", "upper", "velocity", "effort")
_MOVING_JOINT_TYPES = ("revolute", "continuous", "prismatic")
_FIXED_JOINT_TYPES = ("fixed", "floating", "planar")  # The last two are converted to fixed.


class UrdfDocument:
    """A URDF, normalized so that every moving joint is revolute or prismatic and has a `limit`.

    Attributes:
        links, joints: The XML elements by name.
        continuous_joints: The joints that had no position limits before normalization.

    Raises:
        ProfileError: `text` is not a URDF, or its links do not form a single tree.
    """

    def __init__(self, text: str | bytes, path: Path) -> None:
        self.path, self.element = path, parse_xml("URDF", text, path)
        self.links = {link.get("name", ""): link for link in self.element.findall("link")}
        self.joints = {joint.get("name", ""): joint for joint in self.element.findall("joint")}
        if self.element.tag != "robot" or not 0 < len(self.links) <= _MAX_LINK_COUNT:
            raise ProfileError(
                f"Invalid URDF {path}: expected <robot> with 1 to {_MAX_LINK_COUNT} links, got"
                f" <{self.element.tag}> with {len(self.links)}."
            )
        self.element.attrib = {"name": self.element.get("name") or "robot"}
        self.continuous_joints: set[str] = set()
        try:
            for name, joint in self.joints.items():
                self._normalize_joint(name, joint)
            self._check_tree()
        except ValueError as error:
            raise ProfileError(f"Invalid URDF {path}: {error}.") from None

    @classmethod
    def read(cls, path: Path, arguments: Mapping[str, str] | None = None) -> Self:
        """Read a URDF file, or expand a xacro file with `arguments`."""
        return cls(read_urdf_text(path, arguments), path)

    def __str__(self) -> str:
        return ET.tostring(self.element, "unicode")

    @property
    def mimic_sources(self) -> dict[str, str]:
        """For each mimic joint, the joint that it mimics."""
        mimics = {name: joint.find("mimic") for name, joint in self.joints.items()}
        return {name: tag.get("joint", "") for name, tag in mimics.items() if tag is not None}

    @property
    def root_link(self) -> str:
        """The link that has no parent."""
        children = {_get_joint_links(joint)[1] for joint in self.joints.values()}
        return next(link for link in self.links if link not in children)

    @property
    def moving_joints(self) -> set[str]:
        """The names of the joints that are not fixed."""
        return {name for name, joint in self.joints.items() if joint.get("type") != "fixed"}

    def add_mimic_positions(self, positions: Mapping[str, float]) -> dict[str, float]:
        """Return `positions`, and those of the other joints that mimic one of them."""
        mimics, names = {}, self.moving_joints
        for name, source in self.mimic_sources.items():
            if name in names and source in positions:
                tag = self.joints[name].findall("mimic")[0]
                multiplier, offset = float(tag.get("multiplier", 1)), float(tag.get("offset", 0))
                mimics[name] = self.clip_position(name, multiplier * positions[source] + offset)
        return {**mimics, **positions}

    def clip_position(self, joint_name: str, position: float) -> float:
        """Return `position` clipped to the limits of a moving joint."""
        lower, upper = self.get_position_limits(joint_name)
        return min(max(position, lower), upper)

    def build_reduced_xml(self, *link_tags: str) -> ET.Element:
        """Return a copy with the joints, the links' `link_tags` and any visuals' materials."""
        robot = ET.Element("robot", self.element.attrib)
        robot.extend(self.element.findall("material") if "visual" in link_tags else ())
        for name, link in self.links.items():
            ET.SubElement(robot, "link", name=name).extend(e for e in link if e.tag in link_tags)
        robot.extend(self.joints.values())
        return copy.deepcopy(robot)

    def build_model(self) -> pin.Model:
        """Build the Pinocchio model, in which each joint has one independent coordinate."""
        try:
            return pin.buildModelFromXML(ET.tostring(self.build_reduced_xml("inertial"), "unicode"))
        except (ValueError, RuntimeError) as error:
            raise ProfileError(f"Invalid URDF {self.path}: {error}") from None

    def get_joint_links(self, joint_name: str) -> tuple[str, str]:
        """Return the names of the joint's parent link and child link."""
        return _get_joint_links(self.joints[joint_name])

    def get_limit_element(self, joint_name: str) -> ET.Element:
        """Return the `limit` element of a moving joint."""
        return self.joints[joint_name].findall("limit")[0]

    def get_position_limits(self, joint_name: str) -> tuple[float, float]:
        """Return the lower and upper position limit of a moving joint."""
        limit = self.get_limit_element(joint_name)
        return float(limit.attrib["lower"]), float(limit.attrib["upper"])

    def get_soft_limits(self, joint_name: str) -> tuple[float, float]:
        """Return the position limits, narrowed by those of a valid `safety_controller`."""
        lower, upper = self.get_position_limits(joint_name)
        for tag in self.joints[joint_name].findall("safety_controller"):
            with suppress(ValueError):
                soft_lower = max(lower, float(tag.get("soft_lower_limit", lower)))
                soft_upper = min(upper, float(tag.get("soft_upper_limit", upper)))
                if 0 < soft_upper - soft_lower < 4 * np.pi:  # Else they are unset, or one is.
                    return soft_lower, soft_upper
        return lower, upper

    def get_velocity_limit(self, joint_name: str) -> float:
        """Return the velocity limit of a moving joint, or zero if it has none."""
        return float(self.get_limit_element(joint_name).attrib["velocity"])

    def attach_link(self, link: str, parent: str, placement: pin.SE3) -> None:
        """Attach `link` to `parent` with a fixed joint, creating either link if it is new."""
        for name in {link, parent} - self.links.keys():
            self.links[name] = ET.SubElement(self.element, "link", name=name)
        name = f"motorium_{link}_mount"
        self.joints[name] = joint = ET.SubElement(self.element, "joint", name=name, type="fixed")
        ET.SubElement(joint, "parent", link=parent)
        ET.SubElement(joint, "child", link=link)
        set_origin(joint, placement)

    def lock_joint(self, joint_name: str, position: float) -> None:
        """Convert a moving joint into a fixed joint at `position`."""
        joint = self.joints[joint_name]
        offset = position * _parse_vector3(joint.findall("axis")[0].attrib["xyz"])
        twist = (offset, 0 * offset) if joint.get("type") == "prismatic" else (0 * offset, offset)
        set_origin(joint, get_origin(joint) * pin.exp6(pin.Motion(*twist)))
        joint.set("type", "fixed")
        joint[:] = [element for element in joint if element.tag in ("parent", "child", "origin")]

    def set_root(self, link: str, placement: pin.SE3) -> None:
        """Re-root the tree at `link`, at `placement` in a new root link. Joint signs are kept."""
        parent_joints = {_get_joint_links(joint)[1]: joint for joint in self.joints.values()}
        child = link
        while (joint := parent_joints.get(child)) is not None:
            parent, origin = _get_joint_links(joint)[0], get_origin(joint)
            hinge = f"motorium_{joint.get('name')}_hinge"
            _ensure_child(joint, "parent").set("link", child)
            _ensure_child(joint, "child").set("link", hinge)
            set_origin(joint, pin.SE3.Identity())
            for axis in joint.findall("axis"):
                axis.set("xyz", format_floats(-_parse_vector3(axis.get("xyz", "1 0 0"))))
            self.attach_link(parent, hinge, origin.inverse())
            child = parent
        self.attach_link(link, ROOT_LINK, placement)

    def resolve_mesh_paths(self, geometry_type: str) -> list[str]:
        """Make the `visual` or `collision` mesh paths absolute, and return the unresolved URIs."""
        missing_uris = []
        for mesh in self.element.findall(f"link/{geometry_type}/geometry/mesh"):
            if path := find_mesh_file(mesh.get("filename", ""), self.path):
                mesh.set("filename", str(path))
            else:
                missing_uris.append(mesh.get("filename", ""))
        return missing_uris

    def remove_collision_meshes(self) -> None:
        """Remove the collision meshes, leaving the primitive shapes."""
        for link in self.links.values():
            for collision in link.findall("collision/geometry/mesh/../.."):
                link.remove(collision)

    def _normalize_joint(self, name: str, joint: ET.Element) -> None:
        for link in _get_joint_links(joint):
            if link not in self.links:
                raise ValueError(f"joint {name!r} refers to the undefined link {link!r}")
        _ensure_child(joint, "origin")
        if not np.isfinite(get_origin(joint).homogeneous).all():
            raise ValueError(f"joint {name!r} has a non-finite origin")
        joint_type = joint.get("type")
        if joint_type in _FIXED_JOINT_TYPES:
            joint.set("type", "fixed")
            return
        if joint_type not in _MOVING_JOINT_TYPES:
            valid = ", ".join(_MOVING_JOINT_TYPES + _FIXED_JOINT_TYPES)
            raise ValueError(f"joint {name!r} has unknown type {joint_type!r}; valid: {valid}")
        factors = [tag.get(k, 0) for tag in joint.iter("mimic") for k in ("multiplier", "offset")]
        if not np.isfinite(np.array(factors, float)).all():
            raise ValueError(f"joint {name!r} has a non-finite mimic multiplier or offset")
        axis, limit = _ensure_child(joint, "axis"), _ensure_child(joint, "limit")
        direction = _parse_vector3(axis.get("xyz", "1 0 0"))
        if not 0 < (norm := np.linalg.norm(direction)) < np.inf:
            raise ValueError(f"joint {name!r} needs a finite non-zero axis, got {direction}")
        axis.set("xyz", format_floats(direction / norm))
        lower, upper, speed, effort = (float(limit.get(key) or 0) for key in _LIMIT_ATTRIBUTES)
        has_range = 0 < upper - lower < 4 * np.pi
        if joint_type == "continuous" or (joint_type == "revolute" and not has_range):
            joint.set("type", "revolute")
            lower, upper = -_CONTINUOUS_JOINT_LIMIT_RAD, _CONTINUOUS_JOINT_LIMIT_RAD
            self.continuous_joints.add(name)
        values = np.nan_to_num([lower, upper, max(speed, 0), max(effort, 0)])
        limit.attrib = dict(zip(_LIMIT_ATTRIBUTES, format_floats(values).split(), strict=True))

    def _check_tree(self) -> None:
        edges = [_get_joint_links(joint) for joint in self.joints.values()]
        children = {child for _, child in edges}
        visited = list(self.links.keys() - children)[:1]
        if len(children) == len(edges):  # Otherwise a link has two parents.
            for link in visited:
                visited += [child for parent, child in edges if parent == link]
        if len(visited) != len(self.links):
            raise ValueError("the links and joints do not form a single tree")


def build_placement(xyz: Sequence[float], rpy: Sequence[float] = (0, 0, 0)) -> pin.SE3:
    """Return the placement of a URDF `origin` with these attributes."""
    return pin.SE3(pin.rpy.rpyToMatrix(np.array(rpy, float)), np.array(xyz, float))


def get_origin(element: ET.Element) -> pin.SE3:
    """Return the `origin` of a joint or shape element, or the identity if it has none."""
    texts = (_get_child_attribute(element, "origin", key) or "0 0 0" for key in ("xyz", "rpy"))
    return build_placement(*(_parse_vector3(text).tolist() for text in texts))


def set_origin(element: ET.Element, placement: pin.SE3) -> None:
    """Set the `origin` of a joint or shape element."""
    xyz = format_floats(placement.translation)
    rpy = format_floats(pin.rpy.matrixToRpy(placement.rotation))
    _ensure_child(element, "origin").attrib = {"xyz": xyz, "rpy": rpy}


def format_floats(numbers: Sequence[float] | np.ndarray) -> str:
    """Format `numbers` as a space-separated XML attribute, without loss of precision."""
    return " ".join(repr(float(number)) for number in numbers)


def parse_xml(file_type: str, text: str | bytes, path: Path) -> ET.Element:
    """Parse without namespaces, as ROS does: many URDFs use undeclared prefixes."""
    builder, parser = ET.TreeBuilder(), expat.ParserCreate()
    parser.StartElementHandler, parser.EndElementHandler = builder.start, builder.end
    parser.CharacterDataHandler = builder.data
    try:
        parser.Parse(text.lstrip(), True)
    except (expat.ExpatError, LookupError, ValueError) as error:
        raise ProfileError(f"Invalid {file_type} {path}: malformed XML: {error}.") from None
    root = builder.close()
    if any(element.tag.startswith("xacro:") for element in root):
        raise ProfileError(f"{path} contains xacro macros, so its name must end in .xacro.")
    return root


def _get_joint_links(joint: ET.Element) -> tuple[str, str]:
    """Return the names of the parent link and the child link."""
    parent, child = (_get_child_attribute(joint, tag, "link") for tag in ("parent", "child"))
    return parent, child


def _get_child_attribute(element: ET.Element, tag: str, key: str) -> str:
    return "" if (child := element.find(tag)) is None else child.get(key, "")


def _ensure_child(element: ET.Element, tag: str) -> ET.Element:
    child = element.find(tag)
    return ET.SubElement(element, tag) if child is None else child


def _parse_vector3(text: str) -> np.ndarray:
    if len(vector := np.array(text.split(), float)) != 3:
        raise ValueError(f"expected 3 numbers, got {text!r}")
    return vector
