"""Polling of joint states at the rate that the stage needs, whatever their publishing rate."""

import time
from itertools import islice
from typing import Any

import numpy as np
from rclpy.serialization import deserialize_message
from rclpy.subscription import Subscription

from motorium.generation.execution.publisher_conflict_detector import (
    MessageOrigin,
    PublisherConflictDetector,
)
from motorium.generation.messages import QueuedJointState
from motorium.ros.runtime.base_node import get_receive_time
from motorium.ros.runtime.rclpy_compat import get_publisher_id
from motorium.serialization.ros_codecs import decode_joint_state

_STAMP_END_BYTES = 12  # The frame ID and the joint names follow the stamp.
_MAX_MESSAGE_COUNT = 100  # In one call, so that a flood cannot delay a stop.


def take_message(subscription: Subscription) -> tuple[bytes, dict[str, Any]] | None:
    """Return the oldest serialized message of a polled subscription and its info, or None."""
    with subscription.handle:
        return subscription.handle.take_message(subscription.msg_type, True) or None


def read_latest_joint_states(
    subscription: Subscription,
    conflict_detector: PublisherConflictDetector | None = None,
    decode_all: bool = False,
) -> list[QueuedJointState]:
    """Drain the queue of a subscription that no executor serves.

    Each controller may publish its own joints, so each list of joint names has its own latest
    valid state. The result is in order of receipt, and each state has the time for which it was
    queued.

    Args:
        conflict_detector: Receives each message that is deserialized.
        decode_all: Deserialize the older messages too, among which a slow publisher's may be.
    """
    queued = list(islice(iter(lambda: take_message(subscription), None), _MAX_MESSAGE_COUNT))
    decoded_prefixes: tuple[bytes, ...] = ()
    states, decoded = [], []
    for data, info in reversed(queued):
        is_superseded = data.startswith(decoded_prefixes, _STAMP_END_BYTES)
        if is_superseded and not decode_all:
            continue
        state = decode_joint_state(deserialize_message(data, subscription.msg_type))
        age_s = max(time.time() - get_receive_time(info, subscription.topic_name), 0.0)
        decoded.append((state, _get_origin(info, time.monotonic() - age_s)))
        if is_superseded:
            continue
        states.append(QueuedJointState(state, age_s))
        if 0 < len(state.joint_names) == np.isfinite(state.positions).sum():
            last_name = state.joint_names[-1].encode()
            names_end = data.rfind(last_name + b"\0") + len(last_name)
            decoded_prefixes += (data[_STAMP_END_BYTES:names_end],)
    if conflict_detector:
        for state, origin in reversed(decoded):
            conflict_detector.record_message(state, origin)
    return states[::-1]


def _get_origin(info: dict[str, Any], receive_time: float) -> MessageOrigin:
    return MessageOrigin(
        get_publisher_id(info), info.get("publication_sequence_number"), receive_time
    )
