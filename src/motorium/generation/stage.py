"""The generation stage."""

from collections.abc import Sequence
from dataclasses import replace
from typing import ClassVar

import numpy as np

from motorium.generation.constants import UNKNOWN_OBJECT_NAME
from motorium.generation.execution.execution_context import ExecutionContext, ExecutorOutput
from motorium.generation.execution.joint_state_monitor import JointStateMonitor
from motorium.generation.execution.motion_executor import MotionExecutor
from motorium.generation.execution.scene_monitor import SceneMonitor
from motorium.generation.execution.state_machine import ExecutionState
from motorium.generation.messages import (
    ControllerStatus,
    PlanRequest,
    PlanResult,
    QueuedJointState,
    TrajectoryWindow,
)
from motorium.generation.safety.motion_interlock import DISABLED_MESSAGE, MotionInterlock
from motorium.generation.safety.separation_monitor import SeparationConfig, SeparationMonitor
from motorium.messages.commands import Heartbeat, JointTarget, MotionSpec
from motorium.messages.perception import Objects, People
from motorium.messages.robot import (
    GateState,
    Grip,
    JointState,
    Odometry,
    SeparationState,
    WorldState,
)
from motorium.parameters.timeouts import GATE_STATE_PERIOD_S, STATUS_PERIOD_S
from motorium.robot.model import Robot
from motorium.scene import HAND_SIDES
from motorium.scene.scene_snapshot import SceneSnapshot

type _Feedback = JointState | QueuedJointState | ControllerStatus | Objects | Odometry | Grip
type GenerationInput = MotionSpec | Heartbeat | JointTarget | People | PlanResult | _Feedback
type GenerationOutput = ExecutorOutput | GateState | SeparationState | WorldState


