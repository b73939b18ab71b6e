"""The body parts to which an action can be restricted, and the feature vectors of each."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from motorium.body import CORE_JOINT_COUNT, Joint
from motorium.recognition.features.node_encoding import compute_feature_vectors
from motorium.utils.array_math import BoolArray, FloatArray, IndexArray


class _FeatureVector(NamedTuple):
    """The vector from `start_joint`, or from the origin if that is None, to `end_joint`.

    `weight` applies per meter, or to the unit vector if `is_normalized`. It is multiplied by
    `axis_factors`.
    """

    start_joint: Joint | None
    end_joint: Joint
    weight: float
    is_normalized: bool = False
    axis_factors: tuple[float, float, float] = (1, 1, 1)


# People step and glance about during any action, but seldom crouch or bow by accident.
_MOSTLY_VERTICAL = (0.55, 0.55, 1.8)
_TRUNK_LEG_VECTORS = (
    _FeatureVector(Joint.PELVIS, Joint.NECK, 0.8, is_normalized=True),
    _FeatureVector(Joint.NECK, Joint.HEAD, 0.6, True, _MOSTLY_VERTICAL),
    _FeatureVector(Joint.RIGHT_SHOULDER, Joint.LEFT_SHOULDER, 0.65, is_normalized=True),
    _FeatureVector(Joint.PELVIS, Joint.LEFT_KNEE, 2.7),
    _FeatureVector(Joint.PELVIS, Joint.RIGHT_KNEE, 2.7),
    _FeatureVector(Joint.PELVIS, Joint.LEFT_ANKLE, 1.0),
    _FeatureVector(Joint.PELVIS, Joint.RIGHT_ANKLE, 1.0),
    _FeatureVector(None, Joint.PELVIS, 1.7, False, _MOSTLY_VERTICAL),
)


@dataclass(frozen=True, eq=False)
class BodyPart:
    """A subset of the joints. Its columns are independent of the motion of the other joints.

    Attributes:
        height_joints: The joints whose range of heights is a feature.
    """

    name: str
    joints: tuple[Joint, ...]
    vectors: tuple[_FeatureVector, ...]
    height_joints: tuple[Joint, ...] = ()

    @cached_property
    def joint_mask(self) -> BoolArray:
        """The core joints that belong to this part."""
        return np.isin(np.arange(CORE_JOINT_COUNT), self.joints)

    @cached_property
    def height_joint_indices(self) -> IndexArray:
        """`height_joints` as an array, for compiled code."""
        return np.array(self.height_joints, np.intp)

    def compute_coordinates(self, poses: FloatArray) -> tuple[FloatArray, FloatArray]:
        """Compute the features of `poses` (columns, nodes, 3, CORE_JOINT_COUNT).

        Returns:
            The weighted vectors (columns, nodes, 3 * vectors), and the distance in meters from the
            head to each wrist (columns, nodes, wrists).
        """
        vectors, lengths = compute_feature_vectors(poses, *self._vector_arrays)
        return vectors, lengths.take(self._head_vector_indices, axis=2)

    @cached_property
    def _head_vector_indices(self) -> IndexArray:
        return np.flatnonzero([vector.start_joint is Joint.HEAD for vector in self.vectors])

    @cached_property
    def _vector_arrays(self) -> tuple[IndexArray, FloatArray, BoolArray]:
        """The last three arguments of `compute_feature_vectors`."""
        starts, ends, weights, is_normalized, factors = zip(*self.vectors, strict=True)
        joints = np.array([[-1 if joint is None else joint for joint in starts], ends])
        axis_weights = (np.transpose(factors) * weights).astype(np.float32, order="C")
        return joints, axis_weights, np.array(is_normalized)


def _build_arm(side: str) -> BodyPart:
    shoulder, elbow, wrist = (Joint[f"{side}_{name}"] for name in ("SHOULDER", "ELBOW", "WRIST"))
    vectors = (
        _FeatureVector(elbow, wrist, 0.55, is_normalized=True),
        _FeatureVector(Joint.HEAD, wrist, 0.9, is_normalized=True),
        _FeatureVector(shoulder, wrist, 0.35, is_normalized=True),
        _FeatureVector(Joint.PELVIS, elbow, 2.2),
    )
    return BodyPart(f"{side.lower()} arm", (elbow, wrist), vectors)


LEFT_ARM = _build_arm("LEFT")
RIGHT_ARM = _build_arm("RIGHT")
_ARM_VECTORS = LEFT_ARM.vectors + RIGHT_ARM.vectors
_ALL_VECTORS = _ARM_VECTORS + _TRUNK_LEG_VECTORS
BOTH_ARMS = BodyPart("both arms", LEFT_ARM.joints + RIGHT_ARM.joints, _ARM_VECTORS)
WHOLE_BODY = BodyPart(
    "whole body", tuple(Joint)[:CORE_JOINT_COUNT], _ALL_VECTORS, (Joint.PELVIS, Joint.HEAD)
)
BODY_PARTS = (LEFT_ARM, RIGHT_ARM, BOTH_ARMS, WHOLE_BODY)  # Smallest first.
MIRRORED_PARTS = {part: part for part in BODY_PARTS} | {LEFT_ARM: RIGHT_ARM, RIGHT_ARM: LEFT_ARM}
