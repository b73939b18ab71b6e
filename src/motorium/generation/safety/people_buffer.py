"""The tracked people, as capsules that bound their bodies."""

import math
from typing import NamedTuple

import numpy as np

from motorium.body import Joint
from motorium.messages import People
from motorium.utils.array_math import FloatArray, compute_norm

MAX_EXTRAPOLATION_S = 0.5  # An older pose grows no further, or each exit would stop the robot.
_REIDENTIFICATION_DISTANCE_M = 0.3  # A new ID this close to a lost one is the same person.


class _Bone(NamedTuple):
    parent: Joint
    child: Joint
    max_length_m: float
    radius_m: float


# Upper bounds for a tall adult, with clothes.
_BONES = [
    _Bone(Joint.PELVIS, Joint.NECK, 0.6, 0.2),
    _Bone(Joint.NECK, Joint.HEAD, 0.25, 0.15),
    *(
        _Bone(Joint[parent.format(side)], Joint[child.format(side)], max_length_m, radius_m)
        for side in ("LEFT", "RIGHT")
        for parent, child, max_length_m, radius_m in [
            ("NECK", "{}_SHOULDER", 0.22, 0.1),
            ("{}_SHOULDER", "{}_ELBOW", 0.35, 0.07),
            ("{}_ELBOW", "{}_WRIST", 0.3, 0.06),
            ("{}_WRIST", "{}_HAND", 0.1, 0.12),
            ("PELVIS", "{}_HIP", 0.15, 0.12),
            ("{}_HIP", "{}_KNEE", 0.5, 0.1),
            ("{}_KNEE", "{}_ANKLE", 0.45, 0.08),
            ("{}_ANKLE", "{}_FOOT", 0.15, 0.1),
        ]
    ),
]
# These joints lie inside the capsules above, and serve only to locate hidden joints.
_INTERIOR_BONES = [
    _Bone(Joint.PELVIS, Joint.SPINE, 0.35, 0.0),
    *(_Bone(Joint.HEAD, joint, 0.12, 0.0) for joint in (Joint.LEFT_EAR, Joint.RIGHT_EAR)),
    _Bone(Joint.HEAD, Joint.NOSE, 0.12, 0.0),
    *(
        _Bone(Joint[f"{side}_WRIST"], Joint[f"{side}_{part}"], 0.22, 0.0)
        for side in ("LEFT", "RIGHT")
        for part in ("HANDTIP", "THUMB", "PINKY")
    ),
]


def _compute_max_joint_distances() -> FloatArray:
    """Return the length in meters of the chain of bones between each two joints."""
    distances = np.where(np.eye(len(Joint)), 0.0, np.inf)
    for bone in _BONES + _INTERIOR_BONES:
        distances[bone.parent, bone.child] = distances[bone.child, bone.parent] = bone.max_length_m
    for joint in Joint:  # Floyd-Warshall.
        distances = np.minimum(distances, distances[:, joint, None] + distances[joint])
    return distances


_MAX_JOINT_DISTANCES_M = _compute_max_joint_distances()
_BONE_JOINTS = np.array([(bone.parent, bone.child) for bone in _BONES])
_HEAD_BONE_INDEX = [bone.child for bone in _BONES].index(Joint.HEAD)
_BONE_RADII_M = np.array([bone.radius_m for bone in _BONES])


class PersonCapsules(NamedTuple):
    """The capsules that contained one person at `receive_time`.

    Attributes:
        endpoints: In meters in the scene frame, shape (capsule_count, 2, 3).
        radii: In meters, shape (capsule_count,).
        absence_time: When a working tracker first omitted the person. Infinite until then.
    """

    person_id: str
    endpoints: FloatArray
    radii: FloatArray
    receive_time: float
    absence_time: float = math.inf

    @property
    def head_position(self) -> FloatArray:
        """The position of the head, or of the visible joint that is nearest to it."""
        return self.endpoints[_HEAD_BONE_INDEX, 1]

    def is_in_view(self, now: float) -> bool:
        """Return whether the pose is recent enough to stand for the person's position."""
        return now - self.receive_time <= MAX_EXTRAPOLATION_S

    def get_age_s(self, now: float, join_delay_s: float) -> float:
        """Return for how long the person may have moved, if `now` is `join_delay_s` ahead."""
        return min(now - self.receive_time, MAX_EXTRAPOLATION_S + join_delay_s)


class PeopleBuffer:
    """Keeps the last pose of each person until `timeout_s` after a working tracker omits them.

    Silence does not confirm an absence, and neither does a message with an `unplaced_reason`.
    """

    def __init__(self, timeout_s: float) -> None:
        self._timeout_s = timeout_s
        self._people: dict[str, PersonCapsules] = {}

    def update_people(self, people: People, now: float) -> None:
        """Store each person who has a finite joint, and evict the expired ones."""
        stored = {person.person_id: person for person in self.get_people(now)}
        lost = [person for person in stored.values() if person.person_id not in people.person_ids]
        if not people.unplaced_reason:  # The loop below replaces those who are still reported.
            stored = {
                person_id: person._replace(absence_time=min(person.absence_time, now))
                for person_id, person in stored.items()
            }
        for person_id, points in zip(people.person_ids, people.points, strict=True):
            if not np.isfinite(points).all(axis=1).any():
                continue
            person = PersonCapsules(person_id, *_compute_capsules(points), now)
            if person_id not in stored:
                for candidate in lost:
                    offsets = compute_norm(candidate.endpoints - person.endpoints)
                    if offsets.max() < _REIDENTIFICATION_DISTANCE_M:
                        stored.pop(candidate.person_id, None)
            stored[person_id] = person
        self._people = stored

    def get_people(self, now: float) -> list[PersonCapsules]:
        """Return the people who are present, or have been absent for at most the timeout."""
        people = self._people.values()
        return [person for person in people if now - person.absence_time <= self._timeout_s]

    def get_untracked_ids(self, now: float) -> list[str]:
        """Return the people who were neither reported nor omitted within the timeout."""
        return [
            person.person_id
            for person in self._people.values()
            if person.absence_time == math.inf and now - person.receive_time > self._timeout_s
        ]

    def remove_person(self, person_id: str) -> None:
        """Remove a stored person."""
        del self._people[person_id]


def _compute_capsules(points: FloatArray) -> tuple[FloatArray, FloatArray]:
    """Return endpoints and radii. A hidden joint is within its reach of the nearest visible one."""
    distances = np.where(np.isfinite(points).all(axis=1), _MAX_JOINT_DISTANCES_M, np.inf)
    anchors, uncertainties = distances.argmin(axis=1), distances.min(axis=1)
    return points[anchors[_BONE_JOINTS]], _BONE_RADII_M + uncertainties[_BONE_JOINTS].max(axis=1)
