"""Every command to a hand, and the rule that only a deliberate release opens a loaded one."""

from collections import deque

from motorium.generation.constants import UNKNOWN_OBJECT_NAME
from motorium.generation.execution.scene_monitor import SceneMonitor
from motorium.generation.planning.plan import Plan
from motorium.messages import Grip, JointTarget, MotionSpec
from motorium.robot.profile import RobotProfile
from motorium.scene import HAND_SIDES

_GRIP_TIMEOUT_S = 3.0  # For the hand to report the commanded state, after its stroke.


def get_grip_timeout_s(profile: RobotProfile, hand: str) -> float:
    """Return the time after a command within which `hand` must report its result."""
    gripper = profile.grippers.get(hand)
    return _GRIP_TIMEOUT_S + (gripper.duration if gripper else 0.0)


def get_opening_grips(command: MotionSpec, scene_monitor: SceneMonitor) -> list[Grip]:
    """Return a command to open each empty gripper that `command` moves to an object.

    A driver of the user's decides that for itself.
    """
    profile = scene_monitor.profile
    moved_joints = {name for action in command.actions for name in action.joint_names}
    return [
        Grip(hand)
        for hand, held_object in zip(HAND_SIDES, scene_monitor.held_objects, strict=True)
        if command.handled_object and hand in profile.grippers and not held_object
        if moved_joints.intersection(profile.limbs[f"{hand}_arm"].joints)
    ]


class GripScheduler:
    """Returns the commands to publish. A motion commands only a hand that is known to be empty.

    An operator's fist is a grasp of UNKNOWN_OBJECT_NAME, so the hand reports whether it caught
    something. A release step, the operator's opening hand and `release_objects` are deliberate.
    """

    def __init__(self, scene: SceneMonitor) -> None:
        self._scene = scene
        self._has_fist = dict.fromkeys(HAND_SIDES, False)  # By the last command.
        self._operator_has_fist: dict[str, bool] = {}  # Since the last gap in tracking.
        self._hands_to_open: set[str] = set()  # As soon as they are known to be empty.
        self._unconfirmed_grasps: dict[str, tuple[str, float]] = {}  # Object name and deadline.
        self._schedule: deque[tuple[float, Grip]] = deque()  # By the fraction of the path.

    def command_grip(self, grip: Grip, now: float) -> Grip:
        """Record and return `grip`, which is sent whatever the hand holds."""
        hand = grip.hand
        self._hands_to_open.discard(hand)
        self._has_fist[hand] = grip.closed
        deadline = now + get_grip_timeout_s(self._scene.profile, hand)
        self._unconfirmed_grasps[hand] = grip.object, deadline
        return grip

    def on_grip(self, state: Grip) -> None:
        """Confirm a grasp by the hand's `state`, which then also tells if the object is lost."""
        if state.object:
            self._unconfirmed_grasps.pop(state.hand, None)

    def start_plan(
        self, command: MotionSpec, plan: Plan, duration_s: float, now: float
    ) -> list[Grip]:
        """Schedule the grips of `plan` on a path of `duration_s`, and open the hands it needs."""
        self._schedule = deque((time / duration_s, grip) for time, grip in plan.grips)
        reaching_hands = {grip.hand for grip in get_opening_grips(command, self._scene)}
        self._hands_to_open = reaching_hands | {h for h in HAND_SIDES if self._has_fist[h]}
        return self._open_empty_hands(now)

    def advance(self, progress: float, now: float) -> list[Grip]:
        """Return the commands that are due at the fraction `progress` of the path."""
        commands = self._open_empty_hands(now)
        while self._schedule and self._schedule[0][0] <= progress:
            _, grip = self._schedule.popleft()
            if self._is_change(grip) and self._find_load(grip.hand, now) == "":
                commands.append(self.command_grip(Grip(grip.hand, closed=grip.closed), now))
        return commands

    def mirror_grips(self, target: JointTarget, now: float) -> list[Grip]:
        """Follow the operator's hands. Only a fist that is seen to open releases an object."""
        if target.restart:
            self._operator_has_fist.clear()
        commands = []
        for grip in target.grips:
            hand, load = grip.hand, self._find_load(grip.hand, now)
            is_opening = self._operator_has_fist.get(hand, False) and not grip.closed
            self._operator_has_fist[hand] = grip.closed
            is_release = is_opening and load == UNKNOWN_OBJECT_NAME
            if is_release or (load == "" and self._is_change(grip)):
                command = (
                    Grip(hand, UNKNOWN_OBJECT_NAME, closed=True) if grip.closed else Grip(hand)
                )
                commands.append(self.command_grip(command, now))
        return commands

    def release_objects(self, now: float) -> list[Grip]:
        """Open each hand that holds an object."""
        hands = [hand for hand in HAND_SIDES if self._find_load(hand, now)]
        return [self.command_grip(Grip(hand), now) for hand in hands]

    def _open_empty_hands(self, now: float) -> list[Grip]:
        hands = [hand for hand in sorted(self._hands_to_open) if self._find_load(hand, now) == ""]
        return [self.command_grip(Grip(hand), now) for hand in hands]

    def _is_change(self, grip: Grip) -> bool:
        return grip.closed != self._has_fist.get(grip.hand, False)

    def _find_load(self, hand: str, now: float) -> str | None:
        """Return the object that `hand` holds or is grasping, "" for none, or None if unknown."""
        if not self._scene.has_fresh_grip(now, hand):
            return None
        grasped_object, deadline = self._unconfirmed_grasps.get(hand, ("", now))
        held_object = self._scene.held_objects[HAND_SIDES.index(hand)]
        return held_object or (grasped_object if now < deadline else "")
