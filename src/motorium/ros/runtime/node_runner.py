"""The main loop of a process that hosts one or more nodes."""

import gc
import time
from collections.abc import Sequence
from pkgutil import resolve_name

import rclpy
from rclpy.experimental import EventsExecutor
from rclpy.signals import SignalHandlerOptions

from motorium.errors import MotoriumError
from motorium.parameters.node_specs import load_node_specs
from motorium.ros.bringup.dds_profile import use_default_dds_profile
from motorium.ros.bringup.supervisor import install_shutdown_handlers
from motorium.ros.runtime.base_node import BaseNode
from motorium.ros.runtime.rclpy_compat import destroy_nodes_or_exit, spin_without_polling
from motorium.ros.runtime.worker_process import fork_workers

_SPIN_TIMEOUT_S = 1.0  # Shutdown is checked after each callback, and at least this often.
_FLUSH_DURATION_S = 0.2  # Lets a braking trajectory and the goal results be delivered at shutdown.


def run_nodes(node_names: Sequence[str], ros_arguments: Sequence[str]) -> None:
    """Spin the nodes until SIGINT, SIGTERM or SIGHUP, or until one of them has finished.

    rclpy's signal handlers are disabled: they would close the context before the robot brakes.
    """
    shutdown_event = install_shutdown_handlers()
    gc.disable()  # Start-up creates little garbage, and collections would take a tenth of it.
    node_classes = list(map(_import_node_class, node_names))
    fork_workers(sum(node_class.WORKER_PROCESS_COUNT for node_class in node_classes))
    try:
        rclpy.init(args=list(ros_arguments), signal_handler_options=SignalHandlerOptions.NO)
    except RuntimeError as error:
        raise MotoriumError(f"Failed to initialize ROS: {' '.join(str(error).split())}.") from None
    executor = EventsExecutor()
    nodes: list[BaseNode] = []
    try:
        with use_default_dds_profile():
            for name, node_class in zip(node_names, node_classes, strict=True):
                nodes.append(node_class(name))
                executor.add_node(nodes[-1])
        gc.freeze()  # A collection that traverses every imported module stalls a callback 20 ms.
        gc.enable()
        while not shutdown_event.is_set() and not any(node.is_finished for node in nodes):
            spin_without_polling(executor, _SPIN_TIMEOUT_S)
        for node in nodes:
            if node.exit_error:
                raise node.exit_error
    finally:
        for node in reversed(nodes):
            node.close()
        deadline = time.monotonic() + _FLUSH_DURATION_S
        while (remaining_s := deadline - time.monotonic()) > 0:
            executor.spin_once(timeout_sec=remaining_s)
            if any(node.is_closing for node in nodes):
                deadline = time.monotonic() + _FLUSH_DURATION_S
        for node in nodes:
            node.join_workers()
        executor.shutdown()
        destroy_nodes_or_exit(nodes)
        rclpy.shutdown()


def _import_node_class(name: str) -> type[BaseNode]:
    """Import a node's class. A failure is a `MotoriumError`, because a respawn would not fix it."""
    try:
        return resolve_name(load_node_specs()[name].class_path)
    except ImportError as error:
        advice = "run `make setup` or `colcon build` again"
        raise MotoriumError(f"Cannot import node '{name}' ({error}); {advice}.") from None
