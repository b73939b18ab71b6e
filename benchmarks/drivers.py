"""The G1 through `/arm_sdk`, and exports to play_motion2.

Real clips are planned at full speed. `--odd` selects the subjects on which the settings were tuned.
MuJoCo runs in this process and opens no socket.
"""

import xml.etree.ElementTree as ET
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import mujoco
import numpy as np

from benchmarks.protocol import DATA_DIRECTORY, load_clip, select_labels
from benchmarks.support.options import create_parser
from benchmarks.support.robots import build_motion_spec
from benchmarks.support.tables import Row, print_table
from motorium.drivers.driver_config import DriverConfig
from motorium.drivers.trajectory_streamer import TrajectoryStreamer
from motorium.drivers.unitree import ArmSdkCodec
from motorium.fitting import init_profile
from motorium.generation.planning.key_poses import interpolate_key_poses, select_key_poses
from motorium.generation.planning.trajectory_planner import TrajectoryPlanner
from motorium.generation.safety.trajectory_validator import TrajectoryValidator
from motorium.robot.model import Robot
from motorium.robot.trajectory import Trajectory
from motorium.robot.urdf import UrdfDocument
from motorium.translation import TranslationStage
from motorium.utils.array_math import FloatArray
from motorium.utils.take_label import TakeLabel
from tests.helpers import oracles, unitree

G1_URDF_PATH = DATA_DIRECTORY / "robots/unitree_g1_23dof.urdf"
CLIP_COUNT = 32
PHYSICS_STEP_S = 0.001  # The motors' own control cycle.
SETTLING_DURATION_S = 0.6  # Covers the weight's ramp.
# The URDF gives no motor dynamics, so these are assumed for every joint.
ARMATURE_KG_M2 = 0.01
DAMPING_NM_S_PER_RAD = 0.05
FRICTION_NM = 0.2


@dataclass(frozen=True)
class Condition:
    """A variant of the simulated robot. `payload_kg` is in each hand, unknown to the streamer."""

    name: str
    payload_kg: float = 0.0
    uses_feed_forward: bool = True


CONDITIONS = (
    Condition("as sent"),
    Condition("0.5 kg in each hand", payload_kg=0.5),
    Condition("positions only", uses_feed_forward=False),
)


class SimulatedG1:
    """The G1's upper body on a fixed pelvis."""

    def __init__(self, condition: Condition, robot: Robot) -> None:
        urdf = UrdfDocument.read(G1_URDF_PATH)
        for name, joint in urdf.joints.items():
            if joint.get("type") != "fixed" and name not in robot.joint_names:
                urdf.lock_joint(name, 0.0)
        model = mujoco.MjModel.from_xml_string(
            ET.tostring(urdf.build_reduced_xml("inertial"), "unicode")
        )
        model.opt.timestep = PHYSICS_STEP_S
        model.dof_armature, model.dof_damping = ARMATURE_KG_M2, DAMPING_NM_S_PER_RAD
        model.dof_frictionloss = FRICTION_NM
        for side in ("left", "right"):
            model.body(f"{side}_wrist_roll_rubber_hand").mass += condition.payload_kg
        self._model, self._data, self._condition = model, mujoco.MjData(model), condition
        mujoco.mj_setConst(model, self._data)
        names = [model.joint(index).name for index in range(model.njnt)]
        self._motor_indices = [unitree.G1_MOTOR_INDICES[name] for name in names]
        self._joint_order = [names.index(name) for name in robot.joint_names]
        self._max_torques = np.array(
            [float(urdf.get_limit_element(n).get("effort")) for n in names]
        )
        self._data.qpos[self._joint_order] = robot.home

    @property
    def positions(self) -> FloatArray:
        """The joint positions, in the profile's order."""
        return self._data.qpos[self._joint_order]

    def build_state(self) -> Any:
        """Return the LowState."""
        state = unitree.build_message("unitree_hg/LowState")
        for index, position in zip(self._motor_indices, self._data.qpos.tolist(), strict=True):
            state.motor_state[index].q = position
        return state

    def apply_command(self, command: Any, duration_s: float) -> None:
        """Run Unitree's motor law. Its own controller is absent, so the weight is ignored."""
        motors = [command.motor_cmd[index] for index in self._motor_indices]
        q, dq, tau, kp, kd = np.array([(m.q, m.dq, m.tau, m.kp, m.kd) for m in motors]).T
        feed_forward = self._condition.uses_feed_forward * (tau + kd * dq)
        data = self._data
        for _ in range(round(duration_s / PHYSICS_STEP_S)):
            torques = feed_forward + kp * (q - data.qpos) - kd * data.qvel
            data.qfrc_applied = torques.clip(-self._max_torques, self._max_torques)
            mujoco.mj_step(self._model, data)


