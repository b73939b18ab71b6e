"""The `skeleton_player` node."""

import math
import time
from collections.abc import Callable, Generator, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from std_msgs.msg import Bool, String, UInt64

from motorium.application.behavior_log import BehaviorLog
from motorium.errors import BehaviorMismatchError, InvalidArgumentError, MotoriumError
from motorium.formats.expectations import Expectations, read_expectations
from motorium.formats.recording_reader import read_frames
from motorium.messages import ActionEvent, MotionStatus, Objects, Skeleton
from motorium.parameters.node_specs import load_node_specs
from motorium.parameters.timeouts import (
    COMMAND_TIMEOUT_S,
    MAX_REPLAY_GAP_S,
    REPLAY_KEEP_ALIVE_PERIOD_S,
    STATUS_TIMEOUT_S,
)
from motorium.ros import topics
from motorium.ros.runtime.base_node import BaseNode
from motorium.ros.transport.message_conversion import ENCODER, from_message, to_message
from motorium.serialization.timestamps import NANOSECONDS_PER_SECOND
from motorium.trackers.input_config import InputConfig

_MAX_CHUNK_FRAME_COUNT = 32  # Bounds the number of unacknowledged frames.
_MAX_BACKLOG_S = 0.2  # A real-time replay makes up for this much delay, and no more.
_MIN_TIMER_PERIOD_S = 0.001  # Prevents busy waiting.
_WARNING_DELAY_S = 5.0  # A longer wait for the graph is reported.
_GRAPH_TIMEOUT_S = 60.0  # A longer wait for the graph fails a replay with `expect`.
_EXTRA_EVENT_WINDOW_S = 0.5  # Unexpected events are still collected this long after the last.

type _Frame = tuple[Skeleton, Objects]
type _Coroutine = Iterator[float]  # Suspends by yielding the monotonic time at which to resume.


