"""The `session_recorder` node."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from motorium.errors import InvalidArgumentError
from motorium.formats.rosbag.session_writer import SessionWriter
from motorium.messages import Observation
from motorium.ros import topics
from motorium.ros.runtime.base_node import BaseNode
from motorium.ros.transport.message_conversion import from_message

_FLUSH_PERIOD_S = 1.0  # Bounds what a kill loses.


class RecorderNode(BaseNode):
    """Writes the people, the objects, the events, the goals and the joints to a bag."""

    def __init__(self, name: str) -> None:
        super().__init__(name)
        if not self.get_parameter_value("record"):
            raise InvalidArgumentError("record", "", "the path of a new bag")
        self._path = Path(self.get_parameter_value("record")).expanduser()
        self._writer: SessionWriter | None = SessionWriter(self._path)
        self._write_error = ""
        self.subscribe(topics.OBSERVATION, self._on_observation)
        for topic in (topics.ACTION_EVENT, topics.PERFORMANCE, topics.JOINT_STATES):
            self.subscribe_raw(topic, partial(self._on_serialized, topic.name))
        self.create_timer(_FLUSH_PERIOD_S, partial(self._call_writer, SessionWriter.flush_messages))
        self.get_logger().info(f"Recording to {self._path}.")

    def get_diagnostics(self) -> list[str]:
        return [self._write_error] if self._write_error else []

    def join_workers(self) -> None:
        """Close the bag. `close` is too early: the results of interrupted goals follow it."""
        self._call_writer(SessionWriter.close)
        self._writer = None
        super().join_workers()

    def _on_observation(self, message: Any) -> None:
        if message.points:  # Otherwise it is a marker of the player.
            observation = from_message(Observation, message)
            self._call_writer(lambda writer: writer.write_observation(observation))

    def _on_serialized(self, topic_name: str, data: bytes, _info: dict[str, Any]) -> None:
        self._call_writer(lambda writer: writer.write_serialized(topic_name, data))

    def _call_writer(self, operation: Callable[[SessionWriter], None]) -> None:
        """Apply `operation`. A failure ends the recording, but not the node that reports it."""
        try:
            if self._writer:
                operation(self._writer)
        except OSError as error:
            self._writer = None
            self._write_error = f"The recording to {self._path} has stopped: {error.strerror}."
            self.get_logger().error(self._write_error)
