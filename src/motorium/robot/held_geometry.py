"""The obstacle and the collision shapes of a held object."""

import math

import numpy as np
import pinocchio as pin

from motorium.robot.model import Robot
from motorium.robot.pinocchio_compat import coal, create_geometry_object, get_parent_joint
from motorium.robot.safety_margins import GRASP_RADIUS_M
from motorium.scene.obstacle_selection import SUPPORT_TOLERANCE_M
from motorium.scene.obstacles import Attachment, Obstacle
from motorium.utils.array_math import FloatArray

_MIN_HEIGHT_M = 0.005  # Remains of an object that is flatter than SUPPORT_TOLERANCE_M.


def create_held_obstacle(
    name: str, size: FloatArray, link: str, center: FloatArray, up_axis: FloatArray
) -> Obstacle:
    """Create the obstacle of a held object. `center` and `up_axis` are in the frame of `link`.

    `center` is limited to GRASP_RADIUS_M, since a farther one comes from a late detection.
    """
    center = center * GRASP_RADIUS_M / max(GRASP_RADIUS_M, math.hypot(*center))
    attachment = Attachment(link, tuple(center.tolist()), tuple(up_axis.tolist()))
    return Obstacle(name, tuple(-size / 2), tuple(size / 2), attachment=attachment)


def create_held_shape(robot: Robot, held: Obstacle, omit_underside: bool) -> pin.GeometryObject:
    """Create the upright cylinder around a held box, which contains it at any yaw.

    Args:
        omit_underside: Raise the bottom by SUPPORT_TOLERANCE_M, for checks against a support.
    """
    assert held.attachment
    width, depth, height = held.size
    bottom = -height / 2 + (SUPPORT_TOLERANCE_M if omit_underside else 0.0)
    top = max(height / 2, bottom + _MIN_HEIGHT_M)
    up_axis = np.array(held.attachment.up_axis)
    rotation = pin.Quaternion.FromTwoVectors(np.eye(3)[2], up_axis).matrix()
    placement = pin.SE3(rotation, held.attachment.center + up_axis * (top + bottom) / 2)
    frame = robot.model.frames[robot.model.getFrameId(held.attachment.link, pin.FrameType.BODY)]
    cylinder = coal.Cylinder(math.hypot(width, depth) / 2, top - bottom)
    name = f"held_{held.attachment.link}_{omit_underside}"
    return create_geometry_object(
        name, cylinder, frame.placement * placement, get_parent_joint(frame)
    )
