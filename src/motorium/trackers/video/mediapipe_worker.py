"""Runs MediaPipe's pose model, as a script for any Python from 3.12 on that has MediaPipe.

    mediapipe_worker.py file PATH      every frame, with the file's own timestamps
    mediapipe_worker.py camera SOURCE  a device's latest frames, or a file looped in real time
    mediapipe_worker.py images         per image, a JSON header line and then its bytes, on stdin

It prints one line of JSON per image: `stamp` and `landmarks`, or else `error`.
It imports nothing from Motorium, which need not be installed in MediaPipe's environment.
"""

import json
import os
import sys
import time
from collections.abc import Generator, Iterator
from pathlib import Path
from typing import Any

import cv2  # type: ignore[import-not-found]
import numpy as np
from mediapipe.python.solutions.pose import Pose  # type: ignore[import-not-found]

_MAX_FRAME_RATE_HZ = 40.0  # A faster file is subsampled.
_MAX_LAG_S = 0.1  # In real-time playback, a frame that is later than this is dropped.
_LOOP_PAUSE_S = 1.2  # Before a file restarts: no action spans so long a gap.
_MIN_SHORT_SIDE_PX = 256  # The model's input is a square of this size.
_MAX_SHORT_SIDE_PX = 720  # A larger image is downscaled.
# Relative to the shorter side. The detector misses or mislocates a person who fills the image.
_PADDING_FRACTION = 0.25
_MAX_ASPECT_RATIO = 10  # A narrower image cannot show a person.
_ENCODINGS = {  # Of sensor_msgs/Image: bytes per pixel, and the conversion to BGR.
    "bgr8": (3, None),
    "8UC3": (3, None),
    "rgb8": (3, cv2.COLOR_RGB2BGR),
    "bgra8": (4, cv2.COLOR_BGRA2BGR),
    "rgba8": (4, cv2.COLOR_RGBA2BGR),
    "mono8": (1, cv2.COLOR_GRAY2BGR),
    "uyvy": (2, cv2.COLOR_YUV2BGR_UYVY),
    "yuv422": (2, cv2.COLOR_YUV2BGR_UYVY),
    "yuyv": (2, cv2.COLOR_YUV2BGR_YUY2),
    "yuv422_yuy2": (2, cv2.COLOR_YUV2BGR_YUY2),
}

type FrameOrError = tuple[float, Any] | str  # A stamp and a BGR image, or an error message.


def detect_landmarks(model: Pose, image: Any) -> list[list[float]]:
    """Return the 33 world landmarks as (x, y, z, visibility), or [] if nobody is detected.

    A landmark outside the image has visibility 0.
    """
    short_side = min(image.shape[:2])
    scale = min(max(short_side, _MIN_SHORT_SIDE_PX), _MAX_SHORT_SIDE_PX) / short_side
    interpolation = cv2.INTER_CUBIC if scale > 1 else cv2.INTER_LINEAR
    image = cv2.resize(image, None, fx=scale, fy=scale, interpolation=interpolation)
    size = np.array(image.shape[1::-1])
    padding = np.maximum((1 + 2 * _PADDING_FRACTION) * size.min() - size, 0).astype(int) // 2
    pad_x, pad_y = padding
    image = cv2.copyMakeBorder(image, pad_y, pad_y, pad_x, pad_x, cv2.BORDER_REPLICATE)
    result = model.process(cv2.cvtColor(image, cv2.COLOR_BGR2RGB))
    if not result.pose_world_landmarks:
        return []
    points_2d = np.array([(p.x, p.y, p.visibility) for p in result.pose_landmarks.landmark])
    is_inside = (np.abs(points_2d[:, :2] - 0.5) <= 0.5 * size / (size + 2 * padding)).all(axis=1)
    points_3d = np.array([(p.x, p.y, p.z) for p in result.pose_world_landmarks.landmark])
    return np.column_stack([points_3d, points_2d[:, 2] * is_inside]).tolist()


