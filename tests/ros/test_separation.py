"""Speed and separation monitoring in a real graph, from a tracker's messages to the result."""

import time

import pytest

from motorium.body import Joint
from motorium.messages import ErrorCode, Skeleton
from motorium.ros import topics
from motorium.ros.transport.message_conversion import ENCODER
from tests.helpers.people import build_people
from tests.ros.harness import ALL_NODE_NAMES

pytestmark = pytest.mark.slow

FRAME_PERIOD_S = 0.03
JOINT_NAMES = tuple(joint.name.lower() for joint in Joint)


def test_goal_is_blocked_by_a_person_and_resumes_when_they_leave(harness, action_memory):
    def publish_person():
        points = build_people(person_x).points[0]
        message = ENCODER.encode_skeleton(Skeleton(time.time(), JOINT_NAMES, points, "visitor"))
        message.header.frame_id = "odom"
        publisher.publish(message)

    person_x, node, feedback = 0.55, harness.observer.node, []
    people, states = map(harness.record_messages, (topics.PEOPLE, topics.SEPARATION_STATE))
    publisher = node.create_publisher(topics.SKELETON.message_type, topics.SKELETON.name, 10)
    node.create_timer(FRAME_PERIOD_S, publish_person)
    harness.start_nodes(ALL_NODE_NAMES, memory=str(action_memory), blocked_timeout=5.0)
    harness.observer.wait_for_graph()
    harness.wait_until(lambda: len(people) > 30, "a second of placed people")

    result = harness.perform_and_wait("kick", feedback.append)
    assert result.error_code == ErrorCode.BLOCKED
    assert "'visitor'" in result.message
    assert any("'visitor'" in message.feedback.step for message in feedback)
    assert any((state.speed_scale, state.person_id) == (0, "visitor") for state in states)
    harness.observer.drain_joint_states()
    assert not any(state.velocities.any() for state in harness.observer.joint_states)

    goal = harness.perform("kick")
    harness.wait_for_diagnostic("trajectory_generation", "Waiting for person 'visitor'")
    person_x = 4.0
    assert harness.wait_for_result(goal).error_code == ErrorCode.OK
    harness.observer.drain_joint_states()
    assert any(state.velocities.any() for state in harness.observer.joint_states)
