"""Perception messages, from the trackers to sequencing."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from motorium.utils.array_math import FloatArray

TENTATIVE_KIND = "tentative"  # Of an event that passes only from recognition to sequencing.


@dataclass(frozen=True)
class InputConvention:
    """The conventions by which a tracker's data was interpreted.

    Attributes:
        layout: The layout's name, or empty if the joints have Motorium's names.
        axes: The directions of the tracker's x, y and z axes. Empty if TF defines them.
        frame: The TF frame into which the skeleton was transformed, if any.
        time_source: Where the times were read, for error messages.
    """

    layout: str = ""
    axes: str = "away left up"
    unit: str = "m"
    frame: str = ""
    time_source: str = "the stamps"


@dataclass(frozen=True, eq=False)
class Skeleton:
    """One person in one frame, with the tracker's joint names.

    Attributes:
        positions: In meters, shape (joint_count, 3).
        sensor_origin: The origin of the tracker's frame after the transform by TF, in meters.
    """

    stamp: float
    joint_names: tuple[str, ...]
    positions: FloatArray
    person_id: str = ""
    input_convention: InputConvention = InputConvention()
    sensor_origin: FloatArray | float = 0.0


@dataclass(frozen=True)
class RejectedObject:
    """A detection that cannot be read or placed in the scene. `reason` is a sentence."""

    name: str
    reason: str


@dataclass(frozen=True, eq=False)
class Objects:
    """Named objects at one time.

    Attributes:
        positions: The centers in meters, shape (object_count, 3).
        sizes: Of the axis-aligned bounding boxes in meters, shape (object_count, 3). An unknown
            size is zero.
        lifetimes: Empty, or the seconds for which each detection is valid. Zero is unlimited.
        deleted_names: The objects that the detector has deleted.
        rejections: The detections that must not enter the robot's scene, whether in `names` or not.
        rotations: Empty, or the matrices from each object's own frame, shape (object_count, 3, 3).
            An unknown one is NaN.
    """

    stamp: float
    names: tuple[str, ...]
    positions: FloatArray
    sizes: FloatArray
    lifetimes: FloatArray = field(default_factory=lambda: np.empty(0))
    deleted_names: tuple[str, ...] = ()
    rejections: tuple[RejectedObject, ...] = ()
    rotations: FloatArray = field(default_factory=lambda: np.empty((0, 3, 3)))

    @property
    def places(self) -> dict[str, FloatArray]:
        """The positions by object name."""
        return dict(zip(self.names, self.positions, strict=True))

    @property
    def padded_rotations(self) -> FloatArray:
        """`rotations` with one matrix for each name, also if none is known."""
        missing_count = len(self.names) - len(self.rotations)
        if missing_count <= 0:
            return self.rotations
        return np.concatenate([self.rotations, np.full((missing_count, 3, 3), np.nan)])

    def get_rotation(self, name: str) -> FloatArray:
        """Return the rotation matrix of the object `name`, which is NaN if it is unknown."""
        return self.padded_rotations[self.names.index(name)]

    def merge(self, other: "Objects") -> "Objects":
        """Return these objects and those of `other`, which replace any of the same name."""
        rows = {name: row for row, name in enumerate(self.names + other.names)}
        indices = list(rows.values())
        return Objects(
            other.stamp,
            tuple(rows),
            np.concatenate([self.positions, other.positions])[indices],
            np.concatenate([self.sizes, other.sizes])[indices],
            rotations=np.concatenate([self.padded_rotations, other.padded_rotations])[indices],
        )

    def transform(self, rotation: FloatArray, origin: FloatArray | float = 0.0) -> "Objects":
        """Transform to another frame. Each size becomes that of the axis-aligned bounding box."""
        with np.errstate(invalid="ignore", over="ignore"):
            positions, sizes = self.positions @ rotation.T + origin, self.sizes @ abs(rotation).T
        return replace(self, positions=positions, sizes=sizes, rotations=rotation @ self.rotations)


NO_OBJECTS = Objects(0.0, (), np.empty((0, 3)), np.empty((0, 3)))


@dataclass(frozen=True, eq=False)
class Observation:
    """One person in one frame.

    Attributes:
        stamp: Seconds on the tracker's clock.
        points: Joint positions in meters, shape (len(Joint), 3), NaN where not visible.
        restart: The earlier observations of this person, and of the selected person if this is
            that one, belong to another stream.
        objects: The latest detections, in the same coordinate frame as `points`.
        hip_centred: Objects were provided, but the skeleton's position among them is unknown.
        selected: This is the one person whom teaching and mirroring follow.
        position: (x, y, z) of the chest in meters, before tilt correction. Empty if unknown.
        placed: `position` is in the robot's scene frame, not in the sensor's.
    """

    stamp: float
    points: FloatArray
    restart: bool = False
    objects: Objects = NO_OBJECTS
    hip_centred: bool = False
    person_id: str = ""
    selected: bool = True
    position: tuple[float, ...] = ()
    placed: bool = False

    def restarts_person(self, previous: "Observation") -> bool:
        """Return `restart`, unless it only means that the person of `previous` is now selected."""
        return self.restart and (previous.selected or not self.selected)


@dataclass(frozen=True, eq=False)
class People:
    """Every tracked person who is placed in the robot's scene.

    Attributes:
        stamp: The capture time of the newest frame, in seconds on the tracker's clock.
        points: Joint positions in meters in the scene frame, shape (person_count, len(Joint), 3),
            NaN where not visible.
        unplaced_reason: Why a tracked person is missing from this message. Empty if none is.
    """

    stamp: float
    person_ids: tuple[str, ...]
    points: FloatArray
    unplaced_reason: str = ""


@dataclass(frozen=True)
class Place:
    """An offset in meters from the object `anchor`, in the actor's frame. No anchor means unset."""

    anchor: str = ""
    ahead: float = 0.0
    left: float = 0.0
    up: float = 0.0

    @property
    def offset(self) -> FloatArray:
        """The vector (ahead, left, up)."""
        return np.array([self.ahead, self.left, self.up])


