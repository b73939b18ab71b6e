"""Damped least-squares IK for one palm, at a position and with constraints on its rotation."""

import math
from collections.abc import Iterator
from copy import copy
from dataclasses import dataclass, field
from typing import Self

import numpy as np
import pinocchio as pin
from scipy.linalg.lapack import dposv

from motorium.robot.model import Robot
from motorium.utils.array_math import FloatArray, IndexArray

POSITION_TOLERANCE_M = 5e-4
VERTICAL = np.array([0.0, 0.0, 1.0])

_MAX_ITERATION_COUNT = 14  # Per seed, for a position alone.
_MAX_CONSTRAINED_ITERATION_COUNT = 30
_STALL_RATIO = 0.97  # Of the squared error. A step that leaves more has reached a local minimum.
_DAMPING_GAIN = 0.1  # Times the squared error.
_MIN_DAMPING_M2 = 1e-6
_ROTATION_WEIGHT_M_PER_RAD = 0.2  # Weighs an angular error against the position error.
_PRIORITY_WEIGHT_M_PER_RAD = 1.0  # The same, where the position yields to the rotation.
_MAX_APPROACH_STEP_M = 0.05  # Bounds the pull of a target that is out of reach.
_APPROACH_DAMPING_M2 = 0.03  # Keeps those steps stable at an arm's full extension.
_APPROACH_ITERATION_COUNT = 40  # Enough steps to cross the workspace and settle.
_CLOSING_TOLERANCE_RAD = 0.1  # Closing fingers turn an object by this much without harm.
_MIN_HAND_LENGTH_M = 0.05  # A nearer joint does not show in which direction the hand points.
_LINK_PREFIX = "link "  # Distinguishes a link's frame from that of a joint of the same name.
_IDENTITY_BY_SIZE = {size: np.eye(size) for size in (3, 6, 9)}


@dataclass(frozen=True, eq=False)
class PalmConstraint:
    """How a palm must be posed at a target.

    Attributes:
        point: The point that is put at the target, in meters in the palm's frame.
        up_axis: A unit vector in the palm's frame that must be within `max_tilt_rad` of vertical.
        closing_direction: A unit vector in the root frame, along which the fingers must close.
    """

    point: FloatArray = field(default_factory=lambda: np.zeros(3))
    up_axis: FloatArray | None = None
    max_tilt_rad: float = 0.0
    closing_direction: FloatArray | None = None


POSITION_ONLY = PalmConstraint()


