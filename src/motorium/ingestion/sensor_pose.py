"""The sensor's pose in the scene."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from motorium.errors import InvalidArgumentError
from motorium.utils.array_math import FloatArray


@dataclass(frozen=True, eq=False)
class SensorPose:
    """The transform of both skeletons and objects from the sensor frame to the scene frame."""

    rotation: FloatArray
    origin: FloatArray

    @classmethod
    def parse(cls, text: str) -> Self | None:
        """Parse "x y z roll pitch yaw" in meters and radians, as in a URDF. None if blank.

        Raises:
            InvalidArgumentError: `text` is not six finite numbers.
        """
        if not text.strip():
            return None
        from scipy.spatial.transform import Rotation  # Slow to import.

        try:
            numbers = np.asarray_chkfinite(text.replace(",", " ").split(), float)
            origin, angles = numbers.reshape(2, 3)
        except ValueError:
            raise InvalidArgumentError("sensor_pose", text, "'x y z roll pitch yaw'") from None
        return cls(Rotation.from_euler("xyz", angles).as_matrix(), origin)

    def transform_points(self, points: FloatArray) -> FloatArray:
        """Return `points`, of shape (..., 3), in the scene frame."""
        return points @ self.rotation.T + self.origin
