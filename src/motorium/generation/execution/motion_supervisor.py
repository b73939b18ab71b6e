"""Supervision of the active motion: stops, separation from people, renewals and its end."""

from motorium.generation.execution.execution_context import ExecutionContext, ExecutorOutput
from motorium.generation.execution.motion_records import ActiveMotion, PendingMotion
from motorium.generation.execution.plan_requester import PlanRequester
from motorium.generation.execution.rest_enforcer import RestEnforcer
from motorium.generation.execution.state_machine import (
    PLANNED_PATH_STATES,
    STOPPING_STATES,
    ExecutionState,
)
from motorium.robot.trajectory import Trajectory


class MotionSupervisor:
    """Keeps the active motion going for as long as that is safe."""

    def __init__(
        self, context: ExecutionContext, requester: PlanRequester, rest_enforcer: RestEnforcer
    ) -> None:
        self._context, self._requester, self._rest_enforcer = context, requester, rest_enforcer

    def advance(self, active: ActiveMotion, now: float) -> list[ExecutorOutput]:
        """Stop, slow, renew or finish `active`, and return the grips that are due too."""
        context, outputs = self._context, list[ExecutorOutput]()
        change = self._stop_if_needed(active, now) or self._maintain_separation(active, now)
        if context.state is ExecutionState.EXECUTING:
            outputs += context.grips.advance(context.governor.get_progress(now), now)
        return outputs + (change or self._renew_window() or self._finish_if_ended(active, now))

    def send_stop(self, now: float) -> list[ExecutorOutput]:
        """Return the window for the current stopping state."""
        context, monitor = self._context, self._context.monitor
        join_time, previous = context.get_join_time(now), monitor.current_window
        if is_braking := context.state is not ExecutionState.DECELERATING:
            join_time = now + monitor.latency.get_join_delay_s(is_braking)
        if context.state is ExecutionState.TRACKING_FAULT:
            previous = monitor.estimate_command(context.robot, now)
            remainder = previous.trim_start(join_time - now)
        else:
            remainder = monitor.get_remaining_trajectory(join_time)
        trajectory = context.watchdog.compute_stop_trajectory(context.state, remainder)
        window = monitor.start_window(
            trajectory, now, join_time, trajectory, previous=previous, is_braking=is_braking
        )
        return [window, *self._requester.repeat_preplanning()]

    def _stop_if_needed(self, active: ActiveMotion, now: float) -> list[ExecutorOutput]:
        """Start or escalate a stop, if the watchdog requires one."""
        context = self._context
        obstacles_changed = active.checked_obstacles is not context.scene.obstacles
        if obstacles_changed and not context.monitor.tracking_error:  # Do not delay that stop.
            active.checked_obstacles = context.scene.obstacles
            context.update_obstacles()
        unchecked_path = self._get_remaining_path(now) if obstacles_changed else None
        condition = context.watchdog.find_stop_condition(active.ticket, unchecked_path, now)
        if not condition or not context.machine.can_transition_to(condition[0]):
            return []
        state, active.outcome = condition
        context.machine.transition_to(state, active.outcome.message)
        if state is ExecutionState.TRACKING_FAULT and not active.command:
            context.interlock.stop()  # Otherwise, the next joint target repeats the collision.
        return self.send_stop(now)

    def _maintain_separation(self, active: ActiveMotion, now: float) -> list[ExecutorOutput]:
        """Slow, pause or resume the motion as people move, and abort it after too long a wait."""
        context = self._context
        trajectory, join_time = None, context.get_join_time(now)
        if context.state in (ExecutionState.SERVOING, ExecutionState.DECELERATING):
            trajectory = context.governor.brake_if_too_close(join_time)
        elif context.state in PLANNED_PATH_STATES:
            trajectory = context.governor.update_speed(join_time)
            if blocked := context.separation.find_timeout(now):
                active.outcome = blocked
                context.machine.transition_to(ExecutionState.BRAKING, blocked.message)
                return self.send_stop(now)
            if reason := context.separation.get_wait_reason():
                context.machine.transition_to(ExecutionState.WAITING, reason)
            else:
                context.machine.transition_to(ExecutionState.EXECUTING, "The path is clear.")
        if not trajectory:
            return []
        return [context.monitor.start_window(trajectory, now, join_time, trajectory)]

    def _renew_window(self) -> list[ExecutorOutput]:
        """Extend a planned motion. Stops and live mirroring fit in one window."""
        context = self._context
        if context.state not in PLANNED_PATH_STATES:
            return []
        window = context.governor.renew_window(context.joints.clock_update_time)
        return [window] if window else []

    def _finish_if_ended(self, active: ActiveMotion, now: float) -> list[ExecutorOutput]:
        """If the trajectory has ended, report the result or queue the remaining repeats."""
        context, command = self._context, active.command
        is_stopping = context.state in STOPPING_STATES
        if context.state in PLANNED_PATH_STATES and not context.governor.is_path_end_sent:
            return []
        monitor = context.monitor
        if not (monitor.is_finished(now) if is_stopping else monitor.has_reached_goal()):
            return []
        context.active = None
        self._rest_enforcer.record_motion_end(now, is_stopping)
        if command and not is_stopping and active.repeats.stop != command.request.repeat:
            remainder = PendingMotion(command, active.repeats.stop, active.tempo)
            context.set_pending(remainder, "Repeats remain.")
            return []
        context.set_pending(context.pending, active.outcome.message)
        return [*active.pop_results()]

    def _get_remaining_path(self, now: float) -> Trajectory:
        """Return all that remains of the active motion, of which only a window may be sent."""
        if self._context.state in PLANNED_PATH_STATES:
            return self._context.governor.get_remaining_path(now)
        return self._context.monitor.get_remaining_trajectory(now)
