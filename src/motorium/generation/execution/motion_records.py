"""The executor's records of a motion, before and after its trajectory is sent."""

from dataclasses import dataclass, replace
from typing import NamedTuple

from motorium.generation.execution.state_machine import ExecutionState
from motorium.generation.messages import Outcome, PlanRequest, ServoResult, TrajectoryWindow
from motorium.generation.planning.plan import Plan
from motorium.messages import UNCHANGED_TEMPO, MotionSpec, MotionStatus, TempoReport, Ticket
from motorium.scene import Obstacle


@dataclass
class PendingMotion:
    """An admitted command whose next trajectory has not been sent."""

    command: MotionSpec
    completed_repeats: int = 0
    tempo: TempoReport = UNCHANGED_TEMPO  # Of the completed repeats.
    ready_wait_start: float | None = None  # When the robot was first not ready for it.
    plan_request: PlanRequest | None = None
    plan: Plan | None = None


@dataclass
class ActiveMotion:
    """A motion whose trajectory has been sent."""

    ticket: Ticket
    outcome: Outcome  # Reported when the current trajectory ends.
    checked_obstacles: tuple[Obstacle, ...]
    command: MotionSpec | None = None  # None for live mirroring.
    repeats: range = range(0)  # Those in the current trajectory.
    tempo: TempoReport = UNCHANGED_TEMPO  # Of those, and of the completed repeats.
    is_reported: bool = False

    def pop_results(self) -> list[MotionStatus | ServoResult]:
        """Return the final status, which carries `outcome`, on the first call only."""
        if self.is_reported:
            return []
        self.is_reported = True
        if not self.command:
            return [ServoResult(*self.outcome)]
        return [replace(MotionStatus.create_final(self.command, *self.outcome), tempo=self.tempo)]


class MotionStart(NamedTuple):
    """The first window of a motion, and the state and the motions that preceded it."""

    window: TrajectoryWindow
    state: ExecutionState
    active: ActiveMotion | None
    pending: PendingMotion | None
