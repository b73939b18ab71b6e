"""A short-lived node, for a command that only reads from the graph."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager

import rclpy
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node

from motorium.ros.bringup.dds_profile import use_default_dds_profile


@contextmanager
def open_temporary_node(name: str, ros_arguments: Sequence[str] = ()) -> Iterator[Node]:
    """Yield a node in a private rclpy context. The caller spins `node.executor`."""
    with ExitStack() as stack:
        context = rclpy.Context()
        context.init(args=list(ros_arguments))
        stack.callback(context.try_shutdown)
        with use_default_dds_profile():
            node = rclpy.create_node(name, context=context)
        stack.callback(node.destroy_node)
        executor = SingleThreadedExecutor(context=context)
        stack.callback(executor.shutdown)
        executor.add_node(node)
        yield node
