"""The findings of `robot check` on snapshots of a graph."""

from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest

from motorium.application.robot_check import check_robot
from motorium.application.robot_check.records import ControllerStatus, GraphSnapshot, Level
from motorium.messages import JointState, Odometry
from motorium.robot.model import Robot
from motorium.robot.profile import GripperConfig
from motorium.trackers.transform_tree import TransformTree

TWIST = "geometry_msgs/msg/Twist"
GRIPPER_FEEDBACK = "control_msgs/action/GripperCommand_FeedbackMessage"


def create_states(robot, period_s=0.02, clock_rate=1.0, joint_count=None, **positions):
    pose = np.array([positions.get(name, 0.0) for name in robot.joint_names])[:joint_count]
    names, times = robot.joint_names[:joint_count], np.arange(0, 2, period_s)
    return [(100 + t, JointState(7 + clock_rate * t, names, pose, 0 * pose)) for t in times]


def create_transforms(child, x):
    tree, rotation = TransformTree(), SimpleNamespace(x=0, y=0, z=0, w=1)
    transform = SimpleNamespace(translation=SimpleNamespace(x=x, y=0, z=0), rotation=rotation)
    header = SimpleNamespace(frame_id="odom")
    tree.add_transform(SimpleNamespace(header=header, child_frame_id=child, transform=transform))
    return tree


def create_controllers(robot, is_active=True, **parameters):
    defaults = {"joints": list(robot.joint_names), "interpolate_from_desired_state": True}
    return {"": ControllerStatus("/r/arms", is_active, defaults | parameters)}


@pytest.fixture
def snapshot(robot):
    """A robot in the namespace /r that matches its profile."""
    return GraphSnapshot(
        duration_s=2.0,
        joint_states=create_states(robot),
        joint_state_sources=["/r/driver"],
        controllers=create_controllers(robot),
        subscribed_types={"/r/cmd_vel": {TWIST}},
        published_types={"/r/grip": {"motorium_interfaces/msg/Grip"}},
        odometry=Odometry(0.0, np.array([2.0, 0, 0]), np.zeros(3)),
        transforms=create_transforms(robot.urdf.root_link, 2.0),
        namespace="/r",
    )


def find_problems(robot, snapshot):
    return [f for f in check_robot(robot, snapshot, "odom") if f.level is not Level.OK]


def test_matching_robot_has_no_problem(robot, snapshot):
    assert find_problems(robot, snapshot) == []


@pytest.mark.parametrize(
    ("field", "create_value", "level", "text"),
    [
        ("joint_states", lambda _: [], "error", "No message on joint_states"),
        ("joint_states", lambda r: create_states(r, joint_count=-1), "error", "of right_knee"),
        ("joint_states", lambda r: create_states(r, 0.6), "error", "0.60 s > 0.5 s"),
        ("joint_states", lambda r: create_states(r, 0.1), "warning", "10 Hz < 20 Hz"),
        ("joint_states", lambda r: create_states(r, clock_rate=0), "error", "do not advance"),
        ("joint_states", lambda r: create_states(r, clock_rate=0.5), "warning", "0.50 times"),
        ("joint_states", lambda r: create_states(r, left_elbow=9), "error", "position limits"),
        ("controllers", lambda _: {}, "error", "No controller subscribes"),
        ("controllers", lambda r: create_controllers(r, False), "error", "arms active`"),
        ("controllers", lambda r: create_controllers(r, joints=["a"]), "error", "are [a]"),
        (
            "controllers",
            lambda r: create_controllers(r, joints=[*r.joint_names, "a"]),
            "error",
            "lacks one of its joints",
        ),
        (
            "controllers",
            lambda r: create_controllers(r, interpolate_from_desired_state=False),
            "warning",
            "Set interpolate_from_desired_state: true",
        ),
        (
            "controllers",
            lambda r: create_controllers(r, allow_trajectory_replacement=True),
            "warning",
            "Set allow_trajectory_replacement: false",
        ),
        ("manager_parameters", lambda _: {"enforce_command_limits": False}, "warning", "enforce"),
        (
            "subscribed_types",
            lambda _: {"/r/cmd_vel": {f"{TWIST}Stamped"}},
            "error",
            "stamped: true",
        ),
        ("subscribed_types", lambda _: {"/drive": {TWIST}}, "error", "Velocity topics: /drive"),
        ("published_types", lambda _: {}, "warning", "No driver publishes grip"),
        ("transforms", lambda _: TransformTree(), "warning", "No transform from odom"),
        ("transforms", lambda r: create_transforms(r.urdf.root_link, 1.0), "error", "is 1.00 m"),
    ],
)
def test_each_fault_gives_one_finding(robot, snapshot, field, create_value, level, text):
    [finding] = find_problems(robot, replace(snapshot, **{field: create_value(robot)}))
    assert finding.level == level
    assert text in finding.message


