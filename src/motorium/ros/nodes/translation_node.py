"""The `cerebellum_translation` node."""

import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

from cachetools import LRUCache
from rclpy.subscription import Subscription

from motorium.errors import MotoriumError
from motorium.memory import MemoryStore
from motorium.memory.watcher import MemoryWatcher
from motorium.messages import (
    Heartbeat,
    MotionCommand,
    MotionRequest,
    MotionSpec,
    MotionStatus,
    Observation,
    Ticket,
)
from motorium.robot.model import Robot
from motorium.ros import topics
from motorium.ros.runtime.base_node import BaseNode
from motorium.ros.runtime.rclpy_compat import create_empty_event_callbacks
from motorium.ros.transport.message_conversion import from_message, to_message
from motorium.ros.transport.scene_marker_publisher import SceneMarkerPublisher
from motorium.translation.stage import TranslationOutput, TranslationStage, reject_command

type _MessageCache = LRUCache[MotionRequest, Any]

_MAX_CACHED_MESSAGE_COUNT = 1000  # A cached MotionSpec message skips the worker and conversion.


class TranslationNode(BaseNode):
    """Answers each command with a motion spec from the memory's latest revision.

    Commands are slow, so a second instance of the stage handles them in a worker process. This
    process's instance retargets the observations while sequencing enables live mirroring.

    It also draws the scene, since it has the robot's model outside the safety gate's process.
    """

    WORKER_PROCESS_COUNT = 1

    def __init__(self, name: str) -> None:
        super().__init__(name)
        memory_path, profile_path = map(self.get_parameter_value, ("memory", "robot"))
        robot = Robot.load(profile_path)
        self._stage = TranslationStage(robot)
        self._marker_publisher = SceneMarkerPublisher(self, robot)
        self._watcher = MemoryWatcher(MemoryStore(memory_path))
        self._worker = self.create_worker_process(_create_handler, memory_path, profile_path)
        self._message_cache: _MessageCache = LRUCache(_MAX_CACHED_MESSAGE_COUNT)
        self._pending_tickets: set[Ticket] = set()
        self._spec_publisher = self.create_topic_publisher(topics.MOTION_SPEC)
        self._status_publisher = self.create_topic_publisher(topics.MOTION_STATUS)
        self._target_publisher = self.create_topic_publisher(topics.JOINT_TARGET)
        self._observation_subscription: Subscription | None = None
        self.subscribe(topics.COMMAND, self._on_command)
        self.subscribe(topics.HEARTBEAT, self._on_heartbeat)

    def get_diagnostics(self) -> list[str]:
        is_connected = self._spec_publisher.get_subscription_count() > 0
        return [] if is_connected else ["trajectory_generation is not running."]

    def _on_heartbeat(self, message: Any) -> None:
        """Subscribe to the observations only while the stage needs them."""
        self._stage.handle(from_message(Heartbeat, message), time.monotonic())
        if self._stage.is_following and not self._observation_subscription:
            callbacks = create_empty_event_callbacks()
            self._observation_subscription = self.subscribe(
                topics.OBSERVATION, self._on_observation, event_callbacks=callbacks
            )
        elif self._observation_subscription and not self._stage.is_following:
            self.destroy_subscription(self._observation_subscription)
            self._observation_subscription = None

    def _on_observation(self, message: Any) -> None:
        for target in self._stage.handle(from_message(Observation, message), time.monotonic()):
            self._target_publisher.publish(to_message(target))

    def _on_command(self, message: Any) -> None:
        command = from_message(MotionCommand, message)
        if self._watcher.poll_change():  # A new cache, since a pending result goes to the old one.
            self._message_cache = LRUCache(_MAX_CACHED_MESSAGE_COUNT)
        if command.ticket in self._pending_tickets and not command.ticket.tentative:
            # A retransmission. Translating it again would delay every later command.
            status = MotionStatus(command.ticket, str(command.request), translating=True)
            self._status_publisher.publish(to_message(status))
        elif not command.targets and (spec_message := self._message_cache.get(command.request)):
            spec_message.ticket = message.ticket
            self._spec_publisher.publish(spec_message)
        else:
            self._pending_tickets.add(command.ticket)
            self.executor.create_task(self._translate_in_worker, command, self._message_cache)

    async def _translate_in_worker(self, command: MotionCommand, cache: _MessageCache) -> None:
        result = await self.run_in_thread(partial(self._worker.call, command))
        self._pending_tickets.discard(command.ticket)
        outputs = reject_command(command, result) if isinstance(result, MotoriumError) else result
        for output in outputs:
            message = to_message(output)
            is_spec = isinstance(output, MotionSpec)
            (self._spec_publisher if is_spec else self._status_publisher).publish(message)
            if is_spec and not command.targets:
                cache[command.request] = message


def _create_handler(
    memory_path: str, profile_path: str
) -> Callable[[MotionCommand], list[TranslationOutput]]:
    """Return the worker process's command handler. It raises if the memory is unreadable."""
    store, stage = MemoryStore(memory_path), TranslationStage(Robot.load(profile_path))
    with suppress(MotoriumError):  # A command reports it.
        stage.warm_up()
        stage.set_memory(store.read())

    def handle_command(command: MotionCommand) -> list[TranslationOutput]:
        stage.set_memory(store.read())
        return stage.handle(command, time.monotonic())

    return handle_command
