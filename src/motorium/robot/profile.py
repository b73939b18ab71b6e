"""The robot profile: the configuration that Motorium needs in addition to the URDF."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Self

from motorium import resources
from motorium.body import Joint, find_joint
from motorium.errors import ProfileError
from motorium.robot.profile_types import (
    BaseKind,
    ControllerInterface,
    GripperInterface,
    Interpolation,
)
from motorium.utils.yaml_io import parse_yaml

URDF_SUFFIXES = (".urdf", ".xacro")


@dataclass(frozen=True)
class LimbConfig:
    """The joints of one limb from proximal to distal, and their limits in rad/s^2 and rad/s.

    Attributes:
        wrist: For an arm, the joints between `joints` and the palm. They have the same limits.
        palm: For an arm, the link at the center of a grasp. Its x axis points along the fingers.
            Its y axis is the palm's outward normal, along which a gripper closes.
    """

    joints: tuple[str, ...]
    acceleration: float
    speed: float = math.inf
    wrist: tuple[str, ...] = ()
    palm: str | None = None


@dataclass(frozen=True)
class JointLimits:
    """Caps on one joint's speed and acceleration, in rad or m, and seconds."""

    speed: float = math.inf
    acceleration: float = math.inf


@dataclass(frozen=True)
class LinkMount:
    """A frame fixed to a link, in meters and radians as in a URDF `origin`."""

    link: str
    xyz: tuple[float, ...]
    rpy: tuple[float, ...] = (0.0, 0.0, 0.0)


@dataclass(frozen=True)
class Capsule:
    """A collision capsule around the segment from `start` to `end`, in meters in `link`'s frame."""

    link: str
    start: tuple[float, ...]
    end: tuple[float, ...]
    radius: float


@dataclass(frozen=True)
class KeepOutBox:
    """An axis-aligned box, by two opposite corners in meters in the root frame."""

    min_corner: tuple[float, ...]
    max_corner: tuple[float, ...]


@dataclass(frozen=True)
class GripperConfig:
    """A gripper that a ros2_control `controller` drives.

    Attributes:
        open: The position of each of its joints, in rad or m. `closed` has the same joints.
        max_effort: In N or N m, for a gripper action. Zero selects the controller's default.
        duration: Seconds for a full stroke, for a trajectory controller.
        detects_objects: Fingers that reach `closed` hold nothing.
    """

    interface: GripperInterface
    controller: str
    open: Mapping[str, float]
    closed: Mapping[str, float]
    max_effort: float = 0.0
    duration: float = 1.0
    detects_objects: bool = True


@dataclass(frozen=True)
class HandsConfig:
    """The palm link of each hand, and either its gripper or the topics of a gripper driver."""

    palms: Mapping[str, str]
    command: str
    state: str
    grippers: Mapping[str, GripperConfig] = field(default_factory=dict)
    opening: float | None = None  # The distance between the open fingers in m, if it is known.


@dataclass(frozen=True)
class MobileBaseConfig:
    """A mobile base: its topics, limits (m/s, rad/s, m/s^2) and circular footprint (m)."""

    cmd_vel: str
    odometry: str
    speed: float
    turn_rate: float
    acceleration: float
    centre: tuple[float, ...]
    radius: float
    stamped: bool = False  # Whether `cmd_vel` is a TwistStamped instead of a Twist.
    kind: BaseKind = "holonomic"  # A differential base cannot move sideways.


@dataclass(frozen=True)
class Tolerances:
    """Tolerances of trajectory execution.

    Attributes:
        goal: Maximum position error of a joint at the end of a trajectory, in rad.
        path: Maximum position error of a joint during a trajectory, in rad.
        goal_time: Seconds after the end of a trajectory within which `goal` must be met.
        joint_state_timeout: Seconds after which the latest joint state is stale, 0.2 to 5.
    """

    goal: float = 0.05
    path: float = 0.2
    goal_time: float = 1.5
    joint_state_timeout: float = 0.5


