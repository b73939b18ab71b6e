"""The compiled loops, run by the interpreter, which checks every index."""

import numpy as np

from motorium.recognition.features.pose_sampling import average_poses, locate_nodes


def test_empty_span_indexes_within_bounds():
    with np.errstate(all="ignore"):
        centers = locate_nodes.__wrapped__(np.zeros(2), np.ones((1, 2)), 4)
        poses = average_poses.__wrapped__(np.zeros((2, 3, 1), np.float32), centers)
    assert poses.shape == (1, 4, 3, 1)
