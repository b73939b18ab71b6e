"""PD gains that keep a simulated robot stable, for any inertias in its URDF."""

from dataclasses import dataclass

import numpy as np
import pinocchio as pin

from motorium.robot.model import Robot
from motorium.utils.array_math import FloatArray

_SAMPLE_POSE_COUNT = 40  # Random poses at which the mass matrix is evaluated.
_MAX_SAMPLE_OFFSET_RAD = 3.0  # From the home pose.
_MIN_MASS_KG = 0.01  # For links without an inertial element.
_MIN_MOMENT_KG_M2 = 1e-5
_ROTOR_INERTIA_FRACTION = 0.2  # Of a joint's load. Without it, gimbal lock leaves no inertia.
_DAMPING_FRACTION = 0.8  # Of the deadbeat damping of the lightest mode; twice that is unstable.
_ERROR_DECAY_PER_STEP = 0.15  # Fraction of a position error that one time step removes.


@dataclass(frozen=True, eq=False)
class ServoGains:
    """The `model` to simulate, and the position and velocity gains, shape (joint_count,)."""

    model: pin.Model
    stiffness: FloatArray
    damping: FloatArray


def compute_servo_gains(robot: Robot, time_step_s: float) -> ServoGains:
    """Compute the stiffest gains that are stable when forces are updated every `time_step_s`."""
    model = robot.model.copy()
    for joint_id, inertia in enumerate(robot.model.inertias):
        moments, axes = np.linalg.eigh(inertia.inertia)
        moments = np.maximum(moments, _MIN_MOMENT_KG_M2)
        moments[:2] += max(1.01 * moments[2] - moments[:2].sum(), 0) / 2  # Triangle inequality.
        mass, tensor = max(inertia.mass, _MIN_MASS_KG), axes * moments @ axes.T
        model.inertias[joint_id] = pin.Inertia(mass, inertia.lever, tensor)

    bounds = [robot.home - _MAX_SAMPLE_OFFSET_RAD, robot.home + _MAX_SAMPLE_OFFSET_RAD]
    lower, upper = np.clip(bounds, robot.lower, robot.upper)
    positions = np.random.default_rng(0).uniform(lower, upper, (_SAMPLE_POSE_COUNT, len(lower)))
    configurations = robot.to_configuration(positions)
    loads = _compute_mass_matrices(model, configurations).diagonal(0, 1, 2).max(axis=0)
    for name, joint_id in zip(robot.joint_names, robot.joint_ids, strict=True):
        if robot.urdf.joints[name].get("type") == "revolute":
            rotor_tensor = _ROTOR_INERTIA_FRACTION * loads[joint_id - 1] * np.eye(3)
            rotor = pin.Inertia(0.0, np.zeros(3), rotor_tensor)
            model.inertias[joint_id] = model.inertias[joint_id] + rotor

    mobility = np.linalg.inv(_compute_mass_matrices(model, configurations))
    min_inertias = 1 / mobility.diagonal(0, 1, 2).max(axis=0)
    coupling = np.linalg.eigvalsh(mobility * np.sqrt(np.outer(min_inertias, min_inertias))).max()
    damping = _DAMPING_FRACTION * min_inertias / coupling / time_step_s
    damping = damping[np.subtract(robot.joint_ids, 1)]
    return ServoGains(model, _ERROR_DECAY_PER_STEP / time_step_s * damping, damping)


def _compute_mass_matrices(model: pin.Model, configurations: FloatArray) -> FloatArray:
    """Return the symmetric joint-space mass matrices; CRBA computes the upper triangle."""
    data = model.createData()
    upper = np.triu([np.array(pin.crba(model, data, q), ndmin=2) for q in configurations])
    return upper + np.triu(upper, 1).swapaxes(1, 2)
