"""Schema of a profile's YAML document. docs/robots.md describes each key.

This module imports pydantic, so `RobotProfile.parse` imports it on first use.
"""

import math
import re
from collections.abc import Callable
from contextlib import suppress
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    PlainValidator,
    StrictBool,
    StrictStr,
    WrapValidator,
    model_validator,
)

from motorium.body import LIMB_SEGMENTS, Joint, find_joint
from motorium.parameters.timeouts import STATUS_PERIOD_S
from motorium.robot.profile_types import (
    BaseKind,
    ControllerInterface,
    GripperInterface,
    Interpolation,
)
from motorium.utils.schema import Schema, require_value

_ROS_NAME_PATTERN = re.compile(r"/?[A-Za-z_]\w*(/[A-Za-z_]\w*)*", re.ASCII)
_JOINT_NAMES = ", ".join(joint.name.lower() for joint in Joint)
# At rest, joint states are read once per period, so a shorter timeout would expire between reads.
_MIN_JOINT_STATE_TIMEOUT_S = 2 * STATUS_PERIOD_S
_MAX_ANGLE_RAD = 6.3  # A full turn, rounded up. A larger angle is in degrees.
_MAX_COORDINATE_M = 20.0  # Beyond any robot's reach. A larger one is in millimeters or centimeters.
_MAX_RADIUS_M = 2.0  # Encloses any chassis. A larger radius is in millimeters or centimeters.
_MAX_BASE_SPEED_M_S = 5.0  # Above any indoor base's. A higher speed is in mm/s or cm/s.
_MAX_STROKE_DURATION_S = 10.0  # Of a gripper. A longer duration is in milliseconds.


def _require_list(requirement: str, is_valid: Callable[[list[Any]], object]) -> BeforeValidator:
    return require_value(requirement, lambda value: isinstance(value, list) and is_valid(value))


def _parse_number(value: Any) -> float:
    """Convert strings too, since YAML 1.1 parses `1e-3` as a string."""
    with suppress(OverflowError, TypeError, ValueError):
        if math.isfinite(number := float(value)):
            return number
    raise ValueError("input should be a finite number")


def _limit_magnitude(limit: float, unit: str) -> AfterValidator:
    """Return a validator that rejects a number beyond `limit`, which is likely in another unit."""

    def check_magnitude(value: float) -> float:
        if abs(value) > limit:
            raise ValueError(f"input should be in {unit}, with a magnitude of at most {limit:g}")
        return value

    return AfterValidator(check_magnitude)


def _is_ros_name(value: Any) -> bool:
    return isinstance(value, str) and bool(_ROS_NAME_PATTERN.fullmatch(value))


# YAML parses a name such as `1` or `on` as a number or a boolean.
_TO_STRING = BeforeValidator(lambda value: str(value))
# A key without a value, such as `home:`, is an empty section.
_OR_NONE = BeforeValidator(lambda value: value or None)
_OR_EMPTY_DICT = BeforeValidator(lambda value: value or {})
_OR_EMPTY_LIST = BeforeValidator(lambda value: value or [])
_IS_LIST = _require_list("a list", lambda _: True)
_HAS_2_NUMBERS = _require_list("a list of 2 numbers", lambda values: len(values) == 2)
_HAS_3_NUMBERS = _require_list("a list of 3 numbers", lambda values: len(values) == 3)
_IS_LIMB = require_value(f"one of {', '.join(LIMB_SEGMENTS)}", lambda name: name in LIMB_SEGMENTS)
_IS_JOINT = require_value(f"one of {_JOINT_NAMES}", lambda name: find_joint(str(name)) is not None)
_IS_LINK_PAIR = _require_list("a list of 2 distinct links", lambda x: len(set(map(str, x))) == 2)

Name = Annotated[str, _TO_STRING]
Names = Annotated[tuple[Name, ...], _require_list("a non-empty list of names", bool)]
RosName = Annotated[str, require_value("a valid ROS name, such as 'arm/command'", _is_ros_name)]
ControllerName = Annotated[RosName, _TO_STRING]
Number = Annotated[float, BeforeValidator(_parse_number)]
Positive = Annotated[float, Field(gt=0), BeforeValidator(_parse_number)]
Angle = Annotated[Number, _limit_magnitude(_MAX_ANGLE_RAD, "radians")]
Coordinate = Annotated[Number, _limit_magnitude(_MAX_COORDINATE_M, "meters")]
Radius = Annotated[Positive, _limit_magnitude(_MAX_RADIUS_M, "meters")]
Point2 = Annotated[tuple[Coordinate, ...], _HAS_2_NUMBERS]
Point3 = Annotated[tuple[Coordinate, ...], _HAS_3_NUMBERS]
AngleRange = Annotated[tuple[Angle, ...], _HAS_2_NUMBERS]
EulerAngles = Annotated[tuple[Angle, ...], _HAS_3_NUMBERS]
LinkPair = Annotated[frozenset[Name], _IS_LINK_PAIR]


class _MountSchema(Schema):
    link: Name
    xyz: Point3 = (0.0, 0.0, 0.0)
    rpy: EulerAngles = (0.0, 0.0, 0.0)


def _parse_location(value: Any) -> str | _MountSchema:
    return _MountSchema.model_validate(value) if isinstance(value, dict) else str(value)


