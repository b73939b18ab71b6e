"""The latest detection of each object, with deletion and expiry."""

import math
import re
import unicodedata
from collections import deque
from collections.abc import Callable, Collection
from itertools import chain, repeat
from typing import NamedTuple

import numpy as np

from motorium.messages import NO_OBJECTS, Objects
from motorium.scene.obstacles import is_furniture, is_same_box
from motorium.scene.scene_snapshot import FurnitureBox
from motorium.utils.array_math import FloatArray
from motorium.utils.rotations import stack_rotations

MIN_IDENTITY_OVERLAP = 0.6  # Intersection over union. Two solids cannot share this much volume.

_SYNC_TOLERANCE_S = 0.02  # A detection this close to a skeleton's stamp belongs to its frame.
_MAX_CLOCK_OFFSET_S = 1.0  # Stamps that are farther apart come from different clocks.
_MAX_QUEUE_LENGTH = 1000  # Bounds the queued detections while no skeleton arrives.
_OCCLUSION_TIMEOUT_S = 10.0  # Of an occluded object: enough for a slow approach and a grasp.
_NON_LETTERS = re.compile(r"[\W\d_]")  # Without them, "chair_17" and "chair#2" are one class.


def normalize_object_name(text: str) -> str:
    """Return the canonical form of an object name: stripped, NFC, case-folded and printable."""
    return "".join(filter(str.isprintable, unicodedata.normalize("NFC", text.strip()).casefold()))


def get_class_name(name: str) -> str:
    """Return an object's name without its instance number."""
    return _NON_LETTERS.sub("", name)


class _ObjectDetection(NamedTuple):
    time: float
    position: FloatArray
    size: FloatArray
    retention_s: float
    rotation: FloatArray | None


class ObjectBuffer:
    """Merges the detections of any number of detectors by object name.

    An object is removed when it is deleted, when its lifetime ends, or when an object of its class
    appears in its position under a new name.

    Args:
        retention_s: The minimum lifetime of a detection. Furniture that states none never expires.
        is_occluded: Returns whether a position (3,) may be hidden from the detector. An object
            there is retained for longer.
    """

    def __init__(
        self,
        retention_s: float = math.inf,
        is_occluded: Callable[[FloatArray], bool] = lambda _: False,
    ) -> None:
        self._retention_s, self._is_occluded = retention_s, is_occluded
        self._queue: deque[Objects] = deque(maxlen=_MAX_QUEUE_LENGTH)
        self._detections: dict[str, _ObjectDetection] = {}

    @property
    def names(self) -> Collection[str]:
        """The objects that have been merged, and not yet removed."""
        return self._detections.keys()

    def get_furniture(self) -> dict[str, FurnitureBox]:
        """Return the box of each piece of furniture by name."""
        return {
            name: FurnitureBox(
                position.tolist(), size.tolist(), retention_s if retention_s < math.inf else 0.0
            )
            for name, (_, position, size, retention_s, _) in self._detections.items()
            if is_furniture(size)
        }

    def enqueue_objects(self, objects: Objects) -> None:
        """Queue detections until `advance_to` reaches their stamp."""
        self._queue.append(objects)

    def advance_to(self, stamp: float) -> Objects:
        """Merge the queued detections up to `stamp`, evict the expired, and return the rest."""
        queue = self._queue
        while queue and not _SYNC_TOLERANCE_S < queue[0].stamp - stamp <= _MAX_CLOCK_OFFSET_S:
            self.update_objects(queue.popleft(), stamp)
        self._detections = {n: d for n, d in self._detections.items() if self._is_valid(d, stamp)}
        return self.get_objects(stamp)

    def get_objects(self, stamp: float) -> Objects:
        """Return the merged objects that have not expired at `stamp`."""
        detections = {n: d for n, d in self._detections.items() if self._is_valid(d, stamp)}
        if not detections:
            return NO_OBJECTS
        _, positions, sizes, _, rotations = zip(*detections.values(), strict=True)
        arrays = np.array(positions), np.array(sizes)
        return Objects(stamp, tuple(detections), *arrays, rotations=stack_rotations(rotations))

    def update_objects(self, objects: Objects, time: float) -> None:
        """Merge detections immediately, skipping those without a name or a finite position."""
        for name in objects.deleted_names:
            self._detections.pop(name, None)
        names = list(map(normalize_object_name, objects.names))
        has_size = np.isfinite(objects.sizes).all(axis=-1, keepdims=True)
        sizes = np.where(has_size, np.abs(objects.sizes), 0.0)
        lifetimes = chain(objects.lifetimes.tolist(), repeat(0.0))
        rotations = chain(objects.rotations, repeat(None))
        rows = zip(names, objects.positions, sizes, lifetimes, rotations, strict=False)
        for name, position, reported_size, lifetime_s, rotation in rows:
            if not name or not all(map(math.isfinite, position.tolist())):
                continue
            size = reported_size
            if name not in self._detections:
                self._remove_renamed_object(name, position, size, names)
            elif is_furniture(size):
                self._swap_renamed_furniture(name, position, size, names)
            elif not any(size.tolist()):
                size = self._detections[name].size  # An obstacle must survive a missing size.
            is_permanent = not lifetime_s > 0 and is_furniture(size)
            retention_s = math.inf if is_permanent else max(self._retention_s, lifetime_s)
            self._detections[name] = _ObjectDetection(time, position, size, retention_s, rotation)

    def _is_valid(self, detection: _ObjectDetection, stamp: float) -> bool:
        age_s = abs(stamp - detection.time)
        if age_s <= detection.retention_s:
            return True
        return age_s <= _OCCLUSION_TIMEOUT_S and self._is_occluded(detection.position)

    def _remove_renamed_object(
        self, name: str, position: FloatArray, size: FloatArray, reported_names: list[str]
    ) -> None:
        """Remove the earlier detections of the new object `name`, whose detector changed its ID."""
        for old_name in self._find_aliases(name, position, size, reported_names):
            del self._detections[old_name]

    def _swap_renamed_furniture(
        self, name: str, position: FloatArray, size: FloatArray, reported_names: list[str]
    ) -> None:
        """Keep the box of `name` if a restarted source now gives that name to another instance."""
        detections = self._detections
        if (
            math.dist(position.tolist(), detections[name].position.tolist())
            > max(size.tolist()) / 2
        ):
            for alias in self._find_aliases(name, position, size, reported_names)[:1]:
                detections[alias] = detections[name]

    def _find_aliases(
        self, name: str, position: FloatArray, size: FloatArray, reported_names: list[str]
    ) -> list[str]:
        """Return the unreported objects of the class of `name` that have this box."""
        class_name, diagonal_m = get_class_name(name), math.hypot(*size)
        return [
            old_name
            for old_name, old in self._detections.items()
            if math.dist(position.tolist(), old.position.tolist()) <= diagonal_m
            and old_name not in reported_names
            and get_class_name(old_name) == class_name
            and is_same_box(position, size, old.position, old.size, MIN_IDENTITY_OVERLAP)
        ]
