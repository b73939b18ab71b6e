"""The measured joint state, and the robot's clock."""

import math

import numpy as np

from motorium.generation.execution.stall_detector import StallDetector
from motorium.messages import JointState
from motorium.robot.model import Robot
from motorium.utils.array_math import BoolArray, FloatArray, IndexArray
from motorium.utils.clock_offset import ClockOffsetEstimator

_MAX_JUMP_RAD = 0.5  # Beyond twice the speed limit. A larger change of position is an outlier.
_CLOCK_RESET_THRESHOLD_S = 0.5  # A stamp that goes back further indicates a simulation reset.
_CLOCK_TOLERANCE_S = 0.25  # Above the jitter of delivery. A larger offset is another clock's.
_POSITION_NOISE_RAD = 0.005  # A smaller change of position gives no velocity estimate.
_MIN_DIFFERENCE_PERIOD_S = 0.03  # Over less time, jitter dominates a velocity estimate.


class JointStateMonitor:
    """The latest measurement of each joint, from any number of publishers, and the robot's clock.

    That clock is the joint states' stamps, so a simulation may run slowly or pause, and no node
    needs `/clock`. For a driver that leaves its stamps at zero, it is the time of receipt. Only the
    first joint sets it, so that it does not alternate between publishers.

    Attributes:
        timeout_s: The time since receipt after which a measurement is stale.
        stall_detector: Extends that timeout after a stall of this process.
    """

    def __init__(self, robot: Robot) -> None:
        joint_count = len(robot.joint_names)
        self.timeout_s = robot.profile.tolerances.joint_state_timeout
        self.stall_detector = StallDetector()
        self._indices = {name: index for index, name in enumerate(robot.joint_names)}
        self._max_speed = robot.max_speed
        self._receive_times, self._stamps = np.full(joint_count, -math.inf), np.zeros(joint_count)
        self._clock, self._clock_offsets_s = ClockOffsetEstimator(), np.zeros(joint_count)
        self._unconfirmed_offsets_s = np.full(joint_count, math.inf)
        self._difference_start_times = np.full(joint_count, -math.inf)
        self._difference_start_positions = np.zeros(joint_count)
        self.positions, self.velocities = np.zeros(joint_count), np.zeros(joint_count)

    @property
    def clock_update_time(self) -> float:
        """The time of receipt of the measurement that set the robot's clock."""
        return float(self._receive_times[0])

    def update(self, state: JointState, now: float) -> None:
        """Store the measurements that are of known joints, finite, new and physically plausible.

        A repeated stamp indicates a frozen driver. A jump in position is accepted only if the
        previous measurement is stale, or if the clock went back too, as in a simulation reset.
        A jump of the clock is accepted once a second message confirms it.
        """
        if len(state.positions) != len(state.joint_names):
            return
        indices = np.array([self._indices.get(name, -1) for name in state.joint_names], np.intp)
        ages, stamp_steps = now - self._receive_times[indices], state.stamp - self._stamps[indices]
        max_change = _MAX_JUMP_RAD + 2 * self._max_speed[indices] * np.maximum(ages, stamp_steps)
        is_plausible = np.abs(state.positions - self.positions[indices]) < max_change
        is_plausible |= (ages > self.timeout_s) | (stamp_steps < -_CLOCK_RESET_THRESHOLD_S)
        is_new = (stamp_steps != 0) | (not state.stamp)
        is_valid = (indices >= 0) & np.isfinite(state.positions) & is_new & is_plausible
        offset_s = state.stamp - now if state.stamp else 0.0
        is_valid[is_valid] = self._confirm_clock_offset(indices[is_valid], offset_s, now)
        if not is_valid.any():
            return
        indices = indices[is_valid]
        self.positions[indices] = state.positions[is_valid]
        self._receive_times[indices], self._stamps[indices] = now, state.stamp
        has_velocities = len(state.velocities) == len(is_valid)
        velocities = state.velocities[is_valid] if has_velocities else np.full(1, np.nan)
        if not (is_reported := np.isfinite(velocities)).all():
            estimates = self._update_velocity_estimates(indices, state.stamp or now)
            velocities = np.where(is_reported, velocities, estimates)
        self.velocities[indices] = velocities
        self._clock_offsets_s[indices] = offset_s
        if 0 in indices:
            self._clock.record_stamp(state.stamp or now, now)

    def get_robot_time(self, now: float) -> float:
        """Convert the monotonic time `now` to the robot's clock."""
        return now + self._clock.offset_s

    def get_time_range(self) -> tuple[float, float]:
        """Return the robot's time at the oldest and at the newest measurement."""
        times = self._receive_times + self._clock_offsets_s[0]
        return times.min(), times.max()

    def get_stale_joints(self, now: float) -> list[str]:
        """Return the names of the joints that have no measurement within `timeout_s`."""
        timeout_s = self.stall_detector.extend_timeout(self.timeout_s, now)
        if now - self._receive_times.min() <= timeout_s:
            return []
        is_stale = now - self._receive_times > timeout_s
        return [name for name, index in self._indices.items() if is_stale[index]]

    def find_error(self, now: float) -> str | None:
        """Describe why the measurements cannot be used, or return None."""
        if stale := self.get_stale_joints(now):
            subject = "any joint" if len(stale) == len(self.positions) else ", ".join(stale)
            return f"No fresh state of {subject} (joint_state_timeout {self.timeout_s:g} s)."
        offsets_s, names = self._clock_offsets_s, list(self._indices)
        stamped = np.flatnonzero(self._stamps)
        if stamped.size and (spread_s := np.ptp(offsets_s[stamped])) > _CLOCK_TOLERANCE_S:
            earliest, *_, latest = stamped[offsets_s[stamped].argsort()]
            return (
                f"The states of {names[earliest]!r} and {names[latest]!r} are stamped on different"
                f" clocks: offset {spread_s:.2f} s > {_CLOCK_TOLERANCE_S:g} s."
            )
        return None

    def _confirm_clock_offset(self, indices: IndexArray, offset_s: float, now: float) -> BoolArray:
        """Return for which joints `offset_s` continues the clock, or confirms its jump."""
        timeout_s = self.stall_detector.extend_timeout(self.timeout_s, now)
        is_confirmed = now - self._receive_times[indices] > timeout_s
        for known_offsets_s in (self._clock_offsets_s, self._unconfirmed_offsets_s):
            is_confirmed |= np.abs(offset_s - known_offsets_s[indices]) <= _CLOCK_TOLERANCE_S
        self._unconfirmed_offsets_s[indices] = offset_s
        return is_confirmed

    def _update_velocity_estimates(self, indices: IndexArray, time: float) -> FloatArray:
        """Return finite differences of the joints at `indices`, which were measured at `time`."""
        periods_s = time - self._difference_start_times[indices]
        changes = self.positions[indices] - self._difference_start_positions[indices]
        is_due = np.abs(periods_s) >= _MIN_DIFFERENCE_PERIOD_S
        self._difference_start_times[indices[is_due]] = time
        self._difference_start_positions[indices[is_due]] = self.positions[indices[is_due]]
        is_moving = (np.abs(changes) > _POSITION_NOISE_RAD) & (periods_s > 0)
        estimates = is_moving * changes / np.maximum(periods_s, _MIN_DIFFERENCE_PERIOD_S)
        return np.where(is_due, estimates, self.velocities[indices])
