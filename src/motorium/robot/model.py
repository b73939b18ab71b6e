"""The kinematic model of a robot, with its joint limits."""

import hashlib
from collections.abc import Sequence
from functools import cached_property
from itertools import pairwise
from pathlib import Path
from typing import Self

import numpy as np
import pinocchio as pin

from motorium.body import LIMB_SEGMENTS
from motorium.errors import ProfileError
from motorium.robot.finger_strokes import sample_finger_strokes
from motorium.robot.profile import JointLimits, RobotProfile
from motorium.robot.urdf import UrdfDocument, build_placement, format_floats
from motorium.utils.array_math import FloatArray, IndexArray

_OTHER_JOINT_LIMITS = JointLimits(speed=1.0, acceleration=2.0)  # Slow, for joints in no limb.


class Robot:
    """A URDF combined with its profile. Uncommanded joints are locked at their home position.

    Every joint array is ordered as `joint_names`, and is in radians and seconds.

    Args:
        urdf: Used instead of the file `profile.urdf`, and modified in place.

    Attributes:
        lower, upper, max_speed, max_acceleration, home: Arrays of shape (joint_count,).
        urdf: With the profile's root, ranges and landmarks applied, and uncommanded joints fixed.
        model: The Pinocchio model. `to_configuration` converts to its joint order.
        finger_strokes: One for each of the profile's grippers.
        content_hash: A hash of the URDF and of the profile's limbs, landmarks and home pose.

    Raises:
        ProfileError: The URDF is unreadable or inconsistent with the profile.
    """

    def __init__(self, profile: RobotProfile, urdf: UrdfDocument | None = None) -> None:
        self.profile, self.joint_names = profile, profile.joint_names
        self.urdf = urdf or UrdfDocument.read(profile.urdf)
        _check_names(profile, self.urdf)
        _apply_profile(profile, self.urdf)
        settings = (profile.limbs, profile.joint_names, profile.landmarks, profile.home)
        self.content_hash = hashlib.sha256(f"{settings}{self.urdf}".encode()).hexdigest()

        home_positions = _compute_home_positions(profile, self.urdf)
        self.finger_strokes = sample_finger_strokes(profile, self.urdf, home_positions)
        for name, position in home_positions.items():
            if name not in self.joint_names:
                self.urdf.lock_joint(name, position)
        self.model = self.urdf.build_model()
        self._data = self.model.createData()
        self.joint_ids = [self.model.getJointId(name) for name in self.joint_names]
        self._q_indices = np.array([self.model.joints[i].idx_q for i in self.joint_ids])
        self._configuration_order = self._q_indices.argsort()

        self.home: FloatArray = np.array([home_positions[name] for name in self.joint_names])
        self.lower: FloatArray = self.model.lowerPositionLimit[self._q_indices]
        self.upper: FloatArray = self.model.upperPositionLimit[self._q_indices]
        limits = [_get_joint_limits(profile, name) for name in self.joint_names]
        urdf_speeds = self.model.velocityLimit[self._q_indices]
        self.max_speed: FloatArray = np.minimum(
            np.where(urdf_speeds > 0, urdf_speeds, np.inf), [limit.speed for limit in limits]
        )
        self.max_acceleration = np.array([limit.acceleration for limit in limits])
        if self.max_speed.max() == np.inf:
            name = self.joint_names[self.max_speed.argmax()]
            raise ProfileError(f"Joint {name!r} has no velocity limit. Set 'speed' for its limb.")
        for limb in profile.limbs:
            self._check_limb_chain(limb)

    @classmethod
    def load(cls, profile: str | Path = "") -> Self:
        """Load the robot of the profile at this path, or the built-in humanoid if it is empty."""
        return cls(RobotProfile.load(profile))

    def get_joint_indices(self, joint_names: Sequence[str]) -> IndexArray:
        """Return the indices of `joint_names` in a joint array."""
        return np.array([self.joint_names.index(name) for name in joint_names], np.intp)

    def get_manipulation_joints(self, side: str) -> tuple[str, ...]:
        """Return the joints that move the palm of `side` to an object, from the root outward.

        They are the torso's, the arm's and the wrist's, and any prismatic joint that carries them.
        """
        limbs, mask = self.profile.limbs, self.compute_support_mask(self.profile.palms[side])
        arm, torso = limbs[f"{side}_arm"], limbs["torso"].joints if "torso" in limbs else ()
        names = [
            name
            for name, moves_palm in zip(self.joint_names, mask, strict=True)
            if name in arm.joints + arm.wrist
            or (moves_palm and (name in torso or self.urdf.joints[name].get("type") == "prismatic"))
        ]
        return tuple(sorted(names, key=self.model.getJointId))

    @cached_property
    def moving_joints(self) -> tuple[str, ...]:
        """The joints that any motion may move. The others hold their position."""
        profile = self.profile
        lifts = (name for side in profile.palms for name in self.get_manipulation_joints(side))
        return tuple(dict.fromkeys([*profile.retargeted_joints, *profile.wrist_joints, *lifts]))

    def to_configuration(self, positions: FloatArray) -> FloatArray:
        """Reorder `positions`, shape (..., joint_count), into Pinocchio's joint order."""
        return positions.take(self._configuration_order, axis=-1)

    def compute_link_positions(self, positions: FloatArray, links: Sequence[str]) -> FloatArray:
        """Compute the origins of `links` in the root frame, shape (link_count, 3)."""
        pin.framesForwardKinematics(self.model, self._data, self.to_configuration(positions))
        return np.array([self._data.oMf[self._get_frame_id(link)].translation for link in links])

    def compute_link_rotation(self, positions: FloatArray, link: str) -> FloatArray:
        """Compute the rotation matrix from the frame of `link` to the root frame."""
        pin.framesForwardKinematics(self.model, self._data, self.to_configuration(positions))
        return np.array(self._data.oMf[self._get_frame_id(link)].rotation)

    def compute_twists(self, positions: FloatArray) -> FloatArray:
        """Compute the joints' unit twists in the root frame: (joint_count, 6), linear first."""
        configuration = self.to_configuration(positions)
        jacobian = pin.computeJointJacobians(self.model, self._data, configuration)
        return np.reshape(jacobian, (6, -1)).T[self._q_indices]

    def compute_support_mask(self, link: str) -> FloatArray:
        """Return 1 for each joint that moves `link` and 0 for the others."""
        home = self.to_configuration(self.home)
        jacobian = pin.computeFrameJacobian(self.model, self._data, home, self._get_frame_id(link))
        return np.sign(np.abs(np.reshape(jacobian, (6, -1))).sum(axis=0))[self._q_indices]

    def _check_limb_chain(self, limb: str) -> None:
        """Require a serial chain that moves the landmarks; retargeting would fail silently."""
        model, landmarks = self.model, self.profile.landmarks
        config = self.profile.limbs[limb]
        for proximal, distal in pairwise(config.joints + config.wrist):
            if model.getJointId(proximal) not in model.supports[model.getJointId(distal)]:
                raise ProfileError(
                    f"Joint {proximal!r} is not an ancestor of {distal!r}. List"
                    f" 'limbs.{limb}.joints' from the body outward."
                )
        indices = self.get_joint_indices(config.joints + config.wrist)
        if config.palm and not self.compute_support_mask(config.palm)[indices].all():
            raise ProfileError(f"Key 'limbs.{limb}.palm' must be beyond all joints of the limb.")
        indices = self.get_joint_indices(config.joints)
        for start, end in LIMB_SEGMENTS[limb]:
            has_landmarks = start in landmarks and end in landmarks
            if has_landmarks and not self.compute_support_mask(landmarks[end])[indices].any():
                raise ProfileError(f"No joint of {limb!r} moves the landmark {end.name.lower()!r}.")

    def _get_frame_id(self, link: str) -> int:
        return self.model.getFrameId(link, pin.FrameType.BODY)


