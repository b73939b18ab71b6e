"""The peer of `benchmarks.imitation`: mink, set up as GMR sets it up, on the arms alone.

The person's joints are scaled about one point. Each elbow and palm has a position task, and each
palm an orientation task. A frame is warm-started, and iterated until its error stops falling.
"""

import xml.etree.ElementTree as ET

import mink
import mujoco
import numpy as np

from motorium.body import Joint, Motion
from motorium.body.coordinate_frames import compute_chest_frame, transform_to_frame
from motorium.body.hands import ELBOWS, WRISTS, compute_palm_axes
from motorium.robot.model import Robot
from motorium.utils.array_math import FloatArray, compute_norm, normalize

ARMS = ("left_arm", "right_arm")
POSITION_COST = 10.0
ORIENTATION_COST = 2.0
DAMPING = 0.5
MAX_ITERATION_COUNT = 10
FIRST_FRAME_ITERATION_COUNT = 50  # It starts from the home pose, far from its target.
MIN_IMPROVEMENT = 1e-3
PALM_OFFSET_M = 0.075  # From a person's wrist.


class MinkRetargeter:
    """Retargets uniformly sampled, imputed motions to a robot whose only limbs are its arms."""

    def __init__(self, robot: Robot) -> None:
        xml = robot.urdf.build_reduced_xml("inertial")
        for inertial in xml.iter("inertia"):  # MuJoCo refuses some makers' inertias.
            inertial.attrib = {
                f"i{a}{b}": str(int(a == b)) for a, b in ("xx", "yy", "zz", "xy", "xz", "yz")
            }
        options = {"fusestatic": "false", "boundmass": "0.01", "boundinertia": "0.001"}
        ET.SubElement(ET.SubElement(xml, "mujoco"), "compiler", options)
        model = mujoco.MjModel.from_xml_string(ET.tostring(xml, "unicode"))
        self._robot, self._configuration = robot, mink.Configuration(model)
        self._addresses = [model.joint(name).qposadr[0] for name in robot.joint_names]
        self._limits = [mink.ConfigurationLimit(model)]
        landmarks = robot.profile.landmarks
        elbows = [landmarks[joint] for joint in ELBOWS]
        palms = [robot.profile.limbs[arm].palm for arm in ARMS]
        self._tasks = [
            mink.FrameTask(link, "body", POSITION_COST, 0.0, lm_damping=1.0)
            for link in elbows + palms
        ]
        shoulders = [landmarks[Joint.LEFT_SHOULDER], landmarks[Joint.RIGHT_SHOULDER]]
        points = robot.compute_link_positions(robot.home, shoulders + elbows + palms)
        self._neck = points[:2].mean(axis=0)
        self._lengths = compute_norm(np.diff(points[::2], axis=0)).cumsum()

    def retarget_motion(self, motion: Motion) -> FloatArray:
        """Return positions (frame_count, joint_count) in the robot's joint order."""
        points, chest = motion.points, compute_chest_frame(motion.points)
        axes = transform_to_frame(compute_palm_axes(points), chest[:, None])
        local = transform_to_frame(points - points[:, Joint.NECK, None], chest)
        elbows, wrists = local[:, ELBOWS], local[:, WRISTS]
        is_valid = np.isfinite(axes[..., 0, 0])
        fingers = np.where(is_valid[..., None], axes[:, :, 0], normalize(wrists - elbows))
        palms = wrists + PALM_OFFSET_M * fingers
        bones = np.diff([local[:, Joint.LEFT_SHOULDER], elbows[:, 0], palms[:, 0]], axis=0)
        scales = self._lengths / compute_norm(bones).mean(axis=1).cumsum()
        positions = self._neck + np.hstack([scales[0] * elbows, scales[1] * palms])
        rotations = np.stack([fingers, axes[:, :, 1], np.cross(fingers, axes[:, :, 1])], axis=-1)

        start = self._configuration.q
        start[self._addresses] = self._robot.home
        self._configuration.update(start)
        poses = []
        for frame, targets in enumerate(positions):
            for task, position in zip(self._tasks[:2], targets[:2], strict=True):
                task.set_target(mink.SE3.from_translation(position))
            for hand, task in enumerate(self._tasks[2:]):
                matrix = rotations[frame, hand] if is_valid[frame, hand] else np.eye(3)
                rotation = mink.SO3.from_matrix(matrix)
                task.set_orientation_cost(ORIENTATION_COST * is_valid[frame, hand])
                task.set_target(mink.SE3.from_rotation_and_translation(rotation, targets[2 + hand]))
            self._solve_frame(MAX_ITERATION_COUNT if frame else FIRST_FRAME_ITERATION_COUNT)
            poses.append(self._configuration.q[self._addresses])
        return np.array(poses)

    def _solve_frame(self, max_iteration_count: int) -> None:
        configuration, tasks = self._configuration, self._tasks
        previous_error = self._measure_error()
        for _ in range(max_iteration_count):
            step = mink.solve_ik(configuration, tasks, 1.0, "daqp", DAMPING, limits=self._limits)
            configuration.integrate_inplace(step, 1.0)
            error = self._measure_error()
            if previous_error - error < MIN_IMPROVEMENT * POSITION_COST:
                break
            previous_error = error

    def _measure_error(self) -> float:
        errors = [task.cost * task.compute_error(self._configuration) for task in self._tasks]
        return float(np.linalg.norm(errors))
