"""Inference of touching and holding from motion, since no tracker reports a grasp."""

import math
from collections.abc import Container
from typing import NamedTuple

import numpy as np

from motorium.scene.object_motion import MotionSample, ObjectMotion
from motorium.scene.predicates import DEBOUNCE_S, HYSTERESIS_M, MOVING
from motorium.utils.array_math import FloatArray, compute_norm

_HAND_SPEED_WINDOW_S = 0.25
_MAX_TOUCH_SPEED_M_S = 0.3  # A faster hand passes by.
_HELD_DISPLACEMENT_RATIO = 2.0  # Of the rest radius. An object that has gone this far has moved.
_REST_TIME_CONSTANT_S = 1.0  # With which the rest position follows a detector's drift.
_MAX_GRIP_ERROR_M = 0.25  # Beyond the touch radius, by which trackers may misplace a holding hand.
_MIN_COMMON_MOTION = 0.3  # The fraction of an object's displacement that its hand must share.
_MAX_DETECTION_SHIFT_M = 0.15  # A partial occlusion shifts a detection this far, so the hand must
_MAX_RIGID_ERROR_RATIO = 0.5  # repeat a shorter displacement to within this fraction of it.
_MIN_REACH_M = 0.08  # A hand that was this much farther away has reached for the object.
_MIN_REACH_LEAD_S = 0.55  # From the arrival of a hand to the first visible motion of its object.
_MAX_REACH_LEAD_S = 1.0
_MIN_RETREAT_M = 0.08  # A hand that has gone this far from a resting object has released it.
_MIN_REST_S = 0.2  # An object that has stopped for this long rests.
_PAUSE_S = 0.5  # A held object that rests for this long has paused, or is set down if it is
_MIN_DESCENT_M = 0.04  # at least this far below its highest point,
_MAX_RELEASE_HEIGHT_M = 0.05  # and at most this far above its pick-up position.
_MAX_PAUSE_S = 2.0  # A longer rest is a release, unless a hand is seen to hold the object up.
_MIN_RESUME_DISTANCE_M = 0.1  # From a pause. A shorter motion adjusts the object's position.


class ContactChange(NamedTuple):
    """The predicate "touching", "held" or MOVING changed to `value` at `stamp`."""

    predicate: str
    value: bool
    stamp: float


