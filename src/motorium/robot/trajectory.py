"""Joint trajectories, with joint_trajectory_controller's interpolation and acceptance rules."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from motorium.errors import MotionError
from motorium.utils.array_math import BoolArray, FloatArray, IndexArray

_MAX_FINAL_SPEED_RAD_S = float(np.finfo(np.float32).eps)  # joint_trajectory_controller's bound.
_MIN_FIRST_POINT_TIME_S = 0.002  # An earlier first point amounts to a step in position.


@dataclass(frozen=True, eq=False)
class Trajectory:
    """The content of a JointTrajectory message.

    Attributes:
        times: Seconds from the start, shape (point_count,).
        positions: In rad, shape (point_count, joint_count).
        velocities: In rad/s, shape (point_count, joint_count), or (point_count, 0) if omitted.
            The bounds and `trim_start` require velocities.
    """

    joint_names: tuple[str, ...]
    times: FloatArray
    positions: FloatArray
    velocities: FloatArray

    @classmethod
    def from_pose(cls, joint_names: tuple[str, ...], pose: FloatArray) -> Self:
        """Build a short trajectory that holds `pose`."""
        times, positions = np.array([0, 10 * _MIN_FIRST_POINT_TIME_S]), np.array([pose, pose])
        return cls(joint_names, times, positions, np.zeros_like(positions))

    @property
    def duration(self) -> float:
        """Seconds from the start to the last point."""
        return float(self.times[-1])

    def sample(self, times: FloatArray | float) -> tuple[FloatArray, FloatArray]:
        """Return the positions and velocities at `times`, at rest outside the trajectory's span.

        Interpolation is cubic, or linear if the trajectory has no velocities.
        """
        clamped = np.minimum(np.maximum(times, self.times[0]), self.times[-1])  # Faster than clip.
        index = np.minimum(self.times.searchsorted(clamped, "right"), len(self.times) - 1) - 1
        dt = (self.times[index + 1] - self.times[index])[..., None]
        phase = (clamped - self.times[index])[..., None] / dt
        slope = (self.positions[index + 1] - self.positions[index]) / dt
        v0 = v1 = slope
        if self.velocities.size:
            v0, v1 = self.velocities[index], self.velocities[index + 1]
        quadratic, cubic = _compute_hermite_coefficients(slope, v0, v1)
        positions = self.positions[index] + dt * phase * (v0 + phase * (quadratic + phase * cubic))
        velocities = v0 + phase * (2 * quadratic + 3 * phase * cubic)
        return positions, velocities * np.equal(clamped, times)[..., None]

    def evaluate_segments(self, segments: IndexArray, times: FloatArray) -> FloatArray:
        """Return the positions of the cubics that start at the points `segments`, at `times`."""
        dt, slope, v0, v1 = self._compute_segments()
        quadratic, cubic = _compute_hermite_coefficients(slope, v0, v1)
        coefficients = np.stack([self.positions[:-1], dt * v0, dt * quadratic, dt * cubic], axis=1)
        phase = (times - self.times[segments]) / dt[segments, 0]
        powers = np.stack([np.ones_like(phase), phase, phase**2, phase**2 * phase], axis=-1)
        positions: FloatArray = (powers[..., None, :] @ coefficients[segments])[..., 0, :]
        return positions

    def compute_control_points(self) -> FloatArray:
        """Return the Bezier control points, shape (n, joint_count), which bound the positions."""
        third_dt = np.diff(self.times)[:, None] / 3
        outgoing = self.positions[:-1] + third_dt * self.velocities[:-1]
        incoming = self.positions[1:] - third_dt * self.velocities[1:]
        return np.vstack([self.positions, outgoing, incoming])

    def compute_peak_speeds(self) -> FloatArray:
        """Return a tight bound on each segment's speed, shape (point_count - 1, joint_count)."""
        _, slope, v0, v1 = self._compute_segments()
        return np.maximum(np.maximum(np.abs(v0), np.abs(v1)), np.abs(3 * slope - v0 - v1))

    def compute_peak_accelerations(self) -> FloatArray:
        """Return each segment's maximum acceleration, shape (point_count - 1, joint_count)."""
        dt, slope, v0, v1 = self._compute_segments()
        return (np.abs(v1 - v0) + 3 * np.abs(v0 + v1 - 2 * slope)) / dt

    def scale_time(self, factor: float) -> "Trajectory":
        """Return the same path with its duration multiplied by `factor`."""
        times, velocities = self.times * factor, self.velocities / factor
        return Trajectory(self.joint_names, times, self.positions, velocities)

    def append_hold(self, duration_s: float) -> "Trajectory":
        """Return a copy that holds the last point for `duration_s`."""
        rows = [*range(len(self.times)), -1]
        times = np.append(self.times, self.duration + duration_s)
        return Trajectory(self.joint_names, times, self.positions[rows], self.velocities[rows])

    def select_joints(self, joint_names: tuple[str, ...]) -> "Trajectory":
        """Return the trajectory of `joint_names`, in that order."""
        if joint_names == self.joint_names:
            return self
        columns = [self.joint_names.index(name) for name in joint_names]
        velocities = self.velocities[:, columns] if self.velocities.size else self.velocities
        return Trajectory(joint_names, self.times, self.positions[:, columns], velocities)

    def select_points(self, points: slice | BoolArray | IndexArray) -> "Trajectory":
        """Return the trajectory through `points`, at their times."""
        positions, velocities = self.positions[points], self.velocities[points]
        return Trajectory(self.joint_names, self.times[points], positions, velocities)

    def trim_start(self, elapsed_s: float) -> "Trajectory":
        """Return the remainder after `elapsed_s`, with the interpolated state at time zero."""
        position, velocity = self.sample(elapsed_s)
        remainder = self.drop_elapsed_points(elapsed_s)
        return Trajectory(
            self.joint_names,
            np.append(0, remainder.times),
            np.vstack([position, remainder.positions]),
            np.vstack([velocity, remainder.velocities]),
        )

    def drop_elapsed_points(self, elapsed_s: float = 0.0, lead_s: float = 0.0) -> "Trajectory":
        """Return the points after `elapsed_s`. The controller starts from its current state.

        Args:
            lead_s: Points that are due within this time are dropped too. The last is postponed.
        """
        lead_s = max(lead_s, _MIN_FIRST_POINT_TIME_S)
        first = int(self.times.searchsorted(elapsed_s + lead_s))
        first = min(first, len(self.times) - 1)
        times = np.maximum(self.times[first:] - elapsed_s, lead_s)
        return Trajectory(self.joint_names, times, self.positions[first:], self.velocities[first:])

    def find_rejection_reason(self, joint_names: tuple[str, ...]) -> str | None:
        """Return why a controller of `joint_names` would reject this trajectory, or None.

        These are joint_trajectory_controller's rules at its defaults, plus a check for non-finite
        values, which that controller accepts.
        """
        shape = (len(self.times), len(joint_names))
        if sorted(self.joint_names) != sorted(joint_names):
            mismatch = sorted(set(self.joint_names) ^ set(joint_names)) or "duplicates"
            return f"joint_names differ from the controller's joints by {mismatch}"
        if not len(self.times):
            return "it has no points"
        if self.positions.shape != shape or self.velocities.shape not in (shape, (shape[0], 0)):
            shapes = f"{self.positions.shape} and {self.velocities.shape}"
            return f"positions and velocities must have shape {shape}, got {shapes}"
        if not (np.isfinite(self.positions).all() and np.isfinite(self.velocities).all()):
            return "a position or velocity is not finite"
        if self.times[0] < 0 or (np.diff(self.times) <= 0).any():
            return "time_from_start must be non-negative and strictly increasing"
        if (final_speed := np.abs(self.velocities[-1]).max(initial=0)) > _MAX_FINAL_SPEED_RAD_S:
            return f"the final velocity must be zero, got {final_speed:.2g} rad/s"
        return None

    def check_acceptance(self, joint_names: tuple[str, ...], elapsed_s: float) -> None:
        """Raise MotionError if a controller rejects this trajectory `elapsed_s` after its stamp."""
        reason = self.find_rejection_reason(joint_names)
        if not reason and elapsed_s > self.duration:
            reason = f"its last point is {elapsed_s - self.duration:.3f} s in the past"
        if reason:
            raise MotionError(f"Trajectory rejected: {reason}.")

    def _compute_segments(self) -> tuple[FloatArray, FloatArray, FloatArray, FloatArray]:
        """Return each segment's duration, mean velocity, start velocity and end velocity."""
        dt = (self.times[1:] - self.times[:-1])[:, None]
        slope = (self.positions[1:] - self.positions[:-1]) / dt
        return dt, slope, self.velocities[:-1], self.velocities[1:]


def _compute_hermite_coefficients(
    slope: FloatArray, v0: FloatArray, v1: FloatArray
) -> tuple[FloatArray, FloatArray]:
    """Return the quadratic and the cubic coefficient in a segment's phase, per second."""
    cubic = v0 + v1 - 2 * slope
    return slope - v0 - cubic, cubic
