"""Causal, frame-by-frame retargeting of a person's pose to the robot's joints."""

import math
from dataclasses import dataclass

import numpy as np

from motorium.body import is_tracked
from motorium.messages import JointState, Observation
from motorium.robot.kinematic_chain import KinematicChain
from motorium.robot.model import Robot
from motorium.translation.retargeting.direction_filter import MAX_TRACKING_GAP_S, DirectionFilter
from motorium.translation.retargeting.limb_ik import (
    POSTURE_WEIGHT,
    LimbIkSolver,
    build_limb_solvers,
    clamp_step_norms,
    compute_smoothness_weight,
    linearize_cost,
)
from motorium.translation.retargeting.online_wrist import OnlineWrist
from motorium.translation.retargeting.wrist_ik import ARM_LIMBS, WristIkSolver
from motorium.utils.array_math import FloatArray, compute_norm

_DAMPING = 0.003  # Bounds the step near a singularity.
_SMOOTHNESS_RATIO = 0.5  # Of the offline weight, since smoothing a stream also delays it.
_MAX_ITERATION_COUNT = 6  # Per frame.
_STEP_TOLERANCE_RAD = 0.2  # A smaller step ends the iteration.
_BASE_SPEED_LIMIT_RAD_S = 6.0  # Of a joint, while the person's limb rests.
_SPEED_LIMIT_GAIN = 0.9  # This fraction of the limb's speed is added to that limit.
_MIN_IMPROVEMENT_RAD = 0.1  # Error, summed over both segments, that an alternative must save.
_RESEED_PERIOD_S = 0.12  # The time that an alternative gets to converge.
# The cost of a switch in rad s of error, per fourth power of the joint distance in rad. One joint
# only twists a limb, but several swing it through a wide arc.
_SWITCH_COST = 0.0007


@dataclass(eq=False)
class _LimbState:
    """The state of one limb between frames.

    Attributes:
        regret: The integral of the error that the alternative solution would have saved, in rad s.
        time_since_reseed_s: The age of the alternative solution.
    """

    solver: LimbIkSolver
    joint_names: tuple[str, ...]
    is_tracked: bool = False
    regret: float = 0.0
    time_since_reseed_s: float = math.inf

    def reseed_solution(self, solution: FloatArray, target: FloatArray) -> None:
        """Overwrite `solution` with the solver's seed for `target` (2, 3)."""
        solution[: len(self.joint_names)] = self.solver.find_seed(target)


