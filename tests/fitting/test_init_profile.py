import json
import re
import xml.etree.ElementTree as ET

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.protocol import MSR, load_clip
from motorium.body import impute_joints
from motorium.cli import main
from motorium.errors import ProfileError
from motorium.fitting import init_profile
from motorium.generation.planning.trajectory_planner import TrajectoryPlanner
from motorium.generation.safety.trajectory_validator import TrajectoryValidator
from motorium.messages import MotionRequest, MotionSpec, RetargetedAction, Share, Ticket
from motorium.robot.collision import CollisionChecker
from motorium.robot.model import Robot
from motorium.robot.urdf import UrdfDocument, format_floats
from motorium.translation import TranslationStage
from tests.fitting import urdf_variants
from tests.helpers import oracles
from tests.helpers.recordings import generate_skeletons, to_motion
from tests.helpers.reference_kinematics import compute_arm_directions

UNITREE_ARM = " ".join(
    f"left_{name}_joint" for name in ("shoulder_pitch", "shoulder_roll", "shoulder_yaw", "elbow")
)
# For each vendor URDF, the retargeted joints of the left arm, the head and the torso.
VENDOR_JOINTS = {
    "nao_v50": ("LShoulderPitch LShoulderRoll LElbowYaw LElbowRoll", "HeadYaw HeadPitch", ""),
    "pepper": (
        "LShoulderPitch LShoulderRoll LElbowYaw LElbowRoll",
        "HeadYaw HeadPitch",
        "HipPitch HipRoll",
    ),
    "poppy_humanoid": (
        "l_shoulder_y l_shoulder_x l_arm_z l_elbow_y",
        "head_z head_y",
        "abs_z bust_y bust_x",
    ),
    "robotis_op3": ("l_sho_pitch l_sho_roll l_el", "head_pan head_tilt", ""),
    "unitree_g1_23dof": (UNITREE_ARM, "", "waist_yaw_joint"),
    "unitree_h1": (UNITREE_ARM, "", "torso_joint"),
}


def read_humanoid_urdf():
    return UrdfDocument.read(oracles.URDF_PATH)


def fit_robot(directory, text, **options):
    (directory / "robot.urdf").write_text(str(text))
    generated = init_profile(directory / "robot.urdf", directory / "robot.yaml", **options)
    return generated, Robot.load(directory / "robot.yaml")


def compute_wave_error_deg(robot, motion):
    """Return the angle between the person's and the robot's right arm in a validated trajectory."""
    names, path = TranslationStage(robot).retarget(motion)
    actions = (RetargetedAction("wave", names, (path,)),)
    plan = TrajectoryPlanner(robot).plan_trajectory(
        MotionSpec(Ticket(0, 0, 0), MotionRequest((Share(""),)), actions), robot.home
    )
    limb_joint_count = len(robot.profile.retargeted_joints + robot.profile.wrist_joints)
    held_indices = robot.get_joint_indices(robot.joint_names[limb_joint_count:])
    assert (plan.positions[:, held_indices] == robot.home[held_indices]).all()
    actual = compute_arm_directions(robot.profile.path, plan.joint_names, plan.positions)[:, 1]
    expected = oracles.compute_segment_directions(
        oracles.compute_person_landmarks(impute_joints(motion)), "right_arm"
    )
    return oracles.compute_aligned_error_deg(expected, actual)


@pytest.mark.slow
@pytest.mark.parametrize("model_name", VENDOR_JOINTS)
def test_unedited_vendor_profile_reproduces_a_recorded_wave(data_directory, tmp_path, model_name):
    generated = init_profile(data_directory / f"robots/{model_name}.urdf", tmp_path / "robot.yaml")
    robot = Robot.load(tmp_path / "robot.yaml")
    detected = [" ".join(generated.limbs.get(limb, ())) for limb in ("left_arm", "head", "torso")]
    assert tuple(detected) == VENDOR_JOINTS[model_name]
    assert not [limb for limb in generated.limbs if "leg" in limb]
    assert robot.max_speed.max() <= 4
    assert len(generated.text.splitlines()) < 100
    assert any("Capsules" in message for message in generated.assumed)
    home_directions = compute_arm_directions(
        robot.profile.path, robot.joint_names, robot.home[None]
    )
    assert home_directions[..., 2].max() < -0.85
    wave = next(label for label in MSR.test_labels if "wave" in label.action)
    assert compute_wave_error_deg(robot, load_clip(wave)) < (
        25 if model_name == "robotis_op3" else 10
    )


