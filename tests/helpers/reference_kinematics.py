"""Reference arm kinematics of any robot, computed from its URDF's XML and its profile's YAML."""

import xml.etree.ElementTree as ET
from pathlib import Path

import numpy as np
import yaml
from scipy.spatial.transform import Rotation

SIDES = ("left", "right")


def compute_link_frames(urdf, angles, pose_count):
    """Return each link's rotation and origin. Joints that `angles` omits are at zero."""
    joints = ET.parse(urdf).getroot().findall("joint")
    link_pairs = [
        (joint.find("parent").get("link"), joint.find("child").get("link")) for joint in joints
    ]
    [root] = {parent for parent, _ in link_pairs} - {child for _, child in link_pairs}
    frames, queue = {root: (Rotation.identity(pose_count), np.zeros((pose_count, 3)))}, [root]
    for link in queue:
        for joint, (parent, child) in zip(joints, link_pairs, strict=True):
            if parent == link:
                rotation, origin = frames[parent]
                origin = origin + rotation.apply(_parse_vector(joint, "origin", "xyz"))
                rotation = rotation * Rotation.from_euler(
                    "xyz", _parse_vector(joint, "origin", "rpy")
                )
                if joint.get("name") in angles:
                    rotation_vectors = np.outer(
                        angles[joint.get("name")], _parse_vector(joint, "axis", "xyz")
                    )
                    rotation = rotation * Rotation.from_rotvec(rotation_vectors)
                frames[child] = (rotation, origin)
                queue.append(child)
    return frames


def compute_arm_directions(profile, names, positions):
    """Return unit vectors (frames, sides, segments, 3) in the chest frame: forward, left, up."""
    document, locate = _build_locator(profile, names, positions)
    landmarks = document["landmarks"]
    points = [
        [locate(landmarks[f"{side}_{part}"])[1] for part in ("shoulder", "elbow", "wrist")]
        for side in SIDES
    ]
    bones = np.diff(np.transpose(points, (2, 0, 1, 3)), axis=2)
    return bones / np.linalg.norm(bones, axis=3, keepdims=True)


def compute_palm_rotations(profile, names, positions):
    """Return matrices (frames, sides, 3, 3) whose columns are a palm's axes in the chest frame."""
    document, locate = _build_locator(profile, names, positions)
    rotations = [locate(document["limbs"][f"{side}_arm"]["palm"])[0] for side in SIDES]
    return np.stack([rotation.as_matrix() for rotation in rotations], axis=1)


def _build_locator(profile, names, positions):
    """Return the profile, and a function from a link or a mount to its rotations and origins."""
    document = yaml.safe_load(Path(profile).read_text())
    arms = [document["limbs"][f"{side}_arm"] for side in SIDES]
    joints = [joint for arm in arms for joint in arm["joints"] + arm.get("wrist", [])]
    angles = {name: np.full(len(positions), document["home"].get(name, 0.0)) for name in joints}
    angles |= {name: positions[:, index] for index, name in enumerate(names) if name in joints}
    frames = compute_link_frames(Path(profile).parent / document["urdf"], angles, len(positions))

    def locate(entry):
        entry = entry if isinstance(entry, dict) else {"link": entry}
        rotation, origin = frames[entry["link"]]
        points = origin + rotation.apply(entry.get("xyz", [0, 0, 0]))
        rotation = rotation * Rotation.from_euler("xyz", entry.get("rpy", [0, 0, 0]))
        if root := document.get("root"):
            upright = Rotation.from_euler("xyz", root.get("rpy", [0, 0, 0]))
            upright = upright * frames[root["link"]][0].inv()
            return upright * rotation, upright.apply(points)
        return rotation, points

    return document, locate


def compute_angles_deg(a, b):
    """Return the angles between unit vectors."""
    return np.degrees(np.arccos((a * b).sum(axis=-1).clip(-1, 1)))


def _parse_vector(joint, tag, key):
    element = joint.find(tag)
    return np.array(("0 0 0" if element is None else element.get(key, "0 0 0")).split(), float)
