"""A simulated object detector with a real one's faults: noise, dropouts, delay and new IDs."""

import math
from collections import Counter, deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import compress
from typing import Self

import numpy as np

from motorium.messages import Objects
from motorium.scene import is_furniture
from motorium.scene.instance_tracker import Detection, InstanceTracker, remove_instance_number
from motorium.utils.array_math import FloatArray
from motorium.utils.rotations import convert_to_matrices

DETECTOR_PERIOD_S = 0.05  # A depth camera's detector runs at about 20 Hz.

_ROTATION_NOISE_RAD_PER_M = 3.0  # 1 cm of position noise comes with 1.7 degrees about each axis.
_PARAMETER_NAMES = ("detection_noise", "detection_dropout", "detection_delay")
_TIME_TOLERANCE_S = 1e-6  # For the rounding of a simulated clock.


@dataclass(frozen=True)
class DetectorConfig:
    """The faults of a simulated detector. Sizes are exact.

    Attributes:
        noise_m: The standard deviation of each coordinate of a position.
        dropout_probability: With which each object is missing from each message.
        delay_s: From the capture of a scene to its report.
    """

    noise_m: float = 0.01
    dropout_probability: float = 0.1
    delay_s: float = 0.1
    seed: int = 0

    @classmethod
    def from_parameters(cls, get_parameter_value: Callable[[str], float]) -> Self:
        """Read the parameters of a node that simulates a detector."""
        noise_m, dropout_probability, delay_s = map(get_parameter_value, _PARAMETER_NAMES)
        return cls(noise_m, dropout_probability, delay_s)


NOISY_DETECTOR = DetectorConfig()
IDEAL_DETECTOR = DetectorConfig(noise_m=0.0, dropout_probability=0.0, delay_s=0.0)


class SimulatedDetector:
    """Turns the true objects into detections.

    A small object gets a new ID when it is missed. The reported names are then associated as
    ingestion does it for a detector with classes and IDs, so two objects of a class may swap them.
    """

    def __init__(self, config: DetectorConfig = NOISY_DETECTOR) -> None:
        self._config = config
        self._rng = np.random.default_rng(config.seed)
        self._pending: deque[Objects] = deque()
        self._capture_index = -math.inf
        self._instances = InstanceTracker()
        self._miss_counts = Counter[str]()  # By true name. Each miss changes the ID.
        self._true_names: dict[str, str] = {}  # By instance, as of its first detection.

    def process_objects(self, objects: Objects) -> list[Objects]:
        """Capture the true `objects` if a period has begun, and return the reports now due."""
        now = objects.stamp + _TIME_TOLERANCE_S
        if (capture_index := now // DETECTOR_PERIOD_S) < self._capture_index:
            self._pending.clear()  # The simulation was reset.
        if capture_index != self._capture_index:
            self._capture_index = capture_index
            self._pending.append(self.sample_detections(objects))
        reports = []
        while self._pending and self._pending[0].stamp + self._config.delay_s <= now:
            reports.append(self._pending.popleft())
        return reports

    def sample_detections(self, objects: Objects) -> Objects:
        """Return one measurement of `objects`, with noise and dropouts."""
        is_detected = self._rng.random(len(objects.names)) >= self._config.dropout_probability
        names = tuple(compress(objects.names, is_detected))
        offsets, angles = self._rng.normal(0, self._config.noise_m, (2, len(names), 3))
        quaternions = np.hstack([_ROTATION_NOISE_RAD_PER_M * angles / 2, np.ones((len(names), 1))])
        positions, sizes = objects.positions[is_detected] + offsets, objects.sizes[is_detected]
        if self._config.dropout_probability:
            if new_names := set(objects.names).difference(self._true_names.values()):
                instances = self._assign_instances(objects.names, objects.positions, objects.sizes)
                pairs = zip(instances, objects.names, strict=True)
                self._true_names |= {key: name for key, name in pairs if name in new_names}
            self._miss_counts.update(compress(objects.names, ~is_detected))
            instances = self._assign_instances(names, positions, sizes)
            names = tuple(self._true_names.get(instance, instance) for instance in instances)
        return Objects(
            objects.stamp,
            names,
            positions,
            sizes,
            rotations=convert_to_matrices(quaternions) @ objects.padded_rotations[is_detected],
        )

    def _assign_instances(
        self, names: Sequence[str], positions: FloatArray, sizes: FloatArray
    ) -> tuple[str, ...]:
        """Return the instance of each object, from its class, its current ID and its box."""
        detections = []
        for name, position, size in zip(names, positions, sizes, strict=True):
            detector_id = name, 0 if is_furniture(size) else self._miss_counts[name]
            class_name = remove_instance_number(name)
            detections.append(Detection(class_name, position.copy(), size, "", detector_id))
        return self._instances.assign_names(detections)