class PlayerNode(BaseNode):
    """Replays a recording into the graph, with flow control.

    Frames are sent in chunks, each after ingestion and recognition have acknowledged the previous
    one. So no frame is dropped at any `rate`; an excessive rate is simply not reached. No other
    topic of a bag is published, so `/clock` and TF keep their own publishers.
    """

    def __init__(self, name: str) -> None:
        super().__init__(name)
        if not self.get_parameter_value("recording"):
            raise InvalidArgumentError("recording", "", "the path of a recording")
        self._path = Path(self.get_parameter_value("recording")).expanduser()
        input_names = load_node_specs()[name].input_options
        inputs = {key: self.get_parameter_value(key) for key in input_names}
        inputs["fps"] = inputs["fps"] or None
        self._config = InputConfig(objects=self.get_parameter_value("recorded_objects"), **inputs)
        if next(read_frames(self._path, self._config), None) is None:
            raise MotoriumError(f"Recording '{self._path}' contains no skeletons.")
        self._expected: Expectations | None = None
        self._log, self._report_time = BehaviorLog(), -math.inf
        if expectations_file := self.get_parameter_value("expect"):
            self._expected = read_expectations(Path(expectations_file).expanduser())
            self.exit_error = MotoriumError("The replay ended before its events were compared.")
            on_event = partial(self._on_report, ActionEvent)
            self._event_subscription = self.subscribe(topics.ACTION_EVENT, on_event)
        self._compares_goals = self._expected is not None and self._expected.goals is not None
        if self._compares_goals:
            on_status = partial(self._on_report, MotionStatus)
            self._goal_subscription = self.subscribe(topics.PERFORMANCE, on_status)
        self._sent_sequence = self._acknowledged_sequence = time.time_ns()
        self._is_robot_ready = not (
            self.get_parameter_value("wait_for_robot") or self._compares_goals
        )
        self._has_scene_frame = False
        self._wait_warning = ""
        self._chunk_publisher = self.create_topic_publisher(topics.REPLAY_CHUNK)
        self._playback = self._run_playback()
        self._timer = self.create_timer(_MIN_TIMER_PERIOD_S, self._resume_playback)
        self.subscribe(topics.REPLAY_ACK, self._on_ack)
        self.subscribe(topics.READY, self._on_ready)
        self.subscribe(topics.REPLAY_SCENE_FRAME, self._on_scene_frame)

    def get_diagnostics(self) -> list[str]:
        return [self._wait_warning] if self._wait_warning else []

    def _on_report(self, report_type: Any, message: Any) -> None:
        self._log.add_message(from_message(report_type, message))
        self._report_time = time.monotonic()

    def _is_robot_busy(self) -> bool:
        """Return whether goals are compared, and one may be active after an event or status."""
        return self._compares_goals and time.monotonic() - self._report_time < STATUS_TIMEOUT_S

    def _on_ack(self, message: UInt64) -> None:
        if message.data == self._sent_sequence:
            self._acknowledged_sequence = message.data
            self._resume_playback()

    def _on_ready(self, message: Bool) -> None:
        self._is_robot_ready |= message.data

    def _on_scene_frame(self, message: String) -> None:
        self._config = replace(self._config, scene_frame=message.data)
        self._has_scene_frame = True

    def _resume_playback(self) -> None:
        try:
            delay_s = next(self._playback, math.inf) - time.monotonic()
        except MotoriumError as error:
            self.is_finished = True
            self.exit_error = error
            return
        period_s = min(max(delay_s, _MIN_TIMER_PERIOD_S), REPLAY_KEEP_ALIVE_PERIOD_S)
        self._timer.timer_period_ns = round(period_s * NANOSECONDS_PER_SECOND)
        self._timer.reset()

    def _run_playback(self) -> _Coroutine:
        yield from self._wait_until(lambda: self._is_robot_ready, "the robot")
        yield from self._send_chunk([], end_of_stream=True)
        yield from self._wait_until(lambda: self._has_scene_frame, "pose_ingestion")
        if self._compares_goals:
            has_publisher = self._goal_subscription.get_publisher_count
            yield from self._wait_until(lambda: has_publisher() > 0, "the publisher of performance")
        if self._expected:
            # Recognition publishes the actions, and sequencing the routines and tasks.
            has_plans = any(event.kind != "action" for event in self._expected.events)
            publisher_count = 1 + (has_plans or self._compares_goals)
            yield from self._wait_until(
                lambda: self._event_subscription.get_publisher_count() >= publisher_count,
                "the publishers of action_event",
            )
        while True:
            self._log = BehaviorLog()
            frame_count = yield from self._play_recording()
            yield from self._send_chunk([], end_of_stream=True)
            self.get_logger().info(f"Played {frame_count} skeletons from {self._path}.")
            if self._expected:
                yield from self._compare_behavior(self._expected)
            if not self.get_parameter_value("loop"):
                break
        self.is_finished = True

    def _play_recording(self) -> Generator[float, None, int]:
        """Send every frame once, and return the frame count."""
        rate = self.get_parameter_value("rate") or math.inf
        send_time = time.monotonic()
        previous_stamp = math.inf
        frame_count = 0
        chunk: list[_Frame] = []
        for skeleton, objects in read_frames(self._path, self._config):
            gap_s = skeleton.stamp - previous_stamp
            gap_s = gap_s if 0 < gap_s <= MAX_REPLAY_GAP_S else 0
            if self._is_robot_busy():
                # The robot moves in real time. Another pace would change which goals are preempted.
                send_time = max(send_time, time.monotonic() - _MAX_BACKLOG_S) + gap_s
            else:
                send_time += gap_s / rate
            previous_stamp = skeleton.stamp
            frame_count += 1
            while len(chunk) == _MAX_CHUNK_FRAME_COUNT or time.monotonic() < send_time:
                yield from self._send_chunk(chunk)
                chunk = []
                yield from _sleep(min(send_time - time.monotonic(), REPLAY_KEEP_ALIVE_PERIOD_S))
            chunk.append((skeleton, objects))
        yield from self._send_chunk(chunk)
        return frame_count

    def _send_chunk(self, frames: list[_Frame], end_of_stream: bool = False) -> _Coroutine:
        """Retransmit a chunk until it is acknowledged, so the graph may start late or restart."""
        self._sent_sequence += 1
        chunk = topics.REPLAY_CHUNK.message_type(
            skeletons=[ENCODER.encode_skeleton(skeleton) for skeleton, _ in frames],
            objects=[to_message(objects) for _, objects in frames],
            end_of_stream=end_of_stream,
            sequence_number=self._sent_sequence,
        )
        yield from self._wait_until(
            lambda: self._acknowledged_sequence == self._sent_sequence,
            "pose_ingestion and action_recognition",
            lambda: self._chunk_publisher.publish(chunk),
        )

    def _compare_behavior(self, expected: Expectations) -> _Coroutine:
        """Wait for the outstanding events and goals, and raise if they differ from `expected`."""
        end_time, goal_count = time.monotonic(), len(expected.goals or ())
        yield from _sleep(_EXTRA_EVENT_WINDOW_S)
        while self._is_robot_busy() or (
            (
                len(self._log.events) < len(expected.events)
                or len(self._log.final_statuses) < goal_count
            )
            and time.monotonic() < max(end_time, self._report_time) + COMMAND_TIMEOUT_S
        ):
            yield from _sleep(_EXTRA_EVENT_WINDOW_S)
        if mismatch := self._log.describe_mismatch(expected):
            raise BehaviorMismatchError(f"{self._path}: {mismatch}")
        self.exit_error = None
        goals = f" and the {goal_count} expected goals" if self._compares_goals else ""
        self.get_logger().info(f"Received the {len(expected.events)} expected events{goals}.")

    def _wait_until(
        self, condition: Callable[[], bool], peer: str, send: Callable[[], object] = lambda: None
    ) -> _Coroutine:
        """Call `send` periodically until `condition` is true. Time out only with `expect`."""
        start_time = retry_time = time.monotonic()
        while not condition():
            if (now := time.monotonic()) >= retry_time:
                send()
                retry_time = now + REPLAY_KEEP_ALIVE_PERIOD_S
            if now - start_time > _WARNING_DELAY_S and not self._wait_warning:
                self._wait_warning = f"Waiting for {peer}; is the graph running?"
                self.get_logger().warning(self._wait_warning)
            if now - start_time > _GRAPH_TIMEOUT_S and self._expected:
                raise MotoriumError(f"Timed out after {_GRAPH_TIMEOUT_S:g} s waiting for {peer}.")
            yield retry_time
        self._wait_warning = ""


def _sleep(duration_s: float) -> _Coroutine:
    end_time = time.monotonic() + duration_s
    while time.monotonic() < end_time:
        yield end_time
