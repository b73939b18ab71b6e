import xml.etree.ElementTree as ET

import numpy as np
import pinocchio as pin
import pytest
import yaml

from motorium.errors import MotionError, ProfileError
from motorium.fitting import init_profile
from motorium.generation.planning.trajectory_planner import TrajectoryPlanner
from motorium.generation.safety.trajectory_validator import TrajectoryValidator
from motorium.messages import MotionRequest, MotionSpec, RetargetedAction, Share, Ticket
from motorium.robot.floor import find_floor
from motorium.robot.model import Robot
from motorium.robot.urdf import UrdfDocument, build_placement, set_origin
from motorium.translation import TranslationStage
from tests.fitting.urdf_variants import remove_subtrees
from tests.helpers.oracles import URDF_PATH
from tests.helpers.recordings import generate_skeletons, to_motion
from tests.helpers.reference_kinematics import compute_link_frames
from tests.robot.test_profile import load_robot

PELVIS_HEIGHT_M = 0.08  # Of the short robot, whose hanging hands would be below the floor.


def write_short_urdf(path, has_wheels=False):
    """Write the humanoid without legs, with its pelvis directly on the stand's plate."""
    urdf = remove_subtrees(UrdfDocument.read(URDF_PATH), ["left_hip", "right_hip"])
    set_origin(urdf.joints["pelvis_mount"], build_placement([0, 0, PELVIS_HEIGHT_M]))
    for link in ("stand", "pelvis"):
        for collision in urdf.links[link].findall("collision")[link == "stand" :]:
            urdf.links[link].remove(collision)
    urdf.links["stand"].find("collision/geometry")[:] = [ET.Element("box", size="0.1 0.1 0.02")]
    for y in (-0.05, 0.05) if has_wheels else ():
        urdf.attach_link(f"wheel{y}", "stand", pin.SE3(np.eye(3), np.array([0, y, 0.02])))
        urdf.joints[f"motorium_wheel{y}_mount"].set("type", "continuous")
    path.write_text(str(urdf))
    return path


def load_short_robot(directory, has_wheels, **overrides):
    """Load the short robot with a profile that has no key for the floor."""
    urdf_path = write_short_urdf(directory / "short.urdf", has_wheels)
    landmarks = {"left_shoulder": "left_shoulder", "left_elbow": "left_forearm"}
    keys = {"keep_out": None, "allowed_contacts": None, "landmarks": landmarks}
    return load_robot(directory, urdf=str(urdf_path), **keys, **overrides)


@pytest.mark.slow
def test_generated_profile_keeps_long_arms_above_the_floor(tmp_path):
    generated = init_profile(write_short_urdf(tmp_path / "short.urdf"), tmp_path / "robot.yaml")
    assert yaml.safe_load(generated.text)["floor"] == 0
    robot = Robot.load(tmp_path / "robot.yaml")
    names, path = TranslationStage(robot).retarget(to_motion(generate_skeletons(7, "wave")))
    actions = (RetargetedAction("wave", names, (path,)),)
    spec = MotionSpec(Ticket(0, 0, 0), MotionRequest((Share(""),)), actions)
    poses = TrajectoryPlanner(robot).plan_trajectory(spec, robot.home).positions
    angles = dict(zip(robot.joint_names, poses.T, strict=True))
    frames = compute_link_frames(tmp_path / "short.urdf", angles, len(poses))
    assert min(frames[f"{side}_palm"][1][:, 2].min() for side in ("left", "right")) > 0


def test_floor_is_inferred_below_wheels(tmp_path):
    robot = load_short_robot(tmp_path, has_wheels=True, home={"left_elbow": 1.5})
    validator, joints = TrajectoryValidator(robot), np.arange(len(robot.joint_names))
    validator.check_start_state(robot.home, joints)
    with pytest.raises(MotionError, match="in collision with the floor"):
        validator.check_start_state(0 * robot.home, joints)


def test_floor_is_inferred_where_the_arms_are_above_the_lowest_link(tmp_path):
    floor = find_floor(load_robot(tmp_path, keep_out=None))
    assert floor.height == pytest.approx(0, abs=1e-4)
    assert floor.standing_links == {"stand"}


def test_floor_is_not_inferred_where_the_arms_hang_below_a_mount(tmp_path):
    assert find_floor(load_short_robot(tmp_path, has_wheels=False)) is None


def test_profile_overrides_the_inferred_floor(robot, tmp_path):
    assert find_floor(load_short_robot(tmp_path, has_wheels=True, floor=False)) is None
    assert find_floor(load_short_robot(tmp_path, has_wheels=True, floor=-0.7)).height == -0.7
    assert find_floor(robot) is None  # It has a keep-out box named floor.


def test_feet_that_stand_on_the_floor_are_exempt(tmp_path):
    leg = {"joints": ["left_hip_pitch", "left_hip_roll"], "acceleration": 9}
    robot = load_robot(tmp_path, limbs={"left_leg": leg}, keep_out=None, floor=0.1)
    TrajectoryValidator(robot).check_start_state(robot.home, np.arange(2))


@pytest.mark.parametrize(("value", "message"), [(-750, "meters.* got -750"), (True, "or false")])
def test_invalid_floor_is_rejected(tmp_path, value, message):
    with pytest.raises(ProfileError, match=f"'floor'.*{message}"):
        load_robot(tmp_path, floor=value)
