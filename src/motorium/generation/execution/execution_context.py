"""The state and the collaborators that the parts of the motion executor share."""

import numpy as np

from motorium.generation.execution.auxiliary_executor import AuxiliaryOutput
from motorium.generation.execution.grip_scheduler import GripScheduler
from motorium.generation.execution.joint_state_monitor import JointStateMonitor
from motorium.generation.execution.motion_records import ActiveMotion, MotionStart, PendingMotion
from motorium.generation.execution.scene_monitor import SceneMonitor
from motorium.generation.execution.speed_governor import SpeedGovernor
from motorium.generation.execution.state_machine import (
    PLANNED_PATH_STATES,
    ExecutionState,
    ExecutionStateMachine,
)
from motorium.generation.execution.trajectory_monitor import TrajectoryMonitor
from motorium.generation.messages import PlanRequest, ServoResult, TrajectoryWindow
from motorium.generation.safety.motion_interlock import MotionInterlock
from motorium.generation.safety.separation_monitor import SeparationMonitor
from motorium.generation.safety.trajectory_validator import TrajectoryValidator
from motorium.generation.safety.watchdog import MotionWatchdog
from motorium.robot.model import Robot
from motorium.utils.array_math import FloatArray

_REST_SPEED_RAD_S = 0.2  # Above the noise of a measured velocity.

type ExecutorOutput = AuxiliaryOutput | TrajectoryWindow | PlanRequest | ServoResult


class ExecutionContext:
    """At most one active and one pending motion, and the state that follows from them."""

    def __init__(
        self,
        robot: Robot,
        joints: JointStateMonitor,
        scene: SceneMonitor,
        interlock: MotionInterlock,
        separation: SeparationMonitor,
        velocity_scale: float,
        bounded_windows: bool,
    ) -> None:
        self.robot, self.joints, self.scene = robot, joints, scene
        self.interlock, self.separation = interlock, separation
        self.velocity_scale = velocity_scale
        self.validator = TrajectoryValidator(robot)
        self.monitor = TrajectoryMonitor(joints, robot.profile.tolerances)
        self.watchdog = MotionWatchdog(robot, self.monitor, interlock, self.validator)
        self.governor = SpeedGovernor(robot, self.monitor, separation, bounded_windows)
        self.grips = GripScheduler(scene)
        self.machine = ExecutionStateMachine()
        self.pending: PendingMotion | None = None
        self.active: ActiveMotion | None = None
        self.last_start: MotionStart | None = None

    @property
    def state(self) -> ExecutionState:
        """The state machine's current state."""
        return self.machine.state

    def set_pending(self, pending: PendingMotion | None, reason: str) -> None:
        """Set the pending motion, which determines the state unless a motion is active."""
        self.pending = pending
        if not self.active:
            state = ExecutionState.PLANNING if pending else ExecutionState.IDLE
            self.machine.transition_to(state, reason)

    def start_motion(self, motion: ActiveMotion, window: TrajectoryWindow) -> None:
        """Make `motion`, whose first window is `window`, the active one."""
        self.last_start = MotionStart(window, self.state, self.active, self.pending)
        self.active, self.pending = motion, None
        state = ExecutionState.EXECUTING if motion.command else ExecutionState.SERVOING
        self.machine.transition_to(state, "Trajectory sent.")

    def undo_start(self, start: MotionStart) -> None:
        """Return to the motions and the state before `start`."""
        self.active, self.pending, self.last_start = start.active, start.pending, None
        self.machine.transition_to(start.state, "The first window was retracted.")

    def update_obstacles(self) -> None:
        """Pass the scene's obstacles to the validator."""
        self.validator.set_obstacles(self.scene.obstacles, self.scene.odometry.pose)

    def get_join_time(self, now: float) -> float:
        """Return when a change that is computed `now` takes effect."""
        return self.monitor.get_join_time(now, is_moving=self.active is not None)

    def get_start_positions(self) -> FloatArray:
        """Return where the robot rests, or will rest at the end of the active motion."""
        if self.state in PLANNED_PATH_STATES:
            return self.governor.goal_positions
        return self.monitor.goal_positions if self.active else self.monitor.get_rest_positions()

    def is_ready_to_start(self, now: float) -> bool:
        """Return whether the base is at rest, and the joints are at rest or on a known path."""
        return not self.scene.is_base_moving(now) and bool(self.active or self.is_at_rest())

    def is_at_rest(self) -> bool:
        """Return whether every joint is measured to be at rest."""
        return bool(np.abs(self.joints.velocities).max() <= _REST_SPEED_RAD_S)
