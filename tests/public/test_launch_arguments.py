"""The arguments of each launch file, with their defaults. Additions are allowed."""

import json
import subprocess
import sys
from importlib.util import find_spec

import pytest

from tests.helpers.oracles import REPOSITORY_ROOT
from tests.helpers.recordings import skip_unless

# The launch packages have no wheels, so a subprocess replaces them with recording stubs.
SCRIPT = """
import json, pathlib, runpy, sys
from unittest.mock import MagicMock
for module in ("launch", "launch.actions", "launch_ros", "launch_ros.actions"):
    sys.modules[module] = MagicMock()
sys.modules["ament_index_python"] = MagicMock()
declare = sys.modules["launch.actions"].DeclareLaunchArgument
defaults = {}
for path in pathlib.Path("launch").glob("*.launch.py"):
    declare.reset_mock()
    runpy.run_path(str(path))["generate_launch_description"]()
    defaults[path.name] = {c.args[0]: c.kwargs["default_value"] for c in declare.call_args_list}
print(json.dumps(defaults))
"""
COMMON_DEFAULTS = {
    "memory": "~/.motorium",
    "recognizer": "columns",
    "scene_frame": "odom",
    "skeleton_topic": "skeleton",
    "objects_topic": "objects",
    **dict.fromkeys(("imitate", "follow", "mirror", "mirrored", "studio", "rviz"), "false"),
    **dict.fromkeys(("layout", "axes", "unit", "person", "sensor_pose"), ""),
    **dict.fromkeys(("robot", "camera", "namespace", "params_file"), ""),
}
REPLAY_DEFAULTS = {
    "rate": "1.0",
    "loop": "false",
    "fps": "0.0",
    **dict.fromkeys(("bag", "topic", "recorded_objects", "expect"), ""),
}
DEFAULTS_BY_FILE = {
    "gazebo.launch.py": {"gui": "true", "world": "", **REPLAY_DEFAULTS},
    "replay.launch.py": {"objects": "", **REPLAY_DEFAULTS},
    "robot.launch.py": {
        "body": "external",
        "controllers": "",
        "use_mock_hardware": "false",
        "joint_trajectory_topic": "joint_trajectory_controller/joint_trajectory",
        "joint_states_topic": "joint_states",
        "speed": "0.25",
    },
}


@pytest.mark.ros
def test_launch_files_declare_their_arguments():
    skip_unless(
        find_spec("rclpy") and find_spec("motorium_interfaces"),
        "ROS 2 and motorium_interfaces are not sourced; use `make test`",
    )
    output = subprocess.check_output([sys.executable, "-c", SCRIPT], cwd=REPOSITORY_ROOT, text=True)
    declared = json.loads(output)
    for file_name, expected in DEFAULTS_BY_FILE.items():
        assert declared[file_name].items() >= (COMMON_DEFAULTS | expected).items()
