import subprocess
import sys
from contextlib import suppress

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from motorium import resources
from motorium.errors import ProfileError
from motorium.parameters.timeouts import STATUS_PERIOD_S
from motorium.robot.collision import CollisionChecker
from motorium.robot.model import Robot
from motorium.robot.profile import Tolerances
from motorium.robot.profile_schema import ProfileSchema
from tests.helpers.oracles import URDF_PATH

ARM = ["left_shoulder_pitch", "left_shoulder_roll", "left_shoulder_yaw", "left_elbow"]
LIMB = {"joints": ARM, "acceleration": 9}
CAPSULE = {"link": "head", "from": [0, 0, 0], "to": [0, 0, 0.1], "radius": 0.1}
HANDS = {"palms": {}, "command": "grasp", "state": "grip"}
BASE = yaml.safe_load(resources.get_config_path("humanoid.yaml").read_text())["base"]


def load_robot(directory, **overrides):
    """Load the built-in humanoid reduced to its left arm, with top-level keys overridden."""
    document = yaml.safe_load(resources.get_config_path("humanoid.yaml").read_text())
    document |= {"urdf": str(URDF_PATH), "hands": None, "limbs": {"left_arm": LIMB | {"speed": 2}}}
    (directory / "robot.yaml").write_text(yaml.safe_dump(document | overrides))
    return Robot.load(directory / "robot.yaml")


def test_controller_joints_outside_the_limbs_are_commanded(tmp_path):
    robot = load_robot(tmp_path, controllers={"arm": ["neck_yaw", *ARM]}, home={"waist_pitch": 0.5})
    assert robot.joint_names == (*ARM, "neck_yaw")
    assert robot.max_speed[:4].tolist() == [2] * 4
    # The uncommanded waist is locked at its home position.
    assert robot.compute_link_positions(robot.home, ["neck"])[0, 0] > 0.15


def test_omitted_tolerances_have_defaults(robot, tmp_path):
    defaults = Tolerances(goal=0.05, path=0.2, goal_time=1.5, joint_state_timeout=0.5)
    assert robot.profile.tolerances == defaults
    assert load_robot(tmp_path, tolerances=None).profile.tolerances == defaults
    assert load_robot(tmp_path, tolerances={"path": 0.4}).profile.tolerances == Tolerances(path=0.4)


def test_joint_state_timeout_spans_at_least_two_polling_periods(tmp_path):
    profile = load_robot(tmp_path, tolerances={"joint_state_timeout": 0.2}).profile
    assert profile.tolerances.joint_state_timeout == 2 * STATUS_PERIOD_S
    message = r"'tolerances\.joint_state_timeout'.* greater than or equal to 0\.2, got 0\.19"
    with pytest.raises(ProfileError, match=message):
        load_robot(tmp_path, tolerances={"joint_state_timeout": 0.19})


