"""Instantaneous geometric predicates on a body and an object: the paper's interaction nodes."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from motorium.body import Joint
from motorium.utils.array_math import FloatArray, compute_norm

HAND_SIDES = ("left", "right")
KEY_POINT_NAMES = ("left_hand", "right_hand", "left_shoulder", "right_shoulder", "head")
BODY_ANCHOR_NAMES = (*KEY_POINT_NAMES, "chest")
BUILT_IN_PREDICATES = ("in_reach", "out_of_reach", "touching", "above", "held")
# Side effects of touching. If no other predicate changes, the first with a net change counts.
INCIDENTAL_PREDICATES = ("above", "in_reach")
# Phases of a grasp. They define actions, but are never conditions of one.
MOVING = "held:moving"  # The held object starts to move, also after a pause.
AT_TARGET = "held:at_target"  # It was used on a second object.
HYSTERESIS_M = 0.05  # A predicate becomes false only this far beyond its threshold.
DEBOUNCE_S = 0.12  # A change must persist for this long.

_PERSON_TOUCH_RADIUS_M = 0.13  # The minimum, since trackers locate hand and object imprecisely.
_PALM_CLEARANCE_M = 0.06  # From an object's surface to a tracked palm that touches it.
_GRIP_VARIATION_M = 0.03  # Between two grips of one object.
_PALM_OFFSET_RATIO = 0.25  # Distance from wrist to palm, relative to the forearm's length.
_REACH_RATIO = 1.45  # Reach of a leaning person, relative to the arm's length.
_ABOVE_RADIUS_M = 0.12  # Maximum horizontal distance of a hand that is above an object.
_ABOVE_HEIGHT_M = 0.4  # Maximum height of that hand over the object.
_HANDS = [Joint.LEFT_HAND, Joint.RIGHT_HAND]
_WRISTS = [Joint.LEFT_WRIST, Joint.RIGHT_WRIST]
_ELBOWS = [Joint.LEFT_ELBOW, Joint.RIGHT_ELBOW]
_SHOULDERS = [Joint.LEFT_SHOULDER, Joint.RIGHT_SHOULDER]


@dataclass(frozen=True)
class ProximityCondition:
    """A user-defined predicate: the object is near `anchor`, a body anchor or another object."""

    name: str
    anchor: str
    max_distance_m: float


@dataclass(frozen=True, eq=False)
class BodyKeyPoints:
    """The geometry of a person or a robot on which the predicates depend.

    Attributes:
        positions: In meters, shape (len(KEY_POINT_NAMES), 3), NaN where unknown.
        arm_length: Distance from shoulder to palm, in meters.
        touch_radius: Maximum distance from a palm to the center of a touched object, in meters.
    """

    positions: FloatArray
    arm_length: float
    touch_radius: float

    @classmethod
    def from_person_joints(cls, joints: FloatArray) -> Self:
        """Extract the key points from joint positions of shape (len(Joint), 3)."""
        wrists, elbows, shoulders = joints[_WRISTS], joints[_ELBOWS], joints[_SHOULDERS]
        palms = wrists + _PALM_OFFSET_RATIO * np.nan_to_num(wrists - elbows)
        palms = np.where(np.isnan(joints[_HANDS]), palms, joints[_HANDS])
        arm_length = np.fmax.reduce(compute_norm(palms - elbows) + compute_norm(elbows - shoulders))
        positions = np.vstack([palms, shoulders, joints[Joint.HEAD]])
        return cls(positions, float(arm_length), _PERSON_TOUCH_RADIUS_M)

    @property
    def hand_positions(self) -> FloatArray:
        """The left and the right palm, shape (2, 3)."""
        return self.positions[:2]

    @property
    def shoulder_positions(self) -> FloatArray:
        """The left and the right shoulder, shape (2, 3)."""
        return self.positions[2:4]

    @property
    def chest_position(self) -> FloatArray:
        """The midpoint of the shoulders."""
        return self.shoulder_positions.mean(axis=0)

    def find_nearest_hand(self, position: FloatArray) -> int:
        """Return the index into HAND_SIDES of the hand nearest to `position`."""
        distances = compute_norm(self.hand_positions - position)
        return int(np.nan_to_num(distances, nan=math.inf).argmin())

    def get_anchor_positions(
        self, object_positions: Mapping[str, FloatArray]
    ) -> dict[str, FloatArray]:
        """Return `object_positions` extended by the positions of BODY_ANCHOR_NAMES."""
        body_anchors = zip(BODY_ANCHOR_NAMES, (*self.positions, self.chest_position), strict=True)
        return {**object_positions, **dict(body_anchors)}


class PredicateDebouncer:
    """Converts the margins of one object's predicates to `values`, with hysteresis and a delay."""

    def __init__(self) -> None:
        self.values: dict[str, bool] = {}
        self._pending_since: dict[str, float] = {}  # Start stamps of unconfirmed changes.

    def update_values(
        self, margins: Mapping[str, float], stamp: float
    ) -> list[tuple[str, bool, float]]:
        """Return the predicate, the new value and the onset of each change that is confirmed."""
        changes = []
        for predicate, margin in margins.items():
            value = self.values.setdefault(predicate, margin > 0)
            if (margin < -HYSTERESIS_M) if value else (margin > 0):
                if stamp - self._pending_since.setdefault(predicate, stamp) >= DEBOUNCE_S:
                    self.values[predicate] = not value
                    changes.append((predicate, not value, self._pending_since.pop(predicate)))
            elif not math.isnan(margin):
                self._pending_since.pop(predicate, None)
        return changes


