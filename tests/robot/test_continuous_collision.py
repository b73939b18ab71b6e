"""The continuous check and its bounds, against coal's distances at densely sampled poses."""

from dataclasses import replace

import numpy as np
import pinocchio as pin
import pytest
from scipy.interpolate import CubicHermiteSpline

from motorium.robot.collision import CollisionChecker
from motorium.robot.continuous_collision import find_collisions, find_first_collision
from motorium.robot.geometry import load_collision_geometry
from motorium.robot.model import Robot
from motorium.robot.profile import Capsule, KeepOutBox
from motorium.robot.swept_broad_phase import SweptBroadPhase
from motorium.robot.trajectory import Trajectory
from motorium.robot.urdf import UrdfDocument
from tests.helpers.oracles import URDF_PATH

LIFT_JOINT = "waist_yaw"
SOLVER_TOLERANCE_M = 1e-5


def build_lift_robot(robot, **overrides):
    """Return the humanoid with a vertical prismatic joint in place of the waist's yaw."""
    urdf = UrdfDocument.read(URDF_PATH)
    urdf.joints[LIFT_JOINT].set("type", "prismatic")
    limbs = {name: limb for name, limb in robot.profile.limbs.items() if name != "torso"}
    controllers = {"controller": robot.joint_names}
    return Robot(replace(robot.profile, limbs=limbs, controllers=controllers, **overrides), urdf)


@pytest.fixture(scope="module")
def lift_robot(robot):
    capsule = Capsule("right_forearm", (0.0, 0.0, -0.1), (0.1, 0.05, -0.3), 0.03)
    return build_lift_robot(robot, capsules=(capsule,))


def generate_trajectory(robot, rng, point_count):
    """Return one second of sinusoids, of a random third of the joints."""
    times, joint_count = np.linspace(0, 1, point_count), len(robot.home)
    amplitudes = rng.uniform(0, 0.5, joint_count) * (robot.upper - robot.lower)
    amplitudes *= rng.random(joint_count) < 1 / 3
    centers = rng.uniform(robot.lower + amplitudes, robot.upper - amplitudes)
    rates = rng.uniform(1, 6, joint_count)
    phases = times[:, None] * rates + rng.uniform(0, 2 * np.pi, joint_count)
    positions = centers + amplitudes * np.sin(phases)
    return Trajectory(robot.joint_names, times, positions, amplitudes * rates * np.cos(phases))


def measure_distances(robot, geometry, trajectory, times):
    """Return the distances of the pairs of `geometry`, shape (len(times), pair_count)."""
    spline = CubicHermiteSpline(trajectory.times, trajectory.positions, trajectory.velocities)
    data, results, distances = robot.model.createData(), geometry.createData(), []
    for configuration in robot.to_configuration(spline(times)):
        pin.computeDistances(robot.model, data, geometry, results, configuration)
        distances.append([result.min_distance for result in results.distanceResults])
    return np.array(distances)


def build_random_pairs(robot, rng):
    """Return the robot's geometry with some pairs of shapes on different joints, and the pairs."""
    geometry = load_collision_geometry(robot)
    joint_ids = np.array([shape.parentJoint for shape in geometry.geometryObjects])
    pairs = rng.permutation(np.argwhere(joint_ids[:, None] < joint_ids))[:30]
    for pair in pairs.tolist():
        geometry.addCollisionPair(pin.CollisionPair(*pair))
    return geometry, pairs


@pytest.mark.parametrize("point_count", [6, 40, 900])
@pytest.mark.parametrize("seed", range(3))
def test_no_culled_instant_is_within_the_minimum_distance(lift_robot, seed, point_count):
    rng, times = np.random.default_rng([seed, point_count]), np.linspace(0, 1, 200)
    geometry, pairs = build_random_pairs(lift_robot, rng)
    trajectory = generate_trajectory(lift_robot, rng, point_count)
    distances = measure_distances(lift_robot, geometry, trajectory, times)
    broad_phase, culled_count = SweptBroadPhase(lift_robot, geometry, pairs), 0
    for min_distance_m in distances.min(axis=0).clip(min=0) + SOLVER_TOLERANCE_M:
        is_culled = np.ones(distances.shape, bool)
        close_pairs, spans = broad_phase.find_close_intervals(trajectory, min_distance_m)
        for pair, start, end in zip(close_pairs, *spans, strict=True):
            is_culled[(times >= start) & (times <= end), pair] = False
        assert (distances[is_culled] > min_distance_m - SOLVER_TOLERANCE_M / 2).all()
        culled_count += is_culled.sum()
    assert culled_count > distances.size


