"""The part of the planning scene that a detector may never report again."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

_POSITION_TOLERANCE_M = 0.01  # A smaller change of a position or a size is measurement noise.


class FurnitureBox(NamedTuple):
    """A center and a size in meters in the scene frame. A `lifetime_s` of zero is unlimited."""

    position: list[float]
    size: list[float]
    lifetime_s: float


@dataclass(frozen=True)
class SceneSnapshot:
    """The furniture, and the reason of each rejection that never expires, by object name."""

    furniture: Mapping[str, FurnitureBox] = field(default_factory=dict)
    rejections: Mapping[str, str] = field(default_factory=dict)

    def is_equivalent_to(self, other: "SceneSnapshot") -> bool:
        """Return whether `other` has the same names, and its boxes differ only by noise."""
        return (
            self.rejections.keys() == other.rejections.keys()
            and self.furniture.keys() == other.furniture.keys()
            and all(_is_same_box(b, other.furniture[name]) for name, b in self.furniture.items())
        )


def _is_same_box(box: FurnitureBox, other: FurnitureBox) -> bool:
    pairs = zip(box.position + box.size, other.position + other.size, strict=True)
    return box.lifetime_s == other.lifetime_s and all(
        abs(value - other_value) <= _POSITION_TOLERANCE_M for value, other_value in pairs
    )
