import re
from dataclasses import replace

import numpy as np
import pytest

from benchmarks.protocol import ActionDataset, load_clip
from motorium.errors import MotionError
from motorium.generation.planning.trajectory_planner import TrajectoryPlanner
from motorium.messages import RetargetedAction
from motorium.robot.model import Robot
from motorium.robot.profile import KeepOutBox
from motorium.translation import TranslationStage
from tests.generation.harness import ELBOW_BEND, build_motion_spec, build_retargeted_action
from tests.helpers.oracles import assert_trajectory_safe, compute_link_origins, find_colliding_links

ELBOW, KNEE = ["left_elbow"], ["left_knee"]
PHASE = np.linspace(0, 1, 61)


@pytest.fixture(scope="module")
def planner(robot):
    return TrajectoryPlanner(robot)


@pytest.fixture
def plan_checked(robot, planner):
    def plan_and_check(*actions, start=robot.home, scale=1.0, **request_options):
        trajectory = planner.plan_trajectory(
            build_motion_spec(*actions, **request_options), start, scale
        )
        assert_trajectory_safe(
            robot, trajectory.drop_elapsed_points(), trajectory.positions[0], velocity_scale=scale
        )
        return trajectory

    return plan_and_check


def get_joint_positions(trajectory, joint):
    return trajectory.positions[:, trajectory.joint_names.index(*joint)]


@pytest.mark.slow
def test_recorded_takes_are_planned_in_sequence(robot, plan_checked, data_directory):
    translator, start = TranslationStage(robot), robot.home
    for label in ActionDataset("precog").load_training_splits("3")[1]:
        joints, path = translator.retarget(load_clip(label))
        start = plan_checked(RetargetedAction(str(label), joints, (path,)), start=start).positions[
            -1
        ]


def test_slow_action_keeps_its_timing_and_fast_action_its_amplitude(plan_checked):
    nominal = plan_checked(ELBOW_BEND)
    assert nominal.duration == pytest.approx(2, abs=0.25)
    assert plan_checked(ELBOW_BEND, scale=0.25).duration == pytest.approx(
        4 * nominal.duration, rel=0.01
    )
    assert plan_checked(ELBOW_BEND, speed=0.5).duration == pytest.approx(
        2 * nominal.duration, rel=0.01
    )
    assert plan_checked(ELBOW_BEND, speed=2).duration == pytest.approx(
        nominal.duration / 2, rel=0.05
    )
    fast = plan_checked(ELBOW_BEND, speed=10)
    assert fast.duration > 0.6
    assert get_joint_positions(fast, ELBOW).max() > 1.98


def test_approach_is_slow_at_any_speed_and_other_joints_hold_position(robot, plan_checked):
    start = np.where(np.isin(robot.joint_names, [*ELBOW, "neck_yaw"]), 1.2, 0)
    for speed in (1, 10):
        trajectory = plan_checked(
            build_retargeted_action(ELBOW, [0.1, 0.1]), start=start, speed=speed
        )
        np.testing.assert_allclose(trajectory.positions[0], start, atol=1e-12)
        assert (np.abs(trajectory.velocities) <= 0.51 * robot.max_speed).all()
        assert (trajectory.compute_peak_accelerations() <= 0.3 * robot.max_acceleration).all()
        assert np.flatnonzero(np.ptp(trajectory.positions, axis=0)) == robot.get_joint_indices(
            ELBOW
        )


def test_long_action_keeps_its_speed_across_piece_boundaries(plan_checked):
    times = np.linspace(0, 20, 601)
    circling = np.column_stack([1 + 0.4 * np.sin(9 * times), 1 + 0.4 * np.cos(9 * times)])
    trajectory = plan_checked(build_retargeted_action([*ELBOW, *KNEE], circling, duration_s=20))
    middle = (trajectory.times > 2) & (trajectory.times < 19.5)
    np.testing.assert_allclose(
        np.linalg.norm(trajectory.velocities[middle], axis=1), 3.6, rtol=0.06
    )


def test_each_repeat_returns_to_the_start(plan_checked):
    angles = get_joint_positions(
        plan_checked(build_retargeted_action(ELBOW, 0.2 + PHASE**2 * (3 - 2 * PHASE)), repeat=3),
        ELBOW,
    )
    assert np.count_nonzero(np.diff(angles > 0.7)) == 5
    assert (angles.max(), angles[-1]) == pytest.approx((1.2, 1.2), abs=0.01)


