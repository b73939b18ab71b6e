"""Causal correction of live joint targets, which keeps the contacts that the person shows."""

import math
from collections import deque
from dataclasses import replace
from functools import cached_property

import numpy as np

from motorium.body import Motion
from motorium.body.contacts import BodyContact, find_contacts
from motorium.body.joint_imputation import impute_joints
from motorium.body.limb_targets import RETARGETING_RATE_HZ
from motorium.messages import JointState
from motorium.robot.model import Robot
from motorium.translation.retargeting.contact_ik import ContactSolver
from motorium.translation.retargeting.wrist_ik import ARM_LIMBS
from motorium.utils.array_math import FloatArray

_SOLVE_PERIOD_S = 0.09  # Every third frame of most trackers. The correction changes slowly.
_WINDOW_S = 0.25  # Of the frames that give the hands' speed.
_RISE_TIME_CONSTANT_S = 0.08  # Of the offset during a contact.
_FADE_TIME_CONSTANT_S = 0.3  # After it. Part of the offset then remains for the next clap.


class OnlineContacts:
    """Adds to each pose an offset that follows the solution of the latest contacts."""

    def __init__(self, robot: Robot) -> None:
        self._robot = robot
        self._stamps: deque[float] = deque()
        self._frames: deque[FloatArray] = deque()
        self.reset()

    def reset(self) -> None:
        """Discard the state of the stream."""
        self._stamps.clear()
        self._frames.clear()
        self._offset = self._goal_offset = 0 * self._robot.home
        self._solve_stamp = -math.inf

    def update(self, state: JointState, points: FloatArray) -> JointState:
        """Return `state`, which was retargeted from `points` (len(Joint), 3), with the offset."""
        robot, stamp = self._robot, state.stamp
        if self._stamps and not 0 < stamp - self._stamps[-1] <= _WINDOW_S:
            self.reset()
        self._stamps.append(stamp)
        self._frames.append(points)
        while stamp - self._stamps[0] > _WINDOW_S:
            self._stamps.popleft()
            self._frames.popleft()
        if len(self._stamps) < 2:
            return state
        joints = robot.get_joint_indices(state.joint_names)
        if stamp - self._solve_stamp >= _SOLVE_PERIOD_S:
            self._solve_stamp, pose = stamp, robot.home.copy()
            pose[joints] = state.positions
            self._goal_offset = (
                self._solver.solve_offset(pose, self._goal_offset, contacts)
                if (contacts := self._find_contacts(state.joint_names))
                else 0 * pose
            )
        time_constant_s = (
            _RISE_TIME_CONSTANT_S if self._goal_offset.any() else _FADE_TIME_CONSTANT_S
        )
        gain = -math.expm1((self._stamps[-2] - stamp) / time_constant_s)
        self._offset = self._offset + gain * (self._goal_offset - self._offset)
        positions = state.positions + self._offset[joints]
        return replace(state, positions=positions.clip(robot.lower[joints], robot.upper[joints]))

    @cached_property
    def _solver(self) -> ContactSolver:
        return ContactSolver(self._robot)

    def _find_contacts(self, joint_names: tuple[str, ...]) -> list[BodyContact]:
        """Return the latest frame's contacts, of the arms that are among `joint_names`."""
        window = Motion(np.array(self._stamps), np.array(self._frames))
        points = impute_joints(window).resample(RETARGETING_RATE_HZ).points
        last, limbs = len(points) - 1, self._robot.profile.limbs
        is_tracked = [arm in limbs and limbs[arm].joints[0] in joint_names for arm in ARM_LIMBS]
        return [
            contact
            for contact in find_contacts(points, last).get(last, [])
            if is_tracked[contact.hand_index] and (contact.part != "hand" or all(is_tracked))
        ]
