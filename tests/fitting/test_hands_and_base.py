"""Inference of palms, grippers, mobile bases and single arms."""

import numpy as np
import pytest

from motorium.fitting import init_profile
from motorium.robot.model import Robot
from tests.fitting import urdf_variants
from tests.fitting.test_init_profile import fit_robot, read_humanoid_urdf


def get_palm_pose(robot, side):
    palm = robot.profile.limbs[f"{side}_arm"].palm
    [position] = robot.compute_link_positions(robot.home, [palm])
    return position, robot.compute_link_rotation(robot.home, palm)


@pytest.mark.slow
@pytest.mark.parametrize("sign", [1, -1])
def test_palm_is_between_the_open_jaws_and_faces_along_their_stroke(tmp_path, sign):
    _, robot = fit_robot(tmp_path, urdf_variants.add_grippers(read_humanoid_urdf(), sign))
    assert robot.profile.hands.opening == pytest.approx(0.08)
    for side in ("left", "right"):
        assert robot.profile.limbs[f"{side}_arm"].wrist == (f"{side}_roll",)
        links = [f"{side}_wrist", f"{side}_jaw_link", f"{side}_other_jaw_link"]
        wrist, *jaws = robot.compute_link_positions(robot.home, links)
        position, rotation = get_palm_pose(robot, side)
        assert (position - wrist) @ rotation == pytest.approx([0.085, 0, 0], abs=1e-3)
        assert np.abs(np.subtract(*jaws) @ rotation) == pytest.approx([0, 0.092, 0], abs=1e-3)


@pytest.mark.slow
@pytest.mark.parametrize("model_name", ["nao_v50", "unitree_g1_23dof"])
def test_vendor_palms_face_the_body_with_the_fingers_down(data_directory, tmp_path, model_name):
    init_profile(data_directory / f"robots/{model_name}.urdf", tmp_path / "robot.yaml")
    robot = Robot.load(tmp_path / "robot.yaml")
    for side, inward in (("left", -1), ("right", 1)):
        direction, normal, _ = get_palm_pose(robot, side)[1].T
        assert direction[2] < -0.8
        assert normal[1] * inward > 0.8
    assert bool(robot.profile.palms) == (model_name == "nao_v50")  # The G1 has no fingers.


@pytest.mark.parametrize(
    ("bearings_deg", "axle_bearings_deg", "kind"),
    [
        ([90, 270], [90, 90], "differential"),
        ([60, 180, 300], [60, 180, 300], "holonomic"),
        ([0], [90], None),
    ],
)
def test_wheels_determine_the_kind_of_base(tmp_path, bearings_deg, axle_bearings_deg, kind):
    urdf = urdf_variants.add_wheels(read_humanoid_urdf(), bearings_deg, axle_bearings_deg)
    _, robot = fit_robot(tmp_path, urdf)
    base = robot.profile.base
    assert (base and base.kind) == kind
    if base:
        wheels = robot.compute_link_positions(robot.home, ["wheel_0_link", "wheel_1_link"])
        assert np.linalg.norm(wheels[:, :2] - base.centre, axis=1).max() < base.radius


@pytest.mark.slow
@pytest.mark.parametrize(("side", "missing_side"), [("left", "right"), ("right", "left")])
def test_single_arm_is_found_on_its_side(robot, tmp_path, side, missing_side):
    urdf = urdf_variants.remove_subtrees(read_humanoid_urdf(), [f"{missing_side}_shoulder"])
    generated, _ = fit_robot(tmp_path, urdf)
    limbs = ("torso", "head", f"{side}_arm")
    assert generated.limbs == {limb: robot.profile.limbs[limb].joints for limb in limbs}
