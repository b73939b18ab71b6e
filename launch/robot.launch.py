"""The five stages for a physical robot. They start slow, and disabled until `enable` is called."""

from launch import LaunchDescription

from motorium.ros.bringup.launch_actions import (
    build_launch_description,
    declare_argument,
    declare_parameter_argument,
)


def generate_launch_description() -> LaunchDescription:
    arguments = [
        declare_argument(
            "body",
            "external",
            "external: the robot's controllers are already running. ros2_control: start them from"
            " the URDF. builtin: a dry run on the kinematic controller.",
            choices=["external", "ros2_control", "builtin"],
        ),
        declare_parameter_argument("driver", "trajectory_streamer"),
        declare_argument("controllers", "", "ros2_control parameter file. Empty to generate one."),
        declare_argument("use_mock_hardware", False, "Replace ros2_control's hardware by a mock."),
        declare_argument(
            "joint_trajectory_topic",
            "joint_trajectory_controller/joint_trajectory",
            "The controller's topic, unless the profile names controllers. Ignored with builtin.",
        ),
        declare_argument("joint_states_topic", "joint_states", "Topic of the measured joints."),
        declare_parameter_argument("speed", "trajectory_generation"),
    ]
    return build_launch_description(arguments)
