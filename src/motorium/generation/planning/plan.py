"""The planner's result, and what it says about a gesture's tempo and hands."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from motorium.messages import UNCHANGED_TEMPO, Grip, MotionSpec, TempoReport
from motorium.robot.model import Robot
from motorium.robot.trajectory import Trajectory
from motorium.utils.array_math import FloatArray

_MIN_REPORTED_CHANGE = 0.05  # Of the duration or the travel. Less is not noticeable.


@dataclass(frozen=True, eq=False)
class Plan(Trajectory):
    """A validated trajectory, with the effect of the limits on it.

    Attributes:
        grips: The commands that open and close empty hands, each with its time in seconds.
        approach_duration: Seconds from the start until the action's first pose.
    """

    tempo: TempoReport = UNCHANGED_TEMPO
    grips: tuple[tuple[float, Grip], ...] = ()
    approach_duration: float = 0.0


class TimedPath(NamedTuple):
    """A trajectory, the time at which it passes each sample of its path, and what limited it."""

    trajectory: Trajectory
    sample_times: FloatArray
    limiting_joint: int
    is_shrunk: bool


def report_tempo(
    robot: Robot, rollout: FloatArray, timed: TimedPath, cycle_times: FloatArray, period_s: float
) -> TempoReport:
    """Compare the requested `rollout`, whose samples are `period_s` apart, with its plan.

    Args:
        cycle_times: The planned time of each sample, shape (repeat_count, len(rollout)).
    """
    requested_s = period_s * (len(rollout) - 1) * len(cycle_times)
    added_s = max(float(np.ptp(cycle_times, axis=1).sum()) - requested_s, 0.0)
    if added_s >= _MIN_REPORTED_CHANGE * requested_s:
        return TempoReport(requested_s, added_s, robot.joint_names[timed.limiting_joint])
    if timed.is_shrunk:
        paths = timed.trajectory.sample(cycle_times[0])[0], rollout
        planned, requested = np.abs(np.diff(paths, axis=1)).sum(axis=1)
        joint = (requested - planned).argmax()
        if planned[joint] < (1 - _MIN_REPORTED_CHANGE) * requested[joint]:
            amplitude = float(planned[joint] / requested[joint])
            return TempoReport(requested_s, added_s, robot.joint_names[joint], amplitude)
    return TempoReport(requested_s, added_s)


def schedule_grips(
    motion_spec: MotionSpec, cycle_times: FloatArray
) -> tuple[tuple[float, Grip], ...]:
    """Return each change of the hands, which start open, in the blend's main action."""
    shares = [component.share for component in motion_spec.request.blend]
    action = motion_spec.actions[int(np.argmax(shares))]
    take_times = np.linspace(0, np.ptp(action.takes[0].times), cycle_times.shape[1])
    changes, closed_hands = [], set[str]()
    for times in cycle_times:
        for take_time, grip in zip(action.grip_times, action.grips, strict=True):
            if grip.closed != (grip.hand in closed_hands):
                closed_hands ^= {grip.hand}
                changes.append((float(np.interp(take_time, take_times, times)), grip))
    return tuple(changes)