@pytest.mark.slow
@pytest.mark.parametrize("model_name", VENDOR_JOINTS)
def test_capsules_detect_a_hand_inside_the_chest(data_directory, tmp_path, model_name):
    init_profile(
        data_directory / f"robots/{model_name}.urdf",
        tmp_path / "robot.yaml",
        legs=model_name != "pepper",
    )
    robot = Robot.load(tmp_path / "robot.yaml")
    landmarks = {joint.name: link for joint, link in robot.profile.landmarks.items()}
    links = [landmarks[name] for name in ("LEFT_WRIST", "LEFT_SHOULDER", "RIGHT_SHOULDER")]
    arm = robot.get_joint_indices(robot.profile.limbs["left_arm"].joints)
    poses = np.tile(robot.home, (3000, 1))
    poses[:, arm] = np.random.default_rng(0).uniform(robot.lower, robot.upper, poses.shape)[:, arm]
    wrists, left, right = np.swapaxes(
        [robot.compute_link_positions(pose, links) for pose in poses], 0, 1
    )
    width = np.linalg.norm(left[0] - right[0])
    distances = np.linalg.norm(wrists - (left + right) / 2 + [0, 0, width / 3], axis=1)
    assert distances.min() < width / 2
    assert CollisionChecker(robot).compute_contacts(poses[distances.argmin()], 0.001)
    assert not CollisionChecker(robot).compute_contacts(robot.home, 0.01)


@pytest.mark.slow
@settings(max_examples=8)
@given(st.integers(0, 10_000))
def test_limbs_are_invariant_to_names_root_and_zero_pose(robot, tmp_path_factory, seed):
    rng = np.random.default_rng(seed)
    limbs = robot.profile.limbs
    urdf = urdf_variants.add_hands(
        urdf_variants.replace_shapes_with_missing_meshes(read_humanoid_urdf())
    )
    urdf = urdf_variants.randomize_zero_pose(
        urdf, rng, limbs["left_arm"].joints + limbs["right_arm"].joints
    )
    text, original_names = urdf_variants.anonymize_names(
        urdf_variants.randomize_root(urdf, rng), rng
    )
    generated, fitted_robot = fit_robot(tmp_path_factory.mktemp("robot"), text, legs=True)
    detected = {
        limb: tuple(original_names[joint] for joint in joints)
        for limb, joints in generated.limbs.items()
    }
    assert detected == {name: limb.joints for name, limb in limbs.items()}
    assert (
        original_names[fitted_robot.profile.controllers["left_arm_controller"][-1]] == "left_roll"
    )
    assert compute_wave_error_deg(fitted_robot, to_motion(generate_skeletons(7, "wave"))) < 6


def test_legless_robot_with_a_lift_and_a_continuous_shoulder_is_fitted(tmp_path):
    urdf = urdf_variants.remove_subtrees(read_humanoid_urdf(), ["left_hip", "right_hip"])
    urdf.joints["waist_yaw"].set("type", "prismatic")
    urdf.get_limit_element("waist_yaw").attrib |= {"lower": "0.1", "upper": "0.4"}
    urdf.joints["right_shoulder_pitch"].set("type", "continuous")
    urdf.joints["right_shoulder_pitch"].remove(urdf.get_limit_element("right_shoulder_pitch"))
    generated, robot = fit_robot(tmp_path, urdf)
    assert generated.limbs["torso"] == ("waist_pitch",)
    assert robot.profile.home["waist_yaw"] == pytest.approx(0.34)  # Raised, so that arms can hang.
    assert robot.profile.controllers["torso_controller"] == ("waist_yaw", "waist_pitch")
    assert "missing or a placeholder for right_shoulder_pitch" in " ".join(generated.assumed)
    assert "The robot has no pair of legs." in generated.cannot
    assert "The torso has no yaw or roll joint." in generated.cannot
    assert compute_wave_error_deg(robot, to_motion(generate_skeletons(7, "wave"))) < 6


@pytest.mark.slow
@settings(max_examples=15)
@given(
    st.sets(st.sampled_from(sorted({name.split("_", 1)[1] for name in oracles.REVOLUTE_JOINTS}))),
    st.sets(st.sampled_from(["inertial", "collision", "limit"])),
)
def test_reduced_robot_has_a_valid_home_pose_or_is_rejected(tmp_path_factory, locked, removed_tags):
    urdf = read_humanoid_urdf()
    for name in oracles.REVOLUTE_JOINTS:
        if name.split("_", 1)[1] in locked:
            urdf.lock_joint(name, 0)
    for element in urdf.element:
        element[:] = [child for child in element if child.tag not in removed_tags]
    try:
        robot = fit_robot(tmp_path_factory.mktemp("robot"), urdf)[1]
    except ProfileError:
        assert len({"elbow", "shoulder_pitch", "shoulder_roll", "shoulder_yaw"} & locked) >= 2
    else:
        assert all("hip" not in joint for joint in robot.joint_names)
        TrajectoryValidator(robot).check_start_state(
            robot.home, robot.get_joint_indices(robot.profile.retargeted_joints)
        )


def test_arms_without_elbows_reach_straight_poses(tmp_path):
    urdf = read_humanoid_urdf()
    for joint in ("left_elbow", "right_elbow", "left_shoulder_yaw", "right_shoulder_yaw"):
        urdf.lock_joint(joint, 0)
    for link in urdf.links.values():
        link[:] = []
    generated, _ = fit_robot(tmp_path, urdf)
    assert "The arms have no elbows." in generated.cannot
    assert not [text for text in generated.cannot if "'forward'" in text or "'sideways'" in text]


