"""Palms, gaze, fists and contacts, of takes and of live streams."""

import xml.etree.ElementTree as ET

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from motorium.body import Joint, Motion
from motorium.body.contacts import find_contacts
from motorium.body.coordinate_frames import compute_chest_frame
from motorium.body.hands import HANDS, WRISTS, compute_palm_axes
from motorium.formats.skeleton_csv import format_skeleton_csv
from motorium.generation.planning.trajectory_planner import TrajectoryPlanner
from motorium.messages import Grip, Observation, RetargetedAction
from motorium.pipeline import Pipeline
from motorium.robot.collision import CollisionChecker
from motorium.robot.model import Robot
from motorium.translation import OnlineRetargeter, TranslationStage
from motorium.translation.retargeting.hand_closure import find_grips
from motorium.translation.retargeting.live_mirroring import MirroringTargetGenerator
from tests.generation.harness import build_motion_spec
from tests.helpers.hands import generate_hand_motion, write_wrist_profile
from tests.helpers.reference_kinematics import compute_angles_deg, compute_palm_rotations

RIGHT = 1
CONTACT_LINKS = [("clap", "left_hand_yaw"), ("salute", "head"), ("pledge", "torso")]


@pytest.fixture(scope="module")
def wrist_robot(tmp_path_factory):
    return Robot.load(write_wrist_profile(tmp_path_factory.mktemp("wrists")))


def retarget_offline(robot, motion):
    names, path = TranslationStage(robot).retarget(motion)
    return names, path.positions


def retarget_online(robot, motion):
    retargeter = OnlineRetargeter(robot)
    states = list(map(retargeter.update, map(Observation, motion.times.tolist(), motion.points)))
    return states[0].joint_names, np.array([state.positions for state in states])


def compute_palm_errors_deg(robot, names, positions, axes, side=RIGHT):
    rotations = compute_palm_rotations(robot.profile.path, names, positions)[:, side]
    return compute_angles_deg(rotations.swapaxes(1, 2)[:, :2], axes[:, side]).max(axis=1)


def hide_joints(motion, *parts, frames=slice(None)):
    points = motion.points.copy()
    for joint in (joint for joint in Joint if joint.name.endswith(parts)):
        points[frames, joint] = np.nan
    return Motion(motion.times, points)


@pytest.mark.parametrize("retarget", [retarget_offline, retarget_online])
@pytest.mark.parametrize("side", [0, 1])
def test_palm_follows_the_person(wrist_robot, retarget, side):
    motion, axes = generate_hand_motion("wave", lambda times: 0.5 + 0.8 * np.sin(2 * times))
    if side != RIGHT:
        motion, axes = motion.mirror(), axes[:, ::-1] * [1, -1, 1]
    errors = compute_palm_errors_deg(wrist_robot, *retarget(wrist_robot, motion), axes, side)
    assert np.median(errors) < (5 if retarget is retarget_offline else 12)


@pytest.mark.parametrize("retarget", [retarget_offline, retarget_online])
def test_palm_is_natural_if_the_tracker_does_not_show_it(wrist_robot, retarget):
    motion, axes = generate_hand_motion("wave")
    names, positions = retarget(wrist_robot, hide_joints(motion, "THUMB"))
    errors = compute_palm_errors_deg(wrist_robot, names, positions, axes)
    assert np.median(errors) < 20
    assert np.ptp(positions[:, names.index("right_wrist_roll")]) < 1e-6


def test_short_gaps_and_flipped_thumbs_do_not_turn_the_palm(wrist_robot):
    motion, axes = generate_hand_motion("wave", lambda times: 1 + 2.1 * (abs(times - 1.5) < 0.1))
    _, axes = generate_hand_motion("wave", 1.0)
    motion = hide_joints(motion, "THUMB", frames=slice(2, None, 5))
    errors = compute_palm_errors_deg(wrist_robot, *retarget_offline(wrist_robot, motion), axes)
    assert errors[30:60].max() < 25


def test_knuckles_give_the_same_palm_as_the_thumb():
    motion, _ = generate_hand_motion("clap", 0.7)
    expected, points = compute_palm_axes(motion.points), motion.points.copy()
    for side, name in enumerate(["LEFT", "RIGHT"]):
        thumb_side = (2 * side - 1) * np.cross(expected[:, side, 0], expected[:, side, 1])
        points[:, Joint[f"{name}_PINKY"]] = points[:, Joint[f"{name}_HAND"]] - 0.03 * thumb_side
        points[:, Joint[f"{name}_HAND"]] += 0.03 * thumb_side
        points[:, Joint[f"{name}_THUMB"]] = np.nan
    np.testing.assert_allclose(compute_palm_axes(points), expected, atol=1e-9)


@pytest.mark.parametrize("retarget", [retarget_offline, retarget_online])
def test_nose_shows_a_nod_that_does_not_move_the_head_center(robot, retarget):
    motion, _ = generate_hand_motion("wave")
    points, pitch = motion.points.copy(), 0.2 - 0.2 * np.cos(2 * motion.times)
    nose = Rotation.from_euler("y", pitch[:, None] + np.radians(10)).apply([0.11, 0, 0])
    points[:, Joint.NOSE] = (
        points[:, Joint.HEAD] + (nose[:, None] @ compute_chest_frame(points))[:, 0]
    )
    names, positions = retarget(robot, Motion(motion.times, points))
    assert np.abs(np.abs(positions[:, names.index("neck_pitch")]) - pitch).mean() < 0.07


@pytest.mark.parametrize(
    ("action", "expected"),
    [("clap", {"hand"}), ("salute", {"head"}), ("pledge", {"chest"}), ("wave", set())],
)
def test_contacts_are_detected_at_any_scale(action, expected):
    for scale in (0.6, 1.2):
        contacts = find_contacts(scale * generate_hand_motion(action)[0].points)
        assert {
            contact.part for hand_contacts in contacts.values() for contact in hand_contacts
        } == expected


