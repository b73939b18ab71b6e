"""Generates BVH text for one synthetic figure, in the conventions of various exporters."""

import numpy as np
from scipy.spatial.transform import Rotation

# Each scheme names the hips and the head, then the left clavicle, arm and leg. "+" is a space.
NAMING_SCHEMES = {
    "cmu": "Hips Head LeftShoulder LeftArm LeftForeArm LeftHand LeftUpLeg LeftLeg LeftFoot",
    "mixamo": "mixamorig:Hips mixamorig:Head mixamorig:LeftShoulder mixamorig:LeftArm"
    " mixamorig:LeftForeArm mixamorig:LeftHand mixamorig:LeftUpLeg mixamorig:LeftLeg"
    " mixamorig:LeftFoot",
    "rokoko": "Hips Head LeftShoulder LeftArm LeftForeArm LeftHand LeftThigh LeftShin LeftFoot",
    "xsens": "Hips Head LeftCollar LeftShoulder LeftElbow LeftWrist LeftHip LeftKnee LeftAnkle",
    "bandai": "Hips Head Shoulder_L UpperArm_L LowerArm_L Hand_L UpperLeg_L LowerLeg_L Foot_L",
    "biped": "Bip01+Pelvis Bip01+Head Bip01+L+Clavicle Bip01+L+UpperArm Bip01+L+Forearm"
    " Bip01+L+Hand Bip01+L+Thigh Bip01+L+Calf Bip01+L+Foot",
    "unreal": "pelvis head clavicle_l upperarm_l lowerarm_l hand_l thigh_l calf_l foot_l",
    "daz": "hip head lCollar lShldrBend lForearmBend lHand lThighBend lShin lFoot",
    "smpl": "m_avg_Pelvis m_avg_Head m_avg_L_Collar m_avg_L_Shoulder m_avg_L_Elbow m_avg_L_Wrist"
    " m_avg_L_Hip m_avg_L_Knee m_avg_L_Ankle",
    "rigify": "DEF-spine DEF-spine.006 DEF-shoulder.L DEF-upper_arm.L DEF-forearm.L DEF-hand.L"
    " DEF-thigh.L DEF-shin.L DEF-foot.L",
    "mocopi": "root head l_shoulder l_up_arm l_low_arm l_hand l_up_leg l_low_leg l_foot",
    "acclaim": "root head lclavicle lhumerus lradius lwrist lfemur ltibia lfoot",
    "maya": "Hips_JNT Head_JNT Clavicle_L_JNT Arm_L_JNT Elbow_L_JNT Wrist_L_JNT Leg_L_JNT"
    " Knee_L_JNT Ankle_L_JNT",
    "kinect": "SpineBase Head CollarLeft ShoulderLeft ElbowLeft WristLeft HipLeft KneeLeft"
    " AnkleLeft",
}
# Parent index and offset in meters, with x forward, y left and z up. The right side is mirrored.
_LEFT_BONES = [
    (0, (0, 0.04, 0.42)),
    (2, (0, 0.14, 0.02)),
    (3, (0, 0.28, 0)),
    (4, (0, 0.25, 0)),
    (0, (0, 0.1, -0.05)),
    (6, (0, 0, -0.42)),
    (7, (0, 0, -0.41)),
]
_RIGHT_BONES = [(parent and parent + 7, (x, -y, z)) for parent, (x, y, z) in _LEFT_BONES]
_BONES = [(None, (0, 0, 0)), (0, (0, 0, 0.6)), *_LEFT_BONES, *_RIGHT_BONES]
PARENTS, OFFSETS_M = zip(*_BONES, strict=True)
ROOT_POSITION_M = (0, 0, 0.9)
BONE_INDEX_BY_JOINT = {
    f"{side}_{name}": index
    for side, start in (("left", 3), ("right", 10))
    for index, name in enumerate(["shoulder", "elbow", "wrist", "hip", "knee", "ankle"], start)
}


def get_bone_names(scheme):
    hips, head, *left_names = (name.replace("+", " ") for name in NAMING_SCHEMES[scheme].split())
    if scheme == "unreal":
        return [hips, head, *left_names, *(name[:-1] + "r" for name in left_names)]
    markers = [("Left", "Right"), ("_L", "_R"), (" L ", " R "), (".L", ".R"), ("l", "r")]
    left, right = next(pair for pair in markers if all(pair[0] in name for name in left_names))
    return [hips, head, *left_names, *(name.replace(left, right, 1) for name in left_names)]


def generate_rotations(frame_count, seed=0):
    """Return rotation vectors, shape (frame_count, bone_count, 3), of a smooth upright motion."""
    rng = np.random.default_rng(seed)
    start, drift = rng.uniform(-1, 1, (2, len(PARENTS), 3))
    rotations = 0.25 * start + 0.005 * drift * np.arange(frame_count)[:, None, None]
    rotations[:, [3, 10], 0] += [-1.2, 1.2]  # The arms point down.
    return rotations


def compute_positions(rotations):
    """Compute reference bone positions with SciPy, shape (frame_count, bone_count, 3)."""
    positions, orientations = [], []
    for bone, (parent, offset) in enumerate(_BONES):
        local_rotation = Rotation.from_rotvec(rotations[:, bone])
        if parent is None:
            orientations.append(local_rotation)
            positions.append(np.tile(ROOT_POSITION_M, (len(rotations), 1)))
        else:
            orientations.append(orientations[parent] * local_rotation)
            positions.append(positions[parent] + orientations[parent].apply(offset))
    return np.stack(positions, axis=1)


def format_bvh(rotations, names=None, unit_m=0.01, up_axis="y", order="ZXY", position_mode=""):
    """Return the BVH text.

    A `position_mode` gives every joint six channels, which "replace" or "add" to its offset.
    """
    names = names or get_bone_names("cmu")
    lines, columns = ["HIERARCHY"], []
    axes = np.roll(np.eye(3), "zxy".index(up_axis[-1]), axis=0)
    axes = Rotation.from_euler("x", np.pi).apply(axes) if up_axis[0] == "-" else axes

    def append_bone(bone):
        offset = axes @ OFFSETS_M[bone] / unit_m
        is_root = PARENTS[bone] is None
        channels = [f"{axis}position" for axis in "XYZ"] if is_root or position_mode else []
        if is_root:
            columns.append(np.tile(axes @ ROOT_POSITION_M / unit_m, (len(rotations), 1)))
        elif position_mode:
            columns.append(np.tile(offset * (position_mode == "replace"), (len(rotations), 1)))
        columns.append(Rotation.from_rotvec(rotations[:, bone] @ axes.T).as_euler(order, True))
        channels += [f"{axis}rotation" for axis in order]
        lines.extend([f"{'ROOT' if is_root else 'JOINT'} {names[bone]}", "{"])
        lines.append("OFFSET " + " ".join(map(str, offset)))
        lines.append(f"CHANNELS {len(channels)} {' '.join(channels)}")
        for child in (child for child, parent in enumerate(PARENTS) if parent == bone):
            append_bone(child)
        if bone not in PARENTS:
            lines.extend(["End Site", "{", "OFFSET 0 0 0", "}"])
        lines.append("}")

    append_bone(0)
    lines += ["MOTION", f"Frames: {len(rotations)}", "Frame Time: 0.04"]
    lines += [" ".join(f"{value:.6f}" for value in row) for row in np.hstack(columns)]
    return "\n".join(lines) + "\n"
