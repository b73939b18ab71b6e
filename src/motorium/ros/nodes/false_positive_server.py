"""The `event_explanation` topic and the `report_false_positive` service."""

from collections.abc import Awaitable, Callable, Sequence
from typing import Any

from motorium_interfaces.srv import ReportFalsePositive
from rclpy.callback_groups import MutuallyExclusiveCallbackGroup

from motorium.application import event_review
from motorium.errors import MotoriumError
from motorium.memory import MemoryStore
from motorium.messages import ActionEvent, EventExplanation, Observation
from motorium.recognition import RecognitionModel
from motorium.ros import topics
from motorium.ros.runtime.base_node import BaseNode
from motorium.ros.transport.message_conversion import from_message, to_message


class FalsePositiveServer:
    """Publishes why each gesture matched, and stores the one that a client reports.

    Args:
        reload_model: Returns once recognition uses the latest revision of `store`.
    """

    def __init__(
        self, node: BaseNode, store: MemoryStore, reload_model: Callable[[], Awaitable[None]]
    ) -> None:
        self._node, self._store, self._reload_model = node, store, reload_model
        self._capture, self._recent = event_review.EventCapture(), event_review.RecentEvents()
        self._unexplained: list[EventExplanation] = []
        self._publisher = node.create_topic_publisher(topics.EVENT_EXPLANATION)
        group = MutuallyExclusiveCallbackGroup()  # Its own, so that recognition goes on meanwhile.
        node.create_service(
            ReportFalsePositive, "report_false_positive", self._on_report, callback_group=group
        )

    def capture_events(self, observation: Observation | None, outputs: Sequence[object]) -> None:
        """Buffer a frame, and the motion of the events among recognition's `outputs` for it."""
        self._unexplained += self._capture.process_frame(observation, outputs)
        for output in outputs:
            if isinstance(output, ActionEvent):
                self._recent.set_latest_event(output)

    def publish_explanations(self, model: RecognitionModel) -> None:
        """Explain the captured events. Call it after publishing them, which it would delay."""
        captured_events, self._unexplained = self._unexplained, []
        for captured in captured_events:
            explanation = event_review.explain_event(model, captured)
            self._recent.add_explanation(explanation)
            self._publisher.publish(to_message(explanation))

    async def _on_report(self, request: Any, response: Any) -> Any:
        try:
            explanation = self._recent.find_explanation(from_message(ActionEvent, request.event))
            result = await self._node.run_in_thread(
                lambda: event_review.report_false_positive(self._store, explanation, request.action)
            )
            await self._reload_model()
        except MotoriumError as error:
            response.message = str(error)
            return response
        [(response.name, [response.take])] = result.take_numbers.items()
        response.success, response.message = True, event_review.describe_report(result)
        return response
