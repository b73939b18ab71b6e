"""Deformation of a demonstrated path to new endpoints."""

import numpy as np
import pytest

from motorium.messages import JointPath
from motorium.translation.manipulation.path_deformation import deform_path


def test_deformed_path_keeps_demonstrated_arc_between_new_endpoints():
    times = np.linspace(0, 1, 40)
    style = JointPath(times, np.column_stack([times, 0.3 * np.sin(np.pi * times)]))
    path = deform_path(style, np.array([1, 1]), np.array([2.5, 1]))
    np.testing.assert_allclose(path[[0, -1]], [[1, 1], [2.5, 1]], atol=1e-9)
    assert path[:, 1].max() == pytest.approx(1.3, abs=0.01)