def _get_joint_limits(profile: RobotProfile, name: str) -> JointLimits:
    """Return the limits of the joint's limb, capped by those of the joint itself."""
    limbs = (limb for limb in profile.limbs.values() if name in limb.joints + limb.wrist)
    shared, own = next(limbs, None) or _OTHER_JOINT_LIMITS, profile.limits.get(name, JointLimits())
    return JointLimits(min(shared.speed, own.speed), min(shared.acceleration, own.acceleration))


def _check_names(profile: RobotProfile, urdf: UrdfDocument) -> None:
    """Require that `urdf` has every joint and link that `profile` names, with a suitable type."""
    retargeted = profile.retargeted_joints + profile.wrist_joints
    joint_types = {name: joint.get("type") for name, joint in urdf.joints.items()}
    for name in (*profile.joint_names, *profile.home, *profile.ranges, *profile.limits):
        valid_types = ("revolute",) if name in retargeted else ("revolute", "prismatic")
        if joint_types.get(name) not in valid_types:
            raise ProfileError(f"{profile.urdf} has no {' or '.join(valid_types)} joint {name!r}.")
    if mimic_joints := urdf.mimic_sources.keys() & profile.joint_names:
        raise ProfileError(f"Joint {min(mimic_joints)!r} is a mimic joint and cannot be commanded.")
    for pose_name, pose in profile.poses.items():
        if unknown := pose.keys() - set(profile.joint_names):
            raise ProfileError(f"Key 'poses.{pose_name}': joint {min(unknown)!r} is not commanded.")
    if unbounded := urdf.continuous_joints.intersection(retargeted) - profile.ranges.keys():
        raise ProfileError(
            f"Joint {min(unbounded)!r} is continuous in {profile.urdf}. Add limits under 'ranges'."
        )
    palms = [*profile.palms.values(), *(limb.palm for limb in profile.limbs.values() if limb.palm)]
    frames = [*profile.landmarks.values(), *palms]
    for link in (
        *(link for link in frames if link not in profile.landmark_mounts),
        *(mount.link for mount in (*profile.landmark_mounts.values(), profile.root) if mount),
        *(capsule.link for capsule in profile.capsules),
        *frozenset().union(*profile.allowed_contacts),
    ):
        if link not in urdf.links:
            raise ProfileError(f"{profile.urdf} has no link {link!r}.")


