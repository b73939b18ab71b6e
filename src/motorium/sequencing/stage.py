"""The sequencing stage: from events and goals to motion commands."""

import math
from typing import ClassVar

from motorium.errors import MotionError
from motorium.memory import Memory, ResponseRule
from motorium.messages import (
    ActionEvent,
    EnvironmentState,
    Expectation,
    GateState,
    MotionRequest,
    MotionStatus,
    RecognitionUpdate,
    WorldState,
)
from motorium.messages.signals import PendingAction, Readiness, TeachingState
from motorium.parameters.timeouts import GATE_STATE_TIMEOUT_S, HEARTBEAT_PERIOD_S, MAX_EVENT_LAG_S
from motorium.sequencing.execution.goal_arbiter import ArbiterOutput, GoalArbiter
from motorium.sequencing.group_plan_recognizer import GroupPlanRecognizer
from motorium.sequencing.response_selector import ResponseSelector
from motorium.utils.staleness import LagEstimator, SuspensionDetector

type PerceptionInput = RecognitionUpdate | PendingAction | EnvironmentState
type SequencingInput = PerceptionInput | TeachingState | WorldState | MotionStatus | GateState
type SequencingOutput = ArbiterOutput | ActionEvent | Expectation | Readiness

_MAX_TICK_GAP_S = 3.0  # A longer gap means a suspended process.
_DRAIN_DURATION_S = 3.5  # DDS then delivers its buffered messages within this time.


class SequencingStage:
    """Recognizes routines and tasks, and submits the goals that they trigger to the arbiter.

    Attributes:
        is_input_stale: Whether the last recognition update was too late to move the robot.
    """

    TICK_PERIOD_S: ClassVar[float] = HEARTBEAT_PERIOD_S

    def __init__(self, arbiter: GoalArbiter, recognizer_name: str = "") -> None:
        self.arbiter, self._recognizer_name = arbiter, recognizer_name
        self.is_input_stale = False
        self._plan_recognizer = GroupPlanRecognizer(arbiter.memory, recognizer_name)
        self._response_selector = ResponseSelector()
        self._lag_estimator = LagEstimator(MAX_EVENT_LAG_S)
        self._suspension = SuspensionDetector(_MAX_TICK_GAP_S, _DRAIN_DURATION_S)
        self._gate_state: GateState | None = None
        self._gate_receipt_time = -math.inf
        self._is_translation_connected = True
        self._readiness: Readiness | None = None

    def set_parameters(self, *, imitate: bool, follow: bool, mirror: bool) -> None:
        """Set the live parameters, which `config/nodes.yaml` describes."""
        self.arbiter.imitation_enabled = imitate
        self.arbiter.following_enabled = follow
        self.arbiter.mirroring_enabled = mirror

    def set_memory(self, memory: Memory) -> None:
        """Switch to another revision, which discards any partly observed routine or task."""
        if memory is not self.arbiter.memory:
            self.arbiter.memory = memory
            self._plan_recognizer = GroupPlanRecognizer(memory, self._recognizer_name)

    def set_translation_connected(self, is_connected: bool) -> None:
        """Record whether translation receives commands. One sent before discovery is lost."""
        self._is_translation_connected = is_connected

    def get_connection_error(self, now: float) -> str:
        """Return a message naming the later stage that a command would not reach, or ""."""
        if now - self._gate_receipt_time > GATE_STATE_TIMEOUT_S:
            return f"trajectory_generation sent no gate state for {GATE_STATE_TIMEOUT_S:g} s."
        return "" if self._is_translation_connected else "cerebellum_translation is not running."

    def handle(self, message: SequencingInput, now: float) -> list[SequencingOutput]:
        """Process one input message."""
        match message:
            case RecognitionUpdate():
                return self.on_recognition_update(message, now)
            case PendingAction(action):
                return [*self.arbiter.preplan_reaction(action, self._find_response(action))]
            case EnvironmentState():
                return self.on_environment_state(message, now)
            case WorldState():
                return [*self.arbiter.on_world_state(message, now)]
            case MotionStatus():
                return [*self.arbiter.on_status(message, now)]
            case GateState():
                has_changed = message != self._gate_state
                self._gate_state, self._gate_receipt_time = message, now
                return self.tick(now) if has_changed else []
            case TeachingState(is_active):
                self.arbiter.is_paused = is_active
                return []

    def tick(self, now: float) -> list[SequencingOutput]:
        """Return the heartbeat, the outputs that are due, and the readiness if it changed."""
        self._suspension.record_tick(now)
        outputs: list[SequencingOutput] = [self.arbiter.heartbeat, *self.arbiter.advance(now)]
        readiness = Readiness(False)
        if self._gate_state and not self.get_connection_error(now):
            outputs += self.arbiter.on_gate_state(self._gate_state, now)
            readiness = Readiness(self._gate_state.robot_present)
        if readiness != self._readiness:
            self._readiness = readiness
            outputs.append(readiness)
        return outputs

    def submit_goal(self, request: MotionRequest, now: float) -> list[SequencingOutput]:
        """Start a user's goal, or raise MotionError if it may have waited through a suspension."""
        if self._suspension.is_recently_suspended(now):
            raise MotionError("The goal may be stale: the node was suspended. Send it again.")
        return [*self.arbiter.submit_goal(request, now)]

    def on_recognition_update(
        self, update: RecognitionUpdate, now: float
    ) -> list[SequencingOutput]:
        """Advance plan recognition, and respond to the events unless they are stale."""
        previous = self._plan_recognizer.expectations
        plan_events = self._plan_recognizer.process_update(update)
        changed = [item for item in self._plan_recognizer.expectations if item not in previous]
        outputs: list[SequencingOutput] = [*plan_events, *changed]
        self.is_input_stale = self._lag_estimator.update_staleness(update.stamp, now)
        if self.is_input_stale or self._suspension.is_recently_suspended(now):
            return outputs
        for event in (*update.confirmed_events, *plan_events):
            if response := self._find_response(event.action, event.confidence):
                if self._response_selector.start_cooldown(response, now, event.announced):
                    outputs += self.arbiter.on_response(response, now, event)
            elif not self._find_response(event.action):  # A rejected trigger is not imitated.
                outputs += self.arbiter.on_event(event, now)
        return outputs

    def on_environment_state(self, state: EnvironmentState, now: float) -> list[SequencingOutput]:
        """Record `state`, and queue the response that it triggers unless it may be stale."""
        rules = self.arbiter.memory.responses.values()
        response = self._response_selector.on_environment_state(state, rules)
        if not response or self._suspension.is_recently_suspended(now):
            return []
        is_due = self._response_selector.start_cooldown(response, now)
        return [*self.arbiter.on_response(response, now)] if is_due else []

    def _find_response(self, action: str, confidence: float = 1.0) -> ResponseRule | None:
        rules = self.arbiter.memory.responses.values()
        return self._response_selector.find_response(action, rules, confidence) if action else None
