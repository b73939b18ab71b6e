"""Client of the MediaPipe subprocess, which needs an older Python and an older protobuf."""

import json
import os
import subprocess
import sys
from collections import deque
from collections.abc import Iterator
from contextlib import closing, suppress
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from threading import Thread
from typing import IO, cast

import numpy as np

from motorium.errors import MotoriumError, RecordingError, add_path_to_errors
from motorium.messages import Skeleton
from motorium.trackers.input_config import DEFAULT_INPUT_CONFIG, InputConfig
from motorium.trackers.joint_layout import (
    MIN_LANDMARK_VISIBILITY,
    SHOULDER_NAMES,
    get_builtin_layouts,
)
from motorium.trackers.video.flip_filter import FlipFilter
from motorium.utils.progress import track_progress

VIDEO_PYTHON_ENV_VAR = "MOTORIUM_VIDEO_PYTHON"

_WORKER_PATH = Path(__file__).with_name("mediapipe_worker.py")


@dataclass(frozen=True)
class ImageFrame:
    """A sensor_msgs/Image, or JPEG or PNG data with the `encoding` "compressed".

    The field names are the keys of the JSON header that the worker reads.
    """

    stamp: float
    data: bytes | memoryview
    encoding: str
    height: int = 0
    width: int = 0
    step: int = 0


def read_video(path: Path, config: InputConfig = DEFAULT_INPUT_CONFIG) -> Iterator[Skeleton]:
    """Yield one skeleton per frame, without joints if nobody is detected. `config` is ignored.

    Raises:
        RecordingError: The file is not a video.
        MotoriumError: MediaPipe is missing, or failed.
    """
    with closing(PoseTracker("file", str(path.resolve()))) as tracker, add_path_to_errors(path):
        yield from track_progress(iter(tracker.read_skeleton, None), "Finding poses", unit="frames")


def get_interpreter_command() -> list[str]:
    """Return the command line of a Python interpreter that has MediaPipe.

    Raises:
        MotoriumError: No such interpreter is configured.
    """
    if interpreter := os.environ.get(VIDEO_PYTHON_ENV_VAR):
        return [interpreter, "-E"]  # Ignores PYTHONPATH, which has ROS's and Gazebo's packages.
    if find_spec("mediapipe"):
        return [sys.executable]
    raise MotoriumError(
        "Video needs MediaPipe: in a checkout, run `make video` and source setup.bash again, or"
        f" set {VIDEO_PYTHON_ENV_VAR} to a Python that has it."
    )


class PoseTracker:
    """A `mediapipe_worker.py` process, started with `arguments`. The caller must close it.

    Raises:
        MotoriumError: MediaPipe is missing.
    """

    def __init__(self, *arguments: str) -> None:
        command = [*get_interpreter_command(), str(_WORKER_PATH), *arguments]
        self._layout = get_builtin_layouts()["mediapipe_33"]
        self._flip_filter = FlipFilter()
        pipe = subprocess.PIPE
        try:  # In a new session, so that only the parent receives Ctrl-C.
            self._process = subprocess.Popen(
                command, stdin=pipe, stdout=pipe, stderr=pipe, start_new_session=True
            )
        except OSError as error:
            raise MotoriumError(
                f"Cannot run {command[0]}, which {VIDEO_PYTHON_ENV_VAR} names: {error.strerror}."
            ) from None
        streams = self._process.stdin, self._process.stdout, self._process.stderr
        self._stdin, self._stdout, stderr = cast(tuple[IO[bytes], ...], streams)
        self._stderr_tail: deque[bytes] = deque([b""], maxlen=1)
        self._stderr_thread = Thread(target=self._drain_stderr, args=[stderr], daemon=True)
        self._stderr_thread.start()

    def submit_image(self, image: ImageFrame) -> None:
        """Send `image` to a worker in "images" mode. `read_skeleton` returns the result."""
        header = {**vars(image), "data": None, "bytes": len(image.data)}
        with suppress(BrokenPipeError):  # `read_skeleton` reports the worker's failure.
            self._stdin.writelines([json.dumps(header).encode(), b"\n", image.data])
            self._stdin.flush()

    def read_skeleton(self) -> Skeleton | None:
        """Block until the next skeleton arrives. Return None at the end of the stream.

        Raises:
            RecordingError: An image or the source is unusable.
            MotoriumError: The worker process failed.
        """
        if not (line := self._stdout.readline()).endswith(b"\n"):
            if status := self._process.wait():
                self._stderr_thread.join()
                last_line = self._stderr_tail[0].decode(errors="replace").strip()
                raise MotoriumError(f"MediaPipe exited with status {status}: {last_line[:200]}")
            return None
        response = json.loads(line)
        if "error" in response:
            raise RecordingError(response["error"])
        stamp, landmarks = response["stamp"], np.reshape(response["landmarks"], (-1, 4))
        points = np.where(landmarks[:, 3:] < MIN_LANDMARK_VISIBILITY, np.nan, landmarks[:, :3])
        left, right = map(self._layout.canonical_names.index, SHOULDER_NAMES)
        if points.size and self._flip_filter.accept_frame(stamp, points[left] - points[right]):
            return self._layout.build_skeleton(stamp, points)
        return Skeleton(stamp, (), np.empty((0, 3)))

    def interrupt(self) -> None:
        """Kill the worker, which unblocks `read_skeleton`. Safe to call from any thread."""
        self._process.kill()

    def close(self) -> None:
        """Kill the worker and close its pipes. No other call may be in progress."""
        self.interrupt()
        self._process.wait()
        self._stdout.close()
        with suppress(BrokenPipeError):
            self._stdin.close()

    def _drain_stderr(self, stderr: IO[bytes]) -> None:
        with stderr:
            self._stderr_tail.extend(stderr)