@dataclass(frozen=True)
class RobotProfile:
    """A validated profile. docs/robots.md describes each key.

    These are plain dataclasses, so that only a process that loads a profile imports pydantic.

    Attributes:
        landmarks: For each skeleton joint, a link of the URDF or a key of `landmark_mounts`.
        landmark_mounts: The links to add for landmarks and palms that are not links of the URDF.
        controllers: The joints of each controller, without those of `grippers`. Empty for one
            controller of all joints.
        controller_interface: The JointTrajectory topic, or the FollowJointTrajectory action.
        controller_interpolation: `none` if any controller steps from point to point.
        controller_limits_speed: Whether the robot itself bounds a step of its command.
        floor: The floor's height in meters in the root frame, if the profile gives it.
        infers_floor: Whether the profile leaves the floor to be inferred from the robot.
    """

    path: Path
    urdf: Path
    limbs: Mapping[str, LimbConfig]
    landmarks: Mapping[Joint, str]
    home: Mapping[str, float]
    allowed_contacts: frozenset[frozenset[str]]
    keep_out: Mapping[str, KeepOutBox]
    hands: HandsConfig | None = None
    base: MobileBaseConfig | None = None
    controllers: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    root: LinkMount | None = None
    landmark_mounts: Mapping[str, LinkMount] = field(default_factory=dict)
    ranges: Mapping[str, tuple[float, ...]] = field(default_factory=dict)
    meshes: bool = True
    capsules: tuple[Capsule, ...] = ()
    tolerances: Tolerances = Tolerances()
    floor: float | None = None
    infers_floor: bool = True
    controller_interface: ControllerInterface = "topic"
    controller_interpolation: Interpolation = "splines"
    controller_limits_speed: bool = False
    limits: Mapping[str, JointLimits] = field(default_factory=dict)
    poses: Mapping[str, Mapping[str, float]] = field(default_factory=dict)

    @property
    def retargeted_joints(self) -> tuple[str, ...]:
        """The joints of all limbs."""
        return tuple(joint for limb in self.limbs.values() for joint in limb.joints)

    @property
    def wrist_joints(self) -> tuple[str, ...]:
        """The wrist joints of all arms."""
        return tuple(joint for limb in self.limbs.values() for joint in limb.wrist)

    @property
    def joint_names(self) -> tuple[str, ...]:
        """All commanded joints, in the order of every joint array.

        The retargeted joints come first, then the wrists, then the controllers' other joints.
        """
        controlled = (joint for joints in self.controllers.values() for joint in joints)
        return tuple(dict.fromkeys([*self.retargeted_joints, *self.wrist_joints, *controlled]))

    @property
    def palms(self) -> Mapping[str, str]:
        """The palm link of each hand that can grasp."""
        return self.hands.palms if self.hands else {}

    @property
    def grippers(self) -> Mapping[str, GripperConfig]:
        """The gripper of each hand that needs no driver of the user's."""
        return self.hands.grippers if self.hands else {}

    @property
    def trajectory_joints(self) -> dict[str, tuple[str, ...]]:
        """The joints of each trajectory controller, with its grippers'. An unnamed one is ""."""
        joints = dict(self.controllers) or {"": self.joint_names}
        for gripper in self.grippers.values():
            if gripper.interface == "joint_trajectory":
                joints[gripper.controller] = (*joints.get(gripper.controller, ()), *gripper.open)
        return joints

    def get_home_position(self, joint: str, urdf_limits: tuple[float, float]) -> float:
        """Return the joint's entry of `home`, or else the position in range nearest to zero."""
        lower, upper = self.ranges.get(joint, urdf_limits)
        return self.home.get(joint, min(max(0.0, lower, urdf_limits[0]), upper, urdf_limits[1]))

    @classmethod
    def load(cls, path: str | Path = "") -> Self:
        """Read the profile at `path`, or the built-in humanoid's if `path` is empty.

        Raises:
            ProfileError: The file is unreadable or invalid.
        """
        try:
            path = Path(path).expanduser() if path else resources.get_config_path("humanoid.yaml")
            if path.suffix.lower() in URDF_SUFFIXES:
                raise ValueError("the file is a URDF; create a profile with `motorium robot init`")
            return cls.parse(parse_yaml(path.read_bytes()), path)
        except OSError as error:
            reason = str(error.strerror)
        except (RuntimeError, ValueError) as error:  # An unknown `~user` raises RuntimeError.
            reason = " ".join(str(error).split()).rstrip(".")
        raise ProfileError(f"Cannot load profile {path}: {reason}.")

    @classmethod
    def parse(cls, document: Any, path: Path) -> Self:
        """Build a profile from the parsed YAML `document` of the file at `path`.

        Raises:
            ValueError: The document is invalid.
        """
        from motorium.robot.profile_schema import ProfileSchema  # Slow to import.

        data = ProfileSchema.validate_document(document)
        landmarks, limbs = {}, {}
        landmark_mounts: dict[str, LinkMount] = {}

        def resolve_link(name: str, location: Any) -> str:
            """Return the link at `location`, adding one if that is a mount and not a name."""
            if isinstance(location, str):
                return location
            landmark_mounts[f"motorium_{name}"] = LinkMount(**dict(location))
            return f"motorium_{name}"

        for name, location in data.landmarks.items():
            joint = find_joint(name)
            assert joint is not None  # The schema has checked the name.
            landmarks[joint] = resolve_link(joint.name.lower(), location)
        for name, limb in data.limbs.items():
            palm = resolve_link(name.replace("_arm", "_palm"), limb.palm) if limb.palm else None
            limbs[name] = replace(LimbConfig(**dict(limb)), palm=palm)
        tolerances = data.tolerances.model_dump(exclude_none=True) if data.tolerances else {}
        hands, gripper_joints = None, set[str]()
        if data.hands:
            grippers = {side: GripperConfig(**dict(g)) for side, g in data.hands.grippers.items()}
            palms = data.hands.palms or _get_arm_palms(limbs, list(grippers))
            hands = replace(HandsConfig(**dict(data.hands)), palms=palms, grippers=grippers)
            gripper_joints = {joint for gripper in grippers.values() for joint in gripper.open}
        controllers = {
            name: tuple(joint for joint in joints if joint not in gripper_joints)
            for name, joints in data.controllers.items()
        }
        profile = cls(
            path=path,
            urdf=path.parent / Path(data.urdf).expanduser(),
            limbs=limbs,
            limits={name: JointLimits(**dict(limits)) for name, limits in data.limits.items()},
            landmarks=landmarks,
            home=data.home,
            poses=data.poses,
            allowed_contacts=data.allowed_contacts,
            keep_out={name: KeepOutBox(**dict(box)) for name, box in data.keep_out.items()},
            hands=hands,
            base=MobileBaseConfig(**dict(data.base)) if data.base else None,
            controllers={name: joints for name, joints in controllers.items() if joints},
            controller_interface=data.controller_interface,
            controller_interpolation=data.controller_interpolation,
            controller_limits_speed=data.controller_limits_speed,
            root=LinkMount(**dict(data.root)) if data.root else None,
            landmark_mounts=landmark_mounts,
            ranges=data.ranges,
            meshes=data.meshes,
            capsules=tuple(Capsule(**dict(capsule)) for capsule in data.capsules),
            tolerances=Tolerances(**tolerances),
            floor=None if data.floor is False else data.floor,
            infers_floor=data.floor is None and "floor" not in data.keep_out,
        )
        profile._check_references()
        return profile

    def _check_references(self) -> None:
        """Raise ValueError if one section contradicts another."""
        for name, config in self.limbs.items():
            if (config.wrist or config.palm) and not (config.palm and name.endswith("_arm")):
                raise ValueError(f"key 'limbs.{name}': 'wrist' requires 'palm', and both an arm")
        for side in self.palms:
            limb, landmark = f"{side}_arm", f"{side}_shoulder"
            if limb not in self.limbs or find_joint(landmark) not in self.landmarks:
                raise ValueError(
                    f"key 'hands.palms.{side}' requires 'limbs.{limb}' and 'landmarks.{landmark}'"
                )
        if self.grippers and set(self.grippers) != set(self.palms):
            raise ValueError(
                f"key 'hands.grippers' must have the sides of 'hands.palms', {list(self.palms)},"
                f" got {list(self.grippers)}"
            )
        if self.controller_interface == "action" and not self.controllers:
            raise ValueError("key 'controller_interface': 'action' requires 'controllers'")
        limb_joints = self.retargeted_joints + self.wrist_joints
        _check_listed_once("limbs", limb_joints, limb_joints)
        if self.controllers:
            controlled = [joint for joints in self.controllers.values() for joint in joints]
            _check_listed_once("controllers", controlled, self.joint_names)


def _get_arm_palms(limbs: Mapping[str, LimbConfig], sides: Sequence[str]) -> dict[str, str]:
    """Return the palm link of each arm on `sides`, or of every arm if `sides` is empty."""
    palms = {name.removesuffix("_arm"): limb.palm for name, limb in limbs.items() if limb.palm}
    return {side: palm for side, palm in palms.items() if side in sides or not sides}


def _check_listed_once(key: str, listed: Sequence[str], required: Sequence[str]) -> None:
    for joint in required:
        if (count := listed.count(joint)) != 1:
            raise ValueError(f"key {key!r} must list joint {joint!r} once, got {count} times")