@pytest.mark.parametrize(
    ("manager_parameters", "is_declared", "expected_levels"),
    [
        ({"enforce_command_limits": False}, False, [Level.ERROR]),
        ({}, False, [Level.ERROR]),
        ({"enforce_command_limits": True}, False, []),
        ({"enforce_command_limits": False}, True, []),
    ],
)
def test_remote_controller_needs_a_limiter(
    robot, snapshot, manager_parameters, is_declared, expected_levels
):
    controllers = {"": replace(snapshot.controllers[""], is_remote=True)}
    snapshot = replace(snapshot, controllers=controllers, manager_parameters=manager_parameters)
    robot = Robot(replace(robot.profile, controller_limits_speed=is_declared))
    assert [finding.level for finding in find_problems(robot, snapshot)] == expected_levels


@pytest.fixture
def simulation_snapshot(robot):
    """`motorium up --namespace r` with the built-in body, which has no odometry without objects."""
    return GraphSnapshot(
        duration_s=2.0,
        joint_states=create_states(robot),
        joint_state_sources=["/r/kinematic_controller"],
        published_types={"/r/simulated/cmd_vel": {TWIST}},
        namespace="/r",
    )


def test_simulation_gives_one_warning_and_no_error(robot, simulation_snapshot):
    [finding] = find_problems(robot, simulation_snapshot)
    assert finding.level is Level.WARNING
    assert "simulation" in finding.message


@pytest.mark.parametrize(
    "changes",
    [
        {"joint_state_sources": ["/r/driver", "/r/kinematic_controller"]},
        {"controllers": {"": ControllerStatus("/r/arms")}},
        {"published_types": {"/other/simulated/cmd_vel": {TWIST}}},
        {"published_types": {"/r/simulated/cmd_vel": set()}},  # The topic has only a subscriber.
    ],
)
def test_simulation_does_not_hide_the_errors_of_a_robot(robot, simulation_snapshot, changes):
    findings = find_problems(robot, replace(simulation_snapshot, **changes))
    assert (Level.ERROR, "base") in [(finding.level, finding.subject) for finding in findings]


def test_displaced_uncommanded_joint_and_wrong_gripper_type_are_reported(robot, snapshot):
    limbs = {name: limb for name, limb in robot.profile.limbs.items() if name != "left_leg"}
    gripper = GripperConfig(
        "parallel_gripper_command", "claw", {"left_hip_yaw": 0}, {"left_hip_yaw": 1}
    )
    hands = replace(robot.profile.hands, grippers={"left": gripper})
    reduced_robot = Robot(replace(robot.profile, limbs=limbs, hands=hands))
    snapshot = replace(
        snapshot,
        joint_states=create_states(robot, left_knee=0.5),
        controllers=create_controllers(reduced_robot),
        published_types={"/r/claw/gripper_cmd/_action/feedback": {GRIPPER_FEEDBACK}},
    )
    pose_finding, gripper_finding = find_problems(reduced_robot, snapshot)
    assert "set left_knee: 0.50" in pose_finding.message
    assert "'interface: gripper_command'" in gripper_finding.message
