from dataclasses import replace

import pytest
import yaml

from motorium import resources
from motorium.drivers.driver_config import DriverConfig
from motorium.errors import MotoriumError
from motorium.parameters.node_specs import load_node_specs

BUILTIN_NAMES = list(yaml.safe_load(resources.get_config_path("drivers.yaml").read_text()))


@pytest.mark.parametrize("name", BUILTIN_NAMES)
def test_builtin_driver_loads_and_is_listed_in_the_help(name):
    assert "lowcmd" not in DriverConfig.load(name).command_topic
    assert name in load_node_specs()["trajectory_streamer"].parameters["driver"].description


def test_file_overrides_its_base(tmp_path):
    (path := tmp_path / "driver.yaml").write_text("{base: unitree_g1, rate: 50}")
    config = DriverConfig.load(str(path))
    assert (config.rate, config.weight_index) == (50, 29)


@pytest.mark.parametrize(
    ("text", "expected_message"),
    [
        ("", "should be a mapping"),
        ("base: g1", "must be one of forward_position"),
        ("{interface: joint_state, rate: 0}", "key 'rate'"),
        ("{interface: joint_state, weight_index: 3}", "has no 'motors'"),
        ("interface: unitree_hg", "requires 'weight_index'"),
        ("{base: unitree_g1, weight_index: 3}", "index 3 must be unique"),
        ("{base: unitree_h1, weight_index: 20}", "less than 20"),
        ("{base: unitree_g1, motors: {a: {index: 1, kp: 60}}}", "'kp' and 'kd'"),
    ],
)
def test_invalid_file_is_refused(tmp_path, text, expected_message):
    (path := tmp_path / "driver.yaml").write_text(text)
    with pytest.raises(MotoriumError, match=expected_message):
        DriverConfig.load(str(path))


@pytest.mark.parametrize(
    ("name", "changes", "expected_message"),
    [
        ("g1", {}, "one of forward_position"),
        ("forward_position", {}, "requires the profile's 'controllers'"),
        ("robotis_op3", {"controller_interface": "action"}, "controller_interface: topic"),
        ("unitree_g1", {}, "cannot move joint"),
    ],
)
def test_unsuitable_driver_is_refused(robot, name, changes, expected_message):
    with pytest.raises(MotoriumError, match=expected_message):
        DriverConfig.load(name).check_profile(replace(robot.profile, **changes))
