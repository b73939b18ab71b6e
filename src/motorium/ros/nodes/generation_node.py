"""The `trajectory_generation` node."""

import logging
import math
import time
from collections.abc import Callable, Sequence
from dataclasses import fields, replace
from functools import partial
from typing import Any

from rclpy.qos_overriding_options import QoSOverridingOptions
from std_srvs.srv import Trigger

from motorium.generation.execution import state_machine
from motorium.generation.messages import PlanRequest, PlanResult, ServoResult, TrajectoryWindow
from motorium.generation.safety.motion_interlock import DISABLED_MESSAGE
from motorium.generation.safety.separation_monitor import SeparationConfig
from motorium.generation.stage import GenerationInput, GenerationOutput, GenerationStage
from motorium.messages.commands import ErrorCode, Heartbeat, JointTarget, MotionSpec, MotionStatus
from motorium.messages.perception import Objects, People
from motorium.messages.robot import BaseVelocity, GateState, Grip, SeparationState, WorldState
from motorium.robot.model import Robot
from motorium.robot.trajectory import Trajectory
from motorium.ros import topics
from motorium.ros.runtime.base_node import BaseNode
from motorium.ros.runtime.respawn_record import SCENE_RECORD_NAME, get_record_path
from motorium.ros.runtime.scene_record import SceneRecord
from motorium.ros.transport.command_publisher import CommandPublisher
from motorium.ros.transport.graph_monitor import GraphMonitor
from motorium.ros.transport.joint_state_reader import read_latest_joint_states
from motorium.ros.transport.message_conversion import from_message, to_message
from motorium.scene import HAND_SIDES
from motorium.serialization.ros_codecs import decode_odometry

_JOINT_POLL_PERIOD_S = 0.04  # During motion. At rest, the joint states are read once a tick.
_FAULT_LOG_PERIOD_S = 10.0  # The diagnostics report a fault every second.
_INITIAL_LATENCY_S = 0.01  # Until that of a window has been measured.
_MAX_RETRACTION_COUNT = 2  # A change that is late a third time is sent, since it may be a stop.


