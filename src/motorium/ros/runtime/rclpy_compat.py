"""Workarounds for `rclpy.experimental.EventsExecutor`, on which every node runs.

Each entry names the rclpy version for which it was written. Check it again after an upgrade, and
keep it for as long as any supported version needs it.
"""

import signal
from collections.abc import Callable, Iterable, Iterator
from functools import cache, wraps
from typing import Any

from rclpy.event_handler import SubscriptionEventCallbacks
from rclpy.experimental import EventsExecutor
from rclpy.node import Node
from rclpy.subscription import Subscription
from rclpy.task import Future
from rclpy.timer import Timer
from rclpy.utilities import get_rmw_implementation_identifier

_DESTROY_TIMEOUT_S = 5  # Destroying the nodes of a process takes milliseconds.
_SPIN_BATCH_S = 0.02  # Delays a shutdown, but no callback.
_RESUME_DELAY_S = 1e-4  # A timer needs a period.


class PollingNode(Node):
    """A node that hides its `polled_subscriptions` from the executor, so their messages queue up.

    rclpy 9.1.2 has no API for a subscription that the executor does not serve.
    """

    def __init__(self, name: str, **kwargs: Any) -> None:
        self.polled_subscriptions: list[Subscription] = []
        super().__init__(name, **kwargs)

    @property
    def subscriptions(self) -> Iterator[Subscription]:
        """The subscriptions that the executor serves."""
        return (sub for sub in super().subscriptions if sub not in self.polled_subscriptions)


def wrap_info_callback(callback: Callable[[Any, dict[str, Any]], object]) -> Callable[..., object]:
    """Adapt a `(message, message_info)` callback to any executor.

    rclpy 9.1.2: the EventsExecutor passes the two arguments as one tuple.
    """

    @wraps(callback)  # rclpy inspects the signature.
    def unpack_arguments(*args: Any) -> object:
        return callback(*(args[0] if len(args) == 1 else args))

    return unpack_arguments


@cache
def reports_arrival_time() -> bool:
    """Return whether a message's `received_timestamp` is the time of its arrival.

    rmw_cyclonedds, Jazzy to Lyrical: it is the time at which the message is taken from the queue.
    """
    return get_rmw_implementation_identifier() != "rmw_cyclonedds_cpp"


def get_publisher_id(info: dict[str, Any]) -> bytes | None:
    """Return the ID of a message's publisher, or None with an older rclpy, which omits it."""
    gid = info.get("publisher_gid")
    return bytes(gid["data"]) if gid else None


def create_empty_event_callbacks() -> SubscriptionEventCallbacks:
    """Return the `event_callbacks` for a subscription that may be destroyed while spinning.

    rclpy 9.1.2: destroying the default QoS event handlers can crash a spinning EventsExecutor.
    Compare https://github.com/ros2/rclpy/issues/1644.
    """
    return SubscriptionEventCallbacks(use_default_callbacks=False)


def spin_without_polling(executor: EventsExecutor, timeout_s: float) -> None:
    """Wait up to `timeout_s` for a callback, and then run callbacks for _SPIN_BATCH_S.

    rclpy 9.1.2: `spin_once` returns at once while a coroutine is suspended, such as that of an
    active action goal, so a loop of it occupies a whole core.
    """
    executor.spin_once(timeout_sec=timeout_s)
    executor.spin_until_future_complete(Future(), timeout_sec=_SPIN_BATCH_S)


def create_task_resumer(node: Node) -> Callable[[], None]:
    """Return a function that resumes the coroutines whose futures a task has just completed.

    rclpy 9.1.2: the EventsExecutor resumes them only after a timer, a message or a new spin.
    """
    timer: Timer = node.create_timer(_RESUME_DELAY_S, lambda: timer.cancel(), autostart=False)
    resume_tasks: Callable[[], None] = timer.reset
    return resume_tasks


def interrupt_spin_once(executor: EventsExecutor) -> None:
    """Make a `spin_once` that blocks in another thread return.

    rclpy 9.1.2: `EventsExecutor.wake` does not end it, but a task does.
    """
    executor.create_task(lambda: None)


def destroy_action_clients(executor: EventsExecutor, action_clients: Iterable[Any]) -> None:
    """Shut `executor` down, and only then destroy its action clients. Nothing may be spinning.

    rclpy 9.1.2: a spinning EventsExecutor drops the queued events of a destroyed action client
    without the GIL. They own Python objects, so this is a segmentation fault.
    """
    executor.shutdown()
    for action_client in action_clients:
        action_client.destroy()


def destroy_nodes_or_exit(nodes: Iterable[Node]) -> None:
    """Destroy `nodes`, and end the process by SIGALRM if that hangs.

    rclpy 9.1.2 with Fast DDS 3.2.3: destroying the last node can spin forever in
    `DomainParticipant::set_listener`. It holds the GIL, so no Python signal handler can run.
    """
    signal.alarm(_DESTROY_TIMEOUT_S)
    for node in nodes:
        node.destroy_node()
    signal.alarm(0)
