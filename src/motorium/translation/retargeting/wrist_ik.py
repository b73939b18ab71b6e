"""IK of a wrist, which turns the palm on an arm whose pose is already known."""

import numpy as np

from motorium.body.limb_targets import RETARGETING_RATE_HZ
from motorium.robot.kinematic_chain import KinematicChain
from motorium.robot.model import Robot
from motorium.translation.retargeting.limb_ik import LimbIkSolver
from motorium.utils.array_math import (
    FloatArray,
    compute_cross,
    compute_norm,
    normalize,
    smooth_gaussian,
)

ARM_LIMBS = ("left_arm", "right_arm")  # In the order of the hands in `body.hands`.

_TABLE_SIZE = 512  # As dense on three joints as a limb's table is on four.
# A left arm with the elbow at the side and the forearm ahead, and its relaxed hand.
_REFERENCE_SEGMENTS = normalize(np.array([[0.0, 0.3, -1], [1, 0, 0]]))
_REFERENCE_PALM_AXES = normalize(np.array([[1.0, 0, 0], [0, -1, -0.3]]))
_MIN_COVERAGE = 0.3  # Of the nearby frames. With fewer shown, the palm returns to the natural one.
_MIN_SIGMA_FRAMES = 1.0  # Of the smoothing, for motion capture.
_MAX_SIGMA_FRAMES = 0.2 * RETARGETING_RATE_HZ
_SIGMA_FRAMES_PER_RAD = 20.0  # Of jitter. A camera resolves a hand much worse than an arm.


class WristIkSolver:
    """Solves the `wrist` joints of one arm of the profile, whose own joints `arm_solver` solves.

    A palm's axes have shape (2, 3): along the fingers, and out of the palm. Local axes are those
    that the wrist must give the palm while the arm is at home.

    Attributes:
        solver: Solves the wrist for local axes.
        natural_axes: The local axes of a relaxed hand: straight, with the thumb toward the biceps.
        natural_angles: The wrist's angles for those.
    """

    def __init__(self, robot: Robot, limb: str, arm_solver: LimbIkSolver) -> None:
        config, arm_chain = robot.profile.limbs[limb], arm_solver.chain
        assert config.palm  # The profile requires it for a wrist.
        wrist_indices = robot.get_joint_indices(config.wrist)
        chain = KinematicChain.from_joints(robot, wrist_indices, [], config.palm)
        self.solver = LimbIkSolver(chain, _TABLE_SIZE)
        self._arm_chain = KinematicChain.from_joints(
            robot, arm_chain.joint_indices, [], config.palm
        )
        self._home_frame = robot.compute_link_rotation(robot.home, config.palm).T
        reflection = [1, 1 if limb == ARM_LIMBS[0] else -1, 1]
        arm_angles = arm_solver.solve_pose(_REFERENCE_SEGMENTS * reflection)
        palm_axes = _REFERENCE_PALM_AXES * reflection
        self.natural_axes = self.to_local_axes(palm_axes[None], arm_angles[None])[0]
        self.natural_angles = self.solver.solve_pose(self.natural_axes)

    def to_local_axes(self, palm_axes: FloatArray, arm_angles: FloatArray) -> FloatArray:
        """Convert `palm_axes` (n, 2, 3) from the chest frame, for `arm_angles` (n, joint_count)."""
        axes = self._arm_chain.compute_vectors(arm_angles)[0]
        frames = np.concatenate([axes, compute_cross(axes[:, :1], axes[:, 1:])], axis=1)
        return palm_axes @ frames.swapaxes(1, 2) @ self._home_frame

    def compute_targets(self, palm_axes: FloatArray, arm_angles: FloatArray) -> FloatArray:
        """Return smooth local axes for a take. They are natural where `palm_axes` stay NaN."""
        local_axes = self.to_local_axes(palm_axes, arm_angles)
        jitter = compute_norm(np.diff(palm_axes[:, 1], 2, axis=0))
        jitter = jitter[np.isfinite(jitter)]
        sigma = _SIGMA_FRAMES_PER_RAD * float(np.median(jitter)) if len(jitter) else np.inf
        sigma = min(max(sigma, _MIN_SIGMA_FRAMES), _MAX_SIGMA_FRAMES)
        is_valid = np.isfinite(local_axes[:, :1, :1]).astype(float)
        coverage = smooth_gaussian(is_valid, _MAX_SIGMA_FRAMES)
        nearby = smooth_gaussian(np.nan_to_num(local_axes), _MAX_SIGMA_FRAMES)
        filler = normalize(nearby + np.maximum(_MIN_COVERAGE - coverage, 0) * self.natural_axes)
        return normalize(smooth_gaussian(np.where(is_valid, local_axes, filler), sigma))
