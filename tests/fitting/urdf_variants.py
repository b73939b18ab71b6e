"""Seeded URDF transformations that preserve the robot, or add or remove common parts."""

import xml.etree.ElementTree as ET

import numpy as np
import pinocchio as pin
from scipy.spatial.transform import Rotation

from motorium.robot.urdf import UrdfDocument, build_placement, format_floats, get_origin, set_origin


def anonymize_names(urdf, rng):
    """Return the XML with opaque names in shuffled order, and a map from new to original names."""
    root = urdf.build_reduced_xml("inertial", "collision")
    names = [*urdf.links, *urdf.joints]
    aliases = dict(zip(names, (f"p{n}" for n in rng.permutation(len(names))), strict=True))
    root[:] = [root[i] for i in rng.permutation(len(root)) if root[i].tag in ("link", "joint")]
    for element in root.iter():
        for key in ("name", "link", "joint"):
            if element.get(key) in aliases:
                element.set(key, aliases[element.get(key)])
    return ET.tostring(root, "unicode"), {alias: name for name, alias in aliases.items()}


def randomize_root(urdf, rng):
    """Re-root the tree at a random link, with a random axis up."""
    rotation = Rotation.create_group("O")[int(rng.integers(24))].as_matrix()
    link = rng.choice(sorted(urdf.links))
    urdf.set_root(str(link), pin.SE3(rotation, rng.uniform(-1, 1, 3)))
    text = str(urdf).replace("motorium_", "other_")
    return UrdfDocument(text, urdf.path)


def randomize_zero_pose(urdf, rng, joints):
    """Move the zero of each of `joints` within its range, and reverse about half of the axes."""
    for name in joints:
        joint, limit = urdf.joints[name], urdf.get_limit_element(name)
        axis = np.array(joint.find("axis").get("xyz").split(), float)
        limits = np.array(urdf.get_position_limits(name))
        zero, sign = rng.uniform(*limits), rng.choice([-1, 1])
        set_origin(joint, get_origin(joint) * pin.SE3(pin.exp3(zero * axis), np.zeros(3)))
        joint.find("axis").set("xyz", format_floats(sign * axis))
        lower, upper = sorted(sign * (limits - zero))
        limit.attrib |= {"lower": str(lower), "upper": str(upper)}
    return urdf


def remove_subtrees(urdf, root_links):
    """Remove `root_links` and their descendants."""
    removed_links = list(root_links)
    for link in removed_links:
        urdf.element.remove(urdf.links[link])
        for joint in urdf.joints.values():
            if joint.find("child").get("link") == link:
                urdf.element.remove(joint)
            if joint.find("parent").get("link") == link:
                removed_links.append(joint.find("child").get("link"))
    return UrdfDocument(str(urdf), urdf.path)


def add_joint(urdf, name, parent, xyz, axis, joint_type="revolute", mimic=""):
    """Add a joint and a child link without mass or geometry, and return the link's name."""
    urdf.attach_link(f"{name}_link", parent, build_placement(xyz))
    joint = urdf.element[-1]
    joint.attrib = {"name": name, "type": joint_type}
    ET.SubElement(joint, "axis", xyz=format_floats(axis))
    ET.SubElement(joint, "limit", lower="0", upper="0.3", velocity="1", effort="1")
    if mimic:
        ET.SubElement(joint, "mimic", joint=mimic)
    return f"{name}_link"


def add_hands(urdf):
    """Add a continuous wrist and two fingers with mimic joints to each arm of the humanoid."""
    for side in ("left", "right"):
        hand = add_joint(urdf, f"{side}_roll", f"{side}_wrist", [0, 0, 0], [0, 0, 1], "continuous")
        for finger, x in (("index", 0.02), ("thumb", -0.02)):
            name = f"{side}_{finger}"
            knuckle = add_joint(urdf, name, hand, [x, 0, -0.07], [0, 1, 0])
            add_joint(urdf, f"{name}_tip", knuckle, [0, 0, -0.03], [0, 1, 0], mimic=name)
    return UrdfDocument(str(urdf), urdf.path)


def replace_shapes_with_missing_meshes(urdf):
    for geometry in urdf.element.iter("geometry"):
        geometry[:] = [ET.Element("mesh", filename="package://nowhere/part.stl")]
    return urdf


def add_grippers(urdf, sign=1):
    """Add a wrist and two parallel jaws along x to each arm. `sign` is that of an open jaw."""
    for side in ("left", "right"):
        hand = add_joint(urdf, f"{side}_roll", f"{side}_wrist", [0, 0, 0], [0, 0, 1])
        for name, direction, mimic in (("jaw", 1, ""), ("other_jaw", -1, f"{side}_jaw")):
            xyz, axis = [0.006 * direction, 0, -0.07], [sign * direction, 0, 0]
            link = add_joint(urdf, f"{side}_{name}", hand, xyz, axis, "prismatic", mimic)
            lower, upper = sorted([0, sign * 0.04])
            urdf.element[-1].find("limit").attrib |= {"lower": str(lower), "upper": str(upper)}
            add_box(urdf, link, "0.01 0.02 0.06")
        add_box(urdf, hand, "0.02 0.02 0.02")
    return UrdfDocument(str(urdf), urdf.path)


def add_box(urdf, link, size):
    geometry = ET.SubElement(ET.SubElement(urdf.links[link], "collision"), "geometry")
    ET.SubElement(geometry, "box", size=size)


def add_wheels(urdf, bearings_deg, axle_bearings_deg):
    """Replace the legs by wheels on a circle below the pelvis."""
    urdf = remove_subtrees(urdf, ["left_hip", "right_hip"])
    for index, angles in enumerate(np.radians([bearings_deg, axle_bearings_deg]).T):
        position, axis = np.column_stack([np.cos(angles), np.sin(angles), [0, 0]])
        xyz = 0.2 * position - [0, 0, 0.9]
        add_joint(urdf, f"wheel_{index}", "pelvis", xyz, axis, "continuous")
    return UrdfDocument(str(urdf), urdf.path)
