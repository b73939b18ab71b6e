"""Access to Gazebo's Python bindings, whose module names change with each release."""

import re
from collections.abc import Callable
from functools import cache
from importlib import import_module
from importlib.util import find_spec
from typing import Any

from motorium.errors import MotoriumError
from motorium.serialization.timestamps import NANOSECONDS_PER_SECOND

# The suffixes of gz.transport and gz.msgs in Gazebo Ionic, Harmonic, and Jetty and later.
_VERSION_SUFFIXES = (("14", "11"), ("13", "10"), ("", ""))


@cache
def find_gz_modules() -> tuple[str, str] | None:
    """Return the names of the installed transport module and message package, or None."""
    for transport_suffix, msgs_suffix in _VERSION_SUFFIXES:
        if find_spec("gz") and find_spec(f"gz.transport{transport_suffix}"):
            return f"gz.transport{transport_suffix}", f"gz.msgs{msgs_suffix}"
    return None


def import_gz_bindings() -> tuple[Any, str]:
    """Return the transport module and the name of the message package."""
    if not (module_names := find_gz_modules()):
        raise MotoriumError("This node requires the Python bindings of gz-transport.")
    return import_module(module_names[0]), module_names[1]


def get_gz_message_class(name: str) -> Any:
    """Import the class of a Gazebo message, such as `JointTrajectory` or `Pose_V`."""
    module_name = re.sub("(?<=[a-z])(?=[A-Z])", "_", name).lower()
    return getattr(import_module(f"{import_gz_bindings()[1]}.{module_name}_pb2"), name)


def subscribe_throttled(
    node: Any, message_class: Any, topic: str, callback: Callable[[Any], None], max_rate_hz: int
) -> None:
    """Subscribe at no more than `max_rate_hz`. Gazebo publishes some topics every physics step."""
    options = import_gz_bindings()[0].SubscribeOptions()
    options.msgs_per_sec = max_rate_hz
    node.subscribe(message_class, topic, callback, options)


def unsubscribe_all(node: Any) -> None:
    """Remove every subscription of a transport node."""
    for topic in node.subscribed_topics():
        node.unsubscribe(topic)


def gz_time_to_seconds(time: Any) -> float:
    """Convert a Gazebo `Time` message to seconds."""
    return time.sec + time.nsec / NANOSECONDS_PER_SECOND
