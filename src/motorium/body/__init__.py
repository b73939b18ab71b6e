"""The human skeleton model: seconds and meters, right-handed with z up, NaN for missing joints."""

from motorium.body.coordinate_frames import compute_heading_frame, normalize_pose
from motorium.body.joint_imputation import impute_joints
from motorium.body.limbs import LIMB_SEGMENTS, compute_limb_directions
from motorium.body.skeleton import (
    BONES,
    CORE_JOINT_COUNT,
    MIRROR_INDICES,
    PARENT_INDICES,
    Joint,
    Motion,
    find_joint,
    mirror_points,
    normalize_joint_name,
)
from motorium.body.tracking_validation import (
    is_frame_tracked,
    is_hip_centred,
    is_tracked,
    is_upright,
    is_visible,
)

__all__ = [
    "BONES",
    "CORE_JOINT_COUNT",
    "LIMB_SEGMENTS",
    "MIRROR_INDICES",
    "PARENT_INDICES",
    "Joint",
    "Motion",
    "compute_heading_frame",
    "compute_limb_directions",
    "find_joint",
    "impute_joints",
    "is_frame_tracked",
    "is_hip_centred",
    "is_tracked",
    "is_upright",
    "is_visible",
    "mirror_points",
    "normalize_joint_name",
    "normalize_pose",
]
