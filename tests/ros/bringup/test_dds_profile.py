"""Selection of the Fast DDS profiles."""

import os
import subprocess
import sys
from xml.etree import ElementTree

import pytest

from motorium import resources
from motorium.ros.bringup import dds_profile
from motorium.ros.bringup.dds_profile import DEFAULT_PROFILE_NAME, HARDWARE_GATE_PROFILE_NAME

VARIABLES = {"jazzy": "FASTRTPS_DEFAULT_PROFILES_FILE", "kilted": "FASTDDS_DEFAULT_PROFILES_FILE"}
PROFILE_NAMES = DEFAULT_PROFILE_NAME, HARDWARE_GATE_PROFILE_NAME


@pytest.mark.parametrize(("distribution", "variable"), VARIABLES.items())
def test_profile_is_selected_only_within_the_context(monkeypatch, distribution, variable):
    monkeypatch.setenv("ROS_DISTRO", distribution)
    original_environment = dict(os.environ)
    with dds_profile.use_default_dds_profile():
        path = str(resources.get_config_path(DEFAULT_PROFILE_NAME))
        assert os.environ == original_environment | {variable: path}
    assert os.environ == original_environment


@pytest.mark.parametrize("variable", VARIABLES.values())
def test_profile_in_the_users_environment_is_kept(monkeypatch, variable):
    monkeypatch.setenv(variable, "own.xml")
    original_environment = dict(os.environ)
    with dds_profile.use_default_dds_profile():
        assert os.environ == original_environment
    assert os.environ == original_environment


def test_profile_in_the_working_directory_is_kept(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "DEFAULT_FASTDDS_PROFILES.xml").touch()
    assert dds_profile.build_dds_environment(DEFAULT_PROFILE_NAME) == {}


def test_profiles_have_the_same_discovery_settings():
    default, gate = (
        ElementTree.tostring(ElementTree.parse(path).find(".//{*}builtin")).strip()
        for path in map(resources.get_config_path, PROFILE_NAMES)
    )
    assert default == gate


@pytest.mark.parametrize("profile_name", PROFILE_NAMES)
def test_middleware_loads_the_profile_without_a_warning(profile_name):
    command = [sys.executable, "-c", "import rclpy; rclpy.init(); rclpy.create_node('reader')"]
    environment = os.environ | dds_profile.build_dds_environment(profile_name)
    result = subprocess.run(command, env=environment, capture_output=True, text=True, check=True)
    assert result.stdout + result.stderr == ""
