"""The learned IK solver, checked against independent forward kinematics."""

from dataclasses import replace

import numpy as np
import pytest

from motorium.robot.model import Robot
from motorium.translation.manipulation.learned_ik import LearnedIkSolver
from tests.helpers.oracles import compute_link_origins

pytestmark = pytest.mark.slow  # The solver trains its network.


@pytest.fixture(scope="module")
def solver(robot):
    limbs = robot.profile.limbs
    joint_indices = robot.get_joint_indices(limbs["torso"].joints + limbs["left_arm"].joints)
    return LearnedIkSolver(robot, joint_indices, "left_palm")


def compute_palm_positions(robot, solver, angles):
    poses = np.zeros((len(angles), len(robot.joint_names)))
    poses[:, solver.chain.joint_indices] = angles
    return compute_link_origins(robot.joint_names, poses)["left_palm"]


def test_seed_is_close_and_refined_solution_is_exact(robot, solver):
    random_angles = np.random.default_rng(5).uniform(solver.lower, solver.upper, (300, 6))
    targets = compute_palm_positions(robot, solver, random_angles)
    seed_positions = compute_palm_positions(robot, solver, solver.predict_seed(targets))
    assert np.median(np.linalg.norm(seed_positions - targets, axis=1)) < 0.05
    angles = np.array([solver.solve(target) for target in targets])
    np.testing.assert_allclose(compute_palm_positions(robot, solver, angles), targets, atol=1e-3)
    assert ((solver.lower <= angles) & (angles <= solver.upper)).all()
    assert solver.solve(np.array([2.0, 0, 1])) is None


def test_first_solution_stays_close_to_warm_start(robot, solver):
    elbow_out = np.array([0, 0, 0.3, 1.2, -1.0, 1.5])
    target = compute_palm_positions(robot, solver, elbow_out[None])[0] + [0.03, 0, 0]
    assert np.abs(next(solver.iter_solutions(target, elbow_out)) - elbow_out).max() < 0.2
    assert np.abs(solver.solve(target) - elbow_out).max() > 0.4


def test_joint_and_link_may_share_a_name(robot, tmp_path):
    """The NAO's URDF has such names."""
    urdf_path = tmp_path / "robot.urdf"
    link = '<link name="right_elbow"/>'
    joint = '<joint name="mount" type="fixed"><parent link="torso"/><child link="right_elbow"/>'
    text = robot.profile.urdf.read_text()
    urdf_path.write_text(text.replace("</robot>", f"{link}{joint}</joint></robot>"))
    robot = Robot(replace(robot.profile, urdf=urdf_path))
    assert "right_elbow" in robot.joint_names
    joint_indices = robot.get_joint_indices(robot.profile.limbs["left_arm"].joints)
    pose = robot.home.copy()
    pose[joint_indices] += 0.3
    [target] = robot.compute_link_positions(pose, ["left_palm"])
    solver = LearnedIkSolver(robot, joint_indices, "left_palm")
    assert solver.solve(target) is not None
