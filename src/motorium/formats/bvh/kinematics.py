"""Forward kinematics of a BVH skeleton, in the file's own axes and unit."""

from collections.abc import Collection
from typing import NamedTuple

import numpy as np

from motorium.formats.bvh.parser import Bone
from motorium.utils.array_math import FloatArray, compute_norm, normalize

_RELATIVE_CHANNEL_RATIO = 0.05  # Position channels that start below this * |offset| are relative.
_SIGNED_AXES = np.vstack([np.eye(3), -np.eye(3)])


class BonePose(NamedTuple):
    """A bone's `position` and its x, y and z `axes`, each of shape (3, frame_count)."""

    position: FloatArray
    axes: list[FloatArray]


class BvhKinematics:
    """Computes the poses of only the given `bones` and their ancestors.

    Attributes:
        channel_columns: The columns of the motion data that `compute_poses` needs.
    """

    def __init__(self, bones: Collection[Bone]) -> None:
        self._bones = list(dict.fromkeys(node for bone in bones for node in bone.chain_from_root))
        self.channel_columns = [column for bone in self._bones for column in bone.channels.values()]
        self._rows_by_column = {column: row for row, column in enumerate(self.channel_columns)}
        self._is_relative: dict[Bone, bool] = {}

    def compute_poses(self, values: FloatArray) -> dict[Bone, BonePose]:
        """Compute the poses for successive blocks of frames. Rotations apply in channel order.

        Args:
            values: Shape (len(channel_columns), frame_count), with angles in degrees.
        """
        angles = np.radians(values).astype(np.float32)
        cosines, sines = np.cos(angles), np.sin(angles)
        ones = np.ones(values.shape[1], np.float32)
        world_axes = list(np.eye(3, dtype=np.float32)[..., None] * ones)
        world = BonePose(np.zeros((3, len(ones))), world_axes)
        poses: dict[Bone, BonePose] = {}
        for bone in self._bones:
            parent = poses[bone.parent] if bone.parent else world
            position, axes = parent.position, list(parent.axes)
            for axis, distance in zip(axes, self._resolve_offset(bone, values), strict=True):
                position = position + axis * distance
            for channel, column in bone.channels.items():
                if channel.endswith("rotation"):
                    axis_index, row = "xyz".index(channel[0]), self._rows_by_column[column]
                    u, v = axes[axis_index - 2], axes[axis_index - 1]  # The plane of rotation.
                    axes[axis_index - 2] = u * cosines[row] + v * sines[row]
                    axes[axis_index - 1] = v * cosines[row] - u * sines[row]
            poses[bone] = BonePose(position, axes)
        return poses

    def _resolve_offset(self, bone: Bone, values: FloatArray) -> list[FloatArray]:
        """Replace the offset by the position channels, or add them if they start near zero.

        The first block decides which, and the decision is stored for all later blocks.
        """
        offset = list(bone.offset)
        translations = {
            axis: values[self._rows_by_column[bone.channels[channel]]]
            for axis, letter in enumerate("xyz")
            if (channel := f"{letter}position") in bone.channels
        }
        if translations and bone not in self._is_relative:
            initial = np.array([translation[0] for translation in translations.values()])
            threshold = _RELATIVE_CHANNEL_RATIO * compute_norm(bone.offset[list(translations)])
            self._is_relative[bone] = bool(compute_norm(initial) < threshold)
        for axis, translation in translations.items():
            offset[axis] = translation + offset[axis] * self._is_relative[bone]
        return offset


def find_nearest_axis(vectors: FloatArray) -> FloatArray:
    """Return the signed coordinate axis nearest to the mean direction of `vectors` (count, 3)."""
    return _SIGNED_AXES[np.argmax(_SIGNED_AXES @ np.nansum(normalize(vectors), axis=0))]
