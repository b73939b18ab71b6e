"""Closed-loop plan execution: skip satisfied steps, retarget moved objects, retry failures."""

from collections.abc import Generator
from dataclasses import replace

from motorium.errors import MotoriumError
from motorium.memory import Memory, PlanStep
from motorium.memory.built_in_goals import HOME
from motorium.memory.plan_expansion import iter_step_paths
from motorium.messages import (
    UNCHANGED_TEMPO,
    ActionEvent,
    ErrorCode,
    ManipulationTarget,
    MotionRequest,
    MotionStatus,
    Share,
    WorldState,
)
from motorium.messages import ManipulationPrimitive as Primitive
from motorium.sequencing.execution.aim_target import resolve_aim_target
from motorium.sequencing.execution.feasibility import (
    count_satisfied_steps,
    list_feasibility_targets,
)
from motorium.sequencing.execution.instructions import (
    GoalResult,
    StepFailedError,
    StepInstruction,
    check_status,
    get_error_code,
)
from motorium.sequencing.execution.manipulation_step import (
    DELIVERY_PRIMITIVES,
    GRASPING_PRIMITIVES,
    ManipulationStep,
    ObjectNotFoundError,
    TargetResolver,
    predict_held_targets,
)
from motorium.utils.array_math import FloatArray, compute_norm

_MAX_ATTEMPT_COUNT = 3  # For each step, including the first attempt.
_MAX_COMMAND_COUNT = 30  # For each primitive: stowing the arms, driving, reaching and retargeting.
_RETARGET_TOLERANCE_M = 0.03  # Target displacement that interrupts a motion.
_FINAL_TOLERANCE_M = 0.015  # Target displacement that is corrected after a motion.
# TRACKING_ERROR is not retried, so that a stalled joint is not driven again.
_RETRYABLE_CODES = (ErrorCode.REFUSED, ErrorCode.STEP_FAILED)
_RECOVERABLE_CODES = (*_RETRYABLE_CODES, ErrorCode.NO_OBJECT)  # The robot may still move.
_RETARGETED_PRIMITIVES = (Primitive.REACH, *DELIVERY_PRIMITIVES)


# Yields instructions, and receives the final status of each, or None if it was superseded.
type _Coroutine = Generator[StepInstruction, MotionStatus | None, None]


