"""Commands from sequencing through translation to generation, and their status."""

from dataclasses import dataclass, field
from enum import IntEnum
from typing import Self

import numpy as np

from motorium.errors import MotoriumError, UnknownActionError
from motorium.messages.robot import Grip, WorldState
from motorium.messages.tempo_report import UNCHANGED_TEMPO, TempoReport
from motorium.utils.array_math import FloatArray


@dataclass(frozen=True)
class Ticket:
    """The ID of a command. It is invalid once its goal is revoked or the gate's epoch changes.

    A `tentative` command is speculative: it is planned, but not executed, and gets no status.
    """

    goal: int
    step: int
    epoch: int
    tentative: bool = False


@dataclass(frozen=True)
class Share:
    """One action of a blend, with its weight."""

    action: str
    share: float = 1.0


@dataclass(frozen=True)
class MotionRequest:
    """The actions to perform and their options, as parsed by `sequencing.request_parser`.

    Attributes:
        blend: One or more actions, whose weights sum to 1.
        speed: A factor on the demonstrated speed, as far as the limits allow.
        mirror: Swap the left and right sides of the body.
        object: The object to manipulate, instead of the demonstrated one.
        keep_tempo: Where the limits bind, shrink a gesture instead of slowing it.
        amplitude: A factor on a gesture's displacement from its first pose.
    """

    blend: tuple[Share, ...]
    speed: float = 1.0
    repeat: int = 1
    mirror: bool = False
    object: str = ""
    keep_tempo: bool = False
    amplitude: float = 1.0

    def __str__(self) -> str:
        if len(self.blend) == 1:
            return self.blend[0].action
        return ", ".join(f"{component.action} {component.share:.2g}" for component in self.blend)


class ManipulationPrimitive(IntEnum):
    """One phase of an action with an object."""

    CHECK_REACHABILITY = 0  # Moves nothing.
    APPROACH = 1
    REACH = 2
    GRASP = 3
    CARRY = 4
    PLACE = 5
    RELEASE = 6
    RETRACT = 7
    DEPART = 8
    FOLLOW_PATH = 9  # Moves the held object along an `ObjectPath`.
    BRING = 10  # As CARRY, but the object may tilt to get there, as a cup does to the mouth.
    AIM = 20  # The target of a built-in goal.


@dataclass(frozen=True, eq=False)
class ObjectPath:
    """A held object's motion relative to the object `target`, as in pouring, stirring or wiping.

    Vectors are in the demonstrator's axes (ahead, left, up), and lengths are in meters.

    Attributes:
        times: Seconds from the start, shape (sample_count,).
        offsets: From the target's center to the held object's, shape (sample_count, 3).
        up_axes: The held object's unit up axis, shape (sample_count, 3). Vertical if unknown.
        held_size, target_size: The sizes at rest, shape (3,). Zero if unknown.
        lowered_side: The unit vector, in the held object's own frame, that the largest tilt
            lowers, such as a spout's side. Zero if the object has no orientation.
    """

    target: str
    times: FloatArray
    offsets: FloatArray
    up_axes: FloatArray
    held_size: FloatArray = field(default_factory=lambda: np.zeros(3))
    target_size: FloatArray = field(default_factory=lambda: np.zeros(3))
    lowered_side: FloatArray = field(default_factory=lambda: np.zeros(3))


NO_OBJECT_PATH = ObjectPath("", np.empty(0), np.empty((0, 3)), np.empty((0, 3)))


@dataclass(frozen=True, eq=False)
class ManipulationTarget:
    """A primitive with its target `position` (3,) in the scene frame, and the current state.

    Attributes:
        path: For FOLLOW_PATH, whose `position` is the center of the object `path.target`.
    """

    primitive: ManipulationPrimitive
    object: str
    position: FloatArray
    world_state: WorldState
    path: ObjectPath = NO_OBJECT_PATH


@dataclass(frozen=True)
class MotionCommand:
    """Sequencing's request for a motion. With an object, its first target is the one to attain.

    The others are where that object goes later, which the grasp must allow.
    """

    ticket: Ticket
    request: MotionRequest
    targets: tuple[ManipulationTarget, ...] = ()


@dataclass(frozen=True, eq=False)
class JointPath:
    """One retargeted take: `times` (samples,) in s and `positions` (samples, joints) in rad."""

    times: FloatArray
    positions: FloatArray


