"""The server of the `teach` action."""

import time
from collections.abc import Awaitable, Callable
from typing import Any

from motorium_interfaces.action import Teach
from motorium_interfaces.msg import TakeVerdict
from rclpy.action import ActionServer, CancelResponse
from rclpy.task import Future
from std_msgs.msg import Bool

from motorium.errors import MotoriumError, RecordingError
from motorium.memory import MemoryStore
from motorium.messages import Observation
from motorium.recognition.training import take_recorder
from motorium.robot.trajectory import Trajectory
from motorium.ros import topics
from motorium.ros.nodes.joint_recorder import JointRecorder
from motorium.ros.nodes.teach_goal import check_goal_name, validate_teach_goal
from motorium.ros.runtime.base_node import BaseNode
from motorium.serialization.timestamps import to_seconds

_FEEDBACK_PERIOD_S = 0.1  # Also the latency of a cancel request while no frames arrive.

type StoreTake = Callable[[Any, list[Observation] | Trajectory], Awaitable[TakeVerdict]]


class TeachServer:
    """Serves one goal at a time: counts down, records, and passes each take to `store_take`."""

    def __init__(self, node: BaseNode, store: MemoryStore, store_take: StoreTake) -> None:
        self._node, self._store, self._store_take = node, store, store_take
        self._recorder = take_recorder.TakeRecorder()
        self._joint_recorder = JointRecorder(node)
        self._goal_handle: Any = None
        self._feedback = Teach.Feedback()
        self._countdown_deadline = 0.0
        self._is_closed = False
        self._pending_wait: tuple[Callable[[float], object], Future] | None = None
        self._busy_publisher = node.create_topic_publisher(topics.TEACHING)
        self._timer = node.create_timer(_FEEDBACK_PERIOD_S, self._publish_feedback, autostart=False)
        self._set_goal_handle(None)
        self._server = ActionServer(
            node, Teach, "teach", self._execute, cancel_callback=lambda _: CancelResponse.ACCEPT
        )

    @property
    def is_busy(self) -> bool:
        """Whether a goal is active."""
        return self._goal_handle is not None

    def on_observation(self, observation: Observation) -> None:
        """Pass a frame to the recorder."""
        self._recorder.process_observation(observation, time.monotonic())
        self._poll_pending_wait()

    def close(self) -> None:
        """Abort the takes that are not yet recorded."""
        self._is_closed = True
        self._poll_pending_wait()

    async def _execute(self, goal_handle: Any) -> Teach.Result:
        if self.is_busy:
            goal_handle.abort()
            return Teach.Result(error_code=Teach.Result.BUSY, message="A take is being recorded.")
        self._set_goal_handle(goal_handle)
        self._feedback = Teach.Feedback()
        self._timer.reset()
        error_message = ""
        try:
            validate_teach_goal(goal_handle.request)
            check_goal_name(goal_handle.request, self._store.read())
            for _ in range(goal_handle.request.takes):
                self._feedback.verdicts.append(await self._record_take(goal_handle.request))
        except MotoriumError as error:
            error_message = str(error)
        finally:
            self._timer.cancel()
            self._recorder.cancel()
            self._joint_recorder.cancel()
            self._set_goal_handle(None)
        return _finish_goal(goal_handle, self._feedback.verdicts, error_message)

    async def _record_take(self, request: Any) -> TakeVerdict:
        """Record and store one take. Raise a `MotoriumError` if no further take can follow."""
        start, end = to_seconds(request.start), to_seconds(request.end)
        duration_s = end - start if end else request.duration
        take_recorder.check_take_duration(duration_s)
        self._feedback.take += 1
        self._countdown_deadline = time.monotonic() + request.countdown
        if request.countdown:
            self._set_phase(Teach.Feedback.COUNTDOWN)
            await self._poll_until(lambda now: True if now >= self._countdown_deadline else None)
        poll_take: Callable[[float], list[Observation] | Trajectory | None]
        if request.joint_space:
            self._joint_recorder.start_take(duration_s, time.monotonic())
            poll_take = self._joint_recorder.poll_take
        else:
            self._recorder.start_take(duration_s, start if end else None, time.monotonic())
            poll_take = self._recorder.pop_completed_take
        self._set_phase(Teach.Feedback.RECORDING)
        try:
            frames: list[Observation] | Trajectory = await self._poll_until(poll_take)
        except take_recorder.TakeInterruptedError as error:
            return TakeVerdict(message=str(error))
        self._set_phase(Teach.Feedback.LEARNING)
        try:
            return await self._store_take(request, frames)
        except RecordingError as error:
            return TakeVerdict(message=str(error))

    async def _poll_until[Result](self, poll: Callable[[float], Result | None]) -> Result:
        """Call `poll(now)` at each frame and each timer tick, and return its first result."""
        future = Future(executor=self._node.executor)
        self._pending_wait = poll, future
        self._poll_pending_wait()
        result: Result | MotoriumError = await future
        if isinstance(result, MotoriumError):
            raise result
        return result

    def _poll_pending_wait(self) -> None:
        if self._pending_wait is None:
            return
        poll, future = self._pending_wait
        try:
            if self._is_closed:
                raise MotoriumError("action_recognition is shutting down.")
            if self._goal_handle.is_cancel_requested:
                raise MotoriumError("Cancelled.")
            result = poll(time.monotonic())
        except MotoriumError as error:
            result = error
        if result is not None:
            self._pending_wait = None
            future.set_result(result)

    def _set_phase(self, phase: str) -> None:
        self._feedback.phase = phase
        self._publish_feedback()

    def _publish_feedback(self) -> None:
        if not self.is_busy:
            return
        feedback = self._feedback
        feedback.countdown = max(self._countdown_deadline - time.monotonic(), 0.0)
        is_learning = feedback.phase == Teach.Feedback.LEARNING
        recorder = self._joint_recorder if self._goal_handle.request.joint_space else self._recorder
        feedback.progress = 1.0 if is_learning else recorder.progress
        self._goal_handle.publish_feedback(feedback)
        self._poll_pending_wait()

    def _set_goal_handle(self, goal_handle: Any) -> None:
        self._goal_handle = goal_handle
        self._busy_publisher.publish(Bool(data=self.is_busy))


def _finish_goal(goal_handle: Any, verdicts: list[TakeVerdict], error_message: str) -> Teach.Result:
    """Set the goal's terminal state and return its result. `error_message` may be empty."""
    stored = [verdict for verdict in verdicts if verdict.kept]
    result = Teach.Result(
        message=error_message or " ".join(dict.fromkeys(verdict.message for verdict in verdicts)),
        examples=stored[-1].number if stored else 0,
        flaws=list(dict.fromkeys(flaw for verdict in stored for flaw in verdict.flaws)),
        verdicts=verdicts,
    )
    if stored and not error_message:
        goal_handle.succeed()
    elif goal_handle.is_cancel_requested:
        result.error_code = Teach.Result.CANCELLED
        goal_handle.canceled()
    else:
        result.error_code = Teach.Result.REFUSED
        goal_handle.abort()
    return result
