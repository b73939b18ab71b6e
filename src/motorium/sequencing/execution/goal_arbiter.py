"""Arbitration between user goals, responses and imitation."""

import math
from dataclasses import replace

from motorium.errors import MotoriumError
from motorium.memory import Memory, PlanStep, ResponseRule
from motorium.messages import (
    ActionEvent,
    ErrorCode,
    GateState,
    Heartbeat,
    MotionCommand,
    MotionRequest,
    MotionStatus,
    Share,
    Ticket,
    WorldState,
)
from motorium.sequencing.execution.command_dispatcher import CommandDispatcher
from motorium.sequencing.execution.goal_queue import IMITATION_PRIORITY, GoalQueue, QueuedGoal
from motorium.sequencing.execution.instructions import GoalResult
from motorium.sequencing.execution.plan_executor import PlanExecutor

_USER_PRIORITY = math.inf  # Above the priority of any response. A user's goal is never queued.

type ArbiterOutput = MotionCommand | Heartbeat | MotionStatus


class GoalArbiter:
    """Runs one goal at a time: a user's goal, else a response by priority, else an imitation.

    A higher priority preempts a lower one, and a stop ends all goals. Every goal gets exactly one
    final status. Methods take the time of receipt in seconds and return the messages to publish.

    Args:
        first_goal_id: ID of the first goal, greater than those of any earlier run.
        queue_length: Maximum number of waiting responses and imitations.
        queue_timeout_s: Maximum time that each of them may wait.

    Attributes:
        memory: The latest revision. An active goal keeps the revision that it started with.
        next_goal_id: The ID that the next goal will get.
        imitation_enabled: Whether recognized actions are performed.
        following_enabled: Whether the robot follows the person's pose while it is idle.
        mirroring_enabled: Whether imitation and following swap left and right.
        is_paused: Whether responses and imitation are deferred, as they are during teaching.
    """

    def __init__(self, first_goal_id: int, queue_length: int, queue_timeout_s: float) -> None:
        self.memory = Memory()
        self.imitation_enabled = self.following_enabled = self.mirroring_enabled = False
        self.is_paused = False
        self.next_goal_id = first_goal_id
        self._heartbeat = Heartbeat(first_goal_id - 1)
        self._queue = GoalQueue(queue_length, queue_timeout_s)
        self._gate: GateState | None = None
        self._goal: CommandDispatcher | None = None
        self._last_executor: PlanExecutor | None = None
        self._world_state: WorldState | None = None
        self._world_state_time = -math.inf

    @property
    def is_idle(self) -> bool:
        """Whether no goal is active or queued."""
        return not (self._goal or self._queue)

    @property
    def heartbeat(self) -> Heartbeat:
        """The liveness message, which also revokes goals and enables following."""
        if self._goal and self._goal.executor.needs_world_state:
            return replace(self._heartbeat, needs_world_state=True)
        if self.following_enabled and self.is_idle and not self.is_paused:
            return replace(self._heartbeat, follow_enabled=True, mirror=self.mirroring_enabled)
        return self._heartbeat

    def submit_goal(self, request: MotionRequest, now: float) -> list[ArbiterOutput]:
        """Start a user's goal, preempting the active goal and clearing the queue."""
        self._queue.clear()
        return self._start_goal(request, None, _USER_PRIORITY, now) + self.advance(now)

    def cancel_goal(self, goal_id: int) -> list[ArbiterOutput]:
        """Revoke a goal. If a command is active, the final status follows once the robot stops."""
        if not self._goal or self._goal.ticket.goal != goal_id:
            return []
        if not self._goal.is_command_active:
            return self._end_goal(ErrorCode.CANCELLED, "Cancelled.")
        self._heartbeat = Heartbeat(goal_id)
        return [self.heartbeat]

    def on_event(self, event: ActionEvent, now: float) -> list[ArbiterOutput]:
        """Queue the imitation of a recognized action that has no response, if that is enabled."""
        if self.imitation_enabled and event.kind == "action":
            self._enqueue_goal(QueuedGoal(IMITATION_PRIORITY, now, PlanStep.from_event(event)))
        return self.advance(now)

    def on_response(
        self, response: ResponseRule, now: float, trigger: ActionEvent | None = None
    ) -> list[ArbiterOutput]:
        """Queue a response to the event `trigger`, or without one to a change of state."""
        self._enqueue_goal(QueuedGoal(response.priority, now, response.step, trigger))
        return self.advance(now)

    def preplan_reaction(self, action: str, response: ResponseRule | None) -> list[ArbiterOutput]:
        """Return a tentative command that plans the reaction to the pending `action`, if any."""
        # Queued goals would run first and change the start pose.
        if not self._gate or self.is_paused or self._queue:
            return []
        if response:
            request = self._build_request(response.step, response.priority)
        elif self.imitation_enabled and action in self.memory.actions:
            request = self._build_request(PlanStep(action), IMITATION_PRIORITY)
        else:
            return []
        executor = PlanExecutor(self.memory, request)
        if executor.needs_world_state or isinstance(first := executor.advance(None), GoalResult):
            return []
        return [MotionCommand(Ticket(0, 0, 0, tentative=True), first.request)]

    def on_gate_state(self, gate: GateState, now: float) -> list[ArbiterOutput]:
        """Record the gate state. Any change of its epoch after the first state is a stop.

        No command is sent before the first state, which shows that generation is connected.
        """
        was_stopped = self._gate is not None and self._gate.epoch != gate.epoch
        self._gate = gate
        if was_stopped:
            self._queue.clear()
            # Generation ends an active command. A goal without one must not adopt the new epoch.
            if self._goal and not self._goal.is_command_active:
                message = self._goal.executor.format_step_message("Stopped.")
                return self._end_goal(ErrorCode.STOPPED, message)
        return self.advance(now)

    def on_world_state(self, world_state: WorldState, now: float) -> list[ArbiterOutput]:
        """Record the world state, and retarget the active command if its target has moved."""
        self._world_state, self._world_state_time = world_state, now
        if (goal := self._goal) and goal.is_command_active and not self._is_revoked(goal):
            goal.executor.world_state = world_state
            if goal.executor.has_target_moved():
                return self._dispatch_command(goal, now)
        return self.advance(now)

    def on_status(self, status: MotionStatus, now: float) -> list[ArbiterOutput]:
        """Handle a command status from translation or generation."""
        goal = self._goal
        if not goal or not goal.is_command_active or goal.ticket != status.ticket:
            return []
        goal.on_status(status, now)
        if not status.done:
            return [goal.build_progress_status(status)]
        if status.error_code in (ErrorCode.STOPPED, ErrorCode.TRACKING_ERROR):
            self._queue.clear()
        if self._is_revoked(goal) and goal.executor.step_description:
            message = goal.executor.format_step_message("Cancelled.")
            return self._end_goal(ErrorCode.CANCELLED, message) + self.advance(now)
        return self.advance(now)

    def advance(self, now: float) -> list[ArbiterOutput]:
        """Apply the timeouts, start the next goal, and dispatch the command that is due."""
        if self._goal and (timeout_message := self._goal.get_timeout_error(now)):
            self._queue.clear()
            return self._end_goal(ErrorCode.TIMEOUT, timeout_message)
        self._queue.remove_expired(now, self.imitation_enabled)
        if self._gate is None:
            return []
        outputs: list[ArbiterOutput] = []
        active_priority = self._goal.priority if self._goal else None
        if not self.is_paused and (queued := self._queue.pop_goal(active_priority)):
            request = self._build_request(queued.step, queued.priority)
            outputs += self._start_goal(request, queued.step, queued.priority, now, queued.trigger)
        if goal := self._goal:
            outputs += goal.poll_retransmissions(now)
            if not goal.is_command_active:
                goal.set_world_state(self._world_state, self._world_state_time)
                if goal.is_ready(now):
                    outputs += self._dispatch_command(goal, now)
                    outputs += [] if self._goal else self.advance(now)
        return outputs

    def close(self) -> list[ArbiterOutput]:
        """End the active goal and clear the queue, at shutdown."""
        self._queue.clear()
        return self._end_goal(ErrorCode.STOPPED, "The sequencing stage is shutting down.")

    def _build_request(self, step: PlanStep, priority: float) -> MotionRequest:
        mirror = self.mirroring_enabled and priority == IMITATION_PRIORITY
        return MotionRequest((Share(step.name),), mirror=mirror, object=step.object_name)

    def _enqueue_goal(self, goal: QueuedGoal) -> None:
        if self._gate is None or self._gate.enabled:
            self._queue.push_goal(goal)

    def _is_revoked(self, goal: CommandDispatcher) -> bool:
        return goal.ticket.goal <= self._heartbeat.last_revoked_goal

    def _dispatch_command(self, goal: CommandDispatcher, now: float) -> list[ArbiterOutput]:
        assert self._gate, "No command is dispatched before the first gate state."
        output = goal.dispatch_next_command(self._gate.epoch, now)
        if isinstance(output, GoalResult):
            return self._end_goal(output.code, output.message)
        return [output]

    def _start_goal(
        self,
        request: MotionRequest,
        step: PlanStep | None,
        priority: float,
        now: float,
        trigger: ActionEvent | None = None,
    ) -> list[ArbiterOutput]:
        ticket = Ticket(self.next_goal_id, 0, 0)
        self.next_goal_id += 1
        tilting_step = self._last_executor.tilting_step if self._last_executor else None
        try:
            executor = PlanExecutor(self.memory, request, step, trigger, tilting_step)
        except MotoriumError as error:
            command = MotionCommand(ticket, request)
            return [MotionStatus.create_final(command, ErrorCode.from_error(error), str(error))]
        outputs = self._end_goal(ErrorCode.PREEMPTED, f"Preempted by goal {str(request)!r}.")
        self._goal, self._last_executor = (
            CommandDispatcher(ticket, priority, executor, now),
            executor,
        )
        return outputs

    def _end_goal(self, code: ErrorCode, message: str) -> list[ArbiterOutput]:
        goal, self._goal = self._goal, None
        if goal is None:
            return []
        if (step := goal.executor.tilting_step) and code is not ErrorCode.PREEMPTED:
            message += f" Object {step.object_name!r} may be tilted; the next goal levels it first."
        self._heartbeat = Heartbeat(goal.ticket.goal, preempted=code is ErrorCode.PREEMPTED)
        return [self.heartbeat, goal.build_final_status(code, message)]
