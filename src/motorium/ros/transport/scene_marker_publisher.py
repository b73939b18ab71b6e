"""Publication of the scene's RViz markers."""

import math
import time
from functools import partial
from typing import Any

import numpy as np
from rclpy.subscription import Subscription

from motorium.errors import MotoriumError
from motorium.messages import NO_OBJECTS, People, SeparationState, WorldState
from motorium.parameters.timeouts import FRAME_TIMEOUT_S
from motorium.robot.model import Robot
from motorium.ros import topics
from motorium.ros.runtime.base_node import BaseNode
from motorium.ros.runtime.rclpy_compat import create_empty_event_callbacks
from motorium.ros.transport.message_conversion import from_message
from motorium.ros.transport.scene_markers import SceneMarkerBuilder
from motorium.serialization.ros_codecs import decode_odometry

_SUBSCRIBER_POLL_PERIOD_S = 1.0  # The only cost while the markers have no subscriber.
_PUBLISH_PERIOD_S = 0.1  # That of the world state.


class SceneMarkerPublisher:
    """Publishes `scene_markers`, and subscribes to their inputs, only while they have a subscriber.

    `node` must not be in the safety gate's process, where drawing would delay a stop.
    """

    def __init__(self, node: BaseNode, robot: Robot) -> None:
        self._node, self._builder = node, SceneMarkerBuilder(robot)
        self._input_topics = [topics.WORLD_STATE, topics.PEOPLE, topics.SEPARATION_STATE]
        if base := robot.profile.base:
            self._input_topics.append(topics.ODOMETRY.with_name(base.odometry))
        self._subscriptions: list[Subscription] = []
        self._inputs: dict[type, tuple[float, Any]] = {}  # Receipt time and message, by its class.
        self._publisher = node.create_topic_publisher(topics.SCENE_MARKERS)
        self._timer = node.create_timer(_PUBLISH_PERIOD_S, self._publish_markers, autostart=False)
        node.create_timer(_SUBSCRIBER_POLL_PERIOD_S, self._update_subscriptions)

    def _update_subscriptions(self) -> None:
        has_subscriber = self._publisher.get_subscription_count() > 0
        if has_subscriber and not self._subscriptions:
            subscribe = partial(self._node.subscribe, callback=self._on_input)
            self._subscriptions = [
                subscribe(topic, event_callbacks=create_empty_event_callbacks())
                for topic in self._input_topics
            ]
            self._timer.reset()
        elif self._subscriptions and not has_subscriber:
            self._timer.cancel()
            self._inputs.clear()
            while self._subscriptions:
                self._node.destroy_subscription(self._subscriptions.pop())

    def _on_input(self, message: Any) -> None:
        self._inputs[type(message)] = time.monotonic(), message

    def _get_input(self, topic: topics.Topic, timeout_s: float = math.inf) -> Any:
        """Return the latest message of `topic`, or None if none arrived within `timeout_s`."""
        receive_time, message = self._inputs.get(topic.message_type, (-math.inf, None))
        return message if time.monotonic() - receive_time <= timeout_s else None

    def _publish_markers(self) -> None:
        odometry, world_state = map(self._get_input, (topics.ODOMETRY, topics.WORLD_STATE))
        people = self._get_input(topics.PEOPLE, FRAME_TIMEOUT_S)
        separation = self._get_input(topics.SEPARATION_STATE)
        try:
            markers = self._builder.build_markers(
                decode_odometry(odometry).pose if odometry else np.zeros(3),
                from_message(WorldState, world_state).objects if world_state else NO_OBJECTS,
                from_message(People, people) if people else None,
                from_message(SeparationState, separation) if separation else SeparationState(),
            )
        except MotoriumError as error:
            self._node.report_warning(error)
        else:
            self._publisher.publish(markers)
