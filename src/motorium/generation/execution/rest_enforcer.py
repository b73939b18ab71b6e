"""Braking of joints that move although no motion is active."""

import math

from motorium.generation.execution.execution_context import ExecutionContext
from motorium.generation.execution.standstill_monitor import StandstillMonitor
from motorium.generation.messages import TrajectoryWindow
from motorium.generation.safety.braking import brake_from_state

_BRAKING_CHECK_DURATION_S = 3.0  # Controllers subscribe best-effort, so they may miss a stop.


class RestEnforcer:
    """Brakes from the measured state after a stop that was missed, or that found no motion."""

    def __init__(self, context: ExecutionContext) -> None:
        self._context = context
        self._braking_end_time = -math.inf
        self.standstill_monitor = StandstillMonitor(context.joints)

    def record_motion_end(self, now: float, is_stop: bool) -> None:
        """Record that the active motion has ended. Only a stop is not verified by then."""
        self._braking_end_time = now if is_stop else -math.inf

    def repeat_missed_stop(self, now: float) -> list[TrajectoryWindow]:
        """Brake if the joints have left the trajectory of a recent stop."""
        context = self._context
        is_recent = now < self._braking_end_time + _BRAKING_CHECK_DURATION_S
        if context.active or not is_recent or context.joints.find_error(now):
            return []
        context.monitor.update_tracking_error()
        return [self._brake(now, is_moving=True)] if context.monitor.tracking_error else []

    def enforce_standstill(self, now: float) -> list[TrajectoryWindow]:
        """Brake if the joints move although a stop forbids it."""
        context, standstill = self._context, self.standstill_monitor
        if context.active:
            standstill.end_monitoring()
        if not standstill.is_monitoring(now) or context.joints.find_error(now):
            return []
        standstill.update_reference(now)
        if context.is_at_rest() and not standstill.has_moved():
            return []
        standstill.end_monitoring()
        window = self._brake(now, is_moving=False)
        self._braking_end_time = now + window.duration
        return [window]

    def _brake(self, now: float, is_moving: bool) -> TrajectoryWindow:
        """Start a stop at once, from the measured state extrapolated to `now`."""
        joints = self._context.joints
        age_s = joints.get_robot_time(now) - joints.get_time_range()[1]
        positions = joints.positions + joints.velocities * age_s
        trajectory = brake_from_state(positions, joints.velocities, self._context.robot)
        return self._context.monitor.start_window(
            trajectory, now, now, trajectory, is_moving, is_braking=True
        )
