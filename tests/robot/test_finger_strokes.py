import xml.etree.ElementTree as ET
from dataclasses import replace

import numpy as np
import pytest

from motorium.robot.collision import CollisionChecker
from motorium.robot.model import Robot
from motorium.robot.profile import GripperConfig, KeepOutBox
from motorium.robot.urdf import UrdfDocument
from motorium.scene import Obstacle

# A finger beyond the left hand, which points outward when open and forward when closed.
FINGER_XML = """<robot>
  <joint name="finger" type="revolute">
    <parent link="left_forearm"/><child link="finger"/><origin xyz="0 0 -0.36"/>
    <axis xyz="0 0 -1"/><limit lower="0" upper="1.6" velocity="1" effort="1"/>
  </joint>
  <link name="finger">
    <collision>
      <origin xyz="0 0.1 0"/><geometry><box size="0.01 0.2 0.01"/></geometry>
    </collision>
  </link>
</robot>"""
CLOSED_ANGLE_RAD = np.pi / 2
CLEARANCE_M = 0.001


def load_robot(profile, **changes):
    urdf = UrdfDocument.read(profile.urdf)
    urdf.element.extend(ET.fromstring(FINGER_XML))
    return Robot(replace(profile, **changes), UrdfDocument(str(urdf), profile.urdf))


def create_hands(profile):
    gripper = GripperConfig("gripper_command", "claw", {"finger": 0}, {"finger": CLOSED_ANGLE_RAD})
    return replace(profile.hands, grippers={"left": gripper})


def locate_fingertip(profile, angle_rad):
    """Return a pose with the left elbow bent, and the corners of a box at the finger's tip."""
    robot = load_robot(profile, home={**profile.home, "finger": angle_rad})
    pose = robot.home.copy()
    pose[robot.joint_names.index("left_elbow")] = 1.2
    origin = robot.compute_link_positions(pose, ["finger"])[0]
    tip = origin + robot.compute_link_rotation(pose, "finger") @ [0, 0.19, 0]
    return pose, (tuple(tip - 0.005), tuple(tip + 0.005))


@pytest.mark.parametrize("stroke_fraction", [0.3, 0.5, 1.0])
def test_every_finger_position_of_a_gripper_is_checked(robot, stroke_fraction):
    pose, corners = locate_fingertip(robot.profile, stroke_fraction * CLOSED_ANGLE_RAD)
    profile = replace(robot.profile, keep_out={"lamp": KeepOutBox(*corners)})
    assert not CollisionChecker(load_robot(profile)).find_close_pairs(pose, CLEARANCE_M)
    checker = CollisionChecker(load_robot(profile, hands=create_hands(profile)))
    assert checker.find_close_pairs(pose, CLEARANCE_M) == [("finger", "the keep-out box lamp")]


def test_open_gripper_may_enclose_an_obstacle(robot):
    pose, corners = locate_fingertip(robot.profile, CLOSED_ANGLE_RAD / 2)
    gripper_robot = load_robot(robot.profile, hands=create_hands(robot.profile))
    checker = CollisionChecker(gripper_robot, (Obstacle("cup", *corners),))
    assert not checker.find_close_pairs(pose, CLEARANCE_M)
