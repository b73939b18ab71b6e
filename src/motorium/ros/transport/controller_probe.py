"""What a running joint_trajectory_controller reports of its state, its clock and its settings."""

import math
import struct
import time
from functools import partial
from itertools import islice
from typing import Any

from rcl_interfaces.srv import GetParameters
from rclpy.parameter import parameter_value_to_python
from rclpy.qos import QoSProfile, ReliabilityPolicy
from rclpy.serialization import deserialize_message, serialize_message

from motorium.generation.execution.delivery_tracker import DeliveryTracker
from motorium.parameters.command_limits import LIMITER_PARAMETER_NAME
from motorium.parameters.timeouts import STATUS_PERIOD_S
from motorium.ros import topics
from motorium.ros.runtime.base_node import BaseNode, get_receive_time
from motorium.ros.transport.joint_state_reader import take_message
from motorium.ros.transport.message_conversion import get_message_class
from motorium.serialization.timestamps import NANOSECONDS_PER_SECOND
from motorium.utils.clock_offset import ClockOffsetEstimator

STATE_TYPE_NAME = "control_msgs/msg/JointTrajectoryControllerState"

_QUEUE_DEPTH = 16  # The states between two polls during a motion, at up to 400 Hz.
_TIME_FORMAT = struct.Struct("iI")  # Seconds and nanoseconds.
_STAMP_OFFSET_BYTES = 4  # The header's stamp follows the CDR header.
_MARKER_TIME = (0x7A5B3C1D, 0x1E2F3A4B)  # Any value whose bytes occur nowhere else in a state.


class ControllerProbe:
    """Polls a controller's state topic, on which it publishes only while it is active.

    Args:
        timeout_s: The silence after which the controller is inactive.

    Attributes:
        parameters: The controller's and its manager's settings that affect windows. None for one
            that is not declared.
        clock: Estimates the controller's clock less the monotonic clock.
        deliveries: Receives the states, and must receive the windows.

    Raises:
        ImportError: control_msgs is not installed.
    """

    def __init__(self, node: BaseNode, node_name: str, state_topic: str, timeout_s: float) -> None:
        qos = QoSProfile(depth=_QUEUE_DEPTH, reliability=ReliabilityPolicy.BEST_EFFORT)
        topic = topics.Topic(state_topic, get_message_class(STATE_TYPE_NAME), qos)
        self._states = node.create_polled_subscription(topic)
        controller, manager = (
            node.create_client(GetParameters, f"{name}/get_parameters")
            for name in (node_name, f"{node_name.rpartition('/')[0]}/controller_manager")
        )
        self._parameter_clients = {
            "interpolation_method": controller,
            "allow_trajectory_replacement": controller,
            LIMITER_PARAMETER_NAME: manager,
        }
        # Polls are counted instead of seconds, so that a stall of this process is no timeout.
        self._silent_poll_count = self._max_silent_poll_count = math.ceil(
            timeout_s / STATUS_PERIOD_S
        )
        self._has_new_state, self._latest_state = False, b""
        self._requested_names: set[str] = set()
        self.parameters: dict[str, object] = {}
        self.clock, self.deliveries = ClockOffsetEstimator(), DeliveryTracker()
        self._elapsed_time_offsets: dict[int, int] = {}  # In bytes, by the size of the message.

    @property
    def is_active(self) -> bool:
        """Whether the controller publishes its state."""
        return self._silent_poll_count < self._max_silent_poll_count

    @property
    def is_awaiting_parameters(self) -> bool:
        """Whether a request to the controller is unanswered. The manager's has a safe default."""
        return bool(self._requested_names - {*self.parameters, LIMITER_PARAMETER_NAME})

    def get_time(self) -> float:
        """Return the current time on the controller's clock."""
        return time.monotonic() + self.clock.offset_s

    def decode_reference(self) -> dict[str, float]:
        """Return the position that the controller commands for each joint, if it is active."""
        if not self.is_active:
            return {}
        state = deserialize_message(self._latest_state, self._states.msg_type)
        return dict(zip(state.joint_names, state.reference.positions, strict=False))

    def poll_state(self) -> None:
        """Read the states, and the settings after each activation. Call it once a tick."""
        self.read_states()
        self._silent_poll_count = 0 if self._has_new_state else self._silent_poll_count + 1
        self._has_new_state = False
        if not self.is_active:
            self._requested_names, self.parameters = set(), {}
        else:
            self._request_parameters()

    def read_states(self) -> None:
        """Pass the queued states to the tracker, and the latest to the clock."""
        queued = list(islice(iter(lambda: take_message(self._states), None), _QUEUE_DEPTH))
        if not queued:
            return
        for data, _ in queued:
            stamp = _decode_time(data, _STAMP_OFFSET_BYTES)
            self.deliveries.record_state(stamp, stamp - self._decode_elapsed_time(data))
        age_s = time.time() - get_receive_time(queued[-1][1], self._states.topic_name)
        self.clock.record_stamp(stamp, time.monotonic() - age_s)
        self._has_new_state, self._latest_state = True, data

    def _decode_elapsed_time(self, data: bytes) -> float:
        """Return `feedback.time_from_start`, without the cost of deserializing every state."""
        if len(data) not in self._elapsed_time_offsets:
            state = deserialize_message(data, self._states.msg_type)
            elapsed_time = state.feedback.time_from_start
            elapsed_time.sec, elapsed_time.nanosec = _MARKER_TIME
            offset = serialize_message(state).index(_TIME_FORMAT.pack(*_MARKER_TIME))
            self._elapsed_time_offsets[len(data)] = offset
        return _decode_time(data, self._elapsed_time_offsets[len(data)])

    def _request_parameters(self) -> None:
        """Request each by itself, since one unknown name empties the whole response.

        A request is repeated until it is answered: one that precedes discovery may be lost.
        """
        for name, client in self._parameter_clients.items():
            if name not in self.parameters and client.service_is_ready():
                self._requested_names.add(name)
                future = client.call_async(GetParameters.Request(names=[name]))
                future.add_done_callback(partial(self._on_parameter, name))

    def _on_parameter(self, name: str, future: Any) -> None:
        values = future.result().values
        self.parameters[name] = parameter_value_to_python(values[0]) if values else None


def _decode_time(data: bytes, offset_bytes: int) -> float:
    seconds, nanoseconds = _TIME_FORMAT.unpack_from(data, offset_bytes)
    return float(seconds + nanoseconds / NANOSECONDS_PER_SECOND)
