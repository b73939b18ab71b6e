"""A trajectory controller that yields one setpoint per cycle, for a driver that has none."""

import math
from dataclasses import dataclass

import numpy as np

from motorium.errors import MotionError
from motorium.messages import JointState
from motorium.robot.model import Robot
from motorium.robot.trajectory import Trajectory
from motorium.simulation.kinematic_controller import KinematicController
from motorium.utils.array_math import FloatArray
from motorium.utils.clock_offset import ClockOffsetEstimator

RAMP_IN_DURATION_S = 0.5  # The setpoint starts at the measured pose, so this moves nothing.
RAMP_OUT_DURATION_S = 2.0  # As in Unitree's examples. The robot returns to its own pose meanwhile.
BRAKING_DURATION_S = 0.5  # Of a motion that is in progress when the streamer is disabled.

_MAX_STEP_DURATION_S = 0.05  # After a longer stall, the setpoint catches up at the speed limits.
_MAX_ERROR_IN_PATH_TOLERANCES = 2.0  # The gate stops a motion at one, which leaves it to act first.
_ERROR_TIMEOUT_S = 1.0  # A joint that stays farther from its setpoint no longer follows it.


@dataclass(frozen=True, eq=False)
class Setpoint:
    """One cycle's command, in rad and rad/s, ordered as the robot's joints.

    Attributes:
        weight: From 0, where the robot's own controller has the joints, to 1.
    """

    positions: FloatArray
    velocities: FloatArray
    weight: float


class TrajectoryStreamer:
    """Samples trajectories with the built-in controller's rules, and holds where the last ends.

    It starts disabled, and then yields nothing. All times are seconds of one steady clock.
    """

    def __init__(self, robot: Robot) -> None:
        self._robot = robot
        self._measured = np.full(len(robot.joint_names), np.nan)
        self._measurement_times = np.full(len(robot.joint_names), -np.inf)
        self._clock = ClockOffsetEstimator(follows_simulation=False)
        self._clock_offset_s = 0.0
        self._session: _Session | None = None
        self._initial_weight = 0.0
        self._last_tracking_time = 0.0
        self.is_enabled = False
        self.fault = ""  # Why the streamer disabled itself.

    @property
    def is_streaming(self) -> bool:
        """Whether setpoints are being yielded, which continues for a while after `disable`."""
        return self._session is not None

    @property
    def accepts_trajectories(self) -> bool:
        """Whether the joints are taken over, and not being released."""
        return self._session is not None and math.isinf(self._session.end_time)

    def find_stale_joints(self, now: float) -> list[str]:
        """Return the joints that have no recent, finite measurement."""
        is_stale = (
            now - self._measurement_times > self._robot.profile.tolerances.joint_state_timeout
        )
        return [self._robot.joint_names[index] for index in np.flatnonzero(is_stale)]

    def update_joint_state(self, state: JointState, receive_time: float) -> None:
        """Store the measured joints, whose stamp is on the clock of the trajectories' stamps."""
        positions = dict(zip(state.joint_names, state.positions.tolist(), strict=False))
        measured = np.array([positions.get(name, np.nan) for name in self._robot.joint_names])
        is_valid = np.isfinite(measured)
        self._measured[is_valid] = measured[is_valid]
        self._measurement_times[is_valid] = receive_time
        if is_valid.any():
            self._clock.record_stamp(state.stamp, receive_time)

    def enable(self, initial_weight: float = 0.0) -> None:
        """Hold the measured pose, as soon as there is one and an earlier ramp-out has ended.

        Args:
            initial_weight: The weight that the robot was last sent, if the process was respawned.
        """
        self.is_enabled, self.fault, self._initial_weight = True, "", initial_weight

    def disable(self, now: float) -> None:
        """Brake along the current path, and then ramp the weight out."""
        self.is_enabled = False
        if self._session:
            self._session.end_time = min(self._session.end_time, now)

    def set_trajectory(
        self, controller_index: int, trajectory: Trajectory, now: float, stamp: float = 0.0
    ) -> None:
        """Replace the trajectory of one of the profile's controllers. A zero `stamp` is `now`.

        Raises:
            MotionError: `trajectory` is rejected. The active trajectory continues.
        """
        session = self._session
        if not (session and self.accepts_trajectories):
            raise MotionError("Trajectory rejected: the streamer is disabled.")
        if all(controller.is_at_rest(now) for controller in session.controllers):
            self._clock_offset_s = self._clock.offset_s  # A change in motion would be a step.
        start_time = stamp and stamp - self._clock_offset_s
        session.controllers[controller_index].set_trajectory(trajectory, now, start_time)

    def advance_to(self, now: float) -> Setpoint | None:
        """Return the setpoint to send at `now`, or None if nothing may be sent."""
        if not self._session:
            if not self.is_enabled or self.find_stale_joints(now):
                return None
            self._session = _Session(self._robot, self._measured.copy(), self._initial_weight, now)
            self._last_tracking_time = now
        setpoint = self._session.advance_to(now)
        if self.accepts_trajectories:
            self._check_tracking(setpoint, now)
        elif not setpoint.weight:
            self._session = None
        return setpoint

    def _check_tracking(self, setpoint: Setpoint, now: float) -> None:
        """Disable if the robot left the setpoint, to which it would jump once it follows again."""
        errors = np.abs(setpoint.positions - self._measured)
        limit = _MAX_ERROR_IN_PATH_TOLERANCES * self._robot.profile.tolerances.path
        if errors.max() <= limit or self.find_stale_joints(now):
            self._last_tracking_time = now
        elif now - self._last_tracking_time > _ERROR_TIMEOUT_S:
            self.disable(now)
            self.fault = (
                f"Joint {self._robot.joint_names[errors.argmax()]!r} does not follow its setpoint:"
                f" position error {errors.max():.2f} rad > {limit:.2f} rad."
            )


