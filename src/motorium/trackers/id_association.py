"""Nearest-neighbor data association, for trackers that publish no person IDs."""

import math

import numpy as np

from motorium.body import is_visible
from motorium.utils.array_math import FloatArray
from motorium.utils.input_limits import MAX_PERSON_COUNT, TRACK_RETENTION_S

_GATE_RADIUS_M = 0.4  # One stride: the trunk displacement that is always accepted between frames.
_GATE_SPEED_M_S = 4.0  # A sprint: the gate grows at this speed with the track's age.
_AGE_PENALTY_M_S = 0.5  # Added to the distance per second of age, to prefer recent tracks.


class PersonIdAssigner:
    """Assigns IDs from 1 upward, and stores each track's last stamp and position."""

    def __init__(self) -> None:
        self._tracks: dict[str, tuple[float, FloatArray]] = {}
        self._last_id = 0

    def assign_person_id(self, stamp: float, shoulders: FloatArray) -> str:
        """Associate a skeleton with the nearest track within a velocity gate, or start a track.

        Args:
            stamp: Frame time in seconds.
            shoulders: Left and right shoulder positions in meters, shape (2, 3).

        Returns:
            The track's ID, or "" if either shoulder is not visible.
        """
        if not is_visible(shoulders).all():
            return ""
        position = shoulders.mean(axis=0)
        scale = max(math.dist(*shoulders), 1.0)  # Exceeds 1 only if the unit is wrong.
        self._tracks = {
            person_id: track
            for person_id, track in list(self._tracks.items())[-MAX_PERSON_COUNT:]
            if abs(stamp - track[0]) <= TRACK_RETENTION_S
        }
        costs = {}
        for person_id, (track_stamp, track_position) in self._tracks.items():
            age_s, distance = abs(stamp - track_stamp), math.dist(position, track_position) / scale
            if distance <= _GATE_RADIUS_M + _GATE_SPEED_M_S * age_s:
                costs[person_id] = distance + _AGE_PENALTY_M_S * age_s
        if not costs:
            self._last_id += 1
        person_id = min(costs, key=costs.__getitem__, default=str(self._last_id))
        self._tracks[person_id] = stamp, position
        return person_id


class AnonymousPersonNamer:
    """Distinguishes skeletons that have no ID, from the first stamp that has two people.

    Until then the ID stays empty, so that a jump of a single person does not start a new stream.
    """

    def __init__(self) -> None:
        self._assigner: PersonIdAssigner | None = None
        self._stamp = math.nan
        self._shoulders: FloatArray = np.empty((0, 3))

    def assign_person_id(self, stamp: float, shoulders: FloatArray) -> str:
        """Return "" for the first person, and "#2", "#3" and so on for the others."""
        if not self._assigner:
            distance_m = math.dist(shoulders[0], self._shoulders[0]) if stamp == self._stamp else 0
            if not distance_m > _GATE_RADIUS_M:
                self._stamp, self._shoulders = stamp, shoulders
                return ""
            self._assigner = PersonIdAssigner()
            self._assigner.assign_person_id(stamp, self._shoulders)
        number = self._assigner.assign_person_id(stamp, shoulders)
        return "" if number in ("", "1") else f"#{number}"
