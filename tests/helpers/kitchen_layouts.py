"""Random layouts of the kitchen table."""

from dataclasses import replace

import numpy as np

from motorium.demo.kitchen import KITCHEN
from motorium.messages import Objects
from motorium.utils.array_math import FloatArray

OBJECT_BOUNDS_M = ([0.76, -0.64], [1.24, 0.64])  # Lower and upper (x, y) on the table.
TABLE_CENTER_M = (1.0, 0.0)
MAX_TRAY_OFFSET_M = (0.17, 0.55)  # From the table's center, so that the whole tray is on it.
MIN_TRAY_DISTANCE_M = 0.28  # Keeps the other objects off the tray.
MIN_OBJECT_DISTANCE_M = 0.15
MIN_CUP_DISPLACEMENT_M = 0.08
MAX_CUP_DISPLACEMENT_M = 0.25
TRAY_INDEX = 1  # In KITCHEN, after the table.
CUP_INDEX = 2


def sample_layout(rng: np.random.Generator) -> tuple[Objects, FloatArray]:
    """Return a random layout on the table, and a free position 8 to 25 cm from the cup."""
    while True:
        # Rows: the tray, the cup, two other objects, and the displaced cup.
        points = rng.uniform(*OBJECT_BOUNDS_M, (5, 2))
        distances = np.linalg.norm(points[:, None] - points, axis=2) + np.eye(5)
        cup_displacement = distances[1, 4]
        distances[1, 4] = distances[4, 1] = np.inf  # The cup needs no clearance from itself.
        if (
            (np.abs(points[0] - TABLE_CENTER_M) < MAX_TRAY_OFFSET_M).all()
            and distances[0].min() > MIN_TRAY_DISTANCE_M
            and distances.min() > MIN_OBJECT_DISTANCE_M
            and MIN_CUP_DISPLACEMENT_M < cup_displacement < MAX_CUP_DISPLACEMENT_M
        ):
            positions = KITCHEN.positions.copy()
            positions[TRAY_INDEX:, :2] = points[:4]
            displaced_position = np.append(points[4], positions[CUP_INDEX, 2])
            return replace(KITCHEN, positions=positions), displaced_position