class PalmKinematics:
    """The pose of the link `palm` as a function of a serial chain, with all other joints at home.

    A `target` is a position (3,) in the root frame, and `angles` are ordered as `joint_indices`.

    Attributes:
        lower, upper: The position limits, `margin` rad or m inside the robot's.
        approach_axis: The axis of the palm's frame along which the fingers point.
        closing_axis: The axis of the palm's frame along which they close.
    """

    def __init__(
        self, robot: Robot, joint_indices: IndexArray, palm: str, margin: float = 0.0
    ) -> None:
        self.lower = robot.lower[joint_indices] + margin
        self.upper = robot.upper[joint_indices] - margin
        self._model = _build_reduced_model(robot, joint_indices)
        self._data = self._model.createData()
        self._frame_id = self._model.getFrameId(_LINK_PREFIX + palm, pin.FrameType.BODY)
        self.approach_axis = self._find_approach_axis(robot.home[joint_indices])
        self.closing_axis = np.eye(3)[0 if self.approach_axis[1] else 1]

    def with_limits(self, lower: FloatArray, upper: FloatArray) -> Self:
        """Return a copy that also keeps within `lower` and `upper`."""
        narrowed = copy(self)
        narrowed.lower = lower.clip(self.lower, self.upper)
        narrowed.upper = upper.clip(self.lower, self.upper)
        return narrowed

    def compute_placement(self, angles: FloatArray) -> pin.SE3:
        """Compute the palm's placement in the root frame."""
        pin.forwardKinematics(self._model, self._data, angles)
        return pin.updateFramePlacement(self._model, self._data, self._frame_id)

    def solve_pose(
        self, seed: FloatArray, target: FloatArray | None, constraint: PalmConstraint
    ) -> FloatArray | None:
        """Iterate from `seed` to an exact solution, or return None. No `target` means anywhere."""
        is_constrained = constraint.up_axis is not None
        angles, previous_cost = np.minimum(np.maximum(seed, self.lower), self.upper), np.inf
        for _ in range(
            _MAX_CONSTRAINED_ITERATION_COUNT if is_constrained else _MAX_ITERATION_COUNT
        ):
            residual, jacobian = self._linearize(
                angles, target, constraint, _ROTATION_WEIGHT_M_PER_RAD
            )
            cost = residual.dot(residual)
            if cost < POSITION_TOLERANCE_M**2:
                return angles
            if cost > _STALL_RATIO * previous_cost:
                return None
            previous_cost = cost
            angles = self._step(angles, residual, jacobian, _DAMPING_GAIN * cost + _MIN_DAMPING_M2)
        return None

    def solve_nearest_pose(
        self,
        seed: FloatArray,
        target: FloatArray,
        constraint: PalmConstraint,
        iteration_count: int = _APPROACH_ITERATION_COUNT,
    ) -> FloatArray | None:
        """Iterate from `seed` as near to `target` as the rotation in `constraint` allows.

        Return None if that rotation is not attained.
        """
        angles = seed.clip(self.lower, self.upper)
        for _ in range(iteration_count):
            residual, jacobian = self._linearize(
                angles, target, constraint, _PRIORITY_WEIGHT_M_PER_RAD
            )
            residual[:3] /= max(1, math.hypot(*residual[:3]) / _MAX_APPROACH_STEP_M)
            angles = self._step(angles, residual, jacobian, _APPROACH_DAMPING_M2)
        return self.solve_pose(angles, None, constraint)

    def _linearize(
        self,
        angles: FloatArray,
        target: FloatArray | None,
        constraint: PalmConstraint,
        rotation_weight: float,
    ) -> tuple[FloatArray, FloatArray]:
        """Return the residual, which starts with the position error, and its Jacobian."""
        frame_jacobian = pin.computeFrameJacobian(
            self._model, self._data, angles, self._frame_id, pin.LOCAL_WORLD_ALIGNED
        ).reshape(6, -1)
        palm, linear, angular = (
            self._data.oMf[self._frame_id],
            frame_jacobian[:3],
            frame_jacobian[3:],
        )
        residuals: list[FloatArray]
        if target is None:
            residuals, jacobians = [np.zeros(3)], [0 * linear]
        elif constraint is POSITION_ONLY:
            return target - palm.translation, linear
        else:
            lever = palm.rotation.dot(constraint.point)
            residuals = [target - palm.translation - lever]
            jacobians = [linear - pin.skew(lever).dot(angular)]
        for alignment in self._iter_alignments(palm.rotation, constraint):
            if error := _linearize_alignment(*alignment):
                residuals.append(rotation_weight * error[0])
                jacobians.append(rotation_weight * error[1].dot(angular))
        return np.concatenate(residuals), np.concatenate(jacobians)

    def _iter_alignments(
        self, rotation: FloatArray, constraint: PalmConstraint
    ) -> Iterator[tuple[FloatArray, FloatArray, float]]:
        """Yield each constrained axis in the root frame, its direction and the tolerance."""
        if constraint.up_axis is not None:
            yield rotation.dot(constraint.up_axis), VERTICAL, constraint.max_tilt_rad
        if (direction := constraint.closing_direction) is not None:
            axis = rotation.dot(self.closing_axis)
            yield axis, math.copysign(1, axis.dot(direction)) * direction, _CLOSING_TOLERANCE_RAD

    def _step(
        self, angles: FloatArray, residual: FloatArray, jacobian: FloatArray, damping_m2: float
    ) -> FloatArray:
        """Take one step within the limits."""
        damping = damping_m2 * _IDENTITY_BY_SIZE[len(residual)]
        proposal = angles + _solve_dls(jacobian, damping, residual)
        clamped = np.minimum(np.maximum(proposal, self.lower), self.upper)
        saturated = clamped != proposal
        if not np.count_nonzero(saturated):
            return clamped
        # The other joints compensate for the saturated ones.
        residual = residual - jacobian.dot((clamped - angles) * saturated)
        step = _solve_dls(jacobian * ~saturated, damping, residual)
        proposal = np.where(saturated, clamped, angles) + step
        return np.minimum(np.maximum(proposal, self.lower), self.upper)

    def _find_approach_axis(self, home: FloatArray) -> FloatArray:
        """Return the palm's axis that points away from the arm, whatever its frame's convention."""
        palm = self.compute_placement(home)
        offsets = [-palm.actInv(joint.translation) for joint in list(self._data.oMi)[::-1]]
        distant = (offset for offset in offsets if math.hypot(*offset) >= _MIN_HAND_LENGTH_M)
        offset = next(distant, np.eye(3)[0])
        index = np.abs(offset).argmax()
        return np.sign(offset[index]) * np.eye(3)[index]


def _linearize_alignment(
    axis: FloatArray, direction: FloatArray, tolerance_rad: float
) -> tuple[FloatArray, FloatArray] | None:
    """Return the rotation vector that brings `axis` within a cone around `direction`, or None.

    The second result is the (3, 3) matrix by which an angular velocity reduces that vector.
    """
    normal = pin.skew(axis).dot(direction)
    sine = math.hypot(*normal) + 1e-12
    angle = math.atan2(sine, axis.dot(direction))
    if angle < tolerance_rad:
        return None
    normal, slack = normal / sine, tolerance_rad / angle
    tangent_plane = _IDENTITY_BY_SIZE[3] - axis[:, None] * axis
    matrix = (1 - slack) * tangent_plane + slack * normal[:, None] * normal
    return (angle - tolerance_rad) * normal, matrix


def _build_reduced_model(robot: Robot, joint_indices: IndexArray) -> pin.Model:
    """Return the robot's model with every joint but `joint_indices` locked at home."""
    active_ids = [robot.joint_ids[index] for index in joint_indices]
    locked_ids = [joint_id for joint_id in robot.joint_ids if joint_id not in active_ids]
    model = robot.model.copy()
    for index, frame in enumerate(model.frames):  # Pinocchio needs unique names; a URDF does not.
        if frame.type == pin.FrameType.BODY:
            model.frames[index].name = _LINK_PREFIX + frame.name
    return pin.buildReducedModel(model, locked_ids, robot.to_configuration(robot.home))


def _solve_dls(jacobian: FloatArray, damping: FloatArray, residual: FloatArray) -> FloatArray:
    """Return the damped least-squares joint step that cancels `residual`."""
    return dposv(jacobian.dot(jacobian.T) + damping, residual)[1].dot(jacobian)
