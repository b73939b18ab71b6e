"""Statistics of a live tracker topic, for `motorium check`."""

import os
import time
from collections.abc import Sequence
from dataclasses import replace

from motorium.application.recording_loader import RecordingLoader
from motorium.errors import InvalidArgumentError, RecordingError
from motorium.ingestion import StreamStatistics
from motorium.messages import Skeleton
from motorium.ros.runtime.temporary_node import open_temporary_node
from motorium.ros.transport.skeleton_subscriber import SkeletonSubscriber

_MAX_DURATION_S = 600.0  # All frames are kept in memory.
_DISCOVERY_TIMEOUT_S = 3.0  # Added to the duration while waiting for the first message.
_POLL_PERIOD_S = 0.1  # Between searches for the publisher.


def inspect_topic(
    topic: str, loader: RecordingLoader, duration_s: float, ros_arguments: Sequence[str]
) -> tuple[str, str, StreamStatistics]:
    """Record `topic` for `duration_s` from its first message.

    Returns:
        The resolved topic name, the message type name, and the statistics of the stream.

    Raises:
        MotoriumError: `duration_s` is out of range, or the topic has no messages or no person.
    """
    if not 0 < duration_s <= _MAX_DURATION_S:
        raise InvalidArgumentError("seconds", duration_s, f"in (0, {_MAX_DURATION_S:g}]")
    selector = loader.create_person_selector()
    skeletons: list[Skeleton] = []

    def store_skeleton(skeleton: Skeleton) -> bool:
        skeletons.append(skeleton)
        return False  # Only a frame that is used counts toward the rate limit.

    with open_temporary_node(f"motorium_check_{os.getpid()}", ros_arguments) as node:
        input_config = replace(loader.input_config, topic=topic or "skeleton")
        subscriber = SkeletonSubscriber(node, input_config, store_skeleton)
        deadline = time.monotonic() + _DISCOVERY_TIMEOUT_S + duration_s
        has_started = False
        while time.monotonic() < deadline:
            subscriber.poll()
            node.executor.spin_once(timeout_sec=_POLL_PERIOD_S)
            if subscriber.is_receiving and not has_started:
                deadline = time.monotonic() + duration_s
                has_started = True
        try:
            statistics = StreamStatistics.from_skeletons(skeletons, selector)
        except RecordingError as error:
            diagnostics = " ".join(subscriber.get_diagnostics())
            raise RecordingError(diagnostics or f"{subscriber.topic}: {error}") from None
        return subscriber.topic, subscriber.type_name, statistics
