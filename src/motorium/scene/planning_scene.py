"""The objects around the robot, and the input that could not be added to them."""

import math
from collections.abc import Callable, Container

import numpy as np

from motorium.messages import Objects
from motorium.scene.noise_filter import NoiseFilter
from motorium.scene.object_buffer import ObjectBuffer, normalize_object_name
from motorium.scene.object_validation import remove_rejected_objects, validate_objects
from motorium.scene.obstacles import is_furniture
from motorium.scene.scene_snapshot import SceneSnapshot
from motorium.utils.array_math import FloatArray
from motorium.utils.input_limits import MAX_SCENE_OBJECT_COUNT

OBJECT_TIMEOUT_S = 2.0  # Of a small object. It bridges a detector's dropouts.


class PlanningScene:
    """Stores validated detections. `now` is the time of receipt in seconds.

    A rejection lasts until its object is reported correctly, is deleted, or would have expired.

    Args:
        is_occluded: Returns whether the robot may hide a position (3,) from the detector.
    """

    def __init__(self, is_occluded: Callable[[FloatArray], bool] = lambda _: False) -> None:
        self._buffer = ObjectBuffer(OBJECT_TIMEOUT_S, is_occluded)
        self._noise_filter = NoiseFilter()
        self._rejections: dict[str, tuple[str, float]] = {}  # The reason and expiry time, by name.
        self._object_count = 0

    def update_objects(self, objects: Objects, now: float, held_names: Container[str] = ()) -> None:
        """Merge one message's detections, deletions and rejections.

        Args:
            held_names: The objects that are not averaged over time, since a hand moves them.
        """
        objects = validate_objects(objects, self._buffer.names)
        names = list(map(normalize_object_name, objects.names))
        for name in (*names, *objects.deleted_names) if self._rejections else ():
            self._rejections.pop(name, None)
        sizes = dict(zip(names, objects.sizes, strict=False))
        lifetimes = dict(zip(names, objects.lifetimes.tolist(), strict=False))
        for rejection in objects.rejections[: MAX_SCENE_OBJECT_COUNT - len(self._rejections)]:
            size = sizes.get(rejection.name)
            is_small = size is not None and math.isfinite(size.max()) and not is_furniture(size)
            lifetime_s = lifetimes.get(rejection.name, 0.0)
            has_expiry = is_small or lifetime_s > 0
            expiry_time = now + max(OBJECT_TIMEOUT_S, lifetime_s) if has_expiry else math.inf
            self._rejections[rejection.name] = rejection.reason, expiry_time
        accepted = remove_rejected_objects(objects)
        filtered = self._noise_filter.filter_objects(accepted, now, held_names)
        self._buffer.update_objects(filtered, now)

    def add_released_object(self, objects: Objects, now: float) -> None:
        """Merge the one object in `objects`, located by the joints of the hand that released it."""
        self._noise_filter.start_track(objects.names[0], objects.positions[0], now)
        self._buffer.update_objects(objects, now)

    def advance_to(self, now: float) -> Objects:
        """Evict the expired objects and rejections, and return the remaining objects."""
        self._rejections = {name: r for name, r in self._rejections.items() if now <= r[1]}
        objects = self._buffer.advance_to(now)
        self._object_count = len(objects.names)
        return objects

    def get_objects(self, now: float) -> Objects:
        """Return the objects that have not expired."""
        return self._buffer.get_objects(now)

    def create_snapshot(self) -> SceneSnapshot:
        """Return the furniture and the rejections that never expire."""
        rejections = {
            name: reason
            for name, (reason, expiry_time) in self._rejections.items()
            if expiry_time == math.inf
        }
        return SceneSnapshot(self._buffer.get_furniture(), rejections)

    def restore_snapshot(self, snapshot: SceneSnapshot, now: float) -> None:
        """Add the content of `snapshot`. Each lifetime restarts at `now`."""
        if furniture := snapshot.furniture:
            positions, sizes, lifetimes = map(np.array, zip(*furniture.values(), strict=True))
            objects = Objects(now, tuple(furniture), positions, sizes, lifetimes)
            self._buffer.update_objects(objects, now)
        for name, reason in snapshot.rejections.items():
            self._rejections[name] = reason, math.inf

    def find_error(self) -> str:
        """Return why the scene is incomplete as of the last `advance_to`, or ""."""
        reason = next((reason for reason, _ in self._rejections.values()), "")
        if self._object_count > MAX_SCENE_OBJECT_COUNT:
            reason = f"It has {self._object_count} objects; the limit is {MAX_SCENE_OBJECT_COUNT}."
        if not reason:
            return ""
        return f"The scene is unusable. {reason} Correct the input, or call clear_obstacles."