class OnlineRetargeter:
    """Retargets one person's stream. The angles are finite, within the limits, and continuous.

    Each limb has two warm-started solutions that are refined together. The output follows the
    active one. The alternative is reseeded from a table while the active one has a large error, as
    in a local minimum at a joint limit.

    Args:
        mirror: Whether to swap left and right, as a mirror image does.
    """

    def __init__(self, robot: Robot, mirror: bool = False) -> None:
        solvers, limbs = build_limb_solvers(robot), robot.profile.limbs
        self._limbs = [_LimbState(solver, limbs[name].joints) for name, solver in solvers.items()]
        self._wrists = [  # With the index of the limb, the index of the hand, and the joints.
            (
                index,
                ARM_LIMBS.index(name),
                limbs[name].wrist,
                OnlineWrist(WristIkSolver(robot, name, solver)),
            )
            for index, (name, solver) in enumerate(solvers.items())
            if limbs[name].wrist
        ]
        self._filter = DirectionFilter(list(solvers), mirror, bool(self._wrists))
        self._chains = KinematicChain.stack([solver.chain for solver in solvers.values()] * 2)
        self._identity = np.eye(self._chains.home.shape[1])
        joint_counts = np.array([[len(limb.joint_names)] for limb in self._limbs])
        self._joint_mask = np.arange(len(self._identity)) < joint_counts  # False for padding.
        self.reset()

    def reset(self) -> None:
        """Discard the state of the stream."""
        self._filter.reset()
        for *_, wrist in self._wrists:
            wrist.reset()
        self._stamp = -math.inf
        self._limbs = [_LimbState(limb.solver, limb.joint_names) for limb in self._limbs]
        self._solutions = self._chains.home.copy()  # All active ones, then all alternatives.
        self._output = self._solutions[: len(self._limbs)].copy()
        self._targets: FloatArray = np.zeros((len(self._limbs), 2, 3))

    def update(self, observation: Observation) -> JointState | None:
        """Return the angles of the visible limbs, without velocities, or None if there are none."""
        stamp = observation.stamp
        if observation.restart or not 0 <= stamp - self._stamp <= MAX_TRACKING_GAP_S:
            self.reset()
        if not is_tracked(observation.points):
            return None
        dt = min(max(stamp - self._stamp, 1e-3), MAX_TRACKING_GAP_S)
        targets, visibility = self._filter.update(observation.points, dt)
        rotations = compute_norm(targets - self._targets).max(axis=1).tolist()
        self._stamp, self._targets = stamp, targets

        joint_names: tuple[str, ...] = ()
        weights = [0.0] * len(self._solutions)
        max_steps = [math.inf] * len(self._limbs)
        is_cold_start = False
        for i, (limb, is_visible) in enumerate(zip(self._limbs, visibility.tolist(), strict=True)):
            if is_visible and not limb.is_tracked:
                limb.reseed_solution(self._solutions[i], targets[i])
                is_cold_start = True
            else:
                weights[i] = _SMOOTHNESS_RATIO * compute_smoothness_weight(rotations[i], dt)
                max_steps[i] = _BASE_SPEED_LIMIT_RAD_S * dt + _SPEED_LIMIT_GAIN * rotations[i]
            limb.is_tracked = is_visible
            joint_names += limb.joint_names if is_visible else ()
        if not joint_names:
            return None

        errors = self._refine_solutions(np.array(weights)[:, None], is_cold_start)
        self._select_solutions(errors, dt)
        self._advance_output(max_steps)
        positions = self._output[self._joint_mask & visibility[:, None]]
        for limb_index, hand_index, names, wrist in self._wrists:
            if visibility[limb_index]:
                arm_angles = self._output[limb_index, self._joint_mask[limb_index]]
                angles = wrist.update(self._filter.palm_axes[hand_index], arm_angles, dt)
                joint_names, positions = joint_names + names, np.append(positions, angles)
        return JointState(stamp, joint_names, positions, np.empty(0))

    def _advance_output(self, max_steps: list[float]) -> None:
        """Move each limb toward its active solution, by at most `max_steps` rad in any joint."""
        steps = self._solutions[: len(max_steps)] - self._output
        for i, (step, max_step) in enumerate(zip(steps.tolist(), max_steps, strict=True)):
            if (magnitude := max(map(abs, step))) > max_step:
                steps[i] *= max_step / magnitude
        self._output += steps

    def _refine_solutions(self, smoothness_weights: FloatArray, is_cold_start: bool) -> list[float]:
        """Take Gauss-Newton steps on all solutions. Return their errors before the last step."""
        chains, angles = self._chains, self._solutions
        targets = np.concatenate([self._targets, self._targets])
        diagonal = (smoothness_weights + (POSTURE_WEIGHT + _DAMPING))[..., None] * self._identity
        for _ in range(_MAX_ITERATION_COUNT):
            gradient: FloatArray = smoothness_weights * (angles - self._solutions)
            hessians, gradient, _, errors = linearize_cost(chains, angles, targets, gradient)
            step = clamp_step_norms(
                np.linalg.solve(hessians + diagonal, gradient[..., None])[..., 0]
            )
            angles = np.minimum(np.maximum(angles - step, chains.lower), chains.upper)
            if not is_cold_start and np.abs(step[: len(self._limbs)]).max() < _STEP_TOLERANCE_RAD:
                break
        self._solutions = angles
        return [proximal + distal for proximal, distal in errors.tolist()]

    def _select_solutions(self, errors: list[float], dt: float) -> None:
        """Switch to an alternative once the regret covers the cost, and reseed a poor one."""
        for active, limb in enumerate(self._limbs):
            alternative = len(self._limbs) + active
            limb.time_since_reseed_s += dt
            improvement = errors[active] - errors[alternative]
            if limb.is_tracked and improvement > _MIN_IMPROVEMENT_RAD:
                limb.regret += dt * improvement
                displacement = self._solutions[alternative] - self._solutions[active]
                if limb.regret >= _SWITCH_COST * displacement.dot(displacement) ** 2:
                    self._solutions[active] = self._solutions[alternative]
                continue
            limb.regret = 0.0
            is_inaccurate = limb.is_tracked and errors[active] > _MIN_IMPROVEMENT_RAD
            if is_inaccurate and limb.time_since_reseed_s > _RESEED_PERIOD_S:
                limb.reseed_solution(self._solutions[alternative], self._targets[active])
                limb.time_since_reseed_s = 0.0
