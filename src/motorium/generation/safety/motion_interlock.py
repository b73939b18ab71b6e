"""The interlock that decides which commands may move the robot."""

import math

from motorium.generation.execution.joint_state_monitor import JointStateMonitor
from motorium.generation.messages import Outcome
from motorium.messages import ErrorCode, Heartbeat, Ticket
from motorium.parameters.timeouts import HEARTBEAT_PERIOD_S, HEARTBEAT_TIMEOUT_S

DISABLED_MESSAGE = "The robot is disabled; call the enable service."

_SERVO_STEP_INDEX = -1  # Before the first step of the next goal, which therefore preempts it.
# After a heartbeat timeout, a delayed heartbeat may still revoke a goal during this time.
_HEARTBEAT_RECOVERY_S = 1.5 * HEARTBEAT_PERIOD_S


class MotionInterlock:
    """Tracks stops, revoked goals and input timeouts. The `find_` methods change nothing.

    Attributes:
        epoch: Incremented by each stop. Its initial value must differ from any earlier run's.
        unsubscribed_topics: The topics that no controller serves. While there is one, no
            motion may start, since a trajectory is validated only for all joints together.
        scene_error: Why the obstacles are incomplete, which forbids any motion. Empty if none.
        fault_message: Describes another node that makes any motion unsafe, if there is one.
        base_error: Why the base would not receive its commands, which forbids a route.
    """

    def __init__(self, joint_monitor: JointStateMonitor, enabled: bool, epoch: int) -> None:
        self.enabled, self.epoch = enabled, epoch
        self.unsubscribed_topics: tuple[str, ...] = ()
        self.scene_error = ""
        self.fault_message: str | None = None
        self.base_error: str | None = None
        self._joints = joint_monitor
        self._heartbeat = Heartbeat(0)
        self._last_admitted = Ticket(0, 0, epoch)
        self._last_heartbeat_time = self._recovery_end_time = -math.inf

    def stop(self) -> None:
        """Invalidate every command in flight, and reject new ones until enabled."""
        self.enabled = False
        self.epoch += 1

    def on_heartbeat(self, heartbeat: Heartbeat, now: float, is_busy: bool) -> None:
        """Store `heartbeat`. While `is_busy`, an outdated one cannot undo a revocation."""
        if HEARTBEAT_TIMEOUT_S < now - self._last_heartbeat_time < math.inf:
            self._recovery_end_time = now + _HEARTBEAT_RECOVERY_S
        self._last_heartbeat_time = now
        if heartbeat.last_revoked_goal >= self._heartbeat.last_revoked_goal or not is_busy:
            self._heartbeat = heartbeat

    def admit_command(self, ticket: Ticket) -> None:
        """Preempt all earlier commands with one for which `find_rejection` returned None."""
        self._last_admitted = ticket
        if ticket.goal - 1 > self._heartbeat.last_revoked_goal:
            self._heartbeat = Heartbeat(ticket.goal - 1, preempted=True)

    def is_duplicate(self, ticket: Ticket) -> bool:
        """Return whether this command was already admitted, and is still valid."""
        return ticket == self._last_admitted and not self.find_invalidation(ticket)

    def find_servo_ticket(self) -> Ticket | None:
        """Return the ticket that authorizes live mirroring, or None if that is not allowed."""
        ticket = Ticket(self._heartbeat.last_revoked_goal + 1, _SERVO_STEP_INDEX, self.epoch)
        is_allowed = self._heartbeat.follow_enabled and not self.find_rejection(ticket)
        return ticket if is_allowed else None

    def find_rejection(self, ticket: Ticket) -> Outcome | None:
        """Return why a new command must not be admitted, or None."""
        if not self.enabled:
            return Outcome(ErrorCode.DISABLED, DISABLED_MESSAGE)
        return self.find_invalidation(ticket)

    def find_invalidation(self, ticket: Ticket) -> Outcome | None:
        """Return the outcome of a command that was stopped, canceled or preempted, else None."""
        if ticket.epoch != self.epoch:
            return Outcome(ErrorCode.STOPPED, "Stopped.")
        is_revoked = ticket.goal <= self._heartbeat.last_revoked_goal
        if is_revoked and not self._heartbeat.preempted:
            return Outcome(ErrorCode.CANCELLED, "Cancelled.")
        latest = self._last_admitted
        if is_revoked or (ticket.goal == latest.goal and ticket.step < latest.step):
            return Outcome(ErrorCode.PREEMPTED, "Preempted.")
        return None

    def find_connection_error(self, now: float) -> str | None:
        """Describe a conflict, unusable joint states or unsubscribed controller topics, if any."""
        if message := self.fault_message or self._joints.find_error(now):
            return message
        if self.unsubscribed_topics:
            return f"No controller subscribes to {', '.join(self.unsubscribed_topics)}."
        return None

    def find_timeout(self, now: float) -> Outcome | None:
        """Return the outcome for a connection error, a late heartbeat or a scene error, or None."""
        if message := self.find_connection_error(now):
            return Outcome(ErrorCode.NO_JOINT_STATES, message)
        if now - self._last_heartbeat_time > HEARTBEAT_TIMEOUT_S or now < self._recovery_end_time:
            message = f"No heartbeat from the sequencing stage within {HEARTBEAT_TIMEOUT_S:g} s."
            return Outcome(ErrorCode.TIMEOUT, message)
        return Outcome(ErrorCode.REFUSED, self.scene_error) if self.scene_error else None