NO_PLACEMENT = Place()


@dataclass(frozen=True)
class ActionEvent:
    """One action, routine or task detected in a stream.

    Attributes:
        announced: The stamp of the last frame used for the detection.
        object: The manipulated object, if any.
        place: Where that object was placed.
        target: The object on which it was used, such as the cup that was poured into.
        position: (x, y, z) of the person's chest in meters, or empty if it is unknown.
        placed: `position` is in the robot's scene frame, not in the sensor's.
    """

    action: str
    start: float
    end: float
    announced: float
    confidence: float
    kind: str = "action"
    object: str = ""
    place: Place = NO_PLACEMENT
    target: str = ""
    person_id: str = ""
    position: tuple[float, ...] = ()
    placed: bool = False

    @property
    def is_tentative(self) -> bool:
        """Whether the gesture is too doubtful to be reported, and counts only within a routine."""
        return self.kind == TENTATIVE_KIND

    def attribute_to(self, source: "Observation | ActionEvent") -> Self:
        """Return a copy with the person and the position of `source`."""
        return replace(
            self, person_id=source.person_id, position=source.position, placed=source.placed
        )

    def __str__(self) -> str:
        interval = f"from {self.start:.2f} to {self.end:.2f} s"
        label = self.action if self.kind == "action" else f"the {self.kind} {self.action}"
        label += f" with {self.object}" if self.object else ""
        label += f" on {self.target}" if self.target else ""
        label += f" by person {self.person_id}" if self.person_id else ""
        return f"{label} {interval} (confidence {self.confidence:.2f})"


@dataclass(frozen=True, eq=False)
class EventExplanation:
    """A recent gesture event, with its motion and the reason for the match.

    Attributes:
        times: Seconds on the tracker's clock, shape (frame_count,).
        points: Joint positions in meters, shape (frame_count, len(Joint), 3).
        take: The 1-based number of the action's take that matched best. Zero if unknown.
        limbs: The keys of `LIMB_SEGMENTS` that decided the match, the most decisive first.
    """

    event: ActionEvent
    times: FloatArray
    points: FloatArray
    take: int = 0
    limbs: tuple[str, ...] = ()


@dataclass(frozen=True)
class Candidate:
    """A hypothesis for the action in progress."""

    action: str
    confidence: float


@dataclass(frozen=True)
class ActionGuess:
    """The estimate of one person's current action, complete or not. `action` may be empty."""

    stamp: float
    action: str = ""
    confidence: float = 0.0
    candidates: tuple[Candidate, ...] = ()
    person_id: str = ""
    position: tuple[float, ...] = ()

    @property
    def top_confidence(self) -> float:
        """The confidence of the first candidate, or zero if there is none."""
        return self.candidates[0].confidence if self.candidates else 0.0

    @classmethod
    def from_confidences(cls, stamp: float, confidences: Mapping[str, float]) -> Self:
        """Rank the actions, and select the first if its confidence is at least 0.5."""
        ranking = sorted(confidences, key=lambda action: -confidences[action])
        candidates = tuple(Candidate(action, confidences[action]) for action in ranking)
        if candidates and candidates[0].confidence >= 0.5:
            return cls(stamp, candidates[0].action, candidates[0].confidence, candidates)
        return cls(stamp, candidates=candidates)


@dataclass(frozen=True)
class RecognitionUpdate:
    """One person's events finalized by `stamp`, if any, and whether their stream has ended."""

    stamp: float
    events: tuple[ActionEvent, ...] = ()
    end_of_stream: bool = False
    person_id: str = ""

    @property
    def confirmed_events(self) -> tuple[ActionEvent, ...]:
        """The events that are not tentative. Only these are published and responded to."""
        return tuple(event for event in self.events if not event.is_tentative)


@dataclass(frozen=True)
class Expectation:
    """The predicted next `step` of the routine or task `name`. Empty if none is in progress."""

    kind: str = ""
    name: str = ""
    step: str = ""
    object: str = ""
    confidence: float = 0.0
    seen: tuple[str, ...] = ()
    remaining: tuple[str, ...] = ()


@dataclass(frozen=True)
class EnvironmentState:
    """A named boolean state of the environment, such as an open door."""

    name: str
    active: bool
