"""Conversion between the library's dataclasses and the messages of `motorium_interfaces`."""

import array
from collections.abc import Mapping
from dataclasses import Field, fields, is_dataclass
from enum import IntEnum
from functools import cache
from importlib import import_module
from typing import Any, NamedTuple, get_args, get_origin

import numpy as np
from motorium_interfaces import msg

from motorium import messages
from motorium.body import Joint
from motorium.errors import MotoriumError
from motorium.serialization.ros_codecs import MessageEncoder
from motorium.serialization.timestamps import to_seconds
from motorium.utils.array_math import FloatArray


class Binding(NamedTuple):
    """A dataclass and its message type, which has a field of the same name for each of its fields.

    Attributes:
        array_shapes: The shape of each multi-dimensional array, which the message stores flat.
            A string stands for the length of the field of that name.
    """

    value_type: Any
    message_type: Any
    array_shapes: Mapping[str, tuple[int | str, ...]] = {}


_N_BY_3 = (-1, 3)
BINDINGS = (
    Binding(messages.ActionEvent, msg.ActionEvent),
    Binding(messages.ActionGuess, msg.ActionGuess),
    Binding(messages.Candidate, msg.Candidate),
    Binding(messages.EnvironmentState, msg.EnvironmentState),
    Binding(messages.EventExplanation, msg.EventExplanation, {"points": ("times", len(Joint), 3)}),
    Binding(messages.Expectation, msg.Expectation),
    Binding(messages.GateState, msg.GateState),
    Binding(messages.Grip, msg.Grip),
    Binding(messages.Heartbeat, msg.Heartbeat),
    Binding(messages.JointPath, msg.JointPath, {"positions": ("times", -1)}),
    Binding(messages.JointTarget, msg.JointTarget),
    Binding(messages.ManipulationTarget, msg.ManipulationTarget),
    Binding(messages.MotionCommand, msg.MotionCommand),
    Binding(messages.MotionRequest, msg.MotionRequest),
    Binding(messages.MotionSpec, msg.MotionSpec, {"route": _N_BY_3}),
    Binding(messages.MotionStatus, msg.MotionStatus),
    Binding(
        messages.Objects,
        msg.ObjectStates,
        {"positions": _N_BY_3, "sizes": _N_BY_3, "rotations": (-1, 3, 3)},
    ),
    Binding(messages.ObjectPath, msg.ObjectPath, {"offsets": _N_BY_3, "up_axes": _N_BY_3}),
    Binding(messages.Observation, msg.Observation, {"points": _N_BY_3}),
    Binding(messages.People, msg.People, {"points": ("person_ids", len(Joint), 3)}),
    Binding(messages.Place, msg.Place),
    Binding(messages.RecognitionUpdate, msg.RecognitionUpdate),
    Binding(messages.RejectedObject, msg.RejectedObject),
    Binding(messages.RetargetedAction, msg.RetargetedAction),
    Binding(messages.SeparationState, msg.SeparationState),
    Binding(messages.Share, msg.Share),
    Binding(messages.TempoReport, msg.TempoReport),
    Binding(messages.Ticket, msg.Ticket),
    Binding(
        messages.WorldState,
        msg.WorldState,
        {"key_points": _N_BY_3, "held_up_axes": _N_BY_3, "head_positions": _N_BY_3},
    ),
)
_TIME_TYPE = "builtin_interfaces/Time"  # A float in seconds in a dataclass.
# Most fields are scalars, and most frames have no objects. Neither needs a conversion.
_SCALAR_TYPES = frozenset((bool, int, float, str))
_NO_OBJECTS_MESSAGE = msg.ObjectStates()


@cache
def get_message_class(type_name: str) -> Any:
    """Import the message class of a type name such as `std_msgs/msg/Header`."""
    module_path, _, class_name = type_name.rpartition("/")
    return getattr(import_module(module_path.replace("/", ".")), class_name)


def to_double_array(values: FloatArray) -> "array.array[float]":
    """Flatten `values` for a `float64[]`. rclpy would type-check a list item by item."""
    return array.array("d", values.astype(float, copy=False).tobytes())


ENCODER = MessageEncoder(get_message_class, to_double_array)


def to_message(value: Any) -> Any:
    """Convert an instance of a bound dataclass to its message."""
    binding, typed_fields = _resolve_binding(value.__class__)
    message = binding.message_type()
    for field, ros_type in typed_fields:
        content = getattr(value, field.name)
        if ros_type == _TIME_TYPE:
            content = ENCODER.encode_time(content)
        elif type(content) in _SCALAR_TYPES:
            pass
        elif content is messages.NO_OBJECTS:
            continue  # The message's default.
        elif isinstance(content, np.ndarray):
            content = to_double_array(content)
        elif is_dataclass(content):
            content = to_message(content)
        elif isinstance(content, tuple):
            content = [to_message(item) if is_dataclass(item) else item for item in content]
        setattr(message, field.name, content)
    return message


def from_message[Value](value_type: type[Value], message: Any) -> Value:
    """Convert `message` to an instance of the bound dataclass `value_type`.

    Raises:
        MotoriumError: The length of an array does not fit its shape, or an enum value is unknown.
    """
    try:
        return _decode_message(value_type, message)
    except ValueError as error:
        raise MotoriumError(f"Ignored a malformed {value_type.__name__}: {error}.") from None


def _decode_message(value_type: Any, message: Any) -> Any:
    binding, typed_fields = _resolve_binding(value_type)
    contents = {}
    for field, ros_type in typed_fields:
        content = getattr(message, field.name)
        if ros_type == _TIME_TYPE:
            content = to_seconds(content)
        elif field.type in _SCALAR_TYPES:
            pass
        elif field.type is messages.Objects and content == _NO_OBJECTS_MESSAGE:
            content = messages.NO_OBJECTS
        elif isinstance(content, array.array):
            content = tuple(content) if get_origin(field.type) is tuple else np.array(content)
        elif isinstance(content, list):
            item_type = get_args(field.type)[0]
            if item_type is not str:
                content = [_decode_message(item_type, item) for item in content]
            content = tuple(content)
        elif isinstance(field.type, type) and is_dataclass(field.type):
            content = _decode_message(field.type, content)
        elif isinstance(field.type, type) and issubclass(field.type, IntEnum):
            content = field.type(content)
        contents[field.name] = content
    for name, shape in binding.array_shapes.items():
        sizes = [len(contents[size]) if isinstance(size, str) else size for size in shape]
        contents[name] = contents[name].reshape(sizes)
    return value_type(**contents)


@cache
def _resolve_binding(value_type: Any) -> tuple[Binding, list[tuple[Field[Any], str]]]:
    """Return the binding of a dataclass, and each of its fields with that field's ROS type."""
    binding = {binding.value_type: binding for binding in BINDINGS}[value_type]
    ros_types = binding.message_type.get_fields_and_field_types()
    return binding, [(field, ros_types[field.name]) for field in fields(value_type)]
