"""The states of the motion executor, and the legal transitions between them."""

import logging
from enum import Enum, auto

LOGGER = logging.getLogger(__name__)


class ExecutionState(Enum):
    """What the executor is doing. In the last three states, a new command may be pending."""

    IDLE = auto()
    PLANNING = auto()  # A command is waiting for its plan, or for the robot to be ready.
    AUXILIARY = auto()  # The base or a gripper is active, and the joints are at rest.
    EXECUTING = auto()  # A planned trajectory is running.
    WAITING = auto()  # A planned trajectory is paused on its path, until a person leaves.
    SERVOING = auto()  # Live mirroring.
    DECELERATING = auto()  # A smooth stop along the path, after preemption.
    BRAKING = auto()  # The fastest stop along the path.
    TRACKING_FAULT = auto()  # The fastest stop from the measured state, off the path.


_State = ExecutionState
_AT_REST = {_State.IDLE, _State.PLANNING}
PLANNED_PATH_STATES = {_State.EXECUTING, _State.WAITING}
STOPPING_STATES = {_State.DECELERATING, _State.BRAKING, _State.TRACKING_FAULT}

# A stop can only escalate. A pending plan may be blended into a stop that is still on its path.
LEGAL_TRANSITIONS = {
    _State.IDLE: {_State.PLANNING, _State.SERVOING},
    _State.PLANNING: {_State.IDLE, _State.EXECUTING, _State.AUXILIARY},
    _State.AUXILIARY: {_State.IDLE},
    _State.EXECUTING: {*_AT_REST, _State.WAITING, *STOPPING_STATES},
    _State.WAITING: {*_AT_REST, _State.EXECUTING, *STOPPING_STATES},
    _State.SERVOING: {_State.IDLE, *STOPPING_STATES},
    _State.DECELERATING: {*_AT_REST, _State.EXECUTING, _State.BRAKING, _State.TRACKING_FAULT},
    _State.BRAKING: {*_AT_REST, _State.EXECUTING, _State.TRACKING_FAULT},
    _State.TRACKING_FAULT: _AT_REST,
}


class ExecutionStateMachine:
    """Holds the current `state`, which only `transition_to` changes."""

    def __init__(self) -> None:
        self.state = ExecutionState.IDLE

    def can_transition_to(self, state: ExecutionState) -> bool:
        """Return whether LEGAL_TRANSITIONS leads from the current state to `state`."""
        return state in LEGAL_TRANSITIONS[self.state]

    def transition_to(self, state: ExecutionState, reason: str) -> None:
        """Enter `state` and log `reason` at debug level. Do nothing if it is the current state.

        Raises:
            RuntimeError: The transition is illegal, which is a programming error.
        """
        if state is self.state:
            return
        if not self.can_transition_to(state):
            raise RuntimeError(f"Illegal transition {self.state.name} -> {state.name}: {reason}")
        LOGGER.debug("Execution state %s -> %s: %s", self.state.name, state.name, reason)
        self.state = state
