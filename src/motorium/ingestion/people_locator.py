"""Localization of every tracked person in the robot's scene, for separation monitoring."""

import math
from collections import Counter, deque
from dataclasses import dataclass, replace

import numpy as np

from motorium.body import Joint, is_frame_tracked, is_visible, mirror_points
from motorium.ingestion.hip_centering import detect_hip_centering
from motorium.ingestion.joint_ordering import reorder_joints
from motorium.ingestion.sensor_pose import SensorPose
from motorium.messages import People, Skeleton
from motorium.parameters.timeouts import FRAME_TIMEOUT_S
from motorium.trackers.id_association import PersonIdAssigner
from motorium.trackers.transform_tree import normalize_frame_id
from motorium.utils.array_math import FloatArray
from motorium.utils.input_limits import MAX_PERSON_COUNT

_TRACK_TIMEOUT_S = 0.1  # A tracker may send the people of one frame in separate messages.
_SHOULDERS = [Joint.LEFT_SHOULDER, Joint.RIGHT_SHOULDER]
_HIP_CENTRED_REASON = (
    "The skeleton is hip-centred, so it has no position; use the tracker's output in camera or"
    " world coordinates."
)
_UNKNOWN_JOINTS_REASON = "No visible joint of the skeleton has a known name; set layout."
_FRAME_TIMEOUT_REASON = f"No skeleton was received within {FRAME_TIMEOUT_S:g} s."


@dataclass(frozen=True, eq=False)
class _Track:
    """A person's latest frame. `points` is in the scene frame unless `unplaced_reason` is set."""

    receive_time: float
    points: FloatArray
    unplaced_reason: str


class PeopleLocator:
    """Merges a live tracker's skeletons into `People`.

    A skeleton is placed if `sensor_pose` is given, or if it is in `scene_frame`, directly or by TF.
    `scene_frame` is empty if TF is disabled.

    Attributes:
        unplaced_reason: Why a person of the latest frame is not placed. Empty if all are.
    """

    def __init__(
        self, scene_frame: str = "", mirrored: bool = False, sensor_pose: SensorPose | None = None
    ) -> None:
        self._scene_frame = normalize_frame_id(scene_frame)
        self._is_mirrored, self._sensor_pose = mirrored, sensor_pose
        self._queue: deque[tuple[Skeleton, float]] = deque(maxlen=MAX_PERSON_COUNT)
        self._tracks: dict[str, _Track] = {}
        self._id_assigner = PersonIdAssigner()
        self._is_tracker_hip_centred = False
        self._stamp, self._receive_time = 0.0, -math.inf
        self.unplaced_reason = ""

    def enqueue_skeleton(self, skeleton: Skeleton, now: float) -> None:
        """Store a skeleton for `flush_people`, so that locating it delays no observation."""
        self._queue.append((skeleton, now))
        self._stamp, self._receive_time = skeleton.stamp, now

    def flush_people(self) -> list[People]:
        """Process the queued skeletons, and return the people, or nothing if none was queued."""
        if not self._queue:
            return []
        frames = list(self._queue)
        self._queue.clear()
        is_nobody_reported = any(not skeleton.joint_names for skeleton, _ in frames)
        min_time = math.inf if is_nobody_reported else self._receive_time - _TRACK_TIMEOUT_S
        self._tracks = {
            person_id: track
            for person_id, track in self._tracks.items()
            if track.receive_time >= min_time
        }
        id_counts = Counter[tuple[str, float]]()
        for skeleton, receive_time in frames:
            if np.count_nonzero(is_visible(skeleton.positions)):
                track = self._create_track(skeleton, receive_time)
                person_id = skeleton.person_id or self._assign_person_id(skeleton.stamp, track)
                id_counts[person_id, skeleton.stamp] += 1
                if (count := id_counts[person_id, skeleton.stamp]) > 1:
                    person_id += f"#{count}"  # Two people of one frame must not replace each other.
                self._tracks[person_id] = track
        return [self._emit_people()]

    def expire_people(self, now: float) -> list[People]:
        """Return one empty message after FRAME_TIMEOUT_S without a skeleton.

        The tracker may have failed, or may publish only while it detects a person. The message has
        an `unplaced_reason`, so it does not confirm that anybody has left.
        """
        if not self._tracks or now - self._receive_time < FRAME_TIMEOUT_S:
            return []
        self._tracks = {}
        return [replace(self._emit_people(), unplaced_reason=_FRAME_TIMEOUT_REASON)]

    def _create_track(self, skeleton: Skeleton, receive_time: float) -> _Track:
        points = reorder_joints(skeleton)
        self._is_tracker_hip_centred = detect_hip_centering(
            points, skeleton.sensor_origin, self._is_tracker_hip_centred
        )
        unplaced_reason = self._get_unplaced_reason(points, skeleton.input_convention.frame)
        points = mirror_points(points) if self._is_mirrored else points
        points = self._sensor_pose.transform_points(points) if self._sensor_pose else points
        return _Track(receive_time, points, unplaced_reason)

    def _assign_person_id(self, stamp: float, track: _Track) -> str:
        """Return "#1", "#2" and so on by position, for a tracker that provides no IDs."""
        return f"#{self._id_assigner.assign_person_id(stamp, track.points[_SHOULDERS])}"

    def _get_unplaced_reason(self, points: FloatArray, tf_frame: str) -> str:
        """Return why a skeleton in `tf_frame`, empty without TF, is not placed, or else ""."""
        if not is_frame_tracked(points) and np.isnan(points).all():
            return _UNKNOWN_JOINTS_REASON
        if self._is_tracker_hip_centred:
            return _HIP_CENTRED_REASON
        if self._sensor_pose or (tf_frame and tf_frame == self._scene_frame):
            return ""
        if not self._scene_frame:
            return "TF is disabled by axes, mirrored or an empty scene_frame; set sensor_pose."
        source = (
            f"the skeleton's root frame {tf_frame!r}" if tf_frame else "the skeleton's frame_id"
        )
        return (
            f"TF has no transform from {source} to scene_frame {self._scene_frame!r}; publish one,"
            " or set scene_frame or sensor_pose."
        )

    def _emit_people(self) -> People:
        """Return the placed tracks as a message, and store its `unplaced_reason`."""
        tracks = self._tracks
        person_ids = tuple(key for key, track in tracks.items() if not track.unplaced_reason)
        points = np.array([tracks[key].points for key in person_ids]).reshape(-1, len(Joint), 3)
        reasons = dict.fromkeys(track.unplaced_reason for track in tracks.values())
        self.unplaced_reason = " ".join(filter(None, reasons))
        return People(self._stamp, person_ids, points, self.unplaced_reason)
