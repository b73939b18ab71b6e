"""Brings a robot's hands to the contacts that the person showed, whatever its proportions."""

from collections.abc import Mapping, Sequence

import numpy as np
import pinocchio as pin
from scipy.linalg.lapack import dposv

from motorium.body import LIMB_SEGMENTS, Joint
from motorium.body.contacts import BodyContact
from motorium.robot.model import Robot
from motorium.robot.safety_margins import PATH_CLEARANCE_M, POSE_JOINT_LIMIT_MARGIN_RAD
from motorium.translation.retargeting.arm_proximity import ArmProximity
from motorium.translation.retargeting.wrist_ik import ARM_LIMBS
from motorium.utils.array_math import FloatArray, compute_norm, interpolate_linear, normalize

_CLEARANCE_M = 0.014  # Between the surfaces. The planner deforms a path below PATH_CLEARANCE_M.
_MAX_STEP_M = 0.03  # Of a palm in one iteration. This also bounds the pull on it.
_MAX_DISTANCE_M = _CLEARANCE_M + _MAX_STEP_M  # Shapes that are farther apart are ignored.
_MAX_STEP_RAD = 0.25  # The trust region of the linearization.
_MIN_STEP_RAD = 0.01  # A joint that is closer to a limit is at that limit.
_PROGRESS_TOLERANCE_M = 0.003  # Of the palms in one iteration.
_CLEARANCE_TOLERANCE_M = _CLEARANCE_M - PATH_CLEARANCE_M
_MAX_ITERATION_COUNT = 16
_ACTIVE_SET_PASS_COUNT = 3
# Weights of squared residuals, in m or rad.
_LIMIT_WEIGHT = 1e9
_CLEARANCE_WEIGHT = 2000.0
_PULL_WEIGHT = 20.0
_PALM_WEIGHT = 0.4  # On keeping its orientation, if the wrist has the three joints for that.
_POSTURE_WEIGHT = 0.02  # On keeping each joint's angle.
_DAMPING = 0.02
_DAMPING_GROWTH = 1.3  # Per iteration, so that the steps converge.
_FADE_FRAMES = 12  # A correction builds up and fades over 0.4 s.
# Targets are inside the body, so that its surface stops the hand. These are in arm lengths.
_PALM_RADIUS = 0.06
_UNCROSSING_BIAS = np.array([0, 0.15, 0])  # A tracker's noise must not cross the hands.
_HEAD_RADIUS = 0.18
_HEAD_HEIGHT = 0.4  # Above the shoulders, if the profile has no landmark for it.


class _Arm:
    """The joints, the size and the palm of one arm with its wrist."""

    def __init__(self, robot: Robot, limb: str) -> None:
        config, landmarks = robot.profile.limbs[limb], robot.profile.landmarks
        self.joints = robot.get_joint_indices(config.joints + config.wrist)
        (shoulder, elbow), (_, wrist) = LIMB_SEGMENTS[limb]
        links = [landmarks[joint] for joint in (shoulder, elbow, wrist)]
        points = robot.compute_link_positions(robot.home, links)
        self.shoulder, self.length = points[0], compute_norm(np.diff(points, axis=0)).sum()
        palm = config.palm or robot.profile.palms.get(limb.removesuffix("_arm"), links[-1])
        self.palm_frame_id = robot.model.getFrameId(palm, pin.FrameType.BODY)
        self.palm_weight = _PALM_WEIGHT * (len(config.wrist) >= 3)
        self.is_carrying_joint = robot.compute_support_mask(palm) > 0
        self.is_carrying_joint[self.joints] = False


