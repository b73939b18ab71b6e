import math

import numpy as np
import pytest

from motorium.body import impute_joints
from motorium.generation.planning import primitive_library
from motorium.memory import MemoryStore
from motorium.messages import (
    ErrorCode,
    Heartbeat,
    MotionCommand,
    MotionRequest,
    Observation,
    Share,
    Ticket,
)
from motorium.pipeline import Pipeline
from motorium.translation import TranslationStage
from tests.helpers import oracles
from tests.helpers.recordings import (
    generate_skeletons,
    to_motion,
    to_observations,
    write_skeleton_csv,
)


@pytest.fixture
def stage(robot):
    return TranslationStage(robot)


def make_command(action, tentative=False):
    return MotionCommand(Ticket(1, 0, 0, tentative), MotionRequest((Share(action),)))


@pytest.mark.parametrize(
    ("action", "limbs"),
    [("wave", ["right_arm"]), ("kick", ["left_leg"]), ("cheer", ["left_arm", "right_arm"])],
)
def test_only_involved_limbs_move_and_match_demonstrated_directions(robot, stage, action, limbs):
    motion = impute_joints(to_motion(generate_skeletons(7, action))).resample(30)
    names, path = stage.retarget(motion)
    assert names == sum((robot.profile.limbs[limb].joints for limb in limbs), ())
    poses = np.zeros((len(path.times), 20))
    poses[:, robot.get_joint_indices(names)] = path.positions
    person_landmarks = oracles.compute_person_landmarks(motion)
    robot_landmarks = oracles.compute_robot_landmarks(robot.joint_names, poses)
    for limb in limbs:
        expected = oracles.compute_segment_directions(person_landmarks, limb)
        actual = oracles.compute_segment_directions(robot_landmarks, limb)
        assert np.degrees(np.arccos((expected * actual).sum(axis=2).clip(max=1))).mean() < 4


def test_noisy_straight_arm_does_not_jitter(stage):
    _, path = stage.retarget(to_motion(generate_skeletons(7, "wave", pause=3)))
    assert np.abs(np.diff(path.positions[:75], n=2, axis=0)).max() < 0.02


def test_cache_key_changes_only_with_takes_of_the_action(stage, writable_memory, tmp_path):
    def get_cache_key():
        memory = MemoryStore(writable_memory).read()
        return stage.translate(make_command("wave"), memory).actions[0].cache_key

    def teach_action(name):
        file = write_skeleton_csv(tmp_path / f"{name}.csv", generate_skeletons(8, name))
        Pipeline(writable_memory).teach(name, file)

    initial_key = get_cache_key()
    teach_action("bow")
    assert get_cache_key() == initial_key
    teach_action("wave")
    assert get_cache_key() != initial_key


def test_caches_stay_bounded(robot, action_memory, monkeypatch):
    monkeypatch.setattr("motorium.translation.stage._MAX_CACHED_ACTION_COUNT", 2)
    monkeypatch.setattr(primitive_library, "MAX_PRIMITIVE_COUNT", 2)
    stage, library = TranslationStage(robot), primitive_library.PrimitiveLibrary(robot)
    memory = MemoryStore(action_memory).read()
    paths = []
    for action in ("wave", "bow", "kick", "cheer", "wave"):
        spec = stage.translate(make_command(action), memory)
        paths.append(library.compute_path(spec, robot.home, 0.01))
        assert len(stage._action_cache) <= 2
        piece_count = math.ceil(spec.duration / primitive_library._MAX_PIECE_DURATION_S)
        assert library._primitive_count <= 1 + piece_count
    np.testing.assert_allclose(paths[-1], paths[0], atol=1e-6)


def test_command_is_answered_from_current_memory(stage, action_memory):
    command = make_command("wave")
    [status] = stage.handle(command, 0.0)
    assert (status.done, status.error_code) == (True, ErrorCode.UNKNOWN_ACTION)
    stage.set_memory(MemoryStore(action_memory).read())
    [spec] = stage.handle(command, 0.0)
    assert (spec.ticket, len(spec.actions)) == (command.ticket, 1)


def test_failed_tentative_command_gets_no_status(stage):
    assert stage.handle(make_command("wave", tentative=True), 0.0) == []


def test_heartbeat_switches_live_mirroring(stage):
    frames = iter(to_observations(generate_skeletons(7, "wave"))[::3])

    def get_restart_flags(heartbeat):
        stage.handle(heartbeat, 0.0)
        frame = next(frames)
        return [target.restart for target in stage.handle(frame, frame.stamp)]

    following = Heartbeat(0, follow_enabled=True)
    assert get_restart_flags(Heartbeat(0)) == []
    assert get_restart_flags(following) == [True]
    assert get_restart_flags(following) == [False]
    assert stage.handle(Observation(0.0, np.empty((0, 3)), restart=True), 0.0) == []
    assert get_restart_flags(Heartbeat(0, follow_enabled=True, mirror=True)) == [True]
    assert stage.is_following
    assert get_restart_flags(Heartbeat(0)) == []
    assert not stage.is_following
