"""`undo`, `redo` and `forget --purge`, and a memory that is kept in Git."""

import shutil
import subprocess

import pytest

from motorium.cli import main
from tests.helpers.recordings import generate_skeletons, skip_unless, write_skeleton_csv

GIT_OPTIONS = ("-c", "user.name=Test", "-c", "user.email=test@example.invalid")


@pytest.fixture
def run_git(writable_memory, monkeypatch):
    """A function that runs Git in the memory, whose branch `main` has one commit."""
    skip_unless(shutil.which("git"), "Git is not installed")
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", "/dev/null")

    def run_command(command):
        argv = ["git", *GIT_OPTIONS, *command.split()]
        return subprocess.check_output(argv, cwd=writable_memory, text=True)

    for command in ("init -b main", "add .", "commit -m base"):
        run_command(command)
    return run_command


def test_edits_are_listed_undone_and_redone(run_cli, writable_memory):
    expected_entries = run_cli("list")
    for command in ("trim wave --end 2.5", "rename bow nod", "forget kick --take 2"):
        run_cli(*command.split())
    assert run_cli("undo", "--list").splitlines()[:3] == [
        "1. Forgot take 2 of kick",
        "2. Renamed bow to nod",
        "3. Trimmed take 3 of wave",
    ]
    assert run_cli("undo") == "Undone: Forgot take 2 of kick.\n"
    run_cli("undo")
    run_cli("undo")
    assert run_cli("list") == expected_entries
    assert run_cli("redo") == "Redone: Trimmed take 3 of wave.\n"
    run_cli("forget", "bow")
    assert "Nothing is left to redo" in run_cli("redo", status=2)


def test_purge_reports_the_erased_files(run_cli, writable_memory):
    expected_files = {take["file"] for take in run_cli("show", "wave", "--json")}
    run_cli("forget", "wave")
    assert set(run_cli("forget", "--purge", "--json")[0]["erased"]) == expected_files
    assert "Erased 1 recorded file," in run_cli("forget", "bow", "--take", "1", "--purge")
    for command in ("undo", "restore"):
        assert f"Nothing is left to {command}" in run_cli(command, status=2)


@pytest.mark.parametrize("arguments", [[], ["--purge", "--take", "1"]])
def test_forget_requires_a_name(capsys, writable_memory, arguments):
    with pytest.raises(SystemExit, match="2"):
        main(["forget", "--memory", str(writable_memory), *arguments])
    assert "required: NAME" in capsys.readouterr().err


@pytest.mark.slow
def test_reference_broken_by_a_merge_is_repaired_by_rename(run_cli, run_git, tmp_path):
    run_git("switch -c other")
    run_cli("rename", "bow", "nod")
    assert run_git("status --short") == " M manifest.yaml\n"
    run_git("commit -am rename")
    run_git("switch main")
    run_cli("compose", "greet", "wave", "bow")
    run_git("commit -am compose")
    run_git("switch other")
    assert run_cli("undo", "--list").startswith("1. Renamed bow to nod")
    run_git("merge --no-edit main")

    assert run_cli("list", "--json")[-1]["disabled"] == "'greet' needs 'bow', which is unknown"
    assert "└─ bow" in run_cli("show", "greet")
    write_skeleton_csv(tmp_path / "both.csv", generate_skeletons(9, "wave", "bow"))
    assert [event["action"] for event in run_cli("spot", "both.csv", "--json")] == ["wave", "nod"]
    assert "motorium rename bow NEW_NAME" in run_cli("perform", "greet", "--out", "a.csv", status=2)
    assert "Nothing is left to undo" in run_cli("undo", status=2)
    assert run_cli("rename", "bow", "nod") == "Renamed bow to nod.\n"
    assert run_cli("spot", "both.csv", "--json")[-1]["action"] == "greet"
