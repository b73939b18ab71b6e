"""The five stages, with a robot simulated in Gazebo."""

from launch import LaunchDescription

from motorium.ros.bringup.launch_actions import (
    build_launch_description,
    declare_argument,
    declare_replay_arguments,
)
from motorium.ros.bringup.process_graph import Body


def generate_launch_description() -> LaunchDescription:
    arguments = [
        declare_argument("gui", True, "Open the Gazebo GUI."),
        declare_argument("world", "", "kitchen, or an SDF file with the robot. Empty for a floor."),
        *declare_replay_arguments(),
    ]
    return build_launch_description(arguments, Body.GAZEBO)
