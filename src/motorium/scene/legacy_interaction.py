"""Release 0.1's interpretation of a take, by fixed thresholds and without context.

The takes that it stored name no object, so only this rule gives the meaning that their owner
verified. Its results must never change.
"""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from motorium.body import is_tracked
from motorium.body.coordinate_frames import compute_upright_frame
from motorium.messages import Objects, Observation
from motorium.scene import predicates
from motorium.scene.interaction import Interaction
from motorium.scene.interaction_builder import FrameState, build_interaction
from motorium.scene.predicate_tracker import PredicateChange, compute_placement
from motorium.scene.predicates import INCIDENTAL_PREDICATES, BodyKeyPoints, ProximityCondition
from motorium.utils.array_math import FloatArray

_SMOOTHING_TIME_CONSTANT_S = 0.1  # Of an object's position and of the person's heading.
_MIN_FURNITURE_WIDTH_M = 0.25  # Furniture is never touched.
_HELD_DISPLACEMENT_M = 0.05  # A touched object that has moved this far is held.
_REST_RADIUS_M = 0.025  # An object is set down when it stays within this radius
_MIN_REST_S = 0.5  # for this long,
_MIN_DESCENT_M = 0.04  # at least this far below its highest point,
_MAX_RELEASE_HEIGHT_M = 0.08  # and at most this far above its pick-up position.
_FLUSH_FRAME_COUNT = 8  # Repetitions of the last frame, which confirm the pending changes.
_HELD_WEIGHT = 10  # Of a change of "held" in the choice of the object. Any other counts 1.


def extract_legacy_interaction(
    frames: Sequence[Observation], conditions: Sequence[ProximityCondition]
) -> Interaction | None:
    """Extract the interaction with the object that has the most changes, or None if none has."""
    if not (frames := [f for f in frames if f.objects.names and is_tracked(f.points)]):
        return None
    last, tracker, states, changes = frames[-1], _ThresholdTracker(conditions), [], []
    stamps = last.stamp + predicates.DEBOUNCE_S * np.arange(1, _FLUSH_FRAME_COUNT + 1)
    for frame in (*frames, *(replace(last, stamp=stamp) for stamp in stamps.tolist())):
        changes += tracker.process_observation(frame)
        states.append(tracker.state)
    changes = [
        replace(change, stamp=min(change.stamp, last.stamp))
        for change in changes
        if change.object_name in last.objects.names
    ]
    selected = [change for change in changes if change.predicate not in INCIDENTAL_PREDICATES]
    for predicate in INCIDENTAL_PREDICATES:
        counts = Counter(c.object_name for c in changes if c.predicate == predicate)
        last_changes = {c.object_name: c for c in changes if c.predicate == predicate}
        selected = selected or [c for name, c in last_changes.items() if counts[name] % 2]
    weights = Counter[str]()
    for change in selected:
        weights[change.object_name] += _HELD_WEIGHT if change.predicate == "held" else 1
    if not weights:
        return None
    positions, chest = states[-1].positions, states[-1].body.chest_position
    name = max(weights, key=lambda name: (weights[name], -math.dist(positions[name], chest)))
    return build_interaction([c for c in selected if c.object_name == name], states, conditions)


@dataclass(eq=False)
class _ObjectTrack:
    """The smoothed position of one object, where it was picked up, and where it last stopped."""

    position: FloatArray
    pickup_position: FloatArray
    stop_position: FloatArray
    stop_stamp: float
    hand_index: int
    max_height_m: float = -math.inf
    is_held: bool = False
    debouncer: predicates.PredicateDebouncer = field(default_factory=predicates.PredicateDebouncer)

    @property
    def values(self) -> dict[str, bool]:
        return self.debouncer.values | {"held": self.is_held}


