"""Grasp and release commands."""

from motorium.errors import MotionError
from motorium.generation.execution.grip_scheduler import GripScheduler, get_grip_timeout_s
from motorium.generation.execution.scene_monitor import SceneMonitor
from motorium.generation.messages import Outcome
from motorium.messages import ErrorCode, Grip, WorldState
from motorium.robot.safety_margins import GRASP_RADIUS_M
from motorium.scene import HAND_SIDES
from motorium.utils.array_math import compute_norm


class GripperController:
    """Sends a grasp or release command, and waits until the hand reports that state.

    Attributes:
        outcome: None until the command has ended.

    Raises:
        MotionError: The object is not within GRASP_RADIUS_M of the palm, or the hand is occupied.
    """

    def __init__(
        self, grip: Grip, world_state: WorldState, scene_monitor: SceneMonitor, grips: GripScheduler
    ) -> None:
        self._grip, self._scene, self._grips = grip, scene_monitor, grips
        self._hand_index = HAND_SIDES.index(grip.hand)
        self._timeout_s = get_grip_timeout_s(scene_monitor.profile, grip.hand)
        self.outcome: Outcome | None = None
        self._start_time: float | None = None
        if grip.object:
            held_object = scene_monitor.held_objects[self._hand_index]
            if held_object not in ("", grip.object):
                raise MotionError(f"The {grip.hand} hand already holds {held_object!r}.")
            position = world_state.objects.places.get(grip.object)
            palm_position = world_state.key_points[self._hand_index]
            if position is None or not compute_norm(position - palm_position) <= GRASP_RADIUS_M:
                raise MotionError(
                    f"Object {grip.object!r} is not detected within {GRASP_RADIUS_M:g} m of the"
                    f" {grip.hand} palm."
                )

    def advance(self, now: float) -> list[Grip]:
        """Return the command on the first call. On later calls, check the hand's state."""
        grip = self._grip
        if self._start_time is None:
            self._start_time = now
            return [self._grips.command_grip(grip, now)]
        if self._scene.held_objects[self._hand_index] == grip.object:
            self.outcome = Outcome(ErrorCode.OK, "")
        elif now - self._start_time > self._timeout_s:
            operation = f"grasp {grip.object!r}" if grip.object else "release its object"
            message = f"The {grip.hand} hand did not {operation} within {self._timeout_s:g} s."
            self.outcome = Outcome(ErrorCode.STEP_FAILED, message)
        return []

    def abort(self) -> list[Grip]:
        """Return no command, so that the hand keeps its object."""
        return []
