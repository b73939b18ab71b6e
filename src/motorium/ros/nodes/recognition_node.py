"""The `action_recognition` node."""

import time
from functools import partial
from textwrap import shorten
from typing import Any

import numpy as np
from motorium_interfaces.msg import TakeVerdict
from std_msgs.msg import String, UInt64

from motorium.body import Joint
from motorium.errors import MotoriumError, RecordingError
from motorium.memory import Memory, MemoryStore
from motorium.memory.watcher import MemoryWatcher
from motorium.messages import ActionEvent, EnvironmentState, Observation, RecognitionUpdate
from motorium.messages.signals import PendingAction
from motorium.recognition import RecognitionModel, RecognitionStage, get_recognizer_class
from motorium.recognition.stage import RecognitionOutput
from motorium.robot.trajectory import Trajectory
from motorium.ros import topics
from motorium.ros.nodes.false_positive_server import FalsePositiveServer
from motorium.ros.nodes.teach_goal import store_demonstration, store_joint_take
from motorium.ros.nodes.teach_server import TeachServer
from motorium.ros.runtime.base_node import BaseNode
from motorium.ros.transport.message_conversion import from_message, to_message
from motorium.sequencing import ResponseSelector

_MAX_DISTANCE_M = 1e8  # A joint farther from the origin is invalid.
_MAX_LOGGED_NAMES_LENGTH = 500  # Characters.