class GenerationStage:
    """Turns motion specifications into validated commands to the robot.

    The host answers a `PlanRequest` with a `PlanResult`, computed where it cannot delay a stop.
    An input `Grip` is a measurement, and an output `Grip` is a command.

    Args:
        velocity_scale: The fraction of full speed, in (0, 1], at which motions are planned.
        epoch: The initial epoch, which must differ from those of any earlier run.
        separation_config: None selects the defaults.
        bounded_windows: Send every motion in short windows, as a host must whose process or link
            can fail. Otherwise, a motion is one window unless a person slows it.
    """

    TICK_PERIOD_S: ClassVar[float] = STATUS_PERIOD_S

    def __init__(
        self,
        robot: Robot,
        enabled: bool,
        velocity_scale: float,
        epoch: int,
        separation_config: SeparationConfig | None = None,
        bounded_windows: bool = False,
    ) -> None:
        self._joints = joints = JointStateMonitor(robot)
        self.scene_monitor = scene = SceneMonitor(robot, joints)
        self._interlock = MotionInterlock(joints, enabled, epoch)
        self._separation = SeparationMonitor(robot, scene, separation_config or SeparationConfig())
        self._context = ExecutionContext(
            robot, joints, scene, self._interlock, self._separation, velocity_scale, bounded_windows
        )
        self._executor = MotionExecutor(self._context)
        self._latency = self._context.monitor.latency
        self._is_world_state_needed = False
        self._last_gate_state: GateState | None = None
        self._last_separation_state = SeparationState()
        self._gate_state_deadline = self._separation_state_deadline = 0.0

    def set_parameters(self, *, velocity_scale: float) -> None:
        """Set the velocity scale for the motions that are planned from now on."""
        self._context.velocity_scale = velocity_scale

    def record_latency(self, latency_s: float) -> None:
        """Record the time from `now` until a window was sent or retracted."""
        self._latency.record_send_latency(latency_s)

    def retract_window(
        self, window: TrajectoryWindow, now: float, is_retry: bool = False
    ) -> Sequence[GenerationOutput]:
        """Undo `window`, whose `send_timeout_s` has passed, and the later windows of its call.

        The host must send none of them. A stop or a start is computed again, for a later time.

        Args:
            is_retry: `window` itself replaces a retracted one.
        """
        if is_retry:
            self._latency.record_repeated_retraction()
        return self._executor.retract_window(window, now)

    def handle(self, message: GenerationInput, now: float) -> Sequence[GenerationOutput]:
        """Process one input message.

        Raises:
            MotionError: A `JointTarget` is malformed, or the start state for it is invalid.
        """
        self._joints.stall_detector.record_call(now)
        executor = self._executor
        match message:
            case JointState():
                return executor.on_joint_state(message, 0.0, now)
            case QueuedJointState():
                return executor.on_joint_state(message.state, message.age_s, now)
            case Heartbeat():
                self._is_world_state_needed = message.needs_world_state
                is_busy = self._context.state is not ExecutionState.IDLE
                self._interlock.on_heartbeat(message, now, is_busy)
                return executor.advance(now)
            case MotionSpec():
                return executor.on_motion_spec(message, now)
            case PlanResult():
                return executor.on_plan_result(message, now)
            case JointTarget():
                return executor.mirroring.on_joint_target(message, now)
            case People():
                self._separation.on_people(message, now)
                return executor.advance(now)
            case ControllerStatus():
                self._interlock.unsubscribed_topics = message.unsubscribed_topics
                self._interlock.fault_message = message.fault_message
                self._interlock.base_error = message.base_error
                self._latency.can_command_step = message.can_command_step
                self._latency.record_delivery_delays(message.delivery_delays_s, now)
            case Objects():
                self.scene_monitor.on_objects(message, now)
                self._interlock.scene_error = self.scene_monitor.find_error()
            case Odometry():
                self.scene_monitor.on_odometry(message, now)
            case Grip():
                self.scene_monitor.on_grip(message, now)
                self._context.grips.on_grip(message)
        return []

    def tick(self, now: float) -> list[GenerationOutput]:
        """Check the timeouts, then report the progress and each state that is due."""
        self._joints.stall_detector.record_call(now)
        self.scene_monitor.update_obstacles(now)
        self._interlock.scene_error = self.scene_monitor.find_error()
        if not self._joints.find_error(now):
            self._separation.evict_distant_untracked_people(self._joints.positions, now)
        outputs: list[GenerationOutput] = [*self._executor.advance(now)]
        outputs += self._executor.get_progress_statuses(now)
        is_scene_reported = self._is_world_state_needed or self.scene_monitor.has_received_objects
        if is_scene_reported and (world_state := self.scene_monitor.get_world_state(now)):
            heads = self._separation.get_head_positions(now)
            positions = np.reshape(list(heads.values()), (-1, 3))
            outputs.append(replace(world_state, person_ids=tuple(heads), head_positions=positions))
        return outputs + self._report_separation_state(now) + self._report_gate_state(now)

    def stop(self, now: float) -> list[GenerationOutput]:
        """Brake any motion, invalidate every command in flight, and stay disabled."""
        braking = self._executor.brake_uncommanded_motion(now)
        return [*braking, *self.shut_down(now), *self._report_gate_state(now)]

    def shut_down(self, now: float) -> Sequence[GenerationOutput]:
        """Disable motion, and brake only a motion that this stage started."""
        self._interlock.stop()
        return self._executor.advance(now)

    def enable(self, now: float) -> list[GenerationOutput]:
        """Admit new commands again."""
        self._interlock.enabled = True
        self._executor.rest_enforcer.standstill_monitor.schedule_end()
        return self._report_gate_state(now)

    def clear_obstacles(self, now: float) -> list[GenerationOutput]:
        """Remove the objects that no hand holds, unusable detections and untracked people."""
        self._separation.clear_untracked_people(now)
        self.scene_monitor.clear_objects(now)
        self._interlock.scene_error = ""
        return []

    def release_objects(self, now: float) -> Sequence[GenerationOutput]:
        """Open each hand that holds an object, if motion is enabled."""
        return self._context.grips.release_objects(now) if self._interlock.enabled else []

    def restore_scene(self, snapshot: SceneSnapshot, now: float) -> None:
        """Add the furniture and the rejections that `scene_monitor` had before a respawn."""
        self.scene_monitor.restore_snapshot(snapshot, now)
        self._interlock.scene_error = self.scene_monitor.find_error()

    def get_gate_state(self, now: float) -> GateState:
        """Return whether motion is enabled and the robot is connected."""
        is_connected = not self._interlock.find_connection_error(now)
        return GateState(self._interlock.enabled, is_connected, self._interlock.epoch)

    def get_diagnostics(self, now: float) -> list[str]:
        """Return the reasons for which a motion cannot start."""
        problems = [] if self._interlock.enabled else [DISABLED_MESSAGE]
        if wait_reason := self._separation.get_wait_reason():
            problems.append(wait_reason)
        problems += self._separation.get_tracker_diagnostics(now)
        if not self._latency.get_mirroring_scale():
            problems.append("Live mirroring holds: windows reach the controllers too late.")
        problems += [
            f"The {hand} hand holds an unknown object; call the release_objects service to open it."
            for hand, name in zip(HAND_SIDES, self.scene_monitor.held_objects, strict=True)
            if name == UNKNOWN_OBJECT_NAME
        ]
        timeout = self._interlock.find_timeout(now)
        return [*problems, timeout.message] if timeout else problems

    def get_robot_time(self, now: float) -> float:
        """Convert `now` to the clock of the robot's joint states."""
        return self._joints.get_robot_time(now)

    def get_commanded_window(self, now: float) -> TrajectoryWindow:
        """Return what the controllers are commanded to do, to be sent again."""
        return self._executor.get_commanded_window(now)

    def is_sending_windows(self) -> bool:
        """Return whether the joints follow a window, which the next one must continue."""
        return self._context.state not in (
            ExecutionState.IDLE,
            ExecutionState.PLANNING,
            ExecutionState.AUXILIARY,
        )

    def is_motion_active(self) -> bool:
        """Return whether a stop could need the most recent joint state."""
        is_idle = self._context.state is ExecutionState.IDLE
        return not is_idle or self._executor.has_uncommanded_motion

    def is_awaiting_plan(self, request: PlanRequest) -> bool:
        """Return whether the result for `request` is still needed."""
        return self._executor.requester.is_awaiting_plan(request)

    def _report_separation_state(self, now: float) -> list[GenerationOutput]:
        """Return the separation state if it has changed or its period has elapsed."""
        state = self._separation.state
        if state == self._last_separation_state and now <= self._separation_state_deadline:
            return []
        self._last_separation_state = state
        self._separation_state_deadline = now + GATE_STATE_PERIOD_S
        return [state]

    def _report_gate_state(self, now: float) -> list[GenerationOutput]:
        """Return the gate state if it has changed or its period has elapsed."""
        gate_state = self.get_gate_state(now)
        if gate_state == self._last_gate_state and now <= self._gate_state_deadline:
            return []
        self._last_gate_state, self._gate_state_deadline = gate_state, now + GATE_STATE_PERIOD_S
        return [gate_state]
