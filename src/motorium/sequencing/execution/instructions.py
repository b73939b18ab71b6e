"""What a plan's executor yields, and how its steps fail."""

from dataclasses import dataclass

from motorium.errors import MotoriumError
from motorium.messages import ErrorCode, ManipulationTarget, MotionRequest, MotionStatus
from motorium.sequencing.execution.manipulation_step import ObjectNotFoundError, TargetResolver


@dataclass(frozen=True, eq=False)
class StepInstruction:
    """The content of the next command. It is superseded if `target_resolver`'s result moves."""

    request: MotionRequest
    targets: tuple[ManipulationTarget, ...] = ()
    target_resolver: TargetResolver | None = None


@dataclass(frozen=True)
class GoalResult:
    """The outcome of a goal."""

    code: ErrorCode
    message: str


@dataclass(eq=False)
class StepFailedError(MotoriumError):
    """A step has failed. `PlanExecutor` retries it, or converts this to a `GoalResult`."""

    code: ErrorCode
    message: str

    def __str__(self) -> str:
        return self.message


def get_error_code(error: MotoriumError) -> ErrorCode:
    """Return the code with which `error` ends a goal."""
    if isinstance(error, StepFailedError):
        return error.code
    return ErrorCode.NO_OBJECT if isinstance(error, ObjectNotFoundError) else ErrorCode.REFUSED


def check_status(status: MotionStatus | None) -> MotionStatus:
    """Return `status` if it reports success, else raise `StepFailedError`."""
    assert status, "Only an instruction with a target resolver can be superseded."
    if status.error_code is not ErrorCode.OK:
        raise StepFailedError(status.error_code, status.message)
    return status
