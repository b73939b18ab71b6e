"""Subscription to a tracker's topic, of any supported message type."""

import math
import time
from collections.abc import Callable, Collection
from contextlib import suppress
from typing import Any

from rclpy.exceptions import InvalidTopicNameException
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSCompatibility, QoSProfile, qos_check_compatible
from rclpy.qos_overriding_options import QoSOverridingOptions
from rclpy.serialization import deserialize_message
from rclpy.subscription import Subscription

from motorium.errors import InvalidArgumentError, RecordingError
from motorium.ingestion.rate_limiter import MessageAgeFilter, RateLimiter
from motorium.messages import Skeleton
from motorium.parameters.timeouts import FRAME_TIMEOUT_S
from motorium.ros import topics
from motorium.ros.runtime.base_node import get_receive_time
from motorium.ros.runtime.rclpy_compat import create_empty_event_callbacks, wrap_info_callback
from motorium.ros.transport.message_conversion import get_message_class
from motorium.ros.transport.skeleton_deserializer import SkeletonDeserializer
from motorium.serialization.ros_codecs import SKELETON_MSG_TYPE
from motorium.trackers.input_config import InputConfig
from motorium.trackers.message_converter import TrackerMessageConverter
from motorium.trackers.skeleton_decoders import ROS4HRI_LAYOUT_NAME, TRACKER_MSG_TYPES
from motorium.trackers.transform_tree import TF_MSG_TYPE
from motorium.utils.input_limits import MAX_MESSAGE_BYTES

STATIC_TF_QOS = QoSProfile(depth=100, durability=DurabilityPolicy.TRANSIENT_LOCAL)
_MAX_EMPTY_MESSAGE_BYTES = 100  # Such a message has no person, so it may validly repeat.
_MAX_SUGGESTED_TOPIC_COUNT = 5  # Keeps the diagnostic short.


def find_published_type(node: Node, topic: str, supported_types: Collection[str]) -> str:
    """Return the name of the type that is published on `topic`, or "" if it has no publisher.

    Raises:
        RecordingError: The type is not supported, or its package is not installed.
    """
    type_names = sorted({info.topic_type for info in node.get_publishers_info_by_topic(topic)})
    if not type_names:
        return ""
    name = next((name for name in type_names if name in supported_types), type_names[0])
    if name not in supported_types:
        choices = dict.fromkeys(choice.rpartition("/")[2] for choice in supported_types)
        raise RecordingError(f"{topic} is a {name}, and not one of {', '.join(choices)}.")
    if not _is_installed(name):
        package = name.partition("/")[0]
        raise RecordingError(f"{topic} is a {name}; source the workspace that has {package}.")
    return name


