import json

import pytest

from motorium.cli import main


@pytest.fixture
def run_cli(tmp_path, monkeypatch, capsys):
    """A function that runs a command in `tmp_path`, on the memory there.

    It returns the parsed lines with `--json`, and otherwise stdout followed by stderr.
    """
    monkeypatch.chdir(tmp_path)

    def run_command(*argv, status=0):
        assert main([*map(str, argv), "--memory", "memory"]) == status
        stdout, stderr = capsys.readouterr()
        return list(map(json.loads, stdout.splitlines())) if "--json" in argv else stdout + stderr

    return run_command