class PlanExecutor:
    """Expands one goal into instructions, choosing each from the latest world state.

    Args:
        root_step: The requested step with its placement and its target, if it has any.
        trigger: The event that the goal responds to, whose person `look_at` turns toward.
        tilting_step: That of the previous goal.

    Attributes:
        world_state: The latest world state, which the caller keeps up to date.
        needs_world_state: Whether any step manipulates an object or aims at a target.
        step_names: The name of each step, or () if the goal is a single gesture or blend.
        tilting_step: The step whose object may be tilted, because its path has not completed.
        tempo: The effect of the robot's limits on the completed gestures.
        step_index: Index of the current step.
        step_description: Text that identifies the current step, or "" if there is none.

    Raises:
        RecordingError: A take that the steps depend on is damaged.
    """

    def __init__(
        self,
        memory: Memory,
        request: MotionRequest,
        root_step: PlanStep | None = None,
        trigger: ActionEvent | None = None,
        tilting_step: ManipulationStep | None = None,
    ) -> None:
        self.request, self._trigger = request, trigger
        is_taught = tilting_step and memory.is_object_action(tilting_step.step.name)
        self.tilting_step = tilting_step if is_taught else None
        name = request.blend[0].action
        self._paths = list(iter_step_paths(memory, root_step or PlanStep(name, request.object)))
        self._pickups: dict[str, tuple[ManipulationStep, FloatArray]] = {}  # With the position.
        self._initial_positions: dict[str, FloatArray] = {}
        self._manipulations = {
            index: ManipulationStep(memory, path[-1], self._initial_positions)
            for index, path in enumerate(self._paths)
            if memory.is_object_action(path[-1].name)
        }
        self._aiming_indices = {
            index for index, path in enumerate(self._paths) if memory.is_aiming_goal(path[-1].name)
        }
        self.world_state: WorldState | None = None
        has_targets = bool(self._manipulations or self._aiming_indices)
        self.needs_world_state = has_targets or bool(is_taught)
        self._is_single_motion = name not in memory.plans and not has_targets
        step_names = (str(path[-1]) for path in self._paths)
        self.step_names = () if self._is_single_motion else tuple(step_names)
        self.step_index = self._completed_step_count = 0
        self.step_description, self.tempo = "", UNCHANGED_TEMPO
        self._coroutine = self._execute_goal()
        self._instruction = StepInstruction(request)

    def compute_progress(self, command_progress: float) -> float:
        """Compute the completed fraction of the goal from that of the active command."""
        step_progress = 0.0 if self._instruction.targets else command_progress
        if self._is_single_motion:
            return step_progress
        step_count = len(self._paths) * self.request.repeat
        return (self._completed_step_count + step_progress) / step_count

    def advance(self, final_status: MotionStatus | None) -> StepInstruction | GoalResult:
        """Return the next instruction, or the result if the goal has ended.

        Args:
            final_status: That of the last instruction. None at first, or if `has_target_moved`.
        """
        if final_status and final_status.error_code is ErrorCode.OK:
            self.tempo = self.tempo.merge(final_status.tempo)
        try:
            self._instruction = self._coroutine.send(final_status)
        except StopIteration:
            return GoalResult(
                ErrorCode.OK, f"Performed {str(self.request)!r}. {self.tempo}".strip()
            )
        except MotoriumError as error:
            return GoalResult(get_error_code(error), self.format_step_message(str(error)))
        return self._instruction

    def format_step_message(self, message: str) -> str:
        """Prefix `message` with the current step, if there is one."""
        return f"At {self.step_description}: {message}" if self.step_description else message

    def are_targets_detected(self) -> bool:
        """Return whether the world state has every object and person that the steps name."""
        try:
            state = self._get_world_state()
            for step in self._manipulations.values():
                step.check_objects(state)
            for index in self._aiming_indices:
                resolve_aim_target(self._paths[index][-1].object_name, state, self._trigger)
        except ObjectNotFoundError:
            return False
        return True

    def has_target_moved(self, tolerance_m: float = _RETARGET_TOLERANCE_M) -> bool:
        """Return whether the last instruction's target has moved or is no longer detected."""
        if not self._instruction.target_resolver:
            return False
        try:
            position = self._instruction.target_resolver(self._get_world_state())
        except ObjectNotFoundError:
            return True
        return bool(compute_norm(position - self._instruction.targets[0].position) > tolerance_m)

    def _execute_goal(self) -> _Coroutine:
        """Execute the steps. After a failure, put back each object that they have picked up."""
        if self.tilting_step:
            yield from self._level_tilted_object(self.tilting_step)
        if self._is_single_motion:
            check_status((yield StepInstruction(self.request)))
            return
        try:
            yield from self._execute_steps()
        except MotoriumError as error:
            yield from self._return_objects(get_error_code(error), str(error))

    def _level_tilted_object(self, step: ManipulationStep) -> _Coroutine:
        """Turn the object upright that an earlier goal has left in the middle of a pour."""
        state = self._get_world_state()
        try:
            if step.object_name in state.held_objects:
                position = step.get_object_position(state)
                yield from self._execute_primitive(step, Primitive.CARRY, lambda _: position)
            self.tilting_step = None
        except StepFailedError as error:
            if error.code not in _RETRYABLE_CODES:  # A refusal must not block every later goal.
                raise

    def _return_objects(self, code: ErrorCode, message: str) -> _Coroutine:
        """Put back what this goal has picked up, if the robot may move. Then raise the failure."""
        for name, (step, position) in self._pickups.items():
            held_objects = self.world_state.held_objects if self.world_state else ()
            if code not in _RECOVERABLE_CODES or name not in held_objects:
                continue
            try:
                for primitive, resolve_target in step.list_return_primitives(position):
                    yield from self._execute_primitive(step, primitive, resolve_target)
                    self.tilting_step = None
                message += f" Object {name!r} was put back."
            except MotoriumError as error:
                message += f" Putting {name!r} back failed too: {error}"
                if get_error_code(error) not in _RECOVERABLE_CODES:
                    code = get_error_code(error)
        raise StepFailedError(code, message)

    def _execute_steps(self) -> _Coroutine:
        step_count = len(self._paths)
        for repetition in range(self.request.repeat):
            if self._manipulations:
                yield from self._check_feasibility()
            index = 0
            while index < step_count:
                self.step_index = index
                self._completed_step_count = repetition * step_count + index
                path = " > ".join(map(str, self._paths[index][1:] or self._paths[index]))
                self.step_description = f"step {index + 1} of {step_count} ({path})"
                step = self._paths[index][-1]
                if index in self._aiming_indices:
                    yield from self._execute_primitive(
                        step, Primitive.AIM, self._resolve_aim_target
                    )
                elif index not in self._manipulations:
                    check_status((yield StepInstruction(self._build_request(step))))
                elif count := count_satisfied_steps(
                    self._manipulations, index, self._get_world_state()
                ):
                    index += count - 1
                else:
                    yield from self._execute_manipulation(index)
                index += 1

    def _check_feasibility(self) -> _Coroutine:
        """Check before any motion that every object is detected and every target is attainable."""
        self.step_description = ""
        state = self._get_world_state()
        if state.unavailable_reason:
            raise StepFailedError(ErrorCode.REFUSED, state.unavailable_reason)
        for step in self._manipulations.values():
            self._initial_positions[step.object_name] = step.get_object_position(state)
        steps = list(self._manipulations.values())
        if targets := list_feasibility_targets(steps, state, 0 in self._manipulations):
            request = self._build_request(steps[0].step)
            check_status((yield StepInstruction(request, tuple(targets))))

    def _execute_manipulation(self, index: int) -> _Coroutine:
        """Execute the primitives of a step, and retry until its stop conditions hold."""
        step = self._manipulations[index]
        next_step = self._manipulations.get(index + 1, step)
        # The base stops where the hand that the next step uses can reach.
        approach_step = next_step if next_step.object_name == step.object_name else step
        for _ in range(_MAX_ATTEMPT_COUNT):
            try:
                for primitive, resolve_target in step.iter_primitives(self._get_world_state):
                    if primitive is Primitive.GRASP:
                        position = resolve_target(self._get_world_state())
                        self._pickups[step.object_name] = step, position
                    elif primitive is Primitive.FOLLOW_PATH:
                        self.tilting_step = step
                    is_approach = step.is_base_motion_only and primitive is Primitive.APPROACH
                    commanded = approach_step if is_approach else step
                    yield from self._execute_primitive(commanded, primitive, resolve_target)
                    self.tilting_step = None
            except StepFailedError as error:
                if error.code not in _RETRYABLE_CODES:
                    raise
                reason = error.message
            else:
                # The base pose is chosen by actual reachability, which "in_reach" only estimates.
                if step.is_base_motion_only:
                    return
                if not (unmet := step.find_unmet_conditions(self._get_world_state())):
                    return
                reason = f"Unmet stop conditions for {step.object_name!r}: {', '.join(unmet)}."
        raise StepFailedError(ErrorCode.STEP_FAILED, f"Failed {_MAX_ATTEMPT_COUNT} times. {reason}")

    def _execute_primitive(
        self,
        step: ManipulationStep | PlanStep,
        primitive: Primitive,
        resolve_target: TargetResolver,
    ) -> _Coroutine:
        """Repeat a command while its status is interim, and once more if its target has drifted."""
        request = self._build_request(step if isinstance(step, PlanStep) else step.step)
        resolver = resolve_target if primitive in _RETARGETED_PRIMITIVES else None
        was_corrected = primitive is Primitive.FOLLOW_PATH  # Never pour twice.
        for _ in range(_MAX_COMMAND_COUNT):
            state = self._get_world_state()
            targets = self._build_targets(step, primitive, resolve_target(state), state)
            status = yield StepInstruction(request, targets, resolver)
            if status and not check_status(status).interim:
                if was_corrected or not self.has_target_moved(_FINAL_TOLERANCE_M):
                    return
                was_corrected = True
        raise StepFailedError(
            ErrorCode.STEP_FAILED,
            f"{primitive.name} for {step.object_name!r} did not complete within"
            f" {_MAX_COMMAND_COUNT} commands; it is replanned when its target moves over"
            f" {_RETARGET_TOLERANCE_M} m.",
        )

    def _build_targets(
        self,
        step: ManipulationStep | PlanStep,
        primitive: Primitive,
        position: FloatArray,
        state: WorldState,
    ) -> tuple[ManipulationTarget, ...]:
        """Build a command's target and, before a grasp, those of the object until its release."""
        if isinstance(step, PlanStep):
            return (ManipulationTarget(primitive, step.object_name, position, state),)
        targets = [step.build_target(primitive, position, state)]
        if primitive in GRASPING_PRIMITIVES and step.object_name not in state.held_objects:
            later_steps = (
                later for i, later in self._manipulations.items() if i >= self.step_index
            )
            targets += predict_held_targets(later_steps, step.object_name, state)
        return tuple(targets)

    def _resolve_aim_target(self, state: WorldState) -> FloatArray:
        target = self._paths[self.step_index][-1].object_name
        return resolve_aim_target(target, state, self._trigger)

    def _build_request(self, step: PlanStep) -> MotionRequest:
        pose_name = step.object_name if step.name == HOME else ""
        return replace(self.request, blend=(Share(step.name),), repeat=1, object=pose_name)

    def _get_world_state(self) -> WorldState:
        if self.world_state is None:
            raise ObjectNotFoundError()
        return self.world_state
