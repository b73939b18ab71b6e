"""Checks of a running robot's mobile base, and of its position in TF."""

from collections.abc import Iterator

import numpy as np
import pinocchio as pin

from motorium.application.robot_check.records import Finding, GraphSnapshot, Level, list_topics
from motorium.robot.model import Robot
from motorium.robot.profile import RobotProfile
from motorium.robot.urdf import build_placement

_TWIST_TYPE_NAMES = ("geometry_msgs/msg/Twist", "geometry_msgs/msg/TwistStamped")  # By `stamped`.
_MAX_POSITION_ERROR_M = 0.05  # A larger error makes the robot miss a cup.
_MAX_ROTATION_ERROR_RAD = 0.05  # The same error at arm's length.


def iter_base_findings(profile: RobotProfile, snapshot: GraphSnapshot) -> Iterator[Finding]:
    """Yield the findings on the base's command and odometry topics, if the robot has a base."""
    if not (base := profile.base):
        return
    types = snapshot.get_subscribed_types(base.cmd_vel)
    if _TWIST_TYPE_NAMES[base.stamped] in types:
        yield Finding(Level.OK, "base", f"{base.cmd_vel} has a subscriber of the profile's type.")
    elif (other_type := _TWIST_TYPE_NAMES[not base.stamped]) in types:
        setting = f"'base.stamped: {str(not base.stamped).lower()}'"
        yield Finding(Level.ERROR, "base", f"{base.cmd_vel} takes {other_type}. Set {setting}.")
    else:
        others = list_topics(snapshot.subscribed_types, *_TWIST_TYPE_NAMES)
        message = (
            f"Nothing subscribes to {base.cmd_vel}. Start the base, or correct or delete 'base'."
            f" Velocity topics: {others}."
        )
        yield Finding(Level.ERROR, "base", message)
    if not snapshot.odometry:
        others = list_topics(snapshot.published_types, "nav_msgs/msg/Odometry")
        message = f"No message on {base.odometry}. Correct 'base.odometry'. Odometry: {others}."
        yield Finding(Level.ERROR, "base", message)


def iter_tf_findings(robot: Robot, snapshot: GraphSnapshot, scene_frame: str) -> Iterator[Finding]:
    """Compare the fixed link's pose in `scene_frame` by TF with that by profile and odometry."""
    if not scene_frame:
        return
    root, odometry = robot.profile.root, snapshot.odometry
    link = root.link if root else robot.urdf.root_link
    expected = build_placement(root.xyz, root.rpy) if root else pin.SE3.Identity()
    if odometry:
        x, y, yaw = odometry.pose
        expected = build_placement((x, y, 0), (0, 0, yaw)) * expected
    [(matrix, frame)] = snapshot.transforms.compute_poses([link], scene_frame)
    actual = pin.SE3(matrix)
    if frame != scene_frame:
        advice = "Let the base publish it"
        if not robot.profile.base:
            advice = f"Run `{_format_publisher(scene_frame, frame, expected * actual.inverse())}`"
        message = (
            f"No transform from {scene_frame} to {link}, so a sensor on the robot cannot place"
            f" people or objects. {advice}, or give sensor_pose."
        )
        yield Finding(Level.WARNING, "TF", message)
        return
    error = expected.actInv(actual)
    distance_m, angle_rad = map(np.linalg.norm, (error.translation, pin.log3(error.rotation)))
    if distance_m <= _MAX_POSITION_ERROR_M and angle_rad <= _MAX_ROTATION_ERROR_RAD:
        yield Finding(Level.OK, "TF", f"{link} is where the profile expects it in {scene_frame}.")
        return
    message = (
        f"{link} is {distance_m:.2f} m and {angle_rad:.2f} rad from where the profile expects it in"
        f" {scene_frame}, so people and objects would be misplaced. Correct 'root' or scene_frame."
    )
    yield Finding(Level.ERROR, "TF", message)


def _format_publisher(parent: str, child: str, placement: pin.SE3) -> str:
    """Return the command that publishes `placement` as a static transform."""
    names = ("x", "y", "z", "roll", "pitch", "yaw")
    values = np.round([*placement.translation, *pin.rpy.matrixToRpy(placement.rotation)], 3)
    options = [f"--{name} {value:g}" for name, value in zip(names, values, strict=True) if value]
    options += [f"--frame-id {parent}", f"--child-frame-id {child}"]
    return f"ros2 run tf2_ros static_transform_publisher {' '.join(options)}"
