"""The commands that edit a memory, and how all commands treat damaged takes."""

import shutil

import numpy as np
import pytest
from rich.cells import cell_len

from motorium import Pipeline
from motorium.cli import main
from motorium.demo.kitchen import KITCHEN, KitchenDemonstrator
from motorium.errors import MotoriumError, RecordingError
from tests.helpers.recordings import (
    generate_skeletons,
    read_directory_files,
    write_scene_csvs,
    write_skeleton_csv,
)

FILE_CORRUPTIONS = {
    "deleted": lambda path: path.unlink(),
    "truncated": lambda path: path.write_text("".join(path.read_text().splitlines(True)[:-1])),
    "digit changed": lambda path: path.write_text(path.read_text().replace(".7", ".1", 1)),
    "rows reordered": lambda path: path.write_text(
        "".join(sorted(path.read_text().splitlines(True), reverse=True))
    ),
    "binary": lambda path: path.write_bytes(b"\xff\x00" * 99),
}


@pytest.mark.slow
def test_trim_shortens_the_motion_and_is_reversible(run_cli, tmp_path):
    write_skeleton_csv(tmp_path / "both.csv", generate_skeletons(1, "wave", "bow"))
    run_cli("teach", "both", "both.csv")
    [original] = run_cli("show", "both", "--json")
    take_files = read_directory_files(tmp_path / "memory/takes")
    [trimmed] = run_cli("trim", "both", "--end", "4", "--json")
    assert (trimmed["start"], round(trimmed["end"])) == (original["start"], 4)
    run_cli("perform", "both", "--out", "out.csv")
    assert np.ptp(np.genfromtxt("out.csv", delimiter=",", names=True)["waist_pitch"]) < 0.1
    run_cli("trim", "both", "--take", "1", "--end", original["end"])
    assert run_cli("show", "both", "--json") == [original]
    assert read_directory_files(tmp_path / "memory/takes") == take_files


@pytest.mark.parametrize(
    ("command", "expected_message"),
    [
        ("trim wave", "needs --start, --end or both"),
        ("trim dance --end 1", "No action is named 'dance'"),
        ("trim wave --take 4 --end 2", "no take 4"),
        ("trim wave --start 3 --end 2", "no frames from 3.00 to 2.00 s"),
        ("trim wave --start nan", "no frames from nan"),
        ("trim wave --start 0 --end 0.7", "Too little motion"),
        ("restore", "Nothing is left to restore"),
        ("compose greet wave dance", "'greet' needs 'dance'"),
        ("compose wave bow kick", "already the name of an action"),
        ("bind dance wave", "needs 'dance'"),
        ("bind wave bow --object cup", "cannot take 'cup'"),
    ],
)
def test_invalid_edit_is_reported_and_changes_nothing(
    run_cli, writable_memory, command, expected_message
):
    original_files = read_directory_files(writable_memory)
    assert expected_message in run_cli(*command.split(), status=2)
    assert read_directory_files(writable_memory) == original_files


def test_trim_cannot_remove_the_object_interaction(task_memory, tmp_path):
    pipeline = Pipeline(shutil.copytree(task_memory, tmp_path / "memory"))
    [take] = pipeline.memory.get_action_takes("reach")
    with pytest.raises(RecordingError):
        pipeline.trim("reach", 1, end=take.start + 0.4)  # A bound may miss the touch by 0.7 s.
    memory = pipeline.trim("reach", 1, start=take.start + 0.2)
    assert memory.interactions("reach")[0].object_name == "cup"


def test_restore_keeps_the_original_order_after_other_edits(run_cli, writable_memory):
    entries, takes = run_cli("list", "--json"), run_cli("show", "wave", "--json")
    run_cli("forget", "wave", "--take", "2")
    run_cli("forget", "bow")
    run_cli("rename", "wave", "hello")
    assert run_cli("restore", "hello") == "Restored hello, which now has 3 takes.\n"
    run_cli("rename", "hello", "wave")
    run_cli("restore")
    assert (run_cli("list", "--json"), run_cli("show", "wave", "--json")) == (entries, takes)


def test_composed_routine_is_detected_and_bound_and_its_predecessor_is_restorable(
    run_cli, writable_memory, tmp_path
):
    run_cli("compose", "greet", "cheer", "kick")
    assert "└─ bow" in run_cli("compose", "greet", "wave", "bow")
    write_skeleton_csv(tmp_path / "s.csv", generate_skeletons(9, "wave", "bow"))
    assert run_cli("spot", "s.csv", "--json")[-1]["action"] == "greet"
    [response] = run_cli("bind", "kick", "greet", "--state", "open", "--priority", "2", "--json")
    assert response["rule"] == "when kick and open, do greet, at priority 2"
    assert run_cli("restore", "--json") == [{"name": "greet", "kind": "routine", "examples": 2}]


