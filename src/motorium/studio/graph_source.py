"""The studio's data source for a running ROS graph."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from diagnostic_msgs.msg import DiagnosticStatus

from motorium.body import Joint
from motorium.errors import MotoriumError, SilenceError
from motorium.messages import NO_OBJECTS, People, SeparationState, WorldState
from motorium.parameters.node_specs import ParameterValue
from motorium.rendering.scene_overlay import compute_figure_points
from motorium.robot.model import Robot
from motorium.ros import topics
from motorium.ros.bringup.process_specs import get_stage_names
from motorium.ros.client import Client
from motorium.ros.transport.message_conversion import from_message
from motorium.scene import HAND_SIDES, KEY_POINT_NAMES
from motorium.serialization.ros_codecs import decode_odometry
from motorium.studio.teaching_session import TeachingSession
from motorium.studio.view_state import NO_GRAPH_MESSAGE, ExpiringValue, ViewState

_PARAMETER_NAMES = ("imitate", "follow", "mirror", "memory", "zone")
_DIAGNOSTICS_TIMEOUT_S = 5.0  # A running node publishes diagnostics every second.


class GraphSource:
    """Updates a `ViewState` from the graph that `client` is connected to.

    Attributes:
        parameters: The last values read of the graph parameters that the page displays.
    """

    def __init__(
        self, client: Client, robot: Robot, memory_directory: Path, view_state: ViewState
    ) -> None:
        self.client, self._robot, self._view_state = client, robot, view_state
        self.teaching_session = TeachingSession(client)
        self.parameters: dict[str, ParameterValue] = {}
        self._memory_directory = memory_directory.resolve()
        self._joint_positions = dict(zip(robot.joint_names, robot.home.tolist(), strict=True))
        self._world_state = _create_initial_world_state(robot)
        self._odometry_message: Any = None
        self._reports: dict[str, ExpiringValue[str]] = {}
        client.on_observation(view_state.on_observation, everyone=True)
        client.on_guess(view_state.on_guess)
        client.on_event(view_state.event.set)
        client.on_explanation(view_state.recent_events.add_explanation)
        client.on_expectation(view_state.on_expectation)
        client.on_status(view_state.status.set)
        client.listen(topics.JOINT_STATES, self._on_joint_state)
        client.listen(topics.WORLD_STATE, self._on_world_state)
        client.listen(topics.DIAGNOSTICS, self._on_diagnostics)
        client.listen(topics.PEOPLE, self._on_people)
        client.listen(topics.SEPARATION_STATE, self._on_separation)
        if base := robot.profile.base:  # There is no world state until an object is detected.
            client.listen(topics.ODOMETRY.with_name(base.odometry), self._on_odometry)

    @property
    def world_state(self) -> WorldState:
        """The last received state of the robot, its objects and the placed people."""
        angles = np.array([self._joint_positions[name] for name in self._robot.joint_names])
        state = replace(self._world_state, joint_positions=np.where(np.isfinite(angles), angles, 0))
        if people := self._view_state.people.value:
            heads = [compute_figure_points(points)[Joint.HEAD] for points in people.points]
            positions = np.reshape(heads, (-1, 3))
            state = replace(state, person_ids=people.person_ids, head_positions=positions)
        if self._odometry_message is None:
            return state
        base_pose = decode_odometry(self._odometry_message).pose
        return replace(state, base_pose=base_pose) if np.isfinite(base_pose).all() else state

    @property
    def is_connected(self) -> bool:
        """Whether a command could reach the robot."""
        return self.client.ready and bool(self.client.gate and self._get_alive_stages())

    @property
    def is_stopped(self) -> bool:
        """Whether the graph is connected but motion is disabled."""
        return self.is_connected and bool(self.client.gate and not self.client.gate.enabled)

    @property
    def diagnostics(self) -> list[str]:
        """Messages on the stages that timed out, and the problems that the others report."""
        alive_stages = self._get_alive_stages()
        if not alive_stages:
            return [NO_GRAPH_MESSAGE]
        messages = [report.value for report in dict(self._reports).values()]
        if timed_out := [name for name in get_stage_names() if name not in alive_stages]:
            messages.insert(0, f"No diagnostics received from {', '.join(timed_out)}.")
        graph_memory = Path(str(self.parameters.get("memory", ""))).expanduser()
        if graph_memory.is_absolute() and graph_memory.resolve() != self._memory_directory:
            messages.append(f"The graph uses a different memory from this page: {graph_memory}")
        return list(dict.fromkeys(filter(None, messages)))

    def check_responsive(self, stage_name: str = "") -> None:
        """Raise `SilenceError`, without waiting, unless a stage, or the named one, is alive."""
        if not (alive_stages := self._get_alive_stages()):
            raise SilenceError(NO_GRAPH_MESSAGE)
        if stage_name and stage_name not in alive_stages:
            raise SilenceError(f"No response from {stage_name} for {_DIAGNOSTICS_TIMEOUT_S:g} s.")

    def update_parameters(self) -> None:
        """Read the parameters from the graph, since any client may set them. This blocks."""
        with suppress(MotoriumError):  # `diagnostics` reports an unresponsive graph.
            for name in _PARAMETER_NAMES:
                self.parameters[name] = self.client.get(name)

    def _get_alive_stages(self) -> set[str]:
        """Return the stages that published diagnostics within _DIAGNOSTICS_TIMEOUT_S."""
        names = (name for name, report in dict(self._reports).items() if report.value is not None)
        return {name.rpartition("/")[2] for name in names}.intersection(get_stage_names())

    def _on_joint_state(self, message: Any) -> None:
        # Not converted: a driver may publish at 1 kHz, or only some joints in each message.
        self._joint_positions.update(zip(message.name, message.position, strict=False))

    def _on_world_state(self, message: Any) -> None:
        self._world_state = from_message(WorldState, message)

    def _on_odometry(self, message: Any) -> None:
        self._odometry_message = message

    def _on_people(self, message: Any) -> None:
        self._view_state.people.set(from_message(People, message))

    def _on_separation(self, message: Any) -> None:
        self._view_state.on_separation(from_message(SeparationState, message))

    def _on_diagnostics(self, message: Any) -> None:
        for status in message.status:
            report = self._reports.setdefault(status.name, ExpiringValue(_DIAGNOSTICS_TIMEOUT_S))
            report.set("" if status.level == DiagnosticStatus.OK else status.message)


def _create_initial_world_state(robot: Robot) -> WorldState:
    """Return the robot at the origin, holding nothing.

    The graph publishes no world state until it detects an object.
    """
    return WorldState(
        NO_OBJECTS,
        robot.home,
        base_pose=np.zeros(3),
        key_points=np.full((len(KEY_POINT_NAMES), 3), np.nan),
        arm_length=np.nan,
        held_objects=("",) * len(HAND_SIDES),
        held_up_axes=np.zeros((len(HAND_SIDES), 3)),
    )
