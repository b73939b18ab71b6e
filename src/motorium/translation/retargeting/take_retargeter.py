"""Retargeting of a whole take: limbs, then wrists, then contacts."""

from collections.abc import Collection, Mapping
from functools import cache, cached_property

import numpy as np

from motorium.body import Joint, Motion
from motorium.body.contacts import find_contacts
from motorium.body.coordinate_frames import compute_chest_frame, transform_to_frame
from motorium.body.hands import compute_palm_axes
from motorium.body.limb_targets import (
    SLOW_SIGMA_FRAMES,
    compute_smooth_directions,
    resample_for_retargeting,
)
from motorium.errors import MotionError
from motorium.messages import JointPath
from motorium.robot.model import Robot
from motorium.translation.retargeting.contact_ik import ContactSolver
from motorium.translation.retargeting.limb_ik import build_limb_solver
from motorium.translation.retargeting.tempo_optimizer import (
    ErrorBudget,
    LimbPath,
    estimate_time_scales,
    optimize_tempo,
)
from motorium.translation.retargeting.wrist_ik import ARM_LIMBS, WristIkSolver
from motorium.utils.array_math import FloatArray, normalize, smooth_gaussian

_LIMB_BUDGET = ErrorBudget(np.radians(2), np.radians(9), 0.018)  # Hardly visible, even at a peak.
_WRIST_BUDGET = ErrorBudget(np.radians(6), np.radians(90), 0.06)  # A hand may lag for the rhythm.
_MIN_DEVIATION_RAD = np.radians(6)  # From a limb's mean direction. Less is sway or noise.
_MIN_DEVIATION_RATIO = 0.2  # Of the largest. Excludes a leg that shifts while an arm sweeps.
_MIN_TORSO_DEVIATION_RAD = np.radians(9)  # Involves the torso, however far the arms sweep.
_MIN_GAZE_DEVIATION_RAD = np.radians(9)  # The same for the head, if the tracker shows the face.
_MIN_ARM_POSE_RAD = np.radians(35)  # From hanging.
_MIN_TORSO_POSE_RAD = np.radians(20)  # From upright.


class TakeRetargeter:
    """Retargets takes to one robot.

    Attributes:
        get_limb_solver: `build_limb_solver` for this robot, cached.
    """

    def __init__(self, robot: Robot) -> None:
        self._robot = robot
        self.get_limb_solver = cache(lambda limb: build_limb_solver(robot, limb))
        self._get_wrist_solver = cache(self._build_wrist_solver)

    def retarget_motion(self, motion: Motion) -> tuple[tuple[str, ...], JointPath]:
        """Return the names of the joints that `motion` involves, and their path.

        Raises:
            MotionError: The robot has none of the limbs that `motion` moves.
        """
        robot, uniform = self._robot, resample_for_retargeting(motion)
        directions, contacts = compute_smooth_directions(uniform), find_contacts(uniform.points)
        has_face = bool(np.isfinite(motion.points[:, Joint.LEFT_EAR]).any())
        involved = _find_involved_limbs(directions, has_face)
        has_joined_hands = any(
            frame_contacts[0].part == "hand" for frame_contacts in contacts.values()
        )
        if has_joined_hands and involved & set(ARM_LIMBS):
            involved |= set(ARM_LIMBS)
        limbs = self._solve_limbs(directions, involved)
        paths = [*limbs.values(), *self._solve_wrists(uniform, limbs)]
        positions = np.tile(robot.home, (len(uniform), 1))
        for path in paths:
            positions[:, path.chain.joint_indices] = path.angles
        contacts = {
            frame: kept
            for frame, frame_contacts in contacts.items()
            if (
                kept := [
                    contact for contact in frame_contacts if ARM_LIMBS[contact.hand_index] in limbs
                ]
            )
        }
        if contacts:
            positions = self._contact_solver.apply_contacts(positions, contacts)
        joints = np.concatenate([path.chain.joint_indices for path in paths])
        joint_names = tuple(robot.joint_names[joint] for joint in joints)
        return joint_names, JointPath(uniform.times, positions[:, joints])

    @cached_property
    def _contact_solver(self) -> ContactSolver:
        return ContactSolver(self._robot)

    def _solve_limbs(
        self, directions: Mapping[str, FloatArray], involved: Collection[str]
    ) -> dict[str, LimbPath]:
        paths = {
            limb: LimbPath(solver.chain, directions[limb], solver.solve(directions[limb]))
            for limb in self._robot.profile.limbs
            if limb in involved and (solver := self.get_limb_solver(limb))
        }
        if not paths:
            raise MotionError("The action moves none of the limbs that this robot has.")
        optimized = optimize_tempo(self._robot, list(paths.values()), _LIMB_BUDGET)
        return dict(zip(paths, optimized, strict=True))

    def _solve_wrists(self, uniform: Motion, limbs: Mapping[str, LimbPath]) -> list[LimbPath]:
        """Return the paths of the wrists of `limbs`, which add as little time as they can."""
        robot, points = self._robot, uniform.points
        arms = [arm for arm in ARM_LIMBS if arm in limbs and robot.profile.limbs[arm].wrist]
        if not arms:
            return []
        palm_axes = transform_to_frame(
            compute_palm_axes(points), compute_chest_frame(points)[:, None]
        )
        paths = []
        for arm in arms:
            wrist, axes = self._get_wrist_solver(arm), palm_axes[:, ARM_LIMBS.index(arm)]
            if np.isfinite(axes).any():
                targets = wrist.compute_targets(axes, limbs[arm].angles)
                paths.append(LimbPath(wrist.solver.chain, targets, wrist.solver.solve(targets)))
            else:
                pose = wrist.natural_axes, wrist.natural_angles
                arrays = (np.repeat(array[None], len(uniform), axis=0) for array in pose)
                paths.append(LimbPath(wrist.solver.chain, *arrays))
        if not np.isfinite(palm_axes).any():
            return paths
        time_scales = estimate_time_scales(robot, list(limbs.values()))
        return optimize_tempo(robot, paths, _WRIST_BUDGET, time_scales)

    def _build_wrist_solver(self, arm: str) -> WristIkSolver:
        arm_solver = self.get_limb_solver(arm)
        assert arm_solver, "Only the wrist of a retargeted arm is solved."
        return WristIkSolver(self._robot, arm, arm_solver)


def _find_involved_limbs(directions: Mapping[str, FloatArray], has_face: bool) -> set[str]:
    """Return the limbs that move, and the arms or the torso if they hold a pose."""
    deviations, involved = {}, set()
    for limb, segments in directions.items():
        mean = normalize(segments.mean(axis=0))
        smoothed = normalize(smooth_gaussian(segments, SLOW_SIGMA_FRAMES))
        deviations[limb] = np.arccos((smoothed * mean).sum(axis=2).min(initial=1))
        if limb.endswith("_arm") and -mean[:, 2].max() < np.cos(_MIN_ARM_POSE_RAD):
            involved.add(limb)
    # The torso carries the arms, so even a small motion of it changes their directions.
    spine = normalize(directions["torso"][:, 0].mean(axis=0))
    if deviations["torso"] >= _MIN_TORSO_DEVIATION_RAD or spine[2] < np.cos(_MIN_TORSO_POSE_RAD):
        involved.add("torso")
    if has_face and deviations["head"] >= _MIN_GAZE_DEVIATION_RAD:
        involved.add("head")
    threshold = max(_MIN_DEVIATION_RAD, _MIN_DEVIATION_RATIO * max(deviations.values()))
    return involved | {limb for limb, deviation in deviations.items() if deviation >= threshold}
