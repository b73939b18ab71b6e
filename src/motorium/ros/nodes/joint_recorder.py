"""Recording of the robot's joint states while a person guides it."""

from typing import Any

from rclpy.subscription import Subscription

from motorium.errors import RecordingError
from motorium.formats.joint_samples import JointSamples
from motorium.messages import JointState
from motorium.robot.trajectory import Trajectory
from motorium.ros import topics
from motorium.ros.runtime.base_node import BaseNode
from motorium.ros.runtime.rclpy_compat import create_empty_event_callbacks
from motorium.serialization.ros_codecs import decode_joint_state

_STATE_TIMEOUT_S = 10.0  # Without a newer stamp. Covers the discovery of the robot's publisher.


class JointRecorder:
    """Records one take at a time by stamp. It subscribes only then, since a driver may be fast."""

    def __init__(self, node: BaseNode) -> None:
        self._node = node
        self._subscription: Subscription | None = None
        self._states: list[JointState] = []
        self._duration_s = self._deadline = self._last_progress = 0.0

    @property
    def progress(self) -> float:
        """The fraction of the requested take that has been received."""
        if not self._states:
            return 0.0
        return min(abs(self._states[-1].stamp - self._states[0].stamp) / self._duration_s, 1.0)

    def start_take(self, duration_s: float, now: float) -> None:
        """Record `duration_s` from the next joint state."""
        self.cancel()
        self._duration_s, self._deadline = duration_s, now + _STATE_TIMEOUT_S
        self._subscription = self._node.subscribe(
            topics.JOINT_STATES, self._on_state, event_callbacks=create_empty_event_callbacks()
        )

    def cancel(self) -> None:
        """Discard the take."""
        if self._subscription:
            self._node.destroy_subscription(self._subscription)
        self._subscription, self._states, self._last_progress = None, [], 0.0

    def poll_take(self, now: float) -> Trajectory | None:
        """Return the take once it is complete, else None.

        Raises:
            RecordingError: The joint states have stopped, or their stamps are inconsistent.
        """
        if (progress := self.progress) == 1:
            samples = JointSamples()
            for state in self._states:
                samples.add_state(state.stamp, state.joint_names, state.positions.tolist())
            return samples.build_trajectory()
        if progress > self._last_progress:
            self._last_progress, self._deadline = progress, now + _STATE_TIMEOUT_S
        if now > self._deadline:
            raise RecordingError(
                f"Timed out after {_STATE_TIMEOUT_S:g} s waiting for a joint state with a new"
                f" stamp, with {progress:.0%} of the take recorded."
            )
        return None

    def _on_state(self, message: Any) -> None:
        if self.progress < 1:
            self._states.append(decode_joint_state(message))
