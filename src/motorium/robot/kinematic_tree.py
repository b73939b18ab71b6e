"""Forward kinematics of all joints, batched over poses, and bounds on the motion of a link."""

from itertools import product

import numpy as np
import pinocchio as pin

from motorium.robot.model import Robot
from motorium.utils.array_math import FloatArray, IndexArray, compute_cross, compute_norm

_CORNER_WEIGHTS = np.array([(1.0, *signs) for signs in product((-1, 1), repeat=3)])


class KinematicTree:
    """The joints of `robot`, each of which is revolute or prismatic."""

    def __init__(self, robot: Robot) -> None:
        self._robot, model = robot, robot.model
        self._parent_ids: list[int] = list(model.parents)
        data, home = model.createData(), robot.to_configuration(robot.home)
        # These arrays are indexed by joint ID, of which 0 is the root. Twists are in joint frames.
        self._twists, self._terms = np.zeros((model.njoints, 6)), np.zeros((model.njoints, 4, 12))
        is_ancestor = np.zeros((model.njoints, model.njoints))
        for joint_id in robot.joint_ids:
            jacobian = np.reshape(pin.computeJointJacobian(model, data, home, joint_id), (6, -1))
            twist = self._twists[joint_id] = jacobian[:, model.joints[joint_id].idx_v]
            generator, offset = np.zeros((4, 4)), model.jointPlacements[joint_id].homogeneous
            generator[:3, :3], generator[:3, 3] = pin.skew(twist[3:]), twist[:3]
            # Rodrigues' formula weights these by 1, the sine, and 1 less the cosine.
            terms = offset, offset @ generator, offset @ generator @ generator
            self._terms[joint_id] = np.vstack(terms).T
            is_ancestor[list(model.supports[joint_id])[:-1], joint_id] = 1
        self._is_prismatic = self._twists[:, :3].any(axis=1)
        coupling = np.eye(model.njoints) + 2 * is_ancestor
        self._speed_coupling = coupling[np.ix_(robot.joint_ids, robot.joint_ids)]

    def place_boxes(
        self, boxes: FloatArray, joint_ids: IndexArray, poses: FloatArray
    ) -> FloatArray:
        """Transform boxes to the root frame at `poses`, shape (pose_count, joint_count).

        Args:
            boxes: Homogeneous columns, the center and the three half axes, shape (box_count, 4, 4).
            joint_ids: The joint that carries each box, in whose frame it is given.

        Returns:
            The same four vectors, shape (box_count, 4, 3, pose_count).
        """
        positions = np.zeros((len(self._parent_ids), len(poses)))
        positions[self._robot.joint_ids] = poses.T
        weights = np.ones((len(positions), 3, 1, len(poses)))
        weights[:, 1, 0] = np.where(self._is_prismatic[:, None], positions, np.sin(positions))
        weights[:, 2, 0] -= np.cos(positions)
        frames = [np.eye(4, 3).repeat(len(poses), axis=1)]  # The axes and the origin of each joint.
        for joint_id, parent_id in enumerate(self._parent_ids[1:], 1):
            products = weights[joint_id] * frames[parent_id].reshape(12, -1)
            frames.append(self._terms[joint_id].dot(products.reshape(12, -1)))
        placed = np.empty((len(boxes), 4, 3 * len(poses)))
        for box, joint_id, output in zip(boxes, joint_ids.tolist(), placed, strict=True):
            box.T.dot(frames[joint_id], output)
        return placed.reshape(len(boxes), 4, 3, len(poses))

    def compute_lever_arms(self, boxes: FloatArray, joint_ids: IndexArray) -> FloatArray:
        """Bound the speed of each box's points per unit speed of each joint, at any pose.

        The arguments are those of `place_boxes`. The result is in m/rad, or 1 for a prismatic
        joint, and has shape (box_count, joint_count).
        """
        model, joint_ids = self._robot.model, joint_ids.copy()
        strokes = np.maximum(-model.lowerPositionLimit, model.upperPositionLimit)
        # Each box is within its radius of the convex hull of its points, in the frame of its joint.
        points, radii = _CORNER_WEIGHTS @ boxes[:, :3].swapaxes(1, 2), np.zeros(len(boxes))
        lever_arms = np.zeros((len(boxes), model.njoints))
        for joint_id in reversed(range(1, model.njoints)):
            (rows,) = (joint_ids == joint_id).nonzero()
            if self._is_prismatic[joint_id]:
                lever_arms[rows, joint_id] = 1
                radii[rows] += strokes[model.joints[joint_id].idx_q]
            else:
                velocities = compute_cross(self._twists[joint_id, 3:], points[rows])
                lever_arms[rows, joint_id] = radii[rows] + compute_norm(velocities).max(axis=1)
            radii[rows] += compute_norm(points[rows]).max(axis=1)
            points[rows] = model.jointPlacements[joint_id].translation
            joint_ids[rows] = self._parent_ids[joint_id]
        return lever_arms[:, self._robot.joint_ids]

    def bound_accelerations(self, speeds: FloatArray, accelerations: FloatArray) -> FloatArray:
        """Bound a point's acceleration per lever arm, with the centripetal and Coriolis terms.

        The arguments are magnitudes. They and the result have shape (..., joint_count).
        """
        return accelerations + speeds * speeds.dot(self._speed_coupling)
