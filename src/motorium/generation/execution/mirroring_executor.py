"""Live mirroring: one window for each joint target."""

import math
from dataclasses import replace

from motorium.generation.execution.execution_context import ExecutionContext, ExecutorOutput
from motorium.generation.execution.motion_records import ActiveMotion
from motorium.generation.execution.state_machine import ExecutionState
from motorium.generation.messages import Outcome
from motorium.generation.planning.pose_servo import PoseServo
from motorium.messages import ErrorCode, JointTarget
from motorium.robot.trajectory import Trajectory

_RESTART_GAP_S = 0.5  # After a longer gap between targets, the next is approached slowly.


class MirroringExecutor:
    """Follows joint targets while sequencing and the link allow it, and no command is active."""

    def __init__(self, context: ExecutionContext) -> None:
        self._context = context
        self._servo = PoseServo(context.robot, context.validator)
        self._last_target_time = -math.inf

    def is_following(self, now: float) -> bool:
        """Return whether a target was followed recently."""
        return now - self._last_target_time <= _RESTART_GAP_S

    def on_joint_target(self, target: JointTarget, now: float) -> list[ExecutorOutput]:
        """Return the window and the grips that follow `target`."""
        context, active = self._context, self._context.active
        ticket = context.interlock.find_servo_ticket()
        scale = context.velocity_scale * context.monitor.latency.get_mirroring_scale()
        if not ticket or not scale or context.interlock.find_timeout(now):
            return []
        join_time = context.get_join_time(now)
        if context.state is ExecutionState.SERVOING and active and active.ticket == ticket:
            current = context.monitor.get_remaining_trajectory(join_time)
        elif context.state is ExecutionState.IDLE and context.is_ready_to_start(now):
            context.scene.allow_contacts(None, now)
            current = Trajectory.from_pose(context.robot.joint_names, context.get_start_positions())
        else:
            return []
        is_waiting = not context.separation.state.speed_scale
        if is_waiting or not self.is_following(now):
            target = replace(target, restart=True)
        self._last_target_time = now
        context.update_obstacles()
        trajectory = self._servo.compute_trajectory(target, current, scale, now)
        grips = [] if is_waiting else context.grips.mirror_grips(target, now)
        if not trajectory or not context.governor.admit_trajectory(trajectory, join_time):
            return [*grips]
        window = context.monitor.start_window(trajectory, now, join_time, trajectory, bool(active))
        success = Outcome(ErrorCode.OK, "Live mirroring came to rest.")
        context.start_motion(ActiveMotion(ticket, success, context.scene.obstacles), window)
        return [window, *grips]
