"""Synthetic gestures with hands, and the built-in humanoid with wrists."""

import xml.etree.ElementTree as ET

import numpy as np
import yaml
from scipy.spatial.transform import Rotation

from motorium.body import Joint, Motion, impute_joints
from motorium.body.coordinate_frames import compute_chest_frame
from motorium.demo.synthetic_person import SYNTHETIC_ACTIONS
from motorium.utils.array_math import normalize, smooth_gaussian
from tests.helpers.oracles import REPOSITORY_ROOT
from tests.helpers.recordings import generate_skeletons, to_motion

_ARMS = ("left_arm", "right_arm")
_HANDS_OPEN = dict.fromkeys(_ARMS, (0.6, 0.3, -0.8, 1, 0.2, 0.4))
_HANDS_CLOSED = dict.fromkeys(_ARMS, (0.65, 0.05, -0.8, 0.85, -0.52, 0.4))
_SALUTE = {"right_arm": (0.55, 0.8, 0.2, -0.15, -0.85, 0.55)}
_ON_CHEST = {"right_arm": (0.5, 0.1, -0.85, -0.15, -0.85, 0.45)}
HAND_ACTIONS = {
    "clap": [(0.7, _HANDS_OPEN), *[(0.3, _HANDS_CLOSED), (0.3, _HANDS_OPEN)] * 2, (0.7, {})],
    "salute": [(0.9, _SALUTE), (0.7, _SALUTE), (0.9, {})],
    "pledge": [(0.9, _ON_CHEST), (0.7, _ON_CHEST), (0.9, {})],
    "wave": SYNTHETIC_ACTIONS["wave"],
}


def generate_hand_motion(action, roll_rad=0.0, is_closed=False, seed=1):
    """Return a motion with the hand points of a Kinect v2, and the true axes of its palms.

    Args:
        roll_rad: The pronation of both hands. It and `is_closed` may be functions of time.

    Returns:
        The motion, and unit vectors (frames, sides, 2, 3) in the chest frame: along the fingers,
        and out of the palm.
    """
    skeletons = generate_skeletons(seed, action, pause=0.3, repertoire=HAND_ACTIONS)
    motion = impute_joints(to_motion(skeletons)).resample(30)
    times, points = motion.times - motion.times[0], smooth_gaussian(motion.points, 1)
    rolls, closures = (
        np.broadcast_to(value(times) if callable(value) else value, times.shape)[:, None]
        for value in (roll_rad, is_closed)
    )
    chest, axes = compute_chest_frame(points), []
    for side, sign in (("LEFT", -1), ("RIGHT", 1)):
        shoulder, elbow, wrist = (
            points[:, Joint[f"{side}_{part}"]] for part in ("SHOULDER", "ELBOW", "WRIST")
        )
        fingers = normalize(wrist - elbow)
        hinge = np.cross(normalize(elbow - shoulder), fingers) - 0.2 * chest[:, 1]
        thumb = normalize(np.cross(hinge, fingers))
        thumb = Rotation.from_rotvec(-sign * rolls * fingers).apply(thumb)
        points[:, Joint[f"{side}_HAND"]] = wrist + 0.08 * fingers
        points[:, Joint[f"{side}_THUMB"]] = wrist + 0.06 * fingers + 0.05 * thumb
        points[:, Joint[f"{side}_HANDTIP"]] = wrist + np.where(closures, 0.08, 0.18) * fingers
        axes.append([fingers, sign * np.cross(thumb, fingers)])
    return Motion(times, points), np.einsum("fax,svfx->fsva", chest, axes)


def write_wrist_profile(directory):
    """Write the humanoid with roll, pitch and yaw joints at each wrist. Return its profile."""
    urdf = ET.parse(REPOSITORY_ROOT / "urdf/humanoid.urdf").getroot()
    profile = yaml.safe_load((REPOSITORY_ROOT / "config/humanoid.yaml").read_text())
    for side, sign in (("left", -1), ("right", 1)):
        forearm = urdf.find(f"link[@name='{side}_forearm']")
        forearm.remove(forearm.findall("collision")[-1])
        parent, joints = f"{side}_wrist", []
        for name, axis, limit in (
            ("roll", "0 0 1", 2.5),
            ("pitch", "0 1 0", 1),
            ("yaw", "1 0 0", 1),
        ):
            link = f"{side}_hand_{name}"
            ET.SubElement(urdf, "link", name=link)
            joint = ET.SubElement(urdf, "joint", name=f"{side}_wrist_{name}", type="revolute")
            ET.SubElement(joint, "parent", link=parent)
            ET.SubElement(joint, "child", link=link)
            ET.SubElement(joint, "axis", xyz=axis)
            bounds = {"lower": f"{-limit}", "upper": f"{limit}"}
            ET.SubElement(joint, "limit", bounds, velocity="6", effort="5")
            parent, joints = link, [*joints, joint.get("name")]
        collision = ET.SubElement(urdf.find(f"link[@name='{parent}']"), "collision")
        ET.SubElement(collision, "origin", xyz="0 0 -0.07")
        ET.SubElement(ET.SubElement(collision, "geometry"), "sphere", radius="0.04")
        rpy = [np.pi / 2 * (1 - sign), np.pi / 2, 0]  # The fingers hang, and the palm faces inward.
        palm = {"link": parent, "xyz": [0, 0, -0.07], "rpy": rpy}
        profile["limbs"][f"{side}_arm"] |= {"wrist": joints, "palm": palm}
        profile["allowed_contacts"].append([f"{side}_forearm", parent])
    ET.ElementTree(urdf).write(directory / "wrists.urdf")
    del profile["hands"]["palms"]
    (directory / "wrists.yaml").write_text(
        yaml.safe_dump(profile | {"urdf": "wrists.urdf"}, sort_keys=False)
    )
    return directory / "wrists.yaml"
