"""Separation of a tracker's skeletons into a stream for each person, and selection of one."""

import math
from dataclasses import dataclass, replace

import numpy as np

from motorium.body import Joint, is_frame_tracked, mirror_points
from motorium.ingestion.hip_centering import detect_hip_centering
from motorium.ingestion.joint_ordering import reorder_joints
from motorium.ingestion.sensor_pose import SensorPose
from motorium.ingestion.zone import Zone
from motorium.messages import NO_OBJECTS, Objects, Observation, Skeleton
from motorium.trackers.id_association import AnonymousPersonNamer
from motorium.trackers.transform_tree import normalize_frame_id
from motorium.utils.array_math import FloatArray
from motorium.utils.input_limits import MAX_RECOGNIZED_PERSON_COUNT, TRACK_RETENTION_S

_MIN_FRAME_PERIOD_S = 0.006  # A faster stream is decimated.
_MAX_REORDER_S = 0.25  # A step back up to this is a repeated or late message, not a new stream.
_SHOULDERS = slice(Joint.LEFT_SHOULDER, Joint.RIGHT_SHOULDER + 1, 3)  # Faster than a list.


@dataclass
class _Track:
    """The stamps of a person's last frame, and of the last in which the person was tracked."""

    stamp: float
    tracked_stamp: float


_MIRROR = np.diag([1.0, -1.0, 1.0])


