"""Debounced tracking of the body-object predicates over a stream of observations."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from motorium.body import is_tracked
from motorium.body.coordinate_frames import compute_upright_frame
from motorium.messages import NO_PLACEMENT, ObjectPath, Observation, Place
from motorium.scene import predicates
from motorium.scene.grasp_detector import ContactChange, GraspDetector
from motorium.scene.object_buffer import get_class_name
from motorium.scene.object_motion import SMOOTHING_TIME_CONSTANT_S, ObjectMotion, PointSmoother
from motorium.scene.obstacles import is_furniture
from motorium.scene.path_detector import DetectedPath, PathDetector, RestPose, TargetBox
from motorium.scene.predicates import BodyKeyPoints, ProximityCondition
from motorium.utils.array_math import FloatArray

_MAX_ANCHOR_DISTANCE_M = 0.5  # Another object this close becomes the anchor of a placement.
_MIN_TARGET_DEPTH_M = 0.08  # Of a held target, below the object that is used on it.
_FLUSH_DELAYS_S = (0.15, 0.3, 0.45, 0.6, 0.9, 1.2, 2.1, 2.25, 2.4)  # They outlast an occlusion.


@dataclass(frozen=True)
class PredicateChange:
    """A predicate of an object changed to `value` at `stamp`.

    A release has a `placement`. AT_TARGET has the `path` that ended at `stamp`.
    """

    object_name: str
    predicate: str
    value: bool
    stamp: float
    hand_index: int
    placement: Place = NO_PLACEMENT
    path: ObjectPath | None = None

    @property
    def key(self) -> tuple[str, bool]:
        """The predicate and its new value."""
        return self.predicate, self.value

    @property
    def start_stamp(self) -> float:
        """When the path began, or else `stamp`."""
        return self.stamp - float(self.path.times[-1]) if self.path else self.stamp


class _ObjectTrack:
    """The filter state of one object."""

    def __init__(self, motion: ObjectMotion, grasp: GraspDetector, rest_pose: RestPose) -> None:
        self.motion, self.grasp, self.rest_pose = motion, grasp, rest_pose
        self.debouncer = predicates.PredicateDebouncer()  # For those that depend on distance alone.
        self.path_detector: PathDetector | None = None  # Of the latest grasp.


class PredicateTracker:
    """Tracks the predicates of every object in one stream, with hysteresis and debouncing.

    Attributes:
        body: The person's key points in the last tracked frame.
        grip_distances: By object class, the learned distance in meters from a touching palm to
            the center.
    """

    def __init__(self, conditions: Sequence[ProximityCondition] = ()) -> None:
        self._conditions = conditions
        self._tracks: dict[str, _ObjectTrack] = {}
        self._stamp = -math.inf
        self._left_axis = np.zeros(3)
        self._hand_smoother = PointSmoother()
        self._last_observation: Observation | None = None
        self.body = BodyKeyPoints(np.full((len(predicates.KEY_POINT_NAMES), 3), np.nan), 0.0, 0.0)
        self.grip_distances: Mapping[str, float] = {}

    @property
    def object_positions(self) -> dict[str, FloatArray]:
        """The smoothed position of each object."""
        return {name: track.motion.latest.position for name, track in self._tracks.items()}

    @property
    def heading_frame(self) -> FloatArray:
        """The person's axes (ahead, left, up) as rows."""
        return compute_upright_frame(self._left_axis)

    def get_predicate_values(self, name: str) -> dict[str, bool]:
        """Return the value of each predicate for the object `name`."""
        values, grasp = self._tracks[name].debouncer.values, self._tracks[name].grasp
        contact = {"touching": grasp.is_touching, "held": grasp.is_held}
        return values | contact | {"out_of_reach": not values["in_reach"]}

    def process_observation(self, observation: Observation) -> list[PredicateChange]:
        """Update all tracks with one frame, and return the changes that it confirms."""
        objects = observation.objects
        if not objects.names or not is_tracked(observation.points):
            return []
        gain = 1 - math.exp(-(observation.stamp - self._stamp) / SMOOTHING_TIME_CONSTANT_S)
        self._stamp, self._last_observation = observation.stamp, observation
        self.body = BodyKeyPoints.from_person_joints(observation.points)
        left_shoulder, right_shoulder = self.body.shoulder_positions
        self._left_axis += gain * (left_shoulder - right_shoulder - self._left_axis)
        hands = self._hand_smoother.process_points(self._stamp, self.body.hand_positions)

        positions = objects.places
        self._remove_missing_tracks(objects.names)
        poses = {
            name: RestPose(positions[name], rotation, size)
            for name, rotation, size in zip(
                objects.names, objects.padded_rotations, objects.sizes, strict=True
            )
        }
        for name, pose in poses.items():
            if name in self._tracks:
                self._tracks[name].motion.add_frame(self._stamp, pose.position, hands)
            else:
                self._tracks[name] = self._create_track(name, pose, hands)
        changes = []
        for name in sorted(self._tracks, key=self._compute_hand_distance):
            changes += self._update_distance_predicates(name, positions)
            if not is_furniture(self._tracks[name].rest_pose.size):
                changes += self._update_contact(name, poses[name])
        return changes

    def flush(self) -> list[PredicateChange]:
        """Confirm the pending changes at the end of a recording by repeating its last frame."""
        if not (last := self._last_observation):
            return []
        changes = [change for name in self._tracks for change in self._finish_path(name)]
        frames = [replace(last, stamp=last.stamp + delay_s) for delay_s in _FLUSH_DELAYS_S]
        changes += [change for frame in frames for change in self.process_observation(frame)]
        return [replace(change, stamp=min(change.stamp, last.stamp)) for change in changes]

    def _remove_missing_tracks(self, names: Sequence[str]) -> None:
        """Keep the tracks of `names`. One passes to a name of its class that replaces its own."""
        for old_name in sorted(self._tracks.keys() - names):
            track, class_name = self._tracks.pop(old_name), get_class_name(old_name)
            successors = (
                n for n in names if n not in self._tracks and get_class_name(n) == class_name
            )
            if successor := next(successors, ""):
                self._tracks[successor] = track

    def _create_track(self, name: str, pose: RestPose, hands: FloatArray) -> _ObjectTrack:
        motion = ObjectMotion(self._stamp, pose.position, hands)
        hand_index = self.body.find_nearest_hand(pose.position)
        is_near = motion.latest.hand_distances[hand_index] < self._get_touch_radius(name, pose)
        grasp = GraspDetector(motion, bool(is_near) and not is_furniture(pose.size), hand_index)
        return _ObjectTrack(motion, grasp, pose)

    def _get_touch_radius(self, name: str, pose: RestPose) -> float:
        return predicates.compute_touch_radius(
            pose.size, self.grip_distances.get(get_class_name(name), 0.0)
        )

    def _compute_hand_distance(self, name: str) -> float:
        return min(math.inf, *self._tracks[name].motion.latest.hand_distances.tolist())  # Not NaN.

    def _update_distance_predicates(
        self, name: str, positions: Mapping[str, FloatArray]
    ) -> list[PredicateChange]:
        margins = predicates.compute_predicate_margins(self.body, name, positions, self._conditions)
        del margins["touching"]
        return [
            PredicateChange(name, *change, self.body.find_nearest_hand(positions[name]))
            for change in self._tracks[name].debouncer.update_values(margins, self._stamp)
        ]

    def _update_contact(self, name: str, pose: RestPose) -> list[PredicateChange]:
        """Update "touching", "held" and the path of one object. A hand handles one at a time."""
        track = self._tracks[name]
        grasp, radius_m = track.grasp, self._get_touch_radius(name, track.rest_pose)
        if grasp.is_held:
            return self._update_held_object(name, pose, radius_m)
        if not grasp.is_touching and np.isfinite(pose.rotation).all():
            track.rest_pose = pose
        others = {n: t.grasp for n, t in self._tracks.items() if t.grasp.is_touching and n != name}
        busy_hands = {other.hand_index for other in others.values()}
        carrying_hands = {other.hand_index for other in others.values() if other.is_carried}
        contact_changes = grasp.update_contact(radius_m, busy_hands, carrying_hands)
        changes: list[PredicateChange] = []
        if grasp.is_held:
            track.rest_pose = replace(track.rest_pose, position=grasp.rest.position)
            track.path_detector = PathDetector(track.rest_pose, track.motion.noise_m)
            for other_name, other in others.items():
                if other.is_held and other.hand_index == grasp.hand_index:
                    changes += self._convert_changes(other_name, other.release())
        return changes + self._convert_changes(name, contact_changes)

    def _update_held_object(
        self, name: str, pose: RestPose, radius_m: float
    ) -> list[PredicateChange]:
        track, changes = self._tracks[name], []
        detector = track.path_detector
        if detector and not track.motion.is_occluded:
            position, targets = track.motion.latest.position, self._get_targets(name)
            path = detector.add_pose(
                self._stamp, position, pose.rotation, targets, self.heading_frame
            )
            changes += self._convert_path(name, path)
        contact_changes = track.grasp.update_grasp(radius_m, bool(detector and detector.is_in_use))
        return changes + self._convert_changes(name, contact_changes)

    def _get_targets(self, held_name: str) -> dict[str, TargetBox]:
        """Return the other objects, except a tool in the other hand: a held target is lower."""
        max_height_m = self._tracks[held_name].motion.latest.position[2] - _MIN_TARGET_DEPTH_M
        return {
            name: TargetBox(track.motion.latest.position, track.rest_pose.size)
            for name, track in self._tracks.items()
            if name != held_name
            and (not track.grasp.is_held or track.motion.latest.position[2] < max_height_m)
        }

    def _finish_path(self, name: str, end: float = math.inf) -> list[PredicateChange]:
        if not (detector := self._tracks[name].path_detector):
            return []
        path = detector.finish_path(self._get_targets(name), self.heading_frame, end)
        return self._convert_path(name, path)

    def _convert_path(self, name: str, detected: DetectedPath | None) -> list[PredicateChange]:
        if not detected:
            return []
        hand_index = self._tracks[name].grasp.hand_index
        change = PredicateChange(name, predicates.AT_TARGET, True, detected.end, hand_index)
        return [replace(change, path=detected.path)]

    def _convert_changes(
        self, name: str, contact_changes: Sequence[ContactChange]
    ) -> list[PredicateChange]:
        """Add the object and the hand. A release gets its placement, and ends the path."""
        changes = []
        for contact_change in contact_changes:
            change = PredicateChange(name, *contact_change, self._tracks[name].grasp.hand_index)
            if change.key == ("held", False):
                changes += self._finish_path(name, change.stamp)
                origin = self._tracks[name].rest_pose.position
                placement = compute_placement(
                    name, self.object_positions, origin, self.heading_frame
                )
                change = replace(change, placement=placement)
            changes.append(change)
        return changes


def compute_placement(
    name: str,
    positions: Mapping[str, FloatArray],
    pickup_position: FloatArray,
    heading_frame: FloatArray,
) -> Place:
    """Locate the object `name` relative to the nearest other one, or else to `pickup_position`."""
    others = {other: position for other, position in positions.items() if other != name}
    distances = {other: math.dist(others[other], positions[name]) for other in others}
    candidates = (other for other in others if distances[other] <= _MAX_ANCHOR_DISTANCE_M)
    anchor = min(candidates, key=distances.__getitem__, default=name)
    offset = positions[name] - others.get(anchor, pickup_position)
    return create_place(anchor, heading_frame @ offset)


def create_place(anchor: str, offset: FloatArray) -> Place:
    """Create the position at `offset` (ahead, left, up) from `anchor`, rounded to millimeters."""
    return Place(anchor, *offset.round(3).tolist())
