"""A collision checker of the obstacles near the robot, which is rebuilt as seldom as possible."""

from motorium.robot.collision import CollisionChecker
from motorium.robot.max_reach import compute_max_reach
from motorium.robot.model import Robot
from motorium.scene import Obstacle
from motorium.scene.obstacle_selection import filter_nearby_obstacles
from motorium.utils.array_math import FloatArray

_MAX_SPARE_COUNT = 8  # Obstacles that stay loaded while out of reach. Each slows every check.


class CheckerCache:
    """Keeps one checker. Building it takes as long as a hundred checks.

    Attributes:
        reach_m: From the base, beyond which an obstacle needs no check.
    """

    def __init__(self, robot: Robot) -> None:
        self._robot, self.reach_m = robot, compute_max_reach(robot)
        self._checker: CollisionChecker | None = None
        self._loaded_names: set[str] = set()

    def load_checker(
        self, obstacles: tuple[Obstacle, ...], base_poses: FloatArray
    ) -> CollisionChecker:
        """Return a checker for any of `base_poses` (pose_count, 3), placed at the first.

        It is valid until the next call.
        """
        names = {box.name for box in filter_nearby_obstacles(obstacles, base_poses, self.reach_m)}
        if len(self._loaded_names - names) <= _MAX_SPARE_COUNT:
            names |= self._loaded_names
        loaded = tuple(box for box in obstacles if box.name in names)
        self._loaded_names = {box.name for box in loaded}
        checker = self._checker or CollisionChecker(self._robot, loaded)
        self._checker = checker.with_obstacles(loaded, base_poses[0])
        return self._checker
