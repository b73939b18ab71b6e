"""The five stages, with a recording as input and the kinematic controller as the robot."""

from launch import LaunchDescription

from motorium.ros.bringup import launch_actions
from motorium.ros.bringup.process_graph import Body


def generate_launch_description() -> LaunchDescription:
    objects = launch_actions.declare_parameter_argument("objects", "kinematic_controller")
    arguments = [*launch_actions.declare_replay_arguments(), objects]
    return launch_actions.build_launch_description(arguments, Body.BUILTIN)
