"""The motion executor: routes each input to the part that starts, supervises or stops a motion."""

from motorium.generation.execution.auxiliary_executor import AuxiliaryExecutor
from motorium.generation.execution.execution_context import ExecutionContext, ExecutorOutput
from motorium.generation.execution.mirroring_executor import MirroringExecutor
from motorium.generation.execution.motion_records import PendingMotion
from motorium.generation.execution.motion_starter import MotionStarter
from motorium.generation.execution.motion_supervisor import MotionSupervisor
from motorium.generation.execution.plan_requester import PlanRequester
from motorium.generation.execution.rest_enforcer import RestEnforcer
from motorium.generation.execution.state_machine import (
    PLANNED_PATH_STATES,
    STOPPING_STATES,
    ExecutionState,
)
from motorium.generation.messages import Outcome, PlanResult, TrajectoryWindow
from motorium.generation.planning.plan import Plan
from motorium.generation.safety.braking import brake_along_path
from motorium.messages import ErrorCode, JointState, MotionSpec, MotionStatus
from motorium.robot.trajectory import Trajectory


class MotionExecutor:
    """Executes one motion at a time. Methods return the messages to deliver.

    Attributes:
        has_uncommanded_motion: The joints move, but no motion is active here.
    """

    def __init__(self, context: ExecutionContext) -> None:
        self._context = context
        self._auxiliary = AuxiliaryExecutor(
            context.robot.profile.base,
            context.interlock,
            context.scene,
            context.validator,
            context.separation,
            context.grips,
        )
        self.requester, self.rest_enforcer = PlanRequester(context), RestEnforcer(context)
        self.mirroring = MirroringExecutor(context)
        self._starter = MotionStarter(context, self.requester, self._auxiliary)
        self._supervisor = MotionSupervisor(context, self.requester, self.rest_enforcer)
        self.has_uncommanded_motion = False

    def get_progress_statuses(self, now: float) -> list[MotionStatus]:
        """Return a status for each command that is pending or executing."""
        context = self._context
        repeat_counts: dict[MotionSpec, float] = {}
        if self._auxiliary.active_command:
            repeat_counts[self._auxiliary.active_command] = 0.0
        if context.pending:
            repeat_counts[context.pending.command] = context.pending.completed_repeats
        if (active := context.active) and active.command and context.state in PLANNED_PATH_STATES:
            progress = context.governor.get_progress(now)
            repeat_counts[active.command] = active.repeats.start + len(active.repeats) * progress
        reason = context.separation.get_wait_reason()
        return [
            MotionStatus(
                command.ticket, str(command.request), count / command.request.repeat, message=reason
            )
            for command, count in repeat_counts.items()
        ]

    def get_commanded_window(self, now: float) -> TrajectoryWindow:
        """Return the current window, or a hold if no motion is active."""
        context = self._context
        if context.active:
            return context.monitor.current_window
        hold = Trajectory.from_pose(context.robot.joint_names, context.monitor.get_rest_positions())
        return TrajectoryWindow.from_trajectory(hold, context.joints.get_robot_time(now), hold)

    def on_motion_spec(self, command: MotionSpec, now: float) -> list[ExecutorOutput]:
        """Admit a command, which preempts all earlier ones, or preplan a tentative one."""
        context = self._context
        if command.ticket.tentative:
            return [*self.requester.preplan_command(command)]
        if context.interlock.is_duplicate(command.ticket):
            return []
        if rejection := context.interlock.find_rejection(command.ticket):
            return [MotionStatus.create_final(command, *rejection)]
        context.interlock.admit_command(command.ticket)
        self.requester.end_preplanning(command)
        outputs = self.advance(now)  # Stops the commands that this one has preempted.
        context.scene.allow_contacts(command, now)
        context.set_pending(PendingMotion(command), "Command admitted.")
        return outputs + self.advance(now)

    def on_plan_result(self, result: PlanResult, now: float) -> list[ExecutorOutput]:
        """Cache the plan, and start or refuse the command that is waiting for it."""
        if isinstance(result.outcome, Plan):
            self.requester.cache.store_plan(result.request, result.outcome)
        if (pending := self._context.pending) and self.requester.is_awaiting_plan(result.request):
            if not isinstance(result.outcome, Plan):
                refusal = Outcome(ErrorCode.REFUSED, str(result.outcome))
                return self._starter.abort_command(pending, refusal)
            pending.plan = result.outcome
        return self.advance(now)

    def on_joint_state(self, state: JointState, age_s: float, now: float) -> list[ExecutorOutput]:
        """Check a measurement, received `age_s` ago, against the commanded motion."""
        context, enforcer = self._context, self.rest_enforcer
        was_stale = context.joints.get_stale_joints(now)
        context.joints.update(state, now - age_s)
        self.has_uncommanded_motion = not context.active and not context.is_at_rest()
        if context.active:
            context.monitor.update_tracking_error()
        if windows := enforcer.repeat_missed_stop(now) or enforcer.enforce_standstill(now):
            return [*windows]
        if was_stale and (remainder := context.monitor.rewind_after_pause(now)):
            braking = brake_along_path(remainder, context.robot)
            return [context.monitor.start_window(braking, now, now, braking)]
        return self.advance(now)

    def brake_uncommanded_motion(self, now: float) -> list[TrajectoryWindow]:
        """Brake a motion that is not active here, now or as soon as it is measured."""
        if not self._context.active:
            self.rest_enforcer.standstill_monitor.start_monitoring(now)
        return self.rest_enforcer.enforce_standstill(now)

    def retract_window(self, window: TrajectoryWindow, now: float) -> list[ExecutorOutput]:
        """Undo `window` and its successors, which were not sent, and compute the change again."""
        context, start = self._context, self._context.last_start
        if context.state in PLANNED_PATH_STATES:
            context.governor.undo_change()
        context.governor.request_separation_check()
        discarded_windows = context.monitor.discard_windows(window)
        if start and start.window in discarded_windows:
            context.undo_start(start)
        if context.state in STOPPING_STATES and not (start and start.window is window):
            return self._supervisor.send_stop(now)
        return self.advance(now)

    def advance(self, now: float) -> list[ExecutorOutput]:
        """Apply all transitions that are due."""
        context = self._context
        context.separation.join_delay_s = context.monitor.latency.get_join_delay_s()
        outputs: list[ExecutorOutput] = [*self._auxiliary.advance(now)]
        if context.state is ExecutionState.AUXILIARY and not self._auxiliary.active_command:
            context.machine.transition_to(ExecutionState.IDLE, "Auxiliary command ended.")
        if context.active:
            outputs += self._supervisor.advance(context.active, now)
        is_busy = context.active or self._auxiliary.active_command
        if not (is_busy or self.mirroring.is_following(now)):
            context.separation.reset_speed_scale()
        return outputs + (self._starter.advance(context.pending, now) if context.pending else [])
