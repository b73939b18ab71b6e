"""`motorium demo`, run as a user runs it."""

import subprocess
import sys

import pytest
from PIL import Image
from rosbags.rosbag2 import Reader

pytestmark = pytest.mark.slow


def test_demo_recognizes_performs_and_renders(tmp_path):
    command = [sys.executable, "-m", "motorium", "demo", "--out", tmp_path]
    output = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    assert "synthetic" in output
    assert "The robot performed wave, kick, bow, cheer." in output
    assert "Traceback" not in (tmp_path / "demo/nodes.log").read_text()
    with Reader(tmp_path / "demo/robot") as bag:
        assert bag.topics["/joint_trajectory"].msgcount == 4
    with Image.open(tmp_path / "demo/imitation.gif") as animation:
        assert animation.n_frames > 100
