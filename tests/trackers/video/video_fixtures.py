"""Access to the real videos, for tests that have MediaPipe."""

import subprocess

import numpy as np

from benchmarks.protocol import DATA_DIRECTORY
from motorium.errors import MotoriumError
from motorium.trackers.video.pose_tracker import get_interpreter_command
from tests.helpers.recordings import skip_unless

_DECODER_SCRIPT = """import cv2, sys
video = cv2.VideoCapture(sys.argv[1])
while (frame := video.read())[0]: sys.stdout.buffer.write(frame[1][..., ::-1].tobytes())"""


def get_video_path(name):
    """Return the path of a video. Skip the test if it or MediaPipe is missing."""
    try:
        get_interpreter_command()
    except MotoriumError as error:
        skip_unless(False, str(error))
    skip_unless(
        (DATA_DIRECTORY / "video").is_dir(),
        f"the videos are not at {DATA_DIRECTORY}; set MOTORIUM_DATA",
    )
    return DATA_DIRECTORY / "video/weizmann64" / f"{name}.avi"


def read_rgb_frames(name):
    """Return a video's frames, shape (frame_count, 64, 64, 3)."""
    path = get_video_path(name)
    pixels = subprocess.check_output([*get_interpreter_command(), "-c", _DECODER_SCRIPT, path])
    return np.frombuffer(pixels, np.uint8).reshape(-1, 64, 64, 3)