class _Session:
    """The setpoints from taking the joints over at `pose` until they are handed back.

    Attributes:
        end_time: When braking starts. Infinite until the streamer is disabled.
    """

    def __init__(self, robot: Robot, pose: FloatArray, weight: float, now: float) -> None:
        groups = list(robot.profile.controllers.values()) or [robot.joint_names]
        self.controllers = [KinematicController(robot, names, pose) for names in groups]
        self.end_time = math.inf
        self._order = np.concatenate([robot.get_joint_indices(names) for names in groups]).argsort()
        self._bounds = np.minimum(robot.lower, pose), np.maximum(robot.upper, pose)
        self._max_speed = robot.max_speed
        self._positions, self._weight, self._time = pose, weight, now

    def advance_to(self, now: float) -> Setpoint:
        """Return the next setpoint, within the position and speed limits whatever the input is."""
        step_s, self._time = min(now - self._time, _MAX_STEP_DURATION_S), now
        braking_time_s = min(max(now - self.end_time, 0.0), BRAKING_DURATION_S)
        speed_scale = 1 - braking_time_s / BRAKING_DURATION_S
        path_time = min(now, self.end_time) + braking_time_s * (1 + speed_scale) / 2
        states = [controller.get_joint_state(path_time) for controller in self.controllers]
        table = np.hstack([(state.positions, state.velocities) for state in states])
        target, velocities = table[:, self._order]
        bounded_target = np.clip(target, *self._bounds)
        velocities = speed_scale * velocities * (bounded_target == target)
        displacement = bounded_target - self._positions
        min_duration_s = (np.abs(displacement) / self._max_speed).max()
        if min_duration_s > step_s:
            displacement *= step_s / min_duration_s
        self._positions = self._positions + displacement
        weight_rate = 1 / RAMP_IN_DURATION_S if speed_scale else -1 / RAMP_OUT_DURATION_S
        self._weight = min(max(self._weight + weight_rate * step_s, 0.0), 1.0)
        velocities = np.clip(velocities, -self._max_speed, self._max_speed)
        return Setpoint(self._positions, velocities, self._weight)
