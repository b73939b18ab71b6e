"""Reference implementations that share no code with the product."""

import xml.etree.ElementTree as ET
from functools import cache
from pathlib import Path

import numpy as np
import pinocchio as pin
from scipy.interpolate import CubicHermiteSpline
from scipy.spatial.transform import Rotation

from motorium.body import Joint
from motorium.robot.pinocchio_compat import coal

REPOSITORY_ROOT = Path(__file__).parents[2]
URDF_PATH = REPOSITORY_ROOT / "urdf/humanoid.urdf"
URDF_ROOT = ET.parse(URDF_PATH).getroot()
REVOLUTE_JOINTS = {
    joint.get("name"): joint
    for joint in URDF_ROOT.findall("joint")
    if joint.get("type") == "revolute"
}

# The humanoid's link whose origin corresponds to each skeleton joint.
LANDMARK_LINKS = {"pelvis": "waist", "neck": "neck"} | {
    f"{side}_{joint}": f"{side}_{link}"
    for side in ("left", "right")
    for joint, link in [
        *[(name, name) for name in ("shoulder", "wrist", "hip", "ankle")],
        ("elbow", "forearm"),
        ("knee", "shank"),
    ]
}


def compute_link_origins(names, positions):
    """Compute forward kinematics from the URDF's XML: origins (pose_count, 3) by link name."""
    frames = {"world": (Rotation.identity(len(positions)), np.zeros((len(positions), 3)))}
    for joint in URDF_ROOT.findall("joint"):
        rotation, origin = frames[joint.find("parent").get("link")]
        origin = origin + rotation.apply(np.array(joint.find("origin").get("xyz").split(), float))
        if joint.get("name") in REVOLUTE_JOINTS:
            axis = np.array(joint.find("axis").get("xyz").split(), float)
            angles = positions[:, list(names).index(joint.get("name"))]
            rotation = rotation * Rotation.from_rotvec(angles[:, None] * axis)
        frames[joint.find("child").get("link")] = (rotation, origin)
    return {link: origin for link, (_, origin) in frames.items()}


def compute_robot_landmarks(names, positions):
    origins = compute_link_origins(names, positions)
    return {joint: origins[link] for joint, link in LANDMARK_LINKS.items()}


def compute_person_landmarks(motion):
    joints = {name: motion.points[:, Joint[name.upper()]] for name in LANDMARK_LINKS}
    joints["pelvis"] = (joints["left_hip"] + joints["right_hip"]) / 2
    joints["neck"] = (joints["left_shoulder"] + joints["right_shoulder"]) / 2
    return joints


def compute_segment_directions(landmarks, limb):
    """Return unit vectors (frame_count, 2, 3), in the chest frame (arms) or hip frame (legs)."""
    side, limb_type = limb.split("_")
    if limb_type == "arm":
        parts, up = ("shoulder", "elbow", "wrist"), landmarks["neck"] - landmarks["pelvis"]
    else:
        parts, up = ("hip", "knee", "ankle"), np.tile([0.0, 0, 1], (len(landmarks["neck"]), 1))
    forward = np.cross(landmarks[f"left_{parts[0]}"] - landmarks[f"right_{parts[0]}"], up)
    axes = np.stack([forward, np.cross(up, forward), up], axis=1)
    axes /= np.linalg.norm(axes, axis=2, keepdims=True)
    bones = np.diff(np.stack([landmarks[f"{side}_{part}"] for part in parts], axis=1), axis=1)
    return np.einsum("fax,fsx->fsa", axes, bones / np.linalg.norm(bones, axis=2, keepdims=True))


def compute_aligned_error_deg(demonstrated, performed):
    """Return the mean angle between two direction sequences under their best monotone alignment."""
    cost = np.degrees(
        np.arccos(np.einsum("asx,bsx->abs", demonstrated, performed).clip(-1, 1))
    ).mean(2)
    total = np.zeros(len(performed))
    for row in cost:
        total = np.minimum.accumulate(total) + row
    return total.min() / len(demonstrated)


def build_controller_spline(trajectory, start, start_velocity=0.0):
    """Return the spline that joint_trajectory_controller interpolates from its current state."""
    return CubicHermiteSpline(
        np.append(0, trajectory.times),
        np.vstack([start, trajectory.positions]),
        np.vstack([start * 0 + start_velocity, trajectory.velocities]),
    )


def assert_accepted(trajectory):
    """Assert that joint_trajectory_controller accepts it, and it is dense enough for Gazebo."""
    assert sorted(trajectory.joint_names) == sorted(REVOLUTE_JOINTS)
    nanoseconds = np.append(0, np.rint(trajectory.times * 1e9))
    assert len(nanoseconds) > 1
    assert 0 < np.diff(nanoseconds).min() <= np.diff(nanoseconds).max() < 0.02e9
    for values in (trajectory.positions, trajectory.velocities):
        assert values.shape == (len(trajectory.times), len(REVOLUTE_JOINTS))
        assert np.isfinite(values).all()
    assert not trajectory.velocities[-1].any()


