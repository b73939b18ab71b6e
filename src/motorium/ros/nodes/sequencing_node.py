"""The `basal_ganglia_sequencing` node."""

import time
from collections.abc import Sequence
from functools import partial
from typing import Any

from motorium_interfaces.action import Perform
from rclpy.action import ActionServer, CancelResponse
from rclpy.task import Future
from std_msgs.msg import Bool

from motorium.application.routing import CONSUMERS, StageName
from motorium.errors import InvalidArgumentError, MotoriumError
from motorium.memory import MemoryStore
from motorium.memory.watcher import MemoryWatcher
from motorium.messages import (
    ActionEvent,
    EnvironmentState,
    ErrorCode,
    Expectation,
    Heartbeat,
    MotionCommand,
    MotionRequest,
    MotionStatus,
    RecognitionUpdate,
    Share,
)
from motorium.messages.signals import PendingAction, Readiness, TeachingState
from motorium.parameters.timeouts import MAX_EVENT_LAG_S
from motorium.ros import topics
from motorium.ros.runtime.base_node import BaseNode
from motorium.ros.transport.message_conversion import from_message, to_message
from motorium.sequencing import GoalArbiter, parse_request
from motorium.sequencing.stage import SequencingOutput, SequencingStage


class SequencingNode(BaseNode):
    """Serves `perform`, recognizes routines and tasks, and is the only source of commands."""

    def __init__(self, name: str) -> None:
        super().__init__(name)
        self._watcher = MemoryWatcher(MemoryStore(self.get_parameter_value("memory")))
        queue_limits = map(self.get_parameter_value, ("queue_length", "queue_timeout"))
        arbiter = GoalArbiter(time.time_ns(), *queue_limits)
        self._stage = SequencingStage(arbiter, self.get_parameter_value("recognizer"))
        self._goals_by_id: dict[int, tuple[Any, Future]] = {}  # The handle and its final status.
        self._publishers_by_type = {
            MotionCommand: self.create_topic_publisher(topics.COMMAND),
            Heartbeat: self.create_topic_publisher(topics.HEARTBEAT),
            MotionStatus: self.create_topic_publisher(topics.PERFORMANCE),
            ActionEvent: self.create_topic_publisher(topics.ACTION_EVENT),
            Expectation: self.create_topic_publisher(topics.EXPECTATION),
            Readiness: self.create_topic_publisher(topics.READY),
        }
        for input_type, consumers in CONSUMERS.items():
            if StageName.SEQUENCING in consumers:
                self.subscribe(topics.STAGE_TOPICS[input_type], partial(self._on_input, input_type))
        self.create_timer(SequencingStage.TICK_PERIOD_S, self._tick)
        self._server = ActionServer(
            self, Perform, "perform", self._execute_goal, cancel_callback=self._cancel_goal
        )

    def close(self) -> None:
        self._publish_outputs(self._stage.arbiter.close())
        super().close()

    def get_diagnostics(self) -> list[str]:
        error = self._stage.get_connection_error(time.monotonic())
        return [error] if error else []

    def _on_input(self, input_type: Any, message: Any) -> None:
        is_signal = input_type in (PendingAction, TeachingState)
        value = input_type(message.data) if is_signal else from_message(input_type, message)
        self._update_parameters()
        if input_type in (RecognitionUpdate, PendingAction, EnvironmentState):  # These start goals.
            self._stage.set_memory(self._watcher.poll_memory())
            for warning in self._watcher.get_diagnostics():
                self.report_warning(warning)
        self._publish_outputs(self._stage.handle(value, time.monotonic()))
        if (
            input_type is RecognitionUpdate
            and value.confirmed_events
            and self._stage.is_input_stale
        ):
            action = value.confirmed_events[0].action
            self.report_warning(f"Ignoring {action!r}: it arrived over {MAX_EVENT_LAG_S:g} s late.")

    def _tick(self) -> None:
        self._update_parameters()
        self._publish_outputs(self._stage.tick(time.monotonic()))

    def _update_parameters(self) -> None:
        names = ("imitate", "follow", "mirror")
        self._stage.set_parameters(**{name: self.get_parameter_value(name) for name in names})
        subscriber_count = self._publishers_by_type[MotionCommand].get_subscription_count()
        self._stage.set_translation_connected(subscriber_count > 0)

    async def _execute_goal(self, goal: Any) -> Perform.Result:
        if goal.is_cancel_requested:
            goal.canceled()
            return Perform.Result(error_code=ErrorCode.CANCELLED, message="Cancelled.")
        goal_id = self._stage.arbiter.next_goal_id
        try:  # An invalid goal must not preempt a valid one.
            outputs = self._stage.submit_goal(self._parse_goal(goal.request), time.monotonic())
        except MotoriumError as error:
            goal.abort()
            return Perform.Result(error_code=ErrorCode.from_error(error), message=str(error))
        final_status = Future(executor=self.executor)
        self._goals_by_id[goal_id] = (goal, final_status)
        self._publish_outputs(outputs)
        status = await final_status
        if status.error_code is ErrorCode.OK:
            goal.succeed()
        elif goal.is_cancel_requested:
            goal.canceled()
        else:
            goal.abort()
        tempo = to_message(status.tempo)
        return Perform.Result(error_code=status.error_code, message=status.message, tempo=tempo)

    def _parse_goal(self, goal: Perform.Goal) -> MotionRequest:
        if goal.name and goal.blend:
            raise InvalidArgumentError("name", goal.name, "empty when the goal has a blend")
        action = [from_message(Share, component) for component in goal.blend] or goal.name
        self._watcher.load_memory(self._stage.set_memory)
        memory = self._watcher.memory
        options = goal.speed, goal.repeat, goal.mirror, goal.object, goal.keep_tempo, goal.amplitude
        return parse_request(memory, action, *options)

    def _cancel_goal(self, cancelled_goal: Any) -> CancelResponse:
        for goal_id, (goal, _) in list(self._goals_by_id.items()):
            if goal is cancelled_goal:
                self._publish_outputs(self._stage.arbiter.cancel_goal(goal_id))
        return CancelResponse.ACCEPT

    def _publish_outputs(self, outputs: Sequence[SequencingOutput]) -> None:
        for output in outputs:
            message = Bool(data=output[0]) if isinstance(output, Readiness) else to_message(output)
            self._publishers_by_type[type(output)].publish(message)
            if isinstance(output, MotionStatus):
                self._report_status(output)
            elif isinstance(output, ActionEvent):
                self.get_logger().info(f"Recognized {output}.")

    def _report_status(self, status: MotionStatus) -> None:
        if status.done and status.error_code is ErrorCode.OK:
            self.get_logger().info(status.message)
        elif status.done:
            self.get_logger().warning(f"Did not complete {status.action!r}: {status.message}")
        if status.ticket.goal not in self._goals_by_id:
            return
        goal, final_status = self._goals_by_id[status.ticket.goal]
        if status.done:
            del self._goals_by_id[status.ticket.goal]
            final_status.set_result(status)
        else:
            goal.publish_feedback(Perform.Feedback(progress=status.progress, step=status.message))
