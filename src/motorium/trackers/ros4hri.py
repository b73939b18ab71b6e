"""Assembly of skeletons from ROS4HRI's TF frames, which are named as in REP 155."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

import numpy as np

from motorium.serialization.timestamps import to_seconds
from motorium.trackers.joint_layout import JointLayout
from motorium.trackers.transform_tree import TransformTree
from motorium.utils.array_math import FloatArray
from motorium.utils.input_limits import MAX_PERSON_COUNT, TRACK_RETENTION_S, check_person_count

_JOINT_TIMEOUT_S = 0.5  # A joint whose TF frame is older than this counts as occluded.
_ROBOT_SUFFIXES = ("link", "frame")  # A robot's body_link or l_elbow_link is not a person's frame.

# Stamp, sensor frame, joint positions in that frame, and person ID.
type _BodyPose = tuple[float, str, FloatArray, str]


@dataclass
class _BodyTrack:
    """The state of one person's TF frames.

    Attributes:
        expected_joints: The joints that were updated for the previous skeleton.
        received_joints: The joints that have been updated since.
    """

    stamp: float = 0.0
    expected_joints: set[str] = field(default_factory=set)
    received_joints: set[str] = field(default_factory=set)
    joint_stamps: dict[str, float] = field(default_factory=dict)


class Ros4HriAssembler:
    """Assembles skeletons from a stream of TF messages, and adds every transform to `tree`."""

    def __init__(self, tree: TransformTree) -> None:
        self._tree = tree
        self._tracks: dict[str, _BodyTrack] = {}

    def assemble_skeletons(self, message: Any, layout: JointLayout) -> Iterator[_BodyPose]:
        """Yield the skeletons that `message` completes.

        The joints may arrive in one message or in many, and from several nodes. A skeleton is
        complete when all joints of the previous one have arrived, or when a joint repeats.
        """
        updated_tracks = {}
        for transform in message.transforms:
            joint, person_id = _parse_frame_id(layout, transform.child_frame_id)
            if joint and (
                person_id in self._tracks or f"{layout.joint_names[0]}_{person_id}" in self._tree
            ):
                stamp = to_seconds(transform.header.stamp)
                track = updated_tracks[person_id] = self._ensure_track(person_id, stamp)
                if joint in track.received_joints:
                    yield self._flush_track(layout, person_id, track)
                track.received_joints.add(joint)
                track.joint_stamps[joint] = track.stamp = stamp
            self._tree.add_transform(transform)
        for person_id, track in updated_tracks.items():
            received, expected = track.received_joints, track.expected_joints
            is_batched = len(message.transforms) >= len(received) > len(layout.joint_names) // 2
            if received >= expected and (expected or is_batched):
                yield self._flush_track(layout, person_id, track)

    def _ensure_track(self, person_id: str, stamp: float) -> _BodyTrack:
        """Return the person's track. To create it at capacity, evict expired tracks."""
        if person_id not in self._tracks:
            for other_id, track in list(self._tracks.items()):
                is_expired = abs(stamp - track.stamp) > TRACK_RETENTION_S
                if is_expired and len(self._tracks) >= MAX_PERSON_COUNT:
                    del self._tracks[other_id]
                    self._tree.remove_frames_with_suffix(f"_{other_id}")
            check_person_count(len(self._tracks) + 1)
        return self._tracks.setdefault(person_id, _BodyTrack())

    def _flush_track(self, layout: JointLayout, person_id: str, track: _BodyTrack) -> _BodyPose:
        """Return the track's current skeleton, and start collecting the next one."""
        track.expected_joints, track.received_joints = track.received_joints, set()
        frames = [f"{joint}_{person_id}" for joint in layout.joint_names]
        sensor_frame = self._tree.get_parent(frames[0]) if frames[0] in self._tree else frames[0]
        positions = np.full((len(frames), 3), np.nan)
        for i, (pose, reference_frame) in enumerate(self._tree.compute_poses(frames, sensor_frame)):
            age_s = abs(track.joint_stamps.get(layout.joint_names[i], track.stamp) - track.stamp)
            if reference_frame == sensor_frame and age_s <= _JOINT_TIMEOUT_S:
                positions[i] = pose[:3, 3]
        return track.stamp, sensor_frame, positions, person_id


@lru_cache(maxsize=1024)
def _parse_frame_id(layout: JointLayout, frame_id: str) -> tuple[str, str]:
    """Return the joint name and person ID, both empty for the body's root or a non-joint frame."""
    match = re.fullmatch(f"/?({'|'.join(map(re.escape, layout.joint_names[1:]))})_(.+)", frame_id)
    return (match[1], match[2]) if match and match[2] not in _ROBOT_SUFFIXES else ("", "")
