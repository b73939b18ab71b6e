"""The `pose_camera` node."""

import time
from collections import deque
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from threading import Event, Thread
from typing import Any

from rclpy.qos import QoSProfile, ReliabilityPolicy
from sensor_msgs.msg import CompressedImage, Image

from motorium.errors import InvalidArgumentError, MotoriumError, RecordingError
from motorium.ros import topics
from motorium.ros.runtime.base_node import BaseNode
from motorium.ros.transport.message_conversion import ENCODER
from motorium.serialization.timestamps import to_seconds
from motorium.trackers.video import ImageFrame, PoseTracker

_IMAGE_QOS = QoSProfile(depth=1, reliability=ReliabilityPolicy.BEST_EFFORT)
_SKELETON_TOPIC = replace(topics.SKELETON, qos=QoSProfile(depth=10))  # Suits any subscriber.
_RETRY_DELAY_S = 2.0  # Before a source that failed is reopened.
_IMAGE_TIMEOUT_S = 5.0  # A longer time without a usable image is reported in the diagnostics.


class CameraNode(BaseNode):
    """Publishes the skeleton that MediaPipe detects in a webcam, a video file or an image topic.

    A thread blocks on MediaPipe. Of the images that arrive meanwhile, only the latest is kept.
    """

    def __init__(self, name: str) -> None:
        super().__init__(name)
        source = self.get_parameter_value("camera").strip() or "0"
        self._source = f"/dev/video{source}" if source.isdecimal() else source
        path = Path(self._source).expanduser()
        self._is_topic = not (path.is_file() or path.suffix or path.is_relative_to("/dev"))
        if self._is_topic:
            self._subscribe_to_images()
        elif path.suffix and not path.exists():
            raise MotoriumError(f"Video file '{path}' does not exist.")
        self._tracker_args = ["images"] if self._is_topic else ["camera", str(path.absolute())]
        self._tracker = PoseTracker(*self._tracker_args)
        self._skeleton_publisher = self.create_topic_publisher(_SKELETON_TOPIC)
        self._image_queue: deque[Any] = deque(maxlen=1)
        self._wake_event = Event()
        self._closed_event = Event()
        self._last_image_time = time.monotonic()
        self._tracker_thread = Thread(target=self._run_tracker, daemon=True)
        self._tracker_thread.start()

    def get_diagnostics(self) -> list[str]:
        if time.monotonic() - self._last_image_time > _IMAGE_TIMEOUT_S:
            return [f"No usable image from {self._source} for more than {_IMAGE_TIMEOUT_S:g} s."]
        return []

    def close(self) -> None:
        self._closed_event.set()
        self._wake_event.set()
        self._tracker.interrupt()
        self._tracker_thread.join()
        super().close()

    def _subscribe_to_images(self) -> None:
        try:
            self.resolve_topic_name(self._source)
        except RuntimeError:
            raise InvalidArgumentError("camera", self._source, "a device, file or topic") from None
        message_type = CompressedImage if self._source.endswith("/compressed") else Image
        self.subscribe(topics.Topic(self._source, message_type, _IMAGE_QOS), self._on_image)

    def _on_image(self, image: Any) -> None:
        self._image_queue.append(image)
        self._wake_event.set()

    def _run_tracker(self) -> None:
        """Publish skeletons until `close`, restarting the tracker whenever it ends or fails."""
        while True:
            with closing(self._tracker):
                try:
                    while not self._closed_event.is_set() and self._publish_next_skeleton():
                        self._last_image_time = time.monotonic()
                except MotoriumError as error:
                    if not self._closed_event.is_set():
                        self.report_warning(f"{self._source}: {error}")
            if self._closed_event.wait(_RETRY_DELAY_S):
                return
            self._tracker = PoseTracker(*self._tracker_args)

    def _publish_next_skeleton(self) -> bool:
        """Wait for a usable image and publish its skeleton. Return False at the end of input."""
        while not self._is_topic or self._submit_latest_image():
            try:
                if skeleton := self._tracker.read_skeleton():
                    self._skeleton_publisher.publish(ENCODER.encode_skeleton(skeleton))
                return skeleton is not None
            except RecordingError as error:
                self.report_warning(f"{self._source}: {error}")
        return False

    def _submit_latest_image(self) -> bool:
        """Wait for an image and pass it to the tracker. Return False if the node is closed."""
        while not (self._image_queue or self._closed_event.is_set()):
            self._wake_event.wait()
            self._wake_event.clear()
        if self._closed_event.is_set():
            return False
        image = self._image_queue.pop()
        stamp = to_seconds(image.header.stamp) or time.time()
        data = memoryview(image.data)
        if isinstance(image, CompressedImage):
            frame = ImageFrame(stamp, data, "compressed")
        else:
            frame = ImageFrame(stamp, data, image.encoding, image.height, image.width, image.step)
        self._tracker.submit_image(frame)
        return True
