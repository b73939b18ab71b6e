"""Association of detections with object instances, so that two chairs are two objects."""

import math
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import count

import numpy as np

from motorium.messages import Objects
from motorium.scene.object_buffer import MIN_IDENTITY_OVERLAP, normalize_object_name
from motorium.scene.obstacles import is_furniture, is_same_box
from motorium.scene.scene_snapshot import FurnitureBox, SceneSnapshot
from motorium.utils.array_math import FloatArray

type DetectorId = tuple[str, int]  # A marker's namespace and ID, or a detection's ID and zero.

_INSTANCE_NUMBER = re.compile(r"#\d+$")
_MIN_STREAK = 3  # An instance that was in this many consecutive messages is being tracked.
_MAX_STEP_M = 0.15  # Of a carried object between two messages.
_MAX_INSTANCE_COUNT = 2000  # Bounds memory. The least recently detected instance is evicted.


@dataclass(frozen=True, eq=False)
class Detection:
    """One box of a detector's message, in meters.

    Attributes:
        detector_id: Identifies the instance across messages, if the detector provides that.
        min_overlap: The intersection over union from which a detection without a known ID is an
            earlier instance of its class. At zero, the nearest instance matches at any distance.
        lifetime_s: Zero is unlimited.
        error: Why the detection is unusable, as a clause. Empty if it is usable.
        rotation: The matrix from the object's own frame, if the detector gives one.
    """

    class_name: str
    position: FloatArray
    size: FloatArray
    frame_id: str = ""
    detector_id: DetectorId | None = None
    min_overlap: float = 0.0
    lifetime_s: float = 0.0
    error: str = ""
    rotation: FloatArray | None = None

    def transform(self, rotation: FloatArray, translation: FloatArray | float) -> "Detection":
        """Transform to another frame. The size becomes that of the axis-aligned bounding box."""
        return replace(
            self,
            position=rotation @ self.position + translation,
            size=np.abs(rotation) @ self.size,
            rotation=None if self.rotation is None else rotation @ self.rotation,
        )


