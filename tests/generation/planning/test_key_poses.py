import numpy as np
import pytest

from motorium.errors import MotionError
from motorium.generation.planning.key_poses import interpolate_key_poses, select_key_poses
from motorium.generation.safety.trajectory_validator import TrajectoryValidator
from motorium.robot.trajectory import Trajectory
from tests.helpers import oracles

TIMES = np.arange(401) / 100


def build_arm_motion(robot, **angles_by_joint):
    positions = np.tile(robot.home, (len(TIMES), 1))
    for name, angles in angles_by_joint.items():
        positions[:, robot.joint_names.index(name)] += angles
    return Trajectory(robot.joint_names, TIMES, positions, np.gradient(positions, TIMES, axis=0))


def compute_cycles(amplitude_rad, cycle_count):
    return amplitude_rad * np.sin(np.pi * cycle_count * TIMES / TIMES[-1]) ** 2


@pytest.mark.parametrize("cycle_count", [0, 1, 3, 7])
def test_key_poses_keep_the_limits_and_every_reversal(robot, cycle_count):
    trajectory = build_arm_motion(robot, right_elbow=compute_cycles(0.7, cycle_count))
    keys = select_key_poses(trajectory, robot, TrajectoryValidator(robot))
    assert max(oracles.compute_quintic_limit_ratios(robot, keys.times, keys.positions)) < 1
    travel = np.abs(np.diff(keys.positions, axis=0)).sum()
    assert travel == pytest.approx(2 * 0.7 * cycle_count, rel=0.05)


def test_corner_that_would_collide_is_not_cut(robot):
    trajectory = build_arm_motion(
        robot, right_elbow=compute_cycles(1, 1), right_shoulder_roll=compute_cycles(0.5, 2)
    )

    class CorridorValidator(TrajectoryValidator):
        def check_trajectory(self, played):
            if oracles.compute_path_deviation(played.positions, trajectory.positions) > 0.03:
                raise MotionError("Collision.")

    wide = select_key_poses(trajectory, robot, TrajectoryValidator(robot))
    narrow = select_key_poses(trajectory, robot, CorridorValidator(robot))
    assert len(wide.times) < len(narrow.times)
    CorridorValidator(robot).check_trajectory(interpolate_key_poses(narrow))
