"""pink's differential inverse kinematics, set up for arm directions and for a palm's position."""

import numpy as np
import pink
import pinocchio as pin

from motorium.robot.model import Robot
from motorium.utils.array_math import FloatArray, IndexArray
from tests.helpers.reference_kinematics import SIDES

_COLD_START_ITERATION_COUNT = 50  # From the home pose or a random one, far from the target.
_WARM_START_ITERATION_COUNT = 10  # From the previous frame.
_CONVERGENCE_TOLERANCE_RAD = 2e-3
_CONVERGENCE_TOLERANCE_M = 5e-4  # Half of what the benchmark accepts.


class DirectionTask(pink.Task):
    """Aligns the vector from one frame to another with `target`.

    This is the benchmark's own metric, with which pink does better than with frame positions.
    """

    def __init__(self, proximal_frame: str, distal_frame: str) -> None:
        super().__init__(cost=1.0, lm_damping=0.1)
        self.frames = (proximal_frame, distal_frame)
        self.target = np.zeros(3)

    def compute_error(self, configuration: pink.Configuration) -> FloatArray:
        proximal, distal = map(configuration.get_transform_frame_to_world, self.frames)
        segment = distal.translation - proximal.translation
        self._length = np.linalg.norm(segment)
        self._direction = segment / self._length
        self._rotations = (proximal.rotation, distal.rotation)
        return self._direction - self.target

    def compute_jacobian(self, configuration: pink.Configuration) -> FloatArray:
        self.compute_error(configuration)  # Updates the length, direction and rotations.
        proximal, distal = (configuration.get_frame_jacobian(frame)[:3] for frame in self.frames)
        jacobian = (self._rotations[1] @ distal - self._rotations[0] @ proximal) / self._length
        return jacobian - np.outer(self._direction, self._direction @ jacobian)

    def __repr__(self) -> str:
        return f"DirectionTask{self.frames}"


class PinkDirectionSolver:
    """Tracks the directions of both arms' segments, warm-starting each frame from the last."""

    def __init__(self, robot: Robot) -> None:
        links = {joint.name.lower(): link for joint, link in robot.profile.landmarks.items()}
        self._tasks = [
            DirectionTask(links[f"{side}_{proximal}"], links[f"{side}_{distal}"])
            for side in SIDES
            for proximal, distal in (("shoulder", "elbow"), ("elbow", "wrist"))
        ]
        self._model, self._home = robot.model, robot.to_configuration(robot.home)
        self._joint_order = robot.to_configuration(np.arange(len(self._home))).argsort()
        self._configuration = pink.Configuration(robot.model, robot.model.createData(), self._home)
        self._limits = [pink.limits.ConfigurationLimit(robot.model)]

    def solve(self, directions: FloatArray) -> FloatArray:
        """Return angles (frame, joint) for unit vectors of shape (frame, side, segment, 3)."""
        configuration = self._configuration
        configuration.update(self._home)
        poses: list[FloatArray] = []
        for targets in directions:
            for task, target in zip(self._tasks, targets.reshape(-1, 3), strict=True):
                task.target = target
            for _ in range(_WARM_START_ITERATION_COUNT if poses else _COLD_START_ITERATION_COUNT):
                step = pink.solve_ik(
                    configuration,
                    self._tasks,
                    dt=1.0,
                    solver="quadprog",
                    damping=1e-3,
                    limits=self._limits,
                    safety_break=False,
                )
                configuration.update(pin.integrate(self._model, configuration.q, step))
                if np.abs(step).max() < _CONVERGENCE_TOLERANCE_RAD:
                    break
            poses.append(configuration.q[self._joint_order])
        return np.array(poses)


class PinkPositionSolver:
    """Moves the origin of `frame` to a position with `joint_indices`, without restarts."""

    def __init__(self, robot: Robot, joint_indices: IndexArray, frame: str) -> None:
        locked_ids = np.delete(robot.joint_ids, joint_indices).tolist()
        model = pin.buildReducedModel(robot.model, locked_ids, np.zeros(robot.model.nq))
        self._configuration = pink.Configuration(model, model.createData(), pin.neutral(model))
        self._task = pink.FrameTask(frame, position_cost=1.0, orientation_cost=0.0, lm_damping=0.1)

    def solve(self, target: FloatArray, seed: FloatArray) -> FloatArray:
        """Return the angles at which the iteration from `seed` ends."""
        configuration, task = self._configuration, self._task
        configuration.update(seed)
        for _ in range(_COLD_START_ITERATION_COUNT):
            pose = configuration.get_transform_frame_to_world(task.frame)
            if np.linalg.norm(pose.translation - target) < _CONVERGENCE_TOLERANCE_M:
                break
            task.set_target(pin.SE3(pose.rotation, target))
            velocity = pink.solve_ik(
                configuration, [task], dt=1.0, solver="quadprog", damping=1e-6, safety_break=False
            )
            configuration.integrate_inplace(velocity, 1.0)
        return configuration.q.copy()
