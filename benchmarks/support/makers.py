"""The files that makers publish for their robots, in their own ROS packages."""

import os
from pathlib import Path
from typing import NamedTuple


class MakerFiles(NamedTuple):
    """The inputs of `motorium robot init`. A path starts with its package, and may be a pattern.

    Attributes:
        substitutions: For each `${NAME}` in `controllers`, as the maker's launch file sets it.
    """

    urdf: str
    srdf: str
    joint_limits: str
    controllers: tuple[str, ...]
    xacro_arguments: tuple[str, ...] = ()
    substitutions: tuple[tuple[str, str], ...] = ()


MAKER_FILES = {
    "talos": MakerFiles(
        "talos_description/robots/talos_full_v2.urdf.xacro",
        "talos_moveit_config/config/talos.srdf",
        "talos_moveit_config/config/joint_limits.yaml",
        ("talos_controller_configuration/config/joint_trajectory_controllers/*.yaml",),
        ("test:=false", "foot_collision:=default", "head_type:=default", "flexibility:=False"),
    ),
    "tiago": MakerFiles(
        "tiago_description/robots/tiago.urdf.xacro",
        "tiago_moveit_config/config/srdf/tiago.srdf.xacro",
        "tiago_moveit_config/config/joint_limits.yaml",
        (
            "tiago_controller_configuration/config/arm_controller.yaml",
            "tiago_controller_configuration/config/head_controller.yaml",
            "tiago_controller_configuration/config/torso_controller.yaml",
            "pal_gripper_controller_configuration/config/gripper_controller.yaml",
        ),
        ("end_effector:=pal-gripper",),
        (("EE_SIDE_PREFIX", "gripper"),),
    ),
    "openarm": MakerFiles(
        "openarm_description/urdf/openarm.urdf.xacro",
        "openarm_bimanual_moveit_config/config/openarm_v2.0/openarm_bimanual.srdf",
        "openarm_bimanual_moveit_config/config/openarm_v2.0/joint_limits.yaml",
        ("openarm_bringup/config/controllers/openarm_bimanual_controllers.yaml",),
    ),
}


def find_shared_paths(*patterns: str) -> list[Path]:
    """Return the matches of `patterns` in the `share` directories of the sourced ROS workspaces."""
    prefixes = filter(None, os.environ.get("AMENT_PREFIX_PATH", "").split(os.pathsep))
    directories = [Path(prefix, "share") for prefix in prefixes]
    matches = ([sorted(d.glob(pattern)) for d in directories] for pattern in patterns)
    return [path for paths in matches for path in next(filter(None, paths), [])]
