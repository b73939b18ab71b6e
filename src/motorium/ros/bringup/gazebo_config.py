"""Resolution of the Gazebo options against what is installed on this host."""

import os
import shutil
from dataclasses import dataclass
from pathlib import Path

from ament_index_python import get_packages_with_prefixes

from motorium import resources
from motorium.errors import MotoriumError
from motorium.ros.gazebo.bindings import find_gz_modules


@dataclass(frozen=True)
class GazeboConfig:
    """The files and the optional processes of one simulation.

    Attributes:
        bridge_file: The bridged topics. ros_gz_bridge and `gazebo_bridge` read the same format.
    """

    world_file: Path
    bridge_file: Path
    gui: bool = False
    use_ros_gz_bridge: bool = False
    with_scene_node: bool = False


def resolve_gazebo_config(robot: str = "", world: str = "", gui: bool = False) -> GazeboConfig:
    """Check that Gazebo can run, and locate or generate its files.

    Args:
        robot: Path of the robot profile. Empty for the built-in humanoid.
        world: "kitchen" or the path of an SDF file. Empty for a ground plane.

    Raises:
        MotoriumError: Gazebo, the display or the world file is missing.
    """
    if not shutil.which("gz"):
        raise MotoriumError("Gazebo is not installed: 'gz' is not on the PATH.")
    if gui and not (os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY")):
        raise MotoriumError(
            "Gazebo's GUI needs a display, but neither DISPLAY nor WAYLAND_DISPLAY is set;"
            " omit --gui, or launch with gui:=false."
        )
    from motorium.ros.gazebo.sdf_generator import create_simulation_files  # Slow to import.

    world_file, bridge_file = create_simulation_files(robot, has_kitchen=world == "kitchen")
    if world not in ("", "kitchen"):
        world_file = Path(world).expanduser()
    if not world_file.is_file():
        raise MotoriumError(f"World file '{world_file}' does not exist.")
    use_ros_gz_bridge = "ros_gz_bridge" in get_packages_with_prefixes()
    # The kitchen requires `gazebo_scene`. A custom world gets it if the bindings are installed.
    with_scene_node = world == "kitchen" or bool(world and find_gz_modules())
    return GazeboConfig(world_file, bridge_file, gui, use_ros_gz_bridge, with_scene_node)


def build_gazebo_environment(namespace: str = "") -> dict[str, str]:
    """Return environment variables that locate the built-in robot and default to loopback.

    Gazebo is unaware of ROS namespaces, so each namespace gets its own transport partition.
    """
    directories = [os.environ.get("GZ_SIM_RESOURCE_PATH", ""), str(resources.share() / "urdf")]
    environment = {
        "GZ_SIM_RESOURCE_PATH": os.pathsep.join(filter(None, directories)),
        "GZ_IP": os.environ.get("GZ_IP", "127.0.0.1"),
    }
    if suffix := namespace.strip("/").replace("/", "_"):
        environment["GZ_PARTITION"] = f"{os.environ.get('GZ_PARTITION', 'motorium')}_{suffix}"
    return environment
