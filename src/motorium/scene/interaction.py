"""The object interaction of a take, with its start and stop conditions."""

import math
from dataclasses import dataclass

from motorium.messages import NO_PLACEMENT, ObjectPath, Place
from motorium.scene.predicate_tracker import PredicateChange
from motorium.scene.predicates import AT_TARGET, MOVING

type InteractionSignature = tuple[tuple[str, bool], ...]

_RELEASE_SIGNATURE: InteractionSignature = (("held", False), ("touching", False))


@dataclass(frozen=True, eq=False)
class Interaction:
    """The object interaction that one take demonstrates.

    Attributes:
        hand_index: Index into HAND_SIDES.
        changes: The predicate changes that define the action, in order.
        start_predicates: Predicates that are true only before the action.
        stop_predicates: Predicates that are true only after the action.
        final_position: The hand relative to the object or, if the object is still held, the
            object relative to the anchor that it was brought to.
        waypoints: Intermediate positions of the object: one for each user-defined condition that
            was true temporarily, or else the farthest position if the object was put back.
        lead_time_s: Time from the start of the take to the first change.
        object_path: The held object's motion at a second object, as in pouring or stirring.
        grip_distance_m: From the palm to the object's center, if it is touched at the end.
    """

    object_name: str
    hand_index: int
    changes: tuple[PredicateChange, ...]
    start_predicates: frozenset[str]
    stop_predicates: frozenset[str]
    final_position: Place
    waypoints: tuple[Place, ...]
    lead_time_s: float
    object_path: ObjectPath | None = None
    grip_distance_m: float = math.nan

    def __str__(self) -> str:
        parts = [f"with {self.object_name}"]
        if self.object_path:
            parts.append(f"for {self.object_path.times[-1]:.1f} s at {self.object_path.target}")
        for label, predicates in (("from", self.start_predicates), ("until", self.stop_predicates)):
            if predicates:
                parts.append(f"{label} {' and '.join(sorted(predicates))}")
        placement = self.placement
        if placement.anchor:
            origin = "where it was" if placement.anchor == self.object_name else placement.anchor
            parts.append(
                f"put {placement.ahead:+.2f} ahead, {placement.left:+.2f} left"
                f" and {placement.up:+.2f} m up from {origin}"
            )
        return ", ".join(parts)

    @property
    def placement(self) -> Place:
        """The position at which the object was released, or NO_PLACEMENT."""
        change = self.find_last_change("held")
        return change.placement if change else NO_PLACEMENT

    @property
    def signature(self) -> InteractionSignature:
        """The changes that recognition matches, without those that are optional in a placement."""
        signature = tuple(change.key for change in self.changes)
        if self.object_path:  # One grasp may serve several paths, and the release may follow late.
            return ((AT_TARGET, True),)
        if signature[-2:] == _RELEASE_SIGNATURE:
            signature = signature[:-1]
        if signature[0] == ("held", True) and signature[-1] == ("held", False):
            signature = signature[1:]
        return signature

    @property
    def ending(self) -> tuple[str, bool]:
        """The last change of `signature`. To carry an object further is like picking it up."""
        return ("held", True) if self.signature[-1][0] == MOVING else self.signature[-1]

    def find_last_change(self, predicate: str, value: bool | None = None) -> PredicateChange | None:
        """Return the last change of `predicate`, or its last change to `value` if that is given."""
        for change in reversed(self.changes):
            if change.predicate == predicate and value in (None, change.value):
                return change
        return None
