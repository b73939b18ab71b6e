"""The base class of all nodes: declared parameters, diagnostics, and off-thread work."""

import socket
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache
from typing import Any, ClassVar

from diagnostic_msgs.msg import DiagnosticStatus
from rcl_interfaces.msg import FloatingPointRange, IntegerRange, ParameterDescriptor
from rclpy.clock import Clock, ClockType
from rclpy.exceptions import ParameterException
from rclpy.parameter import Parameter
from rclpy.publisher import Publisher
from rclpy.subscription import Subscription
from rclpy.task import Future
from rclpy.timer import Timer

from motorium.errors import MotoriumError
from motorium.parameters.node_specs import ParameterSpec, load_node_specs
from motorium.ros.runtime.instance_lock import acquire_instance_lock
from motorium.ros.runtime.rclpy_compat import (
    PollingNode,
    create_task_resumer,
    get_publisher_id,
    reports_arrival_time,
    wrap_info_callback,
)
from motorium.ros.runtime.respawn_record import RespawnRecord
from motorium.ros.runtime.worker_process import WorkerProcess
from motorium.ros.topics import DIAGNOSTICS, Topic
from motorium.ros.transport.message_conversion import ENCODER
from motorium.serialization.timestamps import NANOSECONDS_PER_SECOND
from motorium.utils.arrival_estimator import ArrivalEstimator

_MAX_ESTIMATOR_COUNT = 100  # Bounds memory, since each restart of a publisher adds one.
_DIAGNOSTICS_PERIOD_S = 1.0  # As ROS's diagnostic monitors expect.
_DEFER_DELAY_S = 0.005  # Long enough for a command to pass through the other stages.
_WARNING_RETENTION_S = 10.0  # A warning stays in the diagnostics, and the log is throttled.


