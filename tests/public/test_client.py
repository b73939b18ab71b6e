"""The signatures of `Client` and `Goal`, the callbacks' value types, and the topics.

These tests import rclpy but create no node.
"""

import inspect
from dataclasses import fields
from importlib.util import find_spec
from typing import get_args, get_type_hints

import pytest

import motorium
from tests.helpers.recordings import skip_unless

skip_unless(
    find_spec("rclpy") and find_spec("motorium_interfaces"),
    "ROS 2 and motorium_interfaces are not sourced; use `make test`",
)
pytestmark = pytest.mark.ros

# The leading parameters of each method, in order. More may follow.
PARAMETERS_BY_METHOD = {
    "__init__": "namespace timeout ros_arguments",
    "close": "",
    "teach": "name duration takes countdown span wait",
    "perform": "action speed repeat mirror object wait keep_tempo amplitude",
    "stop": "",
    "enable": "",
    "get": "name",
    "set": "",
    "set_state": "name active",
    "listen": "topic callback",
    "wait_until_ready": "timeout",
    "wait_for_objects": "timeout",
    "wait_for_action": "timeout",
    "on_teaching": "callback",
}
FIELDS_BY_CALLBACK = {
    "on_event": "kind action start end announced confidence object place",
    "on_guess": "stamp action confidence candidates",
    "on_observation": "stamp points restart objects hip_centred",
    "on_expectation": "kind name step object confidence seen remaining",
    "on_status": "ticket action progress done error_code message interim steps step",
    "on_joint_state": "stamp joint_names positions velocities",
    "on_trajectory": "joint_names times positions velocities",
    "on_objects": "stamp names positions sizes",
}
TYPES_BY_TOPIC = {
    "skeleton": "motorium_interfaces/Skeleton",
    "joint_states": "sensor_msgs/JointState",
    "objects": "motorium_interfaces/Objects",
    "environment": "motorium_interfaces/EnvironmentState",
    "odom": "nav_msgs/Odometry",
    "grip": "motorium_interfaces/Grip",
    "cmd_vel": "geometry_msgs/Twist",
    "grasp": "motorium_interfaces/Grip",
    "joint_trajectory": "trajectory_msgs/JointTrajectory",
    "action_event": "motorium_interfaces/ActionEvent",
    "expectation": "motorium_interfaces/Expectation",
    "action_guess": "motorium_interfaces/ActionGuess",
    "performance": "motorium_interfaces/MotionStatus",
    "ready": "std_msgs/Bool",
    "gate_state": "motorium_interfaces/GateState",
    "diagnostics": "diagnostic_msgs/DiagnosticArray",
    "person_markers": "visualization_msgs/MarkerArray",
}


def get_callback_value_type(method):
    callback_type = get_type_hints(getattr(motorium.Client, method))["callback"]
    [value_type], _ = get_args(callback_type)
    return value_type


@pytest.mark.parametrize("method", PARAMETERS_BY_METHOD)
def test_client_parameter_names(method):
    parameters = inspect.signature(getattr(motorium.Client, method)).parameters.values()
    _, *names = (item.name for item in parameters if item.kind is not item.VAR_POSITIONAL)
    expected = PARAMETERS_BY_METHOD[method].split()
    assert names[: len(expected)] == expected


@pytest.mark.parametrize("method", ["teach", "perform"])
def test_goal_attributes(method):
    goal_class = get_type_hints(getattr(motorium.Client, method))["return"]
    assert set(dir(goal_class)) >= {"wait", "follow", "cancel", "done", "progress", "step"}
    assert "result" in {*dir(goal_class), *goal_class.__init__.__code__.co_names}


@pytest.mark.parametrize("method", FIELDS_BY_CALLBACK)
def test_callback_value_fields(method):
    names = {field.name for field in fields(get_callback_value_type(method))}
    assert names >= set(FIELDS_BY_CALLBACK[method].split())


def test_status_error_codes_match_the_perform_action():
    from motorium_interfaces.action import Perform

    codes = get_type_hints(get_callback_value_type("on_status"))["error_code"]
    assert len(codes) >= 12
    assert all(getattr(Perform.Result, code.name) == code for code in codes)


def test_topic_names_and_types():
    topic_class = get_type_hints(motorium.Client.listen)["topic"]
    types_by_topic = {}
    for topic in vars(inspect.getmodule(topic_class)).values():
        if isinstance(topic, topic_class):
            name, message_class, *_ = (getattr(topic, field.name) for field in fields(topic))
            package = message_class.__module__.partition(".")[0]
            types_by_topic[name] = f"{package}/{message_class.__name__}"
    assert types_by_topic.items() >= TYPES_BY_TOPIC.items()