@pytest.mark.parametrize("has_side_names", [True, False])
def test_forward_axis_of_a_symmetric_robot_is_a_guess_without_side_names(tmp_path, has_side_names):
    urdf = urdf_variants.remove_subtrees(read_humanoid_urdf(), ["left_hip", "right_hip"])
    for name, joint in urdf.joints.items():
        if joint.get("type") == "revolute":
            urdf.get_limit_element(name).attrib |= {"lower": "-2", "upper": "2"}
    text = (
        urdf if has_side_names else urdf_variants.anonymize_names(urdf, np.random.default_rng(0))[0]
    )
    assert (
        "forward axis is a guess" in " ".join(fit_robot(tmp_path, text)[0].assumed)
    ) != has_side_names


def test_urdf_in_millimeters_is_rejected(tmp_path):
    urdf = read_humanoid_urdf()
    for origin in urdf.element.iter("origin"):
        origin.set("xyz", format_floats(1000 * np.array(origin.get("xyz", "0 0 0").split(), float)))
    with pytest.raises(ProfileError, match="in meters"):
        fit_robot(tmp_path, urdf)


def test_pose_outside_the_joint_limits_is_reported(tmp_path):
    urdf = read_humanoid_urdf()
    for joint in ("left_shoulder_pitch", "left_shoulder_roll"):
        urdf.get_limit_element(joint).attrib |= {"lower": "-1.6", "upper": "1.6"}
    limitations = "\n".join(fit_robot(tmp_path, urdf)[0].cannot)
    assert re.search("Pose 'overhead' has an error .* for the left arm", limitations)


def test_existing_collision_meshes_are_used(tmp_path):
    corners = np.array([[x, y, z] for x in (-0.1, 0.1) for y in (-0.1, 0.1) for z in (0, 0.2)])
    faces = "f 1 2 4 3\nf 5 6 8 7\nf 1 2 6 5\nf 3 4 8 7\n"
    (tmp_path / "head.obj").write_text("".join("v {} {} {}\n".format(*c) for c in corners) + faces)
    urdf = read_humanoid_urdf()
    urdf.links["head"].find("collision/geometry")[:] = [ET.Element("mesh", filename="head.obj")]
    robot = fit_robot(tmp_path, urdf)[1]
    assert robot.profile.meshes
    assert compute_wave_error_deg(robot, to_motion(generate_skeletons(7, "wave"))) < 6
    (tmp_path / "head.obj").unlink()
    with pytest.raises(ProfileError, match=r"head\.obj .* was not found"):
        CollisionChecker(Robot.load(tmp_path / "robot.yaml"))


def test_command_expands_xacro_and_backs_up_an_existing_profile(tmp_path, capsys):
    text = oracles.URDF_PATH.read_text().replace('"left_elbow"', '"$(arg elbow)"')
    text = text.replace("<robot ", '<robot xmlns:xacro="http://www.ros.org/wiki/xacro" ')
    (tmp_path / "r.xacro").write_text(text)
    out = tmp_path / "r.yaml"
    out.write_text("edited")
    special_name = "a: [b # c"
    command = [
        "robot",
        "init",
        str(tmp_path / "r.xacro"),
        f"elbow:={special_name}",
        "--out",
        str(out),
    ]
    assert not main([*command, "--json"])
    assert json.loads(capsys.readouterr().out)["limbs"]["left_arm"][-1] == special_name
    assert (tmp_path / "r.yaml.~1~").read_text() == "edited"
    (tmp_path / "r.xacro").unlink()
    assert special_name in Robot.load(out).joint_names


@pytest.mark.parametrize(
    ("transform", "message"),
    [
        (lambda text: "", "malformed XML"),
        (lambda text: "<sdf/>", "expected <robot> .* got <sdf>"),
        (lambda text: text.replace('<parent link="torso"', '<parent link="trunk"'), "'trunk'"),
        (lambda text: text.replace('<child link="head"', '<child link="torso"'), "single tree"),
        (lambda text: text.replace('<axis xyz="0 0 1"', '<axis xyz="0 0 0"'), "non-zero axis"),
        (lambda text: text.replace('"revolute"', '"fixed"'), "0 moving joints"),
        (
            lambda _: urdf_variants.remove_subtrees(
                read_humanoid_urdf(), ["left_shoulder", "right_shoulder"]
            ),
            "no arm",
        ),
    ],
)
def test_invalid_or_non_humanoid_urdf_is_rejected(tmp_path, transform, message):
    with pytest.raises(ProfileError, match=message):
        fit_robot(tmp_path, transform(oracles.URDF_PATH.read_text()))
    assert not (tmp_path / "robot.yaml").exists()


def test_unknown_home_directory_raises_profile_error(tmp_path):
    with pytest.raises(ProfileError, match="~no_such_user"):
        init_profile("~no_such_user/robot.urdf", tmp_path / "robot.yaml")
