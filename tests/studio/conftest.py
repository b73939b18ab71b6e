from types import SimpleNamespace

import pytest

from motorium.pipeline import Pipeline
from tests.helpers.recordings import generate_skeletons, write_skeleton_csv

MAIN_WITHOUT_ROS = (
    "import sys; sys.modules['rclpy'] = sys.modules['motorium_interfaces'] = None;"
    "from motorium.cli import main; sys.exit(main())"
)


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    """A studio without ROS, on a recording of a bow and a wave. Only the wave is taught."""
    from tests.studio.browser import run_studio

    directory = tmp_path_factory.mktemp("studio")
    pipeline = Pipeline(directory / "memory")
    takes = [
        write_skeleton_csv(directory / f"{seed}.csv", generate_skeletons(seed, "wave"))
        for seed in (1, 2)
    ]
    pipeline.teach("wave", *takes)
    recording = write_skeleton_csv(directory / "session.csv", generate_skeletons(3, "bow", "wave"))
    arguments = (recording, "--memory", directory / "memory")
    with run_studio(*arguments, python_arguments=("-c", MAIN_WITHOUT_ROS)) as (url, _):
        yield SimpleNamespace(url=url, pipeline=pipeline, recording=recording)


@pytest.fixture(scope="module")
def browser():
    from tests.studio.browser import launch_chromium

    with launch_chromium(webgl=False) as chromium:
        yield chromium
