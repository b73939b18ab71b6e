"""`robot init` with a vendor's SRDF, joint limits and controllers."""

import xml.etree.ElementTree as ET

import numpy as np
import pytest
import yaml

from motorium.cli import main
from motorium.errors import MotoriumError, ProfileError
from motorium.fitting import init_profile
from motorium.fitting.vendor_config.controllers import read_controllers
from motorium.pipeline import Pipeline
from motorium.robot.model import Robot
from tests.fitting import urdf_variants
from tests.fitting.test_init_profile import read_humanoid_urdf

pytestmark = pytest.mark.slow

ARM_JOINTS = ("shoulder_pitch", "shoulder_roll", "shoulder_yaw", "elbow", "roll")
LEFT_ARM, RIGHT_ARM = ([f"{side}_{name}" for name in ARM_JOINTS] for side in ("left", "right"))
TRAJECTORY_TYPE = "joint_trajectory_controller/JointTrajectoryController"
SRDF = """<robot name="humanoid">
  <group name="left_arm"><chain base_link="torso" tip_link="left_roll_link"/></group>
  <group name="right_arm"><chain base_link="torso" tip_link="right_roll_link"/></group>
  <group name="both_arms"><group name="left_arm"/><group name="right_arm"/></group>
  <group_state name="Home" group="left_arm">
    <joint name="left_shoulder_roll" value="0.3"/><joint name="left_elbow" value="1"/>
  </group_state>
  <group_state name="Home" group="legs"><joint name="left_knee" value="0.2"/></group_state>
  <group_state name="Offer" group="right_arm"><joint name="right_elbow" value="1.5"/></group_state>
  <group_state name="open" group="right_hand"><joint name="right_jaw" value="0.03"/></group_state>
  <disable_collisions link1="left_forearm" link2="left_thigh" reason="Default"/>
  <disable_collisions link1="right_forearm" link2="head" reason="User"/>
  <disable_collisions link1="right_forearm" link2="link_of_another_variant" reason="User"/>
</robot>"""
JOINT_LIMITS = """joint_limits:
  left_elbow: {has_velocity_limits: true, max_velocity: 5e-1, has_acceleration_limits: false,
    max_acceleration: 0, has_position_limits: true, min_position: 0.1, max_position: 2}
  right_elbow: {max_velocity: 100, has_acceleration_limits: true, max_acceleration: 7}
"""
CONTROLLERS = {
    "forward": {"type": "position_controllers/JointGroupPositionController", "joints": LEFT_ARM},
    "left": {"type": TRAJECTORY_TYPE, "joints": LEFT_ARM, "interpolation_method": "none"},
    "right": {"type": TRAJECTORY_TYPE, "joints": [*RIGHT_ARM, "right_jaw"]},
    "claw": {"type": "parallel_gripper_action_controller/GripperActionController"},
    "drive": {"type": "mecanum_drive_controller/MecanumDriveController"},
}
CONTROLLERS["claw"]["joint"], CONTROLLERS["drive"]["linear.x.max_velocity"] = "left_jaw", 0.1


def format_controllers(controllers):
    """Return a parameter file with the types under the controller manager."""
    types = {name: {"type": parameters["type"]} for name, parameters in controllers.items()}
    nodes = {"controller_manager": types}
    for name, parameters in controllers.items():
        nodes[name] = {key: value for key, value in parameters.items() if key != "type"}
    return yaml.safe_dump({f"/**/{name}": {"ros__parameters": p} for name, p in nodes.items()})


@pytest.fixture(scope="module")
def urdf():
    urdf = urdf_variants.add_grippers(read_humanoid_urdf())
    ET.SubElement(
        urdf.joints["right_roll"], "safety_controller", soft_upper_limit="0.2", k_velocity="1"
    )
    return urdf


@pytest.fixture(scope="module")
def vendor_robot(urdf, tmp_path_factory):
    directory = tmp_path_factory.mktemp("vendor")
    command = ["robot", "init", "--out", str(directory / "robot.yaml")]
    texts = (SRDF, JOINT_LIMITS, format_controllers(CONTROLLERS))
    (directory / "robot.urdf").write_text(str(urdf))
    command.append(str(directory / "robot.urdf"))
    for option, text in zip(("srdf", "joint-limits", "controllers"), texts, strict=True):
        (directory / option).write_text(text)
        command += [f"--{option}", str(directory / option)]
    assert main(command) == 0
    return Robot.load(directory / "robot.yaml")


def test_trajectory_controllers_are_preferred_and_limbs_without_one_are_omitted(vendor_robot):
    profile = vendor_robot.profile
    assert profile.controllers == {"left": tuple(LEFT_ARM), "right": tuple(RIGHT_ARM)}
    assert list(profile.limbs) == ["left_arm", "right_arm"]
    assert (profile.controller_interface, profile.controller_interpolation) == ("action", "none")


