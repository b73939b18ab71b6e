"""The camera node with the real MediaPipe."""

import os
import signal
from pathlib import Path

import pytest
from sensor_msgs.msg import Image

from motorium.ros import topics
from motorium.ros.transport.message_conversion import ENCODER
from tests.ros.harness import get_child_pids
from tests.trackers.video.video_fixtures import get_video_path, read_rgb_frames

pytestmark = [pytest.mark.slow, pytest.mark.video]


def test_image_topic_yields_skeletons_and_a_killed_worker_is_replaced(harness):
    pixels = read_rgb_frames("wave2_1")[12]
    skeletons = harness.record_messages(topics.SKELETON, topics.SKELETON.qos)
    publisher = harness.observer.node.create_publisher(Image, "webcam/image_raw", 1)
    image = Image(height=64, width=64, step=192, encoding="16UC1", data=pixels.tobytes())
    image.header.stamp = ENCODER.encode_time(7.0)
    harness.observer.node.create_timer(0.1, lambda: publisher.publish(image))
    [node] = harness.start_nodes(["pose_camera"], camera="webcam/image_raw").values()
    harness.wait_until(lambda: "'16UC1' is none of" in harness.read_log(), "the encoding warning")

    image.encoding = "rgb8"
    harness.wait_until(lambda: skeletons, "a skeleton")
    assert skeletons[0].header.stamp.sec == 7
    assert "left_wrist" in skeletons[0].joint_names

    [killed_pid] = get_child_pids(node.pid)
    os.kill(killed_pid, signal.SIGKILL)
    harness.wait_until(lambda: get_child_pids(node.pid) not in ([], [killed_pid]), "a new worker")
    skeletons.clear()
    harness.wait_until(lambda: skeletons, "a skeleton from the new worker")
    [new_pid] = get_child_pids(node.pid)
    assert harness.processes.stop_process(node, signal.SIGINT) == 0
    assert not Path(f"/proc/{new_pid}").exists()


def test_video_file_yields_skeletons(harness):
    skeletons = harness.record_messages(topics.SKELETON, topics.SKELETON.qos)
    harness.start_nodes(["pose_camera"], camera=str(get_video_path("wave2_5")))
    harness.wait_until(
        lambda: sum(bool(skeleton.joint_names) for skeleton in skeletons) >= 3, "three skeletons"
    )
