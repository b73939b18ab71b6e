"""The start of a pending command, from rest or blended into a stop."""

import numpy as np

from motorium.errors import MotionError
from motorium.generation.execution.auxiliary_executor import AuxiliaryExecutor
from motorium.generation.execution.execution_context import ExecutionContext, ExecutorOutput
from motorium.generation.execution.motion_records import ActiveMotion, PendingMotion
from motorium.generation.execution.plan_requester import PlanRequester
from motorium.generation.execution.state_machine import ExecutionState
from motorium.generation.messages import Outcome, PlanRequest
from motorium.generation.planning.plan import Plan
from motorium.generation.planning.plan_cache import POSE_MATCH_TOLERANCE
from motorium.generation.safety.braking import blend_trajectories
from motorium.messages import ErrorCode, MotionStatus
from motorium.robot.trajectory import Trajectory

_READY_TIMEOUT_S = 3.0  # A command waits this long for its inputs and for a robot at rest.
_MAX_START_DRIFT_RAD = 0.02  # A robot at rest may move this far during planning.


class MotionStarter:
    """Waits until the robot is ready and the plan is available, and sends the first window."""

    def __init__(
        self, context: ExecutionContext, requester: PlanRequester, auxiliary: AuxiliaryExecutor
    ) -> None:
        self._context, self._requester, self._auxiliary = context, requester, auxiliary

    def advance(self, pending: PendingMotion, now: float) -> list[ExecutorOutput]:
        """Start the pending command as soon as that is safe, or abort it."""
        context, command = self._context, pending.command
        if invalidation := context.interlock.find_invalidation(command.ticket):
            return self.abort_command(pending, invalidation)
        can_blend = command.actions and context.machine.can_transition_to(ExecutionState.EXECUTING)
        if context.active and not can_blend:
            return []
        timeout = context.interlock.find_timeout(now)
        is_ready = not timeout and context.is_ready_to_start(now)
        is_plan_outdated = self._has_start_moved(pending)
        if not context.active and (not is_ready or is_plan_outdated):
            if pending.ready_wait_start is None:
                pending.ready_wait_start = now
            if now - pending.ready_wait_start > _READY_TIMEOUT_S:
                message = f"The robot did not come to rest within {_READY_TIMEOUT_S:g} s."
                return self.abort_command(pending, timeout or Outcome(ErrorCode.REFUSED, message))
        if not is_ready:
            return []
        if not command.actions:
            return self._start_auxiliary_command(pending, now)
        return self._acquire_plan(pending, is_plan_outdated, now)

    def abort_command(self, pending: PendingMotion, outcome: Outcome) -> list[ExecutorOutput]:
        """End the pending command with `outcome`."""
        self._context.set_pending(None, outcome.message)
        return [MotionStatus.create_final(pending.command, *outcome)]

    def _start_auxiliary_command(self, pending: PendingMotion, now: float) -> list[ExecutorOutput]:
        context = self._context
        context.pending = None
        context.machine.transition_to(ExecutionState.AUXILIARY, "Auxiliary command started.")
        outputs = self._auxiliary.start_command(pending.command, context.velocity_scale, now)
        if not self._auxiliary.active_command:
            context.machine.transition_to(ExecutionState.IDLE, "Auxiliary command ended.")
        return [*outputs]

    def _acquire_plan(
        self, pending: PendingMotion, is_outdated: bool, now: float
    ) -> list[ExecutorOutput]:
        """Request a plan from where the robot will rest, or start the one that is available."""
        request, outputs = pending.plan_request, list[ExecutorOutput]()
        if not request or is_outdated:
            request = self._requester.create_request(pending.command, pending.completed_repeats)
            pending.plan_request, pending.plan = request, None
            outputs.append(request)
        tolerance = 0 if self._context.active else POSE_MATCH_TOLERANCE
        pending.plan = pending.plan or self._requester.cache.find_plan(request, tolerance)
        return self._start_plan(pending, request, pending.plan, now) if pending.plan else outputs

    def _start_plan(
        self, pending: PendingMotion, request: PlanRequest, plan: Plan, now: float
    ) -> list[ExecutorOutput]:
        """Send `plan` if it is still unobstructed, blended into the stop that is in progress."""
        context = self._context
        if request.obstacles is not (obstacles := context.scene.obstacles):
            context.update_obstacles()
            if obstruction := context.watchdog.find_obstruction(plan):
                return self.abort_command(pending, obstruction)
        previous, command, first_repeat = context.active, pending.command, pending.completed_repeats
        join_time, scale = context.get_join_time(now), request.velocity_scale
        trajectory = self._blend_into_stop(plan, scale, join_time) if previous else plan
        if not trajectory:
            return []
        window = context.governor.start_path(trajectory, now, join_time, previous is not None)
        success = Outcome(ErrorCode.OK, f"Performed {str(command.request)!r}.")
        repeats = range(first_repeat, first_repeat + request.motion_spec.request.repeat)
        tempo = pending.tempo.merge(plan.tempo)
        motion = ActiveMotion(command.ticket, success, obstacles, command, repeats, tempo)
        context.start_motion(motion, window)
        grips = context.grips.start_plan(command, plan, trajectory.duration, now)
        return [window, *grips, *(previous.pop_results() if previous else ())]

    def _blend_into_stop(
        self, plan: Trajectory, velocity_scale: float, join_time: float
    ) -> Trajectory | None:
        """Return None if the blend is unsafe. Less of the stop remains at the next attempt."""
        context = self._context
        context.update_obstacles()
        remainder = context.monitor.get_remaining_trajectory(join_time)
        try:
            blend = blend_trajectories(remainder, plan, context.validator, velocity_scale)
        except MotionError:
            return None
        return blend if context.governor.admit_trajectory(blend, join_time) else None

    def _has_start_moved(self, pending: PendingMotion) -> bool:
        if not pending.plan_request:
            return False
        start_positions = self._context.get_start_positions()
        drift = np.abs(start_positions - pending.plan_request.start_positions).max()
        return bool(drift > (0 if self._context.active else _MAX_START_DRIFT_RAD))
