"""Polling of a joint state subscription."""

from itertools import product

import rclpy
from sensor_msgs.msg import JointState

from motorium.ros.transport.joint_state_reader import read_latest_joint_states


def test_only_the_latest_state_of_each_joint_group_is_decoded(harness):
    node = rclpy.create_node("reader", context=harness.observer.node.context)  # Never spun.
    subscription = node.create_subscription(JointState, "states", lambda _: None, 100)
    publisher = node.create_publisher(JointState, "states", 100)
    harness.wait_until(publisher.get_subscription_count, "discovery")
    joint_groups = [["arm_1"], ["arm_2"], ["arm_1", "arm_2"]]
    for position, names in product(range(20), joint_groups):
        publisher.publish(JointState(name=names, position=[float(position)] * len(names)))
    states = [
        (list(state.joint_names), state.positions[0])
        for state, _ in read_latest_joint_states(subscription)
    ]
    node.destroy_node()
    assert states == [(names, 19) for names in joint_groups]
