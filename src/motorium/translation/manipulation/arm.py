"""One hand's kinematic chain, with its IK solutions and its collision checks."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice

import numpy as np
import pinocchio as pin
from cachetools import LRUCache

from motorium.body import Joint
from motorium.messages import WorldState
from motorium.robot.collision import CollisionChecker
from motorium.robot.model import Robot
from motorium.robot.safety_margins import POSE_CLEARANCE_M, POSE_JOINT_LIMIT_MARGIN_RAD
from motorium.scene import HAND_SIDES, Obstacle
from motorium.scene.obstacles import is_graspable
from motorium.scene.planar_transforms import compute_yaw_rotation
from motorium.translation.manipulation.checker_cache import CheckerCache
from motorium.translation.manipulation.learned_ik import LearnedIkSolver
from motorium.translation.manipulation.palm_kinematics import PalmConstraint, PalmKinematics
from motorium.utils.array_math import FloatArray

COMFORTABLE_TORSO_RAD = 0.9  # From home. The torso bends farther only if nothing else reaches.

_FULL_POSE_JOINT_COUNT = 6  # An arm with this many joints can choose its palm's rotation.
_MAX_TILT_RAD = 0.2  # Of a held object. Smoothing may add to it, and 15 degrees is the limit.
_MAX_TILT_WITH_WRIST_RAD = 0.03  # The same, for a limit of 5 degrees.
_TORSO_COST = (
    2.0  # Of a torso joint's travel, relative to an arm joint's, since it moves both arms.
)
_LIFT_COST_RAD_PER_M = 4.0  # Of a prismatic joint's travel.
_SEED_COUNT = 12  # For each IK query. More seldom find a solution that these miss.
_MAX_SOLUTION_COUNT = 5  # For each IK query: enough for the elbow's and the wrist's branches.
_MAX_CACHED_QUERY_COUNT = 512  # All base placements share a few targets in the root frame.
_CACHE_DECIMALS = 4  # Of a target or a constraint. Finer than the IK's tolerance.


@dataclass(frozen=True, eq=False)
class ArmScene:
    """A world state with the obstacles of one motion, which include the held objects."""

    state: WorldState
    obstacles: tuple[Obstacle, ...]

    def without_obstacle(self, name: str) -> "ArmScene":
        """Return the scene in which the object `name` may be touched, unless it is furniture."""
        kept = (box for box in self.obstacles if box.name != name or not is_graspable(box.size))
        return replace(self, obstacles=tuple(kept))


class Arm:
    """The torso, lift, arm and wrist joints of one hand. A `pose` holds their positions.

    Attributes:
        is_torso, is_lift: For each joint, whether it is in the torso limb, or prismatic.
        joint_costs: The cost of each joint's travel, as that of an arm joint in rad.
        max_tilt_rad: The tilt that a held object is allowed on the way.
        home_shoulder: The shoulder's position at home, in the root frame.
        route_checkers: For the base's routes, whose obstacles differ from those of the arm.
    """

    def __init__(self, robot: Robot, hand: int) -> None:
        self.robot, self.hand, self.side = robot, hand, HAND_SIDES[hand]
        limbs, palm = robot.profile.limbs, robot.profile.palms[self.side]
        self._limb = limbs[f"{self.side}_arm"]
        self.joint_names = robot.get_manipulation_joints(self.side)
        self.joint_indices = robot.get_joint_indices(self.joint_names)
        self.home = robot.home[self.joint_indices]
        self.kinematics = PalmKinematics(
            robot, self.joint_indices, palm, POSE_JOINT_LIMIT_MARGIN_RAD
        )

        arm_joints = self._limb.joints + self._limb.wrist
        self.is_torso = np.isin(self.joint_names, limbs["torso"].joints if "torso" in limbs else ())
        self.is_lift = ~self.is_torso & ~np.isin(self.joint_names, arm_joints)
        costs = [_TORSO_COST, _LIFT_COST_RAD_PER_M]
        self.joint_costs = np.select([self.is_torso, self.is_lift], costs, 1.0)
        self.has_wrist = len(arm_joints) >= _FULL_POSE_JOINT_COUNT
        self.max_tilt_rad = _MAX_TILT_WITH_WRIST_RAD if self.has_wrist else _MAX_TILT_RAD
        shoulder_link = robot.profile.landmarks[Joint[f"{self.side.upper()}_SHOULDER"]]
        self.home_shoulder = robot.compute_link_positions(robot.home, [shoulder_link])[0]

        self.route_checkers, self._pose_checkers = CheckerCache(robot), CheckerCache(robot)
        self._self_checkers = CheckerCache(robot)  # For scenes without obstacles.
        self._loaded: tuple[ArmScene, CollisionChecker] | None = None
        self._solutions = LRUCache[bytes, list[FloatArray]](_MAX_CACHED_QUERY_COUNT)

    @cached_property
    def solver(self) -> LearnedIkSolver:
        """The source of IK seeds. It is trained at first use, so an idle arm costs nothing."""
        palm = self.robot.profile.palms[self.side]
        return LearnedIkSolver(self.robot, self.joint_indices, palm, POSE_JOINT_LIMIT_MARGIN_RAD)

    def get_pose(self, state: WorldState) -> FloatArray:
        """Return the pose in `state`."""
        return state.joint_positions[self.joint_indices]

    def expand_pose(self, state: WorldState, pose: FloatArray) -> FloatArray:
        """Return the positions of all joints in `state`, with this arm at `pose`."""
        joint_positions = state.joint_positions.copy()
        joint_positions[self.joint_indices] = pose
        return joint_positions

    def expand_limb_path(self, limb_path: FloatArray) -> FloatArray:
        """Extend a retargeted path of the arm's limb to poses, with the other joints at home."""
        poses = np.tile(self.home, (len(limb_path), 1))
        poses[:, np.isin(self.joint_names, self._limb.joints)] = limb_path
        return poses

    def limit_torso(self, max_torso_rad: float) -> PalmKinematics:
        """Return the kinematics with each torso joint within `max_torso_rad` of home."""
        deviations = np.where(self.is_torso, max_torso_rad, math.inf)
        return self.kinematics.with_limits(self.home - deviations, self.home + deviations)

    def compute_palm(self, state: WorldState, pose: FloatArray) -> pin.SE3:
        """Compute the palm's placement at `pose`, in the scene frame."""
        base = pin.SE3(compute_yaw_rotation(state.base_pose[2]), state.base_pose * [1, 1, 0])
        return base * self.kinematics.compute_placement(pose)

    def compute_travel(self, start: FloatArray, end: FloatArray) -> float:
        """Compute the cost of moving between two poses, in rad."""
        return math.hypot(*(self.joint_costs * (end - start)))

    def solve_poses(
        self, target: FloatArray, constraint: PalmConstraint, max_torso_rad: float = math.inf
    ) -> list[FloatArray]:
        """Return the IK solutions for `target` (3,) in the root frame, which may collide."""
        values = [value for value in vars(constraint).values() if value is not None]
        values += [target, max_torso_rad]
        key = (np.hstack(values).round(_CACHE_DECIMALS) + 0.0).tobytes()  # Without -0.0.
        if key not in self._solutions:
            kinematics = self.limit_torso(max_torso_rad)
            seeds = islice(self.solver.iter_seeds(target, constraint), _SEED_COUNT)
            poses = (kinematics.solve_pose(seed, target, constraint) for seed in seeds)
            solutions = (pose for pose in poses if pose is not None)
            self._solutions[key] = list(islice(solutions, _MAX_SOLUTION_COUNT))
        return self._solutions[key]

    def is_free(
        self, scene: ArmScene, pose: FloatArray, clearance_m: float = POSE_CLEARANCE_M
    ) -> bool:
        """Return whether all links and held objects keep `clearance_m` at `pose`."""
        joint_positions = self.expand_pose(scene.state, pose)
        return not self.load_checker(scene).has_contact(joint_positions, clearance_m)

    def load_checker(self, scene: ArmScene) -> CollisionChecker:
        """Return the collision checker of `scene`, which is valid until the next call."""
        if not self._loaded or self._loaded[0] is not scene:
            checkers = self._pose_checkers if scene.obstacles else self._self_checkers
            base_poses = scene.state.base_pose[None]
            self._loaded = scene, checkers.load_checker(scene.obstacles, base_poses)
        return self._loaded[1]
