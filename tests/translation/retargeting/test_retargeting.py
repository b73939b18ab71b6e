"""The offline and the online retargeter, on synthetic people."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy.spatial.transform import Rotation

from motorium.body import Joint, Motion, impute_joints
from motorium.fitting import init_profile
from motorium.messages import Observation
from motorium.robot.model import Robot
from motorium.translation import OnlineRetargeter, TranslationStage
from tests.helpers import oracles
from tests.helpers.recordings import generate_skeletons, to_motion, to_observations
from tests.helpers.reference_kinematics import compute_angles_deg, compute_arm_directions

ARMS = ("left_arm", "right_arm")


def make_straight_arms(*direction):
    return dict.fromkeys(ARMS, direction * 2)


# Straight arms, through each singularity at which two shoulder axes align.
STRAIGHT_ARM_ACTIONS = {
    "sweep": [
        (1, make_straight_arms(0, 1, 0)),
        (1, make_straight_arms(0.1, 0.1, 1)),
        (1, make_straight_arms(0.1, 0.1, 1)),
        (1, make_straight_arms(1, 0, 0)),
        (1, make_straight_arms(0, 1, 0)),
        (1, {}),
    ],
    "hold": [(0.7, make_straight_arms(0, 1, 0)), (4, make_straight_arms(0, 1, 0))],
}


def retarget_offline(robot, motion):
    names, path = TranslationStage(robot).retarget(motion)
    return names, path.positions


def retarget_online(robot, motion):
    retargeter = OnlineRetargeter(robot)
    states = [retargeter.update(frame) for frame in map(Observation, motion.times, motion.points)]
    return states[0].joint_names, np.array([state.positions for state in states])


def generate_uniform_motion(*actions, **options):
    return impute_joints(to_motion(generate_skeletons(7, *actions, **options))).resample(30)


def compute_person_directions(motion):
    landmarks = oracles.compute_person_landmarks(motion)
    return np.stack([oracles.compute_segment_directions(landmarks, arm) for arm in ARMS], axis=1)


def rotate_motion(motion, yaw_deg):
    matrix = Rotation.from_euler("z", yaw_deg, degrees=True).as_matrix()
    return replace(motion, points=motion.points @ matrix)


VENDOR_ROBOTS = [
    pytest.param(name, marks=pytest.mark.real_data)
    for name in ("unitree_g1_23dof", "unitree_h1", "poppy_humanoid")
]


@pytest.fixture(scope="module", params=["", *VENDOR_ROBOTS])
def any_robot(request, tmp_path_factory):
    if not request.param:
        return Robot.load()
    profile = tmp_path_factory.mktemp("profile") / "robot.yaml"
    urdf = request.getfixturevalue("data_directory") / f"robots/{request.param}.urdf"
    init_profile(urdf, profile)
    return Robot.load(profile)


@pytest.mark.parametrize("retarget", [retarget_offline, retarget_online])
def test_straight_and_overhead_arms_do_not_flip(any_robot, retarget):
    motion = generate_uniform_motion("sweep", repertoire=STRAIGHT_ARM_ACTIONS)
    names, angles = retarget(any_robot, rotate_motion(motion, 140))
    assert np.degrees(np.abs(np.diff(angles, axis=0)).max()) < 25
    errors = compute_angles_deg(
        compute_arm_directions(any_robot.profile.path, names, angles),
        compute_person_directions(motion),
    )
    # A causal solver cannot predict that a branch ends at a joint limit, and switches late.
    assert np.percentile(errors, 100 if retarget is retarget_offline else 90) < 15
    assert np.median(errors) < 3


@pytest.mark.slow
@pytest.mark.parametrize("retarget", [retarget_offline, retarget_online])
def test_result_is_invariant_to_heading(robot, retarget):
    motion = generate_uniform_motion("cheer")
    for yaw_deg in (90, 180, 235):
        np.testing.assert_allclose(
            retarget(robot, rotate_motion(motion, yaw_deg))[1],
            retarget(robot, motion)[1],
            atol=1e-5,
        )


@pytest.mark.parametrize("retarget", [retarget_offline, retarget_online])
def test_joint_jitter_is_below_input_jitter(any_robot, retarget):
    """The arms are straight, so the input does not constrain their twist."""
    motion = generate_uniform_motion("hold", repertoire=STRAIGHT_ARM_ACTIONS)
    names, angles = retarget(any_robot, motion)
    arms = np.isin(names, [j for arm in ARMS for j in any_robot.profile.limbs[arm].joints])
    joint_jitter = np.abs(np.diff(angles[70:150, arms], 2, axis=0)).mean(axis=0).max()
    input_jitter = np.linalg.norm(
        np.diff(compute_person_directions(motion)[70:150], 2, axis=0), axis=3
    ).mean()
    assert joint_jitter < 0.6 * input_jitter


@pytest.mark.parametrize("rate", [5, 30, 120])
def test_online_error_is_small_at_any_frame_rate(robot, rate):
    motion = impute_joints(to_motion(generate_skeletons(7, "wave", "cheer", rate=rate, pause=0.3)))
    directions = compute_arm_directions(robot.profile.path, *retarget_online(robot, motion))
    assert compute_angles_deg(directions, compute_person_directions(motion)).mean() < 4


def test_short_occlusion_is_bridged_and_long_one_drops_limb(robot):
    motion, retargeter = generate_uniform_motion("wave"), OnlineRetargeter(robot)
    motion.points[30:60, Joint.RIGHT_WRIST] = np.nan
    states = [retargeter.update(frame) for frame in map(Observation, motion.times, motion.points)]
    is_tracked = ["right_elbow" in state.joint_names for state in states]
    assert all(is_tracked[:44] + is_tracked[60:])
    assert not any(is_tracked[47:60])
    assert all("left_elbow" in state.joint_names for state in states)
    assert retargeter.update(Observation(9.0, motion.points[0] * np.nan)) is None


def test_upper_body_input_drives_only_upper_body_joints(robot):
    motion = generate_uniform_motion("cheer")
    upper_body = motion.points.copy()
    upper_body[:, Joint.LEFT_HIP : Joint.RIGHT_ANKLE + 1] = upper_body[:, Joint.PELVIS] = np.nan
    names, angles = retarget_online(robot, Motion(motion.times, upper_body))
    assert not [name for name in names if "hip" in name or "waist" in name]
    directions = compute_arm_directions(robot.profile.path, names, angles)
    assert compute_angles_deg(directions, compute_person_directions(motion)).mean() < 5


def test_mirror_option_swaps_arms(robot):
    retargeter = OnlineRetargeter(robot, mirror=True)
    states = filter(None, map(retargeter.update, to_observations(generate_skeletons(7, "wave"))))
    poses = [dict(zip(state.joint_names, state.positions, strict=True)) for state in states]
    ranges = {
        side: np.ptp([p.get(f"{side}_elbow", 0) for p in poses]) for side in ("left", "right")
    }
    assert ranges["left"] > 1 > 0.5 > ranges["right"]


def test_replayed_stream_gives_identical_angles(robot):
    retargeter, frames = OnlineRetargeter(robot), to_observations(generate_skeletons(7, "cheer"))
    first, second = ([s.positions for s in map(retargeter.update, frames) if s] for _ in range(2))
    np.testing.assert_array_equal(np.concatenate(first), np.concatenate(second))


@pytest.fixture(scope="module")
def retargeter(robot):
    return OnlineRetargeter(robot)


@given(
    arrays(float, (6, len(Joint), 3), elements=st.floats(-2, 2) | st.floats()),
    arrays(float, 6, elements=st.floats(-0.1, 0.6)),
)
def test_arbitrary_points_give_angles_within_limits(robot, retargeter, points, intervals):
    for state in filter(None, map(retargeter.update, map(Observation, intervals.cumsum(), points))):
        joints = robot.get_joint_indices(state.joint_names)
        assert (robot.lower[joints] - 1e-9 <= state.positions).all()
        assert (state.positions <= robot.upper[joints] + 1e-9).all()