class PersonSelector:
    """Follows up to MAX_RECOGNIZED_PERSON_COUNT people, and selects one of them.

    The first tracked person is selected, until that person is absent for `person_timeout` seconds.
    If the tracker's image is `mirrored`, the people and the objects are mirrored back. Both are
    then transformed by `sensor_pose` to the scene frame, whose name in TF is `scene_frame`.

    Attributes:
        person_id: The tracker's ID of the only person who counts. Empty for anyone.
        zone: The area outside which a person counts as absent. None for no limit.
        crowded_stamp: When a person was last ignored because of the limit.
        is_anyone_outside_zone: Whether a person with a known position was outside the zone.
    """

    def __init__(
        self,
        person_timeout: float,
        mirrored: bool = False,
        sensor_pose: SensorPose | None = None,
        person_id: str = "",
        zone: Zone | None = None,
        scene_frame: str = "",
    ) -> None:
        self.person_id, self.zone = person_id, zone
        self._timeout_s, self._is_mirrored = person_timeout, mirrored
        self._sensor_pose, self._scene_frame = sensor_pose, normalize_frame_id(scene_frame)
        self.reset()

    def reset(self) -> None:
        """Treat each person's next frame as the first of a new stream."""
        self._tracks: dict[str, _Track] = {}
        self._selected_id: str | None = None
        self._namer = AnonymousPersonNamer()
        self._is_tracker_hip_centred = self.is_anyone_outside_zone = False
        self.crowded_stamp = -math.inf

    def process_skeleton(
        self, skeleton: Skeleton, objects: Objects = NO_OBJECTS
    ) -> Observation | None:
        """Like `observe_person`, but return None for anyone but the selected person."""
        observation = self.observe_person(skeleton, objects)
        return observation if observation and observation.selected else None

    def observe_person(
        self, skeleton: Skeleton, objects: Objects = NO_OBJECTS
    ) -> Observation | None:
        """Return the observation, or None for a person who does not count or for an old stamp.

        Raises:
            RecordingError: The skeleton is malformed.
        """
        points, stamp = reorder_joints(skeleton), skeleton.stamp
        if not skeleton.joint_names:
            return self._observe_empty_frame(stamp, points)
        person_id = skeleton.person_id or self._namer.assign_person_id(stamp, points[_SHOULDERS])
        if self.person_id not in ("", person_id):
            return None
        self._is_tracker_hip_centred = detect_hip_centering(
            points, skeleton.sensor_origin, self._is_tracker_hip_centred
        )
        points = mirror_points(points) if self._is_mirrored else points
        points = self._sensor_pose.transform_points(points) if self._sensor_pose else points
        position = self._locate_chest(points)
        if self.zone and position not in self.zone:
            self.is_anyone_outside_zone |= bool(position)
            points, position = np.full_like(points, np.nan), ()
        is_tracked = is_frame_tracked(points)
        restart = self._advance_track(person_id, stamp, is_tracked)
        if restart is None:
            return None
        if is_tracked and person_id != self._selected_id and self._is_selection_open(stamp):
            self._selected_id, restart = person_id, True
        hip_centred = bool(objects.names) and self._is_tracker_hip_centred
        objects = NO_OBJECTS if hip_centred else self.transform_objects(objects)
        tf_frame = skeleton.input_convention.frame
        is_in_scene = self._sensor_pose or (tf_frame and tf_frame == self._scene_frame)
        selected, placed = person_id == self._selected_id, bool(position and is_in_scene)
        return Observation(
            stamp, points, restart, objects, hip_centred, person_id, selected, position, placed
        )

    @property
    def no_person_message(self) -> str:
        """The diagnostic for a stream in which no person is selected."""
        if self.zone and self._is_tracker_hip_centred:
            return "The skeleton is hip-centred, so it has no position to compare with the zone."
        if self.is_anyone_outside_zone:
            return "Nobody is tracked inside the zone."
        if self.person_id:
            return f"Person ID {self.person_id!r} is not tracked; `motorium check` lists the IDs."
        return "Nobody is tracked: a frame must contain both shoulders."

    def transform_objects(self, objects: Objects) -> Objects:
        """Return `objects` in the scene frame."""
        if self._is_mirrored and objects.names:
            rotations = _MIRROR @ objects.rotations @ _MIRROR
            objects = replace(
                objects, positions=objects.positions * [1, -1, 1], rotations=rotations
            )
        if self._sensor_pose and objects.names:
            objects = objects.transform(self._sensor_pose.rotation, self._sensor_pose.origin)
        return objects

    def _observe_empty_frame(self, stamp: float, points: FloatArray) -> Observation | None:
        """Attribute a frame without people to the selected person, to advance later clocks."""
        if self._selected_id is None:
            return None
        track = self._tracks[self._selected_id]
        if stamp - track.stamp < _MIN_FRAME_PERIOD_S:
            return None
        track.stamp = stamp
        return Observation(stamp, points, person_id=self._selected_id)

    def _locate_chest(self, points: FloatArray) -> tuple[float, ...]:
        if self._is_tracker_hip_centred or not is_frame_tracked(points):
            return ()
        (x1, y1, z1), (x2, y2, z2) = points[_SHOULDERS].tolist()
        return (x1 + x2) / 2, (y1 + y2) / 2, (z1 + z2) / 2

    def _advance_track(self, person_id: str, stamp: float, is_tracked: bool) -> bool | None:
        """Return whether the frame starts a stream of this person, or None to drop it."""
        track = self._tracks.get(person_id)
        if track and -_MAX_REORDER_S <= stamp - track.stamp < _MIN_FRAME_PERIOD_S:
            return None
        is_present = track is not None and self._is_present(track, stamp)
        is_entering = not is_present and person_id != self._selected_id
        if is_entering and not (is_tracked and self._admit_person(stamp)):
            return None
        restart = track is None or stamp < track.stamp
        tracked_stamp = track.tracked_stamp if track and not (is_tracked or restart) else stamp
        self._tracks[person_id] = _Track(stamp, tracked_stamp)
        return restart

    def _admit_person(self, stamp: float) -> bool:
        """Delete the expired tracks, and return whether one more person is within the limit."""
        self._tracks = {
            person_id: track
            for person_id, track in self._tracks.items()
            if person_id == self._selected_id
            or abs(stamp - track.tracked_stamp) <= max(TRACK_RETENTION_S, self._timeout_s)
        }
        present_count = sum(self._is_present(track, stamp) for track in self._tracks.values())
        if present_count < MAX_RECOGNIZED_PERSON_COUNT or self.person_id:
            return True
        self.crowded_stamp = stamp
        return False

    def _is_present(self, track: _Track, stamp: float) -> bool:
        return abs(stamp - track.tracked_stamp) <= self._timeout_s

    def _is_selection_open(self, stamp: float) -> bool:
        if self._selected_id is None or self.person_id:
            return True
        return not self._is_present(self._tracks[self._selected_id], stamp)
