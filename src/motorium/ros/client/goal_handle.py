"""The client-side handle of a `teach` or `perform` goal."""

import math
import time
from collections.abc import Callable, Iterator
from typing import Any

from action_msgs.msg import GoalStatus

from motorium.errors import GoalError, SilenceError
from motorium.ros.client.background_node import BackgroundNode


class Goal:
    """A goal that was sent to an action server. Any thread may read, await or cancel it.

    The constructor sends the goal, and must run on the executor thread of `background_node`.

    Attributes:
        feedback: The latest Feedback message.
        result: The Result message, or None while the goal is active.
    """

    def __init__(
        self, background_node: BackgroundNode, client: Any, action_type: Any, request: Any
    ) -> None:
        self._node = background_node
        self._action_type = action_type
        self.feedback: Any = action_type.Feedback()
        self.result: Any = None
        self._handle: Any = None
        self._is_cancel_requested = False
        self._last_feedback_time = time.monotonic()
        client.send_goal_async(request, self._on_feedback).add_done_callback(self._on_response)

    @property
    def done(self) -> bool:
        """Whether the goal has a result, or has had no feedback for the client's timeout."""
        feedback_age_s = time.monotonic() - self._last_feedback_time
        return self.result is not None or feedback_age_s > self._node.timeout

    @property
    def needs_cleanup(self) -> bool:
        """Whether `Client.close` must cancel or await it. One that timed out may still run."""
        return self.result is None and not (self.done and self._is_cancel_requested)

    @property
    def progress(self) -> float:
        """The completed fraction, in [0, 1]."""
        return self.feedback.progress

    @property
    def step(self) -> str:
        """The current step of a routine or a task."""
        return getattr(self.feedback, "step", "")

    def cancel(self) -> None:
        """Request cancellation. A moving robot brakes."""
        self._is_cancel_requested = True
        self._node.run_on_executor(self._send_pending_cancel)

    def wait(self, feedback: Callable[["Goal"], object] | None = None) -> Any:
        """Block until the goal is done and return its Result. Ctrl-C cancels the goal.

        Args:
            feedback: Called with this goal, on the calling thread, when new feedback arrives.

        Raises:
            GoalError: The goal did not succeed. An error code without a name is given as digits.
            SilenceError: No feedback arrived within the client's timeout. The goal is canceled.
        """
        for _ in self.follow():
            if feedback:
                feedback(self)
        return self.result

    def follow(self) -> Iterator[Any]:
        """Yield the latest Feedback on each update until the goal is done. Raise as `wait` does."""
        feedback = self.feedback
        while not self.done:
            self._wait_for_update(feedback)
            if not self.done:
                feedback = self.feedback
                yield feedback
        if self.result is None:
            self.cancel()
            cause = "its action server has exited or is unreachable"
            raise SilenceError(f"Lost the goal (timeout {self._node.timeout:g} s): {cause}.")
        if error_code := self.result.error_code:
            attributes = vars(self._action_type.Result).items()
            names = (name for name, value in attributes if name.isupper() and value == error_code)
            raise GoalError(self.result.message, next(names, str(error_code)))

    def _wait_for_update(self, previous: Any) -> None:
        try:
            self._node.wait_until(lambda: self.done or self.feedback is not previous, "", math.inf)
        except KeyboardInterrupt:
            self.cancel()
            raise

    def _on_response(self, future: Any) -> None:
        self._handle = future.result()
        self._handle.get_result_async().add_done_callback(self._on_result)
        self._send_pending_cancel()

    def _send_pending_cancel(self) -> None:
        if self._is_cancel_requested and self._handle and self.result is None:
            self._handle.cancel_goal_async()

    def _on_feedback(self, message: Any) -> None:
        self.feedback = message.feedback
        self._last_feedback_time = time.monotonic()
        self._node.notify_waiters()

    def _on_result(self, future: Any) -> None:
        # A restarted server returns an empty result without an error code. Treat it as a timeout.
        if future.result().status == GoalStatus.STATUS_UNKNOWN:
            self._last_feedback_time = -math.inf
        else:
            self.result = future.result().result
        self._node.notify_waiters()
