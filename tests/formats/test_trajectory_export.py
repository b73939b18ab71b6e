from dataclasses import replace

import numpy as np
import pytest

from motorium.errors import MotoriumError
from motorium.formats.trajectory_export import Performance, write_performance
from motorium.messages import BaseVelocity

JOINTS_ONLY = Performance(("elbow",), np.array([0.0, 1.0]), np.zeros((2, 1)), np.zeros((2, 1)))
WITH_COMMANDS = replace(JOINTS_ONLY, commands=((0.5, BaseVelocity(np.ones(3))),))
UNRELATED_TEXT = "name,value\na,1\n"


def test_stale_commands_file_is_removed(tmp_path):
    path, commands_path = write_performance(tmp_path / "out.csv", WITH_COMMANDS)
    assert write_performance(path, JOINTS_ONLY) == [path]
    assert not commands_path.exists()


def test_unrelated_commands_file_is_not_removed(tmp_path):
    (tmp_path / "out.commands.csv").write_text(UNRELATED_TEXT)
    write_performance(tmp_path / "out.csv", JOINTS_ONLY)
    assert (tmp_path / "out.commands.csv").read_text() == UNRELATED_TEXT


@pytest.mark.parametrize("name", ["out.csv", "out.commands.csv"])
def test_unrelated_file_is_rejected_before_any_write(tmp_path, name):
    (tmp_path / name).write_text(UNRELATED_TEXT)
    with pytest.raises(MotoriumError, match=f"Refusing to overwrite .*{name}"):
        write_performance(tmp_path / "out.csv", WITH_COMMANDS)
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {name: UNRELATED_TEXT}