@pytest.fixture(scope="module")
def wide_robot(tmp_path_factory):
    profile = write_wrist_profile(directory := tmp_path_factory.mktemp("wide"))
    urdf = directory / "wrists.urdf"
    urdf.write_text(widen_shoulders(urdf.read_text()))
    return Robot.load(profile)


def plan_gesture(robot, action, **options):
    names, path = TranslationStage(robot).retarget(generate_hand_motion(action)[0])
    spec = build_motion_spec(RetargetedAction(action, names, (path,)), **options)
    return TrajectoryPlanner(robot).plan_trajectory(spec, robot.home)


def find_touching_links(robot, poses):
    checker = CollisionChecker(robot)
    return [set(pair) for pose in poses for pair in checker.find_close_pairs(pose, 0.04)]


@pytest.mark.parametrize(("action", "link"), CONTACT_LINKS)
def test_planned_motion_keeps_a_contact_with_wide_shoulders(wide_robot, action, link):
    plan = plan_gesture(wide_robot, action)
    assert {"right_hand_yaw", link} in find_touching_links(wide_robot, plan.positions[::8])


@pytest.mark.parametrize(("action", "link"), CONTACT_LINKS[:2])
def test_motion_that_is_shrunk_to_keep_the_tempo_keeps_its_contact(wide_robot, action, link):
    plan = plan_gesture(wide_robot, action, keep_tempo=True, speed=6)
    assert plan.tempo.amplitude < 0.7
    assert plan.tempo.added_duration < 0.02 * plan.tempo.requested_duration
    poses = plan.positions[plan.times >= plan.approach_duration]
    assert {"right_hand_yaw", link} in find_touching_links(wide_robot, poses)


@pytest.mark.parametrize(("action", "link"), CONTACT_LINKS)
def test_live_targets_keep_a_held_contact_with_wide_shoulders(wide_robot, action, link):
    motion, generator = generate_hand_motion(action)[0], MirroringTargetGenerator(wide_robot, False)
    if action == "clap":  # A causal correction is too late for a brief contact.
        motion = Motion(3 * motion.times, motion.points).resample(30)
    poses = np.tile(wide_robot.home, (len(motion), 1))
    for pose, time, points in zip(poses, motion.times.tolist(), motion.points, strict=True):
        target = generator.update(Observation(time, points), time)
        pose[wide_robot.get_joint_indices(target.joint_names)] = target.positions
    assert {"right_hand_yaw", link} in find_touching_links(wide_robot, poses[::2])
    assert np.abs(np.diff(poses[1:], axis=0)).max() < 0.4


def widen_shoulders(urdf_text, extra_m=0.09):
    urdf = ET.fromstring(urdf_text)
    for side, sign in (("left", 1), ("right", -1)):
        origin = urdf.find(f"joint[@name='{side}_shoulder_pitch']/origin")
        x, y, z = map(float, origin.get("xyz").split())
        origin.set("xyz", f"{x} {y + sign * extra_m} {z}")
    return ET.tostring(urdf, "unicode")


def test_fist_closes_the_gripper_in_time_but_a_glitch_does_not(robot):
    motion, _ = generate_hand_motion(
        "salute", is_closed=lambda t: (abs(t - 1.9) < 0.5) | (abs(t - 0.2) < 0.08)
    )
    times, grips = find_grips(robot, motion)
    changes = [
        (time, grip.closed) for time, grip in zip(times, grips, strict=True) if grip.hand == "right"
    ]
    np.testing.assert_allclose(changes, [(0.3, False), (1.4, True), (2.4, False)], atol=0.05)
    assert find_grips(robot, hide_joints(motion, "HANDTIP")) == ((), ())


def test_fingers_that_are_lost_while_waving_are_no_fist(robot):
    motion, _ = generate_hand_motion("wave", is_closed=lambda times: abs(times - 1.6) < 0.4)
    assert Grip("right", closed=True) not in find_grips(robot, motion)[1]


def test_live_fist_is_mirrored(robot):
    motion, _ = generate_hand_motion("salute", is_closed=True)
    motion.points[:, Joint.LEFT_HANDTIP] = np.nan
    generator = MirroringTargetGenerator(robot, mirror=True)
    for time, points in zip(motion.times[:62].tolist(), motion.points, strict=False):
        target = generator.update(Observation(time, points), time)
    assert target.grips == (Grip("left", closed=True),)


@pytest.mark.slow
def test_takes_store_the_hands_and_recognition_ignores_them(tmp_path):
    motion, _ = generate_hand_motion("salute", is_closed=lambda times: abs(times - 1.6) < 0.4)
    files = [tmp_path / "hands.csv", tmp_path / "plain.csv"]
    files[0].write_text(format_skeleton_csv(motion))
    files[1].write_text(format_skeleton_csv(hide_joints(motion, "HAND", "THUMB", "HANDTIP")))
    Pipeline(tmp_path / "memory").teach("salute", files[0])
    pipeline = Pipeline(tmp_path / "memory")
    assert len({pipeline.recognize(file).confidence for file in files}) == 1
    commands = [grip for _, grip in pipeline.perform("salute").commands if grip.hand == "right"]
    assert commands == [Grip("right", closed=True), Grip("right")]


def test_touching_hand_points_are_a_contact_although_the_wrists_are_apart():
    points = generate_hand_motion("wave")[0].points[:5].copy()
    assert not find_contacts(points)
    points[:, HANDS] = points[:, WRISTS].mean(axis=1, keepdims=True)
    assert {
        contact.part
        for hand_contacts in find_contacts(points).values()
        for contact in hand_contacts
    } == {"hand"}