class RecognitionNode(BaseNode):
    """Publishes an event for each recognized action, serves `teach`, and watches the memory."""

    def __init__(self, name: str) -> None:
        super().__init__(name)
        self._watcher = MemoryWatcher(MemoryStore(self.get_parameter_value("memory")))
        self._recognizer_name = self.get_parameter_value("recognizer")
        self._recognizer_class = get_recognizer_class(self._recognizer_name)
        self._stage = RecognitionStage(RecognitionModel(Memory(), None))
        self._environment = ResponseSelector()
        self._is_reloading = False
        self._queued_outputs: list[ActionEvent | PendingAction] = []
        try:
            self._set_model(self._watcher.load_memory(self._build_model))
        except MotoriumError:
            self._log_load_error()
        if not self._watcher.store.exists():
            self.get_logger().warning(self._describe_empty_memory())
        self._update_publisher = self.create_topic_publisher(topics.RECOGNITION_UPDATE)
        self._event_publisher = self.create_topic_publisher(topics.ACTION_EVENT)
        self._guess_publisher = self.create_topic_publisher(topics.ACTION_GUESS)
        self._pending_action_publisher = self.create_topic_publisher(topics.PENDING_ACTION)
        self._ack_publisher = self.create_topic_publisher(topics.REPLAY_ACK)
        self._teach_server = TeachServer(self, self._watcher.store, self._store_demonstration)
        self._report_server = FalsePositiveServer(self, self._watcher.store, self._load_own_edit)
        self.subscribe(topics.OBSERVATION, self._on_observation)
        self.subscribe(topics.ENVIRONMENT, self._on_environment_state)
        self.create_timer(RecognitionStage.TICK_PERIOD_S, self._tick)

    def get_diagnostics(self) -> list[str]:
        memory = self._stage.model.memory
        if self._watcher.load_error:
            return self._watcher.get_diagnostics()
        if not memory.actions:
            return [self._describe_empty_memory()]
        errors = [error for name in memory.takes_by_name for error in memory.get_load_errors(name)]
        return [*errors, *map(memory.describe_disabled_entry, memory.disabled_entries)]

    def close(self) -> None:
        self._teach_server.close()
        super().close()

    def _describe_empty_memory(self) -> str:
        """A missing memory is no error, since the first `teach` creates it."""
        store = self._watcher.store
        advice = "" if store.exists() else " That memory does not exist; check the path, or teach."
        return f"No action has been taught in {store.path}.{advice}"

    def _on_observation(self, message: Any) -> None:
        observation = _decode_observation(message)
        self._stage.set_parameters(teaching=self._teach_server.is_busy)
        self._publish_outputs(self._stage.handle(observation, time.monotonic()), observation)
        if message.points and message.selected:
            self._teach_server.on_observation(observation)
        elif not message.points and message.restart:
            self._poll_memory()
            if self._is_reloading:
                return  # The player resends, so a replay never starts on an outdated memory.
        if message.sequence_number:
            self._flush_outputs()
            self._ack_publisher.publish(UInt64(data=message.sequence_number))

    def _on_environment_state(self, message: Any) -> None:
        self._environment.on_environment_state(from_message(EnvironmentState, message), ())

    def _tick(self) -> None:
        if outputs := self._stage.tick(time.monotonic()):
            self._publish_outputs(outputs)
        self._poll_memory()

    def _publish_outputs(
        self, outputs: list[RecognitionOutput], observation: Observation | None = None
    ) -> None:
        """Publish the updates at once, and the other outputs when the stage requires it."""
        for output in outputs:
            if isinstance(output, RecognitionUpdate):
                self._update_publisher.publish(to_message(output))
            else:
                self._queued_outputs.append(output)
        self._report_server.capture_events(observation, outputs)
        if self._stage.can_defer(self._queued_outputs):
            self.defer_callback(self._flush_outputs)
        else:
            self._flush_outputs()

    def _flush_outputs(self) -> None:
        outputs, self._queued_outputs = self._queued_outputs, []
        for output in outputs:
            if isinstance(output, PendingAction):
                self._pending_action_publisher.publish(String(data=output.action))
            else:
                self._event_publisher.publish(to_message(output))
                self.get_logger().info(f"Recognized {output}.")
        self._report_server.publish_explanations(self._stage.model)
        if self._guess_publisher.get_subscription_count():
            for guess in self._stage.poll_guesses():
                self._guess_publisher.publish(to_message(guess))

    async def _store_demonstration(
        self, goal: Any, frames: list[Observation] | Trajectory
    ) -> TakeVerdict:
        """Store a take or a step sequence, and return once it can be recognized."""
        states, store = set(self._environment.active_states), self._watcher.store
        stage, recognizer_name = self._stage, self._recognizer_name
        profile_path = self.get_parameter_value("robot")

        def store_take() -> TakeVerdict:
            if isinstance(frames, Trajectory):
                return store_joint_take(goal, frames, store, profile_path)
            return store_demonstration(goal, frames, states, store, stage.model, recognizer_name)

        verdict = await self.run_in_thread(store_take)
        await self._load_own_edit()
        return verdict

    async def _load_own_edit(self) -> None:
        self._watcher.poll_change()  # Keeps the next tick from loading this revision again.
        await self._reload_model()

    def _poll_memory(self) -> None:
        if not self._is_reloading and self._watcher.poll_change():
            self._is_reloading = True
            self.executor.create_task(self._reload_model_or_log)

    async def _reload_model_or_log(self) -> None:
        try:
            await self._reload_model()
        except MotoriumError:
            self._log_load_error()
        finally:
            self._is_reloading = False

    async def _reload_model(self) -> None:
        model = await self.run_in_thread(partial(self._watcher.load_memory, self._build_model))
        if model.memory is not self._stage.model.memory:
            self._set_model(model)

    def _build_model(self, memory: Memory) -> RecognitionModel:
        model = RecognitionModel.from_memory(memory, self._recognizer_class)
        if model.recognizer and (previous := self._stage.model.recognizer):
            model.recognizer.warm_up(previous.last_visibility)
        return model

    def _set_model(self, model: RecognitionModel) -> None:
        self._stage.set_model(model)
        names = shorten(", ".join(model.memory.performable_names), _MAX_LOGGED_NAMES_LENGTH)
        self.get_logger().info(f"Loaded {names or 'no actions'} from {self._watcher.store.path}.")

    def _log_load_error(self) -> None:
        self.get_logger().error(" ".join(self._watcher.get_diagnostics()))


def _decode_observation(message: Any) -> Observation:
    """Convert `message`, with NaN for each invalid joint position.

    Raises:
        RecordingError: It has points, but not one for each joint.
    """
    observation = from_message(Observation, message)
    points = observation.points
    if len(points) not in (0, len(Joint)):
        raise RecordingError(f"An observation must have {len(Joint)} points, got {len(points)}.")
    points[~(np.abs(points).sum(axis=1) < _MAX_DISTANCE_M)] = np.nan
    return observation