def test_lever_arms_bound_the_speed_of_every_corner(lift_robot):
    robot, rng = lift_robot, np.random.default_rng(0)
    geometry, pairs = build_random_pairs(robot, rng)
    lever_arms = SweptBroadPhase(robot, geometry, pairs).lever_arms
    data, results = robot.model.createData(), geometry.createData()
    half_extents = np.array([s.geometry.aabb_local.max_ for s in geometry.geometryObjects])

    def compute_points(pose, corners):
        configuration = robot.to_configuration(pose)
        pin.updateGeometryPlacements(robot.model, data, geometry, results, configuration)
        return np.array([m.act(corner) for m, corner in zip(results.oMg, corners, strict=True)])

    for pose in rng.uniform(robot.lower, robot.upper, (30, len(robot.home))):
        corners = half_extents * rng.choice([-1, 1], half_extents.shape)
        points = compute_points(pose, corners)
        moved = [compute_points(pose + step, corners) for step in 1e-6 * np.eye(len(pose))]
        assert (lever_arms + 1e-6 >= np.linalg.norm(moved - points, axis=2).T / 1e-6).all()


def test_short_prismatic_joint_has_a_lever_arm_of_one(robot):
    """The distance to the joint, which applies to a revolute one, would underestimate it."""
    robot = build_lift_robot(robot, ranges={LIFT_JOINT: (-0.01, 0.2)})
    checker, lift = CollisionChecker(robot), robot.joint_names.index(LIFT_JOINT)
    assert set(checker.lever_arms[:, lift]) == {0, 1}


def test_collisions_begin_and_end_where_dense_sampling_finds_them(robot):
    sheet = {"sheet": KeepOutBox((0.4, 0.1, 1.3), (0.7, 0.4, 1.301))}
    checker = CollisionChecker(Robot(replace(robot.profile, keep_out=sheet)))
    times = np.linspace(0, 1, 100)
    direction = np.array(robot.joint_names) == "left_shoulder_pitch"
    positions, velocities = np.outer(3 * times, direction), np.outer(3 + 0 * times, direction)
    trajectory = Trajectory(robot.joint_names, times, positions, velocities)
    dense_times = np.linspace(0, 1, 1000)
    contact_times = [t for t in dense_times if checker.has_contact(3 * t * direction, 0.001)]
    collisions = find_collisions(checker, trajectory)
    assert collisions == sorted(collisions, key=lambda collision: collision.time)
    assert collisions[0].time == pytest.approx(contact_times[0], abs=0.002)
    assert collisions[-1].time == pytest.approx(contact_times[-1], abs=0.002)
    assert find_first_collision(checker, trajectory) == collisions[0].links


@pytest.mark.parametrize(
    ("joint", "start", "end", "box"),
    [
        # The forearm stays apart along the chord, but not along the arc.
        ("left_shoulder_pitch", 1.2, 1.95, KeepOutBox((0.6, -1, 0), (1, 1, 2))),
        # The head is below the box at the start, and above it at the end.
        (LIFT_JOINT, 0.0, 0.3, KeepOutBox((0.1, 0.0, 1.75), (0.11, 0.01, 1.751))),
    ],
)
def test_contact_at_constant_speed_between_two_points_is_found(robot, joint, start, end, box):
    robot = build_lift_robot(robot, keep_out={"box": box})
    checker, direction = CollisionChecker(robot), np.array(robot.joint_names) == joint
    poses, velocities = np.outer([start, end], direction), np.outer([end - start] * 2, direction)
    assert not any(checker.has_contact(pose, 0.003) for pose in poses)
    assert checker.has_contact(poses.mean(axis=0), 0)
    trajectory = Trajectory(robot.joint_names, np.array([0.0, 1.0]), poses, velocities)
    assert "the keep-out box box" in find_first_collision(checker, trajectory)


def test_curvature_of_the_last_segment_counts(robot):
    """The lift rises at constant speed, and reverses within the second of two segments."""
    robot = build_lift_robot(robot, keep_out={"box": KeepOutBox((-1, -1, 1.7), (1, 1, 2))})
    direction = np.array(robot.joint_names) == LIFT_JOINT
    heights, speeds = [-0.0191, -0.0101, -0.0101], [0.009, 0.009, -0.009]
    positions, velocities = np.outer(heights, direction), np.outer(speeds, direction)
    trajectory = Trajectory(robot.joint_names, np.arange(3.0), positions, velocities)
    checker = CollisionChecker(robot)
    assert checker.has_contact(trajectory.sample(1.5)[0], 0)
    assert find_first_collision(checker, trajectory) == ("head", "the keep-out box box")