@pytest.mark.parametrize("name", ["../x", "=1+1", "挥手", "no", "a: [b], {c} #d", "[bold]%s 2"])
def test_names_are_treated_as_plain_text(run_cli, tmp_path, name):
    write_skeleton_csv(tmp_path / "wave.csv", generate_skeletons(1, "wave"))
    run_cli("teach", name, "wave.csv")
    run_cli("compose", "twice", name, name)
    run_cli("bind", name, "twice")
    header, action_row, routine_row, _ = run_cli("list").splitlines()
    assert action_row.startswith(name) and routine_row.endswith(f"{name}, {name}")
    assert cell_len(action_row.partition("action")[0]) == header.index("KIND")
    assert run_cli("recognize", "wave.csv", "--json")[0]["action"] == name
    run_cli("perform", name, "--out", "joints.csv")
    assert {path.name for path in tmp_path.iterdir()} == {"memory", "wave.csv", "joints.csv"}


@pytest.mark.slow
@pytest.mark.parametrize("corruption", FILE_CORRUPTIONS)
def test_damaged_take_is_reported_once_and_skipped(run_cli, writable_memory, tmp_path, corruption):
    write_skeleton_csv(tmp_path / "wave.csv", generate_skeletons(9, "wave"))
    file = Pipeline(writable_memory).memory.actions["wave"][1].skeleton_file
    FILE_CORRUPTIONS[corruption](file)
    for command, expected_output in {
        "list": "1 damaged",
        "show wave": "take 3:",
        "recognize wave.csv": "wave.csv: wave",
        "spot wave.csv": "wave.csv: wave from",
        "perform wave --out out.csv": "Wrote",
        "teach wave wave.csv": "now has 4 takes",
    }.items():
        output = run_cli(*command.split())
        assert expected_output in output
        assert output.count("Take 2 of 'wave' is damaged") == 1 and file.name in output
    run_cli("forget", "wave", "--take", "2")
    assert "damaged" not in run_cli("list")


@pytest.mark.slow
def test_action_without_valid_takes_fails_only_its_dependents(run_cli, task_memory, tmp_path):
    pipeline = Pipeline(shutil.copytree(task_memory, tmp_path / "memory"))
    pipeline.teach("wave", write_skeleton_csv(tmp_path / "wave.csv", generate_skeletons(1, "wave")))
    pipeline.compose("greet", ["wave", "wave"])
    pipeline.memory.actions["approach"][0].objects_file.unlink()
    pipeline.memory.actions["wave"][0].skeleton_file.unlink()
    frames = KitchenDemonstrator(8).fetch("cup").generate_frames()
    events = run_cli("spot", *write_scene_csvs(tmp_path / "stream", frames), "--json")
    assert {"lift", "fetch"} <= {event["action"] for event in events}
    assert "approach" in run_cli("show", "tea")
    for name, dependency in (("greet", "wave"), ("tea", "approach")):
        with pytest.raises(MotoriumError, match=f"Take 1 of '{dependency}' is damaged"):
            Pipeline("memory").perform(name, objects=KITCHEN)

    shutil.rmtree("memory/takes")
    for command in ("recognize", "spot"):
        assert "is damaged" in run_cli(command, "wave.csv", status=2).splitlines()[-1]


def test_restore_names_a_forgotten_dependency(run_cli, writable_memory):
    for command in ("compose greet wave bow", "forget greet", "forget bow"):
        run_cli(*command.split())
    assert "needs 'bow', which is forgotten; restore" in run_cli("restore", "greet", status=2)


def test_pipeline_accepts_a_string_as_a_list_and_rejects_invalid_arguments(writable_memory):
    pipeline = Pipeline(writable_memory)
    assert pipeline.bind("wave", "bow", states="door").required_states == {"door"}
    assert pipeline.teach_response("bow", states="door").required_states == {"door"}
    assert len(pipeline.compose("greet", "wave").plans["greet"].step_sequences[0]) == 1
    with pytest.raises(MotoriumError, match="at least one take of 'wave'"):
        pipeline.teach("wave")
    with pytest.raises(MotoriumError, match="kind must be 'routine' or 'task'"):
        pipeline.compose("greet", ["wave"], kind="dance")


def test_name_with_a_leading_dash_gets_a_hint(capsys):
    with pytest.raises(SystemExit, match="2"):
        main(["teach", "-x", "take.csv"])
    assert "goes after --); see motorium teach --help" in capsys.readouterr().err