class BaseNode(PollingNode):
    """A node that declares the parameters listed under its name in `config/nodes.yaml`.

    Attributes:
        is_finished: Set it to end the process.
        exit_error: Raised when the process ends. rclpy would log an error raised in a callback
            with a traceback.
        respawn_record: Carries each change of a parameter over to a respawn of this node.

    Raises:
        MotoriumError: A parameter has an invalid value, or this stage is already running.
    """

    WORKER_PROCESS_COUNT: ClassVar[int] = 0  # Calls of `create_worker_process`, forked in advance.

    def __init__(self, name: str) -> None:
        # No node needs /clock, which would cost a third of a core at 1 kHz.
        super().__init__(name, parameter_overrides=[Parameter("use_sim_time", value=False)])
        node_spec = load_node_specs()[name]
        self._instance_lock: socket.socket | None = None
        if node_spec.is_stage:
            self._lock_node_name()
        self._steady_clock = Clock(clock_type=ClockType.STEADY_TIME)
        self.is_finished = False
        self.exit_error: MotoriumError | None = None
        self._thread_pool = ThreadPoolExecutor(max_workers=1)
        self._worker_processes: list[WorkerProcess] = []
        self._parameter_specs = node_spec.parameters
        self.respawn_record = RespawnRecord(name)
        for parameter_name, spec in self._parameter_specs.items():
            try:
                self._declare_from_spec(parameter_name, spec)
            except ParameterException as error:
                raise MotoriumError(f"{name}: {error.args[0]}.") from None
        self.add_pre_set_parameters_callback(lambda new: list(map(self._coerce_parameter, new)))
        self.add_post_set_parameters_callback(self._record_parameters)
        self._last_warning = (0.0, "")  # Expiry time and text, replaced together from any thread.
        self._diagnostics_publisher = self.create_topic_publisher(DIAGNOSTICS)
        self.create_timer(_DIAGNOSTICS_PERIOD_S, self._publish_diagnostics)
        self._deferred_callbacks: list[Callable[[], object]] = []
        self._defer_timer = self.create_timer(_DEFER_DELAY_S, self._run_deferred, autostart=False)
        self._resume_tasks = create_task_resumer(self)

    def create_timer(self, period: float, callback: Callable[[], object], **kwargs: Any) -> Timer:
        """Create a timer on the steady clock, which keeps running if the wall clock is set back."""
        return super().create_timer(period, callback, **kwargs | {"clock": self._steady_clock})

    @property
    def is_closing(self) -> bool:
        """Whether the node must still be spun after `close`."""
        return False

    def get_diagnostics(self) -> list[str]:
        """Return a message for each current problem, to be published on `diagnostics`."""
        return []

    def report_warning(self, problem: object) -> None:
        """Log a transient problem, such as a malformed message, and add it to `diagnostics`."""
        self._last_warning = (time.monotonic() + _WARNING_RETENTION_S, str(problem))
        self.get_logger().warning(str(problem), throttle_duration_sec=_WARNING_RETENTION_S)

    def get_parameter_value(self, name: str) -> Any:
        """Return the current value of a parameter."""
        return self.get_parameter(name).value

    def create_topic_publisher(self, topic: Topic) -> Publisher:
        """Create a publisher with the name, type and QoS of `topic`."""
        return self.create_publisher(topic.message_type, topic.name, topic.qos)

    def subscribe(
        self, topic: Topic, callback: Callable[[Any], object], **kwargs: Any
    ) -> Subscription:
        """Subscribe to `topic`, passing `kwargs` to rclpy.

        A `MotoriumError` from `callback` is reported as a warning, and the node keeps running.
        """

        def on_message(message: Any) -> None:
            try:
                callback(message)
            except MotoriumError as error:
                self.report_warning(error)

        message_type = topic.message_type
        return self.create_subscription(message_type, topic.name, on_message, topic.qos, **kwargs)

    def subscribe_raw(
        self, topic: Topic, callback: Callable[[bytes, dict[str, Any]], None], **kwargs: Any
    ) -> Subscription:
        """Subscribe to serialized messages. `callback` also receives the middleware's info."""
        args = (topic.message_type, topic.name, wrap_info_callback(callback), topic.qos)
        return self.create_subscription(*args, raw=True, **kwargs)

    def create_polled_subscription(self, topic: Topic, **kwargs: Any) -> Subscription:
        """Create a subscription whose messages queue until taken, and never wake the executor."""
        self.polled_subscriptions.append(self.subscribe(topic, lambda _: None, **kwargs))
        return self.polled_subscriptions[-1]

    def defer_callback(self, callback: Callable[[], object]) -> None:
        """Run `callback` within _DEFER_DELAY_S, so that commands to the robot are handled first."""
        if not self._deferred_callbacks:
            self._defer_timer.reset()
        self._deferred_callbacks.append(callback)

    async def run_in_thread[Result](self, function: Callable[[], Result]) -> Result:
        """Await `function` on the worker thread, which runs calls in submission order."""
        executor = self.executor
        completion = Future(executor=executor)

        def complete_future() -> None:
            completion.set_result(True)
            self._resume_tasks()

        job = self._thread_pool.submit(function)
        job.add_done_callback(lambda _: executor.create_task(complete_future))
        await completion
        return job.result()

    def create_worker_process(
        self, factory: Callable[..., Callable[..., Any]], *factory_args: object
    ) -> WorkerProcess:
        """Start a process with this node's lifetime, for work that would block its callbacks."""
        self._worker_processes.append(WorkerProcess(factory, *factory_args))
        return self._worker_processes[-1]

    def close(self) -> None:
        """Prepare for shutdown, while messages can still be published."""

    def join_workers(self) -> None:
        """Wait for off-thread work, such as a write to the memory, and end the worker processes."""
        self._thread_pool.shutdown()
        for worker in self._worker_processes:
            worker.close()

    def destroy_node(self) -> None:
        """Destroy the node, and release its name without waiting for garbage collection."""
        super().destroy_node()
        if self._instance_lock:
            self._instance_lock.close()

    def _lock_node_name(self) -> None:
        """Reject a second instance of a stage: a stop would reach only one of two safety gates.

        DDS discovery is unsuitable, because it still lists a killed node while that respawns.
        """
        domain_id, name = self.context.get_domain_id(), self.get_fully_qualified_name()
        self._instance_lock = acquire_instance_lock(f"{domain_id}{name}")
        if not self._instance_lock:
            raise MotoriumError(
                f"Node {name} already runs in ROS_DOMAIN_ID {domain_id}; shut that graph down"
                " first, or give this one a namespace."
            )

    def _declare_from_spec(self, name: str, spec: ParameterSpec) -> None:
        """Declare a parameter. Its override is first read untyped, so that it can be coerced."""
        untyped = ParameterDescriptor(dynamic_typing=True)
        value = self.declare_parameter(name, spec.default, untyped).value
        self.undeclare_parameter(name)
        value = spec.validate_value(f"{self.get_name()}: {name}", value)
        value = self.respawn_record.get_initial_value(name, value)
        self.declare_parameter(name, value, _build_descriptor(spec), ignore_override=True)

    def _coerce_parameter(self, parameter: Parameter) -> Parameter:
        if spec := self._parameter_specs.get(parameter.name):
            return Parameter(parameter.name, value=spec.coerce_value(parameter.value))
        return parameter

    def _record_parameters(self, parameters: list[Parameter]) -> None:
        for parameter in parameters:
            self.respawn_record.store_value(parameter.name, parameter.value)

    def _run_deferred(self) -> None:
        self._defer_timer.cancel()
        callbacks, self._deferred_callbacks = self._deferred_callbacks, []
        for callback in callbacks:
            callback()

    def _publish_diagnostics(self) -> None:
        if not self._diagnostics_publisher.get_subscription_count():
            return
        expiry_time, warning = self._last_warning
        problems = self.get_diagnostics() + ([warning] if time.monotonic() < expiry_time else [])
        status = DiagnosticStatus(
            level=DiagnosticStatus.WARN if problems else DiagnosticStatus.OK,
            name=self.get_fully_qualified_name(),
            hardware_id="motorium",
            message=" ".join(dict.fromkeys(problems)) or "OK",
        )
        message = DIAGNOSTICS.message_type(status=[status])
        message.header.stamp = ENCODER.encode_time(time.time())
        self._diagnostics_publisher.publish(message)


def get_receive_time(info: dict[str, Any], topic_name: str = "") -> float:
    """Return the wall-clock time at which a message that was just taken arrived.

    If the middleware does not report that, it is estimated for each publisher of `topic_name`.
    """
    if info["received_timestamp"] and reports_arrival_time():
        return info["received_timestamp"] / NANOSECONDS_PER_SECOND
    if not (topic_name and info["source_timestamp"]):
        return time.time()
    estimator = _get_arrival_estimator(topic_name, get_publisher_id(info))
    source_time = info["source_timestamp"] / NANOSECONDS_PER_SECOND
    return estimator.estimate_arrival_time(source_time, time.time())


@lru_cache(maxsize=_MAX_ESTIMATOR_COUNT)
def _get_arrival_estimator(topic_name: str, publisher_id: bytes | None) -> ArrivalEstimator:
    return ArrivalEstimator()


def _build_descriptor(spec: ParameterSpec) -> ParameterDescriptor:
    descriptor = ParameterDescriptor(description=spec.description, read_only=not spec.live)
    if spec.range:
        low, high = spec.range
        if isinstance(spec.default, float):
            descriptor.floating_point_range = [FloatingPointRange(from_value=low, to_value=high)]
        else:
            descriptor.integer_range = [IntegerRange(from_value=low, to_value=high, step=1)]
    return descriptor