def test_blend_is_the_weighted_mean_of_actions_of_any_duration(robot, plan_checked):
    pulse = np.sin(np.pi * PHASE) ** 2
    short, long = (
        build_retargeted_action(ELBOW, pulse + 0.1),
        build_retargeted_action([*ELBOW, *KNEE], np.outer(pulse, [2, 1]) + 0.1, duration_s=4),
    )
    start = 0.1 * np.isin(robot.joint_names, [*ELBOW, *KNEE])
    blend = plan_checked(short, long, shares=(0.7, 0.3), start=start)
    assert blend.duration == pytest.approx(0.7 * 1 + 0.3 * 4, abs=0.25)
    peaks = get_joint_positions(blend, ELBOW).max(), get_joint_positions(blend, KNEE).max()
    assert peaks == pytest.approx((0.1 + 0.7 + 0.6, 0.1 + 0.3), abs=0.02)


def test_similar_takes_are_aligned_and_averaged_without_the_outlier(plan_checked):
    def compute_pulse(phase):
        return np.exp(-(((phase - 0.5) / 0.12) ** 2))

    takes = (
        compute_pulse(PHASE),
        1.2 * compute_pulse(PHASE**1.6),
        2 * np.sin(3 * np.pi * PHASE) ** 2,
    )
    assert get_joint_positions(
        plan_checked(build_retargeted_action(ELBOW, *takes, duration_s=3)), ELBOW
    ).max() == pytest.approx(1.1, abs=0.03)


def test_slow_motion_has_a_bounded_point_count(robot, planner):
    trajectory = planner.plan_trajectory(build_motion_spec(ELBOW_BEND, speed=0.1), robot.home, 0.05)
    assert trajectory.duration > 400
    assert len(trajectory.times) < 3100


def test_motion_over_the_maximum_duration_is_refused(plan_checked):
    with pytest.raises(MotionError, match="duration must be at most 600 s"):
        plan_checked(ELBOW_BEND, repeat=100, speed=0.05)


def test_crossing_legs_are_separated(robot, plan_checked):
    crossed = robot.home.copy()
    crossed[robot.get_joint_indices(["left_hip_roll"])] = -0.4
    assert find_colliding_links(robot, [crossed])
    plan_checked(build_retargeted_action(["left_hip_roll"], [0.3, -0.4, 0.3]))
    with pytest.raises(MotionError, match=r"start state has left_\w+ in collision with right_"):
        plan_checked(ELBOW_BEND, start=crossed)


@pytest.mark.parametrize(("roll", "duration_s"), [(-0.1, 1.0), (-0.15, 1.1)])
def test_foot_contact_between_samples_is_repaired(plan_checked, roll, duration_s):
    swing, inward = 0.5 * np.cos(2 * np.pi * PHASE), np.full_like(PHASE, roll)
    hips = [f"{side}_hip_{axis}" for axis in ("pitch", "roll") for side in ("left", "right")]
    plan_checked(
        build_retargeted_action(
            hips, np.column_stack([swing, -swing, inward, inward]), duration_s=duration_s
        )
    )


def test_keep_out_box_is_avoided(robot):
    wall = {"wall": KeepOutBox((0.3, -1, 0), (0.6, 1, 2))}
    planner = TrajectoryPlanner(Robot(replace(robot.profile, keep_out=wall)))
    trajectory = planner.plan_trajectory(
        build_motion_spec(build_retargeted_action(["left_shoulder_pitch"], [0, 1.5])), robot.home
    )
    assert (
        0.15
        < compute_link_origins(robot.joint_names, trajectory.positions)["left_palm"][:, 0].max()
        < 0.3
    )


def test_limb_without_collision_shape_is_refused(robot, tmp_path):
    forearm_collision_pattern = r'(name="left_forearm">.*?)<collision>.*?</link>'
    urdf_text = re.sub(
        forearm_collision_pattern,
        r"\1</link>",
        robot.profile.urdf.read_text(),
        count=1,
        flags=re.DOTALL,
    )
    (tmp_path / "bare.urdf").write_text(urdf_text)
    planner = TrajectoryPlanner(Robot(replace(robot.profile, urdf=tmp_path / "bare.urdf")))
    with pytest.raises(MotionError, match="left_elbow have no collision shape"):
        planner.plan_trajectory(
            build_motion_spec(build_retargeted_action(["waist_yaw"], [0, 0.5])), robot.home
        )
    assert (
        planner.plan_trajectory(
            build_motion_spec(build_retargeted_action(["right_elbow"], [0, 0.5])), robot.home
        ).duration
        > 1
    )


def test_start_slightly_beyond_a_position_limit_is_accepted(robot, plan_checked):
    start = np.where(np.array(robot.joint_names) == "neck_pitch", robot.upper + 0.01, 0)
    plan_checked(ELBOW_BEND, start=start)
    plan_checked(build_retargeted_action(["neck_pitch"], [2, 0, 2]), start=start)
    with pytest.raises(MotionError, match=r"'neck_pitch' at .* outside its position limits"):
        plan_checked(ELBOW_BEND, start=2 * start)