class GraspDetector:
    """Tracks one object's contact with a person's hands.

    A slow hand within the touch radius touches the object. A hand that moves with the object holds
    it, also from outside that radius, and is then known to have touched it.

    Attributes:
        hand_index: The hand that touches the object, or did so last.
        rest: The last sample before the object was picked up, with its average position.
    """

    def __init__(self, motion: ObjectMotion, is_touching: bool, hand_index: int) -> None:
        self._motion = motion
        self.is_touching, self.is_held, self.hand_index = is_touching, False, hand_index
        self.rest = motion.latest
        self._pending_since = math.inf  # Of an unconfirmed change of `is_touching`.
        self._change_stamp = -math.inf  # Of the last change, which a later one must not precede.
        self._grip_distance_m = 0.0  # From the holding hand to the object's center.
        self._max_height_m = -math.inf  # Since the object was picked up.
        self._pause_position: FloatArray | None = None

    @property
    def is_carried(self) -> bool:
        """Whether the object is held and has not come to rest."""
        return self.is_held and self._motion.rest_duration_s < _MIN_REST_S

    def update_contact(
        self, radius_m: float, busy_hands: Container[int], carrying_hands: Container[int]
    ) -> list[ContactChange]:
        """Process the latest sample of an object that is not held.

        Args:
            radius_m: The touch radius.
            busy_hands: Those that touch another object.
            carrying_hands: Those that carry another object.
        """
        motion, latest = self._motion, self._motion.latest
        displacement_m = math.dist(latest.position.tolist(), self.rest.position.tolist())
        if displacement_m <= motion.rest_radius_m:
            elapsed_s = latest.stamp - motion.history[-min(2, len(motion.history))].stamp
            gain = min(elapsed_s / _REST_TIME_CONSTANT_S, 1.0)
            average = self.rest.position + gain * (latest.position - self.rest.position)
            hands = self.rest.hands if motion.is_occluded else latest.hands
            self.rest = MotionSample(latest.stamp, average, hands)
        elif displacement_m > _HELD_DISPLACEMENT_RATIO * motion.rest_radius_m:
            hand = self._find_holding_hand(radius_m, carrying_hands)
            if hand is not None:
                return self._pick_up(hand, radius_m)
        if displacement_m > motion.rest_radius_m and motion.rest_duration_s >= 2 * _PAUSE_S:
            self.rest = latest  # Something else has moved it.
        return self._update_touching(radius_m, busy_hands)

    def update_grasp(self, radius_m: float, is_in_use: bool) -> list[ContactChange]:
        """Process the latest sample of a held object. A pause does not end one `is_in_use`."""
        motion, latest = self._motion, self._motion.latest
        distances, height_m = latest.hand_distances, latest.position[2]
        self._max_height_m = max(self._max_height_m, height_m)
        if motion.rest_duration_s < _MIN_REST_S:
            if not motion.is_occluded:
                self._update_grip(distances, radius_m)
            return self._detect_resumption()
        has_left = distances[self.hand_index] > self._grip_distance_m + _MIN_RETREAT_M
        has_paused = motion.rest_duration_s >= _PAUSE_S
        is_low = not is_in_use and height_m <= self.rest.position[2] + _MAX_RELEASE_HEIGHT_M
        is_set_down = has_paused and is_low and height_m <= self._max_height_m - _MIN_DESCENT_M
        may_be_supported = is_low or math.isnan(distances[self.hand_index])
        is_abandoned = may_be_supported and motion.rest_duration_s >= _MAX_PAUSE_S
        is_free = has_left and not (distances < radius_m).any()
        if is_free or is_set_down or is_abandoned:
            return self.release()
        if has_paused:
            self._pause_position = motion.stop.position
        return []

    def release(self) -> list[ContactChange]:
        """End the grasp, at the time at which the object stopped."""
        self.is_held, self._pause_position = False, None
        self.rest = self._motion.latest
        self._change_stamp = max(self._motion.find_arrival_stamp(), self._change_stamp)
        return [ContactChange("held", False, self._change_stamp)]

    def _update_touching(self, radius_m: float, busy_hands: Container[int]) -> list[ContactChange]:
        latest = self._motion.latest
        distances = latest.hand_distances.tolist()
        near_hands = [h for h, d in enumerate(distances) if d < radius_m and h not in busy_hands]
        near_hands.sort(key=distances.__getitem__)
        if self.is_touching:
            limit_m = max(radius_m, self._grip_distance_m) + HYSTERESIS_M
            has_left = distances[self.hand_index] > limit_m or self.hand_index in busy_hands
            if has_left and near_hands:
                self.hand_index, has_left = near_hands[0], False
            is_changing = has_left
        elif is_changing := bool(near_hands):
            self.hand_index = hand = near_hands[0]
            earlier = self._motion.get_sample(_HAND_SPEED_WINDOW_S)
            travel_m = math.dist(latest.hands[hand], earlier.hands[hand])
            if travel_m > _MAX_TOUCH_SPEED_M_S * _HAND_SPEED_WINDOW_S:
                self._pending_since = min(self._pending_since, latest.stamp)
                return []
        self._pending_since = min(self._pending_since, latest.stamp) if is_changing else math.inf
        if latest.stamp - self._pending_since < DEBOUNCE_S:
            return []
        onset, self._pending_since = self._pending_since, math.inf
        self.is_touching, self._grip_distance_m, self._change_stamp = (
            not self.is_touching,
            0.0,
            onset,
        )
        return [ContactChange("touching", self.is_touching, onset)]

    def _find_holding_hand(self, radius_m: float, carrying_hands: Container[int]) -> int | None:
        """Return the hand that explains the object's displacement best, or else a hidden one."""
        latest, rest = self._motion.latest, self.rest
        displacement = latest.position - rest.position
        shared = (latest.hands - rest.hands) @ displacement / (displacement @ displacement)
        distances = latest.hand_distances
        errors = compute_norm(latest.hands - rest.hands - displacement)
        length_m = math.hypot(*displacement)
        costs = {}
        for hand, distance_m in enumerate(distances.tolist()):
            is_in_range = distance_m < radius_m + _MAX_GRIP_ERROR_M
            is_following = is_in_range and not shared[hand] < _MIN_COMMON_MOTION
            is_rigid = is_in_range and errors[hand] < _MAX_RIGID_ERROR_RATIO * length_m
            if hand in carrying_hands or (length_m < _MAX_DETECTION_SHIFT_M and not is_rigid):
                continue
            if is_following or distance_m < radius_m:
                costs[hand] = distance_m + np.nan_to_num(errors[hand])
            elif math.isnan(distance_m):
                costs[hand] = math.inf
        return min(costs, key=costs.__getitem__, default=None)

    def _pick_up(self, hand: int, radius_m: float) -> list[ContactChange]:
        latest, changes = self._motion.latest, []
        self._grip_distance_m = float(np.nan_to_num(latest.hand_distances[hand], nan=radius_m))
        if not self.is_touching and (arrival := self._find_arrival(hand)) is not None:
            changes.append(ContactChange("touching", True, arrival))
        self.is_touching, self.is_held, self.hand_index = True, True, hand
        self._change_stamp = latest.stamp
        self._pending_since, self._max_height_m = math.inf, self.rest.position[2]
        return [*changes, *(ContactChange(name, True, latest.stamp) for name in ("held", MOVING))]

    def _find_arrival(self, hand: int) -> float | None:
        """Return when `hand` reached the object, or None if it was there from the start."""
        history, rest_stamp = self._motion.history, self.rest.stamp
        latest_stamp = rest_stamp - _MIN_REACH_LEAD_S
        limit_m = self._grip_distance_m + _MIN_REACH_M
        stamps = [s.stamp for s in history if not s.hand_distances[hand] <= limit_m]
        if history[0].stamp > latest_stamp and not stamps:
            return None
        arrival = min(max([*stamps, rest_stamp - _MAX_REACH_LEAD_S]), latest_stamp)
        return max(arrival, history[0].stamp, self._change_stamp)

    def _update_grip(self, distances: FloatArray, radius_m: float) -> None:
        """Follow the grip of a moving object, which may pass to the other hand."""
        other_hand = 1 - self.hand_index
        if distances[other_hand] < radius_m < distances[self.hand_index] - _MAX_GRIP_ERROR_M:
            self.hand_index = other_hand
        if not math.isnan(distance_m := float(distances[self.hand_index])):
            self._grip_distance_m = min(distance_m, radius_m + _MAX_GRIP_ERROR_M)

    def _detect_resumption(self) -> list[ContactChange]:
        latest, pause_position = self._motion.latest, self._pause_position
        if pause_position is None:
            return []
        if math.dist(latest.position, pause_position) < _MIN_RESUME_DISTANCE_M:
            return []
        self._pause_position = None
        return [ContactChange(MOVING, True, latest.stamp)]
