"""Every dataclass that is bound to a message survives conversion and serialization."""

from collections import Counter
from dataclasses import fields, is_dataclass

import numpy as np
import pytest
from motorium_interfaces import msg
from rclpy.serialization import deserialize_message, serialize_message

from motorium.body import Joint
from motorium.errors import MotoriumError
from motorium.messages import (
    ActionEvent,
    ActionGuess,
    Candidate,
    EnvironmentState,
    ErrorCode,
    EventExplanation,
    Expectation,
    GateState,
    Grip,
    Heartbeat,
    JointPath,
    JointTarget,
    ManipulationPrimitive,
    ManipulationTarget,
    MotionCommand,
    MotionRequest,
    MotionSpec,
    MotionStatus,
    ObjectPath,
    Objects,
    Observation,
    People,
    Place,
    RecognitionUpdate,
    RejectedObject,
    RetargetedAction,
    SeparationState,
    Share,
    TempoReport,
    Ticket,
    WorldState,
)
from motorium.ros.transport.message_conversion import BINDINGS, from_message, to_message

# The messages that are built without `to_message`.
UNBOUND_MESSAGE_CLASSES = {msg.Skeleton, msg.Objects, msg.ReplayChunk, msg.TakeVerdict}
# The message fields that have no counterpart in the dataclass.
TRANSPORT_FIELDS = {msg.Observation: {"sequence_number"}}


def make_values():
    """Return an instance of each bound dataclass, with a non-default value in every field."""
    generator = np.random.default_rng(0)

    def make_array(*shape):
        return generator.normal(size=shape)

    joint_names = ("left_elbow", "right_elbow")
    position = (1.0, 2.0, 1.5)
    rejection = RejectedObject("chair", "Its position is not finite.")
    arrays = make_array(2, 3), make_array(2, 3), make_array(2)
    objects = Objects(1.25, ("cup", "tray"), *arrays, ("cart",), (rejection,), make_array(2, 3, 3))
    world_state = WorldState(
        objects,
        make_array(2),
        make_array(3),
        make_array(4, 3),
        0.6,
        ("cup", "milk"),
        make_array(2, 3),
        "No odometry.",
        ("ann",),
        make_array(1, 3),
    )
    return [
        rejection,
        objects,
        world_state,
        command_id := Ticket(2**40, 3, 2**41, True),
        component := Share("wave", 0.75),
        request := MotionRequest((component, Share("bow", 0.25)), 1.5, 2, True, "cup", True, 0.5),
        object_path := ObjectPath("cup", make_array(4), *make_array(2, 4, 3), *make_array(3, 3)),
        target := ManipulationTarget(
            ManipulationPrimitive.CARRY, "cup", make_array(3), world_state, object_path
        ),
        MotionCommand(command_id, request, (target,)),
        path := JointPath(make_array(4), make_array(4, 2)),
        grip := Grip("left", "cup", True),
        action := RetargetedAction("0123abcd", joint_names, (path, path), (0.5,), (grip,)),
        MotionSpec(command_id, request, (action,), make_array(2, 3), (grip,), True, "cup", ("a",)),
        JointTarget(joint_names, make_array(2), True, (grip,)),
        tempo := TempoReport(2.0, 0.5, "elbow", 0.75),
        MotionStatus(
            command_id,
            "tea",
            0.5,
            True,
            ErrorCode.STOPPED,
            "lift",
            True,
            ("a", "b"),
            1,
            True,
            tempo,
        ),
        Heartbeat(7, True, True, True, True),
        GateState(True, True, 9),
        Observation(2.5, make_array(5, 3), True, objects, True, "ann", False, position, True),
        People(2.5, ("ann", "bob"), make_array(2, len(Joint), 3), "No transform."),
        SeparationState(0.5, "ann", 0.8),
        placement := Place("tray", 0.1, -0.2, 0.3),
        event := ActionEvent(
            "fetch",
            1.25,
            2.5,
            1.8e9 + 0.75,
            0.9,
            "routine",
            "cup",
            placement,
            "bowl",
            "ann",
            position,
            True,
        ),
        EventExplanation(event, make_array(2), make_array(2, len(Joint), 3), 2, ("head",)),
        RecognitionUpdate(3.5, (event,), True, "ann"),
        Expectation("routine", "fetch", "lift", "cup", 0.8, ("reach",), ("lift", "place")),
        EnvironmentState("door_open", True),
        candidate := Candidate("wave", 0.7),
        ActionGuess(4.5, "wave", 0.7, (candidate, Candidate("bow", 0.2)), "ann", position),
    ]


def assert_identical(actual, expected):
    """Compare types and contents recursively, because array fields disable dataclass equality."""
    assert type(actual) is type(expected)
    if is_dataclass(expected):
        for field in fields(expected):
            assert_identical(getattr(actual, field.name), getattr(expected, field.name))
    elif isinstance(expected, tuple):
        for actual_item, expected_item in zip(actual, expected, strict=True):
            assert_identical(actual_item, expected_item)
    else:
        np.testing.assert_array_equal(actual, expected, strict=True)


@pytest.mark.parametrize("value", make_values(), ids=lambda value: type(value).__name__)
def test_value_survives_the_round_trip(value):
    message = to_message(value)
    for field in fields(value):
        assert getattr(message, field.name) != getattr(type(message)(), field.name), field.name
        assert not np.array_equal(getattr(value, field.name), field.default), field.name
    received = deserialize_message(serialize_message(message), type(message))
    assert_identical(from_message(type(value), received), value)


@pytest.mark.parametrize("binding", BINDINGS, ids=lambda binding: binding.value_type.__name__)
def test_dataclass_and_message_have_the_same_fields(binding):
    field_names = {field.name for field in fields(binding.value_type)}
    transport_fields = TRANSPORT_FIELDS.get(binding.message_type, set())
    assert set(binding.message_type.get_fields_and_field_types()) == field_names | transport_fields
    assert set(binding.array_shapes) <= field_names


def test_round_trip_covers_every_binding_once():
    bound = Counter((binding.value_type, binding.message_type) for binding in BINDINGS)
    assert bound == Counter((type(value), type(to_message(value))) for value in make_values())


def test_array_that_does_not_fit_its_shape_is_rejected():
    with pytest.raises(MotoriumError, match="malformed JointPath"):
        from_message(JointPath, msg.JointPath(times=[0.0, 1.0], positions=[0.0, 0.0, 0.0]))


def test_every_bound_message_is_covered():
    message_classes = {
        item for item in vars(msg).values() if hasattr(item, "get_fields_and_field_types")
    }
    covered = {type(to_message(value)) for value in make_values()}
    assert message_classes - covered == UNBOUND_MESSAGE_CLASSES
