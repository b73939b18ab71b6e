"""Execution of base and gripper commands, one at a time."""

from dataclasses import dataclass

from motorium.errors import MotionError
from motorium.generation.execution.base_controller import BaseController
from motorium.generation.execution.grip_scheduler import GripScheduler
from motorium.generation.execution.gripper_controller import GripperController
from motorium.generation.execution.scene_monitor import SceneMonitor
from motorium.generation.safety.motion_interlock import MotionInterlock
from motorium.generation.safety.separation_monitor import SeparationMonitor
from motorium.generation.safety.trajectory_validator import TrajectoryValidator
from motorium.messages import BaseVelocity, ErrorCode, Grip, MotionSpec, MotionStatus
from motorium.robot.profile import MobileBaseConfig

type AuxiliaryOutput = BaseVelocity | Grip | MotionStatus
type _Controller = BaseController | GripperController


@dataclass
class AuxiliaryExecutor:
    """Runs the commands that move no joint. Methods return the messages to publish."""

    base: MobileBaseConfig | None
    interlock: MotionInterlock
    scene: SceneMonitor
    validator: TrajectoryValidator
    separation: SeparationMonitor
    grips: GripScheduler
    active_command: MotionSpec | None = None
    _controller: _Controller | None = None

    def start_command(
        self, command: MotionSpec, velocity_scale: float, now: float
    ) -> list[AuxiliaryOutput]:
        """Start `command` at `velocity_scale` times the base's limits. Joints must be at rest."""
        self.separation.reset_speed_scale()
        try:
            controller = self._create_controller(command, velocity_scale, now)
        except MotionError as error:
            return [MotionStatus.create_final(command, ErrorCode.REFUSED, str(error))]
        if not controller:
            return [MotionStatus.create_final(command, ErrorCode.OK, "")]
        self.active_command, self._controller = command, controller
        return self.advance(now)

    def advance(self, now: float) -> list[AuxiliaryOutput]:
        """Run one control step, or abort if the command is invalid or an input has timed out."""
        command, controller = self.active_command, self._controller
        if not command or not controller:
            return []
        cause = self.interlock.find_invalidation(command.ticket) or self.interlock.find_timeout(now)
        outputs = controller.abort() if cause else controller.advance(now)
        if outcome := cause or controller.outcome:
            self.active_command = self._controller = None
            return [*outputs, MotionStatus.create_final(command, *outcome)]
        return list(outputs)

    def _create_controller(
        self, command: MotionSpec, velocity_scale: float, now: float
    ) -> _Controller | None:
        """Return None for an empty command, which requires no motion."""
        state = self.scene.get_world_state(now)
        if not state or state.unavailable_reason:
            raise MotionError(state.unavailable_reason if state else "The joint states are stale.")
        if command.grips:
            return GripperController(command.grips[0], state, self.scene, self.grips)
        if not command.route.size:
            return None
        if not self.base:  # The translation stage was started with another profile.
            raise MotionError("Cannot drive the route: the robot's profile has no 'base'.")
        if self.interlock.base_error:
            raise MotionError(self.interlock.base_error)
        positions = state.joint_positions
        return BaseController(
            command.route,
            self.base,
            self.scene,
            self.validator,
            self.separation,
            positions,
            velocity_scale,
        )
