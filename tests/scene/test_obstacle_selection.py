import numpy as np
import pytest

from motorium.messages import Objects
from motorium.scene.obstacle_selection import find_supports


@pytest.mark.parametrize(("height_m", "expected"), [(0.92, {"table", "tray"}), (1.2, set())])
def test_surface_beside_an_object_supports_it_only_while_it_rests(height_m, expected):
    boxes = {
        "table": ([0, 0, 0.425], [1, 1, 0.85]),
        "tray": ([0.15, 0, 0.855], [0.2, 0.2, 0.01]),
        "bottle": ([0, 0.1, 0.99], [0.08, 0.08, 0.28]),
    }
    objects = Objects(0.0, tuple(boxes), *map(np.array, zip(*boxes.values(), strict=True)))
    center, size = np.array([0, 0, height_m]), np.array([0.08, 0.08, 0.14])
    assert find_supports(objects, center, size) == expected
