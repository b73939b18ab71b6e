"""Resolution of the target of `look_at` and `point_at` to a position in the scene frame."""

import re

import numpy as np

from motorium.memory.built_in_goals import PERSON_TARGET
from motorium.messages import ActionEvent, WorldState
from motorium.scene import normalize_object_name
from motorium.sequencing.execution.manipulation_step import ObjectNotFoundError
from motorium.utils.array_math import FloatArray

_NUMBER = r"([-+]?(?:\d{1,6}\.?\d*|\.\d+))"
_POINT_PATTERN = re.compile(r"[\s,]+".join([_NUMBER] * 3))


class PersonNotFoundError(ObjectNotFoundError):
    """The person whom a goal aims at is not tracked in the robot's scene."""

    def __str__(self) -> str:
        names = ", ".join(self.detected_names) or "none"
        return (
            f"Target {self.object_name!r} is not tracked in the robot's scene; tracked: {names}."
            " A tracker is placed in the scene by TF or by sensor_pose."
        )


def resolve_aim_target(target: str, state: WorldState, trigger: ActionEvent | None) -> FloatArray:
    """Return the position of `target` in meters, shape (3,).

    Args:
        target: "x y z" in the scene frame, an object's name, "person ID", or "person" (also if
            empty) for the person who made `trigger`, or without one for the nearest person.
        trigger: The event that the goal responds to, if any.

    Raises:
        ObjectNotFoundError: No such object or person is in the scene.
    """
    target = target or PERSON_TARGET
    if point := _POINT_PATTERN.fullmatch(target):
        return np.array(point.groups(), float)
    heads = dict(
        zip(map(format_person_target, state.person_ids), state.head_positions, strict=True)
    )
    if target == PERSON_TARGET and trigger:
        target = format_person_target(trigger.person_id)
        if trigger.placed and trigger.position:  # The tracker may have lost the person since.
            heads.setdefault(target, np.array(trigger.position))
    elif target == PERSON_TARGET and heads:
        target = min(heads, key=lambda name: np.hypot(*heads[name][:2] - state.base_pose[:2]))
    if (position := (state.objects.places | heads).get(target)) is not None:
        return position
    if target.partition(" ")[0] == PERSON_TARGET:
        raise PersonNotFoundError(target, tuple(heads))
    raise ObjectNotFoundError(target, state.objects.names)


def format_person_target(person_id: str) -> str:
    """Return the target that names the person with the tracker's ID `person_id`."""
    return normalize_object_name(f"{PERSON_TARGET} {person_id}")