class _ThresholdTracker:
    """Tracks the predicates of every object. `state` is that after the last frame."""

    state: FrameState

    def __init__(self, conditions: Sequence[ProximityCondition]) -> None:
        self._conditions = conditions
        self._tracks: dict[str, _ObjectTrack] = {}
        self._stamp = -math.inf
        self._left_axis = np.zeros(3)

    def process_observation(self, observation: Observation) -> list[PredicateChange]:
        stamp, positions = observation.stamp, observation.objects.places
        gain = 1 - math.exp((self._stamp - stamp) / _SMOOTHING_TIME_CONSTANT_S)
        self._stamp, body = stamp, BodyKeyPoints.from_person_joints(observation.points)
        self._left_axis += gain * (np.subtract(*body.shoulder_positions) - self._left_axis)
        changes = []
        for name, margins in self._compute_margins(body, observation.objects).items():
            position = positions[name]
            if name not in self._tracks:
                hand_index = body.find_nearest_hand(position)
                self._tracks[name] = _ObjectTrack(position, position, position, stamp, hand_index)
            track = self._tracks[name]
            track.position = track.position + gain * (position - track.position)
            if not track.is_held and (margins["touching"] > 0 or margins["above"] > 0):
                track.hand_index = body.find_nearest_hand(track.position)
            flips = track.debouncer.update_values(margins, stamp)
            others = [PredicateChange(name, *flip, track.hand_index) for flip in flips]
            grip = self._update_grip(name, track)
            changes += [*others, *grip] if track.is_held else [*grip, *others]
        self._tracks = {name: self._tracks[name] for name in positions}
        values = {name: track.values for name, track in self._tracks.items()}
        heading_frame = compute_upright_frame(self._left_axis)
        self.state = FrameState(stamp, body, heading_frame, self._get_positions(), values)
        return changes

    def _get_positions(self) -> dict[str, FloatArray]:
        return {name: track.position for name, track in self._tracks.items()}

    def _compute_margins(
        self, body: BodyKeyPoints, objects: Objects
    ) -> Mapping[str, dict[str, float]]:
        """Compute each object's margins. A hand touches one: the same as before, or the nearest."""
        positions, margins = objects.places, {}
        for name, size in zip(objects.names, objects.sizes, strict=True):
            margins[name] = predicates.compute_predicate_margins(
                body, name, positions, self._conditions
            )
            if size[:2].max() >= _MIN_FURNITURE_WIDTH_M:
                margins[name]["touching"] = -math.inf
        hands = {
            n: track.hand_index for n, track in self._tracks.items() if track.values["touching"]
        }
        names = [name for name in margins if name in hands or margins[name]["touching"] > 0]
        busy_hands = set()
        for name in sorted(names, key=lambda n: (n in hands, margins[n]["touching"]), reverse=True):
            if (hand := hands.get(name, body.find_nearest_hand(positions[name]))) in busy_hands:
                margins[name]["touching"] = -math.inf
            busy_hands.add(hand)
        return margins

    def _update_grip(self, name: str, track: _ObjectTrack) -> list[PredicateChange]:
        position, is_touched = track.position, track.values["touching"]
        if math.dist(position, track.stop_position) > _REST_RADIUS_M:
            track.stop_position, track.stop_stamp = position, self._stamp
        if not track.is_held:
            if not is_touched:
                track.pickup_position = position
            elif math.dist(position, track.pickup_position) > _HELD_DISPLACEMENT_M:
                track.is_held, track.max_height_m = True, track.pickup_position[2]
                return [PredicateChange(name, "held", True, self._stamp, track.hand_index)]
            return []
        track.max_height_m = max(track.max_height_m, position[2])
        is_low = position[2] <= min(
            track.max_height_m - _MIN_DESCENT_M, track.pickup_position[2] + _MAX_RELEASE_HEIGHT_M
        )
        if is_touched and not (is_low and self._stamp - track.stop_stamp >= _MIN_REST_S):
            return []
        heading_frame = compute_upright_frame(self._left_axis)
        placement = compute_placement(
            name, self._get_positions(), track.pickup_position, heading_frame
        )
        track.is_held, track.pickup_position = False, position
        return [PredicateChange(name, "held", False, track.stop_stamp, track.hand_index, placement)]
