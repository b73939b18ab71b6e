"""The commands, their flags and the flags' choices. Additions are allowed."""

import re

import pytest

from motorium.cli import main

FORMAT_FLAGS = "--topic --layout --axes --unit"
TRACKER_FLAGS = f"{FORMAT_FLAGS} --mirrored --person --scene-frame"
SCENE_FLAGS = "--objects --sensor-pose"
MOTION_FLAGS = f"--memory --robot --object --json --speed --repeat --mirror --out {SCENE_FLAGS}"
MOTION_FLAGS += " --keep-tempo --amplitude"
FLAGS_BY_COMMAND = {
    "teach": "--memory --object --state --json --index --counter-example --routine --task"
    f" --response --fps {TRACKER_FLAGS} {SCENE_FLAGS}",
    "compose": "--memory --json --task",
    "bind": "--memory --object --state --json --priority",
    "write": "--memory --json",
    "list": "--memory --json",
    "show": "--memory --json",
    "correct": "--memory --json --take --insert --drop --swap --replace --object --at --offset",
    "trim": "--memory --json --take --start --end",
    "select": "--memory --json --take --auto",
    "rename": "--memory --json",
    "forget": "--memory --json --take --purge",
    "restore": "--memory --json",
    "undo": "--memory --json --list",
    "redo": "--memory --json --list",
    "recognize": f"--memory --recognizer --json --fps {TRACKER_FLAGS} {SCENE_FLAGS}",
    "spot": f"--memory --recognizer --json --fps {TRACKER_FLAGS} {SCENE_FLAGS}",
    "evaluate": f"--recognizer --json --takes --out --fps {TRACKER_FLAGS}",
    "perform": f"--storage {MOTION_FLAGS}",
    "export": MOTION_FLAGS,
    "check": f"--json --seconds --fps --sensor-pose {TRACKER_FLAGS}",
    "robot": "--json --out --legs",
    "up": "--memory --robot --recognizer --world --body --gui --imitate --follow --mirror"
    f" --camera --studio --namespace {TRACKER_FLAGS} {SCENE_FLAGS}",
    "studio": f"--recognizer --memory --robot --port --fps {TRACKER_FLAGS} {SCENE_FLAGS}",
    "replay": f"--rate --loop --expect --fps --objects {FORMAT_FLAGS}",
    "node": "",
    "demo": "--out --task --body --gui",
}


def get_output(capsys, *argv):
    with pytest.raises(SystemExit) as exit_info:
        main(argv)
    assert exit_info.value.code == 0
    return capsys.readouterr().out


@pytest.fixture(autouse=True)
def disable_color(monkeypatch):
    monkeypatch.setenv("PYTHON_COLORS", "0")


@pytest.mark.parametrize("command", FLAGS_BY_COMMAND)
def test_command_has_its_flags(command, capsys):
    flags = re.findall(r"^  (--[\w-]+)", get_output(capsys, command, "--help"), re.MULTILINE)
    assert set(flags) >= set(FLAGS_BY_COMMAND[command].split())


@pytest.mark.parametrize(
    ("command", "flag", "expected"),
    [
        ("perform", "--storage", {"mcap", "sqlite3"}),
        ("up", "--body", {"builtin", "gazebo", "external"}),
        ("demo", "--body", {"builtin", "gazebo"}),
    ],
)
def test_flag_has_its_choices(command, flag, expected, capsys):
    [choices] = re.findall(rf"  {flag} {{(.*?)}}", get_output(capsys, command, "--help"))
    assert set(choices.split(",")) >= expected


def test_version_flag_prints_the_version(capsys):
    assert re.match(r"motorium \d+\.\d+", get_output(capsys, "--version"))


def test_user_error_gives_exit_status_2(workspace, capsys):
    assert main(["show", "unknown", "--memory", "memory"]) == 2
    assert capsys.readouterr().err.startswith("motorium: ")
