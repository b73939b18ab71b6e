"""The geometry and the frames that are sent to the browser."""

import json
import shutil

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

import tests.studio.browser  # noqa: F401  Skips this module without the studio extra.
from motorium.body import Joint
from motorium.messages import NO_OBJECTS, Observation, People, SeparationState
from motorium.robot.model import Robot
from motorium.robot.pinocchio_compat import get_parent_joint
from motorium.scene.planar_transforms import transform_base_to_scene
from motorium.studio.robot_meshes import RobotMeshes
from motorium.studio.view_state import RobotViewState
from motorium.studio.viewport import build_person_frame, serialize_people
from tests.helpers.oracles import REPOSITORY_ROOT
from tests.helpers.recordings import generate_skeletons, to_motion

STANDING_POINTS = to_motion(generate_skeletons(1, pause=0.1)).points[0]
TETRAHEDRON_OBJ = "v 0 0 0\nv 1 0 0\nv 0 1 0\nv 0 0 1\nf 1 3 2\nf 1 2 4\nf 1 4 3\nf 2 3 4\n"


def test_body_poses_match_forward_kinematics(robot):
    meshes, base_pose = RobotMeshes(robot), np.array([1.0, -2.0, 0.7])
    assert (meshes.floor_z_m, meshes.height_m) == pytest.approx((0, 1.65), abs=0.06)
    joint_positions = np.random.default_rng(0).uniform(robot.lower, robot.upper)
    frame = robot.model.frames[robot.model.getFrameId("right_palm")]
    state = RobotViewState(joint_positions, base_pose, NO_OBJECTS)
    pose = meshes.compute_body_poses(state)[get_parent_joint(frame)]
    actual = pose[:3] + Rotation.from_quat(pose[3:]).apply(frame.placement.translation.copy())
    [palm_in_base] = robot.compute_link_positions(joint_positions, ["right_palm"])
    assert actual == pytest.approx(transform_base_to_scene(palm_in_base, base_pose), abs=1e-3)


@pytest.mark.parametrize("mesh_tag", ["visual", "collision"])
def test_mesh_is_scaled_as_the_urdf_specifies(tmp_path, mesh_tag):
    """If a visual mesh is missing, the collision shapes are used, with a mesh as its hull."""
    for directory in ("config", "urdf"):
        shutil.copytree(REPOSITORY_ROOT / directory, tmp_path / directory)
    urdf, link = tmp_path / "urdf/humanoid.urdf", '<link name="stand">'
    urdf.with_name(f"{mesh_tag}.obj").write_text(TETRAHEDRON_OBJ)
    elements = (
        f'<{tag}><geometry><mesh filename="{tag}.obj" scale=".1 .1 .1"/></geometry></{tag}>'
        for tag in {"visual", mesh_tag}
    )
    urdf.write_text(urdf.read_text().replace(link, link + "".join(elements)))
    shapes = RobotMeshes(Robot.load(tmp_path / "config/humanoid.yaml")).shapes
    [(vertices, faces)] = [shape["args"] for shape in shapes if shape["type"] == "mesh"]
    triangles = np.reshape(vertices, (-1, 3))[np.reshape(faces, (-1, 3))]
    assert np.linalg.det(triangles).sum() / 6 == pytest.approx(0.1**3 / 6)


@given(st.sets(st.sampled_from(Joint)))
def test_occluded_person_stays_on_the_floor_and_faces_the_camera(occluded_joints):
    points = STANDING_POINTS.copy()
    points[list(occluded_joints)] = np.nan
    frame = build_person_frame(Observation(0.0, points), is_replay=False)
    json.dumps(frame, allow_nan=False)
    if occluded_joints & {Joint.LEFT_SHOULDER, Joint.RIGHT_SHOULDER}:
        assert frame == {}
    else:
        assert all(frame["person"][joint] for joint in (Joint.PELVIS, Joint.NECK, Joint.HEAD))
        *_, floor_z, heading = frame["focus"]
        assert abs(floor_z) < 0.2
        assert np.cos(heading) < -0.5  # Synthetic people face -x, toward the sensor.


@given(st.sets(st.sampled_from(Joint)))
def test_placed_people_keep_their_positions_and_the_limiting_one_is_highlighted(occluded_joints):
    points = np.stack([STANDING_POINTS, STANDING_POINTS + 1])
    points[0, list(occluded_joints)] = np.nan
    people = People(0.0, ("ann", "bob"), points)
    ann, bob = serialize_people(people, SeparationState(0.5, "bob", 1.0))
    json.dumps(ann, allow_nan=False)
    assert bob["points"][Joint.LEFT_WRIST] == pytest.approx(points[1, Joint.LEFT_WRIST], abs=1e-3)
    assert ann["color"] != bob["color"]
    assert serialize_people(people, SeparationState(1.0, "bob", 3.0))[1]["color"] == ann["color"]
