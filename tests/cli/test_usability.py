"""Help text, start-up imports, tables and progress bars."""

import os
import pty
import re
import shlex
import subprocess
import sys
from contextlib import suppress

import pytest

from motorium import __version__
from motorium.cli import main
from motorium.cli.parser import parse_arguments
from tests.helpers.oracles import REPOSITORY_ROOT
from tests.helpers.recordings import generate_skeletons, write_skeleton_csv

MAIN_WITHOUT_PROGRESS_DELAY = (
    "import sys; from motorium.cli import main, progress_bars;"
    "assert progress_bars.PROGRESS_DELAY_S; progress_bars.PROGRESS_DELAY_S = 0; sys.exit(main())"
)
SHOW_CURSOR = b"\x1b[?25h"
HIDE_CURSOR = b"\x1b[?25l"


def get_help_output(capsys, *argv):
    with pytest.raises(SystemExit, match="0"):
        main(argv)
    return capsys.readouterr().out


def test_every_command_is_documented_and_has_valid_examples(capsys):
    assert get_help_output(capsys, "--version") == f"motorium {__version__}\n"
    commands = re.findall(r"^  ([a-z]+)  ", get_help_output(capsys), re.MULTILINE)
    manual = (REPOSITORY_ROOT / "docs/commands.md").read_text()
    assert len(commands) > 20
    for command in commands:
        help_text = get_help_output(capsys, command, "-h")
        examples = re.findall(r"^ +motorium (.*)", help_text, re.MULTILINE)
        assert any(example.split()[0] == command for example in examples), command
        assert re.search(rf"^\| `{command}\b", manual, re.MULTILINE), command
        for example in examples:
            parse_arguments(shlex.split(example, comments=True))


@pytest.mark.parametrize(
    ("command", "expected_message"),
    [
        ("recognise a.csv", "(the nearest is recognize)"),
        ("--json list", "the command must precede the option --json"),
    ],
)
def test_unknown_command_gets_a_hint(capsys, command, expected_message):
    with pytest.raises(SystemExit, match="2"):
        main(command.split())
    assert expected_message in capsys.readouterr().err


def test_table_wraps_on_a_terminal_but_not_in_a_pipe(run_cli, writable_memory, monkeypatch):
    run_cli("compose", "greet", "wave", "bow", "kick", "cheer", "wave")
    monkeypatch.setenv("COLUMNS", "45")
    pipe_text = run_cli("list")
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    terminal_text = run_cli("list")
    assert (pipe_text.count("\n"), pipe_text.split()) == (6, terminal_text.split())
    assert max(map(len, terminal_text.splitlines())) <= 45 < max(map(len, pipe_text.splitlines()))


def test_help_imports_no_slow_package():
    argv = [sys.executable, "-X", "importtime", "-m", "motorium", "teach", "--help"]
    imports = subprocess.run(argv, capture_output=True, text=True, check=True).stderr
    assert re.findall(r"\| +(numpy|scipy|pinocchio|rclpy|rich|PIL|viser)$", imports, re.M) == []


@pytest.mark.slow
def test_progress_bar_is_drawn_only_on_a_terminal(writable_memory, tmp_path):
    recording = write_skeleton_csv(tmp_path / "s.csv", generate_skeletons(9, "wave", "bow"))
    argv = [sys.executable, "-c", MAIN_WITHOUT_PROGRESS_DELAY, "spot", recording, "--json"]
    argv += ["--memory", writable_memory]
    piped = subprocess.run(argv, capture_output=True, check=True)
    assert piped.stdout.count(b"\n") == 2 and not piped.stderr

    reader_fd, terminal_fd = pty.openpty()
    terminal_output = b""
    env = os.environ | {"TERM": "xterm"}
    with subprocess.Popen(argv, stdout=subprocess.PIPE, stderr=terminal_fd, env=env) as process:
        os.close(terminal_fd)
        with suppress(OSError), os.fdopen(reader_fd, "rb") as reader:  # EIO once the process exits.
            while True:
                terminal_output += reader.read1()
        assert process.stdout.read() == piped.stdout
    assert b"Spotting" in terminal_output and b"frames" in terminal_output
    assert terminal_output.rfind(SHOW_CURSOR) > terminal_output.rfind(HIDE_CURSOR)
