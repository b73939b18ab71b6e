"""Planning of a validated trajectory from a motion specification and a start pose at rest."""

import numpy as np

from motorium.errors import MotionError
from motorium.generation.constants import SAMPLE_PERIOD_S
from motorium.generation.messages import PlanRequest, PlanResult
from motorium.generation.planning.collision_repair import CollisionRepairer
from motorium.generation.planning.contact_detection import find_contact_samples
from motorium.generation.planning.path_shrinking import shrink_path
from motorium.generation.planning.plan import Plan, TimedPath, report_tempo, schedule_grips
from motorium.generation.planning.primitive_library import PrimitiveLibrary
from motorium.generation.planning.time_parameterization import (
    find_limiting_joint,
    parameterize_path,
)
from motorium.generation.safety.trajectory_validator import TrajectoryValidator
from motorium.messages import MotionSpec
from motorium.robot.continuous_collision import find_collisions
from motorium.robot.model import Robot
from motorium.robot.safety_margins import JOINT_LIMIT_MARGIN_RAD
from motorium.utils.array_math import (
    FloatArray,
    IndexArray,
    compute_minimum_jerk,
    compute_minimum_jerk_duration,
)

_MAX_DURATION_S = 600.0  # Of one trajectory, so that planning and sending it stay fast.
# Samples between collision checks, for each repair attempt. Two usually suffice, but the feet can
# pass through contact within one.
_REPAIR_STRIDES = (2, 1, 0.5, 0.5)
_SHRINK_ATTEMPT_COUNT = 4  # To keep the tempo. If each one collides, the motion is slowed instead.
_MIN_SHRINKING_SPEED = 0.25  # A lower speed only scales time, which keeps the message small.
_APPROACH_SPEED_FRACTION = 0.5  # Of the speed limit. Its square applies to the acceleration limit.


