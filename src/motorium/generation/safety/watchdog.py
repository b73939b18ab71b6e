"""The watchdog: whether a motion in progress must stop, and the trajectory that stops it."""

from dataclasses import dataclass

from motorium.generation.execution.state_machine import ExecutionState
from motorium.generation.execution.trajectory_monitor import TrajectoryMonitor
from motorium.generation.messages import Outcome
from motorium.generation.safety.braking import brake_along_path, brake_from_state
from motorium.generation.safety.motion_interlock import MotionInterlock
from motorium.generation.safety.trajectory_validator import TrajectoryValidator
from motorium.messages import ErrorCode, Ticket
from motorium.robot.continuous_collision import find_first_collision
from motorium.robot.model import Robot
from motorium.robot.trajectory import Trajectory


@dataclass(frozen=True)
class MotionWatchdog:
    """Checks a motion against its tolerances, the obstacles and the interlock. Changes nothing."""

    robot: Robot
    monitor: TrajectoryMonitor
    interlock: MotionInterlock
    validator: TrajectoryValidator

    def find_stop_condition(
        self, ticket: Ticket, unchecked_path: Trajectory | None, now: float
    ) -> tuple[ExecutionState, Outcome] | None:
        """Return the most severe stopping state that applies and its cause, or None.

        Args:
            unchecked_path: The remaining path, if the obstacles have changed since its validation.
        """
        if message := self.monitor.tracking_error:
            return ExecutionState.TRACKING_FAULT, Outcome(ErrorCode.TRACKING_ERROR, message)
        if unchecked_path and (obstruction := self.find_obstruction(unchecked_path)):
            return ExecutionState.BRAKING, obstruction
        invalidation = self.interlock.find_invalidation(ticket)
        if invalidation and invalidation.error_code is not ErrorCode.PREEMPTED:
            return ExecutionState.BRAKING, invalidation
        if timeout := self.interlock.find_timeout(now):
            return ExecutionState.BRAKING, timeout
        return (ExecutionState.DECELERATING, invalidation) if invalidation else None

    def find_obstruction(self, trajectory: Trajectory) -> Outcome | None:
        """Return a refusal if `trajectory` is in collision among the validator's obstacles."""
        if links := find_first_collision(self.validator.collision_checker, trajectory):
            message = "The obstacles changed: the trajectory brings {} into collision with {}."
            return Outcome(ErrorCode.REFUSED, message.format(*links))
        return None

    def compute_stop_trajectory(self, state: ExecutionState, remainder: Trajectory) -> Trajectory:
        """Compute the trajectory for the stopping `state`, from the start of `remainder`."""
        if state is ExecutionState.TRACKING_FAULT:
            return brake_from_state(remainder.positions[0], remainder.velocities[0], self.robot)
        smooth_stop = state is ExecutionState.DECELERATING
        return brake_along_path(remainder, self.robot, smooth_stop)
