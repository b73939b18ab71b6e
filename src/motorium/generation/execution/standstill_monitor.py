"""Standstill monitoring after a stop that found no motion of this gate to brake."""

import math

import numpy as np

from motorium.generation.execution.joint_state_monitor import JointStateMonitor
from motorium.utils.array_math import FloatArray

_STANDSTILL_TOLERANCE_RAD = 0.01  # Above the noise of a measured position.
_MIN_MONITORING_DURATION_S = 3.0  # An enable right after the stop must not hide a slow motion.


class StandstillMonitor:
    """Detects from the positions alone that a controller still executes an unknown trajectory.

    That trajectory may be slow, or in a pause. An unconditional hold command would end it too, but
    would lower a joint under load by its steady-state error.
    """

    def __init__(self, joint_monitor: JointStateMonitor) -> None:
        self._joints = joint_monitor
        self._reference_positions: FloatArray | None = None
        self._start_time = self._end_time = -math.inf

    def start_monitoring(self, now: float) -> None:
        """Require a standstill from `now`. A repeated call keeps the reference positions."""
        if not self.is_monitoring(now):
            self._reference_positions = None
        self._start_time, self._end_time = now, math.inf
        self.update_reference(now)

    def schedule_end(self) -> None:
        """End the monitoring as soon as it has lasted _MIN_MONITORING_DURATION_S."""
        self._end_time = min(self._end_time, self._start_time + _MIN_MONITORING_DURATION_S)

    def end_monitoring(self) -> None:
        """End the monitoring now, because a new trajectory replaces the unknown one."""
        self._end_time = -math.inf

    def update_reference(self, now: float) -> None:
        """Store the first valid measurement after the stop as the reference positions."""
        if self._reference_positions is None and not self._joints.find_error(now):
            self._reference_positions = self._joints.positions.copy()

    def is_monitoring(self, now: float) -> bool:
        """Return whether a standstill is required at `now`."""
        return now < self._end_time

    def has_moved(self) -> bool:
        """Return whether a joint has left its reference position."""
        if self._reference_positions is None:
            return False
        displacement = np.abs(self._joints.positions - self._reference_positions).max()
        return bool(displacement > _STANDSTILL_TOLERANCE_RAD)
