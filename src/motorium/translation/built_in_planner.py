"""The poses of the built-in goals: `home`, `look_at` and `point_at`."""

import hashlib
from collections.abc import Callable
from functools import cached_property
from typing import NamedTuple

import numpy as np

from motorium.body import LIMB_SEGMENTS
from motorium.errors import MotionError
from motorium.memory.built_in_goals import HOME, POINT_AT
from motorium.messages import JointPath, MotionCommand, MotionSpec, RetargetedAction
from motorium.robot.model import Robot
from motorium.scene import normalize_object_name
from motorium.scene.planar_transforms import transform_scene_to_base, wrap_angle
from motorium.translation.manipulation.base_route_planner import find_turn_route
from motorium.translation.manipulation.checker_cache import CheckerCache
from motorium.translation.manipulation.target_obstacles import build_driving_scene
from motorium.translation.retargeting.limb_ik import LimbIkSolver
from motorium.utils.array_math import FloatArray, compute_norm, normalize

_HOLD_TIMES_S = np.array([0.0, 0.1])  # Generation adds the approach to this static pose.
_MAX_BEARING_ERROR_RAD = np.radians(20)  # The target is still well within a camera's view.
_MAX_POINTING_ERROR_RAD = np.radians(15)  # Observers misjudge a pointing arm by about as much.
_MIN_YAW_AXIS_COSINE = 0.9  # A torso joint with a more horizontal axis would bend, not turn.
_HEAD_POSTURE_WEIGHT = 0.02  # On the distance from home, relative to the gaze error.
_TORSO_POSTURE_WEIGHT = 0.03  # The torso then takes about a third of a turn.
_POINTING_ITERATION_COUNT = 3  # Each moves the elbow less, from which the forearm points.
_STATIC_FRAME_COUNT = 2  # The fewest that the limb solver accepts.


class _Aim(NamedTuple):
    """A `pose` of all joints, of which the goal moves `joint_names`, with its `error` in rad."""

    joint_names: tuple[str, ...]
    pose: FloatArray
    error: float


