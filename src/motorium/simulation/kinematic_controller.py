"""A kinematic simulation of joint_trajectory_controller, without dynamics."""

import numpy as np

from motorium.messages import JointState
from motorium.robot.model import Robot
from motorium.robot.trajectory import Trajectory
from motorium.utils.array_math import FloatArray


class KinematicController:
    """A trajectory controller with zero tracking error.

    Args:
        joint_names: The controlled joints. By default, all of the robot's.
        initial_positions: In rad, for all of the robot's joints. By default, the home pose.
    """

    def __init__(
        self,
        robot: Robot,
        joint_names: tuple[str, ...] = (),
        initial_positions: FloatArray | None = None,
    ) -> None:
        self._joint_names = joint_names or robot.joint_names
        pose = robot.home if initial_positions is None else initial_positions
        hold = Trajectory.from_pose(robot.joint_names, pose)
        self._trajectory = hold.select_joints(self._joint_names)
        self._start_time = 0.0

    def set_trajectory(self, trajectory: Trajectory, now: float, stamp: float = 0.0) -> None:
        """Replace the active trajectory with one that starts at `stamp`, or at `now` if that is 0.

        Raises:
            MotionError: `trajectory` is rejected. The active trajectory continues.
        """
        elapsed_s = now - stamp if stamp else 0.0
        trajectory.check_acceptance(self._joint_names, elapsed_s)
        times = trajectory.times - elapsed_s

        # Interpolate from the current state to the first point, or jump if that is in the past.
        state = self.get_joint_state(now)
        trajectory = trajectory.select_joints(self._joint_names)
        velocities = trajectory.velocities
        self._trajectory = Trajectory(
            self._joint_names,
            np.append(min(0.0, times[0] - 1e-9), times),
            np.vstack([state.positions, trajectory.positions]),
            np.vstack([state.velocities, velocities]) if velocities.size else velocities,
        )
        self._start_time = now

    def is_at_rest(self, now: float) -> bool:
        """Return whether the active trajectory has ended at `now`."""
        return now - self._start_time > self._trajectory.duration

    def get_joint_state(self, now: float) -> JointState:
        """Return the joint state at `now`, in seconds."""
        return JointState(now, self._joint_names, *self._trajectory.sample(now - self._start_time))
