"""What a benchmark needs apart from Motorium: data, peers, ROS and other programs."""

import os
import shutil
from argparse import Namespace
from collections.abc import Callable
from importlib.metadata import distributions
from importlib.util import find_spec
from typing import NamedTuple

from benchmarks.protocol import DATA_DIRECTORY
from benchmarks.support.makers import find_shared_paths
from motorium.trackers.video.pose_tracker import VIDEO_PYTHON_ENV_VAR

SETUP_SCRIPT = ".venv/setup.bash"  # In a checkout, after `make setup`.


class Requirement(NamedTuple):
    """A description for the user, and a test of the command-line options and the environment."""

    description: str
    is_met: Callable[[Namespace], object]


def require_data(subdirectory: str) -> Requirement:
    return Requirement(
        f"`{subdirectory}/` in MOTORIUM_DATA", lambda _: (DATA_DIRECTORY / subdirectory).is_dir()
    )


def require_package(name: str) -> Requirement:
    return Requirement(
        f"{name} (benchmarks/requirements.txt)", lambda _: list(distributions(name=name))
    )


def require_program(name: str) -> Requirement:
    return Requirement(f"`{name}` on the PATH", lambda _: shutil.which(name))


def require_ros_package(name: str) -> Requirement:
    return Requirement(f"the ROS package {name}", lambda _: find_shared_paths(name))


ACTIONS = require_data("actions")
MATPLOTLIB = require_package("matplotlib")
MESH_ROBOTS = require_package("example-robot-data")
ROS = Requirement(f"ROS (source {SETUP_SCRIPT})", lambda _: find_spec("motorium_interfaces"))
ROS2_CONTROL = require_ros_package("controller_manager")
MEDIAPIPE = Requirement(
    "MediaPipe (make video)",
    lambda _: os.environ.get(VIDEO_PYTHON_ENV_VAR) or find_spec("mediapipe"),
)
ROOT = Requirement("root, for a network namespace", lambda _: os.geteuid() == 0)
DISPLAY = Requirement("a display (xvfb-run)", lambda _: os.environ.get("DISPLAY"))
RELEASE = Requirement(
    "a checkout in --release",
    lambda options: options.release and (options.release / "src/motorium").is_dir(),
)
RELEASE_ROS = Requirement(
    "`make setup` in that checkout",
    lambda options: options.release and (options.release / SETUP_SCRIPT).is_file(),
)