class BuiltInPlanner:
    """Translates a built-in goal to a static pose, or to a turn of the base that precedes it.

    Args:
        get_solver: Returns the solver of a limb, or None if the robot lacks it.
    """

    def __init__(self, robot: Robot, get_solver: Callable[[str], LimbIkSolver | None]) -> None:
        self._robot, self._get_solver = robot, get_solver

    @cached_property
    def _route_checkers(self) -> CheckerCache:
        return CheckerCache(self._robot)

    def plan_command(self, command: MotionCommand) -> MotionSpec:
        """Return the next motion of the built-in goal that `command` names.

        Raises:
            MotionError: The robot cannot face the target, or cannot point at it.
        """
        robot, name = self._robot, command.request.blend[0].action
        if name == HOME:
            return self._build_pose_spec(command, *self._get_named_pose(command.request.object))
        if not command.targets:  # Sequencing had a revision in which the name was taught.
            raise MotionError(f"The action {name!r} was just forgotten or renamed.")
        state = command.targets[0].world_state
        target = transform_scene_to_base(command.targets[0].position, state.base_pose)
        aim = self._solve_gaze(state.joint_positions, target)
        limit = _MAX_BEARING_ERROR_RAD
        if name == POINT_AT:
            aim, limit = self._solve_pointing(aim, target), _MAX_POINTING_ERROR_RAD
        if aim.error <= limit:
            return self._build_pose_spec(command, aim.joint_names, aim.pose)
        bearing = float(np.arctan2(target[1], target[0]))
        if (base := robot.profile.base) and abs(bearing) > _MAX_POINTING_ERROR_RAD:
            scene, position = build_driving_scene(robot, state), command.targets[0].position
            route = find_turn_route(self._route_checkers, base, scene, position)
            return MotionSpec(command.ticket, command.request, route=route, interim=True)
        raise MotionError(
            f"The target of {name!r} is out of the joints' range: the nearest pose misses it by"
            f" {np.degrees(aim.error):.0f}° > {np.degrees(limit):.0f}°."
        )

    def _get_named_pose(self, name: str) -> tuple[tuple[str, ...], FloatArray]:
        """Return the joints and the pose of an entry of the profile's `poses`, or home for ""."""
        robot, pose = self._robot, self._robot.home.copy()
        if not name:
            return robot.joint_names, pose
        poses = {normalize_object_name(key): value for key, value in robot.profile.poses.items()}
        if not (positions := poses.get(normalize_object_name(name))):
            names = ", ".join(poses) or "none"
            raise MotionError(f"The robot's profile has no pose {name!r}; its poses: {names}.")
        pose[robot.get_joint_indices(list(positions))] = list(positions.values())
        return tuple(positions), pose

    def _solve_gaze(self, start: FloatArray, target: FloatArray) -> _Aim:
        """Turn the torso and the head, which faces along x at home, toward `target`."""
        robot, limbs = self._robot, self._robot.profile.limbs
        torso, head = (limbs[limb].joints if limb in limbs else () for limb in ("torso", "head"))
        axes = robot.compute_twists(robot.home)[robot.get_joint_indices(torso), 3:]
        torso = tuple(np.compress(np.abs(axes[:, 2]) > _MIN_YAW_AXIS_COSINE, torso).tolist())
        if not (names := torso + head):
            return _Aim((), start, abs(float(np.arctan2(target[1], target[0]))))
        indices, link = robot.get_joint_indices(names), robot.urdf.get_joint_links(names[-1])[1]
        forward = robot.compute_link_rotation(robot.home, link)[0]
        weights = np.repeat([_TORSO_POSTURE_WEIGHT, _HEAD_POSTURE_WEIGHT], [len(torso), len(head)])
        pose = start.copy()

        def compute_directions(angles: FloatArray) -> tuple[FloatArray, FloatArray]:
            pose[indices] = angles
            [origin] = robot.compute_link_positions(pose, [link])
            return robot.compute_link_rotation(pose, link) @ forward, normalize(target - origin)

        def compute_residuals(angles: FloatArray) -> FloatArray:
            gaze, direction = compute_directions(angles)
            return np.append(gaze - direction, weights * (angles - robot.home[indices]))

        bounds = robot.lower[indices], robot.upper[indices]
        from scipy.optimize import least_squares  # Slow to import, and only pointing needs it.

        result = least_squares(compute_residuals, np.mean(bounds, axis=0), bounds=bounds)
        gaze_bearing, bearing = (np.arctan2(y, x) for x, y, _ in compute_directions(result.x))
        return _Aim(names, pose, abs(wrap_angle(gaze_bearing - bearing)))

    def _solve_pointing(self, gaze: _Aim, target: FloatArray) -> _Aim:
        """Add the arm on the target's side to `gaze`, or the other one if only that can point."""
        limbs = ["left_arm", "right_arm"] if target[1] > 0 else ["right_arm", "left_arm"]
        aims = []
        for limb in limbs:
            if solver := self._get_solver(limb):
                aims.append(self._solve_arm(gaze, target, limb, solver))
                if aims[-1].error <= _MAX_POINTING_ERROR_RAD:
                    break
        if not aims:
            raise MotionError(f"{POINT_AT!r} needs an arm with landmarks in the robot's profile.")
        return min(aims, key=lambda aim: aim.error)

    def _solve_arm(self, gaze: _Aim, target: FloatArray, limb: str, solver: LimbIkSolver) -> _Aim:
        """Extend `limb` so that its upper arm and its forearm point at `target`."""
        robot, pose = self._robot, gaze.pose.copy()
        names = robot.profile.limbs[limb].joints
        (shoulder, elbow), (_, wrist) = LIMB_SEGMENTS[limb]
        links = [robot.profile.landmarks[joint] for joint in (shoulder, elbow, wrist)]
        chest, _ = robot.urdf.get_joint_links(names[0])
        # The solver's directions are those of the robot with its torso at home.
        rotation = robot.compute_link_rotation(pose, chest)
        rotation = rotation @ robot.compute_link_rotation(robot.home, chest).T
        points = robot.compute_link_positions(pose, [links[0]] * 3)
        for _ in range(_POINTING_ITERATION_COUNT):
            directions = normalize(target - points[:2]) @ rotation
            static_directions = np.tile(directions, (_STATIC_FRAME_COUNT, 1, 1))
            pose[robot.get_joint_indices(names)] = solver.solve(static_directions)[-1]
            points = robot.compute_link_positions(pose, links)
        chord = compute_norm(normalize(points[2] - points[1]) - normalize(target - points[1]))
        error = float(2 * np.arcsin(min(float(chord) / 2, 1.0)))
        return _Aim(gaze.joint_names + names, pose, error)

    def _build_pose_spec(
        self, command: MotionCommand, joint_names: tuple[str, ...], pose: FloatArray
    ) -> MotionSpec:
        if not joint_names:
            return MotionSpec(command.ticket, command.request)
        positions = pose[self._robot.get_joint_indices(joint_names)]
        cache_key = hashlib.sha256(repr((joint_names, positions.tolist())).encode()).hexdigest()
        path = JointPath(_HOLD_TIMES_S, np.tile(positions, (len(_HOLD_TIMES_S), 1)))
        action = RetargetedAction(cache_key, joint_names, (path,))
        return MotionSpec(command.ticket, command.request, (action,))