def assert_trajectory_safe(robot, trajectory, start, start_velocity=0.0, velocity_scale=1.0):
    """Assert that the controller's spline is within the joint limits and free of collisions."""
    assert_accepted(trajectory)
    spline = build_controller_spline(trajectory, start, start_velocity)
    sample_times = np.interp(
        np.arange(0, len(spline.x) - 0.9, 0.25), np.arange(len(spline.x)), spline.x
    )
    poses, speeds = spline(sample_times), np.abs(spline(sample_times, 1)).max(axis=0)
    accelerations = np.abs(spline(np.append(sample_times, spline.x[1:] - 1e-9), 2)).max(axis=0)
    for index, name in enumerate(trajectory.joint_names):
        limit = {key: float(value) for key, value in REVOLUTE_JOINTS[name].find("limit").items()}
        assert limit["lower"] - 1e-5 <= poses[:, index].min(), name
        assert poses[:, index].max() <= limit["upper"] + 1e-5, name
        assert speeds[index] <= velocity_scale * limit["velocity"], name
        assert accelerations[index] <= robot.max_acceleration[index], name
    path_length_mrad = np.append(0, 1e3 * np.abs(np.diff(poses, axis=0)).max(axis=1).cumsum())
    assert not find_colliding_links(
        robot, poses[np.unique(path_length_mrad // 10, return_index=True)[1]]
    )


def find_colliding_links(robot, poses):
    """Return the first colliding pair among the links and keep-out boxes, or None."""
    model, geometry, links = _build_collision_model(robot)
    data, results = model.createData(), geometry.createData()
    order = [robot.joint_names.index(name) for name in list(model.names)[1:]]
    for pose in poses:
        if pin.computeCollisions(model, data, geometry, results, pose[order], True):
            hits = [result.isCollision() for result in results.collisionResults]
            pair = geometry.collisionPairs[hits.index(True)]
            return links[pair.first], links[pair.second]
    return None


@cache
def _build_collision_model(robot):
    model = pin.buildModelFromUrdf(str(URDF_PATH))
    geometry = pin.buildGeomFromUrdf(model, str(URDF_PATH), pin.GeometryType.COLLISION)
    links = [model.frames[shape.parentFrame].name for shape in geometry.geometryObjects]
    for name, box in robot.profile.keep_out.items():
        low, high = np.array([box.min_corner, box.max_corner])
        placement, box_shape = pin.SE3(np.eye(3), (low + high) / 2), coal.Box(*(high - low))
        shape = {"placement": placement, "collision_geometry": box_shape}
        geometry.addGeometryObject(pin.GeometryObject(name=name, parent_joint=0, **shape))
        links.append(name)
    geometry.addAllCollisionPairs()
    adjacent_links = {
        frozenset(end.get("link") for end in joint[:2]) for joint in REVOLUTE_JOINTS.values()
    }
    for first, second in [(pair.first, pair.second) for pair in geometry.collisionPairs]:
        if {links[first], links[second]} in adjacent_links | robot.profile.allowed_contacts:
            geometry.removeCollisionPair(pin.CollisionPair(first, second))
    return model, geometry, links


def compute_lcs_length(expected, reported):
    """Return the length of the longest common subsequence."""
    lengths = [0] * (len(reported) + 1)
    for action in expected:
        previous_row = lengths.copy()
        for index, event_name in enumerate(reported):
            lengths[index + 1] = max(
                previous_row[index] + (action == event_name),
                previous_row[index + 1],
                lengths[index],
            )
    return lengths[-1]


def compute_playback_error(expected, actual):
    """Return the RMS error in rad of the joints that move, at the best constant delay."""
    moving = np.ptp(expected.positions, axis=0) > 0.01
    actual = actual.select_joints(tuple(np.compress(moving, actual.joint_names).tolist()))

    def compute_error(delay_s):
        errors = actual.sample(expected.times + delay_s)[0] - expected.positions[:, moving]
        return np.sqrt(np.mean(errors**2))

    coarse_delay_s = min(np.arange(-1, 2, 0.02), key=compute_error)
    return min(map(compute_error, coarse_delay_s + np.arange(-0.02, 0.02, 0.001)))


def compute_quintic_limit_ratios(robot, times, positions):
    """Return the peak speed and acceleration over their limits, if every point is at rest."""
    quintic, phase = np.polynomial.Polynomial([0, 0, 0, 10, -15, 6]), np.linspace(0, 1, 1001)
    distances, durations = np.abs(np.diff(positions, axis=0)), np.diff(times)[:, None]
    return [
        (quintic.deriv(order)(phase).max() * distances / durations**order / limits).max()
        for order, limits in ((1, robot.max_speed), (2, robot.max_acceleration))
    ]


def compute_path_deviation(expected, actual):
    """Return the greatest joint error from a pose of `expected` to the nearest of `actual`."""
    return max(np.abs(actual - pose).max(axis=1).min() for pose in expected)
