"""Recordings of Kinect v1 and OpenNI, as other trackers would report them.

Hips, shoulders and head are moved to that tracker's joint definitions, and only its joints are
kept. Its noise is not simulated.
"""

from dataclasses import dataclass

import numpy as np

from motorium.body import Joint, Motion, impute_joints
from motorium.body.coordinate_frames import compute_chest_frame
from motorium.ingestion import PersonSelector
from motorium.trackers.joint_layout import get_axes_rotation, get_builtin_layouts
from motorium.utils.array_math import FloatArray, compute_norm, normalize

REFERENCE_SHOULDER_WIDTH_M = 0.34  # All other lengths here are scaled in proportion.
NOSE_OFFSET_M = 0.11  # In front of the head.
NECK_OFFSET_M = 0.05  # Above the Kinect's neck.
EAR_DISTANCE_M = 0.15


@dataclass(frozen=True)
class BodyModel:
    """A tracker's joint definitions, for a person with REFERENCE_SHOULDER_WIDTH_M.

    Attributes:
        hip_drop_m: Distance of the hips below the Kinect's, which are at the waist.
        hip_width_m: Distance between the hips.
        head_height_m: Height above the shoulders of the head, or else of the ears.
        head_forward_m: Distance of that point in front of the Kinect's head.
    """

    hip_drop_m: float
    hip_width_m: float
    head_height_m: float
    head_forward_m: float


_SURFACE_MODEL = BodyModel(0.11, 0.22, 0.16, -0.04)  # Measured on MediaPipe's landmarks.
_RIG_MODEL = BodyModel(0.08, 0.18, 0.15, -0.03)  # The head is the joint at the top of the neck.
BODY_MODELS = {
    "vnect_21": BodyModel(0.09, 0.22, 0.20, -0.02),
    "mediapipe_33": _SURFACE_MODEL,
    "coco_17": _SURFACE_MODEL,
    "h36m_17": BodyModel(0.06, 0.26, 0.27, -0.02),
    "kinect_v2_25": BodyModel(0.10, 0.15, 0.25, -0.03),
    "azure_32": _RIG_MODEL,
    "zed_18": _SURFACE_MODEL,
    "zed_34": _RIG_MODEL,
    "zed_38": BodyModel(0.08, 0.18, 0.18, -0.03),
    "smpl_24": BodyModel(0.13, 0.13, 0.16, -0.01),
}


def convert_to_layout(motion: Motion, layout_name: str) -> tuple[FloatArray, FloatArray]:
    """Return the times, and the positions in the layout's joint order, axes and unit.

    The positions have shape (frame_count, joint_count, 3).
    """
    model = BODY_MODELS[layout_name]
    layout = get_builtin_layouts()[layout_name]
    motion = impute_joints(motion)
    points = motion.points
    shoulder_widths = compute_norm(points[:, Joint.LEFT_SHOULDER] - points[:, Joint.RIGHT_SHOULDER])
    scale = np.median(shoulder_widths) / REFERENCE_SHOULDER_WIDTH_M
    forward, left, up = compute_chest_frame(points).swapaxes(0, 1) * scale
    neck = points[:, Joint.NECK]
    head = (
        neck
        + scale * model.head_height_m * normalize(points[:, Joint.HEAD] - neck)
        + model.head_forward_m * forward
    )
    hip_axis = scale * normalize(points[:, Joint.LEFT_HIP] - points[:, Joint.RIGHT_HIP])
    points[:, Joint.PELVIS] -= model.hip_drop_m * up
    points[:, Joint.HEAD] = head
    points[:, Joint.NOSE] = head + NOSE_OFFSET_M * forward
    points[:, Joint.NECK] += NECK_OFFSET_M * up
    for side, factor in (("LEFT", 0.5), ("RIGHT", -0.5)):
        hip_offset = factor * model.hip_width_m * hip_axis
        points[:, Joint[f"{side}_HIP"]] = points[:, Joint.PELVIS] + hip_offset
        points[:, Joint[f"{side}_EAR"]] = head + factor * EAR_DISTANCE_M * left
    if layout_name == "mediapipe_33":  # Its world landmarks are hip-centred.
        points -= points[:, Joint.PELVIS, None].copy()
    # A joint without a canonical name is ignored on input, so any position will do for it.
    positions = points[:, [Joint[name.upper() or "SPINE"] for name in layout.canonical_names]]
    return motion.times, positions @ get_axes_rotation(layout.axes) / layout.meters_per_unit


def simulate_tracker(motion: Motion, layout_name: str) -> Motion:
    """Return `motion` as ingested from a tracker, or unchanged if `layout_name` is empty."""
    if not layout_name:
        return motion
    selector = PersonSelector(person_timeout=1.0)
    times, positions = convert_to_layout(motion, layout_name)
    skeletons = map(get_builtin_layouts()[layout_name].build_skeleton, times.tolist(), positions)
    frames = map(selector.process_skeleton, skeletons)
    return Motion.from_frames(times, [frame.points for frame in frames if frame])
