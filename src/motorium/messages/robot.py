"""Robot state messages, and commands to the base and the hands."""

import math
from dataclasses import dataclass, field

import numpy as np

from motorium.messages.perception import Objects
from motorium.utils.array_math import FloatArray


@dataclass(frozen=True)
class GateState:
    """Whether the safety gate is enabled and the robot connected. A stop increments `epoch`."""

    enabled: bool
    robot_present: bool
    epoch: int


@dataclass(frozen=True)
class SeparationState:
    """The state of speed and separation monitoring.

    Attributes:
        speed_scale: The factor on the planned speed: 1 is full speed, and at 0 the robot waits.
        person_id: The person who limits the speed. May be empty.
        distance: From the robot to that person, in meters. Infinite if there is none.
    """

    speed_scale: float = 1.0
    person_id: str = ""
    distance: float = math.inf


@dataclass(frozen=True, eq=False)
class JointState:
    """Measured joints in rad and rad/s, stamped by the robot's clock. Velocities may be empty."""

    stamp: float
    joint_names: tuple[str, ...]
    positions: FloatArray
    velocities: FloatArray


@dataclass(frozen=True, eq=False)
class Odometry:
    """The base's `pose` (x, y, heading) in the scene frame, and `velocity` in the base frame."""

    stamp: float
    pose: FloatArray
    velocity: FloatArray


@dataclass(frozen=True, eq=False)
class BaseVelocity:
    """A velocity command in the base frame: forward and left in m/s, and yaw rate in rad/s."""

    twist: FloatArray


@dataclass(frozen=True)
class Grip:
    """The measured or commanded object in the `left` or `right` hand. Empty for none.

    A command that is `closed`, and has no object, closes the empty hand as part of a gesture.
    """

    hand: str
    object: str = ""
    closed: bool = False


@dataclass(frozen=True, eq=False)
class WorldState:
    """A snapshot of the robot and the objects. Positions are in the scene frame.

    Attributes:
        objects: Those that were detected recently or are held, and every obstacle ever detected.
        base_pose: The base's x, y and heading.
        key_points: Shape (len(scene.KEY_POINT_NAMES), 3), NaN where the profile has no such link.
        arm_length: The distance from shoulder to palm in meters.
        held_objects: The names of the objects in the left and the right hand.
        held_up_axes: Shape (2, 3). The up axis of each held object, in the frame of its palm.
        unavailable_reason: Why objects cannot be manipulated now. Empty if they can.
        head_positions: Shape (person_count, 3), for each of `person_ids`.
    """

    objects: Objects
    joint_positions: FloatArray
    base_pose: FloatArray
    key_points: FloatArray
    arm_length: float
    held_objects: tuple[str, ...]
    held_up_axes: FloatArray
    unavailable_reason: str = ""
    person_ids: tuple[str, ...] = ()
    head_positions: FloatArray = field(default_factory=lambda: np.empty((0, 3)))
