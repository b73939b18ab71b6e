"""The joints of the skeleton model, and their trajectories."""

import re
from collections.abc import Collection, Hashable
from dataclasses import dataclass, field
from enum import IntEnum
from functools import lru_cache
from typing import Any, Self

import numpy as np

from motorium.utils.array_math import FloatArray, interpolate_linear


class Joint(IntEnum):
    """A skeleton joint. Left and right are the person's own. The core joints come first."""

    PELVIS = 0
    NECK = 1
    HEAD = 2
    LEFT_SHOULDER = 3
    LEFT_ELBOW = 4
    LEFT_WRIST = 5
    RIGHT_SHOULDER = 6
    RIGHT_ELBOW = 7
    RIGHT_WRIST = 8
    LEFT_HIP = 9
    LEFT_KNEE = 10
    LEFT_ANKLE = 11
    RIGHT_HIP = 12
    RIGHT_KNEE = 13
    RIGHT_ANKLE = 14
    LEFT_EAR = 15
    RIGHT_EAR = 16
    NOSE = 17
    SPINE = 18
    LEFT_HAND = 19
    RIGHT_HAND = 20
    LEFT_FOOT = 21
    RIGHT_FOOT = 22
    LEFT_HANDTIP = 23
    RIGHT_HANDTIP = 24
    LEFT_THUMB = 25
    RIGHT_THUMB = 26
    LEFT_PINKY = 27  # The knuckle. If it is tracked, LEFT_HAND is that of the index finger.
    RIGHT_PINKY = 28


_JOINTS_BY_NORMALIZED_NAME = {
    name.replace("_", ""): joint
    for joint in Joint
    for name in (joint.name, re.sub("(?<=^L)EFT|(?<=^R)IGHT", "", joint.name))
}
_OPPOSITE_SIDES = {"LEFT": "RIGHT", "RIGHT": "LEFT"}

CORE_JOINT_COUNT = Joint.RIGHT_ANKLE + 1  # Core joints are those of every full-body tracker.
# The parent of each core joint in the kinematic tree, whose root is the pelvis.
PARENT_INDICES = np.array([0, 0, 1, 1, 3, 4, 1, 6, 7, 0, 9, 10, 0, 12, 13])
BONES = [
    (Joint(parent), Joint(child)) for child, parent in enumerate(PARENT_INDICES.tolist()) if child
]
# The contralateral joint of each joint.
MIRROR_INDICES = np.array(
    [Joint[re.sub("LEFT|RIGHT", lambda m: _OPPOSITE_SIDES[m[0]], joint.name)] for joint in Joint]
)


def normalize_joint_name(name: str) -> str:
    """Return `name` in upper case, without separators, and with its side as the prefix."""
    compact_name = re.sub(r"[\W_]", "", name).upper()
    return re.sub("^(.+)(LEFT|RIGHT)$", r"\2\1", compact_name)


@lru_cache(maxsize=4096)
def find_joint(name: str) -> Joint | None:
    """Return the joint for a name such as `left_wrist`, `WristLeft` or `l_wrist`, or None."""
    return _JOINTS_BY_NORMALIZED_NAME.get(normalize_joint_name(name))


def mirror_points(points: FloatArray) -> FloatArray:
    """Reflect `points` (..., len(Joint), 3) in the xz plane, and swap left and right joints."""
    return points[..., MIRROR_INDICES, :] * [1, -1, 1]


@dataclass(frozen=True, eq=False)
class Motion:
    """The joint trajectories of one person.

    Attributes:
        times: (frames,) seconds, strictly increasing and not necessarily uniform.
        points: (frames, len(Joint), 3) meters.
        derived_values: A cache for values that depend on this motion alone, and share its lifetime.
    """

    times: FloatArray
    points: FloatArray
    derived_values: dict[Hashable, Any] = field(default_factory=dict, init=False, repr=False)

    @classmethod
    def from_frames(cls, times: Collection[float], points: Collection[FloatArray]) -> Self:
        """Stack single frames into a motion."""
        return cls(np.array(times, float), np.array(points, float).reshape(-1, len(Joint), 3))

    def __len__(self) -> int:
        return len(self.times)

    @property
    def duration(self) -> float:
        """The time from the first frame to the last, in seconds."""
        return float(self.times[-1] - self.times[0]) if len(self) else 0.0

    def crop(self, start: float, end: float) -> "Motion":
        """Return a view of the frames from `start` to `end` seconds, inclusive."""
        frames = slice(self.times.searchsorted(start), self.times.searchsorted(end, "right"))
        return Motion(self.times[frames], self.points[frames])

    def resample(self, rate_hz: float) -> "Motion":
        """Resample uniformly over the same time span, at approximately `rate_hz`."""
        frame_count = max(round(self.duration * rate_hz), 1) + 1
        times = np.linspace(self.times[0], self.times[-1], frame_count)
        return Motion(times, interpolate_linear(times, self.times, self.points))

    def mirror(self) -> "Motion":
        """Return the same motion performed with the opposite side of the body."""
        return Motion(self.times, mirror_points(self.points))