class GenerationNode(BaseNode):
    """The only publisher of motion commands. Provides `stop`, `enable` and related services."""

    WORKER_PROCESS_COUNT = 1

    def __init__(self, name: str) -> None:
        super().__init__(name)
        profile = self.get_parameter_value("robot")
        enabled = self.get_parameter_value("start_enabled")
        velocity_scale = self.get_parameter_value("speed")
        robot, epoch = Robot.load(profile), time.time_ns()
        names = [field.name for field in fields(SeparationConfig)]
        separation = SeparationConfig(**{name: self.get_parameter_value(name) for name in names})
        self._stage = GenerationStage(
            robot,
            enabled,
            velocity_scale,
            epoch,
            separation_config=separation,
            bounded_windows=True,
        )
        self._stage.record_latency(_INITIAL_LATENCY_S)
        self._scene_record = SceneRecord(get_record_path(SCENE_RECORD_NAME), self.report_warning)
        self._stage.restore_scene(self._scene_record.snapshot, time.monotonic())
        is_simulated = self.get_parameter_value("simulated")
        self._graph = GraphMonitor(self, robot.profile, is_simulated, epoch)
        self._planner = self.create_worker_process(_create_plan_function, profile)
        self._commands = CommandPublisher(self, robot, is_simulated)
        self._publishers_by_type: dict[type, Any] = {
            MotionStatus: self.create_topic_publisher(topics.MOTION_STATUS),
            GateState: self.create_topic_publisher(topics.GATE_STATE),
            SeparationState: self.create_topic_publisher(topics.SEPARATION_STATE),
            WorldState: self.create_topic_publisher(topics.WORLD_STATE),
        }
        self.subscribe(topics.GATE_STATE, self._on_gate_state)
        self.subscribe(topics.MOTION_SPEC, partial(self._on_command, MotionSpec))
        self.subscribe(topics.HEARTBEAT, partial(self._on_message, Heartbeat))
        self.subscribe(topics.JOINT_TARGET, partial(self._on_command, JointTarget))
        self._joint_states = self.create_polled_subscription(
            topics.JOINT_STATES, qos_overriding_options=QoSOverridingOptions.with_default_policies()
        )
        self._poll_timer = self.create_timer(_JOINT_POLL_PERIOD_S, self._poll, autostart=False)
        self.subscribe(topics.SCENE_OBJECTS, self._on_objects)
        self.subscribe(topics.PEOPLE, partial(self._on_message, People))
        if base := robot.profile.base:
            self.subscribe(topics.ODOMETRY.with_name(base.odometry), self._on_odometry)
        if hands := self._commands.driver_hands:
            grip_topic = topics.GRIP.with_name(hands.state).with_best_effort_qos()
            self.subscribe(grip_topic, partial(self._on_message, Grip))
        self.create_service(Trigger, "stop", self._on_stop)
        self.create_service(Trigger, "enable", self._on_enable)
        self.create_service(Trigger, "clear_obstacles", self._on_clear_obstacles)
        self.create_service(Trigger, "release_objects", self._on_release_objects)
        self.create_timer(GenerationStage.TICK_PERIOD_S, self._tick)
        if self.get_logger().get_effective_level() <= logging.DEBUG:  # The scales are the same.
            state_machine.LOGGER.setLevel(logging.DEBUG)
            state_machine.LOGGER.addHandler(logging.StreamHandler())
        state = "enabled" if enabled else "disabled until the enable service is called"
        self.get_logger().info(f"At {velocity_scale:.0%} speed, and {state}.")

    def close(self) -> None:
        self._call_stage(self._stage.shut_down)
        super().close()

    def join_workers(self) -> None:
        self._scene_record.close()
        super().join_workers()

    def get_diagnostics(self) -> list[str]:
        now = time.monotonic()
        return self._stage.get_diagnostics(now) + self._commands.get_warnings(now)

    def _on_command(self, message_type: type[MotionSpec | JointTarget], message: Any) -> None:
        max_scale = self._commands.trajectories.get_max_speed_scale()
        self._stage.set_parameters(velocity_scale=min(self.get_parameter_value("speed"), max_scale))
        self._on_message(message_type, message)

    def _on_message(self, message_type: type[GenerationInput], message: Any) -> None:
        self._handle(from_message(message_type, message))

    def _on_objects(self, message: Any) -> None:
        self._on_message(Objects, message)
        self._record_scene()

    def _on_odometry(self, message: Any) -> None:
        self._handle(decode_odometry(message))

    def _on_gate_state(self, message: Any) -> None:
        now = time.monotonic()
        current_epoch = self._stage.get_gate_state(now).epoch
        self._graph.on_gate_state(from_message(GateState, message), current_epoch, now)

    def _on_stop(self, _: Trigger.Request, __: Trigger.Response) -> Trigger.Response:
        self._call_stage(self._stage.stop)
        now = time.monotonic()
        window = self._stage.get_commanded_window(now)
        self._commands.stop_grippers(window, self._stage.get_robot_time(now))
        return Trigger.Response(success=True, message="Stopped until enable is called.")

    def _on_enable(self, _: Trigger.Request, __: Trigger.Response) -> Trigger.Response:
        self._call_stage(self._stage.enable)
        return Trigger.Response(success=True, message="Enabled.")

    def _on_clear_obstacles(self, _: Trigger.Request, __: Trigger.Response) -> Trigger.Response:
        self._call_stage(self._stage.clear_obstacles)
        self._record_scene()
        return Trigger.Response(success=True, message="Removed every object that is not held.")

    def _on_release_objects(self, _: Trigger.Request, __: Trigger.Response) -> Trigger.Response:
        now = time.monotonic()
        if not self._stage.get_gate_state(now).enabled:
            return Trigger.Response(success=False, message=DISABLED_MESSAGE)
        if not any(self._stage.scene_monitor.has_fresh_grip(now, hand) for hand in HAND_SIDES):
            return Trigger.Response(success=False, message="No hand reports a fresh grip state.")
        self._call_stage(self._stage.release_objects)
        return Trigger.Response(success=True, message="Opened every hand that reports an object.")

    def _poll(self) -> None:
        graph, now = self._graph, time.monotonic()
        decode_all = len(graph.joint_state_sources) > 1
        states = read_latest_joint_states(self._joint_states, graph.conflict_detector, decode_all)
        conflict = graph.find_conflict(now)
        if not self._stage.is_sending_windows():
            self._update_traits(now)
        delays_s = self._commands.trajectories.poll_deliveries()
        status = self._commands.get_status(conflict, now)
        self._handle(replace(status, delivery_delays_s=delays_s))
        if conflict:
            self.get_logger().error(conflict, throttle_duration_sec=_FAULT_LOG_PERIOD_S)
        elif fault := status.fault_message:  # The first may only precede discovery.
            self.get_logger().error(
                fault, throttle_duration_sec=_FAULT_LOG_PERIOD_S, skip_first=True
            )
        if not graph.conflict_detector.find_conflicting_joint(now):  # Else either may be wrong.
            for joint_state in states:
                self._handle(joint_state)
                self._commands.on_joint_state(joint_state.state, self._stage.get_robot_time(now))

    def _tick(self) -> None:
        self._graph.update_from_discovery()
        self._commands.trajectories.update_from_discovery(not self._stage.is_sending_windows())
        if self._poll_timer.is_canceled():
            self._poll()
        for grip in self._commands.get_grips(time.monotonic()):
            self._handle(grip)
        self._call_stage(self._stage.tick)
        self._record_scene()  # A lifetime may have ended.

    def _record_scene(self) -> None:
        self._scene_record.store_snapshot(self._stage.scene_monitor.create_snapshot())

    def _handle(self, message: GenerationInput) -> None:
        self._call_stage(partial(self._stage.handle, message))

    def _update_traits(self, now: float) -> None:
        offset_s = self._stage.get_robot_time(now) - now
        self._commands.trajectories.update_traits(self._graph.joint_state_sources, offset_s)

    def _call_stage(
        self,
        method: Callable[[float], Sequence[GenerationOutput]],
        retraction_count: int = 0,
        deferred_grips: Sequence[Grip] = (),
    ) -> None:
        """Call `method` with the current time, deliver its outputs, and retract a late window.

        Grips are delivered last, since a gripper's stroke carries the limbs' current window.
        """
        now, was_moving = time.monotonic(), self._stage.is_sending_windows()
        can_retract = retraction_count < _MAX_RETRACTION_COUNT
        late_window: TrajectoryWindow | None = None
        grips = list(deferred_grips)
        for output in method(now):
            if not was_moving and isinstance(output, TrajectoryWindow | Grip):
                self._update_traits(now)
            if isinstance(output, Grip):
                grips.append(output)
            elif not isinstance(output, TrajectoryWindow):
                self._deliver_output(output, now)
            elif not late_window and not self._send_window(output, now, can_retract):
                late_window = output
        if late_window:
            is_retry = retraction_count > 0
            retract_window = partial(self._stage.retract_window, late_window, is_retry=is_retry)
            self._call_stage(retract_window, retraction_count + 1, grips)
            return
        for grip in grips:
            self._deliver_output(grip, time.monotonic())
        if not self._stage.is_motion_active():
            self._poll_timer.cancel()
        elif self._poll_timer.is_canceled():
            self._poll_timer.reset()

    def _send_window(self, window: TrajectoryWindow, now: float, can_retract: bool) -> bool:
        """Return False if `window`, which was computed at `now`, is too late to be sent."""
        if self._graph.has_foreign_robot:
            return True  # Even a braking trajectory would send that robot to the simulated pose.
        deadline = now + window.send_timeout_s if can_retract else math.inf
        robot_time = self._stage.get_robot_time(time.monotonic())
        is_sent = self._commands.trajectories.publish_window(window, robot_time, deadline)
        self._stage.record_latency(time.monotonic() - now)
        return is_sent

    def _deliver_output(self, output: GenerationOutput, now: float) -> None:
        match output:
            case BaseVelocity() | Grip() if self._graph.has_foreign_robot:
                pass
            case BaseVelocity():
                self._commands.publish_velocity(output, self._stage.scene_monitor.odometry.stamp)
            case Grip():
                window = self._stage.get_commanded_window(now)
                self._commands.publish_grip(output, window, self._stage.get_robot_time(now), now)
            case GateState():
                self.respawn_record.store_value("start_enabled", output.enabled)
                self._publishers_by_type[GateState].publish(to_message(output))
            case PlanRequest():
                self.executor.create_task(self._run_planner, output)
            case MotionStatus(error_code=ErrorCode.TRACKING_ERROR):
                status = replace(output, message=self._report_tracking_error(output.message))
                self._publishers_by_type[MotionStatus].publish(to_message(status))
            case ServoResult():
                if output.error_code is ErrorCode.TRACKING_ERROR:
                    self._report_tracking_error(output.message)
            case _:
                self._publishers_by_type[type(output)].publish(to_message(output))

    def _report_tracking_error(self, message: str) -> str:
        """Log and return `message`, with the joint states' publishers if there are several."""
        if len(sources := self._graph.joint_state_sources) > 1:
            message += f" Joint states come from {' and '.join(sources)}."
        self.report_warning(message)
        return message

    async def _run_planner(self, request: PlanRequest) -> None:
        if result := await self.run_in_thread(partial(self._call_planner, request)):
            self._handle(result)

    def _call_planner(self, request: PlanRequest) -> PlanResult | None:
        """Plan in the worker process, unless `request` became obsolete in the queue."""
        if not self._stage.is_awaiting_plan(request):
            return None
        return PlanResult(request, self._planner.call(request))


def _create_plan_function(profile: str) -> Callable[[PlanRequest], Trajectory]:
    """Create the worker process's function. Only that process imports the planner and SciPy."""
    from motorium.generation.planning.trajectory_planner import TrajectoryPlanner

    return TrajectoryPlanner(Robot.load(profile)).plan_motion
