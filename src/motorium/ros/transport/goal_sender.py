"""A client of a controller's action, for goals that each replace the last."""

from collections import deque
from collections.abc import Callable
from typing import Any
from uuid import uuid4

from action_msgs.msg import GoalStatus
from unique_identifier_msgs.msg import UUID

from motorium.errors import MotoriumError
from motorium.ros.runtime.base_node import BaseNode

_GOAL_HISTORY_LENGTH = 256  # Several seconds of live mirroring. Older goals have ended.


class GoalSender:
    """Sends goals, and reports how the latest one ends.

    It calls the action's services itself. rclpy's client would deserialize the statuses of all
    recent goals at each change, which takes most of a core during live mirroring.

    Args:
        type_name: An action of control_msgs.
        on_result: Receives the result, which is None for a rejection, and whether it is a success.

    Raises:
        MotoriumError: control_msgs is not installed.
    """

    def __init__(
        self, node: BaseNode, type_name: str, name: str, on_result: Callable[[Any, bool], None]
    ) -> None:
        try:
            from control_msgs import action  # Only profiles with actions need it.
        except ImportError:
            raise MotoriumError(f"Action {name!r} requires the ROS package control_msgs.") from None
        self._type, self._on_result = getattr(action, type_name), on_result
        self.name = node.resolve_topic_name(name)
        services, prefix = self._type.Impl, f"{self.name}/_action"
        self._goal_client = node.create_client(services.SendGoalService, f"{prefix}/send_goal")
        self._result_client = node.create_client(services.GetResultService, f"{prefix}/get_result")
        self._goal_ids = deque[bytes](maxlen=_GOAL_HISTORY_LENGTH)

    def is_server_ready(self) -> bool:
        """Return whether the action's server has been discovered."""
        return bool(self._goal_client.service_is_ready() and self._result_client.service_is_ready())

    def is_own_goal(self, goal_id: bytes) -> bool:
        """Return whether this client sent that goal."""
        return goal_id in self._goal_ids

    def create_goal(self) -> Any:
        """Return a goal message with default fields."""
        return self._type.Goal()

    def send_goal(self, goal: Any) -> None:
        """Send `goal`. The results of earlier goals, which it preempts, are ignored."""
        goal_id = uuid4().bytes
        self._goal_ids.append(goal_id)
        id_message = UUID(uuid=list(goal_id))

        def on_result(future: Any) -> None:
            if goal_id == self._goal_ids[-1]:
                response = future.result()
                self._on_result(response.result, response.status == GoalStatus.STATUS_SUCCEEDED)

        def on_response(future: Any) -> None:
            if goal_id != self._goal_ids[-1]:
                return
            if future.result().accepted:
                request = self._result_client.srv_type.Request(goal_id=id_message)
                self._result_client.call_async(request).add_done_callback(on_result)
            else:
                self._on_result(None, False)

        request = self._goal_client.srv_type.Request(goal_id=id_message, goal=goal)
        self._goal_client.call_async(request).add_done_callback(on_response)
