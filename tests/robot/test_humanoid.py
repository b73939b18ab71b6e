import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from motorium.body import LIMB_SEGMENTS
from motorium.errors import ProfileError
from motorium.robot.collision import CollisionChecker
from motorium.robot.kinematic_chain import KinematicChain
from motorium.robot.model import Robot
from motorium.ros.bringup.ros2_control import build_controller_config
from tests.helpers.oracles import REPOSITORY_ROOT, REVOLUTE_JOINTS, URDF_ROOT, compute_link_origins


def test_profile_urdf_and_controllers_list_the_same_twenty_joints(robot):
    joint_counts = [len(limb.joints) for limb in robot.profile.limbs.values()]
    assert joint_counts == [2, 2, 4, 4, 4, 4]
    controller_config = build_controller_config(robot.profile)
    for names in (
        REVOLUTE_JOINTS,
        [joint.get("name") for joint in URDF_ROOT.findall("ros2_control/joint")],
        [name.text for name in URDF_ROOT.findall("gazebo/plugin/joint_name")],
        controller_config["/**/joint_trajectory_controller"]["ros__parameters"]["joints"],
    ):
        assert tuple(names) == robot.joint_names


def test_source_has_no_hard_coded_joint_names(robot):
    source = "".join(path.read_text() for path in (REPOSITORY_ROOT / "src/motorium").rglob("*.py"))
    assert [name for name in robot.joint_names if name in source] == []


def test_inertias_satisfy_the_triangle_inequality():
    for inertia in URDF_ROOT.findall("link/inertial/inertia"):
        small, middle, large = sorted(float(inertia.get(key)) for key in ("ixx", "iyy", "izz"))
        assert 0 < large <= small + middle


@given(st.sampled_from(list(LIMB_SEGMENTS)), st.integers(0, 2**32))
def test_chain_matches_reference_kinematics_and_finite_differences(robot, limb, seed):
    chain = KinematicChain.from_limb(robot, limb)
    angles = np.random.default_rng(seed).uniform(chain.lower, chain.upper)[None]
    directions, jacobian = chain.compute_directions(angles)
    pose = robot.home[None].copy()
    pose[:, chain.joint_indices] = angles
    origins, landmarks = compute_link_origins(robot.joint_names, pose), robot.profile.landmarks
    for (start, end), direction in zip(LIMB_SEGMENTS[limb], directions[0], strict=True):
        expected = (origins[landmarks[end]] - origins[landmarks[start]])[0]
        np.testing.assert_allclose(direction, expected / np.linalg.norm(expected), atol=1e-9)
    perturbed = chain.compute_directions(angles + 1e-6 * np.eye(angles.size))[0]
    np.testing.assert_allclose((perturbed - directions) / 1e-6, jacobian[0], atol=1e-5)


def test_contact_gradient_points_out_of_collision(robot):
    checker, pose = CollisionChecker(robot), robot.home.copy()
    assert checker.compute_contacts(pose, clearance=0.02) == []
    pose[robot.get_joint_indices(["left_shoulder_roll"])] = -0.1
    contact = min(checker.compute_contacts(pose, clearance=0.0), key=lambda c: c.distance)
    assert contact.distance < 0
    assert contact.gradient[robot.get_joint_indices(["left_shoulder_roll"])] > 0.3


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("keep_out:", "keepout:", "unknown key 'keepout'; valid keys: urdf, .*keep_out"),
        ("left_knee]", "left_toe]", "no revolute joint 'left_toe'"),
        ("head_centre", "crown", "no link 'crown'"),
        ("home: {}", "home: {left_knee: 9}", "'home.left_knee' must be within .* got 9"),
        ("humanoid.urdf", "nothing.urdf", "Cannot read URDF"),
        ("acceleration: 35", "", "required key 'limbs.torso.acceleration' is missing"),
    ],
)
def test_invalid_edit_of_the_profile_is_reported(robot, tmp_path, old, new, message):
    text = robot.profile.path.read_text().replace("../urdf", str(REPOSITORY_ROOT / "urdf"))
    (tmp_path / "profile.yaml").write_text(text.replace(old, new))
    with pytest.raises(ProfileError, match=message):
        Robot.load(tmp_path / "profile.yaml")
