"""The translation stage: from taught actions and live poses to the robot's joint space."""

import hashlib
import math
from typing import ClassVar

from cachetools import LRUCache

from motorium import __version__
from motorium.body import Motion
from motorium.body.limb_targets import compute_limb_targets
from motorium.errors import MotoriumError
from motorium.memory import Memory, Take
from motorium.memory.take_selection import select_performed_takes
from motorium.messages import (
    ErrorCode,
    Heartbeat,
    JointPath,
    JointTarget,
    MotionCommand,
    MotionSpec,
    MotionStatus,
    Observation,
    RetargetedAction,
)
from motorium.robot.model import Robot
from motorium.translation.built_in_planner import BuiltInPlanner
from motorium.translation.joint_space import find_joint_path
from motorium.translation.manipulation.manipulation_planner import ManipulationPlanner
from motorium.translation.retargeting.hand_closure import find_grips
from motorium.translation.retargeting.live_mirroring import MirroringTargetGenerator
from motorium.translation.retargeting.single_arm import select_source_side
from motorium.translation.retargeting.take_retargeter import TakeRetargeter

type TranslationInput = MotionCommand | Heartbeat | Observation
type TranslationOutput = MotionSpec | MotionStatus | JointTarget

_MAX_CACHED_ACTION_COUNT = 256  # Names are added and removed during a day of teaching.


class TranslationStage:
    """Retargets taught actions, and the live pose while mirroring, to one robot's joints."""

    TICK_PERIOD_S: ClassVar[float] = math.inf  # This stage has no timeouts.

    def __init__(self, robot: Robot) -> None:
        self._robot, self._memory = robot, Memory()
        self._retargeter = TakeRetargeter(robot)
        self._get_solver = self._retargeter.get_limb_solver
        self._action_cache = LRUCache[tuple[str, bool], RetargetedAction](_MAX_CACHED_ACTION_COUNT)
        self._manipulation_planner = ManipulationPlanner(robot, self._retarget_limb)
        self._built_in_planner = BuiltInPlanner(robot, self._get_solver)
        self._target_generator: MirroringTargetGenerator | None = None
        self._mirror = False

    @property
    def is_following(self) -> bool:
        """Whether the last heartbeat enabled live mirroring, which needs the observations."""
        return self._target_generator is not None

    def warm_up(self) -> None:
        """Build the limbs' solvers, for which the first command would otherwise wait."""
        for limb in self._robot.profile.limbs:
            self._get_solver(limb)

    def set_memory(self, memory: Memory) -> None:
        """Set the revision from which `handle` translates commands."""
        self._memory = memory

    def handle(self, message: TranslationInput, now: float) -> list[TranslationOutput]:
        """Translate a command, switch live mirroring by a heartbeat, or retarget an observation."""
        if isinstance(message, MotionCommand):
            try:
                return [self.translate(message, self._memory)]
            except MotoriumError as error:
                return reject_command(message, error)
        if isinstance(message, Observation):
            generator = self._target_generator if message.selected else None
            target = generator.update(message, now) if generator and len(message.points) else None
            return [target] if target else []
        if not message.follow_enabled:
            self._target_generator = None
        elif not self.is_following or message.mirror != self._mirror:
            self._mirror = message.mirror
            self._target_generator = MirroringTargetGenerator(self._robot, message.mirror)
        return []

    def tick(self, now: float) -> list[TranslationOutput]:
        """Return nothing: every output answers an input."""
        return []

    def translate(self, command: MotionCommand, memory: Memory) -> MotionSpec:
        """Retarget the representative takes of each commanded action.

        Raises:
            UnknownActionError: The memory has no such action.
            RecordingError: One of its takes is unreadable.
            MotionError: The robot has none of the limbs that the action moves.
        """
        if command.request.blend[0].action in memory.built_in_names:
            return self._built_in_planner.plan_command(command)
        if command.targets:
            return self._manipulation_planner.plan_command(command, memory)
        request = command.request
        names = [component.action for component in request.blend]
        actions = tuple(self._retarget_action(name, request.mirror, memory) for name in names)
        return MotionSpec(command.ticket, request, actions)

    def retarget(self, motion: Motion) -> tuple[tuple[str, ...], JointPath]:
        """Return the names of the joints that `motion` involves, and their path.

        Raises:
            MotionError: The robot has none of the limbs that `motion` moves.
        """
        return self._retargeter.retarget_motion(select_source_side(self._robot, motion))

    def _retarget_limb(self, motion: Motion, limb: str) -> JointPath | None:
        if not (solver := self._get_solver(limb)):
            return None
        times, directions = compute_limb_targets(motion)
        return JointPath(times, solver.solve(directions[limb]))

    def _retarget_action(self, name: str, mirror: bool, memory: Memory) -> RetargetedAction:
        takes, selected = memory.get_action_takes(name), memory.selected_takes.get(name)
        spans = [(take.skeleton_file.name, take.start, take.end) for take in takes]
        inputs = repr((spans, selected, mirror, self._robot.content_hash, __version__))
        cache_key = hashlib.sha256(inputs.encode()).hexdigest()
        action = self._action_cache.get((name, mirror))
        if action and action.cache_key == cache_key:
            return action
        performed = select_performed_takes(memory, name)
        results = [self._retarget_take(take, mirror) for take in performed]
        joint_names = results[0][0]
        paths = tuple(path for names, path in results if names == joint_names)
        motion = performed[0].motion.mirror() if mirror else performed[0].motion
        grips = find_grips(self._robot, select_source_side(self._robot, motion))
        action = RetargetedAction(cache_key, joint_names, paths, *grips)
        self._action_cache[name, mirror] = action
        return action

    def _retarget_take(self, take: Take, mirror: bool) -> tuple[tuple[str, ...], JointPath]:
        if not mirror and (recorded_path := find_joint_path(take, self._robot)):
            return take.joint_names, recorded_path
        return self.retarget(take.motion.mirror() if mirror else take.motion)


def reject_command(command: MotionCommand, error: MotoriumError) -> list[TranslationOutput]:
    """Return the final status of a command that failed. A tentative command gets none."""
    status = MotionStatus.create_final(command, ErrorCode.from_error(error), str(error))
    return [] if command.ticket.tentative else [status]
