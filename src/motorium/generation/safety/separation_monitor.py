"""Speed and separation monitoring: the highest speed from which the robot stops in time."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from motorium.generation.execution.scene_monitor import SceneMonitor
from motorium.generation.messages import Outcome
from motorium.generation.safety.bounding_spheres import BoundingSpheres
from motorium.generation.safety.people_buffer import MAX_EXTRAPOLATION_S, PeopleBuffer
from motorium.messages import ErrorCode, People, SeparationState
from motorium.parameters.timeouts import STATUS_PERIOD_S
from motorium.robot.model import Robot
from motorium.scene.planar_transforms import transform_base_to_scene
from motorium.utils.array_math import FloatArray, compute_norm

REACTION_TIME_S = STATUS_PERIOD_S  # The longest interval between two checks: the stage's tick.
SPEED_SCALES = (1.0, 0.7, 0.45, 0.25, 0.1)  # Few, since each change replaces the trajectory.
UNRESTRICTED = SeparationState()  # Nobody is tracked, or nothing moves.

_HYSTERESIS_M = 0.05  # Extra clearance for a higher speed scale. Above a tracker's noise.
_LOW_SPEED_STOP_TIME_S = 2 * REACTION_TIME_S  # Reaction and braking at the lowest speed scale.
_MIN_TRAVEL_M = 1e-6  # A sphere that travels less between two poses is at rest.
_MIN_JOINT_TRAVEL_RAD = 1e-9  # Floating-point error in a constant position.
_MIN_SQUARED_LENGTH_M2 = 1e-12  # Avoids a division by zero for a capsule that is a sphere.


@dataclass(frozen=True)
class SeparationConfig:
    """The assumptions and limits of speed and separation monitoring.

    Attributes:
        separation_distance: Meters that remain between a person and the robot when it has stopped.
        human_speed: The speed in m/s at which any part of a person may approach.
        tracker_delay: Seconds from a person's movement to the receipt of its measurement.
        lost_person_timeout: Seconds for which a person who is no longer reported is kept. One who
            is close to the robot is kept for as long as the tracker is silent or fails.
        blocked_timeout: Seconds of waiting after which a command ends with BLOCKED.
    """

    separation_distance: float = 0.1
    human_speed: float = 2.0
    tracker_delay: float = 0.1
    lost_person_timeout: float = 3.0
    blocked_timeout: float = 10.0


class Clearance(NamedTuple):
    """A lower bound on the distance from the robot to the nearest person.

    Attributes:
        distance_m: To the person's last measured pose.
        aged_distance_m: `distance_m`, less what the person may have covered since its receipt.
    """

    person_id: str
    distance_m: float
    aged_distance_m: float


_INFINITE_CLEARANCE = Clearance("", math.inf, math.inf)


class StopCandidate(NamedTuple):
    """Moving at `speed_scale` until the next check, and then braking to rest."""

    speed_scale: float
    stop_time_s: float
    clearance: Clearance  # The minimum until the robot is at rest.


class SeparationMonitor:
    """Measures the clearance to the tracked people, and holds the speed scale that results.

    Attributes:
        state: The current speed scale, and the nearest person.
        join_delay_s: How long a stop takes to reach the controllers. People move meanwhile.
    """

    def __init__(self, robot: Robot, scene: SceneMonitor, config: SeparationConfig) -> None:
        self._scene, self._config, self._spheres = scene, config, BoundingSpheres(robot)
        self._people = PeopleBuffer(config.lost_person_timeout)
        self.state, self.join_delay_s = UNRESTRICTED, 0.0
        self._wait_start_time = math.inf

    def on_people(self, people: People, now: float) -> None:
        """Store the people's poses, which are in the scene frame."""
        self._people.update_people(people, now)

    def has_people(self, now: float) -> bool:
        """Return whether anybody is tracked, or is assumed to remain at their last pose."""
        return bool(self._people.get_people(now))

    def get_head_positions(self, now: float) -> dict[str, FloatArray]:
        """Return the head's position in the scene frame, by ID, of each person in view."""
        people = (person for person in self._people.get_people(now) if person.is_in_view(now))
        return {person.person_id: person.head_position for person in people}

    def evict_distant_untracked_people(self, joint_positions: FloatArray, now: float) -> None:
        """Remove each untracked person who neither limits the speed nor would forbid any motion.

        Some trackers are silent in an empty room, so such a person has probably left.
        """
        if not (untracked_ids := self._people.get_untracked_ids(now)):
            return
        config = self._config
        approach_time_s = config.tracker_delay + MAX_EXTRAPOLATION_S + _LOW_SPEED_STOP_TIME_S
        wait_distance_m = config.separation_distance + config.human_speed * approach_time_s
        limiting_id = self.state.person_id if self.state.speed_scale < 1 else None
        distances_m = self._compute_body_distances(joint_positions, now)
        for person, distance_m in zip(self._people.get_people(now), distances_m, strict=True):
            is_distant = distance_m > wait_distance_m and person.person_id != limiting_id
            if is_distant and person.person_id in untracked_ids:
                self._people.remove_person(person.person_id)

    def clear_untracked_people(self, now: float) -> None:
        """Remove every untracked person, because the operator confirms that they have left."""
        for person_id in self._people.get_untracked_ids(now):
            self._people.remove_person(person_id)

    def get_tracker_diagnostics(self, now: float) -> list[str]:
        """Return a message for each person who is kept because the tracker is silent or fails."""
        return [
            f"The tracker went silent or failed with person {person_id!r} near the robot; restore"
            " it, or call the clear_obstacles service if they have left."
            for person_id in self._people.get_untracked_ids(now)
        ]

    def compute_path_clearances(self, poses: FloatArray, now: float) -> list[Clearance]:
        """Return the minimum clearance from `poses[0]` up to each later pose.

        Links at rest count too, so that nobody touches the robot while any part of it moves.
        If no joint moves, the clearance is infinite.
        """
        if np.ptp(poses, axis=0).max() <= _MIN_JOINT_TRAVEL_RAD:
            return [_INFINITE_CLEARANCE] * (len(poses) - 1)
        centers, radii = self._compute_spheres(poses)
        travel = compute_norm(np.diff(centers, axis=0))
        is_checked = travel > _MIN_TRAVEL_M
        is_checked[0] = True  # A sphere at rest is covered by an earlier interval.
        midpoints, swept_radii = (centers[:-1] + centers[1:]) / 2, radii + travel / 2
        last_indices = is_checked.sum(axis=1).cumsum() - 1
        distances = self._compute_distances(midpoints[is_checked], swept_radii[is_checked], now)
        return self._find_nearest(np.minimum.accumulate(distances)[last_indices], now)

    def compute_body_clearance(self, joint_positions: FloatArray, now: float) -> Clearance:
        """Return the clearance of all links at `joint_positions`, which the base moves together."""
        return self._find_nearest(self._compute_body_distances(joint_positions, now)[None], now)[0]

    def compute_body_radius(self, joint_positions: FloatArray, center: FloatArray) -> float:
        """Return the links' largest horizontal distance from `center`, in the root frame."""
        centers, radii = self._compute_spheres(joint_positions[None])
        return float((compute_norm((centers[0] - center)[:, :2]) + radii).max(initial=0))

    def select_speed_scale(self, candidates: Iterable[StopCandidate], now: float) -> float:
        """Adopt and return the scale of the first safe candidate, or zero if there is none."""
        config, state = self._config, UNRESTRICTED
        for speed_scale, stop_time_s, clearance in candidates:
            required_m = config.separation_distance
            required_m += config.human_speed * (config.tracker_delay + stop_time_s)
            required_m += _HYSTERESIS_M if speed_scale > self.state.speed_scale else 0.0
            is_safe = clearance.aged_distance_m >= required_m
            distance_m = max(clearance.distance_m, 0.0)
            state = SeparationState(speed_scale * is_safe, clearance.person_id, distance_m)
            if is_safe:
                break
        self.state = state
        self._wait_start_time = math.inf if state.speed_scale else min(self._wait_start_time, now)
        return state.speed_scale

    def reset_speed_scale(self) -> None:
        """Lift the restriction, since its motion has ended or nobody is tracked."""
        self.state, self._wait_start_time = UNRESTRICTED, math.inf

    def get_wait_reason(self) -> str:
        """Return whom the robot waits for, or "" if it does not wait."""
        state = self.state
        return "" if state.speed_scale else f"Waiting for person {state.person_id!r} to move away."

    def find_timeout(self, now: float) -> Outcome | None:
        """Return BLOCKED if the robot has waited for longer than `blocked_timeout`."""
        timeout_s = self._config.blocked_timeout
        if now - self._wait_start_time <= timeout_s:
            return None
        message = (
            f"Person {self.state.person_id!r} blocked the motion for more than {timeout_s:g} s"
            f" (blocked_timeout), at a distance of {self.state.distance:.2f} m."
        )
        return Outcome(ErrorCode.BLOCKED, " ".join([message, *self.get_tracker_diagnostics(now)]))

    def _compute_spheres(self, poses: FloatArray) -> tuple[FloatArray, FloatArray]:
        """Return the centers and radii of the spheres around the links and the held objects."""
        spheres = self._spheres.with_held_objects(self._scene.obstacles)
        return spheres.compute_centers(poses), spheres.radii

    def _compute_body_distances(self, joint_positions: FloatArray, now: float) -> FloatArray:
        """Return each person's distance to the nearest link, shape (person_count,)."""
        centers, radii = self._compute_spheres(joint_positions[None])
        distances = self._compute_distances(centers[0], radii, now)
        return np.min(distances, axis=0, initial=math.inf)

    def _compute_distances(self, centers: FloatArray, radii: FloatArray, now: float) -> FloatArray:
        """Return each sphere's distance to each person, shape (sphere_count, person_count)."""
        people = self._people.get_people(now)
        centers = transform_base_to_scene(centers, self._scene.odometry.pose)
        distances = np.empty((len(centers), len(people)))
        for index, person in enumerate(people):
            gaps = _compute_segment_distances(centers, person.endpoints) - person.radii
            distances[:, index] = gaps.min(axis=1) - radii
        return distances

    def _find_nearest(self, distances: FloatArray, now: float) -> list[Clearance]:
        """Return a clearance for each row of `distances`, shape (row_count, person_count)."""
        people = self._people.get_people(now)
        if not people:
            return [_INFINITE_CLEARANCE] * len(distances)
        ages_s = np.array([person.get_age_s(now, self.join_delay_s) for person in people])
        aged = distances - self._config.human_speed * ages_s
        return [
            Clearance(people[index].person_id, distances.item(row, index), aged.item(row, index))
            for row, index in enumerate(aged.argmin(axis=1).tolist())
        ]


def _compute_segment_distances(points: FloatArray, endpoints: FloatArray) -> FloatArray:
    """Return the distance from each point to each segment, shape (point_count, segment_count)."""
    starts, axes = endpoints[:, 0], endpoints[:, 1] - endpoints[:, 0]
    squared_lengths = np.maximum((axes**2).sum(axis=1), _MIN_SQUARED_LENGTH_M2)
    projections = points @ axes.T - (starts * axes).sum(axis=1)
    fractions = (projections / squared_lengths).clip(0, 1)
    squared = (points**2).sum(axis=1)[:, None] - 2 * points @ starts.T + (starts**2).sum(axis=1)
    squared += fractions * (fractions * squared_lengths - 2 * projections)
    return np.sqrt(np.maximum(squared, 0))
