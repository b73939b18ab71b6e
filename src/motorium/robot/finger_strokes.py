"""The motion of the finger links during a gripper's stroke, which the locked model omits."""

from collections.abc import Mapping

import numpy as np
import pinocchio as pin

from motorium.robot.profile import GripperConfig, RobotProfile
from motorium.robot.urdf import UrdfDocument

# For each finger link, its placements during the stroke, relative to its own frame at home.
type FingerStroke = dict[str, list[pin.SE3]]

_SAMPLE_COUNT = 9  # A finger of 10 cm that turns by 90 degrees leaves their hull by 0.5 mm.


def sample_finger_strokes(
    profile: RobotProfile, urdf: UrdfDocument, home_positions: Mapping[str, float]
) -> list[FingerStroke]:
    """Sample each gripper's stroke from `open` to `closed`. No joint of `urdf` may be locked."""
    if not profile.grippers:
        return []
    model = urdf.build_model()
    return [_sample_stroke(g, urdf, model, home_positions) for g in profile.grippers.values()]


def _sample_stroke(
    gripper: GripperConfig,
    urdf: UrdfDocument,
    model: pin.Model,
    home_positions: Mapping[str, float],
) -> FingerStroke:
    data = model.createData()
    links = {f.name: i for i, f in enumerate(model.frames) if f.type == pin.FrameType.BODY}

    def place_links(finger_positions: Mapping[str, float]) -> list[pin.SE3]:
        positions = {**home_positions, **urdf.add_mimic_positions(finger_positions)}
        pin.framesForwardKinematics(model, data, np.array([positions[n] for n in model.names[1:]]))
        return [data.oMf[frame_id].copy() for frame_id in links.values()]

    ends = [[end[joint] for joint in gripper.open] for end in (gripper.open, gripper.closed)]
    poses = np.linspace(ends[0], ends[1], _SAMPLE_COUNT).tolist()
    samples = [place_links(dict(zip(gripper.open, pose, strict=True))) for pose in poses]
    stroke = {
        link: [home.actInv(placement) for placement in placements]
        for link, home, *placements in zip(links, place_links({}), *samples, strict=True)
    }
    return {link: offsets for link, offsets in stroke.items() if offsets[0] != offsets[-1]}
