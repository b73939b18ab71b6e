"""A generation stage that is restored from the scene record of its predecessor."""

from dataclasses import replace

import numpy as np
import pytest

from motorium.messages import NO_OBJECTS
from motorium.ros.runtime.scene_record import SceneRecord
from tests.generation.execution.test_scene_monitor import (
    CUP_SIZE_M,
    build_object,
    get_obstacle_names,
)
from tests.generation.harness import GenerationHarness

CHAIR_SIZE_M = (0.4, 0.4, 1)
CHAIR = build_object("chair", (3, 0, 0.5), CHAIR_SIZE_M)


@pytest.fixture
def record_path(tmp_path):
    path = tmp_path / "scene.json"
    path.write_text("{}")
    return path


@pytest.fixture
def harness(robot):
    return GenerationHarness(robot)


def store_scene(harness, record_path):
    """Write the scene of `harness`, and return the messages of the failed writes."""
    errors = []
    record = SceneRecord(record_path, errors.append)
    record.store_snapshot(harness.stage.scene_monitor.create_snapshot())
    record.close()
    return errors


@pytest.fixture
def respawn_stage(robot, record_path):
    def respawn_stage(harness):
        store_scene(harness, record_path)
        return restore_stage(robot, record_path)

    return respawn_stage


def restore_stage(robot, record_path):
    harness = GenerationHarness(robot)
    harness.stage.restore_scene(SceneRecord(record_path, pytest.fail).snapshot, harness.now)
    return harness


def test_only_furniture_survives_repeated_respawns(harness, respawn_stage):
    harness.send_message(CHAIR)
    expected_obstacles = harness.stage.scene_monitor.obstacles
    harness.send_message(build_object("cup", (3, 1, 1), CUP_SIZE_M))
    restored = respawn_stage(respawn_stage(harness))
    assert restored.stage.scene_monitor.obstacles == expected_obstacles != ()


@pytest.mark.parametrize("is_cleared", [False, True])
def test_removed_furniture_is_not_restored(harness, respawn_stage, is_cleared):
    harness.send_message(CHAIR)
    harness = respawn_stage(harness)
    if is_cleared:
        harness.stage.clear_obstacles(harness.now)
    else:
        harness.send_message(replace(NO_OBJECTS, deleted_names=("chair",)))
    assert get_obstacle_names(respawn_stage(harness)) == []


def test_restored_furniture_expires_after_its_lifetime(harness, respawn_stage):
    harness.send_message(replace(CHAIR, lifetimes=np.array([60.0])))
    restored = respawn_stage(harness)
    for elapsed_s, expected_names in ((59, ["chair"]), (61, [])):
        restored.stage.tick(restored.now + elapsed_s)
        assert get_obstacle_names(restored) == expected_names


def test_restored_rejection_blocks_motion_until_it_is_corrected(harness, respawn_stage):
    harness.send_message(build_object("chair", (3, 0, np.nan), CHAIR_SIZE_M))
    restored = respawn_stage(harness)
    restored.run(0.1)
    restored.send_command()
    restored.run(3.5)
    assert restored.error_codes == ["REFUSED"]
    assert "'chair' has the position" in restored.statuses[-1].message
    restored.send_message(CHAIR)
    assert respawn_stage(restored).stage.scene_monitor.find_error() == ""


@pytest.mark.parametrize(("offset_m", "is_written"), [(0.005, False), (0.05, True)])
def test_record_is_written_only_if_furniture_changes(harness, record_path, offset_m, is_written):
    harness.send_message(CHAIR)
    store_scene(harness, record_path)
    previous_text = record_path.read_text()
    harness.send_message(replace(CHAIR, positions=CHAIR.positions + offset_m))
    store_scene(harness, record_path)
    assert (record_path.read_text() != previous_text) == is_written


def test_failed_write_blocks_motion_after_a_respawn_until_cleared(
    harness, robot, record_path, respawn_stage
):
    record_path.with_suffix(".tmp").mkdir()
    harness.send_message(CHAIR)
    assert "Cannot record the furniture" in store_scene(harness, record_path)[0]
    record_path.with_suffix(".tmp").rmdir()
    restored = restore_stage(robot, record_path)
    assert "lost in a respawn" in restored.stage.scene_monitor.find_error()
    restored.stage.clear_obstacles(restored.now)
    assert respawn_stage(restored).stage.scene_monitor.find_error() == ""
