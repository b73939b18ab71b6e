"""The routing table against the topics and the nodes' subscriptions."""

import os
from contextlib import ExitStack
from pkgutil import resolve_name

import pytest
import rclpy
from rclpy.node import Node

from motorium.application.routing import CONSUMERS, StageName
from motorium.messages import EnvironmentState, GateState, Objects, Observation
from motorium.parameters.node_specs import load_node_specs
from motorium.ros import topics

# Recognition records the environment's states for `teach`, which is no input of its stage.
# Generation reads the gate states to detect a second gate.
EXTRA_INPUTS = {StageName.RECOGNITION: {EnvironmentState}, StageName.GENERATION: {GateState}}


def test_each_routed_type_has_its_own_topic_of_that_type():
    assert topics.STAGE_TOPICS.keys() == CONSUMERS.keys()
    assert len({topic.name for topic in topics.STAGE_TOPICS.values()}) == len(CONSUMERS)
    for value_type, topic in topics.STAGE_TOPICS.items():
        if issubclass(value_type, tuple):
            assert list(topic.message_type.get_fields_and_field_types()) == ["data"]
        else:
            expected = "ObjectStates" if value_type is Objects else value_type.__name__
            assert topic.message_type.__name__ == expected


@pytest.mark.parametrize("name", StageName)
def test_node_subscribes_to_the_types_routed_to_its_stage(name, tmp_path):
    namespace = f"/routing_{os.getpid()}"
    with ExitStack() as stack:
        rclpy.init(args=["--ros-args", "-r", f"__ns:={namespace}", "-p", f"memory:={tmp_path}"])
        stack.callback(rclpy.try_shutdown)
        node = resolve_name(load_node_specs()[name].class_path)(name.value)
        stack.callback(node.destroy_node)
        stack.callback(node.join_workers)
        if name is StageName.TRANSLATION:  # It subscribes to these only during live mirroring.
            assert Observation not in get_subscribed_types(node, namespace)
            node._on_heartbeat(topics.HEARTBEAT.message_type(follow_enabled=True))
        expected = {value_type for value_type, stages in CONSUMERS.items() if name in stages}
        assert get_subscribed_types(node, namespace) == expected | EXTRA_INPUTS.get(name, set())


def get_subscribed_types(node, namespace):
    # The base class's property includes the polled subscriptions.
    names = {subscription.topic_name for subscription in Node.subscriptions.fget(node)}
    return {
        value_type
        for value_type, topic in topics.STAGE_TOPICS.items()
        if f"{namespace}/{topic.name}" in names
    }
