import xml.etree.ElementTree as ET
from dataclasses import replace
from unittest.mock import patch

import numpy as np
import pinocchio as pin
import pytest
from scipy.optimize import brentq

from motorium.fitting import init_profile
from motorium.generation.planning.collision_repair import CollisionRepairer
from motorium.robot.collision import CollisionChecker
from motorium.robot.continuous_collision import find_first_collision
from motorium.robot.geometry import load_exact_geometry
from motorium.robot.model import Robot
from motorium.robot.nested_pairs import count_touching_pairs
from motorium.robot.trajectory import Trajectory
from motorium.robot.urdf import UrdfDocument
from tests.helpers.oracles import URDF_PATH

pytestmark = pytest.mark.slow

NESTED_LINKS = {"torso", "left_upper_arm"}


@pytest.fixture(scope="module", params=[0.055, 0.1], ids=["narrow", "wide"])
def slotted_robot(request, tmp_path_factory):
    """The humanoid with one torso mesh of two plates, before and behind the left upper arm."""
    directory = tmp_path_factory.mktemp("robot")
    outline = [(0.2, 0.1), (0.5, 0.1), (0.5, 0.2), (0.2, 0.2)]
    vertices = [f"v {x} {y} {z}\n" for x in (request.param, -request.param) for y, z in outline]
    (directory / "plates.obj").write_text("".join(vertices) + "f 1 2 3 4\nf 5 6 7 8\n")
    urdf = UrdfDocument.read(URDF_PATH)
    geometry = ET.SubElement(ET.SubElement(urdf.links["torso"], "collision"), "geometry")
    ET.SubElement(geometry, "mesh", filename="plates.obj")
    (directory / "robot.urdf").write_text(str(urdf))
    init_profile(directory / "robot.urdf", directory / "robot.yaml")
    return Robot.load(directory / "robot.yaml")


def offset_home(robot, joint, angle):
    return robot.home + angle * (np.array(robot.joint_names) == joint)


def find_collision_from_home(robot, pose):
    poses = np.array([robot.home, pose])
    trajectory = Trajectory(robot.joint_names, np.array([0.0, 1.0]), poses, 0 * poses)
    return find_first_collision(CollisionChecker(robot), trajectory)


def test_links_with_overlapping_hulls_and_separate_meshes_are_checked(slotted_robot):
    assert NESTED_LINKS not in slotted_robot.profile.allowed_contacts
    beyond_plate = offset_home(slotted_robot, "left_shoulder_pitch", 2.5)
    assert set(find_collision_from_home(slotted_robot, beyond_plate)) == NESTED_LINKS


def test_allowed_contact_does_not_exempt_meshes_that_are_apart_at_home(slotted_robot):
    """Release 0.1.0 generated such an entry for every two links whose hulls overlap at home."""
    allowed_contacts = slotted_robot.profile.allowed_contacts | {frozenset(NESTED_LINKS)}
    robot = Robot(replace(slotted_robot.profile, allowed_contacts=allowed_contacts))
    beyond_plate = offset_home(robot, "left_shoulder_pitch", 2.5)
    assert set(find_collision_from_home(robot, beyond_plate)) == NESTED_LINKS


def test_only_intersecting_meshes_count_as_touching(slotted_robot):
    home_count = count_touching_pairs(slotted_robot, slotted_robot.home)
    along_slot = offset_home(slotted_robot, "left_shoulder_roll", 0.3)
    through_plate = offset_home(slotted_robot, "left_shoulder_pitch", 0.5)
    assert count_touching_pairs(slotted_robot, along_slot) == home_count
    assert count_touching_pairs(slotted_robot, through_plate) > home_count


def test_motion_inside_the_hull_is_accepted(slotted_robot):
    assert not CollisionChecker(slotted_robot).compute_contacts(slotted_robot.home, 0.012)
    along_slot = offset_home(slotted_robot, "left_shoulder_roll", 0.3)
    assert find_collision_from_home(slotted_robot, along_slot) is None


