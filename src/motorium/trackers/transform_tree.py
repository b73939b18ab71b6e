"""A TF tree that needs no tf2, so that bags can be read without ROS."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from motorium.errors import RecordingError
from motorium.utils.array_math import FloatArray
from motorium.utils.input_limits import MAX_TREE_DEPTH

TF_MSG_TYPE = "tf2_msgs/msg/TFMessage"

_MAX_FRAME_COUNT = 10_000  # Bounds memory; further frames are ignored.
_MAX_TRANSLATION_M = 1e9  # Larger values are corrupt, and become NaN.
_IDENTITY = np.eye(4)

type _FramedPose = tuple[FloatArray, str]  # A 4x4 pose, and the frame in which it is expressed.


@dataclass
class _Edge:
    """A frame's Transform message. Most are never queried, so each is converted on first use."""

    parent: str
    transform: Any

    @cached_property
    def matrix(self) -> FloatArray:
        matrix, offset = _IDENTITY.copy(), self.transform.translation
        xyz = offset.x, offset.y, offset.z
        matrix[:3, :3] = quaternion_to_matrix(self.transform.rotation)
        matrix[:3, 3] = [x if abs(x) < _MAX_TRANSLATION_M else math.nan for x in xyz]
        return matrix


class TransformTree:
    """The latest transform of each frame.

    The last one received wins, whatever its stamp, so that a looping bag stays valid.
    """

    def __init__(self) -> None:
        self._edges: dict[str, _Edge] = {}

    def __contains__(self, frame: str) -> bool:
        return frame in self._edges

    def add_transform(self, message: Any) -> None:
        """Store a TransformStamped message."""
        frame = normalize_frame_id(message.child_frame_id)
        if frame in self._edges or len(self._edges) < _MAX_FRAME_COUNT:
            parent = normalize_frame_id(message.header.frame_id)
            self._edges[frame] = _Edge(parent, message.transform)

    def remove_frames_with_suffix(self, suffix: str) -> None:
        """Remove the frames whose names end with `suffix`."""
        self._edges = {name: e for name, e in self._edges.items() if not name.endswith(suffix)}

    def get_parent(self, frame: str) -> str:
        """Return the parent of `frame`."""
        return self._edges[frame].parent

    def compute_poses(self, frames: Iterable[str], target_frame: str) -> list[_FramedPose]:
        """Compute each frame's pose in `target_frame`, or in its own root if they are disconnected.

        Raises:
            RecordingError: The frames form a cycle.
        """
        memo: dict[str, _FramedPose] = {}
        target_pose, target_root = self._compute_pose_in_root(target_frame, memo)
        rotation, translation = target_pose[:3, :3], target_pose[:3, 3]
        root_to_target = _IDENTITY.copy()
        root_to_target[:3, :3], root_to_target[:3, 3] = rotation.T, -translation @ rotation
        return [
            (root_to_target @ pose, target_frame) if root == target_root else (pose, root)
            for pose, root in (self._compute_pose_in_root(frame, memo) for frame in frames)
        ]

    def _compute_pose_in_root(
        self, frame: str, memo: dict[str, _FramedPose], depth: int = 0
    ) -> _FramedPose:
        if frame not in self._edges:
            return _IDENTITY, frame
        if depth > MAX_TREE_DEPTH:
            raise RecordingError(
                f"TF has a cycle, or more than {MAX_TREE_DEPTH} levels, at frame {frame[:80]!r}."
            )
        if frame not in memo:
            parent_pose, root = self._compute_pose_in_root(self.get_parent(frame), memo, depth + 1)
            memo[frame] = parent_pose @ self._edges[frame].matrix, root
        return memo[frame]


def normalize_frame_id(frame_id: str) -> str:
    """Strip leading slashes, which TF ignores when it compares names."""
    return frame_id.lstrip("/")


def quaternion_to_matrix(quaternion: Any) -> FloatArray:
    """Convert a Quaternion message to a 3x3 matrix; an unset or corrupt one gives the identity."""
    x, y, z, w = quaternion.x, quaternion.y, quaternion.z, quaternion.w
    squared_norm = x * x + y * y + z * z + w * w
    if not 1e-9 < squared_norm < 1e9:
        return _IDENTITY[:3, :3]
    rows = [
        [w * w + x * x - y * y - z * z, 2 * (x * y - w * z), 2 * (x * z + w * y)],
        [2 * (x * y + w * z), w * w - x * x + y * y - z * z, 2 * (y * z - w * x)],
        [2 * (x * z - w * y), 2 * (y * z + w * x), w * w - x * x - y * y + z * z],
    ]
    return np.array(rows) / squared_norm
