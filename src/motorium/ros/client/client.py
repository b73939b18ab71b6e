"""The Python API of a running graph."""

import atexit
import math
import os
import threading
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import partial
from itertools import count
from typing import Any, Self

import rclpy
from motorium_interfaces.action import Perform, Teach
from motorium_interfaces.srv import ReportFalsePositive
from std_srvs.srv import Trigger

from motorium import messages
from motorium.errors import MotoriumError, SilenceError
from motorium.parameters.node_specs import ParameterValue
from motorium.robot.trajectory import Trajectory
from motorium.ros import topics
from motorium.ros.bringup.dds_profile import use_default_dds_profile
from motorium.ros.client import parameter_client
from motorium.ros.client.background_node import CLOSED_MESSAGE, BackgroundNode
from motorium.ros.client.goal_handle import Goal
from motorium.ros.transport.message_conversion import ENCODER, from_message, to_message
from motorium.serialization.ros_codecs import decode_joint_state, decode_trajectory

_CANCEL_TIMEOUT_S = 2.0  # How long `close` waits for the goals that it cancels.
_ACTION_TYPES = {"teach": Teach, "perform": Perform}
_client_ids = count(1)


class Client:
    """Thread-safe client for teaching, performing and subscribing. Its callbacks may call it too.

    It has its own rclpy context and threads, so it needs no `rclpy.init` and no spinning. Callbacks
    run one at a time, and a slow one delays only the other callbacks. Every method raises
    `SilenceError` if the graph does not respond in time.

    Args:
        namespace: The namespace of the graph's nodes.
        timeout: Seconds without a response after which a call fails.
        ros_arguments: For example `["--ros-args", "-r", "joint_states:=arm/joint_states"]`.

    Attributes:
        ready: Whether a command can currently reach the robot.
        gate: The state of the safety gate, or None until it is first received.
    """

    def __init__(
        self, namespace: str = "", timeout: float = 10.0, ros_arguments: Sequence[str] = ()
    ) -> None:
        self.ready = False
        self.gate: messages.GateState | None = None
        self._goals: list[Goal] = []  # Accessed only on the requester's executor thread.
        self._is_closing = False
        self._close_lock = threading.Lock()
        self._context = rclpy.Context()
        self._context.init(args=list(ros_arguments))
        name = f"motorium_client_{os.getpid()}_{next(_client_ids)}"
        with use_default_dds_profile():
            self._requester = BackgroundNode(name, namespace, self._context, timeout)
        self._listener = BackgroundNode(f"{name}_listener", namespace, self._context, math.inf)
        self._requester.run_on_executor(self._connect)
        atexit.register(self.close)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def node(self) -> Any:
        """The rclpy node whose executor runs the callbacks of `listen` and the `on_*` methods."""
        return self._listener.node

    @property
    def timeout(self) -> float:
        """Seconds without a response after which a call fails."""
        return self._requester.timeout

    @timeout.setter
    def timeout(self, timeout_s: float) -> None:
        self._requester.timeout = timeout_s

    def close(self) -> None:
        """Cancel the active goals, so that no motion outlives its program, and disconnect.

        This is also called at interpreter exit.
        """
        if self._listener.is_executor_thread():  # A thread cannot join itself.
            threading.Thread(target=self.close).start()
            return
        with self._close_lock:
            if self._context.ok():
                atexit.unregister(self.close)
                self._disconnect()

    def wait_until_ready(self, timeout: float = 60.0) -> None:
        """Block until the stages are discovered and the robot publishes joint states."""
        self._requester.wait_until(
            lambda: (
                self.ready
                and self.gate
                and self._event_subscription.get_publisher_count()
                and all(client.server_is_ready() for client in self._action_clients.values())
            ),
            "the graph and its robot; check that `motorium up` is running",
            timeout,
        )

    def teach(
        self,
        name: str,
        duration: float = 5.0,
        takes: int = 1,
        countdown: float = 0.0,
        *,
        span: tuple[float, float] = (0.0, 0.0),
        wait: bool = True,
        **fields: object,
    ) -> Goal:
        """Learn `name` from the next `duration` seconds of the stream.

        Args:
            takes: The number of consecutive takes to record.
            countdown: Seconds before each take.
            span: Start and end stamps of the stream, to use instead of `duration`.
            fields: Other fields of the Teach goal, such as `kind="routine"`.

        Raises:
            GoalError: Nothing was learned. With `wait=False`, `Goal.wait` raises this instead.
        """
        start, end = map(ENCODER.encode_time, span)
        goal = _build_goal(Teach, name=name, start=start, end=end, takes=takes, **fields)
        goal.duration = float(duration)
        goal.countdown = float(countdown)
        return self._send_goal("teach", goal, wait)

    def perform(
        self,
        action: str | Mapping[str, float],
        speed: float = 1.0,
        repeat: int = 1,
        mirror: bool = False,
        object: str = "",
        *,
        wait: bool = True,
        keep_tempo: bool = False,
        amplitude: float = 1.0,
    ) -> Goal:
        """Execute an action, routine, task or blend. The arguments are as for `Pipeline.perform`.

        Raises:
            GoalError: The goal was rejected or aborted. With `wait=False`, `Goal.wait` raises this.
        """
        goal = _build_goal(Perform, speed=float(speed), repeat=repeat, mirror=mirror, object=object)
        goal.keep_tempo, goal.amplitude = bool(keep_tempo), float(amplitude)
        if isinstance(action, str):
            goal.name = action
        else:
            shares = (messages.Share(name, float(weight)) for name, weight in action.items())
            goal.blend = list(map(to_message, shares))
        return self._send_goal("perform", goal, wait)

    def stop(self) -> None:
        """Brake, and disable motion until `enable`. This is not an emergency stop.

        The request is repeated until it is acknowledged, so it also reaches a gate that respawns.
        """
        self._requester.call_service_until_answered(Trigger, "stop")

    def enable(self) -> None:
        """Enable motion."""
        self._requester.call_service(Trigger, "enable")

    def clear_obstacles(self) -> None:
        """Remove every object that no hand holds. One that is still reported returns."""
        self._requester.call_service(Trigger, "clear_obstacles")

    def report_false_positive(
        self, event: messages.ActionEvent | None = None, action: str = ""
    ) -> str:
        """Learn from a wrong gesture `event`, by default the latest, and return a summary.

        Its motion becomes a take of the `action` that the person performed, or a counter-example.

        Raises:
            MotoriumError: The event is no gesture or no longer buffered, or cannot be stored.
        """
        fields = {"event": to_message(event)} if event else {}
        response = self._requester.call_service(
            ReportFalsePositive, "report_false_positive", action=action, **fields
        )
        if not response.success:
            raise MotoriumError(response.message)
        return str(response.message)

    def get(self, name: str) -> ParameterValue:
        """Return the value of a stage's parameter, such as `memory`."""
        return parameter_client.get_stage_parameter(self._requester, name)

    def set(self, **parameters: ParameterValue) -> None:
        """Set live parameters, such as `imitate=True` or `speed=0.5`.

        Raises:
            MotoriumError: A parameter is unknown or read-only, or its value is invalid.
        """
        for name, value in parameters.items():
            parameter_client.set_stage_parameter(self._requester, name, value)

    def set_state(self, name: str, active: bool = True) -> None:
        """Publish an environment state that responses depend on, such as an open door."""
        self._requester.wait_for_server(self._state_publisher.get_subscription_count, "environment")
        message = to_message(messages.EnvironmentState(name, active))
        self._requester.run_on_executor(lambda: self._state_publisher.publish(message))

    def wait_for_action(self, *names: str, timeout: float = math.inf) -> messages.ActionEvent:
        """Return the next recognized action, routine or task, or the next that is among `names`."""
        self._requester.wait_for_server(self._event_subscription.get_publisher_count, "teach")
        event = self._requester.wait_for_message(
            topics.ACTION_EVENT,
            lambda message: not names or message.action in names,
            " or ".join(names) or "an action",
            timeout,
        )
        return from_message(messages.ActionEvent, event)

    def wait_for_objects(self, timeout: float | None = None) -> messages.Objects:
        """Return the current objects, as soon as some are detected and can be manipulated."""
        world_state = self._requester.wait_for_message(
            topics.WORLD_STATE,
            lambda message: message.objects.names and not message.unavailable_reason,
            "the robot to detect objects",
            timeout,
        )
        return from_message(messages.Objects, world_state.objects)

    def on_observation(
        self, callback: Callable[[messages.Observation], object], everyone: bool = False
    ) -> None:
        """Subscribe to the frames of the selected person, or of `everyone`."""

        def on_message(message: Any) -> None:
            if message.points and (everyone or message.selected):
                callback(from_message(messages.Observation, message))

        self.listen(topics.OBSERVATION, on_message)

    def on_guess(self, callback: Callable[[messages.ActionGuess], object]) -> None:
        """Subscribe to the estimates of each person's action in progress."""
        self._subscribe_values(topics.ACTION_GUESS, messages.ActionGuess, callback)

    def on_event(self, callback: Callable[[messages.ActionEvent], object]) -> None:
        """Subscribe to the recognized actions, routines and tasks."""
        self._subscribe_values(topics.ACTION_EVENT, messages.ActionEvent, callback)

    def on_explanation(self, callback: Callable[[messages.EventExplanation], object]) -> None:
        """Subscribe to the motion and the matched take of each gesture event, from the last 20."""
        self._subscribe_values(topics.EVENT_EXPLANATION, messages.EventExplanation, callback)

    def on_expectation(self, callback: Callable[[messages.Expectation], object]) -> None:
        """Subscribe to the predicted next step of the routine or task being demonstrated."""
        self._subscribe_values(topics.EXPECTATION, messages.Expectation, callback)

    def on_status(self, callback: Callable[[messages.MotionStatus], object]) -> None:
        """Subscribe to the status of every motion, whichever client requested it."""
        self._subscribe_values(topics.PERFORMANCE, messages.MotionStatus, callback)

    def on_joint_state(self, callback: Callable[[messages.JointState], object]) -> None:
        """Subscribe to the robot's joint states."""
        self.listen(topics.JOINT_STATES, lambda message: callback(decode_joint_state(message)))

    def on_trajectory(self, callback: Callable[[Trajectory], object]) -> None:
        """Subscribe to the motions that the robot starts, each once and whole."""
        self.listen(topics.PLANNED_TRAJECTORY, lambda message: callback(decode_trajectory(message)))

    def on_objects(self, callback: Callable[[messages.Objects], object]) -> None:
        """Subscribe to the objects of the robot's world state."""
        decode = partial(from_message, messages.Objects)
        self.listen(topics.WORLD_STATE, lambda state: callback(decode(state.objects)))

    def on_teaching(self, callback: Callable[[bool], object]) -> None:
        """Subscribe to whether a take is being recorded or learned."""
        self.listen(topics.TEACHING, lambda message: callback(message.data))

    def listen(self, topic: topics.Topic, callback: Callable[..., object]) -> Any:
        """Subscribe to the unconverted ROS messages of any topic, and return the subscription."""
        return self._listener.subscribe(topic, callback)

    def _subscribe_values[Value](
        self, topic: topics.Topic, value_type: type[Value], callback: Callable[[Value], object]
    ) -> None:
        self.listen(topic, lambda message: callback(from_message(value_type, message)))

    def _connect(self) -> None:
        self._action_clients = {
            name: self._requester.create_action_client(action_type, name)
            for name, action_type in _ACTION_TYPES.items()
        }
        node, topic = self._requester.node, topics.ENVIRONMENT
        self._state_publisher = node.create_publisher(topic.message_type, topic.name, topic.qos)
        self._event_subscription = self._requester.get_or_create_subscription(topics.ACTION_EVENT)
        self._requester.subscribe(topics.READY, self._on_ready)
        self._requester.subscribe(topics.GATE_STATE, self._on_gate_state)

    def _disconnect(self) -> None:
        self._is_closing = True
        with suppress(SilenceError):
            goals = self._requester.run_on_executor(self._goals.copy)
            for goal in goals:
                goal.cancel()
            self._requester.wait_until(
                lambda: all(goal.done for goal in goals), "the cancellation", _CANCEL_TIMEOUT_S
            )
        self._requester.close()
        self._listener.close()
        self._context.try_shutdown()

    def _send_goal(self, action_name: str, request: Any, wait: bool) -> Goal:
        action_client = self._action_clients[action_name]

        def send_and_register() -> Goal:
            """Do both in one executor task, so that a concurrent `close` misses no goal."""
            if self._is_closing:
                raise SilenceError(CLOSED_MESSAGE)
            goal = Goal(self._requester, action_client, _ACTION_TYPES[action_name], request)
            self._goals[:] = [goal, *(other for other in self._goals if other.needs_cleanup)]
            return goal

        self._requester.wait_for_server(action_client.server_is_ready, action_name)
        goal = self._requester.run_on_executor(send_and_register)
        if wait:
            goal.wait()
        return goal

    def _on_ready(self, message: Any) -> None:
        self.ready = message.data

    def _on_gate_state(self, message: Any) -> None:
        self.gate = from_message(messages.GateState, message)


def _build_goal(action_type: Any, /, **fields: object) -> Any:
    try:
        return action_type.Goal(check_fields=True, **fields)
    except AssertionError as error:
        raise MotoriumError(f"{error}.") from None