@dataclass(frozen=True, eq=False)
class JointTarget:
    """The person's current pose in rad. `restart` marks another person, or a gap in tracking."""

    joint_names: tuple[str, ...]
    positions: FloatArray
    restart: bool = False
    grips: tuple[Grip, ...] = ()  # For each hand that the tracker shows to be open or closed.


@dataclass(frozen=True, eq=False)
class RetargetedAction:
    """An action in the robot's joint space.

    Attributes:
        cache_key: A hash of the takes, the profile and the settings. Empty for a path to an
            object, which is used once and starts from the robot's current pose.
        joint_names: Only the joints that the action involves.
        takes: The most typical first.
        grip_times: Seconds into the first take at which each of `grips` opens or closes a hand.
    """

    cache_key: str
    joint_names: tuple[str, ...]
    takes: tuple[JointPath, ...]
    grip_times: tuple[float, ...] = ()
    grips: tuple[Grip, ...] = ()


@dataclass(frozen=True, eq=False)
class MotionSpec:
    """Translation's result for a command. At most one of `actions`, `route` and `grips` is set.

    If none is, the command requires no motion and succeeds at once.

    Attributes:
        actions: One for each component of the request's blend.
        route: Base waypoints (x, y, heading) in the scene frame, shape (pose_count, 3).
        grips: One grasp or release command.
        interim: This is an intermediate motion, after which the command must be sent again.
        handled_object: The object that the robot may touch.
        support_objects: The objects on which a held object is put down.
    """

    ticket: Ticket
    request: MotionRequest
    actions: tuple[RetargetedAction, ...] = ()
    route: FloatArray = field(default_factory=lambda: np.empty((0, 3)))
    grips: tuple[Grip, ...] = ()
    interim: bool = False
    handled_object: str = ""
    support_objects: tuple[str, ...] = ()

    @property
    def duration(self) -> float:
        """The duration in seconds of the longest action's typical take."""
        typical_takes = (action.takes[0] for action in self.actions)
        return max(float(take.times[-1] - take.times[0]) for take in typical_takes)


class ErrorCode(IntEnum):
    """The result code of a command."""

    OK = 0
    UNKNOWN_ACTION = 1
    DISABLED = 2
    NO_JOINT_STATES = 3
    REFUSED = 4
    STOPPED = 5
    CANCELLED = 6
    PREEMPTED = 7
    TRACKING_ERROR = 8
    TIMEOUT = 9
    NO_OBJECT = 10
    STEP_FAILED = 11
    BLOCKED = 12

    @classmethod
    def from_error(cls, error: MotoriumError) -> Self:
        """Return the code for a command that was rejected with `error`."""
        return cls.UNKNOWN_ACTION if isinstance(error, UnknownActionError) else cls.REFUSED


@dataclass(frozen=True)
class MotionStatus:
    """The progress or result of a command. Each command gets exactly one status that is `done`.

    Until then, if there are several `steps`, `message` names the current one and `step` is its
    index. While the robot waits for a person, `message` names that person instead. `translating`
    answers a retransmitted command that translation has not yet passed on to generation.
    """

    ticket: Ticket
    action: str
    progress: float = 0.0
    done: bool = False
    error_code: ErrorCode = ErrorCode.OK
    message: str = ""
    interim: bool = False
    steps: tuple[str, ...] = ()
    step: int = 0
    translating: bool = False
    tempo: TempoReport = UNCHANGED_TEMPO

    @classmethod
    def create_final(
        cls, command: MotionCommand | MotionSpec, error_code: ErrorCode, message: str
    ) -> Self:
        """Create the status that ends `command`."""
        interim = isinstance(command, MotionSpec) and command.interim
        action, progress = str(command.request), float(error_code is ErrorCode.OK)
        return cls(command.ticket, action, progress, True, error_code, message, interim)


@dataclass(frozen=True)
class Heartbeat:
    """Sequencing's liveness signal. No goal up to and including `last_revoked_goal` may run.

    Attributes:
        preempted: A newer goal replaces that one, so the robot decelerates smoothly, not at once.
        follow_enabled: No goal is active, and live mirroring is allowed.
        mirror: Live mirroring swaps the left and right sides of the body.
        needs_world_state: The active goal needs it, even if no object has been detected.
    """

    last_revoked_goal: int
    preempted: bool = False
    follow_enabled: bool = False
    mirror: bool = False
    needs_world_state: bool = False