def iter_trajectories(robot: Robot, labels: list[TakeLabel]) -> Iterator[Trajectory]:
    """Yield the planned motion of each clip."""
    translation_stage, planner = TranslationStage(robot), TrajectoryPlanner(robot)
    for label in labels:
        spec = build_motion_spec(str(label), *translation_stage.retarget(load_clip(label)))
        yield planner.plan_trajectory(spec, robot.home)


def compute_tracking_errors(robot: Robot, trajectory: Trajectory) -> FloatArray:
    """Return the errors against the plan at the same instant, shape (cycle, condition, joint)."""
    config, streamer = DriverConfig.load("unitree_g1"), TrajectoryStreamer(robot)
    codec = ArmSdkCodec(robot, config, unitree.build_message("unitree_hg/LowCmd"))
    bodies = [SimulatedG1(condition, robot) for condition in CONDITIONS]
    streamer.update_joint_state(codec.decode_state(bodies[0].build_state(), 0.0), 0.0)
    streamer.enable()
    codec.start_holding()
    period_s, errors, command = 1 / config.rate, [], None
    start_cycle = round(SETTLING_DURATION_S / period_s)
    for cycle in range(start_cycle + round(trajectory.duration / period_s)):
        now = cycle * period_s
        if cycle == start_cycle:
            for index, names in enumerate(robot.profile.controllers.values()):
                streamer.set_trajectory(index, trajectory.select_joints(names), now)
        if cycle >= start_cycle:
            expected, _ = trajectory.sample(now - start_cycle * period_s)
            errors.append([body.positions - expected for body in bodies])
        sent = unitree.copy_over_wire(codec.encode_command(streamer.advance_to(now)))
        for body in bodies:
            body.apply_command(command or sent, period_s)
        command = sent  # It applies one cycle later.
    return np.array(errors)


def iter_tracking_rows(robot: Robot, trajectories: list[Trajectory]) -> Iterator[Row]:
    """Yield the tracking error over the retargeted joints in each condition."""
    columns = robot.get_joint_indices(robot.profile.retargeted_joints)
    errors = [compute_tracking_errors(robot, motion)[..., columns] for motion in trajectories]
    for index, condition in enumerate(CONDITIONS):
        squares = [clip_errors[:, index] ** 2 for clip_errors in errors]
        summary = np.vstack(squares).mean(), max(map(np.mean, squares)), max(map(np.max, squares))
        yield condition.name, *(f"{square**0.5:.4f}" for square in summary)


def iter_export_rows(robot: Robot, trajectories: list[Trajectory]) -> Iterator[Row]:
    """Yield how close to the limits and to the plan the exported key poses are played."""
    validator, rows = TrajectoryValidator(robot), []
    for trajectory in trajectories:
        keys = select_key_poses(trajectory, robot, validator)
        played = interpolate_key_poses(keys)
        rows.append(
            [
                *oracles.compute_quintic_limit_ratios(robot, keys.times, keys.positions),
                oracles.compute_quintic_limit_ratios(robot, trajectory.times, trajectory.positions)[
                    1
                ],
                len(keys.times),
                keys.duration / trajectory.duration,
                oracles.compute_path_deviation(trajectory.positions, played.positions),
            ]
        )
    names = "speed", "acceleration", "acceleration of all points", "poses", "duration", "deviation"
    for name, values in zip(names, np.transpose(rows), strict=True):
        yield name, f"{np.median(values):.2f}", f"{values.max():.2f}"


def main() -> None:
    parser = create_parser(__doc__)
    parser.add_argument("--odd", action="store_true", help="use the odd-numbered subjects")
    parser.add_argument("--clips", type=int, default=CLIP_COUNT)
    options = parser.parse_args()
    with TemporaryDirectory() as directory:
        init_profile(G1_URDF_PATH, profile_path := Path(directory, "g1.yaml"))
        robot = Robot.load(profile_path)
    labels = select_labels(1 if options.quick else options.clips, options.odd)
    trajectories = list(iter_trajectories(robot, labels))
    print_table(
        f"Exports of {len(trajectories)} clips to play_motion2",
        ["Measure", "Median", "Maximum"],
        iter_export_rows(robot, trajectories),
    )
    print_table(
        f"Tracking error of the G1 on {len(trajectories)} clips, in rad",
        ["Condition", "RMS", "RMS of the worst clip", "Maximum"],
        iter_tracking_rows(robot, trajectories),
    )


if __name__ == "__main__":
    main()
