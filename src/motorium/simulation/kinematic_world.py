"""A kinematic simulation of the mobile base, the grippers and the objects."""

from dataclasses import replace
from typing import NamedTuple, Self

import numpy as np

from motorium.messages import BaseVelocity, Grip, Objects, Odometry, WorldState
from motorium.robot.model import Robot
from motorium.robot.safety_margins import GRASP_RADIUS_M
from motorium.scene import HAND_SIDES, normalize_object_name
from motorium.scene.instance_tracker import name_instances
from motorium.scene.planar_transforms import (
    compute_yaw_rotation,
    rotate_about_z,
    transform_base_to_scene,
)
from motorium.utils.array_math import FloatArray, compute_norm

CMD_VEL_TIMEOUT_S = 0.5  # A simulated base stops when its latest command is older.


class _Grasp(NamedTuple):
    """The index of a held object, and its pose in the palm's frame."""

    object_index: int
    offset: FloatArray
    rotation: FloatArray


class KinematicWorld:
    """Integrates the base velocity and moves held objects rigidly. There is no gravity.

    Attributes:
        objects: The true objects. `advance` updates their poses in place; callers may too.
    """

    def __init__(self, robot: Robot, objects: Objects) -> None:
        [objects] = name_instances([objects])
        names = tuple(map(normalize_object_name, objects.names))
        rotations = objects.padded_rotations
        rotations = np.where(np.isnan(rotations), np.eye(3), rotations)
        positions = objects.positions.copy()
        self.objects = replace(objects, names=names, positions=positions, rotations=rotations)
        self._robot, self._palms = robot, robot.profile.palms
        self._grasps: dict[str, _Grasp] = {}  # By hand.
        self._joint_positions = robot.home
        self._time, self._last_command_time = 0.0, -np.inf
        self._base_pose: FloatArray = np.zeros(3)
        self._base_velocity: FloatArray = np.zeros(3)

    @classmethod
    def from_world_state(cls, robot: Robot, state: WorldState) -> Self:
        """Build a world with the joint positions, base pose, objects and grasps of `state`."""
        world = cls(robot, state.objects)
        world._joint_positions, world._base_pose = state.joint_positions, state.base_pose
        for hand, object_name in zip(HAND_SIDES, state.held_objects, strict=True):
            world.set_grip(Grip(hand, object_name))
        return world

    @property
    def odometry(self) -> Odometry:
        """The pose and velocity of the base."""
        return Odometry(self._time, self._base_pose, self._base_velocity)

    @property
    def grips(self) -> list[Grip]:
        """The object in each hand, with an empty name for an empty hand."""
        return [
            Grip(hand, self.objects.names[self._grasps[hand][0]] if hand in self._grasps else "")
            for hand in self._palms
        ]

    def copy_objects(self) -> Objects:
        """Return a copy of `objects` that `advance` does not change."""
        positions, rotations = self.objects.positions.copy(), self.objects.rotations.copy()
        return replace(self.objects, positions=positions, rotations=rotations)

    def set_base_velocity(self, velocity: BaseVelocity, now: float) -> None:
        """Apply a velocity command to the base from `now` on."""
        self.advance(self._joint_positions, now)
        self._base_velocity = np.nan_to_num(velocity.twist)
        if (base := self._robot.profile.base) and base.kind == "differential":
            self._base_velocity[1] = 0.0
        self._last_command_time = now

    def set_grip(self, grip: Grip) -> None:
        """Open a hand, or grasp an object whose center is within GRASP_RADIUS_M of the palm."""
        if not grip.object:
            self._grasps.pop(grip.hand, None)
        elif grip.hand in self._palms and grip.object in self.objects.names:
            index = self.objects.names.index(grip.object)
            palm_position, palm_rotation = self._compute_palm_pose(grip.hand)
            offset = palm_rotation.T @ (self.objects.positions[index] - palm_position)
            if compute_norm(offset) <= GRASP_RADIUS_M:
                rotation = palm_rotation.T @ self.objects.rotations[index]
                self._grasps.setdefault(grip.hand, _Grasp(index, offset, rotation))

    def advance(self, joint_positions: FloatArray, now: float) -> None:
        """Advance the simulation to `now`, at which the joints are at `joint_positions`."""
        if now - self._last_command_time > CMD_VEL_TIMEOUT_S:
            self._base_velocity = np.zeros(3)
        displacement = self._base_velocity * (now - self._time)
        midpoint_yaw = self._base_pose[2] + displacement[2] / 2
        self._base_pose = self._base_pose + rotate_about_z(displacement, midpoint_yaw)
        self._joint_positions, self._time = joint_positions, now
        self.objects = replace(self.objects, stamp=now)
        for hand, (index, offset, rotation) in self._grasps.items():
            palm_position, palm_rotation = self._compute_palm_pose(hand)
            self.objects.positions[index] = palm_position + palm_rotation @ offset
            self.objects.rotations[index] = palm_rotation @ rotation

    def _compute_palm_pose(self, hand: str) -> tuple[FloatArray, FloatArray]:
        """Return the palm's position and rotation in the scene frame."""
        joint_positions, link = self._joint_positions, self._palms[hand]
        [position] = self._robot.compute_link_positions(joint_positions, [link])
        rotation = self._robot.compute_link_rotation(joint_positions, link)
        base_rotation = compute_yaw_rotation(self._base_pose[2])
        return transform_base_to_scene(position, self._base_pose), base_rotation @ rotation
