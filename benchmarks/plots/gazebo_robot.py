"""Render a third-party robot waving in Gazebo. It needs a display, such as `xvfb-run`.

A synthetic person demonstrates the wave. The robot is the Unitree G1 in `MOTORIUM_DATA`, with the
unedited profile from `motorium robot init`.
"""

import xml.etree.ElementTree as ET
from contextlib import ExitStack
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from PIL import Image

from benchmarks.protocol import DATA_DIRECTORY
from benchmarks.support.options import create_output_path, create_parser
from benchmarks.support.tables import print_detail
from motorium.fitting import init_profile
from motorium.pipeline import Pipeline
from motorium.robot.model import Robot
from motorium.ros.bringup.domain_isolation import isolate_ros_domain
from motorium.ros.gazebo.bindings import import_gz_bindings
from motorium.ros.gazebo.sdf_generator import build_world_sdf
from tests.helpers.recordings import generate_skeletons, write_skeleton_csv
from tests.ros.harness import GraphHarness

FRAME_COUNT = 6  # Side by side in the output image.
SUPERSAMPLING_FACTOR = 2  # For anti-aliasing.
CAMERA_WIDTH_PX = 150 * SUPERSAMPLING_FACTOR
CAMERA_HEIGHT_PX = 220 * SUPERSAMPLING_FACTOR
CAMERA_RATE_HZ = 6
STARTUP_TIMEOUT_S = 120  # Software rendering starts slowly.
SENSORS_PLUGIN_SDF = '<plugin filename="gz-sim-sensors-system" name="gz::sim::systems::Sensors"/>'
CAMERA_SDF = f"""
<model name="camera"><static>true</static><pose>2.4 -0.6 1.05 0 0.11 2.9</pose>
  <link name="camera"><sensor name="camera" type="camera">
    <topic>/camera</topic><update_rate>{CAMERA_RATE_HZ}</update_rate>
    <camera><horizontal_fov>0.47</horizontal_fov>
      <image><width>{CAMERA_WIDTH_PX}</width><height>{CAMERA_HEIGHT_PX}</height></image></camera>
  </sensor></link>
</model>"""


def write_camera_world(path: Path, robot: Robot) -> None:
    """Write the default world for `robot`, with a camera added."""
    sdf = build_world_sdf(robot)
    sdf.find("world").extend([ET.fromstring(SENSORS_PLUGIN_SDF), ET.fromstring(CAMERA_SDF)])
    ET.ElementTree(sdf).write(path)


def main() -> None:
    output_path = create_output_path(create_parser(__doc__).parse_args(), "g1_wave.png")
    isolate_ros_domain()
    with ExitStack() as stack:
        workspace = Path(stack.enter_context(TemporaryDirectory()))
        profile_path = workspace / "g1.yaml"
        memory_path = workspace / "memory"
        world_path = workspace / "world.sdf"
        init_profile(DATA_DIRECTORY / "robots/unitree_g1_23dof.urdf", profile_path)
        take_path = write_skeleton_csv(workspace / "wave.csv", generate_skeletons(1, "wave"))
        Pipeline(memory_path).teach("wave", take_path)
        write_camera_world(world_path, Robot.load(profile_path))

        harness = GraphHarness(stack, workspace / "log")
        gazebo_arguments = ("--body=gazebo", "--world", world_path)
        harness.start_command(
            "up", "--memory", memory_path, "--robot", profile_path, *gazebo_arguments
        )
        transport, message_package = import_gz_bindings()
        image_type = import_module(f"{message_package}.image_pb2").Image
        images: list[Any] = []
        node = transport.Node()
        node.subscribe(image_type, "/camera", images.append)
        harness.wait_until(
            lambda: harness.observer.ready and len(images) > CAMERA_RATE_HZ,
            "one second of camera images",
            STARTUP_TIMEOUT_S,
        )
        start_index = len(images)
        print_detail(harness.wait_for_result(harness.perform("wave")).message)
        node.unsubscribe("/camera")

    indices = np.linspace(start_index + 2, len(images) - 1, FRAME_COUNT).astype(int)
    frames = [
        np.frombuffer(images[index].data, np.uint8).reshape(CAMERA_HEIGHT_PX, -1, 3)
        for index in indices
    ]
    Image.fromarray(np.hstack(frames)).reduce(SUPERSAMPLING_FACTOR).save(output_path, optimize=True)


if __name__ == "__main__":
    main()
