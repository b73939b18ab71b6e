"""The cache of take features, in RAM and on disk."""

import math
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

import numpy as np

from motorium.body import Motion
from motorium.memory import Memory
from motorium.memory.array_cache import load_or_compute_array
from motorium.recognition.features.joint_visibility import JointVisibility, mask_joints
from motorium.recognition.features.take_features import TakeFeatures, extract_feature_arrays
from motorium.utils.array_math import FloatArray

FEATURE_VERSION = 4  # Part of each entry's name. Increment it whenever extraction changes.
_ENTRY_TYPE = "study"  # In the file names of all releases, so that outdated entries are pruned.
_MAX_AXIS_COUNT = 3  # Shapes are padded to this length in a packed array.


@dataclass(frozen=True, eq=False)
class FeatureCache:
    """Extracts the features of a take once, so that one more take costs one more extraction.

    Features are kept in the take's `derived_values`, where every later recognizer finds them.
    Those of stored takes are also kept on disk, for other processes.

    Attributes:
        directory: The directory of the entries on disk, or None for no disk cache.
        keys: The `Take.cache_key` of each stored take, by its motion.
    """

    directory: Path | None = None
    keys: Mapping[Motion, str] = field(default_factory=dict)

    @classmethod
    def from_memory(cls, memory: Memory) -> Self:
        """Create the cache for the valid takes of `memory`."""
        takes = (take for takes in memory.valid_takes_by_name.values() for take in takes)
        return cls(memory.cache_directory, {take.motion: take.cache_key for take in takes})

    def load_features(
        self, take: Motion, visibility: JointVisibility = JointVisibility.ALL
    ) -> TakeFeatures:
        """Return the features of `take` masked to `visibility`; the same object on every call."""
        if (TakeFeatures, visibility) not in take.derived_values:
            packed = self.load_array(
                take,
                str(visibility.value),
                lambda: pack_arrays(extract_feature_arrays(mask_joints(take, visibility))),
            )
            features = TakeFeatures.from_arrays(unpack_arrays(packed))
            take.derived_values.setdefault((TakeFeatures, visibility), features)
        return take.derived_values[TakeFeatures, visibility]

    def load_array(self, take: Motion, name: str, compute: Callable[[], FloatArray]) -> FloatArray:
        """Return the flat array `name` of `take` from the disk, or else from `compute`."""
        key = self.keys.get(take)
        file_name = f"{key}.{_ENTRY_TYPE}-{name}-v{FEATURE_VERSION}"
        return load_or_compute_array(self.directory if key else None, file_name, compute)

    def prune_entries(self) -> None:
        """Delete the entries on disk that are for another take or another `FEATURE_VERSION`."""
        valid_keys = set(self.keys.values())
        with suppress(OSError):
            for path in self.directory.glob(f"*.{_ENTRY_TYPE}-*") if self.directory else ():
                if path.stem not in valid_keys or not path.name.endswith(f"-v{FEATURE_VERSION}"):
                    path.unlink(missing_ok=True)


RAM_ONLY_CACHE = FeatureCache()  # For takes that are not stored. It has no state of its own.


def pack_arrays(arrays: Sequence[FloatArray]) -> FloatArray:
    """Serialize `arrays` as one flat array, which loads ten times faster than an npz file.

    The array count, the shapes and the contents are stored as float32, two per float64.
    """
    shapes = [array.shape + (-1,) * (_MAX_AXIS_COUNT - array.ndim) for array in arrays]
    header = np.append(len(arrays), shapes)
    values = np.concatenate([header, *map(np.ravel, arrays), [0]], dtype=np.float32)
    return values[: len(values) // 2 * 2].view(np.float64)


def unpack_arrays(packed: FloatArray) -> list[FloatArray]:
    """Return the arrays that `pack_arrays` serialized, as views of `packed`."""
    values, arrays = packed.view(np.float32), []
    start = 1 + _MAX_AXIS_COUNT * int(values[0])
    for padded_shape in values[1:start].astype(int).reshape(-1, _MAX_AXIS_COUNT).tolist():
        shape = [size for size in padded_shape if size >= 0]
        end = start + math.prod(shape)
        arrays.append(values[start:end].reshape(shape))
        start = end
    return arrays