@pytest.mark.parametrize("point_count", [2, 60])
@pytest.mark.parametrize(("gap_m", "is_rejected"), [(-0.0005, True), (0.002, False)])
def test_brief_approach_to_a_mesh_is_rejected_only_if_it_touches(
    slotted_robot, gap_m, is_rejected, point_count
):
    """The arm slides along the slot, and swings toward a plate once."""
    robot, times = slotted_robot, np.linspace(0, 1, point_count)
    geometry = load_exact_geometry(robot).copy()
    links = [robot.model.frames[shape.parentFrame].name for shape in geometry.geometryObjects]
    (mesh,) = (i for i, s in enumerate(geometry.geometryObjects) if s.meshPath.endswith(".obj"))
    for index in np.flatnonzero(np.array(links) == "left_upper_arm").tolist():
        geometry.addCollisionPair(pin.CollisionPair(mesh, index))
    data, results = robot.model.createData(), geometry.createData()
    roll = offset_home(robot, "left_shoulder_roll", 0.3) - robot.home
    pitch = offset_home(robot, "left_shoulder_pitch", 1.0) - robot.home

    def compute_poses(angle, times):
        return robot.home + np.outer(times, roll) + np.outer(4 * times * (1 - times), angle * pitch)

    def compute_gap(angle):
        gaps = []
        for configuration in robot.to_configuration(compute_poses(angle, np.linspace(0, 1, 41))):
            closest = pin.computeDistances(robot.model, data, geometry, results, configuration)
            gaps.append(results.distanceResults[closest].min_distance)
        return min(gaps)

    angle = brentq(lambda a: compute_gap(a) - 0.002, 0, 0.5, xtol=1e-4)
    angle += (0.002 - gap_m) * 0.001 / (0.002 - compute_gap(angle + 0.001))
    assert (compute_gap(angle) <= 0) == is_rejected
    velocities = roll + np.outer(4 - 8 * times, angle * pitch)
    trajectory = Trajectory(robot.joint_names, times, compute_poses(angle, times), velocities)
    assert bool(find_first_collision(CollisionChecker(robot), trajectory)) == is_rejected


@pytest.mark.parametrize("angle", [-0.5, 0.5])
def test_repair_stops_the_arm_at_the_mesh(slotted_robot, angle):
    robot, goal = slotted_robot, offset_home(slotted_robot, "left_shoulder_pitch", angle)
    pitch_index = robot.get_joint_indices(["left_shoulder_pitch"])
    repairer = CollisionRepairer(robot, CollisionChecker(robot), robot.home, pitch_index)
    assert find_collision_from_home(robot, goal)
    assert not find_collision_from_home(robot, repairer.step_toward_goal(robot.home, goal))


def test_blocked_arm_costs_few_collision_queries_however_far_the_path_leads(slotted_robot):
    robot, checker = slotted_robot, CollisionChecker(slotted_robot)
    pitch_index = robot.get_joint_indices(["left_shoulder_pitch"])
    goal = offset_home(robot, "left_shoulder_pitch", -2.0)
    path = np.vstack([np.linspace(robot.home, goal, 100), np.tile(goal, (100, 1))])
    with patch.object(checker, "compute_contacts", wraps=checker.compute_contacts) as query:
        CollisionRepairer(robot, checker, robot.home, pitch_index).repair_path(path, 2)
    assert query.call_count < 2 * len(path)


def test_meshes_that_are_one_millimeter_apart_at_home_are_checked(slotted_robot):
    checker, joint = CollisionChecker(slotted_robot), "left_shoulder_pitch"
    indices = range(len(checker.lever_arms))
    pair_indices = [i for i in indices if set(checker.get_link_names(i)) == NESTED_LINKS]

    def compute_gap(angle):
        checker.update_placements(offset_home(slotted_robot, joint, angle))
        return min(map(checker.compute_distance, pair_indices))

    pose = offset_home(slotted_robot, joint, brentq(lambda a: compute_gap(a) - 0.001, 0, 0.5))
    profile = replace(
        slotted_robot.profile,
        home=dict(zip(slotted_robot.joint_names, pose.tolist(), strict=True)),
        allowed_contacts=slotted_robot.profile.allowed_contacts | {frozenset(NESTED_LINKS)},
    )
    robot = Robot(profile)
    assert find_collision_from_home(robot, slotted_robot.home) is None
    assert set(find_collision_from_home(robot, offset_home(robot, joint, 0.3))) == NESTED_LINKS