def _apply_profile(profile: RobotProfile, urdf: UrdfDocument) -> None:
    """Write the profile's ranges, mesh setting, root and landmark links into `urdf`."""
    for name, (range_lower, range_upper) in profile.ranges.items():
        urdf_lower, urdf_upper = urdf.get_position_limits(name)
        lower, upper = max(range_lower, urdf_lower), min(range_upper, urdf_upper)
        if lower >= upper:
            raise ProfileError(
                f"Key 'ranges.{name}' must overlap the URDF's limits [{urdf_lower:g},"
                f" {urdf_upper:g}] rad, got [{range_lower:g}, {range_upper:g}]."
            )
        limit = urdf.get_limit_element(name)
        limit.attrib.update(lower=format_floats([lower]), upper=format_floats([upper]))
    if not profile.meshes:
        urdf.remove_collision_meshes()
    if root := profile.root:
        urdf.set_root(root.link, build_placement(root.xyz, root.rpy))
    for name, mount in profile.landmark_mounts.items():
        urdf.attach_link(name, mount.link, build_placement(mount.xyz, mount.rpy))


def _compute_home_positions(profile: RobotProfile, urdf: UrdfDocument) -> dict[str, float]:
    """Return each moving joint's home position: the profile's, or zero clamped to the limits."""
    positions, specified = {}, urdf.add_mimic_positions(profile.home)
    for name, joint in urdf.joints.items():
        if joint.get("type") == "fixed":
            continue
        lower, upper = urdf.get_position_limits(name)
        positions[name] = home = specified.get(name, urdf.clip_position(name, 0.0))
        is_in_profile = name in profile.home or name in profile.joint_names
        if is_in_profile and not (lower <= home <= upper and lower < upper):
            raise ProfileError(
                f"Key 'home.{name}' must be within non-empty position limits, got {home:g} for"
                f" [{lower:g}, {upper:g}] rad."
            )
    return positions