def test_yaml_scalars_are_converted_to_the_expected_type(tmp_path):
    box = {"min": [2, 2, "1e-3"], "max": [3, 3, 3]}
    profile = load_robot(tmp_path, keep_out={1: box}, home=None, capsules=None).profile
    assert profile.keep_out["1"].min_corner == (2.0, 2.0, 0.001)
    assert (profile.home, profile.capsules) == ({}, ())


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        ({"controllers": {"arm": ARM[1:]}}, "'left_shoulder_pitch' once, got 0 times"),
        ({"controllers": {"a": ARM, "b": ARM[:1]}}, "'left_shoulder_pitch' once, got 2 times"),
        ({"controllers": {"left arm": ARM}}, "valid ROS name.* got 'left arm'"),
        ({"controllers": {"arm": "left_elbow"}}, "'controllers.arm'.* list of names"),
        (
            {"limbs": {"left_arm": LIMB | {"sped": 1}}},
            "unknown key 'limbs.left_arm.sped'; valid keys: joints, acceleration, speed",
        ),
        ({"limbs": {"left_arm": {"joints": ARM}}}, "'limbs.left_arm.acceleration' is missing"),
        ({"limbs": {"left_arm": LIMB | {"joints": ARM[::-1]}}}, "the body outward"),
        ({"limbs": {"left_arm": LIMB, "head": LIMB}}, "'limbs' must list .* once, got 2 times"),
        ({"limbs": {"tail": LIMB}}, "'limbs.tail'.* one of torso, head"),
        ({"ranges": {"left_elbow": [1, -1]}}, r"must overlap the URDF's .* got \[1, -1\]"),
        ({"landmarks": {"left_elbow": "torso", "left_wrist": "head"}}, "moves the landmark"),
        ({"landmarks": {"tail": "torso"}}, "'landmarks.tail'.* one of pelvis"),
        ({"landmarks": {"neck": {"lnk": "a"}}}, "'landmarks.neck.lnk'; valid keys: link, xyz"),
        ({"home": {"left_elbow": "1,05"}}, "'home.left_elbow'.* finite number, got '1,05'"),
        ({"home": {"left_elbow": float("nan")}}, "'home.left_elbow'.* finite number, got nan"),
        ({"home": {"neck_yaw": 9}}, "'home.neck_yaw' must be within"),
        ({"keep_out": {"table": [[0, 0, 0], [1, 1, 1]]}}, "'keep_out.table'.* keys min, max"),
        ({"keep_out": {"a": {"min": [0, 2, 0], "max": [1, 1, 1]}}}, r"min \(2\) .* along y"),
        ({"hands": HANDS | {"command": "a b"}}, "'hands.command'.* ROS name.* got 'a b'"),
        ({"hands": HANDS | {"palms": {"right": "head"}}}, "requires 'limbs.right_arm'"),
        ({"capsules": [CAPSULE | {"radius": 0}]}, "'capsules.0.radius'.* greater than 0, got 0"),
        ({"capsules": [CAPSULE | {"link": "hat"}]}, "no link 'hat'"),
        ({"root": {"link": "pelvis", "rpy": [0, 0]}}, r"'root.rpy'.* 3 numbers, got \[0, 0\]"),
        ({"allowed_contacts": [["head", "torso", "pelvis"]]}, "2 distinct links"),
        ({"ranges": {"left_elbow": [0, 90]}}, r"'ranges.left_elbow.1'.* radians.* 6\.3, got 90"),
        ({"ranges": {"left_elbow": [-45, 1]}}, "'ranges.left_elbow.0'.* radians.* got -45"),
        ({"root": {"link": "pelvis", "rpy": [0, 0, 90]}}, "'root.rpy.2'.* radians.* got 90"),
        ({"root": {"link": "pelvis", "xyz": [0, 0, 950]}}, "'root.xyz.2'.* meters.* got 950"),
        (
            {"keep_out": {"table": {"min": [300, -500, 0], "max": [900, 500, 750]}}},
            "'keep_out.table.min.0'.* meters.* 20, got 300",
        ),
        ({"capsules": [CAPSULE | {"radius": 40}]}, "'capsules.0.radius'.* meters.* 2, got 40"),
        ({"capsules": [CAPSULE | {"to": [0, 0, 100]}]}, "'capsules.0.to.2'.* meters.* got 100"),
        ({"base": BASE | {"speed": 500}}, "'base.speed'.* m/s.* got 500"),
        ({"base": BASE | {"turn_rate": 60}}, "'base.turn_rate'.* rad/s.* got 60"),
        ({"meshes": "no"}, "'meshes'.* boolean, got 'no'"),
        ({"tolerances": {"goal": 0}}, "'tolerances.goal'.* greater than 0, got 0"),
        ({"tolerances": {"path": 10}}, "'tolerances.path'.* equal to 3.14.*, got 10"),
        ({"tolerances": {"joint_state_timeout": 500}}, "less than or equal to 5, got 500"),
    ],
)
def test_error_names_the_key_value_and_constraint(tmp_path, overrides, message):
    with pytest.raises(ProfileError, match=message):
        load_robot(tmp_path, **overrides)


def test_urdf_passed_as_profile_suggests_robot_init():
    with pytest.raises(ProfileError, match="motorium robot init"):
        Robot.load(URDF_PATH)


def test_unknown_home_directory_raises_profile_error():
    with pytest.raises(ProfileError, match=r"~no_such_user/robot\.yaml"):
        Robot.load("~no_such_user/robot.yaml")


def test_yaml_alias_bomb_is_rejected(tmp_path):
    rows = [f"k{i + 1}: &k{i + 1} [{', '.join([f'*k{i}'] * 9)}]" for i in range(15)]
    (tmp_path / "robot.yaml").write_text("\n".join(["k0: &k0 [x]", *rows]))
    with pytest.raises(ProfileError, match="aliases"):
        Robot.load(tmp_path / "robot.yaml")


def test_importing_the_model_does_not_import_pydantic():
    script = "import sys, motorium.robot.model; sys.exit('pydantic' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == 0


STRINGS = st.sampled_from([*ARM, *CAPSULE, "head", "xyz", "left_arm", "joints", "min", "max", "\0"])
VALUES = st.recursive(
    st.none() | st.booleans() | st.floats() | st.integers() | STRINGS,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(STRINGS, inner, max_size=3),
)


@pytest.mark.slow
@settings(max_examples=120)
@given(st.sampled_from(list(ProfileSchema.model_fields)), VALUES)
def test_arbitrary_value_loads_or_raises_profile_error(tmp_path_factory, key, value):
    with suppress(ProfileError):
        robot = load_robot(tmp_path_factory.mktemp("profile"), **{key: value})
        assert ((robot.lower <= robot.home) & (robot.home <= robot.upper)).all()
        CollisionChecker(robot)