def iter_file_frames(path: str) -> Iterator[FrameOrError]:
    """Yield a video's frames, rotated according to its orientation metadata."""
    video = cv2.VideoCapture(path, cv2.CAP_FFMPEG)
    video.set(cv2.CAP_PROP_ORIENTATION_AUTO, 1)
    last_stamp = None
    while video.grab():
        stamp = video.get(cv2.CAP_PROP_POS_MSEC) / 1000
        if last_stamp is None or stamp - last_stamp >= 1 / _MAX_FRAME_RATE_HZ:
            is_decoded, image = video.retrieve()
            if is_decoded:
                yield stamp, image
                last_stamp = stamp
    if last_stamp is None:
        yield "The file cannot be decoded as a video."


def iter_camera_frames(source: str) -> Iterator[FrameOrError]:
    """Yield frames in real time, dropping those that arrive while the model is busy."""
    if Path(source).is_file():
        while (yield from _play_in_real_time(iter_file_frames(source))):
            time.sleep(_LOOP_PAUSE_S)
        return
    camera = cv2.VideoCapture(source, cv2.CAP_V4L2)
    camera.set(cv2.CAP_PROP_BUFFERSIZE, 1)
    while (frame := camera.read())[0]:
        yield time.time(), frame[1]
    yield "The camera delivers no image; check that it is connected, not in use, and readable."


def _play_in_real_time(frames: Iterator[FrameOrError]) -> Generator[FrameOrError, None, bool]:
    """Yield each frame at its wall-clock time, and return whether all could be read."""
    start_time = time.time()
    for frame in frames:
        if isinstance(frame, str):
            yield frame
            return False
        stamp, image = frame
        if (delay_s := start_time + stamp - time.time()) > -_MAX_LAG_S:
            time.sleep(max(delay_s, 0))
            yield start_time + stamp, image
    return True


def iter_stdin_frames() -> Iterator[FrameOrError]:
    """Yield the images that arrive on standard input."""
    while line := sys.stdin.buffer.readline():
        header = json.loads(line)
        data = np.frombuffer(sys.stdin.buffer.read(header["bytes"]), np.uint8)
        try:
            yield header["stamp"], _decode_image(data, header)
        except ValueError as error:
            yield str(error)


def _decode_image(data: Any, header: dict[str, Any]) -> Any:
    encoding, height, width, step = (header[k] for k in ("encoding", "height", "width", "step"))
    if encoding == "compressed":
        if not data.size or (image := cv2.imdecode(data, cv2.IMREAD_COLOR)) is None:
            raise ValueError("A compressed image is neither JPEG nor PNG.")
        return image
    if encoding not in _ENCODINGS:
        raise ValueError(f"The encoding {encoding!r:.40} is none of {', '.join(_ENCODINGS)}.")
    depth, conversion = _ENCODINGS[encoding]
    is_odd_yuv = depth == 2 and width % 2  # In YUV 4:2:2, pairs of pixels share their chroma.
    if not data.size or data.size != height * step or not 0 < width * depth <= step or is_odd_yuv:
        raise ValueError(f"Invalid {encoding} image: {data.size} bytes, {width}x{height}, {step=}.")
    image = data.reshape(height, step)[:, : width * depth].reshape(height, width, depth)
    return image if conversion is None else cv2.cvtColor(image, conversion)


def _process_frame(model: Pose, frame: FrameOrError) -> dict[str, object]:
    if isinstance(frame, str):
        return {"error": frame}
    stamp, image = frame
    height, width = image.shape[:2]
    if max(height, width) > _MAX_ASPECT_RATIO * min(height, width):
        return {"error": f"The aspect ratio {width}:{height} exceeds {_MAX_ASPECT_RATIO}:1."}
    return {"stamp": stamp, "landmarks": detect_landmarks(model, image)}


def main(mode: str, source: str = "") -> None:
    """Process frames until they end or the parent closes the pipe."""
    responses = os.fdopen(os.dup(1), "w", buffering=1)
    os.dup2(2, 1)  # The native libraries log to stdout, which would corrupt the responses.
    cv2.setNumThreads(1)
    frames_by_mode = {"file": iter_file_frames(source), "camera": iter_camera_frames(source)}
    with Pose() as model:
        for frame in frames_by_mode.get(mode, iter_stdin_frames()):
            print(json.dumps(_process_frame(model, frame)), file=responses)


if __name__ == "__main__":
    main(*sys.argv[1:])
