"""Generation of the ros2_control configuration from a robot profile."""

import atexit
import xml.etree.ElementTree as ET
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import Any

import yaml

from motorium.parameters.command_limits import LIMITER_PARAMETER_NAME
from motorium.robot.profile import RobotProfile

JOINT_STATE_BROADCASTER = "joint_state_broadcaster"

_DEFAULT_CONTROLLER = "joint_trajectory_controller"  # For a profile that names no controller.
_GRIPPER_PLUGINS = {
    "gripper_command": "position_controllers/GripperActionController",
    "parallel_gripper_command": "parallel_gripper_action_controller/GripperActionController",
}
_UPDATE_RATE_HZ = 200  # Controllers that share a trajectory start within one cycle.


def get_controller_names(profile: RobotProfile) -> list[str]:
    """Return the node names of the controllers of the limbs and of the grippers."""
    grippers = (gripper.controller for gripper in profile.grippers.values())
    return list(dict.fromkeys(map(_get_node_name, (*profile.trajectory_joints, *grippers))))


def build_controller_config(profile: RobotProfile) -> dict[str, Any]:
    """Return the content of a ROS parameter file that applies in any namespace."""
    manager: dict[str, Any] = {
        "update_rate": _UPDATE_RATE_HZ,
        # A controller catches up with a delayed trajectory within one cycle. This limits that
        # step to the URDF's velocity limits, as is the default from Kilted on.
        LIMITER_PARAMETER_NAME: True,
        JOINT_STATE_BROADCASTER: {"type": "joint_state_broadcaster/JointStateBroadcaster"},
    }
    nodes = {"controller_manager": manager}
    for gripper in profile.grippers.values():
        if plugin := _GRIPPER_PLUGINS.get(gripper.interface):
            name = _get_node_name(gripper.controller)
            manager[name] = {"type": plugin}
            nodes[name] = {"joint": next(iter(gripper.open)), "allow_stalling": True}
    for controller, joint_names in profile.trajectory_joints.items():
        name = _get_node_name(controller)
        manager[name] = {"type": "joint_trajectory_controller/JointTrajectoryController"}
        nodes[name] = {
            "joints": list(joint_names),
            "command_interfaces": ["position"],
            "state_interfaces": ["position", "velocity"],
            # A braking trajectory continues from the commanded state. Starting it from the
            # measured state, which lags, would jerk the robot backward.
            "interpolate_from_desired_state": True,
            # From Lyrical on, the default replaces a stamp in the past with the time of arrival.
            "allow_trajectory_replacement": False,
        }
    return {f"/**/{name}": {"ros__parameters": parameters} for name, parameters in nodes.items()}


def write_controller_config(profile: RobotProfile) -> str:
    """Write the configuration to a file that is deleted at process exit, and return its path."""
    with NamedTemporaryFile("w", prefix="motorium_", suffix=".yaml", delete=False) as file:
        yaml.safe_dump(build_controller_config(profile), file)
    atexit.register(Path(file.name).unlink, missing_ok=True)
    return file.name


def build_mock_urdf(profile: RobotProfile) -> str:
    """Return the profile's URDF with its hardware replaced by a mock that starts at home.

    The mock's default, all joints at zero, is a collision on many robots.
    """
    from motorium.robot.urdf import UrdfDocument  # Slow to import.

    urdf = UrdfDocument.read(profile.urdf)
    urdf.element[:] = [element for element in urdf.element if element.tag != "ros2_control"]
    system = ET.SubElement(urdf.element, "ros2_control", name="mock", type="system")
    hardware = ET.SubElement(system, "hardware")
    ET.SubElement(hardware, "plugin").text = "mock_components/GenericSystem"
    ET.SubElement(hardware, "param", name="calculate_dynamics").text = "true"
    for name in sorted(urdf.moving_joints - urdf.mimic_sources.keys()):
        joint = ET.SubElement(system, "joint", name=name)
        ET.SubElement(joint, "command_interface", name="position")
        state = ET.SubElement(joint, "state_interface", name="position")
        position = profile.get_home_position(name, urdf.get_position_limits(name))
        ET.SubElement(state, "param", name="initial_value").text = repr(position)
        ET.SubElement(joint, "state_interface", name="velocity")
    return str(urdf)


def _get_node_name(controller: str) -> str:
    return controller.rpartition("/")[2] or _DEFAULT_CONTROLLER
