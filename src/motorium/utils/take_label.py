"""The label of a take. It is separate from the index reader so that every layer can import it."""

import math
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self


@dataclass(frozen=True)
class TakeLabel:
    """States that `subject` performs `action` in `file` in the interval [start, end] seconds.

    Attributes:
        objects: The objects CSV of `file`, if the label has its own.
        object_name: The handled object or the target, for teaching and for scoring.
    """

    file: Path
    action: str
    subject: str = ""
    start: float = -math.inf
    end: float = math.inf
    objects: Path | None = None
    object_name: str = ""

    def clip(self, start: float, end: float) -> Self:
        """Return the label with its bounds limited to `start` and `end`."""
        return replace(self, start=max(self.start, start), end=min(self.end, end))
