import os
import shutil

import pytest
from hypothesis import settings

from benchmarks.protocol import DATA_DIRECTORY
from motorium.demo.kitchen import teach_tea_task
from motorium.demo.synthetic_person import SYNTHETIC_ACTIONS
from motorium.pipeline import Pipeline
from motorium.recognition import ColumnRecognizer
from motorium.robot.model import Robot
from tests.helpers.recordings import generate_skeletons, skip_unless, to_motion, write_skeleton_csv

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")
os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"
os.environ["GZ_IP"] = "127.0.0.1"


@pytest.hookimpl(optionalhook=True)
def pytest_xdist_setupnodes():
    """Fill Numba's cache once, so that no worker compiles within a test's timeout."""
    ColumnRecognizer({"wave": [to_motion(generate_skeletons(1, "wave"))]})


@pytest.hookimpl(tryfirst=True)  # Before `-m` selects by marker.
def pytest_collection_modifyitems(items):
    for item in items:
        if "data_directory" in item.fixturenames:
            item.add_marker(pytest.mark.real_data)


@pytest.fixture(scope="session")
def robot():
    return Robot.load()


@pytest.fixture(scope="session")
def data_directory():
    skip_unless(
        DATA_DIRECTORY.is_dir(),
        f"the real recordings are not at {DATA_DIRECTORY}; set MOTORIUM_DATA",
    )
    return DATA_DIRECTORY


@pytest.fixture(scope="session")
def action_memory(tmp_path_factory):
    """A shared, read-only memory of the synthetic actions, with takes from three people."""
    directory = tmp_path_factory.mktemp("actions")
    for action in SYNTHETIC_ACTIONS:
        takes = [
            write_skeleton_csv(directory / f"{seed}.csv", generate_skeletons(seed, action))
            for seed in (1, 2, 3)
        ]
        Pipeline(directory / "memory").teach(action, *takes)
    return directory / "memory"


@pytest.fixture
def writable_memory(action_memory, tmp_path):
    """A private copy of `action_memory`."""
    return shutil.copytree(action_memory, tmp_path / "memory")


@pytest.fixture(scope="session")
def task_memory(tmp_path_factory):
    """A shared, read-only memory of the synthetic kitchen's actions, routine and task."""
    directory = tmp_path_factory.mktemp("tasks")
    teach_tea_task(Pipeline(directory / "memory"), directory)
    return directory / "memory"
