"""Off-thread work of a node on the executor that every node uses."""

import threading

import pytest
import rclpy
from rclpy.experimental import EventsExecutor

from motorium.ros.runtime.base_node import BaseNode
from tests.ros.observer import DEFAULT_TIMEOUT_S


@pytest.fixture
def node(isolated_domain):
    rclpy.init(args=[])
    node, executor = BaseNode("trajectory_generation"), EventsExecutor()
    executor.add_node(node)
    yield node
    node.join_workers()
    executor.shutdown()
    node.destroy_node()
    rclpy.shutdown()


def test_coroutine_resumes_after_its_thread_without_any_other_event(node):
    for timer in node.timers:
        timer.cancel()

    async def get_thread_ids():
        return [await node.run_in_thread(threading.get_ident) for _ in range(5)]

    task = node.executor.create_task(get_thread_ids)
    node.executor.spin_until_future_complete(task, timeout_sec=DEFAULT_TIMEOUT_S)
    assert task.done()
    assert len(set(task.result()) - {threading.get_ident()}) == 1
