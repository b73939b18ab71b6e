"""Live mirroring: trajectories that converge on the latest joint target and end at rest."""

from contextlib import suppress

import numpy as np

from motorium.errors import MotionError
from motorium.generation.constants import SAMPLE_PERIOD_S
from motorium.generation.planning.collision_repair import CollisionRepairer
from motorium.generation.safety.trajectory_validator import TrajectoryValidator
from motorium.messages import JointTarget
from motorium.robot.model import Robot
from motorium.robot.safety_margins import ACCELERATION_LIMIT_FRACTION
from motorium.robot.trajectory import Trajectory
from motorium.utils.array_math import FloatArray, IndexArray

_MIN_BANDWIDTH_RAD_S = 6.0  # A joint lags its setpoint by 2 / bandwidth seconds.
_MAX_BANDWIDTH_RAD_S = 16.0
_NOMINAL_SPEED_RAD_S = 4.0  # Above this speed, a shorter lag is worth more than speed.
_ACCELERATION_RATIO = 1.5  # Bandwidth * speed / acceleration limit. Settling then peaks at 55%.
_SETTLING_TIME_CONSTANTS = 10.0  # Less than 1/2000 of the displacement then remains.
_SPEED_LIMIT_FRACTION = 0.9  # The remainder is for a setpoint that collision repair has moved.
_INITIAL_SPEED_FRACTION = 0.15  # After a restart, when the target may be far.
_RAMP_DURATION_S = 2.0  # From zero to full speed.
_MIN_FRAME_PERIOD_S = 0.03  # A shorter interval between targets is delivery jitter.
_MIN_SETPOINT_STEP_RAD = 1e-3  # A smaller step is not worth a message.


class PoseServo:
    """Drives each joint as a critically damped spring, with a setpoint bounded by the limits.

    The position is a weighted mean of past setpoints, so it stays within the position limits.
    Without a new target, the joint comes to rest with continuous acceleration. That is the
    behavior when tracking is lost, or on any other failure.
    """

    def __init__(self, robot: Robot, validator: TrajectoryValidator) -> None:
        self._robot, self._validator = robot, validator
        acceleration = _ACCELERATION_RATIO * robot.max_acceleration
        speed = np.minimum(robot.max_speed, _NOMINAL_SPEED_RAD_S)
        bandwidth = np.clip(acceleration / speed, _MIN_BANDWIDTH_RAD_S, _MAX_BANDWIDTH_RAD_S)
        self._bandwidth = bandwidth
        self._speed = _SPEED_LIMIT_FRACTION * np.minimum(robot.max_speed, acceleration / bandwidth)
        settling_time_s = _SETTLING_TIME_CONSTANTS / bandwidth.min()
        self._times = np.arange(0, settling_time_s + SAMPLE_PERIOD_S, SAMPLE_PERIOD_S)
        self._decay = np.exp(-self._times[:, None] * bandwidth)
        self._restart_time = self._last_target_time = 0.0
        self._last_target = robot.home  # NaN for the joints that the target omitted.

    def compute_trajectory(
        self, target: JointTarget, current_trajectory: Trajectory, velocity_scale: float, now: float
    ) -> Trajectory | None:
        """Return the trajectory that replaces `current_trajectory`, whose time zero is `now`.

        The limits are scaled by `velocity_scale`. Return None if the current trajectory should
        continue: it already ends at the target, or every candidate fails validation.

        Raises:
            MotionError: The target is malformed, or the start state is invalid.
        """
        robot, bandwidth = self._robot, self._bandwidth
        position, velocity = current_trajectory.positions[0], current_trajectory.velocities[0]
        setpoint = current_trajectory.positions[-1]
        joints = self._validate_target(target)
        if not velocity.any():
            position = setpoint = self._validator.check_start_state(position, joints)
        elif np.isnan(self._last_target[joints]).any():  # The target includes a further limb.
            self._validator.check_start_state(position, joints)
        if target.restart:
            self._restart_time = now
        goal = setpoint.copy()
        goal[joints] = self._extrapolate_target(target, joints, now)
        ramp = min(_INITIAL_SPEED_FRACTION + (now - self._restart_time) / _RAMP_DURATION_S, 1.0)
        max_error = 2 * velocity_scale * ramp * self._speed / bandwidth
        repairer = CollisionRepairer(robot, self._validator.collision_checker, setpoint, joints)
        goal = repairer.clip_to_limits(goal.clip(position - max_error, position + max_error))
        step = repairer.step_toward_goal(setpoint, goal) - setpoint

        # The initial acceleration is bandwidth^2 * (step - neutral_step).
        neutral_step = position + 2 * velocity / bandwidth - setpoint
        max_acceleration = velocity_scale * ACCELERATION_LIMIT_FRACTION * robot.max_acceleration
        band = max_acceleration / bandwidth**2
        clipped = step.clip(np.minimum(neutral_step - band, 0), np.maximum(neutral_step + band, 0))
        scaled = np.divide(clipped, step, out=np.ones_like(step), where=step != 0).min() * step
        for candidate in (clipped, scaled / 2):
            if np.abs(candidate).max() >= _MIN_SETPOINT_STEP_RAD:
                with suppress(MotionError):
                    trajectory = self._compute_response(position, velocity, setpoint + candidate)
                    self._validator.check_segment(trajectory, velocity_scale)
                    return trajectory
        return None

    def _extrapolate_target(
        self, target: JointTarget, joints: IndexArray, now: float
    ) -> FloatArray:
        """Record `target` and lead it by one time constant, to halve the lag and keep amplitude."""
        pose = np.full(len(self._speed), np.nan)
        pose[joints] = target.positions
        elapsed_s = max(now - self._last_target_time, _MIN_FRAME_PERIOD_S)
        velocity = np.nan_to_num(pose - self._last_target) / elapsed_s * (not target.restart)
        self._last_target_time, self._last_target = now, pose
        return (pose + velocity.clip(-self._speed, self._speed) / self._bandwidth)[joints]

    def _validate_target(self, target: JointTarget) -> IndexArray:
        """Return the indices of the target's joints."""
        names, positions = target.joint_names, target.positions
        if unknown_names := sorted(set(names) - set(self._robot.joint_names)):
            raise MotionError(f"The joint target names joints not in the profile: {unknown_names}.")
        if positions.shape != (len(names),) or not np.isfinite(positions).all():
            raise MotionError(f"The joint target needs {len(names)} finite positions: {positions}.")
        return self._robot.get_joint_indices(names)

    def _compute_response(
        self, position: FloatArray, velocity: FloatArray, setpoint: FloatArray
    ) -> Trajectory:
        """Return the critically damped response from the given state to `setpoint`."""
        offset = position - setpoint
        linear_term = (velocity + self._bandwidth * offset) * self._times[:, None]
        velocities = (velocity - self._bandwidth * linear_term) * self._decay
        velocities[-1] = 0
        positions = setpoint + (offset + linear_term) * self._decay
        return Trajectory(self._robot.joint_names, self._times, positions, velocities)
