"""Fixtures for the tests that state the public surface as literal expectations."""

import json
import shutil

import pytest

from motorium import Pipeline
from motorium.cli import main
from motorium.demo.kitchen import KITCHEN, record_steps
from motorium.demo.sandbox import Sandbox
from motorium.formats.objects import format_objects


@pytest.fixture(scope="session")
def workspace_template():
    """Return a read-only directory of synthetic recordings, a scene and a memory."""
    with Sandbox() as sandbox:
        pipeline = Pipeline(sandbox.memory)
        for action in ("wave", "bow"):
            pipeline.teach(action, sandbox.recording(action))
            sandbox.recording(action).rename(sandbox.folder / action)
        sandbox.recording("kick").rename(sandbox.folder / "kick")
        sandbox.recording("wave", "bow").rename(sandbox.folder / "wave_bow")
        recordings = record_steps(sandbox.folder)
        for action in ("reach", "lift"):
            pipeline.teach(action, recordings[action])
        (sandbox.folder / "kitchen.csv").write_text(format_objects([KITCHEN]))
        (sandbox.folder / "ball.csv").write_text("time,name,x,y,z\n0,ball,0.35,-0.1,1.2\n")
        yield sandbox.folder


@pytest.fixture
def workspace(workspace_template, tmp_path, monkeypatch):
    """Make a writable copy of `workspace_template` the working directory."""
    directory = shutil.copytree(workspace_template, tmp_path / "workspace")
    monkeypatch.chdir(directory)
    return directory


@pytest.fixture
def run_json(workspace, capsys):
    """Return a function that runs a command line with `--json` and parses each output line."""

    def run_command(command_line):
        argv = [*command_line.split(), "--json"]
        if argv[0] not in ("evaluate", "check", "robot"):
            argv += ["--memory", "memory"]
        exit_status = main(argv)
        stdout, stderr = capsys.readouterr()
        assert exit_status == 0, stderr
        return [json.loads(line) for line in stdout.splitlines()]

    return run_command
