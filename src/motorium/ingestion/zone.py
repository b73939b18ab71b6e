"""The area of the floor in which people count."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from motorium.errors import InvalidArgumentError


@dataclass(frozen=True)
class Zone:
    """An axis-aligned rectangle in meters, in the frame of a person's position."""

    min_x: float
    min_y: float
    max_x: float
    max_y: float

    @classmethod
    def parse(cls, text: str) -> Self | None:
        """Parse two opposite corners, "x1 y1 x2 y2". Return None if `text` is blank.

        Raises:
            InvalidArgumentError: `text` is not four finite numbers, or the area is zero.
        """
        if not text.strip():
            return None
        error = InvalidArgumentError("zone", text, "two opposite corners, 'x1 y1 x2 y2'")
        try:
            corners = np.asarray_chkfinite(text.replace(",", " ").split(), float).reshape(2, 2)
        except ValueError:
            raise error from None
        if (corners[0] == corners[1]).any():
            raise error
        return cls(*np.sort(corners, axis=0).ravel().tolist())

    def __contains__(self, position: tuple[float, ...]) -> bool:
        """Return whether (x, y, z) is inside. An unknown position, which is empty, is not."""
        if not position:
            return False
        return self.min_x <= position[0] <= self.max_x and self.min_y <= position[1] <= self.max_y