def test_grippers_and_base_come_from_their_controllers(vendor_robot):
    left, right = vendor_robot.profile.grippers.values()
    assert (left.interface, left.controller) == ("parallel_gripper_command", "claw")
    assert (left.open, left.closed) == ({"left_jaw": 0.04}, {"left_jaw": 0})
    assert (right.interface, right.open) == ("joint_trajectory", {"right_jaw": 0.03})
    base = vendor_robot.profile.base
    assert (base.kind, base.cmd_vel, base.stamped) == ("holonomic", "drive/reference", True)
    assert base.speed == 0.1


def test_vendor_limits_only_lower_the_defaults(vendor_robot):
    robot = vendor_robot
    indices = robot.get_joint_indices(["left_elbow", "right_elbow"])
    assert robot.max_speed[indices].tolist() == [0.5, 4]
    assert robot.max_acceleration[indices].tolist() == [30, 7]
    assert robot.profile.ranges == {"left_elbow": (0.1, 2), "right_roll": (0, 0.2)}


def test_srdf_gives_home_and_only_deliberate_contacts(vendor_robot):
    profile = vendor_robot.profile
    assert (profile.home["left_elbow"], profile.home["left_knee"]) == (1, 0.2)
    assert {"right_forearm", "head"} in profile.allowed_contacts
    assert {"left_forearm", "left_thigh"} not in profile.allowed_contacts


def test_named_pose_is_a_target_of_home(vendor_robot, tmp_path):
    pipeline = Pipeline(tmp_path, robot=vendor_robot.profile.path)
    expected = np.where(np.equal(vendor_robot.joint_names, "right_elbow"), 1.5, vendor_robot.home)
    assert pipeline.perform("home", object="offer").positions[-1] == pytest.approx(
        expected, abs=0.01
    )
    with pytest.raises(MotoriumError, match="no pose 'bow'; its poses: home, offer"):
        pipeline.perform("home", object="bow")


def test_home_pose_in_collision_is_not_taken(urdf, tmp_path):
    (tmp_path / "robot.urdf").write_text(str(urdf))
    (tmp_path / "robot.srdf").write_text(SRDF.replace('"0.3"', '"-0.5"').replace('"1"', '"0"'))
    out = tmp_path / "robot.yaml"
    generated = init_profile(tmp_path / "robot.urdf", out, srdf=tmp_path / "robot.srdf")
    assert Robot.load(out).profile.home["left_shoulder_roll"] > 0
    assert "except for the arms" in " ".join(generated.assumed)


@pytest.mark.parametrize(
    "text",
    [
        "left_hand: {ros__parameters: {type: a/JointTrajectoryController, joints: [left_jaw]}}",
        "moveit: {left_hand: {type: FollowJointTrajectory, joints: [left_jaw]}}",
        "controller_list: [{name: left_hand, type: FollowJointTrajectory, joints: [left_jaw]}]",
        "${SIDE}_hand:\n  type: JointTrajectoryController\n  joints: ['${SIDE}_jaw']",
    ],
)
def test_each_layout_of_a_controllers_file_gives_the_same_controller(urdf, tmp_path, text):
    (tmp_path / "controllers.yaml").write_text(text)
    [controller, *_] = read_controllers([tmp_path / "controllers.yaml"], urdf)
    assert (controller.name, controller.joints) == ("left_hand", ("left_jaw",))
    assert controller.kind == "joint_trajectory"


@pytest.mark.parametrize(
    ("keyword", "text", "message"),
    [
        ("srdf", SRDF[:-3], "Invalid SRDF .* malformed XML"),
        ("srdf", "<robot><group name='a'><joint name='b'/></group></robot>", "no group"),
        ("srdf", SRDF.replace("1.5", "1,5"), "right_elbow of group_state 'Offer' .* '1,5'"),
        ("joint_limits", "joint_limits: {other: {max_velocity: 1}}", "lists no joint"),
        ("joint_limits", JOINT_LIMITS.replace("7", "-7"), "max_acceleration must be positive"),
        ("joint_limits", JOINT_LIMITS.replace("100", ".nan"), "must be a finite number"),
        ("controllers", "", "expected a mapping"),
        ("controllers", JOINT_LIMITS, "Found no controller"),
        ("controllers", "a: {type: b, joints: c}", "a.joints must be a list"),
        ("controllers", format_controllers({"a": CONTROLLERS["left"]}), "'right_shoulder_pitch'"),
        ("controllers", format_controllers(CONTROLLERS).replace("right_jaw", "x"), "lists 'x'"),
    ],
)
def test_invalid_file_is_rejected_with_its_cause(urdf, tmp_path, keyword, text, message):
    (tmp_path / "robot.urdf").write_text(str(urdf))
    (tmp_path / "file").write_text(text)
    with pytest.raises(ProfileError, match=message):
        init_profile(tmp_path / "robot.urdf", tmp_path / "out.yaml", **{keyword: tmp_path / "file"})
    assert not (tmp_path / "out.yaml").exists()
