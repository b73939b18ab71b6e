"""Fixtures of the tests that need ROS 2. All tests under this directory are marked `ros`."""

import os
import shutil
import sys
from contextlib import ExitStack
from importlib.util import find_spec
from subprocess import PIPE, STDOUT, Popen

import pytest

from tests.helpers.recordings import skip_unless


def is_installed(package):
    # The unbuilt src/motorium_interfaces is found too, as a namespace package without an origin.
    spec = find_spec(package)
    return spec is not None and spec.origin is not None


HAS_ROS = is_installed("rclpy") and is_installed("motorium_interfaces")


class MissingRosItem(pytest.Item):
    """Placeholder test, which `-m "not ros"` deselects. Otherwise it skips, or fails in CI."""

    fixturenames = ()  # Read by the collection hook of tests/conftest.py.

    def runtest(self):
        skip_unless(HAS_ROS, "ROS 2 and motorium_interfaces are not sourced; use `make test`")


class MissingRosModule(pytest.File):
    """A test module that is not imported, because its imports need ROS."""

    def collect(self):
        yield MissingRosItem.from_parent(self, name="requires_ros")


def pytest_pycollect_makemodule(module_path, parent):
    return None if HAS_ROS else MissingRosModule.from_parent(parent, path=module_path)


def pytest_itemcollected(item):
    item.add_marker(pytest.mark.ros)


@pytest.fixture(autouse=True)
def isolated_domain():
    """Confine the test to loopback, in its own ROS domain and Gazebo partition."""
    from motorium.ros.bringup.domain_isolation import isolate_ros_domain

    original_environment = dict(os.environ)
    isolate_ros_domain()
    yield
    os.environ.clear()
    os.environ.update(original_environment)


@pytest.fixture
def harness(isolated_domain, tmp_path):
    """A harness with an empty graph. The test fails if any process prints a traceback."""
    from tests.ros.harness import GraphHarness

    log_path = tmp_path / "nodes.log"
    try:
        with ExitStack() as stack:
            yield GraphHarness(stack, log_path)
    finally:
        print(log_path.read_text())
    assert "Traceback" not in log_path.read_text()


@pytest.fixture
def start_unsupervised_command(isolated_domain):
    """A function that starts a `motorium` command that may fail, with its output piped."""
    processes = []

    def start_command(*argv):
        command = [sys.executable, "-m", "motorium", *map(str, argv)]
        processes.append(Popen(command, stdout=PIPE, stderr=STDOUT, text=True))
        return processes[-1]

    yield start_command
    for process in processes:
        process.kill()
        process.communicate()


@pytest.fixture
def require_gazebo():
    skip_unless(shutil.which("gz"), "Gazebo is not installed; `make test` installs it")
