"""Recorder of a running graph's topics. It uses plain rclpy, so it is independent of `Client`."""

import time
from collections.abc import Callable
from dataclasses import replace
from typing import Any, Self

import numpy as np
import rclpy
from rclpy.executors import SingleThreadedExecutor
from rclpy.qos import QoSProfile

from motorium.messages import (
    NO_OBJECTS,
    ActionEvent,
    JointState,
    MotionStatus,
    Objects,
    Observation,
)
from motorium.robot.trajectory import Trajectory
from motorium.ros import topics
from motorium.ros.runtime import polling
from motorium.ros.transport.message_conversion import from_message
from motorium.serialization.ros_codecs import decode_joint_state, decode_trajectory
from motorium.serialization.timestamps import NANOSECONDS_PER_SECOND

DEFAULT_TIMEOUT_S = 60.0  # Covers the start-up of a whole graph on a loaded machine.


class GraphObserver:
    """Context manager that records the graph's messages while `wait_until` runs.

    Args:
        check_processes: Called at every poll. It may raise to abort the wait.

    Attributes:
        node: The observer's rclpy node, in its own context.
        ready: Whether a command could reach the robot now.
        trajectories: Pairs of publication time, on the wall clock, and value.
        objects: The objects of the latest world state.
        results: The final status of each goal.
    """

    def __init__(self, check_processes: Callable[[], None]) -> None:
        self.ready = False
        self.observations: list[Observation] = []
        self.events: list[ActionEvent] = []
        self.trajectories: list[tuple[float, Trajectory]] = []
        self.joint_states: list[JointState] = []
        self.results: list[MotionStatus] = []
        self.objects = NO_OBJECTS
        self._can_manipulate = self._has_gate_state = False
        self._check_processes = check_processes
        self._joint_state_times: list[float] = []  # Of publication, on the wall clock.

        self._context = rclpy.Context()
        self._context.init(args=[])
        self.node = rclpy.create_node("observer", context=self._context)
        self._executor = SingleThreadedExecutor(context=self._context)
        self._executor.add_node(self.node)
        self._subscriptions = [
            self.node.create_subscription(topic.message_type, topic.name, callback, topic.qos)
            for topic, callback in (
                (topics.OBSERVATION, self._on_observation),
                (topics.ACTION_EVENT, self._on_event),
                (topics.PLANNED_TRAJECTORY, self._on_trajectory),
                (replace(topics.JOINT_STATES, qos=QoSProfile(depth=1000)), self._on_joint_state),
                (topics.PERFORMANCE, self._on_performance),
                (topics.WORLD_STATE, self._on_world_state),
                # Last: a process that sends one of these has discovered all of the above.
                (topics.READY, self._on_ready),
                (topics.GATE_STATE, self._on_gate_state),
            )
        ]

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._executor.shutdown()
        self.node.destroy_node()
        self._context.try_shutdown()

    def wait_until(
        self,
        condition: Callable[[], object],
        description: str,
        timeout_s: float = DEFAULT_TIMEOUT_S,
    ) -> None:
        """Spin until `condition` is true, or raise SilenceError after `timeout_s`."""
        polling.wait_until(condition, description, timeout_s, sleep=self._spin_once)

    def wait_for_graph(self) -> None:
        """Spin until the robot is ready, recognition runs, and every recorded topic is published.

        Sequencing publishes events too, so their topic does not show that recognition has started.
        """
        self.wait_until(
            lambda: (
                self.ready
                and self._has_gate_state
                and self.node.count_publishers(topics.RECOGNITION_UPDATE.name)
                and all(s.get_publisher_count() for s in self._subscriptions)
            ),
            "the graph to start",
        )

    def wait_for_scene(self) -> None:
        """Spin until the graph is ready, has detected objects and can manipulate them."""
        self.wait_for_graph()
        self.wait_until(lambda: self.objects.names and self._can_manipulate, "the objects")

    def wait_for_joint_state(
        self, condition: Callable[[JointState], object], description: str
    ) -> JointState:
        """Return the first joint state that is published from now on and satisfies `condition`.

        Earlier states may still be queued, since the observer spins only while a test waits.
        """
        states, times, call_time = self.joint_states, self._joint_state_times, time.time()
        self.wait_until(
            lambda: states and times[-1] > call_time and condition(states[-1]), description
        )
        return states[-1]

    def drain_joint_states(self) -> None:
        """Receive every joint state that was published before this call."""
        self.wait_for_joint_state(lambda _: True, "a current joint state")

    def to_robot_time(self, wall_time: float) -> float:
        """Convert a time within the recorded joint states to their clock, whose rate may vary."""
        stamps = [state.stamp for state in self.joint_states]
        return float(np.interp(wall_time, self._joint_state_times, stamps))

    def _spin_once(self, timeout_s: float) -> None:
        self._check_processes()
        self._executor.spin_once(timeout_sec=timeout_s)

    def _on_world_state(self, message: Any) -> None:
        self.objects = from_message(Objects, message.objects)
        self._can_manipulate = not message.unavailable_reason

    def _on_ready(self, message: Any) -> None:
        self.ready = message.data

    def _on_gate_state(self, _: Any) -> None:
        self._has_gate_state = True

    def _on_observation(self, message: Any) -> None:
        if message.points:
            self.observations.append(from_message(Observation, message))

    def _on_event(self, message: Any) -> None:
        self.events.append(from_message(ActionEvent, message))

    def _on_trajectory(self, message: Any, info: Any) -> None:
        self.trajectories.append((_get_publication_time(info), decode_trajectory(message)))

    def _on_joint_state(self, message: Any, info: Any) -> None:
        self.joint_states.append(decode_joint_state(message))
        self._joint_state_times.append(_get_publication_time(info))

    def _on_performance(self, message: Any) -> None:
        if message.done:
            self.results.append(from_message(MotionStatus, message))


def _get_publication_time(info: Any) -> float:
    return info["source_timestamp"] / NANOSECONDS_PER_SECOND
