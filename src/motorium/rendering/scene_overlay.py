"""The parts of the planning scene that both RViz and the studio draw."""

import math
from typing import NamedTuple

import numpy as np

from motorium.body import CORE_JOINT_COUNT, Joint, Motion, impute_joints, is_tracked
from motorium.messages import SeparationState
from motorium.robot.floor import find_floor
from motorium.robot.model import Robot
from motorium.robot.profile import RobotProfile
from motorium.utils.array_math import FloatArray

_FLOOR_BOX_NAME = "floor"  # A profile may give the floor as a keep-out box of this name.
_SPINE_JOINTS = [Joint.PELVIS, Joint.NECK, Joint.HEAD]


class Box(NamedTuple):
    """An axis-aligned box, by its center and its side lengths in meters."""

    center: FloatArray
    size: FloatArray


def get_keep_out_boxes(profile: RobotProfile) -> list[Box]:
    """Return the keep-out boxes other than the floor, in the robot's root frame."""
    return [
        Box(np.add(box.min_corner, box.max_corner) / 2, np.subtract(box.max_corner, box.min_corner))
        for name, box in profile.keep_out.items()
        if name != _FLOOR_BOX_NAME
    ]


def get_floor_height(profile: RobotProfile) -> float | None:
    """Return the floor's height in meters in the robot's root frame, if the profile gives it."""
    box = profile.keep_out.get(_FLOOR_BOX_NAME)
    return box.max_corner[2] if box else profile.floor


def find_floor_height(robot: Robot) -> float | None:
    """Return the height in meters of the floor that the safety gate checks, given or inferred."""
    floor = find_floor(robot)
    return floor.height if floor else get_floor_height(robot.profile)


def compute_figure_points(points: FloatArray) -> FloatArray:
    """Return the core joints of `points` (len(Joint), 3), with the spine imputed if possible."""
    points = points.copy()
    if is_tracked(points) and np.isnan(points[_SPINE_JOINTS]).any():  # Many trackers have none.
        imputed = impute_joints(Motion.from_frames([0.0], [points]))
        points[_SPINE_JOINTS] = imputed.points[0, _SPINE_JOINTS]
    return points[:CORE_JOINT_COUNT]


def is_limiting_person(state: SeparationState, person_id: str) -> bool:
    """Return whether the robot slows down or waits for this person."""
    return state.speed_scale < 1 and state.person_id == person_id


def format_separation_state(state: SeparationState) -> str:
    """Return the speed scale, with the person who limits it and their distance."""
    speed = f"Speed {state.speed_scale:.0%}"
    if state.speed_scale >= 1:
        return speed
    person = f"person {state.person_id}" if state.person_id else "a person"
    distance = f" at {max(state.distance, 0):.1f} m" if math.isfinite(state.distance) else ""
    return (
        f"{speed}: {person}{distance}" if state.speed_scale else f"Waiting for {person}{distance}"
    )
