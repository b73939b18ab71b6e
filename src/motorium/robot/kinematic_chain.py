"""Forward kinematics and Jacobians of a limb, batched over poses or over limbs."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Self

import numpy as np

from motorium.body import LIMB_SEGMENTS
from motorium.robot.model import Robot
from motorium.utils.array_math import FloatArray, IndexArray, compute_norm, normalize

# A frame is its axes x, y, z and its origin. To rotate it about z by elementwise products, it is
# expanded to the terms (x, y, z, origin, y, -x), which are scaled by (cos, cos, 1, 1, sin, sin).
_FRAME_TO_TERMS = np.vstack([np.eye(4), [0, 1, 0, 0], [-1, 0, 0, 0]])
_TERMS_TO_FRAME = np.hstack([np.eye(4), np.eye(4, 2)])
_ROOT_TERMS = np.diag([1.0, 1, 1, 0, 0, 0])[:, :3, None]
_CYCLIC_AXES = np.array([1, 2, 0, 1])  # Slices of these give a cross product.


@dataclass(frozen=True, eq=False)
class KinematicChain:
    """Vectors between link origins as a function of a chain's joints, with all others at home.

    Pinocchio evaluates one pose per call. This class takes the joint twists at the home pose from
    Pinocchio, and evaluates thousands of poses with one matrix product for each joint. All
    quantities are in the root frame. The pose is the innermost axis in memory, for speed.

    Attributes:
        joint_indices: Indices into the robot's joint arrays, from proximal to distal.
        lower, upper, home: Position limits and home position of those joints, in rad.
    """

    joint_indices: IndexArray
    lower: FloatArray
    upper: FloatArray
    home: FloatArray
    _rotation_rates: FloatArray  # 1 for a revolute joint. A prismatic one has 0, and stays at home.
    _transitions: FloatArray  # From each frame's terms to the next's, shape (joint_count, 6, 6).
    # Shape (1 + joint_count, vector_count + 1, 1 + joint_count, 6). Each output is a weighted sum
    # of the frames' terms: the vectors, then for each joint their lever arms and its axis.
    _output_weights: FloatArray

    @classmethod
    def from_joints(
        cls,
        robot: Robot,
        joint_indices: IndexArray,
        link_pairs: Sequence[tuple[str, str]],
        axes_link: str = "",
    ) -> Self:
        """Build the chain of `joint_indices`.

        Args:
            link_pairs: A vector for each (start, end); "" is the origin.
            axes_link: A link that every joint moves, whose x and y axes are two further vectors.
        """
        count = len(joint_indices)
        twists = robot.compute_twists(robot.home)[joint_indices]
        frames, rates = _compute_joint_frames(twists), compute_norm(twists[:, 3:]).round()
        # Homogeneous points at home, each in the column of its supporting frame.
        points = np.zeros((1 + count, len(link_pairs) + 2 * bool(axes_link) + 1, 1 + count, 4))
        for joint in range(1, 1 + count):
            points[joint, -1, joint] = rates[joint - 1] * frames[joint, 2]
        for vector, link_pair in enumerate(link_pairs):
            for sign, link in zip((-1, 1), link_pair, strict=True):
                if link:
                    depth = int(robot.compute_support_mask(link)[joint_indices].sum())
                    origin = np.append(robot.compute_link_positions(robot.home, [link]), 1)
                    points[: 1 + depth, vector, depth] += sign * origin
                    joints = np.arange(1, 1 + depth)
                    points[joints, vector, joints] -= sign * frames[joints, 3]
        if axes_link:
            points[:, -3:-1, -1, :3] = robot.compute_link_rotation(robot.home, axes_link).T[:2]
        to_terms = np.linalg.inv(frames) @ _TERMS_TO_FRAME
        transitions = _FRAME_TO_TERMS @ frames[1:] @ to_terms[:-1]
        limits = robot.lower[joint_indices], robot.upper[joint_indices], robot.home[joint_indices]
        weights = np.einsum("ovfi,fij->ovfj", points, to_terms)
        return cls(joint_indices, *limits, rates, transitions, weights)

    @classmethod
    def from_limb(cls, robot: Robot, limb: str) -> Self | None:
        """Build the chain of the two segments of `limb`.

        A segment without landmarks is a zero vector, which has no direction. Return None if the
        profile lacks the limb, or landmarks for both segments.
        """
        limbs, links = robot.profile.limbs, robot.profile.landmarks
        link_pairs = [
            (links[start], links[end]) if start in links and end in links else ("", "")
            for start, end in LIMB_SEGMENTS[limb]
        ]
        if limb not in limbs or not any(end for _, end in link_pairs):
            return None
        return cls.from_joints(robot, robot.get_joint_indices(limbs[limb].joints), link_pairs)

    @classmethod
    def stack(cls, chains: Sequence["KinematicChain"]) -> Self:
        """Batch `chains`, one for each pose. Shorter chains are padded with inert joints."""

        def stack_field(name: str) -> np.ndarray:
            arrays = [getattr(chain, name) for chain in chains]
            shape = np.max([array.shape for array in arrays], axis=0)
            return np.array([np.pad(a, [(0, size) for size in shape - a.shape]) for a in arrays])

        return cls(*(stack_field(field.name) for field in fields(cls)))

    def compute_vectors(self, angles: FloatArray) -> tuple[FloatArray, FloatArray]:
        """Compute the vectors and their Jacobian at `angles`, shape (pose_count, joint_count).

        Returns:
            The vectors in meters, shape (pose_count, vector_count, 3), and the Jacobian in m/rad,
            shape (pose_count, joint_count, vector_count, 3).
        """
        pose_count, joint_count = angles.shape
        transitions = self._transitions.reshape(-1, joint_count, 6, 6)
        chain_count = len(transitions)
        offsets = (self._rotation_rates * (angles - self.home)).T
        offsets = offsets.reshape(joint_count, chain_count, 1, 1, -1)
        factors = np.ones((joint_count, chain_count, 6, 1, offsets.shape[-1]))
        factors[:, :, :2], factors[:, :, 4:] = np.cos(offsets), np.sin(offsets)
        terms = np.empty((chain_count, 1 + joint_count, 6, 3, offsets.shape[-1]))
        terms[:, 0], rows = _ROOT_TERMS, terms.reshape(chain_count, 1 + joint_count, 6, -1)
        for joint in range(joint_count):
            np.matmul(transitions[:, joint], rows[:, joint], rows[:, joint + 1])
            terms[:, joint + 1] *= factors[joint]
        weights = self._output_weights.reshape(chain_count, -1, 6 * (1 + joint_count))
        outputs = weights @ rows.reshape(chain_count, weights.shape[-1], -1)
        outputs = outputs.reshape(chain_count, -1, 3, terms.shape[-1]).transpose(1, 2, 0, 3)
        outputs = outputs.reshape(1 + joint_count, -1, 3, pose_count)
        cyclic = outputs[1:].take(_CYCLIC_AXES, axis=2)
        axes, lever_arms = cyclic[:, -1:], cyclic[:, :-1]
        jacobian = axes[:, :, :3] * lever_arms[:, :, 1:] - axes[:, :, 1:] * lever_arms[:, :, :3]
        return outputs[0, :-1].transpose(2, 0, 1), jacobian.transpose(3, 0, 1, 2)

    def compute_directions(self, angles: FloatArray) -> tuple[FloatArray, FloatArray]:
        """Compute the normalized vectors and their Jacobian, shaped as in `compute_vectors`."""
        vectors, jacobian = self.compute_vectors(angles)
        lengths = np.maximum(compute_norm(vectors), 1e-9)[..., None]
        directions = vectors / lengths
        radial = np.einsum("pjsx,psx->pjs", jacobian, directions)
        return directions, (jacobian - radial[..., None] * directions[:, None]) / lengths[:, None]


def _compute_joint_frames(twists: FloatArray) -> FloatArray:
    """Return the root's frame and one on each joint's axis: homogeneous rows x, y, z, origin."""
    frames = np.tile(np.eye(4), (1 + len(twists), 1, 1))
    velocities, axes = twists[:, :3], twists[:, 3:]
    axes = np.where(axes.any(axis=1, keepdims=True), axes, velocities)
    normals = normalize(np.cross(axes, np.eye(3)[np.abs(axes).argmin(axis=1)]))
    rows = normals, np.cross(axes, normals), axes, np.cross(axes, velocities)
    frames[1:, :, :3] = np.stack(rows, axis=1)
    return frames