class SkeletonSubscriber:
    """Passes the skeletons of fresh messages to `callback`, which returns whether it used one.

    Messages are received serialized, so that dropping a flood is cheap. Call `poll` at 2 Hz.

    Attributes:
        topic: The fully qualified topic name.
        type_name: The subscribed message type. Empty while there is no subscription.

    Raises:
        MotoriumError: The topic name or the layout is invalid.
    """

    def __init__(
        self, node: Node, config: InputConfig, callback: Callable[[Skeleton], bool]
    ) -> None:
        self._node, self._callback = node, callback
        self.converter = TrackerMessageConverter(config)
        self._age_filter, self._rate_limiter = MessageAgeFilter(time.monotonic()), RateLimiter()
        self._name = config.topic or topics.SKELETON.name
        try:
            self.topic = node.resolve_topic_name(self._name)
        except (InvalidTopicNameException, RuntimeError):
            raise InvalidArgumentError("topic", self._name, "a valid ROS topic name") from None
        if config.resolve_layout().name == ROS4HRI_LAYOUT_NAME and self.topic.endswith("/skeleton"):
            self._name, self.topic = "/tf", node.resolve_topic_name("/tf")
        self._deserializer, self._last_data = SkeletonDeserializer(), b""
        self._receipt_time = self._new_data_time = self._decode_time = -math.inf
        self._faults: dict[str, tuple[float, str]] = {}  # The latest time and message, by cause.
        self._subscription: Subscription | None = None
        self._is_subscribed_to_tf, self.type_name = False, ""
        self.subscribe_to_tf("/tf_static", STATIC_TF_QOS, self.converter.add_static_transforms)
        self.poll()
        if not self._subscription and not config.topic and self._name != "/tf":
            self._subscribe(SKELETON_MSG_TYPE)  # So that no first frame of this type is missed.

    @property
    def is_receiving(self) -> bool:
        """Whether a message arrived within FRAME_TIMEOUT_S."""
        return time.monotonic() - self._receipt_time < FRAME_TIMEOUT_S

    @property
    def is_discarding_all(self) -> bool:
        """Whether every message within FRAME_TIMEOUT_S was stale, repeated or malformed."""
        return self.is_receiving and time.monotonic() - self._decode_time > FRAME_TIMEOUT_S

    def poll(self) -> None:
        """Subscribe with the publisher's type, which changes when another tracker is started."""
        self._age_filter.record_tick(time.monotonic())
        needs_tf = self.converter.needs_tf and self.type_name != TF_MSG_TYPE
        if needs_tf and not self._is_subscribed_to_tf:
            self._is_subscribed_to_tf = True
            self.subscribe_to_tf("/tf", topics.SKELETON.qos, self.converter.add_transforms)
        if self.is_receiving:
            return
        try:
            type_name = find_published_type(self._node, self.topic, TRACKER_MSG_TYPES)
        except RecordingError:
            return  # `get_diagnostics` reports it.
        if type_name and type_name != self.type_name and self._subscription:
            # A process can have one type per topic, and the executor releases the old one later.
            self._node.destroy_subscription(self._subscription)
            self._subscription, self.type_name = None, ""
        elif type_name and not self._subscription:
            with suppress(RuntimeError):  # The next poll retries.
                self._subscribe(type_name)

    def subscribe_to_tf(self, topic: str, qos: QoSProfile, callback: Callable[[Any], None]) -> None:
        """Subscribe to a topic of TFMessage, if that type is installed."""
        if _is_installed(TF_MSG_TYPE):
            self._node.create_subscription(get_message_class(TF_MSG_TYPE), topic, callback, qos)

    def get_diagnostics(self) -> list[str]:
        """Return why no messages arrive, or what is wrong with those that do."""
        now = time.monotonic()
        if not self.is_receiving:
            return [self._diagnose_timeout(now)]
        faults = [text for stamp, text in self._faults.values() if now - stamp < FRAME_TIMEOUT_S]
        if now - self._new_data_time > FRAME_TIMEOUT_S and not faults:
            return [f"The tracker is frozen: {self.topic} repeats one message."]
        return faults

    def _subscribe(self, type_name: str) -> None:
        self._subscription = self._node.create_subscription(
            get_message_class(type_name),
            self._name,
            wrap_info_callback(self._on_message),
            topics.SKELETON.qos,
            qos_overriding_options=QoSOverridingOptions.with_default_policies(),
            event_callbacks=create_empty_event_callbacks(),
            raw=True,
        )
        self.type_name = type_name

    def _on_message(self, data: bytes, info: Any) -> None:
        self._receipt_time = now = time.monotonic()
        wall_time = get_receive_time(info, self.topic)
        self._age_filter.record_tick(now)
        if not self._age_filter.accept_message(time.time() - wall_time):
            self._faults["stale"] = now, f"Dropping stale frames on {self.topic}."
        elif data != self._last_data or len(data) <= _MAX_EMPTY_MESSAGE_BYTES:
            self._last_data, self._new_data_time = data, now
            if self._rate_limiter.refill_tokens(now) >= 1:
                cpu_start_time = time.thread_time()
                frame_count = sum(map(self._callback, self._decode_skeletons(data, wall_time)))
                self._rate_limiter.consume_tokens(frame_count, time.thread_time() - cpu_start_time)
            else:
                self._faults["rate"] = now, f"{self.topic} exceeds the rate limit; dropping frames."

    def _decode_skeletons(self, data: bytes, wall_time: float) -> list[Skeleton]:
        try:
            if len(data) > MAX_MESSAGE_BYTES:
                raise RecordingError(f"Message size {len(data):,} > {MAX_MESSAGE_BYTES:,} bytes.")
            message = self._deserialize(data)
            skeletons = self.converter.convert_skeletons(self.type_name, message, wall_time)
        except RecordingError as error:
            self._faults["malformed"] = self._receipt_time, f"{self.topic}: {error}"
            return []
        self._decode_time = self._receipt_time
        return skeletons

    def _deserialize(self, data: bytes) -> Any:
        if self.type_name == SKELETON_MSG_TYPE:
            return self._deserializer.deserialize(data)
        return deserialize_message(data, get_message_class(self.type_name))

    def _diagnose_timeout(self, now: float) -> str:
        node, topic = self._node, self.topic
        try:
            if not find_published_type(node, topic, TRACKER_MSG_TYPES):
                return f"Nothing publishes {topic}; {self._format_discovery_advice()}."
        except RecordingError as error:
            return str(error)
        qos = self._subscription.qos_profile if self._subscription else topics.SKELETON.qos
        for publisher in node.get_publishers_info_by_topic(topic):
            compatibility, reason = qos_check_compatible(publisher.qos_profile, qos)
            if compatibility == QoSCompatibility.ERROR:
                reason = reason.removeprefix("ERROR: ").partition(";")[0]
                return f"The quality of service on {topic} does not match: {reason}."
        elapsed_s = now - self._receipt_time
        duration = f"for {elapsed_s:.0f} s" if math.isfinite(elapsed_s) else "yet"
        return (
            f"{topic} has a publisher, but no message has arrived {duration}; the tracker may have"
            " stalled, or may publish only while it detects a person."
        )

    def _format_discovery_advice(self) -> str:
        candidates = sorted(
            name
            for name, type_names in self._node.get_topic_names_and_types()
            if set(type_names) & (set(TRACKER_MSG_TYPES) - {TF_MSG_TYPE})
            and not name.endswith((topics.PERSON_MARKERS.name, topics.SCENE_MARKERS.name))
            and self._node.count_publishers(name)
        )
        if candidates:
            return f"skeletons may be on {', '.join(candidates[:_MAX_SUGGESTED_TOPIC_COUNT])}"
        return (
            f"start the tracker in ROS_DOMAIN_ID {self._node.context.get_domain_id()}, and if it is"
            " on another host, check ROS_AUTOMATIC_DISCOVERY_RANGE"
        )


def _is_installed(type_name: str) -> bool:
    try:
        get_message_class(type_name)
    except (ImportError, AttributeError):
        return False
    return True
