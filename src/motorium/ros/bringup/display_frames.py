"""The TF frames that RViz needs to draw any robot. Its slow imports are lazy."""

from motorium.robot.profile import LinkMount, RobotProfile
from motorium.ros import topics


def load_display_model(profile: RobotProfile) -> tuple[str, str]:
    """Return the root frame's name, and the URDF for a simulation.

    A simulation reports only the commanded joints, so the others are locked in that URDF.
    """
    from motorium.robot.model import Robot

    urdf = Robot(profile).urdf
    return urdf.root_link, str(urdf)


def format_root_transform(root: LinkMount) -> tuple[str, ...]:
    """Return the arguments of static_transform_publisher that add the root frame to a robot's TF.

    The frame is a child of the root link, which may have a parent already.
    """
    import pinocchio as pin

    from motorium.robot.urdf import ROOT_LINK, build_placement

    pose = pin.SE3ToXYZQUAT(build_placement(root.xyz, root.rpy).inverse()).tolist()
    options = dict(zip(("x", "y", "z", "qx", "qy", "qz", "qw"), map(str, pose), strict=True))
    options |= {"frame-id": root.link, "child-frame-id": ROOT_LINK}
    return tuple(text for name, value in options.items() for text in (f"--{name}", value))


def lacks_tf(driver: str) -> bool:
    """Return whether the robot of `driver` has no `joint_states` of its own, and so no TF."""
    from motorium.drivers.driver_config import DriverConfig

    return DriverConfig.load(driver).state_topic.lstrip("/") != topics.JOINT_STATES.name
