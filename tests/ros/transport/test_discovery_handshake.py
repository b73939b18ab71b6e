"""The handshake with real nodes, each in its own DDS participant."""

from contextlib import ExitStack

import pytest

from motorium.ros import topics
from motorium.ros.runtime.polling import wait_until
from motorium.ros.runtime.temporary_node import open_temporary_node
from motorium.ros.transport.discovery_handshake import MAX_POLL_COUNT, DiscoveryHandshake
from tests.ros.observer import DEFAULT_TIMEOUT_S

TOPIC = topics.JOINT_TRAJECTORY


class HandshakeGraph:
    """A publisher's handshake with the subscribers that are named `controller`."""

    def __init__(self, stack):
        self._stack, self._controller_count = stack, 0
        self.gate = stack.enter_context(open_temporary_node("gate"))
        self.gate.create_publisher(TOPIC.message_type, TOPIC.name, TOPIC.qos)
        self.handshake = DiscoveryHandshake(self.gate)

    def start_controller(self):
        """Return a new controller once the gate has discovered it. It does not spin."""
        node = self._stack.enter_context(open_temporary_node("controller"))
        node.create_subscription(TOPIC.message_type, TOPIC.name, print, topics.CONTROLLER_QOS)
        self._controller_count += 1
        wait_until(
            lambda: self.gate.count_subscribers(TOPIC.name) == self._controller_count,
            "the controller",
            DEFAULT_TIMEOUT_S,
        )
        return node

    def poll(self):
        self.handshake.poll("/controller", self.gate.get_subscriptions_info_by_topic(TOPIC.name))
        return self.handshake.is_complete

    def complete_handshake(self, controller):
        """Spin both nodes, and return the number of polls until the handshake is complete."""
        for poll_count in range(1, MAX_POLL_COUNT + 1):
            if self.poll():
                return poll_count
            for node in (controller, self.gate, self.gate):  # A response, and then its callback.
                node.executor.spin_once(timeout_sec=0.2)
        pytest.fail(f"The handshake is incomplete after {MAX_POLL_COUNT} polls.")


@pytest.fixture
def graph(isolated_domain):
    with ExitStack() as stack:
        yield HandshakeGraph(stack)


def test_each_new_process_of_the_controller_must_respond(graph):
    for _ in range(2):
        controller = graph.start_controller()
        assert not graph.poll()
        assert graph.complete_handshake(controller) < MAX_POLL_COUNT - 1  # Before the timeout.
        assert graph.poll()


def test_controller_that_never_responds_is_accepted_after_the_timeout(graph):
    graph.start_controller()
    results = [graph.poll() for _ in range(MAX_POLL_COUNT + 1)]
    assert results == [False] * (MAX_POLL_COUNT - 1) + [True, True]