class ContactSolver:
    """Pulls each palm toward its contact, until the collision shapes or the limits stop it."""

    def __init__(self, robot: Robot) -> None:
        self._robot, landmarks = robot, robot.profile.landmarks
        self._arms = {
            index: _Arm(robot, limb)
            for index, limb in enumerate(ARM_LIMBS)
            if limb in robot.profile.limbs and set(np.ravel(LIMB_SEGMENTS[limb])) <= set(landmarks)
        }
        joints = [arm.joints for arm in self._arms.values()]
        self._data = robot.model.createData()
        self._proximity = ArmProximity(robot, joints, PATH_CLEARANCE_M)

    def apply_contacts(
        self, path: FloatArray, contacts: Mapping[int, Sequence[BodyContact]]
    ) -> FloatArray:
        """Return `path` (frame_count, all joints) with a smooth correction at each contact."""
        no_offset: FloatArray = np.zeros(path.shape[1])
        knots = {-2 * _FADE_FRAMES: no_offset}
        for frame, frame_contacts in contacts.items():
            previous = next(reversed(knots))
            if frame - previous >= 2 * _FADE_FRAMES:
                knots |= dict.fromkeys([previous + _FADE_FRAMES, frame - _FADE_FRAMES], no_offset)
            offset = next(reversed(knots.values()))
            knots[frame] = self.solve_offset(path[frame], offset, frame_contacts)
        knots[next(reversed(knots)) + _FADE_FRAMES] = no_offset
        indices = np.interp(np.arange(len(path)), list(knots), np.arange(len(knots)))
        indices -= np.sin(2 * np.pi * indices) / (2 * np.pi)  # At rest on each knot.
        offsets = interpolate_linear(indices, np.arange(len(knots)), np.array([*knots.values()]))
        return (path + offsets).clip(self._robot.lower, self._robot.upper)

    def solve_offset(
        self, reference: FloatArray, offset: FloatArray, contacts: Sequence[BodyContact]
    ) -> FloatArray:
        """Return a small offset from `reference` that makes `contacts`, starting from `offset`."""
        if not (contacts := list(filter(self._is_feasible, contacts))):
            return np.zeros_like(offset)
        robot, arms = self._robot, [self._arms[contact.hand_index] for contact in contacts]
        # The targets are those of the robot with its torso at home.
        reference = np.where(arms[0].is_carrying_joint, robot.home, reference)
        joints = np.concatenate([arm.joints for arm in arms])
        lower = robot.lower[joints] + POSE_JOINT_LIMIT_MARGIN_RAD
        upper = robot.upper[joints] - POSE_JOINT_LIMIT_MARGIN_RAD
        pose = reference.copy()
        pose[joints] = (reference + offset)[joints].clip(lower, upper)
        goals = self._place_palms(arms, reference)
        for goal, contact in zip(goals, contacts, strict=True):
            goal.translation = self._locate_target(contact)
        identity, best_gap_m = np.eye(len(joints)), np.inf
        # Earlier iterations' constraints stay: flat faces would rock about a single contact point.
        normals, deficits = np.empty((0, len(joints))), np.empty(0)
        for iteration in range(_MAX_ITERATION_COUNT):
            jacobian, residuals, gap_m = self._linearize_tasks(arms, pose, goals, contacts[0])
            distances, gradients = self._proximity.linearize_distances(pose, _MAX_DISTANCE_M)
            if is_clear := distances.min(initial=np.inf) > _CLEARANCE_M - _CLEARANCE_TOLERANCE_M:
                if gap_m > best_gap_m - _PROGRESS_TOLERANCE_M:
                    break
                best_gap_m = gap_m
            normals = np.concatenate([normals, gradients[:, joints]])
            deficits = np.concatenate([deficits, _CLEARANCE_M - distances])
            damping = _DAMPING * _DAMPING_GROWTH**iteration
            hessian = jacobian.T.dot(jacobian) + (_POSTURE_WEIGHT + damping) * identity
            descent = residuals.dot(jacobian) + _POSTURE_WEIGHT * (reference - pose)[joints]
            bounds = lower - pose[joints], upper - pose[joints]
            step = _solve_step(hessian, descent, normals, deficits, bounds)
            step = (step / max(float(np.abs(step).max()) / _MAX_STEP_RAD, 1.0)).clip(*bounds)
            if is_clear and descent.dot(step) < _PULL_WEIGHT * _MAX_STEP_M * _PROGRESS_TOLERANCE_M:
                break
            pose[joints] += step
            deficits -= normals.dot(step)
            is_kept = deficits < _CLEARANCE_TOLERANCE_M  # An unmet one is measured again.
            normals, deficits = normals[is_kept], deficits[is_kept]
        return pose - reference

    def _is_feasible(self, contact: BodyContact) -> bool:
        """Return whether the robot has the arms for `contact`."""
        has_other_arm = contact.part != "hand" or 1 - contact.hand_index in self._arms
        return contact.hand_index in self._arms and has_other_arm

    def _place_palms(self, arms: Sequence[_Arm], pose: FloatArray) -> list[pin.SE3]:
        model, data = self._robot.model, self._data
        pin.forwardKinematics(model, data, self._robot.to_configuration(pose))
        return [pin.updateFramePlacement(model, data, arm.palm_frame_id) for arm in arms]

    def _linearize_tasks(
        self, arms: Sequence[_Arm], pose: FloatArray, goals: Sequence[pin.SE3], contact: BodyContact
    ) -> tuple[FloatArray, FloatArray, float]:
        """Return the palms' weighted Jacobian and residuals, and their distance from `goals`."""
        twists, column = self._robot.compute_twists(pose), 0
        jacobian = np.zeros((len(arms), 6, sum(len(arm.joints) for arm in arms)))
        residuals, palms = np.zeros((len(arms), 6)), self._place_palms(arms, pose)
        for i, (arm, palm, goal) in enumerate(zip(arms, palms, goals, strict=True)):
            block, column = jacobian[i, :, column : column + len(arm.joints)], len(arm.joints)
            block[:] = twists[arm.joints].T
            block[:3] -= pin.skew(palm.translation).dot(block[3:])
            block[3:] *= arm.palm_weight**0.5
            residuals[i, :3] = goal.translation - palm.translation
            residuals[i, 3:] = arm.palm_weight**0.5 * pin.log3(goal.rotation.dot(palm.rotation.T))
        if contact.part == "hand":  # The left palm's target is relative to the right palm.
            jacobian[0, :3] -= jacobian[1, :3]
            residuals[0, :3] += palms[1].translation
            jacobian[1, :3] = residuals[1, :3] = 0
        gaps_m = compute_norm(residuals[:, :3])
        residuals[:, :3] *= _PULL_WEIGHT**0.5 / np.maximum(gaps_m / _MAX_STEP_M, 1)[:, None]
        jacobian[:, :3] *= _PULL_WEIGHT**0.5
        return jacobian.reshape(residuals.size, -1), residuals.ravel(), float(gaps_m.sum())

    def _locate_target(self, contact: BodyContact) -> FloatArray:
        """Return the palm's target in the root frame, or relative to the other palm."""
        robot, arm = self._robot, self._arms[contact.hand_index]
        if contact.part == "hand":
            return _PALM_RADIUS * arm.length * normalize(contact.offset + _UNCROSSING_BIAS)
        neck = arm.shoulder * [1, 0, 1]
        if contact.part == "chest":
            return neck + arm.length * contact.offset * [0, 1, 1]
        head = neck + np.array([0, 0, _HEAD_HEIGHT * arm.length])
        if link := robot.profile.landmarks.get(Joint.HEAD):
            head = robot.compute_link_positions(robot.home, [link])[0]
        return head + _HEAD_RADIUS * arm.length * normalize(contact.offset)


def _solve_step(
    hessian: FloatArray,
    descent: FloatArray,
    normals: FloatArray,
    deficits: FloatArray,
    bounds: tuple[FloatArray, FloatArray],
) -> FloatArray:
    """Return the Newton step of joints not at `bounds`. Penalize `normals @ step < deficits`."""
    deficits = np.minimum(deficits, _MAX_STEP_M)
    is_active, is_free = deficits > 0, np.ones(len(descent), bool)
    for _ in range(_ACTIVE_SET_PASS_COUNT):
        weighted = normals.T * (_CLEARANCE_WEIGHT * is_active)
        matrix = hessian + weighted.dot(normals) + np.diag(_LIMIT_WEIGHT * ~is_free)
        step: FloatArray = dposv(matrix, descent + weighted.dot(deficits))[1]
        is_violated = ~is_active & (normals.dot(step) < deficits)
        is_blocked = is_free & (np.where(step > 0, bounds[1], -bounds[0]) < _MIN_STEP_RAD)
        if not (is_violated.any() or is_blocked.any()):
            break
        is_active, is_free = is_active | is_violated, is_free & ~is_blocked
    return step
