"""Converts the rotation of a BVH hand to the points by which trackers show a palm."""

from collections.abc import Mapping, Sequence

import numpy as np

from motorium.body import Joint
from motorium.formats.bvh.joint_mapping import find_hand_bones
from motorium.formats.bvh.kinematics import BonePose, find_nearest_axis
from motorium.formats.bvh.parser import Bone
from motorium.utils.array_math import FloatArray, compute_norm, normalize

# An adult's open hand, as distances from the wrist in forearm lengths.
_PALM_CENTER_RATIO = 0.3
_THUMB_RATIO = 0.25
_FINGERTIP_RATIO = 0.72
_MIN_ELBOW_SINE = 0.03  # On average. A straighter arm does not show the elbow's axis.


class BvhHand:
    """One hand of a BVH skeleton. `side` is LEFT or RIGHT.

    BVH does not say where the palm faces. In every usual rest pose, the fingers continue the
    forearm, and the thumb is on the side toward which the elbow bends.

    Attributes:
        bones: Those whose poses the methods need, apart from the arm's.
        joints: Those that `compute_positions` returns.
    """

    def __init__(self, bones: Sequence[Bone], mapping: Mapping[Joint, Bone], side: str) -> None:
        self._arm = [mapping[Joint[f"{side}_{part}"]] for part in ("SHOULDER", "ELBOW", "WRIST")]
        self._palm, self._tip = find_hand_bones(bones, self._arm[-1], side)
        self.bones = [self._palm, self._tip] if self._tip else [self._palm]
        parts = ("HAND", "THUMB", "HANDTIP") if self._tip else ("HAND", "THUMB")
        self.joints = [Joint[f"{side}_{part}"] for part in parts]
        self._offsets: FloatArray = np.zeros((2, 3))
        self._finger_scale = 0.0

    def infer_axes(self, poses: Mapping[Bone, BonePose]) -> bool:
        """Infer the hand's axes from a block of `poses`, and return whether that was possible."""
        segments = np.diff([poses[bone].position.T for bone in self._arm], axis=0)
        hinges = np.cross(*normalize(segments))
        hinge = np.nansum(np.einsum("aif,fi->fa", poses[self._arm[0]].axes, hinges), axis=0)
        forearm = _sum_offsets(self._arm[1], self._arm[2])
        thumb_axis = find_nearest_axis(np.cross(hinge, forearm)[None])
        finger_axis = normalize(forearm)
        thumb_axis = normalize(thumb_axis - (thumb_axis @ finger_axis) * finger_axis)
        length = float(compute_norm(forearm))
        axes = [_PALM_CENTER_RATIO * finger_axis, _THUMB_RATIO * thumb_axis]
        self._offsets = length * np.array(axes)
        if self._tip:
            hand_length = float(compute_norm(_sum_offsets(self._arm[2], self._tip)))
            self._finger_scale = _FINGERTIP_RATIO * length / (hand_length or np.nan)
        has_rotation = any(channel.endswith("rotation") for channel in self._palm.channels)
        is_bent = bool(compute_norm(hinge) > _MIN_ELBOW_SINE * len(hinges))
        return has_rotation and length > 0 and is_bent

    def compute_positions(self, poses: Mapping[Bone, BonePose]) -> list[FloatArray]:
        """Compute the position (3, frame_count) of each of `joints`, in the file's convention."""
        wrist = poses[self._arm[-1]].position
        positions = list(wrist + np.tensordot(self._offsets, poses[self._palm].axes, 1))
        if self._tip:
            positions.append(wrist + self._finger_scale * (poses[self._tip].position - wrist))
        return positions


def _sum_offsets(ancestor: Bone, bone: Bone) -> FloatArray:
    """Return the vector from `ancestor` to `bone` in the rest pose."""
    chain = bone.chain_from_root[len(ancestor.chain_from_root) :]
    return sum((link.offset for link in chain), np.zeros(3))
