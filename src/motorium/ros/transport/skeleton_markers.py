"""RViz markers that display the tracked person."""

import numpy as np
from builtin_interfaces.msg import Duration
from geometry_msgs.msg import Point, Vector3
from std_msgs.msg import ColorRGBA, Header
from visualization_msgs.msg import Marker, MarkerArray

from motorium.body import BONES, CORE_JOINT_COUNT, Motion, impute_joints, is_tracked, normalize_pose
from motorium.messages import Observation

_PELVIS_POSITION_M = np.array([0.0, -1.3, 0.92])  # To the robot's right, level with its pelvis.
_BONE_WIDTH_M = 0.03
_JOINT_DIAMETER_M = 0.06
_COLOR = ColorRGBA(r=0.96, g=0.55, b=0.2, a=1.0)


def build_skeleton_markers(observation: Observation, frame_id: str) -> MarkerArray:
    """Return a stick figure with the robot's heading, which expires after 1 s unless replaced."""
    if not is_tracked(observation.points):
        return MarkerArray()
    motion = impute_joints(Motion.from_frames([observation.stamp], [observation.points]))
    positions = normalize_pose(motion)[0, :CORE_JOINT_COUNT] + _PELVIS_POSITION_M
    joints = [Point(x=x, y=y, z=z) for x, y, z in positions.tolist()]
    shapes = [
        (Marker.LINE_LIST, _BONE_WIDTH_M, [joints[joint] for bone in BONES for joint in bone]),
        (Marker.SPHERE_LIST, _JOINT_DIAMETER_M, joints),
    ]
    markers = [
        Marker(
            header=Header(frame_id=frame_id),
            ns="person",
            id=marker_type,
            type=marker_type,
            points=points,
            scale=Vector3(x=size, y=size, z=size),
            color=_COLOR,
            lifetime=Duration(sec=1),
        )
        for marker_type, size, points in shapes
    ]
    return MarkerArray(markers=markers)
