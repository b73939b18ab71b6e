"""The node names, and each parameter's default, range and mutability. Additions are allowed."""

import pytest
import yaml

from motorium import resources

MEMORY = {"memory": "~/.motorium"}
FORMAT = {"layout": "", "axes": "", "unit": ""}
DEFAULTS_BY_NODE = {
    "pose_ingestion": {
        **FORMAT,
        "scene_frame": "odom",
        "person": "",
        "person_timeout": 1.0,
        "mirrored": False,
        "sensor_pose": "",
        "display_frame": "world",
    },
    "action_recognition": {**MEMORY, "recognizer": "columns"},
    "basal_ganglia_sequencing": {
        **MEMORY,
        "recognizer": "columns",
        "imitate": False,
        "follow": False,
        "mirror": False,
        "queue_length": 8,
        "queue_timeout": 15.0,
    },
    "cerebellum_translation": {**MEMORY, "robot": ""},
    "trajectory_generation": {"robot": "", "start_enabled": False, "speed": 0.25},
    "kinematic_controller": {"robot": "", "publish_rate": 50.0, "objects": ""},
    "gazebo_scene": {"robot": ""},
    "gazebo_bridge": {"config_file": "", "publish_rate": 100},
    "skeleton_player": {
        **FORMAT,
        "recording": "",
        "topic": "",
        "fps": 0.0,
        "recorded_objects": "",
        "rate": 1.0,
        "loop": False,
        "expect": "",
        "wait_for_robot": False,
    },
    "pose_camera": {"camera": "0"},
}
RANGES = {
    "person_timeout": [0.1, 60],
    "queue_length": [1, 100],
    "queue_timeout": [0.1, 600],
    "speed": [0.05, 1],
    "publish_rate": [10, 1000],
    "fps": [0, 10000],
    "rate": [0, 10000],
}
LIVE_PARAMETERS = {"person", "imitate", "follow", "mirror", "speed"}
NODES = yaml.safe_load((resources.share() / "config/nodes.yaml").read_text())


@pytest.mark.parametrize("node", DEFAULTS_BY_NODE)
def test_node_declares_its_parameters(node):
    for name, expected in DEFAULTS_BY_NODE[node].items():
        parameter = NODES[node]["parameters"][name]
        assert (parameter["default"], type(parameter["default"])) == (expected, type(expected))
        assert parameter.get("range") == RANGES.get(name)
        assert parameter.get("live", False) == (name in LIVE_PARAMETERS)