def compute_touch_radius(size: FloatArray, grip_distance_m: float) -> float:
    """Compute the distance from an object's center within which a person's palm touches it.

    Args:
        size: In meters, shape (3,). Zero if unknown.
        grip_distance_m: The distance that takes have shown for the object's class, or zero.
    """
    size_radius_m = float(max(size.tolist())) / 2 + _PALM_CLEARANCE_M
    return max(_PERSON_TOUCH_RADIUS_M, size_radius_m, grip_distance_m + _GRIP_VARIATION_M)


def compute_predicate_margins(
    body: BodyKeyPoints,
    object_name: str,
    object_positions: Mapping[str, FloatArray],
    conditions: Sequence[ProximityCondition],
) -> dict[str, float]:
    """Compute each predicate's signed margin in meters: positive if true, NaN if unknown.

    The result omits "held", which needs several frames, and "out_of_reach", which is the
    negation of "in_reach".
    """
    position = object_positions[object_name]
    hand_offsets = body.hand_positions - position
    heights = hand_offsets[:, 2]
    radial_margins = _ABOVE_RADIUS_M - compute_norm(hand_offsets[:, :2])
    cylinder_margins = np.minimum(radial_margins, _ABOVE_HEIGHT_M - heights)
    shoulder_distance = np.fmin.reduce(compute_norm(body.shoulder_positions - position))
    hand_distances = compute_norm(hand_offsets)
    # Unless a visible hand touches the object, propagate NaN: an occluded hand may still do so.
    is_touched = (hand_distances < body.touch_radius).any()
    hand_distance = np.fmin.reduce(hand_distances) if is_touched else hand_distances.min()
    margins = {
        "in_reach": _REACH_RATIO * body.arm_length - shoulder_distance,
        "touching": body.touch_radius - hand_distance,
        "above": np.fmax.reduce(np.minimum(cylinder_margins, heights - body.touch_radius)),
    }
    anchor_positions = body.get_anchor_positions(object_positions) if conditions else {}
    for condition in conditions:
        if condition.anchor != object_name:
            distance = compute_norm(anchor_positions.get(condition.anchor, math.inf) - position)
            margins[condition.name] = condition.max_distance_m - distance
    return {predicate: float(margin) for predicate, margin in margins.items()}
