"""A node that spins on its own thread, so that any thread can make blocking calls to a graph."""

import logging
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from typing import Any

import rclpy
from rclpy.action import ActionClient
from rclpy.experimental import EventsExecutor

from motorium.errors import SilenceError
from motorium.ros.runtime import polling, rclpy_compat
from motorium.ros.topics import Topic

CLOSED_MESSAGE = "The client is closed."

_SPIN_TIMEOUT_S = 0.5  # The thread checks for closure at least this often.
_RESEND_PERIOD_S = 0.2  # Of a request that has no response yet.
_EXECUTOR_TIMEOUT_S = 10.0  # At least. Local work must not fail by a short timeout for the graph.


class BackgroundNode:
    """A node and its executor thread. rclpy entities are modified only through `run_on_executor`.

    Attributes:
        timeout: The default timeout of each wait, in seconds.
    """

    def __init__(self, name: str, namespace: str, context: rclpy.Context, timeout: float) -> None:
        self.timeout = timeout
        self.node = rclpy.create_node(
            name,
            namespace=namespace,
            context=context,
            enable_rosout=False,
            start_parameter_services=False,
        )
        self._executor = EventsExecutor(context=context)
        self._executor.add_node(self.node)
        self._service_clients: dict[str, Any] = {}
        self._shared_subscriptions: dict[str, Any] = {}
        self._waiters: dict[int, tuple[Topic, Callable[[Any], object]]] = {}
        self._action_clients: list[ActionClient] = []
        self._state_changed = threading.Condition()
        self._is_closed = False
        self._thread = threading.Thread(target=self._spin, name=name, daemon=True)
        self._thread.start()

    def close(self) -> None:
        """Abort all waits and join the thread, and only then destroy the node and its entities."""
        with self._state_changed:  # No other thread is reading an entity, and none will again.
            self._is_closed = True
            self._state_changed.notify_all()
            rclpy_compat.interrupt_spin_once(self._executor)
        self._thread.join()
        rclpy_compat.destroy_action_clients(self._executor, self._action_clients)
        self.node.destroy_node()

    def is_executor_thread(self) -> bool:
        """Return whether the caller runs on the executor thread."""
        return threading.current_thread() is self._thread

    def run_on_executor[Result](self, function: Callable[[], Result]) -> Result:
        """Call `function` on the executor thread and return its result."""
        if self.is_executor_thread():
            return function()
        future: Future[Result] = Future()

        def run_function() -> None:
            try:
                future.set_result(function())
            except Exception as error:
                future.set_exception(error)
            self.notify_waiters()

        self._check_open()
        self._executor.create_task(run_function)
        timeout_s = max(self.timeout, _EXECUTOR_TIMEOUT_S)
        try:
            self.wait_until(future.done, "a callback to return", timeout_s)
        except SilenceError:
            if not future.done():  # Otherwise the node was closed after `function` returned.
                raise
        return future.result()

    def notify_waiters(self, *_: object) -> None:
        """Make every `wait_until` evaluate its condition now."""
        with self._state_changed:
            self._state_changed.notify_all()

    def wait_until(
        self, condition: Callable[[], object], description: str, timeout_s: float | None = None
    ) -> None:
        """Block until `condition` is true. It is polled too, since discovery notifies no waiter.

        Raises:
            SilenceError: `timeout_s` (by default `timeout`) has elapsed, or the node is closed.
        """

        def wait_for_change(period_s: float) -> None:
            self._state_changed.wait(period_s)
            self._check_open()

        timeout_s = self.timeout if timeout_s is None else timeout_s
        with self._state_changed:
            self._check_open()
            polling.wait_until(condition, description, timeout_s, wait_for_change)

    def subscribe(self, topic: Topic, callback: Callable[..., object]) -> Any:
        """Create a subscription whose `callback` runs on the executor thread."""
        args = (topic.message_type, topic.name, callback, topic.qos)
        return self.run_on_executor(lambda: self.node.create_subscription(*args))

    def get_or_create_subscription(self, topic: Topic) -> Any:
        """Return the subscription that serves `wait_for_message`. Call early to miss no message."""

        def dispatch_message(message: Any) -> None:
            for awaited_topic, callback in list(self._waiters.values()):
                if awaited_topic is topic:
                    callback(message)
                    self.notify_waiters()

        def get_or_create_shared() -> Any:
            if topic.name not in self._shared_subscriptions:
                self._shared_subscriptions[topic.name] = self.subscribe(topic, dispatch_message)
            return self._shared_subscriptions[topic.name]

        return self.run_on_executor(get_or_create_shared)

    def wait_for_message(
        self, topic: Topic, accept: Callable[[Any], Any], description: str, timeout_s: float | None
    ) -> Any:
        """Return the next message on `topic` for which `accept` is true. Raise as `wait_until`."""
        matches: list[Any] = []
        key = id(matches)
        self._waiters[key] = topic, lambda message: matches.extend(filter(accept, [message]))
        try:
            self.get_or_create_subscription(topic)
            self.wait_until(lambda: matches, description, timeout_s)
        finally:
            del self._waiters[key]
        return matches[0]

    def create_action_client(self, action_type: Any, name: str) -> ActionClient:
        """Create an action client, which exists until `close`."""
        client = self.run_on_executor(lambda: ActionClient(self.node, action_type, name))
        self._action_clients.append(client)
        return client

    def call_service(self, service_type: Any, name: str, **fields: object) -> Any:
        """Send a request with `fields` and return the response."""
        client = self._connect_service(service_type, name)
        future = self._send_request(client, service_type.Request(**fields))
        self.wait_until(future.done, f"a response from service '{name}'")
        return future.result()

    def call_service_until_answered(self, service_type: Any, name: str) -> None:
        """Repeat an empty, idempotent request, since one to a server that has died is lost."""
        client = self._connect_service(service_type, name)
        deadline = time.monotonic() + self.timeout
        futures: list[Any] = []
        while not any(future.done() for future in futures):
            if futures and time.monotonic() > deadline:
                raise SilenceError(f"No response from service '{name}' within {self.timeout:g} s.")
            futures.append(self._send_request(client, service_type.Request()))
            with suppress(SilenceError):
                self.wait_until(futures[-1].done, "a response", _RESEND_PERIOD_S)

    def wait_for_server(self, is_available: Callable[[], object], name: str) -> None:
        """Block until the graph's end of the service, action or topic `name` is discovered."""
        with self._state_changed:
            self._check_open()
            full_name = self.node.resolve_service_name(name)
        self.wait_until(is_available, f"'{full_name}'; check that `motorium up` is running")

    def _connect_service(self, service_type: Any, name: str) -> Any:
        """Return the client of the service `name`, once its server is discovered."""

        def get_or_create_client() -> Any:
            if name not in self._service_clients:
                self._service_clients[name] = self.node.create_client(service_type, name)
            return self._service_clients[name]

        client = self.run_on_executor(get_or_create_client)
        self.wait_for_server(client.service_is_ready, name)
        return client

    def _send_request(self, client: Any, request: Any) -> Any:
        def call_async() -> Any:
            future = client.call_async(request)
            future.add_done_callback(self.notify_waiters)
            return future

        return self.run_on_executor(call_async)

    def _check_open(self) -> None:
        if self._is_closed:
            raise SilenceError(CLOSED_MESSAGE)

    def _spin(self) -> None:
        while not self._is_closed:
            try:
                self._executor.spin_once(timeout_sec=_SPIN_TIMEOUT_S)
            except Exception:  # An error in one user callback must not stop the others.
                logging.getLogger("motorium").exception("A callback raised an exception.")