class InstanceTracker:
    """Names the first instance of a class by the class, and further ones `class#2` and so on."""

    def __init__(self) -> None:
        self._instances: dict[str, Detection] = {}
        self._streaks: dict[str, int] = {}  # In how many consecutive messages each was detected.

    def create_snapshot(self) -> SceneSnapshot:
        """Return the furniture, which stays in the scene although it is not detected again."""
        return SceneSnapshot(
            {
                name: FurnitureBox(box.position.tolist(), box.size.tolist(), box.lifetime_s)
                for name, box in self._instances.items()
                if not box.error and is_furniture(box.size)
            }
        )

    def restore_snapshot(self, snapshot: SceneSnapshot) -> None:
        """Add the furniture of an earlier process, so that no other instance takes its names."""
        for name, (position, size, _) in snapshot.furniture.items():
            self._instances[name] = Detection(
                remove_instance_number(name), *np.array([position, size])
            )

    def find_names(self, matches_id: Callable[[DetectorId], bool]) -> set[str]:
        """Return the instances whose detector ID satisfies `matches_id`."""
        return {
            name
            for name, instance in self._instances.items()
            if instance.detector_id and matches_id(instance.detector_id)
        }

    def assign_names(
        self, detections: Sequence[Detection], deleted_names: Iterable[str] = ()
    ) -> tuple[str, ...]:
        """Return a distinct name for each detection of one message.

        The instances in `deleted_names` are removed, except those that a detection takes over.
        """
        deleted = set(deleted_names)
        detections = [
            replace(d, class_name=normalize_object_name(d.class_name)) for d in detections
        ]
        names: dict[int, str] = {}
        for _, index, name in sorted(self._find_matches(detections, deleted)):
            if index not in names and name not in names.values():
                names[index] = name
        for name in deleted.difference(names.values()):
            del self._instances[name]
        streaks = {n: s for n, s in self._streaks.items() if s >= _MIN_STREAK}
        for index, detection in enumerate(detections):
            name = names[index] = names.get(index) or self._find_unused_name(detection.class_name)
            previous = self._instances.pop(name, None)
            self._instances[name] = detection
            is_near = previous and math.dist(previous.position, detection.position) <= _MAX_STEP_M
            streaks[name] = 1 + self._streaks.get(name, 0) if is_near else 1
            if previous and not np.isfinite(detection.position).all():  # Keep the box to match.
                self._instances[name] = replace(
                    detection, position=previous.position, size=previous.size
                )
        for name in list(self._instances)[:-_MAX_INSTANCE_COUNT]:
            del self._instances[name]
        self._streaks = {name: s for name, s in streaks.items() if name in self._instances}
        return tuple(names[index] for index in range(len(detections)))

    def _find_matches(
        self, detections: Sequence[Detection], deleted_names: set[str]
    ) -> list[tuple[float, int, str]]:
        """Return the cost, the detection's index and the instance's name of each possible match."""
        names_by_class, names_by_id = defaultdict(list), {}
        for name, instance in self._instances.items():
            for class_name in {instance.class_name, name}:  # A source may number them itself.
                names_by_class[class_name].append(name)
            if instance.detector_id:
                names_by_id[instance.class_name, instance.detector_id] = name
        matches = []
        for index, detection in enumerate(detections):
            detector_id = detection.detector_id
            if detector_id and (key := (detection.class_name, detector_id)) in names_by_id:
                matches.append((-math.inf, index, names_by_id.pop(key)))
                continue
            for name in names_by_class[detection.class_name]:
                instance = self._instances[name]
                # A detector that loses a small object, as in a hand, finds it under a new ID.
                is_tracked = self._streaks.get(name, 0) >= _MIN_STREAK
                is_lost = is_tracked and not is_furniture(instance.size) and not detection.error
                cost = _compute_cost(detection, instance, is_lost or name in deleted_names)
                if cost is not None:
                    matches.append((cost, index, name))
        return matches

    def _find_unused_name(self, class_name: str) -> str:
        names = (f"{class_name}#{number}" if number > 1 else class_name for number in count(1))
        return next(name for name in names if name not in self._instances)


def remove_instance_number(name: str) -> str:
    """Return the class from which `InstanceTracker` derives `name`."""
    return _INSTANCE_NUMBER.sub("", name)


def name_instances(sightings: Sequence[Objects]) -> list[Objects]:
    """Return `sightings` with distinct names within each, and without exact repetitions."""
    if all(len(set(map(normalize_object_name, s.names))) == len(s.names) for s in sightings):
        return list(sightings)
    tracker, renamed = InstanceTracker(), []
    for objects in sightings:
        boxes = list(zip(objects.names, objects.positions, objects.sizes, strict=True))
        keys = ((name, position.tobytes(), size.tobytes()) for name, position, size in boxes)
        indices = list({key: index for index, key in enumerate(keys)}.values())
        names = tracker.assign_names([Detection(*boxes[index]) for index in indices])
        arrays = objects.positions[indices], objects.sizes[indices]
        rotations = objects.rotations[indices] if len(objects.rotations) else objects.rotations
        renamed.append(Objects(objects.stamp, names, *arrays, rotations=rotations))
    return renamed


def _compute_cost(detection: Detection, instance: Detection, is_free: bool) -> float | None:
    """Return the distance in meters, inf if it is unknown, or None if the two cannot match.

    Args:
        is_free: The instance has lost its ID, so it matches at any distance.
    """
    distance_m = math.dist(detection.position, instance.position)
    if detection.error or instance.error or not math.isfinite(distance_m):
        requires_identity = detection.min_overlap >= MIN_IDENTITY_OVERLAP and not is_free
        return None if requires_identity else math.inf
    if is_free or not detection.min_overlap:
        return distance_m
    if distance_m > math.hypot(*detection.size) + math.hypot(*instance.size):
        return None
    boxes = detection.position, detection.size, instance.position, instance.size
    return distance_m if is_same_box(*boxes, detection.min_overlap) else None
