"""`motorium export`."""

import shutil

import numpy as np
import pytest
import yaml
from PIL import Image, ImageSequence

from motorium import Pipeline
from motorium.demo.kitchen import KITCHEN
from motorium.formats.objects import format_objects
from tests.helpers import oracles


def test_motions_file_follows_perform_within_the_limits_when_it_rests_at_each_point(
    run_cli, writable_memory, robot, tmp_path
):
    run_cli("rename", "wave", "say hi.2")
    records = run_cli("export", "say hi.2", "bow", "--out", "m.yaml", "--json")
    motions = yaml.safe_load((tmp_path / "m.yaml").read_text())["/**"]["ros__parameters"]["motions"]
    assert [record["key"] for record in records] == list(motions) == ["say_hi_2", "bow"]
    motion, expected = motions["say_hi_2"], Pipeline(writable_memory).perform("say hi.2")
    assert (motion["meta"]["name"], motion["joints"]) == ("say hi.2", list(robot.joint_names))
    times = np.array(motion["times_from_start"])
    positions = np.reshape(motion["positions"], (len(times), -1))
    assert max(oracles.compute_quintic_limit_ratios(robot, times, positions)) < 1
    assert records[0]["duration"] == pytest.approx(times[-1], abs=1e-6)
    assert expected.duration <= times[-1] < 1.6 * expected.duration
    np.testing.assert_allclose(positions[[0, -1]], expected.positions[[0, -1]], atol=1e-6)
    lines = np.linspace(positions[:-1], positions[1:], 100).reshape(-1, len(robot.home))
    assert oracles.compute_path_deviation(expected.positions, lines) < 0.17


@pytest.mark.slow
def test_gif_has_the_duration_of_the_motion_and_animates_one_side(run_cli, writable_memory):
    [record] = run_cli("export", "wave", "--speed", "4", "--out", "gifs/wave.GIF", "--json")
    images, duration_ms = [], 0
    with Image.open("gifs/wave.GIF") as gif:
        for frame in ImageSequence.Iterator(gif):
            images.append(np.array(frame.convert("L"), int))
            duration_ms += frame.info["duration"]
    assert duration_ms / 1000 == pytest.approx(record["duration"] + 0.5, abs=0.1)
    motion_mask = np.ptp(images, axis=0) > 20
    height, width = motion_mask.shape
    assert motion_mask.mean() > 0.02
    assert not motion_mask[:, 2 * width // 3 :].any() and not motion_mask[2 * height // 3 :].any()


@pytest.mark.parametrize(
    ("arguments", "expected_message"),
    [
        ("reach --out x.mp4", "a .yaml for play_motion2 or a .gif"),
        ("dance --out x.yaml", "No action is named 'dance'"),
        pytest.param(
            "lift --objects kitchen.csv --out x.yaml",
            "play_motion2 moves only joints",
            marks=pytest.mark.slow,
        ),
    ],
)
def test_failed_export_writes_nothing(run_cli, task_memory, tmp_path, arguments, expected_message):
    shutil.copytree(task_memory, tmp_path / "memory")
    (tmp_path / "kitchen.csv").write_text(format_objects([KITCHEN]))
    assert expected_message in run_cli("export", *arguments.split(), status=2)
    assert not list(tmp_path.glob("x.*"))


def test_names_with_the_same_motion_key_are_rejected(run_cli, writable_memory):
    run_cli("rename", "wave", "a.b")
    run_cli("rename", "bow", "a b")
    assert "would both be 'a_b'" in run_cli("export", "a.b", "a b", "--out", "x.yaml", status=2)


def test_export_overwrites_only_an_earlier_export(run_cli, writable_memory, tmp_path):
    for name in ("wave", "bow"):
        run_cli("export", name, "--out", "exported.yaml")
    assert "wave" not in (tmp_path / "exported.yaml").read_text()
    (tmp_path / "external.yaml").write_text("/play_motion2: {}")
    assert "choose another" in run_cli("export", "bow", "--out", "external.yaml", status=2)
    assert (tmp_path / "external.yaml").read_text() == "/play_motion2: {}"
