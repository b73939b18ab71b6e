"""The command protocol of one goal: tickets, retransmission, status and timeouts."""

from dataclasses import replace

from motorium.messages import ErrorCode, MotionCommand, MotionStatus, Ticket, WorldState
from motorium.parameters import timeouts
from motorium.sequencing.execution.instructions import GoalResult
from motorium.sequencing.execution.plan_executor import PlanExecutor

_SETTLING_TIME_S = 0.03  # A world state that arrives sooner after a motion may predate its end.


class CommandDispatcher:
    """Issues an executor's instructions as commands, and tracks each until its final status.

    The argument `now` is the time of receipt, in seconds.

    Attributes:
        ticket: The ticket of the last command. Before the first, only its goal ID is valid.
        is_command_active: Whether the last command is in progress. If not, the next one is due.
    """

    def __init__(self, ticket: Ticket, priority: float, executor: PlanExecutor, now: float) -> None:
        self.ticket = ticket
        self.priority = priority
        self.executor = executor
        self._has_started = self.is_command_active = False
        self._final_status: MotionStatus | None = None
        self._unacknowledged: MotionCommand | None = None
        self._last_activity_time = self._last_send_time = now

    def dispatch_next_command(self, epoch: int, now: float) -> MotionCommand | GoalResult:
        """Return the next command, which supersedes an active one, or the goal's result."""
        instruction = self.executor.advance(None if self.is_command_active else self._final_status)
        if isinstance(instruction, GoalResult):
            return instruction
        # A goal keeps its first epoch, so that a stop between two of its commands is not missed.
        if self._has_started:
            self.ticket = replace(self.ticket, step=self.ticket.step + 1)
        else:
            self.ticket = replace(self.ticket, epoch=epoch)
        self._has_started = self.is_command_active = True
        self._last_activity_time = self._last_send_time = now
        self._unacknowledged = MotionCommand(self.ticket, instruction.request, instruction.targets)
        return self._unacknowledged

    def on_status(self, status: MotionStatus, now: float) -> None:
        """Record a status of the active command, which acknowledges it unless `translating`."""
        self._last_activity_time = now
        if not status.translating:
            self._unacknowledged = None
        if status.done:
            self.is_command_active = False
            self._final_status = status

    def build_progress_status(self, command_status: MotionStatus) -> MotionStatus:
        """Build the goal's status from that of its active command, which may say why it waits."""
        return MotionStatus(
            self.ticket,
            str(self.executor.request),
            self.executor.compute_progress(command_status.progress),
            message=command_status.message or self.executor.step_description,
            steps=self.executor.step_names,
            step=self.executor.step_index,
        )

    def build_final_status(self, code: ErrorCode, message: str) -> MotionStatus:
        """Build the status that ends the goal."""
        command = MotionCommand(self.ticket, self.executor.request)
        return replace(MotionStatus.create_final(command, code, message), tempo=self.executor.tempo)

    def poll_retransmissions(self, now: float) -> list[MotionCommand]:
        """Return the unacknowledged command if it is due again, and restart that period."""
        is_due = now - self._last_send_time > timeouts.COMMAND_RETRANSMIT_PERIOD_S
        if not self._unacknowledged or not is_due:
            return []
        self._last_send_time = now
        return [self._unacknowledged]

    def get_timeout_error(self, now: float) -> str:
        """Return a message that names the stage that has timed out, or "" if none has."""
        if self.is_command_active and not self._unacknowledged:
            stage, timeout_s = "generation", timeouts.STATUS_TIMEOUT_S
        else:
            stage, timeout_s = "translation or generation", timeouts.COMMAND_TIMEOUT_S
        if now - self._last_activity_time > timeout_s:
            return f"Timed out after {timeout_s:g} s waiting for a status from the {stage} stage."
        return ""

    def set_world_state(self, world_state: WorldState | None, receipt_time: float) -> None:
        """Pass `world_state` to the executor, or None if it may predate the last motion's end."""
        is_current = receipt_time >= self._last_activity_time + _SETTLING_TIME_S
        self.executor.world_state = world_state if is_current else None

    def is_ready(self, now: float) -> bool:
        """Return whether the executor has a world state, needs none, or has waited too long.

        A goal also waits for its targets before it starts, since a detector misses some frames.
        """
        has_timed_out = now - self._last_activity_time > timeouts.WORLD_STATE_TIMEOUT_S
        has_world_state = self.executor.world_state is not None and (
            self._has_started or self.executor.are_targets_detected()
        )
        return has_world_state or not self.executor.needs_world_state or has_timed_out