LinkOrMount = Annotated[str | _MountSchema, PlainValidator(_parse_location)]


class _LimbSchema(Schema):
    joints: Names
    acceleration: Positive
    speed: Positive = math.inf
    wrist: Annotated[tuple[Name, ...], _IS_LIST, _OR_EMPTY_LIST] = ()
    palm: LinkOrMount | None = None


class _JointLimitsSchema(Schema):
    speed: Positive = math.inf
    acceleration: Positive = math.inf


class _CapsuleSchema(Schema):
    link: Name
    start: Point3 = Field(alias="from")
    end: Point3 = Field(alias="to")
    radius: Radius


class _BoxSchema(Schema):
    min_corner: Point3 = Field(alias="min")
    max_corner: Point3 = Field(alias="max")

    @model_validator(mode="after")
    def _check_corners(self) -> Self:
        for axis, lower, upper in zip("xyz", self.min_corner, self.max_corner, strict=True):
            if lower >= upper:
                raise ValueError(f"min ({lower:g}) must be less than max ({upper:g}) along {axis}")
        return self


class _GripperSchema(Schema):
    interface: GripperInterface
    controller: RosName
    open: dict[Name, Angle] = Field(min_length=1)
    closed: dict[Name, Angle]
    max_effort: Annotated[Number, Field(ge=0)] = 0.0
    duration: Annotated[Positive, Field(le=_MAX_STROKE_DURATION_S)] = 1.0
    detects_objects: StrictBool = True

    @model_validator(mode="after")
    def _check_joints(self) -> Self:
        if set(self.open) != set(self.closed):
            raise ValueError("'open' and 'closed' must list the same joints")
        if self.open == self.closed:
            raise ValueError("'open' and 'closed' must differ")
        if self.interface != "joint_trajectory" and len(self.open) > 1:
            raise ValueError(f"interface {self.interface!r} takes 1 joint, not {len(self.open)}")
        return self


class _HandsSchema(Schema):
    palms: Annotated[dict[Name, Name], _OR_EMPTY_DICT] = Field({})
    opening: Radius | None = None
    command: RosName = "grasp"
    state: RosName = "grip"
    grippers: Annotated[dict[Name, _GripperSchema], _OR_EMPTY_DICT] = Field({})


class _MobileBaseSchema(Schema):
    cmd_vel: RosName
    odometry: RosName
    speed: Annotated[Positive, _limit_magnitude(_MAX_BASE_SPEED_M_S, "m/s")]
    turn_rate: Annotated[Positive, _limit_magnitude(_MAX_ANGLE_RAD, "rad/s")]
    acceleration: Positive
    centre: Point2
    radius: Radius
    stamped: StrictBool = False
    kind: BaseKind = "holonomic"


class _TolerancesSchema(Schema):
    """None selects the default. The upper bounds catch values in degrees or milliseconds."""

    goal: Annotated[Positive, Field(le=1)] | None = None
    path: Annotated[Positive, Field(le=math.pi)] | None = None
    goal_time: Annotated[Positive, Field(le=30)] | None = None
    joint_state_timeout: Annotated[Number, Field(ge=_MIN_JOINT_STATE_TIMEOUT_S, le=5)] | None = None


def _parse_floor(value: Any, parse_height: Callable[[Any], float]) -> float | Literal[False]:
    if value is True:
        raise ValueError("input should be a height in meters, or false")
    return value if value is False else parse_height(value)


FloorHeight = Annotated[Coordinate, WrapValidator(_parse_floor)]


class ProfileSchema(Schema):
    """The top-level keys. Unknown keys are errors: a misspelled `keep_out` must not be ignored."""

    urdf: StrictStr
    limbs: dict[Annotated[str, _IS_LIMB], _LimbSchema] = Field(min_length=1)
    landmarks: dict[Annotated[Name, _IS_JOINT], LinkOrMount] = Field(min_length=1)
    root: Annotated[_MountSchema | None, _OR_NONE] = None
    controllers: Annotated[dict[ControllerName, Names], _OR_EMPTY_DICT] = Field({})
    controller_interface: ControllerInterface = "topic"
    controller_interpolation: Interpolation = "splines"
    controller_limits_speed: StrictBool = False
    ranges: Annotated[dict[Name, AngleRange], _OR_EMPTY_DICT] = Field({})
    limits: Annotated[dict[Name, _JointLimitsSchema], _OR_EMPTY_DICT] = Field({})
    home: Annotated[dict[Name, Number], _OR_EMPTY_DICT] = Field({})
    poses: Annotated[dict[Name, dict[Name, Angle]], _OR_EMPTY_DICT] = Field({})
    meshes: StrictBool = True
    capsules: Annotated[tuple[_CapsuleSchema, ...], _IS_LIST, _OR_EMPTY_LIST] = ()
    allowed_contacts: Annotated[frozenset[LinkPair], _IS_LIST, _OR_EMPTY_LIST] = frozenset()
    keep_out: Annotated[dict[Name, _BoxSchema], _OR_EMPTY_DICT] = Field({})
    floor: FloorHeight | None = None  # False is kept, and means that there is no floor.
    hands: Annotated[_HandsSchema | None, _OR_NONE] = None
    base: Annotated[_MobileBaseSchema | None, _OR_NONE] = None
    tolerances: Annotated[_TolerancesSchema | None, _OR_NONE] = None
