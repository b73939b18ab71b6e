"""Messages that pass only between the generation stage and its host."""

import math
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from motorium.errors import MotoriumError
from motorium.generation.planning.plan import Plan
from motorium.messages import ErrorCode, JointState, MotionSpec
from motorium.robot.trajectory import Trajectory
from motorium.scene import Obstacle
from motorium.utils.array_math import FloatArray

_MIN_SEGMENT_DURATION_S = 0.001  # One cycle of a fast controller.


@dataclass(frozen=True, eq=False)
class PlanRequest:
    """A motion to plan from rest, for a robot at `base_pose` (x, y, heading) among `obstacles`."""

    motion_spec: MotionSpec
    start_positions: FloatArray
    velocity_scale: float
    obstacles: tuple[Obstacle, ...]
    base_pose: FloatArray


@dataclass(frozen=True, eq=False)
class PlanResult:
    """The trajectory for `request`, or the error that prevented one."""

    request: PlanRequest
    outcome: Plan | MotoriumError


@dataclass(frozen=True, eq=False)
class TrajectoryWindow(Trajectory):
    """The part of a motion that replaces the controllers' trajectory. It ends at rest.

    Attributes:
        start_time: Time zero, on the robot's clock.
        motion: The whole motion that this window starts. None for a renewal, which continues the
            previous window unchanged.
        join_delay_s: Until then, the window repeats what the controllers were already sent. It
            causes no step if it arrives within that time.
        send_timeout_s: A host that has not sent the window this long after `now` retracts it.
        is_braking: The window is the fastest stop, so it needs no renewal and no exact timing.
    """

    start_time: float
    motion: Trajectory | None
    join_delay_s: float = 0.0
    send_timeout_s: float = math.inf
    is_braking: bool = False

    @classmethod
    def from_trajectory(
        cls, source: Trajectory, start_time: float, motion: Trajectory | None
    ) -> Self:
        """Build a window with the points of `source`."""
        points = source.times, source.positions, source.velocities
        return cls(source.joint_names, *points, start_time, motion)

    def extend_back(self, previous: Self, start_time: float) -> Self:
        """Return a copy from an earlier `start_time` on, which first follows `previous`."""
        lead_s = self.start_time - start_time
        if lead_s < _MIN_SEGMENT_DURATION_S:
            return self
        prefix = previous.trim_start(start_time - previous.start_time)
        prefix = prefix.select_points(prefix.times <= lead_s - _MIN_SEGMENT_DURATION_S)
        return replace(
            self,
            times=np.append(prefix.times, lead_s + self.times),
            positions=np.vstack([prefix.positions, self.positions]),
            velocities=np.vstack([prefix.velocities, self.velocities]),
            start_time=start_time,
            join_delay_s=self.join_delay_s + lead_s,
        )


class QueuedJointState(NamedTuple):
    """A joint state that has waited in a queue for `age_s` since its receipt."""

    state: JointState
    age_s: float


@dataclass(frozen=True)
class ControllerStatus:
    """The topics that no controller serves, and any fault or conflict of another node."""

    unsubscribed_topics: tuple[str, ...]
    fault_message: str | None = None
    base_error: str | None = None  # Why the base would not receive its commands.
    can_command_step: bool = False  # Nothing limits the step that a late window causes.
    delivery_delays_s: tuple[float, ...] = ()  # Of the windows since the last status.


@dataclass(frozen=True)
class ServoResult:
    """The end of a period of live mirroring. It belongs to no goal, so the host only logs it."""

    error_code: ErrorCode
    message: str


class Outcome(NamedTuple):
    """How a motion or a command ends."""

    error_code: ErrorCode
    message: str
