"""The built wheel, run outside the checkout."""

import subprocess
import sys
import zipfile

import pytest
from hatchling.builders.wheel import WheelBuilder

from tests.helpers.oracles import REPOSITORY_ROOT
from tests.helpers.recordings import generate_skeletons, write_skeleton_csv

SCRIPT = """
import sys
sys.path.insert(0, "site")
sys.modules.update(rclpy=None, motorium_interfaces=None)
from motorium import resources
from motorium.cli import main
assert resources.share().parts[-3:] == ("site", "motorium", "share")
for command in ("teach wave a.csv", "spot b.csv", "perform wave --out bag"):
    assert main([*command.split(), "--memory", "memory"]) == 0
assert main(["up"]) == 2
"""


@pytest.mark.slow
def test_wheel_teaches_spots_and_performs_without_ros(tmp_path):
    [wheel] = WheelBuilder(str(REPOSITORY_ROOT)).build(
        directory=str(tmp_path), versions=["standard"]
    )
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(tmp_path / "site")
    write_skeleton_csv(tmp_path / "a.csv", generate_skeletons(1, "wave"))
    write_skeleton_csv(tmp_path / "b.csv", generate_skeletons(2, "wave"))
    result = subprocess.run(
        [sys.executable, "-c", SCRIPT], cwd=tmp_path, capture_output=True, text=True
    )
    assert result.returncode == 0, result.stderr
    assert "b.csv: wave from" in result.stdout
    assert "needs ROS 2" in result.stderr