class TrajectoryPlanner:
    """Plans trajectories for one robot. Not thread-safe."""

    def __init__(self, robot: Robot) -> None:
        self.robot = robot
        self._validator, self._library = TrajectoryValidator(robot), PrimitiveLibrary(robot)

    def compute_result(self, request: PlanRequest) -> PlanResult:
        """Call `plan_motion`, and return its trajectory or error as an input for the stage."""
        try:
            return PlanResult(request, self.plan_motion(request))
        except MotionError as error:
            return PlanResult(request, error)

    def plan_motion(self, request: PlanRequest) -> Plan:
        """Set the obstacles of `request`, and call `plan_trajectory` with its other fields."""
        self._validator.set_obstacles(request.obstacles, request.base_pose)
        motion_spec, start_positions = request.motion_spec, request.start_positions
        return self.plan_trajectory(motion_spec, start_positions, request.velocity_scale)

    def plan_trajectory(
        self, motion_spec: MotionSpec, start_positions: FloatArray, velocity_scale: float = 1.0
    ) -> Plan:
        """Plan a validated trajectory of all joints, from rest through the specified actions.

        Joints that no action involves hold their position. Segments that exceed a limit are
        slowed, or shrunk for `keep_tempo`, and segments in collision are deformed.
        `velocity_scale`, in (0, 1], then slows the whole trajectory, and so lowers the limits too.

        Raises:
            MotionError: No safe trajectory was found. The message names the joints or links.
        """
        robot, request, validator = self.robot, motion_spec.request, self._validator
        names = {name for action in motion_spec.actions for name in action.joint_names}
        if unknown_names := sorted(names - set(robot.joint_names)):
            raise MotionError(f"The robot's profile has no joint {', '.join(unknown_names)}.")
        is_active = np.isin(robot.joint_names, list(names))
        active_joints = np.flatnonzero(is_active)
        start = validator.check_start_state(start_positions, active_joints)

        rollout = self._library.compute_path(motion_spec, start, SAMPLE_PERIOD_S)
        is_gesture = bool(motion_spec.actions[0].cache_key)  # Any other path must end at its goal.
        keep_tempo = is_gesture and request.keep_tempo
        if is_gesture:
            rollout += (request.amplitude - 1) * (rollout - rollout[0])
        lower, upper = robot.lower + JOINT_LIMIT_MARGIN_RAD, robot.upper - JOINT_LIMIT_MARGIN_RAD
        rollout = np.where(is_active, np.clip(rollout, lower, upper), start)
        speed_factor = max(request.speed, _MIN_SHRINKING_SPEED if keep_tempo else 1)
        velocity_scale = velocity_scale * (request.speed / speed_factor)
        cycle, contacts = rollout, np.empty(0, np.intp)
        if keep_tempo:  # Before the approach is added, so that the first pose may change too.
            contacts = find_contact_samples(rollout, robot, validator.collision_checker)
            cycle = shrink_path(rollout, robot, SAMPLE_PERIOD_S / speed_factor, contacts)
        first_cycle = self._prepend_approach(start, cycle, speed_factor)
        later_cycle = self._prepend_approach(cycle[-1], cycle, speed_factor)
        cycle_ends = len(first_cycle) + len(later_cycle) * np.arange(request.repeat)
        period_s = SAMPLE_PERIOD_S / speed_factor / velocity_scale
        _check_duration(cycle_ends[-1] * period_s)
        path = np.vstack([first_cycle, *[later_cycle] * (request.repeat - 1)])

        repairer = CollisionRepairer(robot, validator.collision_checker, start, active_joints)
        cycle_samples = cycle_ends[:, None] + np.arange(-len(rollout), 0)
        anchors = np.append(0, cycle_samples[:, contacts])
        timed = self._time_path(path, repairer, speed_factor, velocity_scale, keep_tempo, anchors)
        if not is_gesture:
            return Plan(**vars(timed.trajectory))
        cycle_times = timed.sample_times[cycle_samples]
        return Plan(
            **vars(timed.trajectory),
            tempo=report_tempo(robot, rollout, timed, cycle_times, period_s),
            grips=schedule_grips(motion_spec, cycle_times),
            approach_duration=float(cycle_times[0, 0]),
        )

    def _time_path(
        self,
        path: FloatArray,
        repairer: CollisionRepairer,
        speed_factor: float,
        velocity_scale: float,
        keep_tempo: bool,
        anchors: IndexArray,
    ) -> TimedPath:
        """Repair `path`, and shrink or slow it, until the validator accepts it.

        Shrinking and smoothing can undo a tight repair. A parameterized path is slower and
        smoother, so repairing it again converges.

        Args:
            anchors: The samples that shrinking keeps.
        """
        robot, start, indices = self.robot, path[0], np.arange(len(path), dtype=float)
        shrink_count = _SHRINK_ATTEMPT_COUNT * keep_tempo
        strides = _REPAIR_STRIDES[:1] * shrink_count + _REPAIR_STRIDES
        limiting_joint = collision_samples = None
        for attempt, stride in enumerate(strides, 1):
            path = repairer.repair_path(path, stride, collision_samples)
            if limiting_joint is None:
                limiting_joint = find_limiting_joint(path, robot, speed_factor)
            if is_shrunk := attempt <= shrink_count:
                path = shrink_path(path, robot, SAMPLE_PERIOD_S / speed_factor, anchors)
                path[0] = start
            trajectory, path_times = parameterize_path(
                path, robot, speed_factor, velocity_scale, is_shrunk
            )
            _check_duration(trajectory.duration)
            times = np.interp(indices, np.arange(len(path)), path_times)
            try:
                self._validator.check_trajectory(trajectory)
                break
            except MotionError:
                if attempt == len(strides):
                    raise
            if not is_shrunk:
                unscaled = parameterize_path(path, robot, speed_factor, 1.0)[0]
                path, speed_factor = unscaled.positions, 1.0
                path_times = np.linspace(0, trajectory.duration, len(path))
                indices = times / trajectory.duration * (len(path) - 1)
            collisions = find_collisions(self._validator.collision_checker, trajectory)
            collision_times = [collision.time for collision in collisions]
            collision_samples = np.interp(collision_times, path_times, np.arange(len(path)))
        assert limiting_joint is not None  # The first attempt sets it.
        return TimedPath(trajectory, times, limiting_joint, keep_tempo)

    def _prepend_approach(
        self, start: FloatArray, path: FloatArray, speed_factor: float
    ) -> FloatArray:
        """Prepend a minimum-jerk move from `start`, stretched to cancel `speed_factor`."""
        limits = self.robot.max_speed, self.robot.max_acceleration
        min_duration_s = compute_minimum_jerk_duration(path[0] - start, *limits)
        duration_s = speed_factor * min_duration_s / _APPROACH_SPEED_FRACTION
        phase = np.linspace(0, 1, int(duration_s / SAMPLE_PERIOD_S) + 1, endpoint=False)[:, None]
        return np.vstack([start + (path[0] - start) * compute_minimum_jerk(phase), path])


def _check_duration(duration_s: float) -> None:
    if duration_s > _MAX_DURATION_S:
        limit = f"at most {_MAX_DURATION_S:g} s"
        raise MotionError(f"The trajectory's duration must be {limit}, got {duration_s:.0f} s.")
