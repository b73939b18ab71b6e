"""Each example runs as a user would run it, and prints the expected output."""

import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from importlib.util import find_spec

import pytest

from tests.helpers.oracles import REPOSITORY_ROOT
from tests.helpers.recordings import skip_unless

EXPECTED_OUTPUT = {
    "primitives": r"Two laps: arc back arc back",
    "teach_and_perform": r"is good\.\nSaw wave .*\nThe robot waves",
    "count_repetitions": r"8 of curl, .*\n5 of side raise",
    "own_robot": r"right_arm: right_shoulder_pitch(?s:.*)The wave takes .* moves right_",
    "gesture_commands": r"Saw a wave.*\nSaw a bow.*\n(STOPPED|DISABLED)",
    "imitation": r"Taught 'bow'.*\n(Saw bow.*\n)The robot's bow ended OK",
    "fetch": r"\(place teapot\)\n(?s:.*)The teapot is \[-0\.0[2-5] +0\.0[7-9] +0\.0[6-9]\]",
}
EXAMPLES = sorted(REPOSITORY_ROOT.glob("examples/*.py"))
LIVE_EXAMPLES = [example for example in EXAMPLES if "Needs ROS" in example.read_text()]
OFFLINE_EXAMPLES = [example for example in EXAMPLES if example not in LIVE_EXAMPLES]


def run_example(example, directory):
    return subprocess.run([sys.executable, example], cwd=directory, capture_output=True, text=True)


@pytest.fixture(scope="module")
def offline_results(tmp_path_factory):
    """Run the offline examples while the live ones wait. Live ones could share a ROS domain."""
    with ThreadPoolExecutor(1) as executor:
        yield {
            example: executor.submit(run_example, example, tmp_path_factory.mktemp(example.stem))
            for example in OFFLINE_EXAMPLES
        }


@pytest.mark.slow
@pytest.mark.parametrize(
    "example",
    [pytest.param(path, marks=pytest.mark.ros) for path in LIVE_EXAMPLES] + OFFLINE_EXAMPLES,
    ids=lambda path: path.stem,
)
def test_example_prints_expected_output(example, offline_results, tmp_path):
    if example in LIVE_EXAMPLES:
        skip_unless(find_spec("rclpy") and find_spec("motorium_interfaces"), "ROS 2 is not sourced")
    result = (
        run_example(example, tmp_path)
        if example in LIVE_EXAMPLES
        else offline_results[example].result()
    )
    assert result.returncode == 0 and "Traceback" not in result.stderr, result.stderr
    assert re.search(EXPECTED_OUTPUT[example.stem], result.stdout), result.stdout
